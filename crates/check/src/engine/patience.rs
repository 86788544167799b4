//! Lets the thread of a new long loop run on alone, on the oldest values that it may read, since the
//! loop may give up in the end. No bound on rounds would reach the code that follows then.

use super::execution::{Execution, Status};
use super::graph::{Event, NOWHERE, Stamp};
use super::halt::Step;
use super::loops::{LongLoop, MOST_OBJECTS};
use crate::program::ThreadId;
use riffle_base::memory::resident_bytes;
use rustc_hash::FxHashSet;

/// How long a thread that may be waiting with a limit is left to reach it.
const PATIENCE_OPERATIONS: u64 = 1_100_000;
const PATIENCE_IN_A_TIMED_CHECK: u64 = 70_000;
/// That is cut short if the loop also fills this much memory.
const PATIENCE_BYTES: u64 = 1 << 30;

impl Execution<'_> {
    /// Sets the loop's length if it ends, and then gives the first event after it. Unless every run is
    /// to be finished, the run cannot go on from a loop that has not ended.
    pub fn wait_out(&mut self, found: &mut LongLoop) -> Step<Option<Stamp>> {
        let is_tried = self.lessons.loops.iter().any(|it| it.is_like(found) && it.length.is_none());
        let is_waiting = found.has_hints && self.settings.trusts_hints;
        if is_tried || is_waiting || self.makes_new_objects(found.thread) {
            return Ok(None);
        }
        let thread = found.thread;
        // Most never end, and that is seen far sooner without a graph.
        if !self.settings.finishes_every_run && !self.program.has_own_memory() {
            if self.is_patient_while(|it| Ok(it.step_unrecorded(thread)))? {
                return Ok(None);
            }
            self.end();
            self.replay()?;
        }
        let (mut last_round, mut exit) = (self.operations, None);
        self.seq_cst.is_frugal = true;
        let is_endless = self.is_patient_while(|execution| {
            let request = &execution.threads[thread].request;
            if found.begins_with(request) {
                (last_round, exit) = (execution.operations, None);
            } else if !found.has(request) {
                exit.get_or_insert(execution.graph.len());
            }
            let is_ready = execution.status(thread) == Status::Ready;
            if is_ready {
                execution.step_on_the_oldest(thread)?;
            }
            Ok(is_ready)
        });
        self.seq_cst.is_frugal = false;
        found.length = (!is_endless?).then_some(last_round);
        Ok(found.length.and(exit))
    }

    /// True if `step` never gives false.
    fn is_patient_while(&mut self, mut step: impl FnMut(&mut Self) -> Step<bool>) -> Step<bool> {
        let most_bytes = resident_bytes().unwrap_or(0) + PATIENCE_BYTES;
        let patience =
            if self.until.is_some() { PATIENCE_IN_A_TIMED_CHECK } else { PATIENCE_OPERATIONS };
        for made in 1..patience.min(self.settings.max_operations()) {
            if !step(self)? {
                return Ok(false);
            }
            if made % 1024 == 0 && (made.is_power_of_two() || made % 65_536 == 0) {
                self.budget.check()?;
                if resident_bytes() > Some(most_bytes) {
                    break;
                }
            }
        }
        Ok(true)
    }

    fn step_on_the_oldest(&mut self, thread: ThreadId) -> Step {
        let event = Event { is_fixed: true, ..self.next_event(thread) };
        let is_read = event.source().is_some();
        self.step(event, if is_read { self.picks(&event).start } else { self.usual_pick(&event) })
    }

    /// Whether the thread's loop keeps meeting new objects, as a producer does. It is not waiting.
    fn makes_new_objects(&self, thread: ThreadId) -> bool {
        let events = &self.graph.threads[thread].events;
        let locations = events[events.len() / 2..].iter().map(|&it| self.graph.events[it].location);
        locations.filter(|&it| it != NOWHERE).collect::<FxHashSet<_>>().len() > MOST_OBJECTS
    }
}
