//! The transitions that are known so far, in terms of the variables of a state.
//!
//! A state has a variable for each process, which holds its *location*, and one for each primitive,
//! which holds its content. What a process can do depends only on its *situation*: its location,
//! and the one other variable that it watches there.

use crate::learn::automata::{Automata, Pending, PositionId, ValueId};
use crate::learn::classes;
use crate::learn::routes::{MergedSections, Operation, Route, Router, Rules, VALUE_SHIFT};
use crate::runtime::context::Read;
use crate::runtime::{Id, ObjectKind};
use indexmap::IndexMap;
use riffle_base::Result;
use rustc_hash::FxBuildHasher;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The processes come first, so a process is its own variable.
pub(super) type Variable = usize;
/// By variable. The first state is all zeros.
pub type State = Vec<u32>;
pub(super) type TransitionId = usize;

/// A position, or a class of positions that behave alike.
pub(super) struct Location {
    position: PositionId,
    pub pending: Pending,
    pub watches: Option<Variable>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Situation {
    pub process: Id,
    pub location: u32,
    /// The value of the watched variable, or 0 if there is none.
    pub content: u32,
}

pub struct Transition {
    pub from: Situation,
    pub to: u32,
    pub route: Route,
    /// The property that it violates by a panic or an assertion. Nobody moves after that.
    pub fails: Option<&'static str>,
}

pub(super) struct Table {
    pub automata: Automata,
    pub transitions: Vec<Transition>,
    /// For each condvar, the processes that can wait on it.
    pub sleepers: Vec<BTreeSet<Id>>,
    /// The processes whose local state some check reads before the end.
    pub local_is_read: Vec<bool>,
    pub is_whole: bool,
    /// It knows every situation that its values can make, reachable or not.
    pub is_full: bool,
    rules: Rules,
    /// For each process, the class of each position. Empty unless the automata are whole.
    classes: Vec<Vec<u32>>,
    locations: Vec<Vec<Location>>,
    /// For each variable, the values that known transitions give it. Each has its *depth*: the
    /// length of the chain of transitions by which it was first found.
    depths: Vec<BTreeMap<u32, u32>>,
    pub greatest_depth: u32,
    known: IndexMap<Situation, Range<TransitionId>, FxBuildHasher>,
    merged: MergedSections,
}

impl Table {
    /// A table that knows no situation.
    pub fn new(automata: Automata, is_whole: bool, rules: Rules, local_is_read: &[bool]) -> Self {
        let processes = automata.processes.len();
        let objects = automata.values.len();
        let merge = |process| match is_whole {
            true => classes::merge(&automata, process, local_is_read[process]),
            false => Vec::new(),
        };
        let mut table = Self {
            transitions: Vec::new(),
            sleepers: vec![BTreeSet::new(); objects],
            local_is_read: local_is_read.to_vec(),
            is_whole,
            is_full: false,
            rules,
            classes: (0..processes).map(merge).collect(),
            locations: (0..processes).map(|_| Vec::new()).collect(),
            depths: vec![BTreeMap::new(); processes + objects],
            greatest_depth: 0,
            known: IndexMap::default(),
            merged: MergedSections::default(),
            automata,
        };
        for process in table.processes() {
            table.add_locations(process);
        }
        for variable in table.variables() {
            table.add_value(variable, 0, 0);
        }
        table
    }

    pub fn processes(&self) -> Range<Id> {
        0..self.locations.len()
    }

    pub fn variables(&self) -> Range<Variable> {
        0..self.depths.len()
    }

    pub fn is_process(&self, variable: Variable) -> bool {
        variable < self.locations.len()
    }

    pub fn variable_of(&self, read: Read) -> Variable {
        match read {
            Read::Process(process) => process,
            Read::Object(object) => self.locations.len() + object,
        }
    }

    pub fn first_state(&self) -> State {
        vec![0; self.depths.len()]
    }

    /// The values that a variable can have, as far as is known, in order.
    pub fn values(&self, variable: Variable) -> impl DoubleEndedIterator<Item = u32> + use<'_> {
        self.depths[variable].keys().copied()
    }

    pub fn depth(&self, variable: Variable, value: u32) -> u32 {
        self.depths[variable][&value]
    }

    pub fn location(&self, process: Id, location: u32) -> &Location {
        &self.locations[process][location as usize]
    }

    pub fn watched_in(&self, situation: Situation) -> Option<Variable> {
        self.location(situation.process, situation.location).watches
    }

    /// The condvar on which a process waits at `location`.
    pub fn parked_on(&self, process: Id, location: u32) -> Option<Id> {
        match self.location(process, location).pending {
            Pending::Parked { condvar, .. } => Some(condvar),
            _ => None,
        }
    }

    /// Where a process that is parked at `location` is once it has been notified.
    pub fn woken(&self, process: Id, location: u32) -> u32 {
        self.class(process, self.automata.woken(process, self.location(process, location).position))
    }

    /// The data that a check finds when the variable of `read` has `value`.
    pub fn data(&self, read: Read, value: u32) -> ValueId {
        match read {
            Read::Process(process) => {
                self.automata.position(process, self.location(process, value).position).local
            }
            Read::Object(object) => match self.automata.instance.objects[object].kind {
                ObjectKind::Mutex(_) => value >> VALUE_SHIFT,
                _ => value,
            },
        }
    }

