//! What a search covers, and what stops it.

use crate::native::Deviation;
use riffle_base::Flags;
use riffle_base::limits::{Limits, all_cores};
use riffle_base::phrase::Phrase;

/// A number for each kind of [`Deviation`].
pub(crate) type PerDeviation<T> = [T; DEVIATIONS.len()];
pub(super) const DEVIATIONS: [Deviation; 3] =
    [Deviation::SpuriousWake, Deviation::TimeOut, Deviation::WeakFailure];

#[derive(Clone)]
pub struct Settings {
    pub jobs: usize,
    pub limits: Limits,
    /// How often each thread may deviate in each way.
    pub budgets: PerDeviation<u32>,
    pub max_reorderings: Option<u32>,
    pub max_executions: Option<u64>,
    /// For one execution.
    pub max_operations: usize,
    /// How many rounds of a spin loop are searched, if the default is not wanted.
    pub spin_rounds: Option<usize>,
    /// A hinted loop gets only a short probe, until no other thread can run. Some of loom's tests
    /// spin for a millisecond of real time, which a long probe would use up.
    pub trusts_hints: bool,
    /// After a pass within `max_reorderings`, that bound is raised for up to this many more runs.
    pub runs_beyond_the_bound: u64,
    pub allows_thread_panics: bool,
    pub sampling: Option<Sampling>,
}

/// Random runs, in place of a search.
#[derive(Clone, Copy)]
pub struct Sampling {
    pub runs: u64,
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            jobs: all_cores(),
            limits: Limits::default(),
            budgets: [1; DEVIATIONS.len()],
            max_reorderings: None,
            max_executions: None,
            max_operations: 20_000,
            spin_rounds: None,
            trusts_hints: false,
            runs_beyond_the_bound: 0,
            allows_thread_panics: false,
            sampling: None,
        }
    }
}

/// What is checked, as verdicts and traces name it.
pub struct Subject {
    pub name: String,
    pub flags: Flags,
    pub scope: Phrase,
    /// One check is given for each, and for any other that is violated.
    pub properties: Vec<&'static str>,
    /// The property that a livelock violates.
    pub livelock: &'static str,
}
