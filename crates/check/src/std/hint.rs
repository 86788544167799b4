//! Hints, as in [`std::hint`].

use crate::native::calls;

pub use std::hint::*;

/// Says that the thread is in a spin loop.
#[inline]
#[track_caller]
pub fn spin_loop() {
    if calls::is_checking() { calls::hint() } else { std::hint::spin_loop() }
}
