//! All the checks of one search.

use super::{Check, Story, Trace, Verdict};
use crate::phrase::{Catalogue, English, Phrase, phrase};
use std::any::Any;
use std::fmt;

/// What a run of a model has come to, whatever its type.
pub trait Outcome: fmt::Debug + Send {
    fn data(&self) -> &dyn Any;
}

/// Everything that a search found. Its `Display` is the text of `verify --verbose`.
#[derive(Debug, Default)]
#[must_use = "look at the verdict, or call assert_holds"]
#[non_exhaustive]
pub struct Findings {
    /// One for each property and engine.
    pub checks: Vec<Check>,
    outcomes: Vec<Box<dyn Outcome>>,
}

impl Findings {
    #[doc(hidden)]
    pub fn new(checks: Vec<Check>) -> Self {
        Self { checks, outcomes: Vec::new() }
    }

    #[doc(hidden)]
    pub fn with_outcomes(
        mut self,
        outcomes: impl IntoIterator<Item = impl Outcome + 'static>,
    ) -> Self {
        self.outcomes.extend(outcomes.into_iter().map(|outcome| Box::new(outcome) as _));
        self
    }

    /// The worst verdict. It is `Holds` only if every property has a check without a bound.
    pub fn verdict(&self) -> Verdict {
        let any = |verdict| self.checks.iter().any(|check| check.verdict == verdict);
        let is_proved = |check: &Check| {
            self.checks
                .iter()
                .any(|other| other.property == check.property && other.verdict == Verdict::Holds)
        };
        if any(Verdict::Violated) {
            Verdict::Violated
        } else if any(Verdict::Incomplete) || self.checks.is_empty() {
            Verdict::Incomplete
        } else if self.checks.iter().all(is_proved) {
            Verdict::Holds
        } else {
            Verdict::HoldsWithinBound
        }
    }

    /// The first check of `property`.
    pub fn check(&self, property: &str) -> Option<&Check> {
        self.checks.iter().find(|check| check.property == property)
    }

    /// The shortest counterexample of any check.
    pub fn counterexample(&self) -> Option<&Trace> {
        let traces = self.checks.iter().filter_map(|check| check.counterexample.as_ref());
        traces.min_by_key(|trace| trace.events().len())
    }

    /// The different values of `System::outcome` that were seen.
    ///
    /// # Panics
    /// If `T` is not their type.
    pub fn outcomes<T: Clone + 'static>(&self) -> Vec<T> {
        let typed = self.outcomes.iter().map(|outcome| outcome.data().downcast_ref::<T>());
        typed.map(|value| value.expect("the outcome has another type").clone()).collect()
    }

    /// Panics, with the story of what went wrong, unless everything holds without a bound.
    #[track_caller]
    pub fn assert_holds(&self) {
        assert!(self.verdict() == Verdict::Holds, "\n{self}\n");
    }

    /// Like [`assert_holds`](Self::assert_holds), but content with a stated bound.
    #[track_caller]
    pub fn assert_holds_within_bound(&self) {
        assert!(matches!(self.verdict(), Verdict::Holds | Verdict::HoldsWithinBound), "\n{self}\n");
    }

    /// The checks, in groups that one search has made.
    #[doc(hidden)]
    pub fn searches(&self) -> impl Iterator<Item = &[Check]> {
        self.checks
            .chunk_by(|one, other| one.scope == other.scope && one.effort() == other.effort())
    }

    /// Writes the checks and the story, with `paint` for the verdicts.
    #[doc(hidden)]
    pub fn render(&self, language: &dyn Catalogue, paint: &dyn Fn(Verdict) -> String) -> String {
        let say = |phrase: Phrase| phrase.said_in(language);
        let width = self.checks.iter().map(|check| check.property.len()).max().unwrap_or(0);
        let mut text = String::new();
        for search in self.searches() {
            let scope = say(search[0].wording().scope);
            text += &format!("{scope}\n  [{}]\n", say(search[0].effort()));
            let mut assumed = Vec::new();
            for check in search {
                let wording = check.wording();
                text += &format!("  {:width$}  {}", check.property, paint(check.verdict));
                if let Some(reason) = wording.reason {
                    text += &format!(": {}", say(reason));
                }
                text.push('\n');
                for assumption in wording.assumptions {
                    if !assumed.contains(&assumption) {
                        assumed.push(assumption);
                    }
                }
            }
            if !assumed.is_empty() {
                let assumptions = Phrase::all_of(assumed);
                text += &format!("  {}\n", say(phrase!("assuming {assumptions}", assumptions)));
            }
            text.push('\n');
        }
        if let Some(trace) = self.counterexample() {
            text += &format!("{}\n\n", Story { language, ..Story::of(trace) }.abridged());
        }
        text + &say(phrase!("verdict: {verdict}", verdict = paint(self.verdict())))
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&English, &|verdict| verdict.to_string()))
    }
}
