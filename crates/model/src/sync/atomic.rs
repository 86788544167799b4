//! Atomic booleans and integers. The engines that store states take every ordering as `SeqCst`.

use crate::runtime::context::{self, Handle, Mode, Read};
use crate::runtime::{Action, ObjectKind, Op, Word, set_up, step};
use riffle_base::phrase::Phrase;
use std::fmt;
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::{self, Ordering};

/// Orders the atomic accesses around it, as [`std::sync::atomic::fence`] does.
///
/// # Panics
/// If `order` is `Relaxed`.
#[inline]
#[track_caller]
pub fn fence(order: Ordering) {
    // This is all of it outside a model. Inside one, it panics where std would.
    atomic::fence(order);
    if context::mode() == Mode::Running {
        step::perform(Op::Fence(order), Location::caller());
    }
}

struct Kind<A> {
    plain: A,
    /// `plain` is the one to use in the modes below this. So a call needs a single branch.
    plain_below: Mode,
    modelled: Option<Box<(Handle, Arc<Word>)>>,
}

impl<A> Kind<A> {
    #[track_caller]
    fn new(name: impl Into<String>, plain: A, bits: u64, show: fn(u64) -> String) -> Self {
        if set_up::makes_plain_primitives() {
            return Self { plain, plain_below: Mode::Running, modelled: None };
        }
        let word = Word::new(bits, show);
        let kind = ObjectKind::Atomic(word.clone());
        let handle = set_up::register(Phrase::Verbatim(name.into()), kind);
        Self { plain, plain_below: Mode::Outside, modelled: Some(Box::new((handle, word))) }
    }

    #[inline]
    fn plain(&self) -> Option<&A> {
        (context::mode() < self.plain_below).then_some(&self.plain)
    }

    #[cold]
    #[track_caller]
    fn perform(&self, action: Action, order: Ordering) -> u64 {
        let Some(modelled) = &self.modelled else { context::foreign_primitive() };
        let (handle, word) = &**modelled;
        let atomic = context::touch(*handle, Read::Object);
        if context::mode() == Mode::Inspecting && action != Action::Load {
            step::misuse("a check may only read");
        }
        // std panics on an ordering that makes no sense, and a proof must not overlook that.
        let probe = atomic::AtomicBool::new(false);
        match action {
            Action::Load => _ = probe.load(order),
            Action::Store(_) => probe.store(false, order),
            Action::CompareExchange { failure, .. } => _ = probe.load(failure),
            _ => {}
        }
        match step::perform(Op::Atomic { atomic, action, order }, Location::caller()) {
            Some(answer) => answer,
            None if context::is_aside() => action.apply(word.read()).1,
            None => word.apply(action),
        }
    }
}

macro_rules! read_modify_write {
    ($value:ty: $($method:ident $what:literal $action:expr;)*) => {$(
        #[doc = concat!($what, " Gives the old value.")]
        #[inline]
        #[track_caller]
        pub fn $method(&self, value: $value, order: Ordering) -> $value {
            match self.0.plain() {
                Some(atomic) => atomic.$method(value, order),
                None => Self::decode(self.0.perform($action(Self::encode(value)), order)),
            }
        }
    )*};
}

