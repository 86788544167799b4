//! Threads. Their code need not be `Send`.

use riffle_check::std::{compat, thread as checked};
use std::{fmt, io, panic};

pub use checked::{AccessError, LocalKey, Thread, ThreadId};
pub use checked::{current, panicking, park, park_timeout, sleep, yield_now};

/// The right to wait for a thread's end.
pub struct JoinHandle<T>(checked::JoinHandle<T>);

impl<T> JoinHandle<T> {
    /// Waits for the thread. Its panic goes on here, since under loom any panic fails the test.
    #[track_caller]
    pub fn join(self) -> std::thread::Result<T> {
        self.0.join().map_err(|payload| panic::resume_unwind(payload))
    }

    /// The thread itself.
    pub fn thread(&self) -> &Thread {
        self.0.thread()
    }
}

impl<T> panic::UnwindSafe for JoinHandle<T> {}
impl<T> panic::RefUnwindSafe for JoinHandle<T> {}

impl<T> fmt::Debug for JoinHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The settings of a thread.
#[derive(Debug, Default)]
pub struct Builder(checked::Builder);

impl Builder {
    /// A thread with no name, and the usual stack.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the thread.
    pub fn name(self, name: String) -> Self {
        Self(self.0.name(name))
    }

    /// Sets the size of its stack. As in loom, the unit is a machine word.
    pub fn stack_size(self, size: usize) -> Self {
        Self(self.0.stack_size(size.saturating_mul(size_of::<usize>())))
    }

    /// Starts the thread.
    #[track_caller]
    pub fn spawn<F: FnOnce() -> T + 'static, T: 'static>(
        self,
        code: F,
    ) -> io::Result<JoinHandle<T>> {
        Ok(JoinHandle(compat::spawn_local(self.0, code)))
    }
}

/// Starts a thread.
#[track_caller]
pub fn spawn<F: FnOnce() -> T + 'static, T: 'static>(code: F) -> JoinHandle<T> {
    JoinHandle(compat::spawn_local(checked::Builder::new(), code))
}
