//! Says what a search of all states proved, and no more.
//!
//! Every check starts as `incomplete`. It becomes `violated` by a counterexample that the code has
//! really made, and passes only through [`earn_pass`].

use crate::runtime::{Instance, Rule, hidden_state};
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::property::{ENDS, NO_STARVATION};
use riffle_base::results::Check;
use riffle_base::results::Fairness;
use riffle_base::results::Trace;
use riffle_base::results::Verdict;
use riffle_base::{ErrorKind, Result};

/// What one search covered, for all of its properties.
pub struct Coverage {
    pub engine: &'static str,
    pub subject: Phrase,
    /// The model is a cut-down form of the real question.
    pub is_bounded: bool,
    /// Some loop around a bare wait was taken to repeat.
    pub folds_a_wait: bool,
    /// One that remembers its rounds was followed for only this many wake-ups.
    pub bare_wake_ups: Option<u32>,
    /// The model names orderings weaker than `SeqCst`, which the search did not heed, and they
    /// may allow runs that it did not make.
    pub orderings_may_matter: bool,
    pub fairness: Fairness,
    pub spurious_wake_ups: bool,
    /// Some wait can time out, and so rescues a process that nobody wakes.
    pub has_timed_wait: bool,
    /// Why some states were not found.
    pub states_cut_short: Option<Phrase>,
    /// Why the search for cycles did not finish, though every state was found.
    pub cycles_cut_short: Option<Phrase>,
    /// Some run was cut off by a panic or a failed assertion.
    pub met_failure: bool,
}

impl Coverage {
    /// For how long the code must go round a cycle before that is believed.
    pub fn confirming_moves(&self) -> usize {
        match (self.bare_wake_ups, self.folds_a_wait) {
            (Some(_), _) => 5_000_000,
            (None, true) => 30_000,
            (None, false) => 0,
        }
    }
}

/// What a property asks.
#[derive(Clone, Copy)]
pub(crate) struct Question {
    pub property: &'static str,
    /// An endless run can violate it.
    pub is_liveness: bool,
    /// It asks only that certain states exist.
    pub asks_only_reachability: bool,
}

impl Question {
    pub fn about(instance: &Instance, property: &'static str) -> Self {
        let is_built_in_liveness = property == NO_STARVATION || property == ENDS;
        Self {
            property,
            is_liveness: is_built_in_liveness || instance.has_rule(property, Rule::NotForever),
            asks_only_reachability: instance.asks_only_reachability(property),
        }
    }
}

/// What the search found about one property.
pub(crate) struct Evidence {
    pub question: Question,
    /// What came of running a violation on the machine, if the search found one.
    pub counterexample: Option<Result<Trace>>,
    /// One of its `reachable` conditions was true in no state that was found.
    pub has_unreached_goal: bool,
    /// Why one of its checks may have missed a local state.
    pub skipped_state: Option<Phrase>,
}

/// The verdict on one property. An error means that the model can have none.
pub(crate) fn judge(coverage: &Coverage, mut evidence: Evidence) -> Result<Check> {
    let question = evidence.question;
    let mut check =
        Check::new(question.property, Verdict::Incomplete, coverage.engine, scope(coverage));
    check.ignores_orderings = coverage.orderings_may_matter;
    for assumption in assumptions(coverage, question) {
        check.assume(assumption);
    }
    if let Some(counterexample) = evidence.counterexample.take() {
        accept_counterexample(&mut check, coverage, counterexample)?;
        return Ok(check);
    }
    match earn_pass(coverage, &evidence) {
        Ok(pass) => check.verdict = pass,
        Err(Objection::Gap(reason)) => check.set_reason(reason),
        Err(Objection::Unreachable) => {
            check.verdict = Verdict::Violated;
            check.set_reason(phrase!("no state makes it true"));
        }
    }
    Ok(check)
}

/// Why a property does not pass, though it has no counterexample.
enum Objection {
    /// The search left out something that could decide it.
    Gap(Phrase),
    /// It asks for a state, and there is none.
    Unreachable,
}

