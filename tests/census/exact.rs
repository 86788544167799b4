//! The fast census against playing each class by itself.

use riffle::models::quadra::*;
use riffle::{ErrorKind, Shard};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A strategy of a user's own.
pub struct Own<F>(pub &'static str, pub F);

impl<F: Fn(usize, &[u8], &mut u32) -> usize + Send + Sync> Strategy for Own<F> {
    fn name(&self) -> &str {
        self.0
    }

    fn discard(&self, seat: usize, hand: &[u8], memory: &mut u32) -> usize {
        self.1(seat, hand, memory)
    }
}

/// Greedy for `moves`, and then different at every seat and mindful of the order in the hand.
fn seat_blind_for(moves: u32) -> impl Strategy {
    Own("late", move |seat, hand: &[u8], made: &mut u32| {
        if *made == moves {
            return seat % hand.len();
        }
        *made += 1;
        Greedy.discard(seat, hand, &mut 0)
    })
}

/// Every class of deal, with the number of orders of the deck that give it.
pub fn classes(size: Size) -> Vec<(Deal, u64)> {
    fn deal(size: Size, ranks: &mut Vec<usize>, text: &str, found: &mut Vec<(Deal, u64)>) {
        let (dealt, in_hands) = (ranks.len(), size.players() * size.copies());
        if dealt == size.ranks() * size.copies() {
            let factorial = |items: &[usize]| (1..=items.len() as u64).product::<u64>();
            let orders = |hand: &[usize]| {
                factorial(hand) / hand.chunk_by(usize::eq).map(factorial).product::<u64>()
            };
            let orders = ranks[..in_hands].chunks(size.copies()).map(orders).product();
            return found.push((text.parse().unwrap(), orders));
        }
        let (gap, lowest) = match dealt {
            0 => ("", 1),
            _ if dealt == in_hands => ("|", 1),
            _ if dealt < in_hands && dealt % size.copies() == 0 => ("/", 1),
            _ if dealt < in_hands => (" ", ranks[dealt - 1]),
            _ if (dealt - in_hands) % size.pile() == 0 => ("/", 1),
            _ => (" ", 1),
        };
        for rank in lowest..=size.ranks() {
            let suit = ranks.iter().filter(|&&other| other == rank).count();
            if suit < size.copies() {
                ranks.push(rank);
                deal(size, ranks, &format!("{text}{gap}{rank}{}", &"OCEP"[suit..=suit]), found);
                ranks.pop();
            }
        }
    }
    let mut found = Vec::new();
    deal(size, &mut Vec::new(), "", &mut found);
    found
}

pub fn size(players: usize, copies: usize, pile: usize) -> Size {
    Size::new(players, None, copies, pile).unwrap()
}

/// Classes and orders by length, where `None` is endless.
pub type Lengths = BTreeMap<Option<u64>, (u64, u64)>;

pub fn lengths(census: &Census) -> Lengths {
    let ending = census.lengths().map(|(length, count)| (Some(length), count));
    let all = ending.chain([(None, census.endless())]).filter(|(_, count)| count.deals > 0);
    all.map(|(length, count)| (length, (count.deals, count.orders))).collect()
}

pub fn length(deal: &Deal, variant: Variant, strategy: &dyn Strategy) -> Option<u64> {
    match forecast(deal, variant, strategy) {
        Forecast::Ends { length } => Some(length),
        Forecast::Endless { .. } => None,
    }
}

fn assert_exact(classes: &[(Deal, u64)], variant: Variant, strategy: &dyn Strategy) {
    let size = classes[0].0.size();
    let mut expected = Lengths::new();
    for (deal, orders) in classes {
        let count = expected.entry(length(deal, variant, strategy)).or_default();
        *count = (count.0 + 1, count.1 + orders);
    }
    let plan = CensusPlan::new(size, variant, strategy).unwrap();
    let census = plan.count(Shard::WHOLE);
    assert_eq!(lengths(&census), expected, "{size:?}, {variant}, {}", strategy.name());
    assert_eq!(plan.portable().count(Shard::WHOLE), census);

    let (endless, longest) = (census.endless_examples(), census.longest_examples());
    assert_eq!(endless.is_empty(), !expected.contains_key(&None));
    assert!(endless.iter().all(|deal| length(deal, variant, strategy).is_none()));
    assert!(!longest.is_empty());
    assert!(longest.iter().all(|deal| length(deal, variant, strategy) == census.longest()));
}

#[test]
#[ignore = "slow"]
fn every_kind_of_strategy_is_counted_as_one_deal_at_a_time_would() {
    let by_seat = Own("by-seat", |seat, hand: &[u8], _: &mut u32| seat % hand.len());
    let lowest = Own("lowest", |_, hand: &[u8], _: &mut u32| {
        (0..hand.len()).min_by_key(|&index| hand[index]).unwrap()
    });
    let remembers = Own("remembers", |_, hand: &[u8], last: &mut u32| {
        let chosen = hand.iter().position(|&rank| u32::from(rank) == *last).unwrap_or(1);
        *last = hand[chosen].into();
        chosen
    });
    let (nine, seventy) = (seat_blind_for(9), seat_blind_for(70));
    let strategies: [&dyn Strategy; 7] =
        [&Greedy, &Patient, &by_seat, &lowest, &remembers, &nine, &seventy];
    for size in [size(2, 4, 2), size(2, 2, 1), size(2, 2, 2), size(3, 3, 1)] {
        let classes = classes(size);
        for variant in Variant::BOTH {
            strategies.iter().for_each(|&strategy| assert_exact(&classes, variant, strategy));
        }
    }
}

#[test]
#[ignore = "slow"]
fn long_piles_and_single_copies_are_counted_exactly() {
    for size in [size(2, 3, 3), size(3, 1, 1)] {
        let classes = classes(size);
        assert_exact(&classes, Variant::Five, &seat_blind_for(10));
        assert_exact(&classes, Variant::Four, &Patient);
    }
}

/// Only from four seats can a deal be its own half turn and not its own quarter turn.
#[test]
#[ignore = "slow: plays every class of four seats"]
fn four_seats_are_counted_exactly() {
    assert_exact(&classes(size(4, 2, 1)), Variant::Four, &seat_blind_for(8));
}

#[test]
fn a_deal_that_takes_thousands_of_moves_is_not_called_endless() {
    let dawdler = Own("dawdler", |seat, hand: &[u8], moves: &mut u32| {
        if *moves == 3000 {
            return Patient.discard(seat, hand, moves);
        }
        *moves += 1;
        hand.len() - 1
    });
    let census =
        CensusPlan::new(size(2, 2, 1), Variant::Five, &dawdler).unwrap().count(Shard::WHOLE);
    assert_eq!(census.endless().deals, 0);
    assert!(census.longest() > Some(3000));
}

#[test]
#[ignore = "slow"]
fn vector_and_portable_code_agree_on_the_real_table() {
    let shard = Shard::new(1, 4000).unwrap();
    for variant in Variant::BOTH {
        let plan = CensusPlan::new(Size::default(), variant, &Greedy).unwrap();
        let census = plan.count(shard);
        assert!(census.endless().deals > 0);
        assert_eq!(plan.portable().count(shard), census);
    }
}

#[test]
#[ignore = "slow"]
fn a_strategy_that_cannot_be_tabulated_is_refused_by_name() {
    let refusal = |strategy: &dyn Strategy| {
        let error = CensusPlan::new(size(2, 2, 1), Variant::Five, strategy).err().unwrap();
        assert!(error.to_string().contains(strategy.name()));
        (error.kind(), error.to_string())
    };
    let (kind, message) = refusal(&Own("wide", |_, hand: &[u8], _: &mut u32| hand.len()));
    assert!(kind == ErrorKind::Misuse && message.contains("index 3"), "{message}");

    let calls = AtomicUsize::new(0);
    let fickle = |_, _: &[u8], _: &mut u32| calls.fetch_add(1, Ordering::Relaxed) % 2;
    let (kind, message) = refusal(&Own("fickle", fickle));
    assert!(kind == ErrorKind::Misuse && message.contains("not deterministic"), "{message}");

    let (kind, message) = refusal(&Own("counter", |_, hand: &[u8], moves: &mut u32| {
        *moves += 1;
        hand.len() - 1
    }));
    assert!(kind == ErrorKind::Input && message.contains("1,048,576 states"), "{message}");
}

#[test]
fn shards_of_two_strategies_with_one_name_do_not_merge() {
    let shard = |number, moves| {
        let plan = CensusPlan::new(size(2, 4, 2), Variant::Five, &seat_blind_for(moves)).unwrap();
        (format!("part {number}"), plan.count(Shard::new(number, 2).unwrap()))
    };
    assert!(Census::merge(&[shard(1, 9), shard(2, 9)]).is_ok());
    let error = Census::merge(&[shard(1, 9), shard(2, 10)]).unwrap_err();
    assert!(error.to_string().contains("mismatched shards: fingerprint"), "{error}");
}
