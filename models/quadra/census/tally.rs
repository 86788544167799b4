//! Adding up. The sum of tallies does not depend on their order, and nor do its examples.

use super::too_large;
use crate::models::quadra::{Deal, Size};
use riffle_base::Result;
use riffle_base::text::grouped;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::{AddAssign, Mul};

/// Up to here every reader of JSON holds a count exactly.
const MAX_ORDERS: u64 = 1 << 53;
const EXAMPLES: usize = 3;

/// A number of classes of deal, with their weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Count {
    /// The classes: a multiset of ranks for each hand, and a sequence for each pile.
    pub deals: u64,
    /// The orders of the deck's ranks that give those classes. All orders are equally likely.
    pub orders: u64,
}

impl Count {
    pub(super) const ONE: Count = Count { deals: 1, orders: 1 };
}

impl AddAssign for Count {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.deals += other.deals;
        self.orders += other.orders;
    }
}

impl Mul for Count {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self { deals: self.deals * other.deals, orders: self.orders * other.orders }
    }
}

impl Sum for Count {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        let mut sum = Self::default();
        counts.for_each(|count| sum += count);
        sum
    }
}

/// The orders of a multiset that has so many copies of each item, if at most [`MAX_ORDERS`].
pub(super) fn arrangements(copies: impl Iterator<Item = usize>) -> Option<u64> {
    let mut placed = copies.flat_map(|copies| 1..=copies as u64).zip(1..);
    placed.try_fold(1_u64, |orders, (copy, place)| {
        Some(orders.checked_mul(place)? / copy).filter(|&orders| orders <= MAX_ORDERS)
    })
}

/// The orders of the whole deck's ranks.
pub(super) fn deck_orders(size: Size) -> Result<u64> {
    arrangements(std::iter::repeat_n(size.copies(), size.ranks())).ok_or_else(|| {
        too_large(format!("the ranks of this deck have over {} orders", grouped(MAX_ORDERS)))
    })
}

/// The first few in alphabetical order of the deals that the pieces have named.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Examples {
    pub endless: Vec<String>,
    pub longest: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Tally {
    pub lengths: BTreeMap<u64, Count>,
    pub endless: Count,
    pub examples: Examples,
}

impl Tally {
    pub fn longest(&self) -> Option<u64> {
        self.lengths.keys().next_back().copied()
    }

    pub fn add(&mut self, other: &Tally) {
        let keep_first = |own: &mut Vec<String>, theirs| {
            own.extend_from_slice(theirs);
            own.sort_unstable();
            own.truncate(EXAMPLES);
        };
        if other.longest() > self.longest() {
            self.examples.longest.clear();
        }
        if other.longest() >= self.longest() {
            keep_first(&mut self.examples.longest, &other.examples.longest);
        }
        keep_first(&mut self.examples.endless, &other.examples.endless);
        self.endless += other.endless;
        for (&length, &count) in &other.lengths {
            *self.lengths.entry(length).or_default() += count;
        }
    }
}

/// The tally of one piece while it is played. An example is the cells of a deal.
#[derive(Default)]
pub(super) struct Findings {
    lengths: Vec<Count>,
    endless: Count,
    first_longest: Option<Vec<u32>>,
    first_endless: Option<Vec<u32>>,
}

impl Findings {
    /// Counts deals of this `length`, where `None` is endless.
    pub fn record(&mut self, length: Option<usize>, count: Count, example: impl Fn() -> Vec<u32>) {
        let Some(length) = length else {
            self.first_endless.get_or_insert_with(example);
            return self.endless += count;
        };
        if length >= self.lengths.len() {
            self.lengths.resize(length + 1, Count::default());
            self.first_longest = Some(example());
        }
        self.lengths[length] += count;
    }

    pub fn into_tally(self, deal: impl Fn(&[u32]) -> Deal) -> Tally {
        let spell = |cells: Option<Vec<u32>>| cells.iter().map(|it| deal(it).to_string()).collect();
        let (endless, longest) = (spell(self.first_endless), spell(self.first_longest));
        Tally {
            lengths: (0..).zip(self.lengths).filter(|(_, count)| count.deals > 0).collect(),
            endless: self.endless,
            examples: Examples { endless, longest },
        }
    }
}
