//! The rule for `SeqCst` in RC11 (Lahav and others, "Repairing sequential consistency in C/C++11",
//! PLDI 2017): the relation `psc` has no cycle.
//!
//! ```text
//! scb = po | po≠loc;hb;po≠loc | hb=loc | co | rb        eco = (rf | co | rb)+
//! psc = ([SC] | [Fsc];hb?);scb;([SC] | hb?;[Fsc])  |  [Fsc];(hb | hb;eco;hb);[Fsc]
//! ```
//!
//! The relation is never built. The graph had no cycle before its latest access, so a search from
//! that access finds any that it has now. `[Fsc];hb;[Fsc]` needs no case of its own: such a path
//! starts with a step of `po`.

use super::Graph;
use super::event::{Event, Kind, NOWHERE, Stamp};
use std::mem::discriminant;
use std::sync::atomic::Ordering::SeqCst;

const SHORT_EXECUTION: usize = 64;
const LONG_EXECUTION: usize = 4_096;
/// After two equal rounds of reads and fences a thread learns nothing more, and a cycle needs at
/// most three more to enter it, pass a fence and leave. So later rounds add no cycle.
const SETTLED_ROUNDS: usize = 6;
const LONGEST_ROUND: usize = 16;

/// How far along an edge of `psc` the search is, when it stands on an event.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// Between two edges, on a `SeqCst` event.
    Node,
    BeforeScb,
    AfterScb,
    BeforeEco,
    /// Only `hb?;[Fsc]` is left.
    BeforeFence,
}

/// Room for the search, kept from one check to the next.
#[derive(Default)]
pub struct SeqCstCheck {
    /// In a long execution, refuse whatever would take a search to allow.
    pub is_frugal: bool,
    /// For each event, a bit for each stage in which it has been reached.
    reached: Vec<u8>,
    to_visit: Vec<(Stamp, Stage)>,
    /// For each thread and sweep, the lowest index from which it has been made.
    swept: Vec<[usize; 4]>,
}

/// A look through many events. From a later event of the same thread it would find nothing new.
#[derive(Clone, Copy)]
enum Sweep {
    AfterFence,
    OwnThread,
    OtherThreads,
    Fences,
}

impl SeqCstCheck {
    /// Whether the graph is consistent, given that it is so without `access`, which nothing follows
    /// in its thread.
    pub fn allows(&mut self, graph: &Graph, access: Stamp) -> bool {
        let event = &graph.events[access];
        // No edge leaves an access of the last write, so no cycle passes through it.
        let is_latest = graph.position_seen(access) == graph.last_position(event.location);
        if is_latest || graph.seq_cst_events < 2 {
            return true;
        }
        if event.order != SeqCst && !graph.has_seq_cst_fences {
            return true;
        }
        if graph.len() > SHORT_EXECUTION && repeats_settled_reads(graph, access) {
            return true;
        }
        if self.is_frugal && graph.len() > LONG_EXECUTION {
            return false;
        }
        if event.order == SeqCst && self.is_on_cycle(graph, access) {
            return false;
        }
        // A cycle through an earlier fence of a thread can also go through its latest one.
        graph.thread_ids().all(|thread| {
            let seen = &graph.threads[thread].events[..graph.events_seen(access, thread)];
            let fence = seen.iter().rfind(|&&stamp| graph.events[stamp].is_seq_cst_fence());
            fence.is_none_or(|&fence| !self.is_on_cycle(graph, fence))
        })
    }

    fn is_on_cycle(&mut self, graph: &Graph, root: Stamp) -> bool {
        self.reached.clear();
        self.reached.resize(graph.len(), 0);
        self.to_visit.clear();
        self.swept.clear();
        self.swept.resize(graph.threads.len(), [usize::MAX; 4]);
        self.to_visit.push((root, Stage::Node));
        while let Some((stamp, stage)) = self.to_visit.pop() {
            self.step(graph, stamp, stage);
            if self.has_reached(root, Stage::Node) {
                return true;
            }
        }
        false
    }

    fn has_reached(&self, stamp: Stamp, stage: Stage) -> bool {
        self.reached[stamp] & 1 << stage as u8 != 0
    }

    fn reach(&mut self, stamp: Stamp, stage: Stage) {
        if !self.has_reached(stamp, stage) {
            self.reached[stamp] |= 1 << stage as u8;
            self.to_visit.push((stamp, stage));
        }
    }

    /// False if the sweep has been made from this event, or from an earlier one of its thread.
    fn begins(&mut self, sweep: Sweep, event: &Event) -> bool {
        let lowest = &mut self.swept[event.thread][sweep as usize];
        let is_new = event.index < *lowest;
        *lowest = event.index.min(*lowest);
        is_new
    }

