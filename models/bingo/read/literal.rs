//! A matrix as it is typed: `[1 2; 3 4]`, `int32([1, 2])'` or `1:8`. Nothing is calculated.

use super::matrix::{Entry, IS_CODE, Matrix, Reading, Rows, excerpt, number, range};

/// Functions that `mat2str` puts around a matrix, and that leave its numbers as they are.
const CLASSES: [&str; 10] =
    ["double", "single", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"];

/// The text after the opening bracket, if `text` starts a matrix, and whether a class wraps it.
pub(super) fn opening(text: &str) -> Option<(&str, bool)> {
    if let Some(inside) = text.strip_prefix('[') {
        return Some((inside, false));
    }
    let call = CLASSES.iter().find_map(|class| text.strip_prefix(class))?;
    Some((call.trim_start().strip_prefix('(')?.trim_start().strip_prefix('[')?, true))
}

/// Reads a matrix that opened on `line`, taking more `lines` up to its closing bracket.
/// Also gives the line on which it ends, and the statements that follow it there.
pub(super) fn read<'a>(
    (mut text, has_class): (&'a str, bool),
    mut line: usize,
    lines: &mut impl Iterator<Item = (usize, &'a str)>,
    room: &mut usize,
) -> (Reading<Matrix>, (usize, &'a str)) {
    let start = line;
    let mut body = Vec::new();
    let after = loop {
        // What follows three dots is a comment, brackets and all.
        let end = text.find(']').filter(|&end| !text[..end].contains("..."));
        if let Some(end) = end {
            body.push((line, &text[..end]));
            break text[end + 1..].trim_start();
        }
        body.push((line, text));
        let Some(next) = lines.next() else {
            return (Err(format!("line {start}: this '[' is never closed")), (line, ""));
        };
        (line, text) = next;
    };
    let (ending, rest) = after.split_once([';', ',']).unwrap_or((after, ""));
    let matrix = rows(body, room).and_then(|rows| rows.into_matrix(start));
    let ending = if has_class { ending.strip_prefix(')').unwrap_or(ending) } else { ending };
    let matrix = match ending.trim() {
        "" => matrix,
        "'" | ".'" | "’" => matrix.map(|matrix| matrix.transposed()),
        other => matrix.and(Err(not_plain(line, other))),
    };
    (matrix, (line, rest))
}

pub(super) fn not_plain(line: usize, code: &str) -> String {
    format!("line {line}: '{}' {IS_CODE}", excerpt(code.trim()))
}

/// The rows of what stands between the brackets, given line by line.
pub(super) fn rows(body: Vec<(usize, &str)>, room: &mut usize) -> Reading<Rows> {
    let (mut rows, mut row) = (Rows::default(), Vec::new());
    for (line, text) in body {
        let continued = text.split_once("...").map(|(before, _)| before);
        let mut item = 0;
        for (index, part) in continued.unwrap_or(text).split(';').enumerate() {
            if index > 0 {
                rows.push(std::mem::take(&mut row));
            }
            let words = part.split(|c: char| c.is_whitespace() || c == ',');
            for word in words.filter(|word| !word.is_empty()) {
                item += 1;
                match bounds(word) {
                    Some(bounds) => row.extend(range(bounds, line, room)?),
                    None => row.push(Entry::parse(word, line, item)?),
                }
            }
        }
        if continued.is_none() {
            rows.push(std::mem::take(&mut row));
        }
    }
    rows.push(row);
    Ok(rows)
}

/// The base, step and limit of a range.
pub(super) fn bounds(word: &str) -> Option<[f64; 3]> {
    word.contains(':').then_some(())?;
    match word.split(':').map(|part| number(part.trim())).collect::<Option<Vec<_>>>()?[..] {
        [base, limit] => Some([base, 1.0, limit]),
        [base, step, limit] => Some([base, step, limit]),
        _ => None,
    }
}
