//! A model checker for ordinary `Mutex` and `Condvar` code.

#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "cli")]
mod draw;
mod error;
mod files;
#[path = "../models/mod.rs"]
pub mod models;
mod random;
mod shard;
mod text;

pub use error::{Error, ErrorKind, Result};
pub use random::Random;
pub use shard::Shard;
