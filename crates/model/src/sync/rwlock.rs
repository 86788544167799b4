//! The readers-writer lock.

use super::{Condvar, Mutex, MutexGuard};
use crate::runtime::context::{self, Mode};
use crate::runtime::{Call, Data, Lendable, copies, set_up, step, unnamed};
use riffle_base::phrase::{Phrase, phrase};
use std::ops::{Deref, DerefMut};
use std::{fmt, mem};

/// Who goes first at a [`RwLock`]. std's has no fixed policy, so a proof needs one named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Prefer {
    /// A reader enters whenever no writer is inside, so writers can starve.
    Readers,
    /// A waiting writer holds back new readers, so a second read lock can deadlock.
    Writers,
}

/// A value for many readers or one writer.
pub struct RwLock<T: Data + Sync> {
    prefer: Prefer,
    /// Whether checks and stories need a copy of the value while a writer has it.
    keeps_a_copy: bool,
    state: Mutex<State<T>>,
    released: Condvar,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct State<T> {
    value: Lendable<T>,
    readers: usize,
    writing: bool,
    queued_writers: usize,
}

impl<T: Data + Sync> RwLock<T> {
    /// An unlocked lock with the given policy.
    #[track_caller]
    pub fn new(value: T, prefer: Prefer) -> Self {
        Self::called(unnamed(phrase!("the rwlock"), "rwlock".into()), value, prefer)
    }

    /// An unlocked lock that traces call `name`.
    #[track_caller]
    pub fn named(name: impl Into<String>, value: T, prefer: Prefer) -> Self {
        Self::called(Phrase::Verbatim(name.into()), value, prefer)
    }

    #[track_caller]
    fn called(name: Phrase, value: T, prefer: Prefer) -> Self {
        let value = Lendable::new(value);
        let state = State { value, readers: 0, writing: false, queued_writers: 0 };
        let keeps_a_copy = set_up::makes_copies();
        let released = Condvar::called(phrase!("a turn at {lock}", lock = &name));
        Self {
            prefer,
            keeps_a_copy,
            state: Mutex::called(name, state).shared_with_readers(),
            released,
        }
    }

    /// A `Clone` or a `Drop` of one of riffle's copies changes nothing, so it need not wait.
    #[track_caller]
    fn wait_while<'a>(
        &self,
        call: &Call,
        state: MutexGuard<'a, State<T>>,
        blocked: impl Fn(&State<T>) -> bool + Sync,
    ) -> MutexGuard<'a, State<T>> {
        if context::mode() == Mode::Copying {
            state
        } else {
            self.released.wait_in(call, 0, state, blocked)
        }
    }

    /// Waits for shared access. In an invariant it gives the last published value at once.
    #[track_caller]
    pub fn read(&self) -> RwLockReadGuard<'_, T> {
        if context::mode() == Mode::Inspecting {
            return RwLockReadGuard { lock: self, value: self.state.lock().value.share() };
        }
        let blocked = |state: &State<T>| {
            state.writing || (self.prefer == Prefer::Writers && state.queued_writers > 0)
        };
        let call = Call::begin();
        let mut state = self.wait_while(&call, self.state.lock(), blocked);
        state.readers += 1;
        let guard = RwLockReadGuard { lock: self, value: state.value.share() };
        drop(state);
        call.returns(|| guard.value.clone());
        guard
    }

    /// Waits for sole access.
    #[track_caller]
    pub fn write(&self) -> RwLockWriteGuard<'_, T> {
        if context::mode() == Mode::Inspecting {
            step::misuse("a check may only read, so it must not take a write lock");
        }
        let call = Call::begin();
        let mut state = self.state.lock();
        state.queued_writers += 1;
        state = self.wait_while(&call, state, |state| state.writing || state.readers > 0);
        state.queued_writers -= 1;
        state.writing = true;
        let guard = RwLockWriteGuard { lock: self, value: state.value.lend(self.keeps_a_copy) };
        drop(state);
        call.returns(|| guard.value.clone());
        guard
    }
}

/// Shared access to a [`RwLock`].
#[must_use = "the lock is released as soon as the guard is dropped"]
pub struct RwLockReadGuard<'a, T: Data + Sync> {
    lock: &'a RwLock<T>,
    value: Lendable<T>,
}

/// Sole access to a [`RwLock`].
#[must_use = "the lock is released as soon as the guard is dropped"]
pub struct RwLockWriteGuard<'a, T: Data + Sync> {
    lock: &'a RwLock<T>,
    value: Lendable<T>,
}

impl<T: Data + Sync> Drop for RwLockReadGuard<'_, T> {
    fn drop(&mut self) {
        // Before the lock is free, or the next writer would find the value shared. If this is the
        // last owner, the value is one of riffle's copies.
        copies::discard(Some(self.value.take()));
        if context::mode() == Mode::Inspecting || context::is_aside() {
            return;
        }
        let call = Call::begin();
        let mut state = self.lock.state.lock();
        state.readers -= 1;
        if state.readers == 0 {
            self.lock.released.notify_all();
        }
        drop(state);
        call.returns(|| ());
    }
}

impl<T: Data + Sync> Drop for RwLockWriteGuard<'_, T> {
    fn drop(&mut self) {
        let call = Call::begin();
        let mut state = self.lock.state.lock();
        copies::discard(Some(mem::replace(&mut state.value, self.value.take())));
        state.writing = false;
        self.lock.released.notify_all();
        drop(state);
        call.returns(|| ());
    }
}

impl<T: Data + Sync> Deref for RwLockReadGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.get()
    }
}

impl<T: Data + Sync> Deref for RwLockWriteGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.get()
    }
}

impl<T: Data + Sync> DerefMut for RwLockWriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }
}

impl<T: Data + Sync> fmt::Debug for RwLock<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RwLock").field("prefer", &self.prefer).finish_non_exhaustive()
    }
}

impl<T: Data + Sync> fmt::Debug for RwLockReadGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl<T: Data + Sync> fmt::Debug for RwLockWriteGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}
