//! The chance that a right solution fails, and shuffles of both kinds put to the tests.
//!
//! Say that `n` calls are uniform under the law `U`, and made by `3k` swaps under `P`. For any
//! event, Cauchy and Schwarz give `P(fail)² ≤ U(fail) · (1 + χ²)ⁿ`, where `χ²` is the chi-square
//! distance of one shuffle from uniform. `U(fail)` is at most `RISK`, and `χ²` is bounded below.
//!
//! Neither laying the numbers out on the cards nor composing with another shuffle makes `χ²` larger,
//! so the same bound holds for every series of `criar_cartoes` and `iniciar_jogo`.

use super::super::cases::{Expected, Suite};
use super::super::function::Function;
use super::super::judge::SERIES_IN_A_GAME;
use super::*;
use riffle_base::Random;
use std::collections::BTreeMap;

/// A bound on `χ²` after `3k` swaps, by the method of Diaconis and Shahshahani.
///
/// It is the sum of `d² r^(6k)` over the partitions of `k` but `(k)` itself, where `d` is the
/// partition's dimension and `r = (k + 2c) / k²`, with `c` the sum of column less row over its cells.
/// Among partitions with `j` cells below the first row, the `d²` sum to at most `C(k,j)² j!`, and to
/// at most `k!`; and `c` is largest if the rows are as long as can be. A partition with `c < 0` adds
/// less than its transpose, hence the factor 2.
///
/// If the two places of a swap always differ, each `r` is smaller, apart from the one for odd and
/// even, which no test sees.
fn chi_square_bound(k: usize) -> f64 {
    let ln_factorial = |n: usize| (1..=n).map(|factor| (factor as f64).ln()).sum::<f64>();
    let ln_factorials: Vec<f64> = (0..=k).map(ln_factorial).collect();
    let ln_power = |c: f64| 6.0 * k as f64 * ((k as f64 + 2.0 * c) / (k * k) as f64).abs().ln();
    let below_first_row = |j: usize| {
        let ln_choose = ln_factorials[k] - ln_factorials[j] - ln_factorials[k - j];
        let ln_dimensions = (2.0 * ln_choose + ln_factorials[j]).min(ln_factorials[k]);
        let c: f64 = (0..k).map(|cell| (cell % (k - j)) as f64 - (cell / (k - j)) as f64).sum();
        (ln_dimensions + ln_power(c.max(0.0))).exp()
    };
    let one_column = ln_power(-((k * (k - 1) / 2) as f64)).exp();
    2.0 * (1..k).map(below_first_row).sum::<f64>() + one_column
}

/// The length and the calls of each series that `function` is tested by.
fn series_of(function: Function) -> Vec<(usize, usize)> {
    let mut series = Vec::new();
    for case in Suite::of(function).cases {
        let (length, how_many) = match case.expected {
            Expected::Exactly(_) => continue,
            Expected::Shuffled { count, .. } => (count, 1),
            Expected::Cards(size) => (size.numbers(), 1),
            Expected::Game(size) => (size.numbers(), SERIES_IN_A_GAME),
        };
        series.extend(vec![(length, case.calls); how_many]);
    }
    series.retain(|&(length, _)| length >= SHORTEST);
    series
}

#[test]
#[ignore = "slow"]
fn a_right_solution_fails_by_chance_less_than_once_in_a_million() {
    let series: Vec<_> = Function::ALL.into_iter().flat_map(series_of).collect();
    let risk = |&(length, calls): &(usize, usize)| {
        (RISK * (1.0 + chi_square_bound(length)).powi(calls as i32)).sqrt()
    };
    let total: f64 = series.iter().map(risk).sum();
    println!("{} series; at most {total:.1e} with 3k swaps", series.len());
    assert!(!series.is_empty() && total < 1e-6, "{total}");
}

