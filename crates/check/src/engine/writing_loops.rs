//! Finds spin loops that write, such as a `swap` lock. A poll with a timed wait counts as one.
//!
//! Others can see the rounds of such a loop, so a few are searched, and the verdict names that
//! bound. A loop is first met when a thread has gone round it for long. If a probe shows it to be
//! endless, the search starts again with that lesson, and suspects the loop after its few rounds.
//! Other code can look the same, as all calls of one helper do, so each suspicion is probed too.

use super::event::{Beat, Event, Kind, NOWHERE, Stamp};
use super::execution::Execution;
use super::graph::Graph;
use super::halt::{Halt, Lesson, Step, Violation};
use super::lap::{Course, Shape};
use super::settings::Settings;
use super::spin::{LONG_PROBE_ROUNDS, LONGEST_ROUND, ROUNDS_TO_SUSPECT, SHORT_PROBE_ROUNDS};
use super::standstill::Standstill;
use crate::native::ThreadId;

/// A thread is examined for such a loop each time that it has this many more events.
const EVENTS_BETWEEN_EXAMINATIONS: usize = LONGEST_ROUND;
/// The default for the rounds searched.
const WRITING_ROUNDS: usize = 2;

/// Past this many rounds, a loop that its probes show to end is probed only when they have doubled.
const ROUNDS_ALWAYS_PROBED: usize = 8;
/// A probe runs the execution again, so a loop that keeps overrunning its bound is spared it.
pub(super) const OVERRUNS_PROBED: u32 = 16;

/// A loop that writes, and has been seen to be endless.
#[derive(Clone, Debug)]
pub struct Loop {
    thread: ThreadId,
    round: Vec<Beat>,
    shape: Shape,
}

/// The rounds searched of a loop that writes, or that polls with a timed wait.
pub(super) fn writing_rounds(settings: &Settings) -> usize {
    settings.spin_rounds.unwrap_or(0).max(WRITING_ROUNDS)
}

