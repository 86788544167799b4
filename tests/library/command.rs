//! A few lines of `main` give a user's model the whole command line: `examples/bank.rs`.

use crate::assert_says;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

static BANK: LazyLock<PathBuf> = LazyLock::new(|| build("bank"));

/// Cargo tells a test where its binaries are, but not its examples.
fn build(example: &str) -> PathBuf {
    let output = Command::new(env!("CARGO"))
        .args(["build", "--offline", "--example", example, "--message-format", "json"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let mut built = messages.map(Result::unwrap).filter(|it| it["target"]["name"] == example);
    built.find_map(|it| it["executable"].as_str().map(PathBuf::from)).unwrap()
}

#[track_caller]
fn bank(folder: &Path, words: &str, exit_code: i32) -> String {
    run(&BANK, folder, words, exit_code)
}

/// Runs an example in `folder`, and gives all that it printed.
#[track_caller]
fn run(example: &Path, folder: &Path, words: &str, exit_code: i32) -> String {
    let output = Command::new(example).args(words.split(' ')).current_dir(folder).output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(exit_code), "{said}");
    said
}

#[test]
fn a_users_model_is_listed_and_verified() {
    let folder = tempfile::tempdir().unwrap();
    let bank = |words, exit_code| bank(folder.path(), words, exit_code);
    assert_says(bank("models", 0), &["bank", "--accounts 2", "payer-first"]);
    assert_says(bank("verify bank --accounts 3", 0), &["all-even", "verdict: holds\n"]);
    assert_says(bank("verify bank --engine loom", 0), &["verdict: holds-within-bound"]);
    assert_says(bank("hunt bank --seed 1 --runs 50", 0), &["50"]);
    assert_says(bank("verify bank --accounts 9", 2), &["from 2 to 8"]);
    assert_says(bank("verify quadra", 2), &["this program has bank"]);
}

#[test]
fn a_users_model_is_drawn() {
    let folder = tempfile::tempdir().unwrap();
    bank(folder.path(), "graph bank --fault payer-first --out bank.dot", 0);
    let drawing = std::fs::read_to_string(folder.path().join("bank.dot")).unwrap();
    assert_says(drawing, &["digraph", "clerk 0", "->"]);
}

#[test]
fn what_verify_and_hunt_find_in_a_users_model_replays() {
    let folder = tempfile::tempdir().unwrap();
    for command in ["verify bank", "hunt bank --seed 1"] {
        let words = format!("{command} --accounts 3 --fault payer-first --trace bug.json");
        let waits = "clerk 2 waits for account 0, held by clerk 0";
        assert_says(bank(folder.path(), &words, 1), &[waits, "bank replay bug.json"]);
        assert_says(bank(folder.path(), "replay bug.json", 1), &[waits, "examples/bank.rs:"]);
        std::fs::remove_file(folder.path().join("bug.json")).unwrap();
    }
}

#[test]
fn no_timeouts_shows_a_lost_wake_up_and_its_trace_needs_no_flag() {
    let example = build("connections");
    let folder = tempfile::tempdir().unwrap();
    let run = |words: &str, exit_code| run(&example, folder.path(), words, exit_code);
    assert_says(run("verify connections --fault no-notify", 0), &["--no-timeouts"]);
    assert_says(run("verify connections --no-timeouts", 0), &["no time-outs"]);
    for command in
        ["verify connections", "verify connections --engine loom", "hunt connections --seed 1"]
    {
        let story = ["no time-outs", "waits for a free connection"];
        let words = format!("{command} --fault no-notify --no-timeouts --trace bug.json");
        assert_says(run(&words, 1), &story);
        assert_says(run("replay bug.json", 1), &story);
        std::fs::remove_file(folder.path().join("bug.json")).unwrap();
    }
    for kind in ["", " --counterexample"] {
        let words = format!("graph connections --fault no-notify --no-timeouts --out g.dot{kind}");
        run(&words, 0);
        assert_says(std::fs::read_to_string(folder.path().join("g.dot")).unwrap(), &["deadlock"]);
    }
}
