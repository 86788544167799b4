//! The commands. Each keeps its own flags beside its code.

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(name = "riffle", version, about)]
pub(super) struct Cli {
    /// Print one JSON document, and nothing else, on standard output
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// List the models, with their flags and faults
    Models,
}
