//! The two kinds of cards that a player can hold: blank ones, and those of a real deal.

use super::player::{Cards, Face};
use super::{Card, Deal, Strategy};
use riffle_model::{choose, ensure};
use std::fmt;
use std::sync::Arc;

pub(super) const HAND_LIMIT: &str = "hand-limit";
pub(super) const FIFO_ORDER: &str = "fifo-order";

fn ensure_hand_limit(cards: usize, most: usize) {
    ensure(HAND_LIMIT, cards <= most, "the hand has too many cards");
}

/// Cards with no faces. Every real match is one of the matches played with them.
pub(super) struct Blank {
    pub hand: usize,
    pub pile: usize,
    pub most_in_hand: usize,
    pub sets: Sets,
}

/// When a blank hand is a set.
#[derive(Clone, Copy)]
pub(super) enum Sets {
    /// Each look at the hand goes both ways.
    AnyTime,
    /// Everybody holds one after this many moves.
    After(u32),
    /// The runs of `AnyTime` in which each look finds none.
    #[cfg(feature = "cli")]
    Never,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct FaceDown;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Count(pub usize);

impl Cards for Blank {
    type Card = FaceDown;
    type Hand = Count;

    fn hand(&self, _: usize) -> Count {
        Count(self.hand)
    }

    fn pile(&self, _: usize) -> Vec<FaceDown> {
        vec![FaceDown; self.pile]
    }

    fn holds_set(&self, _: &Count, moves: u32) -> bool {
        match self.sets {
            Sets::AnyTime => choose(2) == 1,
            Sets::After(enough) => moves >= enough,
            // Still a choice, so that a trace of these runs is also one of `AnyTime`.
            #[cfg(feature = "cli")]
            Sets::Never => choose(1) == 1,
        }
    }

    fn receive(&self, hand: &mut Count, _: FaceDown) {
        hand.0 += 1;
        ensure_hand_limit(hand.0, self.most_in_hand);
    }

    fn pick_discard(&self, _: usize, hand: &Count) -> (FaceDown, Count) {
        (FaceDown, Count(hand.0 - 1))
    }

    fn face(_: &FaceDown) -> Face {
        None
    }

    fn faces(hand: &Count) -> Vec<Face> {
        vec![None; hand.0]
    }
}

/// The cards of one deal, played with one strategy.
pub(super) struct Dealt {
    pub deal: Deal,
    pub strategy: Arc<dyn Strategy>,
    pub most_in_hand: usize,
}

/// A card on a pile. Tickets are given out in turn, so the taker can check the order.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Passed {
    pub card: Card,
    ticket: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Hand {
    /// The card held longest is first.
    pub cards: Vec<Card>,
    memory: u32,
    ticket_expected: u8,
    ticket_to_give: u8,
}

impl Hand {
    pub fn is_set(&self) -> bool {
        self.cards.iter().all(|card| card.rank() == self.cards[0].rank())
    }
}

impl fmt::Debug for Passed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.card, f)
    }
}

impl Dealt {
    /// Tickets wrap round, but no pile is tall enough to hold one twice.
    fn ticket_after(&self, ticket: u8) -> u8 {
        (ticket + 1) % (self.deal.size().pile() as u8 + 1)
    }
}

impl Cards for Dealt {
    type Card = Passed;
    type Hand = Hand;

    fn hand(&self, seat: usize) -> Hand {
        let ticket_to_give = self.deal.size().pile() as u8;
        Hand { cards: self.deal.hand(seat).to_vec(), memory: 0, ticket_expected: 0, ticket_to_give }
    }

    fn pile(&self, seat: usize) -> Vec<Passed> {
        (0..).zip(self.deal.pile(seat)).map(|(ticket, &card)| Passed { card, ticket }).collect()
    }

    fn holds_set(&self, hand: &Hand, _: u32) -> bool {
        hand.is_set()
    }

    fn receive(&self, hand: &mut Hand, Passed { card, ticket }: Passed) {
        ensure(FIFO_ORDER, ticket == hand.ticket_expected, "a card was taken out of turn");
        hand.ticket_expected = self.ticket_after(ticket);
        hand.cards.push(card);
        ensure_hand_limit(hand.cards.len(), self.most_in_hand);
    }

    fn pick_discard(&self, seat: usize, hand: &Hand) -> (Passed, Hand) {
        let ranks: Vec<u8> = hand.cards.iter().map(|card| card.rank()).collect();
        let mut rest =
            Hand { ticket_to_give: self.ticket_after(hand.ticket_to_give), ..hand.clone() };
        let card = rest.cards.remove(self.strategy.discard(seat, &ranks, &mut rest.memory));
        (Passed { card, ticket: hand.ticket_to_give }, rest)
    }

    fn face(passed: &Passed) -> Face {
        Some(passed.card)
    }

    fn faces(hand: &Hand) -> Vec<Face> {
        hand.cards.iter().copied().map(Some).collect()
    }
}
