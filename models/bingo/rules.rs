//! The table, the prizes and the shapes that win them. Every way to play reads them from here.

use riffle_base::phrase::{Phrase, phrase, plural};
use riffle_base::text::grouped;
use riffle_base::{Error, Result};
use std::fmt;

/// How many players there are (`nj`), and how many cells a card has on a side (`dc`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    players: usize,
    side: usize,
}

impl Size {
    /// The most numbers in one game: 400,000 players with 5×5 cards.
    pub const MAX_NUMBERS: usize = 10_000_000;

    /// A table of `players` with cards of `side`×`side`.
    ///
    /// # Errors
    /// If either is zero, or the cards hold more than [`Size::MAX_NUMBERS`].
    pub fn new(players: usize, side: usize) -> Result<Self> {
        if players == 0 {
            return Err(Error::input("bingo needs at least 1 player"));
        }
        if side == 0 {
            return Err(Error::input("a card's size must be at least 1"));
        }
        let size = Self { players, side };
        if players.saturating_mul(side).saturating_mul(side) > Self::MAX_NUMBERS {
            let limit = grouped(Self::MAX_NUMBERS);
            return Err(Error::input(format!(
                "a game of {size} is past the limit of {limit} numbers"
            )));
        }
        Ok(size)
    }

    /// The number of players.
    pub fn players(self) -> usize {
        self.players
    }

    /// The rows, and the columns, of one card.
    pub fn side(self) -> usize {
        self.side
    }

    /// How many numbers the cards hold together.
    pub fn numbers(self) -> usize {
        self.width() * self.side
    }

    pub(crate) fn phrase(self) -> Phrase {
        plural!(
            self.players,
            "{count} player with {side}×{side} cards",
            "{count} players with {side}×{side} cards",
            side = self.side
        )
    }

    /// The columns of `M`.
    pub(super) fn width(self) -> usize {
        self.players * self.side
    }
}

/// The exercise's table: five players with 3×3 cards.
impl Default for Size {
    fn default() -> Self {
        Self { players: 5, side: 3 }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.phrase())
    }
}

/// One of a game's four prizes. Each goes to the first player who completes its shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Prize {
    /// A column of one card.
    Column,
    /// A row of one card.
    Row,
    /// Either diagonal of one card.
    Diagonal,
    /// A whole card, which ends the game.
    Card,
}

impl Prize {
    /// The prizes in the order of `R`, and of the columns of `C`.
    pub const ALL: [Prize; 4] = [Prize::Column, Prize::Row, Prize::Diagonal, Prize::Card];

    /// What the prize pays. The players share the cost of the four equally.
    pub fn euros(self) -> u32 {
        if self == Prize::Card { 2 } else { 1 }
    }

    /// `column`, `row`, `diagonal` or `card`.
    pub fn name(self) -> &'static str {
        ["column", "row", "diagonal", "card"][self as usize]
    }

    pub(crate) fn phrase(self) -> Phrase {
        match self {
            Prize::Column => phrase!("column"),
            Prize::Row => phrase!("row"),
            Prize::Diagonal => phrase!("diagonal"),
            Prize::Card => phrase!("card"),
        }
    }

    /// Every shape on a card that wins this prize.
    pub(super) fn shapes(self, side: usize) -> impl Iterator<Item = Shape> {
        let count = [side, side, 2, 1][self as usize];
        (0..count).map(move |index| Shape { prize: self, index, side })
    }

    /// Whether a shape through `(row, column)`, counted from 0 on one card, is all marked.
    pub(super) fn is_completed_at(
        self,
        side: usize,
        (row, column): (usize, usize),
        is_marked: impl Fn(usize, usize) -> bool,
    ) -> bool {
        let through_the_cell = match self {
            Prize::Column => [Some(column), None],
            Prize::Row => [Some(row), None],
            Prize::Diagonal => {
                [(row == column).then_some(0), (row + column + 1 == side).then_some(1)]
            }
            Prize::Card => [Some(0), None],
        };
        through_the_cell.into_iter().flatten().any(|index| {
            Shape { prize: self, index, side }.cells().all(|(row, column)| is_marked(row, column))
        })
    }
}

impl fmt::Display for Prize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// One set of cells that wins a prize, such as a card's second column.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    prize: Prize,
    index: usize,
    side: usize,
}

impl Shape {
    /// The `(row, column)` of each cell, counted from 0 on one card.
    pub(super) fn cells(self) -> impl ExactSizeIterator<Item = (usize, usize)> {
        let Shape { prize, index, side } = self;
        let length = if prize == Prize::Card { side * side } else { side };
        (0..length).map(move |step| match prize {
            Prize::Column => (step, index),
            Prize::Row => (index, step),
            Prize::Diagonal if index == 0 => (step, step),
            Prize::Diagonal => (step, side - 1 - step),
            Prize::Card => (step / side, step % side),
        })
    }
}

/// Who won each prize of a game, and when.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Outcome {
    pub(super) winners: [usize; 4],
    pub(super) decided_at: [usize; 4],
}

impl Outcome {
    /// `R`: the winners of the column, the row, the diagonal and the card, counted from 1.
    pub fn winners(&self) -> [usize; 4] {
        self.winners
    }

    /// How many numbers had been drawn when each prize was won, in the same order.
    pub fn decided_at(&self) -> [usize; 4] {
        self.decided_at
    }
}
