//! What a search of a model's executions shows about each property.

use super::condvars::{MOST_SPURIOUS_WAKE_UPS, MOST_TIME_OUTS};
use super::judge::Tally;
use super::loops::WRITING_ROUNDS;
use super::{C11, ENGINE};
use crate::model::Model;
use crate::results::judgement::Question;
use crate::runtime::{Instance, Rule};
use riffle_base::phrase::{Phrase, phrase, plural};
use riffle_base::results::{Check, Fairness, Verdict};

pub(super) struct Searched<'a> {
    pub options: &'a C11,
    pub model: &'a Model,
    pub instance: &'a Instance,
    pub tally: &'a Tally,
    /// The limit that cut the search short.
    pub stopped: Option<Phrase>,
}

impl Searched<'_> {
    pub fn check(&self, property: &'static str) -> Check {
        let question = Question::about(self.instance, property);
        let mut check = Check::new(property, Verdict::Incomplete, ENGINE, self.scope());
        check.executions = Some(self.tally.executions);
        for assumption in self.assumptions(question) {
            check.assume(assumption);
        }
        let has_unreached_goal = self.has_unreached_goal(property);
        let is_bounded = !self.bounds().is_empty();
        // A state that was found exists, whatever else the search left out.
        let is_shown = question.asks_only_reachability && !has_unreached_goal;
        if let Some(trace) = self.tally.violations.get(property) {
            check.verdict = Verdict::Violated;
            check.counterexample = Some(trace.clone());
        } else if let Some(gap) = self.gap(question).filter(|_| !is_shown) {
            check.set_reason(gap);
        } else if has_unreached_goal && is_bounded {
            check.set_reason(phrase!("it is not reached within the bounds"));
        } else if has_unreached_goal {
            check.verdict = Verdict::Violated;
            check.set_reason(phrase!("no state makes it true"));
        } else if is_bounded || self.model.bounded {
            check.verdict = Verdict::HoldsWithinBound;
        } else {
            check.verdict = Verdict::Holds;
        }
        check
    }

    fn has_unreached_goal(&self, property: &str) -> bool {
        self.instance.conditions.iter().enumerate().any(|(index, condition)| {
            condition.property == property
                && condition.rule == Rule::Sometime
                && !self.tally.reached.contains(&index)
        })
    }

    /// What the search left out that matters to this property.
    fn gap(&self, question: Question) -> Option<Phrase> {
        if let Some(&found) = self.tally.violations.keys().next() {
            return Some(phrase!("the search stopped when {found} failed", found));
        }
        if self.stopped.is_some() {
            return self.stopped.clone();
        }
        if question.is_liveness && self.tally.is_cut_off {
            return Some(phrase!("only the explorer can judge runs that go on beyond the bound"));
        }
        self.tally.missed_states.get(question.property).cloned()
    }

    fn scope(&self) -> Phrase {
        let mut parts = vec![self.model.subject(), phrase!("every execution under weak memory")];
        parts.extend(self.bounds());
        Phrase::joined(parts, ", ")
    }

    /// The bounds that the search met.
    fn bounds(&self) -> Vec<Phrase> {
        let Tally { bounds, .. } = self.tally;
        let mut met = Vec::new();
        if let Some(steps) = self.options.steps.filter(|_| self.tally.is_cut_off) {
            met.push(plural!(
                steps,
                "{count} step of each process",
                "{count} steps of each process"
            ));
        }
        if bounds.spurious_wake_ups {
            met.push(plural!(
                MOST_SPURIOUS_WAKE_UPS,
                "{count} spurious end of a bare wait for each process",
                "{count} spurious ends of a bare wait for each process"
            ));
        }
        // Only a `try_lock` can notice that a waiter has woken, looked and waited again.
        if self.tally.tries_locks && self.tally.has_redundant_wake_ups {
            met.push(phrase!("no run beyond a spurious wake-up that waits again"));
        }
        if bounds.time_outs {
            met.push(plural!(
                MOST_TIME_OUTS,
                "{count} early time-out for each process",
                "{count} early time-outs for each process"
            ));
        }
        if bounds.writing_loops {
            met.push(plural!(
                WRITING_ROUNDS,
                "{count} round of a spin loop that locks or writes",
                "{count} rounds of a spin loop that locks or writes"
            ));
        }
        met
    }

    fn assumptions(&self, question: Question) -> Vec<Phrase> {
        let mut assumed =
            vec![phrase!("no load buffering"), phrase!("no state outside the primitives")];
        if !self.options.spurious_wake_ups {
            assumed.push(phrase!("no spurious wake-ups"));
        } else if question.is_liveness {
            assumed.push(phrase!("finitely many spurious wake-ups"));
        }
        if question.is_liveness && self.tally.spins {
            assumed.push(Fairness::Weak.phrase());
            assumed.push(phrase!("that a spinning process sees each store in the end"));
        }
        assumed
    }
}
