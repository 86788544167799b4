//! Locks, atomics, channels and shared ownership.

use riffle_check::std::compat::Signal;

pub use riffle_check::std::sync::*;

/// Atomics.
pub mod atomic {
    pub use riffle_check::std::hint::spin_loop as spin_loop_hint;
    pub use riffle_check::std::sync::atomic::written_when_made::*;
    pub use riffle_check::std::sync::atomic::{Ordering, compiler_fence, fence};
}

/// Lets one thread wait for a signal, which is kept if it comes first.
#[derive(Debug)]
pub struct Notify {
    signal: Signal,
    /// Not loom's, so that it adds nothing to the search.
    has_waiter: std::sync::atomic::AtomicBool,
}

impl Notify {
    /// One with no signal.
    #[track_caller]
    pub fn new() -> Self {
        Self {
            signal: Signal::unraised(crate::model::allows_spurious_wake_ups()),
            has_waiter: false.into(),
        }
    }

    /// Gives the signal.
    #[track_caller]
    pub fn notify(&self) {
        self.signal.raise();
    }

    /// Takes the signal, or wakes spuriously.
    #[track_caller]
    pub fn wait(&self) {
        let had_waiter = self.has_waiter.swap(true, atomic::Ordering::Relaxed);
        assert!(!had_waiter, "only a single thread may wait on `Notify`");
        self.signal.wait();
        self.has_waiter.store(false, atomic::Ordering::Relaxed);
    }
}

impl Default for Notify {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}
