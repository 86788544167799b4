//! Every state seen, stored exactly.
//!
//! The hash of a state picks one of a fixed number of shards. Only one worker fills a shard at a
//! time, and always in the same order, so the store is the same for any number of workers and
//! needs no atomics. A shard lists its states in the order found, which makes it the queue of the
//! search too, and indexes them in an open-addressed table of four bytes a slot.

use memmap2::MmapMut;

pub(super) const SHARDS: usize = 16;
const HUGE_PAGE_BYTES: usize = 2 << 20;
/// How far ahead a probe is prefetched.
const AHEAD: usize = 12;

#[inline(always)]
pub(super) fn hash(state: &[u64]) -> u64 {
    let mix = |word: u64, factor: u64| {
        let product = u128::from(word) * u128::from(factor);
        (product >> 64) as u64 ^ product as u64
    };
    let folded = state
        .iter()
        .fold(0x243f_6a88_85a3_08d3, |hash, &word| mix(hash ^ word, 0x9e37_79b9_7f4a_7c15));
    folded.wrapping_mul(0xd6e8_feb8_6659_fd93)
}

#[inline(always)]
pub(super) fn shard_of(hash: u64) -> usize {
    (hash >> 60) as usize
}

#[inline(always)]
pub(super) fn prefetch<T>(items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing and is allowed at any address, and every x86-64 has SSE.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(index).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (items, index);
}

/// Zeroed numbers. Large arrays ask for huge pages, since they are read at random.
pub(super) enum Zeroed {
    Small(Vec<u32>),
    Large(MmapMut),
}

impl Zeroed {
    pub fn new(count: usize) -> Self {
        let bytes = count * size_of::<u32>();
        let map = (bytes >= HUGE_PAGE_BYTES).then(|| MmapMut::map_anon(bytes).ok()).flatten();
        #[cfg(target_os = "linux")]
        let map = map.inspect(|map| drop(map.advise(memmap2::Advice::HugePage)));
        map.map_or_else(|| Zeroed::Small(vec![0; count]), Zeroed::Large)
    }

    #[inline(always)]
    pub fn get(&self) -> &[u32] {
        match self {
            Zeroed::Small(numbers) => numbers,
            Zeroed::Large(map) => bytemuck::cast_slice(map),
        }
    }

    #[inline(always)]
    pub fn get_mut(&mut self) -> &mut [u32] {
        match self {
            Zeroed::Small(numbers) => numbers,
            Zeroed::Large(map) => bytemuck::cast_slice_mut(map),
        }
    }
}

pub(super) struct Shard {
    states: Vec<u64>,
    count: usize,
    /// A slot holds one more than a state's index, and bits of its hash in what is left over.
    slots: Zeroed,
    /// Where each level of the search starts.
    levels: Vec<u32>,
}

#[inline(always)]
fn first_slot(slots: &[u32], hash: u64) -> usize {
    (hash >> 28) as usize & (slots.len() - 1)
}

#[inline(always)]
fn tag(slots: &[u32], hash: u64) -> u32 {
    (hash as u32).rotate_left(4) & !(slots.len() as u32 - 1)
}

/// The index of `state`, or the empty slot where it belongs.
#[inline(always)]
fn probe(slots: &[u32], states: &[u64], state: &[u64], hash: u64) -> Result<usize, usize> {
    let (mask, tag) = (slots.len() - 1, tag(slots, hash));
    let mut slot = first_slot(slots, hash);
    while slots[slot] != 0 {
        let number = (slots[slot] ^ tag) as usize;
        if number <= mask && states[(number - 1) * state.len()..][..state.len()].iter().eq(state) {
            return Ok(number - 1);
        }
        slot = (slot + 1) & mask;
    }
    Err(slot)
}

#[inline(always)]
fn prefetch_state(slots: &[u32], states: &[u64], hash: u64, words: usize) {
    let number = (slots[first_slot(slots, hash)] ^ tag(slots, hash)) as usize;
    let index = if number < slots.len() { number.wrapping_sub(1) } else { 0 };
    prefetch(states, index.wrapping_mul(words));
}

