//! Statics that each execution makes afresh.

use std::marker::PhantomData;
use std::{fmt, ptr};

pub use crate::thread::{AccessError, panicking, yield_now};

/// What [`lazy_static!`](crate::lazy_static!) declares.
pub struct Lazy<T> {
    #[doc(hidden)]
    pub init: fn() -> T,
    #[doc(hidden)]
    pub _p: PhantomData<fn(T)>,
}

impl<T: 'static> Lazy<T> {
    /// This execution's value. It is dropped once all threads have ended, so as in loom the
    /// reference must not be kept for longer.
    #[track_caller]
    pub fn get(&'static self) -> &'static T {
        // SAFETY: loom's signature promises more than loom or we can keep, as the doc above says.
        unsafe { riffle_check::std::compat::fresh_static(ptr::from_ref(self).addr(), self.init) }
    }
}

impl<T> fmt::Debug for Lazy<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lazy").finish_non_exhaustive()
    }
}

/// Declares statics that each execution makes at their first use.
#[macro_export]
macro_rules! lazy_static {
    ($($(#[$attr:meta])* $vis:vis static ref $name:ident: $type:ty = $init:expr;)*) => {$(
        $(#[$attr])*
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        $vis struct $name;

        impl ::core::ops::Deref for $name {
            type Target = $type;

            fn deref(&self) -> &$type {
                static __LAZY: $crate::lazy_static::Lazy<$type> =
                    $crate::lazy_static::Lazy { init: || $init, _p: ::core::marker::PhantomData };
                __LAZY.get()
            }
        }
    )*};
}
