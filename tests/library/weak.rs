//! Models on the C11 engine.

use crate::{assert_says, classic, model, story};
use riffle::sync::Ordering::{self, Acquire, Relaxed, Release, SeqCst};
use riffle::sync::{AtomicBool, AtomicU8, Condvar, Mutex};
use riffle::{C11, ErrorKind, Findings, Model, Step, Trace, Verdict, verify};
use std::time::Duration;

fn check(model: &Model) -> Findings {
    C11::new().run(model).unwrap()
}

fn message(write: Ordering, read: Ordering) -> Model {
    let atomics = || (AtomicU8::named("data", 0), AtomicBool::named("ready", false));
    model(atomics, move |system| {
        system.thread("writer", move |(data, ready)| {
            data.store(7, Relaxed);
            ready.store(true, write);
        });
        system.thread("reader", move |(data, ready)| {
            ready.spin_until(read, |is_ready| is_ready);
            assert_eq!(data.load(Relaxed), 7);
        });
    })
}

#[test]
fn a_stale_read_is_told_and_replays_until_the_orderings_are_mended() {
    let broken = message(Relaxed, Acquire);
    let findings = check(&broken);
    assert_says(story("no-panic", &findings), &["reads data: 0, its stale first value (Relaxed)"]);
    let stored = Trace::from_json(&findings.counterexample().unwrap().to_json()).unwrap();
    assert_eq!(stored.replay(&broken).unwrap().violates(), Some("no-panic"));

    let mended = message(Release, Acquire);
    check(&mended).assert_holds();
    let refusal = stored.replay(&mended).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Mismatch);
    assert_says(refusal, &["store ready [Relaxed]", "store ready [Release]"]);
}

#[test]
fn verify_comes_here_only_where_orderings_are_weak() {
    assert_says(verify(&message(Relaxed, Relaxed)), &["[c11, ", "verdict: violated"]);
    assert!(!verify(&classic("peterson")).to_string().contains("c11"));
}

#[test]
fn petersons_lock_needs_sequential_consistency() {
    let findings = check(&classic("peterson"));
    assert_eq!(findings.verdict(), Verdict::HoldsWithinBound);
    assert_says(findings, &["2 steps of each process"]);

    let weakened = classic("peterson fault=acquire-release");
    assert_eq!(verify(&weakened).verdict(), Verdict::Violated);
    assert_says(story("mutual-exclusion", &check(&weakened)), &["flag: false", "stale"]);
}

#[test]
fn stores_can_take_effect_in_another_order_than_they_ran() {
    let crossed = model(<[AtomicU8; 2]>::default, |system| {
        for me in 0..2 {
            system.thread(format!("side {me}"), move |words| {
                words[me].store(1, Relaxed);
                words[1 - me].store(2, Relaxed);
            });
        }
        system.at_end("a-second-store-stays", |words| words.iter().any(|it| it.load(SeqCst) == 2));
    });
    assert_says(story("a-second-store-stays", &check(&crossed)), &["takes effect later"]);
}

#[test]
fn an_invariant_is_tested_in_every_order_of_one_execution() {
    let flags = model(<[AtomicBool; 2]>::default, |system| {
        for me in 0..2 {
            system.thread(format!("side {me}"), move |flags| {
                flags[me].store(true, SeqCst);
                flags[me].store(false, SeqCst);
            });
        }
        system.invariant("exclusion", |flags| !flags.iter().all(|flag| flag.load(SeqCst)));
    });
    let findings = check(&flags);
    assert_eq!(findings.check("exclusion").unwrap().executions, Some(1));
    assert_eq!(findings.counterexample().unwrap().events().len(), 2);
}

#[test]
fn a_loop_of_steps_that_nobody_ends_is_a_cycle() {
    let polls = |is_set: bool| {
        model(AtomicBool::default, move |system| {
            system.thread("Ada", move |flag| flag.store(is_set, Relaxed));
            system.process("Ben", (), |flag, ()| match flag.load(Relaxed) {
                true => Step::Done,
                false => Step::Again,
            });
        })
    };
    check(&polls(true)).assert_holds();
    assert_says(story("ends", &check(&polls(false))), &["the cycle starts here"]);
}

#[test]
fn a_try_lock_may_fail_on_a_stale_value() {
    let late = model(<(Mutex<()>, AtomicBool)>::default, |system| {
        system.thread("Ada", |(lock, is_free)| {
            drop(lock.lock());
            is_free.store(true, Relaxed);
        });
        system.thread("Ben", |(lock, is_free)| {
            assert!(!is_free.load(Relaxed) || lock.try_lock().is_some());
        });
    });
    assert_says(story("no-panic", &check(&late)), &["does not yet see that it is free"]);
}

#[test]
fn a_wait_may_end_spuriously_or_by_its_time_out() {
    let handoff = |wait: fn(&Mutex<bool>, &Condvar) -> bool| {
        model(<(Mutex<bool>, Condvar)>::default, move |system| {
            system.thread("waiter", move |(ready, changed)| assert!(wait(ready, changed)));
            system.thread("setter", |(ready, changed)| {
                *ready.lock() = true;
                changed.notify_one();
            });
        })
    };
    check(&handoff(|ready, changed| *changed.wait_while(ready.lock(), |it| !it))).assert_holds();
    let once = handoff(|ready, changed| {
        let ready = ready.lock();
        *ready || *changed.wait(ready)
    });
    assert_says(story("no-panic", &check(&once)), &["wakes spuriously"]);
    C11::new().spurious_wake_ups(false).run(&once).unwrap().assert_holds();
    let hasty = handoff(|ready, changed| {
        *changed.wait_timeout_while(ready.lock(), Duration::from_secs(1), |it| !it).0
    });
    assert_says(story("no-panic", &check(&hasty)), &["times out"]);
}

#[test]
fn a_deadlock_is_told_as_the_explorer_tells_it() {
    let findings = check(&classic("philosophers count=3 fault=same-order"));
    assert_says(story("no-deadlock", &findings), &["waits for fork 0"]);
}

#[test]
fn a_search_that_is_cut_short_is_incomplete() {
    let counts = model(AtomicU8::default, |system| {
        system.process("Ada", (), |count, ()| {
            count.fetch_add(1, Relaxed);
            Step::Again
        });
    });
    let peterson = classic("peterson");
    for (c11, model, reason) in [
        (C11::new(), &counts, "did not end in 2000 operations"),
        (C11::new().max_executions(2), &peterson, "the limit of 2 executions"),
        (C11::new().timeout(Duration::ZERO), &peterson, "the time limit"),
        (C11::new().max_memory(1 << 20), &peterson, "the memory limit"),
        (C11::new().only("no-starvation"), &peterson, "only the explorer"),
    ] {
        let findings = c11.run(model).unwrap();
        assert_eq!(findings.verdict(), Verdict::Incomplete);
        assert_says(findings, &[reason]);
    }
}
