//! Vector clocks, which give the causal order and happens-before, and with them coherence.
//!
//! A clock has, for each thread, the number of its events that are included.

use super::Graph;
use super::event::{Event, INITIAL, Kind, Location, Position, Stamp};
use crate::program::ThreadId;

/// Clocks grow by this many threads, and are joined this many at a time.
const LANES: usize = 4;
type Lanes = [u32; LANES];

/// The clocks that each event has.
#[derive(Clone, Copy)]
enum Clock {
    /// All that it depends on, through program order, reads, spawns and joins.
    Causes,
    /// All that happens before it.
    Happened,
    /// What an acquire of it learns, if it is a write.
    Released,
    /// What happens before the thread's last release fence.
    Fenced,
}

const CLOCKS: usize = 4;
/// Room is made for this many events at a time.
const SPARE_EVENTS: usize = 32;

#[derive(Clone)]
pub struct Clocks {
    /// The length of one clock, in `Lanes`.
    width: usize,
    lanes: Vec<Lanes>,
}

impl Default for Clocks {
    fn default() -> Self {
        Self { width: 1, lanes: Vec::new() }
    }
}

impl Clocks {
    /// Takes over the clocks of the first `events` events of `other`.
    pub fn copy_first(&mut self, events: usize, other: &Clocks) {
        self.width = other.width;
        self.make_room_for_events(events);
        let length = events * CLOCKS * self.width;
        self.lanes[..length].copy_from_slice(&other.lanes[..length]);
    }

    #[inline]
    pub fn make_room_for_events(&mut self, events: usize) {
        if self.lanes.len() < events * CLOCKS * self.width {
            self.lanes.resize((events + SPARE_EVENTS) * CLOCKS * self.width, [0; LANES]);
        }
    }

    pub fn make_room_for_threads(&mut self, threads: usize) {
        let width = threads.div_ceil(LANES);
        if width > self.width {
            // Each widening copies every clock, so with many threads it comes in larger steps.
            let width = width + width / 4;
            let padding = std::iter::repeat_n([0; LANES], width - self.width);
            let clocks = self.lanes.chunks_exact(self.width);
            self.lanes = clocks.flat_map(|it| it.iter().copied().chain(padding.clone())).collect();
            self.width = width;
        }
    }

    pub fn copy_from(&mut self, stamp: Stamp, other: &Clocks, other_stamp: Stamp) {
        let length = CLOCKS * self.width;
        let from = &other.lanes[other_stamp * length..][..length];
        self.lanes[stamp * length..][..length].copy_from_slice(from);
    }

    #[inline]
    fn start(&self, stamp: Stamp, clock: Clock) -> usize {
        (stamp * CLOCKS + clock as usize) * self.width
    }

    #[inline]
    fn counts(&self, stamp: Stamp, clock: Clock) -> &[u32] {
        self.lanes[self.start(stamp, clock)..][..self.width].as_flattened()
    }

    #[inline]
    fn count(&self, stamp: Stamp, clock: Clock, thread: ThreadId) -> usize {
        self.lanes[self.start(stamp, clock) + thread / LANES][thread % LANES] as usize
    }

    /// Starts an event's clocks from those of the one before it, and counts the event itself.
    #[inline]
    fn inherit(&mut self, stamp: Stamp, before: Option<Stamp>, thread: ThreadId, index: usize) {
        let length = CLOCKS * self.width;
        match before {
            Some(before) => {
                self.lanes.copy_within(before * length..(before + 1) * length, stamp * length)
            }
            None => self.lanes[stamp * length..][..length].fill([0; LANES]),
        }
        for clock in [Clock::Causes, Clock::Happened] {
            let start = self.start(stamp, clock);
            self.lanes[start + thread / LANES][thread % LANES] = index as u32 + 1;
        }
    }

    #[inline(always)]
    fn join(&mut self, stamp: Stamp, clock: Clock, other: Stamp, other_clock: Clock) {
        let to = self.start(stamp, clock);
        let from = self.start(other, other_clock);
        let ranges = [to..to + self.width, from..from + self.width];
        let [ours, theirs] = self.lanes.get_disjoint_mut(ranges).expect("they are two clocks");
        for (ours, theirs) in ours.iter_mut().zip(theirs) {
            for lane in 0..LANES {
                ours[lane] = ours[lane].max(theirs[lane]);
            }
        }
    }

    #[inline]
    fn assign(&mut self, stamp: Stamp, clock: Clock, other_clock: Clock) {
        let to = self.start(stamp, clock);
        let from = self.start(stamp, other_clock);
        self.lanes.copy_within(from..from + self.width, to);
    }

    #[inline]
    fn clear(&mut self, stamp: Stamp, clock: Clock) {
        let start = self.start(stamp, clock);
        self.lanes[start..start + self.width].fill([0; LANES]);
    }
}

