//! Starts a thread for each process, and collects them again.

use super::Threads;
use super::conclude::follow;
use super::recorder::Recorder;
use crate::machine::MOST_OPERATIONS;
use crate::model::Model;
use crate::runtime::{Id, Next, Runner};
use riffle_base::random::{Stream, fresh_seed, nth_seed};
use riffle_base::{Error, ErrorKind, Random, Result};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// After this long without an operation, the record is examined for a deadlock.
const QUIET_SPELL: Duration = Duration::from_millis(20);
/// How long stopped threads get to report.
const GRACE: Duration = Duration::from_millis(500);

/// What one thread came to.
pub(super) struct Report {
    /// `None` if it was stopped.
    pub ending: Result<Option<Next>>,
    pub ended: Instant,
}

pub(super) struct Workers<'a> {
    options: &'a Threads,
    recorder: &'a Recorder,
    reports: Receiver<Report>,
    /// Not in the reports, since a thread that is left behind sends none.
    progress: Vec<Arc<AtomicU64>>,
    pub started: Instant,
}

impl<'a> Workers<'a> {
    /// Starts all threads, and lets them go together.
    pub fn start(options: &'a Threads, recorder: &'a Arc<Recorder>) -> Result<Self> {
        let (sender, reports) = mpsc::channel();
        let start_gate = Arc::new(RwLock::new(()));
        let _closed = start_gate.write();
        let seed = options.seed.unwrap_or_else(fresh_seed);
        let progress: Vec<Arc<AtomicU64>> =
            recorder.instance.processes.iter().map(|_| Arc::default()).collect();
        for (process, counter) in progress.iter().cloned().enumerate() {
            let worker = Worker {
                options: options.clone(),
                recorder: recorder.clone(),
                process,
                random: Random::for_stream(nth_seed(seed, process as u64), Stream::Choices),
            };
            let sender = sender.clone();
            let start_gate = start_gate.clone();
            let spawned = std::thread::Builder::new().spawn(move || {
                let mut runner = Runner::new(&worker.recorder.instance, process);
                runner.share_progress(counter);
                drop(start_gate.read());
                let ending = worker.run(&mut runner);
                // Nobody listens any more if this thread was given up on.
                let _ = sender.send(Report { ending, ended: Instant::now() });
            });
            if let Err(cause) = spawned {
                recorder.stop();
                return Err(Error::new(ErrorKind::Io, format!("cannot start a thread: {cause}")));
            }
        }
        Ok(Self { options, recorder, reports, progress, started: Instant::now() })
    }

    pub fn progress(&self) -> Vec<u64> {
        self.progress.iter().map(|counter| counter.load(Relaxed)).collect()
    }

    /// Waits for the threads. One that is stuck in a plain std primitive is left behind.
    pub fn collect(&self, model: &Model) -> Result<Vec<Report>> {
        let recorder = self.recorder;
        let timeout = self.options.limits.timeout.unwrap_or(DEFAULT_TIMEOUT);
        let mut reports = Vec::new();
        let mut stall = Stall::default();
        while reports.len() < recorder.instance.processes.len() {
            let patience = if recorder.is_stopping() { GRACE } else { QUIET_SPELL };
            match self.reports.recv_timeout(patience) {
                Ok(report) => {
                    if !matches!(report.ending, Ok(Some(Next::Done))) {
                        recorder.stop();
                    }
                    reports.push(report);
                }
                Err(RecvTimeoutError::Disconnected) => {
                    let message = "a thread ended before its process had run";
                    return Err(Error::new(ErrorKind::Io, message));
                }
                Err(_) if recorder.is_stopping() => break,
                Err(_) if self.started.elapsed() >= timeout => recorder.stop(),
                Err(_) => {
                    if self.options.watched && stall.is_a_failure(model, recorder)? {
                        recorder.stop();
                    }
                }
            }
        }
        Ok(reports)
    }
}

/// Tells a deadlock from threads that are only slow.
#[derive(Default)]
struct Stall {
    /// The operations that had been made at the last look.
    last_seen: Option<u64>,
    /// The length of the last record that was executed again.
    examined: Option<u64>,
}

impl Stall {
    /// Whether nothing has moved since the last call, and the record ends in a violation.
    fn is_a_failure(&mut self, model: &Model, recorder: &Recorder) -> Result<bool> {
        let operations = recorder.operations();
        let has_moved = self.last_seen.replace(operations) != Some(operations);
        if has_moved || self.examined == Some(operations) {
            return Ok(false);
        }
        let history = recorder.history();
        self.examined = Some(history.len() as u64);
        Ok(follow(model, &history)?.violates.is_some())
    }
}

/// The thread of one process.
struct Worker {
    options: Threads,
    recorder: Arc<Recorder>,
    process: Id,
    random: Random,
}

impl Worker {
    /// Gives how the process ended, or `None` if it was stopped.
    fn run(mut self, runner: &mut Runner) -> Result<Option<Next>> {
        let mut answer = 0;
        while !self.must_stop(runner) {
            if self.options.watched {
                runner.set_clock(self.recorder.now_nanos());
            }
            match runner.advance_in_step(answer)? {
                None => {}
                Some(Next::Op(op, _)) => {
                    let performed = self.recorder.perform(self.process, op, &mut self.random);
                    let Some(given) = performed else { break };
                    answer = given;
                }
                Some(Next::Done) => {
                    self.recorder.end(self.process);
                    return Ok(Some(Next::Done));
                }
                failed => return Ok(failed),
            }
        }
        Ok(None)
    }

    fn must_stop(&self, runner: &Runner) -> bool {
        self.recorder.is_stopping()
            || runner.progress() >= self.options.limits.max_progress.unwrap_or(u64::MAX)
            || self.recorder.operations()
                >= self.options.limits.max_operations.unwrap_or(MOST_OPERATIONS)
    }
}
