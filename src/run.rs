//! The result of running a model once.

use crate::digest::Digest;
use crate::machine::{Claim, Machine, Move, narrate};
use crate::runtime::Value;
use crate::{Data, Error, Model, Result, Trace};
use std::fmt;
use std::time::Duration;

/// One run, on the simulator, on real threads or from a trace.
#[must_use = "look at how the run ended, or call assert_finished"]
pub struct Run {
    pub(crate) model: Model,
    pub(crate) engine: &'static str,
    pub(crate) seed: Option<u64>,
    pub(crate) finished: bool,
    pub(crate) violates: Option<String>,
    pub(crate) progress: Vec<u64>,
    pub(crate) outcome: Option<Value>,
    pub(crate) nanos: u64,
    /// `None` on unwatched threads, where nobody knows the order.
    pub(crate) schedule: Option<Vec<Move>>,
    /// When each move happened. Empty if the run has no clock.
    pub(crate) times: Vec<u64>,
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

    /// The run that brought `machine` to where it is.
    pub(crate) fn of(
        model: &Model,
        machine: &Machine,
        engine: &'static str,
        schedule: Vec<Move>,
    ) -> Result<Self> {
        Ok(Self {
            finished: machine.is_finished(),
            violates: machine.violations()?.first().map(|&property| property.to_owned()),
            progress: machine.actors.iter().map(|actor| actor.runner.progress()).collect(),
            outcome: machine.instance.read_outcome()?,
            schedule: Some(schedule),
            ..Self::empty(model, engine, 0)
        })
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

    /// The run written down, by executing it again.
    pub fn trace(&self) -> Result<Trace> {
        if let Some(trace) = &self.told {
            return Ok(trace.clone());
        }
        let unknown = || Error::input("a run on unwatched threads has no trace");
        let claim = Claim { property: self.violates.clone(), cycle: None };
        let mut trace =
            narrate(&self.model, self.engine, self.schedule.as_ref().ok_or_else(unknown)?, &claim)?;
        trace.seed = self.seed.map(|seed| seed.to_string());
        trace.nanos = (!self.times.is_empty()).then_some(self.nanos);
        for (event, &nanos) in trace.events.iter_mut().zip(&self.times) {
            event.nanos = Some(nanos);
        }
        Ok(trace)
    }

    /// Panics, with the story of the run, unless it ended and violated nothing.
    #[track_caller]
    pub fn assert_finished(&self) {
        if !self.finished || self.violates.is_some() {
            match self.trace() {
                Ok(trace) => panic!("\n{trace}\n"),
                Err(_) => panic!("the run did not end well: {self:?}"),
            }
        }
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
