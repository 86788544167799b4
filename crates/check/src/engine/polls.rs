//! Bounds how long a thread that polls with a timed wait goes on reading an old value.
//!
//! Each time-out has the other threads try again, so the rounds of two such threads need not repeat,
//! and neither is seen to be in a loop.

use super::event::{Event, Kind, Stamp};
use super::execution::Execution;
use super::writing_loops::writing_rounds;
use crate::native::ThreadId;

impl Execution<'_> {
    /// Whether a run in which no thread can run is to be dropped. In another, the thread's last poll
    /// reads a newer value.
    pub fn drops_a_stale_poller(&mut self) -> bool {
        let is_stale = |thread| self.is_in_timed_wait(thread) && self.polls_an_old_value(thread);
        let drops = self.graph.thread_ids().any(is_stale);
        self.coverage.has_stale_polls |= drops;
        drops
    }

    fn polls_an_old_value(&self, thread: ThreadId) -> bool {
        let graph = &self.graph;
        let most = writing_rounds(self.settings);
        let is_expiry = |&stamp: &Stamp| matches!(graph.events[stamp].kind, Kind::Expiry);
        let polls: Vec<&[Stamp]> =
            graph.threads[thread].events.rsplit(is_expiry).take(most + 1).collect();
        let reads_again = |poll: &[Stamp], read: &Event| {
            poll.iter().any(|&stamp| {
                let other = &graph.events[stamp];
                (other.location, other.source()) == (read.location, read.source())
                    && self.has_passed_over_a_write(stamp)
            })
        };
        polls.len() > most
            && polls[0]
                .iter()
                .any(|&read| polls.iter().all(|poll| reads_again(poll, &graph.events[read])))
    }

    /// Whether the event is a read, and the graph had a newer write when it was added.
    fn has_passed_over_a_write(&self, stamp: Stamp) -> bool {
        self.graph.events[stamp].source().is_some()
            && self.graph.newer_writes(stamp).iter().any(|&write| write < stamp)
    }
}
