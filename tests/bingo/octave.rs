//! Against real GNU Octave.

use crate::command::{json_in, run_in};
use crate::game_of;
use riffle::models::bingo::read_game;
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

/// What `script` prints.
pub fn octave(folder: &Path, script: &str) -> String {
    let mut command = Command::new("octave-cli");
    command.current_dir(folder).args(["--norc", "--no-history", "--eval", script]);
    let output = command.output().expect("this test needs GNU Octave: install its octave-cli");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs Octave"]
fn octave_loads_an_export() {
    let folder = tempfile::tempdir().unwrap();
    for (games, side) in [(1, 3), (4, 2), (2, 1)] {
        let command = format!("play bingo --players 3 --size {side} --games {games} --seed 9");
        let played = json_in(folder.path(), &format!("{command} --export all.txt"));
        let script = r#"load all.txt
            for e = 1:rows(R), printf("%d ", M(:,:,e)', E(e,:), R(e,:)); end
            printf("%.17g ", C', G, size(M, 1), size(M, 2), size(C), size(G))"#;
        let printed = octave(folder.path(), script);
        let games = played["games"].as_array().unwrap().iter();
        let games: Vec<_> =
            games.map(|game| [&game["cards"], &game["draw"], &game["result"]]).collect();
        let expected =
            json!([games, played["standings"], played["gains"], side, 3 * side, 3, 4, 3, 1]);
        let printed: Vec<f64> =
            printed.split_whitespace().map(|word| word.parse().unwrap()).collect();
        assert_eq!(printed, flattened(&expected));
    }
}

fn flattened(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(flattened).collect(),
        number => vec![number.as_f64().unwrap()],
    }
}

#[test]
#[ignore = "needs Octave"]
fn every_text_that_octave_writes_is_read_and_every_binary_refused() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let played = json_in(folder, "play bingo --players 9 --games 1 --seed 2 --export game.txt");
    let script = include_str!("cases/save_every_way.m");
    octave(folder, script);
    let expected = game_of(&played["games"][0]);
    let files = |kind: &str| {
        let names = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
        let names = names.map(|name| name.into_string().unwrap());
        names.filter(|name| name.starts_with(kind)).collect::<Vec<_>>()
    };
    assert_eq!([files("M-").len(), files("both-").len(), files("binary").len()], [11, 14, 5]);
    for cards in files("M-") {
        let draw = cards.replacen('M', "E", 1);
        assert_eq!(read_game(folder.join(cards), folder.join(draw)).unwrap(), expected);
    }
    for both in files("both-") {
        assert_eq!(read_game(folder.join(&both), folder.join(&both)).unwrap(), expected);
    }
    let range = read_game(folder.join("game.txt"), folder.join("range")).unwrap();
    assert_eq!(range.draw(), (1..=81).rev().collect::<Vec<_>>());
    for binary in files("binary") {
        let (code, _, error) =
            run_in(folder, &format!("play bingo --cards {binary} --draw {binary}"));
        assert!(code == 2 && error.contains("save -text game.txt M E"), "{error}");
    }
}
