//! What a single state can decide: a failure, a deadlock, an invariant, a goal or a final check.

use super::Search;
use crate::engines::explicit::store::Address;
use crate::runtime::{Instance, Rule};
use riffle_base::Result;
use riffle_base::property::{ENDS, NO_DEADLOCK, NO_STARVATION};

/// What the search looks for in a condition.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    /// A state where an invariant is false.
    Falsify,
    /// A state where a `reachable` condition is true.
    Reach,
    /// A deadlock where a `not_forever` condition is true. The search for cycles will need its
    /// value in every state, so it is never closed.
    Persist,
}

impl Goal {
    /// The value that closes the condition in whatever state it has it.
    #[inline(always)]
    pub fn deciding_value(self) -> Option<bool> {
        match self {
            Goal::Falsify => Some(false),
            Goal::Reach => Some(true),
            Goal::Persist => None,
        }
    }
}

/// A condition that is evaluated in every state.
#[derive(Clone, Copy)]
pub(super) struct Monitor {
    /// Its index in the instance.
    pub condition: usize,
    pub goal: Goal,
}

impl Monitor {
    /// One for each condition of `properties`, other than the final checks.
    pub fn all(instance: &Instance, properties: &[&str]) -> Vec<Self> {
        let mut monitors = Vec::new();
        for (index, condition) in instance.conditions.iter().enumerate() {
            let goal = match condition.rule {
                Rule::Always => Goal::Falsify,
                Rule::Sometime => Goal::Reach,
                Rule::NotForever => Goal::Persist,
                Rule::AtEnd => continue,
            };
            if properties.contains(&condition.property) {
                monitors.push(Self { condition: index, goal });
            }
        }
        monitors
    }
}

impl Search<'_> {
    /// Whether some `reachable` condition of `property` has been true in no state so far.
    pub fn has_unreached_goal(&self, property: &str) -> bool {
        self.monitors.iter().any(|it| it.goal == Goal::Reach && self.property_of(it) == property)
    }

    fn property_of(&self, monitor: &Monitor) -> &'static str {
        self.automata.instance.conditions[monitor.condition].property
    }

    /// Records what a notable state decides.
    pub(super) fn judge(&mut self, at: Address) -> Result<()> {
        let mut violated: Vec<_> = self.tables.failures(self.store.state(at)).collect();
        if violated.is_empty() {
            violated = self.judge_without_failure(at)?;
        } else {
            self.met_failure = true;
        }
        for property in violated {
            if self.properties.contains(&property) {
                // The search is breadth first, so the first violation is a nearest one.
                self.violations.entry(property).or_insert(at);
            }
        }
        Ok(())
    }

    /// Gives the properties that a state violates, and closes the monitors that it decides.
    fn judge_without_failure(&mut self, at: Address) -> Result<Vec<&'static str>> {
        let state = self.store.state(at);
        let mut can_move = false;
        self.tables.expand(state, &mut Vec::new(), |_, it, _| can_move |= !it.spurious);
        let is_finished = self.tables.is_finished(state);
        let is_deadlock = !can_move && !is_finished;

        let mut violated = Vec::new();
        if is_deadlock {
            violated.extend([NO_DEADLOCK, NO_STARVATION, ENDS]);
        }
        let mut open = Vec::new();
        for monitor in &self.monitors {
            match (monitor.goal, self.condition_value(monitor.condition, state)) {
                (Goal::Reach, Some(true)) => {}
                (Goal::Falsify, Some(false)) => violated.push(self.property_of(monitor)),
                (Goal::Persist, Some(true)) if is_deadlock => {
                    violated.push(self.property_of(monitor));
                    open.push(*monitor);
                }
                _ => open.push(*monitor),
            }
        }
        self.monitors = open;
        if is_finished {
            let end = self.automata.judge_end(|read| self.tables.value(read, state))?;
            violated.extend(end.violated);
            if let Some(outcome) = end.outcome {
                self.outcomes.insert(outcome);
            }
        }
        Ok(violated)
    }
}
