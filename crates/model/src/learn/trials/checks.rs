//! Notices a check that reads something other than the primitives and the local states.
//!
//! A search tests a state by copying its values into an instance that has never run. A check that
//! reads, say, a std counter behind an `Arc` would always find zero there, and pass.

use crate::machine::Machine;
use crate::model::Model;
use crate::runtime::{Condition, Instance, Rule, hidden_state};
use riffle_base::{Error, Result};

/// Each comparison builds an instance, so a check that keeps deciding is compared only this often.
const MOST_COMPARISONS: u8 = 8;

#[derive(Default)]
pub(super) struct CheckAudit {
    /// For each condition, how often it has been compared.
    comparisons: Vec<u8>,
}

impl CheckAudit {
    /// Refuses the model if a check decides something in this real state, and not in its copy.
    pub fn compare(&mut self, model: &Model, machine: &Machine) -> Result<()> {
        let real = &machine.instance;
        self.comparisons.resize(real.conditions.len(), 0);
        for (index, condition) in real.conditions.iter().enumerate() {
            let deciding_value = match condition.rule {
                _ if machine.failed.is_some() || self.comparisons[index] == MOST_COMPARISONS => {
                    continue;
                }
                Rule::AtEnd if !machine.is_finished() => continue,
                Rule::Always | Rule::AtEnd => false,
                Rule::Sometime | Rule::NotForever => true,
            };
            // A check that panics is for the search to report, if it is asked for that property.
            if real.is_true(condition) != Ok(deciding_value) {
                continue;
            }
            self.comparisons[index] += 1;
            if in_a_copy(model, real, index) == Some(!deciding_value) {
                return Err(two_results(condition.property));
            }
        }
        Ok(())
    }
}

/// The value of a condition in a new instance that is given the values of `real`.
/// `None` if it panics there.
fn in_a_copy(model: &Model, real: &Instance, condition: usize) -> Option<bool> {
    let copy = model.instance();
    let _restored = copy.restore_on_drop();
    for (cell, original) in copy.cells().zip(real.cells()) {
        cell.set(&original.get());
    }
    copy.is_true(&copy.conditions[condition]).ok()
}

/// What each condition gives now. `None` if it panics, or reads a value that a process is using.
pub(super) fn judge_all(machine: &Machine) -> Vec<Option<bool>> {
    let instance = &machine.instance;
    let is_at_rest = machine.failed.is_none() && machine.holders.iter().all(Option::is_none);
    let judge = |condition: &Condition| {
        let applies = is_at_rest && (condition.rule != Rule::AtEnd || machine.is_finished());
        applies.then(|| instance.is_true(condition).ok())?
    };
    instance.conditions.iter().map(judge).collect()
}

/// Refuses the model if a check tells real values from their clones.
pub(super) fn compare_judgements(
    instance: &Instance,
    of_clones: &[Option<bool>],
    of_real_values: &[Option<bool>],
) -> Result<()> {
    let differs =
        |(one, other): (&Option<bool>, &Option<bool>)| one.zip(*other).is_some_and(|(a, b)| a != b);
    match of_clones.iter().zip(of_real_values).position(differs) {
        Some(index) => Err(two_results(instance.conditions[index].property)),
        None => Ok(()),
    }
}

fn two_results(property: &str) -> Error {
    hidden_state(&format!("the check {property} gave two results"))
}
