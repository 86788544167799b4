//! `riffle test` and `riffle check`, which check programs as they are.

mod args;
pub(crate) mod timeline;

pub(crate) use args::Command;

use crate::app::cli::terminal::Exit;
use riffle_base::results::Trace;
use serde::Serialize;

/// The flag of a trace that says how to build its program again.
const RECIPE_FLAG: &str = "program";
/// The `format` of what a shard prints.
pub(crate) const SHARD_FORMAT: &str = "riffle-check-shard";

pub(crate) fn is_of_a_program(trace: &Trace) -> bool {
    trace.script.is_some() && trace.flags().get(RECIPE_FLAG).is_some()
}

/// What a report says of a program.
pub(crate) struct Evidence {
    pub name: String,
    /// What `check --json` prints.
    pub document: serde_json::Value,
    pub exit: Exit,
    pub traces: Vec<Trace>,
    pub runs: Vec<Run>,
    /// One for each language.
    pub tellings: Vec<Telling>,
}

/// One seeded run.
pub(crate) struct Run {
    pub seed: u64,
    pub output: String,
    pub has_failed: bool,
}

#[derive(Serialize)]
pub(crate) struct Telling {
    pub verdict: String,
    pub scope: String,
    pub remarks: Vec<String>,
    pub stories: Vec<String>,
    pub timeline: Option<String>,
}

#[cfg_attr(
    all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"),
    path = "linux/mod.rs"
)]
mod platform;

pub(crate) use platform::{evidence, merge, replay, run, runs, serve_cargo};
