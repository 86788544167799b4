//! Numbers the values of each primitive and local state, and turns numbers back into data.

use super::Automata;
use crate::runtime::context::Read;
use crate::runtime::{Rule, Value};
use indexmap::IndexSet;
use riffle_base::limits::stopped;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::{Error, Result};
use rustc_hash::FxBuildHasher;

const MAX_VALUES: usize = 1 << 22;
/// A value that is new so often, and has outgrown the first by this much, is taken to be endless.
pub(crate) const MANY_VALUES: usize = 256;
pub(crate) const MAX_GROWTH_BYTES: usize = 1 << 14;
/// Data with fewer values than this is not blamed for a search that was stopped.
const SUSPECT_VALUES: usize = 64;

/// The index of a value among those of one primitive, or of one process's local state.
pub(crate) type ValueId = u32;
pub(crate) type Values = IndexSet<Value, FxBuildHasher>;

/// What the final checks say of a state in which every process has ended.
pub struct End {
    pub violated: Vec<&'static str>,
    pub outcome: Option<Value>,
}

/// The number of `value`, which is added if it is new. Stops the search if they never end.
pub(super) fn intern(
    values: &mut Values,
    value: Value,
    largest_bytes: &mut usize,
) -> Result<ValueId> {
    let bytes = value.hashed_bytes();
    *largest_bytes = bytes.max(*largest_bytes);
    let (index, is_new) = values.insert_full(value);
    let is_huge = || index >= MANY_VALUES && bytes > MAX_GROWTH_BYTES + values[0].hashed_bytes();
    if is_new && (index >= MAX_VALUES || is_huge()) {
        return Err(stopped(phrase!("the states seem to have no end")));
    }
    Ok(index as ValueId)
}

impl Automata {
    /// Puts the data of a state into the instance, for a check or a view to read.
    /// `value_of` gives the value of each primitive, and the local state of each process.
    pub fn restore(&self, value_of: impl Fn(Read) -> ValueId) {
        self.suspended.interrupt();
        for (id, object) in self.instance.objects.iter().enumerate() {
            if let Some(cell) = object.cell() {
                cell.set(&self.values[id][value_of(Read::Object(id)) as usize]);
            }
        }
        for (id, process) in self.instance.processes.iter().enumerate() {
            process.local.set(&self.processes[id].locals[value_of(Read::Process(id)) as usize]);
        }
    }

    /// Runs the final checks on a state, given as for [`restore`](Self::restore).
    pub fn judge_end(&self, value_of: impl Fn(Read) -> ValueId) -> Result<End> {
        self.restore(value_of);
        self.heartbeat.during("a final check", || {
            let mut violated = Vec::new();
            for check in self.instance.conditions(Rule::AtEnd) {
                if !self.instance.is_true(check)? {
                    violated.push(check.property);
                }
            }
            Ok(End { violated, outcome: self.instance.read_outcome()? })
        })
    }

    /// The number of different values of the data that has most.
    pub fn most_values(&self) -> usize {
        let locals = self.processes.iter().map(|automaton| &automaton.locals);
        self.values.iter().chain(locals).map(Values::len).max().unwrap_or(0)
    }

    /// Why a search stopped, with the data that has so many values that it may be the trouble.
    pub fn explain_stop(&self, stop: &Error) -> Phrase {
        let shared =
            self.instance.objects.iter().map(|object| object.name.clone()).zip(&self.values);
        let names = self.instance.processes.iter().map(|process| process.title());
        let local = names.zip(self.processes.iter().map(|automaton| &automaton.locals));
        match shared.chain(local).max_by_key(|(_, values)| values.len()) {
            Some((name, values)) if values.len() >= SUSPECT_VALUES => phrase!(
                "{stop}; the value of {name} keeps growing, with {count} different values seen",
                stop = stop.phrase(),
                name,
                count = Phrase::number(values.len()),
            ),
            _ => stop.phrase(),
        }
    }
}
