//! Uses engines together: picks one for a model, or has one confirm what another found.

mod choice;
mod loom;

pub use choice::run_either;

use crate::engines::explicit::Explorer;
use crate::model::Model;
use riffle_base::results::Findings;

/// Checks every schedule of `model`, with the default options.
///
/// A small model is left to the [`Explorer`]. On a large one it takes turns with the
/// [`Symbolic`](crate::Symbolic) engine, and each check names the one that answered.
///
/// # Panics
/// If the model breaks a rule that the explorer relies on. [`Explorer::run`] gives that as an error.
#[track_caller]
pub fn verify(model: &Model) -> Findings {
    match run_either(&Explorer::new(), model) {
        Ok(findings) => findings,
        Err(error) => panic!("{error}"),
    }
}