impl Graph {
    pub fn compute_clocks(&mut self, stamp: Stamp) {
        let Event { thread, index, .. } = self.events[stamp];
        self.clocks.inherit(stamp, self.predecessor(thread, index), thread, index);
        if index == 0 {
            // A fence orders only the writes of its own thread.
            self.clocks.clear(stamp, Clock::Fenced);
        }
        let event = &self.events[stamp];
        match event.kind {
            Kind::Read { source, .. } if source != INITIAL => {
                self.clocks.join(stamp, Clock::Causes, source, Clock::Causes);
                if event.acquires() {
                    self.clocks.join(stamp, Clock::Happened, source, Clock::Released);
                }
            }
            Kind::Write { .. } => self.release(stamp),
            Kind::Fence => self.fence(stamp),
            Kind::Join(other) => {
                let finish = *self.threads[other].events.last().expect("it has finished");
                self.clocks.join(stamp, Clock::Causes, finish, Clock::Causes);
                self.clocks.join(stamp, Clock::Happened, finish, Clock::Happened);
            }
            _ => {}
        }
    }

    /// As in C++20, only updates continue a release sequence, and not the thread's later stores.
    fn release(&mut self, write: Stamp) {
        let event = &self.events[write];
        let own = if event.releases() { Clock::Happened } else { Clock::Fenced };
        self.clocks.assign(write, Clock::Released, own);
        if event.is_update()
            && let Some(continued) = self.events[self.read_of(write)].source()
            && continued != INITIAL
        {
            self.clocks.join(write, Clock::Released, continued, Clock::Released);
        }
    }

    fn fence(&mut self, stamp: Stamp) {
        let fence = &self.events[stamp];
        if fence.acquires() {
            for &earlier in self.threads[fence.thread].events[..fence.index].iter().rev() {
                let earlier = &self.events[earlier];
                match earlier.kind {
                    Kind::Fence if earlier.acquires() => break,
                    Kind::Read { source, .. } if source != INITIAL => {
                        self.clocks.join(stamp, Clock::Happened, source, Clock::Released);
                    }
                    _ => {}
                }
            }
        }
        if fence.releases() {
            self.clocks.join(stamp, Clock::Fenced, stamp, Clock::Happened);
        }
    }

    /// A test of whether an event is `effect`, or one of its causes.
    #[inline]
    pub fn causes_of(&self, effect: Stamp) -> impl Fn(&Event) -> bool + Copy {
        let counts = self.clocks.counts(effect, Clock::Causes);
        |event| counts[event.thread] as usize > event.index
    }

    /// For each thread, how many of its events are `effect` or its causes.
    pub fn cause_counts(&self, effect: Stamp) -> &[u32] {
        self.clocks.counts(effect, Clock::Causes)
    }

    /// For each thread, how many of its events are `stamp` or happen before it.
    #[inline]
    pub fn happened(&self, stamp: Stamp) -> &[u32] {
        self.clocks.counts(stamp, Clock::Happened)
    }

    /// Whether `effect` is `cause`, or depends on it.
    #[inline]
    pub fn causes(&self, cause: Stamp, effect: Stamp) -> bool {
        self.causes_of(effect)(&self.events[cause])
    }

    /// Whether `earlier` is `later`, or happens before it.
    #[inline]
    pub fn happens_before(&self, earlier: Stamp, later: Stamp) -> bool {
        let earlier = &self.events[earlier];
        self.events_seen(later, earlier.thread) > earlier.index
    }

    /// How many events of `thread` are `stamp`, or happen before it.
    #[inline]
    pub fn events_seen(&self, stamp: Stamp, thread: ThreadId) -> usize {
        self.clocks.count(stamp, Clock::Happened, thread)
    }

    /// The oldest position that event `index` of `thread` may read, or write after. This is
    /// coherence: no access goes behind one that happens before it.
    pub fn floor(&self, thread: ThreadId, index: usize, location: Location) -> Position {
        let history = &self.locations[location];
        let last = history.writes.len();
        let Some(before) = self.predecessor(thread, index) else { return 0 };
        if history.writes.last().is_none_or(|&write| self.happens_before(write, before)) {
            return last;
        }
        let mut floor = 0;
        for &read in history.reads.iter().rev().filter(|&&it| self.happens_before(it, before)) {
            floor = floor.max(self.position_seen(read));
            // A long loop would otherwise go through all of its own reads in each round.
            if floor == last || self.has_learnt_nothing_since(read, before) {
                break;
            }
        }
        let settled = self.settled_at.last().copied().unwrap_or(0);
        let is_seen = |&write: &Stamp| write < settled || self.happens_before(write, before);
        floor + history.writes[floor..].iter().rposition(is_seen).map_or(0, |index| index + 1)
    }

    /// Whether `earlier` is of the thread of `later`, and all of other threads that happens before
    /// `later` happens before it too.
    fn has_learnt_nothing_since(&self, earlier: Stamp, later: Stamp) -> bool {
        let thread = self.events[later].thread;
        let counts = self.happened(earlier).iter().zip(self.happened(later));
        self.events[earlier].thread == thread
            && counts.enumerate().all(|(other, (then, now))| other == thread || then == now)
    }

    pub fn floor_of(&self, access: Stamp) -> Position {
        let event = &self.events[access];
        self.floor(event.thread, event.index, event.location)
    }
}
