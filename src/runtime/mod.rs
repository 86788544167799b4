//! The seam between a model's code and the engines.
//!
//! A process runs in a coroutine. Each sync operation suspends it with an [`Op`], and the engine
//! that drives it decides when to resume it and with what answer.

pub(crate) mod context;
mod op;
pub(crate) mod panics;
mod runner;
pub(crate) mod step;
mod unwinding;
mod value;

pub(crate) use op::{Action, Failure, Id, Next, Op, Site, source_line};
pub(crate) use runner::Runner;
pub use value::Data;
pub(crate) use value::{Cell, Slot, Value, Word, unpoisoned};
