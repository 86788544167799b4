//! A lock for many readers or one writer.

use super::poison::{Holding, Poison, guard_traits, lock_traits, map_guard, map_try, report};
use crate::native::{Kind, calls};
use crate::primitives::rwlock;
use crate::std::word::{Mortal, Word};
use riffle_base::unpoisoned;
use std::ops::DerefMut;
use std::sync::{LockResult, TryLockError, TryLockResult};

/// As [`std::sync::RwLock`].
pub struct RwLock<T: ?Sized> {
    word: Mortal,
    poison: Poison,
    real: std::sync::RwLock<T>,
}

/// As [`std::sync::RwLockReadGuard`].
pub struct RwLockReadGuard<'a, T: ?Sized> {
    word: &'a Word,
    real: Option<std::sync::RwLockReadGuard<'a, T>>,
    holding: Option<Holding>,
}

/// As [`std::sync::RwLockWriteGuard`].
pub struct RwLockWriteGuard<'a, T: ?Sized> {
    lock: &'a RwLock<T>,
    real: Option<std::sync::RwLockWriteGuard<'a, T>>,
    holding: Option<Holding>,
}

impl<T> RwLock<T> {
    /// An unlocked lock.
    #[track_caller]
    pub const fn new(value: T) -> Self {
        let word = Mortal::new(Kind::Named(&"RwLock"));
        Self { word, poison: Poison::new(), real: std::sync::RwLock::new(value) }
    }
}

impl<T: ?Sized> RwLock<T> {
    /// Waits until it may read.
    #[track_caller]
    pub fn read(&self) -> LockResult<RwLockReadGuard<'_, T>> {
        if !calls::is_checking_change(self.word.identity()) {
            return map_guard(self.real.read(), |real| self.reader(real, None));
        }
        rwlock::read(calls::here(), self.word.object());
        self.enter_reading()
    }

    /// Reads, unless a writer holds the lock or waits for it.
    #[track_caller]
    pub fn try_read(&self) -> TryLockResult<RwLockReadGuard<'_, T>> {
        if !calls::is_checking_change(self.word.identity()) {
            return map_try(self.real.try_read(), |real| self.reader(real, None));
        }
        if rwlock::try_read(calls::here(), self.word.object()) {
            Ok(self.enter_reading()?)
        } else {
            Err(TryLockError::WouldBlock)
        }
    }

    /// Waits until it may write.
    #[track_caller]
    pub fn write(&self) -> LockResult<RwLockWriteGuard<'_, T>> {
        if !calls::is_checking_change(self.word.identity()) {
            return map_guard(self.real.write(), |real| self.writer(real, None));
        }
        rwlock::write(calls::here(), self.word.object());
        self.enter_writing()
    }

    /// Writes, unless the lock is held.
    #[track_caller]
    pub fn try_write(&self) -> TryLockResult<RwLockWriteGuard<'_, T>> {
        if !calls::is_checking_change(self.word.identity()) {
            return map_try(self.real.try_write(), |real| self.writer(real, None));
        }
        if rwlock::try_write(calls::here(), self.word.object()) {
            Ok(self.enter_writing()?)
        } else {
            Err(TryLockError::WouldBlock)
        }
    }

    fn reader<'a>(
        &'a self,
        real: std::sync::RwLockReadGuard<'a, T>,
        holding: Option<Holding>,
    ) -> RwLockReadGuard<'a, T> {
        RwLockReadGuard { word: &self.word, real: Some(real), holding }
    }

    fn writer<'a>(
        &'a self,
        real: std::sync::RwLockWriteGuard<'a, T>,
        holding: Option<Holding>,
    ) -> RwLockWriteGuard<'a, T> {
        RwLockWriteGuard { lock: self, real: Some(real), holding }
    }

    #[track_caller]
    fn enter_reading(&self) -> LockResult<RwLockReadGuard<'_, T>> {
        super::refuse_carried_over(self.word.identity(), size_of_val(&self.real));
        let guard = self.reader(unpoisoned(self.real.read()), Some(Holding::begin()));
        report(guard, self.poison.is_set_for_holder())
    }

    #[track_caller]
    fn enter_writing(&self) -> LockResult<RwLockWriteGuard<'_, T>> {
        super::refuse_carried_over(self.word.identity(), size_of_val(&self.real));
        let guard = self.writer(unpoisoned(self.real.write()), Some(Holding::begin()));
        report(guard, self.poison.is_set_for_holder())
    }
}

lock_traits!(RwLock, try_read);
guard_traits!(RwLockReadGuard);
guard_traits!(RwLockWriteGuard);

impl<'a, T: ?Sized> RwLockWriteGuard<'a, T> {
    /// Becomes a reader, and lets no writer in between.
    #[track_caller]
    pub fn downgrade(mut guard: Self) -> RwLockReadGuard<'a, T> {
        if guard.holding.is_some() {
            rwlock::downgrade(calls::here(), guard.lock.word.object());
        }
        let real = guard.real.take().expect("the guard is alive");
        guard.lock.reader(std::sync::RwLockWriteGuard::downgrade(real), guard.holding.take())
    }
}

impl<T: ?Sized> DerefMut for RwLockWriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.real.as_mut().expect("the guard is alive")
    }
}

impl<T: ?Sized> Drop for RwLockReadGuard<'_, T> {
    fn drop(&mut self) {
        self.real = None;
        if let Some(holding) = self.holding.filter(|_| calls::is_checking()) {
            rwlock::unlock_read(holding.call, self.word.object());
        }
    }
}

impl<T: ?Sized> Drop for RwLockWriteGuard<'_, T> {
    fn drop(&mut self) {
        self.real = None;
        if let Some(holding) = self.holding.filter(|_| calls::is_checking()) {
            self.lock.poison.note_end_of(holding);
            rwlock::unlock_write(holding.call, self.lock.word.object());
        }
    }
}
