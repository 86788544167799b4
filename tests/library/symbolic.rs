//! The symbolic engine, on what the random programs are too small or too tame to show.

use crate::*;
use riffle::Fairness::{Strong, Weak};
use riffle::sync::{AtomicU8, AtomicU64, Condvar, Mutex, Ordering::SeqCst};
use riffle::{Symbolic, verify};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

fn reason(findings: &Findings, property: &str) -> String {
    let check = findings.check(property).unwrap();
    assert_eq!(check.verdict, Verdict::Incomplete, "{findings}");
    check.reason.clone().unwrap()
}

#[test]
fn the_states_of_64_philosophers_are_counted_exactly() {
    let symbolic = Symbolic::new().only("no-deadlock").reduce(false);
    let findings = symbolic.run(&classic("philosophers count=64")).unwrap();
    findings.assert_holds();
    let check = &findings.checks[0];
    assert_eq!(check.states_exact, Some(3u128.pow(64).to_string()));
    assert_eq!((check.states, check.transitions), (None, None));
    assert_says(&findings, &["symbolic, 3,433,683,820,292,512,484,657,849,089,281 states"]);
}

#[test]
fn philosophers_starve_under_weak_fairness_only() {
    let model = classic("philosophers count=16");
    Symbolic::new().fairness(Strong).run(&model).unwrap().assert_holds();
    let findings = Symbolic::new().fairness(Weak).run(&model).unwrap();
    assert!(findings.counterexample().unwrap().cycle_start().is_some());
    assert_eq!(violated_in(&findings, &model), ["no-starvation"]);
}

#[test]
fn a_deadlock_too_deep_for_the_explorer_has_a_shortest_story() {
    let findings = Symbolic::new().run(&classic("philosophers count=40 fault=same-order")).unwrap();
    assert_eq!(findings.counterexample().unwrap().events().len(), 40);
}

/// Every set of states at one distance from the start must count the rounds of all the others.
#[test]
fn a_story_too_dear_to_find_breadth_first_still_has_no_needless_step() {
    const ROUNDS: u8 = 60;
    let model = model(AtomicU8::default, |system| {
        system.process("culprit", (), |count, ()| {
            if count.fetch_add(1, SeqCst) == 2 * ROUNDS { Step::Done } else { Step::Again }
        });
        for number in 0..24 {
            system.process(format!("idler {number}"), 0u8, |_, naps| {
                riffle::sleep(Duration::ZERO);
                *naps += 1;
                if *naps == ROUNDS { Step::Done } else { Step::Again }
            });
        }
        system.invariant("low", |count| count.load(SeqCst) < 2 * ROUNDS);
    });
    let findings = Symbolic::new().only("low").run(&model).unwrap();
    assert_eq!(findings.counterexample().unwrap().events().len(), usize::from(2 * ROUNDS));
}

#[test]
#[ignore = "slow"]
fn the_engines_count_and_judge_the_classics_alike() {
    let models = [
        "barrier",
        "barrier fault=no-loop",
        "barber customers=2",
        "barber customers=2 fault=look-then-sleep",
        "readers-writers",
        "readers-writers fault=readers-first",
        "pool fault=wake-one",
        "queue fault=one-condvar",
        "quadra players=2 variant=five fault=spin",
        "quadra players=2 variant=four fault=racy-claim",
    ];
    let summary = |findings: Findings| -> Vec<_> {
        let checks = findings.checks.into_iter();
        checks.map(|it| (it.property, it.verdict, it.states_exact, it.transitions)).collect()
    };
    for words in models {
        let model = classic(words);
        let explored = Explorer::new().reduce(false).run(&model).unwrap();
        let found = Symbolic::new().reduce(false).run(&model).unwrap();
        assert_eq!(summary(found), summary(explored), "{words}");
    }
}

/// No random walk gets through, so the last digits are learnt from the diagrams, round by round.
#[test]
fn what_only_one_schedule_in_billions_reaches_is_learnt() {
    const DIGITS: u8 = 12;
    let lock = model(AtomicU8::default, |system| {
        system.process("burglar", (), |opened, ()| {
            let is_right = riffle::choose(200) == 77;
            if is_right && opened.fetch_add(1, SeqCst) < DIGITS { Step::Again } else { Step::Done }
        });
        system.invariant("shut", |opened| opened.load(SeqCst) < DIGITS);
    });
    assert_eq!(violated_in(&Symbolic::new().run(&lock).unwrap(), &lock), ["shut"]);
}

#[test]
fn code_meets_only_values_that_a_schedule_gives_it() {
    let tickets = model(Mutex::<usize>::default, |system| {
        for number in 0..20 {
            system.thread(format!("guest {number}"), |next| {
                let mut next = next.lock();
                if *next >= 20 {
                    std::process::abort();
                }
                *next += 1;
            });
        }
    });
    let findings = Symbolic::new().run(&tickets).unwrap();
    findings.assert_holds();
    assert_eq!(findings.checks[0].states, Some(1 << 20));
}

#[test]
fn a_check_meets_only_data_that_some_state_has() {
    let pair = model(<[AtomicU8; 2]>::default, |system| {
        system.thread("writer", |pair| {
            for value in 1..5 {
                pair[0].store(value, SeqCst);
                pair[1].store(value, SeqCst);
            }
        });
        system.invariant("close", |[first, second]| {
            first.load(SeqCst).checked_sub(second.load(SeqCst)).unwrap() <= 1
        });
    });
    Symbolic::new().run(&pair).unwrap().assert_holds();
}

