//! Random programs, on every engine and on a reference interpreter. See `docs/architecture.md`.
//!
//! `RIFFLE_PROGRAMS` sets how many programs the explorer gets, and `RIFFLE_SEED` which.

mod corners;
mod engines;
mod explorer;
mod generate;
mod oracle;
mod program;
mod reference;
mod regressions;
mod subject;
mod symbolic;
mod weak;

use oracle::Oracle;
use program::Program;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

fn setting(name: &str, default: u32) -> u32 {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{name} must be a number"));
    std::env::var(name).map_or(default, parse)
}

fn program_count() -> u32 {
    setting("RIFFLE_PROGRAMS", 100)
}

#[test]
#[ignore = "it makes every other test again, with three times the programs"]
fn the_long_campaign() {
    let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
    tests.args(["--include-ignored", "--skip", "the_long_campaign"]);
    assert!(
        tests.env("RIFFLE_PROGRAMS", (3 * program_count()).to_string()).status().unwrap().success()
    );
}

/// Runs `test` on one program for each `share` that the explorer gets, and shrinks a failure.
fn for_programs(
    share: u32,
    programs: impl Strategy<Value = Program>,
    test: impl Fn(&Program, &Oracle<'_>),
) {
    for_each_program(share, programs, |program| {
        test(program, &Oracle::new(program).ok_or(TestCaseError::reject("too many states"))?);
        Ok(())
    });
}

/// The same without the reference, for a test that may reject a program.
fn for_each_program(
    share: u32,
    programs: impl Strategy<Value = Program>,
    test: impl Fn(&Program) -> Result<(), TestCaseError>,
) {
    let config = Config {
        cases: program_count().div_ceil(share),
        rng_seed: RngSeed::Fixed(setting("RIFFLE_SEED", 1).into()),
        max_global_rejects: u32::MAX,
        max_local_rejects: u32::MAX,
        failure_persistence: None,
        ..Config::default()
    };
    let result = TestRunner::new(config).run(&programs, |program| test(&program));
    if let Err(proptest::test_runner::TestError::Fail(reason, program)) = &result {
        panic!("{reason}\nin {program:?}");
    }
    result.unwrap();
}
