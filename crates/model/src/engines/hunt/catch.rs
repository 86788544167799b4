//! Makes a [`Catch`] of a failing run, within the limits of the hunt.

use super::shrink::{shrink, switches};
use super::workers::FailingRun;
use super::{Catch, ENGINE};
use crate::machine::{Claim, narrate};
use crate::results::Move;
use riffle_base::limits::{Budget, stopped};
use riffle_base::phrase::{phrase, plural};
use riffle_base::watchdog::{STEP_PATIENCE, supervise};
use riffle_base::{ErrorKind, Result};

/// A run of up to this many moves is written down even after a limit, since that takes a moment.
const ALWAYS_TOLD: usize = 100_000;
const MOST_SHRINKING_MOVES: usize = 3_000_000;
/// What an event takes in memory and as JSON, rounded up.
const BYTES_PER_EVENT: usize = 1_500;

/// Fails with [`ErrorKind::Stopped`] only if the run is too long to write down within `budget`.
pub(super) fn shrink_and_tell(run: FailingRun, seed: u64, budget: &Budget) -> Result<Catch> {
    let operations_found = run.schedule.len();
    let schedule = shrunk(&run, budget)?;
    let FailingRun { model, property, .. } = run;
    if schedule.len() > ALWAYS_TOLD
        && let Err(limit) = budget.reserve(schedule.len().saturating_mul(BYTES_PER_EVENT))
    {
        return Err(stopped(phrase!(
            "the run of seed {seed} violates {property} after {length}, but {limit} before it \
             could be written down",
            seed,
            property,
            length = plural!(operations_found, "{count} operation", "{count} operations"),
            limit = limit.phrase(),
        )));
    }
    let claim = Claim { property: Some(property.to_owned()), cycle: None };
    let mut trace = narrate(&model, ENGINE, &schedule, &claim)?;
    trace.seed = Some(seed.to_string());
    let switches = switches(&schedule);
    Ok(Catch { property: property.to_owned(), seed, operations_found, switches, trace })
}

/// A limit ends the shrinking, and loses no failure.
fn shrunk(run: &FailingRun, budget: &Budget) -> Result<Vec<Move>> {
    let model = run.model.clone();
    let property = run.property;
    let schedule = run.schedule.clone();
    let supervised = supervise(budget, STEP_PATIENCE, model.stack_bytes, move |heartbeat| {
        shrink(&model, property, schedule, MOST_SHRINKING_MOVES, &heartbeat)
    });
    match supervised.flatten() {
        Err(limit) if limit.kind() == ErrorKind::Stopped => Ok(run.schedule.clone()),
        result => result,
    }
}
