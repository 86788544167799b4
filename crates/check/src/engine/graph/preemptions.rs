//! Bounds the preemptions of a search, and loses no execution that is within the bound.
//!
//! A *preemption* is a switch away from a thread that could go on: it has not ended, yielded or
//! come to a wait. An execution needs as many as the best schedule in which each read comes after
//! its source. Stale reads and the order of writes are therefore free.
//!
//! The search passes through executions that need more than those it is heading for, so it cannot
//! simply drop what is over the bound. Marmanis, Kokologiannakis and Vafeiadis ("Reconciling
//! preemption bounding with DPOR", TACAS 2023) allow for that with a slack. We count instead only
//! the *committed* events and their causes. No revisit takes those back, so they are a prefix of
//! every execution further down, and a prefix never needs more preemptions than the whole.

use super::{Event, Graph, INITIAL, Kind, Stamp, Then};
use crate::program::{Deviation, Outcome, ThreadId, Waiting};
use rustc_hash::FxHashSet;

/// For each thread, how many of its events belong to a set.
type Counts = Vec<u32>;

impl Graph {
    /// False if every execution below this graph needs more than `most` preemptions. With
    /// `revisited`, it is about the graph in which the last event has revisited that read.
    pub(super) fn may_fit_preemptions(&self, most: u32, revisited: Option<Stamp>) -> bool {
        let last = self.len() - 1;
        let mut prefix = vec![0; self.threads.len()];
        let mut weak_failures = 0;
        for (stamp, event) in self.events.iter().enumerate() {
            if event.is_committed || stamp == last && revisited.is_some() {
                for (count, &needed) in prefix.iter_mut().zip(self.cause_counts(stamp)) {
                    *count = needed.max(*count);
                }
                weak_failures +=
                    u32::from(matches!(event.kind, Kind::Choice(Some(Deviation::WeakFailure))));
            }
        }
        // A weak compare-exchange fails when its thread is interrupted.
        let Some(most) = most.checked_sub(weak_failures) else { return false };
        let fits = |reader| {
            let mut schedules =
                Schedules { graph: self, prefix: &prefix, reader, tried: FxHashSet::default() };
            schedules.has_one(vec![0; prefix.len()], most)
        };
        let Some(read) = revisited else { return fits(None) };
        // The revisit lasts, or a later one changes an older read that is not committed. Either way
        // some thread has one more event, which needs the write.
        fits(None)
            && self.thread_ids().any(|thread| {
                let open = &self.threads[thread].events[prefix[thread] as usize..];
                let is_candidate = |&it: &Stamp| it <= read && self.events[it].source().is_some();
                let Some(end) = open.iter().rposition(is_candidate) else { return false };
                let may_pause = |&it: &Stamp| self.may_pause_before(it, &prefix);
                open[..=end].iter().any(may_pause) || fits(Some(thread))
            })
    }

    /// Whether, in some execution further down, the thread may wait before `stamp` while the last
    /// event is yet to come.
    fn may_pause_before(&self, stamp: Stamp, prefix: &[u32]) -> bool {
        let event = &self.events[stamp];
        let pair = [event.thread, self.events[self.len() - 1].thread];
        let may_act = |thread: ThreadId| {
            let last = self.threads[thread].events[..prefix[thread] as usize].last();
            !last.map(|&it| &self.events[it]).is_some_and(|last| {
                matches!(last.kind, Kind::Finish)
                    || matches!(last.then, Then::Joins(other) if pair.contains(&(other as ThreadId)))
            })
        };
        let can_wait =
            matches!(event.kind, Kind::Read { read, .. } if read.waiting != Waiting::Never);
        let may_deviate =
            matches!(event.kind, Kind::Choice(Some(Deviation::SpuriousWake | Deviation::TimeOut)));
        let is_not_its_own =
            |write: &Event| write.thread != event.thread || write.index < event.index;
        self.follows_a_pause(event)
            || may_deviate
            || can_wait && self.thread_ids().any(|it| !pair.contains(&it) && may_act(it))
            || can_wait
                && self.can_block(stamp, self.last_position(event.location) + 1, is_not_its_own)
    }

