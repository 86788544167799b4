//! Looks at the bytes of a parked step, where a loop would keep a count of its rounds.

use super::untracked::bytes_at;
use rustc_hash::FxBuildHasher;
use std::cell::Cell;
use std::hash::BuildHasher;
use std::hint::black_box;

/// Room for the frames between a wait and the switch of stacks, in which registers are saved.
const SWITCH_BYTES: usize = 2048;

/// The part of a coroutine's stack that a step was using at its last bare wait.
#[derive(Default)]
pub(super) struct StackSpan {
    top: Cell<usize>,
    bottom: Cell<usize>,
}

impl StackSpan {
    /// Call this on the coroutine, before its steps.
    #[inline(never)]
    pub fn mark_top(&self) {
        let mut here = 0u8;
        self.top.set(black_box(&raw mut here).expose_provenance());
    }

    /// Call this on the coroutine, before it parks. It also wipes what earlier calls left there.
    #[inline(never)]
    pub fn mark_bottom(&self) {
        let mut below = [0u8; SWITCH_BYTES];
        self.bottom.set(black_box(&raw mut below).expose_provenance());
    }

    /// # Safety
    /// The stack on which the marks were made must still be mapped.
    pub unsafe fn print(&self) -> u64 {
        let (bottom, top) = (self.bottom.get(), self.top.get());
        assert!(bottom != 0, "the step has come to a bare wait");
        // SAFETY: both ends have been written to, on one stack.
        let bytes = unsafe { bytes_at(std::ptr::with_exposed_provenance(bottom), top - bottom) };
        FxBuildHasher.hash_one(bytes)
    }
}
