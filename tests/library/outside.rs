//! Another crate can depend on riffle without its command line.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

#[test]
#[ignore = "it compiles riffle again, so only .ci/run asks for it"]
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

/// Cargo gives all crates of a program the same features, and these change what `serde_json` does.
#[test]
fn a_dependents_serde_json_keeps_its_defaults() {
    let output = Command::new(env!("CARGO"))
        .args(["tree", "--offline", "--edges", "normal", "--invert", "serde_json"])
        .args(["--package", "riffle", "--depth", "0", "--format", "{f}"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), "default,std");
}
