//! Holds one search to its limits, of which only that on states is its own, and reports progress.

use super::Explorer;
use crate::learn::options::{OnProgress, Progress, check_state_limit};
use riffle_base::Result;
use riffle_base::limits;
use std::cell::Cell;
use std::time::{Duration, Instant};

/// The cycle search numbers states in 32 bits.
const MOST_STATES: u64 = 4_000_000_000;
const BETWEEN_REPORTS: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    FindingStates,
    SeekingCycles,
}

pub(super) struct Budget<'a> {
    /// Time, memory and interruption.
    pub limits: &'a limits::Budget,
    max_states: Option<u64>,
    on_progress: Option<&'a OnProgress>,
    last_report: Cell<Instant>,
}

impl<'a> Budget<'a> {
    pub fn new(explorer: &'a Explorer, limits: &'a limits::Budget) -> Self {
        Self {
            limits,
            max_states: explorer.options.limits.max_states,
            on_progress: explorer.options.on_progress.as_ref(),
            last_report: Cell::new(Instant::now()),
        }
    }

    /// The same, with room for `factor` times as many states.
    pub fn widened(self, factor: u64) -> Self {
        Self { max_states: self.max_states.map(|states| states.saturating_mul(factor)), ..self }
    }

    pub fn most_states(&self) -> u64 {
        self.max_states.unwrap_or(MOST_STATES).min(MOST_STATES)
    }

    /// Fails if a limit is reached, now that so many `states` are stored.
    pub fn check(&self, states: usize, stage: Stage) -> Result<()> {
        check_state_limit(states as u64, self.most_states())?;
        self.limits.check()?;
        if let Some(report) = self.on_progress
            && self.last_report.get().elapsed() >= BETWEEN_REPORTS
        {
            self.last_report.set(Instant::now());
            report(&Progress {
                states: states as u64,
                nodes: None,
                memory_bytes: self.limits.memory_bytes(),
                seeking_cycles: stage == Stage::SeekingCycles,
            });
        }
        Ok(())
    }
}
