//! Atomics, as in [`std::sync::atomic`].

use crate::native::{Deviation, Identity, Kind, Outcome, Pointee, Read, Seen, Wording, calls};
use crate::primitives::Caller;
use riffle_base::phrase::phrase;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::{fmt, ptr};

pub use std::sync::atomic::{Ordering, compiler_fence};

const LOAD: &Wording = &Wording {
    name: "load",
    tell: |seen| Some(phrase!("reads {atomic}: {value}", atomic = seen.object, value = seen.found)),
};
const STORE: &Wording = &Wording {
    name: "store",
    tell: |seen| {
        Some(phrase!("sets {atomic} to {value}", atomic = seen.object, value = seen.written?))
    },
};
const UPDATE: &Wording = &Wording {
    name: "update",
    tell: |Seen { object: atomic, found: value, written, .. }| {
        Some(match written {
            Some(new) => phrase!("changes {atomic} from {value} to {new}", atomic, value, new),
            None => phrase!("fails to change {atomic}, which is {value}", atomic, value),
        })
    },
};

/// A fence, as [`std::sync::atomic::fence`].
#[track_caller]
pub fn fence(order: Ordering) {
    // This also has std's panic for a relaxed fence.
    std::sync::atomic::fence(order);
    if calls::is_checking() {
        calls::fence(order);
    }
}

/// What an atomic held before an execution wrote to it through `&mut`. The next one starts from that.
struct Original {
    /// 0 if none has.
    execution: u64,
    value: u64,
}

impl Original {
    const UNCHANGED: Self = Self { execution: 0, value: 0 };

    #[inline]
    fn or(&self, present: u64) -> u64 {
        if self.execution == 0 || self.execution == calls::current_execution() {
            present
        } else {
            self.value
        }
    }

    fn keep(&mut self, initial: u64) {
        let execution = calls::current_execution();
        if self.execution != execution {
            *self = Self { execution, value: initial };
        }
    }
}

/// The strongest ordering that a failure may have.
fn for_failure(order: Ordering) -> Ordering {
    match order {
        Release => Relaxed,
        AcqRel => Acquire,
        other => other,
    }
}

