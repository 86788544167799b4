//! Unwinds the threads of an abandoned execution.
//!
//! Their destructors lock, wait and join, so their requests still need true answers: a lock must
//! exclude, and a scope must outlive its threads. They get them from a plain memory that has only
//! the latest values. A thread whose destructors cannot end is stranded.

use super::Closure;
use super::closure::Thread;
use crate::program::{
    Deviation, Object, Op, Outcome, Place, Program, Remains, Request, ThreadId, Variable, Waiting,
};
use rustc_hash::FxHashMap;

/// The requests that one thread may make before the next has its turn.
const REQUESTS_IN_A_TURN: usize = 200;
/// Destructors that are busy for more turns than this are taken to spin for ever.
const MOST_TURNS: usize = 100;

struct Memory<'a> {
    remains: Remains<'a>,
    /// What each thread asks for that has run since.
    requests: FxHashMap<ThreadId, Op>,
    written: FxHashMap<Object, u64>,
    nanos: u64,
}

impl Memory<'_> {
    /// An hour passes at each look at the clock.
    fn tick(&mut self) -> u64 {
        self.nanos += 3_600_000_000_000;
        self.nanos
    }

    fn value(&self, variable: Variable) -> u64 {
        let written = self.written.get(&variable.object).copied();
        written.or_else(|| (self.remains.latest)(variable.object)).unwrap_or(variable.initial)
    }
}

impl Closure {
    /// True if some thread is stranded.
    pub(super) fn unwind_threads(&mut self, remains: Remains) -> bool {
        if self.spawn_order.iter().all(|&thread| self.has_returned(thread)) {
            return false;
        }
        self.world.is_ending.set(true);
        let mut memory = Memory {
            remains,
            requests: FxHashMap::default(),
            written: FxHashMap::default(),
            nanos: u64::MAX / 4,
        };
        for _ in 0..MOST_TURNS {
            let mut has_moved = false;
            // Children go first, since a scope waits for them.
            for index in (0..self.spawn_order.len()).rev() {
                has_moved |= self.take_turn(self.spawn_order[index], &mut memory);
            }
            if !has_moved {
                break;
            }
        }
        self.world.is_ending.set(false);
        let has_stranded = !self.spawn_order.iter().all(|&thread| self.has_returned(thread));
        if has_stranded {
            for thread in self.threads.iter_mut().flatten() {
                if !thread.has_ended {
                    thread.coroutine.leak();
                }
            }
        }
        has_stranded
    }

    fn has_returned(&self, thread: ThreadId) -> bool {
        self.threads[thread]
            .as_ref()
            .is_some_and(|thread| thread.has_ended && !thread.coroutine.is_stranded())
    }

    /// False if the thread cannot move.
    fn take_turn(&mut self, thread: ThreadId, memory: &mut Memory) -> bool {
        let mut next = Request::silent(Op::Finish, Place::Source(self.site));
        for done in 0..REQUESTS_IN_A_TURN {
            match self.answer(thread, memory) {
                Some(answer) => self.resume(thread, answer, &mut next),
                None => return done > 0,
            }
            memory.requests.insert(thread, next.op);
        }
        true
    }

    fn answer(&mut self, thread: ThreadId, memory: &mut Memory) -> Option<u64> {
        let Thread { coroutine, last_child, .. } =
            self.threads[thread].as_ref().filter(|it| !it.has_ended)?;
        if !coroutine.is_suspended() {
            return Some(0);
        }
        let op = memory.requests.get(&thread).copied();
        let op = op.unwrap_or_else(|| (memory.remains.request)(thread));
        let is_unwinding = self.world.threads.borrow()[thread].is_unwinding;
        let has_spawned = self.world.threads.borrow()[thread].child.is_none();
        match op {
            // The child's first request has ended the execution. A scope must still hear of it.
            Op::Spawn if has_spawned => Some(*last_child as u64),
            // It starts to unwind in place of making its request.
            _ if !is_unwinding => Some(0),
            Op::Read(variable, read) => {
                let found = memory.value(variable);
                match read.outcome(found) {
                    Outcome::Block if read.waiting != Waiting::Timed => return None,
                    Outcome::Write(value) => _ = memory.written.insert(variable.object, value),
                    Outcome::Block | Outcome::Keep => {}
                }
                Some(found)
            }
            Op::Store { variable, value, .. } => {
                memory.written.insert(variable.object, value);
                Some(0)
            }
            Op::Spawn => {
                let child = self.spawn_order.iter().max().map_or(0, |last| last + 1);
                self.spawn(thread, child).ok().map(|()| child as u64)
            }
            Op::Select { object, is_timed } => self.selected(object).or(is_timed.then_some(0)),
            // Every deadline has come.
            Op::Now => Some(u64::MAX),
            Op::Deviate(Deviation::Clock) => Some(memory.tick()),
            Op::IsAfter(_) => Some(1),
            Op::Join(other) => self.has_returned(other).then_some(0),
            _ => Some(0),
        }
    }
}
