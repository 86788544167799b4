//! Reads a deal as people type it, in English or Portuguese.
//!
//! - `tokens` finds the cards, words and breaks, and `labels` says what a label's words mean.
//! - `groups` gathers the cards into groups, each with its label.
//! - `kinds` tells hands from piles, and `seating` decides whose each is. Neither guesses.

mod groups;
mod kinds;
mod labels;
mod seating;
mod tokens;

use super::deal::{Card, deck};
use super::rules::{Size, seat_name};
use groups::{Cut, Passages};
use std::collections::BTreeMap;

const SHAPE: &str = "write the hands, one bar, then the piles, \
                     as in '1O 1C 2O 3O / 1E 2C 2E 3C | 1P 2P / 3E 3P'";

/// The table, and its cards with the hands first.
pub(super) struct Typed {
    pub size: Size,
    pub cards: Vec<Card>,
}

/// The hands and the piles, each in seat order.
struct Seated {
    hands: Vec<Vec<Card>>,
    piles: Vec<Vec<Card>>,
}

/// A line end or a comma may end a group or stand inside one, so each way to cut is tried. The
/// deck fixes the length of a hand, so the cards themselves tell which way was meant.
pub(super) fn read(text: &str) -> Result<Typed, String> {
    let passages = Passages::of(&tokens::read(text))?;
    let attempt = |cuts| check(&seating::seat(&passages.groups(cuts))?);
    let ways = Cut::ALL.into_iter().flat_map(|before| Cut::ALL.map(|after| [before, after]));
    if let Some(typed) = ways.into_iter().find_map(|cuts| attempt(cuts).ok()) {
        return Ok(typed);
    }
    attempt(passages.likeliest_cuts())
}

/// The deal, if the groups are even and hold the deck exactly.
fn check(Seated { hands, piles }: &Seated) -> Result<Typed, String> {
    let size = Size::new(hands.len(), None, usual_length(hands), usual_length(piles));
    let size = size.map_err(|error| error.to_string())?;
    let cards = [hands.concat(), piles.concat()].concat();
    let mut faults = deck_faults(&cards, size);
    for (seat, (hand, pile)) in hands.iter().zip(piles).enumerate() {
        for (what, group, expected) in [("hand", hand, size.copies()), ("pile", pile, size.pile())]
        {
            let name = seat_name(seat);
            let found = group.len();
            if found != expected {
                faults
                    .push(format!("{name}'s {what} should have {expected} cards and has {found}"));
            }
        }
    }
    if faults.is_empty() { Ok(Typed { size, cards }) } else { Err(faults.join("; ")) }
}

/// The commonest length, so that the error blames the odd group out.
fn usual_length(groups: &[Vec<Card>]) -> usize {
    let mut counts = BTreeMap::new();
    for group in groups {
        *counts.entry(group.len()).or_insert(0) += 1;
    }
    let commonest = counts.into_iter().max_by_key(|&(length, count)| (count, length));
    commonest.map_or(0, |(length, _)| length)
}

fn deck_faults(cards: &[Card], size: Size) -> Vec<String> {
    let deck = deck(size);
    let mut faults = Vec::new();
    if let Some(card) = cards.iter().find(|card| deck.binary_search(card).is_err()) {
        let first = deck[0];
        let last = deck[deck.len() - 1];
        faults.push(format!("unknown card {card}: this deck runs from {first} to {last}"));
    }
    for card in &deck {
        match cards.iter().filter(|&dealt| dealt == card).count() {
            0 => faults.push(format!("{card} is missing")),
            1 => {}
            2 => faults.push(format!("{card} is dealt twice")),
            times => faults.push(format!("{card} is dealt {times} times")),
        }
    }
    faults
}
