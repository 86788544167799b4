//! Reading `M` and `E` as Octave, MATLAB and spreadsheets save or print them.
//!
//! A file is first cut into variables, with no thought of bingo. Then one is chosen, by name or
//! else by shape, and must hold each number exactly once. Where two could be meant, none is.

mod literal;
mod matrix;
mod pasted;
mod saved;
mod table;

use super::cards::{Cards, Game, check_each_once, size_of_matrix};
use matrix::{Matrix, Reading, Variable};
use riffle_base::text::{counted, listed};
use riffle_base::{Error, Result, files};
use std::path::Path;

const MAX_FILE_MIB: u64 = 64;

/// Reads the cards `M` from one file and the draw `E` from another, or both from the same.
///
/// The files may be what `save`, `save -ascii`, `csvwrite`, `dlmwrite` or `mat2str` write, typed
/// matrices, output pasted from the terminal, or a spreadsheet's CSV, of up to 64 MiB each.
///
/// # Errors
/// If a file cannot be read, or is not exactly one game. The message has the file, the place
/// and the value.
pub fn read_game(cards: impl AsRef<Path>, draw: impl AsRef<Path>) -> Result<Game> {
    let (game, _) = read_game_and_result(cards.as_ref(), draw.as_ref(), "")?;
    Ok(game)
}

/// Also gives the numbers of the `R` that was saved with the game, if there is one.
/// `advice` ends the message about a single file that holds the cards and nothing more.
pub(crate) fn read_game_and_result(
    cards_path: &Path,
    draw_path: &Path,
    advice: &str,
) -> Result<(Game, Option<Vec<f64>>)> {
    let in_file = |path: &Path, cause: String| Error::input(format!("{}: {cause}", path.display()));
    let variables = |path| {
        variables_in(&files::read_bytes(path, MAX_FILE_MIB)?).map_err(|cause| in_file(path, cause))
    };
    let mut found = variables(cards_path)?;
    let cards = take_cards(&mut found).map_err(|cause| in_file(cards_path, cause))?;
    let mut result_with_cards = None;
    // One file is read once: it may be a pipe, and its one matrix must not serve as both.
    if cards_path != draw_path && !files::is_same_file(cards_path, draw_path) {
        result_with_cards = result_in(&found);
        found = variables(draw_path)?;
    } else if found.is_empty() {
        return Err(in_file(draw_path, format!("it has no matrix for the draw (E){advice}")));
    }
    let game = take_draw(&mut found, cards).map_err(|cause| in_file(draw_path, cause))?;
    Ok((game, result_in(&found).or(result_with_cards)))
}

/// The last `R` that has numbers, or else the only nameless vector that could be one.
fn result_in(found: &[Variable]) -> Option<Vec<f64>> {
    let called = |name: &'static str| {
        found.iter().filter(move |it| it.name == name).filter_map(|it| it.matrix.as_ref().ok())
    };
    let nameless: Vec<_> = called("").filter(|matrix| matrix.could_be_result()).collect();
    let only_nameless = nameless.first().copied().filter(|_| nameless.len() == 1);
    let matrix = called("R").next_back().or(only_nameless)?;
    Some(matrix.entries.iter().map(|entry| entry.value).collect())
}

impl std::str::FromStr for Game {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let game = variables_in(text.as_bytes()).and_then(|mut found| {
            let cards = take_cards(&mut found)?;
            take_draw(&mut found, cards)
        });
        game.map_err(|cause| Error::input(format!("bad game: {cause}")))
    }
}

