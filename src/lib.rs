//! A model checker for concurrent Rust.
//!
//! For ordinary code that ends, take threads and locks from [`riffle::std`](crate::std), and call
//! [`check`].
//!
//! For code that loops, or must not starve, write a [`Model`]. It sets up a [`System`]: primitives
//! from [`sync`], the processes that use them, and what must be true. Any engine then runs it.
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
//! | [`verify()`] | every schedule, on the quicker of the next two | [`Findings`] |
//! | [`Explorer`] | every schedule, storing states | [`Findings`] |
//! | [`Symbolic`] | every schedule, in decision diagrams | [`Findings`] |
//! | [`C11`] | every execution under weak memory, if all end | [`Findings`] |
//! | [`Loom`] | bounded schedules, with weak memory | [`Findings`] |
//! | [`Hunt`] | many random schedules | [`Hunted`] |
//! | [`Simulator`] | one schedule, from a seed | [`Run`] |
//! | [`Threads`] | the operating system's schedule | [`Run`] |
//!
//! A failure is a [`Trace`], which prints as a story and can be saved and replayed.

#[cfg(feature = "cli")]
mod app;
#[path = "../models/mod.rs"]
pub mod models;

#[cfg(feature = "cli")]
pub use app::cli;
#[doc(inline)]
pub use riffle_check::{Checker, Quarantine, check, std};
#[doc(inline)]
pub use riffle_model::{
    C11, Catch, Check, Data, Error, ErrorKind, Event, Explorer, Fairness, Findings, Flags, Hunt,
    Hunted, Loom, Model, Process, Progress, Random, Recipe, Result, Run, Scheduler, Shard,
    Simulator, Step, Symbolic, System, Threads, Trace, Verdict, choose, ensure, note, progress,
    retry, sleep, sync, verify,
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/tutorial.md")]
struct Tutorial;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryManual;

#[cfg(doctest)]
#[doc = include_str!("../docs/ordinary-code.md")]
struct OrdinaryCode;

#[cfg(doctest)]
#[doc = include_str!("../docs/commands.md")]
struct Commands;
