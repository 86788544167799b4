//! Collects what a search found, and has each property judged.

use super::ENGINE;
use super::cycles::{Lassos, find_lassos};
use super::search::Search;
use crate::machine::Witness;
use crate::model::Model;
use crate::results::judgement::{Coverage, Evidence, Question, judge};
use riffle_base::results::{Findings, Trace};
use riffle_base::{Error, Result};

/// `stop` is why the breadth-first search did not finish.
pub(super) fn conclude(search: Search<'_>, model: &Model, stop: Option<Error>) -> Result<Findings> {
    let states = stop.is_none().then_some(search.store.len() as u64);
    let mut coverage = search.plan.options.coverage(ENGINE, model, search.automata, states)?;
    coverage.met_failure = search.met_failure;
    coverage.states_cut_short = match &stop {
        Some(stop) if search.violations.is_empty() => Some(search.automata.explain_stop(stop)),
        Some(stop) => Some(stop.phrase()),
        None => None,
    };
    let mut lassos = Lassos::new();
    if stop.is_none()
        && let Err(stop) = find_lassos(&search, &mut lassos)
    {
        coverage.cycles_cut_short = Some(stop.phrase());
    }

    let instance = &search.automata.instance;
    let mut checks = Vec::new();
    for &property in search.properties {
        let evidence = Evidence {
            question: Question::about(instance, property),
            counterexample: counterexample(&search, model, property, &lassos, &coverage),
            has_unreached_goal: search.has_unreached_goal(property),
            skipped_state: search.conditions.skipped_state(instance, property),
        };
        let mut check = judge(&coverage, evidence)?;
        check.set_states(search.store.len());
        check.transitions = Some(search.transitions);
        checks.push(check);
    }
    search.automata.bare_waits.settle(&checks);
    Ok(Findings::new(checks).with_outcomes(search.outcomes))
}

/// Runs the violation of `property` on the machine, if one was found.
fn counterexample(
    search: &Search<'_>,
    model: &Model,
    property: &str,
    lassos: &Lassos,
    coverage: &Coverage,
) -> Option<Result<Trace>> {
    let witness = Witness { model, engine: ENGINE, property };
    if let Some(&state) = search.violations.get(property) {
        return Some(witness.path(&search.moves_to(state)));
    }
    let lasso = lassos.get(property)?;
    let stem = search.moves_to(lasso.entry);
    let lap = search.moves_round(lasso);
    let fairness = search.plan.options.fairness;
    Some(witness.lasso(&stem, &lap, fairness, coverage.confirming_moves()))
}
