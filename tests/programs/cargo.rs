//! The crate in the folder `suite`.

use crate::support::Sandbox;
use crate::{Expectation, sandbox_with};
use serde_json::{Value, json};

/// Its manifest has another name here, or cargo would leave the folder out of a package.
pub fn suite() -> Sandbox {
    let sandbox = sandbox_with("suite");
    sandbox.expect(0, "mv Cargo.toml.in Cargo.toml");
    sandbox
}

/// `cargo riffle test`, with a target folder inside the sandbox.
pub fn command(flags: &str) -> String {
    format!("env -u CARGO_TARGET_DIR cargo riffle test {flags}")
}

fn names(document: &Value) -> Vec<&str> {
    document["tests"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect()
}

/// All that is said of one test: its lines, and its story.
fn said_of(output: &str, name: &str) -> String {
    let from = |start: String, end| {
        output.split_once(&start).map(|it| start + it.1.split(end).next().unwrap())
    };
    from(format!("test {name} ..."), "\ntest ")
        .into_iter()
        .chain(from(format!("---- {name} ----"), "\n---- "))
        .collect()
}

#[test]
#[ignore = "slow"]
fn each_test_of_a_crate_gets_its_verdict() {
    let sandbox = suite();
    let output = sandbox.expect(1, &command("--junit out.xml -- --skip twins::")).out;
    for module in ["counts", "faults", "harness", "memory", "primitives"] {
        let cases = Expectation::all_in(
            &std::fs::read_to_string(sandbox.path(&format!("src/{module}.rs"))).unwrap(),
            "fn ",
        );
        assert!(cases.len() > 5);
        for case in cases {
            let said = said_of(&output, &format!("{module}::{}", case.name));
            assert!(case.is_met_by(&said, "..."), "{}\n{said}", case.name);
        }
    }
    assert!(
        output.contains("test own_main ... holds (")
            && output.contains("Doc-tests of suite: not checked")
    );
    assert!(
        sandbox.path("src/lib.rs").exists()
            && !sandbox.path("made").exists()
            && !sandbox.path("target/debug").exists()
    );

    let junit = std::fs::read_to_string(sandbox.path("out.xml")).unwrap();
    assert_eq!(junit.matches("<testcase").count(), output.matches(" ... ").count());
    assert_eq!(junit.matches("<failure").count(), output.matches("... violated").count());

    let trace = "target/riffle/suite-primitives--opposite_orders.json";
    assert!(
        sandbox
            .expect(1, &format!("env -u CARGO_TARGET_DIR riffle replay {trace}"))
            .out
            .contains("bank.savings")
    );
    sandbox.expect(
        0,
        &format!("riffle graph --trace {trace} --out run.svg && grep -q 'locks bank' run.svg"),
    );

    let ignored = sandbox.expect(1, &command("--lib --json -- --ignored")).out;
    assert_eq!(names(&serde_json::from_str(&ignored).unwrap()), ["harness::ignored"]);
    assert_eq!(sandbox.json(3, &command("--lib opens_a_socket"))["tests"][0]["verdict"], "refused");

    let shown = command("--lib lock_of_standard_output -- --nocapture --test-threads=1");
    assert!(sandbox.expect(0, &shown).out.contains("false\ndonefalse\ndone\ntest "));

    let shard =
        |number| command(&format!("--lib five_updates --shard {number}/3 --json > {number}.json"));
    (1..=3).for_each(|number| _ = sandbox.expect(0, &shard(number)));
    let merged = &sandbox.json(0, "riffle merge 1.json 2.json 3.json")["tests"][0];
    assert_eq!(json!([merged["verdict"], merged["executions"]]), json!(["holds", 120]));
    assert_eq!(sandbox.json(3, "riffle merge 1.json 3.json")["verdict"], "incomplete");
}

#[test]
#[ignore = "long: builds the suite twice more"]
fn features_flags_and_the_release_profile_are_heeded() {
    let sandbox = suite();
    let flagged = format!(
        "RUSTFLAGS='--cfg from_the_flags' {}",
        command(
            "--features extra needs_a_feature --target x86_64-unknown-linux-gnu --target-dir elsewhere"
        )
    );
    assert_eq!(names(&sandbox.json(0, &flagged)), ["harness::needs_a_feature_and_a_flag"]);
    assert!(sandbox.path("elsewhere/riffle").is_dir());
    let released =
        sandbox.json(1, &command("--release --config profile.release.lto=true highest_value"));
    assert_eq!(released["tests"][0]["verdict"], "violated");
}

#[test]
#[ignore = "long: builds riffle-check and tokio"]
fn dependencies_are_seen_too() {
    let sandbox = sandbox_with("dependent");
    let checker = format!("s|CHECKER|{}/crates/check|", env!("CARGO_MANIFEST_DIR"));
    sandbox.expect(0, &format!("sed '{checker}' Cargo.toml.in > Cargo.toml"));
    let output = sandbox.expect(1, &command("--lib")).out;
    let cases = Expectation::all_in(
        &std::fs::read_to_string(sandbox.path("src/lib.rs")).unwrap().replace("async fn", "fn"),
        "fn ",
    );
    assert!(cases.len() > 5);
    for case in cases {
        let said = said_of(&output, &case.name);
        assert!(case.is_met_by(&said, "..."), "{}\n{said}", case.name);
    }
}

#[test]
#[ignore = "slow"]
fn the_members_of_a_workspace_run_as_cargo_would_run_them() {
    let sandbox = sandbox_with("workspace");
    sandbox.expect(0, "for file in $(find . -name '*.in'); do mv $file ${file%.in}; done");
    let output = sandbox.expect(1, &command("--workspace")).out;
    for said in [
        "test has_cargos_variables ... holds",
        "test loses_an_update ... violated (no-panic)",
        " counter/src/lib.rs:4\n",
        "Tests of the procedural macro numbers: not checked",
    ] {
        assert!(output.contains(said), "{said}\n{output}");
    }
}

#[test]
fn the_example_of_the_readme_is_told_as_it_says() {
    let block = |opening| {
        include_str!("../../README.md").split(opening).nth(1).unwrap().split("```").next().unwrap()
    };
    let sandbox = Sandbox::new();
    sandbox.expect(
        0,
        "mkdir src && printf '[package]\\nname = \"pool\"\\nedition = \"2024\"' > Cargo.toml",
    );
    std::fs::write(sandbox.path("src/lib.rs"), block("```rust,test_harness,no_run\n")).unwrap();
    let output = sandbox.expect(1, &command("")).out;
    assert!(output.contains(block("```text\n")), "{output}");
}
