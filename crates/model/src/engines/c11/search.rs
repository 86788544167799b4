//! Runs the engine on a model, within the limits, and has each execution judged.

use super::C11;
use super::judge::{Ended, Judge, Tally};
use super::program::{Current, ModelProgram, thread_of};
use super::record::Access;
use super::world::World;
use crate::learn::trials::refuse_hidden_state;
use crate::model::Model;
use crate::runtime::{Id, ObjectKind};
use riffle_base::limits::{Budget, check_executions};
use riffle_base::phrase::Phrase;
use riffle_base::watchdog::{Heartbeat, STEP_PATIENCE, supervise};
use riffle_base::{ErrorKind, Result, unpoisoned};
use riffle_check::engine::{Bounds, Ending, Execution, Explorer, Halt, Lessons, Settings, Step};
use std::sync::{Arc, Mutex};

/// Gives what the executions have shown, and the limit that cut them short.
pub(super) fn search(
    options: &C11,
    model: &Model,
    properties: &[&'static str],
) -> Result<(Tally, Option<Phrase>)> {
    let budget = Arc::new(Budget::new(&options.limits));
    let driver = Driver {
        options: options.clone(),
        model: model.clone(),
        properties: properties.to_vec(),
        budget: budget.clone(),
        tally: Arc::default(),
    };
    let tally = driver.tally.clone();
    let searched = supervise(&budget, STEP_PATIENCE, model.stack_bytes, move |heartbeat| {
        driver.run(&heartbeat)
    });
    let stopped = match searched.flatten() {
        Ok(()) => None,
        Err(limit) if limit.kind() == ErrorKind::Stopped => Some(limit.phrase()),
        Err(error) => return Err(error),
    };
    Ok((std::mem::take(&mut *unpoisoned(tally.lock())), stopped))
}

struct Driver {
    options: C11,
    model: Model,
    properties: Vec<&'static str>,
    budget: Arc<Budget>,
    /// Shared, so that it survives a step that never returns. No model code runs while it is locked.
    tally: Arc<Mutex<Tally>>,
}

impl Driver {
    fn run(self, heartbeat: &Arc<Heartbeat>) -> Result<()> {
        refuse_hidden_state(&self.model, heartbeat, &self.budget)?;
        let mut judge = Judge::new(&self.model, &self.properties);
        let current = Current::default();
        let program = ModelProgram::new(
            self.options.clone(),
            self.model.clone(),
            heartbeat.clone(),
            judge.needs_values(),
            current.clone(),
        );
        // Each process counts its own moves, and `loops` knows exactly which of them spin.
        let settings = Settings { bounds_long_loops: false, ..Settings::default() };
        let bounds =
            Bounds { preemptions: None, reorderings: None, rounds: u32::MAX, deviations: [1; 3] };
        let lessons = Lessons::default();
        let execution =
            Execution::new(Box::new(program), &settings, &self.budget, &lessons, bounds.deviations);
        let mut search = Explorer::new(execution, bounds);
        let mut tally = Tally::default();
        let mut runs = 0;
        let searched = loop {
            let ran = self.check_limits(tally.executions, runs).and_then(|()| {
                let ending = search.run();
                let world = current.borrow().clone().expect("an execution has begun");
                if !is_real(ending, &world)? {
                    return Ok(());
                }
                let mut record = world.record.borrow_mut();
                record.place_accesses(|process| accesses(&search.execution, &world, process));
                let ended = Ended { record: &record, instance: &world.instance, heartbeat };
                heartbeat.during("a check", || judge.judge(&ended, &mut tally))
            });
            search.execution.end();
            runs += 1;
            unpoisoned(self.tally.lock()).executions = tally.executions;
            if ran.is_err() || !tally.violations.is_empty() || !search.backtrack() {
                break ran;
            }
        };
        *unpoisoned(self.tally.lock()) = tally;
        searched
    }

    fn check_limits(&self, executions: u64, runs: u64) -> Result<()> {
        check_executions(runs, Some(self.options.most_runs))?;
        check_executions(executions, self.options.limits.max_executions)?;
        self.budget.check()
    }
}

/// False if a process was left waiting on a value that has since been replaced. What the engine
/// takes for a deadlock may be a spin or a bound, which only the record tells.
fn is_real(ending: Step<Ending>, world: &World) -> Result<bool> {
    if let Some(error) = world.error.take() {
        return Err(error);
    }
    match ending.map_err(|halt| *halt) {
        Ok(ending) => Ok(ending == Ending::Complete),
        Err(Halt::Violation(_)) => Ok(true),
        Err(Halt::Error(error)) => Err(error),
        Err(Halt::Learned(_) | Halt::Spent) => {
            unreachable!("a model has no details, and its loops are not looked for")
        }
    }
}

/// What `process` did to the model's atomics, in its own order.
fn accesses(execution: &Execution<'_>, world: &World, process: Id) -> Vec<Access> {
    let graph = &execution.graph;
    let objects = world.instance.objects.iter().enumerate();
    let atomics = objects.filter(|(_, object)| matches!(object.kind, ObjectKind::Atomic(_)));
    let atomics: Vec<Id> = atomics.map(|(id, _)| id).collect();
    let mut accesses: Vec<Access> = Vec::new();
    for &stamp in graph.threads.get(thread_of(process)).map_or(&[][..], |thread| &thread.events) {
        let event = &graph.events[stamp];
        let is_there = |&&atomic: &&Id| execution.known_location(atomic) == Some(event.location);
        let Some(&object) = atomics.iter().find(is_there) else { continue };
        let rank = Some(graph.position_seen(stamp));
        if event.is_update() {
            accesses.last_mut().expect("an update follows its read").write_rank = rank;
        } else if event.is_write() {
            accesses.push(Access { object, read_rank: None, write_rank: rank });
        } else {
            accesses.push(Access { object, read_rank: rank, write_rank: None });
        }
    }
    accesses
}
