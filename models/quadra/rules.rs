//! The size of a table, the two variants and the players' names.

use riffle_base::phrase::{Phrase, phrase};
use riffle_base::{Error, Result};
use std::fmt;
use std::str::FromStr;

pub(super) const MAX_PLAYERS: usize = 64;
pub(super) const MAX_COPIES: usize = 8;
pub(super) const MAX_PILE: usize = 16;
pub(super) const MAX_RANKS: usize = 255;

/// The order of the two halves of a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variant {
    /// Hand of five (*mão de cinco*): take, then discard.
    Five,
    /// Hand of four (*mão de quatro*): discard, then take.
    Four,
}

impl Variant {
    /// Both variants, in the order in which they are played.
    pub const BOTH: [Variant; 2] = [Variant::Five, Variant::Four];

    /// How many cards fit on a pile that is dealt `dealt`.
    pub fn capacity(self, dealt: usize) -> usize {
        dealt + usize::from(self == Variant::Four)
    }

    pub(crate) fn title(self) -> Phrase {
        match self {
            Variant::Five => phrase!("hand of five"),
            Variant::Four => phrase!("hand of four"),
        }
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Variant::Five { "five" } else { "four" })
    }
}

impl FromStr for Variant {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.trim().to_lowercase().as_str() {
            "five" | "cinco" | "5" => Ok(Variant::Five),
            "four" | "quatro" | "4" => Ok(Variant::Four),
            _ => Err(Error::input(format!("unknown variant '{name}': choose five or four"))),
        }
    }
}

/// A table whose deck is dealt out exactly. The default is the real one, of 24 cards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    players: usize,
    copies: usize,
    pile: usize,
}

impl Default for Size {
    fn default() -> Self {
        Self { players: 4, copies: 4, pile: 2 }
    }
}

impl Size {
    /// A table with `copies` of each rank and `pile` cards dealt to each pile.
    /// Without `ranks`, it has as many as fit.
    pub fn new(players: usize, ranks: Option<usize>, copies: usize, pile: usize) -> Result<Self> {
        check_limits(players, copies, pile)?;
        let cards = players * (copies + pile);
        let deck = match ranks {
            Some(ranks) if ranks.checked_mul(copies) != Some(cards) => format!("{ranks} ranks"),
            None if !cards.is_multiple_of(copies) => "a whole number of ranks".to_owned(),
            _ if cards / copies > MAX_RANKS => format!("at most {MAX_RANKS} ranks"),
            _ => return Ok(Self { players, copies, pile }),
        };
        Err(Error::input(format!(
            "impossible table: {players} players with hands of {copies} and piles of {pile} need \
             {cards} cards, which is not {deck} of {copies} copies; \
             players × (copies + pile) must equal ranks × copies"
        )))
    }

    /// The number of seats, and of piles.
    pub fn players(self) -> usize {
        self.players
    }

    /// The number of ranks in the deck.
    pub fn ranks(self) -> usize {
        self.players * (self.copies + self.pile) / self.copies
    }

    /// The copies of each rank, which is also the size of a hand and of a winning set.
    pub fn copies(self) -> usize {
        self.copies
    }

    /// The cards dealt to each pile.
    pub fn pile(self) -> usize {
        self.pile
    }
}

pub(super) fn check_limits(players: usize, copies: usize, pile: usize) -> Result<()> {
    let limits = [
        ("players", players, 2..=MAX_PLAYERS),
        ("copies", copies, 1..=MAX_COPIES),
        ("pile", pile, 1..=MAX_PILE),
    ];
    match limits.into_iter().find(|(_, value, range)| !range.contains(value)) {
        None => Ok(()),
        Some((name, value, range)) => Err(Error::input(format!(
            "impossible table: {name} is {value}, and must be from {} to {}",
            range.start(),
            range.end()
        ))),
    }
}

/// The name of the player at `seat`, counted from 0.
pub fn seat_name(seat: usize) -> String {
    const NAMES: [&str; 12] = [
        "Ana", "Beto", "Carla", "Daniel", "Eva", "Filipe", "Gil", "Helena", "Ivo", "Joana", "Kiko",
        "Lara",
    ];
    match seat / NAMES.len() {
        0 => NAMES[seat].to_owned(),
        lap => format!("{}{}", NAMES[seat % NAMES.len()], lap + 1),
    }
}
