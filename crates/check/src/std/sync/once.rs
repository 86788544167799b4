//! Things that happen once.

use crate::native::{Kind, Variable, calls};
use crate::primitives::once::{self, COMPLETE, POISONED};
use crate::std::word::Word;
use riffle_base::unpoisoned;
use std::fmt;
use std::ops::{Deref, DerefMut};

const WAS_POISONED: &str = "Once instance has previously been poisoned";

/// As [`std::sync::Once`]. A static one starts each execution afresh.
pub struct Once {
    word: Word,
    real: std::sync::Once,
}

/// As [`std::sync::OnceState`].
#[derive(Debug)]
pub struct OnceState {
    is_poisoned: bool,
}

impl OnceState {
    /// Whether an earlier call has panicked.
    pub fn is_poisoned(&self) -> bool {
        self.is_poisoned
    }
}

/// Ends a call, even one that unwinds.
struct Call {
    call: calls::Call,
    word: Variable,
    ending: u64,
}

impl Drop for Call {
    fn drop(&mut self) {
        once::end(self.call, self.word, self.ending);
    }
}

impl std::fmt::Debug for Once {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.real.fmt(f)
    }
}

impl Once {
    /// One that has not run.
    #[allow(clippy::new_without_default)]
    #[track_caller]
    pub const fn new() -> Self {
        Self { word: Word::new(Kind::Named(&"Once")), real: std::sync::Once::new() }
    }

    /// One that was completed before any check stays so, as an atomic keeps its value.
    #[track_caller]
    fn is_checked(&self) -> bool {
        if !calls::is_checking_use(&self.word.0) {
            return false;
        }
        calls::refuse_stray(&self.word.0);
        !self.real.is_completed()
    }

    /// Runs `code` unless a call has completed, and waits for any call that is under way.
    #[track_caller]
    pub fn call_once<F: FnOnce()>(&self, code: F) {
        self.call_once_force(|state| {
            assert!(!state.is_poisoned, "{WAS_POISONED}");
            code();
        });
    }

    /// Like [`call_once`](Self::call_once), even after a call has panicked.
    #[track_caller]
    pub fn call_once_force<F: FnOnce(&OnceState)>(&self, code: F) {
        if !self.is_checked() {
            return self.real.call_once_force(|state| {
                self.word.0.note_change_outside();
                code(&OnceState { is_poisoned: state.is_poisoned() });
            });
        }
        let word = self.word.variable();
        let state = once::begin(calls::here(), word);
        if state != COMPLETE {
            let mut call = Call { call: calls::here(), word, ending: POISONED };
            code(&OnceState { is_poisoned: state == POISONED });
            call.ending = COMPLETE;
        }
    }

    /// Whether a call has completed.
    #[track_caller]
    pub fn is_completed(&self) -> bool {
        if self.is_checked() {
            once::is_complete(calls::here(), self.word.variable())
        } else {
            self.real.is_completed()
        }
    }

    /// Waits for a call to complete, and panics if one has panicked.
    #[track_caller]
    pub fn wait(&self) {
        if !self.is_checked() {
            return self.real.wait();
        }
        let state = once::wait(calls::here(), self.word.variable(), true);
        assert!(state == COMPLETE, "{WAS_POISONED}");
    }

    /// Waits for a call to complete.
    #[track_caller]
    pub fn wait_force(&self) {
        if !self.is_checked() {
            return self.real.wait_force();
        }
        once::wait(calls::here(), self.word.variable(), false);
    }
}

/// As [`std::sync::OnceLock`]. A check refuses a static one, unless it is full before.
pub struct OnceLock<T> {
    /// Orders the uses in a check, unless the lock was full before any.
    once: Once,
    real: std::sync::OnceLock<T>,
}

impl<T> OnceLock<T> {
    /// An empty one.
    #[track_caller]
    pub const fn new() -> Self {
        Self { once: Once::new(), real: std::sync::OnceLock::new() }
    }

    #[track_caller]
    fn is_checked(&self) -> bool {
        let was_full = || !self.once.word.0.has_been_checked() && self.real.get().is_some();
        let is_checked = self.once.is_checked() && !was_full();
        if is_checked {
            super::refuse_carried_over(&self.once.word.0, size_of_val(&self.real));
        }
        is_checked
    }

