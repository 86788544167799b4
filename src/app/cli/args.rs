//! The commands. Each keeps its own flags beside its code.

use super::{hunt, merge, replay, verify};
use crate::app::graphs::command as graph;
use crate::app::{games, programs};
use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(
    name = "riffle",
    version,
    about,
    after_help = "Examples:\n  cargo riffle test\n  riffle check quadra.c\n  riffle play quadra\n  riffle verify quadra"
)]
pub(crate) struct Cli {
    /// Print one JSON document, and nothing else, on standard output
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    #[command(flatten)]
    Programs(programs::Command),
    /// Check every schedule of a model
    Verify(verify::Args),
    /// Look for a failure in many random runs, and shrink it
    Hunt(hunt::Args),
    /// Execute a trace again, and tell it as a story
    Replay(replay::Args),
    /// Draw a state graph, a run, a counterexample or a timeline
    Graph(graph::Args),
    /// Join the shards of a census, a hunt or a search into the unsharded result
    Merge(merge::Args),
    #[command(flatten)]
    Games(games::Command),
    /// List the models, with their flags and faults
    #[command(after_help = "Example:\n  riffle models")]
    Models,
    /// Print the completion script of a shell
    #[command(
        after_help = "Example:\n  riffle completions bash > ~/.local/share/bash-completion/completions/riffle"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}
