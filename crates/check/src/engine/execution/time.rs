//! Virtual time.
//!
//! Each thread has a time of its own, which is never behind that of its causes. A sleep or a
//! time-out moves it on and orders nothing, since any other thread may have been held up as long.
//! If the settings limit that delay, a timer beyond the thread's *horizon* must wait for an
//! *expiry*, which comes when no thread can run.

use super::{Execution, Live, Logged, Status};
use crate::engine::bounds::budget_of;
use crate::engine::graph::{Event, Graph, Kind, Stamp};
use crate::engine::halt::Step;
use crate::program::{Deviation, MUST_SLEEP, Op, Request, ThreadId, Waiting};
use std::ops::Range;
use std::time::Duration;

/// The horizon where any delay is possible, which is some centuries away.
const UNLIMITED_NANOS: u64 = u64::MAX / 2;
/// How long a thread may be held up before a look at the clock. It is meant to outlast any deadline.
const YEAR_NANOS: u64 = 365 * 24 * 60 * 60 * 1_000_000_000;
/// What passes at each look at the clock, where delays are unlimited and where they are not.
const LONG_TICK_NANOS: u64 = 1_000_000;
const SHORT_TICK_NANOS: u64 = 100;

/// So that a loop which waits for a deadline comes to it, a tick doubles after each so many looks
/// with no write between, and after each so many of any kind. It stops at about a quarter of an hour.
const IDLE_LOOKS_IN_A_DOUBLING: u32 = 64;
const LOOKS_IN_A_DOUBLING: u32 = 1 << 14;
const LONGEST_TICK_NANOS: u64 = 1 << 40;
/// How far ticks may take a thread past its horizon, before it must let the others catch up.
const TICKS_PAST_THE_HORIZON_NANOS: u64 = 1_000_000;

const CLOCK_JUMPS: u64 = 1;
pub const CLOCK_STANDS: u64 = 2;
/// With these choices the thread is held up for a microsecond, or two, four and so on. Only random runs make them.
pub const CLOCK_LAGS: Range<u64> = 3..48;

/// In nanoseconds since the execution began.
#[derive(Clone, Copy)]
pub struct Time {
    pub now: u64,
    /// The latest time that the thread may come to while others can still run.
    pub horizon: u64,
}

/// How often a thread has looked at the clock.
#[derive(Clone, Copy, Default)]
pub(super) struct Looks {
    all: u32,
    pub since_a_write: u32,
}

pub(super) struct Timeline {
    max_delay: Option<u64>,
    /// Until a thread uses time, nothing needs to be kept.
    pub is_in_use: bool,
    of_events: Vec<Time>,
    last_expiry: u64,
    /// The highest choice of any look at the clock.
    oddest_look: u64,
    longest_lag: (u64, ThreadId),
}

impl Timeline {
    pub fn new(max_delay: Option<Duration>) -> Self {
        let max_delay = max_delay.map(|it| it.as_nanos().min(UNLIMITED_NANOS.into()) as u64);
        Self {
            max_delay,
            is_in_use: false,
            of_events: Vec::new(),
            last_expiry: 0,
            oddest_look: 0,
            longest_lag: (0, 0),
        }
    }

    pub fn clear(&mut self) {
        self.is_in_use = false;
        self.of_events.clear();
        self.last_expiry = 0;
        self.oddest_look = 0;
        self.longest_lag = (0, 0);
    }

    pub fn start(&self) -> Time {
        self.at(0)
    }

    fn at(&self, now: u64) -> Time {
        Time { now, horizon: self.max_delay.map_or(UNLIMITED_NANOS, |it| now.saturating_add(it)) }
    }
}

impl Time {
    fn catch_up_with(&mut self, other: Time) {
        self.now = self.now.max(other.now);
        self.horizon = self.horizon.max(other.horizon);
    }
}

/// The write that a read comes after, although its thread could have gone on before it.
fn overtaking_write(graph: &Graph, event: &Event, request: &Request) -> Option<Stamp> {
    let Kind::Read { read, source, .. } = event.kind else { return None };
    match read.waiting {
        Waiting::Never if !request.follows_hint => Some(source),
        // The source is an unlock, and this is its lock.
        Waiting::ForMutex => {
            Some(graph.write_at(event.location, graph.position(source).checked_sub(1)?))
        }
        _ => None,
    }
}

