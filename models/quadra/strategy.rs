//! How a player picks its discard.

use riffle_base::{Error, Result};
use std::sync::Arc;

/// A way to discard. It must be deterministic, and it sees ranks, never suits.
pub trait Strategy: Send + Sync {
    /// The name that results and traces carry.
    fn name(&self) -> &str;

    /// The index in `hand` of the card to discard.
    ///
    /// `hand` holds the ranks, counted from 1, with the card held longest first. `memory` is the
    /// player's own, and starts at 0. It should take few values, because it is part of the state.
    fn discard(&self, seat: usize, hand: &[u8], memory: &mut u32) -> usize;
}

/// Discards the rank held fewest of; among equals, the card held longest. It may never end.
#[derive(Clone, Copy, Debug)]
pub struct Greedy;

impl Strategy for Greedy {
    fn name(&self) -> &str {
        "greedy"
    }

    fn discard(&self, _seat: usize, hand: &[u8], _memory: &mut u32) -> usize {
        let mut rarest = 0;
        let mut fewest_copies = usize::MAX;
        for (index, rank) in hand.iter().enumerate() {
            let copies = hand.iter().filter(|&other| other == rank).count();
            if copies == 1 {
                return index;
            }
            if copies < fewest_copies {
                rarest = index;
                fewest_copies = copies;
            }
        }
        rarest
    }
}

/// Plays [`Greedy`] for a while, then collects the rank of its own seat. It ends on every deal.
#[derive(Clone, Copy, Debug)]
pub struct Patient;

impl Patient {
    /// Long enough that nearly every match is over first. Stored seeds depend on it.
    pub(crate) const GREEDY_MOVES: u32 = 16;
}

impl Strategy for Patient {
    fn name(&self) -> &str {
        "patient"
    }

    fn discard(&self, seat: usize, hand: &[u8], moves: &mut u32) -> usize {
        if *moves < Self::GREEDY_MOVES {
            *moves += 1;
            return Greedy.discard(seat, hand, &mut 0);
        }
        hand.iter().position(|&rank| usize::from(rank) != seat + 1).unwrap_or(0)
    }
}

pub(crate) fn strategy_named(name: &str) -> Result<Arc<dyn Strategy>> {
    if let Some(strategy) = super::program::strategy_named(name) {
        return strategy;
    }
    match name.trim().to_lowercase().as_str() {
        "patient" => Ok(Arc::new(Patient)),
        "greedy" => Ok(Arc::new(Greedy)),
        _ => Err(Error::input(format!("unknown strategy '{name}': choose patient or greedy"))),
    }
}
