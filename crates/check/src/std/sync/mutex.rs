//! A mutex for any data.

use super::poison::{Holding, Poison, guard_traits, lock_traits, map_guard, map_try, report};
use crate::native::{Identity, Kind, Outcome, Read, Waiting, Wording, calls};
use riffle_base::phrase::phrase;
use riffle_base::unpoisoned;
use std::ops::DerefMut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{LockResult, TryLockError, TryLockResult};

const LOCKED: u64 = 1;

pub(super) const LOCK: &Wording = &Wording {
    name: "lock",
    tell: |seen| {
        let mutex = seen.object;
        Some(match seen.written {
            _ if seen.is_blocked => phrase!("waits for {mutex}", mutex),
            Some(_) => phrase!("locks {mutex}", mutex),
            None => phrase!("tries {mutex}, which is taken", mutex),
        })
    },
};
pub(super) const UNLOCK: &Wording =
    &Wording { name: "unlock", tell: |seen| Some(phrase!("unlocks {mutex}", mutex = seen.object)) };

/// As [`std::sync::Mutex`].
pub struct Mutex<T: ?Sized> {
    identity: Identity,
    poison: Poison,
    /// In a check it is locked only by the thread that has the engine's word.
    real: std::sync::Mutex<T>,
}

/// As [`std::sync::MutexGuard`].
// The guards are not `must_use`: loom's are not, and its tests deny warnings.
pub struct MutexGuard<'a, T: ?Sized> {
    pub(super) mutex: &'a Mutex<T>,
    /// `None` only while it is handed over or dropped.
    real: Option<std::sync::MutexGuard<'a, T>>,
    /// `None` outside a check.
    holding: Option<Holding>,
}

impl<T> Mutex<T> {
    /// An unlocked mutex.
    #[track_caller]
    pub const fn new(value: T) -> Self {
        let identity = Identity::new(Kind::Mutex);
        Self { identity, poison: Poison::new(), real: std::sync::Mutex::new(value) }
    }
}

impl<T: ?Sized> Mutex<T> {
    /// Waits for the mutex, and takes it.
    #[track_caller]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        if !calls::is_checking_change(&self.identity) {
            return self.wrap(self.real.lock());
        }
        let rule = |word, _| if word == LOCKED { Outcome::Block } else { Outcome::Write(LOCKED) };
        let take = Read { waiting: Waiting::ForMutex, ..Read::new(rule, [0; 2], Acquire, Relaxed) };
        calls::read(&self.identity, 0, take, LOCK);
        self.enter()
    }

    /// Takes the mutex if it is free.
    #[track_caller]
    pub fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        if !calls::is_checking_change(&self.identity) {
            return map_try(self.real.try_lock(), |real| self.guard(real));
        }
        let rule = |word, _| if word == LOCKED { Outcome::Keep } else { Outcome::Write(LOCKED) };
        let word = calls::read(&self.identity, 0, Read::new(rule, [0; 2], Acquire, Relaxed), LOCK);
        if word == LOCKED { Err(TryLockError::WouldBlock) } else { Ok(self.enter()?) }
    }

    pub(super) fn guard<'a>(&'a self, real: std::sync::MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        MutexGuard { mutex: self, real: Some(real), holding: None }
    }

    pub(super) fn wrap<'a>(
        &'a self,
        real: LockResult<std::sync::MutexGuard<'a, T>>,
    ) -> LockResult<MutexGuard<'a, T>> {
        map_guard(real, |real| self.guard(real))
    }

    #[track_caller]
    fn enter(&self) -> LockResult<MutexGuard<'_, T>> {
        super::refuse_carried_over(&self.identity, size_of_val(&self.real));
        let mut guard = self.guard(unpoisoned(self.real.lock()));
        guard.holding = Some(Holding::begin());
        report(guard, self.poison.is_set_for_holder())
    }
}

lock_traits!(Mutex, try_lock);
guard_traits!(MutexGuard);

impl<'a, T: ?Sized> MutexGuard<'a, T> {
    pub(super) fn into_real(mut self) -> std::sync::MutexGuard<'a, T> {
        self.real.take().expect("the guard is alive")
    }
}

impl<T: ?Sized> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.real.as_mut().expect("the guard is alive")
    }
}

impl<T: ?Sized> Drop for MutexGuard<'_, T> {
    fn drop(&mut self) {
        self.real = None;
        if let Some(holding) = self.holding.filter(|_| calls::is_checking()) {
            self.mutex.poison.note_end_of(holding);
            calls::at(holding.site, || calls::store(&self.mutex.identity, 0, 0, Release, UNLOCK));
        }
    }
}
