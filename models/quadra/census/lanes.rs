//! The two inner loops, in portable code and in AVX-512, chosen at run time.
//!
//! Both work on columns with one word for each deal, and both versions give the same words in the
//! same order.

use super::rounds::{BELOW_LEAD, Rounds};

/// The most deals in a column.
pub(super) const DEPTH: usize = 2048;
const WIDTH: usize = 16;

/// It has one vector to spare, so that a store need not be masked.
#[derive(Clone)]
#[repr(align(64))]
pub(super) struct Column(pub [u32; DEPTH + WIDTH]);

impl Column {
    pub const EMPTY: Column = Column([0; DEPTH + WIDTH]);
}

/// Which version of the loops runs.
#[derive(Clone, Copy)]
pub(super) struct Lanes {
    /// True only on a processor that has the instructions.
    #[cfg(target_arch = "x86_64")]
    avx512: bool,
}

impl Lanes {
    pub const PORTABLE: Lanes = Lanes {
        #[cfg(target_arch = "x86_64")]
        avx512: false,
    };

    pub fn widest() -> Self {
        Self {
            #[cfg(target_arch = "x86_64")]
            avx512: is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("popcnt"),
        }
    }

    /// Plays a round of the first `live` deals, none of which has ended.
    pub fn advance(self, rounds: &Rounds, seats: &mut [Column], live: usize) {
        #[cfg(target_arch = "x86_64")]
        if self.avx512 {
            // SAFETY: `widest` found the instructions.
            return unsafe { avx512::advance(rounds, seats, live) };
        }
        let mut right = Column::EMPTY;
        right.0[..live].copy_from_slice(&seats[seats.len() - 1].0[..live]);
        for seat in seats {
            for (word, right) in seat.0[..live].iter_mut().zip(&mut right.0) {
                (*word, *right) = (rounds.next(*word, *right), *word);
            }
        }
    }

    /// Takes the deals that have ended out of the first `live`, and gives the number left. Each goes
    /// into `ended` as its tag with its lead on top.
    pub fn sift(
        self,
        seats: &mut [Column],
        tags: &mut Column,
        ended: &mut Column,
        live: usize,
    ) -> usize {
        #[cfg(target_arch = "x86_64")]
        if self.avx512 {
            // SAFETY: `widest` found the instructions.
            return unsafe { avx512::sift(seats, tags, ended, live) };
        }
        let mut largest = Column::EMPTY;
        let largest = &mut largest.0[..live];
        for seat in seats.iter() {
            largest.iter_mut().zip(&seat.0).for_each(|(most, &word)| *most = word.max(*most));
        }
        // Whether a deal has ended cannot be predicted, so these loops store without a branch.
        let mut gone = 0;
        for (&most, &tag) in largest.iter().zip(&tags.0) {
            ended.0[gone] = most & !BELOW_LEAD | tag;
            gone += usize::from(most > BELOW_LEAD);
        }
        for column in seats.iter_mut().chain([tags]) {
            let mut kept = 0;
            for (at, &most) in largest.iter().enumerate() {
                column.0[kept] = column.0[at];
                kept += usize::from(most <= BELOW_LEAD);
            }
        }
        live - gone
    }
}

#[cfg(target_arch = "x86_64")]
mod avx512 {
    use super::{BELOW_LEAD, Column, Rounds, WIDTH};
    use std::arch::x86_64::*;

    #[inline]
    #[target_feature(enable = "avx512f")]
    fn load(column: &Column, at: usize) -> __m512i {
        // SAFETY: the slice is one vector long.
        unsafe { _mm512_loadu_si512(column.0[at..at + WIDTH].as_ptr().cast()) }
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    fn store(column: &mut Column, at: usize, words: __m512i) {
        // SAFETY: the slice is one vector long.
        unsafe { _mm512_storeu_si512(column.0[at..at + WIDTH].as_mut_ptr().cast(), words) }
    }

    #[target_feature(enable = "avx512f")]
    pub fn advance(rounds: &Rounds, seats: &mut [Column], live: usize) {
        let last = rounds.words.len().checked_sub(1).and_then(|last| i32::try_from(last).ok());
        let last = _mm512_set1_epi32(last.expect("the table is neither empty nor huge"));
        let piles = _mm512_set1_epi32(rounds.piles as i32);
        let pile_bits = _mm512_set1_epi32(rounds.pile_bits as i32);
        let pile_mask = _mm512_set1_epi32((1 << rounds.pile_bits) - 1);
        for at in (0..live).step_by(WIDTH) {
            let mut right = load(&seats[seats.len() - 1], at);
            for seat in seats.iter_mut() {
                let own = load(seat, at);
                let row = _mm512_mullo_epi32(_mm512_srlv_epi32(own, pile_bits), piles);
                let index = _mm512_add_epi32(row, _mm512_and_si512(right, pile_mask));
                // The lanes beyond `live` hold leftovers, which may point anywhere.
                let index = _mm512_min_epu32(index, last);
                // SAFETY: every index is at most that of the last word.
                let next =
                    unsafe { _mm512_i32gather_epi32::<4>(index, rounds.words.as_ptr().cast()) };
                store(seat, at, next);
                right = own;
            }
        }
    }

    #[target_feature(enable = "avx512f,popcnt")]
    pub fn sift(seats: &mut [Column], tags: &mut Column, ended: &mut Column, live: usize) -> usize {
        let below_lead = _mm512_set1_epi32(BELOW_LEAD as i32);
        let mut kept = 0;
        for at in (0..live).step_by(WIDTH) {
            let present = u16::MAX >> (at + WIDTH).saturating_sub(live);
            let mut largest = _mm512_setzero_si512();
            for seat in seats.iter() {
                largest = _mm512_max_epu32(largest, load(seat, at));
            }
            let goes_on = _mm512_mask_cmple_epu32_mask(present, largest, below_lead);
            let own_tags = load(tags, at);
            let marked = _mm512_or_si512(_mm512_andnot_si512(below_lead, largest), own_tags);
            // Compressing straight to memory is very slow on Zen 4.
            store(ended, at - kept, _mm512_mask_compress_epi32(marked, present & !goes_on, marked));
            store(tags, kept, _mm512_mask_compress_epi32(own_tags, goes_on, own_tags));
            for seat in seats.iter_mut() {
                let words = load(seat, at);
                store(seat, kept, _mm512_mask_compress_epi32(words, goes_on, words));
            }
            kept += goes_on.count_ones() as usize;
        }
        kept
    }
}
