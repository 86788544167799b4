//! Probes a loop that writes, by having its threads make their last accesses again and again.
//!
//! Those accesses are a *lap*. The code may follow what it reads as a pointer, or take it as leave
//! to move a value out of a slot, so it gets only answers that a real run could give. A probe's
//! writes reach no graph, and so the execution is made again afterwards.

use super::event::{Event, INITIAL, Kind, NOWHERE, Position, Stamp};
use super::execution::Execution;
use super::halt::Step;
use super::script::first_in_order;
use super::spin::{LONG_PROBE_ROUNDS, ROUNDS_TO_SUSPECT, SHORT_PROBE_ROUNDS};
use crate::native::{Op, Outcome, Read, ThreadId, Variable, Waiting};
use riffle_base::memory::resident_bytes;
use std::cell::Cell;
use std::mem::discriminant;

/// Requests that are not compared must not keep a probe going for ever.
const MOST_REQUESTS_BETWEEN_ACCESSES: usize = 10_000;

/// A producer that nobody reads from keeps all that it makes, so its probe is cut short.
const MOST_GROWTH_BYTES: u64 = 256 << 20;
/// About a year.
const NANOS_PAST_ANY_DEADLINE: u64 = 1 << 55;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Every round works on the same objects.
    Fixed,
    /// Every round reads one object, and has others of its own, such as a new `Arc`.
    Renewing,
}

/// What a probe finds that a loop does.
pub enum Course {
    Ends,
    GoesOnAlone,
    /// With the events of one lap, of all threads that take part.
    GoesOnWithOthers(Vec<Stamp>),
}

struct Lap {
    events: Vec<Event>,
    /// An update is there as its read.
    accesses: Vec<Event>,
    shape: Shape,
    /// A probe keeps no clocks. So a value may be stale only while one thread repeats, with the same
    /// orderings and sources, rounds that the graph has allowed.
    may_be_stale: Cell<bool>,
    /// An update has read a stale value, so what the probe has written is not the latest there.
    has_written_behind: Cell<bool>,
    looks_at_the_clock: Cell<bool>,
    /// What any thread has waited in the probe. It counts for all, since time may always be later.
    nanos_passed: Cell<u64>,
    times_begun: Cell<usize>,
}

