//! A search that tries schedules, and only ever keeps the beginning of a run.
//!
//! The search of graphs replays events in new orders. So it cannot take code in which, say, whoever drops
//! std's `Arc` last runs a destructor. Under a bound on preemptions it also passes through many executions
//! that are beyond the bound. This search does neither. But it comes to some executions more than once,
//! and three rules keep that rare:
//!
//! - A thread is interrupted only before an operation that some run has shown to be *contended*. Before
//!   any other, the interruption could come one operation later, to the same effect.
//! - For that reason too, an interrupted thread *sleeps* until another has touched what it is about to use.
//! - A run is left when it comes to a graph that an earlier one has had, with no fewer preemptions left.

use super::execution::{Execution, Status};
use super::graph::{
    Event, Fingerprint, Fingerprints, Graph, Kind, NOWHERE, SearchBounds, SearchCuts, Stamp, Then,
};
use crate::program::{Deviation, Op, Outcome, ThreadId};
use rustc_hash::{FxHashMap, FxHashSet};

/// Then they are all forgotten, which only costs runs.
const MOST_VISITS: usize = 1_500_000;
/// Contention cannot be forgotten, so operations have short names. Two that share one only cost runs.
const BITS_OF_AN_OPERATION: u32 = 26;

/// What the way to a graph has used of the bounds.
#[derive(Clone, Copy, Default)]
struct Used {
    preemptions: u32,
    reorderings: u32,
}

#[derive(Clone, Copy)]
struct Interruption {
    thread: ThreadId,
    /// The graph had so many events.
    stamp: Stamp,
    /// The thread had made so many.
    index: usize,
    /// Its next.
    operation: u32,
}

#[derive(Clone, Copy)]
struct Branch {
    /// So many events are kept.
    stamp: Stamp,
    thread: ThreadId,
    /// `None` if all of the thread's are still to be tried.
    pick: Option<usize>,
    interruption: Option<Interruption>,
    used: Used,
}

/// The fewest preemptions that a graph was reached with, and a bit for each thread that could then
/// go on without another.
#[derive(Clone, Copy)]
struct Visit {
    preemptions: u32,
    threads: u32,
}

impl Visit {
    const ANY_THREAD: u32 = u32::MAX;

    fn covers(self, other: Visit) -> bool {
        self.preemptions < other.preemptions
            || self.preemptions == other.preemptions && other.threads & !self.threads == 0
    }
}

#[derive(Default)]
pub struct Schedules {
    bounds: SearchBounds,
    /// The order of a load and a store matters even if the load reads the same, as it does to loom.
    minds_loads: bool,
    pub cuts: SearchCuts,
    branches: Vec<Branch>,
    /// The branch that the next event takes.
    taken: Option<Branch>,
    used: Used,
    /// Those of this run.
    interruptions: Vec<Interruption>,
    fingerprints: Fingerprints,
    contended: FxHashSet<u32>,
    visits: FxHashMap<Fingerprint, Visit>,
}

impl Schedules {
    pub fn new(bounds: SearchBounds, minds_loads: bool) -> Self {
        Self { bounds, minds_loads, ..Self::default() }
    }

    pub fn reorderings(&self) -> u32 {
        self.used.reorderings
    }

    /// Adds an event, by default of the `usual` thread, and notes what the `ready` ones could do
    /// instead. Gives its thread, or `None` if other runs have all that can follow.
    pub fn add(
        &mut self,
        execution: &mut Execution,
        usual: ThreadId,
        ready: &mut Vec<ThreadId>,
    ) -> Option<ThreadId> {
        self.catch_up(&execution.graph);
        let (thread, pick) = match self.taken.take() {
            Some(branch) => (branch.thread, branch.pick),
            None => (self.branch_to_threads(execution, usual, ready)?, None),
        };
        let mut event = execution.next_event(thread);
        let pick = pick.unwrap_or_else(|| self.branch_to_picks(execution, event));
        let follows_another = execution.graph.events.last().is_some_and(|it| it.thread != thread);
        event.is_committed = follows_another || pick != execution.usual_pick(&event);
        let is_allowed = execution.graph.try_push(event, pick, &mut execution.seq_cst);
        debug_assert!(is_allowed);
        self.catch_up(&execution.graph);
        Some(thread)
    }

