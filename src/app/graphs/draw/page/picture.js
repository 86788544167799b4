// @ts-check
// The two kinds of picture. Each has a `show` that marks a state, and the move that led to it.

/** The pictures' text has 12 pixels. It is shown with at least 11 on a phone, and 10 elsewhere. */
const READABLE_SCALE = (matchMedia("(max-width: 45rem), (pointer: coarse)").matches ? 11 : 10) / 12;
/** In a graph with more moves and no run, those that do not touch the current state are faint. */
const MOST_MOVES_IN_FULL = 60;

/** The whole graph, which the page came with. */
function wholePicture() {
  const states = svg.querySelectorAll(".state");
  const moves = svg.querySelectorAll(".move");
  const { width, height } = svg.viewBox.baseVal;
  svg.classList.toggle("dense", graph.path.length === 0 && moves.length > MOST_MOVES_IN_FULL);
  camera.scene = { x: 0, y: 0, width, height };
  camera.fit();
  if (camera.scale < READABLE_SCALE) {
    camera.scale = Math.min(Math.max(svg.clientWidth / width, READABLE_SCALE), 1);
  }

  /** Shows a state with the nearest of those that follow it. @param {number} state */
  function frame(state) {
    const here = areaOf([states[state]]);
    /** @param {Area} area */
    const extent = ({ width, height }) => Math.max(width / svg.clientWidth, height / svg.clientHeight);
    const next = movesFrom[state].map((move) => states[graph.edges[move].to]);
    const withAll = areaOf([states[state], ...next]);
    const withOne = next.map((other) => areaOf([states[state], other])).sort((a, b) => extent(a) - extent(b));
    camera.frame(here, extent(withAll) * camera.scale <= 1 ? withAll : (withOne[0] ?? here));
  }

  frame(0);
  return {
    /** @param {number} state @param {?number} by */
    show(state, by) {
      for (const marked of svg.querySelectorAll(".current, .next, .last")) {
        marked.classList.remove("current", "next", "last");
      }
      states[state].classList.add("current");
      for (const move of movesFrom[state]) moves[move].classList.add("next");
      if (by !== null) moves[by].classList.add("last");
      if (!camera.sees(areaOf([states[state]]))) frame(state);
    },
  };
}

/** The current state, between a column of the states before it and one of those after it. */
function neighbourhoodPicture() {
  const MOST_BEFORE = 5;
  const COLUMN_GAP = 56;
  const ROW_GAP = 14;
  const LABEL_HEIGHT = 20;
  const ARROW_LENGTH = 8;
  const template = /** @type {HTMLTemplateElement} */ (element("boxes"));
  const boxes = template.content.querySelectorAll(".state");

  /** @param {Element} parent @param {string} name @param {Record<string, string | number>} attributes */
  function add(parent, name, attributes) {
    const shape = document.createElementNS(svg.namespaceURI, name);
    for (const [key, value] of Object.entries(attributes)) shape.setAttribute(key, String(value));
    return parent.appendChild(shape);
  }

  /** @param {Element} parent @param {number} state @param {Point} middle */
  function addBox(parent, state, middle) {
    const box = /** @type {Element} */ (boxes[state].cloneNode(true));
    box.setAttribute("transform", `translate(${middle.x} ${middle.y})`);
    return parent.appendChild(box);
  }

  /** @param {Element} parent @param {number} move @param {Point} from @param {Point} to */
  function addArrow(parent, move, from, to) {
    const { colour, width, dashes } = looks.moves[move].line;
    const base = to.x - ARROW_LENGTH;
    const bend = (from.x + base) / 2;
    const d = `M${from.x} ${from.y}C${bend} ${from.y} ${bend} ${to.y} ${base} ${to.y}`;
    const line = { stroke: colour, "stroke-width": width, "stroke-dasharray": dashes };
    add(parent, "path", { d, fill: "none", ...line });
    const half = ARROW_LENGTH / 2 + width / 2;
    const points = `${to.x},${to.y} ${base},${to.y - half} ${base},${to.y + half}`;
    add(parent, "polygon", { points, fill: colour });
  }

  /**
   * The states at the other end of `moves`, each under the text of its move.
   * @param {Element} parent @param {number} current @param {number[]} moves
   * @param {"from" | "to"} end
   */
  function addColumn(parent, current, moves, end) {
    const side = end === "to" ? 1 : -1;
    const port = { x: (side * looks.states[current].width) / 2, y: 0 };
    const x = port.x + side * COLUMN_GAP;
    const heights = moves.map((move) => LABEL_HEIGHT + looks.states[graph.edges[move][end]].height);
    let top = -(heights.reduce((sum, height) => sum + height + ROW_GAP, LABEL_HEIGHT) - ROW_GAP) / 2;
    moves.forEach((move, row) => {
      const state = graph.edges[move][end];
      const y = top + (LABEL_HEIGHT + heights[row]) / 2;
      addBox(parent, state, { x: x + (side * looks.states[state].width) / 2, y });
      const group = add(parent, "g", { class: "move", "data-move": move });
      if (end === "to") addArrow(group, move, port, { x, y });
      else addArrow(group, move, { x, y }, port);
      const label = add(group, "text", {
        x,
        y: top + LABEL_HEIGHT * 0.7,
        fill: looks.moves[move].line.colour,
        "font-size": 13,
        "text-anchor": end === "to" ? "start" : "end",
      });
      label.textContent = graph.edges[move].text;
      top += heights[row] + ROW_GAP;
    });
  }

  let shown = "";
  return {
    /** @param {number} state @param {?number} by */
    show(state, by) {
      if (shown === `${state} ${by}`) return;
      shown = `${state} ${by}`;
      svg.replaceChildren();
      const scene = /** @type {SVGGElement} */ (add(svg, "g", {}));
      const before = new Set(by === null ? movesInto[state] : [by, ...movesInto[state]]);
      addColumn(scene, state, [...before].slice(0, MOST_BEFORE), "from");
      addColumn(scene, state, movesFrom[state], "to");
      const current = addBox(scene, state, { x: 0, y: 0 });
      current.classList.add("current");
      camera.scene = areaOf([scene]);
      camera.scale = Math.min(Math.max(camera.fittingScale(), READABLE_SCALE), 1);
      camera.frame(areaOf([current]), camera.scene);
    },
  };
}

const picture = looks.is_whole ? wholePicture() : neighbourhoodPicture();
