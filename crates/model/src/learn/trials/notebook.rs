//! What each process did in the trials, filed by its local state and the answers since.

use super::checks::CheckAudit;
use crate::learn::automata::Observed;
use crate::machine::Machine;
use crate::model::Model;
use crate::runtime::{Id, Kept, Next, Op, Value, hidden_state};
use indexmap::{IndexMap, IndexSet};
use riffle_base::Result;
use riffle_base::source_line;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;

/// Copying and hashing this much of a value is about as much work as one move.
const BYTES_PER_UNIT_OF_WORK: usize = 256;
const CHECKS_PER_UNIT_OF_WORK: usize = 2;

/// The number of a value in [`Trials::values`].
type ValueNumber = usize;

/// Where a process is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Unstarted(Id),
    /// At the first operation of a step.
    StepStart {
        process: Id,
        local: ValueNumber,
    },
    /// Where the entry with this index leads, within a step.
    After(usize),
}

/// All that a process learns from one operation.
pub(in crate::learn) struct Answer<'a> {
    pub word: u64,
    /// The value in the mutex, if the operation takes one.
    pub found: Option<&'a Value>,
}

#[derive(PartialEq, Eq, Hash)]
struct Cause {
    place: Place,
    word: u64,
    found: Option<ValueNumber>,
}

/// An [`Observed`], with its values numbered.
#[derive(PartialEq)]
struct Effect {
    next: Next,
    wrote: Option<ValueNumber>,
    progress: bool,
    local: Option<ValueNumber>,
    depth: u32,
    looped: bool,
    kept: Option<Kept<ValueNumber>>,
}

#[derive(Default)]
pub(in crate::learn) struct Trials {
    values: IndexSet<Value, FxBuildHasher>,
    entries: IndexMap<Cause, Effect, FxBuildHasher>,
    /// Hashes of the states that were reached. They only tell when to stop.
    states: FxHashSet<u64>,
    checks: CheckAudit,
    pub(super) work: usize,
}

impl Trials {
    pub(super) fn states_seen(&self) -> usize {
        self.states.len()
    }

    /// What `process` did up to its first operation.
    pub fn start(&self, process: Id) -> Option<Observed> {
        let cause = Cause { place: Place::Unstarted(process), word: 0, found: None };
        self.entries.get(&cause).map(|effect| self.observed(effect))
    }

    /// What `process` did on the last of `answers`, in a step that began in `local`.
    pub fn recall<'a>(
        &self,
        process: Id,
        local: &Value,
        answers: impl Iterator<Item = Answer<'a>>,
    ) -> Option<Observed> {
        let mut place = Place::StepStart { process, local: self.values.get_index_of(local)? };
        let mut last = None;
        for Answer { word, found } in answers {
            let found = match found {
                Some(value) => Some(self.values.get_index_of(value)?),
                None => None,
            };
            let (index, _, effect) = self.entries.get_full(&Cause { place, word, found })?;
            place = Place::After(index);
            last = Some(effect);
        }
        last.map(|effect| self.observed(effect))
    }

    fn observed(&self, effect: &Effect) -> Observed {
        let value = |number: ValueNumber| self.values[number].clone();
        Observed {
            next: effect.next.clone(),
            wrote: effect.wrote.map(value),
            progress: effect.progress,
            local: effect.local.map(value),
            depth: effect.depth,
            looped: effect.looped,
            kept: effect.kept.clone().map(|kept| kept.map(value)),
        }
    }

    fn number(&mut self, value: Value) -> ValueNumber {
        self.work += value.hashed_bytes() / BYTES_PER_UNIT_OF_WORK;
        self.values.insert_full(value).0
    }
}

/// Files the moves of one trial, and refuses one that contradicts what is on file.
pub(super) struct Recorder<'a> {
    trials: &'a mut Trials,
    work_at_start: usize,
    /// For each process, its places in this step. The index of one is its depth.
    paths: Vec<Vec<Place>>,
    /// The value of each primitive.
    values: Vec<Option<ValueNumber>>,
    /// The operation of the move being made. `None` if it only wakes a parked process.
    op: Option<Op>,
    progress_before: u64,
}

