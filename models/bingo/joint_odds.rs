//! The exact chance that one player takes several prizes, by counting draw orders.
//!
//! The draws at which player 1 finishes the prizes cut the game into *gaps*. Player 1 takes them
//! all if every other card still lacks each prize at its cut. A polynomial with a variable for
//! each gap counts the ways to spread one rival's cells over the gaps like that, its power counts
//! them for all rivals, and factorials count the orders inside each gap.

use super::fraction::Fraction;
use super::rules::{Prize, Size};
use num_bigint::BigInt;
use num_traits::One;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The work grows as `2^cells` and as the fourth power of the numbers. These limits also keep
/// a coefficient, which is below `5^numbers`, inside a `u128`.
const MAX_SIDE: usize = 3;
const MAX_NUMBERS: usize = 54;

/// A set of prizes, with a bit for each.
type Prizes = u8;
/// A term's exponents: how many cells fall in each gap, a byte for each, the last gap lowest.
type Gaps = u64;

/// The odds that tie a game's prizes together, under the uniform shuffle.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JointOdds {
    /// The chance that some player takes all four prizes.
    pub all_four: Fraction,
    /// The variance of one player's gain in one game, in euros squared.
    pub gain_variance: Fraction,
}

/// The exact joint odds, or `None` for cards above 3×3 or a game of more than 54 numbers.
///
/// ```
/// use riffle::models::bingo::{Size, joint_odds};
///
/// assert_eq!(joint_odds(Size::new(2, 2)?).unwrap().all_four.to_string(), "3/7");
/// # Ok::<(), riffle::Error>(())
/// ```
pub fn joint_odds(size: Size) -> Option<JointOdds> {
    if size.side() > MAX_SIDE || size.numbers() > MAX_NUMBERS {
        return None;
    }
    let counter = Counter::new(size);
    let (orders, players) = (&counter.factorials[size.numbers()], size.players());
    // The variance is E[X²] - E[X]² for the euros X that player 1 wins.
    let mut squares = BigInt::ZERO;
    for first in Prize::ALL {
        for second in Prize::ALL.into_iter().filter(|&second| second >= first) {
            let weight = first.euros() * second.euros() * if first == second { 1 } else { 2 };
            squares += counter.orders_winning(1 << first as u8 | 1 << second as u8) * weight;
        }
    }
    let pot: u32 = Prize::ALL.map(Prize::euros).iter().sum();
    Some(JointOdds {
        all_four: Fraction::new(counter.orders_winning(0b1111) * players, orders.clone()),
        gain_variance: Fraction::new(
            squares * players.pow(2) - orders * pot.pow(2),
            orders * players.pow(2),
        ),
    })
}

struct Counter {
    rivals: usize,
    cells: usize,
    /// The prizes that a card has finished, for each set of marked cells.
    finished: Vec<Prizes>,
    factorials: Vec<BigInt>,
}

impl Counter {
    fn new(size: Size) -> Self {
        let side = size.side();
        let finished = |marked: usize| {
            let is_marked = |(row, column)| marked >> (row * side + column) & 1_usize == 1;
            let has = |prize: &Prize| prize.shapes(side).any(|shape| shape.cells().all(is_marked));
            Prize::ALL.into_iter().filter(has).map(|prize| 1 << prize as u8).sum::<Prizes>()
        };
        let mut factorials = vec![BigInt::one()];
        for n in 1..=size.numbers() {
            factorials.push(&factorials[n - 1] * n);
        }
        let cells = side * side;
        let finished = (0..1 << cells).map(finished).collect();
        Self { rivals: size.players() - 1, cells, finished, factorials }
    }

    /// The draw orders in which player 1 takes all of `prizes`.
    fn orders_winning(&self, prizes: Prizes) -> BigInt {
        // Rows and columns mirror each other, so two lists of cuts can share one polynomial.
        let mut by_polynomial: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (cuts, own) in self.own_orders(prizes) {
            by_polynomial.entry((cuts.len() + 1, self.rival(&cuts))).or_default().extend(own);
        }
        let orders = by_polynomial.into_iter().map(|((gaps, rival), own)| {
            let all_rivals = power(&rival, self.rivals).map(|(key, ways)| (key, ways.into()));
            self.interleavings(&all_rivals.collect(), &own, gaps)
        });
        orders.sum()
    }

