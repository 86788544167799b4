//! What a user can ask of any engine that searches the automata.

use super::automata::Automata;
use super::routes::Rules;
use crate::model::Model;
use crate::results::judgement::Coverage;
use riffle_base::limits::{Limits, stopped};
use riffle_base::phrase::{phrase, plural};
use riffle_base::property;
use riffle_base::results::{Check, Fairness, Findings, Verdict};
use riffle_base::watchdog::STEP_PATIENCE;
use riffle_base::{Error, ErrorKind, Result};
use std::sync::Arc;
use std::time::Duration;

/// After a violation a search goes on for this many states, to decide the other properties too.
pub(crate) const STATES_AFTER_VIOLATION: usize = 300_000;

/// So many transitions in a row, with as many values of one thing, are the mark of a counter that
/// never stops. It is above what a `u16` can do.
pub(crate) const ENDLESS_COUNT: usize = 70_000;

/// How far a search has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The states stored so far. The symbolic engine counts them only now and then.
    pub states: u64,
    /// The nodes of the decision diagrams, if the symbolic engine is at work.
    pub nodes: Option<u64>,
    /// The memory of the whole program.
    pub memory_bytes: u64,
    /// Every state is known, and the search is now for fair cycles.
    pub seeking_cycles: bool,
}

pub(crate) type OnProgress = Arc<dyn Fn(&Progress) + Send + Sync>;

/// Is told how much work a search has done, by a count that is the same in every run. It may keep
/// the search waiting, or stop it with an error.
pub(crate) type Pace = Arc<dyn Fn(u64) -> Result<()> + Send + Sync>;

/// The builders of the engines explain each of these.
#[derive(Clone)]
pub struct SearchOptions {
    pub fairness: Fairness,
    pub only: Option<String>,
    pub reduces: bool,
    pub spurious_wake_ups: bool,
    pub step_patience: Duration,
    pub limits: Limits,
    pub on_progress: Option<OnProgress>,
    pub pace: Option<Pace>,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self {
            fairness: Fairness::Weak,
            only: None,
            reduces: true,
            spurious_wake_ups: true,
            step_patience: STEP_PATIENCE,
            limits: Limits::default(),
            on_progress: None,
            pace: None,
        }
    }
}

/// Fails if `states` are more than `most`.
pub(crate) fn check_state_limit(states: u64, most: u64) -> Result<()> {
    if states > most {
        return Err(stopped(plural!(
            most,
            "the limit of {count} state was reached",
            "the limit of {count} states was reached"
        )));
    }
    Ok(())
}

impl SearchOptions {
    /// Without fairness a process may stall anywhere, so no operation can be taken for granted.
    pub fn is_fair(&self) -> bool {
        self.fairness != Fairness::None
    }

    pub fn rules(&self) -> Rules {
        Rules {
            merges_sections: self.reduces,
            merges_choices: self.reduces && self.is_fair(),
            spurious_wake_ups: self.spurious_wake_ups,
        }
    }

    /// Fails if some state is only reached at such a `depth` that the states seem to have no end.
    pub fn check_for_endless_counter(&self, depth: usize, automata: &Automata) -> Result<()> {
        let is_endless = depth >= ENDLESS_COUNT && automata.most_values() >= ENDLESS_COUNT;
        if is_endless && self.limits.max_states.is_none() {
            return Err(stopped(phrase!(
                "the states seem to have no end (set a limit of states to go further)"
            )));
        }
        Ok(())
    }

    /// The findings of a search that a limit has ended inside the model's code. Any other error stays.
    pub fn findings_after(&self, stop: Error, engine: &str, model: &Model) -> Result<Findings> {
        if stop.kind() != ErrorKind::Stopped {
            return Err(stop);
        }
        let mut checks = Vec::new();
        for property in property::select(model.instance().properties(), self.only.as_deref())? {
            let mut check = Check::new(property, Verdict::Incomplete, engine, model.subject());
            check.set_reason(stop.phrase());
            checks.push(check);
        }
        Ok(Findings::new(checks))
    }

    /// What a search with these options covered, until the engine says how far it came. This puts
    /// the automata to their last tests. `states` is `None` unless the search found them all.
    pub fn coverage(
        &self,
        engine: &'static str,
        model: &Model,
        automata: &Automata,
        states: Option<u64>,
    ) -> Result<Coverage> {
        automata.audit(model)?;
        Ok(Coverage {
            orderings_may_matter: automata.orderings_may_matter(),
            engine,
            subject: model.subject(),
            is_bounded: model.bounded,
            folds_a_wait: automata.bare_waits.has_folds(),
            bare_wake_ups: automata.probe_bare_waits(model, states)?,
            fairness: self.fairness,
            spurious_wake_ups: self.spurious_wake_ups,
            has_timed_wait: automata.has_timed_wait,
            states_cut_short: Some(phrase!("the search did not run")),
            cycles_cut_short: None,
            met_failure: false,
        })
    }
}
