//! What another crate gets when it depends on riffle.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

#[test]
#[ignore = "long: run by CI"]
fn an_outside_crate_checks_and_runs_its_code_without_the_cli_feature() {
    let riffle = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside");
    let manifest = format!(
        r#"
        [package]
        name = "outside"
        edition = "2024"

        [lib]
        path = {source:?}
        doctest = false

        [dependencies]
        riffle = {{ path = {riffle:?}, default-features = false }}

        [profile.dev]
        debug = false

        [workspace]
        "#,
        source = riffle.join("tests/library/outside/latch.rs"),
    );
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    // The same versions, so that nothing needs to be fetched.
    fs::copy(riffle.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();

    let output = Command::new(env!("CARGO"))
        .args(["test", "--offline", "--target-dir", "target"])
        .current_dir(&folder)
        .env_remove("RUSTFLAGS")
        .output()
        .unwrap();
    let (said, complaints) = (String::from_utf8_lossy(&output.stdout), output.stderr);
    assert!(output.status.success(), "{said}\n{}", String::from_utf8_lossy(&complaints));
    crate::assert_says(said, &["3 passed"]);
    assert!(!fs::read_to_string(folder.join("Cargo.lock")).unwrap().contains("\"clap\""));
}

/// What `cargo tree` prints for `package`, built as a dependency.
fn tree(package: &str, options: &[&str]) -> String {
    let output = Command::new(env!("CARGO"))
        .args(["tree", "--offline", "--edges", "no-dev", "--package", package])
        .args(options)
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Cargo gives all crates of a program the same features, and these change what `serde_json` does.
#[test]
fn a_dependents_serde_json_keeps_its_defaults() {
    let features = tree("riffle", &["--invert", "serde_json", "--depth", "0", "--format", "{f}"]);
    // `cargo_metadata` asks for the last, which only adds a method.
    assert_eq!(features.trim(), "default,std,unbounded_depth");
}

/// A crate cannot test itself with a checker that depends on it.
#[test]
fn the_checker_of_ordinary_code_is_light() {
    for package in ["riffle-check", "riffle-loom"] {
        let tree = tree(package, &["--all-features", "--prefix", "none", "--no-dedupe"]);
        let crates: BTreeSet<&str> = tree.lines().collect();
        assert!(crates.iter().any(|line| line.starts_with("riffle-base ")), "{tree}");
        assert!(crates.len() <= 25, "{package} needs {} crates: {crates:#?}", crates.len());
        for heavy in ["loom", "rayon", "crossbeam"] {
            assert!(!crates.iter().any(|line| line.starts_with(heavy)), "{package} needs {heavy}");
        }
    }
}
