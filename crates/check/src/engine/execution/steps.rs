//! Turns a thread's request into an event. The search, random runs and replays all go through here.

use super::{CLOCK_LAGS, Execution, Live};
use crate::engine::graph::{Event, INITIAL, Kind, NOWHERE, Stamp};
use crate::engine::halt::Step;
use crate::program::{Deviation, Op, Outcome, ThreadId, Variable, Waiting};
use std::ops::Range;

/// Whether a thread can add an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ready,
    /// It asks for a read that would block on the latest value.
    WouldBlock(Waiting),
    /// Its last event is a read that blocks.
    Blocked,
    /// It would only make the same reads again.
    Spinning,
    Asleep,
    /// It waits for the program to select something.
    Selecting,
    Joining(ThreadId),
    /// It has ended, or there is no such thread.
    Gone,
}

impl Execution<'_> {
    /// Only for use when every event has been performed.
    #[inline(always)]
    pub fn status(&self, thread: ThreadId) -> Status {
        let Some(Live { is_gone: false, request, .. }) = self.threads.get(thread) else {
            return Status::Gone;
        };
        match &request.op {
            Op::Read(_, read) if read.waiting == Waiting::Never => Status::Ready,
            Op::Read(..) if self.graph.last_event(thread).is_some_and(Event::is_blocked) => {
                Status::Blocked
            }
            Op::Read(variable, read)
                if read.outcome(self.latest_value(*variable)) == Outcome::Block =>
            {
                Status::WouldBlock(read.waiting)
            }
            &Op::Join(other)
                if !self.threads[other].is_gone
                    || matches!(self.threads[other].request.op, Op::Exit) =>
            {
                Status::Joining(other)
            }
            &Op::Select { object, .. } if self.program.selected(object).is_none() => {
                Status::Selecting
            }
            Op::Spin(_) => Status::Spinning,
            Op::Sleep => Status::Asleep,
            _ => Status::Ready,
        }
    }

    #[inline]
    pub fn latest_value(&self, variable: Variable) -> u64 {
        let latest = |location| self.graph.value_at(location, self.graph.last_position(location));
        self.known_location(variable.object).map_or(variable.initial, latest)
    }

    /// The event that the thread asks for, with no source and no choice made.
    #[inline(always)]
    pub fn next_event(&mut self, thread: ThreadId) -> Event {
        let request = &self.threads[thread].request;
        let mut event = Event::new(Kind::Finish, thread, request.place);
        match request.op {
            Op::Read(variable, read) => {
                event.kind = Kind::Read { read, source: INITIAL, outcome: Outcome::Keep };
                event.location = self.location(variable);
            }
            Op::Store { variable, value, order } => {
                event.kind = Kind::Write { position: 0, is_update: false };
                event.location = self.location(variable);
                event.value = value;
                event.order = order;
            }
            Op::Fence(order) => {
                event.kind = Kind::Fence;
                event.order = order;
            }
            Op::Choose(_) => event.kind = Kind::Choice(None),
            Op::Deviate(deviation) => event.kind = Kind::Choice(Some(deviation)),
            Op::Select { object, .. } => {
                event.kind = Kind::Selection;
                event.value = self.program.selected(object).unwrap_or(0);
            }
            Op::Spawn => event.kind = Kind::Spawn(self.graph.unused_thread()),
            Op::Join(other) => event.kind = Kind::Join(other),
            Op::Finish | Op::Exit | Op::Panic => {}
            op => unreachable!("{op:?} is not an event"),
        }
        event
    }

    /// How many values the thread's request has, if it is a choice.
    #[inline]
    pub fn options(&self, thread: ThreadId) -> u32 {
        match self.threads[thread].request.op {
            Op::Choose(options) => options,
            Op::Deviate(deviation) => self.options_of(deviation),
            _ => 1,
        }
    }

    /// What `event` may pick: the positions that coherence lets it read or write after, or the
    /// values of a choice.
    pub fn picks(&self, event: &Event) -> Range<usize> {
        match event.location {
            _ if matches!(event.kind, Kind::Choice(Some(Deviation::Clock))) => {
                0..CLOCK_LAGS.end as usize
            }
            NOWHERE => {
                event.value as usize..event.value as usize + self.options(event.thread) as usize
            }
            _ => self.graph.positions_for(event),
        }
    }

    /// The pick with which `event` is in order, and does not deviate.
    #[inline]
    pub fn usual_pick(&self, event: &Event) -> usize {
        if event.location == NOWHERE {
            event.value as usize
        } else {
            self.graph.last_position(event.location)
        }
    }

    /// Makes the event of a thread that is ready, with the first pick from `wish` on that RC11
    /// allows and that does not block. `wish` must be among its [`picks`](Self::picks).
    #[inline(never)]
    pub fn step(&mut self, event: Event, wish: usize) -> Step {
        let stamp = self.add(event, wish);
        self.perform_inline_from(stamp)
    }

    /// Like [`step`](Self::step), but leaves it to the caller to perform the event, which it gives.
    #[inline(always)]
    pub fn add(&mut self, event: Event, wish: usize) -> Stamp {
        let stamp = self.graph.len();
        // The last position is always allowed, and the thread does not block there.
        for pick in wish.. {
            if self.graph.try_push(event, pick, &mut self.seq_cst)
                && !self.graph.events[stamp].is_blocked()
            {
                break;
            }
            self.graph.truncate(stamp);
        }
        stamp
    }

    /// Lets a waiting thread go on, with a retry or an expiry.
    pub fn release(&mut self, thread: ThreadId, kind: Kind) -> Step {
        let request = self.threads[thread].request;
        let mut event = Event { is_fixed: true, ..Event::new(kind, thread, request.place) };
        if let Op::Read(variable, _) = request.op {
            event.value = self.latest_value(variable);
        }
        let stamp: Stamp = self.graph.push(event);
        if matches!(kind, Kind::Expiry) && self.settles_memory(thread) {
            self.graph.settled_at.push(stamp);
        }
        self.perform_from(stamp)
    }
}
