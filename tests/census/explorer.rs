//! One schedule for each deal against every schedule of the real protocol.

use crate::command::Folder;
use crate::exact::{Lengths, classes, length, lengths, size};
use riffle::models::quadra::*;
use riffle::{Explorer, Shard, Verdict};
use std::sync::Arc;

/// The fewest moves with which anybody wins on any schedule, or `None` if nobody ever does.
fn explored_length(deal: &Deal, variant: Variant, strategy: &Arc<dyn Strategy>) -> Option<u64> {
    let findings = Explorer::new().jobs(1).run(&model(deal, variant, strategy.clone())).unwrap();
    let outcomes = findings.outcomes::<Outcome>();
    let length = outcomes.iter().filter_map(|it| Some(u64::from(it.moves[it.winner?]))).min();
    let ends = if length.is_some() { Verdict::Holds } else { Verdict::Violated };
    assert_eq!(findings.check("ends").unwrap().verdict, ends, "{deal}");
    length
}

fn strategies() -> [Arc<dyn Strategy>; 2] {
    [Arc::new(Greedy), Arc::new(Patient)]
}

fn assert_same_census(size: Size) {
    let classes = classes(size);
    for strategy in strategies() {
        for variant in Variant::BOTH {
            let mut explored = Lengths::new();
            for (deal, orders) in &classes {
                let count = explored.entry(explored_length(deal, variant, &strategy)).or_default();
                *count = (count.0 + 1, count.1 + orders);
            }
            let plan = CensusPlan::new(size, variant, &*strategy).unwrap();
            assert_eq!(lengths(&plan.count(Shard::WHOLE)), explored);
        }
    }
}

#[test]
#[ignore = "slow"]
fn the_explorer_gives_the_same_census_of_six_cards() {
    assert_same_census(size(2, 2, 1));
}

#[test]
#[ignore = "slow"]
fn the_explorer_confirms_examples_and_seeded_deals_of_three_players() {
    let size = size(3, 3, 2);
    for strategy in strategies() {
        for variant in Variant::BOTH {
            let explored = |deal: &Deal| explored_length(deal, variant, &strategy);
            let census = CensusPlan::new(size, variant, &*strategy).unwrap().count(Shard::WHOLE);
            assert!(census.endless_examples().iter().all(|deal| explored(deal).is_none()));
            assert_eq!(explored(&census.longest_examples()[0]), census.longest());
            for deal in (0..3).map(|seed| Deal::from_seed(size, seed)) {
                assert_eq!(explored(&deal), length(&deal, variant, &*strategy), "{deal}");
            }
        }
    }
}

#[test]
fn the_commands_that_a_census_prints_do_what_it_says() {
    let folder = Folder::new();
    let text = folder.text("census quadra --variant four --strategy greedy --players 2");
    for (label, code, says) in [("a longest deal:", 0, "12"), ("an endless deal:", 1, "ends")] {
        let line = text.lines().find_map(|line| line.strip_prefix(label)).unwrap();
        let (words, deal) = line.trim_end_matches('\'').split_once('\'').unwrap();
        let output = folder.run_words(words.split_whitespace().skip(1).chain([deal]));
        assert_eq!(output.status.code(), Some(code), "{line}");
        assert!(String::from_utf8_lossy(&output.stdout).contains(says), "{line}");
    }
}
