//! Runs an execution on without searching: threads take turns, and read the latest values.
//!
//! A turn lasts until the thread comes to a place for the second time. So a loop makes one round in
//! each turn, from wherever it stood at first, and a run that never ends soon repeats itself.

use super::execution::{Execution, Status};
use super::graph::{Event, Kind};
use super::halt::Step;
use super::settings::LIVELOCK_OPERATIONS;
use crate::program::{Op, Place, ThreadId};

const LONGEST_TURN: usize = 64;
/// While threads keep running, a timer fires as if each operation took this long,
const NANOS_IN_AN_OPERATION: u64 = 1_000;
/// but no sooner or later than after so many.
const OPERATIONS_BEFORE_AN_EXPIRY: (u64, u64) = (1_000, LIVELOCK_OPERATIONS / 4);
/// A program that has started so many threads is taken to do that for ever.
pub const ENDLESS_THREADS: usize = 1_000;
/// How long other threads may run on while the first is ending the process.
pub const OPERATIONS_AFTER_EXIT: u64 = 200;

/// Why [`Execution::run_fairly`] has returned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    Over,
    AsAsked,
    /// The run has reached the limit of operations.
    Endless,
}

#[derive(Default)]
struct Turns {
    count: u64,
    /// For each thread, the number of its last turn.
    last: Vec<u64>,
    thread: ThreadId,
    /// What the thread has done in this turn, with whether that was a store.
    places: Vec<(Place, bool)>,
}

impl Execution<'_> {
    pub fn run_fairly(&mut self, must_pause: impl Fn(&Self) -> bool) -> Step<Pause> {
        let mut limit = match self.settings.allows_endless_runs {
            true => self.settings.max_operations(),
            false => self.operations + self.settings.max_operations().max(LIVELOCK_OPERATIONS),
        };
        let mut turns = Turns::default();
        let mut last_expiry = self.operations;
        self.retry_waiters()?;
        while self.operations < limit {
            if self.has_exited() {
                limit = limit.min(self.operations + OPERATIONS_AFTER_EXIT);
            }
            if self.settings.allows_endless_runs && self.threads.len() >= ENDLESS_THREADS {
                break;
            }
            if must_pause(self) {
                self.retry_waiters()?;
                return Ok(Pause::AsAsked);
            }
            let waited = self.operations - last_expiry;
            let thread = self.next_in_turn(&mut turns);
            let may_expire = thread.is_none()
                || waited > 0 && waited.is_multiple_of(OPERATIONS_BEFORE_AN_EXPIRY.0);
            let timer = if may_expire && !self.has_exited() { self.next_timer() } else { None };
            match (thread, timer.filter(|&it| thread.is_none() || self.is_due(it, waited))) {
                (_, Some(timer)) => {
                    self.expire(timer)?;
                    last_expiry = self.operations;
                    turns.places.clear();
                }
                (Some(thread), None) => self.step_in_order(thread)?,
                (None, None) => return self.judge_standstill().map(|()| Pause::Over),
            }
        }
        if self.has_exited() {
            self.judge_standstill().map(|()| Pause::Over)
        } else {
            Ok(Pause::Endless)
        }
    }

    fn is_due(&self, timer: ThreadId, operations_waited: u64) -> bool {
        let (fewest, most) = OPERATIONS_BEFORE_AN_EXPIRY;
        operations_waited
            >= (self.nanos_until_expiry(timer) / NANOS_IN_AN_OPERATION).clamp(fewest, most)
    }

    /// Whether the thread can move on the latest values. None is blocked in the graph here.
    #[inline(always)]
    pub fn can_run(&self, thread: ThreadId) -> bool {
        match self.status(thread) {
            Status::Ready => true,
            Status::Spinning => self.waits_on_an_old_value(thread),
            _ => false,
        }
    }

    pub fn step_in_order(&mut self, thread: ThreadId) -> Step {
        if self.status(thread) == Status::Spinning {
            return self.release(thread, Kind::Retry);
        }
        let event = Event { is_fixed: true, ..self.next_event(thread) };
        self.step(event, self.usual_pick(&event))
    }

    fn next_in_turn(&self, turns: &mut Turns) -> Option<ThreadId> {
        let threads = self.threads.len();
        turns.last.resize(threads, 0);
        let doing = |thread: ThreadId| {
            let request = &self.threads[thread].request;
            (request.place, matches!(request.op, Op::Store { .. }))
        };
        // One that has been waiting for a lock at each of its turns gets it as soon as it is free.
        let is_overdue =
            |it: ThreadId| turns.last[it] + (threads as u64) < turns.count && self.can_run(it);
        let goes_on = !turns.places.is_empty()
            && turns.places.len() < LONGEST_TURN
            && self.can_run(turns.thread)
            && !turns.places.contains(&doing(turns.thread))
            && !(0..threads).any(is_overdue);
        if !goes_on {
            turns.thread =
                (0..threads).filter(|&it| self.can_run(it)).min_by_key(|&it| turns.last[it])?;
            turns.count += 1;
            turns.last[turns.thread] = turns.count;
            turns.places.clear();
        }
        turns.places.push(doing(turns.thread));
        Some(turns.thread)
    }
}
