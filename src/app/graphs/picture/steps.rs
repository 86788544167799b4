//! Picks the operations of a run that a reader is told, and the state to show after each.
//!
//! A model notes a deed at the moment when it does it, which is often too early to see it: what is
//! written under a lock shows once the lock is released, and a process's local state once its step
//! ends. So a step is placed where its locks are released, and its picture is taken as late as
//! the next step allows. Every picture is still of a state that the run really passes.

use super::moves::holds_lock;
use riffle_base::Result;
use riffle_base::results::{Effect, Trace};
use riffle_model::Model;
use riffle_model::internals::Id;
use riffle_model::internals::Machine;
use riffle_model::internals::Move;
use rustc_hash::FxHashSet;

/// Which operations of a run are steps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// What the model notes, and what a counterexample cannot do without.
    Deeds,
    /// Also every wait.
    Waits,
    Operations,
}

/// One process does something worth telling. Its positions are those of operations in the trace.
pub(super) struct Step {
    pub process: Id,
    /// The operation that is told.
    pub event: usize,
    /// The operation by which the others can see it.
    pub release: usize,
    /// How many operations are done in the state that it leads to.
    pub end: usize,
}

/// What the trace does not say of an operation.
struct Operation {
    process: Id,
    /// The position of the same process's next one.
    next: Option<usize>,
    leaves_lock_held: bool,
    ends_step: bool,
}

/// `trace` must have been replayed, and `schedule` is its moves.
pub(super) fn choose(
    model: &Model,
    trace: &Trace,
    schedule: &[Move],
    detail: Detail,
) -> Result<Vec<Step>> {
    let operations = observe(model, schedule)?;
    let told = told_operations(trace, &operations, detail);
    let is_in_cycle = |position| trace.cycle_start().is_some_and(|start| position >= start);
    let mut steps = Vec::new();
    for event in (0..operations.len()).filter(|&position| told[position]) {
        let mut release = event;
        while operations[release].leaves_lock_held
            && let Some(next) = operations[release].next
            && !told[next]
            && is_in_cycle(next) == is_in_cycle(event)
            && let Some(Effect::Unlocks { .. } | Effect::Notifies { .. } | Effect::Waits { .. }) =
                trace.events[next].effect()
        {
            release = next;
        }
        steps.push(Step { process: operations[event].process, event, release, end: release + 1 });
    }
    steps.sort_by_key(|step| step.release);
    for index in 0..steps.len() {
        let step = &steps[index];
        steps[index].end = match (steps.get(index + 1), trace.cycle_start()) {
            (None, _) => operations.len(),
            (Some(next), Some(start)) if step.event < start && start <= next.event => start,
            (Some(next), _) => latest_picture(&operations, step.release, next.event),
        };
    }
    Ok(steps)
}

fn observe(model: &Model, schedule: &[Move]) -> Result<Vec<Operation>> {
    let mut machine = Machine::new(model, false)?;
    let mut operations: Vec<Operation> = Vec::new();
    let mut latest = vec![None; machine.processes.len()];
    for (position, &step) in schedule.iter().enumerate() {
        let process = step.process as Id;
        let steps_before = machine.processes[process].runner.steps();
        machine.apply(step)?;
        operations.push(Operation {
            process,
            next: None,
            leaves_lock_held: holds_lock(&machine, process),
            ends_step: machine.processes[process].runner.steps() > steps_before,
        });
        if let Some(previous) = latest[process].replace(position) {
            operations[previous].next = Some(position);
        }
    }
    Ok(operations)
}

fn told_operations(trace: &Trace, operations: &[Operation], detail: Detail) -> Vec<bool> {
    if detail == Detail::Operations {
        return vec![true; operations.len()];
    }
    let mut told = trace.essential_events();
    for (position, event) in trace.events.iter().enumerate() {
        if detail == Detail::Deeds && event.is_pause() {
            told[position] = pause_matters(trace, position, operations[position].next);
        }
        told[position] |= !event.says.is_empty();
    }
    if let Some(start) = trace.cycle_start() {
        // A process that moves in the cycle and notes nothing may be the very one that starves.
        let cycle = start..operations.len();
        let noted = cycle.clone().filter(|&position| !trace.events[position].says.is_empty());
        let speakers: FxHashSet<Id> = noted.map(|position| operations[position].process).collect();
        for position in cycle {
            told[position] |= !speakers.contains(&operations[position].process);
        }
        // The cycle must not seem to lead back to the start.
        if start > 0 && !told[..start].contains(&true) {
            told[start - 1] = true;
        }
    } else if trace.violates().is_some()
        && let Some(last) = operations.len().checked_sub(1)
    {
        // The violation must not seem to be another process's doing.
        let last_told = told.iter().rposition(|&is_told| is_told);
        told[last] |= last_told.is_none_or(|at| operations[at].process != operations[last].process);
    }
    told
}

/// Most waits are routine, and the states show them. A counterexample may rest on one that
/// never ends, or that ends without a notification.
fn pause_matters(trace: &Trace, position: usize, next: Option<usize>) -> bool {
    match trace.events[position].effect() {
        Some(Effect::TimesOut { .. }) => true,
        _ if trace.violates().is_none() => false,
        Some(Effect::Waits { .. }) => next.is_none_or(|next| trace.events[next].is_pause()),
        _ => true,
    }
}

/// How many operations are done when the process of `release` has ended its step, or has got as
/// near to that as it does before the position `limit`.
fn latest_picture(operations: &[Operation], release: usize, limit: usize) -> usize {
    let mut latest = release;
    let mut position = release;
    while !operations[position].ends_step
        && let Some(next) = operations[position].next.filter(|&next| next < limit)
    {
        position = next;
        if !operations[position].leaves_lock_held {
            latest = position;
        }
    }
    latest + 1
}
