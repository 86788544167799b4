//! Many games, fast and in constant memory.
//!
//! Nothing is marked here. A shape is complete at the latest draw of its cells, and a prize is
//! won at the earliest of its shapes, so a game is a few maxima and minima with no branch that
//! depends on the numbers.

use super::cards::Shuffle;
use super::money::{Euros, Standings, gains};
use super::rules::{Prize, Size};
use riffle_base::random::nth_seed;
use riffle_base::text::grouped;
use riffle_base::{Error, Random, Result};

/// The most games in one tournament.
pub const MAX_GAMES: u64 = 1_000_000_000_000;

/// The seed of a tournament's game number `game`, counted from 1. Game 1 has `seed` itself.
pub fn game_seed(seed: u64, game: u64) -> u64 {
    nth_seed(seed, game.wrapping_sub(1))
}

/// `torneio(nj,dc,ne)`: plays `games` games, and gives the standings `C` and the gains `G`.
///
/// Each game is [`Game::from_seed`](super::Game::from_seed) of its [`game_seed`].
///
/// ```
/// use riffle::models::bingo::{Euros, Shuffle, Size, tournament};
///
/// let (standings, gains) = tournament(Size::new(3, 4)?, 1000, Shuffle::Uniform, 42)?;
/// assert_eq!(standings.games(), 1000);
/// assert_eq!(gains.into_iter().sum::<Euros>(), Euros::default());
/// # Ok::<(), riffle::Error>(())
/// ```
///
/// # Errors
/// If `games` is above [`MAX_GAMES`].
#[doc(alias = "torneio")]
pub fn tournament(
    size: Size,
    games: u64,
    shuffle: Shuffle,
    seed: u64,
) -> Result<(Standings, Vec<Euros>)> {
    if games > MAX_GAMES {
        let (games, limit) = (grouped(games), grouped(MAX_GAMES));
        return Err(Error::input(format!("{games} games are past the limit of {limit}")));
    }
    let mut table = Table::new(size);
    let mut standings = Standings::new(size.players());
    for game in 1..=games {
        table.deal(shuffle, game_seed(seed, game));
        standings.add(table.winners());
    }
    let gains = gains(&standings);
    Ok((standings, gains))
}

/// The buffers that every game of a tournament reuses.
struct Table {
    size: Size,
    /// For each prize, the cells in a shape, and every shape's offsets in `M` from a card's corner.
    shapes: [(usize, Vec<u32>); 4],
    /// `M`, row after row, with each number replaced by the draw that calls it.
    called_at: Vec<u32>,
    draw: Vec<u32>,
    draw_of_number: Vec<u32>,
}

impl Table {
    fn new(size: Size) -> Self {
        let shapes = Prize::ALL.map(|prize| {
            let cells = prize.shapes(size.side()).flat_map(|shape| shape.cells());
            let offsets: Vec<_> =
                cells.map(|(row, column)| (row * size.width() + column) as u32).collect();
            (offsets.len() / prize.shapes(size.side()).count(), offsets)
        });
        let buffer = || vec![0; size.numbers()];
        Self { size, shapes, called_at: buffer(), draw: buffer(), draw_of_number: buffer() }
    }

    /// Uses the seed exactly as `start_game` does, but counts the numbers from 0.
    fn deal(&mut self, shuffle: Shuffle, seed: u64) {
        let mut random = Random::new(seed);
        shuffle.fill(&mut self.called_at, 0, &mut random);
        shuffle.fill(&mut self.draw, 0, &mut random);
        for (k, &number) in self.draw.iter().enumerate() {
            self.draw_of_number[number as usize] = k as u32;
        }
        for cell in &mut self.called_at {
            *cell = self.draw_of_number[*cell as usize];
        }
    }

    fn winners(&self) -> [usize; 4] {
        // A length that the compiler knows unrolls the loop over a shape's cells.
        self.shapes.each_ref().map(|(length, offsets)| match length {
            2 => self.first_finisher(offsets, 2),
            3 => self.first_finisher(offsets, 3),
            4 => self.first_finisher(offsets, 4),
            5 => self.first_finisher(offsets, 5),
            9 => self.first_finisher(offsets, 9),
            _ => self.first_finisher(offsets, *length),
        })
    }

    #[inline(always)]
    fn first_finisher(&self, offsets: &[u32], length: usize) -> usize {
        // The draw is in the high half and the player in the low, so one minimum finds both.
        let mut first = u64::MAX;
        for shape in offsets.chunks_exact(length) {
            for player in 0..self.size.players() {
                let corner = player * self.size.side();
                let draws = shape.iter().map(|&offset| self.called_at[corner + offset as usize]);
                first = first.min(u64::from(draws.fold(0, u32::max)) << 32 | player as u64);
            }
        }
        first as u32 as usize + 1
    }
}
