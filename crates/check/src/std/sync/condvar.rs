//! A condition variable.
//!
//! In a check it is a word with a bit for each waiting thread. Whoever clears a thread's bit then
//! raises that thread's own flag. All of this is relaxed, since only the mutex orders data.

use super::MutexGuard;
use super::poison::{map_guard, report};
use crate::native::Waiting;
use crate::native::{Deviation, Identity, Kind, Outcome, Read, ThreadId, Wording, calls};
use crate::std::time::Duration;
use riffle_base::phrase::phrase;
use riffle_base::unpoisoned;
use std::sync::LockResult;
use std::sync::atomic::Ordering::Relaxed;

const MOST_THREADS: usize = u64::BITS as usize;

const WAIT: &Wording = &Wording {
    name: "wait",
    tell: |seen| Some(phrase!("waits for {condvar}", condvar = seen.object)),
};
const WAKE: &Wording = &Wording {
    name: "wake",
    tell: |seen| seen.is_blocked.then(|| phrase!("waits for a notification")),
};
const NOTIFY: &Wording = &Wording {
    name: "notify",
    tell: |seen| match seen.written {
        Some(_) => Some(phrase!("notifies {condvar}", condvar = seen.object)),
        None if seen.found != 0 => None,
        None => Some(phrase!("notifies {condvar}, where nobody waits", condvar = seen.object)),
    },
};

struct Flags([Identity; MOST_THREADS]);

impl Default for Flags {
    fn default() -> Self {
        Self([const { Identity::new(Kind::Named(&"Thread")) }; MOST_THREADS])
    }
}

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
#[derive(Debug)]
pub struct Condvar {
    identity: Identity,
    real: std::sync::Condvar,
}

impl Default for Condvar {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl Condvar {
    /// A condition variable on which nobody waits.
    #[track_caller]
    pub const fn new() -> Self {
        Self { identity: Identity::new(Kind::Condvar), real: std::sync::Condvar::new() }
    }

    /// Unlocks, waits for a notification or wakes spuriously, and locks again.
    #[track_caller]
    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        let mutex = guard.mutex;
        if !calls::is_checking_change(&self.identity) {
            return mutex.wrap(self.real.wait(guard.into_real()));
        }
        self.sleep(guard, false);
        mutex.lock()
    }

