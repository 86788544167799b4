//! What the rounds of a search have found, and the verdicts that follow from it.

use super::ENGINE;
use crate::learn::automata::Automata;
use crate::learn::options::SearchOptions;
use crate::machine::Witness;
use crate::model::Model;
use crate::results::Move;
use crate::results::judgement::{Coverage, Evidence, Question, judge};
use crate::runtime::{Id, Instance, Rule, Value};
use indexmap::IndexSet;
use num_bigint::BigUint;
use riffle_base::phrase::Phrase;
use riffle_base::property;
use riffle_base::results::{Findings, Trace};
use riffle_base::{Error, Result};
use std::collections::{BTreeMap, BTreeSet};

/// The moves of a violation.
struct Counterexample {
    stem: Vec<Move>,
    /// What then repeats for ever.
    lap: Option<Vec<Move>>,
}

pub(super) struct Record<'a> {
    model: &'a Model,
    pub options: &'a SearchOptions,
    properties: Vec<&'static str>,
    counterexamples: BTreeMap<&'static str, Counterexample>,
    /// The `reachable` conditions that some state made true, by index.
    pub goals_reached: BTreeSet<usize>,
    pub outcomes: IndexSet<Value>,
    /// Some run was cut off by a panic.
    pub met_failure: bool,
    /// For each process, whether some check has read its local state before the end.
    pub local_is_read: Vec<bool>,
    /// The same, by property.
    locals_read: BTreeMap<&'static str, BTreeSet<Id>>,
    pub states: BigUint,
    /// `None` if they were not counted, or do not fit.
    pub transitions: Option<u64>,
    /// Every reachable state has been found and judged.
    pub has_all_states: bool,
    pub has_all_cycles: bool,
    /// Why one of those two is false.
    pub stop: Option<Error>,
}

impl<'a> Record<'a> {
    pub fn new(model: &'a Model, options: &'a SearchOptions, automata: &Automata) -> Result<Self> {
        Ok(Self {
            model,
            options,
            properties: property::select(automata.instance.properties(), options.only.as_deref())?,
            counterexamples: BTreeMap::new(),
            goals_reached: BTreeSet::new(),
            outcomes: IndexSet::new(),
            met_failure: false,
            local_is_read: vec![false; automata.processes.len()],
            locals_read: BTreeMap::new(),
            states: BigUint::from(1u8),
            transitions: Some(0),
            has_all_states: false,
            has_all_cycles: false,
            stop: None,
        })
    }

    /// Whether `property` is asked for, and has no counterexample yet.
    pub fn is_open(&self, property: &str) -> bool {
        self.properties.contains(&property) && !self.counterexamples.contains_key(property)
    }

    pub fn has_violation(&self) -> bool {
        !self.counterexamples.is_empty()
    }

    pub fn add_path(&mut self, property: &'static str, moves: &[Move]) {
        if self.is_open(property) {
            self.counterexamples
                .insert(property, Counterexample { stem: moves.to_vec(), lap: None });
        }
    }

    pub fn add_lasso(&mut self, property: &'static str, stem: &[Move], lap: &[Move]) {
        let lasso = Counterexample { stem: stem.to_vec(), lap: Some(lap.to_vec()) };
        self.counterexamples.insert(property, lasso);
    }

    pub fn note_local_read(&mut self, property: &'static str, process: Id) {
        self.local_is_read[process] = true;
        self.locals_read.entry(property).or_default().insert(process);
    }

    pub fn into_findings(self, automata: &Automata) -> Result<Findings> {
        let states = u64::try_from(&self.states).unwrap_or(u64::MAX);
        let states = self.has_all_states.then_some(states);
        let mut coverage = self.options.coverage(ENGINE, self.model, automata, states)?;
        coverage.met_failure = self.met_failure;
        let stop = || self.stop.as_ref().expect("a search that is not complete was stopped");
        coverage.states_cut_short = match self.has_all_states {
            true => None,
            false if self.has_violation() => Some(stop().phrase()),
            false => Some(automata.explain_stop(stop())),
        };
        coverage.cycles_cut_short = (!self.has_all_cycles).then(|| stop().phrase());

        let instance = &automata.instance;
        let mut checks = Vec::new();
        for &property in &self.properties {
            let evidence = Evidence {
                question: Question::about(instance, property),
                counterexample: self.trace(property, &coverage),
                has_unreached_goal: self.has_unreached_goal(instance, property),
                skipped_state: self.skipped_state(instance, property),
            };
            let mut check = judge(&coverage, evidence)?;
            check.set_states(&self.states);
            check.transitions = self.transitions;
            checks.push(check);
        }
        automata.bare_waits.settle(&checks);
        Ok(Findings::new(checks).with_outcomes(self.outcomes))
    }

    /// Runs the violation of `property` on the machine, if one was found.
    fn trace(&self, property: &str, coverage: &Coverage) -> Option<Result<Trace>> {
        let Counterexample { stem, lap } = self.counterexamples.get(property)?;
        let witness = Witness { model: self.model, engine: ENGINE, property };
        Some(match lap {
            None => witness.path(stem),
            Some(lap) => {
                witness.lasso(stem, lap, self.options.fairness, coverage.confirming_moves())
            }
        })
    }

    fn has_unreached_goal(&self, instance: &Instance, property: &str) -> bool {
        instance.conditions.iter().enumerate().any(|(index, condition)| {
            let is_goal = condition.property == property && condition.rule == Rule::Sometime;
            is_goal && !self.goals_reached.contains(&index)
        })
    }

    /// Why a check of `property` may have missed a local state, if it may.
    fn skipped_state(&self, instance: &Instance, property: &str) -> Option<Phrase> {
        let mut processes = self.locals_read.get(property)?.iter();
        Some(processes.find_map(|&process| instance.processes[process].skipped_state())?.into())
    }
}
