//! The decisions of one execution under C11. Unlike a schedule, they say what each read has read.

use serde::{Deserialize, Serialize};

/// All that the C11 engine needs to make an execution again.
///
/// A checksum covers the fields that are written, so one that was added is left out while it is unset.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Script {
    /// Which operations the primitives make. Scripts without one are of edition 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edition: Option<u32>,
    /// The budgets of each thread. Where one is spent, there is nothing to decide.
    pub spurious_wake_ups: u32,
    pub timeouts: u32,
    pub weak_failures: u32,
    /// Each thread makes one more store as it ends, since the code calls `is_finished`.
    pub watches_ends: bool,
    /// Other things that the run includes and a search leaves out until they matter.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<u64>,
    /// Seeds the program's own random numbers. It is a decimal string.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stream: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_delay_nanos: Option<u64>,
    pub decisions: Vec<Decision>,
}

/// In edition 1, threads are numbered in the order of their spawns, from 0 for the first. Later the
/// decision to spawn gives the number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "lowercase")]
pub enum Decision {
    /// The thread makes its next operation. `pick` is the value of a choice, the number of a new
    /// thread, or how many writes follow the one that an access reads or comes after.
    Step { thread: usize, pick: usize },
    /// A thread that was blocked or spinning tries again.
    Retry { thread: usize },
    /// The thread's timed wait or sleep ends.
    Expire { thread: usize },
    /// The `last` so many decisions are made so many `times` more, or else for ever.
    Again { last: usize, times: Option<usize> },
    /// In edition 1, a step whose `pick` counts writes from the initial one.
    Run { thread: usize, pick: usize },
    /// In edition 1, the thread stops in a spin loop whose rounds have `period` events.
    Spin { thread: usize, period: u8 },
    /// In edition 1, the thread goes on past the bound of its spin loop.
    Overrun { thread: usize },
}
