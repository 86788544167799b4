//! Shared ownership whose counts are checked.
//!
//! std's `Arc` holds the value, and at first its counts are the only ones. Once a program observes
//! their order they are an atomic word too. Each change to std's then comes straight after the checked
//! one, so the two agree.

use crate::native::{Identity, Kind, Outcome, Read, Wording, calls};
use crate::primitives::Rule;
use crate::primitives::counts::Count;
use rustc_hash::FxHashMap;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};
use std::sync::{Arc as RealArc, Weak as RealWeak};

// One word counts both.
const STRONG: u64 = 1;
const WEAK: u64 = 1 << 32;

/// `None` for what was made outside a check.
#[derive(Clone, Default)]
struct Counts(Option<RealArc<Identity>>);

/// Is dropped after the value. It is set if that has been dropped on behalf of several threads.
#[derive(Default)]
struct OnBehalf(bool);

impl Drop for OnBehalf {
    fn drop(&mut self) {
        if self.0 {
            calls::act_on_behalf(None);
        }
    }
}

/// The counts of each value whose address has been given out.
#[derive(Default)]
struct Addresses(RefCell<FxHashMap<usize, Counts>>);

#[derive(Default)]
struct MayLeak(Cell<bool>);

/// Runs `code`, whose new `Arc`s need never be dropped.
pub(in crate::std) fn without_leak_checks<T>(code: impl FnOnce() -> T) -> T {
    let may_leak = calls::thread_data::<MayLeak>();
    let before = may_leak.0.replace(true);
    let value = code();
    may_leak.0.set(before);
    value
}

impl Counts {
    #[track_caller]
    fn new() -> Self {
        if !calls::is_checking() {
            return Self(None);
        }
        let identity = RealArc::new(Identity::new(Kind::Arc));
        if !calls::existing_thread_data::<MayLeak>().is_some_and(|it| it.0.get()) {
            calls::allocate(&identity);
        }
        Self(Some(identity))
    }

    fn checked(&self) -> Option<&Identity> {
        self.0.as_deref().filter(|identity| calls::is_checking_use(identity))
    }

    /// `None` unless it is checked, and its changes commute.
    #[track_caller]
    fn commuting(&self) -> Option<Count> {
        let identity = self.checked()?;
        Some(Count { object: calls::object(identity), class: identity.class() })
            .filter(|it| !it.is_an_atomic(calls::here()))
    }

    /// The word that it finds, if there is one. Otherwise std's counts may be looked at.
    #[track_caller]
    fn read(&self, read: Read) -> Option<u64> {
        if let Some(count) = self.commuting() {
            count.look(calls::here());
            return None;
        }
        Some(calls::read(self.checked()?, STRONG, read.never_waiting(), Wording::SILENT))
    }

    #[track_caller]
    fn update(&self, rule: Rule, order: Ordering) -> Option<u64> {
        let found = self.read(Read::new(rule, [0; 2], order, Relaxed));
        self.commuting().inspect(|count| count.change(calls::here()));
        found
    }

    #[track_caller]
    fn load(&self, order: Ordering) -> Option<u64> {
        self.read(Read::load(order))
    }

    #[track_caller]
    fn add(&self, amount: u64, order: Ordering) -> Option<u64> {
        if let Some(count) = self.commuting() {
            count.change(calls::here());
            return None;
        }
        self.read(Read::new(
            |word, [amount, _]| Outcome::Write(word.wrapping_add(amount)),
            [amount, 0],
            order,
            Relaxed,
        ))
    }

    #[track_caller]
    fn share(&self, kind: u64) -> Self {
        self.add(kind, Relaxed);
        self.clone()
    }

    /// Gives up a strong reference, once. True if the value must be dropped on behalf of others.
    #[track_caller]
    fn release(&mut self, is_last: impl FnOnce() -> bool) -> bool {
        let counts = std::mem::take(self);
        let Some(count) = counts.commuting() else {
            if counts.add(STRONG.wrapping_neg(), Release).is_some_and(|word| word % WEAK == STRONG)
            {
                counts.free();
            }
            return false;
        };
        count.release(calls::here());
        if !is_last() {
            return false;
        }
        let wanted = count.destroy(calls::here());
        counts.free();
        wanted.inspect(|_| calls::act_on_behalf(wanted)).is_some()
    }

    #[track_caller]
    fn free(&self) {
        if let Some(identity) = self.checked() {
            if self.commuting().is_none() {
                self.load(Acquire);
            }
            calls::free(identity);
        }
    }

