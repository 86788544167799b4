//! The built-in strategies and the report's own, in both variants, over many simulated matches of the same deals.

use super::{command, simulate};
use crate::app::report::statistics::Estimate;
use crate::app::report::{Settings, Subject};
use crate::models::quadra::{Deal, Forecast, Outcome, Size, Variant, forecast, seat_name};
use rayon::prelude::*;
use riffle_base::Flags;
use riffle_base::Result;
use riffle_base::random::nth_seed;
use riffle_model::Run;
use riffle_model::internals::Machine;
use riffle_model::internals::Op;
use serde::Serialize;

const NANOS_IN_MICRO: f64 = 1e3;

/// One strategy in one variant.
#[derive(Serialize)]
pub(in crate::app::report) struct Group {
    pub strategy: &'static str,
    pub variant: String,
    /// It plays these matches, and gives the wins, the winner's moves and the time.
    command: String,
    pub matches: u64,
    pub unfinished: usize,
    /// One of those, if its deal is to blame.
    #[serde(skip)]
    pub endless_deal: Option<Deal>,
    /// `None` if too few matches ended to estimate anything.
    #[serde(flatten)]
    pub means: Option<Means>,
    pub seats: Vec<Seat>,
}

/// Over the matches that ended.
#[derive(Serialize)]
pub(in crate::app::report) struct Means {
    /// The fewest moves with which anybody could hold a set, as a census counts them.
    pub length: Estimate,
    pub winner_moves: Estimate,
    pub micros: Estimate,
    /// The mean of each match's longest wait.
    pub longest_wait_micros: Estimate,
    pub worst_wait_micros: f64,
}

#[derive(Serialize)]
pub(in crate::app::report) struct Seat {
    pub name: String,
    pub wins: usize,
    pub share: Estimate,
}

impl Group {
    /// The seats whose interval misses an equal share of the wins.
    pub fn unfair_seats(&self) -> usize {
        let equal = 1.0 / self.seats.len() as f64;
        let misses = |seat: &&Seat| !(seat.share.low..=seat.share.high).contains(&equal);
        self.seats.iter().filter(|_| self.means.is_some()).filter(misses).count()
    }
}

struct Finished {
    winner: usize,
    length: u64,
    winner_moves: u64,
    nanos: u64,
    longest_wait_nanos: u64,
}

/// The built-in strategies come first, in the order of the stored censuses.
pub(in crate::app::report) fn compare(settings: &Settings) -> Result<Vec<Group>> {
    let program = Some(&settings.subject).filter(|subject| subject.is_program());
    let subjects = [&Subject::Greedy, &Subject::Patient].into_iter().chain(program);
    let both = |subject| Variant::BOTH.map(|variant| group(subject, variant, settings));
    subjects.flat_map(both).collect()
}

fn group(subject: &Subject, variant: Variant, settings: &Settings) -> Result<Group> {
    let &Settings { seed, sample: matches, .. } = settings;
    let rule = subject.rule()?;
    let deal = |index| Deal::from_seed(Size::default(), nth_seed(seed, index));
    let one = |index| {
        let Forecast::Ends { length } = forecast(&deal(index), variant, &*rule) else {
            return Ok(None);
        };
        let run = simulate(subject, variant, nth_seed(seed, index))?;
        let is_sound = run.finished() && run.violates().is_none();
        let winner = run.outcome::<Outcome>().and_then(|it| it.winner).filter(|_| is_sound);
        let Some(winner) = winner else { return Ok(None) };
        let (winner_moves, longest_wait_nanos) = (run.progress()[winner], longest_wait(&run)?);
        Ok(Some(Finished { winner, length, winner_moves, nanos: run.nanos, longest_wait_nanos }))
    };
    let all: Vec<Option<Finished>> =
        (0..matches).into_par_iter().map(one).collect::<Result<_>>()?;
    let ended: Vec<&Finished> = all.iter().flatten().collect();
    let mut unfinished =
        (0..).zip(&all).filter(|(_, it)| it.is_none()).map(|(index, _)| deal(index));
    let is_endless =
        |deal: &Deal| matches!(forecast(deal, variant, &*rule), Forecast::Endless { .. });

    let seat = |seat| {
        let wins = ended.iter().filter(|it| it.winner == seat).count();
        Seat { name: seat_name(seat), wins, share: Estimate::share(wins, ended.len().max(1)) }
    };
    let flags = Flags::new().with("variant", variant).with("seed", seed).with("matches", matches);
    Ok(Group {
        strategy: subject.name(),
        variant: variant.to_string(),
        command: command("play quadra", &flags) + " --summary" + &subject.option(),
        matches,
        unfinished: all.len() - ended.len(),
        endless_deal: unfinished.find(is_endless),
        means: (ended.len() > 1).then(|| Means::of(&ended)),
        seats: (0..Size::default().players()).map(seat).collect(),
    })
}

impl Means {
    fn of(ended: &[&Finished]) -> Self {
        let mean = |of: fn(&Finished) -> u64| Estimate::mean(ended.iter().map(|it| of(it)));
        let worst_wait = ended.iter().map(|it| it.longest_wait_nanos).max().unwrap_or(0);
        Self {
            length: mean(|it| it.length),
            winner_moves: mean(|it| it.winner_moves),
            micros: mean(|it| it.nanos).divided_by(NANOS_IN_MICRO),
            longest_wait_micros: mean(|it| it.longest_wait_nanos).divided_by(NANOS_IN_MICRO),
            worst_wait_micros: worst_wait as f64 / NANOS_IN_MICRO,
        }
    }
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
            let run = simulate(&Subject::Patient, Variant::Five, seed).unwrap();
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
