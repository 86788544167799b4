//! Programs that random ones seldom resemble. Each needs one proviso of the explorer.

use crate::explorer::{Tally, compare};
use crate::generate::well_formed;
use crate::oracle::Oracle;
use crate::program::Instruction::{self, *};
use crate::program::Operand::Constant;
use crate::program::{self, Claim, Code, Pattern, Program, Repeat, Variable};
use riffle::sync::Mutex;
use riffle::{Explorer, Fairness, Model, Step, System, choose, progress, retry};

fn once<const N: usize>(steps: [&[Instruction]; N]) -> Code {
    Code { steps: steps.map(<[_]>::to_vec).to_vec(), repeat: Repeat::Never }
}

fn repeated(repeat: Repeat, step: &[Instruction]) -> Code {
    Code { repeat, ..once([step]) }
}

fn when(register: u8, instruction: Instruction) -> Instruction {
    When(register, Box::new(instruction))
}

fn agree<const N: usize>(processes: [Code; N], never: Option<Pattern>) {
    let program = well_formed(Program {
        processes: processes.to_vec(),
        claims: never.into_iter().map(|pattern| (Claim::Never, pattern)).collect(),
        spurious_wake_ups: false,
        timeouts: true,
        padding: 0,
        learn_ahead_after: 0,
    });
    compare(&program, &Oracle::new(&program).unwrap(), &Tally::default());
}

/// The second process is often able to move in the component as a whole, but never while the first
/// spins with the lock. The reference's programs cannot make progress in a spin.
#[test]
fn a_strongly_fair_cycle_can_lie_inside_an_unfair_component() {
    let model = Model::new("hog", || {
        let mut system = System::new(Mutex::new(()));
        system.process("hog", (), |lock, ()| {
            let _held = lock.lock();
            retry(|| {
                progress();
                (choose(2) == 1).then_some(())
            });
            Step::Again
        });
        system.thread("meek", |lock| drop(lock.lock()));
        system
    });
    let explorer = Explorer::new().fairness(Fairness::Strong).only("no-starvation");
    let findings = explorer.run(&model).unwrap();
    assert!(findings.counterexample().unwrap().to_string().contains("meek is left out"));
}

#[test]
fn a_waiter_with_another_mutex_runs_inside_the_notifiers_section() {
    let wait = Wait { condvar: 0, mutex: 1, how: program::Wait::Once };
    let notifier = once([&[Lock(0), Increment(0), NotifyAll(0)]]);
    let waiter = once([&[Lock(1), wait, Increment(1)]]);
    let woken_early = vec![(Variable::Mutex(0), 0, true), (Variable::Mutex(1), 1, true)];
    agree([notifier, waiter], Some(woken_early));
}

#[test]
fn without_fairness_a_process_can_stall_at_a_choice_or_a_settled_atomic() {
    let loops_once_set = repeated(Repeat::Until(0), &[Load(0), Progress]);
    agree([once([&[Store(0, Constant(1)), Choose(2)]]), loops_once_set], None);
    agree([once([&[Load(0)]]), repeated(Repeat::Forever, &[Sleep, Progress])], None);
}

#[test]
fn a_check_sees_the_state_before_a_choice_or_a_settled_atomic() {
    let setter = || once([&[Store(1, Constant(1))]]);
    let at_step = |step| vec![(Variable::Atomic(1), 1, true), (Variable::Step(0), step, true)];
    agree([once([&[Sleep], &[Choose(2)], &[Sleep]]), setter()], Some(at_step(1)));
    // It must not end, which would bring it back to step 0.
    let stays = [Lock(0), Wait { condvar: 0, mutex: 0, how: program::Wait::Once }];
    agree([once([&[Load(0)], &stays]), setter()], Some(at_step(0)));
}

#[test]
fn positions_that_differ_only_in_progress_stay_apart() {
    agree([repeated(Repeat::Forever, &[Choose(2), Sleep, when(0, Progress)])], None);
}

#[test]
fn a_loop_on_a_settled_atomic_does_not_put_the_others_off() {
    agree(
        [repeated(Repeat::Forever, &[Load(0), Progress]), once([&[Store(1, Constant(1))]])],
        None,
    );
}

/// Its three sections behave alike, and the last two look alike from outside.
#[test]
fn a_cycle_is_as_long_as_the_code_needs_to_come_back() {
    let sections = once([&[Lock(0)], &[Lock(0), Unlock(0), Lock(0)]]);
    agree([Code { repeat: Repeat::Forever, ..sections }], None);
}

/// Neither process has a cycle of its own steps alone.
#[test]
fn a_cycle_can_pass_through_wake_ups() {
    let wait = Wait { condvar: 0, mutex: 0, how: program::Wait::Once };
    let takes_turns = || repeated(Repeat::Forever, &[Lock(0), NotifyAll(0), wait.clone()]);
    agree([takes_turns(), takes_turns()], None);
}
