//! The values that go to an Octave function and come back.

use crate::models::bingo::Cards;
use riffle_base::phrase::{Phrase, phrase};
use std::fmt;

/// Far below a cent, and above what sums of a few euros lose in single precision.
const TOLERANCE: f64 = 1e-4;
/// What single precision loses in a long tournament's gains. It is far below 1 for every count.
const RELATIVE_TOLERANCE: f64 = 1e-6;

/// Real numbers. It prints as it is typed in Octave.
#[derive(Clone, Debug)]
pub(super) struct Matrix {
    pub rows: usize,
    pub columns: usize,
    /// Row after row.
    pub numbers: Vec<f64>,
}

impl Matrix {
    pub fn scalar(number: usize) -> Self {
        Self::row([number as f64])
    }

    pub fn row(numbers: impl IntoIterator<Item = impl Into<f64>>) -> Self {
        let numbers: Vec<f64> = numbers.into_iter().map(Into::into).collect();
        Self { rows: 1, columns: numbers.len(), numbers }
    }

    /// The same numbers, cut into so many rows.
    pub fn in_rows(self, rows: usize) -> Self {
        Self { rows, columns: self.numbers.len() / rows, numbers: self.numbers }
    }

    pub fn of_cards(cards: &Cards) -> Self {
        Self::row(cards.rows().flatten().copied()).in_rows(cards.size().side())
    }

    pub fn is_vector(&self) -> bool {
        self.rows == 1 || self.columns == 1
    }

    /// The rules do not say whether a vector lies or stands, so either will do.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let is_close = |(one, other): (&f64, &f64)| {
            (one - other).abs() <= TOLERANCE.max(RELATIVE_TOLERANCE * other.abs())
        };
        self.numbers.len() == other.numbers.len()
            && (self.rows == other.rows || self.is_vector() && other.is_vector())
            && self.numbers.iter().zip(&other.numbers).all(is_close)
    }
}

impl fmt::Display for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell_row = |row: &[f64]| row.iter().map(spell).collect::<Vec<_>>().join(" ");
        match &self.numbers[..] {
            [] => f.write_str("[]"),
            [only] => f.write_str(&spell(only)),
            numbers => {
                let rows: Vec<String> = numbers.chunks(self.columns).map(spell_row).collect();
                write!(f, "[{}]", rows.join("; "))
            }
        }
    }
}

/// With enough decimals to show any difference above the tolerance.
fn spell(number: &f64) -> String {
    if number.fract() == 0.0 {
        return number.to_string();
    }
    format!("{number:.5}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// A result of a call.
pub(super) enum Value {
    Numbers(Matrix),
    /// Text, a cell array, or too many numbers to be right.
    Other {
        class: String,
        rows: usize,
        columns: usize,
    },
}

impl Value {
    /// Reads the driver's `CLASS ROWS COLUMNS NUMBER…`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut words = text.split_whitespace();
        let class = words.next()?.to_owned();
        let rows: usize = words.next()?.parse().ok()?;
        let columns: usize = words.next()?.parse().ok()?;
        // Octave's `NA` is the one word that Rust does not read, and is a NaN.
        let numbers: Vec<f64> = words.map(|word| word.parse().unwrap_or(f64::NAN)).collect();
        Some(if rows.checked_mul(columns) == Some(numbers.len()) {
            Self::Numbers(Matrix { rows, columns, numbers })
        } else {
            Self::Other { class, rows, columns }
        })
    }

    pub fn numbers(&self) -> Option<&Matrix> {
        match self {
            Self::Numbers(matrix) => Some(matrix),
            Self::Other { .. } => None,
        }
    }

    pub fn phrase(&self) -> Phrase {
        match self {
            Self::Numbers(matrix) => Phrase::verbatim(matrix),
            Self::Other { class, rows, columns } => {
                phrase!(
                    "a {rows}×{columns} value of class {class}",
                    rows = *rows,
                    columns = *columns,
                    class
                )
            }
        }
    }
}
