//! The plain meaning of the operations: runs the real code, one operation at a time.
//!
//! The simulator, hunts and replays are each a [`Chooser`] for it. It shares no search code with
//! the explorer, so each counterexample that it replays is checked independently.

mod bookmark;
mod condvars;
mod drive;
mod events;
mod invariants;
mod judge;
mod lap;
mod lasso;
mod measure;
mod narrate;
mod period;
mod replay;
mod run;
mod weak;

pub use bookmark::{Bookmark, Journal};
pub use drive::{Chooser, Script, USUAL_MOVES, drive};
pub use invariants::{Invariants, Tracked};
pub(crate) use lasso::Witness;
pub(crate) use narrate::{Claim, narrate};
pub use replay::replay_until;

use crate::model::Model;
use crate::runtime::{Id, Instance, Next, Op, Runner, hidden_state};
use riffle_base::Result;
use std::hint::cold_path;
use std::panic::Location;
use std::sync::Arc;
use weak::History;

use crate::results::Move;

/// Where a run of a model that loops is stopped, unless the caller says otherwise.
pub const MOST_OPERATIONS: u64 = 1_000_000;
const MAX_PROCESSES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    Ready,
    /// In a wait, and not yet woken.
    Parked,
    /// Woken by its time-out, and yet to take the mutex again.
    TimedOut,
}

/// Refuses a model whose failure on `schedule` is only due to the clones that riffle keeps.
pub(crate) fn confirm_without_copies(model: &Model, schedule: &[Move]) -> Result<()> {
    if fails_on(model.instance_without_copies(), schedule)? {
        return Ok(());
    }
    Err(hidden_state("a process failed in only one of two runs of one schedule"))
}

/// Whether a process of `instance` fails when `schedule` is followed.
pub(crate) fn fails_on(instance: Arc<Instance>, schedule: &[Move]) -> Result<bool> {
    let mut machine = Machine::of(instance, false)?;
    machine.follow(schedule)?;
    Ok(machine.failed.is_some())
}

pub struct ProcessState {
    pub runner: Runner,
    pub next: Next,
    pub phase: Phase,
}

pub struct Machine {
    pub instance: Arc<Instance>,
    pub processes: Vec<ProcessState>,
    /// Who holds each mutex.
    pub holders: Vec<Option<Id>>,
    /// The mutex with which each condvar has been used.
    partners: Vec<Option<Id>>,
    /// The first process that panicked. Nothing moves after that.
    pub failed: Option<Id>,
    /// How many processes are parked.
    pub parked: usize,
    /// How often a mutex has been released, a waiter woken, or a process has ended. Nothing else
    /// can unblock a process.
    pub releases: u64,
    /// `Some` if the model has weak memory.
    history: Option<Box<History>>,
}

impl Machine {
    pub fn new(model: &Model, with_notes: bool) -> Result<Self> {
        let mut machine = Self::of(model.instance(), with_notes)?;
        if model.has_weak_memory {
            machine.history = Some(Box::new(History::new(&machine.instance)));
        }
        Ok(machine)
    }

    /// Starts every process from the local state that it has in `instance`.
    fn of(instance: Arc<Instance>, with_notes: bool) -> Result<Self> {
        instance.validate(MAX_PROCESSES, "the simulator")?;
        let mut processes = Vec::with_capacity(instance.processes.len());
        for process in 0..instance.processes.len() {
            let mut runner = Runner::new(&instance, process);
            runner.keep_notes(with_notes);
            let next = runner.advance(0)?;
            processes.push(ProcessState { runner, next, phase: Phase::Ready });
        }
        let failed = processes.iter().position(|state| matches!(state.next, Next::Failed(_)));
        Ok(Self {
            holders: vec![None; instance.objects.len()],
            partners: vec![None; instance.objects.len()],
            history: None,
            instance,
            processes,
            failed,
            parked: 0,
            releases: 0,
        })
    }

