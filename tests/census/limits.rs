//! Limits of time, memory and threads, on the commands that run for long.
//!
//! A test that a limit stops something gives it work that would not end by itself.

use crate::command::Folder;
use std::collections::BTreeSet;
use std::process::Output;

const LONG_RUN: &str = "hunt queue --seed 1 --max-operations 100000000";

#[track_caller]
fn assert_ends(output: &Output, code: i32, words: &str) {
    let said = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(code), "{said}");
    assert!(said.contains(words), "{said}");
}

#[test]
fn a_hunt_stops_in_the_middle_of_a_run_and_does_not_count_it() {
    let folder = Folder::new();
    let timed = folder.run(&format!("{LONG_RUN} --timeout 0.1"));
    assert_ends(&timed, 3, "the time limit was reached: no failure in 0 runs");
    let capped = folder.run(&format!("{LONG_RUN} --max-memory 1M"));
    assert_ends(&capped, 3, "the memory limit of 1 MiB was reached: no failure in 0 runs");
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_stops_a_hunt_in_the_middle_of_a_run() {
    // Its threads are the main one, the handler's and the worker's, so then the run is under way.
    let script = format!(
        "(until [ $(ls /proc/$$/task | wc -l) -ge 3 ]; do sleep 0.05; done; kill -INT $$) & \
         exec \"$0\" {LONG_RUN} --jobs 1"
    );
    assert_ends(&Folder::new().shell(&script), 3, "interrupted: no failure in 0 runs");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "slow"]
fn more_jobs_than_fit_under_a_cap_give_the_same_result() {
    let folder = Folder::new();
    for line in [
        "hunt philosophers --seed 1 --runs 2000 --max-operations 50",
        "census quadra --variant four --players 3 --copies 3",
        "verify philosophers --count 9 --only no-deadlock",
    ] {
        let capped = folder.shell(&format!("ulimit -v 1000000; \"$0\" {line} --jobs 1024"));
        assert_eq!(capped, folder.run(&format!("{line} --jobs 1")), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "slow"]
fn a_large_malformed_file_is_refused_in_little_memory() {
    let folder = Folder::new();
    let start = r#"{"format":"riffle-trace","version":1,"ending":{"explanation":["#;
    folder.write("objects.json", format!("{start}{}0]}}}}", r#"{"a":0},"#.repeat(1_200_000)));
    let keys: String = (0..20_000).map(|key| format!("\"{key}\":0,")).collect();
    folder.write("keys.json", format!("{{{keys}\"a\":0}}"));
    for (line, cause) in [
        ("replay objects.json", "edited or damaged"),
        ("replay keys.json", "over 10000 keys"),
        ("merge objects.json", "one result may have 1 MiB"),
        ("census quadra --variant five --players 2 --checkpoint objects.json", "limit of 1 MiB"),
    ] {
        assert_ends(&folder.shell(&format!("ulimit -v 400000; \"$0\" {line}")), 2, cause);
    }
}

#[cfg(unix)]
#[test]
fn searches_in_one_folder_at_once_keep_their_own_traces() {
    let folder = Folder::new();
    let script = "for count in 2 3 4 5; do
        \"$0\" verify philosophers --count $count --fault same-order --json > $count.out &
        done; wait";
    folder.shell(script);
    let mut paths = BTreeSet::new();
    for count in 2..=5 {
        let json = |name: &str| serde_json::from_str::<serde_json::Value>(&folder.read(name));
        let path = json(&format!("{count}.out")).unwrap()["trace"].as_str().unwrap().to_owned();
        assert_eq!(json(&path).unwrap()["parameters"]["count"], count.to_string());
        paths.insert(path);
    }
    assert_eq!((paths.len(), folder.files()), (4, 8));
}
