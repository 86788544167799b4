//! One shard of the store: a list of states, and an open-addressed table that indexes it.
//!
//! A slot has four bytes. With 2^n slots, its low n bits are the *number* of a state, which is one
//! more than its index, and its other bits are a *tag* from the state's hash. A look-up spends most
//! of its time waiting for memory, so many are made together, with their cache misses overlapping.

use super::SHARD_BITS;
use crate::arrays::{Zeroed, prefetch};

/// How many look-ups are made together.
pub(super) const BLOCK: usize = 32;
/// A probe starts at a multiple of this, so that its first slots can be compared all at once.
const GROUP: usize = 8;
/// The table is doubled before it is fuller than this, since linear probing slows down beyond.
const MOST_FULL_PERCENT: usize = 70;
const EMPTY: u32 = 0;

/// A hash is used from the top: first the bits of the shard, then 32 for the slot.
const SLOT_SHIFT: u32 = u64::BITS - SHARD_BITS - u32::BITS;

/// Odd constants with no pattern in their bits. The first is from pi, the second the golden ratio.
const HASH_START: u64 = 0x243f_6a88_85a3_08d3;
const WORD_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;
const LAST_FACTOR: u64 = 0xd6e8_feb8_6659_fd93;

#[inline(always)]
pub(super) fn hash(state: &[u64]) -> u64 {
    let mut hash = HASH_START;
    for &word in state {
        // Folding the halves of a full product lets every bit affect every other.
        let product = u128::from(hash ^ word) * u128::from(WORD_FACTOR);
        hash = (product >> u64::BITS) as u64 ^ product as u64;
    }
    hash.wrapping_mul(LAST_FACTOR)
}

#[inline(always)]
fn first_slot(slots: &[u32], hash: u64) -> usize {
    (hash >> SLOT_SHIFT) as usize & (slots.len() - GROUP)
}

#[inline(always)]
fn tag(slots: &[u32], hash: u64) -> u32 {
    // The low half of the hash overlaps the slot by `SHARD_BITS`. Those bits would tell neighbours
    // apart worst, so they are turned round to where the number covers them.
    (hash as u32).rotate_left(SHARD_BITS) & !(slots.len() as u32 - 1)
}

enum Probe {
    Found { index: usize },
    Vacant { slot: usize },
}

#[inline(always)]
fn probe(slots: &[u32], states: &[u64], state: &[u64], hash: u64) -> Probe {
    let mask = slots.len() - 1;
    let tag = tag(slots, hash);
    let mut slot = first_slot(slots, hash);
    while slots[slot] != EMPTY {
        // If the tags are equal they cancel, and only the number is left.
        let number = (slots[slot] ^ tag) as usize;
        if number <= mask && is_at(states, number - 1, state) {
            return Probe::Found { index: number - 1 };
        }
        slot = (slot + 1) & mask;
    }
    Probe::Vacant { slot }
}

/// The likely index of the state with `hash`, found without a branch, and prefetched.
#[inline(always)]
fn guess(slots: &[u32], states: &[u64], hash: u64, words: usize) -> usize {
    let mask = slots.len() as u32 - 1;
    let tag = tag(slots, hash);
    let group = &slots[first_slot(slots, hash)..][..GROUP];
    let number_if_tagged = |&slot: &u32| if slot & !mask == tag { slot & mask } else { 0 };
    // Two slots with this tag make nonsense, which does no harm: every guess is verified.
    let number = group.iter().map(number_if_tagged).fold(0, |all, it| all | it);
    let index = number.saturating_sub(1) as usize;
    prefetch(states, index * words);
    index
}

/// States are compared whole, so no two are ever taken for one.
#[inline(always)]
fn is_at(states: &[u64], index: usize, state: &[u64]) -> bool {
    let stored = states.get(index * state.len()..(index + 1) * state.len());
    stored.is_some_and(|stored| stored.iter().eq(state))
}

/// Hashes the states of `block`, and prefetches their slots.
#[inline(always)]
fn hash_block(slots: &[u32], block: &[u64], words: usize, hashes: &mut [u64; BLOCK]) {
    for (state, state_hash) in block.chunks_exact(words).zip(hashes) {
        *state_hash = hash(state);
        prefetch(slots, first_slot(slots, *state_hash));
    }
}

