//! Locks, atomics, channels and shared ownership.

pub use riffle_check::std::sync::*;

/// Atomics.
pub mod atomic {
    pub use riffle_check::std::hint::spin_loop as spin_loop_hint;
    pub use riffle_check::std::sync::atomic::*;
}

/// Lets one thread wait for a signal, which is kept if it comes first.
#[derive(Debug, Default)]
pub struct Notify {
    is_signalled: Mutex<bool>,
    signal: Condvar,
}

impl Notify {
    /// One with no signal.
    #[track_caller]
    pub fn new() -> Self {
        Self { is_signalled: Mutex::new(false), signal: Condvar::new() }
    }

    /// Gives the signal.
    #[track_caller]
    pub fn notify(&self) {
        *self.is_signalled.lock().unwrap() = true;
        self.signal.notify_one();
    }

    /// Takes the signal, or wakes spuriously.
    #[track_caller]
    pub fn wait(&self) {
        let mut is_signalled = self.is_signalled.lock().unwrap();
        if !*is_signalled {
            is_signalled = self.signal.wait(is_signalled).unwrap();
        }
        *is_signalled = false;
    }
}
