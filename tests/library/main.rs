//! The library, as somebody who checks their own code meets it.

mod classics;
mod clones;
#[cfg(feature = "cli")]
mod command;
mod destructors;
mod hidden;
mod limits;
mod long_periods;
mod loom;
mod misuse;
mod outside;
mod plain;
mod primitives;
mod programs;
mod properties;
mod symbolic;
mod teardown;
mod timeouts;
mod unmet_values;
mod weak;

use riffle::{Explorer, Fairness, Findings, Flags, Model, Step, System, Verdict, models};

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

/// Adds a process that runs `round` and makes progress, for ever.
fn forever<S: Send + Sync + 'static>(
    system: &mut System<S>,
    name: &str,
    round: impl Fn(&S) + Send + Sync + 'static,
) {
    system.runs_forever();
    system.process(name, (), move |shared, ()| {
        round(shared);
        riffle::progress();
        Step::Again
    });
}

/// Adds four unrelated processes, which make a search 14,641 times as large.
fn enlarge<S: Send + Sync + 'static>(system: &mut System<S>) {
    for number in 0..4 {
        system.process(format!("idler {number}"), 0u8, |_, naps| {
            riffle::sleep(std::time::Duration::ZERO);
            *naps += 1;
            if *naps == 10 { Step::Done } else { Step::Again }
        });
    }
}

/// One of riffle's own models, from words such as "queue capacity=2 fault=one-condvar".
fn classic(words: &str) -> Model {
    let mut words = words.split(' ');
    let name = words.next().unwrap();
    let flags = words.map(|word| word.split_once('=').unwrap());
    let flags = flags.fold(Flags::new(), |flags, (name, value)| flags.with(name, value));
    models::all().iter().find(|recipe| recipe.name() == name).unwrap().model(&flags).unwrap()
}

#[track_caller]
fn violated_with(explorer: Explorer, model: &Model) -> Vec<String> {
    violated_in(&explorer.run(model).unwrap(), model)
}

/// The violated properties. All others must hold, and every counterexample must replay.
#[track_caller]
fn violated_in(findings: &Findings, model: &Model) -> Vec<String> {
    let mut violated = Vec::new();
    for check in &findings.checks {
        if let Some(trace) = &check.counterexample {
            assert_eq!(trace.replay(model).unwrap().violates(), Some(&*check.property));
        }
        match check.verdict {
            Verdict::Holds => {}
            Verdict::Violated => violated.push(check.property.clone()),
            _ => panic!("{findings}"),
        }
    }
    violated
}

/// The violated properties, which must be the same with and without reductions, and symbolically.
#[track_caller]
fn violated(fairness: Fairness, model: &Model) -> Vec<String> {
    let explorer = Explorer::new().fairness(fairness);
    let reduced = violated_with(explorer.clone(), model);
    assert_eq!(reduced, violated_with(explorer.clone().learn_ahead_after(0), model));
    assert_eq!(reduced, violated_with(explorer.reduce(false), model));
    let symbolic = riffle::Symbolic::new().fairness(fairness);
    assert_eq!(reduced, violated_in(&symbolic.run(model).unwrap(), model));
    reduced
}

#[track_caller]
fn verdict_on(property: &str, explorer: Explorer, model: &Model) -> Verdict {
    explorer.only(property).run(model).unwrap().verdict()
}

#[track_caller]
fn story(property: &str, findings: &Findings) -> String {
    let trace = findings.check(property).and_then(|check| check.counterexample.as_ref());
    trace.unwrap_or_else(|| panic!("{findings}")).to_string()
}

#[track_caller]
fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "'{part}' is not in:\n{text}");
    }
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}

const NOTHING: [&str; 0] = [];
/// What a deadlock violates in a model that should end.
const STUCK: [&str; 3] = ["no-deadlock", "no-starvation", "ends"];
