//! `play bingo` and `census bingo`, through the real binary.

use crate::{case, game_of, json_case};
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

/// The exit code, standard output and standard error of `riffle` run in `folder`.
pub fn run_in(folder: &Path, arguments: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_riffle"));
    let output = command.current_dir(folder).args(arguments.split(' ')).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

pub fn text_in(folder: &Path, arguments: &str) -> String {
    let (code, output, errors) = run_in(folder, arguments);
    assert_eq!(code, 0, "{arguments}: {errors}");
    output
}

pub fn json_in(folder: &Path, arguments: &str) -> Value {
    serde_json::from_str(&text_in(folder, &format!("{arguments} --json"))).unwrap()
}

fn json(arguments: &str) -> Value {
    json_in(&case("saved"), arguments)
}

#[test]
fn show_prints_each_number_then_the_winners_standings_and_gains() {
    let shown = text_in(&case(""), "play bingo --players 3 --size 2 --games 1 --seed 1 --show");
    assert_eq!(shown, std::fs::read_to_string(case("show.txt")).unwrap());
}

#[test]
fn the_seed_that_is_shown_plays_the_games_again() {
    let first = json("play bingo");
    assert_eq!(first["games"].as_array().unwrap().len(), 6);
    assert_eq!(json(&format!("play bingo --seed {}", first["seed"].as_str().unwrap())), first);
    let fourth = &first["games"][3];
    let alone = json(&format!("play bingo --games 1 --seed {}", fourth["seed"].as_str().unwrap()));
    assert_eq!(&alone["games"][0], fourth);
    assert_ne!(json("play bingo")["seed"], first["seed"]);
}

#[test]
fn a_summary_is_the_same_document_without_its_games() {
    let command = "play bingo --players 7 --games 200 --seed 5 --shuffle swaps";
    let mut whole = json(command);
    whole.as_object_mut().unwrap().remove("games").unwrap();
    assert_eq!(json(&format!("{command} --summary")), whole);
}

#[test]
fn files_play_their_one_game() {
    let played = json("play bingo --cards text-both.txt --draw text-both.txt");
    let expected = json_case("saved/expected.json");
    assert_eq!(game_of(&played["games"][0]), game_of(&expected));
    assert_eq!(played["games"][0]["result"], expected["result"]);
    assert_eq!(played["games"][0]["decided_at"], expected["decided_at"]);
    assert_eq!(played["gains"], json!([0.0, -1.0, 1.0, 0.0, 0.0]));
}

#[test]
fn a_given_game_needs_one_file_and_shows_no_seed() {
    let played = json("play bingo --cards text-both.txt");
    assert_eq!(played, json("play bingo --cards text-both.txt --draw text-both.txt"));
    assert_eq!([&played["seed"], &played["games"][0]["seed"]], [&Value::Null; 2]);
    assert!(!text_in(&case("saved"), "play bingo --cards text-both.txt").contains("seed"));
}

#[test]
fn a_saved_result_is_compared_prize_by_prize() {
    let folder = tempfile::tempdir().unwrap();
    let warnings = |result: &str| {
        let game = format!("M = [6 7 5 4; 3 2 8 1]; E = [1 7 2 4 6 5 8 3];\n{result}");
        std::fs::write(folder.path().join("game.m"), game).unwrap();
        let (code, _, warnings) = run_in(folder.path(), "play bingo --cards game.m");
        assert_eq!(code, 0, "{warnings}");
        warnings
    };
    assert_eq!(warnings("R = [1 1 1 2]"), "");
    assert_eq!(warnings("R = jogo(M, E, 1)"), "");
    assert_eq!(
        warnings("R = [2; 1; 1; 0]"),
        "warning: R gives the column prize to player 2, but player 1 wins it, at draw 3\n\
         warning: R gives the card prize to player 0, but player 2 wins it, at draw 7\n"
    );
    assert!(warnings("R = [1 1 2]").contains("R has 3 numbers"));
    assert!(warnings("2 1 1 2").contains("column prize to player 2"));
    assert!(run_in(&case("odd"), "play bingo --cards wrong-R.txt").2.contains("R gives the"));
}

#[test]
fn cards_draw_and_result_may_follow_each_other_without_names() {
    let (code, output, warnings) =
        run_in(&case("odd"), "play bingo --cards ascii-M-E-R.txt --json");
    assert_eq!((code, warnings.as_str()), (0, ""));
    assert!(output.contains(r#""result":[5,4,5,5]"#), "{output}");
}

#[test]
fn cards_in_one_row_are_played_with_a_warning() {
    let command = "play bingo --cards one-row-M.txt --draw one-row-E.txt";
    let (code, _, warning) = run_in(&case("odd"), command);
    assert!(code == 0 && warning.contains("45 players with 1×1 cards"), "{warning}");
    assert_eq!(run_in(&case("odd"), &format!("{command} --size 1")).2, "");
}

#[test]
fn the_text_is_translated_and_the_json_is_not() {
    let command = "play bingo --players 3 --size 2 --games 1 --seed 1";
    for (language, card) in [("pt", "cartão"), ("pt-BR", "cartela")] {
        let text = text_in(&case(""), &format!("{command} --show --lang {language}"));
        assert!(text.contains(&format!("{card}: jogador")) && text.contains("~-1,67"), "{text}");
        for english in ["player", "draw", "game", "seed", "exactly"] {
            assert!(!text.contains(english), "{text}");
        }
        assert_eq!(json(&format!("{command} --lang {language}")), json(command));
    }
}

#[test]
fn an_export_of_one_game_reads_back_and_never_replaces_its_input() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let first = json_in(folder, "play bingo --games 1 --export one.txt");
    let again = json_in(folder, "play bingo --cards one.txt --draw one.txt");
    assert_eq!(game_of(&again["games"][0]), game_of(&first["games"][0]));
    let (code, _, error) =
        run_in(folder, "play bingo --cards one.txt --draw one.txt --export ./one.txt");
    assert!(code == 2 && error.contains("would overwrite"), "{error}");
    text_in(folder, "play bingo --export six.txt");
    let (code, _, error) = run_in(folder, "play bingo --cards six.txt --draw six.txt");
    assert!(code == 2 && error.contains("M holds several games"), "{error}");
}

#[test]
fn bad_usage_exits_2_and_names_its_cause() {
    for (arguments, cause) in [
        ("play bingo --players 0", "at least 1 player"),
        ("play bingo --size 0", "at least 1"),
        ("play bingo --games 0", "--games"),
        ("play bingo --players 400001 --size 5", "limit of 10,000,000 numbers"),
        ("play bingo --games 1000000 --export big.txt", "222,222 games"),
        ("play bingo --players 1000 --show", "limit of 2,500 numbers"),
        ("play bingo --show --json", "--json"),
        ("play bingo --players 21 --record traces", "limit of 20 players"),
        ("play bingo --cards csv-M.csv", "draw (E); name the file that has it with --draw"),
        ("play bingo --draw csv-E.csv", "--cards"),
        (
            "play bingo --cards ../odd/saved-after-play.txt",
            "10 zeros, so it looks saved after play",
        ),
        ("play bingo --cards csv-M.csv --draw none.csv", "cannot read none.csv"),
        ("play bingo --cards csv-M.csv --draw csv-E.csv --players 4", "--players 4 does not fit"),
        ("play bingo --cards csv-E.csv --draw csv-M.csv", "csv-M.csv: line 1: the draw must be"),
        ("census bingo --players 2 --size 21", "limit of size 20"),
        ("census bingo --players 201 --size 5", "limit of 5,000 numbers"),
    ] {
        let (code, output, error) = run_in(&case("saved"), arguments);
        assert!(code == 2 && output.is_empty() && error.contains(cause), "{arguments}: {error}");
    }
}

#[test]
fn the_census_gives_fractions_and_decimals() {
    let census = json("census bingo --players 2 --size 2");
    assert_eq!(census["mean_draw"]["card"], 6.4);
    assert_eq!(census["mean_draw_exact"]["row"], "128/35");
    assert_eq!(census["all_four"]["exact"], "3/7");
    assert_eq!(
        census["distribution"]["card"][3],
        json!({"draw": 7, "chance": 4.0 / 7.0, "exact": "4/7"})
    );
    let text = text_in(&case(""), "census bingo --players 2 --size 2 --fractions");
    assert!(text.contains("3.657143  128/35") && text.contains("7  0.5714285714  4/7"), "{text}");
}

#[test]
fn a_recorded_game_replays_as_it_was_played() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::copy(case("saved/text-both.txt"), folder.join("game.txt")).unwrap();
    for flags in ["--games 1 --players 3 --shuffle swaps", "--cards game.txt --draw game.txt"] {
        let mut played = json_in(folder, &format!("play bingo --seed 8 {flags} --record traces"));
        let trace = played["games"][0]["trace"].as_str().unwrap();
        assert_eq!(json_in(folder, &format!("replay {trace}")), played);
        let unrecorded = format!("play bingo --seed 8 {flags}");
        assert!(
            text_in(folder, &format!("replay {trace}")).ends_with(&text_in(folder, &unrecorded))
        );
        played["games"][0].as_object_mut().unwrap().remove("trace");
        assert_eq!(json_in(folder, &unrecorded), played);
    }
}

#[test]
fn a_seed_gives_the_same_simulated_run_for_ever() {
    let folder = tempfile::tempdir().unwrap();
    let played =
        json_in(folder.path(), "play bingo --players 2 --size 2 --games 1 --seed 1 --record .");
    let [fresh, stored] =
        [folder.path().join(played["games"][0]["trace"].as_str().unwrap()), case("trace.json")]
            .map(|path| {
                let trace = riffle::Trace::load(path).unwrap();
                // Source lines may move. Who did what, and when, may not.
                let events = trace.events().iter().cloned();
                events.map(|it| (it.process, it.op, it.says, it.nanos)).collect::<Vec<_>>()
            });
    assert_eq!(fresh, stored);
    assert_eq!(json_in(&case(""), "replay trace.json")["games"][0]["result"], json!([1, 1, 2, 2]));
}

#[test]
fn verify_passes_the_game_and_catches_a_hasty_caller() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(json_in(folder.path(), "verify bingo --players 3 --size 1")["verdict"], "holds");
    let (code, story, _) =
        run_in(folder.path(), "verify bingo --fault hasty-caller --trace race.json");
    assert!(code == 1 && story.contains("first-finisher is violated"), "{story}");
    assert_eq!(run_in(folder.path(), "replay race.json").0, 1);
}

