//! Shares the runs of a hunt between threads.
//!
//! Runs are taken in order, and all those before a failing one are finished. So unless a limit is
//! reached, the first failure is the same for any number of threads.

use super::schedulers::Scope;
use super::{Hunt, MakeModel, schedulers};
use crate::machine::{Machine, confirm_without_copies};
use crate::model::Model;
use crate::results::Move;
use crate::runtime::copies;
use riffle_base::limits::{Budget, stopped, usable_jobs};
use riffle_base::random::nth_seed;
use riffle_base::watchdog::{Heartbeat, STEP_PATIENCE, supervise};
use riffle_base::{Error, ErrorKind, Result, unpoisoned};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

pub(super) struct FailingRun {
    pub model: Model,
    pub property: &'static str,
    pub schedule: Vec<Move>,
}

pub(super) enum Ending {
    /// The first `runs` were all made to their end.
    NothingFound {
        runs: u64,
        stopped: Option<Error>,
    },
    Failed {
        index: u64,
        run: FailingRun,
    },
}

/// Keeps what the lowest-numbered run came to.
struct Earliest<T>(Mutex<Option<(u64, T)>>);

impl<T> Earliest<T> {
    fn new() -> Self {
        Self(Mutex::new(None))
    }

    fn offer(&self, index: u64, value: T) {
        let mut kept = unpoisoned(self.0.lock());
        if kept.as_ref().is_none_or(|(earlier, _)| index < *earlier) {
            *kept = Some((index, value));
        }
    }

    fn take(&self) -> Option<(u64, T)> {
        unpoisoned(self.0.lock()).take()
    }
}

/// What the workers share.
struct Queue {
    hunt: Hunt,
    make_model: MakeModel,
    budget: Arc<Budget>,
    next: AtomicU64,
    /// No run from here on matters.
    end: AtomicU64,
    /// A run that failed, or could not be made.
    failed: Earliest<Result<FailingRun>>,
    /// A run that a limit stopped, or kept from starting.
    unfinished: Earliest<Error>,
}

pub(super) fn run_all(hunt: &Hunt, make_model: MakeModel, budget: &Arc<Budget>) -> Result<Ending> {
    let queue = Arc::new(Queue {
        hunt: hunt.clone(),
        make_model,
        budget: budget.clone(),
        next: hunt.runs.start.into(),
        end: hunt.runs.end.into(),
        failed: Earliest::new(),
        unfinished: Earliest::new(),
    });
    std::thread::scope(|scope| {
        // A helper that cannot be started is not missed: the others make its runs.
        for _ in 1..usable_jobs(hunt.jobs) {
            let _ = std::thread::Builder::new().spawn_scoped(scope, || queue.supervise_a_worker());
        }
        queue.supervise_a_worker();
    });
    queue.ending()
}

impl Queue {
    fn supervise_a_worker(self: &Arc<Self>) {
        let current = Arc::new(AtomicU64::new(self.hunt.runs.start));
        let queue = self.clone();
        let shown = current.clone();
        let work = move |heartbeat: Arc<Heartbeat>| queue.work(&shown, &heartbeat);
        // A model that cannot be made is for the first run to report.
        let first_model = (self.make_model)(nth_seed(self.hunt.seed, self.hunt.runs.start));
        let stack_bytes = first_model.map_or(0, |model| model.stack_bytes);
        if let Err(error) = supervise(&self.budget, STEP_PATIENCE, stack_bytes, work) {
            self.give_up(current.load(SeqCst), error);
        }
    }

    /// Makes runs until none is left, and shows in `current` which one it is at.
    fn work(&self, current: &AtomicU64, heartbeat: &Heartbeat) {
        loop {
            let index = self.next.fetch_add(1, SeqCst);
            if index >= self.end.load(SeqCst) {
                return;
            }
            current.store(index, SeqCst);
            let run = || copies::again_if_copies_panic(|| self.run(index, heartbeat));
            match heartbeat.during("a process", run) {
                Ok(None) => {}
                Ok(Some(failing)) => self.fail(index, Ok(failing)),
                Err(error) => return self.give_up(index, error),
            }
            if let Some(report) = &self.hunt.on_run {
                report();
            }
        }
    }

    fn run(&self, index: u64, heartbeat: &Heartbeat) -> Result<Option<FailingRun>> {
        self.budget.check()?;
        let Hunt { scheduler, ref limits, .. } = self.hunt;
        let max_operations = limits.max_operations.unwrap_or(super::OPERATIONS_IN_A_RUN) as usize;
        let seed = nth_seed(self.hunt.seed, index);
        let model = (self.make_model)(seed)?;
        let mut machine = Machine::new(&model, false)?;
        let go_on = || {
            if index >= self.end.load(SeqCst) {
                return Err(stopped("an earlier run has failed"));
            }
            heartbeat.check()
        };
        let schedule = schedulers::run(
            &mut machine,
            scheduler,
            seed,
            max_operations,
            Scope::EVERYTHING,
            go_on,
        )?;
        let violated = machine.violations()?.first().copied();
        if machine.failed.is_some() {
            confirm_without_copies(&model, &schedule)?;
        }
        Ok(violated.map(|property| FailingRun { model, property, schedule }))
    }

    fn give_up(&self, index: u64, error: Error) {
        match error.kind() {
            ErrorKind::Stopped => self.unfinished.offer(index, error),
            _ => self.fail(index, Err(error)),
        }
    }

    fn fail(&self, index: u64, result: Result<FailingRun>) {
        self.end.fetch_min(index, SeqCst);
        self.failed.offer(index, result);
    }

    fn ending(&self) -> Result<Ending> {
        if let Some((index, result)) = self.failed.take() {
            return Ok(Ending::Failed { index, run: result? });
        }
        let planned = &self.hunt.runs;
        let (reached, stopped) = match self.unfinished.take() {
            Some((index, limit)) => (index, Some(limit)),
            None => (planned.end, None),
        };
        Ok(Ending::NothingFound { runs: reached.saturating_sub(planned.start), stopped })
    }
}
