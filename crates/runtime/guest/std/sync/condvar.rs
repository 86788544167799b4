use super::locks::{MutexGuard, report};
use crate::runtime::*;
use std::fmt;
use std::sync::LockResult;
use std::time::{Duration, Instant};

pub struct Condvar(Word);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitTimeoutResult(bool);

impl WaitTimeoutResult {
    pub fn timed_out(&self) -> bool {
        self.0
    }
}

type Timed<'a, T> = LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)>;

impl Condvar {
    pub const fn new() -> Self {
        Self(Word::new(0))
    }

    pub fn notify_one(&self) {
        riffle_notify_one(&self.0);
    }

    pub fn notify_all(&self) {
        riffle_notify_all(&self.0);
    }

    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        let lock = guard.lock;
        riffle_wait(&self.0, &lock.word, NO_LIMIT);
        report(guard, riffle_peek(&lock.poison))
    }

    pub fn wait_while<'a, T, F: FnMut(&mut T) -> bool>(
        &self,
        mut guard: MutexGuard<'a, T>,
        mut condition: F,
    ) -> LockResult<MutexGuard<'a, T>> {
        let lock = guard.lock;
        while condition(&mut guard) {
            riffle_wait(&self.0, &lock.word, NO_LIMIT);
            if riffle_peek(&lock.poison) {
                return report(guard, true);
            }
        }
        Ok(guard)
    }

    pub fn wait_timeout<'a, T>(&self, guard: MutexGuard<'a, T>, limit: Duration) -> Timed<'a, T> {
        let lock = guard.lock;
        let has_timed_out = riffle_wait(&self.0, &lock.word, nanos(limit));
        report((guard, WaitTimeoutResult(has_timed_out)), riffle_peek(&lock.poison))
    }

    #[deprecated = "use `wait_timeout`"]
    pub fn wait_timeout_ms<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        millis: u32,
    ) -> LockResult<(MutexGuard<'a, T>, bool)> {
        let lock = guard.lock;
        let has_timed_out = riffle_wait(&self.0, &lock.word, u64::from(millis) * 1_000_000);
        report((guard, !has_timed_out), riffle_peek(&lock.poison))
    }

    pub fn wait_timeout_while<'a, T, F: FnMut(&mut T) -> bool>(
        &self,
        mut guard: MutexGuard<'a, T>,
        limit: Duration,
        mut condition: F,
    ) -> Timed<'a, T> {
        let start = Instant::now();
        while condition(&mut guard) {
            let Some(left) = limit.checked_sub(start.elapsed()) else {
                return Ok((guard, WaitTimeoutResult(true)));
            };
            guard = self.wait_timeout(guard, left)?.0;
        }
        Ok((guard, WaitTimeoutResult(false)))
    }
}

impl Default for Condvar {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Condvar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Condvar").finish_non_exhaustive()
    }
}
