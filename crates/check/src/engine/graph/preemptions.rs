//! Bounds the preemptions of a search, and loses no execution that is within the bound.
//!
//! A *preemption* is a switch away from a thread that could go on: it has not ended, yielded or
//! come to a wait. An execution needs as many as the best schedule in which each read comes after
//! its source. Stale reads and the order of writes are therefore free.
//!
//! The search passes through executions that need more than those it is heading for, so it cannot
//! simply drop what is over the bound. Marmanis, Kokologiannakis and Vafeiadis ("Reconciling
//! preemption bounding with DPOR", TACAS 2023) allow for that with a slack. We look instead at what
//! lasts. An execution further down either has the whole graph as a prefix, or there is an oldest
//! read that a revisit changes. Then its prefix has every event older than that read, and the
//! *committed* events with their causes, and the read comes after every committed event that is
//! newer. A prefix never needs more preemptions than the whole, so one of these must fit.

use super::outline::{Outline, Pause, Point};
use super::{Graph, Kind, Stamp};
use crate::program::{Deviation, ThreadId};
use rustc_hash::FxHashSet;

impl Graph {
    /// False if every execution below this graph needs more than `most` preemptions. With
    /// `revisited`, it is about the graph in which the last event has revisited that read. A schedule
    /// must also have the first event of each of the `orders` before the second.
    pub(super) fn may_fit_preemptions(
        &self,
        outline: &Outline,
        orders: &[[Point; 2]],
        most: u32,
        revisited: Option<Stamp>,
    ) -> bool {
        let mut prefix = vec![0; self.threads.len()];
        let (mut weak_failures, mut newest, mut first_open) = (0, None, 0);
        for (stamp, event) in self.events.iter().enumerate() {
            if event.is_committed || stamp + 1 == self.len() && revisited.is_some() {
                for (count, &needed) in prefix.iter_mut().zip(self.cause_counts(stamp)) {
                    *count = needed.max(*count);
                }
                newest = Some(stamp);
                weak_failures +=
                    u32::from(matches!(event.kind, Kind::Choice(Some(Deviation::WeakFailure))));
            }
            if event.is_fixed {
                first_open = stamp + 1;
            }
        }
        // A weak compare-exchange fails when its thread is interrupted.
        let Some(most) = most.checked_sub(weak_failures) else { return false };
        let fits = |prefix: &[u32], reader| Schedules::exist(outline, orders, prefix, reader, most);

        // For each thread, the last read that has been tried.
        let mut tried = vec![None; prefix.len()];
        let end = revisited.map_or(self.len(), |read| read + 1);
        for (stamp, event) in self.events[..end].iter().enumerate() {
            let (thread, index) = (event.thread, event.index as u32);
            if index < prefix[thread] {
                continue;
            }
            if stamp >= first_open && event.source().is_some() {
                let cause = newest.filter(|&it| it > stamp && !event.may_come_to_wait());
                // With no pause since the last one, this read only has more before it.
                let is_promising = cause.is_none()
                    || tried[thread].is_none_or(|it| outline.has_pause(thread, it + 1..=index));
                if is_promising {
                    let reader = cause.map(|it| (thread, Point::after(&self.events[it])));
                    if fits(&prefix, reader) {
                        return true;
                    }
                    if reader.is_none() || !fits(&prefix, None) {
                        return false;
                    }
                    tried[thread] = Some(index);
                }
            }
            prefix[thread] = index + 1;
        }
        revisited.is_none() && fits(&prefix, None)
    }
}

/// Looks for a schedule of a prefix. Running a thread further never harms another, so each one runs
/// as far as it can, and only the choice of whom to preempt is searched.
struct Schedules<'a> {
    outline: &'a Outline,
    orders: &'a [[Point; 2]],
    /// For each thread, how many of its events are in it.
    prefix: &'a [u32],
    /// A thread that has one more event, which comes after that point.
    reader: Option<(ThreadId, Point)>,
    tried: FxHashSet<(Vec<Progress>, u32)>,
}

/// How far a schedule has taken one thread.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Progress {
    made: u32,
    /// Its last preemption came here, or at any point before.
    preempted_by: u32,
}

impl<'a> Schedules<'a> {
    fn exist(
        outline: &'a Outline,
        orders: &'a [[Point; 2]],
        prefix: &'a [u32],
        reader: Option<(ThreadId, Point)>,
        preemptions: u32,
    ) -> bool {
        let mut schedules = Self { outline, orders, prefix, reader, tried: FxHashSet::default() };
        schedules.go_on(vec![Progress::default(); prefix.len()], preemptions)
    }

    fn go_on(&mut self, mut state: Vec<Progress>, preemptions: u32) -> bool {
        let threads = 0..state.len();
        while threads.clone().filter(|&it| self.run_to_a_pause(it, &mut state)).count() > 0 {}
        if state.iter().zip(self.prefix).all(|(progress, &all)| progress.made == all) {
            return true;
        }
        if preemptions == 0 || preemptions > 1 && !self.tried.insert((state.clone(), preemptions)) {
            return false;
        }
        threads.into_iter().any(|thread| {
            let (before, made) = (state[thread], self.reach(thread, &state));
            let helps = made > before.made
                || made > before.preempted_by && self.outline.keeps_others_out(thread);
            helps && {
                let mut further = state.clone();
                further[thread] = Progress { made, preempted_by: made };
                self.go_on(further, preemptions - 1)
            }
        })
    }

    /// Runs the thread to the last point at which it can be left for free. False if it has none.
    fn run_to_a_pause(&self, thread: ThreadId, state: &mut [Progress]) -> bool {
        let (made, all) = (state[thread].made, self.prefix[thread]);
        if made == all {
            return false;
        }
        let reach = self.reach(thread, state);
        let is_free_at_the_end =
            self.reader.is_none_or(|(reader, cause)| reader != thread || has_passed(state, cause));
        let is_possible = |pause: Pause| match pause {
            Pause::Always => true,
            // A write outside the prefix may come at any time.
            Pause::After(it) => has_passed(state, it) || self.prefix[it.thread] < it.events,
            Pause::IfPreemptedAfter(it) => state[it.thread].preempted_by >= it.events,
        };
        let pause = match reach == all && is_free_at_the_end {
            true => Some(all),
            false => self.outline.last_pause(thread, made + 1..=reach, is_possible),
        };
        state[thread].made = pause.unwrap_or(made);
        pause.is_some()
    }

    /// How many events the thread has made when it needs one that is yet to come.
    fn reach(&self, thread: ThreadId, state: &[Progress]) -> u32 {
        let is_due = |it: Point| !has_passed(state, it) && it.events <= self.prefix[it.thread];
        let held =
            self.orders.iter().filter(|[first, second]| second.thread == thread && is_due(*first));
        let end = held.map(|[_, second]| second.events - 1).fold(self.prefix[thread], u32::min);
        let left = state[thread].made..end;
        self.outline.first_in_need(thread, left, |it| !has_passed(state, it))
    }
}

fn has_passed(state: &[Progress], point: Point) -> bool {
    state[point.thread].made >= point.events
}
