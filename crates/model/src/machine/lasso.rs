//! Turns the moves that a search has found into a trace, by running the real code along them.
//!
//! A violation of safety is a path. One of liveness is a *lasso*: a stem, and then a lap that can
//! be repeated for ever.

use super::period::{Period, no_cycle, periods};
use super::{Claim, Machine, narrate};
use crate::model::Model;
use crate::results::Move;
use riffle_base::Result;
use riffle_base::property::NO_PANIC;
use riffle_base::results::{Cycle, Fairness, Trace};

/// A cycle of several laps is written out only up to this many moves.
const MOST_UNROLLED_MOVES: usize = 1000;
/// A claim that `model` violates `property`. Where the code does not bear it out, the error is
/// a [mismatch](riffle_base::ErrorKind::Mismatch).
pub(crate) struct Witness<'a> {
    pub model: &'a Model,
    pub engine: &'a str,
    pub property: &'a str,
}

impl Witness<'_> {
    /// The trace of `moves`, which end in a violation.
    pub fn path(&self, moves: &[Move]) -> Result<Trace> {
        let mut moves = moves.to_vec();
        if self.property == NO_PANIC
            && let Some(second_wait) = self.clashing_wait(&moves)?
        {
            moves.push(second_wait);
        }
        self.narrate(&moves, None)
    }

    /// A search sees two mutexes clash at a condvar as soon as both processes are about to wait,
    /// and gives only one of the waits. The machine fails at the second.
    fn clashing_wait(&self, moves: &[Move]) -> Result<Option<Move>> {
        let mut machine = Machine::new(self.model, false)?;
        if !machine.follow(moves)? || machine.failed.is_some() {
            return Ok(None);
        }
        let waiter = (0..machine.processes.len()).find(|&process| machine.mixes_mutexes(process));
        Ok(waiter.map(|process| Move::new(process, 0)))
    }

    /// The trace of `stem` and then `lap` for ever. The code must first keep that up for
    /// `confirming_moves`, in case a loop counts its rounds where no snapshot can see it.
    pub fn lasso(
        &self,
        stem: &[Move],
        lap: &[Move],
        fairness: Fairness,
        confirming_moves: usize,
    ) -> Result<Trace> {
        if confirming_moves > 0 {
            let mut machine = self.after(stem)?;
            for _ in 0..confirming_moves.div_ceil(lap.len()) {
                follow(&mut machine, lap)?;
            }
        }
        let periods = periods(&mut self.after(stem)?, |machine| follow(machine, lap))?;
        let period = Period::common(&periods);
        let laps = period.laps_before.saturating_add(period.laps);
        if laps > 1 && laps.saturating_mul(lap.len()) > MOST_UNROLLED_MOVES {
            let cycle = Cycle { start: stem.len(), fairness, locals_drift: true };
            return self.narrate(&[stem, lap].concat(), Some(cycle));
        }
        let start = stem.len() + period.laps_before * lap.len();
        let cycle = Cycle { start, fairness, locals_drift: false };
        self.narrate(&[stem, &lap.repeat(laps)].concat(), Some(cycle))
    }

    fn narrate(&self, moves: &[Move], cycle: Option<Cycle>) -> Result<Trace> {
        let claim = Claim { property: Some(self.property.to_owned()), cycle };
        narrate(self.model, self.engine, moves, &claim)
    }

    fn after(&self, moves: &[Move]) -> Result<Machine> {
        let mut machine = Machine::new(self.model, false)?;
        follow(&mut machine, moves)?;
        Ok(machine)
    }
}

fn follow(machine: &mut Machine, moves: &[Move]) -> Result<()> {
    if machine.follow(moves)? { Ok(()) } else { Err(no_cycle()) }
}
