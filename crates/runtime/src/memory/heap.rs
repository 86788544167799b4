//! The guest's heap. Each thread has an arena, and no memory is given out twice in one run.

use super::layout::{self, Address};
use super::shadow::Access;
use riffle_check::program::ThreadId;
use std::ops::Range;

const GRANULE: u64 = 16;
const GROWTH: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub struct Block {
    pub start: u64,
    pub bytes: u64,
    /// Who has freed it, and the [`Site`](crate::call::Sites) of that if the run is told.
    pub freed: Option<(ThreadId, u64)>,
    /// The site of its allocation, if the run is told.
    pub site: u64,
    /// Its allocation counts as a write, unless the runtime itself hands it to other threads.
    pub making: Option<Access>,
    /// The events that its thread had made before.
    epoch: u32,
}

impl Block {
    pub fn range(&self) -> Range<u64> {
        self.start..self.start + self.bytes
    }
}

pub struct Arena {
    start: u64,
    top: u64,
    mapped_until: u64,
    /// In the order of their addresses.
    blocks: Vec<Block>,
    /// A bit for each granule.
    freed: Vec<u64>,
}

impl Arena {
    pub fn of(thread: ThreadId) -> Self {
        let start = layout::region_of(thread) + layout::ARENA;
        Self { start, top: start, mapped_until: start, blocks: Vec::new(), freed: Vec::new() }
    }

    pub fn clear(&mut self) {
        layout::clear(self.start..self.top);
        self.top = self.start;
        self.blocks.clear();
        self.freed.clear();
    }

    /// Gives zeros. The caller keeps the total well below the size of a region.
    pub fn allocate(
        &mut self,
        bytes: u64,
        alignment: u64,
        site: u64,
        making: Access,
    ) -> Option<Address> {
        // The gap keeps a small overrun away from the next block.
        let start = (self.top + GRANULE).next_multiple_of(alignment.max(GRANULE));
        let top = (start + bytes.max(1)).next_multiple_of(GRANULE);
        if top + GRANULE > self.mapped_until {
            let end = (top + GRANULE).next_multiple_of(GROWTH);
            layout::map(self.mapped_until..end).ok()?;
            self.mapped_until = end;
        }
        self.top = top + GRANULE;
        self.blocks.push(Block {
            start,
            bytes,
            freed: None,
            site,
            making: Some(making),
            epoch: making.epoch,
        });
        Some(Address(start))
    }

    fn index_at(&self, address: u64) -> Option<usize> {
        let index = self.blocks.partition_point(|it| it.start <= address).checked_sub(1)?;
        let block = &self.blocks[index];
        (address < (block.start + block.bytes.max(1)).next_multiple_of(GRANULE)).then_some(index)
    }

    pub fn block_at(&self, address: u64) -> Option<Block> {
        self.index_at(address).map(|it| self.blocks[it])
    }

    pub fn live_blocks(&self) -> impl Iterator<Item = Range<u64>> {
        self.blocks.iter().filter(|it| it.freed.is_none()).map(Block::range)
    }

    /// Lets any thread use the last block.
    pub fn publish_the_last(&mut self) {
        self.blocks.last_mut().into_iter().for_each(|it| it.making = None);
    }

    /// The allocation at the address, if a thread that has `seen` so many of the owner's events may not know of it.
    #[inline]
    pub fn unseen_making(&self, address: u64, seen: u32) -> Option<Access> {
        self.blocks.last().filter(|it| it.epoch >= seen)?;
        self.block_at(address).filter(|it| it.epoch >= seen)?.making
    }

    /// There must be a block at `start`.
    pub fn free(&mut self, start: u64, by: ThreadId, site: u64) {
        let index = self.index_at(start).expect("the caller has found it");
        let block = &mut self.blocks[index];
        block.freed = Some((by, site));
        let granules = (start - self.start) / GRANULE
            ..(start - self.start + block.bytes.max(1)).div_ceil(GRANULE);
        self.freed.resize(self.freed.len().max(granules.end.div_ceil(64) as usize), 0);
        granules.for_each(|it| self.freed[(it / 64) as usize] |= 1 << (it % 64));
    }

    #[inline]
    pub fn is_freed(&self, address: u64) -> bool {
        let granule = (address - self.start) / GRANULE;
        self.freed.get((granule / 64) as usize).is_some_and(|bits| bits >> (granule % 64) & 1 == 1)
    }
}
