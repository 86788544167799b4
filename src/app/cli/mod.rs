//! The command line, for riffle's own models and for yours.

mod args;
pub(crate) mod catalog;
pub(crate) mod game;
mod hunt;
pub(crate) mod hunt_document;
pub(crate) mod leftovers;
mod merge;
mod merge_hunt;
pub(crate) mod replay;
pub(crate) mod saving;
pub(crate) mod screen;
pub(crate) mod signals;
mod summary;
pub(crate) mod terminal;
pub(crate) mod values;
pub(crate) mod verify;

use crate::app::graphs::command as graph;
use crate::app::{games, programs};
use args::{Cli, Command};
use catalog::Catalog;
use clap::{ArgMatches, CommandFactory, FromArgMatches};
use riffle_base::Result;
use riffle_model::Recipe;
use std::path::PathBuf;
use std::process::ExitCode;
use terminal::Exit;

/// The commands whose first word is a model.
const MODEL_COMMANDS: [&str; 3] = ["verify", "hunt", "graph"];

/// Runs the `riffle` command.
pub fn main() -> ExitCode {
    programs::serve_cargo();
    let catalog = games::catalog();
    run(games::with_strategy_command(program(&catalog)), &catalog)
}

/// Gives your own models the commands `verify`, `hunt`, `replay`, `graph` and `models`.
///
/// ```no_run
/// use riffle::{Model, System, sync::Mutex};
///
/// fn main() -> std::process::ExitCode {
///     riffle::cli::main_for([Model::new("counter", || {
///         let mut system = System::new(Mutex::new(0));
///         system.thread("Ana", |count| *count.lock() += 1);
///         system
///     })])
/// }
/// ```
pub fn main_for(models: impl IntoIterator<Item = impl Into<Recipe>>) -> ExitCode {
    let catalog = Catalog::new(models.into_iter().map(Into::into).collect());
    let program = program(&catalog)
        .mut_subcommand("test", |it| it.hide(true))
        .mut_subcommand("check", |it| it.hide(true));
    run(games::hide_commands(program), &catalog)
}

fn program_name() -> String {
    let path = std::env::args_os().next().map(PathBuf::from).unwrap_or_default();
    path.file_stem().map_or("riffle".into(), |name| name.to_string_lossy().into_owned())
}

/// So that `--matches -1` is refused as a value of its flag, and not as an unknown flag. A typed
/// deal may start with the dash of a list.
fn taking_negative_numbers(command: clap::Command) -> clap::Command {
    let allow = |arg: clap::Arg| {
        let takes_values = arg.get_action().takes_values();
        let arg = arg.allow_negative_numbers(takes_values);
        if arg.get_id() == "deal" { arg.allow_hyphen_values(true) } else { arg }
    };
    command.mut_args(allow).mut_subcommands(taking_negative_numbers)
}

/// The whole command line, with the flags that only the recipes know.
fn program(catalog: &Catalog) -> clap::Command {
    let program = Cli::command().mut_subcommands(|command| {
        if MODEL_COMMANDS.contains(&command.get_name()) { catalog.attach(command) } else { command }
    });
    taking_negative_numbers(games::with_model_flags(program))
}

fn run(program: clap::Command, catalog: &Catalog) -> ExitCode {
    let matches = program.clone().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let (_, matches) = matches.subcommand().expect("clap demands a command");
    signals::handle();
    terminal::conclude(dispatch(cli, matches, program, catalog))
}

/// `matches` are those of the command, for the model flags that only a recipe knows.
fn dispatch(
    Cli { json, command }: Cli,
    matches: &ArgMatches,
    mut program: clap::Command,
    catalog: &Catalog,
) -> Result<Exit> {
    let _guests = games::start_guests(matches)?;
    match command {
        Command::Programs(command) => programs::run(command, json),
        Command::Verify(args) => {
            let model = catalog.chosen(matches)?;
            verify::run(&args, &model, catalog.game(model.recipe.name()), json)
        }
        Command::Hunt(args) => hunt::run(&args, &catalog.chosen(matches)?, json),
        Command::Replay(args) => replay::run(&args, catalog, json),
        Command::Graph(args) => graph::run(&args, catalog, matches, json),
        Command::Merge(args) => merge::run(&args, catalog, json),
        Command::Games(command) => games::run(command, matches, json),
        Command::Models => catalog.list(json),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut program, program_name(), &mut script);
            terminal::say(String::from_utf8_lossy(&script).trim_end())?;
            Ok(Exit::Done)
        }
    }
}
