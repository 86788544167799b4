//! The mutex.

use crate::runtime::context::{self, Handle, Mode, Read};
use crate::runtime::{Cell, Data, ObjectKind, Op, Slot, copies, set_up, step};
use riffle_base::Site;
use riffle_base::phrase::Phrase;
use riffle_base::unpoisoned;
use std::fmt;
use std::hint::cold_path;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::{self, Arc, TryLockError};

/// A lock around a value. It has no queue: whoever tries while it is free gets it.
///
/// In an invariant, `lock` never waits, and gives the value as it was last released.
pub struct Mutex<T: Data>(Kind<T>);

enum Kind<T> {
    Plain(sync::Mutex<T>),
    Modelled(Box<Modelled<T>>),
}

pub(super) struct Modelled<T> {
    pub handle: Handle,
    pub slot: Arc<Slot<T>>,
}

impl<T: Data> Mutex<T> {
    /// An unlocked mutex.
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self::named("", value)
    }

    /// An unlocked mutex that traces call `name`.
    #[track_caller]
    pub fn named(name: impl Into<String>, value: T) -> Self {
        Self::called(Phrase::Verbatim(name.into()), value)
    }

    /// Like [`named`](Self::named), in words that can be translated.
    #[track_caller]
    #[doc(hidden)]
    pub fn called(name: Phrase, value: T) -> Self {
        if set_up::makes_plain_primitives() {
            return Self(Kind::Plain(sync::Mutex::new(value)));
        }
        let slot = Arc::new(Slot::new(value));
        let kind = ObjectKind::Mutex(slot.clone());
        let handle = set_up::register(name, kind);
        Self(Kind::Modelled(Box::new(Modelled { handle, slot })))
    }

    /// For a value that hands out references to itself, which outlast the lock.
    pub(super) fn shared_with_readers(self) -> Self {
        if let Kind::Modelled(modelled) = &self.0 {
            modelled.slot.share_with_readers();
        }
        self
    }

    /// Waits until the mutex is free, and takes it.
    #[inline]
    #[track_caller]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        match &self.0 {
            Kind::Plain(mutex) if context::is_plain() => {
                MutexGuard(Guard::Plain(unpoisoned(mutex.lock())))
            }
            _ => {
                cold_path();
                let (of, value) = self.acquire();
                let site = Location::caller();
                MutexGuard(Guard::Modelled(Held { of, value: Some(value), site }))
            }
        }
    }

    /// Takes the mutex if it is free.
    #[inline]
    #[track_caller]
    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        let guard = match &self.0 {
            Kind::Plain(mutex) if context::is_plain() => match mutex.try_lock() {
                Ok(guard) => Guard::Plain(guard),
                Err(TryLockError::Poisoned(poison)) => Guard::Plain(poison.into_inner()),
                Err(TryLockError::WouldBlock) => return None,
            },
            _ => {
                let (of, value) = self.try_acquire()?;
                let site = Location::caller();
                Guard::Modelled(Held { of, value: Some(value), site })
            }
        };
        Some(MutexGuard(guard))
    }

    // The call is marked as cold, and not this, which would then be optimised for size.
    #[inline(never)]
    #[track_caller]
    fn acquire(&self) -> (&Modelled<T>, Box<T>) {
        let mutex = self.modelled();
        if step::perform(Op::Lock(mutex.handle.id), Location::caller()).is_none() {
            set_up::count_direct_locks(1);
        }
        (mutex, mutex.slot.lend())
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn try_acquire(&self) -> Option<(&Modelled<T>, Box<T>)> {
        let mutex = self.modelled();
        if context::mode() == Mode::Inspecting {
            step::misuse("a check cannot see who holds a mutex, so it must not call try_lock");
        }
        let answer = step::perform(Op::TryLock(mutex.handle.id), Location::caller());
        set_up::count_direct_locks(1);
        (answer != Some(0)).then(|| (mutex, mutex.slot.lend()))
    }

    #[inline(always)]
    #[track_caller]
    fn modelled(&self) -> &Modelled<T> {
        let Kind::Modelled(modelled) = &self.0 else { context::foreign_primitive() };
        context::touch(modelled.handle, Read::Object);
        modelled
    }
}

impl<T: Data + Default> Default for Mutex<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: Data> fmt::Debug for Mutex<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mutex").finish_non_exhaustive()
    }
}

/// Access to a locked [`Mutex`]. Dropping it unlocks.
#[must_use = "the mutex is unlocked as soon as the guard is dropped"]
pub struct MutexGuard<'a, T: Data>(pub(super) Guard<'a, T>);

pub(super) enum Guard<'a, T: Data> {
    Plain(sync::MutexGuard<'a, T>),
    Modelled(Held<'a, T>),
}

/// The value, lent to the holder. The engine publishes it on release.
///
/// Only its parts are passed to other functions, so that a plain guard can stay in registers.
pub(super) struct Held<'a, T: Data> {
    of: &'a Modelled<T>,
    value: Option<Box<T>>,
    site: Site,
}

impl<T: Data> Held<'_, T> {
    #[inline]
    pub fn value(&self) -> &T {
        self.value.as_ref().expect("a guard has its value except while it waits")
    }

    /// Gives up the value, for `wait` to release the mutex and bring back the new one.
    #[inline]
    pub fn during<R>(&mut self, wait: impl FnOnce(&Modelled<T>, Box<T>) -> (Box<T>, R)) -> R {
        let (value, result) = wait(self.of, self.value.take().expect("a guard has its value"));
        self.value = Some(value);
        result
    }
}

impl<T: Data> Modelled<T> {
    #[inline(never)]
    fn release(&self, value: Option<Box<T>>, site: Site) {
        // There is no value if the guard was in a wait.
        let Some(value) = value else {
            step::perform(Op::Unlock(self.handle.id), site);
            return;
        };
        match context::mode() {
            Mode::Copying => copies::discard(Some(value)),
            Mode::TearingDown => self.slot.put_back(value),
            Mode::Inspecting if !self.slot.has_copies() => self.slot.put_back(value),
            Mode::Inspecting => {
                let has_changed = self.slot.differs_from(&value);
                copies::discard(Some(value));
                // The check would go on as if the change had been made.
                if has_changed && !std::thread::panicking() {
                    step::misuse("a check may only read, and this one changes a primitive");
                }
            }
            Mode::Building => {
                self.slot.stage(value);
                self.slot.commit();
                set_up::count_direct_locks(-1);
            }
            Mode::Running | Mode::Unwatched | Mode::Outside => {
                self.slot.stage(value);
                step::perform(Op::Unlock(self.handle.id), site);
            }
        }
    }
}

impl<T: Data> Drop for Held<'_, T> {
    #[inline]
    fn drop(&mut self) {
        cold_path();
        self.of.release(self.value.take(), self.site);
    }
}

impl<T: Data> Deref for MutexGuard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        match &self.0 {
            Guard::Plain(guard) => guard,
            Guard::Modelled(held) => held.value(),
        }
    }
}

impl<T: Data> DerefMut for MutexGuard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        match &mut self.0 {
            Guard::Plain(guard) => guard,
            Guard::Modelled(held) => held.value.as_mut().expect("a guard has its value"),
        }
    }
}

impl<T: Data> fmt::Debug for MutexGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
