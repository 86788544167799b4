//! The calls that test each function, smallest first, so that the first to fail is easy to read.
//!
//! Tables of one player or of 1×1 cards are left out. Octave treats a single row or number
//! specially, as in `sum(C)`, and the exercise does not ask students to allow for that.

use super::function::Function;
use super::matrix::Matrix;
use super::shuffles;
use crate::models::bingo::{self, Cards, Cell, Game, Shuffle, Size, Standings};
use indexmap::IndexSet;
use riffle_base::Random;

/// Of one table's markings. Octave makes a few thousand calls a second.
const MOST_MARKINGS: usize = 140;
/// The random games of one table hold about this many numbers together.
const NUMBERS_IN_GAMES: usize = 160;

pub(super) struct Case {
    pub arguments: Vec<Matrix>,
    pub expected: Expected,
}

pub(super) enum Expected {
    /// These results.
    Exactly(Vec<Matrix>),
    /// `count` numbers from `first` on, in random order.
    Shuffled { first: usize, count: usize },
    /// A random `M`.
    Cards(Size),
    /// A random `M` and `E`.
    Game(Size),
}

impl Case {
    /// How often the function is called with these arguments.
    pub fn repeats(&self) -> usize {
        match self.expected {
            Expected::Exactly(_) => 1,
            Expected::Shuffled { count, .. } => shuffles::calls_needed(count),
            Expected::Cards(size) | Expected::Game(size) => shuffles::calls_needed(size.numbers()),
        }
    }
}

/// All the cases of one function.
pub(super) struct Suite {
    pub function: Function,
    pub cases: Vec<Case>,
}

impl Suite {
    /// The same on every run, so that all students sit the same test.
    pub fn of(function: Function) -> Self {
        let cases = match function {
            Function::Extracao => shuffling(),
            Function::CriarCartoes => dealing(Expected::Cards),
            Function::IniciarJogo => dealing(Expected::Game),
            Function::Posicao => on_every_table(marking),
            Function::Coluna => on_every_table(|size| finishing(size, bingo::column)),
            Function::Linha => on_every_table(|size| finishing(size, bingo::row)),
            Function::Diagonal => on_every_table(|size| finishing(size, bingo::diagonal)),
            Function::Cartao => on_every_table(|size| finishing(size, bingo::full_card)),
            Function::Jogo => on_every_table(playing),
            Function::Atualizar => on_every_tournament(updating),
            Function::Ganhos => on_every_tournament(paying),
        };
        Self { function, cases }
    }
}

fn table(players: usize, side: usize) -> Size {
    Size::new(players, side).expect("the tables of the cases are small")
}

/// Even and odd sides, and more, fewer and as many players as rows.
fn on_every_table(cases: impl Fn(Size) -> Vec<Case>) -> Vec<Case> {
    let tables = [table(2, 2), table(3, 2), table(2, 3), table(2, 4), table(5, 3), table(3, 5)];
    tables.into_iter().flat_map(cases).collect()
}

fn shuffling() -> Vec<Case> {
    let case = |first, count| Case {
        arguments: vec![Matrix::scalar(first), Matrix::scalar(count)],
        expected: Expected::Shuffled { first, count },
    };
    vec![case(1, 2), case(7, 3), case(1, 5), case(0, 5), case(10, 20)]
}

fn dealing(expected: fn(Size) -> Expected) -> Vec<Case> {
    let case = |size: Size| Case {
        arguments: vec![Matrix::scalar(size.players()), Matrix::scalar(size.side())],
        expected: expected(size),
    };
    vec![case(table(2, 2)), case(table(3, 2)), case(table(2, 3))]
}

fn game(size: Size, seed: usize) -> Game {
    Game::from_seed(size, Shuffle::Uniform, seed as u64)
}

fn draw_of(game: &Game) -> Matrix {
    Matrix::row(game.draw().iter().copied())
}

/// Every draw of a game, both in its course and on fresh cards.
fn marking(size: Size) -> Vec<Case> {
    let game = game(size, 0);
    let case = |cards: &mut Cards, k| {
        let arguments = vec![Matrix::of_cards(cards), draw_of(&game), Matrix::scalar(k)];
        let cell = bingo::mark(cards, game.draw(), k).expect("each number is drawn once");
        let results =
            [Matrix::of_cards(cards), Matrix::scalar(cell.row), Matrix::scalar(cell.column)];
        Case { arguments, expected: Expected::Exactly(results.into()) }
    };
    let mut in_play = game.cards().clone();
    let mut cases: Vec<Case> = (1..=size.numbers()).map(|k| case(&mut in_play, k)).collect();
    cases.extend([2, size.numbers()].map(|k| case(&mut game.cards().clone(), k)));
    cases
}

/// The cell that a function is asked about, and which cells are zero.
#[derive(PartialEq, Eq, Hash)]
struct Marking {
    asked: Cell,
    zeros: Vec<Cell>,
}

