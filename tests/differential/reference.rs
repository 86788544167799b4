//! The meaning of a program, written to be plainly right and using nothing of riffle's.
//!
//! A state holds every program counter and register. A move is one sync operation, followed by the
//! private instructions up to the next.

use crate::program::Instruction::{self, *};
use crate::program::Wait::{LoopUntil, Once, Timed, TimedUntil, Until};
use crate::program::{
    CONDVARS, ENSURED, Local, MUTEXES, Memory, Operand, Outcome, Pattern, Program, Repeat, VALUES,
    Variable,
};

pub const SPURIOUS: &str = "spurious-wake";

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Phase {
    #[default]
    Ready,
    Parked {
        condvar: u8,
    },
    Woken {
        timed_out: bool,
    },
    /// Between the two operations of a `Poll` or an `Update`.
    Saw(u8),
    Done,
    Panicked,
    FailedAssertion,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Thread {
    local: Local,
    counter: u8,
    register: u8,
    /// Its own copy of each mutex that it holds.
    guards: [Option<u8>; MUTEXES],
    phase: Phase,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct State {
    pub memory: Memory,
    threads: Vec<Thread>,
    /// The mutex with which each condvar has been used.
    partners: [Option<usize>; CONDVARS],
}

/// A move, named as in a trace.
#[derive(Clone, Copy)]
pub struct Label {
    pub process: usize,
    pub op: &'static str,
    pub choice: usize,
    pub progress: bool,
    /// A bit for each process that wants the mutex which this move takes back after a time-out.
    pub owes: usize,
}

impl Thread {
    fn instruction<'a>(&self, program: &'a Program, process: usize) -> Option<&'a Instruction> {
        let step = &program.processes[process].steps[usize::from(self.local.step)];
        Some(match step.get(usize::from(self.counter))? {
            When(value, inner) if *value == self.register => inner,
            other => other,
        })
    }

    fn value_of(&self, operand: Operand) -> u8 {
        if let Operand::Constant(value) = operand { value } else { self.register }
    }

    fn go_on(&mut self) {
        (self.counter, self.phase) = (self.counter + 1, Phase::Ready);
    }

    /// Runs up to the next sync operation, and tells whether there was progress on the way.
    fn settle(&mut self, program: &Program, process: usize) -> bool {
        let mut progress = false;
        while self.phase == Phase::Ready {
            let Some(instruction) = self.instruction(program, process) else {
                self.end_step(program, process);
                continue;
            };
            match *instruction {
                Lock(at) | TryLock(at) | SpinLock(at) | Poll(at, _)
                    if self.guards[at].is_some() => {}
                Unlock(at) | Read(at) | Write(at, _) | Increment(at) | Wait { mutex: at, .. }
                    if self.guards[at].is_none() => {}
                Read(at) => self.register = self.guards[at].unwrap(),
                Write(at, new) => self.guards[at] = Some(self.value_of(new)),
                Increment(at) => self.guards[at] = self.guards[at].map(|old| (old + 1) % VALUES),
                Wait { mutex, how: Until(value) | LoopUntil(value), .. }
                    if self.guards[mutex] == Some(value) => {}
                Wait { mutex, how: TimedUntil(value), .. } if self.guards[mutex] == Some(value) => {
                    self.register = 0;
                }
                Progress => progress = true,
                Panic => self.phase = Phase::Panicked,
                Forbid(value) if value == self.register => self.phase = Phase::FailedAssertion,
                Forbid(_) | When(..) => {}
                _ => break,
            }
            self.counter += 1;
        }
        progress
    }

    fn end_step(&mut self, program: &Program, process: usize) {
        let code = &program.processes[process];
        self.counter = 0;
        self.local = Local { step: self.local.step + 1, register: self.register };
        if usize::from(self.local.step) == code.steps.len() {
            self.local.step = 0;
            if [Repeat::Never, Repeat::Until(self.register)].contains(&code.repeat) {
                self.phase = Phase::Done;
            }
        }
    }
}

impl State {
    pub fn first(program: &Program) -> Self {
        let mut threads = vec![Thread::default(); program.processes.len()];
        for (process, thread) in threads.iter_mut().enumerate() {
            thread.settle(program, process);
        }
        Self { memory: Memory::default(), threads, partners: [None; CONDVARS] }
    }

    pub fn is_done(&self, process: usize) -> bool {
        self.threads[process].phase == Phase::Done
    }

