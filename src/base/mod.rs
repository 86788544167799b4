//! Plumbing that knows nothing about concurrency or the games.

pub(crate) mod arrays;
pub(crate) mod checksum;
pub(crate) mod digest;
mod error;
pub(crate) mod files;
pub(crate) mod json;
pub(crate) mod limits;
pub(crate) mod memory;
pub(crate) mod phrase;
pub(crate) mod random;
pub(crate) mod shard;
pub(crate) mod text;
pub(crate) mod watchdog;

pub use error::{Error, ErrorKind, Result};
pub use random::Random;
pub use shard::Shard;

use std::sync::{LockResult, PoisonError};

/// A panic is reported by the engine, so a poisoned lock has nothing to add.
#[inline]
pub(crate) fn unpoisoned<T>(result: LockResult<T>) -> T {
    result.unwrap_or_else(PoisonError::into_inner)
}
