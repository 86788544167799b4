//! Allocations that are checked for leaks.

use riffle_check::std::compat::Allocation;

pub use std::alloc::Layout;

/// As [`std::alloc::alloc`].
///
/// # Safety
/// As for std's.
#[track_caller]
pub unsafe fn alloc(layout: Layout) -> *mut u8 {
    // SAFETY: the caller's promise is std's.
    let pointer = unsafe { std::alloc::alloc(layout) };
    Allocation::begin_at(pointer.addr());
    pointer
}

/// As [`std::alloc::alloc_zeroed`].
///
/// # Safety
/// As for std's.
#[track_caller]
pub unsafe fn alloc_zeroed(layout: Layout) -> *mut u8 {
    // SAFETY: the caller's promise is std's.
    let pointer = unsafe { std::alloc::alloc_zeroed(layout) };
    Allocation::begin_at(pointer.addr());
    pointer
}

/// As [`std::alloc::dealloc`].
///
/// # Safety
/// As for std's.
#[track_caller]
pub unsafe fn dealloc(pointer: *mut u8, layout: Layout) {
    Allocation::free_at(pointer.addr());
    // SAFETY: the caller's promise is std's.
    unsafe { std::alloc::dealloc(pointer, layout) }
}

/// A value that must be dropped or taken out.
#[derive(Debug)]
pub struct Track<T> {
    value: T,
    _allocation: Allocation,
}

impl<T> Track<T> {
    /// Starts to track `value`.
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self { value, _allocation: Allocation::begin() }
    }

    /// The value.
    pub fn get_ref(&self) -> &T {
        &self.value
    }

    /// The value, for a change.
    pub fn get_mut(&mut self) -> &mut T {
        &mut self.value
    }

    /// The value, which is no longer tracked.
    pub fn into_inner(self) -> T {
        self.value
    }
}
