//! A model checker for ordinary `Mutex` and `Condvar` code.
//!
//! A [`Model`] sets up a [`System`]: primitives from [`sync`], the processes that use them, and
//! what must be true. Any engine then runs that one text.
//!
//! ```
//! use riffle::{Loom, Model, Simulator, System, Threads, sync::Mutex};
//!
//! let model = Model::new("counter", || {
//!     let mut system = System::new(Mutex::new(0));
//!     for name in ["Ana", "Beto"] {
//!         system.thread(name, |count| *count.lock() += 1);
//!     }
//!     system.at_end("both-counted", |count| *count.lock() == 2);
//!     system
//! });
//! riffle::verify(&model).assert_holds();
//! Loom::new().run(&model)?.assert_holds_within_bound();
//! Simulator::new(42).run(&model)?.assert_finished();
//! Threads::new().run(&model)?.assert_finished();
//! # Ok::<(), riffle::Error>(())
//! ```
//!
//! | Engine | Runs | Gives |
//! |---|---|---|
//! | [`verify`], [`Explorer`] | every schedule, storing states | [`Findings`] |
//! | [`Loom`] | bounded schedules, with weak memory | [`Findings`] |
//! | [`Hunt`] | many random schedules | [`Hunted`] |
//! | [`Simulator`] | one schedule, from a seed | [`Run`] |
//! | [`Threads`] | the operating system's schedule | [`Run`] |
//!
//! A failure is a [`Trace`], which prints as a story and can be saved and replayed.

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
#[cfg(feature = "cli")]
mod report;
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

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/tutorial.md")]
struct Tutorial;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryManual;
