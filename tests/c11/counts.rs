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
    findings.assert_holds_within_bound();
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
        ("ticket", 3, 6),
        ("ticket", 4, 24),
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