impl Execution<'_> {
    /// Tries so many laps of the round that ends with the thread's first `done` events: with the
    /// thread alone, and then with what others did to keep it in that round.
    pub fn course_from(
        &mut self,
        thread: ThreadId,
        done: usize,
        shape: Shape,
        period: usize,
        laps: usize,
    ) -> Step<Course> {
        let graph = &self.graph;
        let round = graph.threads[thread].events[done - period..done].to_vec();
        let last = round[period - 1];
        let with_others = self.new_causes(graph.threads[thread].events[done - period - 1], last);
        // It may go on alone only since another thread has been stopped in the middle of a round.
        let others_take_part = with_others.iter().any(|&it| {
            graph.events[it].thread != thread && self.changes_its_location(&graph.events[it])
        });
        let is_settled = self.is_settled(thread, done, period);
        let mut goes_on = |stamps: &[Stamp], may_be_stale| -> Step<bool> {
            let lap = self.start_lap(last, stamps, shape, may_be_stale)?;
            let goes_on = self.seems_endless(&lap, laps);
            if goes_on
                || !lap.looks_at_the_clock.get()
                || lap.times_begun.get() < SHORT_PROBE_ROUNDS
            {
                return Ok(goes_on);
            }
            // A deadline may be too many ticks away for a search, while overruns soon reach it. So a
            // loop that ends only by time is treated as endless.
            let late = self.start_lap(last, stamps, shape, may_be_stale)?;
            late.nanos_passed.set(NANOS_PAST_ANY_DEADLINE);
            Ok(!self.makes_laps(&late, SHORT_PROBE_ROUNDS))
        };
        let goes_on_alone = goes_on(&round, is_settled)?;
        let tries_others =
            if goes_on_alone { others_take_part } else { with_others.len() > period };
        let course = if tries_others && goes_on(&with_others, false)? {
            Course::GoesOnWithOthers(with_others)
        } else if goes_on_alone {
            Course::GoesOnAlone
        } else {
            Course::Ends
        };
        self.make_again()?;
        Ok(course)
    }

    /// Starts the program afresh, and brings it to where a lap of `stamps` can follow `last`.
    fn start_lap(
        &mut self,
        last: Stamp,
        stamps: &[Stamp],
        shape: Shape,
        may_be_stale: bool,
    ) -> Step<Lap> {
        self.end();
        self.replay_causes_of(last)?;
        Ok(Lap { may_be_stale: Cell::new(may_be_stale), ..self.lap(stamps, shape) })
    }

    /// What has led to `last`, and had not led to `before`.
    fn new_causes(&self, before: Stamp, last: Stamp) -> Vec<Stamp> {
        let graph = &self.graph;
        let is_new_cause = |&it: &Stamp| graph.causes(it, last) && !graph.causes(it, before);
        let mut causes: Vec<Stamp> = (0..graph.len()).filter(is_new_cause).collect();
        // A thread that has only spawned another is a cause too, but goes round nothing.
        let events = causes.iter().map(|&it| &graph.events[it]);
        let with_accesses: Vec<ThreadId> =
            events.filter(|it| it.location != NOWHERE).map(|it| it.thread).collect();
        causes.retain(|&it| with_accesses.contains(&graph.events[it].thread));
        causes
    }

    fn changes_its_location(&self, event: &Event) -> bool {
        let Kind::Write { position, .. } = event.kind else { return false };
        self.graph.value_at(event.location, position - 1) != event.value
    }

    /// Whether the last rounds of the thread's first `done` events have read nothing new from others.
    fn is_settled(&self, thread: ThreadId, done: usize, period: usize) -> bool {
        let graph = &self.graph;
        let Some(start) = done.checked_sub(ROUNDS_TO_SUSPECT * period) else { return false };
        let event = |index: usize| &graph.events[graph.threads[thread].events[index]];
        let is_by_another =
            |&write: &Stamp| write != INITIAL && graph.events[write].thread != thread;
        let learnt = |index| (event(index).order, event(index).source().filter(is_by_another));
        (start + period..done).all(|index| learnt(index) == learnt(index - period))
    }

    /// Whether threads that all stand at the end of `rounds` pass a long probe of them together.
    pub fn go_on_together(&mut self, rounds: &[Stamp]) -> Step<bool> {
        self.pass_long_probe(&self.lap(rounds, Shape::Renewing))
    }

    /// The same, but false if they look at the clock, since a deadline may lie beyond the probe.
    pub fn go_on_together_without_a_clock(&mut self, rounds: &[Stamp]) -> Step<bool> {
        let lap = self.lap(rounds, Shape::Renewing);
        Ok(self.pass_long_probe(&lap)? && !lap.looks_at_the_clock.get())
    }

    fn pass_long_probe(&mut self, lap: &Lap) -> Step<bool> {
        let passes = self.makes_laps(lap, LONG_PROBE_ROUNDS);
        self.make_again()?;
        Ok(passes)
    }

    /// `stamps` has each thread's events in their order.
    fn lap(&self, stamps: &[Stamp], shape: Shape) -> Lap {
        let graph = &self.graph;
        let mut is_left = vec![false; graph.len()];
        stamps.iter().for_each(|&stamp| is_left[stamp] = true);
        let mut accesses = Vec::new();
        loop {
            let head = |thread| {
                stamps.iter().copied().find(|&it| is_left[it] && graph.events[it].thread == thread)
            };
            let heads: Vec<Stamp> = graph.thread_ids().filter_map(head).collect();
            let Some(stamp) = first_in_order(graph, &is_left, heads.iter().copied()) else { break };
            is_left[stamp] = false;
            let event = graph.events[stamp];
            if event.location != NOWHERE && !event.is_update() && !event.is_blocked() {
                accesses.push(event);
            }
        }
        Lap {
            events: stamps.iter().map(|&stamp| graph.events[stamp]).collect(),
            accesses,
            shape,
            may_be_stale: Cell::new(false),
            has_written_behind: Cell::new(false),
            looks_at_the_clock: Cell::new(false),
            nanos_passed: Cell::new(0),
            times_begun: Cell::new(0),
        }
    }

    /// Like [`makes_laps`](Self::makes_laps), but a loop that takes much memory gets fewer. If it has
    /// an end after all, its overruns come to it.
    fn seems_endless(&mut self, lap: &Lap, laps: usize) -> bool {
        let mut bytes_at_first = None;
        while lap.times_begun.get() < laps {
            let made = lap.times_begun.get();
            // Measuring costs more than a short probe, so it is done only as the laps double.
            if made > 0
                && let Some(bytes) = resident_bytes()
                && bytes > *bytes_at_first.get_or_insert(bytes) + MOST_GROWTH_BYTES
            {
                break;
            }
            if !self.makes_laps(lap, made.max(SHORT_PROBE_ROUNDS).min(laps - made)) {
                return false;
            }
        }
        true
    }

    fn makes_laps(&mut self, lap: &Lap, laps: usize) -> bool {
        (0..laps).all(|_| {
            lap.times_begun.update(|times| times + 1);
            lap.accesses.iter().all(|access| self.makes_again(access, lap))
        })
    }

    /// Runs the thread of `access` through its next access. False if that is not a like one.
    fn makes_again(&mut self, access: &Event, lap: &Lap) -> bool {
        let thread = access.thread;
        for _ in 0..MOST_REQUESTS_BETWEEN_ACCESSES {
            let request = self.threads[thread].request;
            if lap.may_be_stale.get() && self.orders_anew(&request, &lap.events) {
                lap.may_be_stale.set(false);
            }
            if lap.has_written_behind.get() && !lap.may_be_stale.get() {
                return false;
            }
            let (variable, answer, outcome) = match request.op {
                Op::Read(variable, read) => {
                    let found = self.value_in_probe(thread, variable, &read, lap);
                    let outcome = read.outcome(found);
                    if outcome == Outcome::Block && read.waiting == Waiting::Timed {
                        self.next_request(thread, found);
                        continue;
                    }
                    (variable, found, outcome)
                }
                Op::Store { variable, value, .. } => (variable, 0, Outcome::Write(value)),
                Op::Pass(nanos) => {
                    lap.nanos_passed.update(|passed| passed.saturating_add(nanos));
                    self.next_request(thread, 0);
                    continue;
                }
                Op::TimePassed => {
                    lap.looks_at_the_clock.set(true);
                    let passed = self.time_passed(thread).saturating_add(lap.nanos_passed.get());
                    self.next_request(thread, passed);
                    continue;
                }
                Op::Spawn | Op::Join(_) | Op::WatchEnds => return false,
                Op::Finish | Op::Panic | Op::Fail | Op::Refuse => return false,
                _ => {
                    self.next_request(thread, 0);
                    continue;
                }
            };
            let is_same_kind = match (request.op, access.kind) {
                (Op::Read(..), Kind::Read { outcome: before, .. }) => {
                    discriminant(&outcome) == discriminant(&before)
                }
                (Op::Store { .. }, Kind::Write { .. }) => true,
                _ => false,
            };
            let location = self.known_location(variable.object);
            let is_in_place = match lap.shape {
                Shape::Fixed => location == Some(access.location),
                // Any other object that the graph knows may tie the loop to another thread.
                Shape::Renewing => {
                    location.is_none_or(|it| lap.accesses.iter().any(|own| own.location == it))
                }
            };
            if !is_same_kind || !is_in_place || request.site != access.site {
                return false;
            }
            if let Outcome::Write(value) = outcome {
                self.probe_writes.insert(variable.object, value);
            }
            self.next_request(thread, answer);
            return true;
        }
        false
    }

    /// A read keeps to the oldest value that it may see, if it can go on from there.
    fn value_in_probe(&self, thread: ThreadId, variable: Variable, read: &Read, lap: &Lap) -> u64 {
        if let Some(&written) = self.probe_writes.get(&variable.object) {
            return written;
        }
        let Some(location) = self.known_location(variable.object) else { return variable.initial };
        let graph = &self.graph;
        let floor = self.next_floor(thread, location);
        let is_performed =
            |&position: &Position| self.is_performed(graph.write_at(location, position));
        let latest = (floor + 1..=graph.last_position(location)).rfind(is_performed);
        let is_taken = || graph.is_taken(location, floor) && is_performed(&(floor + 1));
        let can_stay = match read.outcome(graph.value_at(location, floor)) {
            Outcome::Keep => true,
            Outcome::Write(_) => !is_taken(),
            Outcome::Block => false,
        };
        let newer = latest.filter(|_| !(can_stay && lap.may_be_stale.get()));
        if newer.is_some() {
            lap.may_be_stale.set(false);
        } else if latest.is_some() && read.outcome(graph.value_at(location, floor)) != Outcome::Keep
        {
            lap.has_written_behind.set(true);
        }
        graph.value_at(location, newer.unwrap_or(floor))
    }
}
