//! The `report` command.

use super::audit::Audit;
use super::figures::OwnFigure;
use super::folder::Folder;
use super::{Browser, Files, Game, Report, Settings, is_document, render};
use crate::app::cli::terminal::{BAD, Exit, GOOD, progress_bar, say, say_json, warn};
use crate::app::language::Language;
use clap::value_parser;
use riffle_base::text::counted;
use riffle_base::{Error, Result};
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::time::Duration;

const MOST_CHARACTERS: usize = 300;
const USUAL_FOLDER: &str = "reports";

#[derive(clap::Args)]
#[command(after_help = "An option that is left out keeps the value of the report in the folder.

Examples:
  riffle report quadra --lang pt-BR --course 'Sistemas Operacionais' --author Ana --pdf
  riffle report --render reports/quadra/report.pt-BR.md --pdf
  riffle report quadra --check")]
pub(crate) struct Args {
    /// The game that the report is about [default: both]
    game: Option<Game>,
    /// The language; those already in the folder are kept up to date too [default: all]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    lang: Vec<Language>,
    /// The report's folder [default: reports, or reports/GAME for one game]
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
    /// Fixes the deals, the simulated schedules and the games of bingo [default: 42]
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
    pdf: bool,
    /// Write nothing: run everything again, and name what differs from the stored report
    #[arg(long)]
    check: bool,
    /// Run nothing: make HTML of this Markdown file in a report's folder, as you have edited it
    #[arg(long, value_name = "FILE", conflicts_with_all = [
        "out", "title", "author", "course", "date", "seed", "sample", "max_players", "check",
    ])]
    render: Option<PathBuf>,
    /// Write nothing: print one of the report's charts or drawings as SVG
    #[arg(long, value_name = "NAME", conflicts_with_all = ["pdf", "check", "render"])]
    figure: Option<OwnFigure>,
}

fn line(text: &str) -> Result<String, String> {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let fits = line.chars().count() <= MOST_CHARACTERS;
    fits.then_some(line).ok_or_else(|| format!("it may have {MOST_CHARACTERS} characters"))
}

impl Args {
    fn settings(&self, stored: Option<&Settings>) -> Settings {
        let mut settings = stored.cloned().unwrap_or_default();
        if stored.is_none() {
            settings.game = self.game;
            if !self.lang.is_empty() {
                settings.editions.clear();
            }
        }
        settings.editions.extend(&self.lang);
        settings.editions.sort();
        settings.editions.dedup();
        if !self.author.is_empty() {
            settings.authors = self.author.iter().filter(|it| !it.is_empty()).cloned().collect();
        }
        Settings {
            title: self.title.clone().unwrap_or(settings.title),
            course: self.course.clone().unwrap_or(settings.course),
            date: self.date.clone().unwrap_or(settings.date),
            seed: self.seed.unwrap_or(settings.seed),
            sample: self.sample.unwrap_or(settings.sample),
            max_players: self.max_players.unwrap_or(settings.max_players),
            ..settings
        }
    }

    fn folder_to_write(&self) -> PathBuf {
        self.out.clone().unwrap_or_else(|| usual_folder(self.game))
    }

    /// With no `--out`, the report is looked for where it is written, and then here.
    fn folder_to_read(&self) -> Result<Folder> {
        if let Some(out) = &self.out {
            return Folder::open(out);
        }
        let has_manifest = |place: &PathBuf| Folder::has_manifest(place);
        let places = [usual_folder(self.game), usual_folder(None), PathBuf::from(".")];
        if let Some(place) = places.into_iter().find(has_manifest) {
            return Folder::open(&place);
        }
        let mut of_one_game = Game::ALL.map(|game| usual_folder(Some(game))).to_vec();
        of_one_game.retain(|place| self.game.is_none() && has_manifest(place));
        match &of_one_game[..] {
            [] => Folder::open(&self.folder_to_write()),
            [only] => Folder::open(only),
            _ => Err(Error::input(format!(
                "{USUAL_FOLDER} has a report on each game; name one, as in riffle report quadra"
            ))),
        }
    }

    /// The one language of a figure or of a rendered file, if it is given.
    fn one_language(&self) -> Result<Option<Language>> {
        match self.lang[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            _ => Err(Error::input("one file has one language: give --lang one value")),
        }
    }
}

fn usual_folder(game: Option<Game>) -> PathBuf {
    match game {
        Some(game) => Path::new(USUAL_FOLDER).join(game.name()),
        None => USUAL_FOLDER.into(),
    }
}

pub(crate) fn run(args: &Args, as_json: bool) -> Result<Exit> {
    if let Some(file) = &args.render {
        render_file(args, file, as_json)
    } else if let Some(figure) = args.figure {
        print_figure(args, figure, as_json)
    } else if args.check {
        check(args, as_json)
    } else {
        write(args, as_json)
    }
}

fn while_spinning<T>(work: impl FnOnce() -> T) -> T {
    let spinner = progress_bar(None, "{spinner} {elapsed} playing, verifying and drawing");
    spinner.enable_steady_tick(Duration::from_millis(200));
    let result = work();
    spinner.finish_and_clear();
    result
}

