//! Names a graph by a hash that does not depend on the order in which its events were added.

use super::{Event, Graph, INITIAL, Kind, Stamp};
use crate::program::{ThreadId, point};
use riffle_base::random::nth_seed;

/// Wide enough that two graphs of one search never have the same.
pub type Fingerprint = u128;

/// The fingerprint of each prefix of a graph in which every read is newer than its source.
#[derive(Default)]
pub struct Fingerprints {
    prefixes: Vec<Fingerprint>,
    /// For each event, a hash of it and its causes.
    pasts: Vec<u64>,
}

impl Fingerprints {
    /// How many events they describe.
    pub fn events(&self) -> usize {
        self.prefixes.len()
    }

    pub fn truncate(&mut self, length: usize) {
        self.prefixes.truncate(length);
        self.pasts.truncate(length);
    }

    pub fn latest(&self) -> Fingerprint {
        self.prefixes.last().copied().unwrap_or(0)
    }

    /// Names the operation that makes event `index` of the thread, by all that has led to it.
    pub fn operation(&self, graph: &Graph, thread: ThreadId, index: usize) -> u64 {
        let past = graph.predecessor(thread, index).map_or(0, |it| self.pasts[it]);
        nth_seed(past, point(thread, index + 1))
    }

    /// Adds the graph's next event. The fingerprint is a sum, with a term for each event and for
    /// each two neighbours in a modification order.
    pub fn push(&mut self, graph: &Graph) {
        let (stamp, before) = (self.events(), self.latest());
        let event = &graph.events[stamp];
        let name_of = |stamp: Stamp| graph.events.get(stamp).map_or(0, name);
        let own = name(event);
        let input = match graph.input_of(event) {
            Some(input) => self.pasts[input],
            None if matches!(event.kind, Kind::Choice(_)) => event.value,
            None => 0,
        };
        self.pasts.push(
            self.operation(graph, event.thread, event.index).wrapping_add(input.rotate_left(17)),
        );
        let term = match event.kind {
            Kind::Read { source, .. } => hash([1, own, name_of(source)]),
            Kind::Write { position, .. } => {
                let (older, newer) = graph.locations[event.location].writes.split_at(position - 1);
                let was_there = |write: &&Stamp| **write < stamp;
                let previous = name_of(*older.iter().rfind(was_there).unwrap_or(&INITIAL));
                let link = |first, second| hash([2, first, second]);
                let relinked = newer.iter().find(was_there).map_or(0, |&next| {
                    link(own, name_of(next)).wrapping_sub(link(previous, name_of(next)))
                });
                link(previous, own).wrapping_add(relinked)
            }
            Kind::Spawn(child) => hash([3, own, child as u64]),
            Kind::Choice(_) | Kind::Selection => hash([4, own, event.value]),
            _ => hash([5, own, 0]),
        };
        // When a timer fires depends on all that has come before.
        let moment =
            if event.is_fixed { hash([own, before as u64, (before >> 64) as u64]) } else { 0 };
        self.prefixes.push(before.wrapping_add(term).wrapping_add(moment));
    }
}

/// Never 0.
fn name(event: &Event) -> u64 {
    point(event.thread, event.index + 1)
}

fn hash(words: [u64; 3]) -> Fingerprint {
    let half = |start| words.iter().fold(start, |hash, &word| nth_seed(hash ^ word, 1));
    Fingerprint::from(half(0x243f_6a88_85a3_08d3)) << 64
        | Fingerprint::from(half(0x1319_8a2e_0370_7344))
}
