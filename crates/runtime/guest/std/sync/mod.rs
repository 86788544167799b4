mod barrier;
mod condvar;
mod locks;
pub mod mpsc;
mod once;

pub use barrier::{Barrier, BarrierWaitResult};
pub use condvar::{Condvar, WaitTimeoutResult};
pub use locks::{Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard};
pub use once::{LazyLock, ONCE_INIT, Once, OnceLock, OnceState};
pub use std::sync::*;
