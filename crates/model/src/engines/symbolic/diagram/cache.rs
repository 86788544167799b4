//! Remembers the results of operations. A newer result may push out an older one.

use super::nodes::{Live, Node};
use crate::arrays::{Zeroed, prefetch};
use rustc_hash::FxHasher;
use std::hash::Hasher;

const FIRST_SLOTS: usize = 1 << 8;
const LARGE_SLOTS: usize = 1 << 17;
const MOST_SLOTS: usize = 1 << 25;

/// The first two words are nodes, of which the first is never empty. The rest name the operation.
pub(super) type Key<const WORDS: usize> = [u32; WORDS];

/// Each *slot* is a key and then its answer. A vacant one is all zeros.
pub(super) struct Cache<const WORDS: usize> {
    words: Zeroed,
    slots: usize,
    occupied: usize,
}

fn is_vacant(slot: &[u32]) -> bool {
    slot[0] == Node::EMPTY.0
}

fn is_about(slot: &[u32], live: &Live) -> bool {
    live.has(Node(slot[0])) && live.has(Node(slot[1]))
}

impl<const WORDS: usize> Cache<WORDS> {
    pub fn new() -> Self {
        Self::with_slots(FIRST_SLOTS)
    }

    fn with_slots(slots: usize) -> Self {
        Self { words: Zeroed::new(slots * (WORDS + 1)), slots, occupied: 0 }
    }

    /// Where the slot of `key` starts.
    #[inline]
    fn start(&self, key: &[u32]) -> usize {
        let mut hasher = FxHasher::default();
        for &word in key {
            hasher.write_u32(word);
        }
        (hasher.finish() as usize & (self.slots - 1)) * (WORDS + 1)
    }

    #[inline]
    pub fn get(&self, key: Key<WORDS>) -> Option<Node> {
        let slot = &self.words.get()[self.start(&key)..][..WORDS + 1];
        (slot[..WORDS] == key).then_some(Node(slot[WORDS]))
    }

    /// Whether its slots are too many for the processor's own caches.
    #[inline]
    pub fn is_large(&self) -> bool {
        self.slots >= LARGE_SLOTS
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

    #[inline]
    fn put(&mut self, key: &[u32], answer: u32) {
        let start = self.start(key);
        let slot = &mut self.words.get_mut()[start..][..WORDS + 1];
        self.occupied += usize::from(is_vacant(slot));
        slot[..WORDS].copy_from_slice(key);
        slot[WORDS] = answer;
    }

    fn grows_at(&self) -> usize {
        if self.slots < MOST_SLOTS { self.slots / 2 } else { usize::MAX }
    }

    /// What the cache is about to allocate.
    pub fn growth_bytes(&self) -> usize {
        let is_near = self.occupied + self.slots / 8 >= self.grows_at();
        if is_near { 2 * size_of_val(self.words.get()) } else { 0 }
    }

    fn results(&self) -> impl Iterator<Item = &[u32]> {
        self.words.get().chunks_exact(WORDS + 1).filter(|slot| !is_vacant(slot))
    }

    /// One more bit of the hash counts now, so no result pushes out another.
    #[cold]
    fn grow(&mut self) {
        let old = std::mem::replace(self, Self::with_slots(2 * self.slots));
        for slot in old.results() {
            self.put(&slot[..WORDS], slot[WORDS]);
        }
    }

    pub fn answers_about(&self, live: &Live) -> impl Iterator<Item = Node> {
        self.results().filter(|slot| is_about(slot, live)).map(|slot| Node(slot[WORDS]))
    }

    /// Forgets all that names a dead node, whose number will be given to another.
    pub fn retain(&mut self, live: &Live) {
        for slot in self.words.get_mut().chunks_exact_mut(WORDS + 1) {
            if !(is_about(slot, live) && live.has(Node(slot[WORDS]))) {
                slot.fill(0);
                self.occupied -= 1;
            }
        }
    }
}