    fn follow_scb(&mut self, graph: &Graph, from: Stamp) {
        let event = &graph.events[from];
        if self.begins(Sweep::OwnThread, event) {
            for &to in &graph.threads[event.thread].events[event.index + 1..] {
                self.reach(to, Stage::AfterScb);
            }
        }
        let is_anothers = |&to: &Stamp| graph.events[to].thread != event.thread;
        if let Some(history) = graph.locations.get(event.location) {
            for to in history.writes.iter().chain(&history.reads).copied().filter(is_anothers) {
                if graph.events[to].is_write() && eco(graph, from, to)
                    || graph.happens_before(from, to)
                {
                    self.reach(to, Stage::AfterScb);
                }
            }
        }
        let exit = next_elsewhere(graph, from);
        if let Some(exit) = exit.filter(|&it| self.begins(Sweep::OtherThreads, &graph.events[it])) {
            for to in (0..graph.len()).filter(is_anothers) {
                let enters = || {
                    previous_elsewhere(graph, to).is_some_and(|it| graph.happens_before(exit, it))
                };
                if graph.happens_before(exit, to) && enters() {
                    self.reach(to, Stage::AfterScb);
                }
            }
        }
    }

    fn step(&mut self, graph: &Graph, from: Stamp, stage: Stage) {
        let event = &graph.events[from];
        match stage {
            Stage::Node => {
                self.reach(from, Stage::BeforeScb);
                if event.is_seq_cst_fence() && self.begins(Sweep::AfterFence, event) {
                    for later in (0..graph.len()).filter(|&it| graph.happens_before(from, it)) {
                        self.reach(later, Stage::BeforeScb);
                        self.reach(later, Stage::BeforeEco);
                    }
                }
            }
            Stage::BeforeScb => self.follow_scb(graph, from),
            Stage::AfterScb => {
                self.reach(from, Stage::BeforeFence);
                if event.order == SeqCst {
                    self.reach(from, Stage::Node);
                }
            }
            Stage::BeforeEco if event.location == NOWHERE => {}
            Stage::BeforeEco => {
                let history = &graph.locations[event.location];
                for &to in history.writes.iter().chain(&history.reads) {
                    if eco(graph, from, to) {
                        self.reach(to, Stage::BeforeFence);
                    }
                }
            }
            Stage::BeforeFence if !self.begins(Sweep::Fences, event) => {}
            Stage::BeforeFence => {
                for (to, fence) in graph.events.iter().enumerate() {
                    if fence.is_seq_cst_fence() && graph.happens_before(from, to) {
                        self.reach(to, Stage::Node);
                    }
                }
            }
        }
    }
}

/// Whether the graph ends, with `access`, in equal rounds of one thread that write nothing.
fn repeats_settled_reads(graph: &Graph, access: Stamp) -> bool {
    let thread = graph.events[access].thread;
    let is_repeat = |stamp: Stamp, period: usize| {
        let [event, before] = [stamp, stamp - period].map(|it| &graph.events[it]);
        let what =
            |it: &Event| (it.thread, discriminant(&it.kind), it.location, it.source(), it.order);
        event.thread == thread && !event.is_write() && what(event) == what(before)
    };
    let longest = LONGEST_ROUND.min(access / (SETTLED_ROUNDS + 1));
    access + 1 == graph.len()
        && (1..=longest)
            .any(|period| (0..SETTLED_ROUNDS * period).all(|back| is_repeat(access - back, period)))
}

/// For two accesses of one location.
fn eco(graph: &Graph, from: Stamp, to: Stamp) -> bool {
    // A read comes after its source, and before the next write.
    let rank = |access| (graph.position_seen(access), !graph.events[access].is_write());
    rank(from) < rank(to)
}

/// Whether `other` is an event of the memory model, and not at the location of `stamp`.
fn is_elsewhere(graph: &Graph, stamp: Stamp, other: Stamp) -> bool {
    let other = &graph.events[other];
    let is_bookkeeping = matches!(other.kind, Kind::Choice(_)) || other.ends_wait();
    !is_bookkeeping && (other.location == NOWHERE || other.location != graph.events[stamp].location)
}

fn next_elsewhere(graph: &Graph, stamp: Stamp) -> Option<Stamp> {
    let event = &graph.events[stamp];
    let later = &graph.threads[event.thread].events[event.index + 1..];
    later.iter().copied().find(|&other| is_elsewhere(graph, stamp, other))
}

fn previous_elsewhere(graph: &Graph, stamp: Stamp) -> Option<Stamp> {
    let event = &graph.events[stamp];
    let thread = &graph.threads[event.thread];
    let mut earlier = thread.events[..event.index].iter().copied();
    earlier.rfind(|&other| is_elsewhere(graph, stamp, other)).or(thread.spawn)
}
