//! The cards `M`, the draw `E`, and the two ways to shuffle them.

use super::exercise::start_game;
use super::rules::Size;
use riffle_base::text::counted;
use riffle_base::{Error, Random, Result};
use std::fmt;

/// A way to put numbers in random order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Shuffle {
    /// Every order is equally likely
    #[default]
    Uniform,
    /// The exercise's three swaps for each number, which leave too many in place
    Swaps,
}

impl Shuffle {
    /// `uniform` or `swaps`.
    pub fn name(self) -> &'static str {
        match self {
            Shuffle::Uniform => "uniform",
            Shuffle::Swaps => "swaps",
        }
    }

    /// Fills `numbers` with `first`, `first + 1`, … in random order.
    #[inline]
    pub(super) fn fill(self, numbers: &mut [u32], first: u32, random: &mut Random) {
        for (offset, number) in numbers.iter_mut().enumerate() {
            *number = first + offset as u32;
        }
        match self {
            Shuffle::Uniform => random.shuffle(numbers),
            Shuffle::Swaps => {
                let count = numbers.len() as u32;
                for _ in 0..3 * count {
                    numbers.swap(random.below(count) as usize, random.below(count) as usize);
                }
            }
        }
    }
}

/// A place `(i, j)` in `M`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    /// The row, counted from 1.
    pub row: usize,
    /// The column of the whole of `M`, counted from 1.
    pub column: usize,
}

/// `M`: all the cards side by side, player 1 leftmost. A marked cell holds 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cards {
    size: Size,
    /// Row after row.
    numbers: Vec<u32>,
    /// The index in `numbers` of 1, of 2, and so on, so that marking needs no search.
    places: Vec<u32>,
}

impl Cards {
    /// The cards with these rows of `M`. The shape gives the players and the size.
    ///
    /// # Errors
    /// Unless the rows form square cards that hold each of 1, 2, … exactly once.
    pub fn from_rows(rows: &[impl AsRef<[u32]>]) -> Result<Self> {
        let width = rows.first().map_or(0, |row| row.as_ref().len());
        if let Some(odd) = rows.iter().position(|row| row.as_ref().len() != width) {
            let found = counted(rows[odd].as_ref().len(), "number");
            return Err(Error::input(format!("row {} has {found} and row 1 has {width}", odd + 1)));
        }
        let size = size_of_matrix(rows.len(), width)?;
        let numbers: Vec<u32> = rows.iter().flat_map(AsRef::as_ref).copied().collect();
        let place = |index| format!("row {}, column {}", index / width + 1, index % width + 1);
        check_each_once(&numbers, size.numbers(), place)?;
        Ok(Self::from_checked(size, numbers))
    }

    pub(super) fn from_checked(size: Size, numbers: Vec<u32>) -> Self {
        let mut places = vec![0; numbers.len()];
        for (place, &number) in numbers.iter().enumerate() {
            places[number as usize - 1] = place as u32;
        }
        Self { size, numbers, places }
    }

    /// The table that these cards are for.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The rows of `M`, from the top.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        self.numbers.chunks(self.size.width())
    }

    /// The player whose card has `cell`, or `None` for a cell outside `M`.
    pub fn owner(&self, cell: Cell) -> Option<usize> {
        let is_inside = (1..=self.size.side()).contains(&cell.row)
            && (1..=self.size.width()).contains(&cell.column);
        is_inside.then(|| cell.column.div_ceil(self.size.side()))
    }

    /// The number at a row and a column of one card, both counted from 0.
    pub(super) fn on_card(&self, player: usize, row: usize, column: usize) -> u32 {
        self.numbers[row * self.size.width() + (player - 1) * self.size.side() + column]
    }

    /// Sets `number` to 0 and gives its cell, if it is on a card and not yet marked.
    pub(super) fn cross_out(&mut self, number: u32) -> Option<Cell> {
        let place = *self.places.get((number as usize).checked_sub(1)?)? as usize;
        let width = self.size.width();
        (std::mem::take(&mut self.numbers[place]) != 0)
            .then(|| Cell { row: place / width + 1, column: place % width + 1 })
    }
}

