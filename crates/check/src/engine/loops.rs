//! Bounds the rounds of long loops, which would make a search endless.
//!
//! Native code hides its locals, so nothing shows whether a loop ends, or whether a round has
//! changed anything. We assume neither. A loop is *long* once some run has gone round it many times.
//! From then on the search *holds* its thread after a number of rounds, and the verdict names that
//! bound. A held thread still runs on when nobody else can: see `explore`.

use super::execution::Execution;
use super::graph::{Event, Kind, Location, Stamp, Then};
use crate::program::{Object, Op, Place, Request, ThreadId};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

/// The rounds that make a loop long, if it hints that it spins and if it does not.
const LONG_WITH_HINTS: usize = 256;
const LONG_WITHOUT_HINTS: usize = 2_048;
/// A loop that goes on only while others disturb it grows by one round in a run, so it is long sooner.
pub const LONG_IF_DISTURBED: usize = 64;
/// A loop that meets more objects than this makes new ones, or follows a list.
pub const MOST_OBJECTS: usize = 64;

/// What is the same about an operation in each round: its place, and whether it reads or stores.
type Key = u64;

fn key(place: Place, reads: bool, stores: bool) -> Key {
    place.number() << 2 | u64::from(reads) << 1 | u64::from(stores)
}

fn key_of_request(request: &Request) -> Key {
    key(request.place, matches!(request.op, Op::Read(..)), matches!(request.op, Op::Store { .. }))
}

