//! The symbolic engine: decides what the explorer does, on sets of states instead of single ones.
//!
//! `table` holds the transitions that have been learnt, and `scout` finds more. `order`, `encode`
//! and `space` turn them into the decision diagrams of `diagram`, in which `reach` finds the states.
//! `search` repeats that until no state has anything left to teach. `safety` judges the states with
//! the help of `checks`, and `liveness` their cycles with that of `fair`. `paths` and `lasso` find
//! the moves of each violation, and `record` collects the results.

mod checks;
mod diagram;
mod encode;
mod fair;
mod lasso;
mod liveness;
mod meter;
mod order;
mod paths;
mod reach;
mod record;
mod safety;
mod scout;
mod search;
mod space;
mod table;

use crate::learn::options::{Progress, SearchOptions};
use crate::model::Model;
use riffle_base::Result;
use riffle_base::results::{Fairness, Findings};
use std::sync::Arc;
use std::time::Duration;

const ENGINE: &str = "symbolic";

/// The symbolic engine, with its options.
///
/// It gives the verdicts of the [`Explorer`](crate::Explorer), but keeps states in decision
/// diagrams. Where each process touches little at a time, it can hold far more of them.
///
/// ```
/// # use riffle_model as riffle;
/// use riffle::{Model, Symbolic, System, sync::Mutex};
///
/// let model = Model::new("crowd", || {
///     let mut system = System::new((0..64).map(|_| Mutex::new(0)).collect::<Vec<_>>());
///     for seat in 0..64 {
///         system.thread(format!("guest {seat}"), move |plates| *plates[seat].lock() += 1);
///     }
///     system
/// });
/// let findings = Symbolic::new().run(&model)?;
/// findings.assert_holds();
/// assert_eq!(findings.checks[0].states_exact, Some((1u128 << 64).to_string()));
/// # Ok::<(), riffle::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Symbolic {
    #[doc(hidden)]
    pub options: SearchOptions,
}

impl Symbolic {
    /// Every property, weak fairness, spurious wake-ups and all reductions.
    pub fn new() -> Self {
        Self::default()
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
    /// The counts of states and transitions are then those of the explorer.
    pub fn reduce(mut self, reduces: bool) -> Self {
        self.options.reduces = reduces;
        self
    }

    /// With `false`, a wait ends only by a notification or a time-out. std does not promise that.
    pub fn spurious_wake_ups(mut self, spurious_wake_ups: bool) -> Self {
        self.options.spurious_wake_ups = spurious_wake_ups;
        self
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

    /// Checks `model`. An error means that there is no verdict, such as for a misused primitive.
    pub fn run(&self, model: &Model) -> Result<Findings> {
        search::run(model, &self.options)
            .or_else(|stop| self.options.findings_after(stop, ENGINE, model))
    }
}
