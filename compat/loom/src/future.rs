//! Running and waking futures.

use crate::sync::Mutex;
use std::task::Waker;

pub use riffle_check::std::future::block_on;

/// A place for the waker of one task.
#[derive(Debug, Default)]
pub struct AtomicWaker(Mutex<Option<Waker>>);

impl AtomicWaker {
    /// An empty place.
    #[track_caller]
    pub fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// Keeps `waker` in place of any other.
    #[track_caller]
    pub fn register(&self, waker: Waker) {
        *self.0.lock().unwrap() = Some(waker);
    }

    /// Keeps a clone of `waker`.
    #[track_caller]
    pub fn register_by_ref(&self, waker: &Waker) {
        self.register(waker.clone());
    }

    /// Takes the waker, and wakes it.
    #[track_caller]
    pub fn wake(&self) {
        if let Some(waker) = self.take_waker() {
            waker.wake();
        }
    }

    /// Takes the waker.
    #[track_caller]
    pub fn take_waker(&self) -> Option<Waker> {
        self.0.lock().unwrap().take()
    }
}
