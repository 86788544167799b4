//! A model checker for ordinary `Mutex` and `Condvar` code.

#[cfg(feature = "cli")]
pub mod cli;
mod digest;
#[cfg(feature = "cli")]
mod draw;
mod engines;
mod error;
mod explore;
mod files;
#[cfg(feature = "cli")]
mod inquiry;
mod limits;
mod machine;
mod model;
#[path = "../models/mod.rs"]
pub mod models;
#[cfg(feature = "cli")]
mod picture;
mod process;
mod random;
mod run;
mod runtime;
mod shard;
pub mod sync;
mod text;
mod trace;
mod verdict;

pub use engines::{Catch, Hunt, Hunted, Loom, Scheduler, Simulator, Threads};
pub use error::{Error, ErrorKind, Result};
pub use explore::{Explorer, Progress, verify};
pub use model::{Flags, Model, Recipe, System};
pub use process::{Process, Step, add_note, choose, ensure, progress, retry, sleep};
pub use random::Random;
pub use run::Run;
pub use runtime::Data;
pub use shard::Shard;
pub use trace::{Event, Trace};
pub use verdict::{Check, Fairness, Findings, Verdict};
