//! What every command shares: output, colour, progress and exit codes.

use super::signals::leave;
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use riffle_base::{Error, ErrorKind, Result};
use serde::Serialize;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const UNSURE: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const HEADING: Style = Style::new().bold();

/// Text is broken to fit this many columns, in a pipe too.
const COLUMNS: usize = 100;

/// The shell's code for death by SIGPIPE.
const PIPE_CLOSED: i32 = 141;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Done = 0,
    Violated = 1,
    BadInput = 2,
    Incomplete = 3,
}

pub(crate) fn conclude(result: Result<Exit>) -> ExitCode {
    let exit = result.unwrap_or_else(|error| {
        let _ = writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {error}");
        match error.kind() {
            ErrorKind::Mismatch => Exit::Violated,
            ErrorKind::Stopped => Exit::Incomplete,
            _ => Exit::BadInput,
        }
    });
    ExitCode::from(exit as u8)
}

/// Prints `text` and a line end. Colour is dropped in a pipe and under `NO_COLOR`.
pub(crate) fn say(text: impl Display) -> Result<()> {
    let mut out = anstream::stdout().lock();
    match out.write_all(format!("{text}\n").as_bytes()).and_then(|()| out.flush()) {
        Ok(()) => Ok(()),
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => leave(PIPE_CLOSED),
        Err(cause) => Err(Error::new(ErrorKind::Io, format!("cannot write the output: {cause}"))),
    }
}

pub(crate) fn say_json(document: &impl Serialize) -> Result<()> {
    say(serde_json::to_string(document).expect("our documents have only text keys"))
}

/// `text` in lines that start with `indent`, and all but the first further in.
pub(crate) fn wrapped(text: &str, indent: &str) -> String {
    let hanging = format!("{indent}    ");
    let options = textwrap::Options::new(COLUMNS)
        .initial_indent(indent)
        .subsequent_indent(&hanging)
        // The names of properties have hyphens, and people search for them.
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(text, options)
}

pub(crate) fn note(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub(crate) fn warn(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{UNSURE}warning:{UNSURE:#} {text}");
}

/// A bar on standard error, which shows only on a terminal. `template` is indicatif's.
pub(crate) fn progress_bar(length: Option<u64>, template: &str) -> ProgressBar {
    let bar = length.map_or_else(ProgressBar::no_length, ProgressBar::new);
    bar.with_style(ProgressStyle::with_template(template).expect("our templates are valid"))
}
