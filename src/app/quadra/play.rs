//! The `play quadra` command.

use super::results::{Table, Tally, deal_line, in_full};
use super::series::{self, Match, Venue};
use super::show::{self, Show};
use crate::app::cli::saving::{record, replay_hint, save_counterexample};
use crate::app::cli::screen::{self, Projector};
use crate::app::cli::terminal::{self, Exit, HEADING, say, say_json};
use crate::app::cli::values::{self, Slowness};
use crate::app::language::{self, Language};
use crate::models::quadra::recipe::{Setting, variants};
use crate::models::quadra::{Variant, program};
use riffle_base::Flags;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::random::{fresh_seed, nth_seed};
use riffle_base::results::Trace;
use riffle_base::{Error, Result};
use riffle_model::Run;
use serde::Serialize;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  riffle play quadra\n  riffle play quadra --seed 42 --slow Beto=10\n  \
                        riffle play quadra --show --matches 1 --lang pt-BR\n  \
                        riffle play quadra --matches 1 --record matches"
)]
pub(crate) struct Args {
    /// five (take, then discard), four (discard, then take) or both [default: both]
    #[arg(long)]
    variant: Option<String>,
    /// The matches of each variant, up to a million
    #[arg(long, value_name = "N", default_value = "10", value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    matches: u64,
    /// Fixes the deals, and on the simulator the whole run
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Real threads or the simulator [default: sim with a seed, else threads]
    #[arg(long)]
    engine: Option<Engine>,
    /// On the simulator, make a player this many times slower
    #[arg(long, value_name = "NAME=TIMES", value_parser = values::slowness)]
    slow: Vec<Slowness>,
    /// Save a trace of each match in this folder
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// Show only the summary
    #[arg(long)]
    summary: bool,
    /// Show each match in full, with its deal and digest
    #[arg(long)]
    verbose: bool,
    #[command(flatten)]
    show: screen::Flags,
    #[command(flatten)]
    lang: language::Flag,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Engine {
    Threads,
    Sim,
}

/// The model's flags that this command has in its own form, or has no use for.
pub(crate) const OWN_FLAGS: [&str; 3] = ["variant", "seed", "moves"];

/// What `--json` prints.
#[derive(Serialize)]
struct Document {
    #[serde(skip_serializing_if = "Option::is_none")]
    matches: Option<Vec<Match>>,
    summary: Vec<Tally>,
}

/// One use of the command.
struct Session<'a> {
    args: &'a Args,
    flags: &'a Flags,
    venue: Venue,
    language: Language,
    as_json: bool,
    projector: Option<Projector>,
    /// The text that waits for the end: of `--show`, so that the table comes in one piece, or of
    /// the questions to a strategy's program, whose answers are not trusted until then.
    held_back: Vec<String>,
    /// The matches for the JSON.
    kept: Vec<Match>,
    has_failed: bool,
}

impl Args {
    fn venue(&self, flags: &Flags) -> Result<Venue> {
        let has_reason_to_simulate = self.seed.is_some() || !self.slow.is_empty();
        let usual = if has_reason_to_simulate { Engine::Sim } else { Engine::Threads };
        match self.engine.unwrap_or(usual) {
            Engine::Sim => Ok(Venue::Simulator(self.slow.clone())),
            Engine::Threads if self.slow.is_empty() => {
                let needs_trace = self.record.is_some() || self.show.show;
                Ok(Venue::Threads { watched: needs_trace || flags.fault().is_some() })
            }
            Engine::Threads => {
                Err(Error::input("--slow needs the simulator: leave out --engine threads"))
            }
        }
    }
}

pub(crate) fn run(args: &Args, flags: &Flags, as_json: bool) -> Result<Exit> {
    let variants = variants(flags)?;
    let language = args.lang.language;
    let mut session = Session {
        args,
        flags,
        venue: args.venue(flags)?,
        language,
        as_json,
        projector: args.show.projector(language, as_json)?,
        held_back: Vec::new(),
        kept: Vec::new(),
        has_failed: false,
    };
    if args.show.show {
        let setting = Setting::read(&flags.clone().with("variant", variants[0]))?;
        show::check_players(setting.rules.players)?;
    }
    let series_seed = args.seed.unwrap_or_else(fresh_seed);
    let mut seeds = (0..).map(|index| nth_seed(series_seed, index));
    let mut tallies = Vec::new();
    for variant in variants {
        tallies.push(session.play_variant(variant, &mut seeds)?);
    }
    program::check()?;
    session.conclude(tallies, series_seed)
}