impl Shard {
    fn slots_for(count: usize) -> usize {
        (count * 10 / 7 + 1).next_power_of_two()
    }

    /// The bytes that the table grows by, if `more` states arrive.
    pub fn growth_bytes(&self, more: usize) -> usize {
        Self::slots_for(self.count + more).saturating_sub(self.slots.get().len()) * size_of::<u32>()
    }

    fn grow(&mut self, room: usize, words: usize) {
        // The list has every state, so the old table can go first.
        self.slots = Zeroed::Small(Vec::new());
        self.slots = Zeroed::new(Self::slots_for(room));
        let slots = self.slots.get_mut();
        let mut ahead = self.states.chunks_exact(words).skip(AHEAD);
        for (number, state) in (1..).zip(self.states.chunks_exact(words)) {
            ahead.next().inspect(|later| prefetch(slots, first_slot(slots, hash(later))));
            let hash = hash(state);
            let mut slot = first_slot(slots, hash);
            while slots[slot] != 0 {
                slot = (slot + 1) & (slots.len() - 1);
            }
            slots[slot] = tag(slots, hash) | number;
        }
    }

    /// Adds those of `batch` that are new.
    pub fn insert(&mut self, batch: &[u64], words: usize) {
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
        let state = |index: usize| &batch[index * words..][..words];
        for index in 0..count.min(2 * AHEAD) {
            prefetch(slots, first_slot(slots, hash(state(index))));
        }
        for index in 0..count {
            if index + 2 * AHEAD < count {
                prefetch(slots, first_slot(slots, hash(state(index + 2 * AHEAD))));
            }
            if index + AHEAD < count {
                prefetch_state(slots, &self.states, hash(state(index + AHEAD)), words);
            }
            let hash = hash(state(index));
            if let Err(slot) = probe(slots, &self.states, state(index), hash) {
                self.states.extend_from_slice(state(index));
                self.count += 1;
                slots[slot] = tag(slots, hash) | self.count as u32;
            }
        }
    }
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
        let shard =
            |_| Shard { states: Vec::new(), count: 0, slots: Zeroed::new(4), levels: vec![0] };
        let mut store = Self { shards: (0..SHARDS).map(shard).collect(), words };
        let first = vec![0; words];
        store.shards[shard_of(hash(&first))].insert(&first, words);
        store.close_level();
        store
    }

    /// Ends the level that is being filled.
    pub fn close_level(&mut self) {
        self.shards.iter_mut().for_each(|shard| shard.levels.push(shard.count as u32));
    }

    pub fn len(&self) -> usize {
        self.shards.iter().map(|shard| shard.count).sum()
    }

    pub fn bytes(&self) -> usize {
        self.shards
            .iter()
            .map(|shard| size_of_val(&*shard.states) + size_of_val(shard.slots.get()))
            .sum()
    }

    pub fn shard_len(&self, shard: usize) -> u32 {
        self.shards[shard].count as u32
    }

    pub fn level_in(&self, shard: usize, level: usize) -> std::ops::Range<u32> {
        self.shards[shard].levels[level]..self.shards[shard].levels[level + 1]
    }

    /// The fewest transitions that lead to a state.
    pub fn level_of(&self, at: Address) -> usize {
        self.shards[at.shard as usize].levels.partition_point(|&start| start <= at.index) - 1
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
        let located = || {
            batch.chunks_exact(words).map(|state| {
                let hash = hash(state);
                (state, hash, &self.shards[shard_of(hash)])
            })
        };
        located().for_each(|(_, hash, shard)| {
            prefetch(shard.slots.get(), first_slot(shard.slots.get(), hash))
        });
        located().for_each(|(_, hash, shard)| {
            prefetch_state(shard.slots.get(), &shard.states, hash, words)
        });
        for (state, hash, shard) in located() {
            let index = probe(shard.slots.get(), &shard.states, state, hash).ok();
            each(index.map(|index| Address { shard: shard_of(hash) as u32, index: index as u32 }));
        }
    }
}
