//! A tournament in Octave's text format, the one that `save` writes and `load` reads.

use super::cards::Game;
use super::exercise::play;
use super::money::{Standings, gains};
use super::rules::Size;
use riffle_base::text::{counted, grouped};
use riffle_base::{Error, Result, files};
use std::fmt::{Display, Write};
use std::path::Path;

/// Games, and all that follows from them, as variables for Octave's `load`.
///
/// Game `e` is `M(:,:,e)`, `E(e,:)` and `R(e,:)`. `C` and `G` have a row for each player.
#[derive(Clone, Debug)]
pub struct Export(String);

impl Export {
    /// The most numbers in one file, over all its games.
    pub const MAX_NUMBERS: u64 = 10_000_000;

    /// Plays `games` and lays out their variables.
    ///
    /// # Errors
    /// If there is no game, the games differ in size, or they pass [`Export::MAX_NUMBERS`].
    pub fn new(games: impl IntoIterator<Item = Game>) -> Result<Self> {
        let mut games = games.into_iter().peekable();
        let first = games.peek().ok_or_else(|| Error::input("there is no game to export"))?;
        let size = first.cards.size();
        let (mut cards, mut draws, mut results) = (String::new(), String::new(), String::new());
        let (mut standings, mut count) = (Standings::new(size.players()), 0);
        while let Some(game) = games.next() {
            count += 1;
            Self::check_limit(size, count)?;
            if game.cards.size() != size {
                return Err(Error::input(format!("game {count} is not one of {size}")));
            }
            if count == 1 && games.peek().is_none() {
                game.cards.rows().for_each(|row| push_row(&mut cards, row));
            } else {
                // An array of three dimensions is stored column after column.
                for column in 0..size.width() {
                    push_row(&mut cards, game.cards.rows().map(|row| row[column]));
                }
            }
            let winners = play(&game).winners();
            push_row(&mut draws, &game.draw);
            push_row(&mut results, winners);
            standings.add(winners);
        }
        let (mut counts, mut money) = (String::new(), String::new());
        standings.rows().iter().for_each(|row| push_row(&mut counts, row));
        gains(&standings).iter().for_each(|gain| push_row(&mut money, [gain.to_f64()]));

        let flat = |rows: u64, columns: usize| format!("# rows: {rows}\n# columns: {columns}");
        let cards_shape = match count {
            1 => flat(size.side() as u64, size.width()),
            _ => format!("# ndims: 3\n {} {} {count}", size.side(), size.width()),
        };
        let mut text = "# Created by riffle, bingo export version 1\n".to_owned();
        for (name, shape, values) in [
            ("M", cards_shape, cards),
            ("E", flat(count, size.numbers()), draws),
            ("R", flat(count, 4), results),
            ("C", flat(size.players() as u64, 4), counts),
            ("G", flat(size.players() as u64, 1), money),
        ] {
            let _ = writeln!(text, "# name: {name}\n# type: matrix\n{shape}\n{values}\n");
        }
        Ok(Self(text))
    }

    pub(crate) fn check_limit(size: Size, games: u64) -> Result<()> {
        let most = Self::MAX_NUMBERS / size.numbers() as u64;
        if games <= most {
            return Ok(());
        }
        Err(Error::input(format!(
            "an export has a limit of {} numbers, so of {} for {size}",
            grouped(Self::MAX_NUMBERS),
            counted(most, "game"),
        )))
    }

    /// Writes the file, whole or not at all.
    ///
    /// # Errors
    /// If `path` cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        files::write_whole(path.as_ref(), &self.0)
    }
}

fn push_row(text: &mut String, values: impl IntoIterator<Item = impl Display>) {
    for value in values {
        let _ = write!(text, " {value}");
    }
    text.push('\n');
}
