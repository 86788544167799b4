//! Judges a fair run that has reached the limit of operations.

use super::execution::Execution;
use super::graph::{Event, Kind, Stamp};
use super::halt::{Halt, Step, Violation};
use riffle_base::limits::stopped;
use riffle_base::phrase::{Phrase, phrase};
use std::mem::discriminant;

/// The most events in a cycle that is recognised.
const LONGEST_CYCLE: usize = 1 << 15;
const MOST_CYCLES_IN_ONE_OF_STATES: usize = 16;

/// The events from `start` on repeat with this `period`.
#[derive(Clone, Copy, Debug)]
pub struct Cycle {
    pub start: Stamp,
    pub period: usize,
}

impl Execution<'_> {
    /// It is a livelock if the run repeats itself, values and all. Threads that count are in one too
    /// if they only `have_met_badly`, since the search has seen them end when they take other turns.
    pub fn judge_endless_run(&mut self, have_met_badly: bool) -> Step {
        self.check_panics()?;
        self.check_locks()?;
        if self.settings.allows_endless_runs {
            self.coverage.cuts.depth = true;
            return Ok(());
        }
        let is_same_value = |one: &Event, other: &Event| {
            is_same_step(one, other) && (one.location != other.location || one.value == other.value)
        };
        let cycle = self.cycle(is_same_step).filter(|&cycle| {
            self.cycle(is_same_value).is_some() || have_met_badly && self.has_several_threads(cycle)
        });
        match cycle {
            Some(cycle) if self.may_come_back(cycle)? => {
                Err(Violation::Livelock(Some(cycle)).into())
            }
            _ => Err(self.too_long()),
        }
    }

    /// False if the program shows that its state moves on, as it does where a local counts the rounds.
    fn may_come_back(&mut self, Cycle { period, .. }: Cycle) -> Step<bool> {
        let Some(before) = self.program.digest() else { return Ok(true) };
        let round = self.decisions(&Vec::from_iter(self.graph.len() - period..self.graph.len()));
        for _ in 0..MOST_CYCLES_IN_ONE_OF_STATES {
            for &decision in &round {
                if !self.decide(decision)? {
                    return Ok(false);
                }
            }
            if self.program.digest() == Some(before) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn too_long(&self) -> Box<Halt> {
        let limit = Phrase::number(self.settings.max_operations());
        let reason = phrase!(
            "an execution has more than {limit} operations; look for a loop that never ends, \
             or raise max_operations",
            limit
        );
        stopped(reason).into()
    }

    fn has_several_threads(&self, Cycle { start, period }: Cycle) -> bool {
        let events = &self.graph.events[start..start + period];
        events.iter().any(|event| event.thread != events[0].thread)
    }

    /// The shortest period with which the run ends, and where that begins.
    fn cycle(&self, is_same: impl Fn(&Event, &Event) -> bool) -> Option<Cycle> {
        let events = &self.graph.events;
        let window = (2 * LONGEST_CYCLE).min(events.len() / 2);
        let repeats =
            |stamp: Stamp, period: usize| is_same(&events[stamp - period], &events[stamp]);
        let period = (1..window / 2).find(|&it| {
            (events.len() - window..events.len()).rev().all(|stamp| repeats(stamp, it))
        })?;
        let is_in_cycle = |stamp: Stamp| repeats(stamp + period, period) && self.is_in_order(stamp);
        let mut start =
            (0..events.len() - period).rfind(|&it| !is_in_cycle(it)).map_or(0, |it| it + 1);
        start += usize::from(events[start].is_update());
        Some(Cycle { start, period })
    }

    /// Whether the event was added in the usual way, and no revisit has changed it.
    fn is_in_order(&self, stamp: Stamp) -> bool {
        let event = &self.graph.events[stamp];
        match event.kind {
            Kind::Read { source, .. } => {
                let is_older = |&write: &Stamp| write < stamp;
                let is_revisited = self.graph.events.get(source).is_some() && source > stamp;
                !is_revisited
                    && !event.is_blocked()
                    && !self.graph.newer_writes(stamp).first().is_some_and(is_older)
            }
            Kind::Write { .. } => {
                !event.is_committed
                    && self.graph.newer_writes(stamp).first().is_none_or(|&it| it > stamp)
            }
            Kind::Choice(_) => event.value == 0,
            _ => true,
        }
    }
}

fn is_same_step(one: &Event, other: &Event) -> bool {
    (one.thread, one.place, discriminant(&one.kind))
        == (other.thread, other.place, discriminant(&other.kind))
}
