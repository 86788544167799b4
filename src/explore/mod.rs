//! The exhaustive, stateful explorer. `docs/architecture.md` has the plan of its parts.

mod automata;
mod budget;
mod classes;
mod components;
mod conclude;
mod conditions;
mod cycles;
mod fair;
#[cfg(feature = "cli")]
pub(crate) mod graph;
mod layout;
mod routes;
mod search;
mod store;
mod tables;
mod watchdog;
mod witness;

use crate::limits::Limits;
use crate::{Error, ErrorKind, Fairness, Findings, Model, Result, verdict};
use automata::Automata;
pub(crate) use automata::hidden_state;
use budget::Budget;
use search::Search;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tables::{Break, Plan};
pub(crate) use watchdog::{Heartbeat, watch};

const ENGINE: &str = "explore";
pub(crate) const STEP_PATIENCE: Duration = Duration::from_secs(10);

/// Explores every schedule of `model`, with the default options.
///
/// # Panics
/// If the model breaks a rule that the explorer relies on. [`Explorer::run`] gives that as an error.
#[track_caller]
pub fn verify(model: &Model) -> Findings {
    match Explorer::new().run(model) {
        Ok(findings) => findings,
        Err(error) => panic!("{error}"),
    }
}

/// How far a search has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The states stored so far.
    pub states: u64,
    /// The memory of the whole program.
    pub memory_bytes: u64,
    /// Every state is known, and the search is now for fair cycles.
    pub seeking_cycles: bool,
}

type OnProgress = Arc<dyn Fn(&Progress) + Send + Sync>;

/// The exhaustive explorer, with its options.
#[derive(Clone)]
#[must_use]
pub struct Explorer {
    fairness: Fairness,
    only: Option<String>,
    reduces: bool,
    spurious_wake_ups: bool,
    jobs: Option<usize>,
    max_states: Option<u64>,
    max_memory: Option<u64>,
    step_patience: Duration,
    limits: Limits,
    on_progress: Option<OnProgress>,
}

impl Default for Explorer {
    fn default() -> Self {
        Self::new()
    }
}

impl Explorer {
    /// Every property, weak fairness, spurious wake-ups, all reductions and all cores.
    pub fn new() -> Self {
        Self {
            fairness: Fairness::Weak,
            only: None,
            reduces: true,
            spurious_wake_ups: true,
            jobs: None,
            max_states: None,
            max_memory: None,
            step_patience: STEP_PATIENCE,
            limits: Limits::default(),
            on_progress: None,
        }
    }

    /// Which endless runs count.
    pub fn fairness(self, fairness: Fairness) -> Self {
        Self { fairness, ..self }
    }

    /// Checks this property alone.
    pub fn only(self, property: impl Into<String>) -> Self {
        Self { only: Some(property.into()), ..self }
    }

    /// With `false`, each sync operation is a transition of its own, and nothing is merged.
    pub fn reduce(self, reduces: bool) -> Self {
        Self { reduces, ..self }
    }

    /// With `false`, a wait ends only by a notification or a time-out. std does not promise that.
    pub fn spurious_wake_ups(self, spurious_wake_ups: bool) -> Self {
        Self { spurious_wake_ups, ..self }
    }

    /// The number of threads. Verdicts, counts and traces do not depend on it.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs: Some(jobs.max(1)), ..self }
    }

    /// Stops as incomplete beyond this many states.
    pub fn max_states(self, states: u64) -> Self {
        Self { max_states: Some(states), ..self }
    }

    /// Stops as incomplete before the whole program needs more memory than this.
    /// The default is four fifths of what the machine or the container has free.
    pub fn max_memory(self, bytes: u64) -> Self {
        Self { max_memory: Some(bytes), ..self }
    }

    /// Stops as incomplete after this long.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.limits.timeout = Some(timeout);
        self
    }

    /// Stops as incomplete once `flag` is set.
    pub fn stop_on(mut self, flag: Arc<AtomicBool>) -> Self {
        self.limits.stop = Some(flag);
        self
    }

    /// How long code may run without a sync operation before it counts as never returning.
    /// The default is ten seconds.
    pub fn step_patience(self, step_patience: Duration) -> Self {
        Self { step_patience, ..self }
    }

    /// Calls `report` often during a long search.
    pub fn on_progress(self, report: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        Self { on_progress: Some(Arc::new(report)), ..self }
    }

    /// Explores `model`. An error means that there is no verdict, such as for a misused primitive.
    pub fn run(&self, model: &Model) -> Result<Findings> {
        self.search(model, false, conclude::conclude)
    }

    /// Runs the breadth-first search, and hands it to `finish` with the reason why it stopped early.
    fn search<T: Send + 'static>(
        &self,
        model: &Model,
        keeps_locals: bool,
        finish: fn(Search<'_>, &Explorer, &Model, Option<Error>) -> Result<T>,
    ) -> Result<T> {
        let started = Instant::now();
        let is_learning_ahead = Arc::new(AtomicBool::new(true));
        let attempt = || {
            let (options, model, is_learning_ahead) =
                (self.clone(), model.clone(), is_learning_ahead.clone());
            watch(self.step_patience, move |heartbeat| {
                let mut automata = Automata::new(&model, heartbeat.clone())?;
                let properties =
                    verdict::select(automata.instance.properties(), options.only.as_deref())?;
                let is_whole = is_learning_ahead.load(Relaxed)
                    && classes::learn_whole(&mut automata).unwrap_or(false);
                if is_learning_ahead.swap(false, Relaxed) && !is_whole {
                    automata = Automata::new(&model, heartbeat)?;
                }
                let mut plan = Plan {
                    is_whole,
                    reduces: options.reduces,
                    is_fair: options.fairness != Fairness::None,
                    spurious_wake_ups: options.spurious_wake_ups,
                    local_is_read: vec![keeps_locals; automata.processes.len()],
                };
                let budget = Budget::new(&options, started);
                let jobs = options.jobs.unwrap_or_else(crate::limits::all_cores);
                loop {
                    let Ok(mut search) =
                        Search::new(&mut automata, &mut plan, &budget, &properties, jobs)
                    else {
                        unreachable!("new tables fit all that is known")
                    };
                    match search.run() {
                        Ok(()) => return finish(search, &options, &model, None),
                        Err(Break::Restart) => {}
                        Err(Break::Error(stop)) if stop.kind() == ErrorKind::Stopped => {
                            return finish(search, &options, &model, Some(stop));
                        }
                        Err(Break::Error(error)) => return Err(error),
                    }
                }
            })
        };
        match attempt() {
            // The code may have hung on a value that it never really meets.
            Err(_) if is_learning_ahead.swap(false, Relaxed) => attempt()?,
            result => result?,
        }
    }
}
