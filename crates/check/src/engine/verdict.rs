//! From a search to its findings.

use super::execution::{DOES_NOT_REPEAT, Execution};
use super::halt::{Coverage, Halt};
use super::sampling::sample;
use super::script::Found;
use super::settings::{DEVIATIONS, Settings, Subject};
use super::spin::SHORT_PROBE_ROUNDS;
use super::story::{self, Told};
use super::workers::{Maker, Searched, Stop, search};
use super::writing_loops::writing_rounds;
use crate::native::{Deviation, quarantine};
use riffle_base::limits::Budget;
use riffle_base::phrase::{Phrase, phrase, plural};
use riffle_base::results::{Check, Ending, Findings, Script, Trace, Verdict};
use riffle_base::{Error, ErrorKind, Result};

pub(crate) const ENGINE: &str = "c11";

/// A shorter failure is sought among the executions with up to this many reorderings.
const SHORTENING_REORDERINGS: u32 = 2;
const SHORTENING_RUNS: u64 = 500;
/// One more reordering usually takes at least this many times the runs.
const GROWTH_WITH_A_REORDERING: u64 = 8;

/// Checks a program. A search that is cut short gives findings too, which are incomplete.
pub(crate) fn verify(maker: Maker, subject: &Subject, settings: &Settings) -> Result<Findings> {
    let budget = Budget::new(&settings.limits);
    let settings = &mut settings.clone();
    let Searched { coverage, stop } = match settings.sampling {
        Some(sampling) => sample(maker, settings, sampling, &budget),
        None => search_and_deepen(maker, settings, &budget),
    };
    let mut checks = passing_checks(subject, settings, &coverage);
    match stop {
        None if coverage.executions > 0 => {}
        None => set_incomplete(&mut checks, &phrase!("no execution ends within the bounds")),
        Some(Stop::Error(error)) if error.kind() == ErrorKind::Stopped => {
            set_incomplete(&mut checks, &error.phrase());
        }
        Some(Stop::Error(error)) => return Err(error),
        Some(Stop::Learned(_)) => unreachable!("the search starts again by itself"),
        Some(Stop::Found(found)) => {
            let found = shorten(maker, subject, settings, &budget, found);
            let mut trace = tell(maker, subject, settings, &found.script).ok().flatten();
            trace.take_if(|trace| trace.violates() != Some(found.violation.property(subject)));
            let mut trace = trace.ok_or_else(|| {
                let message = format!(
                    "the code cannot be checked: a failure does not happen when its run is made \
                     again. {DOES_NOT_REPEAT}"
                );
                Error::new(ErrorKind::Misuse, message)
            })?;
            trace.seed = settings.sampling.map(|sampling| sampling.seed.to_string());
            set_violated(&mut checks, trace);
            // The failing execution counts too.
            checks.iter_mut().for_each(|check| check.executions = Some(coverage.executions + 1));
        }
    }
    Ok(Findings::new(checks))
}

/// Raises the bound on reorderings in `settings` for as long as the spare runs cover it.
fn search_and_deepen(maker: Maker, settings: &mut Settings, budget: &Budget) -> Searched {
    let mut searched = search(maker, settings, budget);
    let mut runs_left = settings.runs_beyond_the_bound;
    while searched.stop.is_none()
        && searched.coverage.has_skipped_reorderings
        && runs_left >= GROWTH_WITH_A_REORDERING * searched.coverage.runs
    {
        let max_reorderings = settings.max_reorderings.map(|most| most + 1);
        let further =
            Settings { max_reorderings, max_executions: Some(runs_left), ..settings.clone() };
        let deeper = search(maker, &further, budget);
        if deeper.stop.as_ref().is_some_and(Stop::is_cut) {
            break;
        }
        runs_left = runs_left.saturating_sub(deeper.coverage.runs);
        settings.max_reorderings = max_reorderings;
        searched = deeper;
    }
    searched
}

/// Runs a trace of this engine again, and gives the violation that it shows.
pub(crate) fn replay(
    maker: Maker,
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
    let mismatch = |cause: &str| {
        let message = format!("the trace does not fit this code, which may have changed: {cause}");
        Error::new(ErrorKind::Mismatch, message)
    };
    let mut trace = match tell(maker, subject, settings, script) {
        Ok(Some(trace)) if trace.violates() == stored.violates() => trace,
        Ok(_) => return Err(mismatch("the run does not fail as it did")),
        Err(error) if error.kind() == ErrorKind::Mismatch => {
            return Err(mismatch(&error.to_string()));
        }
        Err(error) => return Err(error),
    };
    trace.seed.clone_from(&stored.seed);
    let scope = phrase!("{subject}, one saved execution", subject = &subject.scope);
    let mut check =
        Check::new(trace.violates().unwrap_or_default(), Verdict::Violated, ENGINE, scope);
    check.executions = Some(1);
    check.counterexample = Some(trace);
    Ok(Findings::new(vec![check]))
}

