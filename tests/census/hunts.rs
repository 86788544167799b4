//! `riffle merge` on the shards of a hunt.

use crate::command::Folder;
use serde_json::Value;

const SOUND: &str = "hunt quadra --players 2 --seed 1 --runs 30";
const FAULTY: &str = "hunt quadra --players 2 --fault no-wake --runs 24";

#[test]
fn a_hunt_that_finds_nothing_merges_to_the_unsharded_result() {
    let folder = Folder::new();
    folder.shard(SOUND, 4);
    let merge = "merge 4.json 2.json 1.json 3.json";
    assert_eq!(folder.text(&format!("{merge} --json")), folder.text(&format!("{SOUND} --json")));
    assert_eq!(folder.text(merge), folder.text(SOUND));
}

#[test]
#[ignore = "slow"]
fn the_first_failure_of_the_series_wins_and_its_trace_is_made_again() {
    let mut latest = 0;
    for seed in 1..=4 {
        let (line, machines, here) =
            (format!("{FAULTY} --seed {seed}"), Folder::new(), Folder::new());
        let shard = |number| machines.run(&format!("{line} --shard {number}/4 --json")).stdout;
        here.write("all.json", (1..=4).rev().flat_map(shard).collect::<Vec<_>>());
        for form in ["--json --trace found.json", "--trace found.json"] {
            let whole = machines.run(&format!("{line} {form}"));
            assert_eq!(whole.status.code(), Some(1));
            assert_eq!(here.run(&format!("merge all.json {form}")), whole);
            assert_eq!(here.read("found.json"), machines.read("found.json"));
            if let Ok(document) = serde_json::from_slice::<Value>(&whole.stdout) {
                latest = latest.max(document["failure"]["run"].as_u64().unwrap());
            }
        }
    }
    assert!(latest > 6, "some failure must lie beyond the first shard");
}

#[test]
fn a_shard_that_was_cut_short_makes_the_hunt_incomplete() {
    let folder = Folder::new();
    folder.shard(SOUND, 2);
    folder.write("1.json", folder.run(&format!("{SOUND} --shard 1/2 --timeout 0 --json")).stdout);
    let merged = folder.run("merge 1.json 2.json");
    assert_eq!(merged.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&merged.stdout).contains("shard 1/2 was cut short"));
}

#[test]
fn shards_of_other_hunts_are_refused() {
    let folder = Folder::new();
    folder.shard(SOUND, 2);
    folder.fails("merge 1.json", 2, "missing shard: 2/2");
    folder.fails("merge 1.json 1.json 2.json", 2, "doubled shard: 1/2");
    let second = folder.read("2.json");
    let shard = |line: &str| folder.text(&format!("{line} --shard 2/2 --json"));
    for (content, code, cause) in [
        (shard(&SOUND.replace("seed 1", "seed 2")), 2, "mismatched shards: seed"),
        (shard(&SOUND.replace("30", "32")), 2, "mismatched shards: runs_planned"),
        (shard(&format!("{SOUND} --scheduler pct")), 2, "mismatched shards: scheduler"),
        (shard(&format!("{SOUND} --variant four")), 2, "mismatched shards: parameters"),
        (shard("census quadra --variant five --players 2"), 2, "2.json of a census"),
        (second.replace("\"runs\":15", "\"runs\":14"), 2, "does not fit its runs"),
        (second.replace("\"2/2\"", "\"1/2\""), 2, "its checksum does not match"),
    ] {
        folder.write("2.json", content);
        folder.fails("merge 1.json 2.json", code, cause);
    }
}

#[test]
fn a_failure_that_does_not_happen_again_is_a_mismatch() {
    let folder = Folder::new();
    let stored = include_str!("stored/failing-hunt-shards.jsonl");
    folder.write("all.json", stored.replace("\"fault\":\"no-wake\",", ""));
    folder.fails("merge all.json", 1, "here it does not");
}

#[test]
fn shards_that_spell_the_same_flags_differently_merge() {
    for (model, spelt_out) in [
        ("quadra", "--strategy patient --variant five --players 04 --copies 4 --pile 2 --ranks 6"),
        ("bingo", "--players 2 --size 2 --shuffle uniform"),
        ("philosophers --count 3", ""),
        ("queue", "--capacity 01"),
    ] {
        let folder = Folder::new();
        let line = format!("hunt {model} --seed 1 --runs 2 --max-operations 50 --json");
        let second = format!("{line} --shard 2/2 {spelt_out}").replace("count 3", "count +3");
        folder.write("1.json", folder.text(&format!("{line} --shard 1/2")));
        folder.write("2.json", folder.text(second.trim()));
        assert_eq!(folder.text("merge 2.json 1.json --json"), folder.text(&line), "{model}");
    }
}