macro_rules! atomic {
    ($name:ident, $value:ty, $bits:expr, $from_word:expr) => {
        #[doc = concat!("A `", stringify!($value), "` that processes can share without a lock.")]
        pub struct $name(Kind<atomic::$name>);

        impl $name {
            fn encode(value: $value) -> u64 {
                (value as u64) << (64 - $bits)
            }

            fn decode(word: u64) -> $value {
                $from_word(word >> (64 - $bits))
            }

            /// An atomic that starts as `value`.
            #[track_caller]
            pub fn new(value: $value) -> Self {
                Self::named("", value)
            }

            /// An atomic that traces call `name`.
            #[track_caller]
            pub fn named(name: impl Into<String>, value: $value) -> Self {
                let show = |word| Self::decode(word).to_string();
                Self(Kind::new(name, atomic::$name::new(value), Self::encode(value), show))
            }

            /// Reads the value.
            #[inline]
            #[track_caller]
            pub fn load(&self, order: Ordering) -> $value {
                match self.0.plain() {
                    Some(atomic) => atomic.load(order),
                    None => Self::decode(self.0.perform(Action::Load, order)),
                }
            }

            /// Writes the value.
            #[inline]
            #[track_caller]
            pub fn store(&self, value: $value, order: Ordering) {
                match self.0.plain() {
                    Some(atomic) => atomic.store(value, order),
                    None => _ = self.0.perform(Action::Store(Self::encode(value)), order),
                }
            }

            /// Writes `new` if the value is `current`. Gives the old value, as `Ok` if it wrote.
            #[inline]
            #[track_caller]
            pub fn compare_exchange(
                &self,
                current: $value,
                new: $value,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$value, $value> {
                if let Some(atomic) = self.0.plain() {
                    return atomic.compare_exchange(current, new, success, failure);
                }
                let (expected, new) = (Self::encode(current), Self::encode(new));
                let action = Action::CompareExchange { expected, new, failure };
                let old = Self::decode(self.0.perform(action, success));
                if old == current { Ok(old) } else { Err(old) }
            }

            /// Replaces the value by `update` of it, retrying if somebody interferes.
            /// Gives the old value, as `Err` if `update` gave `None`.
            #[track_caller]
            pub fn try_update(
                &self,
                set_order: Ordering,
                fetch_order: Ordering,
                update: impl Fn($value) -> Option<$value> + Sync,
            ) -> Result<$value, $value> {
                if let Some(atomic) = self.0.plain() {
                    return atomic.try_update(set_order, fetch_order, update);
                }
                let start = step::LoopStart::here();
                loop {
                    let old = self.load(fetch_order);
                    let new = update(old).ok_or(old)?;
                    if self.compare_exchange(old, new, set_order, fetch_order).is_ok() {
                        return Ok(old);
                    }
                    start.repeat();
                }
            }

            /// The older name of [`try_update`](Self::try_update).
            #[track_caller]
            pub fn fetch_update(
                &self,
                set_order: Ordering,
                fetch_order: Ordering,
                update: impl Fn($value) -> Option<$value> + Sync,
            ) -> Result<$value, $value> {
                self.try_update(set_order, fetch_order, update)
            }

            /// Spins until the value passes `test`, and gives that value.
            /// See [`retry`](crate::retry).
            #[track_caller]
            pub fn spin_until(
                &self,
                order: Ordering,
                test: impl Fn($value) -> bool + Sync,
            ) -> $value {
                let start = step::LoopStart::here();
                loop {
                    let value = self.load(order);
                    if test(value) {
                        return value;
                    }
                    crate::model::go_round(&start);
                }
            }

            read_modify_write! { $value:
                swap "Replaces the value." Action::Swap;
                fetch_and "Applies a bitwise and." Action::And;
                fetch_or "Applies a bitwise or." Action::Or;
                fetch_xor "Applies a bitwise exclusive or." Action::Xor;
            }
        }

        impl Default for $name {
            #[track_caller]
            fn default() -> Self {
                Self::new(Default::default())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

macro_rules! integers {
    ($($name:ident $value:ty,)*) => {$(
        atomic!($name, $value, <$value>::BITS, |word| word as $value);

        impl $name {
            read_modify_write! { $value:
                fetch_add "Adds, wrapping on overflow." Action::Add;
                fetch_sub "Subtracts, wrapping on overflow." |word: u64| Action::Add(word.wrapping_neg());
            }
        }
    )*};
}

atomic!(AtomicBool, bool, 1, |word| word != 0);
integers! {
    AtomicI8 i8, AtomicI16 i16, AtomicI32 i32, AtomicI64 i64, AtomicIsize isize,
    AtomicU8 u8, AtomicU16 u16, AtomicU32 u32, AtomicU64 u64, AtomicUsize usize,
}
