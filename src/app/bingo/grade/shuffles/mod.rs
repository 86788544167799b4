//! Whether the results of many calls look shuffled, over their whole length.
//!
//! Each test counts how often something happened, and bounds the chance that a uniform shuffle
//! strays as far. All the tests of one series together fail a uniform shuffle with a chance below
//! [`RISK`]. That is so small that it also covers the exercise's `3k` swaps, which are slightly
//! biased: `tests` has the calculation.
//!
//! No test looks at more than all but two of the numbers. So none can see whether an order is odd
//! or even, which is fixed if the two places of each swap always differ.

mod odds;
mod range;
#[cfg(test)]
mod tests;

use odds::Tally;
use range::Range;
use riffle_base::phrase::{Phrase, phrase, plural};
use std::collections::BTreeSet;

const RISK: f64 = 1e-20;
/// Fewer numbers have too few orders to tell anything.
const SHORTEST: usize = 5;
/// With fewer calls, one place alone cannot stray far enough, so it is not worth testing.
const CALLS_FOR_ONE_PLACE: usize = 8;
/// The same for one pair of places.
const CALLS_FOR_ONE_PAIR: usize = 60;

/// The numbers of one result, less the smallest, so a permutation of `0..length`.
pub(super) type Order = Vec<usize>;

/// What is wrong with these `orders` of the numbers from `first` on, if they are not random.
pub(super) fn flaw(orders: &[Order], first: usize) -> Option<Phrase> {
    let length = orders[0].len();
    if length < SHORTEST {
        return None;
    }
    let series = Series { orders, length, first };
    // The plainest findings come first.
    let families: [&dyn Fn() -> Family; 8] = [
        &|| series.repeats(),
        &|| series.stays(),
        &|| series.never_stays(),
        &|| series.regions(),
        // A pattern that changes from call to call evens out over the series.
        &|| Series { orders: &orders[..1], ..series }.regions(),
        &|| series.pairs_of_places(),
        &|| series.pairs_of_numbers(),
        &|| series.echoes(),
    ];
    families.iter().find_map(|family| family().finding(RISK / families.len() as f64))
}

/// `order` as the place of each number.
pub(super) fn inverse(order: &[usize]) -> Order {
    let mut places = vec![0; order.len()];
    for (place, &number) in order.iter().enumerate() {
        places[number] = place;
    }
    places
}

/// Tests of one kind, which share their part of the risk equally.
struct Family {
    calls: usize,
    tests: usize,
    least_likely: Option<(Tally, Phrase)>,
}

impl Family {
    fn add(&mut self, tally: Tally, event: impl FnOnce() -> Phrase) {
        // One for too often, and one for too seldom.
        self.tests += 2;
        if self.least_likely.as_ref().is_none_or(|(least, _)| tally.ln_chance < least.ln_chance) {
            self.least_likely = Some((tally, event()));
        }
    }

    fn finding(self, risk: f64) -> Option<Phrase> {
        let (tally, event) = self.least_likely?;
        (tally.ln_chance < (risk / self.tests as f64).ln()).then(|| {
            phrase!(
                "{event}: {times} in {calls}, where chance gives about {usual}",
                event,
                times = plural!(tally.hits, "{count} time", "{count} times"),
                calls = plural!(self.calls, "{count} call", "{count} calls"),
                usual = Phrase::number(tally.usual.round())
            )
        })
    }
}

#[derive(Clone, Copy)]
struct Series<'a> {
    orders: &'a [Order],
    length: usize,
    first: usize,
}

/// How the two members of a pair compare.
#[derive(Clone, Copy)]
enum Relation {
    Rising,
    Within(usize),
}

