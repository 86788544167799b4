//! Runs a search to its end, on as many cores as it is worth.
//!
//! Workers share only a short queue of branches. Each branch is taken by one of them, so the
//! counts do not depend on their number.

use super::execution::Execution;
use super::halt::{Coverage, Halt, Lesson, Lessons, Step};
use super::script::Found;
use super::search::{Search, Task};
use super::settings::Settings;
use crate::native::Program;
use riffle_base::limits::{Budget, stopped, usable_jobs};
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::{Error, ErrorKind, unpoisoned};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex};

/// A search that is over within this many runs is not worth a second thread.
const RUNS_ALONE: u64 = 200;
const RUNS_BETWEEN_BUDGET_CHECKS: u64 = 16;
/// Enough that a worker seldom has to wait for a task.
const QUEUED_FOR_EACH_WORKER: usize = 2;

/// Makes the program, once for each worker.
#[derive(Clone, Copy)]
pub(crate) enum Maker<'a> {
    /// Only the calling thread may run it.
    Local(&'a dyn Fn() -> Box<dyn Program>),
    Shared(&'a (dyn Fn() -> Box<dyn Program> + Sync)),
}

impl Maker<'_> {
    pub(super) fn make(self) -> Box<dyn Program> {
        match self {
            Maker::Local(make) => make(),
            Maker::Shared(make) => make(),
        }
    }
}

/// What ends a search early.
pub enum Stop {
    Found(Found),
    Learned(Lesson),
    Error(Error),
}

impl Stop {
    /// Whether a limit or an interrupt ended the search, which says nothing of the program.
    pub fn is_cut(&self) -> bool {
        matches!(self, Self::Error(error) if error.kind() == ErrorKind::Stopped)
    }
}

pub(super) struct Searched {
    pub coverage: Coverage,
    pub stop: Option<Stop>,
}

impl Execution<'_> {
    /// Ends a run, and keeps what is needed of one that halted.
    pub fn conclude(&mut self, result: Step) -> Result<(), Stop> {
        let result = result.map_err(|halt| match *halt {
            Halt::Violation(violation) => Stop::Found(self.write_down(violation)),
            Halt::Learned(lesson) => Stop::Learned(lesson),
            Halt::Error(error) => Stop::Error(error),
        });
        self.end();
        result
    }
}

pub(super) fn search(maker: Maker, settings: &Settings, budget: &Budget) -> Searched {
    let mut lessons = Lessons::default();
    loop {
        let mut team = Team::new(settings, budget, &lessons);
        let mut searched = team.search(maker);
        if team.has_helpers && searched.stop.as_ref().is_some_and(|stop| !stop.is_cut()) {
            // Which worker stops first is chance, and workers can disturb each other through a
            // static of the program's own. So what one worker finds alone is what counts.
            let alone =
                Team::new(settings, budget, &lessons).search(Maker::Local(&|| maker.make()));
            if !alone.stop.as_ref().is_some_and(Stop::is_cut) {
                searched = alone;
            }
        }
        match searched.stop {
            Some(Stop::Learned(lesson)) => lessons.add(lesson),
            _ => return searched,
        }
    }
}

#[derive(Default)]
struct Queue {
    tasks: Vec<Task>,
    busy_workers: usize,
}

struct Team<'a> {
    settings: &'a Settings,
    budget: &'a Budget,
    lessons: &'a Lessons,
    queue: Mutex<Queue>,
    has_changed: Condvar,
    /// How many more tasks the queue should have.
    wanted: AtomicUsize,
    is_stopped: AtomicBool,
    /// Counted only if there is a limit.
    runs: AtomicU64,
    has_helpers: bool,
}

/// Stops the team if a worker panics, so that the others do not wait for it.
struct StopOnPanic<'a>(&'a Team<'a>);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.stop();
        }
    }
}

impl<'a> Team<'a> {
    fn new(settings: &'a Settings, budget: &'a Budget, lessons: &'a Lessons) -> Self {
        Self {
            settings,
            budget,
            lessons,
            queue: Mutex::new(Queue { tasks: Vec::new(), busy_workers: 1 }),
            has_changed: Condvar::new(),
            wanted: AtomicUsize::new(0),
            is_stopped: AtomicBool::new(false),
            runs: AtomicU64::new(0),
            has_helpers: false,
        }
    }

