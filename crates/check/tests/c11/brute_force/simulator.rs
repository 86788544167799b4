//! Tries every schedule of a program, with each primitive as a textbook has it.
//!
//! A weak program may read any value of an atomic that is no older than one that it has met.

use super::{DISCONNECTED, NOT_NOW, Op, Outcome, Program};
use std::collections::{BTreeSet, HashSet};

pub struct Behaviour {
    pub outcomes: BTreeSet<Outcome>,
    /// Some thread can wait or spin for ever.
    pub gets_stuck: bool,
}

/// For each atomic, the oldest of its values that may be read.
type View = [usize; 2];

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Thread {
    next: usize,
    /// How far it is in an operation of several steps.
    phase: u8,
    seen: Vec<u8>,
    view: View,
    has_woken_spuriously: bool,
    has_hung_up: bool,
    has_released: bool,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    threads: Vec<Thread>,
    values: [Vec<u8>; 2],
    is_locked: bool,
    view_of_the_mutex: View,
    /// It has no view, so it is not for weak programs.
    is_inner_locked: bool,
    waiters: BTreeSet<usize>,
    readers: usize,
    has_writer: bool,
    waiting_writers: usize,
    at_barrier: Option<usize>,
    /// Each with its sender.
    messages: Vec<(u8, usize, View)>,
    receiver_waits: bool,
    last_thread: usize,
    preemptions: u8,
}

// The phases of a wait on the condvar.
const WAITING: u8 = 1;
const WOKEN: u8 = 2;
const TIMED_OUT: u8 = 3;

pub fn simulate(program: &Program, most_preemptions: Option<u8>) -> Behaviour {
    let mut program = program.clone();
    for (thread, code) in program.threads.iter_mut().enumerate() {
        code.extend([if thread == 0 { Op::Close } else { Op::HangUp }, Op::Release]);
    }
    let has_counts = program
        .threads
        .iter()
        .any(|code| code[..code.len() - 1].iter().any(|op| matches!(op, Op::Release | Op::Count)));
    let thread = Thread { has_released: !has_counts, ..Thread::default() };
    let start = State {
        threads: vec![thread; program.threads.len()],
        values: [vec![0], vec![0]],
        ..State::default()
    };
    let mut behaviour = Behaviour { outcomes: BTreeSet::new(), gets_stuck: false };
    let (mut left, mut visited) = (vec![start], HashSet::new());
    while let Some(state) = left.pop() {
        if !visited.insert(state.clone()) {
            continue;
        }
        let threads = 0..state.threads.len();
        let moves: Vec<Vec<State>> = threads.clone().map(|it| state.moves(&program, it)).collect();
        let woke = |me: usize, after: &State| {
            after.threads[me].has_woken_spuriously != state.threads[me].has_woken_spuriously
        };
        if threads.clone().all(|it| state.threads[it].next == program.threads[it].len()) {
            let atomics = state.values.iter().map(|it| *it.last().unwrap()).collect();
            behaviour
                .outcomes
                .insert(state.threads.iter().map(|it| it.seen.clone()).chain([atomics]).collect());
        } else {
            behaviour.gets_stuck |=
                threads.clone().all(|me| moves[me].iter().all(|after| woke(me, after)));
        }
        let last = &state.threads[state.last_thread];
        let is_waiting =
            matches!(program.threads[state.last_thread].get(last.next), Some(Op::Wait { .. }))
                && last.phase == WAITING;
        let is_yielding = program.threads[state.last_thread].get(last.next) == Some(&Op::Yield);
        let could_go_on = last.next + usize::from(last.phase) > 0
            && !is_yielding
            && !is_waiting
            && !moves[state.last_thread].is_empty();
        for (me, moves) in moves.into_iter().enumerate() {
            let Some(most) = most_preemptions else {
                left.extend(moves);
                continue;
            };
            let preemptions = state.preemptions + u8::from(me != state.last_thread && could_go_on);
            left.extend(moves.into_iter().filter(|_| preemptions <= most).map(|it| State {
                last_thread: me,
                preemptions,
                ..it
            }));
        }
    }
    behaviour
}

fn newer(one: View, other: View) -> View {
    [one[0].max(other[0]), one[1].max(other[1])]
}

