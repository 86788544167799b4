//! Locks, atomics and shared ownership, as in [`std::sync`].

mod arc;
mod arc_traits;
pub mod atomic;
mod barrier;
mod condvar;
pub mod mpsc;
mod mutex;
mod once;
mod poison;
mod queue;
mod rwlock;

pub(super) use arc::without_leak_checks;
pub use arc::{Arc, Weak};
pub use barrier::{Barrier, BarrierWaitResult};
pub use condvar::{Condvar, WaitTimeoutResult};
pub use mutex::{Mutex, MutexGuard};
pub use once::{LazyLock, Once, OnceLock, OnceState};
pub use rwlock::{RwLock, RwLockReadGuard, RwLockWriteGuard};
pub use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};

use crate::native::{Identity, calls};

/// Refuses a primitive whose data an earlier execution may have changed.
#[track_caller]
pub(super) fn refuse_carried_over(identity: &Identity, data_bytes: usize) {
    if data_bytes > 0 && calls::is_carried_over(identity) {
        calls::refuse(
            "a static, or something made outside the check, holds data that would carry over \
             from one execution to the next; make it inside the closure, or fill a OnceLock before the check",
        );
    }
}
