//! Turns a thread's request into an event. The search, random runs and replays all go through here.

use super::event::{Event, Kind, Location, Position, Stamp};
use super::execution::{Execution, Live};
use super::halt::Step;
use crate::native::{Op, Outcome, Read, Request, ThreadId, Waiting};

/// Whether a thread can add an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ready,
    /// It asks for a read that would block on the latest value.
    WouldBlock(Waiting),
    /// Its last event is a read that blocks.
    Blocked,
    Spinning,
    Joining(ThreadId),
    /// It has ended, or there is no such thread.
    Gone,
}

impl Execution<'_> {
    /// Only for use when every event has been performed.
    #[inline(always)]
    pub fn status(&self, thread: ThreadId) -> Status {
        match self.threads.get(thread) {
            None | Some(Live { is_gone: true, .. }) => Status::Gone,
            Some(Live { request: Request { op: Op::Join(other), .. }, .. }) => {
                if self.threads[*other].is_gone { Status::Ready } else { Status::Joining(*other) }
            }
            Some(live) => self.status_at(thread, &live.request.op),
        }
    }

    fn status_at(&self, thread: ThreadId, op: &Op) -> Status {
        match self.graph.last_event(thread) {
            Some(last) if last.is_blocked() => return Status::Blocked,
            Some(last) if last.spin_period > 0 => return Status::Spinning,
            _ => {}
        }
        match op {
            Op::Read(variable, read) => {
                let latest = self.known_location(variable.object).map_or(variable.initial, |it| {
                    self.graph.value_at(it, self.graph.last_position(it))
                });
                match read.outcome(latest) {
                    Outcome::Block => Status::WouldBlock(read.waiting),
                    _ => Status::Ready,
                }
            }
            _ => Status::Ready,
        }
    }

    /// The oldest position that the thread's next event may read, or write after.
    pub fn next_floor(&self, thread: ThreadId, location: Location) -> Position {
        self.graph.floor(thread, self.threads[thread].done, location)
    }

    /// Adds the event that the thread asks for, and does not perform it. `pick` is the position
    /// that a read reads, or the value of a choice. A store is not placed.
    #[inline]
    pub fn push_request(&mut self, thread: ThreadId, pick: usize) -> Stamp {
        let request = &self.threads[thread].request;
        let mut event = Event::new(Kind::Finish, thread, request.site);
        match request.op {
            Op::Read(variable, read) => {
                event.location = self.location(variable);
                let source = self.graph.write_at(event.location, pick);
                event.kind = Kind::Read { read, source, outcome: Outcome::Keep };
            }
            Op::Store { variable, value, order } => {
                event.kind = Kind::Write { position: 0, is_update: false, is_pinned: false };
                event.location = self.location(variable);
                event.value = value;
                event.order = order;
            }
            Op::Fence(order) => {
                event.kind = Kind::Fence;
                event.order = order;
            }
            Op::Choose(_) => {
                event.kind = Kind::Choice(None);
                event.value = pick as u64;
            }
            Op::Deviate(deviation) => {
                event.kind = Kind::Choice(Some(deviation));
                event.value = pick as u64;
            }
            Op::Spawn => event.kind = Kind::Spawn(self.graph.unused_thread()),
            Op::Join(other) => event.kind = Kind::Join(other),
            Op::Finish | Op::Panic => {}
            Op::Access { .. }
            | Op::Reach(..)
            | Op::WatchEnds
            | Op::Pass(_)
            | Op::TimePassed
            | Op::Allocate(_)
            | Op::Free(_)
            | Op::Fail
            | Op::Refuse => {
                unreachable!("a thread never waits on a request that is not an event")
            }
        }
        self.graph.push(event)
    }

    /// Adds the whole of the thread's operation, if RC11 allows it with this `pick`: the position
    /// that it reads or writes after, or the value that it chooses. Nothing is performed.
    pub fn try_push(&mut self, thread: ThreadId, pick: usize) -> bool {
        let length = self.graph.len();
        let is_allowed = self.push_and_check(thread, pick);
        if !is_allowed {
            self.graph.truncate(length);
        }
        is_allowed
    }

    fn push_and_check(&mut self, thread: ThreadId, pick: usize) -> bool {
        if !self.picks(thread).contains(&pick) {
            return false;
        }
        let stamp = self.push_request(thread, pick);
        let write = match self.graph.events[stamp].kind {
            Kind::Write { .. } => Some(stamp),
            Kind::Read { .. } if !self.seq_cst.allows(&self.graph, stamp) => return false,
            Kind::Read { .. } => self.graph.push_update(thread),
            _ => None,
        };
        let Some(write) = write else { return true };
        if self.graph.is_taken(self.graph.events[write].location, pick) {
            return false;
        }
        self.graph.place(write, pick);
        self.seq_cst.allows(&self.graph, write)
    }

    /// The picks that coherence leaves for the thread's request.
    pub fn picks(&mut self, thread: ThreadId) -> std::ops::Range<usize> {
        match self.threads[thread].request.op {
            Op::Read(variable, _) | Op::Store { variable, .. } => {
                let location = self.location(variable);
                self.next_floor(thread, location)..self.graph.last_position(location) + 1
            }
            Op::Choose(options) => 0..options as usize,
            Op::Deviate(_) => 0..2,
            _ => 0..1,
        }
    }

    pub fn blocks_on(&self, read: &Read, location: Location, position: Position) -> bool {
        read.outcome(self.graph.value_at(location, position)) == Outcome::Block
    }

    /// Performs the events from `first` on.
    #[inline]
    pub fn perform_from(&mut self, first: Stamp) -> Step {
        (first..self.graph.len()).try_for_each(|stamp| self.perform_new(stamp))
    }

    /// Frees a thread that is blocked or spinning, with an event that ends a standstill.
    pub fn release(&mut self, thread: ThreadId, kind: Kind) -> Step {
        let stamp = self.graph.push(Event::new(kind, thread, self.threads[thread].request.site));
        self.perform_new(stamp)
    }
}
