//! Drops riffle's own copies of a model's values, whose destructors may panic.

use super::context::{Mode, copying, mode};
use riffle_base::coroutine::{self, Dropped};
use riffle_base::unpoisoned;
use std::any::{Any, TypeId};
use std::cell::Cell;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

thread_local! {
    /// See [`discard_carefully`].
    static IS_CAREFUL: Cell<bool> = const { Cell::new(false) };
}

/// Some copy's destructor has panicked, as that of a value which must be used up does.
static COPIES_CAN_PANIC: AtomicBool = AtomicBool::new(false);

/// Drops one of riffle's copies of a value. If its destructor panics, that is not the model's fault.
#[inline(always)]
pub(crate) fn discard<T: 'static>(copy: Option<T>) {
    if mem::needs_drop::<T>() && copy.is_some() {
        if COPIES_CAN_PANIC.load(Relaxed) || IS_CAREFUL.try_with(Cell::get) == Ok(true) {
            discard_safely(copy)
        } else {
            discard_here(copy)
        }
    }
}

/// The quick way, which survives only one panic.
#[inline(always)]
pub(super) fn discard_here<T>(copy: T) {
    if copying(|| catch_unwind(AssertUnwindSafe(|| drop(copy)))).is_err() {
        COPIES_CAN_PANIC.store(true, Relaxed);
    }
}

/// The slow way, which survives any number of panics.
#[inline(never)]
pub(super) fn discard_safely<T: 'static>(copy: T) {
    if mem::needs_drop::<T>() {
        discard_boxed(Box::new(copy));
    }
}

fn discard_boxed(copy: Box<dyn Any>) {
    /// Each copy of these has cost a stack, and a message from std. Leaking one costs less.
    static ABORTING_TYPES: Mutex<Vec<TypeId>> = Mutex::new(Vec::new());
    let kind = (*copy).type_id();
    if COPIES_CAN_PANIC.load(Relaxed) && unpoisoned(ABORTING_TYPES.lock()).contains(&kind) {
        return mem::forget(copy);
    }
    let dropped = copying(|| coroutine::drop_safely(copy));
    if dropped == Dropped::Stranded {
        unpoisoned(ABORTING_TYPES.lock()).push(kind);
    }
    if dropped != Dropped::Cleanly {
        COPIES_CAN_PANIC.store(true, Relaxed);
    }
}

/// Is told of each panic, which may yet abort before anybody can catch it.
pub(super) fn note_panic() {
    if mode() == Mode::Copying {
        COPIES_CAN_PANIC.store(true, Relaxed);
    }
}

/// Makes a run again if it was the first in which a copy's destructor panicked. The quick way of
/// dropping may then have failed a step that is not at fault.
pub(crate) fn again_if_copies_panic<T>(run: impl Fn() -> T) -> T {
    let was_known = COPIES_CAN_PANIC.load(Relaxed);
    let result = run();
    if was_known || !COPIES_CAN_PANIC.load(Relaxed) { result } else { run() }
}

/// Has [`discard`] take the slow way on this thread, until the guard is dropped.
pub(crate) fn discard_carefully() -> impl Sized {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_CAREFUL.set(self.0);
        }
    }
    Restore(IS_CAREFUL.replace(true))
}
