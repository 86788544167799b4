//! Both strategies in both variants, over many simulated matches of the same deals.

use super::command;
use crate::app::quadra::series::{Venue, play};
use crate::app::report::statistics::Estimate;
use crate::models::quadra::{
    Deal, Forecast, Outcome, Size, Variant, forecast, seat_name, strategy_named,
};
use rayon::prelude::*;
use riffle_base::Flags;
use riffle_base::Result;
use riffle_base::random::nth_seed;
use riffle_model::Run;
use riffle_model::internals::Machine;
use riffle_model::internals::Op;
use serde::Serialize;

const NANOS_IN_MICRO: f64 = 1e3;

/// One strategy in one variant. The estimates are over the matches that ended.
#[derive(Serialize)]
pub(in crate::app::report) struct Group {
    pub strategy: &'static str,
    pub variant: String,
    /// It plays these matches, and gives the wins, the winner's moves and the time.
    command: String,
    pub matches: u64,
    pub unfinished: usize,
    /// The fewest moves with which anybody could hold a set, as a census counts them.
    pub length: Estimate,
    pub winner_moves: Estimate,
    pub micros: Estimate,
    /// The mean of each match's longest wait.
    pub longest_wait_micros: Estimate,
    pub worst_wait_micros: f64,
    pub seats: Vec<Seat>,
}

#[derive(Serialize)]
pub(in crate::app::report) struct Seat {
    pub name: String,
    pub wins: usize,
    pub share: Estimate,
}

impl Group {
    /// The seats whose interval contains an equal share of the wins.
    pub fn fair_seats(&self) -> usize {
        let equal = 1.0 / self.seats.len() as f64;
        self.seats.iter().filter(|seat| (seat.share.low..=seat.share.high).contains(&equal)).count()
    }
}

struct Finished {
    winner: usize,
    length: u64,
    winner_moves: u64,
    nanos: u64,
    longest_wait_nanos: u64,
}

/// In the order of the stored censuses.
pub(in crate::app::report) fn compare(seed: u64, matches: u64) -> Result<Vec<Group>> {
    let both = |strategy| Variant::BOTH.map(|variant| group(strategy, variant, seed, matches));
    ["greedy", "patient"].into_iter().flat_map(both).collect()
}

fn group(strategy: &'static str, variant: Variant, seed: u64, matches: u64) -> Result<Group> {
    let (flags, rule) = (Flags::new().with("strategy", strategy), strategy_named(strategy)?);
    let one = |index| {
        let seed = nth_seed(seed, index);
        let run = play(&flags, variant, seed, &Venue::Simulator(Vec::new()))?;
        let is_sound = run.finished() && run.violates().is_none();
        let winner = run.outcome::<Outcome>().and_then(|it| it.winner).filter(|_| is_sound);
        let foreseen = forecast(&Deal::from_seed(Size::default(), seed), variant, &*rule);
        let (Some(winner), Forecast::Ends { length }) = (winner, foreseen) else { return Ok(None) };
        let (winner_moves, longest_wait_nanos) = (run.progress()[winner], longest_wait(&run)?);
        Ok(Some(Finished { winner, length, winner_moves, nanos: run.nanos, longest_wait_nanos }))
    };
    let all: Vec<Option<Finished>> =
        (0..matches).into_par_iter().map(one).collect::<Result<_>>()?;
    let ended: Vec<&Finished> = all.iter().flatten().collect();

    let mean = |of: fn(&Finished) -> u64| Estimate::mean(ended.iter().map(|it| of(it)));
    let seat = |seat| {
        let wins = ended.iter().filter(|it| it.winner == seat).count();
        Seat { name: seat_name(seat), wins, share: Estimate::share(wins, ended.len()) }
    };
    let worst_wait = ended.iter().map(|it| it.longest_wait_nanos).max().unwrap_or(0);
    let flags = flags.clone().with("variant", variant).with("seed", seed).with("matches", matches);
    Ok(Group {
        strategy,
        variant: variant.to_string(),
        command: command("play quadra", &flags) + " --summary",
        matches,
        unfinished: all.len() - ended.len(),
        length: mean(|it| it.length),
        winner_moves: mean(|it| it.winner_moves),
        micros: mean(|it| it.nanos).divided_by(NANOS_IN_MICRO),
        longest_wait_micros: mean(|it| it.longest_wait_nanos).divided_by(NANOS_IN_MICRO),
        worst_wait_micros: worst_wait as f64 / NANOS_IN_MICRO,
        seats: (0..Size::default().players()).map(seat).collect(),
    })
}

/// The longest time from a player's finding a pile empty or full to its being done with that pile.
/// A trace would tell the same, but putting every operation into words is slow.
fn longest_wait(run: &Run) -> Result<u64> {
    let mut machine = Machine::new(&run.model, false)?;
    let (mut since, mut longest) = (vec![None; run.progress().len()], 0);
    for (&step, &now) in run.schedule.iter().flatten().zip(&run.times) {
        let since = &mut since[step.process as usize];
        match machine.pending(step.process as usize) {
            Some(Op::Wait { .. }) => *since = since.or(Some(now)),
            Some(Op::Unlock(_)) => longest = longest.max(now - since.take().unwrap_or(now)),
            _ => {}
        }
        machine.apply(step)?;
    }
    Ok(longest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_wait_is_the_one_in_the_trace() {
        for seed in 0..10 {
            let run = super::super::simulate(Variant::Five, seed).unwrap();
            let events = run.trace().unwrap().events;
            let waits = events.iter().enumerate().filter(|(_, event)| event.op == "wait");
            let lengths = waits.map(|(index, wait)| {
                let mut later = events[index..].iter().filter(|it| it.process == wait.process);
                later.find(|it| it.op == "unlock").unwrap().nanos.unwrap() - wait.nanos.unwrap()
            });
            assert_eq!(longest_wait(&run).ok(), lengths.max());
        }
    }
}