    /// Whether the thread gives way before `event`, whatever others do.
    fn follows_a_pause(&self, event: &Event) -> bool {
        let Some(index) = event.index.checked_sub(1) else { return true };
        let before = &self.events[self.threads[event.thread].events[index]];
        let ends_a_wait =
            matches!(event.kind, Kind::Choice(Some(Deviation::SpuriousWake | Deviation::TimeOut)));
        before.then != Then::GoesOn
            || before.ends_wait()
            || event.ends_wait()
            || event.is_fixed
            || matches!(event.kind, Kind::Selection)
            || ends_a_wait && event.value != 0
    }

    /// Whether a read may find a value that blocks it below position `end`, in a write that `is_there`.
    fn can_block(&self, stamp: Stamp, end: usize, is_there: impl Fn(&Event) -> bool) -> bool {
        let event = &self.events[stamp];
        let Kind::Read { read, .. } = event.kind else { return false };
        read.waiting != Waiting::Never
            && (self.floor_of(stamp)..end).any(|position| {
                let write = self.write_at(event.location, position);
                read.outcome(self.value_of(event.location, write)) == Outcome::Block
                    && (write == INITIAL || is_there(&self.events[write]))
            })
    }
}

/// Looks for a schedule of a prefix. Running a thread further never harms another, so each one runs
/// as far as it can, and only the choice of whom to preempt is searched.
struct Schedules<'a> {
    graph: &'a Graph,
    prefix: &'a [u32],
    /// A thread that has one more event, which comes after the graph's last.
    reader: Option<ThreadId>,
    tried: FxHashSet<(Counts, u32)>,
}

impl Schedules<'_> {
    fn has_one(&mut self, mut made: Counts, preemptions: u32) -> bool {
        let threads = 0..made.len();
        while threads.clone().filter(|&thread| self.run_to_a_pause(thread, &mut made)).count() > 0 {
        }
        if made == self.prefix {
            return true;
        }
        if preemptions == 0 || !self.tried.insert((made.clone(), preemptions)) {
            return false;
        }
        threads.into_iter().any(|thread| {
            let mut further = made.clone();
            further[thread] = self.reach(thread, &made);
            further != made && self.has_one(further, preemptions - 1)
        })
    }

    /// Runs the thread to the last point at which it can be left for free. False if it has none.
    fn run_to_a_pause(&self, thread: ThreadId, made: &mut [u32]) -> bool {
        let graph = self.graph;
        let is_pause = |&count: &u32| {
            if count == self.prefix[thread] {
                return self.reader != Some(thread) || is_in(made, &graph.events[graph.len() - 1]);
            }
            let stamp = graph.threads[thread].events[count as usize];
            let event = &graph.events[stamp];
            // A write outside the prefix may come at any time.
            let is_there = |write: &Event| {
                write.thread == thread || is_in(made, write) || !is_in(self.prefix, write)
            };
            graph.follows_a_pause(event)
                || event.source().is_some()
                    && graph.can_block(stamp, graph.position_seen(stamp) + 1, is_there)
        };
        let pause = (made[thread] + 1..=self.reach(thread, made)).rfind(is_pause);
        made[thread] = pause.unwrap_or(made[thread]);
        pause.is_some()
    }

    /// How many events the thread has made when it needs one that is yet to come.
    fn reach(&self, thread: ThreadId, made: &[u32]) -> u32 {
        let graph = self.graph;
        let is_made = |stamp: Stamp| {
            graph.events[stamp].thread == thread || is_in(made, &graph.events[stamp])
        };
        if !graph.threads[thread].spawn.is_none_or(is_made) {
            return 0;
        }
        let left =
            &graph.threads[thread].events[made[thread] as usize..self.prefix[thread] as usize];
        let can_run = |&&stamp: &&Stamp| graph.input_of(&graph.events[stamp]).is_none_or(is_made);
        made[thread] + left.iter().take_while(can_run).count() as u32
    }
}

fn is_in(counts: &[u32], event: &Event) -> bool {
    counts[event.thread] as usize > event.index
}