macro_rules! atomic {
    ($new:ident, $name:ident $(<$target:ident>)?, $value:ty, $from_word:expr) => {
        #[doc = concat!("As [`std::sync::atomic::", stringify!($name), "`].")]
        pub struct $name $(<$target>)? {
            /// A check writes it only through `&mut`, so there it is the initial value.
            real: std::sync::atomic::$name $(<$target>)?,
            identity: Identity,
            original: Original,
        }

        // A pointer is only ever turned into a number here.
        #[allow(clippy::not_unsafe_ptr_arg_deref)]
        impl $(<$target>)? $name $(<$target>)? {
            $new!($value);

            #[inline]
            #[track_caller]
            const fn holding(value: $value) -> Self {
                let real = std::sync::atomic::$name::new(value);
                Self { real, identity: Identity::new(Kind::Atomic), original: Original::UNCHANGED }
            }

            #[inline]
            fn initial(&self) -> u64 {
                self.original.or(self.real.load(Relaxed) as u64)
            }

            // A return after a switch of stacks is mispredicted, so each frame above the switch costs.
            // In a debug build, inlining would only swell the frames that loops are compared by.
            #[cfg_attr(debug_assertions, inline)]
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn read(&self, read: Read, wording: &'static Wording) -> $value {
                let found = calls::read(&self.identity, self.initial(), read, wording);
                $(note_pointee::<$target>(found);)?
                $from_word(found)
            }

            /// A plain access, which races with atomic ones.
            #[inline]
            #[track_caller]
            fn access(&self, writes: bool) -> $value {
                if !calls::is_checking() {
                    return self.real.load(Relaxed);
                }
                calls::access(&self.identity, writes);
                self.read(Read::load(Relaxed), Wording::SILENT)
            }

            /// The value, which nobody else can reach.
            #[inline]
            #[track_caller]
            pub fn get_mut(&mut self) -> &mut $value {
                if calls::is_checking() {
                    let value = self.access(true);
                    let initial = self.initial();
                    self.original.keep(initial);
                    *self.real.get_mut() = value;
                    self.identity.renew();
                    calls::initialise(&self.identity);
                } else {
                    self.original = Original::UNCHANGED;
                }
                self.real.get_mut()
            }

            /// loom's name for `get_mut`.
            #[doc(hidden)]
            #[inline]
            #[track_caller]
            pub fn with_mut<R>(&mut self, code: impl FnOnce(&mut $value) -> R) -> R {
                code(self.get_mut())
            }

            /// loom's plain read. It is `unsafe` only to match loom.
            #[doc(hidden)]
            #[inline]
            #[track_caller]
            pub unsafe fn unsync_load(&self) -> $value {
                self.access(false)
            }

            /// The value.
            #[inline]
            #[track_caller]
            pub fn into_inner(self) -> $value {
                self.access(true)
            }

            /// The address of the value. A check refuses it, since it keeps the value elsewhere.
            #[inline]
            #[track_caller]
            pub fn as_ptr(&self) -> *mut $value {
                if calls::is_checking() {
                    calls::refuse("a check cannot follow the pointer from an atomic's `as_ptr`");
                }
                self.real.as_ptr()
            }

            /// Reads the value.
            #[cfg_attr(debug_assertions, inline)]
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            pub fn load(&self, order: Ordering) -> $value {
                let real = self.real.load(order);
                let is_checked = calls::is_checking_use(&self.identity);
                if is_checked { self.read(Read::load(order), LOAD) } else { real }
            }

            /// Writes the value.
            #[cfg_attr(debug_assertions, inline)]
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            pub fn store(&self, value: $value, order: Ordering) {
                if !calls::is_checking_change(&self.identity) {
                    return self.real.store(value, order);
                }
                assert!(!matches!(order, Acquire | AcqRel), "a store cannot be {order:?}");
                calls::store(&self.identity, self.initial(), value as u64, order, STORE);
            }

            updates!($value, $from_word, swap: $value = |_, new| new);

            /// Writes `new` if the value is `current`.
            #[inline]
            #[track_caller]
            pub fn compare_exchange(
                &self,
                current: $value,
                new: $value,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$value, $value> {
                if !calls::is_checking_change(&self.identity) {
                    return self.real.compare_exchange(current, new, success, failure);
                }
                assert!(failure == for_failure(failure), "a failure cannot be {failure:?}");
                let rule = |found, [current, new]: [u64; 2]| {
                    if found == current { Outcome::Write(new) } else { Outcome::Keep }
                };
                let operands = [current as u64, new as u64];
                let found = self.read(Read::new(rule, operands, success, failure).never_waiting(), UPDATE);
                if found == current { Ok(found) } else { Err(found) }
            }

            /// Like `compare_exchange`, but may fail although the value is `current`.
            #[inline]
            #[track_caller]
            pub fn compare_exchange_weak(
                &self,
                current: $value,
                new: $value,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$value, $value> {
                if calls::is_checking() && calls::here().deviates(Deviation::WeakFailure, Wording::SILENT) {
                    return Err(self.load(failure));
                }
                self.compare_exchange(current, new, success, failure)
            }

            /// Writes `new` if the value is `current`, and gives the value found.
            #[deprecated = "use `compare_exchange`"]
            #[inline]
            #[track_caller]
            pub fn compare_and_swap(&self, current: $value, new: $value, order: Ordering) -> $value {
                let result = self.compare_exchange(current, new, order, for_failure(order));
                result.unwrap_or_else(|found| found)
            }

            /// Writes what `change` makes of the value, unless that is `None`.
            #[inline]
            #[track_caller]
            pub fn try_update(
                &self,
                success: Ordering,
                failure: Ordering,
                mut change: impl FnMut($value) -> Option<$value>,
            ) -> Result<$value, $value> {
                let mut current = self.load(failure);
                while let Some(new) = change(current) {
                    match self.compare_exchange_weak(current, new, success, failure) {
                        Ok(found) => return Ok(found),
                        Err(found) => current = found,
                    }
                }
                Err(current)
            }

            /// The older name of `try_update`.
            #[inline]
            #[track_caller]
            pub fn fetch_update<F: FnMut($value) -> Option<$value>>(
                &self,
                success: Ordering,
                failure: Ordering,
                change: F,
            ) -> Result<$value, $value> {
                self.try_update(success, failure, change)
            }

            /// Writes what `change` makes of the value, and gives the old one.
            #[inline]
            #[track_caller]
            pub fn update(
                &self,
                success: Ordering,
                failure: Ordering,
                mut change: impl FnMut($value) -> $value,
            ) -> $value {
                let result = self.try_update(success, failure, |value| Some(change(value)));
                result.unwrap_or_else(|found| found)
            }
        }

        impl $(<$target>)? Default for $name $(<$target>)? {
            #[inline]
            #[track_caller]
            fn default() -> Self {
                Self::new($from_word(0))
            }
        }

        impl $(<$target>)? From<$value> for $name $(<$target>)? {
            #[inline]
            #[track_caller]
            fn from(value: $value) -> Self {
                Self::new(value)
            }
        }

        impl $(<$target>)? fmt::Debug for $name $(<$target>)? {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.load(Relaxed), f)
            }
        }
    };
}

