//! What quadra adds to the generic commands.

use super::series::{self, Match, Venue};
use super::show::Show;
use super::{proof, results};
use crate::app::cli::catalog::Chosen;
use crate::app::cli::game::{Game, Proof};
use crate::app::cli::replay::Replay;
use crate::app::cli::screen::Projector;
use crate::app::cli::terminal::{Exit, say, say_json};
use crate::app::cli::verify;
use crate::app::inquiry::Inquiry;
use crate::models::quadra::program;
use crate::models::quadra::recipe::Setting;
use crate::models::quadra::{Forecast, forecast};
use riffle_base::Flags;
use riffle_base::Result;
use riffle_base::phrase::{Phrase, phrase, plural};
use riffle_model::Run;
use serde::Serialize;

pub(crate) struct Quadra;

/// A replayed match as `play` gave it, after the verdict if it violates a property.
#[derive(Serialize)]
struct Replayed {
    #[serde(flatten)]
    violation: Option<verify::Document>,
    matches: [Match; 1],
}

impl Game for Quadra {
    fn flags(&self, given: Flags) -> Flags {
        program::labelled(given)
    }

    fn verify(&self, model: &Chosen, inquiry: &Inquiry) -> Result<Proof> {
        model.recipe.validate(&model.flags)?;
        let proof = proof::prove(&model.flags, inquiry)?;
        program::check().map(|()| proof)
    }

    fn simulate(&self, flags: &Flags, seed: u64) -> Result<Option<Run>> {
        // With --moves the cards are blank, and `play` has no such match.
        if flags.get("moves").is_some() {
            return Ok(None);
        }
        let variant = Setting::read(flags)?.variant();
        series::play(flags, variant, seed, &Venue::Simulator(Vec::new())).map(Some)
    }

    fn why_endless(&self, flags: &Flags) -> Result<Option<Phrase>> {
        let Setting { deal, rules, strategy, .. } = Setting::read(flags)?;
        let foreseen = deal.map(|deal| forecast(&deal, rules.variant, &*strategy));
        let Some(Forecast::Endless { after, period }) = foreseen else { return Ok(None) };
        let moves = |count: u64| plural!(count, "{count} move", "{count} moves");
        Ok(Some(phrase!(
            "This deal never ends: after {after} each, the ranks on the table repeat every {period}.",
            after = moves(after),
            period = moves(period)
        )))
    }

    fn tell(&self, replay: &Replay) -> Result<Exit> {
        let was_played = matches!(replay.trace.engine.as_str(), "threads" | "sim");
        let played = if was_played { Match::of(&replay.run)? } else { None };
        let Some(mut played) = played else { return replay.tell() };
        played.trace = Some(replay.path.display().to_string());
        let exit = if played.problem.is_some() { Exit::Violated } else { Exit::Done };
        if replay.as_json {
            say_json(&Replayed { violation: replay.violation(), matches: [played] })?;
        } else {
            say(format_args!(
                "{}\n\n{}",
                replay.story(),
                results::in_full(&played, replay.language)
            ))?;
        }
        Ok(exit)
    }

    fn show(&self, replay: &Replay, projector: &mut Projector) -> Result<()> {
        let run = &replay.run;
        let result = match (run.violates(), Match::of(run)?) {
            (Some(property), _) => phrase!("{property} is violated", property),
            (None, Some(played)) => played.result(),
            (None, None) => phrase!("The run ends here"),
        };
        let title = Setting::read(&run.model.flags)?.rules.subject();
        projector.play(&Show::of(run, title, result, replay.language)?)
    }
}
