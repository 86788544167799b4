// @ts-check
// Where the reader is in the graph, and how they got there. It knows nothing of the page.

/**
 * @typedef {object} Place
 * @property {number} state
 * @property {?number} by The move that led to the state.
 * @property {number} step How far along the run the reader is, or was on leaving it.
 * @property {boolean} isOnRun
 * @property {?number} pick Which of that move's picks it was, in a folded graph.
 * @property {number} first The actor that the state shows first, where the ring turns.
 */

const hasRun = graph.path.length > 0;
const runStates = [0, ...graph.path.map((move) => graph.edges[move].to)];

/** @param {number} step @returns {Place} */
const placeOnRun = (step) => ({
  state: runStates[step],
  by: graph.path[step - 1] ?? null,
  step,
  isOnRun: true,
  pick: null,
  first: 0,
});

/** The actor that stands `offset` places round the ring. @param {number} first @param {number} offset */
const roundTheRing = (first, offset) => (first + offset + graph.actors.length) % graph.actors.length;

/** Who has moved to a place of a folded graph, and how. @param {Place} place */
function pickedMove({ by, pick, first }) {
  if (by === null || pick === null) return null;
  const { mover, verb, next_first } = looks.moves[by].picks[pick];
  return { actor: roundTheRing(first, mover - next_first), verb };
}

/** The run's step after `step`. A cycle goes round again. @param {number} step @returns {?number} */
function stepAfter(step) {
  if (step < graph.path.length) return step + 1;
  return graph.cycle_start === null ? null : graph.cycle_start + 1;
}

const walk = {
  /** The last is the current one. @type {Place[]} */
  visited: [placeOnRun(looks.opening_step)],

  here() {
    return this.visited[this.visited.length - 1];
  },

  /** The move that the run makes from here. @returns {?number} */
  runMove() {
    const step = stepAfter(this.here().step);
    return this.here().isOnRun && step !== null ? graph.path[step - 1] : null;
  },

  /** @param {number} state @param {?number} by @returns {Place} */
  placeOf(state, by) {
    const step = runStates.indexOf(state);
    return { state, by, step: step < 0 ? this.here().step : step, isOnRun: step >= 0, pick: null, first: 0 };
  },

  /** A place for each actor that can make `move`. @param {number} move @returns {Place[]} */
  placesAfter(move) {
    const step = stepAfter(this.here().step);
    if (move === this.runMove() && step !== null) return [placeOnRun(step)];
    const place = this.placeOf(graph.edges[move].to, move);
    const { picks } = looks.moves[move];
    if (picks.length === 0) return [place];
    const first = looks.states[this.here().state].turns ? this.here().first : 0;
    return picks.map(({ next_first }, pick) => ({ ...place, pick, first: roundTheRing(first, next_first) }));
  },

  /** Every place that is one move away. Those of a folded graph come actor by actor. */
  choices() {
    const places = movesFrom[this.here().state].flatMap((move) => this.placesAfter(move));
    return places.sort((one, other) => (pickedMove(one)?.actor ?? 0) - (pickedMove(other)?.actor ?? 0));
  },

  /** The run's next state, also from off the run. With no run, the first choice. @returns {?Place} */
  nextPlace() {
    if (!hasRun) return this.choices()[0] ?? null;
    const { step, isOnRun } = this.here();
    const next = stepAfter(step) ?? (isOnRun ? null : step);
    return next === null ? null : placeOnRun(next);
  },

  followsRun() {
    return hasRun && this.here().isOnRun;
  },

  canUndo() {
    return this.visited.length > 1;
  },

  undo() {
    if (this.canUndo()) this.visited.pop();
  },

  canGoBack() {
    return this.followsRun() ? this.here().step > 0 : this.canUndo();
  },

  /** On the run, to its previous step. Elsewhere, to where the reader came from. */
  goBack() {
    if (!this.followsRun()) this.undo();
    else if (this.canGoBack()) this.visited.push(placeOnRun(this.here().step - 1));
  },
};
