//! What bingo adds to the generic commands.

use super::play;
use crate::app::cli::game::Game;
use crate::app::cli::replay::Replay;
use crate::app::cli::terminal::{Exit, say, say_json};
use riffle_base::Result;

pub(crate) struct Bingo;

impl Game for Bingo {
    fn tell(&self, replay: &Replay) -> Result<Exit> {
        let Some((document, text)) = play::replayed(&replay.run, replay.path, replay.language)?
        else {
            return replay.tell();
        };
        if replay.as_json {
            say_json(&document)?;
        } else {
            say(format_args!("{}\n\n{text}", replay.story()))?;
        }
        Ok(Exit::Done)
    }
}
