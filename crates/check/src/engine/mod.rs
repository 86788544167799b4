//! Checks whole, real executions of a program under RC11, the repaired C11 memory model.
//!
//! It searches execution graphs, not schedules. Start with `search`, which says how. `graph` and
//! `clocks` hold the data, `seq_cst` and `revisit` the rules, and `execution` runs the program.

mod advance;
mod checker;
mod clocks;
mod event;
pub mod execution;
mod graph;
pub mod halt;
mod lap;
mod origin;
mod pairing;
mod pauses;
mod plain;
mod polls;
mod revisit;
mod sampling;
mod script;
pub mod search;
mod seq_cst;
pub mod settings;
mod spin;
pub mod standstill;
mod steps;
mod story;
mod verdict;
mod workers;
mod writing_loops;

pub use checker::{Checker, check};
