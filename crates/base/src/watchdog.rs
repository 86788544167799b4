//! Runs model code on a thread of its own, so that it can be given up on.
//!
//! No count of operations notices code that never comes back, and no limit can interrupt it.

use super::limits::Budget;
use super::{Error, ErrorKind, Result, unpoisoned};
use std::any::Any;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

/// How long model code may run without an operation, unless the caller says otherwise.
pub const STEP_PATIENCE: Duration = Duration::from_secs(10);
/// Once a limit is reached, model code gets this long to come to its next operation.
const GRACE: Duration = Duration::from_millis(500);
/// A check whose time is up may still be telling a failure.
const OVERTIME: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(20);
/// As much as a main thread usually has, since a model's set-up and checks run here.
const LEAST_STACK_BYTES: usize = 8 << 20;

/// What the work and its watchdog tell each other.
#[derive(Default)]
pub struct Heartbeat {
    /// Odd while model code runs.
    beats: AtomicU64,
    running: Mutex<String>,
    limit_reached: OnceLock<Error>,
    /// The size of the work's stack.
    pub stack_bytes: usize,
}

impl Heartbeat {
    /// Shows that the code inside [`during`](Self::during) is alive.
    pub fn beat(&self) {
        self.beats.store(self.beats.load(Relaxed) + 2, Relaxed);
    }

    /// Like [`beat`](Self::beat), and says whose code runs next.
    pub fn now_running(&self, name: &str) {
        name.clone_into(&mut *unpoisoned(self.running.lock()));
        self.beat();
    }

    /// Beats, and fails once [`supervise`] has seen a limit reached. It reads no clock.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.beat();
        self.limit_reached.get().map_or(Ok(()), |stop| Err(stop.clone()))
    }

    /// Runs model code, which the message about a hang calls `name`.
    pub fn during<T>(&self, name: &str, code: impl FnOnce() -> T) -> T {
        name.clone_into(&mut *unpoisoned(self.running.lock()));
        self.beats.fetch_add(1, Relaxed);
        let result = code();
        self.beats.fetch_add(1, Relaxed);
        result
    }
}

/// Runs model code on a new thread, and waits for it.
pub fn on_another_thread<T: Send>(
    stack_bytes: usize,
    code: impl FnOnce() -> T + Send,
) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(stack_bytes).spawn_scoped(scope, code);
        Ok(thread.map_err(cannot_start)?.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

/// Runs `work` on a thread of its own, which is left behind if it outlasts `timeout` by much.
pub fn within<T: Send + 'static>(
    timeout: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<Option<T>> {
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::Builder::new().stack_size(LEAST_STACK_BYTES);
    let worker = thread.spawn(move || drop(sender.send(work()))).map_err(cannot_start)?;
    match receiver.recv_timeout(timeout.saturating_add(OVERTIME)) {
        Err(RecvTimeoutError::Disconnected) => {
            resume_unwind(worker.join().expect_err("it sent nothing"))
        }
        received => Ok(received.ok()),
    }
}

/// For work that cannot be left behind: ends the process as failed, unless it is dropped in time.
pub struct Alarm {
    _silenced_by_its_drop: mpsc::Sender<()>,
}

impl Alarm {
    pub fn set(timeout: Duration, message: String) -> Self {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            if receiver.recv_timeout(timeout.saturating_add(OVERTIME))
                == Err(RecvTimeoutError::Timeout)
            {
                crate::exit::fail(&message);
            }
        });
        Self { _silenced_by_its_drop: sender }
    }
}

fn cannot_start(cause: std::io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot start a thread: {cause}"))
}

/// Runs `work` on a thread of its own, which is left behind if model code hangs for `patience`.
/// It tells `work` through [`Heartbeat::check`] when `budget` is spent. If that is stuck in model
/// code then, it is left behind too, and the limit is the error.
pub fn supervise<T: Send + 'static>(
    budget: &Budget,
    patience: Duration,
    stack_bytes: usize,
    work: impl FnOnce(Arc<Heartbeat>) -> T + Send + 'static,
) -> Result<T> {
    let work = Box::new(|heartbeat| Box::new(work(heartbeat)) as Output);
    Ok(*supervise_erased(budget, patience, stack_bytes, work)?
        .downcast()
        .expect("it is the work's result"))
}

type Output = Box<dyn Any + Send>;

/// Not generic, since a thread and a channel for each type of result are slow to compile.
fn supervise_erased(
    budget: &Budget,
    patience: Duration,
    stack_bytes: usize,
    work: Box<dyn FnOnce(Arc<Heartbeat>) -> Output + Send>,
) -> Result<Output> {
    let stack_bytes = stack_bytes.max(LEAST_STACK_BYTES);
    let heartbeat = Arc::new(Heartbeat { stack_bytes, ..Heartbeat::default() });
    let (sender, receiver) = mpsc::channel();
    let shared = heartbeat.clone();
    let worker = std::thread::Builder::new()
        .stack_size(stack_bytes)
        .spawn(move || drop(sender.send(work(shared))))
        .map_err(cannot_start)?;

    // Polls are counted, not timed, so that a suspended program is not taken for a hung one.
    let mut last_beat = 0;
    let mut stuck_for = Duration::ZERO;
    while stuck_for < patience {
        match receiver.recv_timeout(POLL) {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Disconnected) => {
                let panic = worker.join().expect_err("it sent nothing, so it panicked");
                resume_unwind(panic);
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        let beat = heartbeat.beats.load(Relaxed);
        let is_stuck = beat % 2 == 1 && beat == last_beat;
        stuck_for = if is_stuck { stuck_for + POLL } else { Duration::ZERO };
        last_beat = beat;
        if let Err(stop) = budget.check() {
            let stop = heartbeat.limit_reached.get_or_init(|| stop);
            if stuck_for >= GRACE {
                return Err(stop.clone());
            }
        }
    }
    let name = unpoisoned(heartbeat.running.lock()).clone();
    let message = format!(
        "the model cannot be checked: a step never returns: {name} ran for {patience:?} without a \
         sync operation. Look for an endless loop, or for a wait on something other than riffle's \
         primitives"
    );
    Err(Error::new(ErrorKind::Misuse, message))
}
