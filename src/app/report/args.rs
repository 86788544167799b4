//! The flags of `report`, and the settings and the folder that they mean.

use super::figures::OwnFigure;
use super::folder::Folder;
use super::{Game, Settings, Subject};
use crate::app::language::Language;
use clap::value_parser;
use riffle_base::digest::Digest;
use riffle_base::text::listed;
use riffle_base::{Error, Result};
use std::path::{Path, PathBuf};

const MOST_CHARACTERS: usize = 300;
const USUAL_FOLDER: &str = "reports";
const PROGRAM_FOLDER: &str = "quadra-program";
const SHORT_FOLDER: &str = "quadra-short";
/// A seed that comes from the authors' names is below this, so that it is easy to type.
const SEEDS_OF_AUTHORS: u64 = 1_000_000;

#[derive(clap::Args)]
#[command(after_help = "An option that is left out keeps the value of the report in the folder.

Examples:
  riffle report quadra --short --lang pt-BR --author Ana --strategy-command 'python3 mine.py'
  riffle report --render reports/quadra-short/report.pt-BR.md --pdf
  riffle report quadra --strategy greedy --course 'Operating Systems' --pdf
  riffle report quadra --program quadra.c --author Ana --pdf
  riffle report quadra --check")]
pub(crate) struct Args {
    /// The game that the report is about [default: both]
    game: Option<Game>,
    /// The edition to hand in: about six pages on quadra, with places for your own words
    #[arg(long)]
    short: bool,
    /// The strategy that the runs and claims are about: patient or greedy [default: patient]
    #[arg(long, value_name = "NAME")]
    strategy: Option<String>,
    /// Write the report on your own program: a file or a folder, as for `riffle check`; give it once for each
    #[arg(long, value_name = "FILE", conflicts_with_all = ["short", "strategy", "sample", "max_players", "figure", "table"])]
    program: Vec<String>,
    /// A macro for that program
    #[arg(short = 'D', value_name = "NAME", requires = "program")]
    defines: Vec<String>,
    /// That program's standard input
    #[arg(long, value_name = "FILE", requires = "program")]
    stdin: Option<String>,
    /// The budget for checking that program [default: 10]
    #[arg(long, value_name = "SECONDS", requires = "program")]
    time: Option<String>,
    /// That program's arguments
    #[arg(last = true, value_name = "ARGUMENT", requires = "program")]
    arguments: Vec<String>,
    /// The language; those already in the folder are kept up to date too [default: all]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    lang: Vec<Language>,
    /// The report's folder [default: reports, reports/GAME, reports/quadra-short or reports/quadra-program]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The title
    #[arg(long, value_name = "TEXT", value_parser = line)]
    title: Option<String>,
    /// An author; give it once for each
    #[arg(long, visible_alias = "authors", value_name = "NAME", value_parser = line)]
    author: Vec<String>,
    /// The course that the report is for
    #[arg(long, value_name = "TEXT", value_parser = line)]
    course: Option<String>,
    /// The date, as it should be shown
    #[arg(long, value_name = "TEXT", value_parser = line)]
    date: Option<String>,
    /// Fixes the deals, the simulated schedules and the games of bingo [default: 42; with --short, from the authors' names]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Simulated matches of each variant and strategy, from 50 to 100000 [default: 5000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(Settings::SAMPLES))]
    sample: Option<u64>,
    /// The largest quadra table whose proof is timed, from 4 to 16 [default: 8]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(Settings::MAX_PLAYERS))]
    max_players: Option<u64>,
    /// Also print a PDF, through Chromium, Chrome or Edge
    #[arg(long, conflicts_with = "check")]
    pub(super) pdf: bool,
    /// Write nothing: run everything again, and name what differs from the stored report
    #[arg(long)]
    pub(super) check: bool,
    /// Run nothing: make HTML of this Markdown file in a report's folder, as you have edited it
    #[arg(long, value_name = "FILE", conflicts_with_all = [
        "out", "title", "author", "course", "date", "seed", "sample", "max_players", "check",
        "strategy",
    ])]
    pub(super) render: Option<PathBuf>,
    /// Write nothing: print one of the report's charts or drawings as SVG
    #[arg(long, value_name = "NAME", conflicts_with_all = ["pdf", "check", "render"])]
    pub(super) figure: Option<OwnFigure>,
    /// Write nothing: work out one of the report's tables again, and print it
    #[arg(long, value_name = "NAME", conflicts_with_all = ["pdf", "check", "render", "figure"])]
    pub(super) table: Option<String>,
}

fn line(text: &str) -> Result<String, String> {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let fits = line.chars().count() <= MOST_CHARACTERS;
    fits.then_some(line).ok_or_else(|| format!("it may have {MOST_CHARACTERS} characters"))
}

