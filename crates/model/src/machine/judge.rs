//! Decides what a machine's state violates.

use super::{Machine, Phase};
use crate::runtime::{Id, Next, Rule, Value};
use riffle_base::Result;
use riffle_base::property::{ENDS, NO_DEADLOCK, NO_STARVATION};

/// All of a state that can be seen from outside a step.
#[derive(PartialEq, Eq, Hash)]
pub struct Snapshot {
    shared: Vec<Value>,
    holders: Vec<Option<Id>>,
    processes: Vec<ProcessSnapshot>,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct ProcessSnapshot {
    local: Value,
    next: Next,
    phase: Phase,
}

/// A part of a [`Snapshot`] that may come round in its own time.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum SnapshotPart {
    Shared { values: Vec<Value>, holders: Vec<Option<Id>> },
    Process(ProcessSnapshot),
}

impl Snapshot {
    /// The shared part, and then that of each process.
    pub(super) fn into_parts(self) -> Vec<SnapshotPart> {
        let mut parts = vec![SnapshotPart::Shared { values: self.shared, holders: self.holders }];
        parts.extend(self.processes.into_iter().map(SnapshotPart::Process));
        parts
    }
}

impl Machine {
    pub fn is_deadlocked(&self) -> bool {
        let can_move = (0..self.processes.len()).any(|process| self.is_enabled(process));
        !can_move && self.failed.is_none() && !self.is_finished()
    }

    /// Every property that this state violates by itself, the most telling first.
    pub fn violations(&self) -> Result<Vec<&'static str>> {
        let mut found = Vec::new();
        for state in &self.processes {
            if let Next::Failed(failure) = &state.next {
                found.push(self.instance.blamed(failure));
            }
        }
        // A panic may leave the data half changed, so no condition is tested after one.
        if self.failed.is_some() {
            return Ok(found);
        }
        let is_deadlocked = self.is_deadlocked();
        if is_deadlocked {
            found.extend([NO_DEADLOCK, NO_STARVATION, ENDS]);
        }
        for condition in &self.instance.conditions {
            let is_violated = match condition.rule {
                Rule::Always => !self.instance.is_true(condition)?,
                Rule::AtEnd => self.is_finished() && !self.instance.is_true(condition)?,
                Rule::NotForever => is_deadlocked && self.instance.is_true(condition)?,
                Rule::Sometime => false,
            };
            if is_violated {
                found.push(condition.property);
            }
        }
        Ok(found)
    }

    pub fn snapshot(&self) -> Snapshot {
        let shared = self.instance.objects.iter().filter_map(|object| Some(object.cell()?.get()));
        let processes = self.instance.processes.iter().zip(&self.processes).map(|(code, state)| {
            ProcessSnapshot {
                local: code.local.get(),
                next: state.next.clone(),
                phase: state.phase,
            }
        });
        Snapshot {
            shared: shared.collect(),
            holders: self.holders.clone(),
            processes: processes.collect(),
        }
    }
}
