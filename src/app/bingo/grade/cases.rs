//! The calls that test each function, smallest first, so that the first to fail is easy to read.
//!
//! The largest are past the sizes at which a function that is right only for small tables tends
//! to stop: 10, 100, 255 and 1,000. Tables of one player or of 1×1 cards are left out. Octave treats a single row or number
//! specially, as in `sum(C)`, and the exercise does not ask students to allow for that.

use super::function::Function;
use super::markings::{every_cell, finishing, number_at};
use super::matrix::Matrix;
use crate::models::bingo::{self, Cards, Cell, Game, Shuffle, Size, Standings};
use riffle_base::Random;

/// The calls to `posicao` on one table hold about this many numbers together.
const NUMBERS_IN_DRAWS: usize = 8_000;
/// The random games of one table hold about this many numbers together.
const NUMBERS_IN_GAMES: usize = 160;

pub(super) struct Case {
    pub arguments: Vec<Matrix>,
    pub expected: Expected,
    /// How often the function is called with these arguments.
    pub calls: usize,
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
    pub fn exact(arguments: Vec<Matrix>, results: Vec<Matrix>) -> Self {
        Self { arguments, expected: Expected::Exactly(results), calls: 1 }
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
    let small = [(2, 2), (3, 2), (2, 3), (2, 4), (5, 3), (3, 5)];
    let large = [(2, 6), (12, 3), (3, 7), (2, 17), (260, 2)];
    small.into_iter().chain(large).flat_map(|(players, side)| cases(table(players, side))).collect()
}

/// More calls find subtler patterns, but take longer, and use up the margin that `shuffles` leaves
/// for the bias of the exercise's swaps.
fn shuffling() -> Vec<Case> {
    let case = |(first, count, calls)| Case {
        arguments: vec![Matrix::scalar(first), Matrix::scalar(count)],
        expected: Expected::Shuffled { first, count },
        calls,
    };
    let small = [(1, 2, 10), (7, 3, 10), (0, 4, 10), (1, 5, 260), (10, 20, 5)];
    small.into_iter().chain([(1, 45, 120), (40_001, 300, 12), (1, 1_029, 1)]).map(case).collect()
}

fn dealing(expected: fn(Size) -> Expected) -> Vec<Case> {
    let case = |(players, side, calls)| Case {
        arguments: vec![Matrix::scalar(players), Matrix::scalar(side)],
        expected: expected(table(players, side)),
        calls,
    };
    let small = [(2, 2, 40), (3, 2, 2), (2, 3, 2), (5, 3, 110)];
    small.into_iter().chain([(2, 11, 1), (19, 4, 12), (260, 2, 1)]).map(case).collect()
}

pub(super) fn game(size: Size, seed: usize) -> Game {
    Game::from_seed(size, Shuffle::Uniform, seed as u64)
}

fn draw_of(game: &Game) -> Matrix {
    Matrix::row(game.draw().iter().copied())
}

/// The draws of a game in its course, all of them if it is small, and two on fresh cards.
fn marking(size: Size) -> Vec<Case> {
    let game = game(size, 0);
    let case = |cards: &mut Cards, k| {
        let arguments = vec![Matrix::of_cards(cards), draw_of(&game), Matrix::scalar(k)];
        let cell = bingo::mark(cards, game.draw(), k).expect("each number is drawn once");
        let results =
            [Matrix::of_cards(cards), Matrix::scalar(cell.row), Matrix::scalar(cell.column)];
        Case::exact(arguments, results.into())
    };
    let mut in_play = game.cards().clone();
    let in_course = (1..=size.numbers()).map(|k| case(&mut in_play, k));
    let step = size.numbers().pow(2).div_ceil(NUMBERS_IN_DRAWS);
    let mut cases: Vec<Case> = in_course.step_by(step).collect();
    cases.extend([2, size.numbers()].map(|k| case(&mut game.cards().clone(), k)));
    cases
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

    let case = |(index, game): (usize, &Game)| {
        Case::exact(
            vec![Matrix::of_cards(game.cards()), draw_of(game), Matrix::scalar(index + 1)],
            vec![winners_row(bingo::play(game).winners())],
        )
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
/// Of a long tournament only the last games are tried. The last player takes all in the very last.
fn on_every_tournament(case: fn(&Round) -> Case) -> Vec<Case> {
    const GAMES_TRIED: usize = 8;
    let short = [2, 3, 4, 5, 7, 12].map(|players| (players, GAMES_TRIED));
    let mut random = Random::new(0);
    let mut cases = Vec::new();
    for (players, games) in short.into_iter().chain([(5, 150), (3, 1_200), (2, 70_000), (260, 300)])
    {
        let mut standings = Standings::new(players);
        for games_left in (0..games).rev() {
            let before = standings.clone();
            let mut winners = std::array::from_fn(|_| random.below(players as u32) as usize + 1);
            if games_left == 0 {
                winners = [players; 4];
            }
            bingo::update(&mut standings, winners).expect("the winners are players");
            if games_left < GAMES_TRIED {
                cases.push(case(&Round { before, winners, after: standings.clone() }));
            }
        }
    }
    cases
}

fn counts(standings: &Standings) -> Matrix {
    let rows = standings.rows();
    Matrix::row(rows.iter().flatten().map(|&count| count as f64)).in_rows(rows.len())
}

fn updating(round: &Round) -> Case {
    Case::exact(vec![counts(&round.before), winners_row(round.winners)], vec![counts(&round.after)])
}

fn paying(round: &Round) -> Case {
    let gains = bingo::gains(&round.after);
    let column = Matrix::row(gains.iter().map(|gain| gain.to_f64())).in_rows(gains.len());
    Case::exact(vec![counts(&round.after)], vec![column])
}
