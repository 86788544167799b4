//! The work of one worker: expanding some states, without changing anything that is shared.

use super::monitors::Monitor;
use crate::engines::explicit::store::{Address, SHARDS, Store, shard_of};
use crate::engines::explicit::tables::Tables;
use crate::learn::conditions::Conditions;
use std::ops::Range;

const CHUNK_STATES: usize = 2048;
const MOST_CHUNKS: usize = 32;

/// Some states of one level and one shard, and what expanding them gave.
#[derive(Default)]
// Workers write to neighbouring chunks, which must not share a pair of cache lines.
#[repr(align(128))]
pub(super) struct Chunk {
    pub shard: u32,
    indices: Range<u32>,
    /// By the shard that they belong to.
    pub successors: [Vec<u64>; SHARDS],
    pub transitions: u64,
    /// States that need something learnt first.
    pub put_aside: Vec<u32>,
    /// States that may decide a property.
    pub notable: Vec<u32>,
}

/// The chunks that are expanded together. Their memory serves batch after batch.
#[derive(Default)]
pub(super) struct Batch {
    chunks: Vec<Chunk>,
    in_use: usize,
}

impl Batch {
    /// Takes up to `most_states` from what is `left` of a level in each shard. Gives how many.
    pub fn fill(&mut self, left: &mut [Range<u32>], most_states: usize) -> usize {
        self.in_use = 0;
        let mut states = 0;
        for (shard, left) in left.iter_mut().enumerate() {
            while left.start < left.end && self.in_use < MOST_CHUNKS && states < most_states {
                let length = left.len().min(most_states - states).min(CHUNK_STATES);
                if self.chunks.len() == self.in_use {
                    self.chunks.push(Chunk::default());
                }
                let chunk = &mut self.chunks[self.in_use];
                chunk.shard = shard as u32;
                chunk.indices = left.start..left.start + length as u32;
                left.start = chunk.indices.end;
                self.in_use += 1;
                states += length;
            }
        }
        states
    }

    pub fn chunks(&mut self) -> &mut [Chunk] {
        &mut self.chunks[..self.in_use]
    }
}

/// The part of a search that workers share.
pub(super) struct Expander<'a> {
    pub tables: &'a Tables,
    pub conditions: &'a Conditions,
    pub store: &'a Store,
    pub monitors: &'a [Monitor],
}

impl Expander<'_> {
    pub fn expand_all(&self, chunk: &mut Chunk) {
        for successors in &mut chunk.successors {
            successors.clear();
        }
        self.expand(chunk, chunk.indices.clone());
    }

    /// Call this once the states that were put aside have been learnt from.
    pub fn expand_put_aside(&self, chunk: &mut Chunk) {
        let put_aside = std::mem::take(&mut chunk.put_aside);
        self.expand(chunk, put_aside.into_iter());
        assert!(chunk.put_aside.is_empty(), "a state was learnt from and is still unknown");
    }

    /// The usual lengths of a state get a copy of the loop in which the length is a constant.
    fn expand(&self, chunk: &mut Chunk, indices: impl Iterator<Item = u32>) {
        match self.tables.words {
            1 => self.expand_sized(chunk, indices, 1),
            2 => self.expand_sized(chunk, indices, 2),
            words => self.expand_sized(chunk, indices, words),
        }
    }

    #[inline(always)]
    fn expand_sized(&self, chunk: &mut Chunk, indices: impl Iterator<Item = u32>, words: usize) {
        let mut successors = Vec::new();
        for index in indices {
            let state = &self.store.state(Address { shard: chunk.shard, index })[..words];
            successors.clear();
            let Some(spurious) = self.tables.expand_quietly(state, &mut successors) else {
                chunk.put_aside.push(index);
                continue;
            };
            // Nobody is promised a spurious wake-up, so it rescues no deadlock.
            let can_move = successors.len() > spurious * words;
            let mut is_known = true;
            let mut is_notable = !can_move;
            // No check runs after a failure, which may have left the data half changed.
            if can_move || !self.tables.has_failed(state) {
                for monitor in self.monitors {
                    let value_of = |read| self.tables.value(read, state);
                    let value = self.conditions.value(monitor.condition, value_of);
                    is_known &= value.is_some();
                    is_notable |= value == monitor.goal.deciding_value();
                }
            }
            if !is_known {
                chunk.put_aside.push(index);
                continue;
            }
            if is_notable {
                chunk.notable.push(index);
            }
            chunk.transitions += (successors.len() / words) as u64;
            for successor in successors.chunks_exact(words) {
                chunk.successors[shard_of(successor)].extend_from_slice(successor);
            }
        }
    }
}