    /// Gives the thread that moves now.
    fn branch_to_threads(
        &mut self,
        execution: &Execution,
        usual: ThreadId,
        ready: &mut Vec<ThreadId>,
    ) -> Option<ThreadId> {
        let runner = runner(execution).filter(|it| ready.contains(it));
        let is_access = |it: ThreadId| {
            matches!(execution.threads[it].request.op, Op::Read(..) | Op::Store { .. })
        };
        if ready.is_empty() || runner.is_some_and(|it| !is_access(it)) {
            return Some(runner.unwrap_or(usual));
        }
        let all = ready.len();
        ready.retain(|&it| !self.is_asleep(execution, it));
        if all > 1 && !self.visit(runner, ready.len() == all) {
            return None;
        }
        let thread =
            runner.or(ready.contains(&usual).then_some(usual)).or(ready.first().copied())?;
        let (stamp, index) = (execution.graph.len(), execution.threads[thread].done);
        let interruption = runner.map(|thread| {
            let operation = self.operation(&execution.graph, thread, index);
            Interruption { thread, stamp, index, operation }
        });
        let used = self.used_with(runner.is_some());
        let others = ready.iter().rev().filter(|&&it| it != thread);
        self.branches.extend(others.map(|&thread| Branch {
            stamp,
            thread,
            pick: None,
            interruption,
            used,
        }));
        Some(thread)
    }

    /// If the thread has not moved since it was interrupted, the first event after that.
    fn interrupted_at(&self, execution: &Execution, thread: ThreadId) -> Option<Stamp> {
        let point = (thread, execution.threads[thread].done);
        self.interruptions.iter().find(|it| (it.thread, it.index) == point).map(|it| it.stamp)
    }

    fn is_asleep(&self, execution: &Execution, thread: ThreadId) -> bool {
        let Some(since) = self.interrupted_at(execution, thread) else { return false };
        let (graph, op) = (&execution.graph, execution.threads[thread].request.op);
        let is_waiting = |it: ThreadId| {
            execution.threads[it].request.op.object() == op.object()
                && matches!(execution.status(it), Status::WouldBlock(_))
        };
        let history =
            op.object().and_then(|it| execution.known_location(it)).map(|it| &graph.locations[it]);
        let is_written = history.is_some_and(|it| it.writes.iter().any(|&write| write >= since));
        let is_tried = history.is_some_and(|history| {
            history
                .reads
                .iter()
                .any(|&it| it >= since && (self.minds_loads || !graph.events[it].is_load()))
        });
        let is_load = matches!(op, Op::Read(_, read) if read.is_load);
        !is_written && (is_load || !is_tried && !(0..execution.threads.len()).any(is_waiting))
    }

    /// Gives the pick to take now.
    fn branch_to_picks(&mut self, execution: &mut Execution, event: Event) -> usize {
        let (stamp, thread) = (execution.graph.len(), event.thread);
        let usual = execution.usual_pick(&event);
        let others = match event.location {
            _ if execution.status(thread) != Status::Ready => return usual,
            NOWHERE => usual + 1..usual + execution.searched_options(thread) as usize,
            _ => execution.picks(&event).start..usual,
        };
        let mut picks = Vec::from_iter(others.filter(|&it| self.allows(execution, event, it)));
        // As in the search of graphs, a loop tries its oldest value first, so that it shows in one run.
        let first = match picks.first_mut() {
            Some(oldest) if execution.graph.has_made_before(&event) => {
                std::mem::replace(oldest, usual)
            }
            _ => usual,
        };
        // A weak compare-exchange fails when its thread is interrupted.
        let used = self.used_with(matches!(event.kind, Kind::Choice(Some(Deviation::WeakFailure))));
        self.branches.extend(picks.into_iter().map(|it| Branch {
            stamp,
            thread,
            pick: Some(it),
            interruption: None,
            used,
        }));
        first
    }

    /// Whether the search takes a pick that is not the usual one.
    fn allows(&mut self, execution: &mut Execution, event: Event, pick: usize) -> bool {
        let interrupted_at = self.interrupted_at(execution, event.thread);
        let graph = &mut execution.graph;
        let stamp = graph.len();
        if !graph.try_push(event, pick, &mut execution.seq_cst) {
            return false;
        }
        let added = graph.events[stamp];
        graph.truncate(stamp);
        let needs_no_interruption = matches!(added.kind, Kind::Read { source, outcome: Outcome::Keep, .. }
            if interrupted_at.is_some_and(|it| pick == 0 || source < it));
        if added.is_blocked() || needs_no_interruption {
            return false;
        }
        let is_left_out = added.is_failure() && self.bounds.has_fresh_failures;
        self.cuts.stale_failures |= is_left_out;
        !is_left_out
    }

    fn used_with(&self, is_preemption: bool) -> Used {
        let is_counted = is_preemption && self.bounds.preemptions.is_some();
        Used {
            preemptions: self.used.preemptions + u32::from(is_counted),
            reorderings: self.used.reorderings + 1,
        }
    }

