//! The exercise's functions that deal and play one game, written to be read beside a student's.

use super::cards::{Cards, Cell, Game, Shuffle};
use super::rules::{Outcome, Prize, Size};
use riffle_base::text::grouped;
use riffle_base::{Error, Random, Result};

/// `extracao(s,k)`: the `count` numbers from `first` on, in random order.
///
/// # Errors
/// If `count` is above [`Size::MAX_NUMBERS`], or the last number does not fit in a `u32`.
#[doc(alias = "extracao", alias = "extração")]
pub fn shuffled(
    first: u32,
    count: usize,
    shuffle: Shuffle,
    random: &mut Random,
) -> Result<Vec<u32>> {
    if count > Size::MAX_NUMBERS || first.checked_add(count.saturating_sub(1) as u32).is_none() {
        return Err(Error::input(format!(
            "cannot shuffle {count} numbers from {first}: the limit is {} numbers, none above {}",
            grouped(Size::MAX_NUMBERS),
            grouped(u32::MAX),
        )));
    }
    let mut numbers = vec![0; count];
    shuffle.fill(&mut numbers, first, random);
    Ok(numbers)
}

fn every_number(size: Size, shuffle: Shuffle, random: &mut Random) -> Vec<u32> {
    shuffled(1, size.numbers(), shuffle, random).expect("a Size is within the limit")
}

/// `criar_cartoes(nj,dc)`: random cards `M`, filled row after row.
#[doc(alias = "criar_cartoes", alias = "criar_cartões")]
pub fn create_cards(size: Size, shuffle: Shuffle, random: &mut Random) -> Cards {
    Cards::from_checked(size, every_number(size, shuffle, random))
}

/// `iniciar_jogo(nj,dc)`: random cards `M`, then a random draw `E`.
#[doc(alias = "iniciar_jogo")]
pub fn start_game(size: Size, shuffle: Shuffle, random: &mut Random) -> Game {
    let cards = create_cards(size, shuffle, random);
    Game { cards, draw: every_number(size, shuffle, random) }
}

/// `posicao(M,E,k)`: sets the `k`-th drawn number to 0 in `cards`, and gives its cell.
///
/// `None` if there is no `k`-th number, counting from 1, or it is not on the cards any more.
#[doc(alias = "posicao", alias = "posição")]
pub fn mark(cards: &mut Cards, draw: &[u32], k: usize) -> Option<Cell> {
    cards.cross_out(*draw.get(k.checked_sub(1)?)?)
}

/// `coluna(M,i,j)`: the card's owner, if the column through `cell` is all marked.
#[doc(alias = "coluna")]
pub fn column(cards: &Cards, cell: Cell) -> Option<usize> {
    finisher(cards, cell, Prize::Column)
}

/// `linha(M,i,j)`: the card's owner, if that card's row through `cell` is all marked.
#[doc(alias = "linha")]
pub fn row(cards: &Cards, cell: Cell) -> Option<usize> {
    finisher(cards, cell, Prize::Row)
}

/// `diagonal(M,i,j)`: the card's owner, if a diagonal through `cell` is all marked.
pub fn diagonal(cards: &Cards, cell: Cell) -> Option<usize> {
    finisher(cards, cell, Prize::Diagonal)
}

/// `cartao(M,i,j)`: the card's owner, if the card that has `cell` is all marked.
#[doc(alias = "cartao", alias = "cartão")]
pub fn full_card(cards: &Cards, cell: Cell) -> Option<usize> {
    finisher(cards, cell, Prize::Card)
}

pub(super) fn finisher(cards: &Cards, cell: Cell, prize: Prize) -> Option<usize> {
    let (owner, side) = (cards.owner(cell)?, cards.size().side());
    let on_card = (cell.row - 1, (cell.column - 1) % side);
    let is_marked = |row, column| cards.on_card(owner, row, column) == 0;
    prize.is_completed_at(side, on_card, is_marked).then_some(owner)
}

/// `jogo(M,E,e)`: plays a game to its card prize, and gives `R`.
///
/// The exercise's `e` only labels the display, so it is an argument of [`show`](super::show()).
#[doc(alias = "jogo")]
pub fn play(game: &Game) -> Outcome {
    let mut cards = game.cards.clone();
    let mut outcome = Outcome { winners: [0; 4], decided_at: [0; 4] };
    let mut k = 0;
    while outcome.winners[Prize::Card as usize] == 0 {
        k += 1;
        let cell = mark(&mut cards, &game.draw, k).expect("a card is full before the draw ends");
        for (prize, check) in [column, row, diagonal, full_card].into_iter().enumerate() {
            if outcome.winners[prize] == 0
                && let Some(player) = check(&cards, cell)
            {
                (outcome.winners[prize], outcome.decided_at[prize]) = (player, k);
            }
        }
    }
    outcome
}
