//! Playing every deal of a table, exactly.
//!
//! The table is a Kahn network, so one schedule for each deal is enough. The one used here goes in
//! *rounds*: every player takes the whole pile on its right, and so fills the one on its left.
//!
//! 1. `automaton` runs the real strategy on every hand and memory that it can reach.
//! 2. `likeness` finds for how long the seats behave alike, and which states do.
//! 3. `rounds` makes a round of one player a single look-up.
//! 4. `openings` plays the first round once for each hand and pile, and merges equal outcomes.
//! 5. `blocks` lists the ways to share the deck between the seats, up to rotation.
//! 6. `batch` plays the later rounds on many deals at once, with the vector code of `lanes`.
//!
//! `plan` drives these on all cores, `tally` adds up, `result` is what comes out, and
//! `document` is its JSON.

mod automaton;
mod batch;
mod blocks;
mod document;
mod lanes;
mod likeness;
mod openings;
mod plan;
mod result;
mod rounds;
#[cfg(feature = "cli")]
mod stored;
mod tally;
mod worker;

pub use plan::CensusPlan;
#[cfg(feature = "cli")]
pub(crate) use plan::Progress;
pub use result::Census;
#[cfg(feature = "cli")]
pub(crate) use stored::{check_stored_censuses, stored_censuses};
pub use tally::Count;

fn too_large(cause: impl std::fmt::Display) -> riffle_base::Error {
    riffle_base::Error::input(format!("too large for a census: {cause}"))
}
