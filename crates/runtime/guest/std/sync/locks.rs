use crate::runtime::*;
use std::cell::UnsafeCell;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};
use std::thread::panicking;

pub(super) fn report<G>(guard: G, is_poisoned: bool) -> LockResult<G> {
    if is_poisoned { Err(PoisonError::new(guard)) } else { Ok(guard) }
}

fn attempt<G>(is_taken: bool, enter: impl FnOnce() -> LockResult<G>) -> TryLockResult<G> {
    if is_taken { Ok(enter()?) } else { Err(TryLockError::WouldBlock) }
}

macro_rules! lock {
    ($lock:ident, $guard:ident, $try_lock:ident) => {
        #[repr(C)]
        pub struct $lock<T: ?Sized> {
            pub(super) word: Word,
            pub(super) poison: AtomicBool,
            data: UnsafeCell<T>,
        }

        impl<T: ?Sized> UnwindSafe for $lock<T> {}
        impl<T: ?Sized> RefUnwindSafe for $lock<T> {}

        impl<T> $lock<T> {
            pub const fn new(value: T) -> Self {
                Self {
                    word: Word::new(0),
                    poison: AtomicBool::new(false),
                    data: UnsafeCell::new(value),
                }
            }
        }

        impl<T: ?Sized> $lock<T> {
            pub fn is_poisoned(&self) -> bool {
                self.poison.load(Relaxed)
            }

            pub fn clear_poison(&self) {
                self.poison.store(false, Relaxed);
            }

            pub fn get_mut(&mut self) -> LockResult<&mut T> {
                report(self.data.get_mut(), *self.poison.get_mut())
            }

            pub fn into_inner(self) -> LockResult<T>
            where
                T: Sized,
            {
                report(self.data.into_inner(), self.poison.into_inner())
            }

            fn enter(&self) -> LockResult<$guard<'_, T>> {
                report($guard { lock: self, was_panicking: panicking() }, riffle_peek(&self.poison))
            }
        }

        impl<T: Default> Default for $lock<T> {
            fn default() -> Self {
                Self::new(T::default())
            }
        }

        impl<T> From<T> for $lock<T> {
            fn from(value: T) -> Self {
                Self::new(value)
            }
        }

        impl<T: ?Sized + fmt::Debug> fmt::Debug for $lock<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut fields = f.debug_struct(stringify!($lock));
                match self.$try_lock() {
                    Ok(guard) => fields.field("data", &&*guard),
                    Err(TryLockError::Poisoned(error)) => fields.field("data", &&**error.get_ref()),
                    Err(TryLockError::WouldBlock) => {
                        fields.field("data", &format_args!("<locked>"))
                    }
                };
                fields.field("poisoned", &self.is_poisoned()).finish_non_exhaustive()
            }
        }

        pub struct $guard<'a, T: ?Sized + 'a> {
            pub(super) lock: &'a $lock<T>,
            was_panicking: bool,
        }

        impl<T: ?Sized> Deref for $guard<'_, T> {
            type Target = T;

            fn deref(&self) -> &T {
                // SAFETY: the guard holds the lock.
                unsafe { &*self.lock.data.get() }
            }
        }

        impl<T: ?Sized> DerefMut for $guard<'_, T> {
            fn deref_mut(&mut self) -> &mut T {
                // SAFETY: the guard holds the lock, and no other does.
                unsafe { &mut *self.lock.data.get() }
            }
        }

        impl<T: ?Sized> $guard<'_, T> {
            fn note_panic(&self) {
                if !self.was_panicking && panicking() {
                    riffle_poisons();
                    self.lock.poison.store(true, Relaxed);
                }
            }
        }

        guard!($guard);
    };
}

macro_rules! guard {
    ($guard:ident) => {
        impl<T: ?Sized> !Send for $guard<'_, T> {}
        // SAFETY: a shared guard gives only `&T`.
        unsafe impl<T: ?Sized + Sync> Sync for $guard<'_, T> {}
        guard!($guard, Debug);
        guard!($guard, Display);
    };
    ($guard:ident, $format:ident) => {
        impl<T: ?Sized + fmt::$format> fmt::$format for $guard<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::$format::fmt(&**self, f)
            }
        }
    };
}

lock!(Mutex, MutexGuard, try_lock);
lock!(RwLock, RwLockWriteGuard, try_read);

// SAFETY: one thread at a time has the data.
unsafe impl<T: ?Sized + Send> Sync for Mutex<T> {}
// SAFETY: one thread has the data, or several share it.
unsafe impl<T: ?Sized + Send + Sync> Sync for RwLock<T> {}

impl<T: ?Sized> Mutex<T> {
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        riffle_lock(&self.word);
        self.enter()
    }

    pub fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        attempt(riffle_try_lock(&self.word) == 0, || self.enter())
    }
}

impl<T: ?Sized> Drop for MutexGuard<'_, T> {
    fn drop(&mut self) {
        self.note_panic();
        riffle_unlock(&self.lock.word);
    }
}

/// It has a pointer and not the lock, so that it is covariant as std's is.
pub struct RwLockReadGuard<'a, T: ?Sized + 'a> {
    word: &'a Word,
    data: NonNull<T>,
}

guard!(RwLockReadGuard);

impl<T: ?Sized> RwLock<T> {
    fn reader(&self) -> RwLockReadGuard<'_, T> {
        RwLockReadGuard {
            word: &self.word,
            data: NonNull::new(self.data.get()).expect("it is a field"),
        }
    }

    pub fn read(&self) -> LockResult<RwLockReadGuard<'_, T>> {
        riffle_read(&self.word);
        report(self.reader(), riffle_peek(&self.poison))
    }

    pub fn try_read(&self) -> TryLockResult<RwLockReadGuard<'_, T>> {
        attempt(riffle_try_read(&self.word), || report(self.reader(), riffle_peek(&self.poison)))
    }

    pub fn write(&self) -> LockResult<RwLockWriteGuard<'_, T>> {
        riffle_write(&self.word);
        self.enter()
    }

    pub fn try_write(&self) -> TryLockResult<RwLockWriteGuard<'_, T>> {
        attempt(riffle_try_write(&self.word), || self.enter())
    }
}

impl<'a, T: ?Sized> RwLockWriteGuard<'a, T> {
    pub fn downgrade(guard: Self) -> RwLockReadGuard<'a, T> {
        let lock = guard.lock;
        std::mem::forget(guard);
        riffle_downgrade(&lock.word);
        lock.reader()
    }
}

impl<T: ?Sized> Drop for RwLockWriteGuard<'_, T> {
    fn drop(&mut self) {
        self.note_panic();
        riffle_unlock_shared(&self.lock.word, true);
    }
}

impl<T: ?Sized> Deref for RwLockReadGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the guard holds the lock.
        unsafe { self.data.as_ref() }
    }
}

impl<T: ?Sized> Drop for RwLockReadGuard<'_, T> {
    fn drop(&mut self) {
        riffle_unlock_shared(self.word, false);
    }
}
