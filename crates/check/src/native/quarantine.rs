//! An allocator under which no two objects of one execution have the same address.

use super::world;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The system's allocator, except that what a check frees is kept until its execution ends.
///
/// Lock-free code compares pointers to memory that has been freed. If an address is given out
/// again, the result depends on the allocator, and the check stops since the code does not repeat
/// itself. This prevents that, and so also hides every ABA bug, which the verdict says.
///
/// ```
/// # use riffle_check as riffle;
/// #[global_allocator]
/// static ALLOCATOR: riffle::Quarantine = riffle::Quarantine;
/// # fn main() {}
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Quarantine;

/// A block that has been freed, in a list.
struct Held {
    block: *mut u8,
    layout: Layout,
    next: *mut Held,
}

thread_local! {
    static HELD: Cell<*mut Held> = const { Cell::new(ptr::null_mut()) };
}

static HAS_HELD: AtomicBool = AtomicBool::new(false);

// SAFETY: every block comes from `System`, and goes back to it at most once, with its own layout.
// The thread-locals used here have no destructor, so they never allocate or panic.
unsafe impl GlobalAlloc for Quarantine {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !world::is_entered() {
            // SAFETY: the caller's promise is the same.
            return unsafe { System.dealloc(block, layout) };
        }
        // SAFETY: a `Held` is not empty. Without memory for one, the block is leaked.
        let held = unsafe { System.alloc(Layout::new::<Held>()) }.cast::<Held>();
        if !held.is_null() {
            // SAFETY: it has just been allocated for this type.
            unsafe { held.write(Held { block, layout, next: HELD.replace(held) }) };
        }
    }
}

/// Frees what this thread has held back.
pub(super) fn release() {
    let mut held = HELD.take();
    if !held.is_null() && !HAS_HELD.load(Relaxed) {
        HAS_HELD.store(true, Relaxed);
    }
    while !held.is_null() {
        // SAFETY: `dealloc` has written each entry, and the list is no longer anybody else's.
        unsafe {
            let Held { block, layout, next } = held.read();
            System.dealloc(block, layout);
            System.dealloc(held.cast(), Layout::new::<Held>());
            held = next;
        }
    }
}

/// Whether [`Quarantine`] is the program's allocator, as far as an execution has shown.
pub(crate) fn is_in_use() -> bool {
    HAS_HELD.load(Relaxed)
}
