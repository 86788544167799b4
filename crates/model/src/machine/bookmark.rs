//! Puts a new machine into the state of an earlier one, without running all that led there.
//!
//! A coroutine cannot be copied. But a process is fully given by its local state at the start of
//! its current step and by what its operations have met since, so only those are run again.
//! As in the explorer, the code then works on copies of the data.

use super::{Machine, Phase};
use crate::model::Model;
use crate::results::Move;
use crate::runtime::{Id, Next, Op, Value};
use riffle_base::Result;
use std::rc::Rc;

/// With more operations than this in unfinished steps, a bookmark saves too little to be kept.
const MOST_OPERATIONS: usize = 1024;

/// An operation, with all that decided its answer.
struct Operation {
    /// Its position in the run.
    position: usize,
    step: Move,
    phase: Phase,
    /// The primitive that it reads, as it was.
    met: Option<Met>,
}

struct Met {
    object: Id,
    value: Value,
    holder: Option<Id>,
}

/// The current step of a process, or the last of one that has ended.
#[derive(Clone, Default)]
struct CurrentStep {
    /// `None` for the local state that the set-up gave it.
    local: Option<Rc<Value>>,
    operations: Vec<Rc<Operation>>,
}

pub struct Bookmark {
    position: usize,
    steps: Vec<CurrentStep>,
    nexts: Vec<Next>,
    phases: Vec<Phase>,
    values: Vec<Option<Value>>,
    holders: Vec<Option<Id>>,
}

/// A machine that keeps what a [`Bookmark`] needs.
pub struct Journal {
    machine: Machine,
    position: usize,
    steps: Vec<CurrentStep>,
}

impl Journal {
    pub fn new(model: &Model) -> Result<Self> {
        let machine = Machine::new(model, false)?;
        let steps = vec![CurrentStep::default(); machine.processes.len()];
        Ok(Self { machine, position: 0, steps })
    }

    /// `None` if the code does not come to the same operations again, which hidden state can cause.
    pub fn open(model: &Model, bookmark: &Bookmark) -> Result<Option<Self>> {
        let instance = model.instance();
        for (code, step) in instance.processes.iter().zip(&bookmark.steps) {
            if let Some(local) = &step.local {
                code.local.set(local);
            }
        }
        let mut machine = Machine::of(instance, false)?;
        // In their first order, so that no two processes ever hold the same mutex.
        let mut operations: Vec<_> = bookmark.steps.iter().flat_map(|it| &it.operations).collect();
        operations.sort_by_key(|operation| operation.position);
        for operation in operations {
            let process = operation.step.process as Id;
            if machine.pending(process).is_none() {
                return Ok(None);
            }
            if let Some(Met { object, value, holder }) = &operation.met {
                machine.holders[*object] = *holder;
                set_value(&machine, *object, value);
            }
            machine.processes[process].phase = operation.phase;
            machine.apply(operation.step)?;
        }
        if !machine.processes.iter().map(|state| &state.next).eq(&bookmark.nexts) {
            return Ok(None);
        }
        machine.holders.clone_from(&bookmark.holders);
        for (object, value) in bookmark.values.iter().enumerate() {
            if let Some(value) = value {
                set_value(&machine, object, value);
            }
        }
        for (state, &phase) in machine.processes.iter_mut().zip(&bookmark.phases) {
            state.phase = phase;
        }
        machine.parked = bookmark.phases.iter().filter(|&&phase| phase == Phase::Parked).count();
        Ok(Some(Self { machine, position: bookmark.position, steps: bookmark.steps.clone() }))
    }

    /// The moves must be allowed.
    pub fn follow(&mut self, moves: &[Move]) -> Result<()> {
        for &step in moves {
            let process = step.process as Id;
            // The move of a parked process only changes its phase, and runs no code.
            if !self.machine.is_parked(process) {
                let operation = self.operation(step);
                self.steps[process].operations.push(Rc::new(operation));
            }
            let steps_before = self.machine.processes[process].runner.steps();
            self.machine.apply(step)?;
            self.position += 1;
            let has_stepped = self.machine.processes[process].runner.steps() > steps_before;
            if has_stepped && !self.machine.is_done(process) {
                let local = self.machine.instance.processes[process].local.get();
                self.steps[process] =
                    CurrentStep { local: Some(Rc::new(local)), operations: Vec::new() };
            }
        }
        Ok(())
    }

    /// `None` where one would not be worth its size.
    pub fn bookmark(&self) -> Option<Bookmark> {
        let machine = &self.machine;
        let operations: usize = self.steps.iter().map(|step| step.operations.len()).sum();
        (operations <= MOST_OPERATIONS && machine.failed.is_none()).then(|| Bookmark {
            position: self.position,
            steps: self.steps.clone(),
            nexts: machine.processes.iter().map(|state| state.next.clone()).collect(),
            phases: machine.processes.iter().map(|state| state.phase).collect(),
            values: machine.instance.objects.iter().map(|it| Some(it.cell()?.get())).collect(),
            holders: machine.holders.clone(),
        })
    }

    pub fn into_machine(self) -> Machine {
        self.machine
    }

    fn operation(&self, step: Move) -> Operation {
        let machine = &self.machine;
        let process = step.process as Id;
        let read = match machine.pending(process) {
            Some(Op::Lock(mutex) | Op::TryLock(mutex) | Op::Wake { mutex, .. }) => Some(mutex),
            Some(Op::Atomic { atomic, .. }) => Some(atomic),
            _ => None,
        };
        let met = read.and_then(|object| {
            let value = machine.instance.objects[object].cell()?.get();
            Some(Met { object, value, holder: machine.holders[object] })
        });
        Operation { position: self.position, step, phase: machine.processes[process].phase, met }
    }
}

/// A mutex that is held is left alone. It got its value when it was locked, and setting it again
/// would lose what its holder is about to publish.
fn set_value(machine: &Machine, object: Id, value: &Value) {
    if machine.holders[object].is_none()
        && let Some(cell) = machine.instance.objects[object].cell()
    {
        cell.set(value);
    }
}
