//! The discrete-event simulator: a queue of events in integer virtual time.
//!
//! Stored seeds depend on every draw made here, and on their order.

use super::MOST_OPERATIONS;
use crate::machine::{Machine, Move, Watch};
use crate::random::Stream;
use crate::runtime::{Id, Op};
use crate::text::listed;
use crate::{Error, Model, Random, Result, Run};

/// An operation takes from the least delay up to the least plus the spread.
const LEAST_DELAY_NANOS: u64 = 100;
const DELAY_SPREAD_NANOS: u32 = 1900;
/// One wait in this many gets a spurious wake-up, unless it has ended by then.
const SPURIOUS_ONE_IN: u32 = 8;

/// Runs a model once, from a seed. The same seed gives the same run on every machine.
#[derive(Clone, Debug)]
#[must_use]
pub struct Simulator {
    seed: u64,
    slowness: Vec<(String, u32)>,
    max_operations: u64,
    max_progress: u64,
    checks_invariants: bool,
}

impl Simulator {
    /// A simulator whose delays, choices and spurious wake-ups come from `seed`.
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            slowness: Vec::new(),
            max_operations: MOST_OPERATIONS,
            max_progress: u64::MAX,
            checks_invariants: true,
        }
    }

    /// Makes every operation of `process` take `times` as long.
    pub fn slow(mut self, process: impl Into<String>, times: u32) -> Self {
        self.slowness.push((process.into(), times.max(1)));
        self
    }

    /// Stops the run after this many operations. The default is a million.
    pub fn max_operations(self, max_operations: u64) -> Self {
        Self { max_operations, ..self }
    }

    /// Stops the run once a process has called [`progress`](crate::progress) this often.
    pub fn max_progress(self, max_progress: u64) -> Self {
        Self { max_progress, ..self }
    }

    /// With `false`, invariants are checked only where the run ends, which is faster.
    pub fn check_invariants(self, checks_invariants: bool) -> Self {
        Self { checks_invariants, ..self }
    }

    /// Runs `model` until it ends, deadlocks, violates a property or reaches a limit.
    pub fn run(&self, model: &Model) -> Result<Run> {
        let mut machine = Machine::new(model, false)?;
        let mut watch = Watch::new(&machine.instance, |_| self.checks_invariants)?;
        let mut agenda = Agenda {
            due: vec![NEVER; machine.actors.len()],
            plans: vec![Plan::Blocked; machine.actors.len()],
            slowness: self.slowness_of(&machine)?,
            random: Random::for_stream(self.seed, Stream::Schedule),
            now: 0,
        };
        let (mut schedule, mut times) = (Vec::with_capacity(512), Vec::with_capacity(512));
        let mut must_stop = machine.failed.is_some() || watch.broken.is_some();
        agenda.plan_released(&machine);
        while !must_stop && (schedule.len() as u64) < self.max_operations {
            let Some(step) = agenda.next_move(&machine) else { break };
            let process = step.process as Id;
            let may_release =
                !matches!(machine.pending(process), Some(Op::Lock(_) | Op::Atomic { .. }));
            machine.actors[process].runner.now_nanos = agenda.now;
            must_stop = machine.apply_watched(step, &mut watch)?
                || machine.actors[process].runner.progress >= self.max_progress;
            schedule.push(step);
            times.push(agenda.now);
            agenda.plan(&machine, process);
            if may_release || machine.is_done(process) {
                agenda.plan_released(&machine);
            }
        }
        let run = Run::of(model, &machine, "sim", schedule)?;
        Ok(Run { seed: Some(self.seed), nanos: times.last().copied().unwrap_or(0), times, ..run })
    }

    fn slowness_of(&self, machine: &Machine) -> Result<Vec<u32>> {
        let names = || (0..machine.actors.len()).map(|process| machine.name(process));
        let mut slowness = vec![1; machine.actors.len()];
        for (name, times) in &self.slowness {
            let process =
                names().position(|known| known.eq_ignore_ascii_case(name)).ok_or_else(|| {
                    Error::input(format!(
                        "unknown process '{name}': choose {}",
                        listed(names(), "or")
                    ))
                })?;
            slowness[process] = *times;
        }
        Ok(slowness)
    }
}

const NEVER: u64 = u64::MAX;

/// The next event of a process.
#[derive(Clone, Copy, PartialEq)]
enum Plan {
    Blocked,
    Operation {
        at: u64,
    },
    /// It is parked, and wakes by itself with this choice.
    Alarm {
        at: u64,
        choice: u32,
    },
}

struct Agenda {
    /// The event queue. A process has one event at most, so a scan is faster than a heap.
    due: Vec<u64>,
    plans: Vec<Plan>,
    slowness: Vec<u32>,
    random: Random,
    now: u64,
}

impl Agenda {
    fn after_delay(&mut self, process: Id) -> u64 {
        let delay = LEAST_DELAY_NANOS + u64::from(self.random.below(DELAY_SPREAD_NANOS));
        self.now.saturating_add(delay * u64::from(self.slowness[process]))
    }

    #[inline(always)]
    fn plan(&mut self, machine: &Machine, process: Id) {
        let plan = match machine.pending(process) {
            Some(Op::Wake { deadline_nanos, .. }) if machine.is_parked(process) => {
                let spurious = (self.random.below(SPURIOUS_ONE_IN) == 0)
                    .then(|| (self.after_delay(process), Move::SPURIOUS));
                let timeout =
                    deadline_nanos.map(|deadline| (deadline.max(self.now), Move::TIMEOUT));
                spurious
                    .into_iter()
                    .chain(timeout)
                    .min()
                    .map_or(Plan::Blocked, |(at, choice)| Plan::Alarm { at, choice })
            }
            Some(Op::Sleep { nanos }) => {
                Plan::Operation { at: self.after_delay(process).saturating_add(nanos) }
            }
            _ if machine.is_enabled(process) => Plan::Operation { at: self.after_delay(process) },
            _ => Plan::Blocked,
        };
        self.plans[process] = plan;
        self.due[process] = match plan {
            Plan::Blocked => NEVER,
            Plan::Operation { at } | Plan::Alarm { at, .. } => at.min(NEVER - 1),
        };
    }

    /// Plans those who were blocked or parked, and no longer are.
    #[inline]
    fn plan_released(&mut self, machine: &Machine) {
        for process in 0..self.plans.len() {
            if !matches!(self.plans[process], Plan::Operation { .. })
                && !machine.is_parked(process)
                && (self.plans[process] != Plan::Blocked || machine.is_enabled(process))
            {
                self.plan(machine, process);
            }
        }
    }

    #[inline]
    fn next_move(&mut self, machine: &Machine) -> Option<Move> {
        loop {
            let earlier = |best: (u64, Id), (process, &due): (Id, &u64)| {
                std::hint::select_unpredictable(due < best.0, (due, process), best)
            };
            let (due, process) = self.due.iter().enumerate().fold((NEVER, 0), earlier);
            let step = match self.plans[process] {
                Plan::Blocked => return None,
                // A spurious wake-up never rescues a deadlock.
                Plan::Alarm { .. } if machine.is_deadlocked() => return None,
                Plan::Alarm { choice, .. } => Move::new(process, choice),
                Plan::Operation { .. } if machine.is_enabled(process) => {
                    machine.pick_move(process, |count| self.random.below(count))
                }
                Plan::Operation { .. } => {
                    (self.plans[process], self.due[process]) = (Plan::Blocked, NEVER);
                    continue;
                }
            };
            self.now = due;
            return Some(step);
        }
    }
}