impl<'a> Recorder<'a> {
    pub fn new(trials: &'a mut Trials, machine: &Machine) -> Self {
        let objects = machine.instance.objects.iter();
        // Making a primitive costs about as much as a move.
        trials.work += objects.len();
        Self {
            work_at_start: trials.work,
            paths: (0..machine.processes.len()).map(|id| vec![Place::Unstarted(id)]).collect(),
            values: objects.map(|object| Some(trials.number(object.cell()?.get()))).collect(),
            op: None,
            progress_before: 0,
            trials,
        }
    }

    pub fn work_in_run(&self) -> usize {
        self.trials.work - self.work_at_start
    }

    pub fn before(&mut self, machine: &Machine, process: Id) {
        self.op = machine.pending(process).filter(|_| !machine.is_parked(process));
        machine.processes[process].runner.ask_what_is_kept();
        self.progress_before = machine.processes[process].runner.progress();
    }

    pub fn after(
        &mut self,
        machine: &Machine,
        process: Id,
        word: u64,
        ended_step: bool,
    ) -> Result<()> {
        self.trials.work += 1;
        let Some(op) = self.op else { return Ok(()) };
        let place = *self.paths[process].last().expect("a path starts with a place");
        let found = match op {
            Op::Lock(mutex) | Op::Wake { mutex, .. } => self.values[mutex],
            Op::TryLock(mutex) if word == 1 => self.values[mutex],
            _ => None,
        };
        let enters_step = ended_step || place == Place::Unstarted(process);
        let effect = self.effect(machine, process, op, enters_step);
        let path = &mut self.paths[process];
        let entry = self.trials.entries.entry(Cause { place, word, found });
        if let Some(local) = effect.local {
            *path = vec![Place::StepStart { process, local }];
        } else if effect.looped {
            path.truncate(effect.depth as usize + 1);
        } else {
            path.push(Place::After(entry.index()));
        }
        match entry {
            indexmap::map::Entry::Vacant(entry) => _ = entry.insert(effect),
            indexmap::map::Entry::Occupied(known) if *known.get() == effect => {}
            indexmap::map::Entry::Occupied(known) => {
                let sign = contradiction(machine.name(process), &known.get().next, &effect.next);
                return Err(hidden_state(&sign));
            }
        }
        self.trials.states.insert(FxBuildHasher.hash_one((&self.paths, &self.values)));
        Ok(())
    }

    pub fn audit_checks(&mut self, model: &Model, machine: &Machine) -> Result<()> {
        self.trials.work += machine.instance.conditions.len() / CHECKS_PER_UNIT_OF_WORK;
        self.trials.checks.compare(model, machine)
    }

    fn effect(&mut self, machine: &Machine, process: Id, op: Op, enters_step: bool) -> Effect {
        let instance = &machine.instance;
        let state = &machine.processes[process];
        let mut wrote = None;
        if let Some(object) = op.written() {
            wrote = instance.objects[object].cell().map(|cell| self.trials.number(cell.get()));
            self.values[object] = wrote;
        }
        let local = &instance.processes[process].local;
        Effect {
            next: state.next.clone(),
            wrote,
            progress: state.runner.progress() > self.progress_before,
            local: enters_step.then(|| self.trials.number(local.get())),
            depth: state.runner.depth(),
            looped: state.runner.looped(),
            kept: state.runner.take_kept().map(|kept| kept.map(|value| self.trials.number(value))),
        }
    }
}

/// How two runs of `name` from one position differed, given where each came to next.
pub(in crate::learn) fn contradiction(name: &str, one: &Next, other: &Next) -> String {
    let tell = |next: &Next| match next {
        Next::Op(op, site) => format!("a {} at {}", op.name(), source_line(site)),
        Next::Done => "its end".to_owned(),
        Next::Failed(failure) => format!("a panic, {}", failure.message),
    };
    if tell(one) == tell(other) {
        format!("{name} computed two results before {}", tell(one))
    } else {
        format!("{name} came to {}, and later to {}", tell(one), tell(other))
    }
}
