//! Cards, and a deal with its text form.

use super::deal_text::{self, Typed};
use super::rules::Size;
use riffle_base::{Error, Random, Result};
use std::fmt;
use std::str::FromStr;

/// Ouros, copas, espadas and paus, then letters for decks with more copies.
const SUITS: &str = "OCEPWXYZ";

/// A card, such as `3C`. Cards sort by rank, then by suit in the order O, C, E, P.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Card {
    rank: u8,
    suit: u8,
}

impl Card {
    /// The rank, counted from 1.
    pub fn rank(self) -> u8 {
        self.rank
    }

    pub(super) fn parse(word: &str) -> Option<Self> {
        let (rank, suit) = word.split_at_checked(word.len().checked_sub(1)?)?;
        let suit = SUITS.find(&suit.to_ascii_uppercase())? as u8;
        rank.bytes().all(|digit| digit.is_ascii_digit()).then_some(())?;
        Some(Self { rank: rank.parse().ok()?, suit })
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.rank, char::from(SUITS.as_bytes()[usize::from(self.suit)]))
    }
}

impl fmt::Debug for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Every card of the deck, in order.
pub(super) fn deck(size: Size) -> Vec<Card> {
    let suits = move |rank| (0..size.copies() as u8).map(move |suit| Card { rank, suit });
    (1..=size.ranks() as u8).flat_map(suits).collect()
}

pub(crate) fn spell<T: fmt::Display>(cards: impl IntoIterator<Item = T>) -> String {
    cards.into_iter().map(|card| card.to_string()).collect::<Vec<_>>().join(" ")
}

/// Where every card starts.
///
/// As text: the hands in seat order, a bar, then the piles with the next card to be taken first.
///
/// ```
/// use riffle::models::quadra::Deal;
///
/// let deal: Deal = "1o, 1c, 2o, 3o / 1E 2C 2E 3C | 1P 2P / 3E 3P".parse()?;
/// assert_eq!(deal.size().players(), 2);
/// assert_eq!(deal.to_string(), "1O 1C 2O 3O / 1E 2C 2E 3C | 1P 2P / 3E 3P");
/// # Ok::<(), riffle::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Deal {
    size: Size,
    /// The hands, then the piles.
    cards: Vec<Card>,
}

impl Deal {
    /// The uniformly random deal of `seed`.
    pub fn from_seed(size: Size, seed: u64) -> Self {
        let mut cards = deck(size);
        Random::new(seed).shuffle(&mut cards);
        Self::sorting_hands(size, cards)
    }

    /// A deal with these ranks, the hands and then the piles. Suits are given out in order.
    pub(crate) fn from_ranks(size: Size, ranks: &[u8]) -> Self {
        let mut dealt = [0; 256];
        let next_of = |&rank: &u8| {
            dealt[usize::from(rank)] += 1;
            Card { rank, suit: dealt[usize::from(rank)] - 1 }
        };
        Self::sorting_hands(size, ranks.iter().map(next_of).collect())
    }

    fn sorting_hands(size: Size, mut cards: Vec<Card>) -> Self {
        cards.chunks_mut(size.copies()).take(size.players()).for_each(<[Card]>::sort_unstable);
        Self { size, cards }
    }

    /// The table that this deal is for.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The hand dealt to `seat`, in the order in which it counts as received.
    pub fn hand(&self, seat: usize) -> &[Card] {
        &self.cards[seat * self.size.copies()..][..self.size.copies()]
    }

    /// The pile that `seat` discards on, with the next card to be taken first.
    pub fn pile(&self, seat: usize) -> &[Card] {
        let piles = &self.cards[self.size.players() * self.size.copies()..];
        &piles[seat * self.size.pile()..][..self.size.pile()]
    }
}

impl fmt::Display for Deal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let side = |group: fn(&Deal, usize) -> &[Card]| {
            let groups = (0..self.size.players()).map(|seat| spell(group(self, seat)));
            groups.collect::<Vec<_>>().join(" / ")
        };
        write!(f, "{} | {}", side(Deal::hand), side(Deal::pile))
    }
}

impl FromStr for Deal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match deal_text::read(text) {
            Ok(Typed { size, cards }) => Ok(Self::sorting_hands(size, cards)),
            Err(cause) => Err(Error::input(format!("bad deal: {cause}"))),
        }
    }
}
