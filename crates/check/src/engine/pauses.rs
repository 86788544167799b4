//! Virtual time that threads have waited.
//!
//! A sleep is no event, so a loop that sleeps is still a spin loop. It counts when a thread that
//! depends on it looks at the clock.

use super::execution::Execution;
use crate::native::ThreadId;

/// A sleep, or a wait that has timed out.
pub struct Pause {
    pub thread: ThreadId,
    /// The index of the next event of its thread.
    pub index: usize,
    pub nanos: u64,
}

impl Pause {
    /// A thread that spins alone may be waiting for a deadline, so each overrun takes twice as long.
    pub fn of_overrun(thread: ThreadId, index: usize, earlier_overruns: u32) -> Self {
        const FIRST_NANOS: u64 = 1_000_000;
        /// That is about a year.
        const MOST_DOUBLINGS: u32 = 35;
        Self { thread, index, nanos: FIRST_NANOS << earlier_overruns.min(MOST_DOUBLINGS) }
    }
}

impl Execution<'_> {
    /// The sum of the thread's own pauses, and of those before its causes.
    pub fn time_passed(&self, thread: ThreadId) -> u64 {
        let graph = &self.graph;
        let latest = graph.predecessor(thread, self.threads[thread].done);
        let is_past = |pause: &&Pause| {
            let next = graph.threads[pause.thread].events.get(pause.index);
            pause.thread == thread
                || next.zip(latest).is_some_and(|(&next, latest)| graph.causes(next, latest))
        };
        self.pauses.iter().filter(is_past).fold(0, |sum, pause| sum.saturating_add(pause.nanos))
    }
}