/// The only way to `holds` or `holds-within-bound`.
fn earn_pass(coverage: &Coverage, evidence: &Evidence) -> Result<Verdict, Objection> {
    let is_folded = coverage.bare_wake_ups.is_some();
    // A state that was found exists, whatever else the search left out.
    let is_shown = evidence.question.asks_only_reachability && !evidence.has_unreached_goal;
    if !is_shown && let Some(gap) = gap(coverage, evidence) {
        return Err(Objection::Gap(gap));
    }
    if evidence.has_unreached_goal && is_folded {
        return Err(Objection::Gap(phrase!("it is not reached within the bound on bare waits")));
    }
    if evidence.has_unreached_goal {
        return Err(Objection::Unreachable);
    }
    let is_sequential_only = coverage.orderings_may_matter && !is_shown;
    Ok(if coverage.is_bounded || is_folded && !is_shown || is_sequential_only {
        Verdict::HoldsWithinBound
    } else {
        Verdict::Holds
    })
}

/// What the search left out that matters to this property.
fn gap(coverage: &Coverage, evidence: &Evidence) -> Option<Phrase> {
    if let Some(reason) = &coverage.states_cut_short {
        return Some(reason.clone());
    }
    if evidence.question.is_liveness
        && let Some(reason) = &coverage.cycles_cut_short
    {
        return Some(phrase!("{reason} while looking for cycles", reason));
    }
    if coverage.met_failure {
        return Some(phrase!("some runs end in a panic, and were not followed further"));
    }
    evidence.skipped_state.clone()
}

fn accept_counterexample(
    check: &mut Check,
    coverage: &Coverage,
    counterexample: Result<Trace>,
) -> Result<()> {
    match counterexample {
        Ok(trace) => {
            check.verdict = Verdict::Violated;
            check.counterexample = Some(trace);
        }
        Err(error) if error.kind() != ErrorKind::Mismatch => return Err(error),
        // The search guessed that a loop repeats, and the code has shown that it does not.
        Err(_) if coverage.folds_a_wait => check.set_reason(phrase!(
            "a loop around a bare wait remembers its rounds; make each round a step"
        )),
        Err(error) => {
            return Err(hidden_state(&format!("a counterexample did not replay ({error})")));
        }
    }
    Ok(())
}

fn scope(coverage: &Coverage) -> Phrase {
    let subject = &coverage.subject;
    let scope = match coverage.orderings_may_matter {
        true => phrase!("{subject}, every schedule with all atomics taken as SeqCst", subject),
        false => phrase!("{subject}, every schedule", subject),
    };
    match coverage.bare_wake_ups {
        None => scope,
        Some(count) => phrase!(
            "{scope}; a loop around a bare wait remembers its rounds, and is followed exactly for {count} \
             wake-ups",
            scope,
            count,
        ),
    }
}

fn assumptions(coverage: &Coverage, question: Question) -> Vec<Phrase> {
    let mut assumed =
        vec![phrase!("sequential consistency"), phrase!("no state outside the primitives")];
    if coverage.folds_a_wait && coverage.bare_wake_ups.is_none() {
        assumed.push(phrase!("that a wait loop which shows no memory of its rounds has none"));
    }
    if !coverage.spurious_wake_ups {
        assumed.push(phrase!("no spurious wake-ups"));
    } else if question.is_liveness {
        assumed.push(phrase!("finitely many spurious wake-ups"));
    }
    if coverage.has_timed_wait {
        assumed
            .push(phrase!("that a time-out may stand in for a lost wake-up (try --no-timeouts)"));
    }
    if question.is_liveness {
        assumed.push(coverage.fairness.phrase());
        if coverage.has_timed_wait && coverage.fairness == Fairness::Weak {
            assumed.push(phrase!("that a time-out leaves time for others to take its mutex"));
        }
    }
    assumed
}

#[cfg(test)]
mod tests {
    use super::*;
    use riffle_base::Error;

    const SAFETY: Question =
        Question { property: "safe", is_liveness: false, asks_only_reachability: false };
    const LIVENESS: Question = Question { is_liveness: true, ..SAFETY };
    const REACHABILITY: Question = Question { asks_only_reachability: true, ..SAFETY };