/// Methods that always write. Each `$combine` takes the value found and the operand.
macro_rules! updates {
    ($value:ty, $from_word:expr, $($method:ident: $operand:ty = $combine:expr),*) => {$(
        /// As std's method of this name. It gives the old value.
        #[inline]
        #[track_caller]
        pub fn $method(&self, operand: $operand, order: Ordering) -> $value {
            if !calls::is_checking_change(&self.identity) {
                return self.real.$method(operand, order);
            }
            let rule = |found: u64, [operand, _]: [u64; 2]| {
                let combine: fn($value, $value) -> $value = $combine;
                Outcome::Write(combine($from_word(found), $from_word(operand)) as u64)
            };
            self.read(Read::new(rule, [operand as u64, 0], order, Relaxed).never_waiting(), UPDATE)
        }
    )*};
}

macro_rules! bitwise {
    ($value:ty, $from_word:expr) => {
        updates!($value, $from_word,
            fetch_and: $value = |old, operand| old & operand,
            fetch_nand: $value = |old, operand| !(old & operand),
            fetch_or: $value = |old, operand| old | operand,
            fetch_xor: $value = |old, operand| old ^ operand
        );
    };
}

macro_rules! integers {
    ($new:ident, $($name:ident: $value:ty),*) => {$(
        atomic!($new, $name, $value, |word: u64| word as $value);

        impl $name {
            bitwise!($value, |word: u64| word as $value);
            updates!($value, |word: u64| word as $value,
                fetch_add: $value = <$value>::wrapping_add,
                fetch_sub: $value = <$value>::wrapping_sub,
                fetch_max: $value = Ord::max,
                fetch_min: $value = Ord::min
            );
        }
    )*};
}

fn pointer<T>(word: u64) -> *mut T {
    ptr::with_exposed_provenance_mut(word as usize)
}

/// Tells the check that the thread has read this pointer, whose low bits may be a tag.
fn note_pointee<T>(word: u64) {
    let start = word - word % align_of::<T>() as u64;
    if start != 0 && size_of::<T>() >= size_of::<Identity>() {
        calls::note_pointee(Pointee { start, bytes: size_of::<T>() as u64 });
    }
}

/// Every atomic type. `$new` writes the constructor.
macro_rules! atomics {
    ($new:ident) => {
        integers!($new, AtomicU8: u8, AtomicU16: u16, AtomicU32: u32, AtomicU64: u64, AtomicUsize: usize);
        integers!($new, AtomicI8: i8, AtomicI16: i16, AtomicI32: i32, AtomicI64: i64, AtomicIsize: isize);
        atomic!($new, AtomicBool, bool, |word: u64| word != 0);
        atomic!($new, AtomicPtr<T>, *mut T, pointer::<T>);

        impl AtomicBool {
            bitwise!(bool, |word: u64| word != 0);

            /// Negates the value, and gives the old one.
            #[inline]
            #[track_caller]
            pub fn fetch_not(&self, order: Ordering) -> bool {
                self.fetch_xor(true, order)
            }
        }

        impl<T> fmt::Pointer for AtomicPtr<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Pointer::fmt(&self.load(Relaxed), f)
            }
        }

        impl<T> AtomicPtr<T> {
            updates!(*mut T, pointer::<T>,
                fetch_byte_add: usize = |old, bytes| old.wrapping_byte_add(bytes.addr()),
                fetch_byte_sub: usize = |old, bytes| old.wrapping_byte_sub(bytes.addr()),
                fetch_ptr_add: usize = |old, count| old.wrapping_add(count.addr()),
                fetch_ptr_sub: usize = |old, count| old.wrapping_sub(count.addr()),
                fetch_and: usize = |old, mask| old.with_addr(old.addr() & mask.addr()),
                fetch_or: usize = |old, mask| old.with_addr(old.addr() | mask.addr()),
                fetch_xor: usize = |old, mask| old.with_addr(old.addr() ^ mask.addr())
            );
        }
    };
}

macro_rules! constant_new {
    ($value:ty) => {
        /// An atomic that holds `value`.
        #[inline]
        #[track_caller]
        pub const fn new(value: $value) -> Self {
            Self::holding(value)
        }
    };
}

atomics!(constant_new);

/// loom's atomics, whose `new` is not `const` and so can count as a write.
#[doc(hidden)]
pub mod written_when_made {
    use super::*;

    macro_rules! checked_new {
        ($value:ty) => {
            /// An atomic that holds `value`.
            #[inline]
            #[track_caller]
            pub fn new(value: $value) -> Self {
                let atomic = Self::holding(value);
                if calls::is_checking() {
                    calls::initialise(&atomic.identity);
                }
                atomic
            }
        };
    }

    atomics!(checked_new);
}
