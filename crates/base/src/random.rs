//! Seeded randomness whose values never change.
//!
//! Only raw ChaCha8 words come from `rand`: its ranges and shuffles change between versions,
//! and a stored seed must outlive them.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use std::hash::{BuildHasher, RandomState};

/// A stream of random numbers that is the same on every machine and in every release.
#[derive(Clone, Debug)]
pub struct Random(ChaCha8Rng);

/// What a stream is for. One seed feeds them all, and none disturbs another.
#[derive(Clone, Copy)]
pub enum Stream {
    Deal = 0,
    Schedule = 1,
    Choices = 2,
}

impl Random {
    /// The stream that deals cards and draws numbers for `seed`.
    pub fn new(seed: u64) -> Self {
        Self::for_stream(seed, Stream::Deal)
    }

    #[doc(hidden)]
    pub fn for_stream(seed: u64, stream: Stream) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        key[8] = stream as u8;
        Self(ChaCha8Rng::from_seed(key))
    }

    /// A uniform number in `0..bound`, by Lemire's multiply-and-reject.
    ///
    /// # Panics
    /// If `bound` is zero.
    #[inline]
    pub fn below(&mut self, bound: u32) -> u32 {
        assert!(bound > 0, "there is no number below zero");
        loop {
            let product = u64::from(self.0.next_u32()) * u64::from(bound);
            let low = product as u32;
            if low >= bound || low >= bound.wrapping_neg() % bound {
                return (product >> 32) as u32;
            }
        }
    }

    /// Puts `items` in a uniformly random order (Fisher and Yates).
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u32 + 1) as usize);
        }
    }
}

/// The seed of run `index` in a series. Run 0 keeps `seed`, so any run can start a series again.
pub fn nth_seed(seed: u64, index: u64) -> u64 {
    if index == 0 {
        return seed;
    }
    // SplitMix64.
    let mut mixed = seed.wrapping_add(index.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}

/// A seed that differs on every call.
pub fn fresh_seed() -> u64 {
    RandomState::new().hash_one(())
}
