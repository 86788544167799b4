//! An execution graph: each thread's events, the write that each read has read, and the order of
//! the writes to each location.

mod clocks;
mod event;
mod fingerprint;
mod order;
mod outline;
mod preemptions;
mod replay_order;
mod revisit;
mod search;
mod seq_cst;

pub use event::{Event, INITIAL, Kind, Location, NOWHERE, Position, Stamp, Then};
pub use fingerprint::{Fingerprint, Fingerprints};
pub use search::{Piece, Search, SearchBounds, SearchCuts};
pub use seq_cst::SeqCstCheck;

use crate::program::{Outcome, ThreadId};
use clocks::Clocks;
use std::sync::atomic::Ordering::SeqCst;

#[derive(Clone, Default)]
pub struct Thread {
    /// `None` for thread 0, and for a number that no thread has.
    pub spawn: Option<Stamp>,
    pub events: Vec<Stamp>,
}

#[derive(Clone, Default)]
pub struct History {
    pub initial: u64,
    /// In modification order. The write at index `i` has position `i + 1`.
    pub writes: Vec<Stamp>,
    pub reads: Vec<Stamp>,
}

#[derive(Clone)]
pub struct Graph {
    pub events: Vec<Event>,
    pub threads: Vec<Thread>,
    pub locations: Vec<History>,
    pub clocks: Clocks,
    pub seq_cst_events: usize,
    /// Whether it has had any. That is all that a shortcut needs.
    pub has_seq_cst_fences: bool,
    /// The expiries that have taken so long that every earlier write can be seen.
    pub settled_at: Vec<Stamp>,
    /// So many of its first events were there at the last replay.
    unchanged_events: usize,
}

impl Default for Graph {
    fn default() -> Self {
        Self {
            events: Vec::new(),
            threads: vec![Thread::default()],
            locations: Vec::new(),
            clocks: Clocks::default(),
            seq_cst_events: 0,
            has_seq_cst_fences: false,
            settled_at: Vec::new(),
            unchanged_events: 0,
        }
    }
}

