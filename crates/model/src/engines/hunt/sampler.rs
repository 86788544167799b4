//! Random runs beside a search of all states, for the bugs that are common but lie deep.

use super::ENGINE;
use super::schedulers::{self, Scheduler, Scope};
use super::shrink::shrink;
use crate::learn::options::SearchOptions;
use crate::machine::{Machine, Witness, confirm_without_copies};
use crate::model::Model;
use crate::results::Move;
use riffle_base::phrase::phrase;
use riffle_base::results::{Check, Findings, Verdict};
use riffle_base::watchdog::Heartbeat;
use riffle_base::{Result, property};

/// Most runs are short. The run with the number N is longer by the greatest power of two in N.
const SHORTEST_RUN: usize = 4_000;
const LONGEST_RUN: usize = 1 << 20;
/// Making a system costs about so many moves for each of its parts.
const MOVES_OF_A_PART: u64 = 10;
const MOST_SHRINKING_MOVES: usize = 500_000;

/// A fixed series of runs, which can be made a few at a time.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sampler {
    runs: u64,
    moves: u64,
}

impl Sampler {
    pub fn is_behind(&self, moves: u64) -> bool {
        self.moves < moves
    }

    /// Goes on until it has made `moves` in all. Gives the checks of a run that fails.
    pub fn run_until(
        &mut self,
        moves: u64,
        model: &Model,
        options: &SearchOptions,
        heartbeat: &Heartbeat,
    ) -> Result<Option<Findings>> {
        let only = options.only.as_deref();
        let scope = Scope { only, spurious_wake_ups: options.spurious_wake_ups };
        while self.is_behind(moves) {
            self.runs += 1;
            let scheduler =
                if self.runs.is_multiple_of(3) { Scheduler::Pct } else { Scheduler::Random };
            let length = (SHORTEST_RUN << self.runs.trailing_zeros()).min(LONGEST_RUN);
            let mut machine = Machine::new(model, false)?;
            let schedule =
                schedulers::run(&mut machine, scheduler, self.runs, length, scope, || {
                    heartbeat.check()
                })?;
            let parts = machine.instance.objects.len() + machine.processes.len();
            self.moves += schedule.len() as u64 + MOVES_OF_A_PART * parts as u64;
            let mut violated = machine.violations()?;
            violated.retain(|&property| only.is_none_or(|only| only == property));
            if let Some(&property) = violated.first() {
                if machine.failed.is_some() {
                    confirm_without_copies(model, &schedule)?;
                }
                let schedule = shrink(model, property, schedule, MOST_SHRINKING_MOVES, heartbeat)?;
                return self.findings(model, only, &schedule).map(Some);
            }
        }
        Ok(None)
    }

    fn findings(&self, model: &Model, only: Option<&str>, schedule: &[Move]) -> Result<Findings> {
        let mut machine = Machine::new(model, false)?;
        machine.follow(schedule)?;
        let violated = machine.violations()?;
        let scope = phrase!("{subject}, random schedules", subject = model.subject());
        let mut checks = Vec::new();
        for property in property::select(machine.instance.properties(), only)? {
            let mut check = Check::new(property, Verdict::Violated, ENGINE, &scope);
            check.executions = Some(self.runs);
            if violated.contains(&property) {
                check.counterexample =
                    Some(Witness { model, engine: ENGINE, property }.path(schedule)?);
            } else {
                check.set_incomplete(phrase!("the search stopped after another property failed"));
            }
            checks.push(check);
        }
        Ok(Findings::new(checks))
    }
}
