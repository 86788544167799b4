//! From what a check has covered to its findings.

use super::bounds::{Bounds, Coverage};
use super::crew::Crew;
use super::plan::{Outcome, carry_out};
use super::replay::tell_shortest;
use super::settings::{Effort, Settings, Subject};
use crate::program::EXACT_ORDER;
use riffle_base::limits::Budget;
use riffle_base::phrase::{Phrase, phrase, plural};
use riffle_base::results::{Check, Findings, Trace, Verdict};
use riffle_base::{ErrorKind, Result};

pub const ENGINE: &str = "c11";

/// Checks a program. A search that is cut short gives findings too, which are incomplete.
pub fn check(crew: &dyn Crew, subject: &Subject, settings: &Settings) -> Result<Findings> {
    let budget = Budget::new(&settings.limits);
    judge(crew, subject, &mut carry_out(crew, settings, &budget), &budget)
}

pub fn judge(
    crew: &dyn Crew,
    subject: &Subject,
    outcome: &mut Outcome,
    budget: &Budget,
) -> Result<Findings> {
    let mut checks = passing_checks(crew, subject, outcome);
    let is_empty = outcome.settings.shard.is_none()
        && outcome.reached.is_none()
        && outcome.total.executions == 0;
    match (outcome.found.take(), outcome.error.take()) {
        (Some(found), _) => {
            let mut trace = tell_shortest(crew, subject, outcome, budget, found)?;
            let is_random = matches!(outcome.settings.effort, Effort::Walk(_) | Effort::Sample(_));
            trace.seed = is_random.then(|| outcome.settings.seed.to_string());
            set_violated(&mut checks, trace);
            // The failing execution counts too.
            checks
                .iter_mut()
                .for_each(|check| check.executions = Some(outcome.total.executions + 1));
        }
        (None, Some(error)) if error.kind() == ErrorKind::Stopped => {
            set_incomplete(&mut checks, &error.phrase())
        }
        (None, Some(error)) => return Err(error),
        (None, None) if is_empty => {
            set_incomplete(&mut checks, &phrase!("no execution ends within the bounds"))
        }
        (None, None) => {}
    }
    Ok(Findings::new(checks))
}

fn passing_checks(crew: &dyn Crew, subject: &Subject, outcome: &Outcome) -> Vec<Check> {
    let (verdict, scope) = covered(subject, outcome);
    let made = if matches!(outcome.settings.effort, Effort::Sample(_)) {
        outcome.sampled
    } else {
        outcome.total
    };
    let executions =
        outcome.searched.filter(|_| outcome.is_thorough()).map_or(made, |it| it.1).executions;
    let assumptions = crew.program().assumptions();
    let check = |property: &&str| {
        let mut check = Check::new(property, verdict, ENGINE, &scope);
        check.executions = Some(executions);
        assumptions.iter().for_each(|it| check.assume(it.clone()));
        check
    };
    subject.properties.iter().map(check).collect()
}

fn covered(subject: &Subject, outcome: &Outcome) -> (Verdict, Phrase) {
    let subject = &subject.scope;
    let asked = match outcome.settings.effort {
        Effort::Walk(runs) | Effort::Sample(runs) => runs,
        _ => outcome.sampled.executions,
    };
    let seed = outcome.settings.seed;
    let mut runs = plural!(
        asked,
        "{count} random run from seed {seed}",
        "{count} random runs from seed {seed}",
        seed
    );
    if outcome.total.has_drawn {
        runs = phrase!("{runs} (each with random numbers of its own)", runs);
    }
    let mut bounds = Vec::from_iter(outcome.reached.clone());
    if outcome.total.cuts.depth {
        let depth = Phrase::number(outcome.settings.max_operations());
        bounds.push(phrase!("runs cut after {depth} operations", depth));
    }
    match &outcome.searched {
        Some((searched, coverage)) => bounds.extend(cutting_bounds(searched, coverage)),
        None if asked > 0 => bounds.insert(0, runs.clone()),
        None if matches!(outcome.settings.effort, Effort::Timed(_)) => {
            bounds.insert(0, phrase!("one run in which the threads take turns"))
        }
        None => {}
    }
    if outcome.lessons.details.contains(&EXACT_ORDER) {
        bounds.push(phrase!("only some orders of what the threads do to std's own types"));
    }
    if let Some(delay) = outcome.settings.max_delay.filter(|_| outcome.total.cuts.delay) {
        bounds.push(phrase!("no thread held up for more than {time}", time = format!("{delay:?}")));
    }
    if bounds.is_empty() {
        let verdict = if outcome.searched.is_some() { Verdict::Holds } else { Verdict::Incomplete };
        return (verdict, phrase!("{subject}, every execution under C11", subject));
    }
    let mut scope =
        phrase!("{subject}, under C11 with {bounds}", subject, bounds = Phrase::all_of(bounds));
    if outcome.searched.is_some() && asked > 0 {
        scope = phrase!("{scope}; beyond that, {runs}", scope, runs);
    }
    (Verdict::HoldsWithinBound, scope)
}

/// The bounds that have kept an execution out of the search.
fn cutting_bounds(bounds: &Bounds, coverage: &Coverage) -> Vec<Phrase> {
    let cuts = coverage.cuts;
    let [spurious_wake_ups, time_outs, weak_failures] = bounds.deviations;
    let all = [
        (
            cuts.preemptions,
            plural!(
                bounds.preemptions.unwrap_or(0),
                "at most {count} preemption",
                "at most {count} preemptions"
            ),
        ),
        (
            cuts.reorderings,
            plural!(
                bounds.reorderings.unwrap_or(0),
                "at most {count} reordering",
                "at most {count} reorderings"
            ),
        ),
        (
            cuts.deviations[0],
            plural!(
                spurious_wake_ups,
                "at most {count} spurious wake-up for each thread",
                "at most {count} spurious wake-ups for each thread"
            ),
        ),
        (
            cuts.deviations[1],
            plural!(
                time_outs,
                "at most {count} early time-out for each thread",
                "at most {count} early time-outs for each thread"
            ),
        ),
        (
            cuts.deviations[2],
            plural!(
                weak_failures,
                "at most {count} spurious failure of compare_exchange_weak for each thread",
                "at most {count} spurious failures of compare_exchange_weak for each thread"
            ),
        ),
        (
            cuts.rounds,
            plural!(
                bounds.rounds,
                "at most {count} round of a long loop while others can run",
                "at most {count} rounds of a long loop while others can run"
            ),
        ),
        (cuts.stale_failures, phrase!("no compare-exchange that fails on a stale value")),
        (coverage.has_drawn, phrase!("one stream of random numbers")),
    ];
    all.into_iter().filter_map(|(has_cut, bound)| has_cut.then_some(bound)).collect()
}

fn set_incomplete(checks: &mut [Check], reason: &Phrase) {
    for check in checks {
        check.set_incomplete(reason.clone());
    }
}

fn set_violated(checks: &mut Vec<Check>, trace: Trace) {
    set_incomplete(checks, &phrase!("the search stopped at a violation"));
    let property = trace.violates().unwrap_or_default();
    let scope =
        checks.first().map_or_else(|| trace.scope_phrase(), |it| it.wording().scope.clone());
    let mut violated = Check::new(property, Verdict::Violated, ENGINE, scope);
    let index = checks.iter().position(|check| check.property == property);
    violated.counterexample = Some(trace);
    match index {
        Some(index) => checks[index] = violated,
        None => checks.push(violated),
    }
}
