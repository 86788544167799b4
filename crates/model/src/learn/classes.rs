//! What can be worked out from whole automata: above all, which positions behave alike.
//!
//! A position remembers answers that may no longer matter. Once every edge is known, partition
//! refinement (Moore, 1956) finds the *classes* of positions that no sequence of inputs tells
//! apart. That is a bisimulation, so it keeps every property.

use super::automata::{Automata, Automaton, Edge, EdgeId, Pending, Position, PositionId, ValueId};
use super::components::component_numbers;
use crate::runtime::{Id, ObjectKind};
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// The index of a class of positions.
pub(crate) type ClassId = u32;

/// All that others can see of a position without running it.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Appearance {
    pending: Pending,
    local: Option<ValueId>,
    may_time_out_late: bool,
    has_timed_out: bool,
}

impl Appearance {
    pub fn of(position: &Position, local_is_read: bool) -> Self {
        // Final checks may read the local state in which a process ended.
        let shows_local = local_is_read || position.pending == Pending::Done;
        Self {
            pending: position.pending,
            local: shows_local.then_some(position.local),
            may_time_out_late: position.late_time_out.is_some(),
            has_timed_out: position.has_timed_out,
        }
    }
}

/// Numbers the positions of `automaton` by their appearance.
pub(crate) fn appearances(automaton: &Automaton, local_is_read: bool) -> Vec<ClassId> {
    number(automaton.positions.iter().map(|it| Appearance::of(it, local_is_read)))
}

/// A position's class so far, and its edges with classes in place of their targets.
#[derive(PartialEq, Eq, Hash)]
struct Signature {
    class: ClassId,
    edges: Vec<Edge>,
    late_time_out: Option<ClassId>,
}

/// The class of each position of a whole automaton. Classes are numbered in order of appearance.
pub(crate) fn merge(automata: &Automata, process: Id, local_is_read: bool) -> Vec<ClassId> {
    let automaton = &automata.processes[process];
    let mut classes = appearances(automaton, local_is_read);
    loop {
        let signature = |from: PositionId| {
            let mut edges = Vec::new();
            for input in 0..automata.inputs(automaton.position(from).pending) {
                let edge = automaton.edges[&EdgeId { from, input }];
                edges.push(Edge { to: classes[edge.to as usize], ..edge });
            }
            let late_time_out =
                automaton.position(from).late_time_out.map(|to| classes[to as usize]);
            Signature { class: classes[from as usize], edges, late_time_out }
        };
        let finer = number((0..automaton.positions.len() as PositionId).map(signature));
        if finer == classes {
            return classes;
        }
        classes = finer;
    }
}

/// How many classes there are.
pub(crate) fn count(classes: &[ClassId]) -> usize {
    classes.iter().max().map_or(0, |&last| last as usize + 1)
}

/// The strongly connected component of each class of a whole automaton. An edge between two
/// components is on no cycle.
pub(crate) fn components(automata: &Automata, process: Id, classes: &[ClassId]) -> Vec<u32> {
    let mut targets = vec![Vec::new(); count(classes)];
    for (id, edge) in &automata.processes[process].edges {
        targets[classes[id.from as usize] as usize].push(classes[edge.to as usize]);
    }
    for (position, &class) in automata.processes[process].positions.iter().zip(classes) {
        if let Some(timed_out) = position.late_time_out {
            targets[class as usize].push(classes[timed_out as usize]);
        }
    }
    component_numbers(&targets)
}

/// For each value of each primitive, whether it is that of an atomic which no process can ever
/// change again. Only whole automata can show that.
pub(crate) fn settled_values(automata: &Automata) -> Vec<Vec<bool>> {
    let mut settled = Vec::new();
    for (object, values) in automata.instance.objects.iter().zip(&automata.values) {
        let is_atomic = matches!(object.kind, ObjectKind::Atomic(_));
        settled.push(vec![is_atomic; values.len()]);
    }
    for automaton in &automata.processes {
        for (id, edge) in &automaton.edges {
            let (atomic, overwritten) = match automaton.position(id.from).pending {
                Pending::Atomic(atomic) => (atomic, id.input..id.input + 1),
                // A store does not look, so it may overwrite any value.
                Pending::Store(atomic) => (atomic, 0..settled[atomic].len() as ValueId),
                _ => continue,
            };
            for value in overwritten {
                if edge.writes != Some(value) {
                    settled[atomic][value as usize] = false;
                }
            }
        }
    }
    settled
}

/// Gives equal items equal numbers, in order of appearance.
pub(super) fn number<T: Eq + Hash>(items: impl Iterator<Item = T>) -> Vec<ClassId> {
    let mut known = FxHashMap::default();
    let mut numbers = Vec::new();
    for item in items {
        let next = known.len() as ClassId;
        numbers.push(*known.entry(item).or_insert(next));
    }
    numbers
}
