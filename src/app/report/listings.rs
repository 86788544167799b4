//! The functions that the report quotes, cut from the source that this binary was built from.

use riffle_base::{Error, ErrorKind, Result};

const SOURCES: [(&str, &str); 3] = [
    ("quadra/player.rs", include_str!("../../../models/quadra/player.rs")),
    ("quadra/table.rs", include_str!("../../../models/quadra/table.rs")),
    ("bingo/exercise.rs", include_str!("../../../models/bingo/exercise.rs")),
];

/// The last function called `name` in a file under `models/`.
pub(super) fn listing(file: &str, name: &str) -> Result<String> {
    let source = SOURCES.iter().find(|(path, _)| *path == file);
    source.and_then(|(_, source)| function(source, name)).ok_or_else(|| {
        Error::new(ErrorKind::Misuse, format!("models/{file} has no function {name} to quote"))
    })
}

/// Leaves out the indentation, and the comments, which are in English alone. As the source is
/// formatted, a function ends at the first brace that is indented as its first line is.
fn function(source: &str, name: &str) -> Option<String> {
    let lines: Vec<&str> = source.lines().collect();
    let openings = [format!("fn {name}("), format!("fn {name}<")];
    let first = lines.iter().rposition(|line| openings.iter().any(|it| line.contains(it)))?;
    let indent = &lines[first][..lines[first].len() - lines[first].trim_start().len()];
    let mut quoted = Vec::new();
    for line in &lines[first..] {
        let line = line.strip_prefix(indent).unwrap_or(line);
        if !line.trim_start().starts_with("//") {
            quoted.push(line);
        }
        if line == "}" {
            return Some(quoted.join("\n"));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_is_quoted_whole_and_not_its_declaration() {
        let source = "trait T {\n    fn go(&self);\n}\nimpl T for U {\n    fn go(&self) {\n        \
                      // Why.\n        if a {\n            b\n        }\n    }\n}\n";
        assert_eq!(
            function(source, "go").unwrap(),
            "fn go(&self) {\n    if a {\n        b\n    }\n}"
        );
        assert_eq!(function(source, "stop"), None);
    }
}
