//! Judges one turn of a cycle: whether it closes, is fair, and violates its property.

use super::Machine;
use super::drive::{Chooser, Script};
use super::judge::Snapshot;
use crate::results::Move;
use crate::runtime::{Id, Rule};
use riffle_base::property::{ENDS, NO_STARVATION};
use riffle_base::results::Fairness;
use riffle_base::{Error, ErrorKind, Result};

/// What one turn of a cycle has done so far.
pub(super) struct Lap {
    start: Snapshot,
    processes: Vec<Part>,
    /// For each condition, whether it is a `not_forever` that has been true in every state.
    stayed_true: Vec<bool>,
    has_spurious_wake_up: bool,
}

/// The part that one process has played in a lap.
struct Part {
    progress_before: u64,
    has_moved: bool,
    was_enabled: bool,
    was_disabled: bool,
}

impl Part {
    fn is_treated_fairly(&self, fairness: Fairness) -> bool {
        match fairness {
            Fairness::None => true,
            Fairness::Weak => self.has_moved || self.was_disabled,
            Fairness::Strong => self.has_moved || !self.was_enabled,
        }
    }
}

impl Lap {
    pub fn start(machine: &Machine) -> Self {
        let processes = machine.processes.iter().map(|state| Part {
            progress_before: state.runner.progress(),
            has_moved: false,
            was_enabled: false,
            was_disabled: false,
        });
        let conditions = machine.instance.conditions.iter();
        Self {
            start: machine.snapshot(),
            processes: processes.collect(),
            stayed_true: conditions.map(|condition| condition.rule == Rule::NotForever).collect(),
            has_spurious_wake_up: false,
        }
    }

    /// Call this before each move of the cycle.
    pub fn observe(&mut self, machine: &Machine, step: Move) -> Result<()> {
        self.has_spurious_wake_up |= machine.is_spurious(step);
        self.processes[step.process as Id].has_moved = true;
        for (process, part) in self.processes.iter_mut().enumerate() {
            part.was_enabled |= machine.is_enabled(process);
            part.was_disabled |= !machine.is_enabled(process);
        }
        for (stayed, condition) in self.stayed_true.iter_mut().zip(&machine.instance.conditions) {
            *stayed = *stayed && machine.instance.is_true(condition)?;
        }
        Ok(())
    }

    /// The processes that have not ended, and have made no progress in the lap.
    pub fn starved(&self, machine: &Machine) -> Vec<Id> {
        let starves = |&process: &Id| {
            let progress = machine.processes[process].runner.progress();
            progress == self.processes[process].progress_before && !machine.is_done(process)
        };
        (0..self.processes.len()).filter(starves).collect()
    }

    pub fn has_moved(&self, process: Id) -> bool {
        self.processes[process].has_moved
    }

    /// Fails unless the lap, now over, is a counterexample to `property`.
    pub fn confirm(&self, machine: &Machine, property: &str, fairness: Fairness) -> Result<()> {
        let is_empty = !self.processes.iter().any(|part| part.has_moved);
        if is_empty || machine.snapshot() != self.start {
            return Err(Error::new(
                ErrorKind::Mismatch,
                "the cycle does not come back to its start",
            ));
        }
        self.confirm_harm(machine, property, fairness)
    }

    /// Like [`confirm`](Self::confirm), but leaves it to the caller to show that the lap repeats.
    pub fn confirm_harm(
        &self,
        machine: &Machine,
        property: &str,
        fairness: Fairness,
    ) -> Result<()> {
        // Spurious wake-ups are assumed to stop some time, so no endless run may need them.
        let is_fair = !self.has_spurious_wake_up
            && self.processes.iter().all(|part| part.is_treated_fairly(fairness));
        let objection = if !is_fair {
            "the cycle is not fair"
        } else if !self.violates(machine, property) {
            "the cycle does not violate the property"
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Mismatch, objection))
    }

    fn violates(&self, machine: &Machine, property: &str) -> bool {
        match property {
            ENDS => true,
            NO_STARVATION => !self.starved(machine).is_empty(),
            _ => {
                let mut conditions = machine.instance.conditions.iter().zip(&self.stayed_true);
                conditions.any(|(condition, &stayed)| stayed && condition.property == property)
            }
        }
    }
}

/// Makes the moves of a script as a lap.
pub(super) struct Observing<'a> {
    pub script: Script<'a>,
    pub lap: Lap,
}

impl Chooser for Observing<'_> {
    fn choose(&mut self, machine: &Machine) -> Result<Option<Move>> {
        let Some(step) = self.script.choose(machine)? else { return Ok(None) };
        self.lap.observe(machine, step)?;
        Ok(Some(step))
    }
}
