// @ts-check
// Panning and zooming, by mouse, wheel and touch.

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{x: number, y: number, width: number, height: number}} Area
 */

const svg = /** @type {SVGSVGElement} */ (document.querySelector("main > svg"));
const MOST_SCALE = 6;
const MOST_FITTING_SCALE = 1.5;
/** A pointer that has gone further than this many pixels is dragging, and not clicking. */
const CLICK_TRAVEL = 6;
/** Turning the wheel by this many pixels zooms by a factor of e. */
const WHEEL_PIXELS = 500;

const camera = {
  /** The point of the picture that is in the middle of the window. */
  x: 0,
  y: 0,
  /** Screen pixels for each pixel of the picture. */
  scale: 1,
  /** All that there is to see. @type {Area} */
  scene: { x: 0, y: 0, width: 1, height: 1 },
  onMove() {},

  aim() {
    const width = svg.clientWidth / this.scale;
    const height = svg.clientHeight / this.scale;
    svg.setAttribute("viewBox", `${this.x - width / 2} ${this.y - height / 2} ${width} ${height}`);
    this.onMove();
  },

  fittingScale() {
    const { width, height } = this.scene;
    return Math.min(svg.clientWidth / width, svg.clientHeight / height, MOST_FITTING_SCALE);
  },

  fit() {
    this.x = this.scene.x + this.scene.width / 2;
    this.y = this.scene.y + this.scene.height / 2;
    this.scale = this.fittingScale();
    this.aim();
  },

  /** Moves the picture by so many screen pixels. @param {number} x @param {number} y */
  pan(x, y) {
    this.x -= x / this.scale;
    this.y -= y / this.scale;
    this.aim();
  },

  /** @param {number} factor @param {Point} fixed In screen pixels from the middle. */
  zoom(factor, fixed = { x: 0, y: 0 }) {
    const scale = Math.min(Math.max(this.scale * factor, this.fittingScale() / 2), MOST_SCALE);
    this.x += fixed.x / this.scale - fixed.x / scale;
    this.y += fixed.y / this.scale - fixed.y / scale;
    this.scale = scale;
    this.aim();
  },

  /** Whether all of an area of the picture is in the window. @param {Area} area */
  sees({ x, y, width, height }) {
    const fitsAcross = 2 * Math.abs(x + width / 2 - this.x) + width <= svg.clientWidth / this.scale;
    return fitsAcross && 2 * Math.abs(y + height / 2 - this.y) + height <= svg.clientHeight / this.scale;
  },

  /**
   * Pans to show all of `needed`, as much of `wanted` as it can, and little beyond the scene.
   * @param {Area} needed @param {Area} wanted
   */
  frame(needed, wanted) {
    /** @param {"x" | "y"} start @param {"width" | "height"} size @param {number} pixels */
    const middle = (start, size, pixels) => {
      const half = pixels / this.scale / 2;
      /** The window's edges come level with the area's at these two places. @param {Area} area */
      const levels = (area) => [area[start] + half, area[start] + area[size] - half].sort((a, b) => a - b);
      /** @param {number} value @param {number[]} bounds */
      const clamp = (value, [low, high]) => Math.min(Math.max(value, low), high);
      const fitsWhole = this.scene[size] <= 2 * half;
      const aimed = fitsWhole ? this.scene : wanted;
      return clamp(clamp(aimed[start] + aimed[size] / 2, levels(this.scene)), levels(needed));
    };
    this.x = middle("x", "width", svg.clientWidth);
    this.y = middle("y", "height", svg.clientHeight);
    this.aim();
  },
};

/** The area of the picture that holds some shapes, with a margin. @param {Element[]} shapes @returns {Area} */
function areaOf(shapes) {
  const MARGIN = 10;
  const toPicture = /** @type {DOMMatrix} */ (svg.getScreenCTM()).inverse();
  const boxes = shapes.map((shape) => shape.getBoundingClientRect());
  const corners = boxes.flatMap((box) => [new DOMPoint(box.left, box.top), new DOMPoint(box.right, box.bottom)]);
  const points = corners.map((corner) => corner.matrixTransform(toPicture));
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [x, y] = [Math.min(...xs) - MARGIN, Math.min(...ys) - MARGIN];
  return { x, y, width: Math.max(...xs) + MARGIN - x, height: Math.max(...ys) + MARGIN - y };
}

/** @param {Point} point In the window. @returns {Point} */
function fromMiddle(point) {
  const frame = svg.getBoundingClientRect();
  return { x: point.x - frame.left - frame.width / 2, y: point.y - frame.top - frame.height / 2 };
}

/** The fingers, or the mouse, that are down on the picture. @type {Map<number, Point>} */
const pointers = new Map();
let travel = 0;

/** Whether the pointers have moved the picture since the first of them went down. */
const wasDragged = () => travel > CLICK_TRAVEL;

/** The middle of the first two pointers, and how far they are apart. */
function grip() {
  const [one, other = one] = pointers.values();
  const middle = { x: (one.x + other.x) / 2, y: (one.y + other.y) / 2 };
  return { middle, span: Math.hypot(one.x - other.x, one.y - other.y) };
}

svg.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  if (pointers.size === 0) travel = 0;
  pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
});
// These listen on the window, so that a drag goes on outside the picture.
window.addEventListener("pointermove", (event) => {
  if (!pointers.has(event.pointerId)) return;
  const before = grip();
  pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
  const after = grip();
  const shift = { x: after.middle.x - before.middle.x, y: after.middle.y - before.middle.y };
  travel += Math.hypot(shift.x, shift.y);
  camera.pan(shift.x, shift.y);
  if (before.span > 0) camera.zoom(after.span / before.span, fromMiddle(after.middle));
});
window.addEventListener("pointerup", (event) => pointers.delete(event.pointerId));
window.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
svg.addEventListener("wheel", (event) => {
  event.preventDefault();
  const pointer = fromMiddle({ x: event.clientX, y: event.clientY });
  camera.zoom(Math.exp(-event.deltaY / WHEEL_PIXELS), pointer);
});
window.addEventListener("resize", () => camera.aim());
