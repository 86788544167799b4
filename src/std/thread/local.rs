//! Thread-locals. The threads of a check share one real thread, so std's would be shared too.

use crate::runtime::native::calls;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::{fmt, ptr};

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
#[derive(Debug)]
pub struct LocalKey<T: 'static> {
    real: &'static std::thread::LocalKey<T>,
    make: fn() -> T,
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
    /// `None` once it is dropped.
    value: Option<Rc<dyn Any>>,
}

/// Runs the destructors of the running thread's locals, the newest first.
pub(crate) fn drop_locals() {
    let Some(locals) = calls::existing_thread_data::<Locals>() else { return };
    let take_newest = || locals.0.borrow_mut().iter_mut().rev().find_map(|it| it.value.take());
    while let Some(value) = take_newest() {
        drop(value);
    }
}

impl<T: 'static> LocalKey<T> {
    #[doc(hidden)]
    pub const fn new(real: &'static std::thread::LocalKey<T>, make: fn() -> T) -> Self {
        Self { real, make }
    }

    /// Lends this thread's value.
    #[track_caller]
    pub fn with<F: FnOnce(&T) -> R, R>(&'static self, code: F) -> R {
        self.try_with(code).expect("cannot access a thread-local during or after its destruction")
    }

    /// Lends this thread's value, unless it has been dropped.
    pub fn try_with<F: FnOnce(&T) -> R, R>(&'static self, code: F) -> Result<R, AccessError> {
        if !calls::is_checking() {
            return self.real.try_with(code).map_err(|_| AccessError);
        }
        let key = ptr::from_ref(self).addr();
        let locals = calls::thread_data::<Locals>();
        let known = locals.0.borrow().iter().find(|it| it.key == key).map(|it| it.value.clone());
        let value = known.unwrap_or_else(|| {
            let value: Rc<dyn Any> = Rc::new((self.make)());
            locals.0.borrow_mut().push(Local { key, value: Some(value.clone()) });
            Some(value)
        });
        Ok(code(value.ok_or(AccessError)?.downcast_ref().expect("a key has one type")))
    }
}

impl<T: 'static> LocalKey<Cell<T>> {
    /// Sets the value.
    pub fn set(&'static self, value: T) {
        self.with(|cell| cell.set(value));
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
        self.replace(value);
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
