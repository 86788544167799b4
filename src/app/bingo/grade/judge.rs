//! From what a function gave to its verdict.

use super::cases::{Case, Expected, Suite};
use super::function::Function;
use super::matrix::{Matrix, Value};
use super::octave::{Ending, MOST_MEMORY_GIB, Session};
use super::shuffles::{self, Order};
use crate::models::bingo::Size;
use riffle_base::phrase::{Phrase, phrase};
use serde::Serialize;

/// `M`, `E`, and the two ways in which one can follow from the other.
pub(super) const SERIES_IN_A_GAME: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    Right,
    Wrong,
    Missing,
    Error,
    Timeout,
}

/// The first case that a function fails, which is the smallest.
pub(super) struct Failure {
    pub verdict: Verdict,
    /// The call, to paste into Octave.
    pub input: String,
    pub expected: Phrase,
    pub got: Phrase,
}

pub(super) fn first_failure(suite: &Suite, session: &Session) -> Option<Failure> {
    let function = suite.function;
    let mut later_calls = &session.results[..];
    for case in &suite.cases {
        let failure = |verdict, got| {
            let expected = expectation(function, &case.expected);
            Some(Failure { verdict, input: call(function, case), expected, got })
        };
        let calls = later_calls.split_off(..case.calls).unwrap_or(later_calls);
        if let Some(results) = calls.iter().find(|results| !fits(&case.expected, results)) {
            return failure(Verdict::Wrong, named(function, results.iter().map(Value::phrase)));
        }
        if calls.len() < case.calls {
            let is_timeout = matches!(session.ending, Ending::TimedOut);
            let verdict = if is_timeout { Verdict::Timeout } else { Verdict::Error };
            return failure(verdict, breakdown(&session.ending));
        }
        if let Some(fault) = not_random(&case.expected, calls) {
            return failure(Verdict::Wrong, fault);
        }
    }
    None
}

fn call(function: Function, case: &Case) -> String {
    let arguments: Vec<String> = case.arguments.iter().map(Matrix::to_string).collect();
    let call = format!("{}({})", function.name(), arguments.join(", "));
    match function.results() {
        [_] => call,
        names => format!("[{}] = {call}", names.join(", ")),
    }
}

/// `M = [0 2], i = 1, j = 1`, or a single result alone.
fn named(function: Function, results: impl Iterator<Item = Phrase>) -> Phrase {
    let name = |(name, result): (&&str, Phrase)| {
        if name.is_empty() { result } else { Phrase::joined([Phrase::from(*name), result], " = ") }
    };
    Phrase::joined(function.results().iter().zip(results).map(name), ", ")
}

fn expectation(function: Function, expected: &Expected) -> Phrase {
    let shuffled = |first: usize, count: usize| {
        phrase!("{first} to {last} in random order", first, last = first + count - 1)
    };
    let cards = |size: Size| {
        phrase!(
            "a {rows}×{columns} matrix of {numbers}",
            rows = size.side(),
            columns = size.players() * size.side(),
            numbers = shuffled(1, size.numbers())
        )
    };
    match *expected {
        Expected::Exactly(ref results) => named(function, results.iter().map(Phrase::verbatim)),
        Expected::Shuffled { first, count } => shuffled(first, count),
        Expected::Cards(size) => cards(size),
        Expected::Game(size) => {
            named(function, [cards(size), shuffled(1, size.numbers())].into_iter())
        }
    }
}

fn breakdown(ending: &Ending) -> Phrase {
    match ending {
        Ending::Raised { place, message } if place.is_empty() => {
            phrase!("an error: {message}", message)
        }
        Ending::Raised { place, message } => {
            phrase!("an error at {place}: {message}", place, message)
        }
        Ending::Exited => phrase!("no result: Octave ended, as it does at exit or quit"),
        Ending::TimedOut => phrase!("no result: the time ran out during this call"),
        Ending::OutOfMemory => {
            phrase!("no result: it took more than {limit} GiB of memory", limit = MOST_MEMORY_GIB)
        }
    }
}

