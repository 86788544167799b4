//! The one loop that drives a machine. Only the source of the moves differs between its users.

use super::{Invariants, Machine};
use crate::results::Move;
use riffle_base::Result;

/// Most runs of the games are shorter, so their schedule is allocated once.
pub const USUAL_MOVES: usize = 512;

/// Decides who moves next, and how.
pub trait Chooser {
    /// A move that `machine` allows, or `None` to end the run.
    fn choose(&mut self, machine: &Machine) -> Result<Option<Move>>;

    /// Is told that `step` was made, and what `answer` its process got.
    fn moved(&mut self, _machine: &Machine, _step: Move, _answer: u64) -> Result<()> {
        Ok(())
    }
}

/// Makes the chooser's moves until it has no more, a process fails, or one of `invariants` is
/// broken. Gives the moves that were made.
// Behind a caller's many early returns the compiler takes the loop for cold, and inlines less.
#[inline(never)]
pub fn drive(
    machine: &mut Machine,
    invariants: &mut Invariants,
    chooser: &mut impl Chooser,
) -> Result<Vec<Move>> {
    let mut schedule = Vec::with_capacity(USUAL_MOVES);
    while machine.failed.is_none() && invariants.broken.is_none() {
        let Some(step) = chooser.choose(machine)? else { break };
        let answer = machine.apply_and_check(step, invariants)?;
        schedule.push(step);
        chooser.moved(machine, step, answer)?;
    }
    Ok(schedule)
}

/// Makes given moves, up to the first that the machine does not allow.
pub struct Script<'a> {
    left: &'a [Move],
}

impl<'a> Script<'a> {
    pub fn new(moves: &'a [Move]) -> Self {
        Self { left: moves }
    }

    /// Whether every move has been made.
    pub fn is_done(&self) -> bool {
        self.left.is_empty()
    }
}

impl Chooser for Script<'_> {
    fn choose(&mut self, machine: &Machine) -> Result<Option<Move>> {
        match self.left.split_first() {
            Some((&step, rest)) if machine.allows(step) => {
                self.left = rest;
                Ok(Some(step))
            }
            _ => Ok(None),
        }
    }
}

impl Machine {
    /// Makes `moves` without looking at invariants. False if one of them was not allowed.
    pub fn follow(&mut self, moves: &[Move]) -> Result<bool> {
        let mut script = Script::new(moves);
        drive(self, &mut Invariants::none(), &mut script)?;
        Ok(script.is_done())
    }
}
