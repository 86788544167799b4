//! Threads, as in [`std::thread`].

mod checked;
mod local;
mod scope;
mod spawn;

pub(crate) use local::drop_locals;
pub use local::{AccessError, LocalKey};
pub use scope::{Scope, ScopedJoinHandle, scope};
pub use spawn::{Builder, JoinHandle, spawn};
pub use std::thread::{Result, available_parallelism};

use super::time::Duration;
use crate::native::calls;
use crate::primitives::{park, time};
use checked::CheckedThread;

/// As [`std::thread::ThreadId`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThreadId(Id);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Id {
    Real(std::thread::ThreadId),
    Checked(usize),
}

/// As [`std::thread::Thread`].
#[derive(Clone, Debug)]
pub struct Thread(Handle);

#[derive(Clone, Debug)]
enum Handle {
    Real(std::thread::Thread),
    Checked(CheckedThread),
}

impl Thread {
    /// The running thread. In a check, `park` does not take the token that this handle leaves.
    pub(super) fn with_own_token() -> Self {
        if calls::is_checking() {
            Self(Handle::Checked(CheckedThread::running().with_own_token()))
        } else {
            current()
        }
    }

    /// What tells it from other threads.
    pub fn id(&self) -> ThreadId {
        ThreadId(match &self.0 {
            Handle::Real(thread) => Id::Real(thread.id()),
            Handle::Checked(thread) => Id::Checked(thread.number),
        })
    }

    /// The name that its [`Builder`] gave it.
    pub fn name(&self) -> Option<&str> {
        match &self.0 {
            Handle::Real(thread) => thread.name(),
            Handle::Checked(thread) => thread.name.as_deref(),
        }
    }

    /// Wakes the thread, or lets its next [`park`] return at once.
    #[track_caller]
    pub fn unpark(&self) {
        match &self.0 {
            Handle::Real(thread) => thread.unpark(),
            Handle::Checked(thread) if thread.is_of_this_execution() => match &thread.other_token {
                Some(token) => park::leave_token(calls::here(), token.variable()),
                None => park::unpark(calls::here(), thread.number),
            },
            // The thread ended with its execution.
            Handle::Checked(_) => {}
        }
    }

    /// Parks the running thread, which is this one.
    #[track_caller]
    pub(super) fn park(&self, limit: Option<Duration>) {
        let Handle::Checked(thread) = &self.0 else {
            return limit.map_or_else(std::thread::park, std::thread::park_timeout);
        };
        let call = calls::here();
        let token = thread
            .other_token
            .as_ref()
            .map_or_else(|| park::token_of(call, thread.number), |it| it.variable());
        park::park(call, token, limit.and_then(|it| time::deadline_after(call, it)));
    }
}

/// The thread that calls it.
pub fn current() -> Thread {
    if !calls::is_checking() {
        return Thread(Handle::Real(std::thread::current()));
    }
    Thread(Handle::Checked(CheckedThread::running()))
}

/// Waits for an [`unpark`](Thread::unpark), or wakes spuriously.
#[track_caller]
pub fn park() {
    current().park(None);
}

/// Like [`park`], but may time out.
#[track_caller]
pub fn park_timeout(limit: Duration) {
    current().park(Some(limit));
}

/// Lets other threads run. In a check it marks a spin loop.
#[track_caller]
pub fn yield_now() {
    if calls::is_checking() { calls::hint() } else { std::thread::yield_now() }
}

/// Lets time pass. In a check it returns at once, and orders nothing.
#[track_caller]
pub fn sleep(duration: Duration) {
    if !calls::is_checking() {
        return std::thread::sleep(duration);
    }
    calls::hint();
    time::sleep_until(calls::here(), time::deadline_after(calls::here(), duration));
}

/// Whether this thread is unwinding.
pub fn panicking() -> bool {
    if calls::is_checking() { calls::is_panicking() } else { std::thread::panicking() }
}
