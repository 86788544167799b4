//! Speaks of diagrams in the terms of a model: processes, situations and transitions.

use super::diagram::{Events, Forest, Level, Pair, Relation, Relations, Rewrite, Set, Usage};
use super::encode::Encoder;
use super::meter::Meter;
use super::order::Order;
use super::table::{Situation, State, Table, TransitionId, Variable};
use crate::learn::automata::Pending;
use crate::runtime::Id;
use riffle_base::Result;
use riffle_base::limits::stopped;
use riffle_base::phrase::phrase;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::mem::take;

/// The operations on diagrams recurse once for each level, and must fit a thread's stack.
const MOST_LEVELS: usize = 400;
/// In units of [`Meter::spend`].
const WORK_OF_A_TRANSITION: u64 = 30;
/// It is made, sorted and hashed, and later united with others.
const WORK_OF_A_REWRITE: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Forward,
    Backward,
}

/// The diagrams for one table, as it is now.
pub(super) struct Space<'a> {
    pub table: &'a Table,
    pub meter: &'a Meter,
    pub order: Order,
    pub forest: Forest<'a>,
    relations: Relations,
    /// By transition.
    encoded: Vec<Relation>,
    /// For each process, events that keep just the states where it is known to be blocked.
    blocking: Vec<Events>,
}

impl<'a> Space<'a> {
    pub fn new(
        table: &'a Table,
        meter: &'a Meter,
        report: &'a dyn Fn(Usage) -> Result<()>,
    ) -> Result<Self> {
        let order = Order::of(table);
        if order.variables.len() > MOST_LEVELS {
            return Err(stopped(phrase!(
                "the symbolic engine takes up to {most} processes, mutexes and atomics in all",
                most = MOST_LEVELS,
            )));
        }
        let domain = |&variable: &Variable| table.values(variable).next_back().unwrap_or(0) + 1;
        let domains: Vec<usize> = order.variables.iter().map(|it| domain(it) as usize).collect();
        let mut encoder = Encoder::new(table, &order);
        let mut encoded = Vec::new();
        for transition in &table.transitions {
            encoded.push(encoder.encode(transition));
            meter.spend(
                WORK_OF_A_TRANSITION
                    + (WORK_OF_A_REWRITE * take(&mut encoder.relations.handled)) as u64,
            )?;
        }
        let relations = encoder.relations;
        let mut forest = Forest::new(&domains, report);
        tag_by_what_is_watched(&mut forest, table, &order);
        let mut space =
            Self { table, meter, order, forest, relations, encoded, blocking: Vec::new() };
        for process in table.processes() {
            let own = table.situations().filter(|(situation, _)| situation.process == process);
            let blocked = own.filter(|(_, transitions)| table.is_blocked(transitions.clone()));
            let guard = space.guard(blocked.map(|(situation, _)| situation));
            space.blocking.push(guard);
        }
        Ok(space)
    }

    pub fn events(&mut self, transitions: &[TransitionId], direction: Direction) -> Events {
        let events = self.relations.events(transitions.iter().map(|&it| self.encoded[it].clone()));
        let events = match direction {
            Direction::Forward => events,
            Direction::Backward => self.relations.reversed(&events),
        };
        self.forest.spend(WORK_OF_A_REWRITE * take(&mut self.relations.handled));
        events
    }

    /// The states of `within` that one of `transitions` leads to from `set`, or comes from.
    pub fn image(
        &mut self,
        set: &Set,
        transitions: &[TransitionId],
        direction: Direction,
        within: Option<&Set>,
    ) -> Result<Set> {
        let events = self.events(transitions, direction);
        self.forest.image(set, &events, within)
    }

    pub fn singleton(&mut self, state: &[u32]) -> Result<Set> {
        self.forest.singleton(&self.by_level(state))
    }

    pub fn contains(&self, set: &Set, state: &[u32]) -> bool {
        self.forest.contains(set, &self.by_level(state))
    }

    /// A state of `set` that is likely to be near the first state. The set must not be empty.
    pub fn shallowest(&mut self, set: &Set) -> Result<State> {
        let depth = |level: Level, value| self.table.depth(self.order.variables[level], value);
        let values = self.forest.cheapest(set, |level, value| depth(level, value).into())?;
        Ok(self.by_variable(&values))
    }

    fn by_level(&self, state: &[u32]) -> Vec<u32> {
        self.order.variables.iter().map(|&variable| state[variable]).collect()
    }

    pub fn by_variable(&self, values: &[u32]) -> State {
        let mut state = self.table.first_state();
        for (&variable, &value) in self.order.variables.iter().zip(values) {
            state[variable] = value;
        }
        state
    }

