//! `riffle census bingo`: the exact odds of a table.

use crate::app::cli::terminal::{Exit, HEADING, say, say_json};
use crate::models::bingo::{self, DrawOdds, Fraction, JointOdds, Prize, Size};
use rayon::prelude::*;
use riffle_base::Result;
use serde::Serialize;
use std::fmt::Write;

/// A longer fraction would bury the table, so it is left to `--fractions` and `--json`.
const MAX_FRACTION_LENGTH: usize = 50;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  riffle census bingo --players 2 --size 2 --fractions
  riffle census bingo --players 100 --size 5 --json")]
pub(crate) struct Args {
    /// Players, each with one card
    #[arg(long, value_name = "N", default_value_t = Size::default().players())]
    players: usize,
    /// Rows, and columns, of a card, up to 20; the table has at most 5,000 numbers
    #[arg(long, value_name = "N", default_value_t = Size::default().side())]
    size: usize,
    /// Print every chance as a fraction too, however long
    #[arg(long)]
    fractions: bool,
}

struct Census {
    size: Size,
    odds: Vec<(Prize, DrawOdds)>,
    joint: Option<JointOdds>,
}

pub(crate) fn run(args: &Args, json: bool) -> Result<Exit> {
    let size = Size::new(args.players, args.size)?;
    let odds = Prize::ALL.into_iter().map(|prize| Ok((prize, bingo::draw_odds(size, prize)?)));
    let census =
        Census { size, odds: odds.collect::<Result<_>>()?, joint: bingo::joint_odds(size) };
    if json { say_json(&census.json()) } else { say(census.text(args.fractions)) }?;
    Ok(Exit::Done)
}

#[derive(Serialize)]
struct Document {
    players: usize,
    size: usize,
    mean_draw: ByPrize<f64>,
    mean_draw_exact: ByPrize<String>,
    all_four: Option<Figure>,
    gain_variance: Option<Figure>,
    distribution: ByPrize<Vec<ChanceAtDraw>>,
}

#[derive(Serialize)]
struct ByPrize<T> {
    column: T,
    row: T,
    diagonal: T,
    card: T,
}

#[derive(Serialize)]
struct Figure {
    value: f64,
    exact: String,
}

#[derive(Serialize)]
struct ChanceAtDraw {
    draw: usize,
    chance: f64,
    exact: String,
}

impl Census {
    fn by_prize<T>(&self, value: impl Fn(&DrawOdds) -> T) -> ByPrize<T> {
        let of = |prize: Prize| value(&self.odds[prize as usize].1);
        ByPrize {
            column: of(Prize::Column),
            row: of(Prize::Row),
            diagonal: of(Prize::Diagonal),
            card: of(Prize::Card),
        }
    }

    fn json(&self) -> Document {
        let figure = |value: &Fraction| Figure { value: value.to_f64(), exact: value.to_string() };
        let distribution = |odds: &DrawOdds| {
            let entry = |draw| {
                let chance = odds.chance_at(draw);
                ChanceAtDraw { draw, chance: chance.to_f64(), exact: chance.to_string() }
            };
            odds.possible_draws().into_par_iter().map(entry).collect()
        };
        Document {
            players: self.size.players(),
            size: self.size.side(),
            mean_draw: self.by_prize(|odds| odds.mean().to_f64()),
            mean_draw_exact: self.by_prize(|odds| odds.mean().to_string()),
            all_four: self.joint.as_ref().map(|joint| figure(&joint.all_four)),
            gain_variance: self.joint.as_ref().map(|joint| figure(&joint.gain_variance)),
            distribution: self.by_prize(distribution),
        }
    }

    fn text(&self, all_fractions: bool) -> String {
        let figure = |name: &str, value: &Fraction, places| {
            let mut exact = value.to_string();
            if exact.len() > MAX_FRACTION_LENGTH && !all_fractions {
                exact = format!("(a fraction of {} digits: see --fractions)", exact.len() - 1);
            }
            format!("\n  {name:<28}{:>13}  {exact}", value.decimal(places))
        };
        let mut text = format!(
            "{HEADING}bingo{HEADING:#}: {}, uniform shuffle; fractions are exact, decimals rounded\n\n\
             {HEADING}mean draw of each prize{HEADING:#}",
            self.size
        );
        for (prize, odds) in &self.odds {
            text += &figure(prize.name(), &odds.mean(), 6);
        }
        if let Some(joint) = &self.joint {
            let _ = write!(text, "\n\n{HEADING}in one game{HEADING:#}");
            text += &figure("some player takes all four", &joint.all_four, 10);
            text += &figure("variance of a player's gain", &joint.gain_variance, 10);
        }
        let _ = write!(text, "\n\n{HEADING}chance that each prize is won at a draw{HEADING:#}");
        text + &if all_fractions { self.exact_chances() } else { self.rounded_chances() }
    }

    fn rounded_chances(&self) -> String {
        let mut text = format!("\n{:>6}", "draw");
        text.extend(Prize::ALL.map(|prize| format!("{prize:>14}")));
        let possible: Vec<_> = self.odds.iter().map(|(_, odds)| odds.possible_draws()).collect();
        for k in (1..=self.size.numbers()).filter(|k| possible.iter().any(|at| at.contains(k))) {
            let _ = write!(text, "\n{k:>6}");
            for ((_, odds), possible) in self.odds.iter().zip(&possible) {
                let chance = possible.contains(&k).then(|| odds.chance_at(k).decimal(10));
                let _ = write!(text, "{:>14}", chance.as_deref().unwrap_or("-"));
            }
        }
        text
    }

    fn exact_chances(&self) -> String {
        let lines = |(prize, odds): &(Prize, DrawOdds)| -> String {
            let line = |k| {
                let chance = odds.chance_at(k);
                format!("\n  {prize:<8} {k:>4}  {}  {chance}", chance.decimal(10))
            };
            odds.possible_draws().into_par_iter().map(line).collect()
        };
        self.odds.iter().map(lines).collect()
    }
}