#[test]
fn a_planted_fault_spoils_a_game_and_leaves_its_trace() {
    let folder = tempfile::tempdir().unwrap();
    let (code, _, errors) = run_in(folder.path(), "play bingo --seed 1 --fault double-prize");
    assert_eq!(code, 1, "{errors}");
    assert_eq!(run_in(folder.path(), errors.trim().rsplit("riffle ").next().unwrap()).0, 1);
    let (code, _, errors) = run_in(folder.path(), "play bingo --fault typo");
    assert!(code == 2 && errors.contains("typo") && errors.contains("hasty-caller"), "{errors}");
}

#[test]
fn json_keeps_its_keys_in_order() {
    for (arguments, keys) in [
        (
            "play bingo --games 1",
            "games seed cards draw result decided_at seed players size shuffle standings gains gains_exact",
        ),
        ("replay trace.json", "seed players size shuffle standings gains gains_exact games trace"),
        (
            "census bingo --players 2",
            "players size mean_draw column row diagonal card all_four distribution",
        ),
    ] {
        let text = text_in(&case(""), &format!("{arguments} --json"));
        let mut rest = text.as_str();
        for key in keys.split(' ') {
            let found = rest.split_once(&format!("\"{key}\":"));
            rest = found.unwrap_or_else(|| panic!("{arguments}: {key} is out of place")).1;
        }
    }
}
