//! Learns each process as an automaton, by running its code.
//!
//! A stack cannot be hashed, and need not be: a process's *position* is its local state at the
//! start of a step, plus the answers that its operations have had since. To learn an edge, the
//! step is run again along those answers, and given one more. After that a search needs only
//! tables of integers.

mod automaton;
mod bare_waits;
mod binding;
mod grow;
mod orderings;
mod probe;
mod rerun;
mod suspended;
mod values;

pub(crate) use automaton::{Automaton, Edge, EdgeId, Pending, Position, PositionId};
pub(super) use bare_waits::Unfolding;
pub(super) use rerun::Observed;
pub(crate) use values::{MANY_VALUES, MAX_GROWTH_BYTES, ValueId};

use super::routes::Rules;
use super::trials::{self, Trials};
use crate::model::Model;
use crate::runtime::{FirstValues, Id, Instance};
use bare_waits::BareWaits;
use riffle_base::Result;
use riffle_base::limits::Budget;
use riffle_base::watchdog::Heartbeat;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use suspended::SuspendedSteps;
use values::{Values, intern};

/// Fairness is judged with one bit of a word for each process.
const MAX_PROCESSES: usize = u64::BITS as usize;

/// And one more for each byte of a value.
const WORK_OF_AN_EDGE: u64 = 600;

/// The mutexes that a condvar has been seen with.
#[derive(Clone, Copy, PartialEq)]
pub enum Partner {
    None,
    One(Id),
    Several,
}

impl Partner {
    /// Whether no mutex but `mutex` has been seen.
    pub fn is_at_most(self, mutex: Id) -> bool {
        self == Partner::None || self == Partner::One(mutex)
    }
}

/// An edge that was learnt by running the code.
#[derive(Clone, Copy)]
struct LearntEdge {
    process: Id,
    id: EdgeId,
}

/// All that is known of a model's processes. It grows as edges are asked for.
pub struct Automata {
    pub instance: Arc<Instance>,
    pub processes: Vec<Automaton>,
    /// For each primitive, the values that it has held. Value 0 is the first.
    pub values: Vec<Values>,
    /// For each primitive, whether it is a mutex on which somebody calls `try_lock`.
    pub is_try_locked: Vec<bool>,
    /// For each primitive that is a condvar, the mutexes of its waiters.
    pub partners: Vec<Partner>,
    pub has_timed_wait: bool,
    pub bare_waits: BareWaits,
    /// Counts the times that known edges were changed, which outdates all routes.
    pub revision: u32,
    pub largest_value_bytes: usize,
    pub heartbeat: Arc<Heartbeat>,
    merges_calls: bool,
    work: u64,
    /// In the order of learning.
    learnt: Vec<LearntEdge>,
    trials: Rc<Trials>,
    /// Some step had to be run alone, because no trial had shown what it does.
    has_run_alone: bool,
    /// It is dropped first, since a step's destructors may change the values.
    suspended: SuspendedSteps,
    _first_values: FirstValues,
}

impl Automata {
    /// Automata that know only where each process starts. This makes the model's trials.
    pub fn new(
        model: &Model,
        rules: Rules,
        unfolding: Unfolding,
        heartbeat: Arc<Heartbeat>,
        budget: &Budget,
    ) -> Result<Self> {
        let instance = model.guarded_instance();
        instance.validate(MAX_PROCESSES, "the explorer")?;
        let trials = trials::run(model, &instance, rules, &heartbeat, budget)?;
        Self::start(instance, Rc::new(trials), rules.merges_sections, unfolding, heartbeat)
    }

    /// Automata of the same model that have forgotten every edge.
    pub fn afresh(&self, model: &Model) -> Result<Self> {
        let unfolding = self.bare_waits.unfolding.clone();
        let instance = model.guarded_instance();
        // A step that is taken from the trials is not run again, and would never show this.
        for (fresh, own) in instance.processes.iter().zip(&self.instance.processes) {
            fresh.skips_a_state.store(own.skips_a_state.load(Relaxed), Relaxed);
        }
        Self::start(
            instance,
            self.trials.clone(),
            self.merges_calls,
            unfolding,
            self.heartbeat.clone(),
        )
    }

