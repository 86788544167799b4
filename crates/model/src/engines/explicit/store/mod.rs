//! Every state seen, stored exactly.
//!
//! The hash of a state picks one of a fixed number of shards. Only one worker fills a shard at a
//! time, and always in the same order, so the store is the same for any number of workers and
//! needs no atomics. A shard lists its states in the order found, which makes it the queue of the
//! search too.

mod shard;

pub(super) use shard::Shard;

use shard::{BLOCK, hash};
use std::ops::Range;

pub(super) const SHARDS: usize = 16;
/// The top bits of a hash pick the shard.
const SHARD_BITS: u32 = SHARDS.ilog2();

#[inline(always)]
fn shard_of_hash(hash: u64) -> usize {
    (hash >> (u64::BITS - SHARD_BITS)) as usize
}

#[inline(always)]
pub(super) fn shard_of(state: &[u64]) -> usize {
    shard_of_hash(hash(state))
}

/// Where a state is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Address {
    pub shard: u32,
    pub index: u32,
}

pub(super) struct Store {
    pub shards: Vec<Shard>,
    words: usize,
}

impl Store {
    /// A store whose level 0 is the first state.
    pub fn new(words: usize) -> Self {
        let mut store = Self { shards: (0..SHARDS).map(|_| Shard::new()).collect(), words };
        let first = vec![0; words];
        store.shards[shard_of(&first)].insert(&first, words);
        store.close_level();
        store
    }

    /// Ends the level that is being filled.
    pub fn close_level(&mut self) {
        for shard in &mut self.shards {
            shard.level_starts.push(shard.count as u32);
        }
    }

    pub fn len(&self) -> usize {
        self.shards.iter().map(|shard| shard.count).sum()
    }

    /// The indices that a level has in one shard.
    pub fn level_in(&self, shard: usize, level: usize) -> Range<u32> {
        let starts = &self.shards[shard].level_starts;
        starts[level]..starts[level + 1]
    }

    /// The fewest transitions that lead to a state.
    pub fn level_of(&self, at: Address) -> usize {
        let starts = &self.shards[at.shard as usize].level_starts;
        starts.partition_point(|&start| start <= at.index) - 1
    }

    pub fn level(&self, level: usize) -> impl Iterator<Item = Address> {
        let addresses = move |shard| {
            self.level_in(shard, level).map(move |index| Address { shard: shard as u32, index })
        };
        (0..SHARDS).flat_map(addresses)
    }

    #[inline(always)]
    pub fn state(&self, at: Address) -> &[u64] {
        &self.shards[at.shard as usize].states[at.index as usize * self.words..][..self.words]
    }

    /// Looks up many states at once, so that their cache misses overlap.
    #[inline(always)]
    pub fn find_all(&self, batch: &[u64], words: usize, mut each: impl FnMut(Option<Address>)) {
        for state in batch.chunks_exact(words) {
            let hash = hash(state);
            self.shards[shard_of_hash(hash)].prefetch(hash);
        }
        let mut guesses = [0; BLOCK];
        for (state, guess) in batch.chunks_exact(words).zip(&mut guesses) {
            let hash = hash(state);
            *guess = self.shards[shard_of_hash(hash)].guess(hash, words);
        }
        for (number, state) in batch.chunks_exact(words).enumerate() {
            let hash = hash(state);
            let shard = shard_of_hash(hash);
            // Beyond the first block any guess will do, since it is verified.
            let guess = guesses.get(number).copied().unwrap_or(0);
            let index = self.shards[shard].find(state, hash, guess);
            each(index.map(|index| Address { shard: shard as u32, index: index as u32 }));
        }
    }

    /// Numbers the states that are stored now.
    pub fn numbering(&self) -> Numbering {
        let mut starts = [0; SHARDS];
        for shard in 1..SHARDS {
            starts[shard] = starts[shard - 1] + self.shards[shard - 1].count as u32;
        }
        Numbering { starts }
    }
}

/// Numbers the states `0..len`, shard after shard.
pub(super) struct Numbering {
    starts: [u32; SHARDS],
}

impl Numbering {
    #[inline]
    pub fn number(&self, at: Address) -> u32 {
        self.starts[at.shard as usize] + at.index
    }

    #[inline]
    pub fn address(&self, number: u32) -> Address {
        // Counting takes no branch, unlike a binary search.
        let shard = self.starts.iter().filter(|&&start| start <= number).count() - 1;
        Address { shard: shard as u32, index: number - self.starts[shard] }
    }
}
