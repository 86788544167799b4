//! Decides what one execution violates, and has the machine confirm it.

use super::ENGINE;
use super::cuts::{Seeker, pasts};
use super::order::schedule;
use super::record::{Bounds, Cut, Record, Rest};
use crate::machine::{Machine, Witness};
use crate::model::Model;
use crate::results::Move;
use crate::runtime::context::Read;
use crate::runtime::{Instance, Op, Rule, Value, hidden_state};
use indexmap::{IndexMap, IndexSet};
use riffle_base::phrase::Phrase;
use riffle_base::property::{ENDS, NO_DEADLOCK, NO_STARVATION};
use riffle_base::results::{Fairness, Trace};
use riffle_base::watchdog::Heartbeat;
use riffle_base::{ErrorKind, Result};

/// What the executions so far have shown.
#[derive(Default)]
pub(super) struct Tally {
    pub executions: u64,
    /// All are of one execution, at which the search stops.
    pub violations: IndexMap<&'static str, Trace>,
    pub outcomes: IndexSet<Value>,
    /// The indices of the `reachable` conditions that some state made true.
    pub reached: IndexSet<usize>,
    pub bounds: Bounds,
    pub is_cut_off: bool,
    pub spins: bool,
    pub tries_locks: bool,
    pub has_redundant_wake_ups: bool,
    /// The properties that may have missed a local state, with the reason.
    pub missed_states: IndexMap<&'static str, Phrase>,
}

pub(super) struct Judge {
    model: Model,
    properties: Vec<&'static str>,
    seekers: Vec<Seeker>,
}

/// An execution that can go no further.
pub(super) struct Ended<'a> {
    pub record: &'a Record,
    /// The copy of the model that made it.
    pub instance: &'a Instance,
    pub heartbeat: &'a Heartbeat,
}

