//! A mutex for any data.

use super::poison::{Holding, Poison, guard_traits, lock_traits, map_guard, map_try, report};
use crate::native::{Kind, calls};
use crate::primitives::mutex;
use crate::std::word::Mortal;
use riffle_base::unpoisoned;
use std::ops::DerefMut;
use std::sync::{LockResult, TryLockError, TryLockResult};

/// As [`std::sync::Mutex`].
pub struct Mutex<T: ?Sized> {
    pub(super) word: Mortal,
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
        Self {
            word: Mortal::new(Kind::Mutex),
            poison: Poison::new(),
            real: std::sync::Mutex::new(value),
        }
    }
}

impl<T: ?Sized> Mutex<T> {
    /// Waits for the mutex, and takes it.
    #[track_caller]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        if !calls::is_checking_change(self.word.identity()) {
            return self.wrap(self.real.lock());
        }
        mutex::lock(calls::here(), self.word.variable());
        self.enter()
    }

    /// Takes the mutex if it is free.
    #[track_caller]
    pub fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        if !calls::is_checking_change(self.word.identity()) {
            return map_try(self.real.try_lock(), |real| self.guard(real));
        }
        if mutex::try_lock(calls::here(), self.word.variable()) {
            Ok(self.enter()?)
        } else {
            Err(TryLockError::WouldBlock)
        }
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
        super::refuse_carried_over(self.word.identity(), size_of_val(&self.real));
        let mut guard = self.guard(unpoisoned(self.real.lock()));
        guard.holding = Some(Holding::begin());
        report(guard, self.poison.is_set_for_holder())
    }
}

lock_traits!(Mutex, try_lock);
guard_traits!(MutexGuard);

impl<'a, T: ?Sized> MutexGuard<'a, T> {
    /// Unlocks for a wait, which poisons nothing. `wait` is given the call that unlocks.
    #[track_caller]
    pub(super) fn unlocked<R>(
        mut self,
        wait: impl FnOnce(&mut dyn FnMut()) -> R,
    ) -> (LockResult<Self>, R) {
        let (mutex, holding, call) = (self.mutex, self.holding, calls::here());
        let result = wait(&mut || {
            (self.real, self.holding) = (None, None);
            mutex::unlock(call, mutex.word.variable());
        });
        (
            map_guard(mutex.lock(), |mut guard| {
                guard.holding = holding;
                guard
            }),
            result,
        )
    }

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
            mutex::unlock(holding.call, self.mutex.word.variable());
        }
    }
}
