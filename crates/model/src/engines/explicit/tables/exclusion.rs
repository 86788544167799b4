//! Asks the [cycle test](crate::learn::cycle_test) whether a search for cycles could find any.
//!
//! Once every state has been expanded, the tables have every transition that any run makes.

use super::{FIRST_TRANSITION, Tables, Transition};
use crate::learn::automata::Pending;
use crate::learn::cycle_test::{WakeUp, on_cycles};
use crate::runtime::Id;

/// The transitions that may lie on a cycle.
pub(in crate::engines::explicit) struct CycleCandidates<'a> {
    tables: &'a Tables,
    wake_ups: Vec<WakeUp>,
    /// Indices of the tables' steps.
    left: Vec<usize>,
}

impl Tables {
    pub fn cycle_candidates(&self) -> CycleCandidates<'_> {
        let mut wake_ups = Vec::new();
        for (process, table) in self.processes.iter().enumerate() {
            for (from, location) in (0..).zip(&table.locations) {
                if let Pending::Parked { condvar, .. } = location.pending {
                    wake_ups.push(WakeUp { process, condvar, from, to: location.woken });
                }
            }
        }
        let real = (0..self.steps.len()).filter(|&step| !self.transition_of(step).spurious);
        let left = on_cycles(&self.steps, &wake_ups, real.collect());
        CycleCandidates { tables: self, wake_ups, left }
    }

    fn transition_of(&self, step: usize) -> &Transition {
        &self.transitions[FIRST_TRANSITION + step]
    }
}

impl CycleCandidates<'_> {
    pub fn is_empty(&self) -> bool {
        self.left.is_empty()
    }

    /// False only if there is no cycle in which `victim` makes no progress.
    pub fn may_starve(&self, victim: Id) -> bool {
        let steps = &self.tables.steps;
        let mut without_progress = self.left.clone();
        without_progress.retain(|&step| {
            steps[step].process != victim || !self.tables.transition_of(step).progress
        });
        !on_cycles(steps, &self.wake_ups, without_progress).is_empty()
    }
}