impl State {
    /// After `change`, and after the thread has finished its operation.
    fn done(&self, me: usize, sees: Option<u8>, change: impl FnOnce(&mut State)) -> Vec<State> {
        self.phase(me, 0, |state| {
            state.threads[me].next += 1;
            state.threads[me].seen.extend(sees);
            change(state);
        })
    }

    fn phase(&self, me: usize, phase: u8, change: impl FnOnce(&mut State)) -> Vec<State> {
        let mut state = self.clone();
        state.threads[me].phase = phase;
        change(&mut state);
        vec![state]
    }

    fn write(&mut self, me: usize, at: usize, value: u8) {
        self.threads[me].view[at] = self.values[at].len();
        self.values[at].push(value);
    }

    fn take_mutex(&mut self, me: usize) {
        self.is_locked = true;
        self.threads[me].view = newer(self.threads[me].view, self.view_of_the_mutex);
    }

    fn free_mutex(&mut self, me: usize) {
        (self.is_locked, self.view_of_the_mutex) = (false, self.threads[me].view);
    }

    fn wake(&mut self, thread: usize, phase: u8) {
        self.waiters.remove(&thread);
        self.threads[thread].phase = phase;
    }

    fn moves(&self, program: &Program, me: usize) -> Vec<State> {
        let own = &self.threads[me];
        let Some(&op) = program.threads[me].get(own.next) else { return Vec::new() };
        let latest = |at: usize| *self.values[at].last().unwrap();
        let owners = self.threads.iter().filter(|it| !it.has_released).count();
        match (op, own.phase) {
            (Op::Load(at), _) => {
                let oldest = if program.is_weak { own.view[at] } else { self.values[at].len() - 1 };
                let read = |index: usize| {
                    self.done(me, Some(self.values[at][index]), |it| {
                        it.threads[me].view[at] = index
                    })
                };
                (oldest..self.values[at].len()).flat_map(read).collect()
            }
            (Op::Store(at, value), _) => self.done(me, None, |it| it.write(me, at, value)),
            (Op::AddIf(at, value), _) if latest(at) != value => {
                self.done(me, Some(latest(at)), |it| {
                    it.threads[me].view[at] = self.values[at].len() - 1
                })
            }
            (Op::Add(at) | Op::AddIf(at, _), _) => {
                self.done(me, Some(latest(at)), |it| it.write(me, at, latest(at) + 1))
            }
            (Op::IfZero, _) => self.done(me, None, |it| {
                it.threads[me].next += usize::from(own.seen.last() > Some(&0))
            }),
            (Op::Await(at), _) if latest(at) != 0 => self.done(me, None, |_| ()),
            (Op::Retry(at, most), tries) if latest(at) != 0 || tries == most => {
                self.done(me, Some(tries), |_| ())
            }
            (Op::Retry(..), tries) => self.phase(me, tries + 1, |_| ()),
            (Op::Lock, _) if !self.is_locked => self.done(me, None, |it| it.take_mutex(me)),
            (Op::Unlock, _) => self.done(me, None, |it| it.free_mutex(me)),
            (Op::LockInner, _) if !self.is_inner_locked => {
                self.done(me, None, |it| it.is_inner_locked = true)
            }
            (Op::UnlockInner, _) => self.done(me, None, |it| it.is_inner_locked = false),
            (Op::Yield, _) => self.done(me, None, |_| ()),
            (Op::Wait { .. }, 0) => self.phase(me, WAITING, |it| {
                it.free_mutex(me);
                it.waiters.insert(me);
            }),
            (Op::Wait { is_timed }, WAITING) => {
                let spuriously = self.phase(me, WOKEN, |it| {
                    it.wake(me, WOKEN);
                    it.threads[me].has_woken_spuriously = true;
                });
                let by_the_time = self.phase(me, TIMED_OUT, |it| it.wake(me, TIMED_OUT));
                spuriously
                    .into_iter()
                    .filter(|_| !own.has_woken_spuriously)
                    .chain(by_the_time.into_iter().filter(|_| is_timed))
                    .collect()
            }
            (Op::Wait { .. }, phase) if !self.is_locked => {
                self.done(me, Some((phase == TIMED_OUT).into()), |it| it.take_mutex(me))
            }
            (Op::Notify { all }, _) if all || self.waiters.is_empty() => {
                self.done(me, None, |it| {
                    self.waiters.iter().for_each(|&waiter| it.wake(waiter, WOKEN))
                })
            }
            (Op::Notify { .. }, _) => self
                .waiters
                .iter()
                .flat_map(|&waiter| self.done(me, None, |it| it.wake(waiter, WOKEN)))
                .collect(),
            (Op::ReadLock, _) if !self.has_writer && self.waiting_writers == 0 => {
                self.done(me, None, |it| it.readers += 1)
            }
            (Op::ReadUnlock, _) => self.done(me, None, |it| it.readers -= 1),
            (Op::WriteLock, 0) => self.phase(me, 1, |it| it.waiting_writers += 1),
            (Op::WriteLock, _) if !self.has_writer && self.readers == 0 => {
                self.done(me, None, |it| {
                    (it.has_writer, it.waiting_writers) = (true, it.waiting_writers - 1)
                })
            }
            (Op::WriteUnlock, _) => self.done(me, None, |it| it.has_writer = false),
            (Op::Meet, 0) if self.at_barrier.is_none() => {
                self.phase(me, 1, |it| it.at_barrier = Some(me))
            }
            (Op::Meet, 0) => self.done(me, None, |it| it.at_barrier = None),
            (Op::Meet, _) if self.at_barrier != Some(me) => self.done(me, None, |_| ()),
            (Op::Release, 0) if owners == 1 && !own.has_released => {
                self.phase(me, 1, |it| it.threads[me].has_released = true)
            }
            (Op::Release, 0) => self.done(me, None, |it| it.threads[me].has_released = true),
            (Op::Release, _) => self.done(me, None, |it| it.write(me, 0, me as u8 + 50)),
            (Op::Count, _) => self.done(me, (!own.has_released).then_some(owners as u8), |_| ()),
            (Op::HangUp | Op::Close, _) => {
                self.done(me, None, |it| it.threads[me].has_hung_up = true)
            }
            (Op::Send(_) | Op::TrySend(_) | Op::Receive | Op::TryReceive | Op::TimedReceive, _)
                if own.has_hung_up =>
            {
                self.done(me, None, |_| ())
            }
            (Op::Send(message) | Op::TrySend(message), _) => {
                self.send(program, me, message, op == Op::Send(message))
            }
            (Op::Receive | Op::TryReceive | Op::TimedReceive, _) => self.receive(op),
            _ => Vec::new(),
        }
    }

