//! What `verify` finds: in the correct code, and in each planted fault.

use super::command;
use crate::app::inquiry::Inquiry;
use crate::app::language::Language;
use indexmap::IndexSet;
use riffle_base::Flags;
use riffle_base::Result;
use riffle_base::phrase::Phrase;
use riffle_base::results::{Check, Findings, Remark, Trace, Verdict};
use riffle_model::Explorer;
use riffle_model::Recipe;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Clone, Serialize)]
pub(in crate::app::report) struct Proof {
    pub model: String,
    command: String,
    pub verdict: Verdict,
    properties: Vec<String>,
    pub searches: Vec<Search>,
    pub faults: Vec<Fault>,
}

/// The checks that one engine made together.
#[derive(Clone, Serialize)]
pub(in crate::app::report) struct Search {
    pub engine: String,
    pub scope: String,
    pub assumptions: Vec<String>,
    pub states: Option<u64>,
    pub transitions: Option<u64>,
    pub executions: Option<u64>,
    pub verdicts: BTreeMap<String, Verdict>,
    #[serde(skip)]
    scope_phrase: Phrase,
    #[serde(skip)]
    assumption_phrases: IndexSet<Phrase>,
}

#[derive(Clone, Serialize)]
pub(in crate::app::report) struct Fault {
    pub name: &'static str,
    about: &'static str,
    pub command: String,
    /// It draws the counterexample, given `--out`.
    pub graph_command: String,
    pub violated: Vec<String>,
    pub story: Option<Story>,
}

/// A counterexample, without its source lines.
#[derive(Clone, Serialize)]
pub(in crate::app::report) struct Story {
    pub property: String,
    pub operations: usize,
    pub has_cycle: bool,
    explanation: Vec<String>,
    #[serde(skip)]
    pub trace: Trace,
}

impl Proof {
    /// `option` is what its command needs to name the strategy.
    pub(super) fn of(recipe: &Recipe, findings: &Findings, option: &str) -> Self {
        Self {
            model: recipe.name().to_owned(),
            command: format!("riffle verify {} --verbose{option}", recipe.name()),
            verdict: findings.verdict(),
            properties: distinct(findings.checks.iter().map(|check| &check.property)),
            searches: findings.searches().map(Search::of).collect(),
            faults: Vec::new(),
        }
    }

    /// Plants each of the recipe's faults in the model of `flags`.
    pub(super) fn with_faults(self, recipe: &Recipe, flags: &Flags) -> Result<Self> {
        let planted = recipe.faults.iter().map(|it| Fault::plant(recipe, flags, it.name, it.about));
        Ok(Self { faults: planted.collect::<Result<_>>()?, ..self })
    }

    pub(super) fn catches_every_fault(&self) -> bool {
        self.faults.iter().all(|fault| fault.story.is_some())
    }

    /// A copy with its scopes, assumptions and explanations in `language`.
    pub fn said_in(&self, language: Language) -> Self {
        let mut proof = self.clone();
        for search in &mut proof.searches {
            search.scope = language.say(&search.scope_phrase);
            search.assumptions = said(&search.assumption_phrases, language);
        }
        for story in proof.faults.iter_mut().filter_map(|fault| fault.story.as_mut()) {
            story.explanation = explanation(&story.trace, language);
        }
        proof
    }
}

pub(super) fn verify(recipe: &Recipe, flags: &Flags, only: Option<&str>) -> Result<Findings> {
    let explorer = Explorer::new().jobs(1);
    let only = only.map(str::to_owned);
    let inquiry = Inquiry { explorer, only, ..Inquiry::default() };
    match recipe.name() {
        "quadra" => Ok(crate::app::quadra::proof::prove(flags, &inquiry)?.findings),
        _ => inquiry.run(&recipe.model(flags)?),
    }
}

fn distinct<'a>(texts: impl Iterator<Item = &'a String>) -> Vec<String> {
    texts.collect::<IndexSet<_>>().into_iter().cloned().collect()
}

fn said(phrases: &IndexSet<Phrase>, language: Language) -> Vec<String> {
    phrases.iter().map(|phrase| language.say(phrase)).collect()
}

impl Search {
    fn of(checks: &[Check]) -> Self {
        let Check { engine, scope, states, transitions, executions, .. } = checks[0].clone();
        let assumed = checks.iter().flat_map(|check| check.wording().assumptions);
        let assumption_phrases = assumed.collect();
        Self {
            engine,
            scope,
            assumptions: said(&assumption_phrases, Language::English),
            states,
            transitions,
            executions,
            verdicts: checks.iter().map(|check| (check.property.clone(), check.verdict)).collect(),
            scope_phrase: checks[0].wording().scope,
            assumption_phrases,
        }
    }
}

impl Fault {
    fn plant(
        recipe: &Recipe,
        flags: &Flags,
        name: &'static str,
        about: &'static str,
    ) -> Result<Self> {
        let flags = flags.clone().with("fault", name);
        let findings = verify(recipe, &flags, None)?;
        let violated = findings.checks.iter().filter(|check| check.verdict == Verdict::Violated);
        Ok(Self {
            name,
            about,
            command: command(&format!("verify {}", recipe.name()), &flags),
            graph_command: command(&format!("graph {}", recipe.name()), &flags)
                + " --counterexample",
            violated: violated.map(|check| check.property.clone()).collect(),
            story: findings.counterexample().map(Story::of),
        })
    }
}

impl Story {
    fn of(trace: &Trace) -> Self {
        Self {
            property: trace.violates().unwrap_or_default().to_owned(),
            operations: trace.events().len(),
            has_cycle: trace.cycle_start().is_some(),
            explanation: explanation(trace, Language::English),
            trace: trace.clone(),
        }
    }
}

/// A panic's message is left out: it is in English alone, and names a line of the source.
fn explanation(trace: &Trace, language: Language) -> Vec<String> {
    let remarks = trace.ending.remarks().iter();
    let remarks = remarks.filter(|remark| !matches!(remark, Remark::Fails { .. }));
    remarks.map(|remark| language.say(&remark.phrase())).collect()
}
