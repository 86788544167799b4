//! Plain memory whose accesses are checked for data races.

use riffle_check::std::compat::requests_made;
use std::cmp::Ordering;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

/// What a cell's pointers share with it, since they borrow nothing.
#[derive(Debug)]
struct Watch {
    /// Never dropped, since that would be a write, and loom's tests share cells by std's `Arc`.
    accesses: ManuallyDrop<riffle_check::std::cell::UnsafeCell<()>>,
    /// How many readers there are, or -1 for a writer.
    loans: AtomicIsize,
}

// SAFETY: the cell in it holds no data.
unsafe impl Sync for Watch {}

impl std::panic::RefUnwindSafe for Watch {}

impl Watch {
    #[track_caller]
    fn access(&self, writes: bool) {
        if writes { self.accesses.with_mut(|_| ()) } else { self.accesses.with(|_| ()) }
    }
}

/// An access that lasts. Both of its ends are checked, so anything in between is too.
#[derive(Debug)]
struct Loan {
    watch: Arc<Watch>,
    writes: bool,
    /// A pointer's end is announced when it is dropped, and a closure's by its caller.
    is_open: bool,
}

impl Loan {
    #[track_caller]
    fn begin(watch: &Arc<Watch>, writes: bool) -> Self {
        watch.access(writes);
        let loans = watch.loans.load(Relaxed);
        if !crate::thread::panicking() {
            assert!(loans >= 0, "currently writing to cell");
            assert!(loans == 0 || !writes, "currently reading from cell");
        }
        watch.loans.fetch_add(if writes { -1 } else { 1 }, Relaxed);
        Self { watch: watch.clone(), writes, is_open: true }
    }

    #[track_caller]
    fn during<R>(mut self, code: impl FnOnce() -> R) -> R {
        self.is_open = false;
        let requests_before = requests_made();
        let result = code();
        if requests_made() != requests_before {
            self.watch.access(self.writes);
        }
        result
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.watch.loans.fetch_sub(if self.writes { -1 } else { 1 }, Relaxed);
        if self.is_open {
            self.watch.access(self.writes);
        }
    }
}

/// An [`std::cell::UnsafeCell`] that is told of each access. Making it counts as a write.
#[derive(Debug)]
pub struct UnsafeCell<T: ?Sized> {
    watch: Arc<Watch>,
    value: std::cell::UnsafeCell<T>,
}

impl<T> UnsafeCell<T> {
    /// A cell that holds `value`.
    #[track_caller]
    pub fn new(value: T) -> Self {
        let accesses = ManuallyDrop::new(riffle_check::std::cell::UnsafeCell::new(()));
        let watch = Arc::new(Watch { accesses, loans: AtomicIsize::new(0) });
        watch.access(true);
        Self { watch, value: value.into() }
    }

    /// The value.
    pub fn into_inner(self) -> T {
        self.value.into_inner()
    }
}

impl<T: ?Sized> UnsafeCell<T> {
    /// Reads the value through a pointer.
    #[track_caller]
    pub fn with<F: FnOnce(*const T) -> R, R>(&self, read: F) -> R {
        Loan::begin(&self.watch, false).during(|| read(self.value.get()))
    }

    /// Writes the value through a pointer.
    #[track_caller]
    pub fn with_mut<F: FnOnce(*mut T) -> R, R>(&self, write: F) -> R {
        Loan::begin(&self.watch, true).during(|| write(self.value.get()))
    }

    /// A pointer that counts as reading until it is dropped.
    #[track_caller]
    pub fn get(&self) -> ConstPtr<T> {
        ConstPtr { _loan: Loan::begin(&self.watch, false), pointer: self.value.get() }
    }

    /// A pointer that counts as writing until it is dropped.
    #[track_caller]
    pub fn get_mut(&self) -> MutPtr<T> {
        MutPtr { _loan: Loan::begin(&self.watch, true), pointer: self.value.get() }
    }
}

/// From [`UnsafeCell::get`].
#[derive(Debug)]
pub struct ConstPtr<T: ?Sized> {
    _loan: Loan,
    pointer: *const T,
}

impl<T: ?Sized> ConstPtr<T> {
    /// The value.
    ///
    /// # Safety
    /// The cell must be alive and unmoved, and nobody may be writing to it.
    pub unsafe fn deref(&self) -> &T {
        // SAFETY: the caller has promised it.
        unsafe { &*self.pointer }
    }

    /// Lends the raw pointer.
    pub fn with<F: FnOnce(*const T) -> R, R>(&self, read: F) -> R {
        read(self.pointer)
    }
}

/// From [`UnsafeCell::get_mut`].
#[derive(Debug)]
pub struct MutPtr<T: ?Sized> {
    _loan: Loan,
    pointer: *mut T,
}

impl<T: ?Sized> MutPtr<T> {
    /// The value.
    ///
    /// # Safety
    /// The cell must be alive and unmoved, and there may be no other reference to its value.
    #[allow(clippy::mut_from_ref)]
    pub unsafe fn deref(&self) -> &mut T {
        // SAFETY: the caller has promised it.
        unsafe { &mut *self.pointer }
    }

    /// Lends the raw pointer.
    pub fn with<F: FnOnce(*mut T) -> R, R>(&self, write: F) -> R {
        write(self.pointer)
    }
}

/// An [`std::cell::Cell`] that is checked for data races.
pub struct Cell<T>(UnsafeCell<std::cell::Cell<T>>);

impl<T> std::fmt::Debug for Cell<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Cell").finish_non_exhaustive()
    }
}

impl<T> Cell<T> {
    /// A cell that holds `value`.
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self(UnsafeCell::new(value.into()))
    }

    #[track_caller]
    fn access(&self, writes: bool) -> &std::cell::Cell<T> {
        self.0.watch.access(writes);
        // SAFETY: no `&mut` to the inner cell is ever made.
        unsafe { &*self.0.value.get() }
    }

    /// Sets the value.
    #[track_caller]
    pub fn set(&self, value: T) {
        self.access(true).set(value);
    }

    /// Exchanges the values of two cells.
    #[track_caller]
    pub fn swap(&self, other: &Self) {
        self.access(true).swap(other.access(true));
    }

    /// Sets the value, and gives the old one.
    #[track_caller]
    pub fn replace(&self, value: T) -> T {
        self.access(true).replace(value)
    }

    /// A copy of the value.
    #[track_caller]
    pub fn get(&self) -> T
    where
        T: Copy,
    {
        self.access(false).get()
    }

    /// Takes the value, and leaves the default.
    #[track_caller]
    pub fn take(&self) -> T
    where
        T: Default,
    {
        self.access(true).take()
    }

    /// The value.
    pub fn into_inner(self) -> T {
        self.0.into_inner().into_inner()
    }
}

macro_rules! constructors {
    ($($cell:ident),*) => {$(
        impl<T: Default> Default for $cell<T> {
            #[track_caller]
            fn default() -> Self {
                Self::new(T::default())
            }
        }

        impl<T> From<T> for $cell<T> {
            #[track_caller]
            fn from(value: T) -> Self {
                Self::new(value)
            }
        }
    )*};
}

constructors!(UnsafeCell, Cell);

impl<T: Copy> Clone for Cell<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        Self::new(self.get())
    }
}

impl<T: Copy + PartialEq> PartialEq for Cell<T> {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<T: Copy + Eq> Eq for Cell<T> {}

impl<T: Copy + PartialOrd> PartialOrd for Cell<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.get().partial_cmp(&other.get())
    }
}

impl<T: Copy + Ord> Ord for Cell<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.get().cmp(&other.get())
    }
}
