//! Judges the reached states one by one, though a set at a time.
//!
//! All of them are reachable even before the last round, so whatever they violate is violated.

use super::checks::{run_on_all, where_true};
use super::diagram::Set;
use super::paths::{self, Step, Terrain};
use super::reach::Reached;
use super::record::Record;
use super::space::{Direction, Space};
use super::table::TransitionId;
use crate::learn::automata::Pending;
use crate::runtime::Rule;
use crate::runtime::context::Read;
use riffle_base::Result;
use riffle_base::property::{ENDS, NO_DEADLOCK, NO_STARVATION};
use std::collections::BTreeMap;

pub(super) fn judge(space: &mut Space, reached: &Reached, record: &mut Record) -> Result<()> {
    judge_failures(space, reached, record)?;

    let mut stuck = reached.states.clone();
    for process in space.table.processes() {
        stuck = space.where_blocked(&stuck, process)?;
    }
    let mut finished = stuck.clone();
    for process in space.table.processes() {
        finished = space.where_pending(&finished, process, |pending| pending == Pending::Done)?;
    }
    let deadlocked = space.forest.difference(&stuck, &finished)?;
    violate(space, reached, &deadlocked, &[NO_DEADLOCK, NO_STARVATION, ENDS], record)?;

    let instance = &space.table.automata.instance;
    for (index, condition) in instance.conditions.iter().enumerate() {
        if !record.is_open(condition.property) || record.goals_reached.contains(&index) {
            continue;
        }
        let candidates = match condition.rule {
            Rule::AtEnd => &finished,
            Rule::Always | Rule::Sometime | Rule::NotForever => &reached.states,
        };
        let Some(true_in) = evaluate(space, candidates, index, record)? else { continue };
        let wrong = match condition.rule {
            Rule::Always | Rule::AtEnd => space.forest.difference(candidates, &true_in)?,
            Rule::NotForever => space.forest.intersection(&true_in, &deadlocked)?,
            Rule::Sometime => {
                record.goals_reached.extend((!true_in.is_empty()).then_some(index));
                continue;
            }
        };
        violate(space, reached, &wrong, &[condition.property], record)?;
    }
    collect_outcomes(space, &finished, record)
}

/// The states of `set` in which the condition with this index is true.
///
/// `None` if it reads a local state that was thought unread. The reductions may have relied on
/// that, and the table is then outdated.
pub(super) fn evaluate(
    space: &mut Space,
    set: &Set,
    index: usize,
    record: &mut Record,
) -> Result<Option<Set>> {
    let table = space.table;
    let instance = &table.automata.instance;
    let condition = &instance.conditions[index];
    let mut test = || {
        let (is_true, reads) = instance.inspect(condition.property, &condition.test)?;
        let mut is_foreseen = true;
        // No reduction touches the local state in which a process ends.
        for read in reads.iter().filter(|_| condition.rule != Rule::AtEnd) {
            if let &Read::Process(process) = read {
                record.note_local_read(condition.property, process);
                is_foreseen &= table.local_is_read[process];
            }
        }
        Ok(is_foreseen.then_some((is_true, reads)))
    };
    where_true(space, set, condition.property, &mut test)
}

fn collect_outcomes(space: &mut Space, finished: &Set, record: &mut Record) -> Result<()> {
    const NAME: &str = "the outcome";
    let instance = &space.table.automata.instance;
    let Some(read) = &instance.outcome else { return Ok(()) };
    let mut collect = || {
        let (outcome, reads) = instance.inspect(NAME, read)?;
        record.outcomes.insert(outcome);
        Ok(Some((true, reads)))
    };
    run_on_all(space, finished, NAME, &mut collect)
}

fn judge_failures(space: &mut Space, reached: &Reached, record: &mut Record) -> Result<()> {
    let table = space.table;
    let mut by_property: BTreeMap<&'static str, Vec<TransitionId>> = BTreeMap::new();
    for &failure in &reached.failures {
        let property = table.transitions[failure].fails.expect("it is a failure");
        by_property.entry(property).or_default().push(failure);
        record.met_failure = true;
    }
    by_property.retain(|property, _| record.is_open(property));
    for (property, failures) in by_property {
        let failed = space.image(&reached.states, &failures, Direction::Forward, None)?;
        let brink = space.image(&failed, &failures, Direction::Backward, Some(&reached.states))?;
        let mut steps = way_to(space, reached, &brink)?;
        let first_state = table.first_state();
        let terrain = Terrain { transitions: &failures, within: None };
        steps.push(paths::one_step(space, paths::end_of(&first_state, &steps), terrain)?);
        record.add_path(property, &paths::moves(table, &steps));
    }
    Ok(())
}

/// Records that each state of `wrong` violates all of `properties`.
fn violate(
    space: &mut Space,
    reached: &Reached,
    wrong: &Set,
    properties: &[&'static str],
    record: &mut Record,
) -> Result<()> {
    if wrong.is_empty() || !properties.iter().any(|property| record.is_open(property)) {
        return Ok(());
    }
    let moves = paths::moves(space.table, &way_to(space, reached, wrong)?);
    for property in properties {
        record.add_path(property, &moves);
    }
    Ok(())
}

/// A way from the first state into `goal`, which holds a reached state.
pub(super) fn way_to(space: &mut Space, reached: &Reached, goal: &Set) -> Result<Vec<Step>> {
    let terrain = Terrain { transitions: &reached.transitions, within: None };
    paths::way(space, &space.table.first_state(), goal, terrain)
}
