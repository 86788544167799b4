//! The commands, where the runtime works.

mod cargo;
mod check;
mod class;
mod environment;
mod evidence;
mod examine;
mod junit;
mod merge;
mod recipe;
mod replay;
mod result;
mod test;

pub(crate) use evidence::{evidence, runs};
pub(crate) use merge::merge;
pub(crate) use replay::replay;

use super::Command;
use crate::app::cli::leftovers::ScratchFolder;
use crate::app::cli::terminal::Exit;
use riffle_base::{Result, files};

pub(crate) fn run(command: Command, as_json: bool) -> Result<Exit> {
    match command {
        Command::Test(args) => test::run(&args, as_json),
        Command::Check(args) if args.each => class::run(&args, as_json),
        Command::Check(args) => check::run(&args, as_json),
    }
}

/// For a build, and for the files that runs write.
fn scratch() -> Result<ScratchFolder> {
    let parent = std::env::temp_dir();
    ScratchFolder::new(&parent, "riffle-check-")
        .map_err(|cause| files::io_error("create a folder in", &parent, cause))
}

/// Returns unless cargo is running this process, as its runner of tests or its wrapper of rustc.
pub(crate) fn serve_cargo() {
    environment::serve_as_runner();
    riffle_runtime::build::rust::serve_as_wrapper();
}