fn variables_in(bytes: &[u8]) -> Reading<Vec<Variable>> {
    let starts = |magic: &[&[u8]]| magic.iter().any(|magic| bytes.starts_with(magic));
    if starts(&[b"PK\x03\x04", b"\xd0\xcf\x11\xe0"]) {
        return Err("this is a spreadsheet's own format; save the sheet as CSV".to_owned());
    }
    let text = files::decode_text(&saved::with_strings_masked(bytes));
    // DOS ends a text file with Ctrl-Z.
    let text = text.trim_end_matches('\u{1a}');
    let is_saved_text = saved::is_saved_text(text);
    if starts(&[b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT", b"Octave-1-", b"\x89HDF", b"\x1f\x8b"])
        || !is_saved_text && text.contains(|c: char| c < '\t')
    {
        return Err("this is a binary file, not text. Load it in Octave and save it again with: \
                    save -text game.txt M E (in MATLAB: save game.txt M E -ascii)"
            .to_owned());
    }
    if is_saved_text { Ok(saved::variables(text)) } else { pasted::variables(text) }
}

/// Takes out the variable called `name`, or else the only one that can be meant.
fn take(found: &mut Vec<Variable>, name: &str, fits: impl Fn(&Matrix) -> bool) -> Reading<Matrix> {
    let (role, other) = if name == "M" { ("cards", "E") } else { ("draw", "M") };
    let those = |test: &dyn Fn(&Variable) -> bool| -> Vec<usize> {
        (0..found.len()).filter(|&index| test(&found[index])).collect()
    };
    let mut candidates = those(&|variable| variable.name == name);
    // In a pasted session the code that makes a matrix comes before the numbers that it gave.
    let first_plain = candidates.iter().position(|&index| !found[index].is_code());
    candidates.drain(..first_plain.unwrap_or(0));
    if candidates.is_empty() {
        candidates = those(&|variable| variable.name != other && variable.name != "R");
        // A title such as `size = 3` must not hide what is wrong with the one matrix.
        let narrowings: [&dyn Fn(&Variable) -> bool; 2] =
            [&|variable| variable.name.is_empty() || variable.has_several_numbers(), &|variable| {
                variable.matrix.as_ref().map_or(variable.name.is_empty(), &fits)
            }];
        for keep in narrowings {
            if candidates.iter().any(|&index| keep(&found[index])) {
                candidates.retain(|&index| keep(&found[index]));
            }
        }
    }
    let Some(&first) = candidates.first() else {
        return Err(format!("it has no matrix for the {role} ({name})"));
    };
    for &index in &candidates {
        found[index].matrix.as_ref().map_err(String::clone)?;
    }
    if candidates.iter().any(|&index| found[index].matrix != found[first].matrix) {
        let places = listed(candidates.iter().take(5).map(|&index| &found[index]), "and");
        return Err(format!(
            "more than one matrix could be the {role}: {places}. Keep one, or name just one {name}"
        ));
    }
    found.swap_remove(first).matrix
}

fn take_cards(found: &mut Vec<Variable>) -> Reading<Cards> {
    let matrix = &take(found, "M", Matrix::could_be_cards)?;
    let size = size_of_matrix(matrix.rows, matrix.columns)
        .map_err(|error| format!("line {}: {error}", matrix.entries[0].line))?;
    let place = |index: usize| {
        let (row, column) = (index / matrix.columns + 1, index % matrix.columns + 1);
        format!("line {} (row {row}, column {column})", matrix.entries[index].line)
    };
    let zeros = matrix.entries.iter().filter(|entry| entry.value == 0.0).count();
    let numbers = each_once(matrix, size.numbers(), place).map_err(|fault| match zeros {
        0 => fault,
        _ => format!(
            "M has {}, so it looks saved after play, which sets each drawn number to 0. Save M \
             before the game starts ({fault})",
            counted(zeros, "zero")
        ),
    })?;
    Ok(Cards::from_checked(size, numbers))
}

fn take_draw(found: &mut Vec<Variable>, cards: Cards) -> Reading<Game> {
    let count = cards.size().numbers();
    let matrix = &take(found, "E", |matrix| matrix.is_vector() && matrix.entries.len() == count)?;
    if !matrix.is_vector() {
        let (line, rows, columns) = (matrix.entries[0].line, matrix.rows, matrix.columns);
        return Err(format!(
            "line {line}: the draw must be one row or one column, and this is {rows}×{columns}"
        ));
    }
    let place = |index: usize| format!("line {} (draw {})", matrix.entries[index].line, index + 1);
    Ok(Game { cards, draw: each_once(matrix, count, place)? })
}

fn each_once(matrix: &Matrix, count: usize, place: impl Fn(usize) -> String) -> Reading<Vec<u32>> {
    let whole = |(index, entry): (usize, &matrix::Entry)| match entry.value {
        value if value == f64::from(value as u32) => Ok(value as u32),
        value if value.fract() == 0.0 => {
            let value = if value.abs() < 1e15 { value.to_string() } else { format!("{value:e}") };
            Err(format!("{}: {value} is outside the range 1 to {count}", place(index)))
        }
        value => Err(format!("{}: {value:?} is not a whole number", place(index))),
    };
    let numbers: Vec<u32> = matrix.entries.iter().enumerate().map(whole).collect::<Reading<_>>()?;
    check_each_once(&numbers, count, place).map_err(|error| error.to_string())?;
    Ok(numbers)
}
