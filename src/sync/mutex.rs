//! The mutex.

use crate::Data;
use crate::model::{Object, ObjectKind};
use crate::runtime::context::{self, Handle, Mode, Read};
use crate::runtime::{Cell, Id, Op, Site, Slot, unpoisoned};
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::{self, Arc, TryLockError};

/// A lock around a value. It has no queue: whoever tries while it is free gets it.
///
/// In an invariant, `lock` never waits, and gives the value as it was last released.
pub struct Mutex<T: Data>(Kind<T>);

enum Kind<T> {
    Plain(sync::Mutex<T>),
    Modelled(Handle, Arc<Slot<T>>),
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
        if context::makes_plain_primitives() {
            return Self(Kind::Plain(sync::Mutex::new(value)));
        }
        let slot = Arc::new(Slot::new(value));
        let kind = ObjectKind::Mutex(slot.clone());
        Self(Kind::Modelled(context::register(|id| Object::new(id, name.into(), kind)), slot))
    }

    /// Waits until the mutex is free, and takes it.
    #[inline]
    #[track_caller]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        match &self.0 {
            Kind::Plain(mutex) if context::is_plain() => {
                MutexGuard(Guard::Plain(unpoisoned(mutex.lock())))
            }
            _ => MutexGuard(Guard::Modelled(self.acquire(Op::Lock).expect("a lock never fails"))),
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
            _ => Guard::Modelled(self.acquire(Op::TryLock)?),
        };
        Some(MutexGuard(guard))
    }

    #[cold]
    #[track_caller]
    fn acquire(&self, op: fn(Id) -> Op) -> Option<Box<Held<'_, T>>> {
        let Kind::Modelled(handle, slot) = &self.0 else { context::foreign_primitive() };
        let (mutex, site) = (context::touch(*handle, Read::Object), Location::caller());
        let is_try = op(mutex) == Op::TryLock(mutex);
        if is_try && context::mode() == Mode::Inspecting {
            context::misuse("a check cannot see who holds a mutex, so it must not call try_lock");
        }
        let refused = context::perform(op(mutex), site) == Some(0) && is_try;
        (!refused).then(|| Box::new(Held { mutex, slot, value: Some(slot.read()), site }))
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
    Modelled(Box<Held<'a, T>>),
}

/// The holder's own copy of the value, which the engine publishes on release.
pub(super) struct Held<'a, T: Data> {
    pub mutex: Id,
    slot: &'a Slot<T>,
    value: Option<T>,
    site: Site,
}

impl<T: Data> Held<'_, T> {
    pub fn hand_back(&mut self) {
        if let Some(value) = self.value.take() {
            self.slot.stage(value);
        }
    }

    pub fn take_again(&mut self) {
        self.value = Some(self.slot.read());
    }

    pub fn value(&self) -> &T {
        self.value.as_ref().expect("a guard has its value except while it waits")
    }
}

impl<T: Data> Drop for Held<'_, T> {
    #[cold]
    #[inline(never)]
    fn drop(&mut self) {
        if context::mode() != Mode::Inspecting {
            self.hand_back();
            if context::perform(Op::Unlock(self.mutex), self.site).is_none() {
                self.slot.commit();
            }
        } else if !std::thread::panicking() && *self.value() != self.slot.read() {
            // The change would be dropped, and the check would go on as if it had been made.
            context::misuse("a check may only read, and this one changes a primitive");
        }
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
