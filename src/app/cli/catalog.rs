//! The models that the program knows, as subcommands and as the `models` command.

use super::game::{Game, Ordinary};
use super::terminal::{Exit, HEADING, say, say_json};
use clap::{Arg, ArgMatches, Command};
use riffle_base::Flags;
use riffle_base::text::listed;
use riffle_base::{Error, Result};
use riffle_model::Recipe;
use riffle_model::internals::{Fault, Flag};
use serde::Serialize;
use std::collections::HashMap;

/// Options that the commands did not have in release 0.1, so a user's model may have a flag of the
/// same name. Such a flag keeps its name, and the option is then spelled `--riffle-NAME`.
const YIELDING_OPTIONS: [&str; 3] = ["lang", "verbose", "no-timeouts"];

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

/// The name by which clap knows a model's flag. It differs from that of an option which yields.
fn id_of(flag: &str) -> String {
    if YIELDING_OPTIONS.contains(&flag) { format!("model {flag}") } else { flag.to_owned() }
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
        args.push(Arg::new(id_of(flag.name)).long(flag.name).value_name(value_name).help(help));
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
        if let Ok(Some(value)) = matches.try_get_one::<String>(&id_of(name)) {
            flags = flags.with(name, value);
        }
    }
    flags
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

    fn takes_the_name(&self, option: &str) -> bool {
        YIELDING_OPTIONS.contains(&option) && self.recipes.iter().any(|it| it.has_flag(option))
    }

    /// Makes each model a subcommand of `command`, whose own options must be global.
    pub fn attach(&self, command: Command) -> Command {
        let command = command.mut_args(|option| match option.get_long() {
            Some(name) if self.takes_the_name(name) => {
                let name = format!("riffle-{name}");
                option.long(name)
            }
            _ => option,
        });
        let own: Vec<String> =
            command.get_arguments().map(|arg| arg.get_id().to_string()).collect();
        let own = own.iter().map(String::as_str).filter(|name| !YIELDING_OPTIONS.contains(name));
        let own: Vec<&str> = own.collect();
        let model = |recipe: &Recipe| {
            with_flags(Command::new(&recipe.name).about(&recipe.about), recipe, &own)
        };
        command
            .subcommands(self.recipes.iter().map(model))
            .subcommand_value_name("MODEL")
            .subcommand_help_heading("Models")
            .disable_help_subcommand(true)
            // So that an unknown name gets our message, which lists the models.
            .allow_external_subcommands(true)
    }

    /// `matches` are those of a command that was given to [`attach`](Self::attach).
    pub fn chosen(&self, matches: &ArgMatches) -> Result<Chosen> {
        let unnamed = || Error::input(format!("name a model: this program has {}", self.names()));
        let (name, matches) = matches.subcommand().ok_or_else(unnamed)?;
        let recipe = self.find(name)?.clone();
        Ok(Chosen { flags: self.game(name).flags(flags_in(matches, &recipe)), recipe })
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
    fn a_models_flag_keeps_a_name_that_riffle_took_later() {
        let recipe = Recipe::new("parser", "", |_| Err(Error::input("it is never made")));
        let catalog = Catalog::new(vec![recipe.flag("lang", "c", "").flag("verbose", 0, "")]);
        let line = "riffle verify parser --lang rust --verbose 2 --riffle-verbose";
        let matches = super::super::program(&catalog).get_matches_from(line.split(' '));
        let matches = matches.subcommand_matches("verify").unwrap();
        let flags = Flags::new().with("lang", "rust").with("verbose", 2);
        assert_eq!(catalog.chosen(matches).unwrap().flags, flags);
        assert!(matches.get_flag("verbose"));
    }
}
