//! The states that the known transitions lead to, and the situations that those states have.

use super::diagram::Set;
use super::paths::turns;
use super::record::Record;
use super::space::{Direction, Space};
use super::table::{Situation, Table, TransitionId};
use riffle_base::Result;

/// The work of a look at the near states: about a tenth of a second.
const WORK_FOR_NEAR_STATES: u64 = 1_500_000;

/// Some states that are reachable.
pub(super) struct Reached {
    /// Those in which nobody has failed.
    pub states: Set,
    /// The transitions that some of those states allow, and that do not fail. In order.
    pub transitions: Vec<TransitionId>,
    /// Those that do fail.
    pub failures: Vec<TransitionId>,
    /// The situations of those states that have not been learnt.
    pub unknown: Vec<Situation>,
}

/// All that the known transitions lead to. It is counted into `record`.
pub(super) fn everything(space: &mut Space, record: &mut Record) -> Result<Reached> {
    let events = space.events(&harmless(space.table), Direction::Forward);
    let first = space.singleton(&space.table.first_state())?;
    let states = space.forest.closure(&first, &events, None).inspect_err(|_| {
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

fn survey(space: &mut Space, states: Set) -> Result<Reached> {
    let table = space.table;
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
