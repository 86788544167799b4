//! Finds spin loops, which would make the search endless.
//!
//! A failed round of a loop that only reads changes nothing, so the thread is stopped after it.
//! A later write revisits that round, and so lets the thread through. GenMC proves such loops
//! pure by reading their code (Kokologiannakis and others, "Dynamic partial order reductions for
//! spinloops", FMCAD 2021). Native code cannot be read, and "spin 100 times, then park" looks
//! endless at first. So a loop is *probed*: the thread is given the same answers for many rounds.
//!
//! Others can see the rounds of a loop that writes, so there a few rounds are searched, and the
//! verdict names that bound.

use super::event::{Event, Kind, NOWHERE, Stamp};
use super::execution::Execution;
use super::halt::{Halt, Lesson, Step};
use crate::runtime::Site;
use crate::runtime::native::{Op, Outcome, Request, ThreadId};
use rustc_hash::FxHashSet;

/// The most events in one round of a loop that is recognised.
const LONGEST_ROUND: usize = 64;
/// After three equal rounds, no acquire or fence in the loop can forbid a fourth.
const ROUNDS_TO_SUSPECT: usize = 3;
/// The length of a probe, the first time that a loop is met.
pub(super) const LONG_PROBE_ROUNDS: usize = 10_000;
/// The length of a probe of a loop that has passed a long one.
pub(super) const SHORT_PROBE_ROUNDS: usize = 128;
/// A thread is examined for a loop that writes each time that it has this many more events.
const EVENTS_BETWEEN_EXAMINATIONS: usize = 4 * LONGEST_ROUND;
/// The default for the rounds searched of a loop that writes.
pub(super) const WRITING_ROUNDS: usize = 2;

/// What is the same in each round of a loop that writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Beat {
    site: Site,
    writes: bool,
    precedes_hint: bool,
}

impl Beat {
    fn of(event: &Event) -> Self {
        Self { site: event.site, writes: event.is_write(), precedes_hint: event.precedes_hint }
    }
}

/// A long loop that writes.
#[derive(Clone, Debug)]
pub(super) struct Loop {
    thread: ThreadId,
    round: Vec<Beat>,
    is_endless: bool,
}

/// The reading loops that have passed a long probe, by thread, first event and place.
pub(super) type ProbedLoops = FxHashSet<(ThreadId, usize, Site)>;

