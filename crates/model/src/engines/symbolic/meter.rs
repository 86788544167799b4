//! Holds a search to its limits, and reports its progress.
//!
//! It also counts *work*, in visits to a branch of a diagram. Whatever can change a result is
//! decided by that count, which is the same in every run, and never by the clock.

use super::diagram::Usage;
use crate::learn::options::{Progress, STATES_AFTER_VIOLATION, SearchOptions};
use riffle_base::Result;
use riffle_base::limits::{Budget, stopped};
use riffle_base::phrase::phrase;
use std::cell::Cell;
use std::sync::Arc;

/// After a violation the search goes on only this far, to decide the other properties too.
const WORK_AFTER_VIOLATION: u64 = 20_000_000;
/// The same, in a model so small that the explorer would go on. Some such models take a round for
/// each state, so the number of states alone is no limit.
const WORK_AFTER_VIOLATION_IF_SMALL: u64 = 100_000_000;
const WORK_BETWEEN_PROGRESS: u64 = 1 << 18;

pub(super) struct Meter {
    pub budget: Arc<Budget>,
    options: SearchOptions,
    work: Cell<u64>,
    give_up_at: Cell<u64>,
    next_progress_at: Cell<u64>,
    /// As of the last round. It stops at `u64::MAX`.
    pub states: Cell<u64>,
    nodes: Cell<u64>,
    seeking_cycles: Cell<bool>,
}

impl Meter {
    pub fn new(options: &SearchOptions, budget: Arc<Budget>) -> Self {
        Self {
            budget,
            options: options.clone(),
            work: Cell::new(0),
            give_up_at: Cell::new(u64::MAX),
            next_progress_at: Cell::new(0),
            states: Cell::new(1),
            nodes: Cell::new(0),
            seeking_cycles: Cell::new(false),
        }
    }

    pub fn work(&self) -> u64 {
        self.work.get()
    }

    /// Counts `work`, and fails if the search must stop.
    pub fn spend(&self, work: u64) -> Result<()> {
        self.report(Usage { work, nodes: self.nodes.get() as usize, growth_bytes: 0 })
    }

    pub fn report(&self, usage: Usage) -> Result<()> {
        let work = self.work.get() + usage.work;
        self.work.set(work);
        self.nodes.set(usage.nodes as u64);
        if work > self.give_up_at.get() {
            return Err(stopped(phrase!("the search stopped after another property failed")));
        }
        if let Some(pace) = &self.options.pace {
            pace(work)?;
        }
        self.budget.reserve(usage.growth_bytes)?;
        if let Some(show) = &self.options.on_progress
            && work >= self.next_progress_at.get()
        {
            self.next_progress_at.set(work + WORK_BETWEEN_PROGRESS);
            show(&Progress {
                states: self.states.get(),
                nodes: Some(self.nodes.get()),
                memory_bytes: self.budget.memory_bytes(),
                seeking_cycles: self.seeking_cycles.get(),
            });
        }
        Ok(())
    }

    /// Limits the work that is left, since the model is known to be wrong and may have no end.
    pub fn wind_down(&self) {
        let is_small = self.states.get() <= STATES_AFTER_VIOLATION as u64;
        let allowance = if is_small { WORK_AFTER_VIOLATION_IF_SMALL } else { WORK_AFTER_VIOLATION };
        self.give_up_at.set(self.give_up_at.get().min(3 * self.work() + allowance));
    }

    /// Every state is known, so the rest of the work has an end.
    pub fn begin_cycles(&self) {
        self.give_up_at.set(u64::MAX);
        self.seeking_cycles.set(true);
    }
}
