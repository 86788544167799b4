//! Finds spin loops that only read, which would make the search endless.
//!
//! A failed round of a loop that only reads changes nothing, so the thread is stopped after it.
//! A later write revisits that round, and so lets the thread through. GenMC proves such loops
//! pure by reading their code (Kokologiannakis and others, "Dynamic partial order reductions for
//! spinloops", FMCAD 2021). Native code cannot be read, and "spin 100 times, then park" looks
//! endless at first. So a loop is *probed*: the thread is given the same answers for many rounds.

use super::event::{Beat, Event, Kind, NOWHERE, Stamp};
use super::execution::Execution;
use super::halt::Step;
use crate::native::{Op, Outcome, Request, ThreadId, Variable};
use riffle_base::Site;
use rustc_hash::FxHashSet;
use std::cell::OnceCell;

/// The most events in one round of a loop that is recognised.
pub(super) const LONGEST_ROUND: usize = 64;
/// After three equal rounds, no acquire or fence in the loop can forbid a fourth.
pub(super) const ROUNDS_TO_SUSPECT: usize = 3;
/// The length of a probe, the first time that a loop is met.
pub(super) const LONG_PROBE_ROUNDS: usize = 10_000;
/// The length of a probe of a loop that has passed a long one.
pub(super) const SHORT_PROBE_ROUNDS: usize = 128;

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
        self.look_for_writing_spin(thread)
    }

    /// The thread's event that lies `distance` before its next one.
    #[inline]
    pub fn back(&self, thread: ThreadId, distance: usize) -> &Event {
        &self.graph.events[self.graph.threads[thread].events[self.threads[thread].done - distance]]
    }

    /// Whether the thread's last `length` events repeat with this period.
    pub fn repeats(
        &self,
        thread: ThreadId,
        period: usize,
        length: usize,
        is_same: impl Fn(&Event, &Event) -> bool,
    ) -> bool {
        length <= self.threads[thread].done
            && (1..=length - period).all(|distance| {
                is_same(self.back(thread, distance), self.back(thread, distance + period))
            })
    }

    pub fn asks_again(&self, request: &Request, event: &Event) -> bool {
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

    /// Whether `request` may order what `round` has not, and so forbid a value that the round has read.
    pub fn orders_anew(&self, request: &Request, round: &[Event]) -> bool {
        // An object that the graph does not know is the thread's own, and so teaches it nothing.
        let is_there = |variable: Variable, event: &Event| {
            self.known_location(variable.object).is_none_or(|it| it == event.location)
        };
        !round.iter().any(|event| match (request.op, event.kind) {
            (Op::Fence(order), Kind::Fence) => order == event.order,
            (Op::Read(variable, new), Kind::Read { read: old, .. }) => {
                is_there(variable, event)
                    && (new.success, new.failure) == (old.success, old.failure)
            }
            (Op::Store { variable, order, .. }, Kind::Write { .. }) => {
                is_there(variable, event) && order == event.order
            }
            (Op::Fence(_) | Op::Read(..) | Op::Store { .. }, _) => false,
            _ => true,
        })
    }

    /// The thread's latest events, from where it had made all of `reads` and has learnt nothing since.
    /// A loop that fences now and then has its fence among them.
    fn same_wait(&self, thread: ThreadId, reads: &[&Event]) -> Vec<Event> {
        let is_same = |one: &Event, other: &Event| {
            one.location == other.location && one.source() == other.source()
        };
        let learns_nothing = |event: &&Event| {
            let is_known = event.location == NOWHERE || reads.iter().any(|it| is_same(it, event));
            is_idle(event) && is_known || matches!(event.kind, Kind::Retry)
        };
        let latest_first = (1..=self.threads[thread].done).map(|it| self.back(thread, it));
        let mut wait: Vec<Event> = latest_first.take_while(learns_nothing).copied().collect();
        let first_made = |read: &&Event| wait.iter().rposition(|it| is_same(it, read));
        wait.truncate(reads.iter().filter_map(first_made).min().unwrap_or(0));
        wait
    }

    #[inline]
    fn reading_period(&self, thread: ThreadId) -> Option<usize> {
        let most = self.threads[thread].done.min(ROUNDS_TO_SUSPECT * LONGEST_ROUND);
        let idle = (1..=most).take_while(|&distance| is_idle(self.back(thread, distance))).count();
        let is_same = |one: &Event, other: &Event| {
            one.location == other.location
                && Beat::of(one) == Beat::of(other)
                && one.source() == other.source()
        };
        (1..=idle / ROUNDS_TO_SUSPECT).find(|&period| {
            self.asks_again(&self.threads[thread].request, self.back(thread, period))
                && self.repeats(thread, period, ROUNDS_TO_SUSPECT * period, is_same)
        })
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

    /// Whether the thread goes on repeating its last `period` events for so many rounds. If it
    /// does, it stands where it stood. If not, the requests that it has made are kept in `ahead`,
    /// and must get the same answers: the oldest value allowed, and 0 for a choice.
    pub fn probe(&mut self, thread: ThreadId, period: usize, rounds: usize) -> bool {
        let last_round: Vec<Event> =
            (1..=period).rev().map(|distance| *self.back(thread, distance)).collect();
        let reads: Vec<&Event> = last_round.iter().filter(|it| it.location != NOWHERE).collect();
        let earlier = OnceCell::new();
        let first = last_round[0];
        let mut request = self.threads[thread].request;
        let mut next = 0;
        let mut round = 0;
        // Requests that are not compared must not keep the probe going for ever.
        for _ in 0..rounds * LONGEST_ROUND * ROUNDS_TO_SUSPECT {
            let mut answer = 0;
            // The graph has allowed these values only under the orderings that it has seen with them.
            if self.orders_anew(&request, &last_round)
                && self
                    .orders_anew(&request, earlier.get_or_init(|| self.same_wait(thread, &reads)))
            {
                return false;
            }
            match request.op {
                Op::Read(_, read) => {
                    let Some(event) = reads.get(next) else { return false };
                    answer = event.value;
                    if !self.asks_again(&request, event) || read.outcome(answer) != Outcome::Keep {
                        return false;
                    }
                    next += 1;
                }
                Op::Fence(_) | Op::Choose(_) | Op::Deviate(_) => {}
                Op::Access { .. } | Op::Reach(..) | Op::Allocate(_) | Op::Free(_) => {}
                Op::Pass(_) => {}
                _ => return false,
            }
            self.program.resume(thread, answer, &mut request);
            self.threads[thread].ahead.push_back(request);
            if next == reads.len() && self.asks_again(&request, &first) {
                next = 0;
                round += 1;
                if round == rounds {
                    self.threads[thread].request = request;
                    self.threads[thread].ahead.clear();
                    return true;
                }
            }
        }
        false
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
