//! Finds the variables that `cargo test` gives a test, such as those of its package, its build
//! script and `[env]`. Cargo is asked to run the tests through riffle, which only writes them down.

use riffle_base::{Error, Result};
use riffle_runtime::build::rust::TARGET;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

const RUNNER_FLAG: &str = "--print-environment";

pub(super) type Variables = Vec<(OsString, OsString)>;

/// If cargo is running this process in place of a test, it ends here.
pub(super) fn serve_as_runner() {
    let mut words = std::env::args_os().skip(1);
    if words.next().is_some_and(|it| it == RUNNER_FLAG) {
        let found = (words.next().unwrap_or_default(), Variables::from_iter(std::env::vars_os()));
        println!("{}", serde_json::to_string(&found).expect("it has only strings"));
        std::process::exit(0);
    }
}

/// By executable. `cargo` is a `cargo test` that has nothing left to build, and selects no doc test.
pub(super) fn of_tests(mut cargo: Command) -> Result<BTreeMap<PathBuf, Variables>> {
    let runner = format!("CARGO_TARGET_{}_RUNNER", TARGET.to_uppercase().replace('-', "_"));
    // Cargo splits it at spaces, which riffle's own path may have.
    cargo.env(runner, format!("/proc/{}/exe {RUNNER_FLAG}", std::process::id()));
    let output =
        cargo.output().map_err(|cause| Error::input(format!("cannot run cargo: {cause}")))?;
    if !output.status.success() {
        return Err(Error::input(String::from_utf8_lossy(&output.stderr).trim_end()));
    }
    let is_for_the_build = |name: &OsString| cargo.get_envs().any(|(ours, _)| ours == name);
    let read = |line: serde_json::Result<(OsString, Variables)>| {
        let (path, mut variables) =
            line.map_err(|cause| Error::input(format!("cargo has printed: {cause}")))?;
        variables.retain(|(name, _)| !is_for_the_build(name));
        Ok((path.into(), variables))
    };
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(read).collect()
}
