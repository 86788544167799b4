//! Vector clocks, which give the causal order and happens-before, and with them coherence.
//!
//! A clock has, for each thread, the number of its events that are included.

use super::Graph;
use super::event::{Event, INITIAL, Kind, Location, Position, Stamp};
use crate::program::ThreadId;
use std::ops::Range;

/// Clocks grow by this many threads, and are joined this many at a time.
const LANES: usize = 4;
type Lanes = [u32; LANES];
const ONLY_LANE: [Lanes; LANES] = [[!0, 0, 0, 0], [0, !0, 0, 0], [0, 0, !0, 0], [0, 0, 0, !0]];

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
}

/// The clocks of one event while they are computed, beside those of all others.
struct Computing<'a> {
    lanes: &'a mut [Lanes],
    width: usize,
    stamp: Stamp,
}

impl Computing<'_> {
    #[inline(always)]
    fn range(&self, stamp: Stamp, clock: Clock) -> Range<usize> {
        let start = (stamp * CLOCKS + clock as usize) * self.width;
        start..start + self.width
    }

    /// Starts from the clocks of the event before, and counts the event itself.
    #[inline(always)]
    fn inherit(&mut self, before: Option<Stamp>, thread: ThreadId, index: usize) {
        let length = CLOCKS * self.width;
        match before {
            Some(it) => self.lanes.copy_within(it * length..(it + 1) * length, self.stamp * length),
            None => self.lanes[self.stamp * length..][..length].fill([0; LANES]),
        }
        // Whole lanes are written, since a processor stalls on reading what it has just written in part.
        let own = ONLY_LANE[thread % LANES].map(|it| it & (index as u32 + 1));
        for clock in [Clock::Causes, Clock::Happened] {
            let lanes = &mut self.lanes[self.range(self.stamp, clock).start + thread / LANES];
            *lanes = joined(*lanes, own);
        }
        if index == 0 {
            // A fence orders only the writes of its own thread.
            let fenced = self.range(self.stamp, Clock::Fenced);
            self.lanes[fenced].fill([0; LANES]);
        }
    }

    #[inline(always)]
    fn join(&mut self, clock: Clock, other: Stamp, other_clock: Clock) {
        let ranges = [self.range(self.stamp, clock), self.range(other, other_clock)];
        let [ours, theirs] = self.lanes.get_disjoint_mut(ranges).expect("they are two clocks");
        for (ours, theirs) in ours.iter_mut().zip(theirs) {
            *ours = joined(*ours, *theirs);
        }
    }

    #[inline(always)]
    fn assign(&mut self, clock: Clock, other_clock: Clock) {
        let [to, from] = [clock, other_clock].map(|it| self.range(self.stamp, it));
        self.lanes.copy_within(from, to.start);
    }
}

/// Counts stay below 2³¹, and every x86-64 can compare signed lanes at once.
#[inline(always)]
fn joined(one: Lanes, other: Lanes) -> Lanes {
    std::array::from_fn(|it| one[it].cast_signed().max(other[it].cast_signed()).cast_unsigned())
}

impl Graph {
    pub fn compute_clocks(&mut self, stamp: Stamp) {
        // Most programs have few threads, and a constant width saves loops and calls.
        match self.clocks.width {
            1 => self.compute_clocks_of_width(stamp, 1),
            2 => self.compute_clocks_of_width(stamp, 2),
            width => self.compute_clocks_of_width(stamp, width),
        }
    }

    #[inline(always)]
    fn compute_clocks_of_width(&mut self, stamp: Stamp, width: usize) {
        let event = &self.events[stamp];
        let before = self.predecessor(event.thread, event.index);
        let mut clocks = Computing { lanes: &mut self.clocks.lanes, width, stamp };
        clocks.inherit(before, event.thread, event.index);
        match event.kind {
            Kind::Read { source, .. } if source != INITIAL => {
                clocks.join(Clock::Causes, source, Clock::Causes);
                if event.acquires() {
                    clocks.join(Clock::Happened, source, Clock::Released);
                }
            }
            Kind::Write { is_update, .. } => {
                let own = if event.releases() { Clock::Happened } else { Clock::Fenced };
                clocks.assign(Clock::Released, own);
                // As in C++20, only updates continue a release sequence, and not later stores.
                let continued =
                    before.filter(|_| is_update).and_then(|it| self.events[it].source());
                if let Some(continued) = continued.filter(|&it| it != INITIAL) {
                    clocks.join(Clock::Released, continued, Clock::Released);
                }
            }
            Kind::Fence => {
                if event.acquires() {
                    let earlier = self.threads[event.thread].events[..event.index].iter().rev();
                    let since_the_last = earlier
                        .map(|&it| &self.events[it])
                        .take_while(|it| !(matches!(it.kind, Kind::Fence) && it.acquires()));
                    for source in since_the_last.filter_map(Event::source) {
                        if source != INITIAL {
                            clocks.join(Clock::Happened, source, Clock::Released);
                        }
                    }
                }
                if event.releases() {
                    clocks.join(Clock::Fenced, stamp, Clock::Happened);
                }
            }
            Kind::Join(other) => {
                let finish = *self.threads[other].events.last().expect("it has finished");
                clocks.join(Clock::Causes, finish, Clock::Causes);
                clocks.join(Clock::Happened, finish, Clock::Happened);
            }
            _ => {}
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
