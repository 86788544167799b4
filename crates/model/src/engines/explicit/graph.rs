//! The explored states and transitions as plain data, for drawing.

use super::Explorer;
use super::conclude::conclude;
use super::rounds::Purpose;
use super::search::Search;
use super::store::Address;
use crate::learn::routes;
use crate::model::Model;
use crate::results::Move;
use crate::runtime::Rule;
use indexmap::IndexSet;
use riffle_base::phrase::Phrase;
use riffle_base::results::Findings;
use riffle_base::{Error, Result};
use rustc_hash::FxHashMap;

/// States in breadth-first order. State 0 is the start.
pub struct StateSpace {
    pub states: Vec<State>,
    pub views: IndexSet<Phrase>,
    /// Why some states were not explored.
    pub stopped: Option<String>,
    /// That was for no limit, but because a violation had been found.
    pub is_stopped_by_violation: bool,
}

pub struct State {
    /// An index into [`StateSpace::views`], if the model has a view.
    pub view: Option<usize>,
    /// The process that the view shows first, if it turns them.
    pub first_in_view: Option<usize>,
    pub is_finished: bool,
    pub is_deadlock: bool,
    pub violates: Option<&'static str>,
    /// Some of its successors are missing.
    pub is_cut: bool,
    pub parent: Option<Parent>,
    pub transitions: Vec<Transition>,
}

/// How a state was first reached.
#[derive(Clone, Copy)]
pub struct Parent {
    pub state: usize,
    /// The index among that state's transitions.
    pub transition: usize,
}

pub struct Transition {
    pub to: usize,
    pub process: usize,
    pub spurious: bool,
    /// For a [`Machine`](crate::machine::Machine) to make, and so to tell in words.
    pub moves: Vec<Move>,
}

impl Explorer {
    /// Explores `model` up to this explorer's limits, keeping every local state apart.
    /// The counterexamples come from the same search, so they follow these transitions.
    #[doc(hidden)]
    pub fn state_space(&self, model: &Model) -> Result<(StateSpace, Findings)> {
        self.search(model, Purpose::Drawing, |search, model, stop| {
            let space = collect(&search, stop.as_ref())?;
            Ok((space, conclude(search, model, stop)?))
        })
    }
}

/// Numbers the stored states in the order in which they are met.
#[derive(Default)]
struct Queue {
    numbers: FxHashMap<Address, usize>,
    met: Vec<Met>,
}

#[derive(Clone, Copy)]
struct Met {
    address: Address,
    parent: Option<Parent>,
}

impl Queue {
    fn number(&mut self, address: Address, parent: Option<Parent>) -> usize {
        *self.numbers.entry(address).or_insert_with(|| {
            self.met.push(Met { address, parent });
            self.met.len() - 1
        })
    }
}

fn collect(search: &Search<'_>, stop: Option<&Error>) -> Result<StateSpace> {
    let mut queue = Queue::default();
    for first in search.store.level(0) {
        queue.number(first, None);
    }
    let mut states = Vec::new();
    let mut views = IndexSet::new();
    while states.len() < queue.met.len() {
        states.push(describe(search, states.len(), &mut queue, &mut views)?);
    }
    let stopped = stop.map(|stop| stop.to_string());
    Ok(StateSpace {
        states,
        views,
        stopped,
        is_stopped_by_violation: search.is_stopped_by_violation,
    })
}

/// The state with this number. Its successors join the queue.
fn describe(
    search: &Search<'_>,
    number: usize,
    queue: &mut Queue,
    views: &mut IndexSet<Phrase>,
) -> Result<State> {
    let Search { store, tables, automata, .. } = search;
    let Met { address, parent } = queue.met[number];
    let state = store.state(address);

    let mut targets = Vec::new();
    let mut leaving = Vec::new();
    let is_known = tables.expand(state, &mut targets, |process, transition, woken| {
        let moves = routes::moves(process, &transition.operations, woken);
        leaving.push(Transition { to: 0, process, spurious: transition.spurious, moves });
    });
    let is_stuck = is_known && leaving.iter().all(|transition| transition.spurious);
    let mut addresses = Vec::new();
    store.find_all(&targets, tables.words, |found| addresses.push(found));
    let is_cut = !is_known || addresses.contains(&None);
    let mut transitions = Vec::new();
    for (transition, address) in leaving.into_iter().zip(addresses) {
        let Some(address) = address else { continue };
        let to =
            queue.number(address, Some(Parent { state: number, transition: transitions.len() }));
        transitions.push(Transition { to, ..transition });
    }

    automata.restore(|read| tables.value(read, state));
    let instance = &automata.instance;
    let is_finished = tables.is_finished(state);
    let failure = tables.failures(state).next();
    let wrong_ending = if is_finished { instance.first_false(Rule::AtEnd)? } else { None };
    let mut view = None;
    if let Some(read) = &instance.view {
        view = Some(views.insert_full(instance.inspect("the view", read)?.0).0);
    }
    let mut first_in_view = None;
    if let Some(read) = &instance.first_in_view {
        first_in_view = instance.inspect("the view", read)?.0;
    }
    Ok(State {
        view,
        first_in_view,
        is_finished,
        is_deadlock: is_stuck && !is_finished && failure.is_none(),
        violates: failure.or(instance.first_false(Rule::Always)?).or(wrong_ending),
        is_cut,
        parent,
        transitions,
    })
}