impl Args {
    /// The flags, over the settings of the report that `folder` has, if it has one.
    pub(super) fn settings(&self, folder: &Folder) -> Result<Settings> {
        let mut settings = match folder.settings() {
            Some(stored) => stored.clone(),
            None => self.first_settings()?,
        };
        if self.game()?.is_some_and(|game| !settings.covers(game))
            || (self.short && !settings.is_short)
            || (!self.program.is_empty() && settings.program.is_empty())
            || (self.strategy.is_some() && !settings.program.is_empty())
        {
            return Err(self.other_report(folder, &settings));
        }
        if let Some(strategy) = &self.strategy {
            if !settings.covers(Game::Quadra) {
                return Err(Error::input("a strategy is quadra's, and this report is on bingo"));
            }
            let subject = Subject::named(strategy, folder.root())?;
            // To read a report again, its program may be started in any way.
            let only_reads = self.check || self.table.is_some() || self.figure.is_some();
            if !(only_reads && subject.is_program() && settings.subject.is_program()) {
                settings.subject = subject;
            }
        }
        if !self.program.is_empty() {
            settings.program = self.words_of_the_program();
        }
        settings.editions.extend(&self.lang);
        settings.editions.sort();
        settings.editions.dedup();
        if !self.author.is_empty() {
            settings.authors = self.author.iter().filter(|it| !it.is_empty()).cloned().collect();
        }
        Ok(Settings {
            title: self.title.clone().unwrap_or(settings.title),
            course: self.course.clone().unwrap_or(settings.course),
            date: self.date.clone().unwrap_or(settings.date),
            seed: self.seed.unwrap_or(settings.seed),
            sample: self.sample.unwrap_or(settings.sample),
            max_players: self.max_players.unwrap_or(settings.max_players),
            ..settings
        })
    }

    fn words_of_the_program(&self) -> Vec<String> {
        let mut words = self.program.clone();
        words.extend(self.defines.iter().map(|it| format!("-D{it}")));
        words.extend(self.stdin.iter().map(|it| format!("--stdin={it}")));
        words.extend(self.time.iter().map(|it| format!("--time={it}")));
        words.extend((!self.arguments.is_empty()).then(|| "--".to_owned()));
        words.extend_from_slice(&self.arguments);
        words
    }

    fn first_settings(&self) -> Result<Settings> {
        let mut settings = Settings {
            game: self.game()?,
            is_short: self.short,
            program: self.words_of_the_program(),
            ..Settings::default()
        };
        if !self.lang.is_empty() {
            settings.editions.clear();
        }
        // So that no two groups of a class hand in the same matches.
        if self.short && !self.author.is_empty() {
            let mut names = Digest::new();
            self.author.iter().for_each(|name| names.add_text(name));
            settings.seed = names.finish() % SEEDS_OF_AUTHORS;
        }
        Ok(settings)
    }

    pub(super) fn game(&self) -> Result<Option<Game>> {
        match (self.game, self.short) {
            (Some(Game::Bingo), _) if !self.program.is_empty() => {
                Err(Error::input("--program takes a program that plays quadra"))
            }
            _ if !self.program.is_empty() => Ok(Some(Game::Quadra)),
            (Some(Game::Bingo), true) => {
                Err(Error::input("only the report on quadra has a short edition"))
            }
            (_, true) => Ok(Some(Game::Quadra)),
            (game, false) => Ok(game),
        }
    }

    /// The error for a folder whose report is not the one that was asked for.
    pub(super) fn other_report(&self, folder: &Folder, stored: &Settings) -> Error {
        let described = |game: Option<Game>, is_short, program: &[String]| match is_short {
            _ if !program.is_empty() => format!("the report on {}", program[0]),
            true => "the short edition".to_owned(),
            false => format!("the report on {}", game.map_or("both games", Game::name)),
        };
        Error::input(format!(
            "{} has {}; choose a folder for {} with --out",
            folder.root().display(),
            described(stored.game, stored.is_short, &stored.program),
            described(self.game, self.short, &self.program),
        ))
    }

    pub(super) fn folder_to_write(&self) -> PathBuf {
        let of_a_program =
            (!self.program.is_empty()).then(|| Path::new(USUAL_FOLDER).join(PROGRAM_FOLDER));
        self.out.clone().or(of_a_program).unwrap_or_else(|| usual_folder(self.game, self.short))
    }

    /// With no `--out`, the report is looked for where it is written, and then here.
    pub(super) fn folder_to_read(&self) -> Result<Folder> {
        if let Some(out) = &self.out {
            return Folder::open(out);
        }
        let has_manifest = |place: &PathBuf| Folder::has_manifest(place);
        let places = [self.folder_to_write(), usual_folder(None, self.short), PathBuf::from(".")];
        if let Some(place) = places.into_iter().find(has_manifest) {
            return Folder::open(&place);
        }
        let kinds = [(Game::Quadra, false), (Game::Quadra, true), (Game::Bingo, false)];
        let asked = kinds.into_iter().filter(|&(game, is_short)| {
            self.game.is_none_or(|only| only == game) && (is_short || !self.short)
        });
        let places = asked.map(|(game, is_short)| usual_folder(Some(game), is_short));
        let is_quadra = !self.short && self.game != Some(Game::Bingo);
        let places = places.chain(is_quadra.then(|| Path::new(USUAL_FOLDER).join(PROGRAM_FOLDER)));
        match &places.filter(has_manifest).collect::<Vec<_>>()[..] {
            [] => Folder::open(&self.folder_to_write()),
            [only] => Folder::open(only),
            several => Err(Error::input(format!(
                "{} each have a report; name one with --out",
                listed(several.iter().map(|place| place.display()), "and")
            ))),
        }
    }

    /// The one language of a figure or of a rendered file, if it is given.
    pub(super) fn one_language(&self) -> Result<Option<Language>> {
        match self.lang[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            _ => Err(Error::input("one file has one language: give --lang one value")),
        }
    }
}

fn usual_folder(game: Option<Game>, is_short: bool) -> PathBuf {
    match game {
        _ if is_short => Path::new(USUAL_FOLDER).join(SHORT_FOLDER),
        Some(game) => Path::new(USUAL_FOLDER).join(game.name()),
        None => USUAL_FOLDER.into(),
    }
}