    fn file<T: ?Sized>(&self, pointer: *const T) -> *const T {
        if calls::is_checking() {
            calls::execution_data::<Addresses>()
                .0
                .borrow_mut()
                .insert(pointer.addr(), self.clone());
        }
        pointer
    }

    fn find<T: ?Sized>(pointer: *const T) -> Self {
        if !calls::is_checking() {
            return Self(None);
        }
        let addresses = calls::execution_data::<Addresses>();
        addresses.0.borrow().get(&pointer.addr()).cloned().unwrap_or_default()
    }
}

/// As [`std::sync::Arc`]. A check reports one that is never dropped.
///
/// Only std's own pointers coerce, so an `Arc<dyn Trait>` comes from a `Box` or
/// [`from_std`](Self::from_std).
pub struct Arc<T: ?Sized> {
    pub(super) real: RealArc<T>,
    counts: Counts,
    on_behalf: OnBehalf,
}

/// As [`std::sync::Weak`].
pub struct Weak<T: ?Sized> {
    real: RealWeak<T>,
    counts: Counts,
}

impl<T> Arc<T> {
    /// The first owner of `value`.
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self::of(RealArc::new(value), Counts::new())
    }

    /// The first owner of a value that is yet to be written.
    #[track_caller]
    pub fn new_uninit() -> Arc<MaybeUninit<T>> {
        Arc::from_std(RealArc::new_uninit())
    }

    /// Like [`new_uninit`](Self::new_uninit), with every byte 0.
    #[track_caller]
    pub fn new_zeroed() -> Arc<MaybeUninit<T>> {
        Arc::from_std(RealArc::new_zeroed())
    }

    /// The first owner of a value that has a weak reference to itself.
    #[track_caller]
    pub fn new_cyclic<F: FnOnce(&Weak<T>) -> T>(make: F) -> Self {
        let counts = Counts::new();
        counts.add(WEAK - STRONG, Relaxed);
        let real =
            RealArc::new_cyclic(|real| make(&Weak { real: real.clone(), counts: counts.clone() }));
        counts.add(STRONG, Release);
        Self::of(real, counts)
    }

    /// The first owner of a value that never moves.
    #[track_caller]
    pub fn pin(value: T) -> Pin<Self> {
        // SAFETY: the value is on the heap, and the pin hides the only `Arc` that could move it.
        unsafe { Pin::new_unchecked(Self::new(value)) }
    }

    /// The value, if this is its only owner.
    #[track_caller]
    pub fn try_unwrap(mut this: Self) -> Result<T, Self> {
        let take = |word, _| {
            if word % WEAK == STRONG { Outcome::Write(word - STRONG) } else { Outcome::Keep }
        };
        let owners = this.counts.update(take, Relaxed).map(|word| (word % WEAK) as usize);
        if owners.unwrap_or_else(|| RealArc::strong_count(&this.real)) != 1 {
            return Err(this);
        }
        std::mem::take(&mut this.counts).free();
        RealArc::try_unwrap(this.into_real()).map_err(|real| Self::of(real, Counts(None)))
    }

    /// Gives up this owner, and gives the value if it was the last.
    #[track_caller]
    pub fn into_inner(mut this: Self) -> Option<T> {
        // The result shows who is last, so no other drop may commute with this one.
        this.counts.commuting().inspect(|count| count.look(calls::here()));
        if this.counts.release(|| RealArc::strong_count(&this.real) == 1) {
            calls::note_own_thread();
        }
        RealArc::into_inner(this.into_real())
    }

    /// The value if this is its only owner, or else a clone of it.
    #[track_caller]
    pub fn unwrap_or_clone(this: Self) -> T
    where
        T: Clone,
    {
        Self::try_unwrap(this).unwrap_or_else(|shared| T::clone(&shared))
    }

    /// The value, which is first cloned if it is shared.
    #[track_caller]
    pub fn make_mut(this: &mut Self) -> &mut T
    where
        T: Clone,
    {
        let leave_weak_references = |word, _| {
            let has_only_weak = word % WEAK == STRONG && word != STRONG;
            if has_only_weak { Outcome::Write(word - STRONG) } else { Outcome::Keep }
        };
        let read = Read::new(leave_weak_references, [0; 2], Acquire, Acquire);
        let real_word = RealArc::strong_count(&this.real) as u64
            + RealArc::weak_count(&this.real) as u64 * WEAK;
        let commuting = this.counts.commuting().inspect(|count| count.change(calls::here()));
        match this.counts.read(read).or(commuting.map(|_| real_word)) {
            None | Some(STRONG) => {}
            // std moves the value, so that needs new counts.
            Some(word) if word % WEAK == STRONG => {
                RealArc::make_mut(&mut this.real);
                std::mem::replace(&mut this.counts, Counts::new()).free();
            }
            Some(_) => *this = Self::new(T::clone(this)),
        }
        RealArc::make_mut(&mut this.real)
    }
}

