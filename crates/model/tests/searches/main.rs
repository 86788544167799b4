//! Small models on which a checker easily passes a bug, raises a false alarm or takes too long.

extern crate riffle_model as riffle;

mod answers;
mod bare_waits;
mod explosions;
mod forgetting;
mod growth;
mod orderings;
mod time_outs;

use riffle::{Explorer, Findings, Model, Symbolic, System, Verdict};

/// A model whose shared part comes from `shared`, and whose processes and checks from `fill`.
fn model<S: Send + Sync + 'static>(
    shared: impl Fn() -> S + Send + Sync + 'static,
    fill: impl Fn(&mut System<S>) + Send + Sync + 'static,
) -> Model {
    Model::new("test", move || {
        let mut system = System::new(shared());
        fill(&mut system);
        system
    })
}

/// What each engine that stores states finds, with and without reductions.
fn on_each_engine(model: &Model) -> Vec<Findings> {
    let mut all = Vec::new();
    for reduces in [true, false] {
        all.push(Explorer::new().reduce(reduces).run(model).unwrap());
        all.push(Symbolic::new().reduce(reduces).run(model).unwrap());
    }
    all
}

/// `findings` must have a counterexample to `property`, which replays.
#[track_caller]
fn assert_violates(findings: &Findings, property: &str, model: &Model) {
    assert_eq!(findings.verdict(), Verdict::Violated, "{findings}");
    let trace = findings.check(property).and_then(|check| check.counterexample.as_ref());
    let trace = trace.unwrap_or_else(|| panic!("{findings}"));
    assert_eq!(trace.replay(model).unwrap().violates(), Some(property));
}