    pub fn is_finished(&self) -> bool {
        (0..self.threads.len()).all(|process| self.is_done(process))
    }

    pub fn failures(&self) -> impl Iterator<Item = &'static str> {
        self.threads.iter().filter_map(|thread| match thread.phase {
            Phase::Panicked => Some("no-panic"),
            Phase::FailedAssertion => Some(ENSURED),
            _ => None,
        })
    }

    pub fn has_failed(&self) -> bool {
        self.failures().next().is_some()
    }

    pub fn outcome(&self) -> Outcome {
        (self.memory, self.threads.iter().map(|thread| thread.local).collect())
    }

    pub fn matches(&self, pattern: &Pattern) -> bool {
        pattern.iter().all(|&(variable, value, equal)| {
            let found = match variable {
                Variable::Mutex(at) => self.memory.0[at],
                Variable::Atomic(at) => self.memory.1[at],
                Variable::Register(process) => self.threads[process].local.register,
                Variable::Step(process) => self.threads[process].local.step,
            };
            (found == value) == equal
        })
    }

    pub fn moves(&self, program: &Program) -> Vec<(Label, State)> {
        let mut moves = Vec::new();
        for process in (0..self.threads.len()).filter(|&it| !self.has_failed() && !self.is_done(it))
        {
            for (op, choice) in self.options(program, process) {
                let mut next = self.clone();
                next.perform(program, process, op, choice);
                let progress = next.threads[process].settle(program, process);
                let owes = self.owed_by(program, process, op, choice);
                moves.push((Label { process, op, choice, progress, owes }, next));
            }
        }
        moves
    }

    fn wanted_mutex(&self, program: &Program, process: usize) -> Option<usize> {
        let thread = &self.threads[process];
        match (thread.instruction(program, process)?, thread.phase) {
            (&Lock(mutex) | &Poll(mutex, _), Phase::Ready) => Some(mutex),
            (&Wait { mutex, .. }, Phase::Woken { .. }) => Some(mutex),
            _ => None,
        }
    }

    fn owed_by(&self, program: &Program, process: usize, op: &str, choice: usize) -> usize {
        let has_timed_out = self.threads[process].phase == Phase::Woken { timed_out: true };
        if op != "wake" || !(has_timed_out || choice == 1) {
            return 0;
        }
        let mutex = self.wanted_mutex(program, process);
        let rivals = (0..self.threads.len()).filter(|&it| self.wanted_mutex(program, it) == mutex);
        rivals.map(|rival| 1 << rival).sum()
    }

    fn is_free(&self, mutex: usize) -> bool {
        self.threads.iter().all(|thread| thread.guards[mutex].is_none())
    }

    fn waiters(&self, condvar: usize) -> Vec<usize> {
        let parked = Phase::Parked { condvar: condvar as u8 };
        (0..self.threads.len()).filter(|&it| self.threads[it].phase == parked).collect()
    }

    /// The operations that the process can do now, each with its choice.
    fn options(&self, program: &Program, process: usize) -> Vec<(&'static str, usize)> {
        let thread = &self.threads[process];
        let only_if = |is_possible: bool, op| Vec::from_iter(is_possible.then_some((op, 0)));
        let always = |op| only_if(true, op);
        let is_timed = |how| program.timeouts && matches!(how, Timed | TimedUntil(_));
        match (thread.instruction(program, process).unwrap(), thread.phase) {
            (Wait { how, .. }, Phase::Parked { .. }) => {
                let time_out = only_if(is_timed(*how), "time-out");
                [time_out, only_if(program.spurious_wake_ups, SPURIOUS)].concat()
            }
            // It has used up a notification, and may report a time-out all the same.
            (&Wait { mutex, how, .. }, Phase::Woken { timed_out: false })
                if is_timed(how) && self.is_free(mutex) =>
            {
                vec![("wake", 0), ("wake", 1)]
            }
            (&Wait { mutex, .. }, Phase::Woken { .. }) => only_if(self.is_free(mutex), "wake"),
            (Wait { .. }, _) => always("wait"),
            (Unlock(_), _) | (Poll(..), Phase::Saw(_)) => always("unlock"),
            (&Lock(mutex) | &Poll(mutex, _), _) => only_if(self.is_free(mutex), "lock"),
            (TryLock(_) | SpinLock(_), _) => always("try-lock"),
            (&NotifyOne(condvar), _) if self.waiters(condvar).is_empty() => always("notify-one"),
            (&NotifyOne(condvar), _) => {
                self.waiters(condvar).into_iter().map(|waiter| ("notify-one", waiter)).collect()
            }
            (NotifyAll(_), _) => always("notify-all"),
            (CompareExchange(..), _) | (Update(_), Phase::Saw(_)) => always("compare-exchange"),
            (Load(_) | SpinUntil(..) | Update(_), _) => always("load"),
            (Store(..), _) => always("store"),
            (Swap(..) | Tick, _) => always("update"),
            (&Choose(count), _) => (0..count.into()).map(|choice| ("choose", choice)).collect(),
            (&Join(other), _) => only_if(self.is_done(other), "join"),
            (Sleep, _) => always("sleep"),
            (private, _) => unreachable!("{private:?} is no sync operation"),
        }
    }

    fn perform(&mut self, program: &Program, process: usize, op: &str, choice: usize) {
        let mut me = self.threads[process];
        let (values, atomics) = self.memory;
        let mut is_over = true;
        match (me.instruction(program, process).unwrap(), me.phase) {
            (Wait { .. }, Phase::Parked { .. }) => {
                (me.phase, is_over) = (Phase::Woken { timed_out: op == "time-out" }, false);
            }
            (&Wait { mutex, how, .. }, Phase::Woken { timed_out }) => {
                let timed_out = timed_out || choice == 1;
                (me.guards[mutex], me.phase) = (Some(values[mutex]), Phase::Ready);
                match how {
                    Once => {}
                    Timed => me.register = timed_out.into(),
                    TimedUntil(value) if timed_out && values[mutex] != value => me.register = 1,
                    _ => is_over = false,
                }
            }
            (&Wait { condvar, mutex, .. }, _)
                if self.partners[condvar].is_some_and(|it| it != mutex) =>
            {
                (me.phase, is_over) = (Phase::Panicked, false);
            }
            (&Wait { condvar, mutex, .. }, _) => {
                self.partners[condvar] = Some(mutex);
                self.memory.0[mutex] = me.guards[mutex].take().unwrap();
                (me.phase, is_over) = (Phase::Parked { condvar: condvar as u8 }, false);
            }
            (&Lock(at), _) => me.guards[at] = Some(values[at]),
            (&Unlock(at), _) => self.memory.0[at] = me.guards[at].take().unwrap(),
            (&TryLock(at), _) => {
                me.guards[at] = self.is_free(at).then_some(values[at]);
                me.register = self.is_free(at).into();
            }
            (&SpinLock(at), _) if self.is_free(at) => me.guards[at] = Some(values[at]),
            (SpinLock(_), _) => is_over = false,
            (&Poll(at, value), Phase::Saw(seen)) => {
                (me.guards[at], me.phase, is_over) = (None, Phase::Ready, seen == value);
            }
            (&Poll(at, _), _) => {
                me.guards[at] = Some(values[at]);
                (me.phase, is_over) = (Phase::Saw(values[at]), false);
            }
            (&NotifyOne(condvar) | &NotifyAll(condvar), _) => {
                for waiter in self.waiters(condvar) {
                    if op == "notify-all" || waiter == choice {
                        self.threads[waiter].phase = Phase::Woken { timed_out: false };
                    }
                }
            }
            (&Load(at), _) => me.register = atomics[at],
            (&Store(at, new), _) => self.memory.1[at] = me.value_of(new),
            (&Swap(at, new), _) => (me.register, self.memory.1[at]) = (atomics[at], new),
            (&CompareExchange(at, old, new), _) if atomics[at] == old => {
                (me.register, self.memory.1[at]) = (1, new);
            }
            (CompareExchange(..), _) => me.register = 0,
            (&Update(at), Phase::Saw(old)) if atomics[at] == old => {
                (me.register, self.memory.1[at]) = (old, (old + 1) % VALUES);
            }
            (Update(_), Phase::Saw(_)) => (me.phase, is_over) = (Phase::Ready, false),
            (&Update(at), _) => (me.phase, is_over) = (Phase::Saw(atomics[at]), false),
            (&SpinUntil(at, value), _) => is_over = atomics[at] == value,
            (Choose(_), _) => me.register = choice as u8,
            _ => {}
        }
        if is_over {
            me.go_on();
        }
        self.threads[process] = me;
    }
}
