//! What riffle's own program adds to the generic command line: the games, and their commands.

use super::cli::catalog::{self, Catalog};
use super::cli::terminal::Exit;
use super::{bingo, quadra, report};
use crate::models;
use clap::{ArgMatches, Subcommand};
use riffle_base::Result;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Play a game
    #[command(subcommand, after_help = "Example:\n  riffle play bingo --seed 42")]
    Play(Play),
    /// Count or compute exact figures for a game
    #[command(
        subcommand,
        after_help = "Examples:\n  riffle census quadra --variant five\n  riffle census bingo"
    )]
    Census(Census),
    /// Mark students' solutions of an exercise
    #[command(subcommand, after_help = "Example:\n  riffle grade bingo class/*/ --csv marks.csv")]
    Grade(Grade),
    /// Write the report on both games, or check a stored one
    Report(report::command::Args),
}

#[derive(Subcommand)]
pub(crate) enum Play {
    /// Play matches of quadra, on real threads or from a seed
    Quadra(quadra::play::Args),
    /// Play a bingo tournament, or one game from Octave files
    Bingo(bingo::play::Args),
}

#[derive(Subcommand)]
pub(crate) enum Census {
    /// Play every deal of quadra, and count the endless ones
    Quadra(quadra::census::Args),
    /// Compute the exact odds of bingo's prizes
    Bingo(bingo::census::Args),
}

#[derive(Subcommand)]
pub(crate) enum Grade {
    /// Run each submission's functions in GNU Octave, and judge them
    Bingo(bingo::grade::Args),
}

/// The models that come with riffle.
pub(crate) fn catalog() -> Catalog {
    Catalog::new(models::all())
        .with_game("quadra", &quadra::game::Quadra)
        .with_game("bingo", &bingo::game::Bingo)
}

/// Gives `play quadra` the flags of its model.
pub(crate) fn with_model_flags(program: clap::Command) -> clap::Command {
    let add_flags = |game: clap::Command| match game.get_name() {
        "quadra" => catalog::with_flags(game, &models::quadra::recipe(), &quadra::play::OWN_FLAGS),
        _ => game,
    };
    program.mut_subcommands(|command| match command.get_name() {
        "play" => command.mut_subcommands(add_flags),
        _ => command,
    })
}

/// Gives `--strategy-command` to every command that has quadra's `--strategy`.
pub(crate) fn with_strategy_command(program: clap::Command) -> clap::Command {
    let add_flags = |model: clap::Command| match model.get_name() {
        "quadra" if model.get_arguments().any(|flag| flag.get_id() == "strategy") => {
            quadra::program::with_flags(model)
        }
        _ => model,
    };
    program.mut_subcommands(|command| match command.get_name() {
        "report" => quadra::program::with_flags(command),
        _ => command.mut_subcommands(add_flags),
    })
}

/// Starts what the command line names beside riffle, which runs until the result is dropped.
pub(crate) fn start_guests(matches: &ArgMatches) -> Result<Option<quadra::program::Started>> {
    quadra::program::start(matches)
}

/// Fails if what they have said cannot be trusted. It comes before any result is given.
pub(crate) fn check_guests() -> Result<()> {
    models::quadra::program::check()
}

/// What `census` prints for one shard, and `merge` reads.
pub(crate) type CensusShard = models::quadra::Census;

/// Prints the whole of a census. Each shard comes with the name of its source.
pub(crate) fn merge_census(shards: &[(String, CensusShard)], as_json: bool) -> Result<Exit> {
    quadra::census::show(&CensusShard::merge(shards)?, as_json)?;
    Ok(Exit::Done)
}

/// Keeps these commands out of the help of a program that has other models.
pub(crate) fn hide_commands(program: clap::Command) -> clap::Command {
    program.mut_subcommands(|command| {
        let is_for_games = Command::has_subcommand(command.get_name());
        command.hide(is_for_games)
    })
}

/// `matches` are those of the command, for the model flags that only a recipe knows.
pub(crate) fn run(command: Command, matches: &ArgMatches, as_json: bool) -> Result<Exit> {
    match command {
        Command::Play(Play::Quadra(args)) => {
            let recipe = models::quadra::recipe();
            let matches = matches.subcommand_matches("quadra").expect("clap has parsed it");
            let flags = catalog::flags_in(matches, &recipe);
            recipe.validate(&flags)?;
            quadra::play::run(&args, &flags, as_json)
        }
        Command::Play(Play::Bingo(args)) => bingo::play::run(&args, as_json),
        Command::Census(Census::Bingo(args)) => bingo::census::run(&args, as_json),
        Command::Census(Census::Quadra(args)) => quadra::census::run(&args, as_json),
        Command::Grade(Grade::Bingo(args)) => bingo::grade::run(&args, as_json),
        Command::Report(args) => report::command::run(&args, as_json),
    }
}
