//! The ten matches of each variant: the same deals on real threads and on the simulator.

use super::command;
use crate::app::quadra::series::{Match, Venue, play};
use crate::app::report::folder::Difference;
use crate::models::quadra::{Deal, Forecast, Patient, Size, Variant, forecast};
use riffle_base::Flags;
use riffle_base::random::nth_seed;
use riffle_base::results::Trace;
use riffle_base::{Error, Result};
use riffle_model::Run;
use serde::Serialize;

const MATCHES: u64 = 10;

/// A match on real threads, with its trace file.
pub(in crate::app::report) struct Recorded {
    pub path: String,
    pub json: String,
    run: Run,
}

#[derive(Serialize)]
pub(in crate::app::report) struct Series {
    pub variant: String,
    /// It plays the matches of `simulated`.
    command: String,
    pub threads: Vec<Match>,
    pub simulated: Vec<Match>,
    /// The deals that had the same winner on both.
    same_winner: usize,
}

/// The first deal of `seed` that can be won in one move of hand of five, as about one in a hundred
/// can. The timeline of a usual match is too long to be read on one page.
pub(in crate::app::report) fn short_match_seed(seed: u64) -> u64 {
    let is_short = |&seed: &u64| {
        let deal = Deal::from_seed(Size::default(), seed);
        matches!(forecast(&deal, Variant::Five, &Patient), Forecast::Ends { length: 1 })
    };
    (0..).map(|index| nth_seed(seed, index)).find(is_short).expect("the seeds never run out")
}

/// Each match's variant, seed and trace file.
fn fixtures(seed: u64) -> impl Iterator<Item = (Variant, u64, String)> {
    Variant::BOTH.into_iter().flat_map(move |variant| {
        (0..MATCHES).map(move |index| {
            (variant, nth_seed(seed, index), format!("traces/{variant}-{:02}.json", index + 1))
        })
    })
}

pub(in crate::app::report) fn simulate(variant: Variant, seed: u64) -> Result<Run> {
    play(&Flags::new(), variant, seed, &Venue::Simulator(Vec::new()))
}

pub(in crate::app::report) fn play_on_threads(seed: u64) -> Result<Vec<Recorded>> {
    let record = |(variant, seed, path)| {
        let run = play(&Flags::new(), variant, seed, &Venue::Threads { watched: true })?;
        // The report tells what the trace replays to, now as when it is checked.
        replay(variant, seed, path, run.trace()?.to_json())
    };
    fixtures(seed).map(record).collect()
}

/// Each stored match, or else what is wrong with its file.
pub(in crate::app::report) fn replay_recorded(
    seed: u64,
    read: impl Fn(&str) -> Result<String>,
) -> impl Iterator<Item = Result<Recorded, Difference>> {
    fixtures(seed).map(move |(variant, seed, path)| {
        let replayed = read(&path).and_then(|json| replay(variant, seed, path.clone(), json));
        replayed.map_err(|error| Difference::new(&path, error))
    })
}

fn replay(variant: Variant, seed: u64, path: String, json: String) -> Result<Recorded> {
    let (trace, model) = (Trace::from_json(&json)?, simulate(variant, seed)?.model);
    if (trace.engine.as_str(), trace.flags()) != ("threads", &*model.flags) {
        return Err(Error::input(format!(
            "it is not a match on real threads of hand of {variant} with the deal of seed {seed}"
        )));
    }
    Ok(Recorded { run: trace.replay(&model)?, path, json })
}

pub(super) fn series(seed: u64, recorded: &[Recorded]) -> Result<Vec<Series>> {
    let described = |run: &Run| Match::of(run).map(|played| played.expect("it was dealt"));
    let one = |(variant, recorded): (Variant, &[Recorded])| {
        let mut threads = Vec::new();
        let mut simulated = Vec::new();
        for (index, Recorded { path, run, .. }) in (0..).zip(recorded) {
            threads.push(Match { trace: Some(path.clone()), ..described(run)? });
            let simulation = simulate(variant, nth_seed(seed, index))?;
            simulated.push(described(&simulation)?);
        }
        let same_winner = threads.iter().zip(&simulated).filter(|(a, b)| a.winner == b.winner);
        Ok(Series {
            variant: variant.to_string(),
            command: command(
                "play quadra",
                &Flags::new().with("variant", variant).with("seed", seed),
            ),
            same_winner: same_winner.count(),
            threads,
            simulated,
        })
    };
    Variant::BOTH.into_iter().zip(recorded.chunks(MATCHES as usize)).map(one).collect()
}
