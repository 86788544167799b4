//! What release 42e3513 has saved still replays. Never write these files again.

mod programs;

use programs::PROGRAMS;
use riffle::{Checker, ErrorKind, Trace};
use std::path::{Path, PathBuf};

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/c11/stored/{name}.json"))
}

#[test]
fn a_saved_failure_is_found_again() {
    for (name, program) in PROGRAMS {
        let findings = Checker::new().replay(file(name)).run(program).unwrap();
        assert_eq!(
            findings.counterexample().unwrap().violates(),
            Trace::load(file(name)).unwrap().violates(),
            "{name}"
        );
    }
}

#[test]
fn a_saved_failure_does_not_fit_code_that_is_right() {
    assert_eq!(
        Checker::new().replay(file("overtaken")).run(|| ()).unwrap_err().kind(),
        ErrorKind::Mismatch
    );
}

/// The file has how many walks that release took to fail, for each of the first seeds.
#[test]
fn a_seed_gives_the_same_walks() {
    let walks = |seed| {
        Checker::new().jobs(1).random(1_000, seed).run(PROGRAMS[0].1).unwrap().checks[0]
            .executions
            .unwrap()
    };
    let stored: Vec<u64> = serde_json::from_str(include_str!("walks.json")).unwrap();
    assert_eq!(Vec::from_iter((0..stored.len() as u64).map(walks)), stored);
}
