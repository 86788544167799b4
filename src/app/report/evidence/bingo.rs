//! Bingo: a tournament, and many games against the exact odds.

use crate::app::report::statistics::Estimate;
use crate::models::bingo::{self, Euros, Game, Outcome, Prize, Shuffle, Size};
use rayon::prelude::*;
use riffle_base::Result;
use serde::Serialize;

const TOURNAMENT_GAMES: u64 = 6;
/// A game of bingo costs far less than a match of quadra, and the shuffle's bias is small.
const GAMES_FOR_EACH_MATCH: u64 = 20;

#[derive(Serialize)]
pub(in crate::app::report) struct Bingo {
    players: usize,
    size: usize,
    pub numbers: usize,
    pub tournament: Tournament,
    games: u64,
    pub prizes: Vec<PrizeOdds>,
    /// The chance that one player takes every prize.
    all_four: Option<Compared>,
    /// The uniform shuffle, then the swaps.
    pub shuffles: [Shuffled; 2],
}

#[derive(Serialize)]
pub(in crate::app::report) struct Tournament {
    command: String,
    /// Each game's winners, and the draws that decided them.
    results: Vec<([usize; 4], [usize; 4])>,
    pub standings: Vec<[u64; 4]>,
    pub gains: Vec<f64>,
    pub is_balanced: bool,
}

#[derive(Serialize)]
pub(in crate::app::report) struct Compared {
    pub exact: f64,
    pub simulated: Estimate,
}

#[derive(Serialize)]
pub(in crate::app::report) struct PrizeOdds {
    pub name: &'static str,
    euros: u32,
    pub mean_draw: Compared,
    pub mean_draw_with_swaps: Estimate,
    /// For each draw from the first, the chance that it wins the prize.
    #[serde(skip)]
    pub chances: Vec<Compared>,
}

#[derive(Serialize)]
pub(in crate::app::report) struct Shuffled {
    pub name: &'static str,
    /// It lists every game, with its draw and its result.
    command: String,
    /// The chance that a number is drawn in its own place.
    pub stays: Compared,
}

struct Played {
    outcome: Outcome,
    in_place: u64,
}

impl Bingo {
    pub fn play(seed: u64, sample: u64) -> Result<Self> {
        let (size, games) = (Size::default(), sample * GAMES_FOR_EACH_MATCH);
        let numbers = size.numbers();
        let [uniform, swaps] = [Shuffle::Uniform, Shuffle::Swaps].map(|it| play(it, seed, games));
        let shuffled = |shuffle: Shuffle, played: &[Played], exact| {
            let name = shuffle.name();
            let in_place = Estimate::mean(played.iter().map(|it| it.in_place));
            Shuffled {
                name,
                command: format!(
                    "riffle play bingo --seed {seed} --games {games} --shuffle {name} --json"
                ),
                stays: Compared { exact, simulated: in_place.divided_by(numbers as f64) },
            }
        };
        let is_sweep = |it: &&Played| it.outcome.winners().windows(2).all(|two| two[0] == two[1]);
        let sweeps = Estimate::share(uniform.iter().filter(is_sweep).count(), uniform.len());
        let prizes = (0..Prize::ALL.len()).map(|index| PrizeOdds::of(index, &uniform, &swaps));
        Ok(Self {
            players: size.players(),
            size: size.side(),
            numbers,
            tournament: Tournament::play(seed)?,
            games,
            prizes: prizes.collect::<Result<_>>()?,
            all_four: bingo::joint_odds(size)
                .map(|joint| Compared { exact: joint.all_four.to_f64(), simulated: sweeps }),
            shuffles: [
                shuffled(Shuffle::Uniform, &uniform, 1.0 / numbers as f64),
                shuffled(Shuffle::Swaps, &swaps, bingo::swap_stay_chance(numbers)?.to_f64()),
            ],
        })
    }

    pub(super) fn fits_the_odds(&self) -> bool {
        let means = self.prizes.iter().map(|prize| &prize.mean_draw);
        let mut all = means.chain(&self.all_four).chain(self.shuffles.iter().map(|it| &it.stays));
        all.all(|it| it.simulated.agrees_with(it.exact))
    }
}

/// That of the tournament.
pub(in crate::app::report) fn first_game(seed: u64) -> Game {
    Game::from_seed(Size::default(), Shuffle::Uniform, bingo::game_seed(seed, 1))
}

fn play(shuffle: Shuffle, seed: u64, games: u64) -> Vec<Played> {
    let one = |number| {
        let game = Game::from_seed(Size::default(), shuffle, bingo::game_seed(seed, number));
        let in_place = (1..).zip(game.draw()).filter(|&(place, &number)| place == number).count();
        Played { outcome: bingo::play(&game), in_place: in_place as u64 }
    };
    (1..=games).into_par_iter().map(one).collect()
}

impl Tournament {
    fn play(seed: u64) -> Result<Self> {
        let (standings, gains) =
            bingo::tournament(Size::default(), TOURNAMENT_GAMES, Shuffle::Uniform, seed)?;
        let games = play(Shuffle::Uniform, seed, TOURNAMENT_GAMES);
        Ok(Self {
            command: format!("riffle play bingo --seed {seed} --games {TOURNAMENT_GAMES}"),
            results: games
                .iter()
                .map(|it| (it.outcome.winners(), it.outcome.decided_at()))
                .collect(),
            standings: standings.rows().to_vec(),
            gains: gains.iter().map(|gain| gain.to_f64()).collect(),
            is_balanced: gains.into_iter().sum::<Euros>() == Euros::default(),
        })
    }
}

impl PrizeOdds {
    fn of(index: usize, uniform: &[Played], swaps: &[Played]) -> Result<Self> {
        let (size, prize) = (Size::default(), Prize::ALL[index]);
        let odds = bingo::draw_odds(size, prize)?;
        let draw = |played: &Played| played.outcome.decided_at()[index];
        let mean = |played: &[Played]| Estimate::mean(played.iter().map(|it| draw(it) as u64));
        let mut counts = vec![0; size.numbers() + 1];
        uniform.iter().for_each(|played| counts[draw(played)] += 1);
        let chance = |k: usize| Compared {
            exact: odds.chance_at(k).to_f64(),
            simulated: Estimate::share(counts[k], uniform.len()),
        };
        Ok(Self {
            name: prize.name(),
            euros: prize.euros(),
            mean_draw: Compared { exact: odds.mean().to_f64(), simulated: mean(uniform) },
            mean_draw_with_swaps: mean(swaps),
            chances: (1..=size.numbers()).map(chance).collect(),
        })
    }
}
