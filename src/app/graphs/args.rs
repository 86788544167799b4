//! The flags of `graph`, and which of them go together.

use super::draw::graph::Format;
use super::draw::timeline::Timeline;
use super::picture::{Detail, Style};
use crate::app::cli::values;
use crate::app::language::{self, Language};
use riffle_base::results::Fairness;
use riffle_base::{Error, Result, files};
use riffle_model::Explorer;
use std::path::{Path, PathBuf};
use std::time::Duration;

const MOST_NODES: u64 = 1_000_000;
pub(super) const MOST_RUN_OPERATIONS: u64 = 100_000;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  riffle graph quadra --fold --out quadra.svg\n  \
                        riffle graph quadra --seed 42 --run --out match.html\n  \
                        riffle graph quadra --seed 42 --timeline --out timeline.svg\n  \
                        riffle graph quadra --fault no-wake --counterexample --out deadlock.svg")]
pub(crate) struct Args {
    /// The file to write: .svg, .html, .dot or .json
    #[arg(long, short, global = true, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Draw one node for all the states that the model's view shows alike
    #[arg(long, global = true)]
    pub(super) fold: bool,
    /// Draw one simulated run, with the branches not taken
    #[arg(long, global = true)]
    pub(super) run: bool,
    /// Search for a violation, and draw the run that shows it
    #[arg(long, global = true)]
    pub(super) counterexample: bool,
    /// Draw a recorded run or a saved counterexample; it names its own model
    #[arg(long, global = true, value_name = "FILE")]
    pub(super) trace: Option<PathBuf>,
    /// Draw the run as a lane for each process (.svg only)
    #[arg(long, global = true)]
    pub(super) timeline: bool,
    /// The seed of the run, and of the deal in a model that has one [default for a run: 0]
    #[arg(long, global = true, value_name = "N")]
    pub(super) seed: Option<String>,
    /// Stop a simulated run after this many sync operations [default: 100000; 60 if it runs for ever]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MOST_RUN_OPERATIONS))]
    pub(super) operations: Option<u64>,
    /// Leave out the branches that a run did not take
    #[arg(long, global = true)]
    pub(super) no_branches: bool,
    /// Make each sync operation a step
    #[arg(long, global = true, visible_alias = "sync")]
    no_reduce: bool,
    /// Put spurious wake-ups in the whole graph, even where no violation needs them
    #[arg(long, global = true)]
    pub(super) spurious: bool,
    /// Timed waits never time out, so a lost wake-up is a deadlock
    #[arg(long, global = true)]
    pub(super) no_timeouts: bool,
    /// Look for violations of this property alone
    #[arg(long, global = true, value_name = "PROPERTY")]
    pub(super) only: Option<String>,
    /// Which endless runs count: none, weak or strong [default: weak]
    #[arg(long, global = true, value_parser = values::fairness)]
    fairness: Option<Fairness>,
    /// Draw at most this many states [default: svg 300, dot 500, html 1000, json 50000; a timeline 240 steps]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u64).range(2..=MOST_NODES))]
    max_nodes: Option<u64>,
    /// Stop the search as incomplete beyond this many states [default: up to 500000; none for --counterexample]
    #[arg(long, global = true, value_name = "N", value_parser = values::positive)]
    pub(super) max_states: Option<u64>,
    /// Give up at this size, such as 2G [default: 80% of what is free]
    #[arg(long, global = true, value_name = "SIZE", value_parser = values::bytes)]
    pub(super) max_memory: Option<u64>,
    /// Give up after this long, searching and drawing together
    #[arg(long, global = true, value_name = "SECONDS", value_parser = values::seconds)]
    pub(super) timeout: Option<Duration>,
    /// For a document: no heading and no tooltips, and fewer words in a large folded graph (.svg only)
    #[arg(long, global = true)]
    bare: bool,
    #[command(flatten)]
    lang: language::Flag,
}

/// The file to write, and how it is to look.
pub(super) struct Target<'a> {
    pub path: &'a Path,
    pub format: Format,
    pub style: Style,
}

impl Args {
    pub(super) fn target(&self) -> Result<Target<'_>> {
        let Some(path) = &self.out else {
            return Err(Error::input("name the file to write, as in --out graph.svg"));
        };
        let format = format_of(path)?;
        self.refuse_conflicts()?;
        if self.timeline && format != Format::Svg {
            return Err(Error::input("a timeline is written as SVG: end --out in .svg"));
        }
        if self.bare && format != Format::Svg {
            return Err(Error::input("--bare is for SVG: end --out in .svg"));
        }
        if self.trace.as_ref().is_some_and(|trace| files::is_same_file(trace, path)) {
            return Err(Error::input(
                "--out names the trace itself, which would be lost: choose another file",
            ));
        }
        let limit = match self.max_nodes {
            Some(limit) => limit as usize,
            None if self.timeline => Timeline::STEP_LIMIT,
            None => format.state_limit(),
        };
        let language = if format == Format::Json { Language::English } else { self.lang.language };
        Ok(Target { path, format, style: Style { language, is_bare: self.bare, limit } })
    }

    pub(super) fn detail(&self) -> Detail {
        if self.no_reduce {
            Detail::Operations
        } else if self.timeline {
            Detail::Waits
        } else {
            Detail::Deeds
        }
    }

    /// With the options that every search has. Time and Ctrl-C are watched from outside.
    pub(super) fn explorer(&self) -> Explorer {
        let fairness = self.fairness.unwrap_or_default();
        let mut explorer = Explorer::new().fairness(fairness).reduce(!self.no_reduce);
        if let Some(states) = self.max_states {
            explorer = explorer.max_states(states);
        }
        if let Some(bytes) = self.max_memory {
            explorer = explorer.max_memory(bytes);
        }
        explorer
    }

    /// Done here, since clap misses a conflict between flags before and after the model's name.
    fn refuse_conflicts(&self) -> Result<()> {
        let fold = self.fold.then_some("--fold");
        let run = self.run.then_some("--run");
        let counterexample = self.counterexample.then_some("--counterexample");
        let trace = self.trace.is_some().then_some("--trace");
        refuse_two_of(&[fold, run, counterexample, trace])?;
        refuse_two_of(&[fold, self.timeline.then_some("--timeline")])?;
        refuse_two_of(&[trace, self.no_timeouts.then_some("--no-timeouts")])?;
        refuse_two_of(&[trace, self.seed.is_some().then_some("--seed")])
    }
}

/// Each of `flags` is its name if it was given.
fn refuse_two_of(flags: &[Option<&str>]) -> Result<()> {
    let given: Vec<&str> = flags.iter().flatten().copied().collect();
    match given[..] {
        [one, other, ..] => {
            Err(Error::input(format!("{one} and {other} cannot go together: choose one")))
        }
        _ => Ok(()),
    }
}

fn format_of(out: &Path) -> Result<Format> {
    match out.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "svg" => Ok(Format::Svg),
        "html" | "htm" => Ok(Format::Html),
        "dot" | "gv" => Ok(Format::Dot),
        "json" => Ok(Format::Json),
        _ => Err(Error::input(format!(
            "cannot tell the format of {}: end its name in .svg, .html, .dot or .json",
            out.display()
        ))),
    }
}