    pub fn situation(&self, process: Id, state: &[u32]) -> Situation {
        let location = state[process];
        let content = self.location(process, location).watches.map_or(0, |watched| state[watched]);
        Situation { process, location, content }
    }

    /// Every known situation, with its transitions.
    pub fn situations(&self) -> impl ExactSizeIterator<Item = (Situation, Range<TransitionId>)> {
        self.known.iter().map(|(&situation, transitions)| (situation, transitions.clone()))
    }

    /// `None` if the situation has not been learnt.
    pub fn transitions_from(&self, situation: Situation) -> Option<Range<TransitionId>> {
        self.known.get(&situation).cloned()
    }

    /// Whether these are the transitions of a process that cannot move, except spuriously.
    pub fn is_blocked(&self, transitions: Range<TransitionId>) -> bool {
        self.transitions[transitions].iter().all(|transition| transition.route.spurious)
    }

    /// Whether the transitions rest on something that is now known to be false.
    pub fn is_outdated(&self, local_is_read: &[bool]) -> bool {
        self.local_is_read != local_is_read || !self.merged.are_still_valid(&self.automata)
    }

    /// Whether the transitions still lead only to reachable states.
    pub fn is_safe_to_walk(&self) -> bool {
        !self.merged.skip_a_binding(&self.automata)
    }

    /// Learns a situation that is not known. Unless the automata are whole this runs the model's
    /// code, so some reachable state must have the situation.
    pub fn learn(&mut self, from: Situation) -> Result<Range<TransitionId>> {
        let process = from.process;
        let &Location { position, pending, watches } = self.location(process, from.location);
        let routes = match pending {
            Pending::Join(other) if self.location(other, from.content).pending != Pending::Done => {
                Vec::new()
            }
            _ => {
                let local_is_read = self.local_is_read[process];
                let automata = &mut self.automata;
                let mut router = Router { automata, process, rules: self.rules, local_is_read };
                router.routes(position, from.content)?
            }
        };
        self.add_locations(process);
        let watched_depth = watches.map_or(0, |watched| self.depth(watched, from.content));
        let depth = 1 + self.depth(process, from.location).max(watched_depth);
        let first = self.transitions.len();
        for route in routes {
            let to = self.class(process, route.to);
            self.add_value(process, to, depth);
            if let Some(watched) = watches {
                self.add_value(watched, route.content, depth);
            }
            self.merged.record(&route);
            let fails = match self.location(process, to).pending {
                Pending::Failed(property) => Some(property),
                _ => None,
            };
            self.transitions.push(Transition { from, to, route, fails });
        }
        self.known.insert(from, first..self.transitions.len());
        Ok(first..self.transitions.len())
    }

    /// Makes a transition in `state`, with `pick` choosing among the waiters of each `notify_one`.
    /// Gives the choice of each of those, which is 0 where nobody waits.
    pub fn apply(
        &self,
        transition: TransitionId,
        state: &mut [u32],
        mut pick: impl FnMut(&[Id]) -> Id,
    ) -> Vec<u32> {
        let Transition { from, to, route, .. } = &self.transitions[transition];
        let mut choices = Vec::new();
        for &operation in &route.operations {
            let Operation::Notify { condvar, all } = operation else { continue };
            let is_waiting = |&other: &Id| self.parked_on(other, state[other]) == Some(condvar);
            let sleepers = self.sleepers[condvar].iter().copied();
            let mut woken: Vec<Id> = sleepers.filter(is_waiting).collect();
            if !all {
                let chosen = (!woken.is_empty()).then(|| pick(&woken));
                choices.push(chosen.unwrap_or(0) as u32);
                woken = chosen.into_iter().collect();
            }
            for waiter in woken {
                state[waiter] = self.woken(waiter, state[waiter]);
            }
        }
        state[from.process] = *to;
        if let Some(watched) = self.watched_in(*from) {
            state[watched] = route.content;
        }
        choices
    }

    fn class(&self, process: Id, position: PositionId) -> u32 {
        self.classes[process].get(position as usize).copied().unwrap_or(position)
    }

    /// Catches up with the automaton. Classes are numbered in the order of their first positions.
    fn add_locations(&mut self, process: Id) {
        let positions = &self.automata.processes[process].positions;
        for position in self.locations[process].len() as u32..positions.len() as u32 {
            if self.class(process, position) as usize != self.locations[process].len() {
                continue;
            }
            let pending = positions[position as usize].pending;
            let watches = match pending {
                Pending::Join(other) => Some(other),
                _ => pending.object().map(|object| self.variable_of(Read::Object(object))),
            };
            self.locations[process].push(Location { position, pending, watches });
        }
    }

    fn add_value(&mut self, variable: Variable, value: u32, depth: u32) {
        if self.depths[variable].contains_key(&value) {
            return;
        }
        self.depths[variable].insert(value, depth);
        self.greatest_depth = self.greatest_depth.max(depth);
        if self.is_process(variable)
            && let Some(condvar) = self.parked_on(variable, value)
        {
            self.sleepers[condvar].insert(variable);
            self.add_value(variable, self.woken(variable, value), depth + 1);
        }
    }
}