#[test]
fn two_notifications_in_one_section_wake_two_of_three_waiters() {
    let model = model(<(Mutex<(u8, u8)>, Condvar)>::default, |system| {
        for name in ["a", "b", "c"] {
            system.thread(name, |(counts, bell)| {
                let mut counts = counts.lock();
                counts.0 += 1;
                bell.wait(counts).1 += 1;
            });
        }
        system.thread("ringer", |(counts, bell)| {
            riffle::retry(|| (counts.lock().0 == 3).then_some(()));
            let _held = counts.lock();
            bell.notify_one();
            bell.notify_one();
        });
        system.invariant("at-most-two", |(counts, _)| counts.lock().1 <= 2);
        system.not_forever("at-least-two", |(counts, _)| matches!(*counts.lock(), (3, 0 | 1)));
    });
    let findings = Symbolic::new().fairness(Strong).spurious_wake_ups(false).run(&model).unwrap();
    assert_eq!(violated_in(&findings, &model), STUCK);
}

#[test]
#[ignore = "slow"]
fn a_counter_without_end_is_incomplete_but_shows_its_bug() {
    let counter = model(
        || AtomicU64::named("ticks", 0),
        |system| {
            forever(system, "clock", |ticks| _ = ticks.fetch_add(1, SeqCst));
            system.invariant("low", |ticks| ticks.load(SeqCst) < 5);
        },
    );
    let findings = Symbolic::new().run(&counter).unwrap();
    assert_eq!(findings.counterexample().unwrap().events().len(), 5);
    assert_eq!(findings.check("no-deadlock").unwrap().verdict, Verdict::Incomplete);
    let findings = Symbolic::new().only("no-deadlock").run(&counter).unwrap();
    assert_says(reason(&findings, "no-deadlock"), &["seem to have no end", "ticks keeps growing"]);
}

/// Half of all walks stop the clock at once. A round for every few ticks would use up the work that is
/// allowed after a violation.
#[test]
#[ignore = "slow"]
fn a_counter_that_can_be_stopped_is_learnt_in_few_rounds() {
    const LAST_TICK: u32 = 6_000;
    let counter = model(
        || Mutex::new((0, false)),
        |system| {
            system.process("clock", (), |clock, ()| {
                let (ticks, is_stopped) = &mut *clock.lock();
                if *is_stopped || *ticks == LAST_TICK {
                    return Step::Done;
                }
                *ticks += 1;
                Step::Again
            });
            system.thread("stopper", |clock| clock.lock().1 = true);
            system.invariant("low", |clock| clock.lock().0 < 5);
        },
    );
    let findings = Symbolic::new().run(&counter).unwrap();
    assert_eq!(violated_in(&findings, &counter), ["low"]);
    assert_eq!(findings.check("no-deadlock").unwrap().verdict, Verdict::Holds);
}

#[test]
#[ignore = "slow"]
fn the_search_ends_after_a_violation_even_if_each_round_finds_few_states() {
    let counter = model(AtomicU64::default, |system| {
        system.process("gambler", (), |wins, ()| {
            if riffle::choose(200) != 77 {
                return Step::Done;
            }
            wins.fetch_add(1, SeqCst);
            Step::Again
        });
        system.invariant("low", |wins| wins.load(SeqCst) < 5);
    });
    let findings = Symbolic::new().run(&counter).unwrap();
    assert_eq!(findings.check("low").unwrap().verdict, Verdict::Violated);
    assert_says(reason(&findings, "no-deadlock"), &["after another property failed"]);
}

#[test]
fn each_limit_stops_the_search_as_incomplete() {
    let stop = Arc::new(AtomicBool::new(false));
    let flag = stop.clone();
    let interrupt_saturation = move |progress: &riffle::Progress| {
        flag.store(progress.nodes > Some(20_000), SeqCst);
    };
    let limits = [
        (Symbolic::new().timeout(Duration::from_millis(50)), "time limit"),
        (Symbolic::new().max_memory(1 << 20), "memory limit of 1 MiB"),
        (Symbolic::new().stop_on(stop).on_progress(interrupt_saturation), "interrupted"),
    ];
    for (symbolic, words) in limits {
        let findings = symbolic.run(&classic("quadra players=32 variant=five")).unwrap();
        assert_says(reason(&findings, "no-deadlock"), &[words]);
    }
    let findings = Symbolic::new().max_states(10).run(&classic("peterson")).unwrap();
    assert_says(reason(&findings, "no-deadlock"), &["limit of 10 states"]);
}

#[test]
fn a_model_with_too_many_variables_is_incomplete() {
    let with_atomics = |count: usize| {
        let atomics = move || (0..count).map(|_| AtomicU8::new(0)).collect::<Vec<_>>();
        model(atomics, |system| {
            system.thread("reader", |atomics| atomics.iter().for_each(|it| _ = it.load(SeqCst)));
            system.at_end("untouched", |atomics| atomics.iter().all(|it| it.load(SeqCst) == 0));
        })
    };
    Symbolic::new().run(&with_atomics(399)).unwrap().assert_holds();
    let findings = Symbolic::new().run(&with_atomics(400)).unwrap();
    assert_says(reason(&findings, "no-deadlock"), &["up to 400 processes, mutexes and atomics"]);
}

#[test]
#[ignore = "slow"]
fn verify_leaves_small_models_to_the_explorer_and_proves_large_ones_with_diagrams() {
    assert_eq!(verify(&classic("peterson")).checks[0].engine, "explore");
    let findings = verify(&classic("philosophers count=40"));
    assert_eq!(findings.checks[0].engine, "symbolic");
    assert_eq!(findings.check("no-deadlock").unwrap().verdict, Verdict::Holds);
}
