//! Ordinary code under the C11 engine.

mod bugs;
mod counts;
mod failures;
mod loops;
mod origin;
mod overflow;
mod probes;
mod programs;
mod random;
mod reference;
mod std_types;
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
