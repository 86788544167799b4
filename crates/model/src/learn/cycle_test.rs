//! Rules cycles out without searching the states.
//!
//! A cycle of the whole system brings every process back to its location and every primitive back
//! to its content. So each of its steps lies on a cycle of its process's own graph, and on one of
//! its primitive's. A step that does not can be struck out, which may break further cycles. If
//! nothing is left in the end, the system has no cycle of those steps.
//!
//! The converse is false: what is left may still make no cycle, or no fair one.

use super::components::component_numbers;
use super::routes::Route;
use crate::runtime::Id;
use rustc_hash::{FxHashMap, FxHashSet};

/// A pass may strike out only one step. Stopping early just leaves more for the search.
const MOST_PASSES: usize = 100;

/// A transition, as its process and its primitive see it. Locations may be numbered in any way.
pub struct Step {
    pub process: Id,
    pub from: u32,
    pub to: u32,
    pub change: Option<Change>,
    pub notifies: Vec<Id>,
}

/// What a step does to the content of a primitive.
#[derive(Clone, Copy)]
pub(crate) struct Change {
    pub object: Id,
    pub before: u32,
    pub after: u32,
}

/// How a parked process moves when somebody else notifies its condvar.
pub(crate) struct WakeUp {
    pub process: Id,
    pub condvar: Id,
    pub from: u32,
    pub to: u32,
}

impl Step {
    /// `route` as a step between two locations. It finds `content` in its `object`, if it has one.
    pub fn of(
        route: &Route,
        process: Id,
        from: u32,
        to: u32,
        object: Option<Id>,
        content: u32,
    ) -> Self {
        Self {
            process,
            from,
            to,
            change: object.map(|object| Change { object, before: content, after: route.content }),
            notifies: route.operations.iter().filter_map(|it| it.notified()).collect(),
        }
    }
}

/// Those of the `candidates`, which index `steps`, that may lie on a cycle made of candidates only.
pub(crate) fn on_cycles(steps: &[Step], wake_ups: &[WakeUp], candidates: Vec<usize>) -> Vec<usize> {
    let mut nodes = Nodes::default();
    let mut left: Vec<Candidate> =
        candidates.into_iter().map(|index| nodes.candidate(index, &steps[index])).collect();
    let wake_up_edges: Vec<Edge> =
        wake_ups.iter().map(|it| nodes.edge(Graph::Process(it.process), it.from, it.to)).collect();

    for _ in 0..MOST_PASSES {
        let mut targets = vec![Vec::new(); nodes.numbers.len()];
        let mut add = |edge: Edge| targets[edge.from as usize].push(edge.to);
        let mut notified = FxHashSet::<Id>::default();
        for candidate in &left {
            add(candidate.of_process);
            if let Some(edge) = candidate.of_primitive {
                add(edge);
            }
            notified.extend(&steps[candidate.index].notifies);
        }
        // A process is woken on a cycle only by a step of that same cycle.
        for (wake_up, &edge) in wake_ups.iter().zip(&wake_up_edges) {
            if notified.contains(&wake_up.condvar) {
                add(edge);
            }
        }
        let components = component_numbers(&targets);
        let is_on_cycle =
            |edge: Edge| components[edge.from as usize] == components[edge.to as usize];
        let count_before = left.len();
        left.retain(|it| is_on_cycle(it.of_process) && it.of_primitive.is_none_or(is_on_cycle));
        if left.len() == count_before || left.is_empty() {
            break;
        }
    }
    left.into_iter().map(|candidate| candidate.index).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Graph {
    Process(Id),
    Primitive(Id),
}

/// A location or a content.
#[derive(PartialEq, Eq, Hash)]
struct Node {
    graph: Graph,
    value: u32,
}

#[derive(Clone, Copy)]
struct Edge {
    from: u32,
    to: u32,
}

struct Candidate {
    index: usize,
    of_process: Edge,
    of_primitive: Option<Edge>,
}

/// Numbers the nodes of all graphs together, so that one search finds the components of each.
#[derive(Default)]
struct Nodes {
    numbers: FxHashMap<Node, u32>,
}

impl Nodes {
    fn number(&mut self, graph: Graph, value: u32) -> u32 {
        let next = self.numbers.len() as u32;
        *self.numbers.entry(Node { graph, value }).or_insert(next)
    }

    fn edge(&mut self, graph: Graph, from: u32, to: u32) -> Edge {
        Edge { from: self.number(graph, from), to: self.number(graph, to) }
    }

    fn candidate(&mut self, index: usize, step: &Step) -> Candidate {
        let of_process = self.edge(Graph::Process(step.process), step.from, step.to);
        let of_primitive =
            step.change.map(|it| self.edge(Graph::Primitive(it.object), it.before, it.after));
        Candidate { index, of_process, of_primitive }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COUNTER: Id = 0;
    const CONDVAR: Id = 1;

    fn moves(process: Id, from: u32, to: u32) -> Step {
        Step { process, from, to, change: None, notifies: Vec::new() }
    }

    /// A step of a process with one location.
    fn counts(process: Id, before: u32, after: u32) -> Step {
        Step { change: Some(Change { object: COUNTER, before, after }), ..moves(process, 0, 0) }
    }

    fn left(steps: &[Step], wake_ups: &[WakeUp]) -> Vec<usize> {
        on_cycles(steps, wake_ups, (0..steps.len()).collect())
    }

    #[test]
    fn a_loop_that_only_counts_up_is_no_cycle() {
        let steps = [counts(0, 0, 1), counts(0, 1, 2), counts(1, 2, 1)];
        assert_eq!(left(&steps, &[]), [1, 2]);
        assert!(on_cycles(&steps, &[], vec![0, 1]).is_empty());
    }

    #[test]
    fn striking_out_one_step_can_break_the_cycle_of_another() {
        let counts_down_once = Step { to: 1, ..counts(1, 1, 0) };
        assert!(left(&[counts(0, 0, 1), counts_down_once], &[]).is_empty());
    }

    #[test]
    fn a_waiter_comes_round_only_while_its_notifier_does() {
        let wake_up = || [WakeUp { process: 0, condvar: CONDVAR, from: 1, to: 0 }];
        let notifies = |to| Step { notifies: vec![CONDVAR], ..moves(1, 0, to) };
        assert_eq!(left(&[moves(0, 0, 1), notifies(0)], &wake_up()), [0, 1]);
        assert!(left(&[moves(0, 0, 1), notifies(1)], &wake_up()).is_empty());
    }
}
