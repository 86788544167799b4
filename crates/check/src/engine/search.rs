//! Visits every execution that RC11 allows, once, and stores none of them.
//!
//! This follows TruSt (Kokologiannakis and others, "Truly stateless, optimal dynamic partial order
//! reduction", POPL 2022). A run adds events one by one. Each thing that an event could have done
//! instead is a *branch*: read another write, take another place in the modification order, choose
//! another value, or revisit an earlier read. Branches are taken depth first.

use super::event::{Kind, Location, Position, Stamp};
use super::execution::Execution;
use super::graph::Graph;
use super::halt::Step;
use super::revisit::Revisited;
use super::standstill::Standstill;
use super::steps::Status;
use crate::native::{Op, Outcome, Read, ThreadId, Waiting};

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
pub struct Task {
    graph: Graph,
    branches: Vec<Branch>,
}

pub struct Search<'a> {
    pub execution: Execution<'a>,
    /// Those of the execution's graph.
    branches: Vec<Branch>,
    /// The graphs that revisits have set aside, oldest first.
    suspended: Vec<Task>,
    spare: Vec<Task>,
    reorderings: u32,
    max_reorderings: u32,
    new_stamps: Vec<Option<Stamp>>,
}

impl<'a> Search<'a> {
    pub fn new(execution: Execution<'a>) -> Self {
        Self {
            max_reorderings: execution.settings.max_reorderings.unwrap_or(u32::MAX),
            execution,
            branches: Vec::new(),
            suspended: Vec::new(),
            spare: Vec::new(),
            reorderings: 0,
            new_stamps: Vec::new(),
        }
    }

    /// Replays the graph, and adds events until no thread can run.
    pub fn run(&mut self) -> Step {
        self.execution.replay()?;
        let fresh = self.execution.graph.len();
        loop {
            while let Some(thread) = self.next_thread() {
                if !self.execution.stop_if_spinning(thread, fresh)? {
                    self.add_event(thread)?;
                    continue;
                }
                let length = self.execution.graph.len();
                while self.branches.pop_if(|branch| branch.stamp >= length).is_some() {}
            }
            if self.execution.drops_a_stale_poller()
                || self.execution.judge_standstill()? != Standstill::Broken
            {
                return Ok(());
            }
        }
    }

    /// Like [`run`](Self::run), for a program that stops its own spin loops.
    pub fn run_without_probes(&mut self) -> Step<Standstill> {
        self.execution.replay()?;
        loop {
            while let Some(thread) = self.next_thread() {
                self.add_event(thread)?;
            }
            let standstill = self.execution.judge_standstill()?;
            if standstill != Standstill::Broken {
                return Ok(standstill);
            }
        }
    }

    /// The thread of the last event, or else the lowest. One that would wait for a mutex is last.
    fn next_thread(&self) -> Option<ThreadId> {
        let graph = &self.execution.graph;
        let mut postponed = None;
        let mut goes_first = |thread| match self.execution.status(thread) {
            Status::WouldBlock(Waiting::ForMutex) => {
                postponed = postponed.or(Some(thread));
                false
            }
            Status::Ready | Status::WouldBlock(_) => true,
            _ => false,
        };
        let latest = graph.events.last().map(|event| event.thread).filter(|&it| goes_first(it));
        latest.or_else(|| (0..graph.threads.len()).find(|&it| goes_first(it))).or(postponed)
    }

    fn add_event(&mut self, thread: ThreadId) -> Step {
        let stamp = self.execution.graph.len();
        match self.execution.threads[thread].request.op {
            Op::Read(variable, read) => {
                let location = self.execution.location(variable);
                self.add_read(thread, location, &read);
            }
            Op::Store { .. } => self.add_store(thread),
            op @ (Op::Choose(_) | Op::Deviate(_)) => {
                let is_deviation = matches!(op, Op::Deviate(_));
                for value in self.execution.picks(thread).skip(1).rev() {
                    self.branch(stamp, Change::Choice(value as u64), is_deviation);
                }
                self.execution.push_request(thread, 0);
            }
            _ => _ = self.execution.push_request(thread, 0),
        }
        self.execution.perform_from(stamp)
    }

    fn add_read(&mut self, thread: ThreadId, location: Location, read: &Read) {
        let stamp = self.execution.graph.len();
        let floor = self.execution.next_floor(thread, location);
        let last = self.execution.graph.last_position(location);
        let stays = floor < last && self.reads_old_value_first(thread, location, read, floor);
        let first = if stays { floor } else { last };
        for position in (floor..=last).filter(|&position| position != first) {
            let graph = &self.execution.graph;
            let is_reordering = match read.outcome(graph.value_at(location, position)) {
                _ if position == last => false,
                Outcome::Block => continue,
                // If the source is taken, the update can only revisit, and that is counted.
                Outcome::Write(_) => !graph.is_taken(location, position),
                Outcome::Keep => true,
            };
            self.branch(stamp, Change::Source(position), is_reordering);
        }
        self.execution.push_request(thread, first);
        let is_consistent = self.complete_update(thread);
        debug_assert!(is_consistent);
    }

    /// A read that the thread has made before keeps to its old value at first. That is how a spin
    /// loop shows itself before any of its needless rounds is branched from.
    fn reads_old_value_first(
        &mut self,
        thread: ThreadId,
        location: Location,
        read: &Read,
        floor: Position,
    ) -> bool {
        let execution = &mut self.execution;
        let live = &execution.threads[thread];
        if !live.ahead.is_empty() {
            return true;
        }
        let graph = &execution.graph;
        let mut earlier = graph.locations[location].reads.iter().rev().map(|&it| &graph.events[it]);
        let is_repeated = earlier.any(|it| it.thread == thread && it.site == live.request.site);
        let length = graph.len();
        let is_allowed = is_repeated
            && !execution.blocks_on(read, location, floor)
            && execution.try_push(thread, floor);
        execution.graph.truncate(length);
        is_allowed
    }

