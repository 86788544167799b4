//! A game from the user's files, and what in them deserves a warning.

use crate::app::cli::terminal::warn;
use crate::app::language::Language;
use crate::models::bingo::{self, Game, Prize};
use riffle_base::Result;
use riffle_base::phrase::{Phrase, phrase, plural};
use std::path::Path;

/// `means_single_cells` is whether the user has asked for 1×1 cards.
pub(super) fn read(
    cards: &Path,
    draw: &Path,
    means_single_cells: bool,
    language: Language,
) -> Result<Game> {
    let advice = "; name the file that has it with --draw";
    let (game, saved_result) = bingo::read_game_and_result(cards, draw, advice)?;
    let size = game.cards().size();
    if size.side() == 1 && !means_single_cells {
        warn(language.say(&phrase!(
            "M has one row, which means {table}. For larger cards, write each row of M on a line of its own",
            table = size.phrase()
        )));
    }
    for difference in saved_result.iter().flat_map(|result| differences(result, &game)) {
        warn(language.say(&difference));
    }
    Ok(game)
}

/// Where the user's own `R` is not the game's.
fn differences(saved_result: &[f64], game: &Game) -> Vec<Phrase> {
    if saved_result.len() != Prize::ALL.len() {
        return vec![plural!(
            saved_result.len(),
            "R has {count} number and a game has 4 prizes, so it is not compared",
            "R has {count} numbers and a game has 4 prizes, so it is not compared"
        )];
    }
    let outcome = bingo::play(game);
    let difference = |prize: Prize| {
        let saved = saved_result[prize as usize];
        let winner = outcome.winners()[prize as usize];
        (saved != winner as f64).then(|| {
            phrase!(
                "R gives the {prize} prize to player {saved}, but player {winner} wins it, at draw {k}",
                prize = prize.phrase(),
                saved = saved.to_string(),
                winner,
                k = outcome.decided_at()[prize as usize]
            )
        })
    };
    Prize::ALL.into_iter().filter_map(difference).collect()
}
