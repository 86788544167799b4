//! The decisions of one execution under C11. Unlike a schedule, they say what each read has read.

use serde::{Deserialize, Serialize};

/// All that the C11 engine needs to make an execution again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Script {
    /// The budgets of each thread. Where one is spent, there is nothing to decide.
    pub spurious_wake_ups: u32,
    pub timeouts: u32,
    pub weak_failures: u32,
    /// Each thread makes one more store as it ends, since the code calls `is_finished`.
    pub watches_ends: bool,
    pub decisions: Vec<Decision>,
}

/// Threads are numbered in the order of their spawns, from 0 for the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "lowercase")]
pub enum Decision {
    /// The thread makes its next operation. `pick` is the value of a choice, or the write that an
    /// access reads or comes after: 0 is the initial value, and the others follow in modification
    /// order.
    Run { thread: usize, pick: usize },
    /// The thread stops in a spin loop, whose rounds have `period` events.
    Spin { thread: usize, period: u8 },
    /// A thread that was blocked or spinning tries again.
    Retry { thread: usize },
    /// A thread goes on past the bound of its spin loop.
    Overrun { thread: usize },
    /// The thread's timed wait ends.
    Expire { thread: usize },
}
