//! Makes a trace of one of loom's executions, by running its moves again on the machine.

use super::ENGINE;
use crate::machine::{Chooser, Claim, Invariants, Machine, drive, narrate};
use crate::model::Model;
use crate::results::Move;
use crate::runtime::{Id, Op};
use riffle_base::Result;
use riffle_base::results::Trace;

/// The failing execution as a trace, if it is one that sequential consistency allows.
pub(super) fn retell(model: &Model, property: &str, moves: &[Move]) -> Option<Trace> {
    let mut machine = Machine::new(model, false).ok()?;
    let last_moved = vec![0; machine.instance.processes.len()];
    let mut chooser = LoomsOrder { moves, next: 0, last_moved };
    let schedule = drive(&mut machine, &mut Invariants::none(), &mut chooser).ok()?;
    if chooser.next < moves.len() {
        return None;
    }
    let claim = Claim { property: Some(property.to_owned()), cycle: None };
    narrate(model, ENGINE, &schedule, &claim).ok()
}

/// loom's moves, with the choices that loom makes by a fixed rule spelt out.
struct LoomsOrder<'a> {
    moves: &'a [Move],
    next: usize,
    /// For a parked process, this tells how long it has waited.
    last_moved: Vec<usize>,
}

impl Chooser for LoomsOrder<'_> {
    fn choose(&mut self, machine: &Machine) -> Result<Option<Move>> {
        while let Some(&recorded) = self.moves.get(self.next) {
            let process = recorded.process as Id;
            let step = match machine.pending(process) {
                Some(Op::NotifyOne(condvar)) => {
                    let waiters = machine.waiters(condvar);
                    let oldest = waiters.min_by_key(|&waiter| self.last_moved[waiter]);
                    Move::new(process, oldest.unwrap_or(0) as u32)
                }
                // A timed wait that the record has timing out may have been notified here.
                Some(Op::Wake { .. })
                    if recorded.choice == Move::TIMEOUT && !machine.is_parked(process) =>
                {
                    self.next += 1;
                    continue;
                }
                _ => recorded,
            };
            if !machine.allows(step) {
                break;
            }
            self.next += 1;
            self.last_moved[process] = self.next;
            return Ok(Some(step));
        }
        Ok(None)
    }
}
