//! What the report quotes from the four stored censuses.

use super::command;
use crate::models::quadra::{Census, stored_censuses};
use riffle_base::Flags;
use riffle_base::Result;
use serde::Serialize;

#[derive(Serialize)]
pub(in crate::app::report) struct Summary {
    pub strategy: String,
    pub variant: String,
    command: String,
    pub deals: u64,
    pub endless: u64,
    pub p_endless: f64,
    pub p_endless_fraction: String,
    pub mean_length: f64,
    pub longest: u64,
    /// Each length, with the chance that a shuffled deck gives it.
    pub lengths: Vec<(u64, f64)>,
}

pub(in crate::app::report) fn summaries() -> Result<Vec<Summary>> {
    Ok(stored_censuses()?.iter().map(summary).collect())
}

fn summary(census: &Census) -> Summary {
    let (strategy, variant) = (&census.question.strategy, census.question.variant);
    let (endless, all) = census.endless_chance();
    let chance = |orders: u64| orders as f64 / census.deck_orders() as f64;
    let flags = Flags::new().with("strategy", strategy).with("variant", variant);
    Summary {
        strategy: strategy.clone(),
        variant: variant.to_string(),
        command: command("census quadra", &flags),
        deals: census.total().deals,
        endless: census.endless().deals,
        p_endless: endless as f64 / all as f64,
        p_endless_fraction: format!("{endless}/{all}"),
        mean_length: census.mean_length().unwrap_or(0.0),
        longest: census.longest().unwrap_or(0),
        lengths: census.lengths().map(|(length, count)| (length, chance(count.orders))).collect(),
    }
}
