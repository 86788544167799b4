//! What `riffle-loom` needs beyond std's API. It may change in any release.

use super::sync::{OnceLock, without_leak_checks};
use super::thread::{Builder, JoinHandle};
use crate::native::{Identity, Kind, calls};
use rustc_hash::FxHashMap;
use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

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

/// The value of the static at `key` in this execution. It is never dropped, since the reference
/// may be kept for ever.
#[track_caller]
pub fn fresh_static<T: 'static>(key: usize, make: fn() -> T) -> &'static T {
    #[derive(Default)]
    struct Statics(RefCell<FxHashMap<usize, Rc<OnceLock<&'static dyn Any>>>>);
    let slot = calls::execution_data::<Statics>().0.borrow_mut().entry(key).or_default().clone();
    let value = *slot.get_or_init(|| Box::leak(Box::new(without_leak_checks(make))));
    value.downcast_ref().expect("a static has one type")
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
