//! Makes a [`Run`] of what the threads reported, and of the record of their order.

use super::ENGINE;
use super::recorder::Recorded;
use super::workers::Report;
use crate::machine::{Invariants, Machine, Script, drive};
use crate::model::Model;
use crate::results::{Move, Run};
use crate::runtime::{Instance, Next, Rule, hidden_state};
use riffle_base::Result;
use std::time::Instant;

/// The run as far as it can be told without knowing the order.
pub(super) fn from_reports(
    model: &Model,
    instance: &Instance,
    reports: Vec<Report>,
) -> Result<Run> {
    let mut run = Run::empty(model, ENGINE, instance.processes.len());
    let mut done = 0;
    for report in reports {
        match report.ending? {
            Some(Next::Failed(failure)) => {
                run.violates = Some(instance.blamed(&failure).to_owned());
            }
            Some(_) => done += 1,
            None => {}
        }
    }
    run.finished = done == instance.processes.len();
    if run.finished {
        let broken_invariant = instance.first_false(Rule::Always)?;
        let wrong_end = instance.first_false(Rule::AtEnd)?;
        run.violates = broken_invariant.or(wrong_end).map(str::to_owned);
        run.outcome = instance.read_outcome()?;
    }
    Ok(run)
}

/// Adds the order and the times. The `reported` results stand, unless the record shows an earlier
/// failure.
pub(super) fn with_history(
    model: &Model,
    reported: Run,
    history: &[Recorded],
    started: Instant,
) -> Result<Run> {
    let followed = follow(model, history)?;
    let mut run = if reported.finished && followed.finished {
        Run { schedule: followed.schedule, ..reported }
    } else {
        followed
    };
    // A move reads the clock after it has drawn its number, so the times may be out of order.
    let mut latest = 0;
    for recorded in history {
        latest = latest.max(recorded.at.duration_since(started).as_nanos() as u64);
        run.times.push(latest);
    }
    Ok(run)
}

/// Executes a record again, up to its first violation.
pub(super) fn follow(model: &Model, history: &[Recorded]) -> Result<Run> {
    let mut machine = Machine::new(model, false)?;
    let mut invariants = Invariants::new(&machine.instance, |_| true)?;
    let moves: Vec<Move> = history.iter().map(|recorded| recorded.step).collect();
    let mut script = Script::new(&moves);
    let schedule = drive(&mut machine, &mut invariants, &mut script)?;
    let has_failed = machine.failed.is_some() || invariants.broken.is_some();
    if !script.is_done() && !has_failed {
        return Err(hidden_state("the code did not repeat what it did on threads"));
    }
    Run::of(model, &machine, ENGINE, schedule)
}
