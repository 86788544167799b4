//! The discrete-event simulator: a queue of events in integer virtual time.
//!
//! Stored seeds depend on every draw made here, and on their order.

use crate::machine::{Chooser, Invariants, MOST_OPERATIONS, Machine, USUAL_MOVES, drive};
use crate::machine::{Phase, confirm_without_copies, fails_on};
use crate::model::Model;
use crate::results::{Move, Run};
use crate::runtime::{Id, Next, Op, copies};
use riffle_base::limits::Limits;
use riffle_base::random::Stream;
use riffle_base::text::listed;
use riffle_base::{Error, Random, Result};
use std::hint::{cold_path, select_unpredictable};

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
    limits: Limits,
    checks_invariants: bool,
}

impl Simulator {
    /// A simulator whose delays, choices and spurious wake-ups come from `seed`.
    pub fn new(seed: u64) -> Self {
        Self { seed, slowness: Vec::new(), limits: Limits::default(), checks_invariants: true }
    }

    /// Makes every operation of `process` take `times` as long.
    pub fn slow(mut self, process: impl Into<String>, times: u32) -> Self {
        self.slowness.push((process.into(), times.max(1)));
        self
    }

    riffle_base::limit_setters! {
        limits:
        /// The default is a million.
        max_operations(u64),
        max_progress,
    }

    /// With `false`, invariants are checked only where the run ends, which is faster.
    pub fn check_invariants(self, checks_invariants: bool) -> Self {
        Self { checks_invariants, ..self }
    }

    /// Runs `model` until it ends, deadlocks, violates a property or reaches a limit.
    pub fn run(&self, model: &Model) -> Result<Run> {
        copies::again_if_copies_panic(|| self.run_once(model))
    }

    fn run_once(&self, model: &Model) -> Result<Run> {
        let mut machine = Machine::new(model, false)?;
        let mut invariants = Invariants::new(&machine.instance, |_| self.checks_invariants)?;
        let mut agenda = Agenda {
            entries: self.slowness_of(&machine)?.into_iter().map(Entry::blocked).collect(),
            random: Random::for_stream(self.seed, Stream::Schedule),
            now: 0,
            times: Vec::with_capacity(USUAL_MOVES),
            moves_left: self.limits.max_operations.unwrap_or(MOST_OPERATIONS),
            max_progress: self.limits.max_progress.unwrap_or(u64::MAX),
            releases_seen: 0,
        };
        agenda.plan_released(&machine);
        let schedule = drive(&mut machine, &mut invariants, &mut agenda)?;
        // A model that does not repeat itself may be simulated, but its failure cannot be confirmed.
        if machine.failed.is_some() && fails_on(model.instance(), &schedule)? {
            confirm_without_copies(model, &schedule)?;
        }
        let run = Run::of(model, &machine, "sim", schedule)?;
        Ok(Run { seed: Some(self.seed), nanos: agenda.now, times: agenda.times, ..run })
    }

