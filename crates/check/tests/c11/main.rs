//! Ordinary code under the C11 engine.

extern crate riffle_check as riffle;

mod brute_force;
mod bugs;
mod commuting;
mod counts;
mod failures;
mod giving_up;
mod loops;
mod origin;
mod overflow;
mod polling;
mod programs;
mod random;
mod reference;
mod std_types;
mod stored;
mod unseen;
mod unwinding;

use riffle::{Checker, Trace};

/// The story of the failure, which must violate `property`.
#[track_caller]
fn violation(property: &str, code: impl Fn() + Send + Sync + 'static) -> Trace {
    let findings = Checker::new().run(code).unwrap();
    let trace = findings.counterexample().unwrap_or_else(|| panic!("{findings}"));
    assert_eq!(trace.violates(), Some(property), "{trace}");
    println!("{trace}");
    trace.clone()
}
