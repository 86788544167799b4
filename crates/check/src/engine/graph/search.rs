//! Visits every execution that RC11 allows, once, and stores none of them.
//!
//! This follows TruSt (Kokologiannakis and others, "Truly stateless, optimal dynamic partial order
//! reduction", POPL 2022). A run adds events one by one. Each thing that an event could have done
//! instead is a *branch*: read another write, take another place in the modification order, choose
//! another value, or revisit an earlier read. Branches are taken depth first.

use super::outline::Outline;
use super::revisit::Revisited;
use super::{Event, Graph, Kind, Position, SeqCstCheck, Stamp};
use crate::program::{Outcome, ThreadId};
use std::sync::Arc;

#[derive(Clone, Copy)]
enum Change {
    Source(Position),
    /// `reader` is the read that the write has just revisited.
    Place {
        after: Position,
        reader: Option<Stamp>,
    },
    Choice(u64),
    Revisit(Stamp),
}

#[derive(Clone, Copy)]
struct Branch {
    /// The event that changes. All later ones are taken back.
    stamp: Stamp,
    change: Change,
    /// The reorderings made on the way here, this one included.
    reorderings: u32,
}

/// A graph, and the branches from it that are left, in the order of their stamps.
#[derive(Default)]
struct Task {
    graph: Graph,
    branches: Vec<Branch>,
}

/// One branch, for another search to take.
pub struct Piece {
    graph: Arc<Graph>,
    branch: Branch,
}

impl Piece {
    /// The events that it keeps. The fewer they are, the more it tends to have below it.
    pub fn depth(&self) -> usize {
        match self.branch {
            Branch { change: Change::Revisit(read), .. } => read,
            Branch { stamp, .. } => stamp,
        }
    }

    /// Its share of the events of the graph that it holds on to.
    pub fn events(&self) -> usize {
        self.graph.len().div_ceil(Arc::strong_count(&self.graph))
    }
}

#[derive(Clone, Copy, Default)]
pub struct SearchBounds {
    pub preemptions: Option<u32>,
    pub reorderings: Option<u32>,
    /// The schedule that has so few preemptions must have no update fail on a stale value.
    pub has_fresh_failures: bool,
}

/// Which of its bounds have kept an execution out of a search.
#[derive(Clone, Copy, Default)]
pub struct SearchCuts {
    pub preemptions: bool,
    pub reorderings: bool,
    pub stale_failures: bool,
}

#[derive(Default)]
pub struct Search {
    bounds: SearchBounds,
    pub cuts: SearchCuts,
    /// Those of the graph that is being run.
    branches: Vec<Branch>,
    /// The graphs that revisits have set aside, oldest first.
    suspended: Vec<Task>,
    spare: Vec<Task>,
    reorderings: u32,
    seq_cst: SeqCstCheck,
    outline: Outline,
    new_stamps: Vec<Option<Stamp>>,
}

impl Search {
    pub fn new(bounds: SearchBounds) -> Self {
        Self { bounds, ..Self::default() }
    }

    /// How often the graph departs from running one thread at a time.
    pub fn reorderings(&self) -> u32 {
        self.reorderings
    }

    /// Adds an operation in one way, and notes the others. A choice has so many `options`.
    #[inline]
    pub fn add(&mut self, graph: &mut Graph, event: Event, options: u32) {
        match event.kind {
            Kind::Read { .. } => self.add_read(graph, event),
            Kind::Write { .. } => self.add_store(graph, event),
            Kind::Choice(deviation) => {
                let stamp = graph.push(event);
                for value in (1..options).rev() {
                    self.branch(stamp, Change::Choice(value.into()), deviation.is_some());
                }
            }
            _ => _ = graph.push(event),
        }
    }

    fn add_read(&mut self, graph: &mut Graph, event: Event) {
        let Kind::Read { read, .. } = event.kind else { unreachable!() };
        let stamp = graph.len();
        let positions = graph.positions_for(&event);
        let last = positions.end - 1;
        let is_stale =
            positions.start < last && self.keeps_to_old_value(graph, event, positions.start);
        let first = if is_stale { positions.start } else { last };
        for position in positions.filter(|&position| position != first) {
            let is_reordering = match read.outcome(graph.value_at(event.location, position)) {
                _ if position == last => false,
                Outcome::Block => continue,
                // If the source is taken, the update can only revisit, and that is counted.
                Outcome::Write(_) => !graph.is_taken(event.location, position),
                Outcome::Keep => true,
            };
            self.branch(stamp, Change::Source(position), is_reordering);
        }
        graph.push(graph.with_pick(Event { is_committed: is_stale, ..event }, first));
        let is_consistent = self.complete_update(graph, event.thread);
        debug_assert!(is_consistent);
    }

    /// A read that its thread has made before tries its oldest value first. Only the order of the
    /// branches changes, so that an endless line of them shows in one run.
    fn keeps_to_old_value(&mut self, graph: &mut Graph, event: Event, floor: Position) -> bool {
        let stamp = graph.len();
        let is_allowed = graph.has_made_before(&event)
            && graph.try_push(event, floor, &mut self.seq_cst)
            && !graph.events[stamp].is_blocked();
        graph.truncate(stamp);
        is_allowed
    }

    fn add_store(&mut self, graph: &mut Graph, event: Event) {
        let write = graph.push(event);
        self.branch_to_revisits(graph, write);
        self.branch_to_places(graph, write, None);
        // The last place is always allowed, and it is the one to take now.
        let last = self.branches.pop().expect("a store can go last");
        let Change::Place { after, .. } = last.change else { unreachable!() };
        graph.place(write, after);
    }