impl<T: ?Sized> Arc<T> {
    /// Takes over from std's `Arc`.
    ///
    /// # Panics
    /// If that has another owner.
    #[track_caller]
    pub fn from_std(mut real: RealArc<T>) -> Self {
        assert!(RealArc::get_mut(&mut real).is_some(), "Arc provided to `from_std` is not unique");
        Self::of(real, Counts::new())
    }

    fn of(real: RealArc<T>, counts: Counts) -> Self {
        Self { real, counts, on_behalf: OnBehalf(false) }
    }

    /// Leaves the checked counts as they are.
    fn into_real(mut self) -> RealArc<T> {
        self.counts = Counts(None);
        self.real.clone()
    }

    /// The same owner, with another type for the same value.
    pub(super) fn cast<U: ?Sized>(self, cast: impl FnOnce(RealArc<T>) -> RealArc<U>) -> Arc<U> {
        let counts = self.counts.clone();
        Arc::of(cast(self.into_real()), counts)
    }

    /// A reference that does not keep the value alive.
    #[track_caller]
    pub fn downgrade(this: &Self) -> Weak<T> {
        Weak { counts: this.counts.share(WEAK), real: RealArc::downgrade(&this.real) }
    }

    /// How many owners there are. This orders nothing.
    #[track_caller]
    pub fn strong_count(this: &Self) -> usize {
        let checked = this.counts.load(Relaxed);
        checked.map_or_else(|| RealArc::strong_count(&this.real), |word| (word % WEAK) as usize)
    }

    /// How many weak references there are. This orders nothing.
    #[track_caller]
    pub fn weak_count(this: &Self) -> usize {
        let checked = this.counts.load(Relaxed);
        checked.map_or_else(|| RealArc::weak_count(&this.real), |word| (word / WEAK) as usize)
    }

    /// The value, if there is no other reference.
    #[track_caller]
    pub fn get_mut(this: &mut Self) -> Option<&mut T> {
        let is_shared = this.counts.load(Acquire).is_some_and(|word| word != STRONG);
        if is_shared { None } else { RealArc::get_mut(&mut this.real) }
    }

    /// Whether the two share one value.
    pub fn ptr_eq(this: &Self, other: &Self) -> bool {
        RealArc::ptr_eq(&this.real, &other.real)
    }

    /// The address of the value.
    pub fn as_ptr(this: &Self) -> *const T {
        this.counts.file(RealArc::as_ptr(&this.real))
    }

    /// The address of the value, which stays owned until [`from_raw`](Self::from_raw).
    pub fn into_raw(this: Self) -> *const T {
        Self::as_ptr(&this);
        RealArc::into_raw(this.into_real())
    }

    /// The owner that [`into_raw`](Self::into_raw) gave up.
    ///
    /// # Safety
    /// As for [`std::sync::Arc::from_raw`].
    pub unsafe fn from_raw(pointer: *const T) -> Self {
        // SAFETY: the caller's promise is std's.
        Self::of(unsafe { RealArc::from_raw(pointer) }, Counts::find(pointer))
    }

    /// Adds an owner.
    ///
    /// # Safety
    /// As for [`std::sync::Arc::increment_strong_count`].
    #[track_caller]
    pub unsafe fn increment_strong_count(pointer: *const T) {
        Counts::find(pointer).add(STRONG, Relaxed);
        // SAFETY: the caller's promise is std's.
        unsafe { RealArc::increment_strong_count(pointer) };
    }

    /// Drops an owner.
    ///
    /// # Safety
    /// As for [`std::sync::Arc::decrement_strong_count`].
    pub unsafe fn decrement_strong_count(pointer: *const T) {
        // SAFETY: the caller's promise is std's.
        drop(unsafe { Self::from_raw(pointer) });
    }
}

