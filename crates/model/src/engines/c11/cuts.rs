//! Tests a condition in every state that an execution passes through, in any of its orders.
//!
//! The engine visits an execution once, but an invariant over two things could be false in only one
//! order of their changes. So each *cut* is tried: a set of moves that holds the causes of its
//! members. RC11 is closed under such prefixes, so the cuts are exactly the reachable states.
//!
//! Only the moves that change something which the condition reads make a difference. What it reads
//! is learnt on the way: a state in which it reads more starts the execution's cuts again. Earlier
//! ones stand, since a condition keeps its value while all that it read keeps theirs.

use super::record::{Cut, NodeId, Record};
use crate::runtime::context::Read;
use crate::runtime::{Cell, FirstValues, Id, Instance, Rule, Value};
use indexmap::IndexSet;
use riffle_base::Result;
use riffle_base::watchdog::Heartbeat;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::sync::Arc;

/// The memory of states that were tested only saves time, so it is dropped at this size.
const MOST_REMEMBERED: usize = 1 << 18;

/// Looks for a state in which an invariant is false, or a goal is true.
pub(super) struct Seeker {
    /// Its index among the instance's conditions.
    pub condition: usize,
    /// A copy of the model that never runs. The state to test is written into it.
    instance: Arc<Instance>,
    _restored: FirstValues,
    /// What the condition has ever read.
    pub reads: Vec<Read>,
    /// The set-up's value of each object.
    first_values: Vec<Option<Value>>,
    values: IndexSet<Value, FxBuildHasher>,
    /// Each is the number of a value for each of `reads`.
    tested: FxHashSet<Vec<usize>>,
}

/// A move that gives a value to something that the condition reads.
struct Change {
    /// An index of [`Seeker::reads`].
    read: usize,
    /// Of the changes to one thing in a cut, that of the highest rank counts.
    rank: usize,
    value: usize,
    /// The least cut that holds the move.
    past: Cut,
}

enum Finding {
    Nothing,
    At(Cut),
    ReadsMore,
}

impl Seeker {
    pub fn new(instance: Arc<Instance>, condition: usize) -> Self {
        let first_values = instance.objects.iter().map(|it| it.cell().map(Cell::get)).collect();
        let values = IndexSet::default();
        let tested = FxHashSet::default();
        let _restored = instance.restore_on_drop();
        Self { condition, instance, _restored, reads: Vec::new(), first_values, values, tested }
    }

    /// A cut of `record` that is sought, if it has one. `pasts` is what [`pasts`] gives.
    pub fn seek(
        &mut self,
        record: &Record,
        pasts: &[Vec<Cut>],
        heartbeat: &Heartbeat,
    ) -> Result<Option<Cut>> {
        loop {
            if self.tested.len() > MOST_REMEMBERED || self.values.len() > MOST_REMEMBERED {
                self.tested.clear();
                self.values.clear();
            }
            let first = self.first_state(record);
            let changes: Vec<Vec<Change>> =
                (0..pasts.len()).map(|process| self.changes(record, pasts, process)).collect();
            let mut walk = Walk { seeker: self, heartbeat, changes: &changes, taken: Vec::new() };
            match walk.extend(&first)? {
                Finding::Nothing => return Ok(None),
                Finding::At(cut) => return Ok(Some(cut)),
                Finding::ReadsMore => self.tested.clear(),
            }
        }
    }

    fn first_state(&mut self, record: &Record) -> Vec<Ranked> {
        let mut state = Vec::new();
        for &read in &self.reads {
            let value = match read {
                Read::Object(object) => &self.first_values[object],
                Read::Process(process) => &record.threads[process].first_local,
            };
            let value = value.as_ref().expect("a check reads only what has a value");
            let value = number(&mut self.values, cell(&self.instance, read), value);
            state.push(Ranked { rank: 0, value });
        }
        state
    }

    fn changes(&mut self, record: &Record, pasts: &[Vec<Cut>], process: Id) -> Vec<Change> {
        let mut changes = Vec::new();
        for (index, node) in record.threads[process].nodes.iter().enumerate() {
            let to_object = node.access.zip(node.published.as_ref()).map(|(access, value)| {
                (Read::Object(access.object), access.write_rank.unwrap_or(0), value)
            });
            let to_local = node.local.as_ref().map(|it| (Read::Process(process), index + 1, it));
            for (changed, rank, value) in to_object.into_iter().chain(to_local) {
                if let Some(read) = self.reads.iter().position(|&read| read == changed) {
                    let value = number(&mut self.values, cell(&self.instance, changed), value);
                    changes.push(Change { read, rank, value, past: pasts[process][index].clone() });
                }
            }
        }
        changes
    }

