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
use crate::program::ThreadId;
use std::collections::VecDeque;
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

/// What has been done for an event, and so for all that follow it in some order.
#[derive(Clone, Copy)]
enum Sweep {
    // In its thread.
    AfterFence = 5,
    AfterScb,
    Fences,
    Exits,
    /// Among its thread's accesses to its location.
    SameLocation,
    // Among the writes of its location.
    LaterWrites,
    Eco,
}

/// Room for the search, kept from one check to the next.
#[derive(Default)]
pub struct SeqCstCheck {
    /// In a long execution, refuse whatever would take a search to allow.
    pub is_frugal: bool,
    /// For each event, a bit for each stage in which it has been reached, and for each sweep.
    reached: Vec<u16>,
    /// Earlier events come first, since their sweeps spare those of later ones.
    to_visit: VecDeque<(Stamp, Stage)>,
}

impl SeqCstCheck {
    /// Whether the graph is consistent, given that it is so without `access`, which nothing follows
    /// in its thread.
    #[inline]
    pub fn allows(&mut self, graph: &Graph, access: Stamp) -> bool {
        // No edge leaves an access of the last write, so no cycle passes through it.
        graph.seq_cst_events < 2
            || graph.position_seen(access) == graph.last_position(graph.events[access].location)
            || self.allows_out_of_order(graph, access)
    }

    fn allows_out_of_order(&mut self, graph: &Graph, access: Stamp) -> bool {
        let event = &graph.events[access];
        if event.order != SeqCst && !graph.has_seq_cst_fences {
            return true;
        }
        if graph.len() > SHORT_EXECUTION && repeats_settled_reads(graph, access) {
            return true;
        }
        if self.is_frugal && graph.len() > LONG_EXECUTION {
            return false;
        }
        if event.order == SeqCst && self.leads_to(graph, access, &[Stage::Node], |it| it == access)
        {
            return false;
        }
        // Any other cycle comes to the access from a fence that happens before it.
        let is_before =
            |it: Stamp| graph.events[it].is_seq_cst_fence() && graph.happens_before(it, access);
        !graph.has_seq_cst_fences
            || !self.leads_to(graph, access, &[Stage::BeforeScb, Stage::BeforeEco], is_before)
    }

    /// Whether edges lead from `start`, in one of these `stages`, to an event that `is_goal`.
    fn leads_to(
        &mut self,
        graph: &Graph,
        start: Stamp,
        stages: &[Stage],
        is_goal: impl Fn(Stamp) -> bool,
    ) -> bool {
        self.reached.clear();
        self.reached.resize(graph.len(), 0);
        self.to_visit.clear();
        stages.iter().for_each(|&stage| self.step(graph, start, stage));
        while let Some((stamp, stage)) = self.to_visit.pop_front() {
            if stage == Stage::Node && is_goal(stamp) {
                return true;
            }
            self.step(graph, stamp, stage);
        }
        false
    }

    fn has_reached(&self, stamp: Stamp, stage: Stage) -> bool {
        self.reached[stamp] & 1 << stage as u8 != 0
    }

    fn reach(&mut self, stamp: Stamp, stage: Stage) {
        if !self.has_reached(stamp, stage) {
            self.reached[stamp] |= 1 << stage as u8;
            self.to_visit.push_back((stamp, stage));
        }
    }

    fn has_had(&self, stamp: Stamp, sweep: Sweep) -> bool {
        self.reached[stamp] & 1 << sweep as u8 != 0
    }

    /// False if that has been done already.
    fn claim(&mut self, stamp: Stamp, sweep: Sweep) -> bool {
        let is_new = !self.has_had(stamp, sweep);
        self.reached[stamp] |= 1 << sweep as u8;
        is_new
    }

    /// Visits `events` up to the first that an earlier sweep has had.
    fn sweep(&mut self, events: &[Stamp], sweep: Sweep, visit: impl Fn(&mut Self, Stamp)) {
        for &stamp in events {
            if !self.claim(stamp, sweep) {
                return;
            }
            visit(self, stamp);
        }
    }