impl Judge {
    pub fn new(model: &Model, properties: &[&'static str]) -> Self {
        let instance = model.instance();
        let mut seekers = Vec::new();
        for (index, condition) in instance.conditions.iter().enumerate() {
            let is_about_states = matches!(condition.rule, Rule::Always | Rule::Sometime);
            if is_about_states && properties.contains(&condition.property) {
                seekers.push(Seeker::new(model.instance(), index));
            }
        }
        Self { model: model.clone(), properties: properties.to_vec(), seekers }
    }

    pub fn needs_values(&self) -> bool {
        !self.seekers.is_empty()
    }

    pub fn judge(&mut self, ended: &Ended<'_>, tally: &mut Tally) -> Result<()> {
        let record = ended.record;
        let rests = || record.threads.iter().map(|thread| thread.rest);
        for (process, rest) in rests().enumerate() {
            if let Rest::Failed(property) = rest {
                tally.executions += 1;
                let mut own_moves = vec![0; record.threads.len()];
                own_moves[process] = record.threads[process].nodes.len();
                return self.violate(property, record, &record.closure(own_moves), tally);
            }
        }
        note_bounds(record, tally);
        self.test_states(ended, tally)?;
        if !tally.violations.is_empty() {
            tally.executions += 1;
        } else if rests().any(|rest| rest == Rest::Redundant) {
            tally.has_redundant_wake_ups = true;
        } else if rests().any(|rest| rest == Rest::CutOff) {
            tally.executions += 1;
            tally.is_cut_off = true;
        } else if rests().any(|rest| matches!(rest, Rest::Spinning { .. })) {
            tally.spins = true;
            self.test_spinning(ended, tally)?;
        } else {
            tally.executions += 1;
            match rests().all(|rest| rest == Rest::Done) {
                true => self.test_end(ended, tally)?,
                false => self.report_deadlock(ended, tally)?,
            }
        }
        Ok(())
    }

    fn test_states(&mut self, ended: &Ended<'_>, tally: &mut Tally) -> Result<()> {
        let Ended { record, instance, heartbeat } = *ended;
        let pasts = if self.needs_values() { pasts(record) } else { Vec::new() };
        for seeker in self.seekers.iter_mut() {
            if tally.reached.contains(&seeker.condition) {
                continue;
            }
            let condition = &instance.conditions[seeker.condition];
            match seeker.seek(record, &pasts, heartbeat)? {
                Some(_) if condition.rule == Rule::Sometime => {
                    tally.reached.insert(seeker.condition);
                }
                Some(cut) => return self.violate(condition.property, record, &cut, tally),
                None => {}
            }
            for &read in &seeker.reads {
                if let Read::Process(process) = read
                    && let Some(reason) = instance.processes[process].skipped_state()
                {
                    tally.missed_states.insert(condition.property, reason.into());
                }
            }
        }
        Ok(())
    }

    fn test_end(&self, ended: &Ended<'_>, tally: &mut Tally) -> Result<()> {
        let Ended { record, instance, .. } = *ended;
        settle_atomics(record, instance);
        for condition in instance.conditions(Rule::AtEnd) {
            if self.properties.contains(&condition.property) && !instance.is_true(condition)? {
                return self.violate(condition.property, record, &record.whole(), tally);
            }
        }
        tally.outcomes.extend(instance.read_outcome()?);
        Ok(())
    }

    fn report_deadlock(&self, ended: &Ended<'_>, tally: &mut Tally) -> Result<()> {
        let Ended { record, instance, .. } = *ended;
        settle_atomics(record, instance);
        let mut violated = vec![NO_DEADLOCK, NO_STARVATION, ENDS];
        for condition in instance.conditions(Rule::NotForever) {
            if instance.is_true(condition)? {
                violated.push(condition.property);
            }
        }
        for property in violated.into_iter().filter(|it| self.properties.contains(it)) {
            self.violate(property, record, &record.whole(), tally)?;
        }
        Ok(())
    }

    /// Those who spin will see the last stores in the end. If that lets nobody out, the rounds that
    /// they have just made are a cycle.
    fn test_spinning(&self, ended: &Ended<'_>, tally: &mut Tally) -> Result<()> {
        let record = ended.record;
        let mut lap = Vec::new();
        let mut all_only_read = true;
        for (process, thread) in record.threads.iter().enumerate() {
            let Rest::Spinning { round_start, only_reads } = thread.rest else { continue };
            let round = &thread.nodes[round_start..];
            let mut accesses = round.iter().filter_map(|node| node.access);
            if only_reads && accesses.any(|it| it.read_rank != Some(record.last_rank(it.object))) {
                // Another execution has this round with a later store.
                return Ok(());
            }
            all_only_read &= only_reads;
            lap.extend(round.iter().map(|node| Move::new(process, node.choice)));
        }
        let (model, stem) = self.run_of(record, &record.whole());
        if !all_only_read && !comes_round(&model, &stem, &lap)? {
            return Ok(());
        }
        tally.executions += 1;
        let own = ended.instance.conditions(Rule::NotForever).map(|condition| condition.property);
        let liveness = [NO_STARVATION, ENDS].into_iter().chain(own);
        for property in liveness.filter(|it| self.properties.contains(it)) {
            let witness = Witness { model: &model, engine: ENGINE, property };
            match witness.lasso(&stem, &lap, Fairness::Weak, 0) {
                Ok(trace) => _ = tally.violations.insert(property, trace),
                Err(error) if error.kind() != ErrorKind::Mismatch => return Err(error),
                // Only the machine knows whether a condition stays true all the way round.
                Err(_) if ![NO_STARVATION, ENDS].contains(&property) => {}
                Err(_) => tally.bounds.writing_loops = true,
            }
        }
        Ok(())
    }

    /// The moves of `cut`, and the model with the memory that they need.
    fn run_of(&self, record: &Record, cut: &Cut) -> (Model, Vec<Move>) {
        let schedule = schedule(record, cut);
        let mut model = self.model.clone();
        model.has_weak_memory = schedule.needs_weak_memory;
        (model, schedule.moves)
    }

    fn violate(
        &self,
        property: &'static str,
        record: &Record,
        cut: &Cut,
        tally: &mut Tally,
    ) -> Result<()> {
        let (model, moves) = self.run_of(record, cut);
        let told = Witness { model: &model, engine: ENGINE, property }.path(&moves);
        let trace = told.map_err(|error| match error.kind() {
            ErrorKind::Mismatch => hidden_state(&format!("a failure did not recur ({error})")),
            _ => error,
        })?;
        tally.violations.insert(property, trace);
        Ok(())
    }
}

fn note_bounds(record: &Record, tally: &mut Tally) {
    tally.bounds.spurious_wake_ups |= record.bounds.spurious_wake_ups;
    tally.bounds.time_outs |= record.bounds.time_outs;
    for thread in &record.threads {
        tally.tries_locks |= thread.nodes.iter().any(|node| matches!(node.op, Op::TryLock(_)));
        tally.bounds.writing_loops |=
            matches!(thread.rest, Rest::Spinning { only_reads: false, .. });
    }
}

/// Gives each atomic of the instance its last value in coherence order, for checks to read.
fn settle_atomics(record: &Record, instance: &Instance) {
    let mut last_ranks = vec![0; instance.objects.len()];
    for node in record.threads.iter().flat_map(|thread| &thread.nodes) {
        if let Op::Atomic { atomic, .. } = node.op
            && let Some(rank) = node.access.and_then(|access| access.write_rank)
            && let Some(bits) = node.published.as_ref().and_then(Value::as_type)
            && rank > last_ranks[atomic]
        {
            last_ranks[atomic] = rank;
            instance.objects[atomic].word().write(*bits);
        }
    }
}

/// Whether `lap` can be made after `stem`, and leaves all as it was.
fn comes_round(model: &Model, stem: &[Move], lap: &[Move]) -> Result<bool> {
    let mut machine = Machine::new(model, false)?;
    if !machine.follow(stem)? {
        return Ok(false);
    }
    let start = machine.snapshot();
    Ok(machine.follow(lap)? && machine.snapshot() == start)
}