    /// Whether the state is sought. `None` if the condition has read something new.
    fn test(&mut self, state: &[Ranked]) -> Result<Option<bool>> {
        if !self.tested.insert(state.iter().map(|it| it.value).collect()) {
            return Ok(Some(false));
        }
        for (&read, Ranked { value, .. }) in self.reads.iter().zip(state) {
            cell(&self.instance, read).set(&self.values[*value]);
        }
        let condition = &self.instance.conditions[self.condition];
        let (is_true, reads) = self.instance.inspect(condition.property, &condition.test)?;
        let known = self.reads.len();
        for read in reads {
            if !self.reads.contains(&read) {
                self.reads.push(read);
            }
        }
        let is_goal = condition.rule == Rule::Sometime;
        Ok((self.reads.len() == known).then_some(is_true == is_goal))
    }
}

fn cell(instance: &Instance, read: Read) -> &dyn Cell {
    match read {
        Read::Object(object) => instance.objects[object].cell().expect("a check has read it"),
        Read::Process(process) => &*instance.processes[process].local,
    }
}

/// The number of `value`. A `Value` can be copied only by way of a `cell` of its type.
fn number(values: &mut IndexSet<Value, FxBuildHasher>, cell: &dyn Cell, value: &Value) -> usize {
    values.get_index_of(value).unwrap_or_else(|| {
        cell.set(value);
        let (number, _) = values.insert_full(cell.get());
        number
    })
}

#[derive(Clone, Copy)]
struct Ranked {
    rank: usize,
    value: usize,
}

/// Goes through the cuts, by choosing for one process after another how far it has come.
struct Walk<'a> {
    seeker: &'a mut Seeker,
    heartbeat: &'a Heartbeat,
    changes: &'a [Vec<Change>],
    /// For each process so far, how many of its changes are in the cut.
    taken: Vec<usize>,
}

impl Walk<'_> {
    fn extend(&mut self, state: &[Ranked]) -> Result<Finding> {
        let process = self.taken.len();
        let Some(own) = self.changes.get(process) else { return self.test(state) };
        let mut state = state.to_vec();
        for count in 0..=own.len() {
            if let Some(&Change { read, rank, value, .. }) = own[..count].last()
                && rank > state[read].rank
            {
                state[read] = Ranked { rank, value };
            }
            self.taken.push(count);
            let finding =
                if self.is_consistent() { self.extend(&state)? } else { Finding::Nothing };
            self.taken.pop();
            if !matches!(finding, Finding::Nothing) {
                return Ok(finding);
            }
        }
        Ok(Finding::Nothing)
    }

    /// Whether no change in the cut follows one outside it, as far as the last choice decides that.
    fn is_consistent(&self) -> bool {
        let needs_more = |process: Id, other: Id| {
            let last_taken = self.changes[process][..self.taken[process]].last();
            let first_left = self.changes[other].get(self.taken[other]);
            last_taken.zip(first_left).is_some_and(|(it, left)| it.past[other] >= left.past[other])
        };
        let last = self.taken.len() - 1;
        (0..=last).all(|other| !needs_more(last, other) && !needs_more(other, last))
    }

    fn test(&mut self, state: &[Ranked]) -> Result<Finding> {
        self.heartbeat.check()?;
        Ok(match self.seeker.test(state)? {
            None => Finding::ReadsMore,
            Some(false) => Finding::Nothing,
            Some(true) => Finding::At(self.cut()),
        })
    }

    fn cut(&self) -> Cut {
        let mut cut = vec![0; self.changes.len()];
        for (own, &count) in self.changes.iter().zip(&self.taken) {
            if let Some(last) = own[..count].last() {
                include(&mut cut, &last.past);
            }
        }
        cut
    }
}

fn include(cut: &mut Cut, other: &Cut) {
    for (count, &needed) in cut.iter_mut().zip(other) {
        *count = needed.max(*count);
    }
}

/// For each move, the least cut that holds it: its vector clock.
pub(super) fn pasts(record: &Record) -> Vec<Vec<Cut>> {
    let processes = record.threads.len();
    let mut pasts: Vec<Vec<Cut>> = vec![Vec::new(); processes];
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (process, thread) in record.threads.iter().enumerate() {
            while let Some(node) = thread.nodes.get(pasts[process].len()) {
                let causes = || node.causes.iter().flatten();
                if causes().any(|cause| cause.index >= pasts[cause.process].len()) {
                    break;
                }
                let mut past = pasts[process].last().cloned().unwrap_or_else(|| vec![0; processes]);
                for &NodeId { process, index } in causes() {
                    include(&mut past, &pasts[process][index]);
                }
                past[process] += 1;
                pasts[process].push(past);
                has_grown = true;
            }
        }
    }
    pasts
}