/// Follows a script, and tells the violation that it leads to, if any.
pub(crate) fn tell(
    maker: Maker,
    subject: &Subject,
    settings: &Settings,
    script: &Script,
) -> Result<Option<Trace>> {
    let budgets = [script.spurious_wake_ups, script.timeouts, script.weak_failures];
    let settings = Settings { budgets, max_operations: usize::MAX, ..settings.clone() };
    let mut execution = Execution::new(maker.make(), &settings);
    execution.log = Some(Vec::new());
    execution.lessons.watches_ends = script.watches_ends;
    let result = match execution.follow(&script.decisions).map_err(|halt| *halt) {
        Ok(()) | Err(Halt::Learned(_)) => Ok(None),
        Err(Halt::Error(error)) => Err(error),
        Err(Halt::Violation(violation)) => {
            let Told { events, remarks, legend } = story::tell(&mut execution, &violation);
            let property = violation.property(subject).to_owned();
            let ending = Ending::new(false, Some(property), None, remarks, legend);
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

/// Looks briefly for the same kind of failure with fewer reorderings, and keeps the shorter.
fn shorten(
    maker: Maker,
    subject: &Subject,
    settings: &Settings,
    budget: &Budget,
    found: Found,
) -> Found {
    for bound in 0..=SHORTENING_REORDERINGS.min(settings.max_reorderings.unwrap_or(u32::MAX)) {
        let brief = Settings {
            jobs: 1,
            max_reorderings: Some(bound),
            max_executions: Some(SHORTENING_RUNS),
            ..settings.clone()
        };
        if let Some(Stop::Found(other)) = search(maker, &brief, budget).stop
            && other.violation.property(subject) == found.violation.property(subject)
            && other.script.decisions.len() <= found.script.decisions.len()
        {
            return other;
        }
    }
    found
}

fn passing_checks(subject: &Subject, settings: &Settings, coverage: &Coverage) -> Vec<Check> {
    let bounds = bounds(settings, coverage);
    let verdict = if bounds.is_empty() { Verdict::Holds } else { Verdict::HoldsWithinBound };
    let scope = match bounds.is_empty() {
        true => phrase!("{subject}, every execution under C11", subject = &subject.scope),
        false => {
            let bounds = Phrase::all_of(bounds);
            phrase!("{subject}, under C11 with {bounds}", subject = &subject.scope, bounds)
        }
    };
    let check = |property: &&str| {
        let mut check = Check::new(property, verdict, ENGINE, &scope);
        check.executions = Some(coverage.executions);
        if quarantine::is_in_use() {
            check.assume(phrase!("no address is given out again after it is freed"));
        }
        if coverage.has_reading_spins {
            check.assume(phrase!(
                "a loop that reads the same values {rounds} times is a spin loop, whose failed \
                 rounds change nothing",
                rounds = SHORT_PROBE_ROUNDS
            ));
        }
        check
    };
    subject.properties.iter().map(check).collect()
}

/// The bounds that have kept an execution out of the search.
fn bounds(settings: &Settings, coverage: &Coverage) -> Vec<Phrase> {
    let mut bounds = Vec::new();
    if let Some(sampling) = settings.sampling {
        bounds.push(plural!(
            sampling.runs,
            "{count} random run from seed {seed}",
            "{count} random runs from seed {seed}",
            seed = sampling.seed
        ));
    }
    if let Some(most) = settings.max_reorderings.filter(|_| coverage.has_skipped_reorderings) {
        bounds.push(plural!(most, "at most {count} reordering", "at most {count} reorderings"));
    }
    for deviation in DEVIATIONS.into_iter().filter(|&it| coverage.spent_budgets[it as usize]) {
        let most = settings.budgets[deviation as usize];
        bounds.push(match deviation {
            Deviation::SpuriousWake => plural!(
                most,
                "at most {count} spurious wake-up for each thread",
                "at most {count} spurious wake-ups for each thread"
            ),
            Deviation::TimeOut => plural!(
                most,
                "at most {count} early time-out for each thread",
                "at most {count} early time-outs for each thread"
            ),
            Deviation::WeakFailure => plural!(
                most,
                "at most {count} spurious failure of compare_exchange_weak for each thread",
                "at most {count} spurious failures of compare_exchange_weak for each thread"
            ),
        });
    }
    // Nothing shows that a failed round changes nothing: the thread may remember that it had one.
    if coverage.has_reading_spins {
        bounds.push(phrase!("the failed rounds of spin loops left out"));
    }
    if coverage.has_writing_spins {
        let rounds = writing_rounds(settings);
        bounds.push(phrase!("at most {rounds} rounds of a spin loop that writes", rounds));
    }
    if coverage.has_stale_polls {
        let waits = writing_rounds(settings);
        bounds
            .push(phrase!("an old value read before at most {waits} timed waits in a row", waits));
    }
    bounds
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
