use crate::support::Sandbox;
use crate::{ENDLESS, model, stored};
use riffle::models::quadra::{Deal, Outcome, Size};
use riffle::sync::{Condvar, Mutex};
use riffle::{Model, Simulator, System, Threads};
use serde_json::Value;
use std::time::Duration;

fn matches(document: &Value) -> &[Value] {
    document["matches"].as_array().unwrap()
}

/// `RIFFLE_MATCHES` asks for more than the quick default.
fn how_many(default: u64) -> u64 {
    std::env::var("RIFFLE_MATCHES").map_or(default, |count| count.parse().unwrap())
}

#[test]
fn a_plain_run_is_ten_matches_of_each_variant() {
    let played = Sandbox::new().json(0, "riffle play quadra");
    let variants: Vec<_> =
        matches(&played).iter().map(|it| it["variant"].as_str().unwrap()).collect();
    assert_eq!(variants, [["five"; 10], ["four"; 10]].concat());
    assert!(matches(&played).iter().all(|it| it["moves"][it["winner"].as_str().unwrap()].is_u64()));
}

#[test]
fn a_seed_gives_the_same_bytes_in_every_release() {
    let said = Sandbox::new().expect(0, "riffle play quadra --seed 42 --verbose");
    assert_eq!(said.out, std::fs::read_to_string(stored("play-seed-42.txt")).unwrap());
    assert_eq!(
        Deal::from_seed(Size::default(), 3).to_string(),
        "1O 2E 4E 5P / 3P 5O 5E 6P / 1E 2O 3E 4P / 1P 2P 4C 6C | 6E 6O / 4O 2C / 3O 3C / 5C 1C"
    );
}

#[test]
fn the_seed_of_a_match_plays_it_again() {
    let sandbox = Sandbox::new();
    for played in matches(&sandbox.json(0, "riffle play quadra --seed 7 --matches 3")) {
        let again = format!(
            "riffle play quadra --matches 1 --variant {} --seed {}",
            played["variant"], played["seed"]
        );
        assert_eq!(&matches(&sandbox.json(0, &again))[0], played);
        assert_eq!(
            matches(&sandbox.json(0, &format!("{again} --engine threads")))[0]["deal"],
            played["deal"]
        );
    }
}

#[test]
fn an_endless_deal_is_stopped_on_both_engines() {
    for engine in ["threads", "sim", "threads --record out"] {
        let line = format!(
            "riffle play quadra --strategy greedy --variant five --matches 2 --deal '{ENDLESS}' --engine {engine}"
        );
        for played in matches(&Sandbox::new().json(1, &line)) {
            assert!(
                played["winner"].is_null()
                    && played["problem"].as_str().unwrap().contains("never ends")
            );
        }
    }
}

#[test]
fn an_endless_match_on_real_threads_counts_everybodys_moves() {
    let line = format!("riffle play quadra --strategy greedy --variant five --deal '{ENDLESS}'");
    for played in matches(&Sandbox::new().json(1, &format!("{line} --matches 50"))) {
        let moves = played["moves"].as_object().unwrap().values();
        let moves: Vec<u64> = moves.map(|moves| moves.as_u64().unwrap()).collect();
        // Nobody is more moves ahead of a neighbour than a pile has room, and one being counted.
        assert!((0..4).all(|it| moves[it] > 0 && moves[it].abs_diff(moves[(it + 1) % 4]) <= 3));
    }
}

#[test]
fn an_unwatched_thread_that_is_left_waiting_keeps_its_progress() {
    let model = Model::new("stuck", || {
        let mut system = System::new((Mutex::new(()), Condvar::new()));
        system.thread("Ana", |(lock, never)| {
            (0..3).for_each(|_| riffle::progress());
            drop(never.wait_while(lock.lock(), |()| true));
        });
        system
    });
    let run =
        Threads::new().watched(false).timeout(Duration::from_millis(200)).run(&model).unwrap();
    assert_eq!((run.finished(), run.progress()), (false, &[3][..]));
}

#[test]
#[ignore = "slow"]
fn matches_on_real_threads_end_as_the_explorer_allows() {
    compare_threads_with_the_explorer(3, 150);
}

#[test]
#[ignore = "a long campaign"]
fn many_matches_on_real_threads_end_as_the_explorer_allows() {
    compare_threads_with_the_explorer(20, how_many(1000));
}