/// A game before its first number: the cards `M` and the draw `E`.
///
/// It prints as `M = [1 2; 3 4]; E = [4 1 3 2];`, and parses from any text that
/// [`read_game`](super::read_game) reads.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Game {
    pub(super) cards: Cards,
    pub(super) draw: Vec<u32>,
}

impl Game {
    /// The game of these cards and this draw.
    ///
    /// # Errors
    /// If a cell is marked, or the draw does not hold each of the cards' numbers exactly once.
    pub fn new(cards: Cards, draw: Vec<u32>) -> Result<Self> {
        if cards.numbers.contains(&0) {
            return Err(Error::input("a game starts with unmarked cards, and these hold a 0"));
        }
        check_each_once(&draw, cards.size.numbers(), |index| format!("draw {}", index + 1))?;
        Ok(Self { cards, draw })
    }

    /// The game that `riffle play bingo --seed SEED` plays first. It never changes.
    pub fn from_seed(size: Size, shuffle: Shuffle, seed: u64) -> Self {
        start_game(size, shuffle, &mut Random::new(seed))
    }

    /// `M`.
    pub fn cards(&self) -> &Cards {
        &self.cards
    }

    /// `E`: every number, in the order drawn.
    pub fn draw(&self) -> &[u32] {
        &self.draw
    }
}

impl fmt::Display for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |row: &[u32]| row.iter().map(u32::to_string).collect::<Vec<_>>().join(" ");
        let rows: Vec<String> = self.cards.rows().map(spell).collect();
        write!(f, "M = [{}]; E = [{}];", rows.join("; "), spell(&self.draw))
    }
}

pub(super) fn size_of_matrix(rows: usize, columns: usize) -> Result<Size> {
    if rows == 0 || columns == 0 || !columns.is_multiple_of(rows) {
        return Err(Error::input(format!(
            "M has {} and {}, which is no row of square cards: the columns must be a multiple of \
             the rows",
            counted(rows, "row"),
            counted(columns, "column"),
        )));
    }
    Size::new(columns / rows, rows)
}

/// Checks that `numbers` holds each of `1..=count` once. `place` names an index for the message.
pub(super) fn check_each_once(
    numbers: &[u32],
    count: usize,
    place: impl Fn(usize) -> String,
) -> Result<()> {
    let mut seen = vec![false; count];
    let mut first_fault = None;
    for (index, &number) in numbers.iter().enumerate() {
        match seen.get_mut((number as usize).wrapping_sub(1)) {
            Some(seen) if !*seen => *seen = true,
            _ => first_fault = first_fault.or(Some(index)),
        }
    }
    let mut faults = Vec::new();
    if let Some(index) = first_fault {
        let (here, number) = (place(index), numbers[index]);
        faults.push(match numbers[..index].iter().position(|&earlier| earlier == number) {
            Some(earlier) => {
                format!("{here}: {number} appears twice, first at {}", place(earlier))
            }
            None => format!("{here}: {number} is outside the range 1 to {count}"),
        });
    }
    if numbers.len() != count {
        let length = if numbers.len() < count { "short" } else { "long" };
        let found = counted(numbers.len(), "number");
        let end = numbers.len().checked_sub(1).filter(|_| first_fault.is_none());
        let end = end.map_or(String::new(), |last| format!("{}: ", place(last)));
        faults.push(format!("{end}the draw is too {length}, with {found} where M has {count}"));
    }
    let mut missing = (1..=count).filter(|&number| !seen[number - 1]);
    match (missing.next(), missing.count()) {
        (None, _) => {}
        (Some(number), 0) => faults.push(format!("{number} is missing")),
        (Some(number), more) => faults.push(format!("{number} and {more} more are missing")),
    }
    if faults.is_empty() { Ok(()) } else { Err(Error::input(faults.join("; "))) }
}