impl Graph {
    #[inline]
    pub fn len(&self) -> usize {
        self.events.len()
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    #[inline]
    pub fn has_thread(&self, thread: ThreadId) -> bool {
        thread == 0 || self.threads.get(thread).is_some_and(|it| it.spawn.is_some())
    }

    pub fn thread_ids(&self) -> impl Iterator<Item = ThreadId> {
        (0..self.threads.len()).filter(|&thread| self.has_thread(thread))
    }

    /// Whether two threads use one location.
    pub fn has_shared_location(&self) -> bool {
        self.locations.iter().any(|History { writes, reads, .. }| {
            let mut threads = writes.iter().chain(reads).map(|&it| self.events[it].thread);
            threads.next().is_some_and(|first| threads.any(|it| it != first))
        })
    }

    pub fn unused_thread(&self) -> ThreadId {
        (1..self.threads.len()).find(|&it| !self.has_thread(it)).unwrap_or(self.threads.len())
    }

    #[inline]
    pub fn last_event(&self, thread: ThreadId) -> Option<&Event> {
        Some(&self.events[*self.threads[thread].events.last()?])
    }

    /// Whether `event` is a read that its thread has made before, at the same place.
    #[inline]
    pub fn has_made_before(&self, event: &Event) -> bool {
        let is_same = |&it: &Stamp| {
            self.events[it].thread == event.thread && self.events[it].place == event.place
        };
        event.source().is_some() && self.locations[event.location].reads.iter().rev().any(is_same)
    }

    /// What comes just before event `index` of a thread: its previous event, or its spawn.
    #[inline]
    pub fn predecessor(&self, thread: ThreadId, index: usize) -> Option<Stamp> {
        let thread = &self.threads[thread];
        if index == 0 { thread.spawn } else { Some(thread.events[index - 1]) }
    }

    #[inline]
    pub fn position(&self, write: Stamp) -> Position {
        match self.events.get(write) {
            Some(Event { kind: Kind::Write { position, .. }, .. }) => *position,
            _ => 0,
        }
    }

    #[inline]
    pub fn last_position(&self, location: Location) -> Position {
        self.locations[location].writes.len()
    }

    #[inline]
    pub fn write_at(&self, location: Location, position: Position) -> Stamp {
        if position == 0 { INITIAL } else { self.locations[location].writes[position - 1] }
    }

    #[inline]
    pub fn value_of(&self, location: Location, write: Stamp) -> u64 {
        self.events.get(write).map_or(self.locations[location].initial, |write| write.value)
    }

    #[inline]
    pub fn value_at(&self, location: Location, position: Position) -> u64 {
        self.value_of(location, self.write_at(location, position))
    }

    /// The position of a write, or of a read's source.
    #[inline]
    pub fn position_seen(&self, access: Stamp) -> Position {
        self.position(self.events[access].source().unwrap_or(access))
    }

    /// The writes that follow, in the modification order, the one that `access` has read or made.
    pub fn newer_writes(&self, access: Stamp) -> &[Stamp] {
        &self.locations[self.events[access].location].writes[self.position_seen(access)..]
    }

    /// Whether an update follows this position directly, so that no other write can.
    #[inline]
    pub fn is_taken(&self, location: Location, position: Position) -> bool {
        let next = self.locations[location].writes.get(position);
        next.is_some_and(|&next| self.events[next].is_update())
    }

    /// Adds an event at the end of its thread. A write is not yet placed.
    #[inline(always)]
    pub fn push(&mut self, event: Event) -> Stamp {
        let source = event.source();
        let stamp = self.link(event);
        if let Some(source) = source {
            self.set_source(stamp, source);
        } else {
            self.compute_clocks(stamp);
        }
        stamp
    }

    #[inline(always)]
    fn link(&mut self, mut event: Event) -> Stamp {
        let stamp = self.len();
        event.index = self.threads[event.thread].events.len();
        self.threads[event.thread].events.push(stamp);
        match event.kind {
            Kind::Read { .. } => self.locations[event.location].reads.push(stamp),
            Kind::Spawn(child) => {
                if self.threads.len() <= child {
                    self.threads.resize_with(child + 1, Thread::default);
                    self.clocks.make_room_for_threads(child + 1);
                }
                self.threads[child].spawn = Some(stamp);
            }
            Kind::Fence => self.has_seq_cst_fences |= event.order == SeqCst,
            _ => {}
        }
        self.seq_cst_events += usize::from(event.order == SeqCst);
        self.events.push(event);
        self.clocks.make_room_for_events(stamp + 1);
        stamp
    }

    /// Makes a read, which must be the last event of its thread, read `write`.
    pub fn set_source(&mut self, stamp: Stamp, write: Stamp) {
        let value = self.value_of(self.events[stamp].location, write);
        let event = &mut self.events[stamp];
        let Kind::Read { read, source, outcome } = &mut event.kind else { unreachable!() };
        *source = write;
        *outcome = read.outcome(value);
        let order = if matches!(outcome, Outcome::Write(_)) { read.success } else { read.failure };
        self.seq_cst_events -= usize::from(event.order == SeqCst);
        self.seq_cst_events += usize::from(order == SeqCst);
        event.order = order;
        event.value = value;
        self.compute_clocks(stamp);
    }

    /// Puts a write that is not placed directly after position `after`.
    #[inline]
    pub fn place(&mut self, write: Stamp, after: Position) {
        let location = self.events[write].location;
        self.locations[location].writes.insert(after, write);
        self.renumber(location, after);
    }

    pub fn unplace(&mut self, write: Stamp) {
        let event = &mut self.events[write];
        if let Kind::Write { position, .. } = &mut event.kind
            && *position > 0
        {
            let index = std::mem::take(position) - 1;
            let location = event.location;
            self.locations[location].writes.remove(index);
            self.renumber(location, index);
        }
    }

    #[inline]
    fn renumber(&mut self, location: Location, first_index: usize) {
        for (index, &write) in self.locations[location].writes.iter().enumerate().skip(first_index)
        {
            if let Kind::Write { position, .. } = &mut self.events[write].kind {
                *position = index + 1;
            }
        }
    }

    /// Takes back every event, and keeps the memory.
    pub fn clear(&mut self) {
        self.events.clear();
        for thread in &mut self.threads {
            thread.spawn = None;
            thread.events.clear();
        }
        for history in &mut self.locations {
            history.writes.clear();
            history.reads.clear();
        }
        self.seq_cst_events = 0;
        self.has_seq_cst_fences = false;
        self.settled_at.clear();
        self.unchanged_events = 0;
    }

    /// Takes back the latest events, none of which an earlier read may have read.
    pub fn truncate(&mut self, length: usize) {
        for stamp in (length..self.len()).rev() {
            self.unplace(stamp);
            let event = &self.events[stamp];
            self.threads[event.thread].events.pop();
            self.seq_cst_events -= usize::from(event.order == SeqCst);
            match event.kind {
                Kind::Read { .. } => _ = self.locations[event.location].reads.pop(),
                Kind::Spawn(child) => self.threads[child].spawn = None,
                Kind::Expiry => _ = self.settled_at.pop_if(|expiry| *expiry == stamp),
                _ => {}
            }
        }
        self.events.truncate(length);
        self.unchanged_events = self.unchanged_events.min(length);
    }

    /// Becomes a copy of the first `shared` events of `whole`, and of the later ones that `keeps`
    /// accepts, in the same order. They must include all that they depend on. `new_stamps` is only
    /// room to work in.
    pub fn copy_part(
        &mut self,
        whole: &Graph,
        shared: usize,
        keeps: impl Fn(&Event) -> bool,
        new_stamps: &mut Vec<Option<Stamp>>,
    ) {
        self.unchanged_events = 0;
        self.events.clear();
        self.events.extend_from_slice(&whole.events[..shared]);
        self.clocks.copy_first(shared, &whole.clocks);
        self.clocks.make_room_for_events(whole.len());
        self.seq_cst_events = whole.seq_cst_events;
        self.has_seq_cst_fences = whole.has_seq_cst_fences;
        self.settled_at.clone_from(&whole.settled_at);
        new_stamps.clear();
        for (stamp, event) in whole.events.iter().enumerate().skip(shared) {
            if keeps(event) {
                new_stamps.push(Some(self.len()));
                self.clocks.copy_from(self.len(), &whole.clocks, stamp);
                self.events.push(*event);
            } else {
                new_stamps.push(None);
                self.seq_cst_events -= usize::from(event.order == SeqCst);
            }
        }
        let new_stamp =
            |&stamp: &Stamp| if stamp < shared { Some(stamp) } else { new_stamps[stamp - shared] };

        self.threads.resize_with(whole.threads.len(), Thread::default);
        for (thread, original) in self.threads.iter_mut().zip(&whole.threads) {
            thread.spawn = original.spawn.as_ref().and_then(new_stamp);
            copy_kept(&mut thread.events, &original.events, new_stamp);
        }
        self.locations.resize_with(whole.locations.len(), History::default);
        for (location, original) in whole.locations.iter().enumerate() {
            let history = &mut self.locations[location];
            history.initial = original.initial;
            copy_kept(&mut history.writes, &original.writes, new_stamp);
            copy_kept(&mut history.reads, &original.reads, new_stamp);
            for &read in &history.reads {
                if let Kind::Read { source, .. } = &mut self.events[read].kind
                    && *source != INITIAL
                {
                    *source = new_stamp(source).expect("a read's source is kept with it");
                }
            }
            if history.writes.len() < original.writes.len() {
                self.renumber(location, 0);
            }
        }
    }

    /// Whether the thread's last event is the read of an update.
    #[inline]
    pub fn is_in_update(&self, thread: ThreadId) -> bool {
        let last = self.last_event(thread).map(|event| &event.kind);
        matches!(last, Some(Kind::Read { outcome: Outcome::Write(_), .. }))
    }

    /// Adds the write of the update whose read is the thread's last event, without placing it.
    /// `None` if the thread is not in the middle of an update.
    #[inline]
    pub fn push_update(&mut self, thread: ThreadId) -> Option<Stamp> {
        let read = self.last_event(thread)?;
        let Kind::Read { outcome: Outcome::Write(value), .. } = read.kind else { return None };
        let kind = Kind::Write { position: 0, is_update: true };
        let write = Event { kind, value, then: Then::GoesOn, is_committed: false, ..*read };
        Some(self.push(write))
    }

    /// The picks that coherence leaves for `event`, which is its thread's next: the positions that
    /// it may read or write after.
    pub fn positions_for(&self, event: &Event) -> std::ops::Range<Position> {
        let index = self.threads[event.thread].events.len();
        self.floor(event.thread, index, event.location)..self.last_position(event.location) + 1
    }

    /// Adds a whole operation, if RC11 allows it with this `pick`: the position that it reads or
    /// writes after, which coherence must allow, or the value that it chooses.
    #[inline(always)]
    pub fn try_push(&mut self, event: Event, pick: usize, seq_cst: &mut SeqCstCheck) -> bool {
        let stamp = self.push(self.with_pick(event, pick));
        let is_allowed = match event.kind {
            Kind::Write { .. } => self.try_place(stamp, pick, seq_cst),
            Kind::Read { .. } => {
                seq_cst.allows(self, stamp)
                    && self
                        .push_update(event.thread)
                        .is_none_or(|write| self.try_place(write, pick, seq_cst))
            }
            _ => true,
        };
        if !is_allowed {
            self.truncate(stamp);
        }
        is_allowed
    }

    #[inline(always)]
    fn with_pick(&self, mut event: Event, pick: usize) -> Event {
        match &mut event.kind {
            Kind::Read { source, .. } => *source = self.write_at(event.location, pick),
            Kind::Choice(_) | Kind::Selection => event.value = pick as u64,
            _ => {}
        }
        event
    }

    fn try_place(&mut self, write: Stamp, after: Position, seq_cst: &mut SeqCstCheck) -> bool {
        if self.is_taken(self.events[write].location, after) {
            return false;
        }
        self.place(write, after);
        seq_cst.allows(self, write)
    }

    /// The event of another thread that `event` waits for, besides its thread's spawn.
    #[inline]
    pub fn input_of(&self, event: &Event) -> Option<Stamp> {
        match event.kind {
            Kind::Read { source, .. } if source != INITIAL => Some(source),
            Kind::Join(thread) => self.threads[thread].events.last().copied(),
            _ => None,
        }
    }

    /// The read that belongs to the write of an update.
    #[inline]
    pub fn read_of(&self, update: Stamp) -> Stamp {
        let event = &self.events[update];
        debug_assert!(event.is_update() && event.location != NOWHERE);
        self.threads[event.thread].events[event.index - 1]
    }
}

#[inline]
fn copy_kept(to: &mut Vec<Stamp>, from: &[Stamp], new_stamp: impl Fn(&Stamp) -> Option<Stamp>) {
    to.clear();
    for stamp in from {
        if let Some(stamp) = new_stamp(stamp) {
            to.push(stamp);
        }
    }
}
