//! Merges positions by what a finished search has met, without running any more code.
//!
//! Such automata lack the edges that no schedule takes. Two positions are *compatible* if they look
//! alike, and on every input that both have met they do the same and lead to compatible positions.
//! The fewest classes are hard to find (Pfleeger, 1973), so each position joins the first class that
//! will have it.
//!
//! This is sound only after a search of every state. Whatever a reachable state can do is then an
//! edge of its own positions, and their classes have that same edge. So a state and its merged form
//! make the same moves to corresponding states, which is a bisimulation.

use super::automata::{Automaton, Edge, EdgeId, PositionId};
use super::classes::{ClassId, number};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Trying every pair takes quadratic time, so a process gets this much work. The positions that
/// are left then stay apart.
const MOST_UNIONS: usize = 2_000_000;

/// The class of each position of `automaton`, numbered in order of appearance. Each position is
/// given the edges of its class, so that any of them can stand for it. Only positions with the same
/// number in `appearances` are merged.
pub(crate) fn merge(automaton: &mut Automaton, appearances: Vec<ClassId>) -> Vec<ClassId> {
    let partition = partition(automaton, appearances);
    for from in 0..automaton.positions.len() as PositionId {
        for (&input, &edge) in &partition.edges[partition.root(from) as usize] {
            automaton.edges.entry(EdgeId { from, input }).or_insert(edge);
        }
    }
    partition.classes()
}

/// The classes that [`merge`] would give now, and how many unions it has tried for them.
pub(super) fn guess(automaton: &Automaton, appearances: Vec<ClassId>) -> (Vec<ClassId>, usize) {
    let partition = partition(automaton, appearances);
    (partition.classes(), partition.unions)
}

fn partition(automaton: &Automaton, appearances: Vec<ClassId>) -> Partition {
    let count = automaton.positions.len() as PositionId;
    let mut partition = Partition::new(automaton, appearances);
    // For each appearance, a member of each class that has it.
    let mut known: FxHashMap<ClassId, Vec<PositionId>> = FxHashMap::default();
    for position in 0..count {
        if partition.root(position) != position {
            continue;
        }
        let rivals = known.entry(partition.appearances[position as usize]).or_default();
        if partition.unions > MOST_UNIONS {
            break;
        }
        if !rivals.iter().any(|&rival| partition.try_to_unite(rival, position)) {
            rivals.push(position);
        }
    }
    partition
}

/// Two positions that must be in one class.
struct Pair(PositionId, PositionId);

/// One change to a partition, so that it can be taken back.
enum Change {
    Attached { position: PositionId },
    GainedEdge { root: PositionId, input: u32 },
}

/// Classes as a union-find forest. The root of each is its first position.
struct Partition {
    parents: Vec<PositionId>,
    appearances: Vec<ClassId>,
    late_time_outs: Vec<Option<PositionId>>,
    /// At a root, the edges of its whole class, by input.
    edges: Vec<BTreeMap<u32, Edge>>,
    unions: usize,
}

impl Partition {
    fn new(automaton: &Automaton, appearances: Vec<ClassId>) -> Self {
        let positions = &automaton.positions;
        let mut edges = vec![BTreeMap::new(); positions.len()];
        for (id, &edge) in &automaton.edges {
            edges[id.from as usize].insert(id.input, edge);
        }
        Self {
            parents: (0..positions.len() as PositionId).collect(),
            appearances,
            late_time_outs: positions.iter().map(|it| it.late_time_out).collect(),
            edges,
            unions: 0,
        }
    }

    fn classes(&self) -> Vec<ClassId> {
        number((0..self.parents.len() as PositionId).map(|position| self.root(position)))
    }

    fn root(&self, mut position: PositionId) -> PositionId {
        while self.parents[position as usize] != position {
            position = self.parents[position as usize];
        }
        position
    }

    /// Unites two classes and all that this entails. Changes nothing if that cannot be done.
    fn try_to_unite(&mut self, one: PositionId, other: PositionId) -> bool {
        let mut changes = Vec::new();
        let mut entailed = vec![Pair(one, other)];
        while let Some(pair) = entailed.pop() {
            if !self.unite(pair, &mut entailed, &mut changes) {
                self.take_back(changes);
                return false;
            }
        }
        true
    }

    /// False if the two classes are seen to differ.
    fn unite(&mut self, pair: Pair, entailed: &mut Vec<Pair>, changes: &mut Vec<Change>) -> bool {
        self.unions += 1;
        let Pair(one, other) = pair;
        let root = self.root(one).min(self.root(other));
        let joining = self.root(one).max(self.root(other));
        if root == joining {
            return true;
        }
        if self.appearances[root as usize] != self.appearances[joining as usize] {
            return false;
        }
        self.parents[joining as usize] = root;
        changes.push(Change::Attached { position: joining });
        if let Some(own) = self.late_time_outs[root as usize]
            && let Some(other) = self.late_time_outs[joining as usize]
        {
            entailed.push(Pair(own, other));
        }
        for (input, edge) in self.edges[joining as usize].clone() {
            match self.edges[root as usize].get(&input) {
                Some(own) if own.writes != edge.writes || own.progress != edge.progress => {
                    return false;
                }
                Some(own) => entailed.push(Pair(own.to, edge.to)),
                None => {
                    self.edges[root as usize].insert(input, edge);
                    changes.push(Change::GainedEdge { root, input });
                }
            }
        }
        true
    }

    fn take_back(&mut self, changes: Vec<Change>) {
        for change in changes {
            match change {
                Change::Attached { position } => self.parents[position as usize] = position,
                Change::GainedEdge { root, input } => {
                    self.edges[root as usize].remove(&input);
                }
            }
        }
    }
}