    /// A machine in which no code has run yet. The first move of each process starts it, so that
    /// even what it does before its first operation can come after the moves of others.
    pub fn unstarted(instance: Arc<Instance>) -> Result<Self> {
        instance.validate(MAX_PROCESSES, "the simulator")?;
        let waiting_to_start = |process| ProcessState {
            runner: Runner::new(&instance, process),
            next: Next::Op(Op::Sleep { nanos: 0 }, Location::caller()),
            phase: Phase::Ready,
        };
        Ok(Self {
            processes: (0..instance.processes.len()).map(waiting_to_start).collect(),
            holders: vec![None; instance.objects.len()],
            partners: vec![None; instance.objects.len()],
            instance,
            failed: None,
            history: None,
            parked: 0,
            releases: 0,
        })
    }

    /// Starts or stops collecting the model's own words.
    pub fn keep_notes(&self, keeps: bool) {
        for state in &self.processes {
            state.runner.keep_notes(keeps);
        }
    }

    pub fn name(&self, process: Id) -> &str {
        &self.instance.processes[process].name
    }

    #[inline(always)]
    pub fn pending(&self, process: Id) -> Option<Op> {
        match self.processes[process].next {
            Next::Op(op, _) => Some(op),
            _ => None,
        }
    }

    #[inline]
    pub fn is_parked(&self, process: Id) -> bool {
        self.processes[process].phase == Phase::Parked
    }

    pub fn is_done(&self, process: Id) -> bool {
        matches!(self.processes[process].next, Next::Done)
    }

    pub fn is_finished(&self) -> bool {
        (0..self.processes.len()).all(|process| self.is_done(process))
    }

    /// Whether the process can move, other than by waking spuriously.
    #[inline(always)]
    pub fn is_enabled(&self, process: Id) -> bool {
        let state = &self.processes[process];
        let Next::Op(op, _) = &state.next else { return false };
        match *op {
            Op::Wake { deadline_nanos, .. } if state.phase == Phase::Parked => {
                deadline_nanos.is_some()
            }
            Op::Lock(mutex) | Op::Wake { mutex, .. } => self.holders[mutex].is_none(),
            Op::Join(other) => self.is_done(other),
            _ => true,
        }
    }

    pub fn waiters(&self, condvar: Id) -> impl Iterator<Item = Id> {
        (0..self.processes.len()).filter(move |&process| {
            self.is_parked(process) && self.pending(process).and_then(Op::object) == Some(condvar)
        })
    }

    pub fn is_spurious(&self, step: Move) -> bool {
        self.is_parked(step.process as Id) && step.choice == Move::SPURIOUS
    }

    /// Whether `step` can be made now. A parked process may always wake spuriously.
    pub fn allows(&self, step: Move) -> bool {
        let process = step.process as Id;
        if self.failed.is_some() || process >= self.processes.len() {
            return false;
        }
        match self.pending(process) {
            _ if self.is_spurious(step) => true,
            _ if !self.is_enabled(process) => false,
            _ if self.is_parked(process) => step.choice == Move::TIMEOUT,
            Some(Op::Choose(count)) => step.choice < count,
            Some(Op::TryLock(_)) if self.history.is_some() => step.choice <= Move::OUT_OF_ORDER,
            Some(Op::Atomic { atomic, action, .. }) if let Some(history) = &self.history => {
                history.allows(atomic, action, step.choice)
            }
            Some(Op::NotifyOne(condvar)) if self.waiters(condvar).next().is_some() => {
                self.waiters(condvar).any(|waiter| waiter == step.choice as Id)
            }
            _ => step.choice == 0 || self.is_late_time_out(step),
        }
    }

    /// The move of an enabled process, with `pick(n)` taking one of its `n` options.
    #[inline]
    pub fn pick_move(&self, process: Id, pick: impl FnOnce(u32) -> u32) -> Move {
        let choice = match self.processes[process].next {
            _ if self.is_parked(process) => Move::TIMEOUT,
            Next::Op(Op::Choose(count), _) => pick(count),
            Next::Op(Op::NotifyOne(condvar), _) => match self.waiters(condvar).count() as u32 {
                0 => 0,
                count => self.waiters(condvar).nth(pick(count) as usize).unwrap_or(0) as u32,
            },
            _ => 0,
        };
        Move::new(process, choice)
    }

