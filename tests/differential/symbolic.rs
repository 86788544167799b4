//! The symbolic engine against the reference, and against the explorer on larger programs.

use crate::explorer::{Engine, FAIRNESSES, Tally, compare_on, verdicts};
use crate::generate::{larger_programs, programs};
use crate::program::{Outcome, Program};
use crate::subject::{Sightings, model};
use crate::{for_each_program, for_programs};
use proptest::strategy::Strategy;
use proptest::test_runner::TestCaseError;
use riffle::{Explorer, Fairness, Findings, Model, Symbolic, Verdict};
use std::collections::BTreeSet;

const FEWEST_STATES_OF_A_LARGER_PROGRAM: u64 = 10_000;
const MOST_STATES_OF_A_LARGER_PROGRAM: u64 = 60_000;

pub fn symbolic(program: &Program) -> Symbolic {
    Symbolic::new().spurious_wake_ups(program.spurious_wake_ups).max_memory(u64::MAX)
}

fn unreduced_explorer(program: &Program) -> Explorer {
    let explorer = Explorer::new().reduce(false).jobs(1).max_memory(u64::MAX);
    explorer.spurious_wake_ups(program.spurious_wake_ups)
}

fn counts(findings: &Findings) -> (Option<&str>, Option<u64>, Option<u64>) {
    let check = &findings.checks[0];
    (check.states_exact.as_deref(), check.states, check.transitions)
}

/// All that a check says, but for its engine, its counts and its story.
fn wording(findings: &Findings) -> Vec<String> {
    let said = |it: &riffle::Check| {
        format!("{} {} {} {:?} {:?}", it.property, it.verdict, it.scope, it.assumptions, it.reason)
    };
    findings.checks.iter().map(said).collect()
}

fn outcomes(findings: &Findings) -> BTreeSet<Outcome> {
    findings.outcomes().into_iter().collect()
}

#[test]
#[ignore = "slow"]
fn the_symbolic_engine_agrees_with_the_reference_and_counts_as_the_explorer_does() {
    let tally = Tally::default();
    for_programs(1, programs(), |program, oracle| {
        compare_on(Engine::Symbolic, program, oracle, &tally);
        let model = model(program, &Sightings::default());
        let explored = unreduced_explorer(program).run(&model).unwrap();
        let found = symbolic(program).reduce(false).run(&model).unwrap();
        assert_eq!(counts(&found), counts(&explored));
        assert_eq!(wording(&found), wording(&explored));
    });
    tally.assert_nothing_is_missing();
}

#[test]
fn the_engines_learn_nothing_beyond_a_condvars_second_mutex() {
    let with_two_mutexes = programs().prop_filter("two mutexes", Program::mixes_mutexes);
    for_programs(5, with_two_mutexes, |program, _| {
        let model = model(program, &Sightings::default());
        agree(program, &model, &unreduced_explorer(program), Fairness::Weak);
    });
}

#[test]
fn a_symbolic_search_that_is_narrowed_or_cut_short_gives_no_other_verdict() {
    for_programs(40, programs(), |program, oracle| {
        let model = model(program, &Sightings::default());
        let whole = symbolic(program).run(&model).unwrap();
        let limit = 1 + oracle.states.len() as u64 / 8;
        let cut = symbolic(program).max_states(limit).run(&model).unwrap();
        for (expected, (_, verdict)) in verdicts(&whole).into_iter().zip(verdicts(&cut)) {
            let alone = symbolic(program).only(expected.0).run(&model).unwrap();
            assert_eq!(verdicts(&alone), [expected]);
            assert!([expected.1, Verdict::Incomplete].contains(&verdict));
        }
    });
}

#[test]
fn the_engines_agree_on_programs_that_are_too_large_for_the_reference() {
    for_each_program(250, larger_programs(), |program| {
        let model = model(program, &Sightings::default());
        let explorer = unreduced_explorer(program).max_states(MOST_STATES_OF_A_LARGER_PROGRAM);
        let size = explorer.clone().only("no-panic").run(&model).unwrap().checks[0].states.unwrap();
        if !(FEWEST_STATES_OF_A_LARGER_PROGRAM..=MOST_STATES_OF_A_LARGER_PROGRAM).contains(&size) {
            return Err(TestCaseError::reject("of the wrong size"));
        }
        for fairness in FAIRNESSES {
            agree(program, &model, &explorer, fairness);
        }
        Ok(())
    });
}

/// It deadlocks at once, and its 100,000 states take more than a dozen rounds to learn.
#[test]
#[ignore = "it learns 100,000 states in many rounds"]
fn after_a_violation_the_engine_decides_as_much_as_the_explorer() {
    use crate::program::{Code, Instruction::*, Repeat, Wait::Once, Wait::Timed};
    let wait = |how| Wait { condvar: 0, mutex: 0, how };
    let when_zero = |instruction| When(0, Box::new(instruction));
    let counter = vec![Choose(2), Lock(0), Increment(0), Unlock(0)];
    let long_step = [
        vec![Lock(1), Lock(0), when_zero(Read(0)), Unlock(0), Lock(0), Choose(2), Unlock(0)],
        vec![Lock(0), when_zero(Choose(2)), wait(Once), wait(Timed), Unlock(0), Unlock(1)],
    ];
    let short_step = vec![Lock(0), when_zero(wait(Once)), Unlock(0)];
    let program = Program {
        processes: vec![
            Code { steps: vec![counter], repeat: Repeat::Until(0) },
            Code { steps: vec![long_step.concat(), short_step], repeat: Repeat::Forever },
        ],
        claims: Vec::new(),
        spurious_wake_ups: true,
        timeouts: true,
        padding: 0,
        learn_ahead_after: 0,
    };
    let model = model(&program, &Sightings::default());
    let found = symbolic(&program).reduce(false).fairness(Fairness::None).run(&model).unwrap();
    assert_eq!(found.check("no-deadlock").unwrap().verdict, Verdict::Violated);
    assert_eq!(found.check("no-panic").unwrap().verdict, Verdict::Holds);
    assert_eq!(found.checks[0].states, Some(100_699));
}

fn agree(program: &Program, model: &Model, explorer: &Explorer, fairness: Fairness) {
    let explored = explorer.clone().fairness(fairness).run(model).unwrap();
    let plain = symbolic(program).fairness(fairness).reduce(false).run(model).unwrap();
    let reduced = symbolic(program).fairness(fairness).run(model).unwrap();
    assert_eq!(counts(&plain), counts(&explored), "with {fairness}");
    for found in [plain, reduced] {
        assert_eq!(wording(&found), wording(&explored), "with {fairness}");
        assert_eq!(outcomes(&found), outcomes(&explored), "with {fairness}");
    }
}
