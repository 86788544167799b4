//! Whether a strategy ends on every deal: the premises of the argument, or a deal that refutes it.
//!
//! Suppose that nobody ever claims. With no deadlock and no starvation, everybody moves for ever.
//! If from some move on each player discards the oldest card that is not of its seat's rank, then
//! a card of that rank never leaves the hand, and any other leaves within a hand's worth of moves.
//! The piles keep their order, so each card of rank 1 comes round to Ana and stays: she has a set.

use super::{Deal, Forecast, Patient, Size, Strategy, Variant, forecast};
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::random::nth_seed;
use std::collections::BTreeSet;

const MOST_CASES: u64 = 200_000_000;
/// How often the check asks whether it may go on.
const CASES_BETWEEN_POLLS: u64 = 4096;
/// How many endless deals are compared for the shortest story.
const ENDLESS_DEALS_COMPARED: usize = 8;
/// A strategy without an endless deal among these is not called wrong, nor right.
pub(crate) const DEALS_TRIED: u64 = 100_000;

/// Which ranks the hands have on which a strategy is tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ranks {
    All,
    /// The seat's own, and as many others as a hand has cards. That shows every pattern to a
    /// strategy that only compares ranks with each other and with its seat's.
    Representative,
}

fn hand_length(size: Size, variant: Variant) -> usize {
    size.copies() + usize::from(variant == Variant::Five)
}

impl Ranks {
    fn at(self, seat: usize, size: Size, variant: Variant) -> Vec<u8> {
        let own = seat as u8 + 1;
        let all = 1..=size.ranks() as u8;
        match self {
            Ranks::All => all.collect(),
            Ranks::Representative => {
                let others = all.filter(|&rank| rank != own).take(hand_length(size, variant));
                others.chain([own]).collect()
            }
        }
    }

    pub fn give_too_many_cases(self, size: Size, variant: Variant) -> bool {
        let rounds = u64::from(Patient::GREEDY_MOVES + 1) * size.players() as u64;
        let ranks = self.at(0, size, variant).len() as u64;
        let hands = ranks.checked_pow(hand_length(size, variant) as u32);
        hands.is_none_or(|hands| hands.saturating_mul(rounds) > MOST_CASES)
    }
}

/// Runs the real strategy on every hand of `ranks`, at every seat, with every memory that it can
/// have. Gives the number of cases, or why the argument does not apply.
pub(crate) fn check_premises(
    size: Size,
    variant: Variant,
    strategy: &dyn Strategy,
    ranks: Ranks,
    go_on: impl Fn() -> bool,
) -> Result<u64, Phrase> {
    if ranks.give_too_many_cases(size, variant) {
        return Err(phrase!("this table has too many hands to try them all"));
    }
    let mut cases = 0;
    for seat in 0..size.players() {
        let ranks = ranks.at(seat, size, variant);
        let mut memories = BTreeSet::from([0]);
        let mut settled = BTreeSet::new();
        for moves in 0.. {
            let must_collect = moves >= Patient::GREEDY_MOVES;
            if must_collect {
                memories.retain(|&memory| settled.insert(memory));
            }
            if memories.is_empty() {
                break;
            }
            for memory in std::mem::take(&mut memories) {
                let mut last_memory = None;
                each_hand(&ranks, hand_length(size, variant), |hand| {
                    if cases % CASES_BETWEEN_POLLS == 0 && !go_on() {
                        return Err(phrase!("the check was stopped"));
                    }
                    let mut after = memory;
                    let chosen = strategy.discard(seat, hand, &mut after);
                    if last_memory.replace(after) != Some(after) {
                        memories.insert(after);
                    }
                    cases += 1;
                    let oldest_other = hand.iter().position(|&rank| usize::from(rank) != seat + 1);
                    match chosen < hand.len() && (!must_collect || Some(chosen) == oldest_other) {
                        _ if cases > 2 * MOST_CASES => {
                            Err(phrase!("the strategy has too many memories"))
                        }
                        true => Ok(()),
                        false => Err(phrase!(
                            "at seat {seat}, with the ranks {ranks}, it does not pass on its oldest other card",
                            seat,
                            ranks = format!("{hand:?}")
                        )),
                    }
                })?;
            }
        }
    }
    Ok(cases)
}

/// Every sequence of `ranks` that a player may have to discard from.
fn each_hand(
    ranks: &[u8],
    length: usize,
    mut each: impl FnMut(&[u8]) -> Result<(), Phrase>,
) -> Result<(), Phrase> {
    let mut indices = vec![0; length];
    let mut hand = vec![ranks[0]; length];
    loop {
        // One rank alone is a set, which is claimed, or more copies than the deck has.
        if hand.iter().any(|&rank| rank != hand[0]) {
            each(&hand)?;
        }
        let Some(place) = indices.iter().position(|&index| index + 1 < ranks.len()) else {
            return Ok(());
        };
        for earlier in 0..place {
            indices[earlier] = 0;
            hand[earlier] = ranks[0];
        }
        indices[place] += 1;
        hand[place] = ranks[indices[place]];
    }
}

/// Among the first few endless deals of a fixed series, the one with the shortest story.
pub(crate) fn find_endless_deal(
    size: Size,
    variant: Variant,
    strategy: &dyn Strategy,
    mut go_on: impl FnMut() -> bool,
) -> Option<Deal> {
    let deals = (0..DEALS_TRIED)
        .take_while(|_| go_on())
        .map(|index| Deal::from_seed(size, nth_seed(0, index)));
    let endless = deals.filter_map(|deal| match forecast(&deal, variant, strategy) {
        Forecast::Endless { after, period } => Some((after + period, deal)),
        Forecast::Ends { .. } => None,
    });
    endless.take(ENDLESS_DEALS_COMPARED).min_by_key(|&(length, _)| length).map(|(_, deal)| deal)
}

#[cfg(test)]
mod tests {
    use super::super::Greedy;
    use super::*;

    struct NewestFirst;

    impl Strategy for NewestFirst {
        fn name(&self) -> &str {
            "newest-first"
        }

        fn discard(&self, seat: usize, hand: &[u8], _: &mut u32) -> usize {
            hand.iter().rposition(|&rank| usize::from(rank) != seat + 1).unwrap_or(0)
        }
    }

    #[test]
    fn the_premises_hold_for_patient_alone() {
        for (variant, hands) in [(Variant::Five, 7770), (Variant::Four, 1290)] {
            let check = |strategy, goes_on| {
                check_premises(Size::default(), variant, strategy, Ranks::All, || goes_on)
            };
            assert_eq!(check(&Patient, true), Ok(hands * 17 * 4));
            let obstacle = |strategy, goes_on| check(strategy, goes_on).unwrap_err().to_string();
            assert_eq!(obstacle(&Patient, false), "the check was stopped");
            assert!(obstacle(&Greedy, true).ends_with("does not pass on its oldest other card"));
            assert!(obstacle(&NewestFirst, true).starts_with("at seat 0, with the ranks"));
        }
    }

    #[test]
    fn representative_ranks_serve_a_table_with_too_many_hands() {
        let size = Size::new(16, None, 4, 2).unwrap();
        let check = |strategy, ranks| check_premises(size, Variant::Five, strategy, ranks, || true);
        assert!(check(&Patient, Ranks::All).unwrap_err().to_string().contains("too many hands"));
        assert_eq!(check(&Patient, Ranks::Representative), Ok(7770 * 17 * 16));
        let obstacle = check(&Greedy, Ranks::Representative).unwrap_err().to_string();
        assert!(obstacle.ends_with("does not pass on its oldest other card"));
    }
}