    fn slowness_of(&self, machine: &Machine) -> Result<Vec<u32>> {
        let names = || (0..machine.processes.len()).map(|process| machine.name(process));
        let mut slowness = vec![1; machine.processes.len()];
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
const LATEST: u64 = NEVER - 1;

/// The next event of a process.
struct Entry {
    /// [`NEVER`] if it is blocked.
    due: u64,
    /// It is parked, and the event is that it wakes by itself, with this choice.
    alarm: Option<u8>,
    slowness: u32,
    /// The mutex that it will take. Nothing else can block it once it is planned.
    mutex: Option<u32>,
}

impl Entry {
    fn blocked(slowness: u32) -> Self {
        Self { due: NEVER, alarm: None, slowness, mutex: None }
    }
}

struct Agenda {
    /// The event queue. A process has one event at most, so a scan is faster than a heap.
    entries: Vec<Entry>,
    random: Random,
    now: u64,
    /// When each move was made.
    times: Vec<u64>,
    moves_left: u64,
    max_progress: u64,
    /// [`Machine::releases`], as of the last look for processes that can go on.
    releases_seen: u64,
}

impl Chooser for Agenda {
    #[inline(always)]
    fn choose(&mut self, machine: &Machine) -> Result<Option<Move>> {
        if self.moves_left == 0 {
            cold_path();
            return Ok(None);
        }
        let Some(step) = self.next_move(machine) else { return Ok(None) };
        machine.processes[step.process as Id].runner.set_clock(self.now);
        Ok(Some(step))
    }

    #[inline(always)]
    fn moved(&mut self, machine: &Machine, step: Move, _answer: u64) -> Result<()> {
        let process = step.process as Id;
        self.times.push(self.now);
        self.moves_left -= 1;
        if machine.processes[process].runner.progress() >= self.max_progress {
            self.moves_left = 0;
        }
        self.plan(machine, process);
        if machine.releases != self.releases_seen {
            self.releases_seen = machine.releases;
            self.plan_released(machine);
        }
        Ok(())
    }
}

impl Agenda {
    /// Sets the next event of `process`.
    #[inline(always)]
    fn plan(&mut self, machine: &Machine, process: Id) {
        self.entries[process].alarm = None;
        self.entries[process].mutex = None;
        self.entries[process].due = match machine.processes[process].next {
            Next::Op(Op::Wake { deadline_nanos, .. }, _) if machine.is_parked(process) => {
                return self.plan_alarm(process, deadline_nanos);
            }
            Next::Op(Op::Sleep { nanos }, _) => {
                self.after_delay(process).saturating_add(nanos).min(LATEST)
            }
            Next::Op(Op::Lock(mutex) | Op::Wake { mutex, .. }, _) => {
                self.entries[process].mutex = Some(mutex as u32);
                if machine.holders[mutex].is_none() { self.after_delay(process) } else { NEVER }
            }
            _ if machine.is_enabled(process) => self.after_delay(process),
            _ => NEVER,
        };
    }

    /// A parked process wakes at its deadline, or sooner if it is drawn for a spurious wake-up.
    #[inline(always)]
    fn plan_alarm(&mut self, process: Id, deadline_nanos: Option<u64>) {
        let is_spurious = self.random.below(SPURIOUS_ONE_IN) == 0;
        let spurious_at = if is_spurious { self.after_delay(process) } else { NEVER };
        let timeout_at = deadline_nanos.map_or(NEVER, |at| at.max(self.now).min(LATEST));
        let entry = &mut self.entries[process];
        entry.due = spurious_at.min(timeout_at);
        if entry.due != NEVER {
            let choice = if spurious_at <= timeout_at { Move::SPURIOUS } else { Move::TIMEOUT };
            entry.alarm = Some(choice as u8);
        }
    }

    /// The time at which an operation of `process` that starts now is done.
    #[inline(always)]
    fn after_delay(&mut self, process: Id) -> u64 {
        let delay = LEAST_DELAY_NANOS + u64::from(self.random.below(DELAY_SPREAD_NANOS));
        self.now.saturating_add(delay * u64::from(self.entries[process].slowness)).min(LATEST)
    }

    /// Plans those who were blocked or parked, and no longer are.
    #[inline(always)]
    fn plan_released(&mut self, machine: &Machine) {
        for (process, state) in machine.processes.iter().enumerate() {
            let Entry { due, alarm, .. } = self.entries[process];
            // Without branches, since who waits is random.
            if ((due == NEVER) | alarm.is_some()) & (state.phase != Phase::Parked) {
                self.plan_if_released(machine, process);
            }
        }
    }

    #[inline(never)]
    fn plan_if_released(&mut self, machine: &Machine, process: Id) {
        if self.entries[process].alarm.is_some() || machine.is_enabled(process) {
            self.plan(machine, process);
        }
    }

    #[inline(always)]
    fn next_move(&mut self, machine: &Machine) -> Option<Move> {
        loop {
            let mut due = NEVER;
            let mut process = 0;
            for (candidate, entry) in self.entries.iter().enumerate() {
                // Who is first is random, so a branch here would be mispredicted half the time.
                let is_earlier = entry.due < due;
                process = select_unpredictable(is_earlier, candidate, process);
                due = select_unpredictable(is_earlier, entry.due, due);
            }
            if due == NEVER {
                cold_path();
                return None;
            }
            let Entry { alarm, mutex, .. } = self.entries[process];
            let step = match alarm {
                // A spurious wake-up never rescues a deadlock.
                Some(_) if machine.is_deadlocked() => return None,
                Some(choice) => Move::new(process, choice.into()),
                None if mutex.is_none_or(|mutex| machine.holders[mutex as Id].is_none()) => {
                    machine.pick_move(process, |count| self.random.below(count))
                }
                None => {
                    self.entries[process].due = NEVER;
                    continue;
                }
            };
            self.now = due;
            return Some(step);
        }
    }
}
