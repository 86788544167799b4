//! `riffle grade bingo`: judges students' Octave functions by running them.
//!
//! - `function` lists what the exercise asks for, and `cases` and `markings` the calls that test each.
//! - `class` finds the submissions, `submission` reads one, and `source` finds a file's functions.
//! - `octave` makes the calls in a process of its own.
//! - `judge` compares what came back with what the rules say; `shuffles` does so for random results.
//! - `marking` grades a whole submission, and finds which function a failure comes from.
//! - `output` writes the marks as text, JSON and CSV.

mod cases;
mod class;
mod function;
mod judge;
mod marking;
mod markings;
mod matrix;
mod octave;
mod output;
mod shuffles;
mod source;
mod submission;

use crate::app::cli::signals;
use crate::app::cli::terminal::{self, Exit, say, say_json};
use crate::app::cli::values;
use crate::app::language;
use function::Function;
use marking::{Marked, Marker};
use octave::Octave;
use rayon::prelude::*;
use riffle_base::limits::all_cores;
use riffle_base::{Error, ErrorKind, Result, files};
use std::path::{Path, PathBuf};
use std::time::Duration;
use submission::Submission;

#[derive(clap::Args)]
#[command(after_help = "Submissions run with your own rights: they can do whatever you can.

Examples:
  riffle grade bingo .
  riffle grade bingo . --only diagonal
  riffle grade bingo class --csv marks.csv")]
pub(crate) struct Args {
    /// A student's folder or single .m file, or a class: a folder of students' folders
    #[arg(required = true, value_name = "FOLDER")]
    folders: Vec<PathBuf>,
    /// The time that one function has for all its cases
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = values::seconds)]
    timeout: Duration,
    /// Grade these functions alone
    #[arg(long, value_name = "FUNCTION", value_delimiter = ',')]
    only: Vec<Function>,
    /// Write the marks to this file too, a row for each submission
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// The Octave to run
    #[arg(long, value_name = "PROGRAM", default_value = "octave-cli")]
    octave: PathBuf,
    /// Functions to run at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = values::jobs)]
    jobs: Option<usize>,
    #[command(flatten)]
    lang: language::Flag,
}

pub(crate) fn run(args: &Args, json: bool) -> Result<Exit> {
    if args.timeout.is_zero() {
        return Err(Error::input("--timeout 0 leaves a function no time to run"));
    }
    if let Some(path) = &args.csv {
        check_csv_path(path)?;
    }
    let class = mark_all(&class::read(&args.folders)?, args)?;

    // Neither output waits on the other's success: a class takes minutes to mark.
    let language = args.lang.language;
    let saved =
        args.csv.as_ref().map(|path| files::write_whole(path, output::csv(&class, language)));
    if json {
        say_json(&output::Document::of(&class))?;
    } else {
        say(output::text(&class, language))?;
    }
    saved.transpose()?;
    Ok(if class.iter().all(Marked::is_all_right) { Exit::Done } else { Exit::Violated })
}

/// With its file name forgotten, `--csv` would take the first match of a pattern for one.
fn check_csv_path(path: &Path) -> Result<()> {
    let name = path.display();
    if path.is_dir() {
        return Err(Error::input(format!("--csv needs a file to write, and {name} is a folder")));
    }
    if path.extension().is_some_and(|extension| extension == "m") {
        return Err(Error::input(format!("--csv would write over the Octave file {name}")));
    }
    Ok(())
}

fn mark_all(submissions: &[Submission], args: &Args) -> Result<Vec<Marked>> {
    let is_wanted = |function: &Function| args.only.is_empty() || args.only.contains(function);
    let functions: Vec<Function> = Function::ALL.into_iter().filter(is_wanted).collect();
    let octave =
        Octave { program: args.octave.clone(), timeout: args.timeout, stop: signals::stop_flag() };
    let marker = Marker::new(octave, &functions);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(args.jobs.unwrap_or_else(all_cores));
    let pool = pool
        .build()
        .map_err(|cause| Error::new(ErrorKind::Io, format!("cannot start threads: {cause}")))?;

    let bar = terminal::progress_bar(Some(submissions.len() as u64), "{bar:30} {pos}/{len}");
    bar.tick();
    let mark = |submission| marker.mark(submission).inspect(|_| bar.inc(1));
    let class = pool.install(|| submissions.par_iter().map(mark).collect());
    bar.finish_and_clear();
    class
}
