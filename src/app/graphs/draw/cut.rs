//! Cuts a graph down to size. It keeps the run first, then a shortest way to each kind of
//! notable state, then whatever lies nearest, so that a cut does not hide the point.

use super::graph::{Kind, Move, Role, StateGraph};
use indexmap::IndexSet;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;
use riffle_base::phrase::{Phrase, plural};
use std::collections::BTreeMap;
use std::ops::Range;

/// A state that a breadth-first search from the run has come to.
pub(super) struct Reached {
    pub node: NodeIndex,
    /// The position, in the same list, of the state that led to it. Those of the run have none.
    pub parent: Option<usize>,
}

pub(super) fn skipped_steps(steps: usize) -> Phrase {
    plural!(steps, "… {count} step not shown", "… {count} steps not shown")
}

impl StateGraph {
    /// Keeps at most `limit` states, or two if that is more, and marks where moves are missing.
    pub fn cut(mut self, limit: usize) -> Self {
        let limit = limit.max(2);
        if self.graph.node_count() <= limit {
            return self;
        }
        if self.path_states().len() > limit {
            self.shorten_path(limit);
        }
        let kept = self.choose(limit);
        let new_node = |node| kept.get_index_of(&node).map(NodeIndex::new);
        let mut graph = DiGraph::new();
        for &node in &kept {
            graph.add_node(self.graph[node].clone());
        }
        let mut new_edges = BTreeMap::new();
        for edge in self.graph.edge_references() {
            let Some(from) = new_node(edge.source()) else { continue };
            match new_node(edge.target()) {
                Some(to) => {
                    new_edges.insert(edge.id(), graph.add_edge(from, to, edge.weight().clone()));
                }
                None => graph[from].cut = true,
            }
        }
        self.left_out += self.graph.node_count() - kept.len();
        self.path = self.path.iter().map(|edge| new_edges[edge]).collect();
        Self { graph, ..self }
    }

    /// The start, then the states of the run in the order of their first visit.
    fn path_states(&self) -> IndexSet<NodeIndex> {
        let visited = self.path.iter().map(|&edge| self.target(edge));
        self.graph.node_indices().take(1).chain(visited).collect()
    }

    /// The way to a cycle and the cycle are shortened apart, so that the cycle still closes.
    fn shorten_path(&mut self, states: usize) {
        let length = self.path.len();
        let Some(start) = self.cycle_start else { return self.skip_middle(0..length, states - 1) };
        // Each gets half, and also what the other leaves.
        let left_by_cycle = states.saturating_sub(length - start);
        let approach = start.min(left_by_cycle.max(states / 2));
        self.skip_middle(start..length, states - approach);
        self.skip_middle(0..start, approach);
        self.cycle_start = Some(approach);
    }

    /// Leaves at most `moves` in `part` of the path, of which one stands for those taken out.
    fn skip_middle(&mut self, part: Range<usize>, moves: usize) {
        if part.len() <= moves {
            return;
        }
        let skipped = part.start + (moves - 1) / 2..part.end - moves / 2;
        let from = self.source(self.path[skipped.start]);
        let to = self.target(self.path[skipped.end - 1]);
        let text = self.language.say(&skipped_steps(skipped.len()));
        let skip = Move { text, role: Role::Skipped, ..Move::default() };
        self.path.splice(skipped, [self.graph.add_edge(from, to, skip)]);
    }

    /// Every state that the run can reach, nearest first.
    pub(super) fn spread(&self) -> Vec<Reached> {
        let mut seen = self.path_states();
        let mut found: Vec<_> = seen.iter().map(|&node| Reached { node, parent: None }).collect();
        let mut position = 0;
        while let Some(reached) = found.get(position) {
            let mut edges: Vec<EdgeIndex> =
                self.graph.edges(reached.node).map(|edge| edge.id()).collect();
            edges.sort();
            for node in edges.into_iter().map(|edge| self.target(edge)) {
                if seen.insert(node) {
                    found.push(Reached { node, parent: Some(position) });
                }
            }
            position += 1;
        }
        found
    }

    fn choose(&self, limit: usize) -> IndexSet<NodeIndex> {
        let found = self.spread();
        let mut nearest_of_kind = BTreeMap::new();
        for (position, reached) in found.iter().enumerate() {
            nearest_of_kind.entry(self.graph[reached.node].kind).or_insert(position);
        }
        nearest_of_kind.remove(&Kind::Plain);
        let mut kept = self.path_states();
        // The gravest kind comes first.
        for &position in nearest_of_kind.values().rev() {
            let way_back = std::iter::successors(Some(position), |&at| found[at].parent);
            let missing: Vec<NodeIndex> =
                way_back.map(|at| found[at].node).filter(|node| !kept.contains(node)).collect();
            if kept.len() + missing.len() <= limit {
                kept.extend(missing.into_iter().rev());
            }
        }
        for reached in &found {
            if kept.len() < limit {
                kept.insert(reached.node);
            }
        }
        kept
    }
}
