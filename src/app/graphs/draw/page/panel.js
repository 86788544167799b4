// @ts-check
// The panel beside the picture, and the keyboard.

const ZOOM_STEP = 1.4;
const PAN_PIXELS = 80;
/** A move's button shows at most this many lines of the state that it leads to. */
const MOST_RESULT_LINES = 3;
const slider = /** @type {HTMLInputElement} */ (element("slider"));

/** @param {?Place} place */
function go(place) {
  if (place !== null) walk.visited.push(place);
  show();
}

/** A short state whole, and of a long one the lines that change. @param {Move} move */
function resultOf(move) {
  const { label, details } = graph.nodes[move.to];
  // The box of a branch is empty.
  const lines = move.role === "not-taken" ? details : label;
  if (lines.length < MOST_RESULT_LINES) return lines;
  /** Columns may be padded otherwise in the next state. @param {string} line */
  const squeezed = (line) => line.replace(/ +/g, " ");
  const before = new Set(graph.nodes[move.from].details.map(squeezed));
  return lines.map(squeezed).filter((line) => !before.has(line)).slice(0, MOST_RESULT_LINES);
}

/** The move that led to a place, with the name of who made it. @param {Place} place */
function arrivalAt(place) {
  const picked = pickedMove(place);
  if (picked !== null) return `${graph.actors[picked.actor]} ${picked.verb}`;
  return place.by === null ? "" : graph.edges[place.by].text;
}

/** The actors in the order in which a place's state shows them, if that varies. @param {Place} place */
function orderAt({ state, first }) {
  if (!looks.states[state].turns) return "";
  return graph.actors.map((_, offset) => graph.actors[roundTheRing(first, offset)]).join(", ");
}

/** @param {Place} place One move away. @param {number} index */
function moveButton(place, index) {
  const move = /** @type {number} */ (place.by);
  const button = document.createElement("button");
  /** @param {string} className @param {string} text */
  const addPart = (className, text) => {
    if (text) button.append(Object.assign(document.createElement("span"), { className, textContent: text }));
  };
  addPart("text", `${index + 1}. ${arrivalAt(place)}`);
  const order = orderAt(place);
  if (order && order !== orderAt(walk.here())) addPart("quiet", `${element("order-title").textContent} ${order}`);
  addPart("result", resultOf(graph.edges[move]).join("\n"));
  button.classList.toggle("on-run", move === walk.runMove());
  const picked = pickedMove(place);
  button.style.borderLeftColor = picked === null ? looks.moves[move].line.colour : looks.colours[picked.actor];
  button.onclick = () => go(place);
  return button;
}

/** The buttons are made anew, so the keyboard's focus is handed on. */
function showMoves() {
  const list = element("moves");
  const hadFocus = list.contains(document.activeElement) || document.activeElement === element("who-moves");
  const buttons = walk.choices().map(moveButton);
  list.replaceChildren(...buttons);
  if (hadFocus) {
    const onRun = buttons.find((button) => button.classList.contains("on-run"));
    (onRun ?? buttons[0] ?? element("who-moves")).focus({ preventScroll: true });
  }
}

/** A button that was really disabled would lose the focus. @param {string} id @param {boolean} works */
const enable = (id, works) => element(id).setAttribute("aria-disabled", String(!works));

function show() {
  const { state, by, step, isOnRun } = walk.here();
  const { kind, cut, label, details } = graph.nodes[state];
  const moves = movesFrom[state];
  const isOver = ["end", "win", "deadlock", "violation"].includes(kind);
  element("arrival").textContent = by === null ? "" : `→ ${arrivalAt(walk.here())}`;
  element("order").hidden = !looks.states[state].turns;
  element("names").textContent = orderAt(walk.here());
  element("off-run").hidden = !hasRun || isOnRun;
  element("number").textContent = String(state);
  element("captions").textContent = looks.states[state].captions.join(" ");
  element("table").textContent = (details.length > 0 ? details : label).join("\n");
  showMoves();
  element("more").hidden = !cut;
  element("stuck").hidden = moves.length > 0 || !isOver;
  element("unfollowed").hidden = moves.length > 0 || isOver || cut;
  element("position").textContent = `${step} / ${graph.path.length}`;
  slider.value = String(step);
  enable("previous", walk.canGoBack());
  enable("next", walk.nextPlace() !== null);
  enable("undo", walk.canUndo());
  picture.show(state, by);
  bookmark.save();
}

/** A button for the first state of each notable kind, which may be hard to find in the picture. */
function addShortcuts() {
  const kinds = new Set();
  looks.states.forEach(({ kind }, state) => {
    if (kind === null || kinds.has(kind)) return;
    kinds.add(kind);
    const button = element("shortcuts").appendChild(document.createElement("button"));
    button.textContent = kind;
    button.onclick = () => go(walk.placeOf(state, null));
  });
}

/** What each key does with Shift. @type {Record<string, () => void>} */
const SHIFTED_KEYS = {
  ArrowLeft: () => camera.pan(PAN_PIXELS, 0),
  ArrowRight: () => camera.pan(-PAN_PIXELS, 0),
  ArrowUp: () => camera.pan(0, PAN_PIXELS),
  ArrowDown: () => camera.pan(0, -PAN_PIXELS),
};
/** The button that each key presses. @type {Record<string, string>} */
const BUTTON_KEYS = { ArrowLeft: "previous", ArrowRight: "next", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out" };

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.shiftKey && event.key in SHIFTED_KEYS) SHIFTED_KEYS[event.key]();
  else if (event.key in BUTTON_KEYS) element(BUTTON_KEYS[event.key]).click();
  else if (/^[1-9]$/.test(event.key)) element("moves").querySelectorAll("button")[Number(event.key) - 1]?.click();
  else return;
  // Or else an arrow would also move the slider, if that has the focus.
  event.preventDefault();
});
svg.addEventListener("click", (event) => {
  const shape = /** @type {Element} */ (event.target).closest("[data-state]");
  if (shape === null || wasDragged()) return;
  const state = Number(shape.getAttribute("data-state"));
  go(walk.choices().find((place) => place.state === state) ?? walk.placeOf(state, null));
});
element("zoom-in").onclick = () => camera.zoom(ZOOM_STEP);
element("zoom-out").onclick = () => camera.zoom(1 / ZOOM_STEP);
element("fit").onclick = () => camera.fit();
element("next").onclick = () => go(walk.nextPlace());
element("restart").onclick = () => go(placeOnRun(0));
element("previous").onclick = () => {
  walk.goBack();
  show();
};
element("undo").onclick = () => {
  walk.undo();
  show();
};
slider.oninput = () => go(placeOnRun(Number(slider.value)));

element("run").hidden = !hasRun;
slider.max = String(graph.path.length);
addShortcuts();
bookmark.restore();
show();
camera.onMove = () => bookmark.saveSoon();
window.addEventListener("hashchange", () => {
  bookmark.restore();
  show();
});
