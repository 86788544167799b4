//! The explicit explorer: stores every state, and so decides every property.
//!
//! `tables` gives the successors of a packed state, and `search` finds all states breadth first,
//! into `store`. `cycles` and `fair` then look for endless runs, `witness` finds the moves of each
//! violation, and `conclude` collects the results. `rounds` starts over when the tables must change.

mod budget;
mod conclude;
mod cycles;
mod fair;
#[doc(hidden)]
pub mod graph;
mod layout;
mod rounds;
mod search;
mod store;
mod tables;
mod turns;
mod witness;

use crate::learn::options::{Progress, SearchOptions};
use crate::model::Model;
use riffle_base::Result;
use riffle_base::limits::all_cores;
use riffle_base::results::{Fairness, Findings};
use rounds::Purpose;
use std::sync::Arc;
use std::time::Duration;

const ENGINE: &str = "explore";
/// A smaller search is over sooner than better tables could be made.
const LARGE_STATES: u64 = 10_000;

/// The exhaustive explorer, with its options.
#[derive(Clone)]
#[must_use]
pub struct Explorer {
    #[doc(hidden)]
    pub options: SearchOptions,
    /// `None` leaves it to the model whether to learn ahead.
    learn_ahead_after: Option<u64>,
    /// The work after which the search tries to forget what steps ignore.
    forget_after: u64,
    jobs: Option<usize>,
}

impl Default for Explorer {
    fn default() -> Self {
        Self::new()
    }
}

impl Explorer {
    /// Every property, weak fairness, spurious wake-ups, all reductions and all cores.
    pub fn new() -> Self {
        Self {
            options: SearchOptions::default(),
            learn_ahead_after: None,
            forget_after: turns::WORK_BEFORE_FORGETTING,
            jobs: None,
        }
    }

    /// Which endless runs count.
    pub fn fairness(mut self, fairness: Fairness) -> Self {
        self.options.fairness = fairness;
        self
    }

    /// Checks this property alone.
    pub fn only(mut self, property: impl Into<String>) -> Self {
        self.options.only = Some(property.into());
        self
    }

    /// With `false`, each sync operation is a transition of its own, and nothing is merged.
    pub fn reduce(mut self, reduces: bool) -> Self {
        self.options.reduces = reduces;
        self
    }

    /// Once a search has passed this many states, each step is run on every value of its
    /// primitives, even those that it never meets, to find more to reduce.
    ///
    /// Calling this vouches for the model as [`Model::safe_on_any_value`] does. By default only
    /// such a model is learnt ahead, after 10,000 states. With `u64::MAX` none is.
    pub fn learn_ahead_after(self, states: u64) -> Self {
        Self { learn_ahead_after: Some(states), ..self }
    }

    /// For tests: even a small search first finds out which answers the steps ignore.
    #[doc(hidden)]
    pub fn forget_at_once(self) -> Self {
        Self { forget_after: 0, ..self }
    }

    /// With `false`, a wait ends only by a notification or a time-out. std does not promise that.
    pub fn spurious_wake_ups(mut self, spurious_wake_ups: bool) -> Self {
        self.options.spurious_wake_ups = spurious_wake_ups;
        self
    }

    /// The number of threads. Verdicts, counts and traces do not depend on it.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs: Some(jobs.max(1)), ..self }
    }

    #[doc(hidden)]
    pub fn job_count(&self) -> usize {
        self.jobs.unwrap_or_else(all_cores)
    }

    riffle_base::limit_setters! { options.limits: max_states, max_memory, timeout, stop_on, }

    /// How long code may run without a sync operation before it counts as never returning.
    /// The default is ten seconds.
    pub fn step_patience(mut self, step_patience: Duration) -> Self {
        self.options.step_patience = step_patience;
        self
    }

    /// Calls `report` often during a long search.
    pub fn on_progress(mut self, report: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        self.options.on_progress = Some(Arc::new(report));
        self
    }

    /// Explores `model`. An error means that there is no verdict, such as for a misused primitive.
    pub fn run(&self, model: &Model) -> Result<Findings> {
        self.search(model, Purpose::Verdicts, conclude::conclude)
            .or_else(|stop| self.options.findings_after(stop, ENGINE, model))
    }
}
