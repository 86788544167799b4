//! Finds a fair cycle in one component.
//!
//! The states and edges that would satisfy the property are left out first, and fairness is judged
//! on what remains. A part is weakly fair if each process moves or is blocked somewhere in it. For
//! strong fairness, the states that enable a process which never moves are removed, and the rest
//! is split again (Emerson and Lei, 1987).
//!
//! A time-out takes time, in which its mutex is to be had. So even weak fairness *owes* a move to
//! whoever wants a mutex that is taken back after a time-out. If such a process never moves in a
//! part, the edges that owe it are removed, and the rest is split again.
//!
//! A set of processes is a word with a bit for each.

use crate::learn::components::{NodeSet, cyclic_components};
use crate::runtime::Id;
use riffle_base::Result;
use riffle_base::results::Fairness;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// An edge inside a component. Spurious wake-ups have none, being taken to stop some time.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub to: u32,
    pub process: u8,
    pub progress: bool,
    /// The processes that are blocked in the middle of this transition.
    pub blocks: u64,
    /// The processes that want the mutex which this transition takes back after a time-out.
    pub owes: u64,
}

/// Some nodes, and the edges among them that owe nothing to the processes that are `left_out`.
pub(super) struct Part {
    pub nodes: Vec<u32>,
    left_out: u64,
}

/// What the edges of a part add up to.
#[derive(Default)]
struct Balance {
    moved: u64,
    served: u64,
    owed: u64,
}

/// A strongly connected component, with its nodes numbered from 0.
pub(super) struct Component {
    edges: Vec<Edge>,
    /// Where each node's edges start, and where the last one's end.
    starts: Vec<usize>,
    /// The processes that can move at each node, into the component or out of it.
    enabled: Vec<u64>,
    everybody: u64,
}

impl Component {
    pub fn new(processes: usize) -> Self {
        let everybody = u64::MAX >> (u64::BITS - processes as u32);
        Self { edges: Vec::new(), starts: vec![0], enabled: Vec::new(), everybody }
    }

    /// Adds an edge from the first node that is not closed.
    pub fn add_edge(&mut self, edge: Edge) {
        self.edges.push(edge);
    }

    pub fn close_node(&mut self, enabled: u64) {
        self.starts.push(self.edges.len());
        self.enabled.push(enabled);
    }
}

/// How a breadth-first search first came to a node.
struct Arrival {
    from: u32,
    edge: Edge,
}

/// The cycles of a component that would violate one property.
pub(super) struct FairCycles<'a> {
    pub component: &'a Component,
    pub fairness: Fairness,
    /// The process that may make no progress.
    pub starving: Option<Id>,
}