    /// Changes `variable` by each of `rewrites`. States that none of them fits are dropped.
    pub fn rewritten(
        &mut self,
        set: &Set,
        variable: Variable,
        rewrites: impl Iterator<Item = Rewrite>,
        within: Option<&Set>,
    ) -> Result<Set> {
        let relation = self.relations.any_of(self.order.level(variable), rewrites.collect());
        let events = self.relations.events([relation]);
        self.forest.image(set, &events, within)
    }

    /// The states of `set` in which what `process` is about to do passes `test`.
    pub fn where_pending(
        &mut self,
        set: &Set,
        process: Id,
        test: impl Fn(Pending) -> bool,
    ) -> Result<Set> {
        let table = self.table;
        let locations =
            table.values(process).filter(|&it| test(table.location(process, it).pending));
        self.rewritten(set, process, locations.map(Rewrite::keep), None)
    }

    /// The states of `set` in which `process` is known to be unable to move, except spuriously.
    pub fn where_blocked(&mut self, set: &Set, process: Id) -> Result<Set> {
        self.forest.image(set, &self.blocking[process], None)
    }

    pub fn where_in(&mut self, set: &Set, situation: Situation) -> Result<Set> {
        let guard = self.guard([situation].into_iter());
        self.forest.image(set, &guard, None)
    }

    /// Events that change nothing, and apply wherever one of `situations` does.
    fn guard(&mut self, situations: impl Iterator<Item = Situation>) -> Events {
        let mut tests = Vec::new();
        for situation in situations {
            let levels = self.levels_of(situation.process, self.table.watched_in(situation));
            let values = match levels.upper == self.order.level(situation.process) {
                true => Pair { upper: situation.location, lower: situation.content },
                false => Pair { upper: situation.content, lower: situation.location },
            };
            let then = (levels.lower != levels.upper)
                .then(|| self.relations.any_of(levels.lower, vec![Rewrite::keep(values.lower)]));
            let first = Rewrite { then, ..Rewrite::keep(values.upper) };
            tests.push(self.relations.any_of(levels.upper, vec![first]));
        }
        self.relations.events(tests)
    }

    fn levels_of(&self, process: Id, watched: Option<Variable>) -> Pair<Level> {
        let own = self.order.level(process);
        let other = watched.map_or(own, |watched| self.order.level(watched));
        Pair { upper: own.min(other), lower: own.max(other) }
    }

    /// Those of `transitions` that some state of `set` allows.
    pub fn possible_in(
        &mut self,
        set: &Set,
        transitions: &[TransitionId],
    ) -> Result<Vec<TransitionId>> {
        let table = self.table;
        let starts = transitions.iter().map(|&it| table.transitions[it].from);
        let mut found = FxHashSet::default();
        self.for_each_situation_like(set, starts.map(|it| (it.process, it.location)), |it| {
            found.insert(it);
        })?;
        let is_possible = |&it: &TransitionId| found.contains(&table.transitions[it].from);
        Ok(transitions.iter().copied().filter(is_possible).collect())
    }

    /// Calls `each` with every situation that some state of `set` has, once.
    pub fn for_each_situation(&mut self, set: &Set, each: impl FnMut(Situation)) -> Result<()> {
        let table = self.table;
        let locations = |process| table.values(process).map(move |it| (process, it));
        self.for_each_situation_like(set, table.processes().flat_map(locations), each)
    }

    /// Only where a process watches what it does at one of its `locations`.
    fn for_each_situation_like(
        &mut self,
        set: &Set,
        locations: impl Iterator<Item = (Id, u32)>,
        mut each: impl FnMut(Situation),
    ) -> Result<()> {
        let table = self.table;
        let views = locations.map(|(process, it)| (process, table.location(process, it).watches));
        let views: Vec<(Id, Option<Variable>)> = BTreeSet::from_iter(views).into_iter().collect();
        if views.is_empty() {
            return Ok(());
        }
        let levels: Vec<Pair<Level>> =
            views.iter().map(|&(process, watched)| self.levels_of(process, watched)).collect();
        self.forest.for_each_pair(set, &levels, |index, values| {
            let (process, watched) = views[index];
            let (location, content) = match levels[index].upper == self.order.level(process) {
                true => (values.upper, values.lower),
                false => (values.lower, values.upper),
            };
            if table.location(process, location).watches == watched {
                each(Situation { process, location, content: watched.map_or(0, |_| content) });
            }
        })
    }
}

/// So a change to a primitive is carried down only to where some process is about to make it.
fn tag_by_what_is_watched(forest: &mut Forest, table: &Table, order: &Order) {
    let primitives = Vec::from_iter(order.variables.iter().filter(|&&it| !table.is_process(it)));
    for process in table.processes() {
        for location in table.values(process) {
            let watched = table.location(process, location).watches;
            if let Some(number) = primitives.iter().position(|&&it| Some(it) == watched) {
                forest.tag(order.level(process), location, number);
            }
        }
    }
}
