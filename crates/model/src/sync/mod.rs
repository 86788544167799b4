//! Primitives that read like std's, and that every engine can run.
//!
//! Created outside a model they are thin wrappers of std's, for use in production. Created in a
//! model's set-up they belong to the engine that runs it.
//!
//! They differ from std's in three ways: what they hold is [`Data`](crate::Data), nothing is ever
//! poisoned, and `named` gives one a name for traces.

mod atomic;
mod barrier;
mod channel;
mod condvar;
mod mutex;
mod rwlock;
mod semaphore;

pub use atomic::{
    AtomicBool, AtomicI8, AtomicI16, AtomicI32, AtomicI64, AtomicIsize, AtomicU8, AtomicU16,
    AtomicU32, AtomicU64, AtomicUsize, fence,
};
pub use barrier::Barrier;
pub use channel::{Channel, Closed};
pub use condvar::{Condvar, WaitTimeoutResult};
pub use mutex::{Mutex, MutexGuard};
pub use rwlock::{Prefer, RwLock, RwLockReadGuard, RwLockWriteGuard};
pub use semaphore::Semaphore;
pub use std::sync::atomic::Ordering;