fn key_of_event(event: &Event) -> Key {
    key(event.place, event.source().is_some(), event.is_write())
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LongLoop {
    pub thread: ThreadId,
    /// The operation that begins a round.
    head: Key,
    /// All of its operations, in order of their keys. Any other takes the thread out of the loop.
    body: Vec<Key>,
    /// A round begins with a hint. Without one, rounds are counted for each object of the head.
    pub has_hints: bool,
    has_new_objects: bool,
    /// `file:line`, if the head is in the user's code.
    pub source: Option<String>,
    /// The operations after which its thread was seen to leave it by itself.
    pub length: Option<u64>,
}

impl LongLoop {
    pub fn begins_with(&self, request: &Request) -> bool {
        key_of_request(request) == self.head
    }

    /// Whether it is the same code, in any thread.
    pub fn is_like(&self, other: &Self) -> bool {
        self.head == other.head
    }

    pub fn has(&self, request: &Request) -> bool {
        self.body.binary_search(&key_of_request(request)).is_ok()
    }

    fn covers(&self, other: &Self) -> bool {
        (self.thread, self.head, self.has_hints) == (other.thread, other.head, other.has_hints)
            && self.has_new_objects >= other.has_new_objects
            && other.body.iter().all(|key| self.body.binary_search(key).is_ok())
    }
}

/// The rounds that a thread has begun since it entered a long loop.
pub struct Visit {
    /// An index of the lessons' loops.
    index: usize,
    rounds: Vec<(Option<Object>, u32)>,
}

impl Visit {
    pub fn of_thread(thread: ThreadId, loops: &[LongLoop]) -> Vec<Self> {
        let own = (0..loops.len()).filter(|&index| loops[index].thread == thread);
        own.map(|index| Self { index, rounds: Vec::new() }).collect()
    }

    /// Counts a request that is being performed.
    pub fn note(&mut self, request: &Request, loops: &[LongLoop]) {
        let long = &loops[self.index];
        if !long.has(request) {
            self.rounds.clear();
        } else if let Some(object) = self.round_begun_by(request, long) {
            match self.rounds.iter_mut().find(|(it, _)| *it == object) {
                Some((_, rounds)) => *rounds += 1,
                None => self.rounds.push((object, 1)),
            }
        }
    }

    /// If `request` begins a round, the object for which that is counted.
    fn round_begun_by(&self, request: &Request, long: &LongLoop) -> Option<Option<Object>> {
        // The first round may have no hint before it.
        let begins = !long.has_hints || request.follows_hint || self.rounds.is_empty();
        let counts_apart =
            !long.has_hints && !long.has_new_objects && self.rounds.len() < MOST_OBJECTS;
        (begins && key_of_request(request) == long.head)
            .then(|| request.op.object().filter(|_| counts_apart))
    }
}

impl Execution<'_> {
    /// Whether the thread is about to begin a round of a long loop beyond the `most` that are searched.
    #[inline]
    pub fn is_held(&self, thread: ThreadId, most: u32) -> bool {
        self.threads[thread].visits.iter().any(|visit| self.holds(thread, visit, most))
    }

    fn holds(&self, thread: ThreadId, visit: &Visit, most: u32) -> bool {
        let round =
            visit.round_begun_by(&self.threads[thread].request, &self.lessons.loops[visit.index]);
        visit.rounds.iter().any(|&(object, rounds)| Some(object) == round && rounds >= most)
    }

    /// Whether the thread is still in a loop of which it has made the `most` rounds.
    pub fn is_overrunning(&self, thread: ThreadId, most: u32) -> bool {
        let live = &self.threads[thread];
        let overruns = |visit: &Visit| {
            visit.rounds.iter().any(|&(_, rounds)| rounds >= most)
                && self.lessons.loops[visit.index].has(&live.request)
        };
        !live.is_gone && live.visits.iter().any(overruns)
    }

    /// The last round of a thread that is held.
    pub fn last_round(&self, thread: ThreadId) -> &[Stamp] {
        let events = &self.graph.threads[thread].events;
        let head = key_of_request(&self.threads[thread].request);
        let is_head = |&it: &Stamp| key_of_event(&self.graph.events[it]) == head;
        &events[events.iter().rposition(is_head).unwrap_or(0)..]
    }

    /// Whether the thread has just made so many events that it is worth looking for a loop.
    #[inline]
    pub fn is_due_for_a_look(&self, thread: ThreadId) -> bool {
        // An update adds two events at once, and so may step over the multiple.
        let done = self.threads[thread].done;
        done >= LONG_WITH_HINTS && done % (done.next_power_of_two() / 8) < 2
    }

    /// The long loop that the thread is in, if it is not yet known. One that `is_disturbed` counts
    /// only the rounds that have reordered something.
    #[cold]
    pub fn new_long_loop(&self, thread: ThreadId, is_disturbed: bool) -> Option<LongLoop> {
        let operations = self.searched_operations(thread);
        let recent = &operations[operations.len() / 2..];
        let mut counts: FxHashMap<Key, [usize; 3]> = FxHashMap::default();
        let mut sources = FxHashSet::default();
        for operation in recent {
            let is_news = operation.event.source().is_none_or(|it| sources.insert(it));
            let [all, hinted, disturbed] = counts.entry(operation.key).or_default();
            *all += 1;
            *hinted += usize::from(operation.follows_hint);
            *disturbed += usize::from(operation.is_reordered && is_news);
        }
        let [all, hinted, disturbed] =
            [0, 1, 2].map(|it| counts.values().map(|count| count[it]).max().unwrap_or(0));
        let shortest = (self.settings.max_operations() / 16) as usize;
        let is_long = 2 * all >= LONG_WITHOUT_HINTS.min(shortest).max(4)
            || 2 * hinted >= LONG_WITH_HINTS
            || is_disturbed && 2 * disturbed >= LONG_IF_DISTURBED;
        if !is_long {
            return None;
        }

        // Hints mark the rounds, unless so many operations lie between them that those are the loop.
        let has_hints = hinted * MOST_OBJECTS >= all;
        let is_in_body = |key: &Key| counts.get(key).is_some_and(|count| count[0] > 1);
        let is_head = |key: &Key| match counts.get(key) {
            Some(count) if has_hints => count[1] == hinted,
            count => count.is_some_and(|count| 4 * count[0] >= all),
        };
        let last_head = operations.iter().rposition(|it| is_head(&it.key))?;
        let entry = operations[..last_head]
            .iter()
            .rposition(|it| !is_in_body(&it.key))
            .map_or(0, |it| it + 1);
        let head = operations[entry..].iter().find(|it| is_head(&it.key))?;
        let mut body: Vec<Key> = counts.keys().copied().filter(is_in_body).collect();
        body.sort_unstable();
        let objects: FxHashSet<Location> =
            recent.iter().filter(|it| it.key == head.key).map(|it| it.event.location).collect();
        let found = LongLoop {
            thread,
            head: head.key,
            body,
            has_hints,
            has_new_objects: objects.len() > MOST_OBJECTS / 2,
            source: self.program.source_of(head.event.place),
            length: None,
        };
        (!self.lessons.loops.iter().any(|known| known.covers(&found))).then_some(found)
    }

    fn searched_operations(&self, thread: ThreadId) -> Vec<Operation<'_>> {
        let mut operations: Vec<Operation> = Vec::new();
        let mut follows_hint = false;
        for &stamp in &self.graph.threads[thread].events {
            let event = &self.graph.events[stamp];
            if event.is_fixed {
                // The search has had no part in it.
            } else if !event.is_update() {
                operations.push(Operation {
                    event,
                    key: key_of_event(event),
                    follows_hint,
                    is_reordered: event.is_committed,
                });
            } else if let Some(read) = operations.last_mut() {
                read.is_reordered |= event.is_committed;
            }
            if !matches!(event.kind, Kind::Retry) && !event.is_blocked() {
                follows_hint = event.then == Then::Yields;
            }
        }
        operations
    }
}

struct Operation<'a> {
    event: &'a Event,
    key: Key,
    follows_hint: bool,
    is_reordered: bool,
}