    fn send(&self, program: &Program, me: usize, message: u8, may_wait: bool) -> Vec<State> {
        let put = |it: &mut State| it.messages.push((message, me, self.threads[me].view));
        let is_closed = self.threads[0].has_hung_up;
        let has_room = program
            .capacity
            .is_none_or(|it| self.messages.len() < it.max(self.receiver_waits.into()));
        match self.threads[me].phase {
            1 if self.messages.iter().all(|it| it.1 != me) => self.done(me, Some(0), |_| ()),
            _ if is_closed => self.done(me, Some(DISCONNECTED), |_| ()),
            1 => Vec::new(),
            _ if may_wait && program.capacity == Some(0) => self.phase(me, 1, put),
            _ if has_room => self.done(me, Some(0), put),
            _ if may_wait => Vec::new(),
            _ => self.done(me, Some(NOT_NOW), |_| ()),
        }
    }

    fn receive(&self, op: Op) -> Vec<State> {
        let stop_waiting = |it: &mut State| it.receiver_waits = false;
        if let Some(&(message, _, view)) = self.messages.first() {
            return self.done(0, Some(message), |it| {
                it.messages.remove(0);
                it.threads[0].view = newer(it.threads[0].view, view);
                stop_waiting(it);
            });
        }
        match op {
            _ if self.threads[1..].iter().all(|it| it.has_hung_up) => {
                self.done(0, Some(DISCONNECTED), |it| {
                    it.threads[0].view = self.threads.iter().map(|it| it.view).fold([0; 2], newer);
                    stop_waiting(it);
                })
            }
            Op::Receive | Op::TimedReceive if !self.receiver_waits => {
                self.phase(0, 1, |it| it.receiver_waits = true)
            }
            Op::Receive => Vec::new(),
            _ => self.done(0, Some(NOT_NOW), stop_waiting),
        }
    }
}
