//! The shared table: the piles and the claim. This is all the locking that the game has.
//!
//! The card type `C` has no methods here, so nothing that this code does can depend on a card.

use riffle_base::phrase::phrase;
use riffle_model::Data;
use riffle_model::sync::Ordering::SeqCst;
use riffle_model::sync::{AtomicBool, Condvar, Mutex};
use std::collections::VecDeque;

/// What a player can do at a table.
pub(super) trait Protocol<C> {
    /// Waits for the next card of a pile. `None` if the match is over.
    fn take(&self, pile: usize) -> Option<C>;
    /// Waits for room on a pile, and adds `card`. `None` if the match is over.
    fn discard(&self, pile: usize, card: C) -> Option<()>;
    fn is_won(&self) -> bool;
    /// True for the first to call it, and for nobody else.
    fn claim(&self) -> bool;
    /// Stops whoever waits at a pile, or comes to it later.
    fn close(&self, pile: usize);
}

pub(super) struct Table<C: Data> {
    pub piles: Vec<Pile<C>>,
    pub capacity: usize,
    pub won: AtomicBool,
}

pub(super) struct Pile<C: Data> {
    pub state: Mutex<PileState<C>>,
    pub changed: Condvar,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct PileState<C> {
    pub cards: VecDeque<C>,
    /// Kept under the pile's own lock, so that no waiter can miss the end of the match.
    pub closed: bool,
}

/// The pile that `seat` takes from. It discards on the pile of its own number.
pub(super) fn pile_on_the_right(seat: usize, players: usize) -> usize {
    seat.checked_sub(1).unwrap_or(players - 1)
}

impl<C: Data> Table<C> {
    pub fn new(piles: impl Iterator<Item = VecDeque<C>>, capacity: usize) -> Self {
        let pile = |(number, cards): (usize, _)| Pile {
            // Stories make it the object of a verb, where Portuguese wants an article. So its
            // template differs from that of the label "pile {number}".
            state: Mutex::called(
                phrase!("pile {which}", which = number),
                PileState { cards, closed: false },
            ),
            changed: Condvar::called(phrase!("a change to pile {number}", number)),
        };
        let piles = piles.enumerate().map(pile).collect();
        Self { piles, capacity, won: AtomicBool::named("won", false) }
    }
}

// Under an engine each return after an operation is mispredicted, so the moves are inlined.
impl<C: Data> Protocol<C> for Table<C> {
    #[inline(always)]
    fn take(&self, pile: usize) -> Option<C> {
        let Pile { state, changed } = &self.piles[pile];
        let mut pile =
            changed.wait_while(state.lock(), |pile| pile.cards.is_empty() && !pile.closed);
        if pile.closed {
            return None;
        }
        changed.notify_all();
        pile.cards.pop_front()
    }

    #[inline(always)]
    fn discard(&self, pile: usize, card: C) -> Option<()> {
        let Pile { state, changed } = &self.piles[pile];
        let is_full = |pile: &PileState<C>| pile.cards.len() >= self.capacity && !pile.closed;
        let mut pile = changed.wait_while(state.lock(), is_full);
        if pile.closed {
            return None;
        }
        changed.notify_all();
        pile.cards.push_back(card);
        Some(())
    }

    fn is_won(&self) -> bool {
        self.won.load(SeqCst)
    }

    fn claim(&self) -> bool {
        self.won.compare_exchange(false, true, SeqCst, SeqCst).is_ok()
    }

    fn close(&self, pile: usize) {
        let Pile { state, changed } = &self.piles[pile];
        let mut pile = state.lock();
        pile.closed = true;
        changed.notify_all();
    }
}
