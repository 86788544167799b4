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
pub struct Notify(Signal);

impl Notify {
    /// One with no signal.
    #[track_caller]
    pub fn new() -> Self {
        Self(Signal::unraised(crate::model::allows_spurious_wake_ups()))
    }

    /// Gives the signal.
    #[track_caller]
    pub fn notify(&self) {
        self.0.raise();
    }

    /// Takes the signal, or wakes spuriously.
    #[track_caller]
    pub fn wait(&self) {
        self.0.wait();
    }
}

impl Default for Notify {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}
