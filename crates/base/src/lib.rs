//! What riffle's checkers share: errors, phrases, limits, coroutines, traces and verdicts.
//!
//! Depend on `riffle` or `riffle-check`, which re-export the part that is for users. The rest may
//! change in any release.

// Most items are public only so that the other crates of riffle can reach them.
#![allow(missing_docs)]

pub mod checksum;
pub mod coroutine;
pub mod digest;
mod error;
pub mod exit;
pub mod files;
mod flags;
pub mod json;
pub mod limits;
pub mod memory;
pub mod model_hooks;
pub mod panics;
pub mod phrase;
pub mod plain_data;
pub mod property;
pub mod random;
pub mod results;
pub mod shard;
mod site;
pub mod text;
pub mod watchdog;

pub use error::{Error, ErrorKind, Result};
pub use flags::Flags;
pub use random::Random;
pub use shard::Shard;
pub use site::{Failure, Site, source_line};

use std::sync::{LockResult, PoisonError};

/// A panic is reported by the engine, so a poisoned lock has nothing to add.
#[inline]
pub fn unpoisoned<T>(result: LockResult<T>) -> T {
    result.unwrap_or_else(PoisonError::into_inner)
}