    fn whole() -> Coverage {
        Coverage {
            engine: "test",
            subject: "a model".into(),
            is_bounded: false,
            bare_wake_ups: None,
            folds_a_wait: false,
            orderings_may_matter: false,
            fairness: Fairness::Weak,
            spurious_wake_ups: true,
            has_timed_wait: false,
            states_cut_short: None,
            cycles_cut_short: None,
            met_failure: false,
        }
    }

    fn nothing_against(question: Question) -> Evidence {
        Evidence { question, counterexample: None, has_unreached_goal: false, skipped_state: None }
    }

    fn unreached() -> Evidence {
        Evidence { has_unreached_goal: true, ..nothing_against(REACHABILITY) }
    }

    fn not_replayed() -> Evidence {
        let mismatch = Error::new(ErrorKind::Mismatch, "it went elsewhere");
        Evidence { counterexample: Some(Err(mismatch)), ..nothing_against(SAFETY) }
    }

    /// The verdict and its reason, as they are printed.
    fn said(coverage: &Coverage, evidence: Evidence) -> String {
        let check = judge(coverage, evidence).unwrap();
        match check.reason {
            Some(reason) => format!("{}: {reason}", check.verdict),
            None => check.verdict.to_string(),
        }
    }

    #[test]
    fn only_a_whole_search_without_a_bound_holds() {
        assert_eq!(said(&whole(), nothing_against(LIVENESS)), "holds");
        let bounded = Coverage { is_bounded: true, ..whole() };
        let folded = Coverage { bare_wake_ups: Some(3), ..whole() };
        let weak = Coverage { orderings_may_matter: true, ..whole() };
        for coverage in [bounded, folded, weak] {
            assert_eq!(said(&coverage, nothing_against(SAFETY)), "holds-within-bound");
        }
    }

    #[test]
    fn each_gap_is_the_reason_for_incomplete() {
        let stopped = Coverage { states_cut_short: Some("no time".into()), ..whole() };
        assert_eq!(said(&stopped, nothing_against(SAFETY)), "incomplete: no time");
        let failed = Coverage { met_failure: true, ..whole() };
        assert!(said(&failed, nothing_against(SAFETY)).starts_with("incomplete: some runs end"));
        let skipped = Evidence { skipped_state: Some("unseen".into()), ..nothing_against(SAFETY) };
        assert_eq!(said(&whole(), skipped), "incomplete: unseen");
    }

    #[test]
    fn a_search_for_cycles_that_is_cut_short_spares_safety() {
        let coverage = Coverage { cycles_cut_short: Some("no time".into()), ..whole() };
        assert_eq!(said(&coverage, nothing_against(SAFETY)), "holds");
        assert_eq!(
            said(&coverage, nothing_against(LIVENESS)),
            "incomplete: no time while looking for cycles"
        );
    }

    #[test]
    fn a_goal_is_shown_by_any_search_but_refuted_only_by_a_whole_one() {
        let stopped = Coverage { states_cut_short: Some("no time".into()), ..whole() };
        assert_eq!(said(&stopped, nothing_against(REACHABILITY)), "holds");
        assert_eq!(said(&stopped, unreached()), "incomplete: no time");
        assert_eq!(said(&whole(), unreached()), "violated: no state makes it true");
        let folded = Coverage { bare_wake_ups: Some(3), ..whole() };
        assert!(said(&folded, unreached()).starts_with("incomplete: it is not reached within"));
    }

    #[test]
    fn a_counterexample_that_the_code_does_not_make_is_no_violation() {
        let refusal = judge(&whole(), not_replayed()).unwrap_err();
        assert!(refusal.to_string().contains("did not replay (it went elsewhere)"));
        let folded = Coverage { folds_a_wait: true, ..whole() };
        assert!(said(&folded, not_replayed()).starts_with("incomplete: a loop around a bare wait"));
    }

    #[test]
    fn fairness_is_assumed_only_for_liveness() {
        let assumed = |question| judge(&whole(), nothing_against(question)).unwrap().assumptions;
        assert_eq!(assumed(SAFETY), ["sequential consistency", "no state outside the primitives"]);
        assert_eq!(assumed(LIVENESS)[2..], ["finitely many spurious wake-ups", "weak fairness"]);
    }
}
