//! The `hunt` command.

use super::catalog::Chosen;
use super::hunt_document::{Document, FORMAT, Failure, Finding, VERSION};
use super::saving::{replay_hint, save_counterexample};
use super::signals;
use super::terminal::{self, Exit, say, say_json};
use super::values;
use crate::app::games;
use riffle_base::random::fresh_seed;
use riffle_base::text::{counted, grouped};
use riffle_base::{Error, Result, Shard};
use riffle_model::{Catch, Hunt, Hunted, Scheduler};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) const SCHEDULERS: [&str; 2] = ["random", "pct"];
pub(crate) const MOST_OPERATIONS: u32 = 100_000_000;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  riffle hunt quadra --players 12 --fault no-wake --seed 1")]
pub(crate) struct Args {
    /// The number of runs
    #[arg(long, global = true, value_name = "N", default_value = "10000", value_parser = values::positive)]
    runs: u64,
    /// The seed of the series, which gives each run its schedule and its deal [default: a new one]
    #[arg(long, global = true, value_name = "N")]
    seed: Option<u64>,
    /// How the next process is picked
    #[arg(long, global = true, default_value = "random", value_parser = SCHEDULERS)]
    scheduler: String,
    /// Leave a run after this many operations
    #[arg(long, global = true, value_name = "N", default_value = "20000", value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_OPERATIONS)))]
    max_operations: u32,
    /// Let no timed wait time out, so that a lost wake-up is a deadlock
    #[arg(long, global = true)]
    no_timeouts: bool,
    /// Make only part I of N of the runs, for `merge` to put together; needs --seed
    #[arg(long, global = true, value_name = "I/N")]
    shard: Option<Shard>,
    /// Threads to hunt with [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = values::jobs)]
    jobs: Option<usize>,
    /// Stop as incomplete after this long
    #[arg(long, global = true, value_name = "SECONDS", value_parser = values::seconds)]
    timeout: Option<Duration>,
    /// Stop as incomplete at this size, such as 2G [default: 80% of what is free]
    #[arg(long, global = true, value_name = "SIZE", value_parser = values::bytes)]
    max_memory: Option<u64>,
    /// Where to save a failing run [default: MODEL-PROPERTY.json]
    #[arg(long, global = true, value_name = "FILE")]
    trace: Option<PathBuf>,
}

/// What fixes the runs of a hunt, beside its model.
pub(crate) struct Series<'a> {
    pub seed: u64,
    pub scheduler: &'a str,
    pub max_operations: u32,
    pub no_timeouts: bool,
    pub runs: u64,
}

impl Series<'_> {
    pub fn hunt(&self, part: Range<u64>) -> Hunt {
        let scheduler = if self.scheduler == "pct" { Scheduler::Pct } else { Scheduler::Random };
        let hunt = Hunt::new(self.seed)
            .part(part)
            .scheduler(scheduler)
            .max_operations(self.max_operations as usize);
        if self.no_timeouts { hunt.without_timeouts() } else { hunt }
    }
}

pub(crate) fn run(args: &Args, model: &Chosen, as_json: bool) -> Result<Exit> {
    let shard = args.shard.unwrap_or(Shard::WHOLE);
    if args.seed.is_none() && !shard.is_whole() {
        return Err(Error::input("--shard needs --seed, so that all shards are of one series"));
    }
    let seed = args.seed.unwrap_or_else(fresh_seed);
    let part = shard.stretch(args.runs);
    let bar = terminal::progress_bar(
        Some(part.end - part.start),
        "{bar:30} {human_pos} of {human_len} runs, {eta} left",
    );
    let shown = bar.clone();
    let series = Series {
        seed,
        scheduler: &args.scheduler,
        max_operations: args.max_operations,
        no_timeouts: args.no_timeouts,
        runs: args.runs,
    };
    let mut hunt = series.hunt(part).stop_on(signals::stop_flag());
    if let Some(jobs) = args.jobs {
        hunt = hunt.jobs(jobs);
    }
    if let Some(timeout) = args.timeout {
        hunt = hunt.timeout(timeout);
    }
    if let Some(bytes) = args.max_memory {
        hunt = hunt.max_memory(bytes);
    }
    let hunted = hunt.on_run(move || shown.inc(1)).run_recipe(&model.recipe, &model.flags);
    bar.finish_and_clear();
    games::check_guests()?;
    conclude(&series, model, shard, hunted?, args.trace.as_deref(), as_json)
}

/// Saves the failing run, if there is one, and prints the result.
pub(crate) fn conclude(
    series: &Series,
    model: &Chosen,
    shard: Shard,
    hunted: Hunted,
    trace: Option<&Path>,
    as_json: bool,
) -> Result<Exit> {
    let saved = match &hunted.catch {
        Some(catch) => save_counterexample(&catch.trace, trace),
        None => Ok(None),
    };
    // The result is printed even if the trace could not be saved.
    let path = saved.as_ref().ok().and_then(Option::as_deref);
    let last_run = shard.stretch(series.runs).start + hunted.runs;
    let finding = Finding::of(&hunted);
    if as_json {
        let document = Document {
            format: FORMAT.to_owned(),
            version: VERSION,
            model: model.recipe.name().to_owned(),
            parameters: model.flags.clone(),
            seed: series.seed.to_string(),
            scheduler: series.scheduler.to_owned(),
            max_operations: series.max_operations,
            no_timeouts: series.no_timeouts,
            runs_planned: series.runs,
            shard,
            verdict: finding,
            runs: hunted.runs,
            failure: hunted.catch.as_ref().map(|catch| Failure::new(catch, last_run, &model.flags)),
            trace: path.map(|path| path.to_string_lossy().into_owned()),
            checksum: None,
        };
        say_json(&document.sealed())?;
    } else if let Some(catch) = &hunted.catch {
        say_catch(series, catch, last_run)?;
        if let Some(path) = path {
            say(replay_hint(path))?;
        }
    } else {
        say_nothing_found(series, &hunted)?;
    }
    saved?;
    Ok(match finding {
        Finding::Violated => Exit::Violated,
        Finding::Incomplete => Exit::Incomplete,
        Finding::NothingFound => Exit::Done,
    })
}

fn say_catch(series: &Series, catch: &Catch, run: u64) -> Result<()> {
    say(format_args!(
        "{}\n\nrun {} of seed {} failed; its own seed is {}\nshrunk from {} to {}, with {}",
        catch.trace,
        grouped(run),
        series.seed,
        catch.seed,
        counted(catch.operations_found, "operation"),
        grouped(catch.trace.events().len()),
        counted(catch.switches, "context switch"),
    ))
}

fn say_nothing_found(series: &Series, hunted: &Hunted) -> Result<()> {
    let cut = match &hunted.stopped {
        Some(reason) => format!("incomplete, {reason}: "),
        None => String::new(),
    };
    say(format_args!(
        "{cut}no failure in {} of at most {} (seed {}, {} scheduler).\n\
         That proves nothing about other schedules, and a hunt cannot see starvation.",
        counted(hunted.runs, "run"),
        counted(series.max_operations, "operation"),
        series.seed,
        series.scheduler,
    ))
}
