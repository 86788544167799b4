//! What the author of a report chooses.

use super::Subject;
use crate::app::language::Language;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// What a report can be about.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Game {
    /// The card game of the concurrency exercise
    Quadra,
    /// The tournament of the Octave exercise
    Bingo,
}

impl Game {
    pub const ALL: [Game; 2] = [Game::Quadra, Game::Bingo];

    pub fn name(self) -> &'static str {
        match self {
            Game::Quadra => "quadra",
            Game::Bingo => "bingo",
        }
    }
}

/// These are stored in the manifest. A field that an earlier release lacks has a default.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Settings {
    /// `None` for both games.
    #[serde(default)]
    pub game: Option<Game>,
    /// The short edition, which is on quadra alone.
    #[serde(default, rename = "short")]
    pub is_short: bool,
    #[serde(default, rename = "strategy")]
    pub subject: Subject,
    /// For a report on the author's own program: the words after `riffle check` that name it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub program: Vec<String>,
    /// The languages that the report is written in.
    pub editions: Vec<Language>,
    /// If empty, each edition has a title of its own.
    pub title: String,
    pub authors: Vec<String>,
    #[serde(default)]
    pub course: String,
    /// As the author typed it. The clock is never read, or no two reports would be alike.
    #[serde(default)]
    pub date: String,
    #[serde(with = "decimal")]
    pub seed: u64,
    /// The simulated matches of each variant and strategy.
    pub sample: u64,
    /// The largest table whose search is timed.
    #[serde(default = "usual_max_players")]
    pub max_players: u64,
}

fn usual_max_players() -> u64 {
    8
}

impl Settings {
    pub const SAMPLES: RangeInclusive<u64> = 50..=100_000;
    pub const MAX_PLAYERS: RangeInclusive<u64> = 4..=16;

    pub fn covers(&self, game: Game) -> bool {
        self.game.is_none_or(|only| only == game)
    }

    /// Whether it goes beyond the exercise: larger tables of quadra, planted faults and the census.
    pub fn has_study(&self) -> bool {
        self.covers(Game::Quadra) && !self.is_short && self.program.is_empty()
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            game: None,
            is_short: false,
            subject: Subject::default(),
            program: Vec::new(),
            editions: Language::ALL.to_vec(),
            title: String::new(),
            authors: Vec::new(),
            course: String::new(),
            date: String::new(),
            seed: 42,
            sample: 5_000,
            max_players: usual_max_players(),
        }
    }
}

/// A seed as a decimal string, since many JSON readers cannot hold 64 bits.
mod decimal {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(seed: &u64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(seed)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}
