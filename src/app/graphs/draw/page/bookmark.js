// @ts-check
// Keeps the reader's place through a reload. The address holds the place, so that it can be sent
// to somebody. The browser's history entry holds the way there, and the camera.

const MOST_PLACES_KEPT = 200;
/** Browsers refuse to change the history very often, and a drag moves the camera at every frame. */
const SAVE_DELAY_MS = 150;

/** @param {Place} place */
function addressOf(place) {
  const given = Object.entries(place).filter(([, value]) => value !== null);
  return `#${new URLSearchParams(given.map(([key, value]) => [key, String(Number(value))]))}`;
}

/** @param {string} address @returns {Place} */
function placeAt(address) {
  const given = new URLSearchParams(address.slice(1));
  /** @param {string} key */
  const read = (key) => (given.has(key) ? Number(given.get(key)) : null);
  const state = read("state") ?? NaN;
  const step = read("step") ?? 0;
  const isOnRun = read("isOnRun") === 1;
  return { state, by: read("by"), step, isOnRun, pick: read("pick"), first: read("first") ?? 0 };
}

/** The file may have been drawn again since, or the address typed. @param {Place} place */
function isInGraph({ state, by, step, isOnRun, pick, first }) {
  if (!(state in graph.nodes && step in runStates && (first === 0 || first in graph.actors))) return false;
  if (isOnRun && runStates[step] !== state) return false;
  if (by === null) return pick === null;
  return graph.edges[by]?.to === state && (pick === null || pick in looks.moves[by].picks);
}

const bookmark = {
  timer: 0,

  save() {
    const { x, y, scale } = camera;
    const kept = { visited: walk.visited.slice(-MOST_PLACES_KEPT), view: { x, y, scale } };
    history.replaceState(kept, "", addressOf(walk.here()));
  },

  saveSoon() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.save(), SAVE_DELAY_MS);
  },

  /** Goes to the place in the address, if the graph has it. */
  restore() {
    const place = placeAt(location.hash);
    if (!isInGraph(place)) return;
    /** @type {?{visited: Place[], view: {x: number, y: number, scale: number}}} */
    const kept = history.state;
    if (kept?.visited.every(isInGraph) && addressOf(kept.visited[kept.visited.length - 1]) === location.hash) {
      walk.visited = kept.visited;
      picture.show(place.state, place.by);
      Object.assign(camera, kept.view).aim();
    } else {
      walk.visited.push(place);
    }
  },
};