/// Whether the results of one call could be right.
fn fits(expected: &Expected, results: &[Value]) -> bool {
    match (expected, results) {
        (Expected::Exactly(wanted), _) => {
            let agrees = |(wanted, result): (&Matrix, &Value)| {
                result.numbers().is_some_and(|matrix| matrix.agrees_with(wanted))
            };
            wanted.len() == results.len() && wanted.iter().zip(results).all(agrees)
        }
        (&Expected::Shuffled { first, count }, [draw]) => draw_order(draw, first, count).is_some(),
        (&Expected::Cards(size), [cards]) => cards_order(cards, size).is_some(),
        (&Expected::Game(size), [cards, draw]) => {
            cards_order(cards, size).is_some() && draw_order(draw, 1, size.numbers()).is_some()
        }
        _ => false,
    }
}

/// What is wrong with the `calls` taken together, each of which [`fits`].
fn not_random(expected: &Expected, calls: &[Vec<Value>]) -> Option<Phrase> {
    let draws = |result: usize, first, count| -> Vec<Order> {
        calls.iter().filter_map(|call| draw_order(&call[result], first, count)).collect()
    };
    let cards = |size| -> Vec<Order> {
        calls.iter().filter_map(|call| cards_order(&call[0], size)).collect()
    };
    match *expected {
        Expected::Exactly(_) => None,
        Expected::Shuffled { first, count } => shuffles::flaw(&draws(0, first, count), first),
        Expected::Cards(size) => shuffles::flaw(&cards(size), 1),
        Expected::Game(size) => flaw_in_games(&cards(size), &draws(1, 1, size.numbers())),
    }
}

fn flaw_in_games(cards: &[Order], draws: &[Order]) -> Option<Phrase> {
    let of_each_game = |link: fn(&Order, &Order) -> Order| -> Vec<Order> {
        cards.iter().zip(draws).map(|(cards, draw)| link(&shuffles::inverse(cards), draw)).collect()
    };
    // The cell of each number as it is drawn, and what `E` has at the place of each number in `M`.
    let cells_drawn =
        of_each_game(|cells, draw| draw.iter().map(|&number| cells[number]).collect());
    let counterparts = of_each_game(|cells, draw| cells.iter().map(|&cell| draw[cell]).collect());
    let series: [(Option<&str>, &[Order]); SERIES_IN_A_GAME] =
        [(Some("M"), cards), (Some("E"), draws), (None, &cells_drawn), (None, &counterparts)];
    series.into_iter().find_map(|(name, orders)| {
        let flaw = shuffles::flaw(orders, 1)?;
        Some(match name {
            Some(name) => Phrase::joined([Phrase::from(name), flaw], ": "),
            None => phrase!("an E that follows from M"),
        })
    })
}

fn draw_order(value: &Value, first: usize, count: usize) -> Option<Order> {
    order(value.numbers().filter(|matrix| matrix.is_vector())?, first, count)
}

/// Column after column, so that a place is Octave's own index into `M`.
fn cards_order(value: &Value, size: Size) -> Option<Order> {
    let cards = value.numbers().filter(|matrix| matrix.rows == size.side())?;
    let by_rows = order(cards, 1, size.numbers())?;
    let column = |column| by_rows.iter().copied().skip(column).step_by(cards.columns);
    Some((0..cards.columns).flat_map(column).collect())
}

/// `None` unless the matrix holds each of the `count` numbers from `first` on, and nothing else.
fn order(matrix: &Matrix, first: usize, count: usize) -> Option<Order> {
    let mut sorted = matrix.numbers.clone();
    sorted.sort_by(f64::total_cmp);
    let is_each_once = sorted.into_iter().eq((first..first + count).map(|number| number as f64));
    is_each_once.then(|| matrix.numbers.iter().map(|&number| number as usize - first).collect())
}
