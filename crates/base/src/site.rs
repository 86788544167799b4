//! Places in the source, and what fails there.

use std::panic::Location;

pub type Site = &'static Location<'static>;

/// A panic, or a failed `ensure`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Failure {
    pub property: Option<&'static str>,
    pub message: String,
}

/// `file:line`, with riffle's own models named from the root of the package.
pub fn source_line(site: &Location<'_>) -> String {
    format!("{}:{}", site.file().replace("src/../models/", "models/"), site.line())
}
