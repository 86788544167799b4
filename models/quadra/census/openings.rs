//! The first round, played once for each seat's part of a deal.
//!
//! In round one a player meets only its hand and the pile on its right: its *cell*. The ranks in a
//! cell, without their order, are its *share* of the deck. Many cells of one share leave the player
//! in states that are alike and with the same discards, and from then on are played as one *group*.

use super::automaton::{Automaton, Hand};
use super::blocks::Ranks;
use super::likeness::Likeness;
use super::rounds::{LEAD_SHIFT, Rounds};
use super::tally::{Count, arrangements};
use indexmap::IndexMap;

/// A cell, or a group of them, after round one.
#[derive(Clone, Copy)]
pub(super) struct Opening {
    pub word: u32,
    /// The index of the cell, or of the group.
    pub origin: u32,
    pub count: Count,
}

struct Cell {
    hand: usize,
    pile: u32,
    count: Count,
}

pub(super) struct Openings {
    /// Every share, in the order in which they are numbered.
    pub shares: Vec<Ranks>,
    /// The groups, by seat and then by share. Where the seats are alike, there is one seat.
    groups: Vec<Vec<Vec<Opening>>>,
    /// The cells of each group.
    members: Vec<Vec<u32>>,
    cells: Vec<Cell>,
    hands: Vec<Hand>,
    /// The word after round one, by seat and then by cell.
    words: Vec<Vec<u32>>,
}

impl Openings {
    pub fn play(automaton: &Automaton, rounds: &Rounds, likeness: &Likeness) -> Self {
        let (cells, by_share) = cells(automaton, rounds);
        let players = automaton.size.players();
        let first_round = |seat| {
            cells
                .iter()
                .map(|cell| rounds.play(automaton.start(seat, cell.hand), cell.pile))
                .collect()
        };
        let mut openings = Self {
            shares: by_share.keys().copied().collect(),
            groups: Vec::new(),
            members: Vec::new(),
            words: (0..players).map(first_round).collect(),
            cells,
            hands: automaton.dealt.clone(),
        };
        let outcome = |word| {
            (word >> LEAD_SHIFT, likeness.kinds[rounds.state(word) as usize], rounds.pile(word))
        };
        for seat in 0..if likeness.rotates { 1 } else { players } {
            let groups = by_share.values().map(|cells| openings.merge(seat, cells, outcome));
            let groups = groups.collect();
            openings.groups.push(groups);
        }
        openings
    }

    fn merge(
        &mut self,
        seat: usize,
        cells: &[u32],
        outcome: impl Fn(u32) -> (u32, u32, u32),
    ) -> Vec<Opening> {
        let mut groups = IndexMap::new();
        for &cell in cells {
            let Opening { word, count, .. } = self.alone(seat, cell);
            let group = groups.entry(outcome(word)).or_insert_with(|| {
                self.members.push(Vec::new());
                Opening { word, origin: self.members.len() as u32 - 1, count: Count::default() }
            });
            group.count += count;
            self.members[group.origin as usize].push(cell);
        }
        groups.into_values().collect()
    }

    pub fn groups(&self, seat: usize, share: u32) -> &[Opening] {
        &self.groups[seat % self.groups.len()][share as usize]
    }

    pub fn members(&self, group: u32) -> &[u32] {
        &self.members[group as usize]
    }

    /// `cell` at `seat`, standing for nothing but itself.
    pub fn alone(&self, seat: usize, cell: u32) -> Opening {
        let index = cell as usize;
        Opening { word: self.words[seat][index], origin: cell, count: self.cells[index].count }
    }

    /// The ranks of the deal with these cells: the hands, then the piles.
    pub fn ranks(&self, cells: &[u32], rounds: &Rounds) -> Vec<u8> {
        let cell = |seat: usize| &self.cells[cells[seat % cells.len()] as usize];
        let hands = (0..cells.len()).flat_map(|seat| self.hands[cell(seat).hand].iter().copied());
        let piles = (0..cells.len()).flat_map(|seat| rounds.cards(cell(seat + 1).pile));
        hands.chain(piles).collect()
    }
}

/// Every cell that the deck allows, and their indices by share.
fn cells(automaton: &Automaton, rounds: &Rounds) -> (Vec<Cell>, IndexMap<Ranks, Vec<u32>>) {
    let deck = Ranks::deck(automaton.size);
    let (mut cells, mut by_share) = (Vec::new(), IndexMap::<_, Vec<_>>::new());
    for (hand, held) in automaton.dealt.iter().enumerate() {
        let orders = arrangements(held.chunk_by(u8::eq).map(<[u8]>::len));
        let count = Count { deals: 1, orders: orders.expect("a hand is small") };
        for pile in 0..rounds.piles {
            let share = Ranks::of(held.iter().copied().chain(rounds.cards(pile)));
            if deck.without(share).is_some() {
                by_share.entry(share).or_default().push(cells.len() as u32);
                cells.push(Cell { hand, pile, count });
            }
        }
    }
    (cells, by_share)
}
