//! Puts the moves of an execution into one order, for the machine to run and tell.
//!
//! A move must follow its causes. A write should also follow the writes before it in coherence
//! order, and the reads of those. Where all of that can be met, the schedule is sequentially
//! consistent. Where it cannot, a write goes early, and some later access is out of order.

use super::record::{Access, Cut, NodeId, Record};
use crate::results::Move;
use crate::runtime::{Id, Op};
use rustc_hash::FxHashMap;

pub(super) struct Schedule {
    pub moves: Vec<Move>,
    pub needs_weak_memory: bool,
}

/// What it costs the story to make a move now. The cheapest is taken.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Cost {
    Nothing,
    LeavesAReadStale,
    OvertakesAWrite,
}

pub(super) fn schedule(record: &Record, cut: &Cut) -> Schedule {
    let mut order = Order { record, cut, made: vec![0; cut.len()], ranks: FxHashMap::default() };
    let mut schedule = Schedule { moves: Vec::new(), needs_weak_memory: false };
    let mut last = 0;
    while let Some(id) = order.cheapest(last) {
        let node = &record[id];
        let disorder = node.access.map_or(0, |access| order.make_access(node.op, access));
        schedule.needs_weak_memory |= disorder != 0;
        schedule.moves.push(Move::new(id.process, node.choice.max(disorder)));
        order.made[id.process] += 1;
        last = id.process;
    }
    schedule
}

struct Order<'a> {
    record: &'a Record,
    cut: &'a Cut,
    made: Cut,
    /// For each object, the ranks of its writes in the order in which they were made.
    ranks: FxHashMap<Id, Vec<usize>>,
}

impl Order<'_> {
    /// Among equals it stays with the `last` process, so that the story has few switches.
    fn cheapest(&self, last: Id) -> Option<NodeId> {
        let is_made = |id: &NodeId| id.index < self.made[id.process];
        (0..self.cut.len())
            .map(|process| NodeId { process, index: self.made[process] })
            .filter(|id| id.index < self.cut[id.process])
            .filter(|&id| self.record[id].causes.iter().flatten().all(is_made))
            .min_by_key(|&id| (self.cost(id), id.process != last))
    }

    fn cost(&self, id: NodeId) -> Cost {
        let Some(Access { object, write_rank: Some(rank), .. }) = self.record[id].access else {
            return Cost::Nothing;
        };
        let is_earlier = |other: Option<usize>| other.is_some_and(|other| other < rank);
        let cost_to = |other: Access| {
            if is_earlier(other.write_rank) {
                Cost::OvertakesAWrite
            } else if is_earlier(other.read_rank) {
                Cost::LeavesAReadStale
            } else {
                Cost::Nothing
            }
        };
        let others = (0..self.cut.len()).filter(|&process| process != id.process);
        let left =
            others.flat_map(|it| &self.record.threads[it].nodes[self.made[it]..self.cut[it]]);
        let rivals = left.filter_map(|node| node.access).filter(|other| other.object == object);
        rivals.map(cost_to).max().unwrap_or(Cost::Nothing)
    }

    /// Gives the choice with which the machine makes `access`: 0 unless it is out of order.
    fn make_access(&mut self, op: Op, access: Access) -> u32 {
        let ranks = self.ranks.entry(access.object).or_insert_with(|| vec![0]);
        let current = ranks.iter().copied().max().unwrap_or(0);
        let choice = match (access.read_rank, access.write_rank) {
            (Some(read), _) if read == current => 0,
            (Some(read), _) if matches!(op, Op::Atomic { .. }) => {
                let source = ranks.iter().position(|&rank| rank == read);
                source.expect("a read follows its source") as u32 + 1
            }
            (None, Some(written)) if written > current => 0,
            _ => Move::OUT_OF_ORDER,
        };
        ranks.extend(access.write_rank);
        choice
    }
}
