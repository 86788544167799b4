//! Finds every reachable state, in rounds.
//!
//! A round saturates with the transitions that are known, so all that it reaches is reachable. It
//! then reads off the situations that those states have. If all are known, no transition leads out
//! of the set, and so it is every reachable state. If not, they are learnt, and another round begins.

use super::liveness;
use super::meter::Meter;
use super::reach::{self, Reached};
use super::record::Record;
use super::safety;
use super::scout::{self, Leads};
use super::space::Space;
use super::table::Table;
use crate::learn::automata::Pending;
use crate::learn::learner::{Learner, supervise};
use crate::learn::options::{SearchOptions, check_state_limit};
use crate::model::Model;
use riffle_base::limits::Budget;
use riffle_base::results::Findings;
use riffle_base::{ErrorKind, Result};
use std::sync::Arc;

/// Each costs a walk through the diagram, and one leads the scout to many situations.
const MOST_LEADING_STATES: usize = 32;
/// A model whose states fit in fewer bits is saturated at once.
const BITS_OF_A_LARGE_STATE: u32 = 48;

pub(super) fn run(model: &Model, options: &SearchOptions) -> Result<Findings> {
    let learns_ahead = options.reduces && model.is_safe_on_any_value;
    let own_model = model.clone();
    let own_options = options.clone();
    let budget = Arc::new(Budget::new(&options.limits));
    supervise(model, options, learns_ahead, move |learner| {
        let meter = Meter::new(&own_options, budget.clone());
        search(&own_model, &own_options, learner, &meter)
    })
}

fn search(
    model: &Model,
    options: &SearchOptions,
    learner: &Learner,
    meter: &Meter,
) -> Result<Findings> {
    let at_start = learner.start(options.rules(), &meter.budget)?;
    let mut record = Record::new(model, options, &at_start)?;
    let whole = learner.learn_ahead(&at_start, &meter.budget);
    let is_whole = whole.is_some();
    let automata = whole.unwrap_or(at_start);
    let mut table = Table::new(automata, is_whole, options.rules(), &record.local_is_read);
    if fails_at_once(&table, &mut record) {
        return record.into_findings(&table.automata);
    }

    let mut leads = Leads::from_start(&table);
    for number in 1.. {
        let end = match round(&mut table, leads, number, &mut record, meter) {
            Err(stop) if stop.kind() == ErrorKind::Stopped => {
                record.stop = Some(stop);
                break;
            }
            end => end?,
        };
        leads = match end {
            End::Complete => break,
            End::Open(leads) => leads,
            End::Outdated => {
                table =
                    Table::new(table.automata, is_whole, options.rules(), &record.local_is_read);
                Leads::from_start(&table)
            }
        };
    }
    record.into_findings(&table.automata)
}

/// Whether a process fails before its first operation, which leaves only the first state.
fn fails_at_once(table: &Table, record: &mut Record) -> bool {
    for process in table.processes() {
        if let Pending::Failed(property) = table.location(process, 0).pending {
            record.met_failure = true;
            record.add_path(property, &[]);
            record.transitions = Some(0);
            record.has_all_states = true;
            record.has_all_cycles = true;
        }
    }
    record.met_failure
}

/// How a round ended.
enum End {
    Complete,
    Open(Leads),
    /// A reduction rested on something that has turned out to be false.
    Outdated,
}

fn round(
    table: &mut Table,
    leads: Leads,
    number: usize,
    record: &mut Record,
    meter: &Meter,
) -> Result<End> {
    if record.has_violation() {
        meter.wind_down();
    }
    // If learning has to stop, what is known by then may still show a violation.
    let learning_stop = match learn(table, leads, number, record.options, meter) {
        Err(error) if error.kind() != ErrorKind::Stopped => return Err(error),
        learnt => learnt.err(),
    };
    if table.is_outdated(&record.local_is_read) {
        return learning_stop.map_or(Ok(End::Outdated), Err);
    }

    let report = |usage| meter.report(usage);
    let mut space = Space::new(table, meter, &report)?;
    look_nearby(&mut space, record)?;
    if table.is_outdated(&record.local_is_read) {
        return Ok(End::Outdated);
    }
    let reached = reach::everything(&mut space, record)?;
    safety::judge(&mut space, &reached, record)?;
    if table.is_outdated(&record.local_is_read) {
        return Ok(End::Outdated);
    }
    check_state_limit(meter.states.get(), record.options.limits.max_states.unwrap_or(u64::MAX))?;
    if !reached.unknown.is_empty() {
        return match learning_stop {
            Some(stop) => Err(stop),
            None => Ok(End::Open(leads_in(&mut space, reached)?)),
        };
    }

    record.has_all_states = true;
    meter.begin_cycles();
    liveness::judge(&mut space, &reached, record)?;
    record.has_all_cycles = true;
    Ok(End::Complete)
}

fn learn(
    table: &mut Table,
    leads: Leads,
    round: usize,
    options: &SearchOptions,
    meter: &Meter,
) -> Result<()> {
    if table.is_whole {
        return scout::fill(table, meter);
    }
    scout::scout(table, leads, round, meter)?;
    options.check_for_endless_counter(table.greatest_depth as usize, &table.automata)
}

/// Most bugs are near, and a broken model is often the hardest to saturate. So where saturation may
/// take long, the near states are judged first.
fn look_nearby(space: &mut Space, record: &mut Record) -> Result<()> {
    let table = space.table;
    let bits = |variable| (table.values(variable).count() as u64).next_power_of_two().ilog2();
    if table.variables().map(bits).sum::<u32>() < BITS_OF_A_LARGE_STATE || record.has_violation() {
        return Ok(());
    }
    let near = reach::near_states(space, record)?;
    safety::judge(space, &near, record)?;
    if record.has_violation() {
        space.meter.wind_down();
    }
    Ok(())
}

fn leads_in(space: &mut Space, reached: Reached) -> Result<Leads> {
    let stride = reached.unknown.len().div_ceil(MOST_LEADING_STATES);
    let mut states = Vec::new();
    for &situation in reached.unknown.iter().step_by(stride) {
        let having = space.where_in(&reached.states, situation)?;
        states.push(space.by_variable(&space.forest.first(&having)));
    }
    Ok(Leads { situations: reached.unknown, states })
}
