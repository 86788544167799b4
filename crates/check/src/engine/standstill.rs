//! Judges an execution in which no thread can run.
//!
//! A thread that waits on an old value would see the new one in the end. Such a run is *stale*
//! and is dropped: another run has the thread read the new value at once. No other run
//! covers one in which time must pass, or a loop that writes must go on, so those are continued.

use super::event::{Event, Kind, Location, NOWHERE, Position, Stamp};
use super::execution::Execution;
use super::halt::{Step, Violation};
use super::spin::LONG_PROBE_ROUNDS;
use super::steps::Status;
use super::writing_loops::OVERRUNS_PROBED;
use crate::native::{Op, ThreadId, Waiting};

/// Loops that write are taken to be endless once they have made this many events by themselves.
const MOST_FRUITLESS_EVENTS: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standstill {
    /// Every thread has ended.
    Over,
    Stale,
    /// A timed wait has expired or a loop overruns its bound, and the execution goes on.
    Broken,
}

impl Execution<'_> {
    pub fn judge_standstill(&mut self) -> Step<Standstill> {
        if self.all_have_ended() {
            self.check_panics()?;
            self.plain.check_leaks()?;
            self.coverage.executions += 1;
            return Ok(Standstill::Over);
        }
        let rounds = self.last_rounds();
        if self.is_stale(&rounds) {
            return Ok(Standstill::Stale);
        }
        if let Some(thread) = self.next_to_expire() {
            return self.expire(thread);
        }
        // A panic is the likely reason why others wait.
        self.check_panics()?;
        if self.may_get_out(&rounds) && !self.is_livelock_in_a_probe(&rounds)? {
            return self.overrun();
        }
        if let Some(thread) = self.spinner_that_gives_up() {
            self.release(thread, Kind::Overrun)?;
            self.retry_all_but(None)?;
            return Ok(Standstill::Broken);
        }
        let spins = self.graph.thread_ids().any(|thread| self.status(thread) == Status::Spinning);
        Err(if spins { Violation::Livelock } else { Violation::Deadlock }.into())
    }

    pub fn all_have_ended(&self) -> bool {
        self.graph.thread_ids().all(|thread| self.status(thread) == Status::Gone)
    }

    fn check_panics(&self) -> Step {
        let is_unheard = |&thread: &ThreadId| {
            matches!(self.threads[thread].request.op, Op::Panic) && !self.threads[thread].is_joined
        };
        match self.graph.thread_ids().find(is_unheard) {
            Some(thread) if !self.settings.allows_thread_panics => Err(self.failure(thread)),
            _ => Ok(()),
        }
    }

    /// The last round of a thread that is spinning. Empty for any other.
    pub fn last_round(&self, thread: ThreadId) -> &[Stamp] {
        let period = self.graph.last_event(thread).map_or(0, |last| last.spin_period);
        let events = &self.graph.threads[thread].events;
        &events[events.len() - usize::from(period)..]
    }

    pub fn last_rounds(&self) -> Vec<Stamp> {
        self.graph.thread_ids().flat_map(|it| self.last_round(it)).copied().collect()
    }

    /// The position of the value that `rounds` have found at `location`.
    fn base(&self, rounds: &[Stamp], location: Location) -> Position {
        let writes = &self.graph.locations[location].writes;
        writes.iter().rposition(|write| !rounds.contains(write)).map_or(0, |index| index + 1)
    }

    /// The writes that come after what an access of `rounds` has seen, and before those rounds' own.
    fn missed_writes(&self, rounds: &[Stamp], access: Stamp) -> impl Iterator<Item = Stamp> {
        let location = self.graph.events[access].location;
        let later = self.graph.position_seen(access) + 1..=self.base(rounds, location);
        later.map(move |position| self.graph.write_at(location, position))
    }

    /// False if the last rounds of all spinning threads have missed only each other's writes and
    /// those that they led to, and none of their own would let a blocked thread through.
    fn is_stale(&self, rounds: &[Stamp]) -> bool {
        let graph = &self.graph;
        let is_fresh = |&stamp: &Stamp| match graph.events[stamp] {
            // A free choice, made for ever, also goes the other way.
            Event { location: NOWHERE, kind, .. } => !matches!(kind, Kind::Choice(None)),
            // No other run has the round see a write that it has led to.
            _ => self.missed_writes(rounds, stamp).all(|write| graph.causes(stamp, write)),
        };
        let stays_blocked = |event: &Event| {
            let Kind::Read { read, source, .. } = &event.kind else { return true };
            let last = graph.last_position(event.location);
            let mut passed = self.base(rounds, event.location)..last;
            graph.position(*source) == last
                && passed.all(|position| self.blocks_on(read, event.location, position))
        };
        let last_events = graph.thread_ids().filter_map(|thread| graph.last_event(thread));
        !(last_events.filter(|it| it.is_blocked()).all(stays_blocked)
            && rounds.iter().all(is_fresh))
    }

    /// Whether a loop that writes must be run on. Its probe did not see what others have done since,
    /// such as filling a queue behind a lock. One that leaves memory as it found it is a livelock
    /// after many rounds. Any other is run up to the limit of operations.
    fn may_get_out(&self, rounds: &[Stamp]) -> bool {
        let graph = &self.graph;
        // A script ends where the loops began that the search has found to be endless.
        if !self.have_an_effect(rounds) || self.follows_script {
            return false;
        }
        let enough = MOST_FRUITLESS_EVENTS.min(self.settings.max_operations / 2);
        let is_endless = || {
            graph.len() > enough
                && self.first_fruitless_overrun().is_some_and(|it| graph.len() - it > enough)
        };
        self.change_memory(rounds) || !is_endless()
    }

    pub fn have_an_effect(&self, rounds: &[Stamp]) -> bool {
        rounds.iter().any(|&it| self.graph.events[it].has_an_effect())
    }

    fn writes_of(&self, rounds: &[Stamp]) -> impl Iterator<Item = &Event> {
        rounds.iter().map(|&it| &self.graph.events[it]).filter(|it| it.is_write())
    }

    fn change_memory(&self, rounds: &[Stamp]) -> bool {
        let graph = &self.graph;
        let mut lasting = self.writes_of(rounds).filter(|write| !self.is_on_a_new_object(write));
        lasting.any(|&Event { location, .. }| {
            let last = graph.last_position(location);
            graph.value_at(location, self.base(rounds, location)) != graph.value_at(location, last)
        })
    }

    /// Whether the spinning threads can go on together and change nothing. That is quicker to see
    /// than fruitless overruns, and takes in threads that each get out when they run alone.
    fn is_livelock_in_a_probe(&mut self, rounds: &[Stamp]) -> Step<bool> {
        if !self.can_be_probed_together(rounds) || self.change_memory(rounds) {
            return Ok(false);
        }
        self.go_on_together(rounds)
    }

    pub fn can_be_probed_together(&self, rounds: &[Stamp]) -> bool {
        let graph = &self.graph;
        let mut accesses = rounds.iter().filter(|&&it| graph.events[it].location != NOWHERE);
        let has_missed_a_write = accesses.any(|&it| self.missed_writes(rounds, it).count() > 0);
        // A probe cannot tell whether its writes would let a blocked thread through.
        let may_wake_a_thread =
            graph.thread_ids().filter_map(|it| graph.last_event(it)).any(|last| {
                last.is_blocked() && self.writes_of(rounds).any(|it| it.location == last.location)
            });
        let has_overrun_often = self.threads.iter().any(|it| it.overruns >= OVERRUNS_PROBED);
        !(has_missed_a_write || may_wake_a_thread || has_overrun_often)
    }

    /// The first overrun after which threads have only gone round the loops that they are in now.
    pub fn first_fruitless_overrun(&self) -> Option<Stamp> {
        let events = &self.graph.events;
        let rounds = self.last_rounds();
        let is_in_a_loop = |event: &Event| {
            let is_alike = |other: &Event| other.site == event.site && other.thread == event.thread;
            event.ends_standstill() || rounds.iter().any(|&it| is_alike(&events[it]))
        };
        let start = events.iter().rposition(|event| !is_in_a_loop(event)).map_or(0, |it| it + 1);
        let begins_overrun = |&stamp: &Stamp| {
            matches!(events[stamp].kind, Kind::Overrun) && !events[stamp - 1].ends_standstill()
        };
        (start..events.len()).find(begins_overrun)
    }

    /// A short probe is too little to call a loop a livelock: it may have a limit in this run alone.
    fn spinner_that_gives_up(&mut self) -> Option<ThreadId> {
        (0..self.graph.threads.len()).find(|&thread| {
            !self.follows_script
                && self.status(thread) == Status::Spinning
                && self.spin_through(thread, LONG_PROBE_ROUNDS)
        })
    }

    fn overrun(&mut self) -> Step<Standstill> {
        for thread in 0..self.graph.threads.len() {
            if self.have_an_effect(self.last_round(thread)) {
                self.release(thread, Kind::Overrun)?;
            }
        }
        self.retry_all_but(None)?;
        Ok(Standstill::Broken)
    }

    pub fn is_in_timed_wait(&self, thread: ThreadId) -> bool {
        self.status(thread) == Status::Blocked
            && matches!(self.threads[thread].request.op, Op::Read(_, read) if read.waiting == Waiting::Timed)
    }

    /// Timed waiters take turns, so that one that polls cannot keep another from its time-out.
    fn next_to_expire(&self) -> Option<ThreadId> {
        let waiters = self.graph.thread_ids().filter(|&thread| self.is_in_timed_wait(thread));
        waiters.min_by_key(|&thread| self.expiries(thread))
    }

    fn expiries(&self, thread: ThreadId) -> usize {
        let events = self.graph.threads[thread].events.iter();
        events.filter(|&&stamp| matches!(self.graph.events[stamp].kind, Kind::Expiry)).count()
    }

    fn expire(&mut self, waiter: ThreadId) -> Step<Standstill> {
        // No revisit reaches back past an expiry, so the others must read again to be woken.
        self.retry_all_but(Some(waiter))?;
        self.release(waiter, Kind::Expiry)?;
        Ok(Standstill::Broken)
    }

    pub fn retry_all_but(&mut self, exception: Option<ThreadId>) -> Step {
        for thread in 0..self.graph.threads.len() {
            let is_stuck = matches!(self.status(thread), Status::Blocked | Status::Spinning);
            if is_stuck && Some(thread) != exception {
                self.release(thread, Kind::Retry)?;
            }
        }
        Ok(())
    }
}
