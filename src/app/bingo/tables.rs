//! Bingo's games and standings, as text for a terminal.

use super::series::{Played, Series};
use crate::app::cli::terminal::{HEADING, say};
use crate::app::language::Language;
use crate::models::bingo::{self, Euros, Moment, Prize, Shuffle, Standings};
use riffle_base::Result;
use riffle_base::phrase::{phrase, plural};
use std::fmt::Write;

pub(super) fn title(series: &Series, language: Language) -> String {
    let seed = series.seed;
    let origin = match (&series.given, series.shuffle) {
        (Some(_), _) => phrase!("cards and draw as given"),
        (None, Shuffle::Uniform) => phrase!("uniform shuffle, seed {seed}", seed),
        (None, Shuffle::Swaps) => phrase!("swaps shuffle, seed {seed}", seed),
    };
    let games = plural!(series.games, "{count} game", "{count} games");
    let parts = [series.size.phrase(), games, origin].map(|part| language.say(&part));
    format!("{HEADING}bingo{HEADING:#}: {}", parts.join(", "))
}

pub(super) fn show_each_number(played: &Played, language: Language) -> Result<()> {
    let Played { game, outcome, .. } = played;
    let mut cards = game.cards().clone();
    for k in 1..=outcome.decided_at()[Prize::Card as usize] {
        let hit = bingo::mark(&mut cards, game.draw(), k).expect("each number is on a card");
        let winners = std::array::from_fn(|prize| {
            (outcome.decided_at()[prize] <= k).then(|| outcome.winners()[prize])
        });
        let number = game.draw()[k - 1];
        let moment = Moment { cards: &cards, number, winners, game: played.number, k, hit };
        say(format_args!("\n{}", moment.said_in(&language)))?;
    }
    Ok(())
}

pub(super) fn game_line(played: &Played, with_heading: bool, language: Language) -> String {
    let size = played.game.cards().size();
    let win =
        |player: usize, k: usize| language.say(&phrase!("player {player}, draw {k}", player, k));
    let width = win(size.players(), size.numbers()).chars().count();
    let mut line = format!("{:>6}", played.number);
    for (player, k) in played.outcome.winners().into_iter().zip(played.outcome.decided_at()) {
        let _ = write!(line, " {:width$} ", win(player, k));
    }
    if !with_heading {
        return line.trim_end().to_owned();
    }
    let mut heading = format!("{:>6}", language.say(&phrase!("game")));
    for prize in Prize::ALL {
        let _ = write!(heading, " {:width$} ", language.say(&prize.phrase()));
    }
    format!("\n{HEADING}{}{HEADING:#}\n{}", heading.trim_end(), line.trim_end())
}

pub(super) fn standings_table(standings: &Standings, language: Language) -> String {
    let gains = bingo::gains(standings);
    let first_heading = language.say(&phrase!("player"));
    let first_width = first_heading.chars().count();
    let width = (standings.games().to_string().len() + 2).max(10);
    let money_width = width + 4;
    let mut text = format!("\n{HEADING}{first_heading}");
    for prize in Prize::ALL {
        let _ = write!(text, "{:>width$}", language.say(&prize.phrase()));
    }
    let _ = write!(text, "{:>money_width$}{HEADING:#}", language.say(&phrase!("gain (euros)")));
    for (player, (won, gain)) in (1..).zip(standings.rows().iter().zip(&gains)) {
        let _ = write!(text, "\n{player:>first_width$}");
        for count in won {
            let _ = write!(text, "{count:>width$}");
        }
        let _ = write!(text, "{:>money_width$}", amount(*gain, language));
        if !gain.is_whole_cents() {
            let exactly = phrase!("exactly {fraction}", fraction = gain.exact());
            let _ = write!(text, "  {}", language.say(&exactly));
        }
    }
    if gains.iter().any(|gain| !gain.is_whole_cents()) {
        let sum = gains.into_iter().sum::<Euros>().exact();
        let legend = phrase!("~ means rounded to the cent. The exact gains sum to {sum}.", sum);
        let _ = write!(text, "\n\n{}", language.say(&legend));
    }
    text
}

fn amount(euros: Euros, language: Language) -> String {
    match language {
        Language::English => euros.to_string(),
        Language::Portuguese | Language::Brazilian => euros.to_string().replace('.', ","),
    }
}
