//! Finds spin loops that write, such as a `swap` lock.
//!
//! Others can see the rounds of such a loop, so a few are searched, and the verdict names that
//! bound. A loop is first met when a thread has gone round it for long. The thread is then run on
//! alone, to learn whether the loop ends by itself, and the search starts again with that lesson.

use super::event::{Beat, Event, NOWHERE, Position};
use super::execution::Execution;
use super::halt::{Halt, Lesson, Step};
use super::spin::{LONG_PROBE_ROUNDS, LONGEST_ROUND, ROUNDS_TO_SUSPECT};
use crate::runtime::native::{Op, Outcome, Read, ThreadId, Variable, Waiting};

/// A thread is examined for such a loop each time that it has this many more events.
const EVENTS_BETWEEN_EXAMINATIONS: usize = 4 * LONGEST_ROUND;
/// The default for the rounds searched.
pub(super) const WRITING_ROUNDS: usize = 2;

/// A long loop that writes.
#[derive(Clone, Debug)]
pub(super) struct Loop {
    thread: ThreadId,
    round: Vec<Beat>,
    shape: Shape,
    is_endless: bool,
}

#[derive(Clone, Copy, Debug)]
enum Shape {
    /// Every round works on the same objects.
    Fixed,
    /// Every round reads one object, and has others of its own, such as a new `Arc`.
    Renewing,
}

impl Execution<'_> {
    /// Stops the thread if it has made its rounds of a loop that is known to be endless.
    #[inline]
    pub fn look_for_writing_spin(&mut self, thread: ThreadId) -> Step<bool> {
        if !self.lessons.loops.is_empty() && self.stop_writing_spin(thread) {
            return Ok(true);
        }
        // An update adds two events at once, and so may step over the multiple.
        let done = self.threads[thread].done;
        if done >= EVENTS_BETWEEN_EXAMINATIONS && done % EVENTS_BETWEEN_EXAMINATIONS < 2 {
            self.look_for_new_loop(thread)?;
        }
        Ok(false)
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
            && self.goes_round(thread, known.shape, period, rounds * period)
            && (0..period).any(fits)
    }

    /// Whether the thread's last `length` events are rounds of a loop, and its request begins another.
    fn goes_round(&self, thread: ThreadId, shape: Shape, period: usize, length: usize) -> bool {
        let request = &self.threads[thread].request;
        let is_same_beat = |one: &Event, other: &Event| Beat::of(one) == Beat::of(other);
        let is_same_place = |one: &Event, other: &Event| one.location == other.location;
        let polls = |distance: usize| {
            let event = self.back(thread, distance);
            event.source().is_some() && is_same_place(event, self.back(thread, distance + period))
        };
        self.repeats(thread, period, length, is_same_beat)
            && match shape {
                Shape::Fixed => {
                    self.asks_again(request, self.back(thread, period))
                        && self.repeats(thread, period, length, is_same_place)
                }
                Shape::Renewing => {
                    request.site == self.back(thread, period).site && (1..=period).any(polls)
                }
            }
    }

    #[cold]
    fn look_for_new_loop(&mut self, thread: ThreadId) -> Step {
        let length = ROUNDS_TO_SUSPECT * LONGEST_ROUND;
        let with_period = |shape| {
            let period = (1..=LONGEST_ROUND).find(|&it| self.goes_round(thread, shape, it, length));
            Some((shape, period?))
        };
        let Some((shape, period)) = with_period(Shape::Fixed).or(with_period(Shape::Renewing))
        else {
            return Ok(());
        };
        let round: Vec<Beat> =
            (1..=period).rev().map(|distance| Beat::of(self.back(thread, distance))).collect();
        let is_known =
            self.lessons.loops.iter().any(|it| self.is_in_loop(thread, it, WRITING_ROUNDS));
        if is_known || !round.iter().any(|beat| beat.writes) {
            return Ok(());
        }
        // Another thread may have just let it out, so the probe starts some rounds earlier. That
        // ends this run, whatever it finds.
        let rounds_back = length / 2 / period;
        let index = self.threads[thread].done - rounds_back * period - 1;
        self.end();
        self.replay_causes_of(self.graph.threads[thread].events[index])?;
        let is_endless = self.goes_on_alone(thread, &round);
        Err(Box::new(Halt::Learned(Lesson::Loop(Loop { thread, round, shape, is_endless }))))
    }

    /// Whether the thread makes the accesses of `round` for a whole probe. It gets only answers that
    /// a real run could give, since it may follow them as pointers.
    fn goes_on_alone(&mut self, thread: ThreadId, round: &[Beat]) -> bool {
        let accesses: Vec<&Beat> = round.iter().filter(|beat| beat.is_access).collect();
        let mut expected = accesses.iter().cycle().take(accesses.len() * LONG_PROBE_ROUNDS);
        let mut request = self.threads[thread].request;
        // Requests that are not compared must not keep the probe going for ever.
        for _ in 0..LONG_PROBE_ROUNDS * LONGEST_ROUND * ROUNDS_TO_SUSPECT {
            let mut answer = 0;
            // For each access that the request makes, whether it writes.
            let made: &[bool] = match request.op {
                Op::Read(variable, read) => {
                    answer = self.value_in_probe(thread, variable, &read);
                    match read.outcome(answer) {
                        Outcome::Block if read.waiting != Waiting::Timed => return false,
                        Outcome::Block | Outcome::Keep => &[false],
                        Outcome::Write(value) => {
                            self.probe_writes.insert(variable.object, value);
                            &[false, true]
                        }
                    }
                }
                Op::Store { variable, value, .. } => {
                    self.probe_writes.insert(variable.object, value);
                    &[true]
                }
                Op::Fence(_) | Op::Choose(_) | Op::Deviate(_) | Op::Pass(_) | Op::TimePassed => &[],
                Op::Access { .. } | Op::Reach(..) | Op::Allocate(_) | Op::Free(_) => &[],
                _ => return false,
            };
            let site = request.site;
            self.program.resume(thread, answer, &mut request);
            for &writes in made {
                let Some(beat) = expected.next() else { return true };
                if beat.site != site || beat.writes != writes {
                    return false;
                }
            }
        }
        false
    }

    /// A read keeps to the oldest value that it may see, if it can go on from there.
    fn value_in_probe(&self, thread: ThreadId, variable: Variable, read: &Read) -> u64 {
        if let Some(&written) = self.probe_writes.get(&variable.object) {
            return written;
        }
        let Some(location) = self.known_location(variable.object) else { return variable.initial };
        let graph = &self.graph;
        let floor = self.next_floor(thread, location);
        let is_performed =
            |&position: &Position| self.is_performed(graph.write_at(location, position));
        let latest = (floor + 1..=graph.last_position(location)).rfind(is_performed);
        let can_stay = match read.outcome(graph.value_at(location, floor)) {
            Outcome::Keep => true,
            Outcome::Write(_) => !graph.is_taken(location, floor) || !is_performed(&(floor + 1)),
            Outcome::Block => false,
        };
        graph.value_at(location, latest.filter(|_| !can_stay).unwrap_or(floor))
    }

    /// Whether `event`, in the last round of a thread that is spinning, is on an object that the
    /// round before did not use in its place.
    pub fn is_on_a_new_object(&self, event: &Event) -> bool {
        let period = self.last_round(event.thread).len();
        let events = &self.graph.threads[event.thread].events;
        let before = event.index.checked_sub(period).map(|it| self.graph.events[events[it]]);
        before.is_some_and(|before| ![NOWHERE, event.location].contains(&before.location))
    }
}
