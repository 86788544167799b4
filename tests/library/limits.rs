//! A search that is cut short is never a pass.

use crate::*;
use riffle::sync::{AtomicU8, Condvar, Mutex, Ordering::SeqCst};
use riffle::{Hunt, Loom, Simulator, Threads};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

fn raised() -> Arc<AtomicBool> {
    Arc::new(AtomicBool::new(true))
}

#[test]
fn each_limit_of_the_explorer_gives_incomplete_and_says_why() {
    let explorer = Explorer::new;
    for (explorer, reason) in [
        (explorer().max_states(1000), "1,000 states"),
        (explorer().max_memory(1 << 20), "memory"),
        (explorer().timeout(Duration::from_millis(30)), "time"),
        (explorer().stop_on(raised()), "interrupted"),
    ] {
        let findings = explorer.run(&classic("philosophers count=40")).unwrap();
        assert!(findings.checks.iter().all(|it| it.verdict == Verdict::Incomplete), "{findings}");
        assert_says(findings, &[reason]);
    }
}

#[test]
fn each_limit_of_loom_gives_incomplete() {
    let loom = Loom::new;
    for loom in [loom().max_executions(3), loom().timeout(Duration::ZERO), loom().stop_on(raised())]
    {
        assert_eq!(loom.run(&classic("pool")).unwrap().verdict(), Verdict::Incomplete);
    }
    let endless = loom().run(&classic("philosophers count=2")).unwrap();
    assert_eq!(endless.verdict(), Verdict::Incomplete);
}

#[test]
fn a_stopped_run_has_not_finished() {
    let endless = classic("peterson");
    let simulated = Simulator::new(1).max_operations(50).run(&endless).unwrap();
    for run in [simulated, Threads::new().max_operations(50).run(&endless).unwrap()] {
        assert_eq!((run.finished(), run.violates()), (false, None));
    }
    assert!(Hunt::new(1).stop_on(raised()).run(&endless).unwrap().stopped.is_some());
}

#[test]
#[should_panic(expected = "incomplete")]
fn assert_holds_within_bound_does_not_accept_an_incomplete_search() {
    let explorer = Explorer::new().max_states(10);
    explorer.run(&classic("philosophers count=40")).unwrap().assert_holds_within_bound();
}

#[test]
fn a_bounded_model_holds_only_within_its_bound() {
    assert_eq!(riffle::verify(&classic("barber").bounded()).verdict(), Verdict::HoldsWithinBound);
}

#[test]
fn learning_ahead_gives_up_on_a_value_that_doubles() {
    let doubles = model(
        || Mutex::new(vec![0u64]),
        |system| {
            for name in ["Ada", "Ben"] {
                system.thread(name, |list| {
                    let mut list = list.lock();
                    list.extend_from_within(..);
                    // Not a panic, which learning ahead would overlook.
                    (list.len() > 1 << 20).then(std::process::abort);
                });
            }
        },
    );
    assert_eq!(violated(Fairness::Weak, &doubles), NOTHING);
}

#[test]
fn a_small_or_unreduced_search_runs_the_code_only_on_values_that_it_meets() {
    for (explorer, is_made_up) in [
        (Explorer::new(), false),
        (Explorer::new().learn_ahead_after(0).reduce(false), false),
        (Explorer::new().learn_ahead_after(0), true),
    ] {
        let went_back = Arc::new(AtomicBool::new(false));
        let witness = went_back.clone();
        let rises = model(AtomicU8::default, move |system| {
            let witness = witness.clone();
            system.thread("reader", move |count| {
                witness.fetch_or(count.load(SeqCst) > count.load(SeqCst), SeqCst);
            });
            system.thread("writer", |count| count.store(1, SeqCst));
        });
        explorer.run(&rises).unwrap().assert_holds();
        assert_eq!(went_back.load(SeqCst), is_made_up);
    }
}

#[test]
#[ignore = "slow"]
fn what_lies_beyond_the_bound_on_bare_waits_is_not_called_a_violation() {
    let gives_up = model(<(Mutex<()>, Condvar, AtomicU8)>::default, |system| {
        system.thread("Ada", |(lock, changed, gave_up)| {
            let wait = |guard, _| changed.wait_timeout(guard, Duration::ZERO).0;
            drop((0..20_000).fold(lock.lock(), wait));
            gave_up.store(1, SeqCst);
        });
        system.reachable("gives-up", |(.., gave_up)| gave_up.load(SeqCst) == 1);
    });
    for property in ["gives-up", "ends"] {
        assert_eq!(verdict_on(property, Explorer::new(), &gives_up), Verdict::Incomplete);
    }
}
