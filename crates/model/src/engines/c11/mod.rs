//! Runs a [`Model`] on the C11 engine.
//!
//! `program` presents the model's processes as the engine's threads, and `process` and `condvars`
//! translate their operations. They keep a `record` of each execution, as moves of the machine in a
//! partial order. `judge` looks at that, with `cuts` for the invariants, and `order` makes a
//! schedule of a failure. So every counterexample is run and told by the machine, as any other.

mod condvars;
mod cuts;
mod judge;
mod loops;
mod order;
mod process;
mod program;
mod record;
mod search;
mod verdict;
mod words;
mod world;

use crate::model::Model;
use crate::results::judgement::Question;
use riffle_base::limits::{Limits, stopped};
use riffle_base::phrase::phrase;
use riffle_base::property;
use riffle_base::results::Findings;
use riffle_base::{Error, Result};
use verdict::Searched;

const ENGINE: &str = "c11";
pub(crate) const MAX_PROCESSES: usize = 16;
/// The moves of one process in one execution.
const MOST_MOVES: usize = 2_000;
/// Enough for a second round to meet what the first has left behind.
const STEPS_OF_AN_ENDLESS_MODEL: u64 = 2;

fn too_long() -> Error {
    stopped(phrase!(
        "a process did not end in {most} operations; bound its steps, or use the explorer",
        most = MOST_MOVES
    ))
}

/// Checks a [`Model`] under weak memory: every execution that the C11 memory model allows, once.
///
/// Use it where a model's atomics have orderings weaker than `SeqCst`, which the explorer does not
/// heed. Every run must end, or be cut off by [`steps`](Self::steps).
///
/// ```
/// # use riffle_model as riffle;
/// use riffle::sync::{AtomicBool, Ordering::Relaxed};
/// use riffle::{C11, Model, System, Verdict};
///
/// let model = Model::new("message", || {
///     let mut system = System::new((AtomicBool::new(false), AtomicBool::new(false)));
///     system.thread("writer", |(data, ready)| {
///         data.store(true, Relaxed);
///         ready.store(true, Relaxed); // The bug: this needs Release, and its load Acquire.
///     });
///     system.thread("reader", |(data, ready)| assert!(!ready.load(Relaxed) || data.load(Relaxed)));
///     system
/// });
/// assert_eq!(C11::new().run(&model)?.verdict(), Verdict::Violated);
/// # Ok::<(), riffle::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct C11 {
    only: Option<String>,
    steps: Option<u64>,
    spurious_wake_ups: bool,
    pub(crate) limits: Limits,
    /// Unlike the limit of executions, this also counts the runs that another makes redundant.
    pub(crate) most_runs: u64,
}

impl Default for C11 {
    fn default() -> Self {
        Self::new()
    }
}

impl C11 {
    /// Every property that it can judge, with spurious wake-ups.
    pub fn new() -> Self {
        Self {
            only: None,
            steps: None,
            spurious_wake_ups: true,
            limits: Limits::default(),
            most_runs: u64::MAX,
        }
    }

    /// Checks this property alone.
    pub fn only(self, property: impl Into<String>) -> Self {
        Self { only: Some(property.into()), ..self }
    }

    /// Stops each process after this many steps, which makes a pass `holds-within-bound`.
    /// The default is 2 for a system that [runs for ever](crate::System::runs_forever), else none.
    pub fn steps(self, steps: u64) -> Self {
        Self { steps: Some(steps), ..self }
    }

    /// With `false`, assumes that a wait never ends by itself, which std does not promise.
    pub fn spurious_wake_ups(self, spurious_wake_ups: bool) -> Self {
        Self { spurious_wake_ups, ..self }
    }

    riffle_base::limit_setters! { limits: max_executions, max_memory, timeout, stop_on, }

    /// Checks `model`, which may have up to 16 processes. The search stops at its first failure.
    pub fn run(&self, model: &Model) -> Result<Findings> {
        let instance = model.instance();
        instance.validate(MAX_PROCESSES, "the C11 engine")?;
        let mut properties = property::select(instance.properties(), self.only.as_deref())?;
        if instance.runs_forever && self.only.is_none() {
            // Only endless runs could show that these hold.
            properties.retain(|property| !Question::about(&instance, property).is_liveness);
        }
        self.check(model, &properties)
    }

    /// Like [`run`](Self::run), for exactly these properties of a valid model.
    pub(crate) fn check(&self, model: &Model, properties: &[&'static str]) -> Result<Findings> {
        let instance = model.instance();
        let mut options = self.clone();
        if instance.runs_forever {
            options.steps.get_or_insert(STEPS_OF_AN_ENDLESS_MODEL);
        }
        let (tally, stopped) = search::search(&options, model, properties)?;
        let searched =
            Searched { options: &options, model, instance: &instance, tally: &tally, stopped };
        let checks = properties.iter().map(|property| searched.check(property)).collect();
        Ok(Findings::new(checks).with_outcomes(tally.outcomes))
    }
}