impl Execution<'_> {
    /// Stops the thread if it has made its rounds of an endless loop.
    #[inline]
    pub fn look_for_writing_spin(&mut self, thread: ThreadId) -> Step<bool> {
        if !self.lessons.loops.is_empty() && self.stop_writing_spin(thread)? {
            return Ok(true);
        }
        // An update adds two events at once, and so may step over the multiple.
        let done = self.threads[thread].done;
        if done >= EVENTS_BETWEEN_EXAMINATIONS && done % EVENTS_BETWEEN_EXAMINATIONS < 2 {
            self.look_for_new_loop(thread)?;
        }
        Ok(false)
    }

    fn stop_writing_spin(&mut self, thread: ThreadId) -> Step<bool> {
        let rounds = writing_rounds(self.settings);
        let Some(found) = self.lessons.loops.iter().find(|it| self.is_in_loop(thread, it, rounds))
        else {
            return Ok(false);
        };
        let period = found.round.len();
        if !self.confirm_suspicion(thread, found.shape, period, rounds)? {
            return Ok(false);
        }
        self.coverage.has_writing_spins = true;
        self.mark_spinning(thread, period);
        Ok(true)
    }

    /// Whether the loop that the thread seems to be in would go on from here.
    fn confirm_suspicion(
        &mut self,
        thread: ThreadId,
        shape: Shape,
        period: usize,
        rounds: usize,
    ) -> Step<bool> {
        let done = self.threads[thread].done;
        let length = self.length_of_loop(thread, period);
        let follows_overrun = length == rounds * period
            && length < done
            && self.back(thread, length + 1).ends_standstill();
        if follows_overrun && self.threads[thread].overruns >= OVERRUNS_PROBED {
            return Ok(true);
        }
        let rounds_made = length / period;
        if rounds_made > rounds.max(ROUNDS_ALWAYS_PROBED) && !rounds_made.is_power_of_two() {
            return Ok(false);
        }
        let key = (thread, done - length, self.threads[thread].request.site);
        let is_known = self.probed_loops.contains(&key);
        let laps = if is_known { SHORT_PROBE_ROUNDS } else { LONG_PROBE_ROUNDS };
        match self.course_from(thread, done, shape, period, laps)? {
            Course::Ends => return Ok(false),
            Course::GoesOnAlone => {}
            Course::GoesOnWithOthers(lap) => self.look_for_livelock(thread, &lap)?,
        }
        self.probed_loops.insert(key);
        Ok(true)
    }

    /// For how many events the thread has kept to the beats of its last round.
    fn length_of_loop(&self, thread: ThreadId, period: usize) -> usize {
        let repeats = |&distance: &usize| {
            Beat::of(self.back(thread, distance)) == Beat::of(self.back(thread, distance + period))
        };
        period + (1..=self.threads[thread].done - period).take_while(repeats).count()
    }

    /// Once `thread` is stopped, the others in its lap get out, so no run of the search ends with
    /// all of them spinning. This makes such a run on the side, and is a violation if the rest of
    /// the program leaves them to it.
    fn look_for_livelock(&mut self, thread: ThreadId, lap: &[Stamp]) -> Step {
        let whole = &self.graph;
        let share_of = |thread| lap.iter().filter(|&&it| whole.events[it].thread == thread).count();
        let periods: Vec<usize> = (0..whole.threads.len()).map(share_of).collect();
        if self.is_on_the_side || periods.iter().any(|&period| period > LONGEST_ROUND) {
            return Ok(());
        }
        let last = *whole.threads[thread].events.last().expect("it has gone round");
        let mut part = Graph::default();
        part.copy_part(whole, 0, whole.causes_of(last), &mut Vec::new());
        self.end();
        let whole = std::mem::replace(&mut self.graph, part);
        self.perform_all()?;
        for (thread, &period) in periods.iter().enumerate().filter(|&(_, &period)| period > 0) {
            self.mark_spinning(thread, period);
        }
        self.is_on_the_side = true;
        let judged = self.judge_on_the_side();
        self.is_on_the_side = false;
        judged?;
        self.end();
        self.graph = whole;
        self.perform_all()
    }

    fn judge_on_the_side(&mut self) -> Step {
        self.run_in_one_order()?;
        let standstill = self.graph.len();
        let rounds = self.last_rounds();
        let has_timed_wait = self.graph.thread_ids().any(|it| self.is_in_timed_wait(it));
        let may_count_for_ever = !has_timed_wait && self.can_be_probed_together(&rounds);
        if self.judge_standstill()? != Standstill::Broken || !may_count_for_ever {
            return Ok(());
        }
        // Loops that change memory may be on their way to a far end. They are not, if they all end
        // as soon as they stop disturbing each other.
        self.run_in_one_order()?;
        if !self.all_have_ended() {
            return Ok(());
        }
        self.end();
        self.graph.truncate(standstill);
        self.perform_all()?;
        if self.go_on_together_without_a_clock(&rounds)? {
            return Err(Violation::Livelock.into());
        }
        Ok(())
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
        let is_same_or_new = |one: &Event, before: &Event| {
            is_same_place(one, before) || self.is_first_used_lately(one, period)
        };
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
                    request.site == self.back(thread, period).site
                        && (1..=period).any(polls)
                        && self.repeats(thread, period, length, is_same_or_new)
                }
            }
    }

    /// Whether the thread has first used the object of `event` in this round or the one before.
    fn is_first_used_lately(&self, event: &Event, period: usize) -> bool {
        let history = &self.graph.locations[event.location];
        let accesses =
            history.reads.iter().chain(&history.writes).map(|&it| &self.graph.events[it]);
        accesses
            .filter(|it| it.thread == event.thread)
            .all(|it| it.index + 2 * period > event.index)
    }

    #[cold]
    fn look_for_new_loop(&mut self, thread: ThreadId) -> Step {
        // A search may need a run for each further round, so short rounds are looked for early.
        let longest_round = LONGEST_ROUND.min(self.threads[thread].done / (ROUNDS_TO_SUSPECT + 1));
        let length = ROUNDS_TO_SUSPECT * longest_round;
        let with_period = |shape| {
            let period = (1..=longest_round).find(|&it| self.goes_round(thread, shape, it, length));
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
        // A known loop and its overruns repeat too, with a longer period.
        let overruns = (1..=period).any(|it| matches!(self.back(thread, it).kind, Kind::Overrun));
        if is_known || overruns || !self.writes_or_polls_with_time_outs(thread, period) {
            return Ok(());
        }
        let earlier_examinations =
            self.length_of_loop(thread, period) / EVENTS_BETWEEN_EXAMINATIONS;
        if earlier_examinations > 0 && !earlier_examinations.is_power_of_two() {
            return Ok(());
        }
        // Another thread may have just let it out, so the probe starts some rounds earlier.
        let earlier = self.threads[thread].done - length / 2 / period * period;
        if let Course::Ends = self.course_from(thread, earlier, shape, period, LONG_PROBE_ROUNDS)? {
            return Ok(());
        }
        Err(Box::new(Halt::Learned(Lesson::Loop(Loop { thread, round, shape }))))
    }

    fn writes_or_polls_with_time_outs(&self, thread: ThreadId, period: usize) -> bool {
        let round = || (1..=period).map(|distance| self.back(thread, distance));
        let polls = round().any(|it| it.source().is_some() && !it.is_blocked());
        round().any(|it| it.is_write() || polls && it.has_an_effect())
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