    /// The value, if it is set.
    #[track_caller]
    pub fn get(&self) -> Option<&T> {
        if self.is_checked() && !self.once.is_completed() { None } else { self.real.get() }
    }

    /// The value, which `make` gives if it is not set.
    #[track_caller]
    pub fn get_or_init<F: FnOnce() -> T>(&self, make: F) -> &T {
        if !self.is_checked() {
            return self.real.get_or_init(|| {
                self.once.word.0.note_change_outside();
                make()
            });
        }
        self.once.call_once_force(|_| {
            if self.real.set(make()).is_err() {
                calls::refuse("a OnceLock was set outside the check; make it inside the closure");
            }
        });
        self.real.get().expect("the value is set")
    }

    /// Sets the value, or gives it back if one is set.
    #[track_caller]
    pub fn set(&self, value: T) -> Result<(), T> {
        let mut value = Some(value);
        self.get_or_init(|| value.take().expect("it is taken once"));
        value.map_or(Ok(()), Err)
    }

    /// Waits for the value.
    #[track_caller]
    pub fn wait(&self) -> &T {
        if self.is_checked() {
            self.once.wait_force();
        }
        self.real.wait()
    }

    /// The value, which nobody else can reach.
    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.real.get_mut()
    }

    /// Takes the value, and leaves the lock empty.
    #[track_caller]
    pub fn take(&mut self) -> Option<T> {
        std::mem::take(self).into_inner()
    }

    /// The value, if it is set.
    pub fn into_inner(self) -> Option<T> {
        self.real.into_inner()
    }
}

impl<T> Default for OnceLock<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl<T> From<T> for OnceLock<T> {
    fn from(value: T) -> Self {
        Self { once: Once::new(), real: value.into() }
    }
}

impl<T: Clone> Clone for OnceLock<T> {
    fn clone(&self) -> Self {
        self.get().cloned().map_or_else(Self::new, Self::from)
    }
}

impl<T: PartialEq> PartialEq for OnceLock<T> {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<T: Eq> Eq for OnceLock<T> {}

impl<T: fmt::Debug> fmt::Debug for OnceLock<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show("OnceLock", self.get(), f)
    }
}

/// As [`std::sync::LazyLock`]. A check refuses a static one, unless it is full before.
pub struct LazyLock<T, F = fn() -> T> {
    value: OnceLock<T>,
    make: std::sync::Mutex<Option<F>>,
}

impl<T, F: FnOnce() -> T> LazyLock<T, F> {
    /// A value that `make` gives at its first use.
    #[track_caller]
    pub const fn new(make: F) -> Self {
        Self { value: OnceLock::new(), make: std::sync::Mutex::new(Some(make)) }
    }

    /// The value.
    #[track_caller]
    pub fn force(this: &Self) -> &T {
        this.value.get_or_init(|| {
            let make = unpoisoned(this.make.lock()).take();
            make.expect("LazyLock instance has previously been poisoned")()
        })
    }

    /// The value, which nobody else can reach.
    #[track_caller]
    pub fn force_mut(this: &mut Self) -> &mut T {
        Self::force(this);
        this.value.get_mut().expect("it has just been made")
    }

    /// The value if it has been made, which nobody else can reach.
    pub fn get_mut(this: &mut Self) -> Option<&mut T> {
        this.value.get_mut()
    }

    /// The value, if it has been made.
    #[track_caller]
    pub fn get(this: &Self) -> Option<&T> {
        this.value.get()
    }
}

impl<T, F: FnOnce() -> T> Deref for LazyLock<T, F> {
    type Target = T;

    #[track_caller]
    fn deref(&self) -> &T {
        Self::force(self)
    }
}

impl<T, F: FnOnce() -> T> DerefMut for LazyLock<T, F> {
    #[track_caller]
    fn deref_mut(&mut self) -> &mut T {
        Self::force_mut(self)
    }
}

impl<T: Default> Default for LazyLock<T> {
    fn default() -> Self {
        Self::new(T::default)
    }
}

impl<T: fmt::Debug, F> fmt::Debug for LazyLock<T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show("LazyLock", self.value.get(), f)
    }
}

fn show(name: &str, value: Option<&impl fmt::Debug>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match value {
        Some(value) => f.debug_tuple(name).field(value).finish(),
        None => f.debug_tuple(name).field(&format_args!("<uninit>")).finish(),
    }
}