    /// Waits for as long as `condition` is true.
    #[track_caller]
    pub fn wait_while<'a, T, F: FnMut(&mut T) -> bool>(
        &self,
        mut guard: MutexGuard<'a, T>,
        mut condition: F,
    ) -> LockResult<MutexGuard<'a, T>> {
        while condition(&mut guard) {
            guard = self.wait(guard)?;
        }
        Ok(guard)
    }

    /// Like [`wait`](Self::wait), but may time out.
    #[track_caller]
    pub fn wait_timeout<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        limit: Duration,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let mutex = guard.mutex;
        if !calls::is_checking_change(&self.identity) {
            let result = self.real.wait_timeout(guard.into_real(), limit);
            return map_guard(result, |(real, ending)| {
                (mutex.guard(real), WaitTimeoutResult(ending.timed_out()))
            });
        }
        let has_timed_out = self.sleep(guard, true);
        if has_timed_out {
            calls::pass_time(limit);
        }
        map_guard(mutex.lock(), |guard| (guard, WaitTimeoutResult(has_timed_out)))
    }

    /// Waits for as long as `condition` is true, or until it times out.
    #[track_caller]
    pub fn wait_timeout_while<'a, T, F: FnMut(&mut T) -> bool>(
        &self,
        mut guard: MutexGuard<'a, T>,
        limit: Duration,
        mut condition: F,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let mutex = guard.mutex;
        if !calls::is_checking_change(&self.identity) {
            let result = self.real.wait_timeout_while(guard.into_real(), limit, condition);
            return map_guard(result, |(real, ending)| {
                (mutex.guard(real), WaitTimeoutResult(ending.timed_out()))
            });
        }
        let mut has_timed_out = false;
        while condition(&mut guard) {
            if has_timed_out {
                return Ok((guard, WaitTimeoutResult(true)));
            }
            let result = self.wait_timeout(guard, limit);
            if result.is_err() {
                return report(unpoisoned(result), true);
            }
            (guard, WaitTimeoutResult(has_timed_out)) = unpoisoned(result);
        }
        Ok((guard, WaitTimeoutResult(false)))
    }

    /// Unlocks and waits, in a check. True if it times out.
    #[track_caller]
    fn sleep<T>(&self, guard: MutexGuard<'_, T>, is_timed: bool) -> bool {
        let thread = calls::current_thread();
        if thread >= MOST_THREADS {
            calls::refuse("only the first 64 threads can wait on a Condvar");
        }
        let bit = 1 << thread;
        self.update(|waiters, [bit, _]| Outcome::Write(waiters | bit), bit, WAIT);
        drop(guard);
        let lower = |flag, _| if flag == 1 { Outcome::Write(0) } else { Outcome::Block };
        let is_spurious = calls::deviates(Deviation::SpuriousWake);
        let mut has_timed_out = false;
        if is_timed && !is_spurious {
            let wait =
                Read { waiting: Waiting::Timed, ..Read::new(lower, [0; 2], Relaxed, Relaxed) };
            let flags = calls::execution_data::<Flags>();
            has_timed_out = calls::deviates(Deviation::TimeOut)
                || calls::read(&flags.0[thread], 0, wait, WAKE) == 0;
            if !has_timed_out {
                return false;
            }
        }
        let leave = |waiters: u64, [bit, _]: [u64; 2]| Outcome::Write(waiters & !bit);
        if (is_spurious || has_timed_out) && self.update(leave, bit, Wording::SILENT) & bit != 0 {
            return has_timed_out;
        }
        update_flag(thread, lower, WAKE);
        false
    }

    /// Wakes one waiting thread. A check tries each.
    #[track_caller]
    pub fn notify_one(&self) {
        if !calls::is_checking_change(&self.identity) {
            return self.real.notify_one();
        }
        let take_only = |waiters: u64, _| {
            if waiters.count_ones() == 1 { Outcome::Write(0) } else { Outcome::Keep }
        };
        loop {
            let waiters = self.update(take_only, 0, NOTIFY);
            if waiters.count_ones() <= 1 {
                return wake(waiters);
            }
            let pick = calls::choose(waiters.count_ones(), Wording::SILENT);
            let bit = 1 << threads_in(waiters).nth(pick as usize).expect("it is one of them");
            let take = |waiters: u64, [bit, _]: [u64; 2]| match waiters & bit {
                0 => Outcome::Keep,
                _ => Outcome::Write(waiters & !bit),
            };
            if self.update(take, bit, NOTIFY) & bit != 0 {
                return wake(bit);
            }
        }
    }

    /// Wakes every waiting thread.
    #[track_caller]
    pub fn notify_all(&self) {
        if !calls::is_checking_change(&self.identity) {
            return self.real.notify_all();
        }
        let take_all = |waiters, _| if waiters == 0 { Outcome::Keep } else { Outcome::Write(0) };
        wake(self.update(take_all, 0, NOTIFY));
    }

    #[track_caller]
    fn update(
        &self,
        rule: fn(u64, [u64; 2]) -> Outcome,
        bit: u64,
        wording: &'static Wording,
    ) -> u64 {
        calls::read(&self.identity, 0, Read::new(rule, [bit, 0], Relaxed, Relaxed), wording)
    }
}

fn threads_in(waiters: u64) -> impl Iterator<Item = ThreadId> {
    (0..MOST_THREADS).filter(move |thread| waiters >> thread & 1 == 1)
}

#[track_caller]
fn wake(waiters: u64) {
    for thread in threads_in(waiters) {
        // A relaxed store could be ordered before the flag's last lowering, and so be lost.
        update_flag(thread, |_, _| Outcome::Write(1), Wording::SILENT);
    }
}

#[track_caller]
fn update_flag(thread: ThreadId, rule: fn(u64, [u64; 2]) -> Outcome, wording: &'static Wording) {
    let flags = calls::execution_data::<Flags>();
    calls::read(&flags.0[thread], 0, Read::new(rule, [0; 2], Relaxed, Relaxed), wording);
}