impl Series<'_> {
    fn family(&self) -> Family {
        Family { calls: self.orders.len(), tests: 0, least_likely: None }
    }

    fn only(&self, tally: Tally, event: Phrase) -> Family {
        let mut family = self.family();
        family.add(tally, || event);
        family
    }

    /// Each order without its last two places.
    fn heads(&self) -> impl Iterator<Item = &[usize]> {
        self.orders.iter().map(|order| &order[..self.length - 2])
    }

    fn repeats(&self) -> Family {
        let calls = self.orders.len();
        let repeats = calls - self.heads().collect::<BTreeSet<_>>().len();
        let heads: f64 = (3..=self.length).map(|factor| factor as f64).product();
        let most_chance = (calls as f64 / heads).clamp(f64::MIN_POSITIVE, 1.0);
        let tally = Tally::at_most(repeats, calls, most_chance, most_chance / 2.0);
        self.only(tally, phrase!("an earlier order came again"))
    }

    fn stays(&self) -> Family {
        let tally = Tally::matches(self.heads().map(in_place).sum(), self.orders.len());
        self.only(tally, phrase!("a number stayed in its place"))
    }

    fn never_stays(&self) -> Family {
        let all_moved = self.heads().filter(|head| in_place(head) == 0).count();
        let chance = odds::of_no_match(self.length - 2, self.length);
        let tally = Tally::draws(all_moved, self.orders.len(), chance);
        self.only(tally, phrase!("no number stayed in its place"))
    }

    fn echoes(&self) -> Family {
        let same = |(one, next): (&[usize], &[usize])| {
            one.iter().zip(next).filter(|(one, next)| one == next).count()
        };
        let echoes = self.heads().zip(self.heads().skip(1)).map(same).sum();
        let tally = Tally::matches(echoes, self.orders.len() - 1);
        self.only(tally, phrase!("a number came in the same place as in the call before"))
    }

    /// How often each range of numbers lands in each range of places.
    fn regions(&self) -> Family {
        let calls = self.orders.len();
        let mut ranges = Range::parts_of(self.length);
        ranges.retain(|range| range.count * calls >= CALLS_FOR_ONE_PLACE);
        let mut family = self.family();
        for &places in &ranges {
            let mut landed = vec![0; self.length];
            for order in self.orders {
                places.members().for_each(|place| landed[order[place]] += 1);
            }
            for &numbers in &ranges {
                let hits = numbers.members().map(|number| landed[number]).sum();
                let (fewer, more) =
                    (places.count.min(numbers.count), places.count.max(numbers.count));
                let tally = Tally::draws(hits, calls * fewer, more as f64 / self.length as f64);
                family.add(tally, || {
                    phrase!(
                        "{numbers} came in place {places}",
                        numbers = numbers.counted_from(self.first),
                        places = places.counted_from(1)
                    )
                });
            }
        }
        family
    }

    fn pairs_of_places(&self) -> Family {
        self.pairs(self.orders, |[one, other], relation| {
            let [one, other] = [one, other].map(|places| places.counted_from(1));
            match relation {
                Relation::Rising => {
                    phrase!("place {one} had a smaller number than place {other}", one, other)
                }
                Relation::Within(most) => phrase!(
                    "the numbers in places {one} and {other} differed by at most {most}",
                    one,
                    other,
                    most
                ),
            }
        })
    }

    fn pairs_of_numbers(&self) -> Family {
        let places: Vec<Order> = self.orders.iter().map(|order| inverse(order)).collect();
        self.pairs(&places, |[one, other], relation| {
            let [one, other] = [one, other].map(|numbers| numbers.counted_from(self.first));
            match relation {
                Relation::Rising => phrase!("{one} came before {other}", one, other),
                Relation::Within(most) => {
                    phrase!(
                        "the places of {one} and {other} differed by at most {most}",
                        one,
                        other,
                        most
                    )
                }
            }
        })
    }

    /// Finds parts that keep their order, or that stay together wherever they go.
    fn pairs(&self, orders: &[Order], event: impl Fn([Range; 2], Relation) -> Phrase) -> Family {
        let mut pairings: Vec<[Range; 2]> =
            Range::parts_of(self.length).into_iter().flat_map(Range::neighbours).collect();
        if orders.len() >= CALLS_FOR_ONE_PAIR {
            let up_to = |last| (0..last).map(move |first| [Range::one(first), Range::one(last)]);
            pairings.extend((0..self.length).flat_map(up_to));
        }
        let mut family = self.family();
        for pairing @ [ones, others] in pairings {
            let of_order = |order: &Order| -> Vec<(usize, usize)> {
                ones.members().zip(others.members()).map(|(a, b)| (order[a], order[b])).collect()
            };
            let pairs: Vec<(usize, usize)> = orders.iter().flat_map(of_order).collect();
            // No two pairs share a member, so each rises or falls by a coin of its own.
            let rising = pairs.iter().filter(|(one, other)| one < other).count();
            family.add(Tally::draws(rising, pairs.len(), 0.5), || event(pairing, Relation::Rising));

            // Whatever the earlier pairs of a call took, the rest are no closer than in a row.
            let fewest_left = self.length - 2 * (ones.count - 1);
            for most in (0..).map(|power| 1 << power).take_while(|&most| most < fewest_left / 2) {
                let close =
                    pairs.iter().filter(|(one, other)| one.abs_diff(*other) <= most).count();
                let [most_chance, usual] =
                    [fewest_left, self.length].map(|it| odds::of_close_pair(most, it));
                let tally = Tally::at_most(close, pairs.len(), most_chance, usual);
                family.add(tally, || event(pairing, Relation::Within(most)));
            }
        }
        family
    }
}

fn in_place(order: &[usize]) -> usize {
    order.iter().enumerate().filter(|&(place, &number)| place == number).count()
}
