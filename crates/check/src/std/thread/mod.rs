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
use crate::native::{Deviation, Outcome, Wording, calls};
use checked::CheckedThread;
use riffle_base::phrase::phrase;
use std::sync::atomic::Ordering::{Acquire, Release};

const PARK: &Wording = &Wording {
    name: "park",
    tell: |seen| Some(if seen.is_blocked { phrase!("is parked") } else { phrase!("is unparked") }),
};
const UNPARK: &Wording = &Wording { name: "unpark", tell: |_| Some(phrase!("unparks a thread")) };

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
            Handle::Checked(thread) if thread.is_of_this_execution() => {
                thread.token().update(|_, _| Outcome::Write(1), 0, Release, UNPARK);
            }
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
        if calls::deviates(Deviation::SpuriousWake) {
            return;
        }
        let take = |token, _| if token == 1 { Outcome::Write(0) } else { Outcome::Block };
        let Some(limit) = limit else {
            thread.token().update(take, 0, Acquire, PARK);
            return;
        };
        if thread.token().update_in_time(take, Acquire, PARK).is_none() {
            calls::pass_time(limit);
        }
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
    calls::pass_time(duration);
    calls::hint();
}

/// Whether this thread is unwinding.
pub fn panicking() -> bool {
    if calls::is_checking() { calls::is_panicking() } else { std::thread::panicking() }
}
