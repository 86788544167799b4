//! The commands on a system that cannot run them.

use super::{Command, Evidence, Run};
use crate::app::cli::terminal::Exit;
use crate::app::language::Language;
use riffle_base::results::Trace;
use riffle_base::{Error, Result};
use std::path::Path;

fn unsupported<T>() -> Result<T> {
    Err(Error::input(
        "checking a program as it is needs x86-64 Linux with glibc; WSL and containers will do",
    ))
}

pub(crate) fn serve_cargo() {}

pub(crate) fn run(_: Command, _as_json: bool) -> Result<Exit> {
    unsupported()
}

pub(crate) fn replay(
    _: &Trace,
    _: &Path,
    _debugger: Option<&str>,
    _: Language,
    _as_json: bool,
) -> Result<Exit> {
    unsupported()
}

pub(crate) fn merge(
    _shards: &[(String, String)],
    _trace: Option<&Path>,
    _as_json: bool,
) -> Result<Exit> {
    unsupported()
}

pub(crate) fn evidence(_words: &[String], _seed: u64, _: &[Language]) -> Result<Evidence> {
    unsupported()
}

pub(crate) fn runs(_words: &[String], _seed: u64) -> Result<Vec<Run>> {
    unsupported()
}