#[test]
fn the_bound_is_above_the_exact_distance() {
    for k in 3..=6 {
        let mut law = BTreeMap::from([((0..k).collect::<Order>(), 1.0)]);
        for _ in 0..3 * k {
            let mut next = BTreeMap::new();
            for (order, chance) in law {
                for swap in 0..k * k {
                    let mut order = order.clone();
                    order.swap(swap / k, swap % k);
                    *next.entry(order).or_insert(0.0) += chance / (k * k) as f64;
                }
            }
            law = next;
        }
        let orders = (1..=k).product::<usize>() as f64;
        let exact = law.values().map(|chance| orders * chance * chance).sum::<f64>() - 1.0;
        let bound = chi_square_bound(k);
        assert!(exact <= bound && bound < 10.0 * exact, "{k}: {exact} and {bound}");
    }
}

#[test]
fn the_chances_agree_with_counting() {
    // 64 of the 120 orders of five move each of the first three, and 7 of 10 pairs are within 2.
    assert!((odds::of_no_match(3, 5) - 64.0 / 120.0).abs() < 1e-12);
    assert!((odds::of_close_pair(2, 5) - 0.7).abs() < 1e-12);
    assert!((Tally::draws(10, 10, 0.5).ln_chance.exp() - 1.0 / 1024.0).abs() < 1e-12);
}

type Shuffler = fn(&mut [usize], &mut Random);

fn below(bound: usize, random: &mut Random) -> usize {
    random.below(bound as u32) as usize
}

fn swap(order: &mut [usize], times: usize, random: &mut Random) {
    for _ in 0..times {
        order.swap(below(order.len(), random), below(order.len(), random));
    }
}

fn flaw_of(shuffle: Shuffler) -> Option<Phrase> {
    let mut random = Random::new(1);
    series_of(Function::Extracao).into_iter().find_map(|(length, calls)| {
        let order = |_| {
            let mut order: Order = (0..length).collect();
            shuffle(&mut order, &mut random);
            order
        };
        flaw(&(0..calls).map(order).collect::<Vec<_>>(), 1)
    })
}

#[test]
#[ignore = "slow"]
fn right_shuffles_pass() {
    let shuffles: [Shuffler; 3] = [
        |order, random| random.shuffle(order),
        |order, random| swap(order, 3 * order.len(), random),
        |order, random| {
            let length = order.len();
            for _ in 0..3 * length {
                let one = below(length, random);
                order.swap(one, (one + 1 + below(length - 1, random)) % length);
            }
        },
    ];
    for shuffle in shuffles {
        assert_eq!(flaw_of(shuffle), None);
    }
}

/// Most are right at the smallest size, so that the larger ones must find them.
#[test]
fn shuffles_that_leave_part_of_the_order_fixed_fail() {
    let shuffles: [(&str, Shuffler); 10] = [
        ("only the first 1000", |order, random| {
            let end = order.len().min(1000);
            random.shuffle(&mut order[..end]);
        }),
        ("all but the last, past 100", |order, random| {
            let end = order.len() - usize::from(order.len() > 100);
            random.shuffle(&mut order[..end]);
        }),
        ("1000 swaps whatever the length", |order, random| swap(order, 1000, random)),
        ("k swaps", |order, random| swap(order, order.len(), random)),
        ("blocks of ten, in random order", |order, random| {
            let mut blocks: Vec<Order> = order.chunks(10).map(<[_]>::to_vec).collect();
            blocks.iter_mut().for_each(|block| random.shuffle(block));
            random.shuffle(&mut blocks);
            order.copy_from_slice(&blocks.concat());
        }),
        ("odd before even, or even before odd", |order, random| {
            random.shuffle(order);
            let side = below(2, random);
            if order.len() > 10 {
                order.sort_by_key(|number| (number + side) % 2);
            }
        }),
        ("sorted by keys that often tie", |order, random| {
            order.sort_by_cached_key(|_| below(100, random));
        }),
        ("two numbers in order", |order, random| {
            random.shuffle(order);
            if order.len() > 30 {
                order[20..22].sort_unstable();
            }
        }),
        ("a circle that is only turned", |order, random| {
            Random::new(0).shuffle(order);
            order.rotate_left(below(order.len(), random));
        }),
        ("nothing left in its place", |order, random| {
            (1..order.len()).rev().for_each(|place| order.swap(place, below(place, random)));
        }),
    ];
    for (mistake, shuffle) in shuffles {
        assert!(flaw_of(shuffle).is_some(), "{mistake}");
    }
}
