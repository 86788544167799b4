//! Runs a schedule again and writes down what happens, as a trace.

use super::drive::{Chooser, Script, drive};
use super::events::Before;
use super::lap::{Lap, Observing};
use super::period::repeat_until_each_comes_round;
use super::{Invariants, Machine};
use crate::model::Model;
use crate::results::Move;
use crate::runtime::Next;
use riffle_base::property::NO_STARVATION;
use riffle_base::results::{Cycle, Ending, Event, Fairness, Remark, Trace};
use riffle_base::{Error, ErrorKind, Result};

/// A cycle is run this often, in case a loop counts its rounds where no snapshot can see it.
const CONFIRMING_LAPS: usize = 100;
/// A long cycle is run less often, so that its laps have about this many moves in all.
const CONFIRMING_MOVES: usize = 200_000;

/// What a schedule is said to show. [`narrate`] refuses a claim that is not true.
#[derive(Clone, Default)]
pub(crate) struct Claim {
    pub property: Option<String>,
    pub cycle: Option<Cycle>,
}

/// Runs `schedule` on the real code. Fails with [`ErrorKind::Mismatch`] unless it shows `claim`.
pub(crate) fn narrate(
    model: &Model,
    engine: &str,
    schedule: &[Move],
    claim: &Claim,
) -> Result<Trace> {
    let mut machine = Machine::new(model, true)?;
    let mut narrator = Narrator::new(Script::new(schedule), claim);
    let made = drive(&mut machine, &mut Invariants::none(), &mut narrator)?;
    if made.len() < schedule.len() {
        let number = made.len() + 1;
        return Err(mismatch(format!("the code cannot make the move of step {number}")));
    }
    narrator.finish(&mut machine, &made, model, engine)
}

fn mismatch(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Mismatch, message.into())
}

/// Makes the moves of another chooser, and writes each down as an event.
pub(super) struct Narrator<C> {
    pub chooser: C,
    pub events: Vec<Event>,
    claim: Claim,
    /// `Some` while a move is being made.
    before: Option<Before>,
    /// `Some` from the start of the claimed cycle on.
    lap: Option<Lap>,
}

impl<C: Chooser> Chooser for Narrator<C> {
    fn choose(&mut self, machine: &Machine) -> Result<Option<Move>> {
        let Some(step) = self.chooser.choose(machine)? else { return Ok(None) };
        if self.claim.cycle.is_some_and(|cycle| cycle.start == self.events.len()) {
            self.lap = Some(Lap::start(machine));
        }
        if let Some(lap) = &mut self.lap {
            lap.observe(machine, step)?;
        }
        self.before = Some(machine.before(step));
        Ok(Some(step))
    }

    fn moved(&mut self, machine: &Machine, step: Move, answer: u64) -> Result<()> {
        let before = self.before.take().expect("the move was chosen here");
        self.events.push(machine.event(before, answer));
        self.chooser.moved(machine, step, answer)
    }
}

impl<C> Narrator<C> {
    pub fn new(chooser: C, claim: &Claim) -> Self {
        Self { chooser, events: Vec::new(), claim: claim.clone(), before: None, lap: None }
    }

    /// Checks the claim against the run that `schedule` has made, and gives its trace.
    pub fn finish(
        self,
        machine: &mut Machine,
        schedule: &[Move],
        model: &Model,
        engine: &str,
    ) -> Result<Trace> {
        let finished = machine.is_finished();
        let state = machine.instance.describe()?;
        let Claim { property, cycle } = self.claim;
        let remarks = match (property.as_deref(), cycle) {
            (Some(property), Some(cycle)) if cycle.locals_drift => {
                let lap = self.lap.ok_or_else(|| mismatch("the cycle is empty"))?;
                let mut remarks = explain_cycle(machine, &lap, property, cycle.fairness);
                machine.keep_notes(false);
                let laps = repeat_until_each_comes_round(machine, &schedule[cycle.start..])?;
                laps.together.confirm_harm(machine, property, cycle.fairness)?;
                remarks.push(Remark::LocalsDrift { laps: laps.longest_period });
                remarks
            }
            (Some(property), Some(cycle)) => {
                let lap = self.lap.ok_or_else(|| mismatch("the cycle is empty"))?;
                lap.confirm(machine, property, cycle.fairness)?;
                let remarks = explain_cycle(machine, &lap, property, cycle.fairness);
                repeat_cycle(machine, &schedule[cycle.start..], property, cycle.fairness)?;
                remarks
            }
            (Some(property), None) if !machine.violations()?.contains(&property) => {
                return Err(mismatch(format!("the run does not end in a violation of {property}")));
            }
            _ => explain_state(machine),
        };
        let ending = Ending::new(finished, property, cycle, remarks, state);
        let mut trace = Trace::new(&model.name, model.subject(), engine, self.events, ending);
        trace.parameters = (*model.flags).clone();
        trace.no_timeouts = !model.has_timeouts;
        Ok(trace)
    }
}

/// Who panicked, or else who waits for what.
fn explain_state(machine: &Machine) -> Vec<Remark> {
    let mut remarks = Vec::new();
    for (process, state) in machine.processes.iter().enumerate() {
        let who = machine.title(process);
        if let Next::Failed(failure) = &state.next {
            remarks.push(Remark::Fails { who, message: failure.message.clone() });
        } else if machine.failed.is_none()
            && let Some(wait) = machine.awaited(process)
        {
            remarks.push(Remark::Waits { who, wait });
        }
    }
    remarks
}

/// That the lap can repeat, and who starves in it.
fn explain_cycle(machine: &Machine, lap: &Lap, property: &str, fairness: Fairness) -> Vec<Remark> {
    let mut remarks = vec![Remark::RepeatsForEver { fairness }];
    if property != NO_STARVATION {
        return remarks;
    }
    for process in lap.starved(machine) {
        let who = machine.title(process);
        remarks.push(if lap.has_moved(process) {
            match machine.instance.need_of(process) {
                Some(need) => Remark::Polls { who, need },
                None => Remark::MakesNoProgress { who },
            }
        } else if let Some(wait) = machine.awaited(process) {
            Remark::LeftWaiting { who, wait }
        } else {
            Remark::LeftOut { who, intention: machine.intention(process) }
        });
    }
    remarks
}

fn repeat_cycle(
    machine: &mut Machine,
    cycle: &[Move],
    property: &str,
    fairness: Fairness,
) -> Result<()> {
    machine.keep_notes(false);
    let laps = (CONFIRMING_MOVES / cycle.len()).clamp(1, CONFIRMING_LAPS);
    for _ in 0..laps {
        let mut again = Observing { script: Script::new(cycle), lap: Lap::start(machine) };
        drive(machine, &mut Invariants::none(), &mut again)?;
        if !again.script.is_done() {
            return Err(mismatch("the cycle cannot be repeated"));
        }
        again.lap.confirm(machine, property, fairness)?;
    }
    Ok(())
}