    fn step(&mut self, graph: &Graph, from: Stamp, stage: Stage) {
        let event = &graph.events[from];
        match stage {
            Stage::Node => {
                self.reach(from, Stage::BeforeScb);
                let is_new = event.is_seq_cst_fence() && !self.has_had(from, Sweep::AfterFence);
                for thread in graph.thread_ids().filter(|_| is_new) {
                    self.sweep(
                        happening_after(graph, from, thread),
                        Sweep::AfterFence,
                        |it, later| {
                            it.reach(later, Stage::BeforeScb);
                            it.reach(later, Stage::BeforeEco);
                        },
                    );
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
            Stage::BeforeEco => self.follow_eco(graph, from),
            Stage::BeforeFence
                if !graph.has_seq_cst_fences || self.has_had(from, Sweep::Fences) => {}
            Stage::BeforeFence => {
                for thread in graph.thread_ids() {
                    self.sweep(happening_after(graph, from, thread), Sweep::Fences, |it, later| {
                        if graph.events[later].is_seq_cst_fence() {
                            it.reach(later, Stage::Node);
                        }
                    });
                }
            }
        }
    }

    fn follow_scb(&mut self, graph: &Graph, from: Stamp) {
        let event = &graph.events[from];
        let reach = |it: &mut Self, to| it.reach(to, Stage::AfterScb);
        self.sweep(&graph.threads[event.thread].events[event.index + 1..], Sweep::AfterScb, reach);
        if let Some(exit) =
            next_elsewhere(graph, from).filter(|&it| !self.has_had(it, Sweep::Exits))
        {
            self.sweep(happening_after(graph, exit, event.thread), Sweep::Exits, |_, _| {});
            for thread in graph.thread_ids().filter(|&it| it != event.thread) {
                self.sweep(after_an_entry(graph, exit, thread), Sweep::AfterScb, reach);
            }
        }
        if event.location == NOWHERE {
            return;
        }
        self.sweep(graph.newer_writes(from), Sweep::LaterWrites, reach);
        if self.claim(from, Sweep::SameLocation) {
            let history = &graph.locations[event.location];
            for &to in history
                .writes
                .iter()
                .chain(&history.reads)
                .filter(|&&it| it != from && graph.happens_before(from, it))
            {
                self.claim(to, Sweep::SameLocation);
                reach(self, to);
            }
        }
    }

    fn follow_eco(&mut self, graph: &Graph, from: Stamp) {
        let history = &graph.locations[graph.events[from].location];
        // A read leads to nothing but the next write, and what follows that.
        let first_write = if graph.events[from].is_write() {
            Some(from)
        } else {
            graph.newer_writes(from).first().copied()
        };
        if first_write.is_some_and(|it| {
            self.claim(it, Sweep::Eco) || it != from && !self.has_reached(it, Stage::BeforeFence)
        }) {
            for &to in
                history.writes.iter().chain(&history.reads).filter(|&&it| eco(graph, from, it))
            {
                self.claim(to, Sweep::Eco);
                self.reach(to, Stage::BeforeFence);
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

/// The events of `thread` that are `stamp`, or happen after it.
fn happening_after(graph: &Graph, stamp: Stamp, thread: ThreadId) -> &[Stamp] {
    let events = &graph.threads[thread].events;
    &events[events.partition_point(|&it| !graph.happens_before(stamp, it))..]
}

/// The events of `thread` that `hb;po≠loc` leads to from `exit`.
fn after_an_entry(graph: &Graph, exit: Stamp, thread: ThreadId) -> &[Stamp] {
    let events = &graph.threads[thread].events;
    if graph.threads[thread].spawn.is_some_and(|it| graph.happens_before(exit, it)) {
        return events;
    }
    let entry =
        happening_after(graph, exit, thread).iter().find(|&&it| !is_bookkeeping(&graph.events[it]));
    entry
        .and_then(|&it| next_elsewhere(graph, it))
        .map_or(&[], |it| &events[graph.events[it].index..])
}

fn is_bookkeeping(event: &Event) -> bool {
    matches!(event.kind, Kind::Choice(_)) || event.ends_wait()
}

/// Whether `other` is an event of the memory model, and not at the location of `stamp`.
fn is_elsewhere(graph: &Graph, stamp: Stamp, other: Stamp) -> bool {
    let other = &graph.events[other];
    !is_bookkeeping(other)
        && (other.location == NOWHERE || other.location != graph.events[stamp].location)
}

fn next_elsewhere(graph: &Graph, stamp: Stamp) -> Option<Stamp> {
    let event = &graph.events[stamp];
    let later = &graph.threads[event.thread].events[event.index + 1..];
    later.iter().copied().find(|&other| is_elsewhere(graph, stamp, other))
}
