//! Executes a trace, and notices where the code no longer follows it.

use super::drive::{Chooser, drive};
use super::narrate::{Claim, Narrator};
use super::{Invariants, Machine};
use crate::model::Model;
use crate::results::{Move, Run};
use riffle_base::results::{Event, TIME_OUT, Trace};
use riffle_base::{Error, ErrorKind, Result};

impl riffle_base::results::Replayable for Model {
    type Run = Run;

    fn replay(&self, trace: &Trace) -> Result<Run> {
        let model = &self.as_recorded_in(trace);
        let Replayed { mut machine, schedule, narrator } =
            replay_until(trace, model, trace.events.len())?;
        if machine.is_finished() != trace.ending.finished {
            let difference = if trace.ending.finished {
                "in the trace the run has ended, and in the code it has not"
            } else {
                "in the trace the run has not ended, and in the code it has"
            };
            return Err(differs(trace.events.len(), difference));
        }
        let mut run = Run::of(model, &machine, "replay", schedule.clone())?;
        let mut fresh = narrator.finish(&mut machine, &schedule, model, &trace.engine)?;
        for (event, stored) in fresh.events.iter_mut().zip(&trace.events) {
            event.nanos = stored.nanos;
        }
        fresh.seed = trace.seed.clone();
        fresh.nanos = trace.nanos;
        run.adopt(fresh);
        Ok(run)
    }
}

impl Model {
    /// This model, with time-outs and weak memory only if that run had them.
    #[doc(hidden)]
    pub fn as_recorded_in(&self, trace: &Trace) -> Model {
        let mut recorded = self.clone();
        recorded.has_timeouts = !trace.no_timeouts;
        recorded.has_weak_memory = trace.events.iter().any(|event| event.order.is_some());
        recorded
    }
}

/// Where the first events of a trace lead.
pub struct Replayed<'a> {
    pub machine: Machine,
    pub schedule: Vec<Move>,
    narrator: Narrator<StoredMoves<'a>>,
}

/// Executes the first `count` events.
pub fn replay_until<'a>(trace: &'a Trace, model: &Model, count: usize) -> Result<Replayed<'a>> {
    if trace.model != model.name {
        let message = format!("the trace is of {}, not of {}", trace.model, model.name);
        return Err(Error::input(message));
    }
    let stored = &trace.events[..count.min(trace.events.len())];
    let claim = Claim { property: trace.ending.violates.clone(), cycle: trace.ending.cycle };
    let mut machine = Machine::new(&model.as_recorded_in(trace), true)?;
    let mut comparing = Comparing(Narrator::new(StoredMoves { stored, made: 0 }, &claim));
    let schedule = drive(&mut machine, &mut Invariants::none(), &mut comparing)?;
    if let Some(failed) = machine.failed
        && let Some(left_over) = stored.get(schedule.len())
    {
        let obstacle = format!("{} has already panicked", machine.name(failed));
        return Err(not_followed(schedule.len(), left_over, &obstacle));
    }
    Ok(Replayed { machine, schedule, narrator: comparing.0 })
}

/// Makes the move that each stored event names.
struct StoredMoves<'a> {
    stored: &'a [Event],
    made: usize,
}

impl Chooser for StoredMoves<'_> {
    fn choose(&mut self, machine: &Machine) -> Result<Option<Move>> {
        let Some(event) = self.stored.get(self.made) else { return Ok(None) };
        let step = find_move(machine, event)
            .map_err(|obstacle| not_followed(self.made, event, &obstacle))?;
        self.made += 1;
        Ok(Some(step))
    }
}

/// Stops at the first event that comes out otherwise than it was stored.
struct Comparing<'a>(Narrator<StoredMoves<'a>>);

impl Chooser for Comparing<'_> {
    fn choose(&mut self, machine: &Machine) -> Result<Option<Move>> {
        self.0.choose(machine)
    }

    fn moved(&mut self, machine: &Machine, step: Move, answer: u64) -> Result<()> {
        let narrator = &mut self.0;
        narrator.moved(machine, step, answer)?;
        let index = narrator.events.len() - 1;
        let stored = &narrator.chooser.stored[index];
        let fresh = summary(&narrator.events[index]);
        if fresh != summary(stored) {
            return Err(not_followed(index, stored, &format!("the code does \"{fresh}\"")));
        }
        Ok(())
    }
}

fn differs(step: usize, difference: &str) -> Error {
    let message = format!("the code no longer follows the trace at step {step}: {difference}");
    Error::new(ErrorKind::Mismatch, message)
}

fn not_followed(index: usize, stored: &Event, obstacle: &str) -> Error {
    differs(index + 1, &format!("the trace has \"{}\", but {obstacle}", summary(stored)))
}

/// All that a replay compares. Source lines and `Debug` output may change freely.
fn summary(event: &Event) -> String {
    let mut summary = format!("{}: {}", event.process, event.op);
    if let Some(object) = &event.object {
        summary += &format!(" {object}");
    }
    if let Some(order) = &event.order {
        summary += &format!(" [{order}]");
    }
    if let Some(choice) = event.choice {
        summary += &format!(" ({choice})");
    }
    for note in &event.says {
        summary += &format!("; {note}");
    }
    summary
}

/// The move of `event`, or what keeps the machine from making it.
fn find_move(machine: &Machine, event: &Event) -> Result<Move, String> {
    let name = &event.process;
    let process = (0..machine.processes.len()).find(|&process| machine.name(process) == name);
    let process = process.ok_or_else(|| format!("the model has no process {name}"))?;
    let choice = if event.op == TIME_OUT { Move::TIMEOUT } else { event.choice.unwrap_or(0) };
    let step = Move::new(process, choice);
    if machine.allows(step) {
        Ok(step)
    } else if let Some(wait) = machine.awaited(process) {
        Err(format!("{name} is waiting for {}", wait.phrase()))
    } else if machine.is_done(process) {
        Err(format!("{name} has ended"))
    } else {
        Err(format!("{name} is about to {} and has no such choice", machine.intention(process)))
    }
}
