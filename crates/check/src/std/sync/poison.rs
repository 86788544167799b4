//! Poisoning, and the rest of what `Mutex` and `RwLock` share.

use crate::native::{Kind, Wording, calls};
use crate::primitives::Caller;
use crate::std::word::Word;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};

/// Whether a lock is poisoned, in a check.
pub(super) struct Poison {
    word: Word,
    /// Spares a load at each locking. It is used only under the lock, so every replay agrees on it.
    was_ever_set: AtomicBool,
}

/// How a checked thread came to hold a lock.
#[derive(Clone, Copy)]
pub(super) struct Holding {
    was_panicking: bool,
    pub call: calls::Call,
}

impl Holding {
    #[track_caller]
    pub fn begin() -> Self {
        Self { was_panicking: calls::is_panicking(), call: calls::here() }
    }
}

impl Poison {
    #[track_caller]
    pub const fn new() -> Self {
        Self { word: Word::new(Kind::Named(&"poison")), was_ever_set: AtomicBool::new(false) }
    }

    #[track_caller]
    pub fn is_set_for_holder(&self) -> bool {
        self.was_ever_set.load(Relaxed) && self.is_set()
    }

    #[track_caller]
    pub fn is_set(&self) -> bool {
        calls::here().load(self.word.variable(), Relaxed, Wording::SILENT) == 1
    }

    #[track_caller]
    pub fn set(&self, is_set: bool) {
        calls::here().store(self.word.variable(), is_set.into(), Relaxed, Wording::SILENT);
    }

    pub fn note_end_of(&self, holding: Holding) {
        // An abandoned execution poisons nothing, or destructors that lock would panic.
        if calls::is_panicking() && !holding.was_panicking && !calls::is_ending() {
            self.was_ever_set.store(true, Relaxed);
            self.set(true);
        }
    }
}

pub(super) fn report<G>(guard: G, is_poisoned: bool) -> LockResult<G> {
    if is_poisoned { Err(PoisonError::new(guard)) } else { Ok(guard) }
}

pub(super) fn map_guard<G, H>(result: LockResult<G>, wrap: impl FnOnce(G) -> H) -> LockResult<H> {
    let is_poisoned = result.is_err();
    report(wrap(riffle_base::unpoisoned(result)), is_poisoned)
}

pub(super) fn map_try<G, H>(
    result: TryLockResult<G>,
    wrap: impl FnOnce(G) -> H,
) -> TryLockResult<H> {
    match result {
        Ok(guard) => Ok(wrap(guard)),
        Err(TryLockError::Poisoned(poison)) => Ok(map_guard(Err(poison), wrap)?),
        Err(TryLockError::WouldBlock) => Err(TryLockError::WouldBlock),
    }
}

/// For a lock with the fields `poison` and `real`.
macro_rules! lock_traits {
    ($lock:ident, $try_lock:ident) => {
        impl<T: ?Sized> $lock<T> {
            /// Whether a thread has panicked while it could change the data.
            #[track_caller]
            pub fn is_poisoned(&self) -> bool {
                if !calls::is_checking() {
                    return self.real.is_poisoned();
                }
                self.poison.is_set()
            }

            /// Makes the lock unpoisoned.
            #[track_caller]
            pub fn clear_poison(&self) {
                self.real.clear_poison();
                if calls::is_checking() {
                    self.poison.set(false);
                }
            }

            /// The data, which nobody else can reach.
            #[track_caller]
            pub fn get_mut(&mut self) -> LockResult<&mut T> {
                let is_poisoned = self.is_poisoned();
                report(unpoisoned(self.real.get_mut()), is_poisoned)
            }

            /// The data.
            #[track_caller]
            pub fn into_inner(self) -> LockResult<T>
            where
                T: Sized,
            {
                let is_poisoned = self.is_poisoned();
                report(unpoisoned(self.real.into_inner()), is_poisoned)
            }
        }

        impl<T: Default> Default for $lock<T> {
            #[track_caller]
            fn default() -> Self {
                Self::new(T::default())
            }
        }

        impl<T> From<T> for $lock<T> {
            #[track_caller]
            fn from(value: T) -> Self {
                Self::new(value)
            }
        }

        impl<T: ?Sized + std::fmt::Debug> std::fmt::Debug for $lock<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let mut fields = f.debug_struct(stringify!($lock));
                match self.$try_lock() {
                    Ok(guard) => fields.field("data", &&*guard),
                    Err(TryLockError::Poisoned(error)) => fields.field("data", &&**error.get_ref()),
                    Err(TryLockError::WouldBlock) => fields.field("data", &"<locked>"),
                };
                fields.field("poisoned", &self.is_poisoned()).finish_non_exhaustive()
            }
        }
    };
}

/// For a guard whose field `real` is an `Option` of std's.
macro_rules! guard_traits {
    ($guard:ident) => {
        impl<T: ?Sized> std::ops::Deref for $guard<'_, T> {
            type Target = T;

            fn deref(&self) -> &T {
                self.real.as_ref().expect("the guard is alive")
            }
        }

        guard_traits!($guard, Debug);
        guard_traits!($guard, Display);
    };
    ($guard:ident, $format:ident) => {
        impl<T: ?Sized + std::fmt::$format> std::fmt::$format for $guard<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::$format::fmt(&**self, f)
            }
        }
    };
}

pub(super) use {guard_traits, lock_traits};
