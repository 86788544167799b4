//! What an onlooker sees at the table: where the cards lie, and why a player cannot go on.

use super::deal::spell;
use super::player::{Cards, Doing, Face, Player};
use super::seat_name;
use super::table::{Table, pile_on_the_right};
use riffle_base::phrase::{Phrase, phrase, plural};
use riffle_model::Process;

/// The table at one moment, in seat order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Scene(pub Vec<Place>);

/// A player, and the pile that it discards on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub hand: Vec<Face>,
    pub has_won: bool,
    /// The next card to be taken is first.
    pub pile: Vec<Face>,
}

impl Scene {
    pub(super) fn of<K: Cards>(
        table: &Table<K::Card>,
        players: &[Process<Player<K::Hand>>],
    ) -> Self {
        let places = players.iter().zip(&table.piles).map(|(player, pile)| {
            let player = player.state();
            Place {
                hand: K::faces(&player.hand),
                has_won: player.has_won(),
                pile: pile.state.lock().cards.iter().map(K::face).collect(),
            }
        });
        Self(places.collect())
    }

    /// A line for each seat, joined from cells so that a graph can line them up.
    pub(super) fn phrase(&self) -> Phrase {
        let line = |(seat, place): (usize, &Place)| {
            let mut hand = name_cards(&place.hand);
            if place.has_won {
                hand = phrase!("{hand}, won", hand);
            }
            let pile =
                if place.pile.is_empty() { phrase!("empty") } else { name_cards(&place.pile) };
            let player = Phrase::joined([seat_name(seat).into(), hand], ": ");
            let pile = Phrase::joined([phrase!("pile {number}", number = seat), pile], ": ");
            Phrase::joined([player, pile], " | ")
        };
        Phrase::joined(self.0.iter().enumerate().map(line), "\n")
    }
}

/// The cards, or their number if they are blank.
fn name_cards(faces: &[Face]) -> Phrase {
    if faces.is_empty() || faces.contains(&None) {
        plural!(faces.len(), "{count} card", "{count} cards")
    } else {
        spell(faces.iter().flatten()).into()
    }
}

/// What the player at `seat` waits for, if a pile keeps it from the half move that it is `doing`.
pub(super) fn need<K: Cards>(table: &Table<K::Card>, seat: usize, doing: Doing) -> Option<Phrase> {
    let number = match doing {
        Doing::Taking => pile_on_the_right(seat, table.piles.len()),
        Doing::Discarding => seat,
        _ => return None,
    };
    let pile = table.piles[number].state.lock();
    let lacks_card = doing == Doing::Taking && pile.cards.is_empty();
    let lacks_room = doing == Doing::Discarding && pile.cards.len() >= table.capacity;
    if lacks_card && pile.closed {
        Some(phrase!("a change to pile {number}, which is empty and closed", number))
    } else if lacks_card {
        Some(phrase!("a change to pile {number}, which is empty", number))
    } else if lacks_room && pile.closed {
        Some(phrase!("a change to pile {number}, which is full and closed", number))
    } else if lacks_room {
        Some(phrase!("a change to pile {number}, which is full", number))
    } else {
        None
    }
}
