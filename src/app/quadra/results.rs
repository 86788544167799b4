//! The text of `play quadra`: a table of the matches, or each in full, and their totals.

use super::series::Match;
use crate::app::cli::terminal::{BAD, HEADING, wrapped};
use crate::app::language::Language;
use crate::models::quadra::Variant;
use indexmap::IndexMap;
use riffle_base::phrase::{Phrase, phrase, plural};
use serde::Serialize;
use textwrap::core::display_width;

const MILLISECONDS_IN_A_SECOND: f64 = 1e3;
/// Rows are printed as matches end, so the widths are fixed in advance: to 999.999 ms and 999 moves.
const TIME_COLUMNS: usize = 7;
const MOVES_COLUMNS: usize = 3;

/// The table of one variant's matches.
pub(super) struct Table {
    language: Language,
    /// The titles of the columns, each padded to its column's width.
    number: String,
    winner: String,
    hand: String,
    time: String,
    names: Vec<String>,
}

impl Table {
    /// A table for `matches` like `first`.
    pub fn new(first: &Match, matches: u64, language: Language) -> Self {
        let widest_name = first.moves.keys().map(String::len).max().unwrap_or(0);
        let number_width = matches.to_string().len();
        let hand_width = first.widest_hand;
        Self {
            language,
            number: format!("{:>number_width$}", "#"),
            winner: format!("{:widest_name$}", language.say(&phrase!("winner"))),
            hand: format!("{:hand_width$}", language.say(&phrase!("hand"))),
            time: format!("{:>TIME_COLUMNS$}", "ms"),
            names: first.moves.keys().map(|name| format!("{name:>MOVES_COLUMNS$}")).collect(),
        }
    }

    /// The variant, with "moves" above the players' names, and then the titles of the columns.
    pub fn heading(&self, variant: Variant) -> String {
        let before_names = [&*self.number, &self.winner, &self.hand, &self.time].join("  ");
        let width = display_width(&before_names);
        let variant = self.language.say(&variant.title());
        let moves = self.language.say(&phrase!("moves made"));
        let seed = self.language.say(&phrase!("seed"));
        let names = self.names.join(" ");
        format!("{HEADING}{variant:width$}{HEADING:#}  {moves}\n{before_names}  {names}  {seed}")
    }

    pub fn row(&self, number: u64, played: &Match) -> String {
        let left = |text: &str, title: &str| format!("{text:0$}", display_width(title));
        let right = |text: String, title: &str| format!("{text:>0$}", display_width(title));
        let moves = played.moves.values().zip(&self.names);
        let moves: Vec<String> =
            moves.map(|(moves, name)| right(moves.to_string(), name)).collect();
        let cells = [
            right(number.to_string(), &self.number),
            left(played.winner.as_deref().unwrap_or("–"), &self.winner),
            left(played.winning_hand.as_deref().unwrap_or("–"), &self.hand),
            right(milliseconds(played.seconds, self.language), &self.time),
            moves.join(" "),
            played.seed.clone().unwrap_or_default(),
        ];
        let mut row = cells.join("  ");
        if let Some(problem) = &played.problem {
            let problem = format!("{BAD}{}{BAD:#}", self.language.say(problem));
            row += &format!("\n{}", wrapped(&problem, "  "));
        }
        row
    }
}

pub(super) fn milliseconds(seconds: f64, language: Language) -> String {
    language.number(seconds * MILLISECONDS_IN_A_SECOND, 3)
}

/// `Ana 7, Beto 6`.
fn by_player(counts: &IndexMap<String, u64>) -> Phrase {
    Phrase::joined(counts.iter().map(|(name, count)| format!("{name} {count}")), ", ")
}

/// `deal: …`, which `--deal` reads.
pub(super) fn deal_line(played: &Match, language: Language) -> String {
    format!("  {}", language.say(&phrase!("deal: {deal}", deal = &played.deal)))
}

/// All that is known of a match, in three lines.
pub(super) fn in_full(played: &Match, language: Language) -> String {
    let time = milliseconds(played.seconds, language);
    let result = match (&played.problem, &played.winner) {
        (Some(problem), _) => format!("{BAD}{}{BAD:#} ({time} ms)", language.say(problem)),
        (None, winner) => {
            let winner = winner.as_ref().map_or_else(|| phrase!("nobody"), Phrase::from);
            language.say(&phrase!("{winner} wins in {time} ms", winner, time))
        }
    };
    let seed = played.seed.as_ref().map_or_else(|| phrase!("unknown"), Phrase::from);
    let mut details =
        phrase!("moves: {moves}; seed {seed}", moves = by_player(&played.moves), seed);
    if let Some(digest) = &played.digest {
        details = phrase!("{details}, digest {digest}", details, digest);
    }
    format!("{result}\n  {}\n{}", language.say(&details), deal_line(played, language))
}

/// The totals of one variant. In JSON it is an item of `summary`.
#[derive(Serialize)]
pub(super) struct Tally {
    #[serde(serialize_with = "super::series::as_english")]
    variant: Variant,
    matches: u64,
    wins: IndexMap<String, u64>,
    problems: u64,
    #[serde(skip)]
    winning_moves: u64,
    #[serde(skip)]
    winning_seconds: f64,
}

impl Tally {
    pub fn new(variant: Variant) -> Self {
        let wins = IndexMap::new();
        Self { variant, matches: 0, wins, problems: 0, winning_moves: 0, winning_seconds: 0.0 }
    }

    pub fn add(&mut self, played: &Match) {
        if self.matches == 0 {
            self.wins.extend(played.moves.keys().map(|name| (name.clone(), 0)));
        }
        self.matches += 1;
        match (&played.winner, &played.problem) {
            (Some(winner), None) => {
                self.wins[winner] += 1;
                self.winning_moves += played.moves[winner];
                self.winning_seconds += played.seconds;
            }
            _ => self.problems += 1,
        }
    }

    /// The wins, the means and the failures, to be joined by semicolons or line ends.
    pub fn parts(&self, language: Language) -> Vec<String> {
        let mut parts = vec![phrase!(
            "{variant}, {matches}: wins {wins}",
            variant = self.variant.title(),
            matches = plural!(self.matches, "{count} match", "{count} matches"),
            wins = by_player(&self.wins)
        )];
        let won = (self.matches - self.problems) as f64;
        if won > 0.0 {
            parts.push(phrase!(
                "on average {moves} moves and {time} ms to win",
                moves = language.number(self.winning_moves as f64 / won, 1),
                time = milliseconds(self.winning_seconds / won, language)
            ));
        }
        if self.problems > 0 {
            parts.push(plural!(
                self.problems,
                "{count} did not end well",
                "{count} did not end well"
            ));
        }
        parts.iter().map(|part| language.say(part)).collect()
    }
}
