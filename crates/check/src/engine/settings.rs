//! What a check is asked to cover, and what stops it.

use super::bounds::PerBudget;
use crate::program::Detail;
use riffle_base::limits::{Limits, all_cores};
use riffle_base::phrase::Phrase;
use riffle_base::{Flags, Shard};
use std::time::Duration;

/// A loop that ends within this many operations is never called a livelock. It is also the default
/// limit for one execution.
pub const LIVELOCK_OPERATIONS: u64 = 2_000_000;

#[derive(Clone)]
pub struct Settings {
    pub effort: Effort,
    pub jobs: usize,
    pub limits: Limits,
    /// The limits on time and on executions are bounds that the user wants, so reaching one is a pass.
    pub has_limits_as_bounds: bool,
    /// The part of the search to make, on one core.
    pub shard: Option<Shard>,
    /// Of all random runs.
    pub seed: u64,
    /// What the program includes from the start.
    pub details: Vec<Detail>,
    pub preemptions: Option<u32>,
    pub reorderings: Option<u32>,
    /// The rounds of a long loop that are always searched.
    pub rounds: Option<u32>,
    /// Only a program that knows which of its loops spin can do without.
    pub bounds_long_loops: bool,
    /// A loop that hints is waiting for another thread, as loom's API has it. So it is not left to
    /// run alone in case it gives up, which would also use up a time-out on std's clock.
    pub trusts_hints: bool,
    /// `None` leaves a budget to the plan. One that is given holds for random runs too.
    pub deviations: PerBudget<Option<u32>>,
    /// Those left to the plan start at 0 and not at 1, and a search has them only if it stays small.
    pub defers_deviations: bool,
    /// The longest that a thread which could run is held up while timers fire. `None` is for ever.
    pub max_delay: Option<Duration>,
    pub allows_thread_panics: bool,
    /// Threads may share something that makes no requests.
    pub may_share_unseen: bool,
    /// A search may be one of schedules, so code that depends on the order of a replay is not refused.
    pub allows_unseen_order: bool,
    /// A run that reaches the limit of operations is cut there, and is no fault.
    pub allows_endless_runs: bool,
    /// A run that the search no longer needs is run to its end, and not abandoned.
    pub finishes_every_run: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// A search. If that cuts anything, also random runs and wider bounds, within a budget of
    /// operations.
    Thorough,
    /// The search within the least bounds, and nothing else.
    SearchOnly,
    /// Random runs, growing bounds on preemptions and a whole search, for as long as this.
    Timed(Duration),
    /// So many random runs, by all the schedulers.
    Sample(u64),
    /// So many plain random walks.
    Walk(u64),
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            effort: Effort::Thorough,
            jobs: all_cores(),
            limits: Limits::default(),
            has_limits_as_bounds: false,
            shard: None,
            seed: 0,
            details: Vec::new(),
            preemptions: None,
            reorderings: None,
            rounds: None,
            bounds_long_loops: true,
            trusts_hints: false,
            deviations: [None; 3],
            defers_deviations: false,
            max_delay: None,
            allows_thread_panics: false,
            may_share_unseen: false,
            allows_unseen_order: false,
            allows_endless_runs: false,
            finishes_every_run: false,
        }
    }
}

impl Settings {
    pub fn max_operations(&self) -> u64 {
        self.limits.max_operations.unwrap_or(LIVELOCK_OPERATIONS)
    }
}

/// What is checked, as verdicts and traces name it.
pub struct Subject {
    pub name: String,
    pub flags: Flags,
    pub scope: Phrase,
    /// One check is given for each, and for any other that is violated.
    pub properties: Vec<&'static str>,
}
