//! Numbers that remember their line, and the rows and matrices made of them.

use crate::models::bingo::{Prize, Size};
use riffle_base::text::{counted, grouped};
use std::collections::BTreeMap;
use std::fmt;

/// A value, or what is wrong with the file. The caller adds the file's name.
pub(super) type Reading<T> = Result<T, String>;

/// How the fault of a variable ends when it is an expression and not a matrix.
pub(super) const IS_CODE: &str = "is code, and only plain numbers are read; \
                                  run it in Octave, then: save -text game.txt M E";

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub value: f64,
    pub line: usize,
}

impl Entry {
    /// The number that `word` spells, which is item `item` of its line, counted from 1.
    pub fn parse(word: &str, line: usize, item: usize) -> Reading<Self> {
        let value = number(word).ok_or_else(|| {
            format!("line {line}, item {item}: '{}' is not a number", excerpt(word))
        })?;
        Ok(Self { value, line })
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.value.to_bits() == other.value.to_bits()
    }
}

/// A comma inside a word is a decimal comma: the separators are gone by now.
pub(super) fn number(word: &str) -> Option<f64> {
    word.parse().or_else(|_| word.replace(',', ".").replace('−', "-").parse()).ok()
}

/// The start of `text`, for a message.
pub(super) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `base:step:limit`. A few bytes can ask for any length, so a file's ranges share `room`.
pub(super) fn range(
    [base, step, limit]: [f64; 3],
    line: usize,
    room: &mut usize,
) -> Reading<Vec<Entry>> {
    let length = (((limit - base) / step).floor() + 1.0) as usize;
    *room = room.checked_sub(length).ok_or_else(|| {
        format!("line {line}: ranges pass the limit of {} numbers", grouped(Size::MAX_NUMBERS))
    })?;
    Ok((0..length).map(|index| Entry { value: base + step * index as f64, line }).collect())
}

/// Rows of any lengths, stored flat because a column may have millions.
#[derive(Default)]
pub(super) struct Rows {
    pub entries: Vec<Entry>,
    pub lengths: Vec<usize>,
    /// The line and the item of each row's first empty cell, which may explain a short row.
    pub holes: BTreeMap<usize, usize>,
}

impl Rows {
    pub fn push(&mut self, row: Vec<Entry>) {
        if !row.is_empty() {
            self.lengths.push(row.len());
            self.entries.extend(row);
        }
    }

    /// Splits off the rows from `row` on.
    pub fn split_off(&mut self, row: usize) -> Rows {
        let entries = self.entries.split_off(self.lengths[..row].iter().sum());
        Rows { entries, lengths: self.lengths.split_off(row), holes: BTreeMap::new() }
    }

    /// The matrix that starts on `line`.
    pub fn into_matrix(self, line: usize) -> Reading<Matrix> {
        // The commonest length, so that the message blames the odd row out.
        let mut counts = BTreeMap::new();
        self.lengths.iter().for_each(|&length| *counts.entry(length).or_insert(0_usize) += 1);
        let Some((columns, _)) = counts.into_iter().max_by_key(|&(length, rows)| (rows, length))
        else {
            return Err(format!("line {line}: the matrix is empty"));
        };
        let Some(odd) = self.lengths.iter().position(|&length| length != columns) else {
            return Ok(Matrix { rows: self.lengths.len(), columns, entries: self.entries });
        };
        let row = &self.entries[odd * columns..][..self.lengths[odd]];
        let values: Vec<_> = row.iter().take(21).map(|entry| entry.value.to_string()).collect();
        let hole = self.holes.get(&row[0].line);
        Err(format!(
            "line {}: row {} has {} ({}) where other rows have {columns}{}",
            row[0].line,
            odd + 1,
            counted(row.len(), "number"),
            excerpt(&values.join(" ")),
            hole.map_or(String::new(), |item| format!("; item {item} is empty")),
        ))
    }
}

/// A rectangle of at least one entry, row after row.
#[derive(PartialEq)]
pub(super) struct Matrix {
    pub rows: usize,
    pub columns: usize,
    pub entries: Vec<Entry>,
}

impl Matrix {
    pub fn is_vector(&self) -> bool {
        self.rows == 1 || self.columns == 1
    }

    /// Leaves out 1×1 cards, whose shape is also a draw's.
    pub fn could_be_cards(&self) -> bool {
        self.rows > 1 && self.columns.is_multiple_of(self.rows)
    }

    pub fn could_be_result(&self) -> bool {
        self.is_vector() && self.entries.len() == Prize::ALL.len()
    }

    pub fn row(&self, row: usize) -> &[Entry] {
        &self.entries[row * self.columns..][..self.columns]
    }

    pub fn transposed(&self) -> Self {
        let column = |column| self.entries[column..].iter().step_by(self.columns).copied();
        let entries = (0..self.columns).flat_map(column).collect();
        Self { rows: self.columns, columns: self.rows, entries }
    }
}

/// Something in a file that may be a matrix. A fault in it matters only if it is the one wanted.
pub(super) struct Variable {
    /// Empty where the file gives none.
    pub name: String,
    pub line: usize,
    pub matrix: Reading<Matrix>,
}

impl Variable {
    pub fn is_code(&self) -> bool {
        self.matrix.as_ref().is_err_and(|fault| fault.ends_with(IS_CODE))
    }

    pub fn has_several_numbers(&self) -> bool {
        self.matrix.as_ref().is_ok_and(|matrix| matrix.entries.len() > 1)
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.name.is_empty() { "the one".to_owned() } else { excerpt(&self.name) };
        write!(f, "{name} on line {}", self.line)
    }
}
