//! A model with orderings weaker than `SeqCst` gets no plain `holds` from a search that ignores them.

use crate::{assert_violates, model, on_each_engine};
use riffle::sync::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use riffle::sync::{AtomicBool, AtomicU8, Mutex};
use riffle::{C11, Explorer, Loom, Model, Random, Step, Verdict, progress, retry, verify};
use std::collections::BTreeSet;

fn publication(store: Ordering, load: Ordering) -> Model {
    model(<(AtomicU8, AtomicBool)>::default, move |system| {
        system.thread("writer", move |(value, is_ready)| {
            value.store(7, Relaxed);
            is_ready.store(true, store);
        });
        system.thread("reader", move |(value, is_ready)| {
            if is_ready.load(load) {
                assert_eq!(value.load(Relaxed), 7);
            }
        });
    })
}

#[test]
fn verify_heeds_the_orderings() {
    let faulty = publication(Relaxed, Relaxed);
    assert_violates(&verify(&faulty), "no-panic", &faulty);
    verify(&publication(Release, Acquire)).assert_holds();
}

#[test]
fn an_engine_that_ignores_the_orderings_names_that_as_its_bound() {
    for findings in on_each_engine(&publication(Relaxed, Relaxed)) {
        assert_eq!(findings.verdict(), Verdict::HoldsWithinBound);
        assert!(findings.checks[0].scope.contains("all atomics taken as SeqCst"));
    }
}

#[test]
fn an_endless_model_holds_if_its_orderings_cannot_matter() {
    let spin_lock = |has_racy_data: bool| {
        model(<(AtomicBool, AtomicBool)>::default, move |system| {
            for name in ["Ada", "Ben"] {
                system.process(name, (), move |(is_held, is_inside), ()| {
                    retry(|| {
                        progress();
                        (!is_held.swap(true, Acquire)).then_some(())
                    });
                    if has_racy_data {
                        assert!(!is_inside.swap(true, Relaxed));
                        is_inside.store(false, Relaxed);
                    }
                    is_held.store(false, Release);
                    Step::Again
                });
            }
            system.runs_forever();
        })
    };
    verify(&spin_lock(false)).assert_holds();
    assert_eq!(verify(&spin_lock(true)).verdict(), Verdict::HoldsWithinBound);
}

#[derive(Clone, Copy, Debug)]
struct Access {
    atomic: usize,
    kind: u32,
    /// An index of the orderings of its kind.
    strength: usize,
    guard: Option<usize>,
}

fn litmus(code: Vec<Vec<Access>>) -> Model {
    model(<([AtomicU8; 2], [Mutex<()>; 2])>::default, move |system| {
        let mut processes = Vec::new();
        for (process, accesses) in (0u8..).zip(code.clone()) {
            processes.push(system.process(
                process.to_string(),
                Vec::new(),
                move |(atomics, mutexes), read| {
                    for (value, it) in (10 * process + 1..).zip(&accesses) {
                        let _held = it.guard.map(|mutex| mutexes[mutex].lock());
                        let atomic = &atomics[it.atomic];
                        match it.kind {
                            0 | 1 => {
                                read.push(atomic.load([Relaxed, Acquire, SeqCst][it.strength]))
                            }
                            2 | 3 => atomic.store(value, [Relaxed, Release, SeqCst][it.strength]),
                            _ => read
                                .push(atomic.swap(value, [Relaxed, AcqRel, SeqCst][it.strength])),
                        }
                    }
                    Step::Done
                },
            ));
        }
        system.outcome(move |(atomics, _)| {
            let mut all: Vec<Vec<u8>> = processes.iter().map(|it| it.state()).collect();
            all.push(atomics.iter().map(|it| it.load(SeqCst)).collect());
            all
        });
    })
    .trial_runs(0)
}

#[test]
#[ignore = "slow"]
fn loom_sees_every_interleaving_of_weak_accesses() {
    let mut random = Random::new(2);
    for number in 0..40 {
        let mut access = || {
            let atomic = random.below(4) as usize / 3;
            Access {
                atomic,
                kind: random.below(5),
                strength: random.below(2) as usize,
                guard: None,
            }
        };
        let code = match number % 2 {
            0 => vec![vec![access(), access(), access()], vec![access(), access(), access()]],
            _ => vec![vec![access(), access()], vec![access()], vec![access(), access()]],
        };
        let model = litmus(code.clone());
        let [sequential, seen] = [Explorer::new().run(&model), Loom::new().run(&model)]
            .map(|it| BTreeSet::from_iter(it.unwrap().outcomes::<Vec<Vec<u8>>>()));
        assert!(sequential.is_subset(&seen), "{code:?}");
    }
}

#[test]
fn where_the_explorer_says_that_orderings_cannot_matter_weak_memory_adds_no_outcome() {
    let mut random = Random::new(1);
    let (mut proved, mut weaker) = (0, 0);
    for _ in 0..300 {
        let guards_the_second = random.below(3) == 0;
        let mut access = || {
            let atomic = random.below(2) as usize;
            let guard = match random.below(8) {
                0 => Some(1),
                _ => (guards_the_second && atomic == 1).then_some(0),
            };
            Access { atomic, kind: random.below(5), strength: random.below(3) as usize, guard }
        };
        let code = vec![vec![access(), access(), access()], vec![access(), access(), access()]];
        let model = litmus(code.clone());
        let [sequential, weak] =
            [Explorer::new().run(&model), C11::new().run(&model)].map(Result::unwrap);
        let [seen, allowed] =
            [&sequential, &weak].map(|it| BTreeSet::from_iter(it.outcomes::<Vec<Vec<u8>>>()));
        if sequential.verdict() == Verdict::Holds {
            assert_eq!(seen, allowed, "{code:?}");
            proved += 1;
        }
        weaker += usize::from(seen != allowed);
    }
    assert!(proved > 100 && weaker > 20, "{proved} proved, {weaker} with weaker outcomes");
}
