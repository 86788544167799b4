//! The caller and the players, on every engine, against the plain functions.

use crate::{any_table, game_of, json_case, seeded, size};
use proptest::prelude::*;
use riffle::models::bingo::{self, Game, Outcome, Shuffle, Standings};
use riffle::{Explorer, Flags, Model, Run, Simulator, Threads, Verdict};

fn model(flags: Flags) -> Model {
    bingo::recipe().model(&flags).unwrap()
}

fn outcome(run: Run) -> Outcome {
    run.assert_finished();
    run.outcome::<Option<Outcome>>().unwrap().unwrap()
}

/// Player 1 completes a column, and player 2 completes one with the very next number.
const CLOSE_RACE: &str = "M = [1 2 5 6; 3 4 7 8]; E = [1 5 3 7 2 6 4 8]";

#[test]
#[ignore = "slow"]
fn the_search_of_any_draw_reaches_exactly_the_results_that_games_have() {
    let findings = riffle::verify(&model(Flags::new()));
    findings.assert_holds();
    let mut explored: Vec<_> =
        findings.outcomes::<Option<[usize; 4]>>().into_iter().flatten().collect();
    let play = |seed| bingo::play(&Game::from_seed(size(2, 2), Shuffle::Uniform, seed)).winners();
    let played: std::collections::BTreeSet<_> = (0..5_000).map(play).collect();
    explored.sort_unstable();
    assert_eq!(explored, Vec::from_iter(played));
}

#[test]
fn no_schedule_changes_the_prizes() {
    let expected = bingo::play(&CLOSE_RACE.parse().unwrap());
    for reduces in [true, false] {
        let explorer = Explorer::new().reduce(reduces);
        let findings = explorer.run(&model(Flags::new().with("game", CLOSE_RACE))).unwrap();
        findings.assert_holds();
        assert_eq!(findings.outcomes::<Option<Outcome>>(), [Some(expected)]);
    }
}

#[test]
fn each_property_fails_under_a_planted_fault() {
    for (fault, property) in [
        ("hasty-caller", "first-finisher"),
        ("double-prize", "each-prize-once"),
        ("double-prize", "gains-sum-to-zero"),
    ] {
        let model = model(Flags::new().with("game", CLOSE_RACE).with("fault", fault));
        let findings = Explorer::new().only(property).run(&model).unwrap();
        assert_eq!(findings.verdict(), Verdict::Violated, "{fault}, {property}");
        let replayed = findings.counterexample().unwrap().replay(&model).unwrap();
        assert_eq!(replayed.violates(), Some(property));
    }
}

#[test]
fn the_reference_games_end_the_same_on_real_threads() {
    for case in json_case("games.json").as_array().unwrap() {
        let game = game_of(case);
        let run = Threads::new().run(&model(Flags::new().with("game", &game))).unwrap();
        assert_eq!(outcome(run), bingo::play(&game));
    }
}

#[test]
fn flags_that_make_no_game_are_refused() {
    for (flags, cause) in [
        (Flags::new().with("players", 21), "limit of 20 players"),
        (Flags::new().with("size", 0), "--size"),
        (Flags::new().with("shuffle", "riffle"), "choose uniform or swaps"),
        (Flags::new().with("game", "M = [1 2; 3 3]"), "3 appears twice"),
        (Flags::new().with("game", CLOSE_RACE).with("players", 3), "do not fit"),
    ] {
        let error = bingo::recipe().model(&flags).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_model_the_plain_functions_and_the_fast_path_agree(
        (size, shuffle, seed) in any_table(),
        schedule: u64,
    ) {
        let flags = Flags::new().with("players", size.players()).with("size", size.side());
        let model = model(flags.with("shuffle", shuffle.name()).with("seed", seed));
        let simulated = outcome(Simulator::new(schedule).run(&model).unwrap());
        prop_assert_eq!(simulated, bingo::play(&Game::from_seed(size, shuffle, seed)));
        let mut standings = Standings::new(size.players());
        bingo::update(&mut standings, simulated.winners()).unwrap();
        prop_assert_eq!(standings, bingo::tournament(size, 1, shuffle, seed).unwrap().0);
    }
}