fn slots_for(count: usize) -> usize {
    (count * 100 / MOST_FULL_PERCENT + 1).next_power_of_two()
}

pub(in crate::engines::explicit) struct Shard {
    /// In the order found.
    pub(super) states: Vec<u64>,
    pub(super) count: usize,
    slots: Zeroed,
    /// The index at which each level of the search starts.
    pub(super) level_starts: Vec<u32>,
}

impl Shard {
    pub(super) fn new() -> Self {
        Self { states: Vec::new(), count: 0, slots: Zeroed::new(GROUP), level_starts: vec![0] }
    }

    /// The bytes that the table grows by, if `more` states arrive.
    pub fn growth_bytes(&self, more: usize) -> usize {
        slots_for(self.count + more).saturating_sub(self.slots.get().len()) * size_of::<u32>()
    }

    fn grow(&mut self, room: usize, words: usize) {
        // The list has every state, so the old table can go first.
        self.slots = Zeroed::Small(Vec::new());
        self.slots = Zeroed::new(slots_for(room));
        let slots = self.slots.get_mut();
        let mut ahead = self.states.chunks_exact(words).skip(BLOCK);
        for (number, state) in (1..).zip(self.states.chunks_exact(words)) {
            if let Some(later) = ahead.next() {
                prefetch(slots, first_slot(slots, hash(later)));
            }
            let hash = hash(state);
            let mut slot = first_slot(slots, hash);
            while slots[slot] != EMPTY {
                slot = (slot + 1) & (slots.len() - 1);
            }
            slots[slot] = tag(slots, hash) | number;
        }
    }

    /// Adds those of `batch` that are new.
    pub fn insert(&mut self, batch: &[u64], words: usize) {
        // The usual lengths of a state get a copy of the loop in which the length is a constant.
        match words {
            _ if batch.is_empty() => {}
            1 => self.insert_sized(batch, 1),
            2 => self.insert_sized(batch, 2),
            _ => self.insert_sized(batch, words),
        }
    }

    #[inline(always)]
    fn insert_sized(&mut self, batch: &[u64], words: usize) {
        let count = batch.len() / words;
        if self.growth_bytes(count) > 0 {
            self.grow(self.count + count, words);
        }
        let slots = self.slots.get_mut();
        // A block takes three passes, each of which fetches what the next one reads.
        let mut blocks = batch.chunks(BLOCK * words).peekable();
        let mut next_hashes = [0; BLOCK];
        let mut guesses = [0; BLOCK];
        if let Some(first) = blocks.peek() {
            hash_block(slots, first, words, &mut next_hashes);
        }
        while let Some(block) = blocks.next() {
            let hashes = next_hashes;
            for (index, &hash) in guesses.iter_mut().zip(&hashes[..block.len() / words]) {
                *index = guess(slots, &self.states, hash, words);
            }
            if let Some(next) = blocks.peek() {
                hash_block(slots, next, words, &mut next_hashes);
            }
            for ((state, &hash), &index) in block.chunks_exact(words).zip(&hashes).zip(&guesses) {
                if !is_at(&self.states, index, state)
                    && let Probe::Vacant { slot } = probe(slots, &self.states, state, hash)
                {
                    self.states.extend_from_slice(state);
                    self.count += 1;
                    slots[slot] = tag(slots, hash) | self.count as u32;
                }
            }
        }
    }

    /// The first of the three passes of a look-up.
    #[inline(always)]
    pub(super) fn prefetch(&self, hash: u64) {
        let slots = self.slots.get();
        prefetch(slots, first_slot(slots, hash));
    }

    #[inline(always)]
    pub(super) fn guess(&self, hash: u64, words: usize) -> usize {
        guess(self.slots.get(), &self.states, hash, words)
    }

    /// The index of `state`, if it is stored. A right `guess` saves the probe.
    #[inline(always)]
    pub(super) fn find(&self, state: &[u64], hash: u64, guess: usize) -> Option<usize> {
        if is_at(&self.states, guess, state) {
            return Some(guess);
        }
        match probe(self.slots.get(), &self.states, state, hash) {
            Probe::Found { index } => Some(index),
            Probe::Vacant { .. } => None,
        }
    }
}
