use crate::support::Sandbox;
use crate::{ENDLESS, model, stored};
use riffle::models::quadra::{Deal, Outcome, Size};
use riffle::{Simulator, Threads};
use serde_json::Value;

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
    let said = Sandbox::new().expect(0, "riffle play quadra --seed 42");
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
fn matches_on_real_threads_end_as_the_explorer_allows() {
    let (deals, matches) = (20, how_many(1000));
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
fn a_thousand_recorded_matches_replay_to_the_same_end() {
    for seed in 0..1000 {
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
