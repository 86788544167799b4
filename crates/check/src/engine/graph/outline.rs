//! What matters of a graph for its schedules: where each thread needs another, and where it may
//! give way without being preempted. A search asks that of many graphs with the same beginning.

use super::{Event, Graph, INITIAL, Kind, Position, Stamp, Then};
use crate::program::{Deviation, Outcome, ThreadId, Waiting};
use std::ops::{Range, RangeInclusive};

/// A thread has made so many events.
#[derive(Clone, Copy)]
pub struct Point {
    pub thread: ThreadId,
    pub events: u32,
}

impl Point {
    pub fn after(event: &Event) -> Self {
        Self { thread: event.thread, events: event.index as u32 + 1 }
    }
}

/// When a thread can give way before an event.
#[derive(Clone, Copy)]
pub enum Pause {
    Always,
    /// It may wait on what was written there.
    After(Point),
    /// A mutex was taken there by a thread that never gives way while it holds it.
    IfPreemptedAfter(Point),
}

/// A fact about one event.
struct Entry<T> {
    stamp: Stamp,
    index: u32,
    fact: T,
}

#[derive(Default)]
struct Thread {
    needs: Vec<Entry<Point>>,
    pauses: Vec<Entry<Pause>>,
    /// The events that could wait for a mutex of this thread's, if it were preempted.
    kept_out: Vec<Stamp>,
}

#[derive(Default)]
pub struct Outline {
    threads: Vec<Thread>,
    /// The compare-exchanges and tries that have failed.
    failures: Vec<Stamp>,
    /// It describes so many of the graph's events.
    length: usize,
}

impl Outline {
    /// Forgets the events from `stamp` on.
    pub fn truncate(&mut self, stamp: Stamp) {
        if stamp >= self.length {
            return;
        }
        self.length = stamp;
        while self.failures.pop_if(|it| *it >= stamp).is_some() {}
        for Thread { needs, pauses, kept_out } in &mut self.threads {
            while needs.pop_if(|it| it.stamp >= stamp).is_some() {}
            while pauses.pop_if(|it| it.stamp >= stamp).is_some() {}
            while kept_out.pop_if(|it| *it >= stamp).is_some() {}
        }
    }

    /// Adds the events that it lacks.
    pub fn extend(&mut self, graph: &Graph) {
        self.threads.resize_with(self.threads.len().max(graph.threads.len()), Thread::default);
        for (stamp, event) in graph.events.iter().enumerate().skip(self.length) {
            let (thread, index) = (event.thread, event.index as u32);
            let spawn = graph.threads[thread].spawn.filter(|_| index == 0);
            let inputs = spawn.into_iter().chain(graph.input_of(event));
            for fact in inputs.map(|it| Point::after(&graph.events[it])) {
                if fact.thread != thread {
                    self.threads[thread].needs.push(Entry { stamp, index, fact });
                }
            }
            if event.is_failure() {
                self.failures.push(stamp);
            }
            let mut add = |fact| {
                if let Pause::IfPreemptedAfter(lock) = fact {
                    self.threads[lock.thread].kept_out.push(stamp);
                }
                self.threads[thread].pauses.push(Entry { stamp, index, fact });
            };
            if graph.follows_a_pause(event) {
                add(Pause::Always);
            } else {
                graph.blocking_positions(stamp).for_each(|it| add(graph.pause_on(stamp, it)));
            }
        }
        self.length = graph.len();
    }

    /// Each failed update, with the write that replaces what it has read.
    pub fn overtaken_failures(&self, graph: &Graph) -> Vec<[Point; 2]> {
        let pair = |&read: &Stamp| {
            let write = *graph.newer_writes(read).first()?;
            Some([read, write].map(|it| Point::after(&graph.events[it])))
        };
        let pairs = self.failures.iter().filter_map(pair);
        pairs.filter(|[read, write]| read.thread != write.thread).collect()
    }

    /// The first of these events that needs a point which `is_missing`, or else their end.
    pub fn first_in_need(
        &self,
        thread: ThreadId,
        events: Range<u32>,
        is_missing: impl Fn(Point) -> bool,
    ) -> u32 {
        let needs = &self.threads[thread].needs;
        let from_start = &needs[needs.partition_point(|it| it.index < events.start)..];
        let first = from_start.iter().find(|it| it.index >= events.end || is_missing(it.fact));
        first.map_or(events.end, |it| it.index.min(events.end))
    }

    /// The last of these events that has a pause before it which `is_possible`.
    pub fn last_pause(
        &self,
        thread: ThreadId,
        events: RangeInclusive<u32>,
        is_possible: impl Fn(Pause) -> bool,
    ) -> Option<u32> {
        let pauses = &self.threads[thread].pauses;
        let to_end = &pauses[..pauses.partition_point(|it| it.index <= *events.end())];
        let mut within = to_end.iter().rev().take_while(|it| it.index >= *events.start());
        within.find(|it| is_possible(it.fact)).map(|it| it.index)
    }

    pub fn has_pause(&self, thread: ThreadId, events: RangeInclusive<u32>) -> bool {
        self.last_pause(thread, events, |_| true).is_some()
    }

    /// Whether preempting the thread can make another wait.
    pub fn keeps_others_out(&self, thread: ThreadId) -> bool {
        !self.threads[thread].kept_out.is_empty()
    }
}

impl Event {
    /// Whether a write that is yet to be added can make this read wait, without having revisited it.
    /// For a mutex none can: whoever takes it next has read what this read has written.
    pub(super) fn may_come_to_wait(&self) -> bool {
        matches!(self.kind, Kind::Read { read, .. }
            if matches!(read.waiting, Waiting::Untimed | Waiting::Timed))
    }
}

impl Graph {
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

    /// The positions, up to that of its source, on whose values a read may have waited.
    fn blocking_positions(&self, stamp: Stamp) -> impl Iterator<Item = Position> {
        let event = &self.events[stamp];
        let read = match event.kind {
            Kind::Read { read, .. } => Some(read),
            _ => None,
        };
        let wait = read.filter(|it| !matches!(it.waiting, Waiting::Never | Waiting::Briefly));
        wait.into_iter().flat_map(move |read| {
            (self.floor_of(stamp)..=self.position_seen(stamp)).filter(move |&it| {
                read.outcome(self.value_at(event.location, it)) == Outcome::Block
            })
        })
    }

    /// When the read can wait on the value at that position.
    fn pause_on(&self, read: Stamp, position: Position) -> Pause {
        let event = &self.events[read];
        let write = self.write_at(event.location, position);
        if write == INITIAL || self.events[write].thread == event.thread {
            return Pause::Always;
        }
        let lock = &self.events[write];
        if event.may_come_to_wait() || position == self.position_seen(read) {
            return Pause::After(Point::after(lock));
        }
        let unlock = &self.events[self.write_at(event.location, position + 1)];
        let may_pause = |&it: &Stamp| {
            self.follows_a_pause(&self.events[it]) || self.blocking_positions(it).next().is_some()
        };
        let holder = &self.threads[lock.thread].events;
        match unlock.thread != lock.thread
            || holder[lock.index + 1..=unlock.index].iter().any(may_pause)
        {
            true => Pause::After(Point::after(lock)),
            false => Pause::IfPreemptedAfter(Point::after(lock)),
        }
    }
}
