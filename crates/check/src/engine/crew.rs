//! The workers of a check: threads here, and processes for a program that has statics of its own.

use super::work::Report;
use crate::program::Program;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// All that the workers of one stage share. All zeros is its start.
#[derive(Default)]
pub struct Progress {
    /// The first piece of the work that nobody has claimed.
    pub next: AtomicU64,
    pub runs: AtomicU64,
    pub is_stopped: AtomicBool,
}

/// What each worker does, with a program of its own.
pub type Job<'a> = &'a (dyn Fn(Box<dyn Program + '_>, &Progress) -> Report + Sync);

pub trait Crew {
    /// The program, for the calling thread. Only one is used at a time.
    fn program(&self) -> Box<dyn Program + '_>;

    /// Has up to `workers` do the job at once.
    fn share(&self, workers: usize, job: Job) -> Vec<Report>;
}

/// Makes the program, once for each worker.
#[derive(Clone, Copy)]
pub enum Threads<'a> {
    /// Only the calling thread may run it.
    One(&'a dyn Fn() -> Box<dyn Program>),
    Any(&'a (dyn Fn() -> Box<dyn Program> + Sync)),
}

impl Crew for Threads<'_> {
    fn program(&self) -> Box<dyn Program + '_> {
        match self {
            Threads::One(make) => make(),
            Threads::Any(make) => make(),
        }
    }

    fn share(&self, workers: usize, job: Job) -> Vec<Report> {
        let progress = Progress::default();
        let Threads::Any(make) = *self else { return vec![job(self.program(), &progress)] };
        let work = || {
            let _guard = StopOnPanic(&progress);
            job(make(), &progress)
        };
        std::thread::scope(|scope| {
            // A helper that cannot be started is only missed.
            let start = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
            let helpers: Vec<_> = (1..workers).filter_map(start).collect();
            let mut reports = vec![work()];
            for helper in helpers {
                reports
                    .push(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            reports
        })
    }
}

struct StopOnPanic<'a>(&'a Progress);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.is_stopped.store(true, Relaxed);
        }
    }
}
