//! Uses engines together: picks one for a model, or has one confirm what another found.

mod choice;
mod growth;
mod loom;
mod orderings;
mod rival;

use crate::engines::explicit::Explorer;
use crate::model::Model;
use riffle_base::Result;
use riffle_base::results::Findings;
use std::time::Instant;

/// Checks every schedule of `model`, with the default options.
///
/// A small model is left to the [`Explorer`]. On a large one it takes turns with the
/// [`Symbolic`](crate::Symbolic) engine, and each check names the one that answered. Where
/// orderings weaker than `SeqCst` may matter, the [`C11`](crate::C11) engine then checks it too.
///
/// # Panics
/// If the model breaks a rule that the explorer relies on. [`Explorer::run`] gives that as an error.
#[track_caller]
pub fn verify(model: &Model) -> Findings {
    match verify_with(&Explorer::new(), model) {
        Ok(findings) => findings,
        Err(error) => panic!("{error}"),
    }
}

/// Like [`verify`], with the options of `explorer`.
pub fn verify_with(explorer: &Explorer, model: &Model) -> Result<Findings> {
    let started = Instant::now();
    let findings = choice::run_either(explorer, model)?;
    orderings::heed_orderings(findings, model, &explorer.options, started)
}
