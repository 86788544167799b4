use crate::runtime::*;
use std::cell::UnsafeCell;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::{RefUnwindSafe, UnwindSafe};

const COMPLETE: u32 = 2;
const POISONED: u32 = 3;
const WAS_POISONED: &str = "Once instance has previously been poisoned";

pub struct Once(Word);

#[allow(clippy::declare_interior_mutable_const)]
pub const ONCE_INIT: Once = Once::new();

#[derive(Debug)]
pub struct OnceState {
    poisoned: bool,
}

impl OnceState {
    pub fn is_poisoned(&self) -> bool {
        self.poisoned
    }
}

/// Ends a call, even one that unwinds.
struct Call<'a>(&'a Word, u32);

impl Drop for Call<'_> {
    fn drop(&mut self) {
        riffle_end_once(self.0, self.1);
    }
}

impl Once {
    pub const fn new() -> Self {
        Self(Word::new(0))
    }

    #[track_caller]
    pub fn call_once<F: FnOnce()>(&self, code: F) {
        self.call_once_force(|state| {
            assert!(!state.poisoned, "{WAS_POISONED}");
            code();
        });
    }

    pub fn call_once_force<F: FnOnce(&OnceState)>(&self, code: F) {
        let state = riffle_begin_once(&self.0);
        if state != COMPLETE {
            let mut call = Call(&self.0, POISONED);
            code(&OnceState { poisoned: state == POISONED });
            call.1 = COMPLETE;
        }
    }

    pub fn is_completed(&self) -> bool {
        riffle_is_complete(&self.0)
    }

    pub fn wait(&self) {
        assert!(riffle_await_once(&self.0, true) == COMPLETE, "{WAS_POISONED}");
    }

    pub fn wait_force(&self) {
        riffle_await_once(&self.0, false);
    }
}

impl fmt::Debug for Once {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Once").finish_non_exhaustive()
    }
}

#[repr(C)]
pub struct OnceLock<T> {
    once: Once,
    value: UnsafeCell<Option<T>>,
}

// SAFETY: one thread sets the value, all share it, and any may drop it.
unsafe impl<T: Send + Sync> Sync for OnceLock<T> {}
impl<T: RefUnwindSafe + UnwindSafe> RefUnwindSafe for OnceLock<T> {}

impl<T> OnceLock<T> {
    pub const fn new() -> Self {
        Self { once: Once::new(), value: UnsafeCell::new(None) }
    }

    /// Only for use once the `Once` is complete.
    fn value(&self) -> &T {
        // SAFETY: nothing writes it after that.
        unsafe { &*self.value.get() }.as_ref().expect("it is set")
    }

    pub fn get(&self) -> Option<&T> {
        self.once.is_completed().then(|| self.value())
    }

    pub fn get_or_init<F: FnOnce() -> T>(&self, make: F) -> &T {
        // SAFETY: one call runs at a time, and nothing reads the value before one is complete.
        self.once.call_once_force(|_| unsafe { *self.value.get() = Some(make()) });
        self.value()
    }

    pub fn set(&self, value: T) -> Result<(), T> {
        let mut value = Some(value);
        self.get_or_init(|| value.take().expect("it is taken once"));
        value.map_or(Ok(()), Err)
    }

    pub fn wait(&self) -> &T {
        self.once.wait_force();
        self.value()
    }

    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.value.get_mut().as_mut()
    }

    pub fn take(&mut self) -> Option<T> {
        *self.once.0.get_mut() = 0;
        self.value.get_mut().take()
    }

    pub fn into_inner(self) -> Option<T> {
        self.value.into_inner()
    }
}

impl<T> Default for OnceLock<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> From<T> for OnceLock<T> {
    fn from(value: T) -> Self {
        Self { once: Once(Word::new(COMPLETE)), value: UnsafeCell::new(Some(value)) }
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

fn show(f: &mut fmt::Formatter<'_>, name: &str, value: Option<impl fmt::Debug>) -> fmt::Result {
    match value {
        Some(value) => f.debug_tuple(name).field(&value).finish(),
        None => f.debug_tuple(name).field(&format_args!("<uninit>")).finish(),
    }
}

impl<T: fmt::Debug> fmt::Debug for OnceLock<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show(f, "OnceLock", self.get())
    }
}

#[repr(C)]
pub struct LazyLock<T, F = fn() -> T> {
    value: OnceLock<T>,
    make: UnsafeCell<Option<F>>,
}

// SAFETY: as for `OnceLock`, and one thread takes the function.
unsafe impl<T: Send + Sync, F: Send> Sync for LazyLock<T, F> {}
impl<T: RefUnwindSafe + UnwindSafe, F: UnwindSafe> RefUnwindSafe for LazyLock<T, F> {}

impl<T, F: FnOnce() -> T> LazyLock<T, F> {
    pub const fn new(make: F) -> Self {
        Self { value: OnceLock::new(), make: UnsafeCell::new(Some(make)) }
    }

    pub fn force(this: &Self) -> &T {
        // SAFETY: one call runs at a time.
        this.value.get_or_init(|| {
            unsafe { (*this.make.get()).take() }
                .expect("LazyLock instance has previously been poisoned")()
        })
    }

    pub fn force_mut(this: &mut Self) -> &mut T {
        Self::force(this);
        this.value.get_mut().expect("it has just been made")
    }
}

impl<T, F> LazyLock<T, F> {
    pub fn get(this: &Self) -> Option<&T> {
        this.value.get()
    }

    pub fn get_mut(this: &mut Self) -> Option<&mut T> {
        this.value.get_mut()
    }
}

impl<T, F: FnOnce() -> T> Deref for LazyLock<T, F> {
    type Target = T;

    fn deref(&self) -> &T {
        Self::force(self)
    }
}

impl<T, F: FnOnce() -> T> DerefMut for LazyLock<T, F> {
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
        show(f, "LazyLock", self.value.get())
    }
}