impl Execution<'_> {
    /// In a run that is told: the longest that a thread must have been held up, to read what it has.
    pub fn longest_lag(&self) -> (u64, ThreadId) {
        self.timeline.longest_lag
    }

    /// Brings the time of an event's thread up to that of what the event waits for.
    pub(super) fn keep_time(&mut self, stamp: Stamp) {
        let event = &self.graph.events[stamp];
        let start = self.timeline.start();
        let times = &mut self.timeline.of_events;
        if times.len() <= stamp {
            times.resize(self.graph.len(), start);
        }
        let Live { time, looks, request, .. } = &mut self.threads[event.thread];
        if self.log.is_some() {
            let overtaking =
                overtaking_write(&self.graph, event, request).and_then(|it| times.get(it));
            let lag = overtaking.map_or(0, |it| it.now.saturating_sub(time.now));
            self.timeline.longest_lag = self.timeline.longest_lag.max((lag, event.thread));
        }
        if event.is_write() {
            looks.since_a_write = 0;
        }
        if let Some(&input) = self.graph.input_of(event).and_then(|it| times.get(it)) {
            time.catch_up_with(input);
        }
        times[stamp] = *time;
    }

    pub(super) fn set_deadline(&mut self, thread: ThreadId, deadline: u64) {
        self.timeline.is_in_use = true;
        self.threads[thread].deadline = deadline;
    }

    /// Whether the thread's deadline may come while others can still run.
    pub fn has_near_deadline(&self, thread: ThreadId) -> bool {
        self.threads[thread].deadline <= self.threads[thread].time.horizon
    }

    /// False if the sleep must wait for an expiry.
    pub(super) fn sleep_at_once(&mut self, thread: ThreadId) -> bool {
        let is_near = self.has_near_deadline(thread);
        if is_near {
            self.log_sleep(thread);
            self.reach_deadline(thread);
        }
        is_near
    }

    fn log_sleep(&mut self, thread: ThreadId) {
        let live = &self.threads[thread];
        if let Some(log) = &mut self.log {
            let nanos = live.deadline.saturating_sub(live.time.now);
            log.push(Logged::Sleep { thread, place: live.request.place, nanos });
        }
    }

    fn reach_deadline(&mut self, thread: ThreadId) {
        let live = &mut self.threads[thread];
        live.time.now = live.time.now.max(live.deadline);
    }

    /// Whether the thread has a choice here. If only its budget denies it one, that is a cut.
    pub(super) fn may_deviate(&mut self, thread: ThreadId, deviation: Deviation) -> bool {
        let live = &self.threads[thread];
        let is_possible = match deviation {
            Deviation::TimeOut => self.has_near_deadline(thread),
            Deviation::Clock => live.time.now < live.time.horizon,
            Deviation::SpuriousWake | Deviation::WeakFailure => true,
        };
        let budget = budget_of(deviation);
        let is_spent = live.deviations[budget] >= self.deviations[budget];
        self.coverage.cuts.deviations[budget] |= is_possible && is_spent;
        is_possible && !is_spent
    }

    /// How many values the choice of a deviation has.
    pub(super) fn options_of(&self, deviation: Deviation) -> u32 {
        // Where delays are real ones, so is the clock, which counts nanoseconds.
        if deviation == Deviation::Clock && self.timeline.max_delay.is_none() { 3 } else { 2 }
    }

    /// Those of the thread's [`options`](Self::options) that a search tries. While time-outs have their
    /// least bound, a clock that stands is the only odd look of its execution.
    #[inline]
    pub fn searched_options(&mut self, thread: ThreadId) -> u32 {
        const BUDGET: usize = budget_of(Deviation::Clock);
        let options = self.options(thread);
        let is_narrowed = options > CLOCK_STANDS as u32
            && matches!(self.threads[thread].request.op, Op::Deviate(Deviation::Clock))
            && (self.settings.deviations[BUDGET], self.deviations[BUDGET]) == (None, 1)
            && self.timeline.oddest_look > 0;
        self.coverage.cuts.deviations[BUDGET] |= is_narrowed;
        match self.timeline.oddest_look {
            _ if !is_narrowed => options,
            CLOCK_JUMPS => CLOCK_STANDS as u32,
            _ => 1,
        }
    }

    /// Takes the value of a deviation's choice, and gives the thread's answer.
    pub(super) fn deviate(&mut self, thread: ThreadId, deviation: Deviation, value: u64) -> u64 {
        self.threads[thread].deviations[budget_of(deviation)] += u32::from(value != 0);
        match deviation {
            Deviation::TimeOut if value != 0 => self.reach_deadline(thread),
            Deviation::Clock => return self.look_at_the_clock(thread, value),
            _ => {}
        }
        value
    }

    fn look_at_the_clock(&mut self, thread: ThreadId, choice: u64) -> u64 {
        self.timeline.is_in_use = true;
        self.timeline.oddest_look = self.timeline.oddest_look.max(choice);
        let Live { time, looks, deadline, .. } = &mut self.threads[thread];
        *looks = Looks { all: looks.all + 1, since_a_write: looks.since_a_write + 1 };
        let doublings =
            looks.all / LOOKS_IN_A_DOUBLING + looks.since_a_write / IDLE_LOOKS_IN_A_DOUBLING;
        let first_tick =
            if self.timeline.max_delay.is_some() { SHORT_TICK_NANOS } else { LONG_TICK_NANOS };
        let passed = match choice {
            CLOCK_JUMPS => YEAR_NANOS.min(time.horizon - time.now),
            CLOCK_STANDS => 0,
            _ if CLOCK_LAGS.contains(&choice) => {
                (1_000 << (choice - CLOCK_LAGS.start)).min(time.horizon - time.now)
            }
            _ => (first_tick << doublings.min(40)).min(LONGEST_TICK_NANOS),
        };
        if time.now.saturating_add(passed)
            > time.horizon.saturating_add(TICKS_PAST_THE_HORIZON_NANOS)
        {
            *deadline = time.now.saturating_add(passed);
            return MUST_SLEEP;
        }
        time.now = time.now.saturating_add(passed);
        time.now
    }

    /// Whether the thread waits, and time will end that.
    pub fn has_timer(&self, thread: ThreadId) -> bool {
        match self.status(thread) {
            Status::Asleep | Status::WouldBlock(Waiting::Timed) => true,
            Status::Blocked | Status::Selecting => self.is_timed(thread),
            _ => false,
        }
    }

    fn is_timed(&self, thread: ThreadId) -> bool {
        match self.threads[thread].request.op {
            Op::Read(_, read) => read.waiting == Waiting::Timed,
            Op::Select { is_timed, .. } => is_timed,
            op => matches!(op, Op::Sleep),
        }
    }

    /// The thread whose timer fires next. Where any delay is possible timers take turns, so that
    /// one that polls cannot keep another waiting.
    pub fn next_timer(&self) -> Option<ThreadId> {
        let takes_turns = self.timeline.max_delay.is_none();
        self.graph.thread_ids().filter(|&it| self.has_timer(it)).min_by_key(|&thread| {
            let live = &self.threads[thread];
            let is_near = takes_turns && self.has_near_deadline(thread);
            (!is_near, if is_near { live.expiries } else { 0 }, live.deadline)
        })
    }

    /// The time from the last expiry to the thread's deadline.
    pub fn nanos_until_expiry(&self, thread: ThreadId) -> u64 {
        self.threads[thread].deadline.saturating_sub(self.timeline.last_expiry)
    }

    /// Lets time pass until the thread's timer fires. No revisit reaches back past that, so all who
    /// wait try again. So do those whose timers come within their horizon.
    pub fn expire(&mut self, thread: ThreadId) -> Step {
        self.release(thread, Kind::Expiry)?;
        for other in (0..self.threads.len()).filter(|&it| it != thread) {
            let is_waiting = matches!(self.status(other), Status::Blocked | Status::Spinning);
            if is_waiting || self.has_timer(other) && self.comes_near(other) {
                self.release(other, Kind::Retry)?;
            }
        }
        Ok(())
    }

    /// Whether the last expiry has brought the thread's deadline within the horizon.
    fn comes_near(&self, thread: ThreadId) -> bool {
        let horizon = self.timeline.at(self.timeline.last_expiry).horizon;
        !self.has_near_deadline(thread) && self.threads[thread].deadline <= horizon
    }

    /// Whether an expiry takes so long that every earlier write can be seen after it.
    pub(super) fn settles_memory(&self, thread: ThreadId) -> bool {
        self.timeline.max_delay.is_some() && !self.has_near_deadline(thread)
    }

    /// Performs a retry or an expiry. False if the thread keeps to its request.
    pub(super) fn end_wait(&mut self, stamp: Stamp) -> bool {
        let thread = self.graph.events[stamp].thread;
        let is_expiry = matches!(self.graph.events[stamp].kind, Kind::Expiry);
        let comes_near = self.is_timed(thread) && self.comes_near(thread);
        if matches!(self.threads[thread].request.op, Op::Sleep) {
            self.log_sleep(thread);
        }
        let live = &mut self.threads[thread];
        if is_expiry {
            live.expiries += 1;
            self.timeline.last_expiry = self.timeline.last_expiry.max(live.deadline);
        }
        let mut time = self.timeline.at(self.timeline.last_expiry);
        match live.request.op {
            Op::Sleep => time.now = time.now.max(live.deadline),
            // It is not yet told of a time-out, so that it waits again, with the choice of one.
            _ if comes_near && !is_expiry => time.now = time.now.min(live.deadline - 1),
            _ => {}
        }
        live.time.catch_up_with(time);
        is_expiry || comes_near || matches!(live.request.op, Op::Spin(_))
    }
}
