//! What `riffle-loom` needs beyond std's API. It may change in any release.

use super::sync::{OnceLock, without_leak_checks};
use super::thread::{Builder, JoinHandle};
use super::word::Word;
use crate::native::{Identity, Kind, Op, Wording, calls};
use crate::primitives::{Caller, Topic, park};
use crate::program::Detail;
use riffle_base::phrase::phrase;
use rustc_hash::FxHashMap;
use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Starts a thread whose code need not be `Send`, since a check has only one real thread.
#[track_caller]
pub fn spawn_local<T: 'static>(
    builder: Builder,
    code: impl FnOnce() -> T + 'static,
) -> JoinHandle<T> {
    assert!(calls::is_checking(), "loom's threads can be spawned only inside `loom::model`");
    // SAFETY: the code and its result borrow nothing.
    JoinHandle(unsafe { builder.spawn_checked(code, false) })
}

/// A number that changes whenever another thread may have run.
pub fn requests_made() -> u64 {
    if calls::is_checking() { calls::requests_made() } else { 0 }
}

/// The execution ends by dropping its lazy statics.
const HAS_STATICS: Detail = Topic::Own.of(0);

type Static = OnceLock<Box<dyn Any>>;

#[derive(Default)]
struct Statics(RefCell<BTreeMap<usize, Rc<Static>>>);

/// The value of the static at `key` in this execution.
///
/// # Safety
/// The reference must not be used after the execution.
#[track_caller]
pub unsafe fn fresh_static<T: 'static>(key: usize, make: fn() -> T) -> &'static T {
    if !calls::here().has(HAS_STATICS) {
        calls::here().ask(Op::Want(HAS_STATICS));
    }
    let slot = calls::execution_data::<Statics>().0.borrow_mut().entry(key).or_default().clone();
    let value = slot.get_or_init(|| Box::new(without_leak_checks(make)));
    // SAFETY: the box lives until `drop_statics`, or else until the execution is over.
    unsafe { &*std::ptr::from_ref(value.downcast_ref::<T>().expect("a static has one type")) }
}

/// Waits for all other threads, and drops the values of [`fresh_static`], if there are any.
pub fn drop_statics() {
    // The run that meets the first one drops them here too if it can, since afterwards their
    // destructors would find every atomic at its first value.
    if !calls::here().has(HAS_STATICS) && calls::existing_execution_data::<Statics>().is_none() {
        return;
    }
    // Thread-locals may still use them.
    super::thread::drop_locals();
    calls::join_all();
    let statics = calls::execution_data::<Statics>();
    let take_one = || statics.0.borrow_mut().pop_first();
    std::iter::from_fn(take_one).for_each(drop);
}

/// A signal for one waiting thread. It orders each notifier before the waiter, and nothing else.
#[derive(Debug)]
pub struct Signal {
    word: Word,
    /// As in loom, each does so at most once. Only the waiter uses it.
    may_wake_spuriously: AtomicBool,
}

const SPURIOUS: &Wording =
    &Wording { name: "wake", tell: |seen| (seen.found == 1).then(|| phrase!("wakes spuriously")) };

impl Signal {
    #[track_caller]
    pub fn unraised(may_wake_spuriously: bool) -> Self {
        Self {
            word: Word::new(Kind::Named(&"Notify")),
            may_wake_spuriously: may_wake_spuriously.into(),
        }
    }

    #[track_caller]
    pub fn raise(&self) {
        park::leave_token(calls::here(), self.word.variable());
    }

    /// It may also return spuriously.
    #[track_caller]
    pub fn wait(&self) {
        let call = calls::here();
        if self.may_wake_spuriously.load(Relaxed) && call.request(Op::Choose(2), SPURIOUS) == 1 {
            self.may_wake_spuriously.store(false, Relaxed);
            call.hint();
        } else {
            park::take_token(call, self.word.variable(), None);
        }
    }
}

/// A check reports it as a leak unless it is dropped.
#[derive(Debug)]
pub struct Allocation(Identity);

impl Allocation {
    #[track_caller]
    pub fn begin() -> Self {
        let identity = Identity::new(Kind::Named(&"allocation"));
        if calls::is_checking() {
            calls::allocate(&identity);
        }
        Self(identity)
    }

    /// Begins an allocation that ends at `free_at`.
    #[track_caller]
    pub fn begin_at(address: usize) {
        let allocation = Self::begin();
        calls::execution_data::<Allocations>().0.borrow_mut().insert(address, allocation);
    }

    #[track_caller]
    pub fn free_at(address: usize) {
        let allocation = calls::execution_data::<Allocations>().0.borrow_mut().remove(&address);
        assert!(allocation.is_some(), "this memory is not allocated");
    }
}

#[derive(Default)]
struct Allocations(RefCell<FxHashMap<usize, Allocation>>);

impl Drop for Allocation {
    fn drop(&mut self) {
        if calls::is_checking() {
            calls::free(&self.0);
        }
    }
}
