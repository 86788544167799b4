//! The search visits each execution once.

use crate::programs::{Outcome, benchmark, litmus};
use riffle::Checker;
use serde_json::Value;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

/// What each execution saw.
fn outcomes(
    checker: Checker,
    program: impl Fn() -> Outcome + Send + Sync + 'static,
) -> Vec<Outcome> {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let tally = seen.clone();
    let findings = checker.run(move || {
        let outcome = program();
        tally.lock().unwrap().push(outcome);
    });
    let findings = findings.unwrap();
    assert!(findings.counterexample().is_none(), "{findings}");
    let seen = seen.lock().unwrap().clone();
    assert_eq!(findings.checks[0].executions, Some(seen.len() as u64));
    seen
}

/// The file has what herd7 7.58 gives under RC11, with the release sequences of C++20.
#[test]
fn litmus_programs_have_herds_outcomes_and_counts() {
    for line in include_str!("litmus.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let program = Arc::new(serde_json::from_value(case["threads"].clone()).unwrap());
        let allowed: BTreeSet<Outcome> = serde_json::from_value(case["outcomes"].clone()).unwrap();
        let program = move || litmus(&program);
        let seen = outcomes(Checker::new(), program.clone());
        assert_eq!(case["executions"], seen.len(), "{line}");
        assert_eq!(BTreeSet::from_iter(seen), allowed, "{line}");
        let sampled = outcomes(Checker::new().jobs(1).random(10, 1), program);
        assert!(sampled.iter().all(|outcome| allowed.contains(outcome)), "{line}");
    }
}

#[track_caller]
fn assert_counts(jobs: usize, rows: &[(&'static str, usize, usize)]) {
    for &(name, size, optimal) in rows {
        let seen = outcomes(Checker::new().jobs(jobs), move || benchmark(name, size));
        assert_eq!(seen.len(), optimal, "{name} {size} on {jobs} cores");
    }
}

/// `benches/c11.rs` has larger ones.
#[test]
fn benchmarks_have_their_optimal_counts_on_any_number_of_cores() {
    let rows = [
        ("readers", 3, 8),
        ("ainc", 4, 24),
        ("casrot", 4, 14),
        ("casw", 4, 1_200),
        ("lastzero", 3, 12),
        ("fib", 2, 153),
        ("fib", 3, 2_258),
        ("mutex", 4, 24),
        ("mutex", 6, 720),
    ];
    assert_counts(1, &rows);
    assert_counts(3, &rows);
}

#[test]
fn a_bound_on_reorderings_is_named() {
    let findings = Checker::new().max_reorderings(1).run(|| drop(benchmark("ainc", 5))).unwrap();
    assert_eq!(findings.verdict(), riffle::Verdict::HoldsWithinBound);
    assert!(findings.checks[0].scope.contains("at most 1 reordering"), "{findings}");
}

#[test]
fn a_ticket_lock_is_taken_in_every_order() {
    let seen = Arc::new(Mutex::new(BTreeSet::new()));
    let tally = seen.clone();
    Checker::new().search_only().check(move || {
        let outcome = benchmark("ticket", 4);
        tally.lock().unwrap().insert(outcome);
    });
    assert_eq!(seen.lock().unwrap().len(), 24);
}

#[test]
fn operations_that_commute_count_once() {
    use riffle::std::sync::{self, Barrier, RwLock, mpsc};
    use riffle::std::thread;
    let count = |code: fn()| {
        let findings = Checker::new().run(code).unwrap();
        findings.assert_holds();
        findings.checks[0].executions.unwrap()
    };
    let senders = || {
        let (sender, receiver) = mpsc::channel();
        for (number, sender) in std::iter::repeat_n(sender, 4).enumerate() {
            thread::spawn(move || sender.send(number).unwrap());
        }
        assert_eq!(receiver.iter().sum::<usize>(), 6);
    };
    assert_eq!(count(senders), 24);
    let bounded = || {
        let (sender, receiver) = mpsc::sync_channel(2);
        thread::spawn(move || (0..20).for_each(|number| sender.send(number).unwrap()));
        assert!(receiver.iter().eq(0..20));
    };
    assert_eq!(count(bounded), 1);
    let detached_owners = || {
        for shared in std::iter::repeat_n(sync::Arc::new(vec![7]), 10) {
            thread::spawn(move || assert_eq!(shared[0], 7));
        }
    };
    assert_eq!(count(detached_owners), 1);
    let meetings = || {
        let barrier = Barrier::new(8);
        thread::scope(|scope| {
            (0..8).for_each(|_| _ = scope.spawn(|| [(); 3].map(|()| barrier.wait())))
        });
    };
    assert_eq!(count(meetings), 1);
    let readers_and_a_writer = || {
        let lock = RwLock::new(0);
        thread::scope(|scope| {
            (0..6).for_each(|_| _ = scope.spawn(|| *lock.read().unwrap()));
            *lock.write().unwrap() = 1;
        });
    };
    assert_eq!(count(readers_and_a_writer), 64);
}