fn other_subject(folder: &Folder, settings: &Settings, asked: Game) -> Error {
    Error::input(format!(
        "{} has the report on {}; choose a folder for the one on {} with --out",
        folder.root().display(),
        settings.game.map_or("both games", Game::name),
        asked.name(),
    ))
}

fn write(args: &Args, as_json: bool) -> Result<Exit> {
    let folder = Folder::open(&args.folder_to_write())?;
    let settings = args.settings(folder.settings());
    if let Some(game) = args.game.filter(|&game| settings.game != Some(game)) {
        return Err(other_subject(&folder, &settings, game));
    }
    let browser = args.pdf.then(Browser::find).transpose()?;
    let mut report = while_spinning(|| Report::new(&settings))?;
    if let Some(browser) = &browser {
        while_spinning(|| report.print(browser))?;
    }
    folder.replace(&report.settings, &report.files)?.iter().for_each(warn);
    say_written(&folder, &report.files, &report.failed, as_json)
}

fn render_file(args: &Args, file: &Path, as_json: bool) -> Result<Exit> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    if !name.ends_with(".md") && !name.contains(".md.edited-") {
        return Err(Error::input(format!(
            "--render takes a Markdown file, such as report.en.md, and not {}",
            file.display()
        )));
    }
    let folder = Folder::open(file.parent().unwrap_or(Path::new("")))?;
    let Some(settings) = folder.settings() else {
        return Err(Error::input(format!(
            "{} has no manifest.json beside it; --render takes a file in a report's folder",
            file.display()
        )));
    };
    let language = args.one_language()?.or(render::language_of(&name));
    let language = language.unwrap_or(settings.editions[0]);
    let browser = args.pdf.then(Browser::find).transpose()?;
    let rendered = render::render(&folder, &name, language, browser.as_ref())?;
    folder.add(&rendered.files)?.iter().chain(&rendered.warnings).for_each(warn);
    say_written(&folder, &rendered.files, &[], as_json)
}

fn print_figure(args: &Args, figure: OwnFigure, as_json: bool) -> Result<Exit> {
    #[derive(Serialize)]
    struct Drawn {
        svg: String,
    }
    let folder = args.folder_to_read()?;
    let settings = args.settings(folder.settings());
    let language = args.one_language()?.unwrap_or_default();
    let svg = while_spinning(|| figure.draw_alone(&settings, &folder, language))?;
    if as_json {
        say_json(&Drawn { svg })?;
    } else {
        say(svg.trim_end())?;
    }
    Ok(Exit::Done)
}

fn check(args: &Args, as_json: bool) -> Result<Exit> {
    let folder = args.folder_to_read()?;
    let Some(stored) = folder.settings() else {
        return Err(Error::input(format!(
            "{} has no manifest.json, so there is no report to check; write one with riffle report",
            folder.root().display()
        )));
    };
    let settings = args.settings(Some(stored));
    if let Some(game) = args.game.filter(|&game| !settings.covers(game)) {
        return Err(other_subject(&folder, &settings, game));
    }
    let audit = while_spinning(|| Audit::of(&folder, &settings))?;
    if as_json {
        say_json(&audit)?;
    } else {
        for difference in &audit.differences {
            say(format_args!("{BAD}differs:{BAD:#} {difference}"))?;
        }
        say_failed(&audit.failed)?;
        say(conclusion(&audit, &folder, &settings))?;
    }
    Ok(if audit.is_sound() { Exit::Done } else { Exit::Violated })
}

fn conclusion(audit: &Audit, folder: &Folder, settings: &Settings) -> String {
    let place = match folder.root() {
        here if here == Path::new(".") => "this folder".to_owned(),
        root => root.display().to_string(),
    };
    let mut work = format!("{} compared", counted(audit.files, "file"));
    if settings.covers(Game::Quadra) {
        work += &format!(
            ", {} replayed, {} counted again",
            counted(audit.replayed_matches, "match"),
            counted(audit.census_shards, "census shard"),
        );
    }
    if !audit.differs_only_in_documents() {
        format!("the report in {place} does not match the code; riffle report writes it anew")
    } else if !audit.differences.is_empty() {
        format!("the evidence in {place} matches the code, but the text is not as riffle writes it")
    } else if audit.other_release {
        format!(
            "the evidence in {place} {GOOD}matches{GOOD:#} the code: {work}\n\
             the wording is another release's, so its text, figures and counts of states were \
             compared only with their digests"
        )
    } else {
        format!("the report in {place} {GOOD}matches{GOOD:#} the code: {work}")
    }
}

fn say_written(folder: &Folder, files: &Files, failed: &[String], as_json: bool) -> Result<Exit> {
    #[derive(Serialize)]
    struct Written<'a> {
        documents: Vec<String>,
        failed: &'a [String],
    }
    let names = files.keys().filter(|path| is_document(path));
    let documents = names.map(|name| folder.root().join(name).display().to_string()).collect();
    let written = Written { documents, failed };
    if as_json {
        say_json(&written)?;
    } else {
        written.documents.iter().try_for_each(|path| say(format_args!("wrote {path}")))?;
        say_failed(failed)?;
    }
    Ok(if failed.is_empty() { Exit::Done } else { Exit::Violated })
}

fn say_failed(claims: &[String]) -> Result<()> {
    claims.iter().try_for_each(|claim| say(format_args!("{BAD}failed:{BAD:#} {claim}")))
}
