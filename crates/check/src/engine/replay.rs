//! Makes a failure happen again, as short as it can be found, and tells it.

use super::bounds::Bounds;
use super::crew::Crew;
use super::execution::{DOES_NOT_REPEAT, Execution};
use super::halt::{Halt, Lessons};
use super::plan::{Outcome, carry_out};
use super::random::{Sampler, Sampling, Strategy};
use super::script::{EDITION, Found};
use super::settings::{Effort, LIVELOCK_OPERATIONS, Settings, Subject};
use super::story;
use super::verdict::ENGINE;
use super::work::{Allowance, End, Stage, Work};
use crate::program::{ENDS_OF_THREADS, EVERY_ORDER};
use riffle_base::limits::{Budget, Limits};
use riffle_base::phrase::phrase;
use riffle_base::results::{Check, Decision, Findings, Script, Trace, Verdict};
use riffle_base::{Error, ErrorKind, Result};
use std::time::Duration;

/// A shorter failure is sought among the executions with up to this many reorderings,
const SHORTENING_REORDERINGS: u32 = 2;
/// and among so many batches of random runs, if the failure comes from one.
const SHORTENING_BATCHES: u64 = 8;
/// A livelock that has just been found has gone on for millions already.
const OPERATIONS_OF_A_KNOWN_CYCLE: u64 = 10_000;
const MOST_TOLD_OPERATIONS: usize = 20_000;
const SHORTENING: Allowance = Allowance { runs: Some(500), operations: Some(40_000), until: None };

/// Runs a trace of this engine again, and gives the violation that it shows.
pub fn replay(
    crew: &dyn Crew,
    subject: &Subject,
    settings: &Settings,
    stored: &Trace,
) -> Result<Findings> {
    let Some(script) = &stored.script else {
        return Err(Error::input(format!(
            "the trace comes from the engine {}, and not from {ENGINE}",
            stored.engine
        )));
    };
    if script.edition > Some(EDITION) {
        return Err(Error::input("the trace comes from a newer riffle; use that one"));
    }
    let mismatch = |cause: &str| {
        let message = format!("the trace does not fit this code, which may have changed: {cause}");
        Error::new(ErrorKind::Mismatch, message)
    };
    let told = match tell(crew, subject, &with_endless(settings, LIVELOCK_OPERATIONS), script) {
        Ok(Some(trace)) if trace.violates() == stored.violates() => Ok(trace),
        Ok(_) => Err(mismatch("the run does not fail as it did")),
        Err(error) if error.kind() == ErrorKind::Mismatch => Err(mismatch(&error.to_string())),
        Err(error) => return Err(error),
    };
    let mut trace = match told {
        Err(error) if script.edition != Some(EDITION) => {
            find_again(crew, subject, settings, stored, script).ok_or(error)
        }
        told => told,
    }?;
    trace.seed.clone_from(&stored.seed);
    let scope = phrase!("{subject}, one saved execution", subject = &subject.scope);
    let mut check =
        Check::new(trace.violates().unwrap_or_default(), Verdict::Violated, ENGINE, scope);
    check.executions = Some(1);
    check.counterexample = Some(trace);
    Ok(Findings::new(vec![check]))
}

/// Settings under which a cycle of so many `operations` counts as endless.
fn with_endless(settings: &Settings, operations: u64) -> Settings {
    Settings {
        limits: Limits { max_operations: Some(operations), ..settings.limits.clone() },
        ..settings.clone()
    }
}

/// Looks for the failure of a script whose primitives made other operations than today's.
fn find_again(
    crew: &dyn Crew,
    subject: &Subject,
    settings: &Settings,
    stored: &Trace,
    script: &Script,
) -> Option<Trace> {
    let deviations = [script.spurious_wake_ups, script.timeouts, script.weak_failures].map(Some);
    [Effort::Sample(2_000), Effort::Thorough].into_iter().find_map(|effort| {
        let settings = Settings { effort, deviations, ..settings.clone() };
        let budget = Budget::new(&settings.limits);
        let mut outcome = carry_out(crew, &settings, &budget);
        let found = outcome.found.take().filter(|it| Some(&*it.property) == stored.violates())?;
        tell_shortest(crew, subject, &outcome, &budget, found).ok()
    })
}

/// Follows a script, and tells the violation that it leads to, if any.
pub fn tell(
    crew: &dyn Crew,
    subject: &Subject,
    settings: &Settings,
    script: &Script,
) -> Result<Option<Trace>> {
    let mut details = script.details.clone();
    details.extend(script.watches_ends.then_some(ENDS_OF_THREADS));
    details.extend(script.edition.is_none().then_some(EVERY_ORDER));
    let lessons = Lessons { details, ..Lessons::default() };
    let settings = Settings {
        max_delay: script.max_delay_nanos.map(Duration::from_nanos),
        ..settings.clone()
    };
    // A failure that has been seen is told even if the time is up.
    let budget =
        Budget::new(&Limits { max_memory: settings.limits.max_memory, ..Limits::default() });
    let deviations = [script.spurious_wake_ups, script.timeouts, script.weak_failures];
    let mut execution = Execution::new(crew.program(), &settings, &budget, &lessons, deviations);
    let stream = script.stream.as_deref().map_or(Ok(0), str::parse);
    execution.stream =
        stream.map_err(|_| Error::input("the trace is damaged: its stream is no number"))?;
    execution.log = Some(Vec::new());
    execution.program.narrate();
    let result = match execution.follow(script).map_err(|halt| *halt) {
        Ok(()) | Err(Halt::Learned(_) | Halt::Spent) => Ok(None),
        Err(Halt::Error(error)) => Err(error),
        Err(Halt::Violation(violation)) => {
            let (events, ending) = story::tell(&mut execution, Some(&violation));
            let mut trace =
                Trace::new(&subject.name, subject.scope.clone(), ENGINE, events, ending);
            trace.parameters = subject.flags.clone();
            trace.script = Some(script.clone());
            Ok(Some(trace))
        }
    };
    execution.end();
    result
}

