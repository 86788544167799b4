//! The methods of a [`Run`] that execute the model.

use super::{Claim, Machine, narrate};
use crate::model::Model;
use crate::results::{Move, Run};
use riffle_base::results::Trace;
use riffle_base::{Error, Result};

impl Run {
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
            progress: machine.processes.iter().map(|state| state.runner.progress()).collect(),
            outcome: machine.instance.read_outcome()?,
            schedule: Some(schedule),
            ..Self::empty(model, engine, 0)
        })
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