    fn add_store(&mut self, thread: ThreadId) {
        let write = self.execution.push_request(thread, 0);
        self.branch_to_revisits(write);
        self.branch_to_places(write, None);
        // The last place is always allowed, and it is the one to take now.
        let last = self.branches.pop().expect("a store can go last");
        let Change::Place { after, .. } = last.change else { unreachable!() };
        self.execution.graph.place(write, after);
    }

    /// Adds the write of the thread's update, if it is in one. False if that is inconsistent.
    fn complete_update(&mut self, thread: ThreadId) -> bool {
        let Some(write) = self.execution.graph.push_update(thread) else { return true };
        // Also when another update has taken the source: that is how two updates change places.
        self.branch_to_revisits(write);
        let Execution { graph, seq_cst, .. } = &mut self.execution;
        let Some(after) = graph.places(write, None).next() else { return false };
        graph.place(write, after);
        seq_cst.allows(graph, write)
    }

    fn branch(&mut self, stamp: Stamp, change: Change, is_reordering: bool) {
        let reorderings = self.reorderings + u32::from(is_reordering);
        self.branches.push(Branch { stamp, change, reorderings });
    }

    fn branch_to_revisits(&mut self, write: Stamp) {
        let graph = &self.execution.graph;
        graph.for_each_revisit(write, |read| {
            // Waking a thread reorders nothing.
            let event = &graph.events[read];
            let wakes =
                event.is_blocked() || self.execution.last_round(event.thread).contains(&read);
            let reorderings = self.reorderings + u32::from(!wakes);
            self.branches.push(Branch { stamp: write, change: Change::Revisit(read), reorderings });
        });
    }

    fn branch_to_places(&mut self, write: Stamp, reader: Option<Stamp>) {
        let graph = &self.execution.graph;
        let event = &graph.events[write];
        for after in graph.places(write, reader) {
            let is_reordering = !event.is_update() && after < graph.last_position(event.location);
            let reorderings = self.reorderings + u32::from(is_reordering);
            let change = Change::Place { after, reader };
            self.branches.push(Branch { stamp: write, change, reorderings });
        }
    }

    /// Takes branches until one gives a consistent graph to run. False if none is left.
    pub fn backtrack(&mut self) -> bool {
        loop {
            if let Some(branch) = self.branches.pop() {
                if self.take(branch) {
                    return true;
                }
            } else if let Some(mut task) = self.suspended.pop() {
                self.swap(&mut task);
                self.spare.push(task);
            } else {
                return false;
            }
        }
    }

    fn take(&mut self, Branch { stamp, change, reorderings }: Branch) -> bool {
        if reorderings > self.max_reorderings {
            self.execution.coverage.has_skipped_reorderings = true;
            return false;
        }
        self.reorderings = reorderings;
        let Execution { graph, seq_cst, .. } = &mut self.execution;
        graph.truncate(stamp + 1);
        graph.unplace(stamp);
        graph.events[stamp].spin_period = 0;
        let is_consistent = match change {
            Change::Source(position) => {
                graph.set_source(stamp, graph.write_at(graph.events[stamp].location, position));
                seq_cst.allows(graph, stamp)
            }
            Change::Place { after, reader } => {
                graph.place(stamp, after);
                seq_cst.allows(graph, stamp) && reader.is_none_or(|it| seq_cst.allows(graph, it))
            }
            Change::Choice(value) => {
                debug_assert!(matches!(graph.events[stamp].kind, Kind::Choice(_)));
                graph.events[stamp].value = value;
                true
            }
            Change::Revisit(read) => {
                self.revisit(read);
                return false;
            }
        };
        // The program is not needed for this, so an inconsistent graph costs no run.
        let threads = self.execution.graph.threads.len();
        is_consistent
            && (0..threads).all(|thread| {
                !self.execution.graph.is_in_update(thread) || self.complete_update(thread)
            })
    }

    /// Sets the graph aside, for one whose branches are the places of the revisiting write.
    fn revisit(&mut self, read: Stamp) {
        let mut task = self.spare.pop().unwrap_or_default();
        let Revisited { write, read } =
            task.graph.revisit(&self.execution.graph, read, &mut self.new_stamps);
        self.swap(&mut task);
        let list = if task.branches.is_empty() { &mut self.spare } else { &mut self.suspended };
        list.push(task);
        self.branch_to_places(write, read);
    }

    fn swap(&mut self, task: &mut Task) {
        std::mem::swap(&mut self.execution.graph, &mut task.graph);
        std::mem::swap(&mut self.branches, &mut task.branches);
    }

    /// Gives away the oldest branch, which is likely to have the most below it.
    pub fn split(&mut self) -> Option<Task> {
        let oldest = self.suspended.iter_mut().find(|task| !task.branches.is_empty());
        let (graph, branches) = match oldest {
            Some(task) => (&task.graph, &mut task.branches),
            None if self.branches.len() > 1 => (&self.execution.graph, &mut self.branches),
            None => return None,
        };
        Some(Task { graph: graph.clone(), branches: vec![branches.remove(0)] })
    }

    /// Takes on a task, once this search has no branch left.
    pub fn adopt(&mut self, mut task: Task) {
        self.swap(&mut task);
    }
}
