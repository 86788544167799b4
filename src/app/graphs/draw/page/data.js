// @ts-check
// The graph, as the page carries it.
"use strict";

/**
 * @typedef {{id: number, kind: string, cut: boolean, label: string[], details: string[]}} State
 * @typedef {{from: number, to: number, text: string, role: string}} Move
 * @typedef {{actors: string[], nodes: State[], edges: Move[], path: number[], cycle_start: ?number}} Graph
 * @typedef {{captions: string[], kind: ?string, turns: boolean, width: number, height: number}} StateLook
 * @typedef {{mover: number, verb: string, next_first: number}} MovePick
 * @typedef {{line: {colour: string, width: number, dashes: string}, picks: MovePick[]}} MoveLook
 * @typedef {{is_whole: boolean, opening_step: number, colours: string[]}} Setting
 * @typedef {Setting & {states: StateLook[], moves: MoveLook[]}} Looks
 */

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Graph} */
const graph = JSON.parse(element("graph").textContent ?? "");
/** @type {Looks} */
const looks = JSON.parse(element("looks").textContent ?? "");

/** For each state, the moves that leave it. @type {number[][]} */
const movesFrom = graph.nodes.map(() => []);
/** For each state, the moves that lead to it. @type {number[][]} */
const movesInto = graph.nodes.map(() => []);
graph.edges.forEach((move, index) => {
  movesFrom[move.from].push(index);
  movesInto[move.to].push(index);
});
