//! Puts a description into lines, with its columns under one another in any language.
//!
//! The columns come from how the phrase was built, never from its text: a description that is
//! joined by line ends is a table, and the parts that each line is joined from are its cells.
//! A user's own text stays as it is.

use crate::app::language::Language;
use riffle_base::phrase::Phrase;

struct Cell {
    text: String,
    /// What stands between it and the next cell.
    separator: &'static str,
}

pub(super) fn lines(description: &Phrase, language: Language) -> Vec<String> {
    let mut table: Vec<Vec<Cell>> = Vec::new();
    for row in rows(description) {
        let mut cells = Vec::new();
        add_cells(row, "", language, &mut cells);
        table.push(cells);
    }
    let is_alike = |one: &Vec<Cell>, other: &Vec<Cell>| {
        one.iter().map(|cell| cell.separator).eq(other.iter().map(|cell| cell.separator))
    };
    let text: Vec<String> = table.chunk_by(is_alike).flat_map(aligned).collect();
    // A user's text may have line ends of its own.
    text.join("\n").lines().map(str::to_owned).collect()
}

/// A table of names and values, without the names. Anything else stays as it is.
pub(super) fn without_row_names(description: &Phrase) -> Phrase {
    let values = rows(description).iter().map(|row| match row {
        Phrase::Joined { parts, .. } if parts.len() == 2 => Some(&parts[1]),
        _ => None,
    });
    match values.collect::<Option<Vec<&Phrase>>>() {
        Some(values) => Phrase::joined(values, "\n"),
        None => description.clone(),
    }
}

fn rows(description: &Phrase) -> &[Phrase] {
    match description {
        Phrase::Joined { parts, separator: "\n" } => parts,
        line => std::slice::from_ref(line),
    }
}

fn add_cells(phrase: &Phrase, after: &'static str, language: Language, cells: &mut Vec<Cell>) {
    match phrase {
        Phrase::Joined { parts, separator } => {
            for (index, part) in parts.iter().enumerate() {
                let is_last = index + 1 == parts.len();
                add_cells(part, if is_last { after } else { separator }, language, cells);
            }
        }
        text => cells.push(Cell { text: language.say(text), separator: after }),
    }
}

/// The rows of `block` have the same separators.
fn aligned(block: &[Vec<Cell>]) -> Vec<String> {
    let mut lines = vec![String::new(); block.len()];
    let columns = block[0].len();
    for column in 0..columns {
        let width = block.iter().map(|row| row[column].text.chars().count()).max().unwrap_or(0);
        for (line, row) in lines.iter_mut().zip(block) {
            let Cell { text, separator } = &row[column];
            let padding = " ".repeat(width - text.chars().count());
            *line += &if column + 1 == columns {
                text.clone()
            } else if separator.starts_with(' ') {
                format!("{text}{padding}{separator}")
            } else {
                // A colon stays with its word.
                format!("{text}{separator}{padding}")
            };
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_line_up_and_a_users_text_is_left_alone() {
        let row = |name: &str, hand: &str, pile: &str| {
            Phrase::joined([Phrase::joined([name, hand], ": "), pile.into()], " | ")
        };
        let rows = [row("Ana", "1 2", "x"), row("Daniel", "3", "y"), "a: b\nccc: d".into()];
        assert_eq!(
            lines(&Phrase::joined(rows, "\n"), Language::English),
            ["Ana:    1 2 | x", "Daniel: 3   | y", "a: b", "ccc: d"]
        );
    }
}
