//! A thread pool's shutdown: change what a sleeper tests only while you hold its lock.
//!
//! An atomic stop flag seems to need no lock. But a worker can read it as false and then, before
//! it sleeps, the owner sets it and wakes everybody, which is nobody. The lock closes that gap.
//! The owner must also wake all the workers, and they must empty the queue before they stop.

use riffle_base::Flags;
use riffle_base::Result;
use riffle_model::Step;
use riffle_model::sync::Ordering::SeqCst;
use riffle_model::sync::{AtomicBool, AtomicUsize, Condvar, Mutex};
use riffle_model::{Model, Recipe, System, note, progress};

/// The pool, with its flags and faults.
pub fn recipe() -> Recipe {
    Recipe::new("pool", "An owner hands jobs to a pool of workers, and shuts it down", model)
        .flag("workers", 2, "the number of workers, from 1 to 63")
        .flag("batch", 2, "the number of jobs that the owner submits, from 1 to 100")
        .fault("unlocked-flag", "the stop flag is set without the lock")
        .fault("wake-one", "the shutdown wakes one worker")
        .fault("stop-at-once", "a worker that sees the flag leaves the queued jobs")
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    UnlockedFlag,
    WakeOne,
    StopAtOnce,
}

struct Pool {
    queued: Mutex<usize>,
    news: Condvar,
    stopping: AtomicBool,
    done: AtomicUsize,
    fault: Option<Fault>,
}

impl Pool {
    fn submit(&self) {
        *self.queued.lock() += 1;
        note!("submits a job");
        self.news.notify_one();
    }

    fn shut_down(&self) {
        let guard = (self.fault != Some(Fault::UnlockedFlag)).then(|| self.queued.lock());
        self.stopping.store(true, SeqCst);
        note!("sets the stop flag");
        drop(guard);
        if self.fault == Some(Fault::WakeOne) {
            self.news.notify_one();
            note!("wakes one worker, if any sleeps");
        } else {
            self.news.notify_all();
            note!("wakes all who sleep");
        }
    }

    fn work(&self) -> Step {
        let mut queued = self.news.wait_while(self.queued.lock(), |&queued| {
            let is_idle = queued == 0 && !self.stopping.load(SeqCst);
            if is_idle {
                note!("sees no job and no stop flag");
            }
            is_idle
        });
        if *queued == 0 || self.fault == Some(Fault::StopAtOnce) && self.stopping.load(SeqCst) {
            note!("stops");
            return Step::Done;
        }
        *queued -= 1;
        drop(queued);
        self.done.fetch_add(1, SeqCst);
        note!("runs a job");
        progress();
        Step::Again
    }
}

fn model(flags: &Flags) -> Result<Model> {
    let workers = flags.number("workers", 1..=63)?;
    let jobs = flags.number("batch", 1..=100)?;
    let fault = match flags.fault() {
        Some("unlocked-flag") => Some(Fault::UnlockedFlag),
        Some("wake-one") => Some(Fault::WakeOne),
        Some("stop-at-once") => Some(Fault::StopAtOnce),
        _ => None,
    };
    let set_up = move || {
        let mut system = System::new(Pool {
            queued: Mutex::named("the queue", 0),
            news: Condvar::named("news"),
            stopping: AtomicBool::named("the stop flag", false),
            done: AtomicUsize::named("jobs done", 0),
            fault,
        });
        let workers: Vec<_> = (1..=workers)
            .map(|number| system.process(format!("worker {number}"), (), |pool, ()| pool.work()))
            .collect();
        system.thread("owner", move |pool| {
            (0..jobs).for_each(|_| pool.submit());
            pool.shut_down();
            workers.iter().for_each(|worker| worker.join());
        });
        system.at_end("every-job-runs", move |pool| pool.done.load(SeqCst) == jobs);
        system.reachable("can-stop-while-busy", |pool| {
            pool.stopping.load(SeqCst) && *pool.queued.lock() > 0
        });
        system
    };
    Ok(Model::new("pool", set_up)
        .safe_on_any_value()
        .covering(format!("a pool of {workers}, a batch of {jobs}")))
}
