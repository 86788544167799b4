//! A condition variable.

use super::MutexGuard;
use super::poison::map_guard;
use crate::native::{Kind, calls};
use crate::primitives::condvar::{Queue, Woken};
use crate::primitives::{mutex, time};
use crate::std::time::Duration;
use crate::std::word::Mortal;
use riffle_base::plain_data::Snapshot;
use std::sync::LockResult;

/// As [`std::sync::WaitTimeoutResult`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitTimeoutResult(bool);

impl WaitTimeoutResult {
    /// Whether the time ran out.
    pub fn timed_out(&self) -> bool {
        self.0
    }
}

/// As [`std::sync::Condvar`].
pub struct Condvar {
    word: Mortal,
    real: std::sync::Condvar,
}

impl Default for Condvar {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for Condvar {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.real.fmt(f)
    }
}

impl Condvar {
    /// A condition variable on which nobody waits.
    #[track_caller]
    pub const fn new() -> Self {
        Self { word: Mortal::new(Kind::Condvar), real: std::sync::Condvar::new() }
    }

    /// Unlocks, waits for a notification or wakes spuriously, and locks again.
    #[track_caller]
    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        let mutex = guard.mutex;
        if !calls::is_checking_change(self.word.identity()) {
            return mutex.wrap(self.real.wait(guard.into_real()));
        }
        self.sleep(guard, None).0
    }

    /// Waits for as long as `condition` is true.
    #[track_caller]
    pub fn wait_while<'a, T, F: FnMut(&mut T) -> bool>(
        &self,
        guard: MutexGuard<'a, T>,
        condition: F,
    ) -> LockResult<MutexGuard<'a, T>> {
        if !calls::is_checking_change(self.word.identity()) {
            return guard.mutex.wrap(self.real.wait_while(guard.into_real(), condition));
        }
        map_guard(self.sleep_while(guard, None, condition), |(guard, _)| guard)
    }

    /// Like [`wait`](Self::wait), but may time out.
    #[track_caller]
    pub fn wait_timeout<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        limit: Duration,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let mutex = guard.mutex;
        if !calls::is_checking_change(self.word.identity()) {
            let result = self.real.wait_timeout(guard.into_real(), limit);
            return map_guard(result, |(real, ending)| {
                (mutex.guard(real), WaitTimeoutResult(ending.timed_out()))
            });
        }
        let (guard, woken) = self.sleep(guard, time::deadline_after(calls::here(), limit));
        map_guard(guard, |guard| (guard, WaitTimeoutResult(woken == Woken::ByTheTime)))
    }

    /// Waits for as long as `condition` is true, or until it times out.
    #[track_caller]
    pub fn wait_timeout_while<'a, T, F: FnMut(&mut T) -> bool>(
        &self,
        guard: MutexGuard<'a, T>,
        limit: Duration,
        condition: F,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let mutex = guard.mutex;
        if !calls::is_checking_change(self.word.identity()) {
            let result = self.real.wait_timeout_while(guard.into_real(), limit, condition);
            return map_guard(result, |(real, ending)| {
                (mutex.guard(real), WaitTimeoutResult(ending.timed_out()))
            });
        }
        self.sleep_while(guard, time::deadline_after(calls::here(), limit), condition)
    }

    #[track_caller]
    fn sleep<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        deadline: Option<u64>,
    ) -> (LockResult<MutexGuard<'a, T>>, Woken) {
        let (call, queue) = (calls::here(), Queue::condvar(self.word.object()));
        guard.unlocked(|unlock| {
            queue.wait(call, deadline, || {
                unlock();
                true
            })
        })
    }

    /// A spurious wake-up is redundant if the condition is still true, and has provably changed nothing.
    #[track_caller]
    fn sleep_while<'a, T, F: FnMut(&mut T) -> bool>(
        &self,
        mut guard: MutexGuard<'a, T>,
        deadline: Option<u64>,
        mut condition: F,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let (call, mut woken) = (calls::here(), Woken::ByAnother);
        let word = guard.mutex.word.variable();
        loop {
            let state = |data: &T, condition: &F| {
                Some((Snapshot::of(data)?, Snapshot::of(condition)?, calls::requests_made()))
            };
            let before = (woken == Woken::Spuriously && mutex::may_skip_idle_rounds(call))
                .then(|| state(&guard, &condition))
                .flatten();
            let must_wait = condition(&mut guard);
            if !must_wait || woken == Woken::ByTheTime {
                return Ok((guard, WaitTimeoutResult(must_wait)));
            }
            let result;
            (result, woken) = match before.is_some() && before == state(&guard, &condition) {
                false => self.sleep(guard, deadline),
                true => guard.unlocked(|unlock| {
                    unlock();
                    mutex::skip_idle_round(call, word);
                    Woken::ByAnother
                }),
            };
            match result {
                Ok(relocked) => guard = relocked,
                poisoned => {
                    return map_guard(poisoned, |guard| {
                        (guard, WaitTimeoutResult(woken == Woken::ByTheTime))
                    });
                }
            }
        }
    }

    /// Wakes one waiting thread. A check tries each.
    #[track_caller]
    pub fn notify_one(&self) {
        if !calls::is_checking_change(self.word.identity()) {
            return self.real.notify_one();
        }
        Queue::condvar(self.word.object()).notify(calls::here(), 1);
    }

    /// Wakes every waiting thread.
    #[track_caller]
    pub fn notify_all(&self) {
        if !calls::is_checking_change(self.word.identity()) {
            return self.real.notify_all();
        }
        Queue::condvar(self.word.object()).notify(calls::here(), u32::MAX);
    }
}