    /// False if an earlier visit to the graph has covered all that can follow. This one is noted
    /// only if it `is_whole`.
    fn visit(&mut self, runner: Option<ThreadId>, is_whole: bool) -> bool {
        let threads = match runner.filter(|_| self.bounds.preemptions.is_some()) {
            Some(thread) => 1_u32.checked_shl(thread as u32).filter(|&it| it < 1 << 31),
            None => Some(Visit::ANY_THREAD),
        };
        let Some(threads) = threads.filter(|_| self.bounds.reorderings.is_none()) else {
            return true;
        };
        let (graph, mut visit) =
            (self.fingerprints.latest(), Visit { preemptions: self.used.preemptions, threads });
        match self.visits.get(&graph) {
            Some(earlier) if earlier.covers(visit) => return false,
            Some(earlier) if earlier.preemptions == visit.preemptions => {
                visit.threads |= earlier.threads
            }
            _ => {}
        }
        if is_whole {
            self.visits.insert(graph, visit);
        }
        true
    }

    /// False if an earlier run has ended with the same graph.
    pub fn ends_anew(&mut self, graph: &Graph) -> bool {
        self.catch_up(graph);
        let visit = Visit { preemptions: 0, threads: Visit::ANY_THREAD };
        self.visits.insert(self.fingerprints.latest(), visit).is_none()
    }

    fn catch_up(&mut self, graph: &Graph) {
        for stamp in self.fingerprints.events()..graph.len() {
            self.fingerprints.push(graph);
            self.note_contention(graph, stamp);
        }
    }

    /// Notes the earlier operations that this one could have come before, to some effect.
    fn note_contention(&mut self, graph: &Graph, stamp: Stamp) {
        let event = &graph.events[stamp];
        if event.location == NOWHERE || event.is_update() || event.is_load() && !self.minds_loads {
            return;
        }
        let history = &graph.locations[event.location];
        // A store can go before an earlier one anyway. An update has to read it.
        let stores = if event.is_write() { &[][..] } else { &history.writes };
        let is_cause = graph.predecessor(event.thread, event.index).map(|it| graph.causes_of(it));
        for &earlier in history.reads.iter().chain(stores).filter(|&&it| it < stamp) {
            let other = &graph.events[earlier];
            let may_write = !(event.is_load() && other.is_load());
            if may_write && !other.is_update() && !is_cause.is_some_and(|is_cause| is_cause(other))
            {
                self.contended.insert(self.operation(graph, other.thread, other.index));
            }
        }
    }

    /// Cuts `graph` back to the next branch. False if none is left.
    pub fn backtrack(&mut self, graph: &mut Graph) -> bool {
        if self.visits.len() > MOST_VISITS {
            self.visits.clear();
        }
        while let Some(branch) = self.branches.pop() {
            let Used { preemptions, reorderings } = branch.used;
            if branch.interruption.is_some_and(|it| !self.contended.contains(&it.operation)) {
                continue;
            }
            if self.bounds.preemptions.is_some_and(|most| preemptions > most) {
                self.cuts.preemptions = true;
            } else if self.bounds.reorderings.is_some_and(|most| reorderings > most) {
                self.cuts.reorderings = true;
            } else {
                self.take(graph, branch);
                return true;
            }
        }
        false
    }

    fn take(&mut self, graph: &mut Graph, branch: Branch) {
        graph.truncate(branch.stamp);
        self.fingerprints.truncate(branch.stamp);
        // Another pick keeps the interruption that has let its thread move.
        let end = branch.stamp + usize::from(branch.pick.is_some());
        self.interruptions.retain(|it| it.stamp < end);
        self.interruptions.extend(branch.interruption);
        (self.taken, self.used) = (Some(branch), branch.used);
    }

    fn operation(&self, graph: &Graph, thread: ThreadId, index: usize) -> u32 {
        (self.fingerprints.operation(graph, thread, index) >> (u64::BITS - BITS_OF_AN_OPERATION))
            as u32
    }
}

/// The thread that has moved last, unless it now gives way by itself.
fn runner(execution: &Execution) -> Option<ThreadId> {
    let last = execution.graph.events.last()?;
    let next = &execution.threads[last.thread].request;
    let has_ended_a_wait = last.value != 0
        && matches!(last.kind, Kind::Choice(Some(Deviation::SpuriousWake | Deviation::TimeOut)));
    let gives_way = last.is_fixed
        || has_ended_a_wait
        || last.then != Then::GoesOn
        || matches!(next.op, Op::Select { .. });
    (!gives_way).then_some(last.thread)
}
