//! A search that is cut short is never a pass.

use crate::*;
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
