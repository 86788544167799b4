//! Picks one fair cycle out of a hull, as a run that can be told.

use super::fair::{Region, hull, serving};
use super::paths::{Step, Terrain, end_of, one_step, way};
use super::space::{Direction, Space};
use super::table::{Table, TransitionId};
use crate::learn::automata::Pending;
use crate::runtime::Id;
use riffle_base::Result;
use riffle_base::results::Fairness;

/// A strongly connected part of `region` that a fair cycle can go all round. There must be one.
pub(super) fn fair_component(
    space: &mut Space,
    region: Region,
    fairness: Fairness,
) -> Result<Region> {
    let mut region = hull(space, region, fairness, Direction::Backward)?;
    loop {
        let forward = space.events(&region.transitions, Direction::Forward);
        let backward = space.events(&region.transitions, Direction::Backward);
        let pivot = space.shallowest(&region.states)?;
        let pivot = space.singleton(&pivot)?;
        let ahead = space.forest.closure(&pivot, &forward, Some(&region.states))?;
        let component = space.forest.closure(&pivot, &backward, Some(&ahead))?;

        let candidate = Region { states: component.clone(), ..region.clone() };
        let inner = hull(space, candidate, fairness, Direction::Backward)?;
        if inner.states == component {
            return Ok(inner);
        }
        region = if inner.states.is_empty() {
            // Every state of a backward hull leads to a fair cycle, so one lies further ahead.
            let states = space.forest.difference(&ahead, &component)?;
            hull(space, Region { states, ..region }, fairness, Direction::Backward)?
        } else {
            inner
        };
    }
}

/// A fair cycle from `entry` in a region that [`fair_component`] gave.
pub(super) fn lap(
    space: &mut Space,
    component: &Region,
    entry: &[u32],
    fairness: Fairness,
) -> Result<Vec<Step>> {
    let table = space.table;
    let terrain = Terrain { transitions: &component.transitions, within: Some(&component.states) };
    let mut lap: Vec<Step> = Vec::new();
    for process in table.processes() {
        let is_owed = match fairness {
            Fairness::None => false,
            Fairness::Weak => true,
            Fairness::Strong => {
                space.where_blocked(&component.states, process)? != component.states
            }
        };
        let debt = Debt { table, region: component, process, fairness };
        if !is_owed || debt.is_paid_by(entry, &lap) {
            continue;
        }
        let goal = serving(space, component, process, fairness, Direction::Backward)?;
        lap.extend(way(space, end_of(entry, &lap), &goal, terrain)?);
        if !debt.is_paid_by(entry, &lap) {
            let here = end_of(entry, &lap);
            let mut paying = component.transitions.clone();
            paying.retain(|&transition| debt.is_paid_by_transition(here, transition));
            lap.push(one_step(space, here, Terrain { transitions: &paying, ..terrain })?);
        }
    }
    if lap.is_empty() {
        lap.push(one_step(space, entry, terrain)?);
    }
    let home = space.singleton(entry)?;
    lap.extend(way(space, end_of(entry, &lap), &home, terrain)?);
    Ok(lap)
}

/// A mutex that `lap` takes back after a time-out, while a process that never moves wants it.
pub(super) fn withheld_mutex(table: &Table, lap: &[Step]) -> Option<Id> {
    let transitions = || lap.iter().map(|step| &table.transitions[step.transition]);
    let is_idle = |process| transitions().all(|it| it.from.process != process);
    transitions().filter_map(|it| it.route.retakes).find(|&mutex| {
        table.processes().any(|process| {
            let pending = table.location(process, lap[0].target[process]).pending;
            pending == Pending::Acquire(mutex) && is_idle(process)
        })
    })
}

/// What fairness asks of a cycle for one process. It is [`serving`], for single states.
struct Debt<'a> {
    table: &'a Table,
    region: &'a Region,
    process: Id,
    fairness: Fairness,
}

impl Debt<'_> {
    fn is_paid_by(&self, start: &[u32], steps: &[Step]) -> bool {
        let mut here = start;
        for step in steps {
            if self.is_excused_in(here) || self.is_paid_by_transition(here, step.transition) {
                return true;
            }
            here = &step.target;
        }
        self.is_excused_in(here)
    }

    fn is_excused_in(&self, state: &[u32]) -> bool {
        let transitions = self.table.transitions_from(self.table.situation(self.process, state));
        self.is_excusable_in(state) && transitions.is_some_and(|it| self.table.is_blocked(it))
    }

    fn is_excusable_in(&self, state: &[u32]) -> bool {
        let pending = self.table.location(self.process, state[self.process]).pending;
        self.fairness == Fairness::Weak && !self.region.is_strict_with(pending)
    }

    fn is_paid_by_transition(&self, source: &[u32], transition: TransitionId) -> bool {
        let transition = &self.table.transitions[transition];
        let pending = self.table.location(self.process, source[self.process]).pending;
        let is_shut_out = transition.route.section.map(Pending::Acquire) == Some(pending);
        transition.from.process == self.process || (is_shut_out && self.is_excusable_in(source))
    }
}
