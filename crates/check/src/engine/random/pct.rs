//! Probabilistic concurrency testing (Burckhardt and others, ASPLOS 2010).
//!
//! The thread with the highest priority runs, and at a few random steps it drops to the lowest. We
//! also drop one that has run for long, or keeps hinting that it spins, since it may wait for another.

use super::{Priorities, Scheduler};
use crate::engine::execution::Execution;
use crate::program::ThreadId;
use riffle_base::Random;

const MOST_CHANGES: u32 = 5;
/// Each run lets a thread give one of these numbers of hints before it drops.
const HINTS: [u64; 4] = [1, 3, 12, 150];
const LONGEST_STRETCH: u64 = 2_000;

pub struct Pct {
    priorities: Priorities,
    /// The steps that are left at which the running thread drops, the next last.
    changes: Vec<u64>,
    steps: u64,
    /// For each thread, its hints and its steps since it last dropped.
    stretches: Vec<(u64, u64)>,
    most: (u64, u64),
}

impl Pct {
    /// A run is expected to have so many `operations`. A thread may go through `longest_loop` alone.
    pub fn new(operations: u32, longest_loop: Option<u64>, random: &mut Random) -> Self {
        let count = random.below(MOST_CHANGES + 1);
        let mut changes: Vec<u64> =
            (0..count).map(|_| random.below(operations + 1).into()).collect();
        changes.sort_unstable_by(|one, other| other.cmp(one));
        let most = match longest_loop {
            Some(length) => (u64::MAX, length + LONGEST_STRETCH),
            None => (HINTS[random.below(4) as usize], LONGEST_STRETCH),
        };
        Self { priorities: Priorities::default(), changes, steps: 0, stretches: Vec::new(), most }
    }
}

impl Scheduler for Pct {
    fn pick(&mut self, execution: &Execution, ready: &[ThreadId], random: &mut Random) -> ThreadId {
        let thread = self.priorities.highest(ready.iter().copied(), random).expect("one is ready");
        self.stretches.resize(execution.threads.len(), (0, 0));
        let (hints, steps) = &mut self.stretches[thread];
        *hints += u64::from(execution.threads[thread].request.follows_hint);
        *steps += 1;
        self.steps += 1;
        let is_change = self.changes.pop_if(|step| *step < self.steps).is_some();
        if is_change || *hints >= self.most.0 || *steps >= self.most.1 {
            self.stretches[thread] = (0, 0);
            self.priorities.demote(thread);
        }
        thread
    }
}
