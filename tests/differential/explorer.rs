//! The explorer, with and without reductions, against the reference.

use crate::for_programs;
use crate::generate::{learnt_lazily, programs, well_formed};
use crate::oracle::Oracle;
use crate::program::Instruction::*;
use crate::program::{Claim, Code, Outcome, Program, Repeat, Variable};
use crate::subject::{Sightings, model};
use crate::symbolic::symbolic;
use riffle::{Explorer, Fairness, Findings, Model, Trace, Verdict};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

pub const FAIRNESSES: [Fairness; 3] = [Fairness::None, Fairness::Weak, Fairness::Strong];

/// How often the programs had each feature, so that agreement cannot be empty.
#[derive(Default)]
pub struct Tally(RefCell<BTreeMap<&'static str, usize>>);

impl Tally {
    fn add(&self, what: &'static str, count: impl Into<usize>) {
        *self.0.borrow_mut().entry(what).or_default() += count.into();
    }

    pub fn assert_nothing_is_missing(self) {
        for (what, count) in self.0.into_inner() {
            println!("{count:>10} {what}");
            assert!(count > 0, "there were no {what}");
        }
    }
}

fn explorer(program: &Program) -> Explorer {
    let explorer = Explorer::new().learn_ahead_after(program.learn_ahead_after);
    explorer.spurious_wake_ups(program.spurious_wake_ups).jobs(1).max_memory(u64::MAX)
}

pub fn verdicts(findings: &Findings) -> Vec<(&str, Verdict)> {
    findings.checks.iter().map(|check| (&*check.property, check.verdict)).collect()
}

/// The engines that decide every property.
#[derive(Clone, Copy, Debug)]
pub enum Engine {
    Explicit,
    /// The explorer, after it has found out which answers the steps ignore.
    Forgetful,
    Symbolic,
}

impl Engine {
    fn run(
        self,
        program: &Program,
        model: &Model,
        fairness: Fairness,
        reduces: bool,
    ) -> riffle::Result<Findings> {
        let symbolic = symbolic(program).fairness(fairness).reduce(reduces);
        match self {
            Engine::Explicit => explorer(program).fairness(fairness).reduce(reduces).run(model),
            Engine::Forgetful => {
                let explorer = explorer(program).learn_ahead_after(u64::MAX).forget_at_once();
                explorer.fairness(fairness).reduce(reduces).run(model)
            }
            Engine::Symbolic if program.learn_ahead_after > 0 => symbolic.run(model),
            Engine::Symbolic => symbolic.run(&model.clone().safe_on_any_value()),
        }
    }
}

pub fn compare(program: &Program, oracle: &Oracle<'_>, tally: &Tally) {
    compare_on(Engine::Explicit, program, oracle, tally);
    compare_on(Engine::Forgetful, program, oracle, tally);
    compare_on(Engine::Symbolic, program, oracle, tally);
}

pub fn compare_on(engine: Engine, program: &Program, oracle: &Oracle<'_>, tally: &Tally) {
    let sightings = Sightings::default();
    let model = model(program, &sightings);
    let (outcomes, memories) = (oracle.outcomes(), oracle.memories());
    let mut replayed: Vec<Trace> = Vec::new();
    let answers = FAIRNESSES.map(|fairness| {
        let mut expected = BTreeMap::new();
        let [reduced, plain] = [true, false].map(|reduces| {
            let case = format!("{engine:?}, with {fairness}, reductions {reduces}");
            let findings = engine.run(program, &model, fairness, reduces).expect(&case);
            assert_eq!(findings.checks.len(), 6 + program.claims.len());
            assert_eq!(BTreeSet::from_iter(findings.outcomes::<Outcome>()), outcomes, "{case}");
            let seen = std::mem::take(&mut *sightings.lock().unwrap());
            assert_eq!(seen, memories, "the values that an invariant sees, {case}");
            for check in &findings.checks {
                let property = &check.property;
                let right = *expected
                    .entry(property.clone())
                    .or_insert_with(|| oracle.verdict(property, fairness));
                assert_eq!(check.verdict, right, "{property}, {case}: {:?}", check.reason);
                let is_shown = right == Verdict::Violated && oracle.needs_counterexample(property);
                let shown = check.counterexample.as_ref().and_then(Trace::violates);
                assert_eq!(shown, is_shown.then_some(&**property), "{case}");
                if let Some(trace) =
                    check.counterexample.as_ref().filter(|it| !replayed.contains(it))
                {
                    oracle.confirm(trace, fairness);
                    let stored = Trace::from_json(&trace.to_json()).unwrap();
                    assert_eq!(stored.replay(&model).unwrap().trace().unwrap(), *trace);
                    replayed.push(stored);
                }
            }
            sightings.lock().unwrap().clear();
            findings.checks[0].states
        });
        tally.add("searches that reductions made smaller", reduced < plain);
        expected
    });

    let [none, weak, strong] = &answers;
    let lassos = replayed.iter().filter(|trace| trace.cycle_start().is_some());
    tally.add("programs", true);
    tally.add("programs learnt lazily", program.instructions().any(|it| *it == Tick));
    tally.add("programs with two mutexes at a condvar", program.mixes_mutexes());
    tally.add("programs without time-outs", !program.timeouts);
    tally.add("programs that deadlock", weak["no-deadlock"] == Verdict::Violated);
    tally.add("programs that panic", weak["no-panic"] == Verdict::Violated);
    tally.add("programs that always end", weak["ends"] == Verdict::Holds);
    tally.add("programs where weak fairness changes a verdict", none != weak);
    tally.add("programs where strong fairness changes a verdict", weak != strong);
    tally.add("states of the reference", oracle.states.len());
    tally.add("verdicts", 6 * weak.len());
    tally.add("counterexamples", replayed.len());
    tally.add("counterexamples that are lassos", lassos.count());
}

#[test]
fn the_explorer_agrees_with_the_reference_on_random_programs() {
    let tally = Tally::default();
    for_programs(1, programs(), |program, oracle| {
        compare_on(Engine::Explicit, program, oracle, &tally);
    });
    tally.assert_nothing_is_missing();
}

#[test]
#[ignore = "slow"]
fn forgetting_ignored_answers_changes_no_verdict() {
    let tally = Tally::default();
    for_programs(1, programs(), |program, oracle| {
        compare_on(Engine::Forgetful, program, oracle, &tally);
    });
    tally.assert_nothing_is_missing();
}

#[test]
fn a_property_checked_alone_gets_the_same_verdict() {
    for_programs(10, programs(), |program, _| {
        let model = model(program, &Sightings::default());
        for expected in verdicts(&explorer(program).run(&model).unwrap()) {
            let alone = explorer(program).only(expected.0).run(&model).unwrap();
            assert_eq!(verdicts(&alone), [expected]);
        }
    });
}

#[test]
fn a_search_cut_short_never_gives_a_wrong_verdict() {
    for_programs(5, programs(), |program, oracle| {
        let model = model(program, &Sightings::default());
        let limit = 1 + oracle.states.len() as u64 / 8;
        for (property, verdict) in
            verdicts(&explorer(program).max_states(limit).run(&model).unwrap())
        {
            let right = oracle.verdict(property, Fairness::Weak);
            assert!([right, Verdict::Incomplete].contains(&verdict), "{property} is not {verdict}");
        }
    });
}

/// Workers are used only in wide searches, so this program is far larger than the random ones.
#[test]
#[ignore = "slow"]
fn verdicts_counts_and_traces_are_the_same_for_any_number_of_jobs() {
    let counter = |at| vec![Lock(at), Increment(at), Read(at), Unlock(at), Progress, Load(at)];
    let steps = [
        counter(0),
        counter(1),
        vec![Update(0)],
        vec![Update(1)],
        vec![Swap(0, 0), Sleep, Sleep, Sleep],
    ];
    let program = Program {
        processes: steps.map(|step| Code { steps: vec![step], repeat: Repeat::Until(2) }).to_vec(),
        claims: vec![(Claim::NotForever, vec![(Variable::Atomic(1), 2, true)])],
        spurious_wake_ups: true,
        timeouts: true,
        padding: 0,
        learn_ahead_after: 0,
    };
    let model = model(&well_formed(learnt_lazily(program)), &Sightings::default());
    let [alone, together] = [1, 3].map(|jobs| Explorer::new().jobs(jobs).run(&model).unwrap());
    assert!(alone.checks[0].states > Some(200_000), "{:?}", alone.checks[0]);
    assert!(alone.counterexample().is_some());
    assert_eq!(format!("{alone:?}"), format!("{together:?}"));
}
