//! Holds the whole command to its limits of time and memory, and to Ctrl-C.
//!
//! A picture is made by the search, the model's own code, the telling and the layout, and is of no
//! use half done. So a thread watches them all from outside, and ends the program at a limit.
//! Nothing is lost by that, since the file is written only after the watch is over.

use crate::app::cli::terminal::{self, Exit};
use indicatif::ProgressBar;
use riffle_base::limits::{Budget, Limits};
use riffle_base::{Error, ErrorKind, Result};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

const BETWEEN_LOOKS: Duration = Duration::from_millis(5);

pub(super) struct Guard {
    budget: Budget,
    bar: ProgressBar,
    is_drawing: AtomicBool,
}

impl Guard {
    pub fn new(limits: &Limits, bar: ProgressBar) -> Self {
        Self { budget: Budget::new(limits), bar, is_drawing: AtomicBool::new(false) }
    }

    /// Says that the subject has been found.
    pub fn start_drawing(&self) {
        self.is_drawing.store(true, Relaxed);
        self.bar.set_message("drawing");
    }

    pub fn watch<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (working, work_ends) = mpsc::channel::<()>();
        let watcher = move || {
            while work_ends.recv_timeout(BETWEEN_LOOKS) == Err(RecvTimeoutError::Timeout) {
                if let Err(stop) = self.check() {
                    self.bar.finish_and_clear();
                    terminal::conclude(Err(stop));
                    std::process::exit(Exit::Incomplete as i32);
                }
            }
        };
        let result = std::thread::scope(|scope| {
            // Dropped however the work ends, which ends the watcher.
            let _working = working;
            std::thread::Builder::new().spawn_scoped(scope, watcher).map_err(|cause| {
                Error::new(ErrorKind::Io, format!("cannot start a thread: {cause}"))
            })?;
            work()
        });
        self.bar.finish_and_clear();
        let made = result?;
        self.check().map(|()| made)
    }

    fn check(&self) -> Result<()> {
        self.budget.check().map_err(|reason| {
            let (stage, advice) = if self.is_drawing.load(Relaxed) {
                ("drawing", "--max-nodes makes the picture smaller")
            } else {
                ("running the model", "--max-states ends a search early, and draws what it found")
            };
            let message = format!("{reason} while {stage}, so nothing was written; {advice}");
            Error::new(ErrorKind::Stopped, message)
        })
    }
}
