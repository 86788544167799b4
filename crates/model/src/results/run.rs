//! The result of running a model once.

use super::Move;
use crate::model::Model;
use crate::runtime::{Data, Value};
use riffle_base::digest::Digest;
use riffle_base::results::Trace;
use std::fmt;
use std::time::Duration;

/// One run, on the simulator, on real threads or from a trace.
#[must_use = "look at how the run ended, or call assert_finished"]
pub struct Run {
    #[doc(hidden)]
    pub model: Model,
    pub(crate) engine: &'static str,
    #[doc(hidden)]
    pub seed: Option<u64>,
    pub(crate) finished: bool,
    pub(crate) violates: Option<String>,
    pub(crate) progress: Vec<u64>,
    pub(crate) outcome: Option<Value>,
    #[doc(hidden)]
    pub nanos: u64,
    /// `None` on unwatched threads, where nobody knows the order.
    #[doc(hidden)]
    pub schedule: Option<Vec<Move>>,
    /// When each move happened. Empty if the run has no clock.
    #[doc(hidden)]
    pub times: Vec<u64>,
    pub(crate) told: Option<Trace>,
}

impl Run {
    pub(crate) fn empty(model: &Model, engine: &'static str, processes: usize) -> Self {
        Self {
            model: model.clone(),
            engine,
            seed: None,
            finished: false,
            violates: None,
            progress: vec![0; processes],
            outcome: None,
            nanos: 0,
            schedule: None,
            times: Vec::new(),
            told: None,
        }
    }

    /// Takes the time, the seed and the claim of the trace that this run replayed.
    pub(crate) fn adopt(&mut self, trace: Trace) {
        self.violates = trace.ending.violates.clone();
        self.seed = trace.seed.as_ref().and_then(|seed| seed.parse().ok());
        self.nanos = trace.nanos.unwrap_or(0);
        self.told = Some(trace);
    }

    /// Whether every process ended.
    pub fn finished(&self) -> bool {
        self.finished
    }

    /// The property that the run violated, if any.
    pub fn violates(&self) -> Option<&str> {
        self.violates.as_deref()
    }

    /// How often each process called [`progress`](crate::progress).
    pub fn progress(&self) -> &[u64] {
        &self.progress
    }

    /// The value of [`System::outcome`](crate::System::outcome) where the run stopped,
    /// if the model has one of type `T`.
    pub fn outcome<T: Data>(&self) -> Option<T> {
        self.outcome.as_ref()?.as_type().cloned()
    }

    /// How long it took: virtual time on the simulator, real time on threads.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.nanos)
    }

    /// Eight hex digits that stand for the model's flags and the order of events.
    /// A run on unwatched threads has none.
    pub fn digest(&self) -> Option<String> {
        let mut digest = Digest::new();
        for (name, value) in self.model.flags.iter() {
            digest.add_text(name);
            digest.add_text(value);
        }
        for step in self.schedule.as_ref()? {
            digest.add(step.process.into());
            digest.add(step.choice.into());
        }
        Some(format!("{:08x}", digest.finish() >> 32))
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run")
            .field("finished", &self.finished)
            .field("violates", &self.violates)
            .field("outcome", &self.outcome)
            .finish_non_exhaustive()
    }
}
