//! Finds the states of a set in which one of the model's own checks is true.
//!
//! A check is ordinary code, so all that can be done is to run it and see what it reads. One run
//! answers for every state that agrees on those reads. The set is therefore split by the first
//! thing that the check reads, each part by the second, and so on: a decision tree, of which only
//! the branches that the set has are followed. Each run is given the data of a state of the set.
//!
//! Once a variable is decided it is set to 0 in the part, which *forgets* it. Many branches then
//! have the same part, and it is split only once.
//!
//! If the check learns only a yes or a no of a variable, all parts with the same answer are merged, and
//! the data of one stands for them. Should it look at that variable again, we start over without merging.

use super::diagram::{Rewrite, Set};
use super::space::Space;
use super::table::State;
use crate::learn::automata::ValueId;
use crate::runtime::context::{Read, with_answers};
use crate::runtime::hidden_state;
use riffle_base::{Error, ErrorKind, Result};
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
    let mut walk = Walk::new(space, name, test, true);
    let found = walk.through(set)?;
    if walk.may_merge { Ok(found) } else { Walk::new(space, name, test, false).through(set) }
}

/// Runs `test` on all the data that it can find in `set`, and on no other.
pub(super) fn run_on_all(space: &mut Space, set: &Set, name: &str, test: Test) -> Result<()> {
    Walk::new(space, name, test, false).through(set).map(drop)
}

/// The refusal of a check that went two ways on the same data.
pub(super) fn inconsistent(name: &str) -> Error {
    hidden_state(&format!("the check {name} read two different things"))
}

#[derive(Clone, Copy)]
struct Reading {
    read: Read,
    data: ValueId,
    /// All that the run has learnt of the data, if that is so little. On the path, only a merged part has one.
    answer: Option<bool>,
}

struct Run {
    answer: bool,
    /// The first read of each variable that can change, in order.
    readings: Vec<Reading>,
}

/// The states of a set in which one read finds the same data.
#[derive(Clone)]
struct Part {
    data: ValueId,
    /// If it has been merged, what its data have in common.
    answer: Option<bool>,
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
    /// It turns false when merging has proved wrong, and the walk is given up.
    may_merge: bool,
    /// The way from the root of the decision tree.
    path: Vec<Reading>,
    /// The same, by variable.
    decided: Vec<Option<ValueId>>,
    /// By set and variable.
    splits: FxHashMap<(Set, usize), Rc<[Part]>>,
}

impl<'a, 'space, 'test> Walk<'a, 'space, 'test> {
    fn new(
        space: &'a mut Space<'space>,
        name: &'a str,
        test: Test<'test>,
        may_merge: bool,
    ) -> Self {
        let decided = vec![None; space.table.variables().len()];
        Self {
            space,
            name,
            test,
            may_merge,
            path: Vec::new(),
            decided,
            splits: FxHashMap::default(),
        }
    }

    fn through(&mut self, set: &Set) -> Result<Option<Set>> {
        if set.is_empty() {
            return Ok(Some(set.clone()));
        }
        let witness = self.space.by_variable(&self.space.forest.first(set));
        let Some(run) = self.run(&witness)? else { return Ok(None) };
        if !run.readings.is_empty() {
            return self.descend(set, &run);
        }
        Ok(Some(if run.answer { set.clone() } else { self.space.forest.empty() }))
    }

    /// The states of `set` in which the check is true. All that is on the path is forgotten in both.
    /// `run` is one that follows the path, and reads further.
    fn descend(&mut self, set: &Set, run: &Run) -> Result<Option<Set>> {
        let next = run.readings[self.path.len()];
        let variable = self.space.table.variable_of(next.read);
        let mut parts = self.split(set, next.read)?;
        if self.may_merge && next.answer.is_some() {
            let Some(merged) = self.merge(&parts)? else { return Ok(None) };
            parts = merged;
        }
        let mut wholly_true: Vec<&Part> = Vec::new();
        let mut result = self.space.forest.empty();
        for part in parts.iter() {
            self.path.push(Reading { data: part.data, answer: part.answer, ..next });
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
                answer: None,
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

    fn merge(&mut self, parts: &[Part]) -> Result<Option<Rc<[Part]>>> {
        let mut merged: Vec<(Option<bool>, Part)> = Vec::new();
        for part in parts {
            let Some(run) = self.run(&part.witness)? else { return Ok(None) };
            let reading = run.readings.get(self.path.len());
            let answer = reading.ok_or_else(|| inconsistent(self.name))?.answer;
            match merged.iter_mut().find(|(known, _)| answer.is_some() && *known == answer) {
                Some((_, first)) => {
                    (first.answer, first.rest) = (answer, OnceCell::new());
                    first.values.extend(&part.values);
                }
                None => merged.push((answer, part.clone())),
            }
        }
        Ok(Some(merged.into_iter().map(|(_, part)| part).collect()))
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
        let (tested, answers) =
            with_answers(|| table.automata.heartbeat.during(self.name, &mut self.test));
        let has_merged = self.path.iter().any(|it| it.answer.is_some());
        // No state may have had this data.
        if has_merged && tested.as_ref().is_err_and(|it| it.kind() == ErrorKind::Misuse) {
            self.may_merge = false;
            return Ok(None);
        }
        let Some((answer, reads)) = tested? else { return Ok(None) };

        let mut readings: Vec<Reading> = Vec::with_capacity(reads.len());
        let mut indices: Vec<Option<usize>> = vec![None; witness.len()];
        for read in reads {
            let variable = table.variable_of(read);
            if let Some(index) = indices[variable] {
                readings[index].answer = None;
            } else if self.space.order.has_level(variable) {
                indices[variable] = Some(readings.len());
                let answer = answers.iter().find(|it| it.0 == read).map(|it| it.1);
                readings.push(Reading { read, data: data(read), answer });
            }
        }
        let pairs = || self.path.iter().zip(&readings);
        if readings.len() < self.path.len() || pairs().any(|(old, new)| old.read != new.read) {
            return Err(inconsistent(self.name));
        }
        if pairs().any(|(old, new)| old.answer.is_some() && old.answer != new.answer) {
            self.may_merge = false;
            return Ok(None);
        }
        Ok(Some(Run { answer, readings }))
    }
}