    fn start(
        instance: Arc<Instance>,
        trials: Rc<Trials>,
        merges_calls: bool,
        unfolding: Unfolding,
        heartbeat: Arc<Heartbeat>,
    ) -> Result<Self> {
        let mut values = Vec::new();
        for object in &instance.objects {
            let mut held = Values::default();
            if let Some(cell) = object.cell() {
                held.insert(cell.get());
            }
            values.push(held);
        }
        let mut automata = Self {
            processes: instance.processes.iter().map(|_| Automaton::default()).collect(),
            values,
            is_try_locked: vec![false; instance.objects.len()],
            partners: vec![Partner::None; instance.objects.len()],
            has_timed_wait: false,
            bare_waits: BareWaits::new(unfolding),
            revision: 0,
            largest_value_bytes: 0,
            heartbeat,
            merges_calls,
            work: 0,
            learnt: Vec::new(),
            trials,
            has_run_alone: false,
            suspended: SuspendedSteps::new(instance.processes.len()),
            _first_values: instance.restore_on_drop(),
            instance: instance.clone(),
        };
        for process in 0..instance.processes.len() {
            let (local, next) = automata.observe_start(process)?;
            automata.enter_step(process, local, next)?;
        }
        Ok(automata)
    }

    pub fn position(&self, process: Id, position: PositionId) -> &Position {
        self.processes[process].position(position)
    }

    /// Where a process that is parked at `parked` is once it has been notified.
    pub fn woken(&self, process: Id, parked: PositionId) -> PositionId {
        self.processes[process].edges[&EdgeId { from: parked, input: Pending::WOKEN }].to
    }

    /// How many inputs a position can have, with the values seen so far.
    pub fn inputs(&self, pending: Pending) -> u32 {
        match pending {
            Pending::Acquire(object) | Pending::Atomic(object) => self.values[object].len() as u32,
            Pending::TryLock(mutex) => self.values[mutex].len() as u32 + 1,
            Pending::Parked { timed, .. } => 1 + u32::from(timed),
            Pending::Choose(count) => count,
            Pending::Done | Pending::Failed(_) => 0,
            _ => 1,
        }
    }

    pub fn edge_count(&self) -> usize {
        self.learnt.len()
    }

    /// What learning has cost, in the explorer's units: the words of the states that it makes.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// Where `process` goes from a position on `input`. The first time, this runs its code.
    pub fn edge(&mut self, process: Id, from: PositionId, input: u32) -> Result<Edge> {
        let id = EdgeId { from, input };
        if let Some(&edge) = self.processes[process].edges.get(&id) {
            return Ok(edge);
        }
        if let Some(edge) = self.binding_edge(process, id) {
            self.processes[process].edges.insert(id, edge);
            return Ok(edge);
        }
        let revision = self.revision;
        let observed = self.observe(process, id)?;
        self.work += WORK_OF_AN_EDGE + self.largest_value_bytes as u64;
        let mut writes = None;
        if let Some(value) = observed.wrote {
            let object = self.position(process, from).written().expect("the operation wrote");
            writes = Some(intern(&mut self.values[object], value, &mut self.largest_value_bytes)?);
        }
        let to = if let Some(local) = observed.local {
            self.enter_step(process, local, observed.next)?
        } else if observed.looped {
            self.loop_start(process, from, observed.depth, &observed.next)?
        } else if let Some(kept) = observed.kept.filter(|_| self.merges_calls) {
            self.after_call(process, id, kept, writes, observed.next)?
        } else {
            self.extend_step(process, id, writes, observed.next)?
        };
        self.suspended.arrive(process, &self.processes[process], to);
        if self.revision != revision {
            self.redirect_edges();
        }
        let edge = Edge { to: self.entrance(process, to), writes, progress: observed.progress };
        self.processes[process].edges.insert(id, edge);
        self.learnt.push(LearntEdge { process, id });
        Ok(edge)
    }
}
