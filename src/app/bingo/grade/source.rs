//! Finds the functions that an Octave file defines.

/// One function of a file.
pub(super) struct Definition<'a> {
    pub name: &'a str,
    pub has_results: bool,
    /// The lines of the file that come before it.
    pub lines_before: usize,
    /// From the word `function` to the next function. That may take in a script's statements, which
    /// Octave does not run when they follow a function in a file of its own.
    pub text: &'a str,
}

/// A line that is no comment, from its first word on.
struct Statement<'a> {
    lines_before: usize,
    /// To the end of the file.
    rest: &'a str,
}

fn statements(source: &str) -> Vec<Statement<'_>> {
    let mut statements = Vec::new();
    let mut open_comments = 0_usize;
    let mut rest = source;
    for (lines_before, line) in source.split_inclusive('\n').enumerate() {
        match line.trim() {
            "%{" | "#{" => open_comments += 1,
            "%}" | "#}" => open_comments = open_comments.saturating_sub(1),
            code if open_comments > 0 || code.is_empty() || code.starts_with(['%', '#']) => {}
            _ => statements.push(Statement { lines_before, rest: rest.trim_start() }),
        }
        rest = &rest[line.len()..];
    }
    statements
}

/// Else it is a script. Octave calls a function file by its name, whatever the function's is.
pub(super) fn is_function_file(source: &str) -> bool {
    statements(source).first().is_some_and(|first| header(first.rest).is_some())
}

pub(super) fn definitions(source: &str) -> Vec<Definition<'_>> {
    let mut definitions: Vec<Definition> = Vec::new();
    for Statement { lines_before, rest } in statements(source) {
        // The usual way to make a file a script may share its line with the first function.
        let text = rest.strip_prefix("1;").map_or(rest, |it| it.trim_start_matches([' ', '\t']));
        let Some((name, has_results)) = header(text) else { continue };
        if let Some(before) = definitions.last_mut() {
            before.text = &before.text[..before.text.len() - rest.len()];
        }
        definitions.push(Definition { name, has_results, lines_before, text });
    }
    definitions
}

/// The name of the function that `text` starts with, and whether it gives results.
fn header(text: &str) -> Option<(&str, bool)> {
    let ("function", rest) = split_word(text) else { return None };
    let rest = skip_space(rest);
    let (first, rest) = match rest.strip_prefix('[') {
        Some(results) => results.split_once(']')?,
        None => split_word(rest),
    };
    Some(match skip_space(rest).strip_prefix('=') {
        Some(rest) => (split_word(skip_space(rest)).0, true),
        None => (first, false),
    })
    .filter(|(name, _)| !name.is_empty() && name.chars().all(is_in_word))
}

/// `...` carries a statement on to the next line.
fn skip_space(text: &str) -> &str {
    let mut rest = text.trim_start_matches([' ', '\t']);
    while let Some((_, next_line)) = rest.strip_prefix("...").and_then(|it| it.split_once('\n')) {
        rest = next_line.trim_start_matches([' ', '\t']);
    }
    rest
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|character| !is_in_word(character)).unwrap_or(text.len()))
}

pub(super) fn words(source: &str) -> impl Iterator<Item = &str> {
    source.split(|character| !is_in_word(character)).filter(|word| !word.is_empty())
}
