//! The standings `C` and the gains `G`, in exact fractions of a euro.

use super::rules::Prize;
use num_rational::Ratio;
use num_traits::ToPrimitive;
use riffle_base::{Error, Result};
use std::fmt;

/// An exact amount of money, which need not be a whole number of cents.
///
/// It prints to the cent, after a `~` if that rounds it: `2.50`, `~-1.67`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Euros(Ratio<i128>);

impl Euros {
    /// Whether the amount prints without rounding.
    pub fn is_whole_cents(self) -> bool {
        (self.0 * 100).is_integer()
    }

    /// The amount in lowest terms, such as `-5/3` or `2`.
    pub fn exact(self) -> String {
        self.0.to_string()
    }

    /// The nearest floating-point number. Sums of these are not exact.
    pub fn to_f64(self) -> f64 {
        self.0.to_f64().expect("the denominator is not zero")
    }
}

impl std::iter::Sum for Euros {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        Self(amounts.map(|amount| amount.0).sum())
    }
}

impl fmt::Display for Euros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cents = (self.0 * 100).round().to_integer().abs();
        let rounded = if self.is_whole_cents() { "" } else { "~" };
        let sign = if *self.0.numer() < 0 { "-" } else { "" };
        f.pad(&format!("{rounded}{sign}{}.{:02}", cents / 100, cents % 100))
    }
}

/// `C`: how many of each prize every player has won.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Standings(Vec<[u64; 4]>);

impl Standings {
    /// The standings of `players` before any game.
    pub fn new(players: usize) -> Self {
        Self(vec![[0; 4]; players])
    }

    /// The standings with these rows of `C`.
    ///
    /// # Errors
    /// If the four columns differ in their sums, since each game gives each prize once.
    pub fn from_rows(rows: Vec<[u64; 4]>) -> Result<Self> {
        let sums = [0, 1, 2, 3].map(|prize| rows.iter().map(|row| u128::from(row[prize])).sum());
        let sums: [u128; 4] = sums;
        if sums != [sums[0]; 4] || sums[0] > u128::from(u64::MAX / 2) {
            return Err(Error::input(format!(
                "the columns of C sum to {sums:?}, and each must sum to the games played"
            )));
        }
        Ok(Self(rows))
    }

    /// A row for each player: the columns, rows, diagonals and cards won.
    pub fn rows(&self) -> &[[u64; 4]] {
        &self.0
    }

    /// The games played, which is the sum of the card column.
    pub fn games(&self) -> u64 {
        self.0.iter().map(|won| won[Prize::Card as usize]).sum()
    }

    pub(super) fn add(&mut self, winners: [usize; 4]) {
        for (prize, winner) in Prize::ALL.into_iter().zip(winners) {
            self.award(prize, winner);
        }
    }

    pub(super) fn award(&mut self, prize: Prize, player: usize) {
        self.0[player - 1][prize as usize] += 1;
    }
}

/// `atualizar(C,R)`: adds one game's `winners` to the standings.
///
/// # Errors
/// If a winner is not one of the players. The standings then stay as they were.
#[doc(alias = "atualizar")]
pub fn update(standings: &mut Standings, winners: [usize; 4]) -> Result<()> {
    let players = standings.0.len();
    if let Some(stranger) = winners.iter().find(|winner| !(1..=players).contains(winner)) {
        return Err(Error::input(format!("winner {stranger} is not a player from 1 to {players}")));
    }
    standings.add(winners);
    Ok(())
}

/// `ganhos(C)`: `G`, each player's prizes less an equal share of their cost. It sums to zero.
#[doc(alias = "ganhos")]
pub fn gains(standings: &Standings) -> Vec<Euros> {
    let worth = |won: &[u64; 4]| -> i128 {
        Prize::ALL
            .iter()
            .zip(won)
            .map(|(prize, &n)| i128::from(prize.euros()) * i128::from(n))
            .sum()
    };
    let players = standings.0.len() as i128;
    let paid_by_all = worth(&[standings.games(); 4]);
    let gain = |won| Euros(Ratio::new(worth(won) * players - paid_by_all, players));
    standings.0.iter().map(gain).collect()
}
