//! The drawings of the two games as they lie on the table.

use super::evidence::first_game;
use crate::app::graphs::draw::table::{self, Card, Cell, Grid, Group, Seat};
use crate::app::language::Language;
use crate::models::bingo;
use crate::models::quadra::{self, Deal, Size, seat_name};
use riffle_base::phrase::phrase;
use riffle_base::random::nth_seed;

/// Ouros and copas.
const RED_SUITS: [char; 2] = ['O', 'C'];

/// The deal of the report's first match.
pub(super) fn table(seed: u64, language: Language) -> String {
    let deal = Deal::from_seed(Size::default(), nth_seed(seed, 0));
    let card = |card: &quadra::Card| {
        let text = card.to_string();
        Card { is_red: text.ends_with(RED_SUITS), text }
    };
    let seats = std::array::from_fn(|number| Seat {
        hand: Group {
            name: seat_name(number),
            cards: deal.hand(number).iter().map(card).collect(),
        },
        pile: Group {
            name: language.say(&phrase!("pile {number}", number)),
            cards: deal.pile(number).iter().map(card).collect(),
        },
    });
    table::ring(&seats, &language.say(&phrase!("discards")), &language.say(&phrase!("takes")))
}

/// The cards of the tournament's first game when it ends, with the turn of each number drawn.
pub(super) fn bingo_cards(seed: u64, language: Language) -> String {
    let game = first_game(seed);
    let size = game.cards().size();
    let last_draw = bingo::play(&game).decided_at()[bingo::Prize::Card as usize];
    let cell = |number: &u32| {
        let index = game.draw()[..last_draw].iter().position(|drawn| drawn == number);
        Cell { text: number.to_string(), mark: index.map(|index| (index + 1).to_string()) }
    };
    let grid = |index: usize| {
        let columns = index * size.side()..(index + 1) * size.side();
        let rows = game.cards().rows().map(|row| row[columns.clone()].iter().map(cell).collect());
        let name = language.say(&phrase!("player {number}", number = index + 1));
        Grid { name, rows: rows.collect() }
    };
    table::grids(&(0..size.players()).map(grid).collect::<Vec<_>>())
}
