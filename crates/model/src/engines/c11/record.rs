//! One execution of a model, as moves of the machine in a partial order.

use crate::runtime::{Id, Op, Value};
use rustc_hash::FxHashMap;
use std::ops::Index;

/// The `index`th move of a process, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct NodeId {
    pub process: Id,
    pub index: usize,
}

/// One move.
pub(super) struct Node {
    pub op: Op,
    /// As in a `Move`. That of an access depends on the order of the run, and is left 0 here.
    pub choice: u32,
    /// The moves of other processes that it reads from or waits for.
    pub causes: [Option<NodeId>; 2],
    pub access: Option<Access>,
    /// The value that it gave the object of its access.
    pub published: Option<Value>,
    /// The local state that it left, if it ended a step.
    pub local: Option<Value>,
}

/// What a move did to an atomic, or to the word that says whether a mutex is held.
///
/// A *rank* is the place of a write in its object's coherence order. The set-up's has rank 0.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub object: Id,
    pub read_rank: Option<usize>,
    pub write_rank: Option<usize>,
}

impl Node {
    pub fn new(op: Op) -> Self {
        Self { op, choice: 0, causes: [None; 2], access: None, published: None, local: None }
    }
}

/// Why a process makes no more moves.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Rest {
    /// It waits for a mutex, a notification or a join, or the execution has ended before it.
    #[default]
    Waiting,
    Done,
    Failed(&'static str),
    /// Its moves from `round_start` on are a round of a loop, which has brought it nowhere.
    Spinning {
        round_start: usize,
        only_reads: bool,
    },
    /// It has taken all the steps that the bound allows.
    CutOff,
    /// It could go on, but another execution has all that would follow.
    Redundant,
}

#[derive(Default)]
pub(super) struct Thread {
    /// The local state at its first operation.
    pub first_local: Option<Value>,
    pub nodes: Vec<Node>,
    pub rest: Rest,
}

#[derive(Default)]
pub(super) struct Record {
    pub threads: Vec<Thread>,
    pub bounds: Bounds,
}

/// The bounds that kept some process from doing all that it could.
#[derive(Clone, Copy, Default)]
pub(super) struct Bounds {
    pub spurious_wake_ups: bool,
    pub time_outs: bool,
    pub writing_loops: bool,
}

/// For each process, how many of its moves belong to a set that holds all causes of its members.
pub(super) type Cut = Vec<usize>;

impl Record {
    pub fn whole(&self) -> Cut {
        self.threads.iter().map(|thread| thread.nodes.len()).collect()
    }

    /// The least cut that has at least the moves counted in `wanted`.
    pub fn closure(&self, mut wanted: Cut) -> Cut {
        let mut closed = vec![0; wanted.len()];
        while let Some(process) = (0..wanted.len()).find(|&it| closed[it] < wanted[it]) {
            let node = &self.threads[process].nodes[closed[process]];
            for cause in node.causes.iter().flatten() {
                wanted[cause.process] = wanted[cause.process].max(cause.index + 1);
            }
            closed[process] += 1;
        }
        closed
    }

    /// Gives each move on an atomic its ranks and its source, which only the engine's graph knows.
    /// `accesses_of` lists those of one process.
    pub fn place_accesses(&mut self, accesses_of: impl Fn(Id) -> Vec<Access>) {
        let is_on_atomic = |node: &Node| matches!(node.op, Op::Atomic { .. });
        let mut writers = FxHashMap::default();
        for (process, thread) in self.threads.iter_mut().enumerate() {
            let nodes = thread.nodes.iter_mut().enumerate().filter(|(_, node)| is_on_atomic(node));
            for ((index, node), access) in nodes.zip(accesses_of(process)) {
                node.access = Some(access);
                if let Some(rank) = access.write_rank {
                    writers.insert((access.object, rank), NodeId { process, index });
                }
            }
        }
        for node in self.threads.iter_mut().flat_map(|thread| &mut thread.nodes) {
            if is_on_atomic(node)
                && let Some(Access { object, read_rank: Some(rank), .. }) = node.access
            {
                node.causes[0] = writers.get(&(object, rank)).copied();
            }
        }
    }

    /// The rank of the last write to `object`.
    pub fn last_rank(&self, object: Id) -> usize {
        let accesses = self.threads.iter().flat_map(|it| &it.nodes).filter_map(|it| it.access);
        accesses.filter(|it| it.object == object).filter_map(|it| it.write_rank).max().unwrap_or(0)
    }
}

impl Index<NodeId> for Record {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.threads[id.process].nodes[id.index]
    }
}
