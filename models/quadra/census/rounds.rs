//! One player's whole round as a single look-up.
//!
//! A *word* is a seat after a round. From the top it holds the *lead*, the player's state, and the
//! pile that it has filled. The lead is 0 without a set, 1 for a set on the round's last move, 2 on
//! the move before, and so on: the largest word at the table tells when the deal ended.

use super::automaton::Automaton;
use super::too_large;
use crate::models::quadra::Size;
use riffle_base::Result;
use riffle_base::text::grouped;

pub(super) const LEAD_SHIFT: u32 = 27;
/// The bits of a word below its lead.
pub(super) const BELOW_LEAD: u32 = (1 << LEAD_SHIFT) - 1;
const MAX_WORDS: usize = 1 << 26;
const MAX_PILES: usize = 1 << 16;

pub(super) struct Rounds {
    /// Indexed by state, then by the pile taken.
    pub words: Vec<u32>,
    /// A pile is a number below this, whose first digit in base `ranks` is its next card.
    pub piles: u32,
    pub pile_bits: u32,
    pub size: Size,
}

impl Rounds {
    /// The most states that fit in the table.
    pub fn room(size: Size) -> Result<usize> {
        match size.ranks().checked_pow(size.pile() as u32) {
            Some(piles) if piles <= MAX_PILES => Ok(MAX_WORDS / piles.next_power_of_two()),
            _ => {
                Err(too_large(format!("ranks to the power of pile exceeds {}", grouped(MAX_PILES))))
            }
        }
    }

    pub fn tabulate(automaton: &Automaton) -> Self {
        let size = automaton.size;
        let piles = size.ranks().pow(size.pile() as u32) as u32;
        let pile_bits = piles.next_power_of_two().ilog2();
        let words = Vec::with_capacity(automaton.states() as usize * piles as usize);
        let mut rounds = Self { words, piles, pile_bits, size };
        for state in 0..automaton.states() {
            rounds.add_piles(automaton, state, 0, size.pile() as u32);
        }
        rounds
    }

    /// Adds a word for every way to finish a round that has `left` moves to go.
    fn add_piles(&mut self, automaton: &Automaton, state: u32, discards: u32, left: u32) {
        let ranks = self.size.ranks() as u32;
        if automaton.holds_set(state) {
            let ended = (left + 1) << LEAD_SHIFT;
            self.words.extend(std::iter::repeat_n(ended, ranks.pow(left) as usize));
        } else if left == 0 {
            self.words.push(state << self.pile_bits | discards);
        } else {
            for step in automaton.moves(state) {
                let discards = discards * ranks + u32::from(step.discard - 1);
                self.add_piles(automaton, step.next, discards, left - 1);
            }
        }
    }

    pub fn play(&self, state: u32, pile: u32) -> u32 {
        self.words[(state * self.piles + pile) as usize]
    }

    pub fn state(&self, word: u32) -> u32 {
        (word & BELOW_LEAD) >> self.pile_bits
    }

    pub fn pile(&self, word: u32) -> u32 {
        word & ((1 << self.pile_bits) - 1)
    }

    /// The next word of a seat, from its own and that of its right-hand neighbour.
    pub fn next(&self, own: u32, right: u32) -> u32 {
        self.play(self.state(own), self.pile(right))
    }

    /// The length of a deal that ended in `round`, counted from 1, with this lead.
    pub fn length(&self, round: usize, lead: u32) -> usize {
        round * self.size.pile() + 1 - lead as usize
    }

    /// The ranks of `pile`, next card first.
    pub fn cards(&self, pile: u32) -> impl Iterator<Item = u8> + use<> {
        let ranks = self.size.ranks() as u32;
        (0..self.size.pile() as u32).rev().map(move |at| (pile / ranks.pow(at) % ranks) as u8 + 1)
    }

    /// Plays on from `words`, as they are after `round`. Gives the length, or `None` once the table
    /// is seen to repeat (Brent's cycle search).
    pub fn play_out(&self, words: &mut [u32], mut round: usize) -> Option<usize> {
        let (mut mark, mut remark_at) = (words.to_vec(), 2 * round);
        loop {
            let (mut right, mut largest) = (words[words.len() - 1], 0);
            for word in words.iter_mut() {
                (*word, right) = (self.next(*word, right), *word);
                largest = largest.max(*word);
            }
            round += 1;
            if largest > BELOW_LEAD {
                return Some(self.length(round, largest >> LEAD_SHIFT));
            }
            if words.iter().eq(&mark) {
                return None;
            }
            if round == remark_at {
                mark.copy_from_slice(words);
                remark_at *= 2;
            }
        }
    }
}
