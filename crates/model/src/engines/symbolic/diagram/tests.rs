//! Diagrams against plain sets of states, on random relations.

use super::*;
use riffle_base::Random;
use riffle_base::limits::stopped;
use std::collections::BTreeSet;

const DOMAINS: [usize; 5] = [3, 4, 2, 4, 3];
const CASES: u64 = 150;

type Plain = BTreeSet<Vec<u32>>;
/// The level, the value before and the value after, from the top down.
type Change = Vec<(Level, u32, u32)>;

fn random_states(random: &mut Random, count: usize) -> Plain {
    (0..count).map(|_| DOMAINS.map(|size| random.below(size as u32)).to_vec()).collect()
}

fn random_change(random: &mut Random) -> Change {
    let levels: BTreeSet<Level> = (0..3).map(|_| random.below(5) as Level).collect();
    let mut value = |level: Level| random.below(DOMAINS[level] as u32);
    levels.into_iter().map(|level| (level, value(level), value(level))).collect()
}

fn events_of(changes: &[Change], relations: &mut Relations) -> Events {
    let mut encoded = Vec::new();
    for change in changes {
        encoded.extend(change.iter().rev().fold(None, |then, &(level, from, to)| {
            Some(relations.any_of(level, vec![Rewrite { from, to, then }]))
        }));
    }
    relations.events(encoded)
}

fn successors(states: &Plain, changes: &[Change]) -> Vec<Vec<u32>> {
    let mut targets = Vec::new();
    for state in states {
        for change in changes.iter().filter(|it| it.iter().all(|&(at, from, _)| state[at] == from))
        {
            let mut target = state.clone();
            change.iter().for_each(|&(level, _, to)| target[level] = to);
            targets.push(target);
        }
    }
    targets
}

fn plain_closure(start: &Plain, changes: &[Change], allows: impl Fn(&Vec<u32>) -> bool) -> Plain {
    let mut reached: Plain = start.iter().filter(|&state| allows(state)).cloned().collect();
    loop {
        let before = reached.len();
        reached.extend(successors(&reached, changes).into_iter().filter(&allows));
        if reached.len() == before {
            return reached;
        }
    }
}

fn set_of<'a>(forest: &mut Forest, states: impl IntoIterator<Item = &'a Vec<u32>>) -> Set {
    let mut set = forest.empty();
    for state in states {
        let one = forest.singleton(state).unwrap();
        set = forest.union(&set, &one).unwrap();
    }
    set
}

fn assert_is(forest: &Forest, set: &Set, states: &Plain) {
    assert_eq!(forest.count(set), states.len().into());
    assert!(states.iter().all(|state| forest.contains(set, state)));
}

/// With `collects`, dead nodes are freed at nearly every chance, in the middle of saturation too.
fn agree_with_plain_sets(collects: bool) {
    for seed in 0..CASES {
        let mut random = Random::new(seed);
        let mut forest = Forest::new(&DOMAINS, &|_| Ok(()));
        let mut tags = Random::new(CASES + seed);
        for _ in 0..seed % 30 {
            let level = tags.below(5) as Level;
            forest.tag(level, tags.below(DOMAINS[level] as u32), tags.below(70) as usize);
        }
        let mut relations = Relations::default();
        let changes: Vec<Change> = (0..24).map(|_| random_change(&mut random)).collect();
        let events = events_of(&changes, &mut relations);
        let start = random_states(&mut random, 3);
        let allowed = random_states(&mut random, 400);
        let start_set = set_of(&mut forest, &start);
        let allowed_set = set_of(&mut forest, &allowed);
        if collects {
            forest.collect_at_branches = 0;
            forest.growth_between_collections = 1;
        }

        let reached = plain_closure(&start, &changes, |_| true);
        let reached_set = forest.closure(&start_set, &events, None).unwrap();
        assert_is(&forest, &reached_set, &reached);
        let kept = forest.closure(&start_set, &events, Some(&allowed_set)).unwrap();
        assert_is(&forest, &kept, &plain_closure(&start, &changes, |it| allowed.contains(it)));

        let targets = successors(&reached, &changes);
        let firings = forest.count_firings(&reached_set, &events).unwrap();
        assert_eq!(firings, Some(targets.len() as u64));
        let image = forest.image(&reached_set, &events, Some(&allowed_set)).unwrap();
        assert_is(&forest, &image, &(&Plain::from_iter(targets) & &allowed));

        let undo = |change: &Change| change.iter().map(|&(at, from, to)| (at, to, from)).collect();
        let undone: Vec<Change> = changes.iter().map(undo).collect();
        let behind = forest.closure(&start_set, &relations.reversed(&events), None).unwrap();
        assert_is(&forest, &behind, &plain_closure(&start, &undone, |_| true));

        let common = forest.intersection(&reached_set, &allowed_set).unwrap();
        assert_is(&forest, &common, &(&reached & &allowed));
        let rest = forest.difference(&reached_set, &allowed_set).unwrap();
        assert_is(&forest, &rest, &(&reached - &allowed));
        assert!(forest.union(&rest, &common).unwrap() == reached_set);

        let mut pairs = BTreeSet::new();
        let collect = |_, pair: Pair<u32>| assert!(pairs.insert((pair.upper, pair.lower)));
        forest.for_each_pair(&reached_set, &[Pair { upper: 1, lower: 3 }], collect).unwrap();
        assert_eq!(pairs, reached.iter().map(|state| (state[1], state[3])).collect());
    }
}

#[test]
fn diagrams_agree_with_plain_sets() {
    agree_with_plain_sets(false);
}

#[test]
#[ignore = "slow"]
fn freeing_dead_nodes_changes_no_result() {
    agree_with_plain_sets(true);
}

#[test]
fn the_nodes_of_a_dropped_set_are_freed() {
    let mut forest = Forest::new(&DOMAINS, &|_| Ok(()));
    let kept = forest.singleton(&[0; DOMAINS.len()]).unwrap();
    drop(set_of(&mut forest, &random_states(&mut Random::new(1), 100)));
    assert!(forest.nodes.len() > 100);
    forest.collect();
    assert_eq!(forest.nodes.len(), DOMAINS.len());
    assert_eq!(forest.first(&kept), [0; DOMAINS.len()]);
}

#[test]
fn after_a_halt_no_operation_gives_a_result() {
    let mut forest = Forest::new(&DOMAINS, &|_| Err(stopped("no time")));
    let one = forest.singleton(&[0; DOMAINS.len()]).unwrap();
    let other = forest.singleton(&[1; DOMAINS.len()]).unwrap();
    forest.unreported_work = WORK_BETWEEN_REPORTS;
    for _ in 0..2 {
        assert_eq!(forest.union(&one, &other).err(), Some(stopped("no time")));
    }
}
