//! What stories call a primitive that the user did not name.

use super::set_up;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::source_line;
use std::panic::Location;

/// Where the source of std is said to be. It makes the primitives of a tuple's `Default`.
const STD_SOURCE: &str = "/rustc/";

/// A name such as "the mutex of src/pool.rs:12", from the line that makes the primitive.
///
/// Trace files call it `stored`, because they must replay when that line moves.
#[track_caller]
pub(crate) fn unnamed(kind: Phrase, stored: Phrase) -> Phrase {
    let site = Location::caller();
    if set_up::makes_plain_primitives() || site.file().starts_with(STD_SOURCE) {
        return stored;
    }
    let line = source_line(site);
    let shown = match set_up::count_made_at(&line, &kind) {
        1 => phrase!("{kind} of {line}", kind, line),
        number => phrase!("{kind} #{number} of {line}", kind, number, line),
    };
    Phrase::Renamed { shown: Box::new(shown), stored: Box::new(stored) }
}