    /// Makes a move that is allowed, and gives the answer that the process got.
    #[inline(always)]
    pub fn apply(&mut self, step: Move) -> Result<u64> {
        let process = step.process as Id;
        if let Some(history) = &mut self.history {
            cold_path();
            history.moves_made += 1;
        }
        if self.is_parked(process) {
            cold_path();
            let timed_out = step.choice == Move::TIMEOUT;
            self.processes[process].phase = if timed_out { Phase::TimedOut } else { Phase::Ready };
            self.parked -= 1;
            self.releases += 1;
            return Ok(0);
        }
        if self.mixes_mutexes(process) {
            self.refuse_second_mutex(process);
            return Ok(0);
        }
        let answer = self.perform(process, step.choice);
        let state = &mut self.processes[process];
        state.runner.advance_into(answer, &mut state.next)?;
        match state.next {
            Next::Op(..) => {}
            Next::Done => self.releases += 1,
            Next::Failed(_) => self.failed = Some(process),
        }
        Ok(answer)
    }

    /// Like [`apply`](Self::apply), and then tests the invariants that the move may have broken.
    #[inline(always)]
    fn apply_and_check(&mut self, step: Move, invariants: &mut Invariants) -> Result<u64> {
        let process = step.process as Id;
        let has_invariants = !invariants.is_idle();
        let changed =
            if has_invariants { self.pending(process).and_then(Op::changed) } else { None };
        let steps_before = self.processes[process].runner.steps();
        let answer = self.apply(step)?;
        if has_invariants && self.failed.is_none() {
            let ended_step = self.processes[process].runner.steps() > steps_before;
            invariants.after(&self.instance, process, changed, ended_step)?;
        }
        Ok(answer)
    }

    #[inline(always)]
    fn perform(&mut self, process: Id, choice: u32) -> u64 {
        let ProcessState { next: Next::Op(op, _), phase, .. } = &mut self.processes[process] else {
            unreachable!("the move is allowed")
        };
        match *op {
            Op::Lock(mutex) => self.holders[mutex] = Some(process),
            Op::TryLock(mutex) if self.holders[mutex].is_some() || choice != 0 => {}
            Op::TryLock(mutex) => {
                self.holders[mutex] = Some(process);
                return 1;
            }
            Op::Wake { mutex, .. } => {
                self.holders[mutex] = Some(process);
                let has_timed_out = *phase == Phase::TimedOut || choice == Move::TIMEOUT;
                *phase = Phase::Ready;
                return has_timed_out.into();
            }
            Op::Unlock(mutex) => self.release(mutex),
            Op::Wait { condvar, mutex, .. } => {
                self.partners[condvar] = Some(mutex);
                *phase = Phase::Parked;
                self.parked += 1;
                self.release(mutex);
            }
            Op::NotifyOne(_) | Op::NotifyAll(_) if self.parked == 0 => {}
            Op::NotifyOne(condvar) => self.wake(condvar, Some(choice as Id)),
            Op::NotifyAll(condvar) => self.wake(condvar, None),
            Op::Atomic { atomic, action, .. } => {
                let word = self.instance.objects[atomic].word();
                return match &mut self.history {
                    None => word.apply(action),
                    Some(history) => history.apply(atomic, word, action, choice),
                };
            }
            Op::Choose(_) => return choice.into(),
            Op::Fence(_) | Op::Join(_) | Op::Sleep { .. } => {}
        }
        0
    }

    #[inline(always)]
    fn release(&mut self, mutex: Id) {
        self.instance.objects[mutex].commit();
        self.holders[mutex] = None;
        self.releases += 1;
    }

    #[inline(always)]
    fn wake(&mut self, condvar: Id, only: Option<Id>) {
        for (waiter, state) in self.processes.iter_mut().enumerate() {
            if state.phase == Phase::Parked
                && matches!(state.next, Next::Op(Op::Wake { condvar: on, .. }, _) if on == condvar)
                && only.is_none_or(|only| only == waiter)
            {
                state.phase = Phase::Ready;
                self.parked -= 1;
                self.releases += 1;
            }
        }
    }
}