impl Session<'_> {
    fn play_variant(
        &mut self,
        variant: Variant,
        seeds: impl Iterator<Item = u64>,
    ) -> Result<Tally> {
        let mut tally = Tally::new(variant);
        let mut table = None;
        for (number, seed) in (1..=self.args.matches).zip(seeds) {
            let run = series::play(self.flags, variant, seed, &self.venue)?;
            let mut played = Match::of(&run)?.expect("it was dealt");
            let path = self.save(&run, &format!("quadra-{variant}-{seed}"))?;
            played.trace = path.as_ref().map(|path| path.display().to_string());
            self.has_failed |= played.problem.is_some();
            tally.add(&played);

            let title = phrase!("{variant}, match {number}", variant = variant.title(), number);
            self.show(&run, &title, &played)?;
            if self.as_json {
                if !self.args.summary {
                    self.kept.push(played);
                }
            } else if !self.args.summary || played.problem.is_some() {
                if self.args.verbose {
                    let title = self.language.say(&title);
                    let text = in_full(&played, self.language);
                    self.print(format!("{HEADING}{title}{HEADING:#}: {text}"))?;
                } else {
                    self.print_row(&mut table, variant, number, &played)?;
                }
                self.print_evidence(&run, path.as_deref())?;
            }
        }
        if table.is_some() {
            self.print(String::new())?;
        }
        Ok(tally)
    }

    fn save(&self, run: &Run, stem: &str) -> Result<Option<PathBuf>> {
        if let Some(folder) = &self.args.record {
            return record(run, folder, stem).map(Some);
        }
        // One saved failure is enough for a folder that the user did not name.
        match failure(run) {
            Some(trace) if !self.has_failed => save_counterexample(&trace, None),
            _ => Ok(None),
        }
    }

    fn show(&mut self, run: &Run, title: &Phrase, played: &Match) -> Result<()> {
        let Some(projector) = self.projector.as_mut().filter(|it| !it.has_quit) else {
            return Ok(());
        };
        program::check()?;
        let place = match self.venue {
            Venue::Simulator(_) => phrase!("the simulator"),
            Venue::Threads { .. } => phrase!("real threads"),
        };
        let title = Phrase::joined([title.clone(), place], " · ");
        projector.play(&Show::of(run, title, played.result(), self.language)?)
    }

    fn print(&mut self, text: String) -> Result<()> {
        let has_program = self.flags.get("strategy") == Some(program::NAME);
        if self.projector.is_none() && !has_program {
            return say(text);
        }
        self.held_back.push(text);
        Ok(())
    }

    /// The first row begins the `table`.
    fn print_row(
        &mut self,
        table: &mut Option<Table>,
        variant: Variant,
        number: u64,
        played: &Match,
    ) -> Result<()> {
        let table = match table {
            Some(table) => table,
            None => {
                let table = table.insert(Table::new(played, self.args.matches, self.language));
                self.print(table.heading(variant))?;
                table
            }
        };
        self.print(table.row(number, played))?;
        if self.args.matches == 1 || played.problem.is_some() {
            self.print(deal_line(played, self.language))?;
        }
        Ok(())
    }

    /// Who waits for what after a failure, and how to see the match again.
    fn print_evidence(&mut self, run: &Run, path: Option<&Path>) -> Result<()> {
        if let Some(trace) = failure(run) {
            for remark in trace.ending.explanation_phrases() {
                self.print(format!("  {}", self.language.say(&remark)))?;
            }
        }
        match path {
            Some(path) => self.print(format!("  {}{}", replay_hint(path), self.language.flag())),
            None => Ok(()),
        }
    }

    fn conclude(self, tallies: Vec<Tally>, series_seed: u64) -> Result<Exit> {
        let advice = self.advice().map(|advice| self.language.say(&advice));
        if self.as_json {
            let matches = (!self.args.summary).then_some(self.kept);
            say_json(&Document { matches, summary: tallies })?;
            if let Some(advice) = advice {
                terminal::note(advice);
            }
        } else {
            for text in &self.held_back {
                say(text)?;
            }
            self.print_summary(&tallies, series_seed)?;
            if let Some(advice) = advice {
                say(format_args!("\n{advice}"))?;
            }
        }
        Ok(if self.has_failed { Exit::Violated } else { Exit::Done })
    }

    fn print_summary(&self, tallies: &[Tally], seed: u64) -> Result<()> {
        let origin = match self.venue {
            Venue::Simulator(_) => phrase!("on the simulator, in virtual time; seed {seed}", seed),
            Venue::Threads { .. } => phrase!("on real threads; seed {seed}", seed),
        };
        if self.args.verbose {
            say("")?;
        }
        let summary = self.language.say(&phrase!("summary"));
        say(format_args!("{HEADING}{summary}{HEADING:#} ({})", self.language.say(&origin)))?;
        let separator = if self.args.verbose { "; " } else { "\n    " };
        for tally in tallies {
            say(format_args!("  {}", tally.parts(self.language).join(separator)))?;
        }
        Ok(())
    }

    /// How to see a planted fault that no match has shown.
    fn advice(&self) -> Option<Phrase> {
        let fault = self.flags.fault().filter(|_| !self.has_failed)?;
        let command = format!("riffle verify quadra --fault {fault}{}", self.language.flag());
        let why = phrase!(
            "The fault {fault} did not show: it needs a schedule that these matches did not get.",
            fault
        );
        let how = phrase!("To search every schedule for it: {command}", command);
        Some(Phrase::joined([why, how], "\n"))
    }
}

/// The trace of a run that violates a property. Unwatched threads leave none.
fn failure(run: &Run) -> Option<Trace> {
    run.violates().and_then(|_| run.trace().ok())
}
