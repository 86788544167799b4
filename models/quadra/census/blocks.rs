//! The ways to share the deck between the seats.
//!
//! A *block* gives every seat its share, and holds all deals with those shares. A *piece*, the unit
//! of threads, shards and checkpoints, is all blocks that give the first seats the same shares.

use super::too_large;
use crate::models::quadra::Size;
use riffle_base::text::grouped;
use riffle_base::{Random, Result};
use rustc_hash::FxHashMap;
use std::ops::ControlFlow;

const MAX_PIECES: usize = 1 << 24;

type Visit<'a> = dyn FnMut(&[u32], usize) -> ControlFlow<()> + 'a;

/// A multiset of ranks, as counters of six bits. The size of a census keeps ranks below 21.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Ranks(u128);

impl Ranks {
    /// The top bit of each of 21 counters, which a subtraction borrows if it falls short.
    const GUARDS: u128 = ((1 << 126) - 1) / 63 * 32;

    pub fn of(ranks: impl Iterator<Item = u8>) -> Self {
        Self(ranks.map(|rank| 1 << (6 * rank)).sum())
    }

    pub fn deck(size: Size) -> Self {
        Self(Self::of(1..=size.ranks() as u8).0 * size.copies() as u128)
    }

    pub fn without(self, part: Self) -> Option<Self> {
        let left = (self.0 | Self::GUARDS) - part.0;
        (left & Self::GUARDS == Self::GUARDS).then_some(Self(left ^ Self::GUARDS))
    }
}

pub(super) struct Blocks {
    size: Size,
    rotates: bool,
    shares: Vec<Ranks>,
    numbers: FxHashMap<Ranks, u32>,
    /// The shares of the first two seats.
    pieces: Vec<[u32; 2]>,
}

impl Blocks {
    pub fn list(size: Size, shares: &[Ranks], rotates: bool) -> Result<Self> {
        let numbers = shares.iter().copied().zip(0..).collect();
        let mut blocks =
            Self { size, rotates, shares: shares.to_vec(), numbers, pieces: Vec::new() };
        let mut pieces = Vec::new();
        for (first, rest) in blocks.choices(0, Ranks::deck(size)) {
            pieces.extend(blocks.choices(first, rest).map(|(second, _)| [first, second]));
            if pieces.len() > MAX_PIECES {
                return Err(too_large(format!("it has over {} pieces", grouped(MAX_PIECES))));
            }
        }
        // A fixed shuffle evens out the shards, and makes the time so far foretell the rest.
        Random::new(0).shuffle(&mut pieces);
        blocks.pieces = pieces;
        Ok(blocks)
    }

    pub fn pieces(&self) -> u64 {
        self.pieces.len() as u64
    }

    /// Calls `visit` with the shares of each block, and the number of rotations it stands for.
    pub fn visit(&self, piece: u64, visit: &mut Visit) -> ControlFlow<()> {
        let mut block = self.pieces[piece as usize].to_vec();
        let take = |rest: Ranks, &share: &u32| rest.without(self.shares[share as usize]);
        let rest = block.iter().try_fold(Ranks::deck(self.size), take);
        self.complete(&mut block, rest.expect("a piece fits the deck"), visit)
    }

    fn complete(&self, block: &mut Vec<u32>, rest: Ranks, visit: &mut Visit) -> ControlFlow<()> {
        let (first, free_seats) = (block[0], self.size.players() - block.len());
        if free_seats == 0 {
            return self.rotations(block).into_iter().try_for_each(|turns| visit(block, turns));
        }
        let mut choose = |(share, rest)| {
            block.push(share);
            let flow = self.complete(block, rest, visit);
            block.pop();
            flow
        };
        if free_seats == 1 {
            return choose((self.numbers[&rest], Ranks(0)));
        }
        self.choices(first, rest).try_for_each(choose)
    }

    /// The shares that fit in `rest`, each with what it leaves. The least rotation of a block starts
    /// with its lowest share, so those below the `first` seat's are left out.
    fn choices(&self, first: u32, rest: Ranks) -> impl Iterator<Item = (u32, Ranks)> {
        let lowest = if self.rotates { first } else { 0 };
        let shares = (lowest..).zip(&self.shares[lowest as usize..]);
        shares.filter_map(move |(number, &share)| Some((number, rest.without(share)?)))
    }

    /// How many different blocks `block` stands for, or `None` if another stands for it.
    fn rotations(&self, block: &[u32]) -> Option<usize> {
        if !self.rotates {
            return Some(1);
        }
        for turn in 1..block.len() {
            match block[turn..].iter().chain(&block[..turn]).cmp(block) {
                std::cmp::Ordering::Less => return None,
                std::cmp::Ordering::Equal => return Some(turn),
                std::cmp::Ordering::Greater => {}
            }
        }
        Some(block.len())
    }
}
