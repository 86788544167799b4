//! Partly marked cards, for the four functions that look for a finished shape.

use super::cases::{Case, game};
use super::matrix::Matrix;
use crate::models::bingo::{self, Cards, Cell, Size};
use indexmap::IndexSet;
use riffle_base::Random;
use rustc_hash::FxHashSet;

/// Of one table. Octave makes a few thousand calls a second.
const MOST_MARKINGS: usize = 140;
/// In the markings of one table together, which Octave has to read.
const MOST_NUMBERS: usize = 40_000;
/// On a table with more cells, only some are asked about.
const MOST_CELLS_ASKED: usize = 80;

/// The cell that a function is asked about, and which cells are zero.
#[derive(PartialEq, Eq, Hash)]
struct Marking {
    asked: Cell,
    zeros: Vec<Cell>,
}

pub(super) fn every_cell(size: Size) -> Vec<Cell> {
    let width = size.players() * size.side();
    let row = |row| (1..=width).map(move |column| Cell { row, column });
    (1..=size.side()).flat_map(row).collect()
}

/// On a large table: both diagonals and a cell beside one, row by row, on cards from the last down.
fn cells_to_ask(size: Size) -> Vec<Cell> {
    if size.numbers() <= MOST_CELLS_ASKED {
        return every_cell(size);
    }
    let side = size.side();
    let in_turn = |turn: usize| {
        let row = turn % side + 1;
        let cards_before = size.players() - 1 - turn * turn % size.players();
        [row, side + 1 - row, row % side + 1]
            .map(|it| Cell { row, column: cards_before * side + it })
    };
    (0..side.max(size.players().isqrt() + 1)).flat_map(in_turn).collect()
}

/// Each shape of the asked cell's card, each that just fails, and zeros that only look like one.
fn markings_around(asked: Cell, size: Size) -> Vec<Marking> {
    let side = size.side();
    let cells = every_cell(size);
    let those = |test: &dyn Fn(Cell) -> bool| -> Vec<Cell> {
        cells.iter().copied().filter(|&cell| test(cell)).collect()
    };
    let is_own = |cell: Cell| cell.column.div_ceil(side) == asked.column.div_ceil(side);
    let column_on_card = |cell: Cell| (cell.column - 1) % side + 1;
    let shapes = [
        those(&|cell| cell.column == asked.column),
        those(&|cell| is_own(cell) && cell.row == asked.row),
        those(&|cell| is_own(cell) && cell.row == column_on_card(cell)),
        those(&|cell| is_own(cell) && cell.row + column_on_card(cell) == side + 1),
        those(&is_own),
    ];
    let look_alikes = [
        Vec::new(),
        // Another column, another row, and all the other cards.
        those(&|cell| is_own(cell) && column_on_card(cell) == column_on_card(asked) % side + 1),
        those(&|cell| is_own(cell) && cell.row == asked.row % side + 1),
        those(&|cell| !is_own(cell)),
        // Lines through the cell that run on into the next card.
        those(&|cell| {
            cell.row == asked.row && cell.column.abs_diff(asked.column) < side.div_ceil(2)
        }),
        those(&|cell| cell.row.abs_diff(asked.row) == cell.column.abs_diff(asked.column)),
    ];

    let marking = |zeros: &[Cell], gap: Option<Cell>| {
        let zeros: FxHashSet<Cell> = zeros.iter().copied().chain([asked]).collect();
        Marking { asked, zeros: those(&|cell| zeros.contains(&cell) && Some(cell) != gap) }
    };
    let mut markings: Vec<_> = look_alikes.iter().map(|zeros| marking(zeros, None)).collect();
    for shape in &shapes {
        markings.push(marking(shape, None));
    }
    // The gap moves with the asked cell, so that over a card it takes every place in a shape.
    for shape in shapes.iter().filter(|shape| shape.contains(&asked)) {
        let place = shape.iter().position(|&cell| cell == asked).expect("the shape has the cell");
        let gap = shape[(place + 1) % shape.len()];
        markings.push(marking(shape, Some(gap)));
        markings.push(marking(&cells, Some(gap)));
    }
    markings.push(marking(&cells, Some(asked)));
    markings
}

pub(super) fn finishing(size: Size, finisher: fn(&Cards, Cell) -> Option<usize>) -> Vec<Case> {
    let fresh = game(size, 0).cards().clone();
    let marked = |marking: &Marking| {
        let mut cards = fresh.clone();
        for &cell in &marking.zeros {
            bingo::mark(&mut cards, &[number_at(&fresh, cell)], 1);
        }
        cards
    };
    let around = cells_to_ask(size).into_iter().flat_map(|asked| markings_around(asked, size));
    let mut markings: Vec<Marking> = around.collect::<IndexSet<_>>().into_iter().collect();
    Random::new(0).shuffle(&mut markings);

    // Wins and near misses are few and tell the most, so each kind gets an equal share.
    let is_near_miss = |marking: &Marking| {
        marking.zeros.len() + 1 == size.numbers() && marking.zeros.contains(&marking.asked)
    };
    let (wins, others): (Vec<_>, Vec<_>) =
        markings.into_iter().partition(|it| finisher(&marked(it), it.asked).is_some());
    let (near_misses, others): (Vec<_>, Vec<_>) = others.into_iter().partition(is_near_miss);
    let kinds = [wins, near_misses, others];
    let share = MOST_MARKINGS.min(MOST_NUMBERS / size.numbers()) / kinds.len();
    let mut kept: Vec<_> =
        kinds.into_iter().flat_map(|kind| kind.into_iter().take(share)).collect();
    // A cell that is not zero comes last, since no game asks about one.
    kept.sort_by_key(|it| (!it.zeros.contains(&it.asked), it.zeros.len()));

    let case = |marking: &Marking| {
        let cards = marked(marking);
        let Cell { row, column } = marking.asked;
        let winner = finisher(&cards, marking.asked).unwrap_or(0);
        let arguments = vec![Matrix::of_cards(&cards), Matrix::scalar(row), Matrix::scalar(column)];
        Case::exact(arguments, vec![Matrix::scalar(winner)])
    };
    kept.iter().map(case).collect()
}

pub(super) fn number_at(cards: &Cards, cell: Cell) -> u32 {
    cards.rows().nth(cell.row - 1).expect("the cell is on the cards")[cell.column - 1]
}
