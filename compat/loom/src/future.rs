//! Running and waking futures.

use crate::alloc::Track;
use crate::sync::{Mutex, Notify};
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

/// It is tracked, since loom reports a waker that is never dropped.
struct Notifier(Track<Notify>);

impl Wake for Notifier {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.0.get_ref().notify();
    }
}

/// Polls `future` on this thread until it is ready. A lost wake-up is a deadlock.
#[track_caller]
pub fn block_on<F: IntoFuture>(future: F) -> F::Output {
    let mut future = pin!(future.into_future());
    let notifier = Arc::new(Notifier(Track::new(Notify::new())));
    let waker = Waker::from(notifier.clone());
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => notifier.0.get_ref().wait(),
        }
    }
}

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
