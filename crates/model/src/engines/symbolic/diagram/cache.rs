//! Remembers the results of operations. A newer result may push out an older one.

use super::nodes::{Live, Node};
use crate::arrays::{Zeroed, prefetch};
use rustc_hash::FxHasher;
use std::hash::Hasher;

/// A key may be in any slot of one *bucket*, which is one line of the processor's cache.
const WORDS_IN_A_BUCKET: usize = 16;
const FIRST_BUCKETS: usize = 1 << 6;
const LARGE_BUCKETS: usize = 1 << 15;
const MOST_BUCKETS: usize = 1 << 23;

/// The first two words are nodes, of which the first is never empty. The rest name the operation.
pub(super) type Key<const WORDS: usize> = [u32; WORDS];

/// Each *slot* is a key and then its answer. A vacant one is all zeros.
pub(super) struct Cache<const WORDS: usize> {
    words: Zeroed,
    buckets: usize,
    occupied: usize,
}

#[inline]
fn is_vacant(slot: &[u32]) -> bool {
    slot[0] == Node::EMPTY.0
}

fn is_about(slot: &[u32], live: &Live) -> bool {
    live.has(Node(slot[0])) && live.has(Node(slot[1]))
}

impl<const WORDS: usize> Cache<WORDS> {
    const SLOT: usize = WORDS + 1;
    const SLOTS_IN_A_BUCKET: usize = WORDS_IN_A_BUCKET / Self::SLOT;

    pub fn new() -> Self {
        Self::with_buckets(FIRST_BUCKETS)
    }

    fn with_buckets(buckets: usize) -> Self {
        Self { words: Zeroed::new(buckets * WORDS_IN_A_BUCKET), buckets, occupied: 0 }
    }

    /// Where the bucket of `key` starts.
    #[inline]
    fn start(&self, key: &[u32]) -> usize {
        let mut hasher = FxHasher::default();
        for &word in key {
            hasher.write_u32(word);
        }
        (hasher.finish() as usize & (self.buckets - 1)) * WORDS_IN_A_BUCKET
    }

    #[inline(always)]
    pub fn get(&self, key: Key<WORDS>) -> Option<Node> {
        let bucket = &self.words.get()[self.start(&key)..][..WORDS_IN_A_BUCKET];
        bucket.chunks_exact(Self::SLOT).find(|slot| slot[..WORDS] == key).map(|it| Node(it[WORDS]))
    }

    /// Whether it is too large for the processor's own caches.
    #[inline]
    pub fn is_large(&self) -> bool {
        self.buckets >= LARGE_BUCKETS
    }

    /// Says that `key` will soon be asked for.
    #[inline]
    pub fn expect(&self, key: Key<WORDS>) {
        prefetch(self.words.get(), self.start(&key));
    }

    #[inline]
    pub fn insert(&mut self, key: Key<WORDS>, answer: Node) {
        if self.occupied >= self.grows_at() {
            self.grow();
        }
        self.put(&key, answer.0);
    }

    /// The newest is first in its bucket, and the last is pushed out.
    #[inline]
    fn put(&mut self, key: &[u32], answer: u32) {
        let (start, last) = (self.start(key), (Self::SLOTS_IN_A_BUCKET - 1) * Self::SLOT);
        let bucket = &mut self.words.get_mut()[start..][..WORDS_IN_A_BUCKET];
        self.occupied += usize::from(is_vacant(&bucket[last..]));
        bucket.copy_within(..last, Self::SLOT);
        bucket[..WORDS].copy_from_slice(key);
        bucket[WORDS] = answer;
    }

    fn grows_at(&self) -> usize {
        let slots = self.buckets * Self::SLOTS_IN_A_BUCKET;
        if self.buckets < MOST_BUCKETS { slots * 2 / 3 } else { usize::MAX }
    }

    /// What the cache is about to allocate.
    pub fn growth_bytes(&self) -> usize {
        let is_near = self.occupied + self.buckets / 2 >= self.grows_at();
        if is_near { 2 * size_of_val(self.words.get()) } else { 0 }
    }

    /// Within a bucket, the oldest comes first.
    fn results(&self) -> impl Iterator<Item = &[u32]> {
        let buckets = self.words.get().chunks_exact(WORDS_IN_A_BUCKET);
        buckets.flat_map(|it| it.chunks_exact(Self::SLOT).rev()).filter(|slot| !is_vacant(slot))
    }

    /// One more bit of the hash counts now, so no result pushes out another.
    #[cold]
    fn grow(&mut self) {
        let old = std::mem::replace(self, Self::with_buckets(2 * self.buckets));
        old.results().for_each(|slot| self.put(&slot[..WORDS], slot[WORDS]));
    }

    pub fn answers_about(&self, live: &Live) -> impl Iterator<Item = Node> {
        self.results().filter(|slot| is_about(slot, live)).map(|slot| Node(slot[WORDS]))
    }

    /// Forgets all that names a dead node, whose number will be given to another.
    pub fn retain(&mut self, live: &Live) {
        self.occupied = 0;
        for bucket in self.words.get_mut().chunks_exact_mut(WORDS_IN_A_BUCKET) {
            let mut end = 0;
            for start in (0..Self::SLOTS_IN_A_BUCKET).map(|it| it * Self::SLOT) {
                let slot = &bucket[start..];
                if !is_vacant(slot) && is_about(slot, live) && live.has(Node(slot[WORDS])) {
                    bucket.copy_within(start..start + Self::SLOT, end);
                    end += Self::SLOT;
                    self.occupied += 1;
                }
            }
            bucket[end..].fill(0);
        }
    }
}
