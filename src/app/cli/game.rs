//! The one way in which a game changes what the generic commands do with its model.

use super::catalog::Chosen;
use super::replay::Replay;
use super::screen::Projector;
use super::terminal::Exit;
use crate::app::inquiry::Inquiry;
use riffle_base::Flags;
use riffle_base::phrase::Phrase;
use riffle_base::results::Findings;
use riffle_base::{Error, Result};
use riffle_model::Run;

/// Each default is what an ordinary model gets.
pub(crate) trait Game {
    /// The model's flags, given those on the command line.
    fn flags(&self, given: Flags) -> Flags {
        given
    }

    /// Everything that `verify` checks.
    fn verify(&self, model: &Chosen, inquiry: &Inquiry) -> Result<Proof> {
        let model = model.recipe.model(&model.flags)?;
        Ok(Proof { findings: inquiry.run(&model)?, ..Proof::default() })
    }

    /// The run that `play` shows for `seed`, where that is not the simulator's plain run.
    fn simulate(&self, _flags: &Flags, _seed: u64) -> Result<Option<Run>> {
        Ok(None)
    }

    /// A sentence on why no run of the model with these flags can end, where the game can tell.
    fn why_endless(&self, _flags: &Flags) -> Result<Option<Phrase>> {
        Ok(None)
    }

    /// Prints what `replay` has found.
    fn tell(&self, replay: &Replay) -> Result<Exit> {
        replay.tell()
    }

    /// Draws the run, for `replay --show`.
    fn show(&self, replay: &Replay, _projector: &mut Projector) -> Result<()> {
        let model = replay.trace.model();
        Err(Error::input(format!(
            "--show has no picture of {model}; `graph --trace FILE --out run.html` steps through any run"
        )))
    }
}

/// A model that is no game.
pub(super) struct Ordinary;

impl Game for Ordinary {}

/// What `verify` found.
#[derive(Default)]
pub(crate) struct Proof {
    pub findings: Findings,
    /// Everybody who wins on some schedule, where the question has one answer.
    pub winners: Option<Vec<String>>,
    /// What a reader would expect to be checked, and why it is not.
    pub omission: Option<Phrase>,
}