    fn new_search(&self, program: Box<dyn Program>) -> Search<'a> {
        let mut execution = Execution::new(program, self.settings);
        execution.budget = Some(self.budget);
        execution.lessons = self.lessons.clone();
        Search::new(execution)
    }

    fn search(&mut self, maker: Maker) -> Searched {
        let mut search = self.new_search(maker.make());
        let mut result = self.run(&mut search);
        while result.is_ok() && search.backtrack() {
            result = self.run(&mut search);
            if let Maker::Shared(make) = maker
                && result.is_ok()
                && self.settings.jobs > 1
                && search.execution.coverage.runs == RUNS_ALONE
            {
                self.has_helpers = true;
                return self.search_together(search, make);
            }
        }
        Searched { coverage: search.execution.coverage, stop: result.err() }
    }

    fn search_together(
        &self,
        search: Search,
        make: &(dyn Fn() -> Box<dyn Program> + Sync),
    ) -> Searched {
        let workers = usable_jobs(self.settings.jobs);
        self.wanted.store(QUEUED_FOR_EACH_WORKER * workers, Relaxed);
        let help = || {
            unpoisoned(self.queue.lock()).busy_workers += 1;
            self.work(self.new_search(make()))
        };
        std::thread::scope(|scope| {
            // A helper that cannot be started is only missed.
            let start = |_| std::thread::Builder::new().spawn_scoped(scope, help).ok();
            let helpers: Vec<_> = (1..workers).filter_map(start).collect();
            let mut all = self.work(search);
            for helper in helpers {
                let part = helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                all.coverage.add(&part.coverage);
                if part.stop.is_some() && !matches!(all.stop, Some(Stop::Found(_))) {
                    all.stop = part.stop;
                }
            }
            all
        })
    }

    fn work(&self, mut search: Search) -> Searched {
        let _guard = StopOnPanic(self);
        let mut stop = None;
        while !self.is_stopped.load(Relaxed) {
            if !search.backtrack() {
                let Some(task) = self.wait_for_task() else { break };
                search.adopt(task);
            } else if let Err(reason) = self.run(&mut search) {
                stop = Some(reason);
                self.stop();
            } else if self.wanted.load(Relaxed) > 0 {
                self.share(&mut search);
            }
        }
        Searched { coverage: search.execution.coverage, stop }
    }

    fn run(&self, search: &mut Search) -> Result<(), Stop> {
        if search.execution.coverage.runs.is_multiple_of(RUNS_BETWEEN_BUDGET_CHECKS) {
            self.budget.check().map_err(Stop::Error)?;
        }
        if let Some(limit) = self.settings.max_executions
            && self.runs.fetch_add(1, Relaxed) >= limit
        {
            let limit = Phrase::number(limit);
            return Err(Stop::Error(stopped(phrase!(
                "the limit of {limit} runs was reached",
                limit
            ))));
        }
        let result = search.run();
        search.execution.conclude(result)
    }

    fn share(&self, search: &mut Search) {
        let mut queue = unpoisoned(self.queue.lock());
        while self.wanted.load(Relaxed) > 0
            && let Some(task) = search.split()
        {
            queue.tasks.push(task);
            self.wanted.fetch_sub(1, Relaxed);
            self.has_changed.notify_one();
        }
    }

    /// `None` when the search is over.
    fn wait_for_task(&self) -> Option<Task> {
        let mut queue = unpoisoned(self.queue.lock());
        queue.busy_workers -= 1;
        let must_wait = |queue: &mut Queue| {
            queue.tasks.is_empty() && queue.busy_workers > 0 && !self.is_stopped.load(Relaxed)
        };
        queue = unpoisoned(self.has_changed.wait_while(queue, must_wait));
        if queue.tasks.is_empty() {
            self.has_changed.notify_all();
            return None;
        }
        queue.busy_workers += 1;
        self.wanted.fetch_add(1, Relaxed);
        Some(queue.tasks.remove(0))
    }

    fn stop(&self) {
        let _queue = self.queue.lock();
        self.is_stopped.store(true, Relaxed);
        self.has_changed.notify_all();
    }
}
