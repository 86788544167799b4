//! Plain memory whose accesses are checked for data races.

use crate::native::{Identity, Kind, calls};
use std::fmt;

pub use std::cell::*;

/// An [`std::cell::UnsafeCell`] that is told of each access. Dropping it is a write.
///
/// It has no `get`, since a check could not tell a read through that pointer from a write.
pub struct UnsafeCell<T: ?Sized> {
    watch: Watch,
    value: std::cell::UnsafeCell<T>,
}

/// A field of its own has the destructor, so that the cell may hold what it outlives.
struct Watch(Identity);

impl Drop for Watch {
    fn drop(&mut self) {
        if calls::is_checking() && calls::has_used(&self.0) {
            calls::access(&self.0, true);
        }
    }
}

impl<T: ?Sized> fmt::Debug for UnsafeCell<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UnsafeCell").finish_non_exhaustive()
    }
}

impl<T> UnsafeCell<T> {
    /// A cell that holds `value`.
    #[track_caller]
    pub const fn new(value: T) -> Self {
        Self { watch: Watch(Identity::new(Kind::Cell)), value: std::cell::UnsafeCell::new(value) }
    }

    /// The value. This counts as a write.
    #[track_caller]
    pub fn into_inner(self) -> T {
        self.announce(true);
        std::mem::forget(self.watch);
        self.value.into_inner()
    }
}

impl<T: Default> Default for UnsafeCell<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> From<T> for UnsafeCell<T> {
    #[track_caller]
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: ?Sized> UnsafeCell<T> {
    /// Reads the value through a pointer.
    #[track_caller]
    pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        self.during(false, || read(self.value.get()))
    }

    /// Writes the value through a pointer.
    #[track_caller]
    pub fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        self.during(true, || write(self.value.get()))
    }

    /// The value. This counts as a write.
    #[track_caller]
    pub fn get_mut(&mut self) -> &mut T {
        self.announce(true);
        self.value.get_mut()
    }

    /// An access lasts as long as `code`, so if that makes operations its end is checked too.
    #[track_caller]
    fn during<R>(&self, writes: bool, code: impl FnOnce() -> R) -> R {
        if !calls::is_checking_use(&self.watch.0) {
            if writes {
                self.watch.0.note_change_outside();
            }
            return code();
        }
        self.announce(writes);
        let requests_before = calls::requests_made();
        let result = code();
        if calls::requests_made() != requests_before {
            self.announce(writes);
        }
        result
    }

    #[track_caller]
    fn announce(&self, writes: bool) {
        if calls::is_checking() {
            super::sync::refuse_carried_over(&self.watch.0, size_of_val(&self.value));
            calls::access(&self.watch.0, writes);
        }
    }
}
