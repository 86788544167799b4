//! Bingo's speed on one core: `cargo bench --bench bingo`.
//!
//! The peers, in the same run, are the plain functions and, if it is installed, GNU Octave.

use riffle::models::bingo::{self, Game, Shuffle, Size};
use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

/// Each timing is short and the best of many counts, so that other programs disturb it little.
const ROUNDS: u64 = 200;
const NUMBERS_IN_A_ROUND: usize = 100_000;

fn seconds_per_game(games: u64, play: impl Fn(u64)) -> f64 {
    let round = |seed| {
        let start = Instant::now();
        play(seed);
        start.elapsed().as_secs_f64() / games as f64
    };
    (0..ROUNDS).map(round).fold(f64::INFINITY, f64::min)
}

fn octave_games_per_second() -> Option<f64> {
    let script = include_str!("bingo_peer.m");
    let output =
        Command::new("octave-cli").args(["--norc", "--no-history", "--eval", script]).output();
    String::from_utf8(output.ok()?.stdout).ok()?.trim().parse().ok()
}

fn main() -> riffle::Result<()> {
    println!("{:<32}{:>12}{:>12}{:>16}", "table", "games/s", "ns/number", "against plain");
    let mut usual_rate = 0.0;
    for (players, side) in [(5, 3), (1_000, 5), (10_000, 5)] {
        let size = Size::new(players, side)?;
        let games = NUMBERS_IN_A_ROUND.div_ceil(size.numbers()) as u64;
        let fast = seconds_per_game(games, |seed| {
            black_box(bingo::tournament(size, games, Shuffle::Uniform, seed)).unwrap();
        });
        let plain = seconds_per_game(games, |seed| {
            for game in 1..=games {
                let seed = bingo::game_seed(seed, game);
                black_box(bingo::play(&Game::from_seed(size, Shuffle::Uniform, seed)));
            }
        });
        let (rate, per_number) = (1.0 / fast, fast * 1e9 / size.numbers() as f64);
        println!("{:<32}{rate:>12.0}{per_number:>12.1}{:>15.1}x", size.to_string(), plain / fast);
        if size == Size::default() {
            usual_rate = rate;
        }
    }
    match octave_games_per_second() {
        Some(rate) => println!(
            "Octave plays {rate:.0} games/s of the first table; riffle is {:.0}x that",
            usual_rate / rate
        ),
        None => println!("skipped the comparison with Octave, which did not run"),
    }
    Ok(())
}
