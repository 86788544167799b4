//! Whether the results of many calls look shuffled.
//!
//! These tests find gross faults only, such as an order that never changes or a place that a
//! number never reaches. The exercise's own shuffle is slightly biased, and must pass. With
//! [`calls_needed`], it or a uniform one fails a test less than once in a billion runs.

use riffle_base::phrase::{Phrase, phrase, plural};
use std::collections::BTreeSet;

/// The length that is tested most. It has 120 orders, of which a shuffle by swaps reaches half or
/// more. Less proves nothing: an even count of true swaps leaves two numbers as they were.
const TELLING_LENGTH: usize = 5;
/// One of five numbers misses a place in all these calls with a chance of `(4/5)^120`, or 2e-12.
const CALLS_FOR_COVERAGE: usize = 120;
const CALLS_FOR_VARIETY: usize = 40;
const FEWEST_ORDERS: usize = 12;
/// A shuffle leaves one number in its place on average, however many there are.
const MOST_LEFT_IN_PLACE: usize = 4;

/// The numbers of one result, less the smallest, so a permutation of `0..length`.
pub(super) type Order = Vec<usize>;

/// The results that these tests need, of `length` numbers each.
pub(super) fn calls_needed(length: usize) -> usize {
    if length == TELLING_LENGTH { CALLS_FOR_COVERAGE } else { CALLS_FOR_VARIETY }
}

/// What is wrong if the `orders` hardly differ.
pub(super) fn lack_of_variety(orders: &[Order]) -> Option<Phrase> {
    let different = orders.iter().collect::<BTreeSet<_>>().len();
    let is_poor = orders[0].len() >= TELLING_LENGTH && different < FEWEST_ORDERS;
    is_poor.then(|| {
        plural!(
            different,
            "the same order in all {calls} calls",
            "only {count} different orders in {calls} calls",
            calls = orders.len()
        )
    })
}

/// What is wrong if the `orders` of the numbers from `first` on are not all about as likely.
pub(super) fn bias(orders: &[Order], first: usize) -> Option<Phrase> {
    lack_of_variety(orders).or_else(|| unreached_place(orders, first)).or_else(|| sluggish(orders))
}

fn unreached_place(orders: &[Order], first: usize) -> Option<Phrase> {
    let length = orders[0].len();
    if length != TELLING_LENGTH {
        return None;
    }
    (0..length).find_map(|place| {
        let absent = (0..length).find(|&offset| orders.iter().all(|it| it[place] != offset))?;
        Some(phrase!(
            "in {calls} calls, {number} never came in place {place}",
            calls = orders.len(),
            number = first + absent,
            place = place + 1
        ))
    })
}

fn sluggish(orders: &[Order]) -> Option<Phrase> {
    let in_place = |order: &Order| (0..order.len()).filter(|&at| order[at] == at).count();
    let mean = orders.iter().map(in_place).sum::<usize>() / orders.len();
    (mean > MOST_LEFT_IN_PLACE).then(|| {
        phrase!(
            "on average, {mean} of the {length} numbers stayed in their place",
            mean,
            length = orders[0].len()
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::models::bingo::{Shuffle, shuffled};
    use riffle_base::Random;

    #[test]
    fn both_of_riffles_shuffles_pass() {
        let mut random = Random::new(1);
        for shuffle in [Shuffle::Uniform, Shuffle::Swaps] {
            for count in [2, 3, 5, 8, 20].repeat(20) {
                let mut order = || shuffled(0, count, shuffle, &mut random).unwrap();
                let orders: Vec<Order> = (0..calls_needed(count))
                    .map(|_| order().into_iter().map(|number| number as usize).collect())
                    .collect();
                assert_eq!(bias(&orders, 0), None, "{shuffle:?}, {count}");
            }
        }
    }
}