impl FairCycles<'_> {
    fn empty_set(&self) -> NodeSet {
        NodeSet::among(self.component.enabled.len())
    }

    fn enabled(&self, node: u32) -> u64 {
        self.component.enabled[node as usize]
    }

    /// The edges from `node` that such a cycle may take.
    fn edges(&self, node: u32, left_out: u64) -> impl Iterator<Item = Edge> {
        let Component { edges, starts, .. } = self.component;
        let all = &edges[starts[node as usize]..starts[node as usize + 1]];
        let ends_starving =
            |edge: &Edge| edge.progress && Some(edge.process as Id) == self.starving;
        all.iter().copied().filter(move |edge| !ends_starving(edge) && edge.owes & left_out == 0)
    }

    fn edges_within(&self, node: u32, part: &NodeSet, left_out: u64) -> impl Iterator<Item = Edge> {
        self.edges(node, left_out).filter(|edge| part.index_of(edge.to).is_some())
    }

    /// The processes to which a cycle is fair once it has passed `edge`.
    fn serves(&self, edge: Edge) -> u64 {
        let mover = 1 << edge.process;
        match self.fairness {
            Fairness::Weak => mover | edge.blocks | !self.enabled(edge.to),
            Fairness::None | Fairness::Strong => mover,
        }
    }

    /// The processes that a fair cycle through all of `part` must serve.
    fn demands(&self, part: &NodeSet) -> u64 {
        match self.fairness {
            Fairness::None => 0,
            Fairness::Weak => self.component.everybody,
            Fairness::Strong => part.nodes.iter().fold(0, |all, &node| all | self.enabled(node)),
        }
    }

    fn balance(&self, part: &NodeSet, left_out: u64) -> Balance {
        let mut balance = Balance::default();
        for &node in &part.nodes {
            for edge in self.edges_within(node, part, left_out) {
                balance.moved |= 1 << edge.process;
                balance.served |= self.serves(edge);
                balance.owed |= if self.fairness == Fairness::Weak { edge.owes } else { 0 };
            }
        }
        balance
    }

    /// Every greatest part of `nodes` that a fair cycle can go all round.
    pub fn fair_parts(
        &self,
        nodes: Vec<u32>,
        check_budget: impl Fn() -> Result<()>,
    ) -> Result<Vec<Part>> {
        let mut part = self.empty_set();
        let mut to_split = vec![Part { nodes, left_out: 0 }];
        let mut fair = Vec::new();
        while let Some(Part { nodes, left_out }) = to_split.pop() {
            part.set(nodes);
            for piece in self.split(&part, left_out, &check_budget)? {
                part.set(piece);
                let Balance { moved, served, owed } = self.balance(&part, left_out);
                let wronged = self.demands(&part) & !served;
                let mut nodes = std::mem::take(&mut part.nodes);
                if wronged == 0 && owed & !moved == 0 {
                    fair.push(Part { nodes, left_out });
                } else if wronged == 0 {
                    to_split.push(Part { nodes, left_out: left_out | owed & !moved });
                } else if self.fairness == Fairness::Strong {
                    // A smaller cycle may never enable those processes. Under weak fairness none
                    // can help, since they are enabled all over the piece.
                    nodes.retain(|&node| self.enabled(node) & wronged == 0);
                    to_split.push(Part { nodes, left_out });
                }
            }
        }
        Ok(fair)
    }

    /// The strongly connected components of `part` that have a cycle.
    fn split(
        &self,
        part: &NodeSet,
        left_out: u64,
        check_budget: impl Fn() -> Result<()>,
    ) -> Result<Vec<Vec<u32>>> {
        let mut pieces = Vec::new();
        let successors = |index: u32, out: &mut Vec<u32>| {
            let edges = self.edges(part.nodes[index as usize], left_out);
            out.extend(edges.filter_map(|edge| part.index_of(edge.to)));
            check_budget()
        };
        cyclic_components(part.nodes.len(), successors, |indices| {
            pieces.push(indices.iter().map(|&index| part.nodes[index as usize]).collect());
            Ok(())
        })?;
        Ok(pieces)
    }

    /// A short fair cycle from `entry` in a part that [`fair_parts`](Self::fair_parts) gave.
    /// It goes to the nearest edge that serves somebody new until all are served, and then home.
    pub fn cycle(&self, Part { nodes, left_out }: Part, entry: u32) -> Vec<Edge> {
        let mut part = self.empty_set();
        part.set(nodes);
        let owed = self.balance(&part, left_out).owed;
        let serves = |edge: Edge| 1 << edge.process | self.serves(edge) & !owed;
        let mut unserved = self.demands(&part);
        let mut cycle = Vec::new();
        let mut here = entry;
        while unserved != 0 {
            let way = self.shortest_way(&part, left_out, here, |edge| serves(edge) & unserved != 0);
            for edge in way {
                unserved &= !serves(edge);
                here = edge.to;
                cycle.push(edge);
            }
        }
        if here != entry || cycle.is_empty() {
            cycle.extend(self.shortest_way(&part, left_out, here, |edge| edge.to == entry));
        }
        cycle
    }

    /// A shortest way within `part` whose last edge is a goal.
    fn shortest_way(
        &self,
        part: &NodeSet,
        left_out: u64,
        from: u32,
        is_goal: impl Fn(Edge) -> bool,
    ) -> Vec<Edge> {
        let mut arrivals: FxHashMap<u32, Arrival> = FxHashMap::default();
        let mut queue = VecDeque::from([from]);
        while let Some(node) = queue.pop_front() {
            for edge in self.edges_within(node, part, left_out) {
                if is_goal(edge) {
                    let mut way = vec![edge];
                    let mut here = node;
                    while here != from {
                        way.push(arrivals[&here].edge);
                        here = arrivals[&here].from;
                    }
                    way.reverse();
                    return way;
                }
                arrivals.entry(edge.to).or_insert_with(|| {
                    queue.push_back(edge.to);
                    Arrival { from: node, edge }
                });
            }
        }
        unreachable!("a fair part is strongly connected and serves everybody")
    }
}
