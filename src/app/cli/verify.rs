//! The `verify` command.

use super::catalog::Chosen;
use super::game::{Game, Proof};
use super::saving::{replay_hint, save_counterexample};
use super::signals;
use super::summary::{paint, summary, verdict_line};
use super::terminal::{self, Exit, say, say_json};
use super::values;
use crate::app::inquiry::{Engine, Inquiry};
use crate::app::language;
use indicatif::ProgressBar;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::results::{Check, Fairness, Findings, Verdict};
use riffle_base::text::grouped;
use riffle_base::{Error, Result};
use riffle_model::C11;
use riffle_model::Explorer;
use riffle_model::Progress;
use serde::Serialize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const BETWEEN_TICKS: Duration = Duration::from_millis(200);
const MEBIBYTE: u64 = 1 << 20;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  riffle verify quadra\n  riffle verify quadra --fault no-wake\n  \
                        riffle verify philosophers --count 10 --only no-deadlock"
)]
pub(crate) struct Args {
    /// The engine [default: explore or symbolic, whichever is quicker]
    #[arg(long, global = true)]
    engine: Option<Engine>,
    /// Check this property alone
    #[arg(long, global = true, value_name = "PROPERTY")]
    only: Option<String>,
    /// Which endless runs count: none, weak or strong [default: weak]
    #[arg(long, global = true, value_parser = values::fairness)]
    fairness: Option<Fairness>,
    /// Make each sync operation a transition, and merge nothing
    #[arg(long, global = true)]
    no_reduce: bool,
    /// Assume that a wait never ends by itself, which std does not promise
    #[arg(long, global = true)]
    no_spurious: bool,
    /// Let no timed wait time out, so that a lost wake-up is a deadlock
    #[arg(long, global = true)]
    no_timeouts: bool,
    /// Threads to search with [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = values::jobs)]
    jobs: Option<usize>,
    /// Stop as incomplete beyond this many states, or executions of c11 or loom
    #[arg(long, global = true, value_name = "N", value_parser = values::positive)]
    max_states: Option<u64>,
    /// Stop as incomplete at this size, such as 2G [default: 80% of what is free]
    #[arg(long, global = true, value_name = "SIZE", value_parser = values::bytes)]
    max_memory: Option<u64>,
    /// Stop as incomplete after this long
    #[arg(long, global = true, value_name = "SECONDS", value_parser = values::seconds)]
    timeout: Option<Duration>,
    /// loom's bound [default: none; 1 for quadra with more than two players]
    #[arg(long, global = true, value_name = "N")]
    preemptions: Option<u8>,
    /// c11's bound on each process [default: none; 2 for a model that runs for ever]
    #[arg(long, global = true, value_name = "N", value_parser = values::positive)]
    steps: Option<u64>,
    /// Where to save a counterexample [default: MODEL-PROPERTY.json]
    #[arg(long, global = true, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Show every check, with its scope and its assumptions
    #[arg(long, global = true)]
    verbose: bool,
    #[command(flatten)]
    lang: language::Flag,
}

impl Args {
    fn inquiry(&self, explorer: Explorer) -> Result<Inquiry> {
        let uses_loom = self.engine == Some(Engine::Loom);
        if self.preemptions.is_some() && !uses_loom {
            return Err(Error::input("--preemptions is loom's bound: add --engine loom"));
        }
        if self.fairness.is_some() && uses_loom {
            return Err(Error::input("--fairness is for the explorer: loom cannot see a cycle"));
        }
        let uses_c11 = self.engine == Some(Engine::C11);
        if self.steps.is_some() && !uses_c11 {
            return Err(Error::input("--steps is the C11 engine's bound: add --engine c11"));
        }
        if uses_c11 && self.fairness.is_some_and(|fairness| fairness != Fairness::Weak) {
            return Err(Error::input("the C11 engine assumes weak fairness; use the explorer"));
        }
        let mut c11 = C11::new().spurious_wake_ups(!self.no_spurious);
        if let Some(steps) = self.steps {
            c11 = c11.steps(steps);
        }
        let mut explorer = explorer
            .fairness(self.fairness.unwrap_or_default())
            .reduce(!self.no_reduce)
            .spurious_wake_ups(!self.no_spurious);
        if let Some(jobs) = self.jobs {
            explorer = explorer.jobs(jobs);
        }
        if let Some(states) = self.max_states {
            explorer = explorer.max_states(states);
        }
        if let Some(bytes) = self.max_memory {
            explorer = explorer.max_memory(bytes);
        }
        Ok(Inquiry {
            engine: self.engine,
            explorer,
            c11,
            preemptions: self.preemptions,
            max_executions: self.max_states.filter(|_| uses_loom || uses_c11),
            max_memory: self.max_memory,
            only: self.only.clone(),
            no_timeouts: self.no_timeouts,
            deadline: self.timeout.map(|timeout| Instant::now() + timeout),
            stop: signals::stop_flag(),
        })
    }
}

