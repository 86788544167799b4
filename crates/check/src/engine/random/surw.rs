//! Selectively uniform random walks (Zhao, Wolff, Mathur and Roychoudhury, ASPLOS 2025).
//!
//! A run takes the accesses to one shared location as its *interesting* events, and makes all their
//! interleavings equally likely: the next goes to a thread drawn by how many it has left, and other
//! threads wait before theirs. The counts come from an earlier run. Locations have no names that
//! last from run to run, so we know the accesses by their places in the code.

use super::{Priorities, Scheduler};
use crate::engine::execution::Execution;
use crate::engine::graph::{Event, Graph};
use crate::program::ThreadId;
use riffle_base::Random;
use rustc_hash::{FxHashMap, FxHashSet};

/// The thread that is due gets this many steps to come to an interesting event.
const PATIENCE: u32 = 300;

/// One choice of interesting events.
#[derive(Clone)]
struct Interest {
    /// In order. All are interesting if there are none.
    places: Vec<u64>,
    /// For each thread.
    counts: Vec<u32>,
}

/// What one run has shown of a program.
pub struct Profile {
    pub operations: u32,
    parents: Vec<Option<ThreadId>>,
    interests: Vec<Interest>,
}

impl Profile {
    pub fn of(graph: &Graph) -> Self {
        let threads = graph.thread_ids().max().unwrap_or(0) + 1;
        let mut at_place: FxHashMap<u64, Vec<u32>> = FxHashMap::default();
        for event in graph.events.iter().filter(|it| !it.is_update()) {
            at_place.entry(event.place.number()).or_insert_with(|| vec![0; threads])
                [event.thread] += 1;
        }
        let count = |places: &mut dyn Iterator<Item = &u64>| {
            let mut counts = vec![0; threads];
            for place in places {
                counts.iter_mut().zip(&at_place[place]).for_each(|(sum, more)| *sum += more);
            }
            counts
        };
        let mut interests =
            vec![Interest { places: Vec::new(), counts: count(&mut at_place.keys()) }];
        let mut known = FxHashSet::default();
        for history in graph.locations.iter().filter(|it| !it.writes.is_empty()) {
            let accesses: Vec<&Event> =
                history.writes.iter().chain(&history.reads).map(|&it| &graph.events[it]).collect();
            let mut places: Vec<u64> = accesses.iter().map(|it| it.place.number()).collect();
            places.sort_unstable();
            places.dedup();
            if accesses.iter().any(|it| it.thread != accesses[0].thread)
                && known.insert(places.clone())
            {
                interests.push(Interest { counts: count(&mut places.iter()), places });
            }
        }
        let parents = graph.threads[..threads]
            .iter()
            .map(|it| Some(graph.events[it.spawn?].thread))
            .collect();
        Self { operations: interests[0].counts.iter().sum(), parents, interests }
    }
}

pub struct Surw<'a> {
    parents: &'a [Option<ThreadId>],
    places: &'a [u64],
    left: Vec<u32>,
    /// Who makes the next interesting event, and for how many steps that has been so.
    due: Option<(ThreadId, u32)>,
    priorities: Priorities,
}

impl<'a> Surw<'a> {
    pub fn new(profile: &'a Profile, random: &mut Random) -> Self {
        let Interest { places, counts } =
            &profile.interests[random.below(profile.interests.len() as u32) as usize];
        Self {
            parents: &profile.parents,
            places,
            left: counts.clone(),
            due: None,
            priorities: Priorities::default(),
        }
    }

    fn draw(
        &self,
        threads: impl Iterator<Item = ThreadId> + Clone,
        random: &mut Random,
    ) -> Option<ThreadId> {
        let weight = |thread: ThreadId| self.left.get(thread).copied().unwrap_or(0);
        let mut ticket = random.below(threads.clone().map(weight).sum::<u32>().max(1));
        threads
            .into_iter()
            .find(|&thread| ticket.checked_sub(weight(thread)).map(|rest| ticket = rest).is_none())
    }

    /// The thread itself, or the one that has yet to spawn it.
    fn stand_in(&self, mut thread: ThreadId, execution: &Execution) -> ThreadId {
        while thread >= execution.threads.len() {
            thread = self.parents[thread].unwrap_or(0);
        }
        thread
    }
}

impl Scheduler for Surw<'_> {
    fn pick(&mut self, execution: &Execution, ready: &[ThreadId], random: &mut Random) -> ThreadId {
        if self.due.is_none_or(|(_, waited)| waited > PATIENCE) {
            self.due = self.draw(0..self.left.len(), random).map(|thread| (thread, 0));
        }
        let places = self.places;
        let is_interesting = |thread: ThreadId| {
            places.is_empty()
                || places.binary_search(&execution.threads[thread].request.place.number()).is_ok()
        };
        let due = self.due.map(|(thread, _)| self.stand_in(thread, execution));
        let free = ready
            .iter()
            .copied()
            .filter(|&it| due.is_none_or(|due| due == it) || !is_interesting(it));
        let thread = self.priorities.highest(free, random).unwrap_or_else(|| {
            let drawn = self.draw(ready.iter().copied(), random);
            drawn.unwrap_or_else(|| ready[random.below(ready.len() as u32) as usize])
        });
        self.priorities.redraw(thread, random);
        if let Some((_, waited)) = &mut self.due {
            *waited += 1;
        }
        if is_interesting(thread) {
            if let Some(left) = self.left.get_mut(thread) {
                *left = left.saturating_sub(1);
            }
            self.due.take_if(|(intended, _)| *intended == thread || due != Some(thread));
        }
        thread
    }
}
