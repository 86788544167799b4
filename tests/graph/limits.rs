//! Time, memory and Ctrl-C hold in every stage, and cost no file.

use crate::{Desk, errors};
use std::process::Output;

/// Each of these would take minutes, or many gigabytes.
const LONG_SEARCH: &str = "quadra --players 9 --fold --max-states 1000000000";
const LONG_PROOF: &str = "philosophers --count 64 --counterexample --no-reduce";
const LONG_DRAWING: &str = "philosophers --count 64 --run --operations 5000 --max-nodes 1000000";

fn desk_with_old_picture() -> Desk {
    let desk = Desk::new();
    std::fs::write(desk.path("g.svg"), "old").unwrap();
    desk
}

#[track_caller]
fn assert_gave_up(desk: &Desk, output: &Output, cause: &str) {
    assert_eq!(output.status.code(), Some(3), "{}", errors(output));
    assert!(errors(output).contains(cause), "{}", errors(output));
    assert_eq!(std::fs::read_to_string(desk.path("g.svg")).unwrap(), "old");
    assert_eq!(std::fs::read_dir(desk.path("")).unwrap().count(), 1);
}

#[test]
fn a_time_limit_stops_a_search_and_a_drawing() {
    let desk = desk_with_old_picture();
    for work in [LONG_SEARCH, LONG_PROOF, LONG_DRAWING] {
        let output = desk.riffle(&format!("graph {work} --timeout 0.3 --out g.svg"));
        assert_gave_up(&desk, &output, "the time limit was reached while ");
    }
}

#[test]
#[ignore = "slow"]
fn a_memory_limit_stops_a_drawing() {
    let desk = desk_with_old_picture();
    let output = desk.riffle(&format!("graph {LONG_DRAWING} --max-memory 60M --out g.svg"));
    assert_gave_up(&desk, &output, "the memory limit of 60 MiB was reached while drawing");
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_it() {
    use std::process::{Command, Stdio};
    let desk = desk_with_old_picture();
    let mut command = desk.command(&format!("graph {LONG_DRAWING} --out g.svg"));
    let riffle = command.stderr(Stdio::piped()).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert!(
        Command::new("kill").args(["-INT", &riffle.id().to_string()]).status().unwrap().success()
    );
    assert_gave_up(&desk, &riffle.wait_with_output().unwrap(), "interrupted while ");
}
