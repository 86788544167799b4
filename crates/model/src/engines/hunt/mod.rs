//! Looks for a failure in many seeded runs, for models too large to exhaust.

mod catch;
mod sampler;
mod schedulers;
mod shrink;
mod workers;

pub(crate) use sampler::Sampler;
pub use schedulers::Scheduler;

use crate::model::{Model, Recipe};
use catch::shrink_and_tell;
use riffle_base::Flags;
use riffle_base::limits::{Budget, Limits, all_cores};
use riffle_base::random::nth_seed;
use riffle_base::results::Trace;
use riffle_base::{Error, ErrorKind, Result};
use std::ops::Range;
use std::sync::Arc;
use workers::Ending;

const ENGINE: &str = "hunt";
const OPERATIONS_IN_A_RUN: u64 = 20_000;

/// Gives the model for the run with this seed.
type MakeModel = Arc<dyn Fn(u64) -> Result<Model> + Send + Sync>;
type OnRun = Arc<dyn Fn() + Send + Sync>;

/// A series of random runs. It can show that a model is wrong, never that it is right.
#[derive(Clone)]
#[must_use]
pub struct Hunt {
    seed: u64,
    runs: Range<u64>,
    scheduler: Scheduler,
    jobs: usize,
    limits: Limits,
    on_run: Option<OnRun>,
    no_timeouts: bool,
}

/// What a hunt came to.
#[derive(Debug, Default)]
#[must_use = "look at the catch, or call assert_nothing_found"]
#[non_exhaustive]
pub struct Hunted {
    /// The runs made, up to and with the first that failed.
    pub runs: u64,
    /// The first failure.
    pub catch: Option<Catch>,
    /// Why the hunt stopped before its last run, if not for a failure.
    pub stopped: Option<String>,
}

/// A failing run.
#[derive(Debug)]
#[non_exhaustive]
pub struct Catch {
    /// The property that it violates.
    pub property: String,
    /// A hunt with this seed meets it in its first run.
    pub seed: u64,
    /// The operations of the run as it was found.
    pub operations_found: usize,
    /// The context switches that are left after shrinking.
    pub switches: usize,
    /// The shrunk run.
    pub trace: Trace,
}

impl Hunted {
    /// Panics, with the shrunk story, if a run failed or the hunt was cut short.
    #[track_caller]
    pub fn assert_nothing_found(&self) {
        if let Some(catch) = &self.catch {
            panic!("\nseed {}: {}\n", catch.seed, catch.trace);
        }
        assert!(self.stopped.is_none(), "the hunt was cut short: {self:?}");
    }
}

impl Hunt {
    /// 10,000 runs from `seed`, with the random scheduler, on all cores.
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            runs: 0..10_000,
            scheduler: Scheduler::Random,
            jobs: all_cores(),
            limits: Limits::default(),
            on_run: None,
            no_timeouts: false,
        }
    }

    /// The number of runs.
    pub fn runs(self, runs: u64) -> Self {
        self.part(0..runs)
    }

    /// Makes only the runs with these numbers, so that machines can share a hunt.
    pub fn part(self, runs: Range<u64>) -> Self {
        Self { runs, ..self }
    }

    /// How the next process is picked.
    pub fn scheduler(self, scheduler: Scheduler) -> Self {
        Self { scheduler, ..self }
    }

    /// The most threads to use. The result does not depend on it.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs: jobs.max(1), ..self }
    }

    riffle_base::limit_setters! {
        limits:
        /// The default is 20,000.
        max_operations(usize),
        max_memory,
        timeout,
        stop_on,
    }

    /// Calls `report` after each run.
    pub fn on_run(self, report: impl Fn() + Send + Sync + 'static) -> Self {
        Self { on_run: Some(Arc::new(report)), ..self }
    }

    /// Hunts in `model`.
    pub fn run(&self, model: &Model) -> Result<Hunted> {
        let model = model.clone();
        self.run_each(Arc::new(move |_| Ok(model.clone())))
    }

    /// Hunts in the model of `flags`. If the recipe has a flag `seed`, each run gets its own.
    pub fn run_recipe(&self, recipe: &Recipe, flags: &Flags) -> Result<Hunted> {
        if !recipe.has_flag("seed") {
            return self.run(&recipe.model(flags)?);
        }
        let recipe = recipe.clone();
        let flags = flags.clone();
        self.run_each(Arc::new(move |seed| recipe.model(&flags.clone().with("seed", seed))))
    }

    /// Hunts in [`Model::without_timeouts`], which a caller of
    /// [`run_recipe`](Self::run_recipe) has no model to call on.
    pub fn without_timeouts(self) -> Self {
        Self { no_timeouts: true, ..self }
    }

    fn run_each(&self, mut make_model: MakeModel) -> Result<Hunted> {
        if self.no_timeouts {
            make_model = Arc::new(move |seed| make_model(seed).map(Model::without_timeouts));
        }
        let budget = Arc::new(Budget::new(&self.limits));
        let without_catch = |runs, stopped: Option<Error>| {
            Ok(Hunted { runs, catch: None, stopped: stopped.map(|limit| limit.to_string()) })
        };
        let (index, run) = match workers::run_all(self, make_model, &budget)? {
            Ending::NothingFound { runs, stopped } => return without_catch(runs, stopped),
            Ending::Failed { index, run } => (index, run),
        };
        let runs_before = index - self.runs.start;
        match shrink_and_tell(run, nth_seed(self.seed, index), &budget) {
            Ok(catch) => Ok(Hunted { runs: runs_before + 1, catch: Some(catch), stopped: None }),
            Err(limit) if limit.kind() == ErrorKind::Stopped => {
                without_catch(runs_before, Some(limit))
            }
            Err(error) => Err(error),
        }
    }
}
