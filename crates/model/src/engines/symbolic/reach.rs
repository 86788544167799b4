//! The states that the known transitions lead to, and the situations that those states have.

use super::diagram::Set;
use super::fair::may_cycle;
use super::paths::turns;
use super::record::Record;
use super::space::{Direction, Space};
use super::table::{Situation, Table, TransitionId};
use crate::runtime::Id;
use riffle_base::Result;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The work of a look at the near states: about a tenth of a second.
const WORK_FOR_NEAR_STATES: u64 = 1_500_000;

/// Some states that are reachable.
pub(super) struct Reached {
    /// Those in which nobody has failed.
    pub states: Set,
    /// The transitions that do not fail, and that some of those states may allow. In order.
    pub transitions: Vec<TransitionId>,
    /// Those that fail, and that some of those states do allow.
    pub failures: Vec<TransitionId>,
    /// The situations of those states that have not been learnt.
    pub unknown: Vec<Situation>,
}

/// All that the known transitions lead to. It is counted into `record`.
pub(super) fn everything(space: &mut Space, record: &mut Record) -> Result<Reached> {
    let events = space.events(&harmless(space.table), Direction::Forward);
    let first = space.singleton(&space.table.first_state())?;
    let main_loops = before_leaving_loops(space)?;
    let main_loops = space.events(&main_loops, Direction::Forward);
    let looping = space.forest.closure(&first, &main_loops, None);
    let states =
        looping.and_then(|it| space.forest.closure(&it, &events, None)).inspect_err(|_| {
            let under_way = space.forest.count_under_way();
            if under_way > record.states {
                record.states = under_way;
                record.transitions = None;
            }
        })?;
    let reached = survey(space, states)?;
    count(space, &reached, record)?;
    Ok(reached)
}

/// What the first few turns of each process lead to. It is counted into `record`.
pub(super) fn near_states(space: &mut Space, record: &mut Record) -> Result<Reached> {
    let work_limit = space.meter.work() + WORK_FOR_NEAR_STATES;
    let turns = turns(space, &harmless(space.table));
    let mut states = space.singleton(&space.table.first_state())?;
    let mut idle_turns = 0;
    for turn in turns.iter().cycle() {
        if idle_turns == turns.len() || space.meter.work() > work_limit {
            break;
        }
        let next = space.forest.image(&states, turn, None)?;
        let grown = space.forest.union(&states, &next)?;
        idle_turns = if grown == states { idle_turns + 1 } else { 0 };
        states = grown;
    }
    let reached = survey(space, states)?;
    count(space, &reached, record)?;
    Ok(reached)
}

/// A failure stops everybody, which no local relation can say. So the search leaves failures out,
/// and they are applied once to what it has reached.
fn harmless(table: &Table) -> Vec<TransitionId> {
    (0..table.transitions.len()).filter(|&it| table.transitions[it].fails.is_none()).collect()
}

/// The transitions after which their process can still come to a cycle. They are saturated first, since
/// otherwise all the ways to end are worked out again each time that the cycles reach a little further.
fn before_leaving_loops(space: &Space) -> Result<Vec<TransitionId>> {
    let table = space.table;
    let harmless = harmless(table);
    let mut leading_to: FxHashMap<(Id, u32), Vec<TransitionId>> = FxHashMap::default();
    for &id in &harmless {
        let transition = &table.transitions[id];
        leading_to.entry((transition.from.process, transition.to)).or_default().push(id);
    }
    let mut to_visit = may_cycle(space, &harmless)?;
    let mut found = BTreeSet::from_iter(to_visit.iter().copied());
    while let Some(id) = to_visit.pop() {
        let Situation { process, location, .. } = table.transitions[id].from;
        let earlier = leading_to.remove(&(process, location)).unwrap_or_default();
        to_visit.extend(earlier.into_iter().filter(|&it| found.insert(it)));
    }
    Ok(found.into_iter().collect())
}

fn survey(space: &mut Space, states: Set) -> Result<Reached> {
    let table = space.table;
    if table.is_full {
        let failing =
            (0..table.transitions.len()).filter(|&it| table.transitions[it].fails.is_some());
        let failures = space.possible_in(&states, &Vec::from_iter(failing))?;
        return Ok(Reached { states, transitions: harmless(table), failures, unknown: Vec::new() });
    }
    let mut possible = Vec::new();
    let mut unknown = Vec::new();
    space.for_each_situation(&states, |situation| match table.transitions_from(situation) {
        Some(transitions) => possible.extend(transitions),
        None => unknown.push(situation),
    })?;
    possible.sort_unstable();
    let (failures, transitions) =
        possible.into_iter().partition(|&it| table.transitions[it].fails.is_some());
    Ok(Reached { states, transitions, failures, unknown })
}

fn count(space: &mut Space, reached: &Reached, record: &mut Record) -> Result<()> {
    let failed = space.image(&reached.states, &reached.failures, Direction::Forward, None)?;
    record.states = space.forest.count(&reached.states) + space.forest.count(&failed);
    record.transitions = None;
    let states = u64::try_from(&record.states).ok();
    space.meter.states.set(states.unwrap_or(u64::MAX));
    if states.is_some() {
        let possible = [&reached.transitions[..], &reached.failures].concat();
        let events = space.events(&possible, Direction::Forward);
        record.transitions = space.forest.count_firings(&reached.states, &events)?;
    }
    Ok(())
}
