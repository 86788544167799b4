//! A lock for many readers or one writer.
//!
//! A waiting writer keeps new readers out, as on Linux, so a second `read` by one thread can
//! deadlock. Systems that let readers in are covered too: there the writer is merely late.

use super::mutex::{LOCK, UNLOCK};
use super::poison::{Holding, Poison, guard_traits, lock_traits, map_guard, map_try, report};
use crate::native::{Kind, Outcome, Wording, calls};
use crate::std::word::Word;
use riffle_base::unpoisoned;
use std::ops::DerefMut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{LockResult, TryLockError, TryLockResult};

// The word counts each of these.
const READER: u64 = 1;
const WRITER: u64 = 1 << 24;
const WAITING_WRITER: u64 = 1 << 25;

fn admits_reader(word: u64) -> bool {
    word < WRITER
}

fn is_free(word: u64) -> bool {
    word.is_multiple_of(WAITING_WRITER)
}

fn write_if(is_allowed: bool, word: u64, otherwise: Outcome) -> Outcome {
    if is_allowed { Outcome::Write(word) } else { otherwise }
}

/// As [`std::sync::RwLock`].
pub struct RwLock<T: ?Sized> {
    word: Word,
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
        let word = Word::new(Kind::Named(&"RwLock"));
        Self { word, poison: Poison::new(), real: std::sync::RwLock::new(value) }
    }
}

impl<T: ?Sized> RwLock<T> {
    /// Waits until it may read.
    #[track_caller]
    pub fn read(&self) -> LockResult<RwLockReadGuard<'_, T>> {
        if !calls::is_checking_change(&self.word.0) {
            return map_guard(self.real.read(), |real| self.reader(real, None));
        }
        let rule = |word, _| write_if(admits_reader(word), word + READER, Outcome::Block);
        self.word.update(rule, 0, Acquire, LOCK);
        self.enter_reading()
    }

    /// Reads, unless a writer holds the lock or waits for it.
    #[track_caller]
    pub fn try_read(&self) -> TryLockResult<RwLockReadGuard<'_, T>> {
        if !calls::is_checking_change(&self.word.0) {
            return map_try(self.real.try_read(), |real| self.reader(real, None));
        }
        let rule = |word, _| write_if(admits_reader(word), word + READER, Outcome::Keep);
        let word = self.word.update(rule, 0, Acquire, LOCK);
        if admits_reader(word) { Ok(self.enter_reading()?) } else { Err(TryLockError::WouldBlock) }
    }

    /// Waits until it may write.
    #[track_caller]
    pub fn write(&self) -> LockResult<RwLockWriteGuard<'_, T>> {
        if !calls::is_checking_change(&self.word.0) {
            return map_guard(self.real.write(), |real| self.writer(real, None));
        }
        let arrive =
            |word, _| Outcome::Write(word + if is_free(word) { WRITER } else { WAITING_WRITER });
        if !is_free(self.word.update(arrive, 0, Acquire, ARRIVE)) {
            let take = |word: u64, _| {
                write_if(
                    is_free(word),
                    (word + WRITER).wrapping_sub(WAITING_WRITER),
                    Outcome::Block,
                )
            };
            self.word.update(take, 0, Acquire, LOCK);
        }
        self.enter_writing()
    }

    /// Writes, unless the lock is held.
    #[track_caller]
    pub fn try_write(&self) -> TryLockResult<RwLockWriteGuard<'_, T>> {
        if !calls::is_checking_change(&self.word.0) {
            return map_try(self.real.try_write(), |real| self.writer(real, None));
        }
        let rule = |word, _| write_if(is_free(word), word + WRITER, Outcome::Keep);
        let word = self.word.update(rule, 0, Acquire, LOCK);
        if is_free(word) { Ok(self.enter_writing()?) } else { Err(TryLockError::WouldBlock) }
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
        super::refuse_carried_over(&self.word.0, size_of_val(&self.real));
        let guard = self.reader(unpoisoned(self.real.read()), Some(Holding::begin()));
        report(guard, self.poison.is_set_for_holder())
    }

    #[track_caller]
    fn enter_writing(&self) -> LockResult<RwLockWriteGuard<'_, T>> {
        super::refuse_carried_over(&self.word.0, size_of_val(&self.real));
        let guard = self.writer(unpoisoned(self.real.write()), Some(Holding::begin()));
        report(guard, self.poison.is_set_for_holder())
    }
}

/// A writer's arrival is told only if it takes the lock.
const ARRIVE: &Wording = &Wording {
    name: "lock",
    tell: |seen| if is_free(seen.found) { (LOCK.tell)(seen) } else { None },
};

lock_traits!(RwLock, try_read);
guard_traits!(RwLockReadGuard);
guard_traits!(RwLockWriteGuard);

impl<'a, T: ?Sized> RwLockWriteGuard<'a, T> {
    /// Becomes a reader, and lets no writer in between.
    #[track_caller]
    pub fn downgrade(mut guard: Self) -> RwLockReadGuard<'a, T> {
        if guard.holding.is_some() {
            guard.lock.word.subtract(WRITER - READER, Release, Wording::SILENT);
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
            calls::at(holding.site, || self.word.subtract(READER, Release, UNLOCK));
        }
    }
}

impl<T: ?Sized> Drop for RwLockWriteGuard<'_, T> {
    fn drop(&mut self) {
        self.real = None;
        if let Some(holding) = self.holding.filter(|_| calls::is_checking()) {
            self.lock.poison.note_end_of(holding);
            calls::at(holding.site, || self.lock.word.subtract(WRITER, Release, UNLOCK));
        }
    }
}
