//! Finds the states of a set in which one of the model's own checks is true.
//!
//! A check is ordinary code, so all that can be done is to run it and see what it reads. One run
//! answers for every state that agrees on those reads. The set is therefore split by the first
//! thing that the check reads, each part by the second, and so on: a decision tree, of which only
//! the branches that the set has are followed. Each run is given the data of a state of the set.
//!
//! Once a variable is decided it is set to 0 in the part, which *forgets* it. Many branches then
//! have the same part, and it is split only once.

use super::diagram::{Rewrite, Set};
use super::space::Space;
use super::table::State;
use crate::learn::automata::ValueId;
use crate::runtime::context::Read;
use crate::runtime::hidden_state;
use riffle_base::{Error, Result};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// In units of [`Meter::spend`](super::meter::Meter::spend), for each variable that is restored.
const WORK_OF_RESTORING: u64 = 1;
const MOST_SPLITS_KEPT: usize = 1 << 14;

/// Runs a check on the data as it is now. Gives its answer and what it read, or `None` to give up.
pub(super) type Test<'a> = &'a mut dyn FnMut() -> Result<Option<(bool, Vec<Read>)>>;

/// The states of `set` in which `test` is true. `None` if it gave up.
pub(super) fn where_true(
    space: &mut Space,
    set: &Set,
    name: &str,
    test: Test,
) -> Result<Option<Set>> {
    if set.is_empty() {
        return Ok(Some(set.clone()));
    }
    let witness = space.by_variable(&space.forest.first(set));
    let decided = vec![None; witness.len()];
    let mut walk =
        Walk { space, name, test, path: Vec::new(), decided, splits: FxHashMap::default() };
    let Some(run) = walk.run(&witness)? else { return Ok(None) };
    if !run.readings.is_empty() {
        return walk.descend(set, &run);
    }
    Ok(Some(if run.answer { set.clone() } else { space.forest.empty() }))
}

/// The refusal of a check that went two ways on the same data.
pub(super) fn inconsistent(name: &str) -> Error {
    hidden_state(&format!("the check {name} read two different things"))
}

#[derive(Clone, Copy, PartialEq)]
struct Reading {
    read: Read,
    data: ValueId,
}

struct Run {
    answer: bool,
    /// The first read of each variable that can change, in order.
    readings: Vec<Reading>,
}

/// The states of a set in which one read finds the same data.
struct Part {
    data: ValueId,
    /// The values of the variable that hold this data.
    values: Vec<u32>,
    witness: State,
    /// The states, with the variable forgotten.
    rest: OnceCell<Set>,
}

struct Walk<'a, 'space, 'test> {
    space: &'a mut Space<'space>,
    name: &'a str,
    test: Test<'test>,
    /// The way from the root of the decision tree.
    path: Vec<Reading>,
    /// The same, by variable.
    decided: Vec<Option<ValueId>>,
    /// By set and variable.
    splits: FxHashMap<(Set, usize), Rc<[Part]>>,
}

impl Walk<'_, '_, '_> {
    /// The states of `set` in which the check is true. All that is on the path is forgotten in both.
    /// `run` is one that follows the path, and reads further.
    fn descend(&mut self, set: &Set, run: &Run) -> Result<Option<Set>> {
        let next = run.readings[self.path.len()];
        let variable = self.space.table.variable_of(next.read);
        let parts = self.split(set, next.read)?;
        let mut wholly_true: Vec<&Part> = Vec::new();
        let mut result = self.space.forest.empty();
        for part in parts.iter() {
            self.path.push(Reading { data: part.data, ..next });
            self.decided[variable] = Some(part.data);
            let other_run;
            let mut run = run;
            if part.data != next.data {
                let Some(fresh) = self.run(&part.witness)? else { return Ok(None) };
                other_run = fresh;
                run = &other_run;
            }
            if run.readings.len() == self.path.len() {
                wholly_true.extend(run.answer.then_some(part));
            } else {
                let rest = self.rest(set, variable, part)?;
                let Some(found) = self.descend(&rest, run)? else { return Ok(None) };
                if found == rest {
                    wholly_true.push(part);
                } else if !found.is_empty() {
                    let recall = part.values.iter().map(|&to| Rewrite { from: 0, to, then: None });
                    let found = self.space.rewritten(&found, variable, recall, Some(set))?;
                    result = self.space.forest.union(&result, &found)?;
                }
            }
            self.path.pop();
        }
        self.decided[variable] = None;

        if wholly_true.len() == parts.len() {
            return Ok(Some(set.clone()));
        }
        if !wholly_true.is_empty() {
            let values = wholly_true.iter().flat_map(|part| part.values.iter().copied());
            let found = self.space.rewritten(set, variable, values.map(Rewrite::keep), None)?;
            result = self.space.forest.union(&result, &found)?;
        }
        Ok(Some(result))
    }

    fn split(&mut self, set: &Set, read: Read) -> Result<Rc<[Part]>> {
        let variable = self.space.table.variable_of(read);
        let key = (set.clone(), variable);
        if let Some(known) = self.splits.get(&key) {
            return Ok(known.clone());
        }
        let level = self.space.order.level(variable);
        let mut parts = BTreeMap::new();
        for witness in self.space.forest.witnesses(set, level)? {
            let data = self.space.table.data(read, witness[level]);
            let part = parts.entry(data).or_insert_with(|| Part {
                data,
                values: Vec::new(),
                witness: self.space.by_variable(&witness),
                rest: OnceCell::new(),
            });
            part.values.push(witness[level]);
        }
        if self.splits.len() >= MOST_SPLITS_KEPT {
            self.splits.clear();
        }
        Ok(self.splits.entry(key).or_insert(parts.into_values().collect()).clone())
    }

    fn rest(&mut self, set: &Set, variable: usize, part: &Part) -> Result<Set> {
        if let Some(known) = part.rest.get() {
            return Ok(known.clone());
        }
        let forget = part.values.iter().map(|&from| Rewrite { from, to: 0, then: None });
        let rest = self.space.rewritten(set, variable, forget, None)?;
        Ok(part.rest.get_or_init(|| rest).clone())
    }

    /// Runs the check on `witness`, with the path in place of what has been forgotten.
    fn run(&mut self, witness: &[u32]) -> Result<Option<Run>> {
        let table = self.space.table;
        self.space.meter.spend(WORK_OF_RESTORING * witness.len() as u64)?;
        let data = |read: Read| {
            let variable = table.variable_of(read);
            self.decided[variable].unwrap_or_else(|| table.data(read, witness[variable]))
        };
        table.automata.restore(data);
        let tested = table.automata.heartbeat.during(self.name, &mut self.test)?;
        let Some((answer, reads)) = tested else { return Ok(None) };

        let mut readings = Vec::with_capacity(reads.len());
        let mut was_read = vec![false; witness.len()];
        for read in reads {
            let variable = table.variable_of(read);
            if self.space.order.has_level(variable) && !was_read[variable] {
                was_read[variable] = true;
                readings.push(Reading { read, data: data(read) });
            }
        }
        if !readings.starts_with(&self.path) {
            return Err(inconsistent(self.name));
        }
        Ok(Some(Run { answer, readings }))
    }
}
