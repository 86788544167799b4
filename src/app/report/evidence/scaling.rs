//! How the proof of hand of five grows with the number of players, on each engine.

use super::command;
use crate::app::inquiry::{Engine, Inquiry};
use crate::models::quadra::recipe;
use riffle_base::Flags;
use riffle_base::results::Verdict;
use riffle_base::{Error, Result};
use riffle_model::Explorer;
use serde::{Deserialize, Serialize};
use std::time::Instant;

pub(in crate::app::report) const PATH: &str = "data/scaling.csv";
const FEWEST_PLAYERS: u64 = 2;
/// Each further player costs the explorer some fifteen times as much.
const MOST_PLAYERS_EXPLORED: u64 = 5;
/// A check searches the tables up to this size again, and takes the others from the file.
const MOST_PLAYERS_RECOUNTED: u64 = 4;

/// One search of every state of one table, on one core.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::app::report) struct Timing {
    pub engine: String,
    pub players: u64,
    /// Decimal digits, since the count may not fit in 64 bits.
    pub states: String,
    pub holds: bool,
    pub micros: u64,
    command: String,
}

#[derive(Clone, Copy)]
struct Table {
    engine: Engine,
    players: u64,
}

fn tables(max_players: u64) -> Vec<Table> {
    let mut tables = Vec::new();
    for players in FEWEST_PLAYERS..=max_players.min(MOST_PLAYERS_EXPLORED) {
        tables.push(Table { engine: Engine::Explore, players });
    }
    for players in FEWEST_PLAYERS..=max_players {
        // Among the larger tables, every other one shows the trend in half the time.
        if players <= MOST_PLAYERS_EXPLORED || players % 2 == 0 || players == max_players {
            tables.push(Table { engine: Engine::Symbolic, players });
        }
    }
    tables
}

impl Table {
    fn search(self) -> Result<Timing> {
        let flags = Flags::new().with("players", self.players);
        let model = recipe().model(&flags)?;
        let explorer = Explorer::new().jobs(1);
        let inquiry = Inquiry { engine: Some(self.engine), explorer, ..Inquiry::default() };
        let started = Instant::now();
        let findings = inquiry.run(&model)?;
        let micros = started.elapsed().as_micros() as u64;
        let check = &findings.checks[0];
        let flags = flags.with("variant", "five").with("engine", &check.engine).with("jobs", 1);
        Ok(Timing {
            engine: check.engine.clone(),
            players: self.players,
            states: check.states_exact.clone().unwrap_or_default(),
            holds: findings.verdict() == Verdict::Holds,
            micros,
            command: command("verify quadra", &flags),
        })
    }
}

pub(in crate::app::report) fn measure(max_players: u64) -> Result<Vec<Timing>> {
    tables(max_players).into_iter().map(Table::search).collect()
}

/// Reads the file at [`PATH`], which must have the tables that `measure` would search.
pub(in crate::app::report) fn read(csv: &str, max_players: u64) -> Result<Vec<Timing>> {
    let timings: csv::Result<Vec<Timing>> =
        csv::Reader::from_reader(csv.as_bytes()).deserialize().collect();
    let timings = timings.map_err(|cause| Error::input(cause.to_string()))?;
    let stored = timings.iter().map(|timing| timing.players);
    if !stored.eq(tables(max_players).iter().map(|table| table.players)) {
        return Err(Error::input(format!("it lacks the tables of up to {max_players} players")));
    }
    let is_count = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
    match timings.iter().find(|timing| !is_count(&timing.states)) {
        Some(timing) => Err(Error::input(format!("{:?} is no count of states", timing.states))),
        None => Ok(timings),
    }
}

/// The stored times, with all else about the small tables as the code gives it now.
pub(in crate::app::report) fn recount(stored: Vec<Timing>) -> Result<Vec<Timing>> {
    let max_players = stored.iter().map(|timing| timing.players).max().unwrap_or_default();
    let recounted = |(table, stored): (Table, Timing)| {
        if table.players > MOST_PLAYERS_RECOUNTED {
            return Ok(stored);
        }
        Ok(Timing { micros: stored.micros, ..table.search()? })
    };
    tables(max_players).into_iter().zip(stored).map(recounted).collect()
}
