//! The models that the program knows, as subcommands and as the `models` command.

use super::game::{Game, Ordinary};
use super::terminal::{Exit, HEADING, say, say_json};
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};
use riffle_base::Flags;
use riffle_base::text::listed;
use riffle_base::{Error, Result};
use riffle_model::Recipe;
use riffle_model::internals::{Fault, Flag};
use serde::Serialize;
use std::collections::HashMap;

pub(crate) struct Catalog {
    recipes: Vec<Recipe>,
    /// By the name of the model. A user's own model is no game, whatever it is called.
    games: HashMap<&'static str, &'static dyn Game>,
}

/// The model that a command line names, with the flags that it gives.
pub(crate) struct Chosen {
    pub recipe: Recipe,
    pub flags: Flags,
}

/// Adds the flags of `recipe`, except those that the command has itself or cannot use.
pub(crate) fn with_flags(command: Command, recipe: &Recipe, except: &[&str]) -> Command {
    let mut args = Vec::new();
    for flag in recipe.flags.iter().filter(|flag| !except.contains(&flag.name)) {
        let help = match &flag.default {
            Some(default) => format!("{} [default: {default}]", flag.about),
            None => flag.about.to_owned(),
        };
        let value_name = flag.name.to_uppercase();
        args.push(Arg::new(flag.name).long(flag.name).value_name(value_name).help(help));
    }
    let faults = listed(recipe.faults.iter().map(|fault| fault.name), "or");
    let fault = Arg::new("fault").long("fault").value_name("NAME");
    args.push(fault.help(format!("plant a fault: {faults}")).hide(recipe.faults.is_empty()));
    command.args(args.into_iter().map(|arg| arg.help_heading("Model flags")))
}

pub(crate) fn flags_in(matches: &ArgMatches, recipe: &Recipe) -> Flags {
    let mut flags = Flags::new();
    for name in recipe.flags.iter().map(|flag| flag.name).chain(["fault"]) {
        // An error means that the command has a flag of this name itself, of another type.
        if let Ok(Some(value)) = matches.try_get_one::<String>(name) {
            flags = flags.with(name, value);
        }
    }
    flags
}

/// An option of the command hides a model's flag of the same name. Whoever types it may mean the
/// flag, and must not get a verdict on the flag's default. Only `--seed` serves both.
fn refuse_ambiguous_options(of_command: &ArgMatches, recipe: &Recipe) -> Result<()> {
    let typed = of_command
        .ids()
        .filter(|id| of_command.value_source(id.as_str()) == Some(ValueSource::CommandLine));
    let mut names = typed.map(|id| id.as_str().replace('_', "-"));
    match names.find(|name| name != "seed" && recipe.has_flag(name)) {
        None => Ok(()),
        Some(name) => Err(Error::input(format!(
            "--{name} is both an option of this command and a flag of {}: rename the flag",
            recipe.name
        ))),
    }
}

/// What `models --json` prints.
#[derive(Serialize)]
struct Document<'a> {
    models: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    name: &'a str,
    about: &'a str,
    flags: &'a [Flag],
    faults: &'a [Fault],
}

impl Catalog {
    pub fn new(recipes: Vec<Recipe>) -> Self {
        Self { recipes, games: HashMap::new() }
    }

    pub fn with_game(mut self, model: &'static str, game: &'static dyn Game) -> Self {
        self.games.insert(model, game);
        self
    }

    /// How the commands treat the model of this name.
    pub fn game(&self, model: &str) -> &'static dyn Game {
        self.games.get(model).copied().unwrap_or(&Ordinary)
    }

    pub fn find(&self, name: &str) -> Result<&Recipe> {
        self.recipes.iter().find(|recipe| recipe.name == name).ok_or_else(|| {
            Error::input(format!("unknown model '{name}': this program has {}", self.names()))
        })
    }

    fn names(&self) -> String {
        listed(self.recipes.iter().map(Recipe::name), "and")
    }

    /// Makes each model a subcommand of `command`, whose own options must be global.
    pub fn attach(&self, command: Command) -> Command {
        let own: Vec<&str> = command.get_arguments().filter_map(Arg::get_long).collect();
        let model = |recipe: &Recipe| {
            with_flags(Command::new(&recipe.name).about(&recipe.about), recipe, &own)
        };
        let models: Vec<Command> = self.recipes.iter().map(model).collect();
        command
            .subcommands(models)
            .subcommand_value_name("MODEL")
            .subcommand_help_heading("Models")
            .disable_help_subcommand(true)
            // So that an unknown name gets our message, which lists the models.
            .allow_external_subcommands(true)
    }

    /// `matches` are those of a command that was given to [`attach`](Self::attach).
    pub fn chosen(&self, matches: &ArgMatches) -> Result<Chosen> {
        let unnamed = || Error::input(format!("name a model: this program has {}", self.names()));
        let (name, of_model) = matches.subcommand().ok_or_else(unnamed)?;
        let recipe = self.find(name)?.clone();
        refuse_ambiguous_options(matches, &recipe)?;
        Ok(Chosen { flags: self.game(name).flags(flags_in(of_model, &recipe)), recipe })
    }

    pub fn list(&self, as_json: bool) -> Result<Exit> {
        if as_json {
            let models = self.recipes.iter().map(|recipe| Entry {
                name: &recipe.name,
                about: &recipe.about,
                flags: &recipe.flags,
                faults: &recipe.faults,
            });
            say_json(&Document { models: models.collect() })?;
            return Ok(Exit::Done);
        }
        for recipe in &self.recipes {
            say(format_args!("{HEADING}{}{HEADING:#}: {}", recipe.name, recipe.about))?;
            for flag in &recipe.flags {
                let usage = format!("--{} {}", flag.name, flag.default.as_deref().unwrap_or("…"));
                say(format_args!("  {usage:26} {}", flag.about))?;
            }
            for fault in &recipe.faults {
                say(format_args!("  --fault {:18} {}", fault.name, fault.about))?;
            }
            say("")?;
        }
        Ok(Exit::Done)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_that_hides_a_models_flag_is_refused_when_typed() {
        let recipe = Recipe::new("parser", "", |_| Err(Error::input("it is never made")));
        let names = ["lang", "no-timeouts", "runs", "depth"];
        let catalog =
            Catalog::new(vec![names.iter().fold(recipe, |it, name| it.flag(name, 1, ""))]);
        let flags_of = |line: &str| {
            let matches = super::super::program(&catalog).get_matches_from(line.split(' '));
            catalog.chosen(matches.subcommand().unwrap().1).map(|chosen| chosen.flags)
        };
        for (line, option) in [
            ("riffle verify parser --lang pt", "--lang"),
            ("riffle verify --no-timeouts parser", "--no-timeouts"),
            ("riffle hunt parser --runs 5", "--runs"),
        ] {
            let refusal = flags_of(line).unwrap_err().to_string();
            assert!(refusal.contains(&format!("{option} is both")), "{refusal}");
        }
        let only = |name, value| Flags::new().with(name, value);
        assert_eq!(flags_of("riffle verify parser --runs 5").unwrap(), only("runs", 5));
        assert_eq!(flags_of("riffle hunt parser --depth 2").unwrap(), only("depth", 2));
    }
}
