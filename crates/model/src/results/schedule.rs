//! A schedule is a list of moves. With the model, it decides a whole run.

use crate::runtime::Id;

/// One process does its pending operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Move {
    pub process: u32,
    /// The answer of a `choose`, the process that a `notify_one` wakes, or how a parked process
    /// wakes by itself. [`Move::TIMEOUT`] also has a woken wait report a time-out. Otherwise 0.
    pub choice: u32,
}

impl Move {
    pub const SPURIOUS: u32 = 0;
    pub const TIMEOUT: u32 = 1;
    /// Under weak memory: a store that is overtaken, or a `try_lock` that misses an unlock.
    pub const OUT_OF_ORDER: u32 = 1;

    pub fn new(process: Id, choice: u32) -> Self {
        Self { process: process as u32, choice }
    }
}
