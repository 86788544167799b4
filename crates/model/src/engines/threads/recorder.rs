//! Carries out operations on real threads, and records their order.
//!
//! Each primitive has a std lock of its own, and an operation draws its number while it holds
//! that lock. So the numbers are an order in which things really could, and did, happen, and
//! processes that use different primitives never wait for each other.

use crate::results::Move;
use crate::runtime::{Id, Instance, Op};
use riffle_base::{Random, unpoisoned};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

/// A move, and when it was made.
#[derive(Clone, Copy)]
pub(super) struct Recorded {
    /// Its place among the moves of all processes.
    number: u64,
    pub step: Move,
    pub at: Instant,
}

/// The std lock and condvar behind one primitive, or behind the end of one process.
#[derive(Default)]
struct Monitor {
    state: Mutex<MonitorState>,
    changed: Condvar,
}

#[derive(Default)]
struct MonitorState {
    /// A mutex is held, or a process has ended.
    is_set: bool,
    waiters: VecDeque<Id>,
}

impl Monitor {
    fn lock(&self) -> MutexGuard<'_, MonitorState> {
        unpoisoned(self.state.lock())
    }
}

pub(super) struct Recorder {
    pub instance: Arc<Instance>,
    objects: Vec<Monitor>,
    ends: Vec<Monitor>,
    /// A sleep waits on this, so that a stop can end it.
    sleepers: Monitor,
    /// The moves of each process.
    logs: Vec<Mutex<Vec<Recorded>>>,
    count: AtomicU64,
    stopping: AtomicBool,
    started: Instant,
}

impl Recorder {
    pub fn new(instance: Arc<Instance>) -> Self {
        let monitors = |count| (0..count).map(|_| Monitor::default()).collect();
        Self {
            objects: monitors(instance.objects.len()),
            ends: monitors(instance.processes.len()),
            sleepers: Monitor::default(),
            logs: instance.processes.iter().map(|_| Mutex::default()).collect(),
            count: AtomicU64::new(0),
            stopping: AtomicBool::new(false),
            started: Instant::now(),
            instance,
        }
    }

    pub fn operations(&self) -> u64 {
        self.count.load(SeqCst)
    }

    pub fn now_nanos(&self) -> u64 {
        self.started.elapsed().as_nanos() as u64
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.load(SeqCst)
    }

    /// Releases everybody who waits, and refuses further operations.
    pub fn stop(&self) {
        self.stopping.store(true, SeqCst);
        for monitor in self.objects.iter().chain(&self.ends).chain([&self.sleepers]) {
            let _state = monitor.lock();
            monitor.changed.notify_all();
        }
    }

    pub fn end(&self, process: Id) {
        self.ends[process].lock().is_set = true;
        self.ends[process].changed.notify_all();
    }

    /// The moves so far, up to the first that is numbered but not yet written down.
    pub fn history(&self) -> Vec<Recorded> {
        let logs = self.logs.iter().flat_map(|log| unpoisoned(log.lock()).clone());
        let mut history: Vec<Recorded> = logs.collect();
        history.sort_unstable_by_key(|recorded| recorded.number);
        let unbroken = (0..).zip(&history).take_while(|(place, it)| *place == it.number).count();
        history.truncate(unbroken);
        history
    }

