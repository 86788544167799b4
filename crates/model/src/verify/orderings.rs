//! Has the C11 engine check what a search has passed with all atomics taken as `SeqCst`.

use crate::engines::c11::{C11, MAX_PROCESSES};
use crate::learn::options::SearchOptions;
use crate::model::Model;
use crate::results::judgement::Question;
use riffle_base::Result;
use riffle_base::phrase::phrase;
use riffle_base::results::{Fairness, Findings, Trace, Verdict};
use std::time::Instant;

/// The engine stores no states, so it may need far more runs than anybody will wait for.
const MOST_RUNS: u64 = 100_000;

/// Adds the C11 engine's checks to `findings`, if the orderings may matter and nothing has failed.
pub(super) fn heed_orderings(
    mut findings: Findings,
    model: &Model,
    options: &SearchOptions,
    started: Instant,
) -> Result<Findings> {
    let instance = model.instance();
    let is_due = findings.verdict() == Verdict::HoldsWithinBound
        && findings.checks.iter().any(|check| check.ignores_orderings);
    if !is_due || instance.processes.len() > MAX_PROCESSES {
        return Ok(findings);
    }
    // The engine's cycles are weakly fair, and it follows an endless model only for some steps.
    let judges_cycles = options.fairness != Fairness::None && !instance.runs_forever;
    let mut properties = instance.properties();
    properties.retain(|&property| {
        let question = Question::about(&instance, property);
        findings.check(property).is_some()
            && !question.asks_only_reachability
            && (judges_cycles || !question.is_liveness)
    });
    if properties.is_empty() {
        return Ok(findings);
    }

    let mut c11 = C11::new().spurious_wake_ups(options.spurious_wake_ups);
    c11.limits = options.limits.left_since(started);
    c11.most_runs = MOST_RUNS;
    let mut weak = c11.check(model, &properties)?;
    if options.fairness == Fairness::Strong {
        let is_cycle = |trace: &Trace| trace.cycle_start().is_some();
        weak.checks.retain(|check| !check.counterexample.as_ref().is_some_and(is_cycle));
    }
    let is_interrupted = options.limits.check(started).is_err();
    if weak.verdict() == Verdict::Incomplete && !is_interrupted {
        // The passes stand within their bound, which is that they ignore the orderings.
        let reason =
            weak.checks.iter().find_map(|check| check.wording().reason).unwrap_or_default();
        for check in &mut findings.checks {
            let scope = check.wording().scope;
            check.set_scope(phrase!(
                "{scope}; the C11 engine found nothing, but did not finish: {reason}",
                scope,
                reason = &reason
            ));
        }
        weak.checks.retain(|check| check.verdict != Verdict::Incomplete);
    }
    findings.checks.splice(0..0, weak.checks);
    Ok(findings)
}
