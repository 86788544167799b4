//! Decides whether a set of states holds a fair cycle (Emerson and Lei, 1986; for strong fairness,
//! Kesten, Pnueli and Raviv, 1998).
//!
//! States that can lie on no fair cycle are taken away until none is left to take. Going forward,
//! a state stays only if it has a predecessor, and if for each process it can be reached from
//! somewhere that *serves* the process. What stays is the *hull*. It holds every fair cycle. And if
//! it is not empty, take a strongly connected component that nothing else in it leads to. All that
//! kept its states lies inside it, so a cycle through all of it is fair.
//!
//! Going backward is the same, with successors for predecessors.

use super::diagram::{Events, Set};
use super::paths::own_transitions;
use super::space::{Direction, Space};
use super::table::{Table, Transition, TransitionId};
use crate::learn::automata::Pending;
use crate::learn::cycle_test::{Step, WakeUp, on_cycles};
use crate::runtime::Id;
use riffle_base::Result;
use riffle_base::results::Fairness;
use std::collections::BTreeMap;

/// In units of [`Meter::spend`](super::meter::Meter::spend), for each transition.
const WORK_OF_EXCLUDING: u64 = 10;

/// Where cycles are looked for.
#[derive(Clone)]
pub(super) struct Region {
    pub states: Set,
    /// In order. None is spurious, since spurious wake-ups are taken to stop some time.
    pub transitions: Vec<TransitionId>,
    /// The mutexes at which weak fairness excuses no waiter.
    pub strict: Vec<Id>,
}

impl Region {
    pub fn is_strict_with(&self, pending: Pending) -> bool {
        matches!(pending, Pending::Acquire(mutex) if self.strict.contains(&mutex))
    }
}

/// Those of `transitions` that the local graphs cannot rule out of every cycle.
pub(super) fn may_cycle(space: &Space, transitions: &[TransitionId]) -> Result<Vec<TransitionId>> {
    let table = space.table;
    space.meter.spend(WORK_OF_EXCLUDING * transitions.len() as u64)?;
    let mut wake_ups = Vec::new();
    for process in table.processes() {
        for from in table.values(process) {
            if let Some(condvar) = table.parked_on(process, from) {
                wake_ups.push(WakeUp { process, condvar, from, to: table.woken(process, from) });
            }
        }
    }
    let step = |&transition: &TransitionId| {
        let Transition { from, to, route, .. } = &table.transitions[transition];
        let object = table.location(from.process, from.location).pending.object();
        Step::of(route, from.process, from.location, *to, object, from.content)
    };
    let steps: Vec<Step> = transitions.iter().map(step).collect();
    let mut left = on_cycles(&steps, &wake_ups, (0..steps.len()).collect());
    left.sort_unstable();
    Ok(left.into_iter().map(|index| transitions[index]).collect())
}

/// The hull of `region`. It has no states unless the region has a fair cycle.
pub(super) fn hull(
    space: &mut Space,
    mut region: Region,
    fairness: Fairness,
    direction: Direction,
) -> Result<Region> {
    let mut processes: Vec<Id> = space.order.variables.clone();
    processes.retain(|&variable| space.table.is_process(variable));
    loop {
        let possible = space.possible_in(&region.states, &region.transitions)?;
        region.transitions = may_cycle(space, &possible)?;
        if region.transitions.is_empty() {
            region.states = space.forest.empty();
            return Ok(region);
        }
        let events = space.events(&region.transitions, direction);
        let before = region.states.clone();
        for &process in &processes {
            region.states = fair_to(space, &region, &events, process, fairness, direction)?;
        }
        // One process that is stuck often stops its neighbour, and so on, up or down the order.
        processes.reverse();
        if region.states != before {
            continue;
        }
        // This can take many steps, so it waits until fairness has removed all that it can.
        region.states = without_dead_ends(space, &region.states, &events)?;
        if region.states == before {
            return Ok(region);
        }
    }
}

fn without_dead_ends(space: &mut Space, states: &Set, events: &Events) -> Result<Set> {
    let mut states = states.clone();
    loop {
        let linked = space.forest.image(&states, events, Some(&states))?;
        if linked == states {
            return Ok(states);
        }
        states = linked;
    }
}

/// The states of `region` that may lie on a cycle which is fair to `process`.
fn fair_to(
    space: &mut Space,
    region: &Region,
    events: &Events,
    process: Id,
    fairness: Fairness,
    direction: Direction,
) -> Result<Set> {
    if fairness == Fairness::None {
        return Ok(region.states.clone());
    }
    let serving = serving(space, region, process, fairness, direction)?;
    let served = space.forest.closure(&serving, events, Some(&region.states))?;
    if fairness == Fairness::Weak {
        return Ok(served);
    }
    // Strong fairness owes nothing to a process on a cycle where it can never move.
    let blocked = space.where_blocked(&region.states, process)?;
    space.forest.union(&served, &blocked)
}

/// The states of `region` at which a cycle is fair to `process`, or next to a transition that is:
/// after it going forward, and before it going backward.
pub(super) fn serving(
    space: &mut Space,
    region: &Region,
    process: Id,
    fairness: Fairness,
    direction: Direction,
) -> Result<Set> {
    let states = &region.states;
    let own = own_transitions(space.table, &region.transitions, process);
    let mut serving = space.image(states, &own, direction, Some(states))?;
    if fairness != Fairness::Weak {
        return Ok(serving);
    }
    let excusable = match region.strict.is_empty() {
        true => states.clone(),
        false => space.where_pending(states, process, |it| !region.is_strict_with(it))?,
    };
    let blocked = space.where_blocked(&excusable, process)?;
    serving = space.forest.union(&serving, &blocked)?;
    // In the middle of a merged section its mutex is held, so whoever wants it is blocked there.
    for (mutex, sections) in sections_by_mutex(space.table, &region.transitions) {
        let waiting =
            space.where_pending(&excusable, process, |it| it == Pending::Acquire(mutex))?;
        let excused = space.image(&waiting, &sections, direction, Some(&waiting))?;
        serving = space.forest.union(&serving, &excused)?;
    }
    Ok(serving)
}

fn sections_by_mutex(table: &Table, among: &[TransitionId]) -> BTreeMap<Id, Vec<TransitionId>> {
    let mut sections: BTreeMap<Id, Vec<TransitionId>> = BTreeMap::new();
    for &transition in among {
        if let Some(mutex) = table.transitions[transition].route.section {
            sections.entry(mutex).or_default().push(transition);
        }
    }
    sections
}