    /// The orders of player 1's own cells, counted by the prizes finished at each cut and by the
    /// cells in each gap. The cell at a cut is in no gap.
    fn own_orders(&self, prizes: Prizes) -> BTreeMap<Vec<Prizes>, Vec<(Gaps, u64)>> {
        let mut orders = BTreeMap::from([((0_usize, Vec::new(), 0), 1)]);
        for _ in 0..self.cells {
            for ((marked, cuts, gaps), count) in std::mem::take(&mut orders) {
                let unmarked = (0..self.cells).filter(|cell| marked >> cell & 1 == 0);
                for next in unmarked.map(|cell| marked | 1 << cell) {
                    let key = match self.finished[next] & !self.finished[marked] & prizes {
                        0 => (next, cuts.clone(), gaps + 1),
                        won => (next, [&cuts[..], &[won]].concat(), gaps << 8),
                    };
                    *orders.entry(key).or_insert(0) += count;
                }
            }
        }
        let mut by_cuts: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for ((_, cuts, gaps), count) in orders {
            by_cuts.entry(cuts).or_default().push((gaps, count));
        }
        by_cuts
    }

    /// The ways to spread a rival's cells over the gaps so that it is late at every cut.
    fn rival(&self, cuts: &[Prizes]) -> Vec<(Gaps, u128)> {
        let full = self.finished.len() - 1;
        let mut spreads = FxHashMap::from_iter([((0_usize, 0), 1)]);
        for gap in 0..=cuts.len() {
            let allowed = |next: &usize| match cuts.get(gap) {
                Some(prizes) => self.finished[*next] & prizes == 0,
                None => *next == full,
            };
            let ends: Vec<usize> = (0..=full).filter(allowed).collect();
            for ((marked, gaps), ways) in std::mem::take(&mut spreads) {
                for &next in ends.iter().filter(|&next| next & marked == marked) {
                    let gaps: Gaps = gaps << 8 | Gaps::from((next ^ marked).count_ones());
                    *spreads.entry((next, gaps)).or_insert(0) += ways;
                }
            }
        }
        let mut terms: Vec<_> = spreads.into_iter().map(|((_, gaps), ways)| (gaps, ways)).collect();
        terms.sort_unstable();
        terms
    }

    /// Sums out one gap at a time. `a` own cells in a fixed order and `b` cells of rivals can be
    /// drawn in `(a + b)! / a!` orders.
    fn interleavings(
        &self,
        rivals: &FxHashMap<Gaps, BigInt>,
        own: &[(Gaps, u64)],
        gaps: usize,
    ) -> BigInt {
        if gaps == 0 {
            return rivals.values().sum::<BigInt>() * own.iter().map(|own| own.1).sum::<u64>();
        }
        let mut by_last_gap: BTreeMap<usize, Vec<_>> = BTreeMap::new();
        for &(key, count) in own {
            by_last_gap.entry(key as u8 as usize).or_default().push((key >> 8, count));
        }
        let orders = by_last_gap.into_iter().map(|(a, own)| {
            let mut rest = FxHashMap::<Gaps, BigInt>::default();
            for (&key, ways) in rivals {
                *rest.entry(key >> 8).or_default() +=
                    ways * &self.factorials[a + key as u8 as usize];
            }
            self.interleavings(&rest, &own, gaps - 1) / &self.factorials[a]
        });
        orders.sum()
    }
}

fn power(base: &[(Gaps, u128)], exponent: usize) -> impl Iterator<Item = (Gaps, u128)> {
    let mut product = FxHashMap::from_iter([(0, 1)]);
    for _ in 0..exponent {
        for (gaps, ways) in std::mem::take(&mut product) {
            for (more_gaps, more_ways) in base {
                *product.entry(gaps + more_gaps).or_insert(0) += ways * more_ways;
            }
        }
    }
    product.into_iter()
}
