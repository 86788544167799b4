//! The exact distribution of the draw at which a prize is won.
//!
//! After `t` draws the marked cells are a uniform `t`-subset of all `N`. Let the coefficient of
//! `x^j` in `A(x)` count the `j`-subsets of one card that complete no shape of the prize. Cards
//! share no cell, so the prize is still open with probability `[x^t] A(x)^players / C(N, t)`.

use super::fraction::Fraction;
use super::rules::{Prize, Size};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Zero};
use riffle_base::text::grouped;
use riffle_base::{Error, Result};
use std::collections::BTreeSet;

/// When one prize is won, under the uniform shuffle.
#[derive(Clone, Debug)]
pub struct DrawOdds {
    /// For each `t` from 0 to `N`, the `t`-subsets of the cells that leave the prize open.
    open: Vec<BigInt>,
    /// For each `t`, all the `t`-subsets.
    subsets: Vec<BigInt>,
}

impl DrawOdds {
    /// The most numbers that exact odds are computed for: 200 players with 5×5 cards.
    pub const MAX_NUMBERS: usize = 5_000;

    /// The largest card that exact odds are computed for is 20×20.
    pub const MAX_SIDE: usize = 20;

    /// The mean of the draw that wins the prize.
    pub fn mean(&self) -> Fraction {
        // The mean is the sum of the chances of being open, and every C(N, t) divides lcm(1..=N).
        let common = (1..self.open.len()).fold(BigInt::one(), |multiple, next| {
            let next = BigInt::from(next);
            let shared = (&multiple % &next).gcd(&next);
            multiple * (next / shared)
        });
        let chances = self.open.iter().zip(&self.subsets);
        Fraction::new(chances.map(|(open, all)| open * (&common / all)).sum(), common)
    }

    /// The chance that the prize is won by the number of draw `k`, counted from 1.
    pub fn chance_at(&self, k: usize) -> Fraction {
        if !(1..self.open.len()).contains(&k) {
            return Fraction::new(BigInt::zero(), BigInt::one());
        }
        // Both chances over k·C(N, k), which equals (N - k + 1)·C(N, k - 1).
        let before = &self.open[k - 1] * (self.open.len() - k);
        Fraction::new(before - &self.open[k] * k, &self.subsets[k] * k)
    }

    /// The draws that can win the prize, from the earliest to the latest.
    pub fn possible_draws(&self) -> std::ops::RangeInclusive<usize> {
        let surely_open = self.open.iter().zip(&self.subsets).take_while(|(open, all)| open == all);
        surely_open.count()..=self.open.iter().take_while(|open| !open.is_zero()).count()
    }
}

/// The exact odds of the draw at which `prize` is won.
///
/// ```
/// use riffle::models::bingo::{Prize, Size, draw_odds};
///
/// assert_eq!(draw_odds(Size::new(5, 3)?, Prize::Card)?.mean().to_string(), "177147/4921");
/// # Ok::<(), riffle::Error>(())
/// ```
///
/// # Errors
/// If the game has more than [`DrawOdds::MAX_NUMBERS`], or cards above [`DrawOdds::MAX_SIDE`].
pub fn draw_odds(size: Size, prize: Prize) -> Result<DrawOdds> {
    check_limit(size.numbers())?;
    let (side, cells) = (size.side(), size.side().pow(2));
    if side > DrawOdds::MAX_SIDE {
        let most = DrawOdds::MAX_SIDE;
        return Err(Error::input(format!("exact odds have a limit of size {most}, not {side}")));
    }
    // Disjoint shapes of one length that cover every cell: each must be short of full.
    let none_full = |length: usize| power(&binomials(length)[..length], size.numbers() / length);
    let mut open = match prize {
        Prize::Column | Prize::Row => none_full(side),
        Prize::Card => none_full(cells),
        Prize::Diagonal => {
            // Inclusion and exclusion: all subsets, less those with either, plus those with both.
            let both: BTreeSet<_> = prize.shapes(side).flat_map(|shape| shape.cells()).collect();
            let mut card = binomials(cells);
            for (fixed, times) in [(side, -2), (both.len(), 1)] {
                for (count, ways) in card[fixed..].iter_mut().zip(binomials(cells - fixed)) {
                    *count += ways * times;
                }
            }
            power(&card, size.players())
        }
    };
    open.resize(size.numbers() + 1, BigInt::zero());
    Ok(DrawOdds { open, subsets: binomials(size.numbers()) })
}

/// The chance that [`Shuffle::Swaps`](super::Shuffle::Swaps) leaves a given one of `k` numbers
/// in its place: `1/k + (1 - 1/k)(1 - 2/k)^(3k)`, where a uniform shuffle has `1/k`.
///
/// # Errors
/// If `k` is zero or above [`DrawOdds::MAX_NUMBERS`].
pub fn swap_stay_chance(k: usize) -> Result<Fraction> {
    check_limit(k)?;
    if k == 0 {
        return Err(Error::input("a shuffle of no numbers leaves none in place"));
    }
    let (swaps, k) = (3 * k as u32, BigInt::from(k));
    let (all, unmixed) = (k.pow(swaps), (&k - 2_u8).pow(swaps));
    Ok(Fraction::new(&all + (&k - 1) * unmixed, all * k))
}

fn check_limit(numbers: usize) -> Result<()> {
    if numbers <= DrawOdds::MAX_NUMBERS {
        return Ok(());
    }
    Err(Error::input(format!(
        "exact odds have a limit of {} numbers (200 players with 5×5 cards), and this game has {}",
        grouped(DrawOdds::MAX_NUMBERS),
        grouped(numbers),
    )))
}

/// `C(n, 0)` to `C(n, n)`.
fn binomials(n: usize) -> Vec<BigInt> {
    let mut row = vec![BigInt::one()];
    for k in 1..=n {
        row.push(&row[k - 1] * (n - k + 1) / k);
    }
    row
}

/// A power of a polynomial whose constant term is 1, by J. C. P. Miller's recurrence:
/// `P = A^n` gives `A P' = n A' P`, and so each coefficient from the ones before it.
fn power(base: &[BigInt], exponent: usize) -> Vec<BigInt> {
    let degree = base.len() - 1;
    let mut result = vec![BigInt::one()];
    for k in 1..=degree * exponent {
        let term = |j: usize| &base[j] * (((exponent + 1) * j) as i64 - k as i64) * &result[k - j];
        result.push((1..=degree.min(k)).map(term).sum::<BigInt>() / k);
    }
    result
}
