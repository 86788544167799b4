//! A meeting point for a fixed number of threads.

use crate::native::{Kind, Wording, calls};
use crate::std::word::{WAITING, Word, keep_if};
use std::sync::atomic::Ordering::Release;

/// As [`std::sync::Barrier`].
#[derive(Debug)]
pub struct Barrier {
    /// How many have ever arrived.
    arrivals: Word,
    parties: usize,
    real: std::sync::Barrier,
}

/// As [`std::sync::BarrierWaitResult`].
#[derive(Debug)]
pub struct BarrierWaitResult(bool);

impl BarrierWaitResult {
    /// True for one thread of each meeting.
    pub fn is_leader(&self) -> bool {
        self.0
    }
}

impl Barrier {
    /// A barrier that opens each time that `parties` threads have arrived.
    #[track_caller]
    pub const fn new(parties: usize) -> Self {
        let arrivals = Word::new(Kind::Named(&"Barrier"));
        Self { arrivals, parties, real: std::sync::Barrier::new(parties) }
    }

    /// Waits for the others.
    #[track_caller]
    pub fn wait(&self) -> BarrierWaitResult {
        if !calls::is_checking_change(&self.arrivals.0) {
            return BarrierWaitResult(self.real.wait().is_leader());
        }
        let place = self.arrivals.add(1, Release, Wording::SILENT) + 1;
        let last_place = place.next_multiple_of(self.parties.max(1) as u64);
        self.arrivals.acquire(
            |arrived, [needed, _]| keep_if(arrived >= needed),
            last_place,
            WAITING,
        );
        BarrierWaitResult(place == last_place)
    }
}
