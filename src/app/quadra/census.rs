//! `riffle census quadra`.

use super::checkpoint::Checkpoint;
use crate::app::cli::signals;
use crate::app::cli::terminal::{self, BAD, Exit, GOOD, HEADING};
use crate::app::cli::values;
use crate::models::quadra::{Census, CensusPlan, Progress, Size, Variant, program, strategy_named};
use riffle_base::text::{counted, grouped};
use riffle_base::{Error, ErrorKind, Result, Shard};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

const SAVE_EVERY: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
#[command(after_help = "Examples:
  riffle census quadra --variant five --strategy greedy
  riffle census quadra --variant four --players 3 --copies 3 --pile 2
  riffle census quadra --variant four --shard 2/8 --json > shard-2.json")]
pub(crate) struct Args {
    /// Hand of five or hand of four: five or four
    #[arg(long)]
    variant: Variant,
    /// How the players discard: patient or greedy
    #[arg(long, default_value = "patient")]
    strategy: String,
    /// The number of players
    #[arg(long, value_name = "N", default_value_t = Size::default().players())]
    players: usize,
    /// The number of ranks [default: whatever fits]
    #[arg(long, value_name = "R")]
    ranks: Option<usize>,
    /// The copies of each rank, and the size of a hand
    #[arg(long, value_name = "C", default_value_t = Size::default().copies())]
    copies: usize,
    /// The cards dealt to each pile
    #[arg(long, value_name = "P", default_value_t = Size::default().pile())]
    pile: usize,
    /// Play only part I of N, for `riffle merge` to join
    #[arg(long, value_name = "I/N", default_value_t = Shard::WHOLE)]
    shard: Shard,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = values::jobs)]
    jobs: Option<usize>,
    /// Stop after this long; the same command then goes on from there
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    timeout: Option<Duration>,
    /// Where progress is kept until the census is done [default: a file in this folder]
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
}

pub(crate) fn run(args: &Args, json: bool) -> Result<Exit> {
    let started = Instant::now();
    let size = Size::new(args.players, args.ranks, args.copies, args.pile)?;
    let plan = CensusPlan::new(size, args.variant, &*strategy_named(&args.strategy)?);
    program::check()?;
    let mut plan = plan?;
    if let Some(jobs) = args.jobs {
        plan = plan.jobs(jobs);
    }
    let fresh = plan.start(args.shard);
    let checkpoint = Checkpoint::new(args.checkpoint.clone(), &fresh);
    let mut progress = checkpoint.load(&plan, fresh)?;

    let stop = signals::stop_flag();
    let stops = || stop.load(SeqCst) || args.timeout.is_some_and(|most| started.elapsed() >= most);
    count(&plan, &mut progress, &checkpoint, stops);
    if progress.done < progress.pieces {
        checkpoint.save(&progress)?;
        let message = format!(
            "stopped after {} of {}; run the same command again to go on from {checkpoint}",
            grouped(progress.done),
            counted(progress.pieces, "piece")
        );
        return Err(Error::new(ErrorKind::Stopped, message));
    }
    show(&progress.so_far, json)?;
    // Only now, so that a result that could not be written is not lost.
    checkpoint.remove();
    Ok(Exit::Done)
}

fn count(
    plan: &CensusPlan,
    progress: &mut Progress,
    checkpoint: &Checkpoint,
    stops: impl Fn() -> bool,
) {
    let template = "{wide_bar} {percent}%, {eta} left  {msg}";
    let bar = terminal::progress_bar(Some(progress.pieces), template).with_position(progress.done);
    bar.reset_eta();
    let (mut saved_at, mut warned) = (Instant::now(), false);
    plan.resume(progress, |progress| {
        bar.set_position(progress.done);
        if saved_at.elapsed() >= SAVE_EVERY {
            saved_at = Instant::now();
            bar.set_message(counted(progress.so_far.total().deals, "class"));
            if let Err(cause) = checkpoint.save(progress)
                && !std::mem::replace(&mut warned, true)
            {
                bar.suspend(|| terminal::warn(format!("{cause}; this census cannot be resumed")));
            }
        }
        if stops() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    bar.finish_and_clear();
}

pub(crate) fn show(census: &Census, json: bool) -> Result<()> {
    if json {
        return terminal::say_json(census);
    }
    let sections = [summary(census), lengths(census), examples(census)];
    let sections: Vec<_> = sections.iter().filter(|lines| !lines.is_empty()).collect();
    terminal::say(sections.iter().map(|lines| lines.join("\n")).collect::<Vec<_>>().join("\n\n"))
}

fn summary(census: &Census) -> Vec<String> {
    let (question, size) = (&census.question, census.question.size);
    let mut title = format!(
        "{}, hand of {}: {} players, {} ranks, hands of {}, piles of {}",
        question.strategy,
        question.variant,
        size.players(),
        size.ranks(),
        size.copies(),
        size.pile()
    );
    if !census.shard.is_whole() {
        title += &format!(" (only shard {})", census.shard);
    }
    let endless = match census.endless_chance() {
        (0, _) => format!("{GOOD}none{GOOD:#}"),
        (numerator, denominator) => format!(
            "{BAD}{}{BAD:#}, with probability {numerator}/{denominator} (about 1 in {})",
            grouped(census.endless().deals),
            grouped((denominator + numerator / 2) / numerator)
        ),
    };
    let mut lines = vec![
        format!("{HEADING}{title}{HEADING:#}\n"),
        format!("  classes of deal  {}", grouped(census.total().deals)),
        format!("  endless          {endless}"),
    ];
    if let (Some(longest), Some(mean)) = (census.longest(), census.mean_length()) {
        lines.push(format!("  longest          {}", counted(longest, "move")));
        lines.push(format!("  mean length      {mean:.4} moves, of the deals that end"));
    }
    lines
}

fn lengths(census: &Census) -> Vec<String> {
    let all = census.deck_orders() as f64;
    let mut lines = Vec::new();
    for (length, count) in census.lengths() {
        if lines.is_empty() {
            lines.push(format!("  {HEADING}length          classes  probability{HEADING:#}"));
        }
        let chance = count.orders as f64 / all;
        let chance = if chance < 1e-4 { format!("{chance:.2e}") } else { format!("{chance:.6}") };
        lines.push(format!("  {length:>6} {:>16} {chance:>12}", grouped(count.deals)));
    }
    lines
}

fn examples(census: &Census) -> Vec<String> {
    let question = &census.question;
    let flags =
        format!("--variant {} {}", question.variant, super::program::flag_for(&question.strategy));
    let mut lines = Vec::new();
    if let Some(deal) = census.longest_examples().first() {
        lines.push(format!(
            "a longest deal:  riffle play quadra {flags} --matches 1 --deal '{deal}'"
        ));
    }
    if let Some(deal) = census.endless_examples().first() {
        lines.push(format!("an endless deal: riffle verify quadra {flags} --deal '{deal}'"));
    }
    // No command can play a strategy from somebody's own Rust code.
    let is_playable =
        question.strategy == program::NAME || strategy_named(&question.strategy).is_ok();
    if is_playable { lines } else { Vec::new() }
}