fn compare_threads_with_the_explorer(deals: u64, matches: u64) {
    for seed in 0..deals {
        let model = model(&[("seed", &seed.to_string()), ("variant", "both")]);
        let allowed = riffle::verify(&model).outcomes::<Outcome>();
        for _ in 0..matches / deals {
            let run = Threads::new().watched(false).run(&model).unwrap();
            run.assert_finished();
            let outcome = run.outcome::<Outcome>().unwrap();
            assert!(outcome.winner.is_some() && allowed.contains(&outcome), "{outcome:?}");
        }
    }
}

#[test]
fn recorded_matches_replay_to_the_same_end() {
    replay_recorded(100);
}

#[test]
#[ignore = "a long campaign"]
fn a_thousand_recorded_matches_replay_to_the_same_end() {
    replay_recorded(1000);
}

fn replay_recorded(matches: u64) {
    for seed in 0..matches {
        let model = model(&[("seed", &seed.to_string()), ("variant", "both")]);
        let real = Threads::new().run(&model).unwrap();
        real.assert_finished();
        let again = real.trace().unwrap().replay(&model).unwrap();
        assert_eq!(again.outcome::<Outcome>().unwrap(), real.outcome().unwrap());
        assert_eq!(again.progress(), real.progress());
    }
}

#[test]
fn a_hang_on_real_threads_is_explained_and_saved() {
    let sandbox = Sandbox::new();
    let said = sandbox.expect(1, "riffle play quadra --fault no-wake --variant five --matches 20");
    assert!(said.out.contains("waits for a change to pile"), "{}", said.out);
    let replay = said.out.lines().find_map(|line| line.trim().strip_prefix("replay: ")).unwrap();
    assert_eq!(sandbox.json(1, replay)["checks"][0]["property"], "no-deadlock");
}

#[test]
#[ignore = "slow"]
fn a_slow_player_wins_less() {
    let wins = |slow| {
        let played = Sandbox::new().json(
            0,
            &format!("riffle play quadra --seed 1 --variant five --matches 1000 --summary {slow}"),
        );
        played["summary"][0]["wins"]["Beto"].as_u64().unwrap()
    };
    let (even, slow) = (wins(""), wins("--slow Beto=10"));
    assert!((210..290).contains(&even) && slow + 20 < even, "{even} {slow}");
}

#[test]
fn the_simulator_wakes_waiters_spuriously() {
    let model = model(&[("seed", "1")]);
    let trace = |seed| Simulator::new(seed).run(&model).unwrap().trace().unwrap();
    assert!(
        (0..20).any(|seed| trace(seed).events().iter().any(|event| event.op == "spurious-wake"))
    );
}

#[test]
fn the_table_has_a_row_for_each_match_with_its_winning_hand() {
    let sandbox = Sandbox::new();
    let text = sandbox.expect(0, "riffle play quadra --seed 42").out;
    let played = sandbox.json(0, "riffle play quadra --seed 42");
    let rows = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let is_match = |row: &Vec<&str>| row.first().is_some_and(|it| it.parse::<u32>().is_ok());
    let rows: Vec<_> = rows.filter(is_match).collect();
    assert_eq!(rows.len(), 20, "{text}");
    for (row, played) in rows.iter().zip(matches(&played)) {
        assert_eq!(row[1], played["winner"]);
        assert_eq!(row[2..6], ["O", "C", "E", "P"].map(|suit| format!("{}{suit}", &row[2][..1])));
        let moves = ["Ana", "Beto", "Carla", "Daniel"].map(|it| played["moves"][it].to_string());
        assert_eq!(row[7..11], moves);
        assert_eq!(row[11], played["seed"]);
    }
    assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
}

#[test]
fn a_fault_that_does_not_show_comes_with_a_command_that_shows_it() {
    let sandbox = Sandbox::new();
    let play = "riffle play quadra --seed 1 --matches 1";
    let text = sandbox.expect(0, &format!("{play} --fault racy-claim")).out;
    let command = text.lines().last().unwrap().split_once(": ").unwrap().1;
    let found = sandbox.expect(1, &format!("{command} --players 2"));
    assert!(found.out.starts_with("one-winner is violated"), "{found:?}");
    assert!(!sandbox.expect(0, play).out.contains("did not show"));
}

#[test]
fn a_variant_may_be_named_in_portuguese_or_by_its_number() {
    let play = |variant| {
        let line = format!("riffle play quadra --seed 1 --matches 1 --variant {variant}");
        Sandbox::new().json(0, &line)
    };
    for [english, other] in
        [["five", "cinco"], ["five", "5"], ["four", "Quatro"], ["four", "4"], ["both", "ambas"]]
    {
        assert_eq!(play(english), play(other));
    }
}
