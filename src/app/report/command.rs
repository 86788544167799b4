//! The `report` command.

pub(crate) use super::args::Args;

use super::audit::Audit;
use super::figures::OwnFigure;
use super::folder::Folder;
use super::tables::Table;
use super::{Browser, Files, Game, Report, Settings, is_document, own_words, program, render};
use crate::app::cli::terminal::{BAD, Exit, GOOD, note, progress_bar, say, say_json, warn};
use riffle_base::text::counted;
use riffle_base::{Error, Result};
use serde::Serialize;
use std::path::Path;
use std::time::Duration;

pub(crate) fn run(args: &Args, as_json: bool) -> Result<Exit> {
    if let Some(file) = &args.render {
        render_file(args, file, as_json)
    } else if let Some(figure) = args.figure {
        print_figure(args, figure, as_json)
    } else if let Some(name) = &args.table {
        print_table(args, name, as_json)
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

fn write(args: &Args, as_json: bool) -> Result<Exit> {
    let folder = Folder::open(&args.folder_to_write())?;
    let settings = args.settings(&folder)?;
    if args.game()?.is_some_and(|game| settings.game != Some(game)) {
        return Err(args.other_report(&folder, &settings));
    }
    let browser = args.pdf.then(Browser::find).transpose()?;
    // A check forks, which it must not do while a spinner's thread is drawing.
    let mut report = match settings.program.is_empty() {
        true => while_spinning(|| Report::new(&settings, &folder))?,
        false => program::report(&settings, &folder)?,
    };
    if let Some(browser) = &browser {
        while_spinning(|| report.print(browser))?;
    }
    folder.replace(&report.settings, &report.files)?.iter().for_each(warn);
    if report.has_endless_deal {
        warn("the strategy does not end on every deal; the report shows one on which it does not");
    }
    let exit = say_written(&folder, &report.files, &report.failed, as_json)?;
    let asks_for_words = |text| !own_words::unfilled(&String::from_utf8_lossy(text)).is_empty();
    if report.files.iter().any(|(path, text)| path.ends_with(".md") && asks_for_words(text)) {
        note(format_args!(
            "next: put your own words in place of each paragraph marked {} in the .md file, and \
             run riffle report --render FILE --pdf",
            own_words::PROMPT
        ));
    }
    Ok(exit)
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
    let settings = args.settings(&folder)?;
    let language = args.one_language()?.unwrap_or_default();
    let svg = while_spinning(|| figure.draw_alone(&settings, &folder, language))?;
    if as_json {
        say_json(&Drawn { svg })?;
    } else {
        say(svg.trim_end())?;
    }
    Ok(Exit::Done)
}

fn print_table(args: &Args, name: &str, as_json: bool) -> Result<Exit> {
    let (folder, settings) = stored_report(args)?;
    if !settings.program.is_empty() {
        return Err(Error::input("the report on a program has no tables"));
    }
    let language = args.one_language()?.unwrap_or_default();
    let table = while_spinning(|| Table::work_out(name, &folder, &settings, language))?;
    if as_json {
        say_json(&table)?;
    } else {
        say(table)?;
    }
    Ok(Exit::Done)
}

fn stored_report(args: &Args) -> Result<(Folder, Settings)> {
    let folder = args.folder_to_read()?;
    if folder.settings().is_none() {
        return Err(Error::input(format!(
            "{} has no manifest.json, so there is no report to read; write one with riffle report",
            folder.root().display()
        )));
    }
    let settings = args.settings(&folder)?;
    Ok((folder, settings))
}

fn check(args: &Args, as_json: bool) -> Result<Exit> {
    let (folder, settings) = stored_report(args)?;
    let audit = match settings.program.is_empty() {
        true => while_spinning(|| Audit::of(&folder, &settings))?,
        false => program::audit(&folder, &settings)?,
    };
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
    if !settings.program.is_empty() {
        work += &format!(", {} made again", counted(audit.replayed_matches, "run"));
    } else if settings.covers(Game::Quadra) {
        work += &format!(", {} replayed", counted(audit.replayed_matches, "match"));
    }
    if settings.has_study() {
        work += &format!(", {} counted again", counted(audit.census_shards, "census shard"));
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
