//! Runs a model on real threads.
//!
//! `workers` starts and collects the threads, `recorder` carries out their operations, and
//! `conclude` makes a [`Run`] of what they did.

mod conclude;
mod recorder;
mod workers;

use crate::model::Model;
use crate::results::Run;
use recorder::Recorder;
use riffle_base::Result;
use riffle_base::limits::Limits;
use std::sync::Arc;
use std::time::Instant;
use workers::Workers;

const ENGINE: &str = "threads";
const MAX_THREADS: usize = 4096;

/// Runs a model once, with a thread of the operating system for each process.
#[derive(Clone, Debug)]
#[must_use]
pub struct Threads {
    watched: bool,
    seed: Option<u64>,
    limits: Limits,
}

impl Default for Threads {
    fn default() -> Self {
        Self::new()
    }
}

impl Threads {
    /// Threads whose order is recorded, so that the run has a trace and a hang is explained.
    pub fn new() -> Self {
        Self { watched: true, seed: None, limits: Limits::default() }
    }

    /// With `false` the primitives are plain std ones, as in production. The run then has no
    /// trace, its invariants are checked only at the end, and a hang lasts until the time-out.
    pub fn watched(self, watched: bool) -> Self {
        Self { watched, ..self }
    }

    /// Fixes what [`choose`](crate::choose) answers. The schedule stays the system's.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    riffle_base::limit_setters! {
        limits:
        /// The default is a minute.
        timeout,
        /// Only a watched run is counted, and roughly. The default is a million.
        max_operations(u64),
        max_progress,
    }

    /// Runs `model` until it ends, deadlocks, panics or reaches a limit.
    pub fn run(&self, model: &Model) -> Result<Run> {
        let instance = if self.watched { model.instance() } else { model.plain_instance() };
        instance.validate(MAX_THREADS, "a run on threads")?;
        let recorder = Arc::new(Recorder::new(instance));
        let workers = Workers::start(self, &recorder)?;
        let reports = workers.collect(model);
        recorder.stop();
        let reports = reports?;

        let last_end = reports.iter().map(|report| report.ended).max();
        let duration = last_end.unwrap_or_else(Instant::now).duration_since(workers.started);
        let mut run = conclude::from_reports(model, &recorder.instance, reports)?;
        run.progress = workers.progress();
        if self.watched {
            run = conclude::with_history(model, run, &recorder.history(), workers.started)?;
        }
        run.seed = self.seed;
        run.nanos = duration.as_nanos() as u64;
        Ok(run)
    }
}