    /// Gives the answer of `op`, or `None` if the run was stopped.
    pub fn perform(&self, process: Id, op: Op, random: &mut Random) -> Option<u64> {
        match op {
            Op::Lock(mutex) => self.acquire(process, mutex)?,
            Op::TryLock(mutex) => {
                let mut state = self.objects[mutex].lock();
                let was_held = std::mem::replace(&mut state.is_set, true);
                self.record(process, 0);
                return Some(u64::from(!was_held));
            }
            Op::Unlock(mutex) => self.release(process, mutex),
            Op::Wait { condvar, mutex, .. } => {
                let mut state = self.objects[condvar].lock();
                state.waiters.push_back(process);
                self.release(process, mutex);
            }
            Op::Wake { condvar, mutex, deadline_nanos, .. } => {
                let timed_out = self.await_notification(process, condvar, deadline_nanos)?;
                self.acquire(process, mutex)?;
                return Some(timed_out.into());
            }
            Op::NotifyOne(condvar) => {
                let mut state = self.objects[condvar].lock();
                let woken = state.waiters.pop_front();
                self.record(process, woken.unwrap_or(0) as u32);
                self.objects[condvar].changed.notify_all();
            }
            Op::NotifyAll(condvar) => {
                let mut state = self.objects[condvar].lock();
                state.waiters.clear();
                self.record(process, 0);
                self.objects[condvar].changed.notify_all();
            }
            Op::Atomic { atomic, action, .. } => {
                let _alone = self.objects[atomic].lock();
                let answer = self.instance.objects[atomic].word().apply(action);
                self.record(process, 0);
                return Some(answer);
            }
            // The locks here already order every access.
            Op::Fence(_) => self.record(process, 0),
            Op::Choose(options) => {
                let answer = random.below(options);
                self.record(process, answer);
                return Some(answer.into());
            }
            Op::Join(other) => {
                drop(self.wait_while(&self.ends[other], None, |state| !state.is_set)?);
                self.record(process, 0);
            }
            Op::Sleep { nanos } => {
                let length = Duration::from_nanos(nanos);
                drop(self.wait_while(&self.sleepers, Some(length), |_| true)?);
                self.record(process, 0);
            }
        }
        Some(0)
    }

    fn record(&self, process: Id, choice: u32) {
        if self.instance.watched {
            let number = self.count.fetch_add(1, SeqCst);
            let step = Move::new(process, choice);
            let recorded = Recorded { number, step, at: Instant::now() };
            unpoisoned(self.logs[process].lock()).push(recorded);
        }
    }

    /// Waits while `is_blocked`, and at most for `limit`. `None` if the run was stopped.
    fn wait_while<'a>(
        &self,
        monitor: &'a Monitor,
        limit: Option<Duration>,
        is_blocked: impl Fn(&MonitorState) -> bool,
    ) -> Option<MutexGuard<'a, MonitorState>> {
        let must_wait = |state: &mut MonitorState| is_blocked(state) && !self.is_stopping();
        let state = match limit {
            Some(limit) => {
                let waited = monitor.changed.wait_timeout_while(monitor.lock(), limit, must_wait);
                let (state, _timed_out) = unpoisoned(waited);
                state
            }
            None => unpoisoned(monitor.changed.wait_while(monitor.lock(), must_wait)),
        };
        (!self.is_stopping()).then_some(state)
    }

    /// Gives whether the wait timed out, or `None` if the run was stopped.
    fn await_notification(
        &self,
        process: Id,
        condvar: Id,
        deadline_nanos: Option<u64>,
    ) -> Option<bool> {
        let time_until = |nanos: u64| Duration::from_nanos(nanos.saturating_sub(self.now_nanos()));
        let limit = deadline_nanos.map(time_until);
        let is_waiting = |state: &MonitorState| state.waiters.contains(&process);
        let mut state = self.wait_while(&self.objects[condvar], limit, is_waiting)?;
        let timed_out = is_waiting(&state);
        if timed_out {
            state.waiters.retain(|&waiter| waiter != process);
            self.record(process, Move::TIMEOUT);
        }
        Some(timed_out)
    }

    fn acquire(&self, process: Id, mutex: Id) -> Option<()> {
        let mut state = self.wait_while(&self.objects[mutex], None, |state| state.is_set)?;
        state.is_set = true;
        self.record(process, 0);
        Some(())
    }

    fn release(&self, process: Id, mutex: Id) {
        let mut state = self.objects[mutex].lock();
        self.instance.objects[mutex].commit();
        state.is_set = false;
        self.record(process, 0);
        self.objects[mutex].changed.notify_one();
    }
}
