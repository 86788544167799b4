//! Futures, as in [`std::future`], and a way to run one.

use super::thread::Thread;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

pub use std::future::*;

struct Unparker(Thread);

impl Wake for Unparker {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// Polls `future` on this thread until it is ready. In a check, a lost wake-up is a deadlock.
#[track_caller]
pub fn block_on<F: IntoFuture>(future: F) -> F::Output {
    let thread = Thread::with_own_token();
    let waker = Waker::from(Arc::new(Unparker(thread.clone())));
    let mut future = pin!(future.into_future());
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread.park(None),
        }
    }
}
