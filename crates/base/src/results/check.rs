//! One property's verdict, with what it covers.

use super::{Trace, Verdict};
use crate::phrase::{Phrase, plural};
use serde::Serialize;

/// One property, judged by one engine.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// Such as `no-deadlock`.
    pub property: String,
    /// The answer.
    pub verdict: Verdict,
    /// Such as `explore` or `loom`.
    pub engine: String,
    /// What was covered, with any bound.
    pub scope: String,
    /// What the verdict takes for granted.
    pub assumptions: Vec<String>,
    /// The states that were found, if their number fits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub states: Option<u64>,
    /// The same number in decimal digits, however large it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub states_exact: Option<String>,
    /// The transitions from those states, if their number fits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transitions: Option<u64>,
    /// The runs that were made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executions: Option<u64>,
    /// Why the check is incomplete, or violated without a counterexample.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// A run that violates the property.
    #[serde(skip)]
    pub counterexample: Option<Trace>,
    /// The engine took all atomics as `SeqCst`, and the model's weaker orderings may matter.
    #[doc(hidden)]
    #[serde(skip)]
    pub ignores_orderings: bool,
    #[serde(skip)]
    wording: Wording,
}

/// The text fields of a [`Check`] before they were put into English.
#[derive(Clone, Debug, Default)]
pub struct Wording {
    pub scope: Phrase,
    pub assumptions: Vec<Phrase>,
    pub reason: Option<Phrase>,
}

impl Check {
    #[doc(hidden)]
    pub fn new(property: &str, verdict: Verdict, engine: &str, scope: impl Into<Phrase>) -> Self {
        let scope = scope.into();
        Self {
            property: property.to_owned(),
            verdict,
            engine: engine.to_owned(),
            scope: scope.to_string(),
            assumptions: Vec::new(),
            states: None,
            states_exact: None,
            transitions: None,
            executions: None,
            reason: None,
            counterexample: None,
            ignores_orderings: false,
            wording: Wording { scope, ..Wording::default() },
        }
    }

    /// What to show in another language. The setters below keep it in step with the fields.
    /// Those are public, and a text that was written there directly is given as it stands.
    #[doc(hidden)]
    pub fn wording(&self) -> Wording {
        let Wording { scope, assumptions, reason } = &self.wording;
        let phrase_of = |text: &String| {
            let mut known = assumptions.iter().chain([scope]).chain(reason);
            known.find(|phrase| phrase.to_string() == *text).map_or(text.into(), Phrase::clone)
        };
        Wording {
            scope: phrase_of(&self.scope),
            assumptions: self.assumptions.iter().map(phrase_of).collect(),
            reason: self.reason.as_ref().map(phrase_of),
        }
    }

    #[doc(hidden)]
    pub fn set_scope(&mut self, scope: Phrase) {
        self.scope = scope.to_string();
        self.wording.scope = scope;
    }

    #[doc(hidden)]
    pub fn assume(&mut self, assumption: Phrase) {
        self.assumptions.push(assumption.to_string());
        self.wording.assumptions.push(assumption);
    }

    #[doc(hidden)]
    pub fn set_reason(&mut self, reason: Phrase) {
        self.reason = Some(reason.to_string());
        self.wording.reason = Some(reason);
    }

    #[doc(hidden)]
    pub fn set_states(&mut self, states: impl std::fmt::Display) {
        let digits = states.to_string();
        self.states = digits.parse().ok();
        self.states_exact = Some(digits);
    }

    /// Says that there is no answer, and why.
    #[doc(hidden)]
    pub fn set_incomplete(&mut self, reason: Phrase) {
        self.verdict = Verdict::Incomplete;
        self.set_reason(reason);
    }

    /// The engine and the amount of its work, as in "explore, 80 states, 212 transitions".
    #[doc(hidden)]
    pub fn effort(&self) -> Phrase {
        let mut parts = vec![Phrase::from(&self.engine)];
        if let Some(states) = &self.states_exact {
            parts.push(plural!(states, "{count} state", "{count} states"));
        }
        if let Some(transitions) = self.transitions {
            parts.push(plural!(transitions, "{count} transition", "{count} transitions"));
        }
        if let Some(executions) = self.executions {
            parts.push(plural!(executions, "{count} execution", "{count} executions"));
        }
        Phrase::joined(parts, ", ")
    }
}
