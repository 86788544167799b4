//! Remembers the results of operations. A newer result may push out an older one.

use super::nodes::{Live, Node};
use rustc_hash::FxHasher;
use std::hash::Hasher;

const FIRST_SLOTS: usize = 1 << 8;
const MOST_SLOTS: usize = 1 << 24;

/// The first two words are nodes, of which the first is never empty. The rest name the operation.
pub(super) type Key<const WORDS: usize> = [u32; WORDS];

#[derive(Clone, Copy)]
struct Slot<const WORDS: usize> {
    key: Key<WORDS>,
    answer: Node,
}

impl<const WORDS: usize> Slot<WORDS> {
    const VACANT: Self = Self { key: [Node::EMPTY.0; WORDS], answer: Node::EMPTY };

    fn is_vacant(&self) -> bool {
        self.key[0] == Node::EMPTY.0
    }

    fn is_about(&self, live: &Live) -> bool {
        live.has(Node(self.key[0])) && live.has(Node(self.key[1]))
    }
}

pub(super) struct Cache<const WORDS: usize> {
    slots: Vec<Slot<WORDS>>,
    occupied: usize,
}

impl<const WORDS: usize> Cache<WORDS> {
    pub fn new() -> Self {
        Self { slots: vec![Slot::VACANT; FIRST_SLOTS], occupied: 0 }
    }

    #[inline]
    fn index(&self, key: Key<WORDS>) -> usize {
        let mut hasher = FxHasher::default();
        for word in key {
            hasher.write_u32(word);
        }
        hasher.finish() as usize & (self.slots.len() - 1)
    }

    #[inline]
    pub fn get(&self, key: Key<WORDS>) -> Option<Node> {
        let slot = &self.slots[self.index(key)];
        (slot.key == key).then_some(slot.answer)
    }

    #[inline]
    pub fn insert(&mut self, key: Key<WORDS>, answer: Node) {
        if self.occupied >= self.grows_at() {
            self.grow();
        }
        let index = self.index(key);
        self.occupied += usize::from(self.slots[index].is_vacant());
        self.slots[index] = Slot { key, answer };
    }

    fn grows_at(&self) -> usize {
        if self.slots.len() < MOST_SLOTS { self.slots.len() / 2 } else { usize::MAX }
    }

    /// What the cache is about to allocate.
    pub fn growth_bytes(&self) -> usize {
        let is_near = self.occupied + self.slots.len() / 8 >= self.grows_at();
        if is_near { size_of_val(&self.slots[..]) } else { 0 }
    }

    /// One more bit of the hash counts now, so each result stays or moves to the new half.
    #[cold]
    fn grow(&mut self) {
        let old_length = self.slots.len();
        self.slots.resize(2 * old_length, Slot::VACANT);
        for old in 0..old_length {
            let new = self.index(self.slots[old].key);
            if !self.slots[old].is_vacant() {
                self.slots.swap(old, new);
            }
        }
    }

    pub fn answers_about(&self, live: &Live) -> impl Iterator<Item = Node> {
        let slots = self.slots.iter().filter(|slot| !slot.is_vacant() && slot.is_about(live));
        slots.map(|slot| slot.answer)
    }

    /// Forgets all that names a dead node, whose number will be given to another.
    pub fn retain(&mut self, live: &Live) {
        for slot in &mut self.slots {
            if !(slot.is_about(live) && live.has(slot.answer)) {
                *slot = Slot::VACANT;
                self.occupied -= 1;
            }
        }
    }
}