/// The bar spins even where nothing is counted, as under loom. It is cleared when dropped.
pub(crate) fn with_progress(explorer: Explorer) -> (Explorer, ProgressBar) {
    let bar = terminal::progress_bar(None, "{spinner} {elapsed} {msg}");
    if bar.is_hidden() {
        return (explorer, bar);
    }
    bar.enable_steady_tick(BETWEEN_TICKS);
    let shown = bar.downgrade();
    let show = move |progress: &Progress| {
        let Some(shown) = shown.upgrade() else { return };
        let rate = (progress.states as f64 / shown.elapsed().as_secs_f64()) as u64;
        let states = grouped(progress.states);
        let work = match progress.nodes {
            _ if progress.seeking_cycles => format!("{states} states, looking for cycles"),
            Some(nodes) => format!("decision diagrams of {} nodes", grouped(nodes)),
            None => format!("{states} states, {} a second", grouped(rate)),
        };
        shown.set_message(format!("{work}, {} MiB", progress.memory_bytes / MEBIBYTE));
    };
    (explorer.on_progress(show), bar)
}

/// What `verify --json` prints.
#[derive(Serialize)]
pub(crate) struct Document {
    verdict: Verdict,
    checks: Vec<Check>,
    #[serde(skip_serializing_if = "Option::is_none")]
    winners: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<String>,
}

impl Document {
    pub fn new(findings: Findings, winners: Option<Vec<String>>, trace: Option<&Path>) -> Self {
        Self {
            verdict: findings.verdict(),
            checks: findings.checks,
            winners,
            trace: trace.map(|path| path.display().to_string()),
        }
    }
}

pub(crate) fn run(args: &Args, model: &Chosen, game: &dyn Game, as_json: bool) -> Result<Exit> {
    let (explorer, bar) = with_progress(Explorer::new());
    let proof = game.verify(model, &args.inquiry(explorer)?);
    bar.finish_and_clear();
    let Proof { findings, winners, omission } = proof?;
    let language = args.lang.language;
    if let Some(omission) = omission {
        terminal::warn(language.say(&omission));
    }

    // A file that cannot be written must not cost the user the verdict, so that error comes last.
    let saved = match findings.counterexample() {
        Some(trace) => save_counterexample(trace, args.trace.as_deref()),
        None => Ok(None),
    };
    let path = saved.as_ref().ok().and_then(Option::as_deref);
    let verdict = findings.verdict();
    if as_json {
        say_json(&Document::new(findings, winners, path))?;
    } else {
        if args.verbose {
            say(findings.render(&language, &|verdict| paint(verdict, language)))?;
        } else {
            say(summary(&findings, language))?;
            say(verdict_line(verdict, language))?;
        }
        if let Some(winners) = winners {
            let winners =
                if winners.is_empty() { phrase!("nobody") } else { Phrase::all_of(winners) };
            say(language.say(&phrase!("possible winners: {winners}", winners)))?;
        }
        if let Some(path) = path {
            say(replay_hint(path) + &language.flag())?;
        }
    }
    saved?;
    Ok(match verdict {
        Verdict::Holds | Verdict::HoldsWithinBound => Exit::Done,
        Verdict::Violated => Exit::Violated,
        Verdict::Incomplete => Exit::Incomplete,
    })
}
