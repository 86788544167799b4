//! The ten matches of each variant: the same deals on real threads and on the simulator.

use super::command;
use crate::app::quadra::series::{Match, Venue, play};
use crate::app::report::folder::Difference;
use crate::app::report::{Settings, Subject};
use crate::models::quadra::{Deal, Forecast, Size, Strategy, Variant, forecast};
use riffle_base::Flags;
use riffle_base::random::nth_seed;
use riffle_base::results::Trace;
use riffle_base::{Error, Result};
use riffle_model::Run;
use serde::Serialize;

const MATCHES: u64 = 10;
/// With a sensible strategy, about one deal in a hundred can be won in one move.
const DEALS_TRIED_FOR_A_SHORT_MATCH: u64 = 10_000;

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
    /// It replays the first match of `threads`.
    replay_command: String,
    /// For each deal, whether no schedule can end it.
    pub is_endless: Vec<bool>,
    pub threads: Vec<Match>,
    pub simulated: Vec<Match>,
    /// The deals that had the same winner on both.
    same_winner: usize,
}

impl Series {
    /// Whether every match has a winner, but for those of the deals that cannot have one.
    pub(super) fn goes_as_foreseen(&self) -> bool {
        let on_both = self.threads.iter().zip(&self.is_endless);
        let mut on_both = on_both.chain(self.simulated.iter().zip(&self.is_endless));
        on_both.all(|(played, &is_endless)| match is_endless {
            true => played.winner.is_none(),
            false => played.winner.is_some() && played.problem.is_none(),
        })
    }
}

fn foresee(seed: u64, variant: Variant, strategy: &dyn Strategy) -> Forecast {
    forecast(&Deal::from_seed(Size::default(), seed), variant, strategy)
}

/// The first deal of the report's seed that can be won in one move of hand of five. The timeline
/// of a usual match is too long to be read on one page.
pub(in crate::app::report) fn short_match_seed(settings: &Settings) -> Result<Option<u64>> {
    let strategy = settings.subject.rule()?;
    let mut seeds = (0..DEALS_TRIED_FOR_A_SHORT_MATCH).map(|index| nth_seed(settings.seed, index));
    Ok(seeds.find(|&seed| foresee(seed, Variant::Five, &*strategy) == Forecast::Ends { length: 1 }))
}

/// Each match's variant, seed and trace file.
fn fixtures(seed: u64) -> impl Iterator<Item = (Variant, u64, String)> {
    Variant::BOTH.into_iter().flat_map(move |variant| {
        (0..MATCHES).map(move |index| {
            (variant, nth_seed(seed, index), format!("traces/{variant}-{:02}.json", index + 1))
        })
    })
}

pub(in crate::app::report) fn simulate(
    subject: &Subject,
    variant: Variant,
    seed: u64,
) -> Result<Run> {
    play(&subject.flags(), variant, seed, &Venue::Simulator(Vec::new()))
}

pub(super) fn play_on_threads(settings: &Settings) -> Result<Vec<Recorded>> {
    let subject = &settings.subject;
    let record = |(variant, seed, path)| {
        let run = play(&subject.flags(), variant, seed, &Venue::Threads { watched: true })?;
        // The report tells what the trace replays to, now as when it is checked.
        replay(subject, variant, seed, path, run.trace()?.to_json())
    };
    fixtures(settings.seed).map(record).collect()
}

/// Each stored match, or else what is wrong with its file.
pub(super) fn replay_recorded(
    settings: &Settings,
    read: impl Fn(&str) -> Result<String>,
) -> impl Iterator<Item = Result<Recorded, Difference>> {
    fixtures(settings.seed).map(move |(variant, seed, path)| {
        let replayed = |json| replay(&settings.subject, variant, seed, path.clone(), json);
        read(&path).and_then(replayed).map_err(|error| Difference::new(&path, error))
    })
}

fn replay(
    subject: &Subject,
    variant: Variant,
    seed: u64,
    path: String,
    json: String,
) -> Result<Recorded> {
    let trace = Trace::from_json(&json)?;
    let model = simulate(subject, variant, seed)?.model;
    if (trace.engine.as_str(), trace.flags()) != ("threads", &*model.flags) {
        return Err(Error::input(format!(
            "it is not a match on real threads of hand of {variant}, with this strategy and the \
             deal of seed {seed}"
        )));
    }
    Ok(Recorded { run: trace.replay(&model)?, path, json })
}

pub(super) fn series(settings: &Settings, recorded: &[Recorded]) -> Result<Vec<Series>> {
    let Settings { subject, seed, .. } = settings;
    let strategy = subject.rule()?;
    let described = |run: &Run| Match::of(run).map(|played| played.expect("it was dealt"));
    let one = |(variant, recorded): (Variant, &[Recorded])| {
        let mut threads = Vec::new();
        let mut simulated = Vec::new();
        let mut is_endless = Vec::new();
        for (index, Recorded { path, run, .. }) in (0..).zip(recorded) {
            let seed = nth_seed(*seed, index);
            threads.push(Match { trace: Some(path.clone()), ..described(run)? });
            simulated.push(described(&simulate(subject, variant, seed)?)?);
            is_endless.push(matches!(foresee(seed, variant, &*strategy), Forecast::Endless { .. }));
        }
        let agree =
            |(one, other): &(&Match, &Match)| one.winner.is_some() && one.winner == other.winner;
        let flags = Flags::new().with("variant", variant).with("seed", seed);
        Ok(Series {
            variant: variant.to_string(),
            command: command("play quadra", &flags) + &subject.option(),
            replay_command: format!("riffle replay {}", subject.path(&recorded[0].path)),
            is_endless,
            same_winner: threads.iter().zip(&simulated).filter(agree).count(),
            threads,
            simulated,
        })
    };
    Variant::BOTH.into_iter().zip(recorded.chunks(MATCHES as usize)).map(one).collect()
}
