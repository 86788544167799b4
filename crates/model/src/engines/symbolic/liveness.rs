//! Decides starvation, termination and `not_forever`, once every state is known.
//!
//! Each is violated by a fair cycle in some region of the states and transitions.

use super::checks::inconsistent;
use super::fair::{Region, hull, may_cycle};
use super::lasso::{fair_component, lap, withheld_mutex};
use super::paths::{end_of, moves};
use super::reach::Reached;
use super::record::Record;
use super::safety::{evaluate, way_to};
use super::space::{Direction, Space};
use crate::learn::automata::Pending;
use crate::runtime::Rule;
use riffle_base::Result;
use riffle_base::property::{ENDS, NO_STARVATION};
use riffle_base::results::Fairness;

pub(super) fn judge(space: &mut Space, reached: &Reached, record: &mut Record) -> Result<()> {
    let table = space.table;
    let mut transitions = reached.transitions.clone();
    transitions.retain(|&transition| !table.transitions[transition].route.spurious);
    let everywhere = Region {
        states: reached.states.clone(),
        transitions: may_cycle(space, &transitions)?,
        strict: Vec::new(),
    };

    if record.is_open(ENDS) && !seek(space, reached, everywhere.clone(), ENDS, record)? {
        // There is no fair cycle at all.
        return Ok(());
    }
    for victim in table.processes() {
        if !record.is_open(NO_STARVATION) {
            break;
        }
        let mut transitions = everywhere.transitions.clone();
        transitions.retain(|&transition| {
            let transition = &table.transitions[transition];
            !(transition.from.process == victim && transition.route.progress)
        });
        let transitions = may_cycle(space, &transitions)?;
        if !transitions.is_empty() {
            let states = space.where_pending(&reached.states, victim, |it| it != Pending::Done)?;
            seek(
                space,
                reached,
                Region { states, transitions, strict: Vec::new() },
                NO_STARVATION,
                record,
            )?;
        }
    }
    for (index, condition) in table.automata.instance.conditions.iter().enumerate() {
        if condition.rule == Rule::NotForever && record.is_open(condition.property) {
            let states = evaluate(space, &reached.states, index, record)?;
            // It was run on these same states to judge the deadlocks.
            let states = states.ok_or_else(|| inconsistent(condition.property))?;
            let region = Region { states, ..everywhere.clone() };
            seek(space, reached, region, condition.property, record)?;
        }
    }
    Ok(())
}

/// Whether `region` has a fair cycle. If so, one is recorded against `property`.
fn seek(
    space: &mut Space,
    reached: &Reached,
    region: Region,
    property: &'static str,
    record: &mut Record,
) -> Result<bool> {
    let fairness = record.options.fairness;
    let region = hull(space, region, fairness, Direction::Forward)?;
    if region.states.is_empty() {
        return Ok(false);
    }
    let component = fair_component(space, region.clone(), fairness)?;
    let stem = way_to(space, reached, &component.states)?;
    let table = space.table;
    let lap = lap(space, &component, end_of(&table.first_state(), &stem), fairness)?;
    if fairness == Fairness::Weak
        && let Some(mutex) = withheld_mutex(table, &lap)
    {
        // A fair cycle either has no time-out at that mutex, or lets in all who want it.
        let mut untimed = region.clone();
        untimed.transitions.retain(|&it| table.transitions[it].route.retakes != Some(mutex));
        let mut strict = region;
        strict.strict.push(mutex);
        return Ok(seek(space, reached, untimed, property, record)?
            || seek(space, reached, strict, property, record)?);
    }
    record.add_lasso(property, &moves(table, &stem), &moves(table, &lap));
    Ok(true)
}
