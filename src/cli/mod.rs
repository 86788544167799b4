//! The command line.

mod args;
mod census_bingo;
mod census_checkpoint;
mod census_quadra;
mod merge;
mod play_bingo;
mod terminal;

use crate::Result;
use args::Cli;
use clap::Parser;
use std::process::ExitCode;
use terminal::Exit;

/// Runs the `riffle` command.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    terminal::handle_interrupts();
    terminal::conclude(run(cli))
}

fn run(cli: Cli) -> Result<Exit> {
    match cli.command {
        args::Command::Play(args::Play::Bingo(args)) => play_bingo::run(&args, cli.json),
        args::Command::Census(args::Census::Bingo(args)) => census_bingo::run(&args, cli.json),
        args::Command::Census(args::Census::Quadra(args)) => census_quadra::run(&args, cli.json),
        args::Command::Merge(args) => merge::run(&args, cli.json),
        args::Command::Models => Ok(Exit::Done),
    }
}
