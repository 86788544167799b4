//! A meeting point for a fixed number of threads.

use crate::native::{Kind, calls};
use crate::primitives::barrier;
use crate::std::word::Mortal;

/// As [`std::sync::Barrier`].
pub struct Barrier {
    word: Mortal,
    parties: usize,
    real: std::sync::Barrier,
}

/// As [`std::sync::BarrierWaitResult`].
pub struct BarrierWaitResult(Option<bool>);

impl std::fmt::Debug for BarrierWaitResult {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("BarrierWaitResult").field("is_leader", &self.is_leader()).finish()
    }
}

impl BarrierWaitResult {
    /// True for one thread of each meeting.
    pub fn is_leader(&self) -> bool {
        if self.0.is_none() && calls::is_checking() {
            barrier::need_leaders(calls::here());
        }
        self.0.unwrap_or(false)
    }
}

impl std::fmt::Debug for Barrier {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.real.fmt(f)
    }
}

impl Barrier {
    /// A barrier that opens each time that `parties` threads have arrived.
    #[track_caller]
    pub const fn new(parties: usize) -> Self {
        Self {
            word: Mortal::new(Kind::Named(&"Barrier")),
            parties,
            real: std::sync::Barrier::new(parties),
        }
    }

    /// Waits for the others.
    #[track_caller]
    pub fn wait(&self) -> BarrierWaitResult {
        BarrierWaitResult(match calls::is_checking_change(self.word.identity()) {
            true => barrier::wait_in_class(
                calls::here(),
                self.word.object(),
                self.parties,
                self.word.identity().class(),
            ),
            false => Some(self.real.wait().is_leader()),
        })
    }
}
