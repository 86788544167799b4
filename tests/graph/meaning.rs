//! The graphs say what the model does.

use crate::{Desk, graph, list, words};
use serde_json::Value;
use std::collections::BTreeSet;

fn index(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

fn path(graph: &Value) -> Vec<&Value> {
    let edges: Vec<_> =
        list(graph, "path").iter().map(|edge| &graph["edges"][index(edge)]).collect();
    let mut at = &Value::from(0);
    for edge in &edges {
        assert_eq!(&edge["from"], at, "the path is broken");
        at = &edge["to"];
    }
    edges
}

fn lines(value: &Value) -> String {
    serde_json::from_value::<Vec<String>>(value.clone()).unwrap().join("\n")
}

fn last_state(graph: &Value) -> &Value {
    &graph["nodes"][index(&path(graph).last().unwrap()["to"])]
}

fn texts(graph: &Value) -> BTreeSet<&str> {
    list(graph, "edges").iter().map(|edge| edge["text"].as_str().unwrap()).collect()
}

/// The hand and pile sizes of hand of five, worked out from the rules alone.
fn sizes_by_the_rules(players: usize, turned: bool) -> BTreeSet<Vec<String>> {
    let (mut seen, mut open) = (BTreeSet::new(), vec![vec![(4, 2); players]]);
    while let Some(table) = open.pop() {
        for seat in (0..players).filter(|_| !seen.contains(&table)) {
            let (mut next, right) = (table.clone(), (seat + players - 1) % players);
            let (change, pile) = if table[seat].0 == 4 { (1, right) } else { (-1, seat) };
            next[seat].0 += change;
            next[pile].1 -= change;
            open.extend((0..=2).contains(&next[pile].1).then_some(next));
        }
        seen.insert(table);
    }
    let label = |table: Vec<(i32, i32)>| {
        let turns =
            (0..if turned { players } else { 1 }).map(|at| [&table[at..], &table[..at]].concat());
        let (hands, piles): (String, String) = turns
            .max()
            .unwrap()
            .iter()
            .map(|(hand, pile)| (format!(" {hand}"), format!(" {pile}")))
            .unzip();
        vec![format!("hands{hands}"), format!("piles{piles}")]
    };
    seen.into_iter().map(label).collect()
}

#[test]
fn the_folded_table_has_exactly_the_sizes_that_the_rules_allow() {
    for players in 2..=4 {
        let folded = graph(&format!("quadra --players {players} --fold"));
        let labels = list(&folded, "nodes")
            .iter()
            .map(|node| serde_json::from_value(node["label"].clone()).unwrap());
        let sizes: BTreeSet<Vec<String>> =
            labels.filter(|label: &Vec<String>| label.len() == 2).collect();
        assert_eq!(sizes, sizes_by_the_rules(players, players == 4));
        assert_eq!(folded["cut"], false);
    }
}

#[test]
fn a_seeded_run_is_the_match_that_play_shows() {
    let desk = Desk::new();
    let played = desk.riffle("play quadra --variant five --seed 42 --matches 1 --record . --json");
    let played: Value = serde_json::from_slice(&played.stdout).unwrap();
    let played = &played["matches"][0];
    let run = graph("quadra --seed 42 --run");
    for (name, moves) in played["moves"].as_object().unwrap() {
        let discards = format!("{name} discards");
        let count = path(&run)
            .iter()
            .filter(|it| it["text"].as_str().unwrap().starts_with(&discards))
            .count();
        assert_eq!(count, index(moves), "{name}");
    }
    assert!(
        texts(&run).contains(&*format!("{} claims and wins", played["winner"].as_str().unwrap()))
    );
    assert_eq!(last_state(&run)["kind"], "win");
    let recorded = desk.draw(&format!("--trace {}", played["trace"].as_str().unwrap()), "run.json");
    assert_eq!(serde_json::from_str::<Value>(&recorded).unwrap(), run);
}

#[test]
fn a_run_shows_who_else_could_have_moved() {
    let run = graph("quadra --seed 42 --run");
    let first = list(&run, "edges").iter().filter(|edge| edge["from"] == 0);
    let first: Vec<_> =
        first.map(|edge| [&edge["text"], &edge["role"]].map(|it| it.as_str().unwrap())).collect();
    // The piles of this deal start with 2E, 3C, 2C and 3O.
    let expected = [
        ["Ana takes 3O", "run"],
        ["Beto takes 2E", "not-taken"],
        ["Carla takes 3C", "not-taken"],
        ["Daniel takes 2C", "not-taken"],
    ];
    assert_eq!(first, expected);
    let bare = graph("quadra --seed 42 --run --no-branches");
    assert_eq!(list(&bare, "edges").len(), path(&run).len());
}

#[test]
fn a_deadlock_ends_its_counterexample_and_stands_out_in_every_graph() {
    for what in ["--counterexample", "", "--fold"] {
        let drawn = graph(&format!("quadra --players 2 --fault hold-both {what}"));
        assert!(list(&drawn, "nodes").iter().any(|node| node["kind"] == "deadlock"), "{what}");
        assert!(what == "--fold" || last_state(&drawn)["kind"] == "deadlock");
    }
    assert!(
        list(&graph("quadra --players 2"), "nodes")
            .iter()
            .all(|node| node["kind"] == "plain" || node["kind"] == "win")
    );
}

#[test]
fn a_model_with_no_words_of_its_own_shows_who_holds_each_lock() {
    let drawn = graph("philosophers --count 3 --fault same-order");
    let held: Vec<_> = (0..3).map(|seat| format!("philosopher {seat} holds fork {seat}")).collect();
    assert_eq!(last_state(&drawn)["label"], serde_json::json!(held));
}

#[test]
fn a_bare_choice_is_told_with_what_it_leads_to() {
    let whole = graph("quadra --players 2");
    for text in [
        "Ana chooses (next: takes a card)",
        "Ana chooses (next: claims and wins)",
        "Beto discards a card",
    ] {
        assert!(texts(&whole).contains(text), "{text}: {:?}", texts(&whole));
    }
}

#[test]
fn a_cycle_closes_and_is_marked() {
    for what in ["--counterexample", ""] {
        let drawn = graph(&format!("quadra --players 2 --fault spin --only no-starvation {what}"));
        let cycle = &path(&drawn)[index(&drawn["cycle_start"])..];
        assert_eq!(cycle[0]["from"], cycle[cycle.len() - 1]["to"]);
        for edge in cycle {
            assert_eq!(edge["role"], "cycle");
            assert_eq!(drawn["nodes"][index(&edge["from"])]["kind"], "starving");
        }
    }
}

#[test]
fn a_timeline_shows_moves_and_what_is_waited_for() {
    let svg = Desk::new()
        .draw("quadra --players 2 --fault hold-both --counterexample --timeline", "t.svg");
    let lanes = words(&svg);
    let lanes = lanes.split("could move").nth(1).unwrap();
    for expected in [
        "reaches for pile 0",
        "pile 0, held by Beto",
        "pile 1, held by Ana",
        "no-deadlock is violated",
    ] {
        assert!(lanes.contains(expected), "{expected}: {lanes}");
    }
}

#[test]
fn the_whole_graph_marks_starvation_and_says_who_starves() {
    let drawn = graph("quadra --players 2 --fault spin");
    for edge in &path(&drawn)[index(&drawn["cycle_start"])..] {
        let state = &drawn["nodes"][index(&edge["from"])];
        assert_eq!(state["kind"], "starving");
        assert!(lines(&state["details"]).contains(" starve"), "{state}");
    }
    assert!(texts(&drawn).contains("Ana locks pile 0, and has to try again"));
}

#[test]
fn every_player_of_a_counterexample_can_move_or_is_said_to_wait() {
    let drawn = graph("quadra --fault spin --counterexample");
    for step in path(&drawn) {
        let details = lines(&drawn["nodes"][index(&step["from"])]["details"]);
        for name in list(&drawn, "actors") {
            let is_own = |edge: &Value| edge["from"] == step["from"] && edge["actor"] == *name;
            let waits = details.contains(&format!("{} waits for", name.as_str().unwrap()));
            assert!(waits || list(&drawn, "edges").iter().any(is_own), "{name} in {details}");
        }
    }
}

#[test]
fn each_state_of_a_bingo_run_shows_what_its_move_did() {
    for seed in [7, 8, 9] {
        let run = graph(&format!("bingo --seed {seed} --run"));
        let mut claims = 0;
        for step in path(&run) {
            let text = step["text"].as_str().unwrap();
            let actor = step["actor"].as_str().unwrap();
            let state = lines(&run["nodes"][index(&step["to"])]["label"]);
            assert!(!text.contains("waits"), "{text}");
            if let Some((_, number)) = text.split_once(" marks ") {
                assert!(state.contains(&format!("[{number}]")), "{text}: {state}");
            }
            if let Some((_, number)) = text.split_once(" calls ") {
                assert!(state.contains(&format!("({number})")), "{text}: {state}");
            }
            for prize in ["column", "row", "diagonal", "card"] {
                if text.contains(&format!("claims the {prize} prize")) {
                    let is_award = |line: &str| line.starts_with(prize) && line.ends_with(actor);
                    assert!(state.lines().any(is_award), "{text}: {state}");
                    claims += 1;
                }
            }
        }
        assert_eq!(claims, 4);
    }
}

#[test]
fn a_model_with_its_own_words_shows_its_locks_and_no_raw_data() {
    let deadlock = graph("quadra --players 2 --fault hold-both --counterexample");
    let label = lines(&last_state(&deadlock)["label"]);
    assert!(
        label.ends_with("Ana holds the lock on pile 1\nBeto holds the lock on pile 0"),
        "{label}"
    );
    for what in ["", "--no-reduce", "--fold", "--seed 1 --run --no-reduce"] {
        let drawn = graph(&format!("quadra --players 2 {what}"));
        let raw = texts(&drawn).into_iter().find(|text| text.contains('{'));
        assert_eq!(raw, None, "{what}");
    }
}

#[test]
#[ignore = "slow"]
fn every_picture_of_an_endless_deal_says_so() {
    let deal = "1O,2O,4O,6O/1C,3O,5O,5C/1E,4C,5E,6C/1P,2C,3C,4E|4P,3E/5P,6E/3P,2E/2P,6P";
    let says_so = |flags: &str| {
        let svg =
            Desk::new().draw(&format!("quadra --variant five --deal {deal} {flags}"), "g.svg");
        words(&svg).contains("This deal never ends")
    };
    for picture in ["--fold", "--run", "--timeline"] {
        assert!(says_so(&format!("--strategy greedy {picture}")), "{picture}");
    }
    assert!(!says_so("--strategy patient --run"));
}

#[test]
#[ignore = "slow"]
fn a_search_that_a_violation_stops_draws_that_violation() {
    let drawn = graph("quadra --fault hold-both --max-nodes 50");
    let last = &drawn["edges"][list(&drawn, "path").last().unwrap().as_u64().unwrap() as usize];
    assert_eq!(drawn["nodes"][last["to"].as_u64().unwrap() as usize]["kind"], "deadlock");
}

#[test]
fn the_move_into_a_folded_win_names_every_player() {
    let drawn = graph("quadra --fold");
    let win = list(&drawn, "nodes").iter().find(|node| node["kind"] == "win").unwrap();
    let into_win = list(&drawn, "edges").iter().find(|edge| edge["to"] == win["id"]).unwrap();
    assert_eq!(into_win["text"], "Ana, Beto, Carla or Daniel stops");
}
