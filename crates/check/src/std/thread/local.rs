//! Thread-locals. The threads of a check share one real thread, so std's would be shared too.

use super::checked::CheckedThread;
use crate::native::{ThreadId, calls};
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::{fmt, ptr};

const DESTROYED: &str = "cannot access a thread-local during or after its destruction";

/// As [`std::thread_local!`].
#[doc(hidden)]
#[macro_export]
macro_rules! __riffle_thread_local {
    () => {};
    ($(#[$attr:meta])* $vis:vis static $name:ident: $type:ty = const $init:block $(; $($rest:tt)*)?) => {
        $crate::std::thread_local!($(#[$attr])* $vis static $name: $type = $init $(; $($rest)*)?);
    };
    ($(#[$attr:meta])* $vis:vis static $name:ident: $type:ty = $init:expr $(; $($rest:tt)*)?) => {
        $(#[$attr])*
        $vis static $name: $crate::std::thread::LocalKey<$type> = {
            fn __init() -> $type {
                $init
            }
            ::std::thread_local!(static __REAL: $type = __init());
            $crate::std::thread::LocalKey::new(&__REAL, __init)
        };
        $($crate::std::thread_local!($($rest)*);)?
    };
}

/// As [`std::thread::LocalKey`].
pub struct LocalKey<T: 'static> {
    real: &'static std::thread::LocalKey<T>,
    make: fn() -> T,
}

impl<T> fmt::Debug for LocalKey<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}

/// The thread-local has been dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AccessError;

impl fmt::Display for AccessError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("already destroyed")
    }
}

impl std::error::Error for AccessError {}

#[derive(Default)]
struct Locals(RefCell<Vec<Local>>);

struct Local {
    key: usize,
    needs_drop: bool,
    /// `None` once it is dropped.
    value: Option<Rc<dyn Any>>,
}

/// Runs the destructors of the running thread's locals, the newest first.
pub(crate) fn drop_locals() {
    let Some(locals) = calls::existing_thread_data::<Locals>() else { return };
    let take_newest = || {
        locals
            .0
            .borrow_mut()
            .iter_mut()
            .rev()
            .filter(|it| it.needs_drop)
            .find_map(|it| it.value.take())
    };
    while let Some(value) = take_newest() {
        calls::without_unwinding(|| drop(value));
    }
}

/// Like [`drop_locals`], for a scoped thread. std's scope does not wait for these destructors, so
/// they get a thread of their own, which passes for this one. Gives that thread.
pub(super) fn drop_locals_apart() -> Option<ThreadId> {
    let locals = calls::existing_thread_data::<Locals>()?;
    if calls::is_ending() || !locals.0.borrow().iter().any(|it| it.needs_drop) {
        drop_locals();
        return None;
    }
    let owner = CheckedThread::running();
    let name = owner.name.clone().unwrap_or_else(|| format!("thread {}", owner.number));
    let body = move || {
        owner.impersonate();
        calls::thread_data::<Locals>().0.swap(&locals.0);
        drop_locals();
    };
    Some(calls::spawn(Some(format!("{name}'s thread-locals")), None, Box::new(body)))
}

impl<T: 'static> LocalKey<T> {
    #[doc(hidden)]
    pub const fn new(real: &'static std::thread::LocalKey<T>, make: fn() -> T) -> Self {
        Self { real, make }
    }

    /// Lends this thread's value.
    #[track_caller]
    pub fn with<F: FnOnce(&T) -> R, R>(&'static self, code: F) -> R {
        self.try_with(code).expect(DESTROYED)
    }

    /// Lends this thread's value, unless it has been dropped.
    pub fn try_with<F: FnOnce(&T) -> R, R>(&'static self, code: F) -> Result<R, AccessError> {
        if !calls::is_checking() {
            return self.real.try_with(code).map_err(|_| AccessError);
        }
        self.with_checked(self.make, code)
    }

    fn with_checked<R>(
        &'static self,
        make: impl FnOnce() -> T,
        code: impl FnOnce(&T) -> R,
    ) -> Result<R, AccessError> {
        let key = ptr::from_ref(self).addr();
        let locals = calls::thread_data::<Locals>();
        let known = locals.0.borrow().iter().find(|it| it.key == key).map(|it| it.value.clone());
        let value = known.unwrap_or_else(|| {
            let value: Rc<dyn Any> = Rc::new(make());
            let needs_drop = std::mem::needs_drop::<T>();
            locals.0.borrow_mut().push(Local { key, needs_drop, value: Some(value.clone()) });
            Some(value)
        });
        Ok(code(value.ok_or(AccessError)?.downcast_ref().expect("a key has one type")))
    }

    /// Starts the value as `new` if it is not made yet, and else has `replace` put that in.
    fn set_checked(&'static self, new: T, replace: impl FnOnce(&T, T)) {
        let new = Cell::new(Some(new));
        let make = || new.take().expect("it is taken once");
        self.with_checked(make, |old| new.take().map(|new| replace(old, new))).expect(DESTROYED);
    }
}

impl<T: 'static> LocalKey<Cell<T>> {
    /// Sets the value.
    pub fn set(&'static self, value: T) {
        if !calls::is_checking() {
            return self.real.set(value);
        }
        self.set_checked(Cell::new(value), |old, new| old.swap(&new));
    }

    /// A copy of the value.
    pub fn get(&'static self) -> T
    where
        T: Copy,
    {
        self.with(Cell::get)
    }

    /// Takes the value, and leaves the default.
    pub fn take(&'static self) -> T
    where
        T: Default,
    {
        self.with(Cell::take)
    }

    /// Sets the value, and gives the old one.
    pub fn replace(&'static self, value: T) -> T {
        self.with(|cell| cell.replace(value))
    }
}

impl<T: 'static> LocalKey<RefCell<T>> {
    /// Lends the value.
    pub fn with_borrow<F: FnOnce(&T) -> R, R>(&'static self, code: F) -> R {
        self.with(|cell| code(&cell.borrow()))
    }

    /// Lends the value for a change.
    pub fn with_borrow_mut<F: FnOnce(&mut T) -> R, R>(&'static self, code: F) -> R {
        self.with(|cell| code(&mut cell.borrow_mut()))
    }

    /// Sets the value.
    pub fn set(&'static self, value: T) {
        if !calls::is_checking() {
            return self.real.set(value);
        }
        self.set_checked(RefCell::new(value), |old, new| old.swap(&new));
    }

    /// Takes the value, and leaves the default.
    pub fn take(&'static self) -> T
    where
        T: Default,
    {
        self.with(RefCell::take)
    }

    /// Sets the value, and gives the old one.
    pub fn replace(&'static self, value: T) -> T {
        self.with(|cell| cell.replace(value))
    }
}
