//! What a search leaves out on purpose, and what it has covered.

use crate::program::Deviation;
use serde::{Deserialize, Serialize};

/// A number for spurious wake-ups, for time-outs, and for failures of a weak compare-exchange.
pub type PerBudget<T> = [T; 3];

pub const fn budget_of(deviation: Deviation) -> usize {
    match deviation {
        Deviation::SpuriousWake => 0,
        Deviation::TimeOut | Deviation::Clock => 1,
        Deviation::WeakFailure => 2,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bounds {
    pub preemptions: Option<u32>,
    pub reorderings: Option<u32>,
    /// For each time that a thread enters a long loop.
    pub rounds: u32,
    /// How often each thread may deviate in each way.
    pub deviations: PerBudget<u32>,
}

/// The bounds that have kept an execution out of a search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cuts {
    pub preemptions: bool,
    pub reorderings: bool,
    pub rounds: bool,
    pub deviations: PerBudget<bool>,
    /// Some compare-exchange could have failed on a stale value.
    pub stale_failures: bool,
    /// A run was stopped at the limit of operations, in a program that may go on for ever.
    pub depth: bool,
    /// Time has mattered, and a thread may be held up only so long.
    pub delay: bool,
}

impl Cuts {
    pub fn any(&self) -> bool {
        *self != Self::default()
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Coverage {
    /// The runs that came to the program's end, and are not covered by another.
    pub executions: u64,
    /// All that were started.
    pub runs: u64,
    pub operations: u64,
    /// The most that a run has had.
    pub threads: usize,
    /// Some run has drawn random numbers of the program's own.
    pub has_drawn: bool,
    /// Nothing that the check sees has ordered the drop of some primitive after its uses.
    pub has_unordered_drops: bool,
    /// Two threads have used one variable.
    pub has_sharing: bool,
    /// Several workers have made the runs.
    pub is_shared: bool,
    pub cuts: Cuts,
}

impl Coverage {
    pub fn add(&mut self, other: &Coverage) {
        self.executions += other.executions;
        self.runs += other.runs;
        self.operations += other.operations;
        self.threads = self.threads.max(other.threads);
        self.has_drawn |= other.has_drawn;
        self.has_sharing |= other.has_sharing;
        self.has_unordered_drops |= other.has_unordered_drops;
        let (ours, theirs) = (&mut self.cuts, &other.cuts);
        ours.preemptions |= theirs.preemptions;
        ours.reorderings |= theirs.reorderings;
        ours.rounds |= theirs.rounds;
        ours.stale_failures |= theirs.stale_failures;
        ours.depth |= theirs.depth;
        ours.delay |= theirs.delay;
        for (ours, theirs) in ours.deviations.iter_mut().zip(theirs.deviations) {
            *ours |= theirs;
        }
    }
}
