//! `riffle census quadra` and `riffle merge`, through the real binary.

use serde_json::Value;
use std::fs;
use std::process::{Command, Output};
use tempfile::TempDir;

const TINY: &str = "census quadra --variant five --strategy greedy --players 2";
const SMALL: &str = "census quadra --variant four --players 3 --copies 3";

/// An empty folder to run commands in.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn run(&self, line: &str) -> Output {
        self.run_words(line.split(' '))
    }

    pub fn run_words<'a>(&self, words: impl Iterator<Item = &'a str>) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_riffle"));
        command.args(words).current_dir(&self.0).output().unwrap()
    }

    /// Runs `script` in a shell, where `$0` is riffle.
    pub fn shell(&self, script: &str) -> Output {
        let mut command = Command::new("sh");
        command.args(["-c", script, env!("CARGO_BIN_EXE_riffle")]);
        command.current_dir(&self.0).output().unwrap()
    }

    pub fn text(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn fails(&self, line: &str, code: i32, cause: &str) {
        let output = self.run(line);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "{line}: {message}");
        assert!(message.contains(cause), "{line}: {message}");
        assert!(output.stdout.is_empty());
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Saves the shards of `line` as `1.json`, `2.json` and so on.
    pub fn shard(&self, line: &str, count: u32) {
        for number in 1..=count {
            let output = self.run(&format!("{line} --shard {number}/{count} --json"));
            self.write(&format!("{number}.json"), output.stdout);
        }
    }

    pub fn files(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }
}

#[test]
fn the_small_tables_of_the_rules_come_out() {
    let folder = Folder::new();
    let (two, three) = ("--players 2 --ranks 3", "--players 3 --ranks 5 --copies 3 --pile 2");
    for (table, variant, expected) in [
        (two, "five", [729, 27, 5]),
        (two, "four", [729, 17, 12]),
        (three, "five", [2_444_600, 260, 13]),
        (three, "four", [2_444_600, 3998, 14]),
    ] {
        let census = |strategy| {
            let line = format!("census quadra {table} --variant {variant} --strategy {strategy}");
            serde_json::from_str::<Value>(&folder.text(&format!("{line} --json"))).unwrap()
        };
        let (greedy, patient) = (census("greedy"), census("patient"));
        assert_eq!(["deals", "endless", "longest"].map(|key| greedy[key].clone()), expected);
        assert_eq!([&patient["deals"], &patient["endless"]], [expected[0], 0]);
    }
    assert_eq!(folder.files(), 0);
}

#[test]
fn the_probability_weighs_each_class() {
    let folder = Folder::new();
    let census: Value = serde_json::from_str(&folder.text(&format!("{TINY} --json"))).unwrap();
    assert_eq!(census["p_endless_fraction"], "6/77");
    assert!((census["p_endless"].as_f64().unwrap() - 0.077922078).abs() < 1e-9);
    assert!(folder.text(TINY).contains("27, with probability 6/77 (about 1 in 13)"));
}

#[test]
fn jobs_and_shards_do_not_change_a_byte() {
    let folder = Folder::new();
    let line = format!("{SMALL} --strategy greedy");
    let whole = folder.text(&format!("{line} --jobs 1 --json"));
    assert_eq!(folder.text(&format!("{line} --jobs 5 --json")), whole);
    folder.shard(&line, 3);
    assert_eq!(folder.text("merge 3.json 1.json 2.json --json"), whole);
    assert_eq!(folder.text("merge 1.json 2.json 3.json"), folder.text(&line));
}

