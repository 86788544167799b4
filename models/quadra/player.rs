//! What a player does, on every engine. The exercise gives it as a loop:
//!
//! ```text
//! while the hand is no set, and nobody has won:
//!     take a card, then discard one      (hand of four: discard, then take)
//!     count the move
//! if the hand is a set: claim the win
//! ```
//!
//! [`Seat::step`] runs one line of it at a time, or half a move. Checks see a player's hand only
//! between steps, so this is what lets them account for every card in every state.

use super::table::{Protocol, pile_on_the_right};
use super::{Card, Variant};
use riffle_base::phrase::{Phrase, phrase};
use riffle_model::internals::tell;
use riffle_model::progress;
use riffle_model::{Data, Step};
use std::sync::Arc;

/// What an onlooker sees of a card: nothing, if it is blank.
pub(crate) type Face = Option<Card>;

/// All that a player knows about cards. With blank ones, the same player stands for any deal.
pub(super) trait Cards: Send + Sync + 'static {
    type Card: Data + Sync;
    type Hand: Data;

    fn hand(&self, seat: usize) -> Self::Hand;
    fn pile(&self, seat: usize) -> Vec<Self::Card>;
    fn holds_set(&self, hand: &Self::Hand, moves: u32) -> bool;
    fn receive(&self, hand: &mut Self::Hand, card: Self::Card);
    /// The card to discard, and the hand without it.
    fn pick_discard(&self, seat: usize, hand: &Self::Hand) -> (Self::Card, Self::Hand);

    // These are for stories and pictures. No move may depend on them.
    fn face(card: &Self::Card) -> Face;
    fn faces(hand: &Self::Hand) -> Vec<Face>;
    fn name(card: &Self::Card) -> Phrase {
        Self::face(card).map_or_else(|| phrase!("a card"), Phrase::verbatim)
    }
}

/// What never changes for a player.
pub(super) struct Seat<K> {
    pub number: usize,
    pub players: usize,
    pub variant: Variant,
    /// A match that may not end is not counted, or its states would have no end either.
    pub counts_moves: bool,
    pub cards: Arc<K>,
}

/// What a player remembers from one step to the next.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Player<H> {
    pub hand: H,
    pub moves: u32,
    pub doing: Doing,
}

/// Where a player is in the loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Doing {
    Looking,
    Taking,
    Discarding,
    /// The winner closes each pile in turn.
    Closing(usize),
    Won,
    Stopped,
}

impl<H> Player<H> {
    pub fn has_won(&self) -> bool {
        matches!(self.doing, Doing::Closing(_) | Doing::Won)
    }
}

impl<K: Cards> Seat<K> {
    /// The next line of the loop. `None` from any line means that somebody else has won.
    #[inline(always)]
    pub fn step(&self, table: &impl Protocol<K::Card>, me: &mut Player<K::Hand>) -> Step {
        use {Doing::*, Variant::*};
        let next = match (me.doing, self.variant) {
            // While the hand is no set, and nobody has won:
            (Looking, _) => self.look(table, me),
            // in hand of five, take, discard and count the move;
            (Taking, Five) => self.take(table, me).map(|()| Discarding),
            (Discarding, Five) => self.discard(table, me).map(|()| self.count_move(me)),
            // in hand of four, discard, take and count the move.
            (Discarding, Four) => self.discard(table, me).map(|()| Taking),
            (Taking, Four) => self.take(table, me).map(|()| self.count_move(me)),
            // After the loop, the winner stops the others.
            (Closing(pile), _) => Some(self.close(table, pile)),
            (Won | Stopped, _) => None,
        };
        me.doing = next.unwrap_or(Stopped);
        if me.doing == Stopped {
            tell!("stops");
        }
        if matches!(me.doing, Won | Stopped) { Step::Done } else { Step::Again }
    }

    /// The loop's condition, and the claim if a set ends the loop.
    #[inline(always)]
    fn look(&self, table: &impl Protocol<K::Card>, me: &Player<K::Hand>) -> Option<Doing> {
        if self.cards.holds_set(&me.hand, me.moves) {
            return self.claim(table);
        }
        if table.is_won() {
            return None;
        }
        match self.variant {
            Variant::Five => Some(Doing::Taking),
            Variant::Four => Some(Doing::Discarding),
        }
    }

    #[inline(always)]
    fn take(&self, table: &impl Protocol<K::Card>, me: &mut Player<K::Hand>) -> Option<()> {
        let card = table.take(pile_on_the_right(self.number, self.players))?;
        tell!("takes {card}", card = K::name(&card));
        self.cards.receive(&mut me.hand, card);
        Some(())
    }

    #[inline(always)]
    fn discard(&self, table: &impl Protocol<K::Card>, me: &mut Player<K::Hand>) -> Option<()> {
        // The card stays in the hand until it is on the pile, so the end of the match cannot lose it.
        let (card, rest) = self.cards.pick_discard(self.number, &me.hand);
        table.discard(self.number, card.clone())?;
        tell!("discards {card}", card = K::name(&card));
        me.hand = rest;
        Some(())
    }

    fn count_move(&self, me: &mut Player<K::Hand>) -> Doing {
        me.moves += u32::from(self.counts_moves);
        progress();
        Doing::Looking
    }

    fn claim(&self, table: &impl Protocol<K::Card>) -> Option<Doing> {
        if table.claim() {
            tell!("claims and wins");
            Some(Doing::Closing(0))
        } else {
            tell!("claims too late");
            None
        }
    }

    fn close(&self, table: &impl Protocol<K::Card>, pile: usize) -> Doing {
        table.close(pile);
        if pile + 1 < self.players { Doing::Closing(pile + 1) } else { Doing::Won }
    }
}