/// Tells the first `steps` of the first random run, of a check that has found no failure.
pub fn tell_a_run(crew: &dyn Crew, subject: &Subject, outcome: &Outcome, steps: usize) -> Trace {
    let budget = Budget::new(&Limits::default());
    let mut execution =
        Execution::new(crew.program(), &outcome.settings, &budget, &outcome.lessons, [0; 3]);
    execution.log = Some(Vec::new());
    execution.program.narrate();
    let sampling = Sampling {
        strategy: Strategy::Mixed,
        first: 0,
        runs: 1,
        deviations: [0; 3],
        has_passed: false,
    };
    let mut sampler = Sampler::new(execution, sampling);
    // However it ends, its steps up to there are real.
    let _ = sampler.run(0);
    sampler.execution.log.iter_mut().for_each(|it| it.truncate(MOST_TOLD_OPERATIONS));
    let (mut events, ending) = story::tell(&mut sampler.execution, None);
    events.truncate(steps);
    Trace::new(&subject.name, subject.scope.clone(), ENGINE, events, ending)
}

/// Tells `found`, or a shorter failure of its kind. It is an error if none happens again.
pub fn tell_shortest(
    crew: &dyn Crew,
    subject: &Subject,
    outcome: &Outcome,
    budget: &Budget,
    found: Found,
) -> Result<Trace> {
    let (property, message) = (found.property.clone(), found.message.clone());
    let mut failures = others_like(crew, outcome, budget, &found);
    failures.push(found);
    // One that needs no delay and nothing spurious is the more convincing.
    failures.sort_by_key(|Found { scripts, .. }| {
        let is_calm = scripts[0].spurious_wake_ups == 0 && scripts[0].weak_failures == 0;
        (scripts[0].max_delay_nanos, !is_calm, scripts[0].decisions.len())
    });
    let settings = &with_endless(&outcome.settings, OPERATIONS_OF_A_KNOWN_CYCLE);
    let mut told = failures
        .iter()
        .flat_map(|it| &it.scripts)
        .filter_map(|it| tell(crew, subject, settings, it).ok()?);
    told.find(|trace| trace.violates() == Some(&property)).ok_or_else(|| {
        let message = format!(
            "the code cannot be checked: a failure of {property} does not happen when its run is made \
             again. {DOES_NOT_REPEAT}. If its runs share a static, give the check one job.\n{message}"
        );
        Error::new(ErrorKind::Misuse, message.trim_end())
    })
}

/// Looks briefly for the same kind of failure.
fn others_like(crew: &dyn Crew, outcome: &Outcome, budget: &Budget, found: &Found) -> Vec<Found> {
    let script = &found.scripts[0];
    let is_sampled = script.timeouts == u32::MAX || script.stream.is_some();
    let deviations = outcome.settings.deviations.map(|it| it.unwrap_or(1));
    let search = |most, deviations| {
        Stage::Search(Bounds { preemptions: None, reorderings: Some(most), rounds: 2, deviations })
    };
    let sample = |batch: u64, deviations| {
        let first = outcome.total.runs + batch * SHORTENING.runs.unwrap_or(0);
        Stage::Random(Sampling {
            strategy: Strategy::Mixed,
            first,
            runs: u64::MAX / 2,
            deviations,
            has_passed: false,
        })
    };
    let find = |settings: &Settings, stage| match (Work {
        settings,
        budget,
        lessons: &outcome.lessons,
        allowance: SHORTENING,
    })
    .carry_out(crew, stage)
    .end
    {
        End::Found(other) if other.property == found.property && other.message == found.message => {
            Some(other)
        }
        _ => None,
    };
    // Each such run takes millions of operations.
    if matches!(script.decisions.last(), Some(Decision::Again { times: None, .. })) {
        return Vec::new();
    }
    let undelayed =
        outcome.settings.max_delay.filter(|it| !it.is_zero()).map(|_| Some(Duration::ZERO));
    // A spurious event that the failure does not need would mislead.
    let calm = [0, deviations[1], 0];
    let delays = undelayed.into_iter().chain([outcome.settings.max_delay]);
    for (max_delay, deviations) in delays.flat_map(|it| [(it, calm), (it, deviations)]) {
        let settings = &Settings { max_delay, ..outcome.settings.clone() };
        let mut others = Vec::from_iter(
            (0..=SHORTENING_REORDERINGS).find_map(|most| find(settings, search(most, deviations))),
        );
        if others.is_empty() && is_sampled {
            others.extend(
                (0..SHORTENING_BATCHES)
                    .map_while(|batch| find(settings, sample(batch, deviations))),
            );
        }
        if !others.is_empty() {
            return others;
        }
    }
    Vec::new()
}