#[test]
fn more_shards_than_pieces_merge_from_one_file_as_powershell_saves_it() {
    let folder = Folder::new();
    let shard = |number| folder.text(&format!("{TINY} --shard {number}/20 --json"));
    let all = format!("\u{feff}{}", (1..=20).map(shard).collect::<String>().replace('\n', "\r\n"));
    assert!(all.contains("\"deals\":0"));
    folder.write("all.json", all.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(folder.text("merge all.json --json"), folder.text(&format!("{TINY} --json")));
}

#[test]
fn merge_refuses_shards_that_are_not_one_whole() {
    let folder = Folder::new();
    folder.shard(TINY, 3);
    folder.fails("merge 1.json 3.json", 2, "missing shard: 2/3");
    folder.fails("merge 2.json", 2, "missing shards: 1/3 and 3/3");
    folder.fails("merge 1.json 2.json 3.json 2.json", 2, "doubled shard: 2/3");
    folder.fails("merge 1.json 2.json absent.json", 2, "cannot read absent.json");

    let third = folder.read("3.json");
    let shard = |line: &str, shard| folder.text(&format!("{line} --shard {shard} --json"));
    for (content, cause) in [
        (shard(&TINY.replace("five", "four"), "3/3"), "variant is \"five\" in 1.json and \"four\""),
        (shard(&TINY.replace("greedy", "patient"), "3/3"), "mismatched shards: strategy"),
        (shard(&format!("{TINY} --pile 4"), "3/3"), "mismatched shards: ranks"),
        (shard(TINY, "3/4"), "the number of shards is 3 in 1.json and 4 in 3.json"),
        (folder.read("2.json").replace("2/3", "3/3"), "its checksum does not match"),
        (third.replacen("\"endless\":", "\"endless\":1", 1), "do not add up"),
        (third.replace("\"version\":1", "\"version\":2"), "version 2"),
        (third[..third.len() / 2].to_owned(), "3.json is not JSON"),
        (folder.text(TINY), "run each shard with --json"),
        (String::new(), "3.json is empty"),
        ("[1]".to_owned(), "3.json is not the result"),
    ] {
        folder.write("3.json", content);
        folder.fails("merge 1.json 2.json 3.json", 2, cause);
    }
}

#[test]
fn a_stopped_census_is_no_result_and_goes_on_to_the_same_one() {
    let folder = Folder::new();
    let line = format!("{SMALL} --shard 2/3 --json");
    let whole = folder.text(&line);
    // Each run adds at most one piece.
    let reaches_three = |_| {
        let output = folder.run(&format!("{line} --timeout 0"));
        assert_eq!((output.status.code(), output.stdout.len()), (Some(3), 0));
        String::from_utf8_lossy(&output.stderr).contains("stopped after 3 of")
    };
    assert!((0..100).any(reaches_three));
    assert_eq!(folder.files(), 1);
    let resumed = folder.run(&line);
    assert!(String::from_utf8_lossy(&resumed.stderr).contains("after 3 of"));
    assert_eq!(String::from_utf8_lossy(&resumed.stdout), whole);
    assert_eq!(folder.files(), 0);
}

#[test]
fn a_checkpoint_of_something_else_is_refused_and_kept() {
    let folder = Folder::new();
    folder.fails(&format!("{TINY} --checkpoint saved --timeout 0"), 3, "from saved");
    let saved = folder.read("saved");
    folder.fails(&format!("{SMALL} --checkpoint saved"), 2, "another census");
    folder.fails(&format!("{TINY} --shard 1/2 --checkpoint saved"), 2, "another census");
    assert_eq!(folder.read("saved"), saved);
    folder.write("notes", "my notes");
    folder.fails(&format!("{TINY} --checkpoint notes"), 2, "notes is not a checkpoint");
    assert_eq!(folder.read("notes"), "my notes");
}

#[test]
fn bad_flags_are_named() {
    let folder = Folder::new();
    for (flags, cause) in [
        ("--shard 0/4", "I runs from 1 to N"),
        ("--shard 5/4", "no shard 5/4"),
        ("--shard 3", "write I/N"),
        ("--ranks 7", "impossible table"),
        ("--players 8", "too large for a census"),
        ("--players 2 --copies 1 --pile 7", "too large for a census"),
        ("--strategy clever", "choose patient or greedy"),
        ("--jobs 0", "--jobs"),
        ("--timeout soon", "number of seconds"),
    ] {
        folder.fails(&format!("census quadra --variant five {flags}"), 2, cause);
    }
}

#[test]
#[ignore = "slow: tabulates a strategy for nine seats"]
fn a_census_stops_in_the_middle_of_a_long_piece() {
    let line =
        "census quadra --variant five --players 9 --copies 1 --pile 1 --shard 2/2 --timeout 0";
    Folder::new().fails(line, 3, "stopped after 0 of");
}

#[cfg(unix)]
#[test]
#[ignore = "needs GNU parallel"]
fn the_recipe_for_gnu_parallel_gives_the_unsharded_result() {
    let folder = Folder::new();
    let programs = std::path::Path::new(env!("CARGO_BIN_EXE_riffle")).parent().unwrap();
    let recipe = |line: &str| {
        Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/recipes/parallel.sh"))
            .args(["my shards", "3"].into_iter().chain(line.split(' ')))
            .env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()))
            .current_dir(&folder.0)
            .output()
            .unwrap()
    };
    let whole = folder.text(&format!("{TINY} --json"));
    let mistyped = recipe(&TINY.replace("greedy", "gredy"));
    assert!(String::from_utf8_lossy(&mistyped.stderr).contains("choose patient or greedy"));
    assert_eq!(String::from_utf8_lossy(&recipe(TINY).stdout), whole);
    folder.write("my shards/shards.json", folder.text(&format!("{TINY} --shard 2/3 --json")));
    assert_eq!(String::from_utf8_lossy(&recipe(TINY).stdout), whole);
    let other = recipe(SMALL);
    assert_eq!(other.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&other.stderr).contains("the shards of another command"));
}