impl<T> Arc<[T]> {
    /// The first owner of a slice that is yet to be written.
    #[track_caller]
    pub fn new_uninit_slice(length: usize) -> Arc<[MaybeUninit<T>]> {
        Arc::from_std(RealArc::new_uninit_slice(length))
    }

    /// Like [`new_uninit_slice`](Self::new_uninit_slice), with every byte 0.
    #[track_caller]
    pub fn new_zeroed_slice(length: usize) -> Arc<[MaybeUninit<T>]> {
        Arc::from_std(RealArc::new_zeroed_slice(length))
    }
}

impl<T> Arc<MaybeUninit<T>> {
    /// The same owner.
    ///
    /// # Safety
    /// The value must have been written.
    pub unsafe fn assume_init(self) -> Arc<T> {
        // SAFETY: the caller's promise is std's.
        self.cast(|real| unsafe { real.assume_init() })
    }
}

impl<T> Arc<[MaybeUninit<T>]> {
    /// The same owner.
    ///
    /// # Safety
    /// Every value must have been written.
    pub unsafe fn assume_init(self) -> Arc<[T]> {
        // SAFETY: the caller's promise is std's.
        self.cast(|real| unsafe { real.assume_init() })
    }
}

impl Arc<dyn Any + Send + Sync> {
    /// The same owner, if the value is a `T`.
    pub fn downcast<T: Any + Send + Sync>(self) -> Result<Arc<T>, Self> {
        if !self.is::<T>() {
            return Err(self);
        }
        Ok(self.cast(|real| real.downcast().expect("it is a T")))
    }
}

impl<T: ?Sized> Clone for Arc<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        let counts = self.counts.share(STRONG);
        Self::of(self.real.clone(), counts)
    }
}

impl<T: ?Sized> Drop for Arc<T> {
    fn drop(&mut self) {
        self.on_behalf.0 = self.counts.release(|| RealArc::strong_count(&self.real) == 1);
    }
}

impl<T> Weak<T> {
    /// A reference to nothing.
    pub const fn new() -> Self {
        Self { real: RealWeak::new(), counts: Counts(None) }
    }
}

impl<T: ?Sized> Weak<T> {
    /// An owner, if the value is alive.
    #[track_caller]
    pub fn upgrade(&self) -> Option<Arc<T>> {
        let share =
            |word, _| if word % WEAK == 0 { Outcome::Keep } else { Outcome::Write(word + STRONG) };
        if self.counts.update(share, Acquire).is_some_and(|word| word % WEAK == 0) {
            return None;
        }
        Some(Arc::of(self.real.upgrade()?, self.counts.clone()))
    }

    /// How many owners there are.
    #[track_caller]
    pub fn strong_count(&self) -> usize {
        let checked = self.counts.load(Relaxed);
        checked.map_or_else(|| self.real.strong_count(), |word| (word % WEAK) as usize)
    }

    /// How many weak references there are, or 0 if the value is gone.
    #[track_caller]
    pub fn weak_count(&self) -> usize {
        match self.counts.load(Relaxed) {
            None => self.real.weak_count(),
            Some(word) if word % WEAK == 0 => 0,
            Some(word) => (word / WEAK) as usize,
        }
    }

    /// Whether the two refer to one value.
    pub fn ptr_eq(&self, other: &Self) -> bool {
        self.real.ptr_eq(&other.real)
    }

    /// The address of the value.
    pub fn as_ptr(&self) -> *const T {
        self.counts.file(self.real.as_ptr())
    }

    /// The address of the value. The reference lasts until [`from_raw`](Self::from_raw).
    pub fn into_raw(mut self) -> *const T {
        self.as_ptr();
        self.counts = Counts(None);
        self.real.clone().into_raw()
    }

    /// The reference that [`into_raw`](Self::into_raw) gave up.
    ///
    /// # Safety
    /// As for [`std::sync::Weak::from_raw`].
    pub unsafe fn from_raw(pointer: *const T) -> Self {
        // SAFETY: the caller's promise is std's.
        Self { real: unsafe { RealWeak::from_raw(pointer) }, counts: Counts::find(pointer) }
    }
}

impl<T: ?Sized> Clone for Weak<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        Self { counts: self.counts.share(WEAK), real: self.real.clone() }
    }
}

impl<T: ?Sized> Drop for Weak<T> {
    fn drop(&mut self) {
        self.counts.add(WEAK.wrapping_neg(), Release);
    }
}