fn every_cell(size: Size) -> Vec<Cell> {
    let width = size.players() * size.side();
    let row = |row| (1..=width).map(move |column| Cell { row, column });
    (1..=size.side()).flat_map(row).collect()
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

    let marking = |zeros: &[Cell], gap: Option<Cell>| Marking {
        asked,
        zeros: those(&|cell| (cell == asked || zeros.contains(&cell)) && Some(cell) != gap),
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

fn finishing(size: Size, finisher: fn(&Cards, Cell) -> Option<usize>) -> Vec<Case> {
    let fresh = game(size, 0).cards().clone();
    let marked = |marking: &Marking| {
        let mut cards = fresh.clone();
        for &cell in &marking.zeros {
            bingo::mark(&mut cards, &[number_at(&fresh, cell)], 1);
        }
        cards
    };
    let around = every_cell(size).into_iter().flat_map(|asked| markings_around(asked, size));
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
    let share = MOST_MARKINGS / kinds.len();
    let mut kept: Vec<_> =
        kinds.into_iter().flat_map(|kind| kind.into_iter().take(share)).collect();
    // A cell that is not zero comes last, since no game asks about one.
    kept.sort_by_key(|it| (!it.zeros.contains(&it.asked), it.zeros.len()));

    let case = |marking: &Marking| {
        let cards = marked(marking);
        let Cell { row, column } = marking.asked;
        let winner = finisher(&cards, marking.asked).unwrap_or(0);
        Case {
            arguments: vec![Matrix::of_cards(&cards), Matrix::scalar(row), Matrix::scalar(column)],
            expected: Expected::Exactly(vec![Matrix::scalar(winner)]),
        }
    };
    kept.iter().map(case).collect()
}

fn number_at(cards: &Cards, cell: Cell) -> u32 {
    cards.rows().nth(cell.row - 1).expect("the cell is on the cards")[cell.column - 1]
}

/// The shortest game, the longest, and random ones.
fn playing(size: Size) -> Vec<Case> {
    let cards = game(size, 0).cards().clone();
    let drawn_by = |order: &dyn Fn(Cell) -> [usize; 3]| {
        let mut cells = every_cell(size);
        cells.sort_by_key(|&cell| order(cell));
        let draw = cells.into_iter().map(|cell| number_at(&cards, cell)).collect();
        Game::new(cards.clone(), draw).expect("each cell is drawn once")
    };
    let cards_to_the_right = |cell: Cell| size.players() - cell.column.div_ceil(size.side());
    let mut games = vec![
        drawn_by(&|cell| [cards_to_the_right(cell), cell.row, cell.column]),
        drawn_by(&|cell| [cell.column % size.side(), cell.row, cards_to_the_right(cell)]),
    ];
    games.extend((1..=NUMBERS_IN_GAMES / size.numbers()).map(|seed| game(size, seed)));

    let case = |(index, game): (usize, &Game)| Case {
        arguments: vec![Matrix::of_cards(game.cards()), draw_of(game), Matrix::scalar(index + 1)],
        expected: Expected::Exactly(vec![winners_row(bingo::play(game).winners())]),
    };
    games.iter().enumerate().map(case).collect()
}

fn winners_row(winners: [usize; 4]) -> Matrix {
    Matrix::row(winners.map(|winner| winner as f64))
}

/// One game of a tournament.
struct Round {
    before: Standings,
    winners: [usize; 4],
    after: Standings,
}

/// Three and seven players pay a stake that is no whole number of cents. With four, `C` is square.
fn on_every_tournament(case: fn(&Round) -> Case) -> Vec<Case> {
    const GAMES: usize = 8;
    let mut random = Random::new(0);
    let mut cases = Vec::new();
    for players in [2, 3, 4, 5, 7] {
        let mut standings = Standings::new(players);
        for _ in 0..GAMES {
            let before = standings.clone();
            let winners = std::array::from_fn(|_| random.below(players as u32) as usize + 1);
            bingo::update(&mut standings, winners).expect("the winners are players");
            cases.push(case(&Round { before, winners, after: standings.clone() }));
        }
    }
    cases
}

fn counts(standings: &Standings) -> Matrix {
    let rows = standings.rows();
    Matrix::row(rows.iter().flatten().map(|&count| count as f64)).in_rows(rows.len())
}

fn updating(round: &Round) -> Case {
    Case {
        arguments: vec![counts(&round.before), winners_row(round.winners)],
        expected: Expected::Exactly(vec![counts(&round.after)]),
    }
}

fn paying(round: &Round) -> Case {
    let gains = bingo::gains(&round.after);
    let column = Matrix::row(gains.iter().map(|gain| gain.to_f64())).in_rows(gains.len());
    Case { arguments: vec![counts(&round.after)], expected: Expected::Exactly(vec![column]) }
}