impl Execution<'_> {
    /// Stops the thread if it is about to go round a spin loop again. Needless rounds are taken
    /// back out of the graph, as far down as the stamp `fresh`.
    #[inline(always)]
    pub fn stop_if_spinning(&mut self, thread: ThreadId, fresh: Stamp) -> Step<bool> {
        let live = &self.threads[thread];
        let cannot_repeat = matches!(live.request.op, Op::Spawn | Op::Join(_) | Op::Finish);
        if cannot_repeat || live.done < 2 || !live.ahead.is_empty() {
            return Ok(false);
        }
        self.look_for_spin(thread, fresh)
    }

    fn look_for_spin(&mut self, thread: ThreadId, fresh: Stamp) -> Step<bool> {
        if let Some(period) = self.reading_period(thread) {
            return Ok(self.stop_reading_spin(thread, period, fresh));
        }
        if !self.lessons.loops.is_empty() && self.stop_writing_spin(thread) {
            return Ok(true);
        }
        // An update adds two events at once, and so may step over the multiple.
        let done = self.threads[thread].done;
        if done >= EVENTS_BETWEEN_EXAMINATIONS && done % EVENTS_BETWEEN_EXAMINATIONS < 2 {
            self.look_for_writing_loop(thread)?;
        }
        Ok(false)
    }

    /// The thread's event that lies `distance` before its next one.
    #[inline]
    fn back(&self, thread: ThreadId, distance: usize) -> &Event {
        &self.graph.events[self.graph.threads[thread].events[self.threads[thread].done - distance]]
    }

    /// Whether the thread's last `length` events repeat with this period, and its request too.
    fn repeats(
        &self,
        thread: ThreadId,
        period: usize,
        length: usize,
        is_same: impl Fn(&Event, &Event) -> bool,
    ) -> bool {
        length <= self.threads[thread].done
            && self.asks_again(&self.threads[thread].request, self.back(thread, period))
            && (1..=length - period).all(|distance| {
                is_same(self.back(thread, distance), self.back(thread, distance + period))
            })
    }

    fn asks_again(&self, request: &Request, event: &Event) -> bool {
        let is_there = |object| self.known_location(object) == Some(event.location);
        let is_same_op = match (request.op, event.kind) {
            (Op::Read(variable, _), Kind::Read { .. }) => is_there(variable.object),
            (Op::Store { variable, .. }, Kind::Write { is_update: false, .. }) => {
                is_there(variable.object)
            }
            (Op::Fence(_), Kind::Fence) | (Op::Choose(_) | Op::Deviate(_), Kind::Choice(_)) => true,
            _ => false,
        };
        is_same_op && request.site == event.site
    }

    #[inline]
    fn reading_period(&self, thread: ThreadId) -> Option<usize> {
        let most = self.threads[thread].done.min(ROUNDS_TO_SUSPECT * LONGEST_ROUND);
        let idle = (1..=most).take_while(|&distance| is_idle(self.back(thread, distance))).count();
        let is_same =
            |one: &Event, other: &Event| is_same_beat(one, other) && one.source() == other.source();
        (1..=idle / ROUNDS_TO_SUSPECT)
            .find(|&period| self.repeats(thread, period, ROUNDS_TO_SUSPECT * period, is_same))
    }

    fn stop_reading_spin(&mut self, thread: ThreadId, period: usize, fresh: Stamp) -> bool {
        let start = self.threads[thread].done - ROUNDS_TO_SUSPECT * period;
        let key = (thread, start, self.threads[thread].request.site);
        let has_hint = (1..=period).any(|distance| self.back(thread, distance).precedes_hint);
        let is_known = has_hint && self.settings.trusts_hints || self.probed_loops.contains(&key);
        if !self.probe(
            thread,
            period,
            if is_known { SHORT_PROBE_ROUNDS } else { LONG_PROBE_ROUNDS },
        ) {
            return false;
        }
        self.probed_loops.insert(key);
        // Without a hint, the first round may be a read before the loop, through the same function.
        let kept_rounds = self.settings.spin_rounds.unwrap_or(if has_hint { 1 } else { 2 });
        for _ in kept_rounds..ROUNDS_TO_SUSPECT {
            let length = self.graph.len() - period;
            if length < fresh || self.graph.events[length..].iter().any(|it| it.thread != thread) {
                break;
            }
            self.graph.truncate(length);
            self.threads[thread].done -= period;
        }
        self.plain.rewind(thread, self.threads[thread].done);
        self.coverage.has_reading_spins = true;
        self.mark_spinning(thread, period);
        true
    }

    /// Has a thread that is stopped in a reading loop spin on, and forgets the rounds, so that their
    /// number need not be the same each time. True if it leaves the loop.
    pub fn spin_through(&mut self, thread: ThreadId, rounds: usize) -> bool {
        let period = self.back(thread, 1).spin_period.into();
        let only_reads = (1..=period).all(|distance| is_idle(self.back(thread, distance)));
        only_reads && (0..rounds).any(|_| !self.probe(thread, period, 1))
    }

    /// In a replay, a reading loop that was overrun has yet to be left. It has had no probe, and
    /// if it goes by real time it may now take more rounds.
    #[cold]
    pub fn catch_up_with_overrun(&mut self, thread: ThreadId) {
        if self.threads[thread].ahead.is_empty() {
            self.spin_through(thread, 100 * LONG_PROBE_ROUNDS);
        }
    }

    pub fn mark_spinning(&mut self, thread: ThreadId, period: usize) {
        let last = *self.graph.threads[thread].events.last().expect("it has gone round");
        self.graph.events[last].spin_period = period as u8;
    }

    fn stop_writing_spin(&mut self, thread: ThreadId) -> bool {
        let rounds = self.settings.spin_rounds.unwrap_or(0).max(WRITING_ROUNDS);
        let mut loops = self.lessons.loops.iter().filter(|it| it.is_endless);
        let Some(found) = loops.find(|it| self.is_in_loop(thread, it, rounds)) else {
            return false;
        };
        self.coverage.has_writing_spins = true;
        self.mark_spinning(thread, found.round.len());
        true
    }

    fn is_in_loop(&self, thread: ThreadId, known: &Loop, rounds: usize) -> bool {
        let period = known.round.len();
        let fits = |shift: usize| {
            let beat = |index: usize| Beat::of(self.back(thread, period - index));
            (0..period).all(|index| beat(index) == known.round[(index + shift) % period])
        };
        known.thread == thread
            && self.repeats(thread, period, rounds * period, is_same_beat)
            && (0..period).any(fits)
    }

    #[cold]
    fn look_for_writing_loop(&mut self, thread: ThreadId) -> Step {
        let length = ROUNDS_TO_SUSPECT * LONGEST_ROUND;
        let period = (1..=LONGEST_ROUND).find(|&it| self.repeats(thread, it, length, is_same_beat));
        let Some(period) = period else { return Ok(()) };
        let round: Vec<Beat> =
            (1..=period).rev().map(|it| Beat::of(self.back(thread, it))).collect();
        let is_known =
            self.lessons.loops.iter().any(|it| self.is_in_loop(thread, it, WRITING_ROUNDS));
        if is_known || !round.iter().any(|beat| beat.writes) {
            return Ok(());
        }
        // The probe's writes reach no graph, so this run cannot go on whatever it finds.
        let is_endless = self.probe(thread, period, LONG_PROBE_ROUNDS);
        Err(Box::new(Halt::Learned(Lesson::Loop(Loop { thread, round, is_endless }))))
    }

    /// Whether the thread goes on repeating its last `period` events for so many rounds. If it
    /// does, it stands where it stood. If not, the requests that it has made are kept in `ahead`,
    /// and must get the same answers: the oldest value allowed, and 0 for a choice.
    pub fn probe(&mut self, thread: ThreadId, period: usize, rounds: usize) -> bool {
        let accesses = self.probed_accesses(thread, period);
        let first = *self.back(thread, period);
        let mut request = self.threads[thread].request;
        let mut next = 0;
        let mut round = 0;
        // Requests that are not compared must not keep the probe going for ever.
        for _ in 0..rounds * LONGEST_ROUND * ROUNDS_TO_SUSPECT {
            let mut answer = 0;
            match request.op {
                Op::Read(..) | Op::Store { .. } => {
                    let Some(access) = accesses.get(next) else { return false };
                    answer = access.event.value.wrapping_add(access.drift.wrapping_mul(round + 1));
                    if !self.asks_again(&request, &access.event)
                        || !access.ends_alike(&request, answer)
                    {
                        return false;
                    }
                    next += 1;
                }
                Op::Fence(_) | Op::Choose(_) | Op::Deviate(_) => {}
                Op::Access { .. } | Op::Reach(..) | Op::Allocate(_) | Op::Free(_) => {}
                Op::Pass(_) => {}
                // A loop that looks at the clock writes it. Any other must get the true answer.
                Op::TimePassed if !accesses.iter().all(|it| is_idle(&it.event)) => {}
                _ => return false,
            }
            self.program.resume(thread, answer, &mut request);
            self.threads[thread].ahead.push_back(request);
            if next == accesses.len() && self.asks_again(&request, &first) {
                next = 0;
                round += 1;
                if round == rounds as u64 {
                    self.threads[thread].request = request;
                    self.threads[thread].ahead.clear();
                    return true;
                }
            }
        }
        false
    }

    fn probed_accesses(&self, thread: ThreadId, period: usize) -> Vec<ProbedAccess> {
        let access = |distance: usize| {
            let event = *self.back(thread, distance);
            let has_earlier = distance + period <= self.threads[thread].done;
            let earlier = has_earlier.then(|| self.back(thread, distance + period));
            let round_before = earlier.filter(|earlier| is_same_beat(earlier, &event));
            let drift = round_before.map_or(0, |earlier| event.value.wrapping_sub(earlier.value));
            (event.location != NOWHERE && !event.is_update())
                .then_some(ProbedAccess { event, drift })
        };
        (1..=period).rev().filter_map(access).collect()
    }
}

struct ProbedAccess {
    event: Event,
    /// How much its value grew in the last round, as a count of tries does.
    drift: u64,
}

impl ProbedAccess {
    fn ends_alike(&self, request: &Request, found: u64) -> bool {
        let (Op::Read(_, read), Kind::Read { outcome, .. }) = (request.op, self.event.kind) else {
            return true;
        };
        std::mem::discriminant(&read.outcome(found)) == std::mem::discriminant(&outcome)
    }
}

/// Whether the event leaves no trace that another thread could see.
#[inline]
fn is_idle(event: &Event) -> bool {
    match event.kind {
        Kind::Read { outcome, .. } => outcome == Outcome::Keep,
        Kind::Choice(_) => event.value == 0,
        Kind::Fence => true,
        _ => false,
    }
}

fn is_same_beat(one: &Event, other: &Event) -> bool {
    one.location == other.location && Beat::of(one) == Beat::of(other)
}
