//! The C11 engine on models: against the reference where all is `SeqCst`, and loom against it
//! where orderings are weak.

use crate::generate::programs;
use crate::oracle::Oracle;
use crate::program::Instruction::*;
use crate::program::{Outcome, Program, Repeat};
use crate::subject::{SPY, Sightings, model};
use crate::{for_programs, program_count, setting};
use proptest::prelude::*;
use riffle::sync::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use riffle::sync::{AtomicU8, fence};
use riffle::{C11, Fairness, Findings, Loom, Model, Random, Step, System, Trace, Verdict};
use std::cell::Cell;
use std::collections::BTreeSet;

const MOST_EXECUTIONS: u64 = 300;

/// A failed `try_lock` is a relaxed load, and `Tick` is a trap for the explorer alone.
fn is_sequential_and_ends(program: &Program) -> bool {
    program.processes.iter().all(|code| code.repeat == Repeat::Never)
        && !program.instructions().any(|it| matches!(it, TryLock(_) | SpinLock(_) | Tick))
}

/// Gives whether every property was decided without a bound.
fn compare(program: &Program, oracle: &Oracle<'_>, property: Option<&str>) -> bool {
    let sightings = Sightings::default();
    let model = model(program, &sightings);
    let mut c11 =
        C11::new().spurious_wake_ups(program.spurious_wake_ups).max_executions(MOST_EXECUTIONS);
    if let Some(property) = property {
        c11 = c11.only(property);
    }
    let findings = c11.run(&model).unwrap();
    let outcomes = BTreeSet::from_iter(findings.outcomes::<Outcome>());
    assert!(outcomes.is_subset(&oracle.outcomes()), "{outcomes:?}");
    for check in &findings.checks {
        if matches!(check.verdict, Verdict::Holds | Verdict::Violated) {
            let right = oracle.verdict(&check.property, Fairness::Weak);
            // The reference leaves open what a panic has cut off.
            let is_open = right == Verdict::Incomplete && check.verdict == Verdict::Violated;
            assert!(check.verdict == right || is_open, "{}: {findings}", check.property);
        }
        if let Some(trace) = &check.counterexample {
            oracle.confirm(trace, Fairness::Weak);
        }
    }
    let is_exact = findings.verdict() == Verdict::Holds;
    if is_exact && property == Some(SPY) {
        assert_eq!(outcomes, oracle.outcomes());
        assert_eq!(*sightings.lock().unwrap(), oracle.memories(), "what an invariant sees");
    }
    is_exact
}

#[test]
fn with_sequential_atomics_the_c11_engine_agrees_with_the_reference() {
    let exact = Cell::new(0);
    let programs = programs().prop_filter("it may be weak or endless", is_sequential_and_ends);
    for_programs(2, programs, |program, oracle| {
        compare(program, oracle, None);
        // Asked only this, it goes on past deadlocks and broken claims.
        exact.set(exact.get() + usize::from(compare(program, oracle, Some(SPY))));
    });
    assert!(exact.get() > 10, "only {} programs were searched whole", exact.get());
}

#[derive(Clone, Copy, Debug)]
enum Access {
    Load(usize, Ordering),
    Store(usize, Ordering),
    Swap(usize, Ordering),
    Fence(Ordering),
}

/// What each process has read.
type Readings = Vec<Vec<u8>>;

fn random_access(random: &mut Random) -> Access {
    let atomic = random.below(2) as usize;
    let kind = random.below(8);
    let mut one_of = |orders: &[Ordering]| orders[random.below(orders.len() as u32) as usize];
    match kind {
        0..=2 => Access::Load(atomic, one_of(&[Relaxed, Acquire, SeqCst])),
        3..=5 => Access::Store(atomic, one_of(&[Relaxed, Release, SeqCst])),
        6 => Access::Swap(atomic, one_of(&[Relaxed, AcqRel, SeqCst])),
        _ => Access::Fence(one_of(&[AcqRel, SeqCst])),
    }
}

/// Every write has a value of its own. It fails if the processes have read what is `forbidden`.
fn litmus(code: &[Vec<Access>], forbidden: Option<Readings>) -> Model {
    let code = code.to_vec();
    Model::new("litmus", move || {
        let mut system = System::new(<[AtomicU8; 2]>::default());
        let mut processes = Vec::new();
        for (process, accesses) in (0_u8..).zip(code.clone()) {
            processes.push(system.process(
                process.to_string(),
                Vec::new(),
                move |atomics, read| {
                    for (value, &access) in (10 * process + 1..).zip(&accesses) {
                        match access {
                            Access::Load(at, order) => read.push(atomics[at].load(order)),
                            Access::Store(at, order) => atomics[at].store(value, order),
                            Access::Swap(at, order) => read.push(atomics[at].swap(value, order)),
                            Access::Fence(order) => fence(order),
                        }
                    }
                    Step::Done
                },
            ));
        }
        let readings = move || processes.iter().map(|it| it.state()).collect::<Readings>();
        let (forbidden, at_end) = (forbidden.clone(), readings.clone());
        system.at_end("unseen", move |_| Some(at_end()) != forbidden);
        system.outcome(move |_| readings());
        system
    })
}

fn readings(findings: &Findings) -> BTreeSet<Readings> {
    findings.outcomes().into_iter().collect()
}

#[test]
fn loom_reports_exactly_those_of_its_outcomes_that_the_memory_model_allows() {
    let mut random = Random::new(setting("RIFFLE_SEED", 1).into());
    let mut weak_stories = 0;
    for _ in 0..program_count() / 4 {
        let mut accesses = || (0..3).map(|_| random_access(&mut random)).collect::<Vec<_>>();
        let code = [accesses(), accesses()];
        let unchecked = litmus(&code, None);
        let allowed = readings(&C11::new().run(&unchecked).unwrap());
        let sequential = readings(&riffle::verify(&unchecked));
        let seen = readings(&Loom::new().run(&unchecked).unwrap());
        assert!(sequential.is_subset(&allowed) && sequential.is_subset(&seen), "{code:?}");
        for outcome in seen.difference(&sequential) {
            let model = litmus(&code, Some(outcome.clone()));
            let findings = Loom::new().run(&model).unwrap();
            let is_violated = findings.verdict() == Verdict::Violated;
            assert_eq!(is_violated, allowed.contains(outcome), "{outcome:?} of {code:?}");
            if let Some(trace) = findings.counterexample() {
                let stored = Trace::from_json(&trace.to_json()).unwrap();
                assert_eq!(stored.replay(&model).unwrap().outcome(), Some(outcome.clone()));
                weak_stories += 1;
            }
        }
    }
    assert!(weak_stories > 0);
}
