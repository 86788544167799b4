//! Puts a graph's events in an order that reads well: few switches of thread, and an access is out
//! of order only where no schedule avoids that.

use super::{Graph, Kind, NOWHERE, Stamp};
use crate::program::{Outcome, ThreadId};

/// What it costs the story to make an event now. The cheapest is taken.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Cost {
    Nothing,
    LeavesAReadStale,
    OvertakesAWrite,
}

struct Order<'a> {
    graph: &'a Graph,
    is_left: Vec<bool>,
    /// For each thread, the index of its next event.
    next: Vec<usize>,
    /// For each location its reads and its writes, with the oldest position last. Those that are no
    /// longer left are dropped as they come up.
    accesses: Vec<[Vec<Stamp>; 2]>,
    /// The events that end waits, likewise. No event changes sides with one of them.
    barriers: Vec<Stamp>,
}

impl Graph {
    /// The events that `is_wanted`, which must include their causes. The write of an update
    /// follows its read directly.
    pub fn reading_order(&self, is_wanted: impl Fn(Stamp) -> bool) -> Vec<Stamp> {
        let oldest_last = |stamps: &Vec<Stamp>| {
            let mut stamps = stamps.clone();
            stamps.sort_by_key(|&it| std::cmp::Reverse(self.position_seen(it)));
            stamps
        };
        let mut order = Order {
            graph: self,
            is_left: (0..self.len()).map(is_wanted).collect(),
            next: vec![0; self.threads.len()],
            accesses: self
                .locations
                .iter()
                .map(|it| [&it.reads, &it.writes].map(oldest_last))
                .collect(),
            barriers: (0..self.len()).rev().filter(|&it| self.events[it].ends_wait()).collect(),
        };
        let mut stamps = Vec::new();
        let mut current = 0;
        while let Some(stamp) = order.cheapest(current) {
            current = self.events[stamp].thread;
            order.is_left[stamp] = false;
            order.next[current] += 1;
            stamps.push(stamp);
        }
        stamps
    }
}

impl Order<'_> {
    /// Among equals it stays with the `current` thread.
    fn cheapest(&mut self, current: ThreadId) -> Option<Stamp> {
        let graph = self.graph;
        let barrier = first_left(&mut self.barriers, &self.is_left).unwrap_or(Stamp::MAX);
        let mut best: Option<(Cost, Stamp)> = None;
        for thread in std::iter::once(current).chain(graph.thread_ids()) {
            let Some(&stamp) = graph.threads[thread].events.get(self.next[thread]) else {
                continue;
            };
            let event = &graph.events[stamp];
            let mut needed =
                [graph.threads[thread].spawn, graph.input_of(event)].into_iter().flatten();
            if stamp >= barrier || !self.is_left[stamp] || needed.any(|it| self.is_left[it]) {
                continue;
            }
            let cost = self.cost(stamp);
            if cost == Cost::Nothing {
                return Some(stamp);
            }
            if best.as_ref().is_none_or(|(least, _)| cost < *least) {
                best = Some((cost, stamp));
            }
        }
        best.map(|(_, stamp)| stamp).or((barrier != Stamp::MAX).then_some(barrier))
    }

    fn cost(&mut self, stamp: Stamp) -> Cost {
        let graph = self.graph;
        let event = &graph.events[stamp];
        let position = match event.kind {
            Kind::Write { position, is_update: false } => position,
            Kind::Read { outcome: Outcome::Write(_), .. } => graph.position_seen(stamp) + 1,
            _ => return Cost::Nothing,
        };
        debug_assert_ne!(event.location, NOWHERE);
        let [reads, writes] = &mut self.accesses[event.location];
        let is_left = &self.is_left;
        let has_an_older = |stamps: &mut Vec<Stamp>| {
            first_left(stamps, is_left);
            let mut older =
                stamps.iter().rev().take_while(|&&it| graph.position_seen(it) < position);
            older.any(|&it| it != stamp && is_left[it])
        };
        if has_an_older(writes) {
            Cost::OvertakesAWrite
        } else if has_an_older(reads) {
            Cost::LeavesAReadStale
        } else {
            Cost::Nothing
        }
    }
}

/// The last of `stamps` that is left. Those after it are dropped.
fn first_left(stamps: &mut Vec<Stamp>, is_left: &[bool]) -> Option<Stamp> {
    while stamps.pop_if(|stamp| !is_left[*stamp]).is_some() {}
    stamps.last().copied()
}
