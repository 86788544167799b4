//! One execution under loom: a thread of loom's for each process, with the checks between moves.

use super::primitives::{Performer, Primitives};
use super::state::{Halt, MAX_MOVES, SharedState, too_long};
use crate::machine::{Invariants, Tracked};
use crate::model::Model;
use crate::results::Move;
use crate::runtime::context::Read;
use crate::runtime::{Id, Instance, Next, Op, Rule, Runner};
use corosensei::stack::DefaultStack;
use riffle_base::Result;
use riffle_base::property::NO_PANIC;
use riffle_base::watchdog::Heartbeat;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

struct Execution {
    instance: Arc<Instance>,
    primitives: Primitives,
    invariants: RefCell<Invariants>,
    /// The mutex with which each condvar has been used.
    partners: RefCell<Vec<Option<Id>>>,
    state: SharedState,
    heartbeat: Arc<Heartbeat>,
}

pub(super) fn execute(
    model: &Model,
    properties: &[&'static str],
    state: &SharedState,
    heartbeat: &Arc<Heartbeat>,
) {
    let instance = outside_steps(heartbeat, || model.guarded_instance());
    let is_wanted = |property: &str| properties.contains(&property);
    let invariants =
        state.or_halt(outside_steps(heartbeat, || Invariants::new(&instance, is_wanted)));
    let usage = state.with(|state| state.usage.clone());
    let execution = Rc::new(Execution {
        primitives: Primitives::new(&instance, &usage),
        invariants: RefCell::new(invariants),
        partners: RefCell::new(vec![None; instance.objects.len()]),
        instance,
        state: state.clone(),
        heartbeat: heartbeat.clone(),
    });

    execution.note_caveats_of_invariants();

    // loom's main thread counts towards its five, so it runs the first process.
    let spawn = |process| {
        let execution = execution.clone();
        loom::thread::spawn(move || execution.run_process(process))
    };
    let others: Vec<_> = (1..execution.instance.processes.len()).map(spawn).collect();
    execution.run_process(0);
    for other in others {
        drop(other.join());
    }
    execution.halt_if_violated(outside_steps(heartbeat, || execution.check_the_end(is_wanted)));
}

/// Runs model code that is not a step. loom's own stacks are too small for it.
fn outside_steps<T>(heartbeat: &Heartbeat, code: impl FnOnce() -> T) -> T {
    thread_local! {
        static STACK: RefCell<Option<DefaultStack>> = const { RefCell::new(None) };
    }
    let new_stack = || DefaultStack::new(heartbeat.stack_bytes).expect("memory for a stack");
    let on_large_stack = || {
        STACK.with_borrow_mut(|stack| {
            corosensei::on_stack(stack.get_or_insert_with(new_stack), code)
        })
    };
    heartbeat.during("the set-up or a check", on_large_stack)
}

impl Execution {
    fn run_process(&self, process: Id) {
        let mut runner = Runner::new(&self.instance, process);
        let mut performer = Performer::new(process, &self.instance, &self.primitives, &self.state);
        let name = &self.instance.processes[process].name;
        let mut answer = 0;
        let mut changed = None;
        loop {
            let steps_before = runner.steps();
            self.state.or_halt(self.heartbeat.check());
            let next = self.state.or_halt(self.heartbeat.during(name, || runner.advance(answer)));
            self.state.or_halt(self.instance.check_tracked(process));
            if let Next::Failed(failure) = &next {
                self.state.halt(Halt::Violated(self.instance.blamed(failure)));
            }
            let ended_a_step = runner.steps() > steps_before;
            if changed.is_some() || ended_a_step {
                self.check_invariants(process, changed, ended_a_step);
            }
            let Next::Op(op, _) = next else { break };
            if self.state.with(|state| state.moves.len()) > MAX_MOVES {
                self.state.halt(Halt::Error(too_long()));
            }
            if runner.looped() && !matches!(op, Op::Wake { .. }) {
                performer.let_others_run();
            }
            answer = performer.perform(op);
            let choice = if matches!(op, Op::Choose(_)) { answer as u32 } else { 0 };
            self.state.with(|state| state.moves.push(Move::new(process, choice)));
            self.refuse_second_mutex(op);
            changed = op.changed();
        }
        performer.signal_end();
    }

    /// std may panic when one condvar is used with two mutexes.
    fn refuse_second_mutex(&self, op: Op) {
        let Op::Wait { condvar, mutex, .. } = op else { return };
        let partner = *self.partners.borrow_mut()[condvar].get_or_insert(mutex);
        if partner != mutex {
            self.state.halt(Halt::Violated(NO_PANIC));
        }
    }

    fn check_invariants(&self, process: Id, changed: Option<Id>, ended_a_step: bool) {
        self.halt_if_violated(outside_steps(&self.heartbeat, || {
            let mut invariants = self.invariants.borrow_mut();
            invariants.after(&self.instance, process, changed, ended_a_step)?;
            Ok(invariants.broken)
        }));
        self.note_caveats_of_invariants();
    }

    fn note_caveats_of_invariants(&self) {
        self.state.with(|state| {
            for Tracked { condition, reads } in self.invariants.borrow().tracked() {
                state.caveats.relates |= reads.iter().any(|read| *read != reads[0]);
                for &read in reads {
                    if let Read::Process(process) = read
                        && let Some(reason) = self.instance.processes[process].skipped_state()
                    {
                        let property = self.instance.conditions[*condition].property;
                        state.caveats.missed_states.insert(property, reason.into());
                    }
                }
            }
        });
    }

    /// Gives the first condition on the end that is false, and else keeps the outcome.
    fn check_the_end(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Option<&'static str>> {
        for condition in self.instance.conditions(Rule::AtEnd) {
            if is_wanted(condition.property) && !self.instance.is_true(condition)? {
                return Ok(Some(condition.property));
            }
        }
        let outcome = self.instance.read_outcome()?;
        self.state.with(|state| state.outcomes.extend(outcome));
        Ok(None)
    }

    fn halt_if_violated(&self, violated: Result<Option<&'static str>>) {
        if let Some(property) = self.state.or_halt(violated) {
            self.state.halt(Halt::Violated(property));
        }
    }
}