    /// Adds the write of the thread's update, if it is in one. False if that is inconsistent.
    fn complete_update(&mut self, graph: &mut Graph, thread: ThreadId) -> bool {
        let Some(write) = graph.push_update(thread) else { return true };
        // Also when another update has taken the source: that is how two updates change places.
        self.branch_to_revisits(graph, write);
        let Some(after) = graph.places(write, None).next() else { return false };
        graph.place(write, after);
        self.seq_cst.allows(graph, write)
    }

    fn branch(&mut self, stamp: Stamp, change: Change, is_reordering: bool) {
        let reorderings = self.reorderings + u32::from(is_reordering);
        self.branches.push(Branch { stamp, change, reorderings });
    }

    fn branch_to_revisits(&mut self, graph: &Graph, write: Stamp) {
        graph.for_each_revisit(write, |read| {
            // Waking a thread reorders nothing.
            self.branch(write, Change::Revisit(read), !graph.events[read].is_blocked());
        });
    }

    fn branch_to_places(&mut self, graph: &Graph, write: Stamp, reader: Option<Stamp>) {
        let event = &graph.events[write];
        for after in graph.places(write, reader) {
            let is_reordering = !event.is_update() && after < graph.last_position(event.location);
            self.branch(write, Change::Place { after, reader }, is_reordering);
        }
    }

    /// Takes branches until `graph` is a consistent one to run. False if none is left.
    pub fn backtrack(&mut self, graph: &mut Graph) -> bool {
        loop {
            if let Some(branch) = self.branches.pop() {
                if self.take(graph, branch) {
                    return true;
                }
            } else if let Some(mut task) = self.suspended.pop() {
                self.swap(graph, &mut task);
                self.spare.push(task);
            } else {
                return false;
            }
        }
    }

    fn take(&mut self, graph: &mut Graph, Branch { stamp, change, reorderings }: Branch) -> bool {
        if self.bounds.reorderings.is_some_and(|most| reorderings > most) {
            self.cuts.reorderings = true;
            return false;
        }
        self.reorderings = reorderings;
        graph.truncate(stamp + 1);
        graph.unplace(stamp);
        self.outline.truncate(match change {
            Change::Place { reader: Some(reader), .. } => reader,
            _ => stamp,
        });
        let location = graph.events[stamp].location;
        let is_consistent = match change {
            Change::Source(position) => {
                graph.set_source(stamp, graph.write_at(location, position));
                graph.events[stamp].is_committed = position < graph.last_position(location);
                self.seq_cst.allows(graph, stamp)
            }
            Change::Place { after, reader } => {
                // A write that has revisited stays committed, and any other is so unless it is last.
                graph.events[stamp].is_committed |= after < graph.last_position(location);
                graph.place(stamp, after);
                self.seq_cst.allows(graph, stamp)
                    && reader.is_none_or(|it| self.seq_cst.allows(graph, it))
            }
            Change::Choice(value) => {
                graph.events[stamp].value = value;
                graph.events[stamp].is_committed = true;
                true
            }
            Change::Revisit(read) => {
                if self.is_within_bound(graph, Some(read)) {
                    self.revisit(graph, read);
                }
                return false;
            }
        };
        // The program is not needed for this, so an inconsistent graph costs no run.
        is_consistent
            && (matches!(change, Change::Place { reader: Some(_), .. })
                || self.is_within_bound(graph, None))
            && (0..graph.threads.len())
                .all(|it| !graph.is_in_update(it) || self.complete_update(graph, it))
    }

    #[inline]
    fn is_within_bound(&mut self, graph: &Graph, revisited: Option<Stamp>) -> bool {
        let Some(most) = self.bounds.preemptions else { return true };
        self.outline.extend(graph);
        let orders = match self.bounds.has_fresh_failures {
            true => self.outline.overtaken_failures(graph),
            false => Vec::new(),
        };
        let fits = graph.may_fit_preemptions(&self.outline, &orders, most, revisited);
        self.cuts.stale_failures |= !fits && !orders.is_empty();
        self.cuts.preemptions |= !fits;
        fits
    }

    /// Sets the graph aside, for one whose branches are the places of the revisiting write.
    fn revisit(&mut self, graph: &mut Graph, read: Stamp) {
        let mut task = self.spare.pop().unwrap_or_default();
        let Revisited { write, read } = task.graph.revisit(graph, read, &mut self.new_stamps);
        self.swap(graph, &mut task);
        let list = if task.branches.is_empty() { &mut self.spare } else { &mut self.suspended };
        list.push(task);
        self.branch_to_places(graph, write, read);
    }

    fn swap(&mut self, graph: &mut Graph, task: &mut Task) {
        self.outline.truncate(0);
        std::mem::swap(graph, &mut task.graph);
        graph.unchanged_events = 0;
        std::mem::swap(&mut self.branches, &mut task.branches);
    }

    /// Gives away all the branches that are left.
    pub fn split(&mut self, graph: &Graph) -> Vec<Piece> {
        let current = Task { graph: graph.clone(), branches: std::mem::take(&mut self.branches) };
        let pieces = |Task { graph, branches }| {
            let graph = Arc::new(graph);
            branches.into_iter().map(move |branch| Piece { graph: graph.clone(), branch })
        };
        self.suspended.drain(..).chain([current]).flat_map(pieces).collect()
    }

    /// Takes on a piece, once this search has no branch left.
    pub fn adopt(&mut self, graph: &mut Graph, piece: &Piece) {
        graph.copy_part(&piece.graph, piece.graph.len(), |_| true, &mut self.new_stamps);
        self.outline.truncate(0);
        self.branches.push(piece.branch);
    }
}
