//! What `report --check` notices, and what it lets pass.

use super::*;
use riffle::{Threads, Trace, models::quadra};

fn named(output: &str) -> Vec<&str> {
    let lines = output.lines().filter_map(|line| line.strip_prefix("differs: "));
    lines.map(|line| line.split(':').next().unwrap()).collect()
}

#[test]
fn a_report_matches_on_other_cores_and_with_other_line_ends() {
    let folder = Folder::with_report();
    for (path, text) in &*WRITTEN {
        fs::write(folder.0.path().join(path), text.replace('\n', "\r\n")).unwrap();
    }
    let mut check = folder.command();
    check.args(["report", "--check"]).env("RAYON_NUM_THREADS", "5");
    let output = ended(check.output().unwrap(), 0);
    assert!(output.contains("20 matches replayed, 12 census shards"), "{output}");
}

#[test]
fn edited_files_and_a_failed_claim_are_named() {
    let folder = Folder::with_report();
    folder.edit("report.pt.md", "Resumo", "Sumário");
    fs::remove_file(folder.path("figures/en/wins.svg")).unwrap();
    // A true trace of the right deal, of a match that was stopped before anybody won.
    let path = folder.path("traces/five-01.json");
    let model = quadra::recipe().model(Trace::load(&path).unwrap().flags()).unwrap();
    Threads::new().max_progress(1).run(&model).unwrap().trace().unwrap().save(&path).unwrap();

    let output = folder.run("report --check", 1);
    let expected = [
        "data/evidence.json",
        "data/matches.csv",
        "figures/en/wins.svg",
        "report.en.html",
        "report.en.md",
        "report.pt.html",
        "report.pt.md",
        "traces/five-01.json",
    ];
    assert_eq!(named(&output), expected, "{output}");
    assert!(output.contains(r###"has "## Sumário", and the code gives "## Resumo""###), "{output}");
    assert!(output.contains("failed: matches-end") && output.contains("**FAILED**"), "{output}");
}

#[test]
fn a_trace_that_was_edited_swapped_or_lost_is_named() {
    let folder = Folder::with_report();
    folder.edit("traces/five-02.json", "\"nanos\": ", "\"nanos\": 1");
    fs::copy(folder.path("traces/four-01.json"), folder.path("traces/four-03.json")).unwrap();
    fs::remove_file(folder.path("traces/four-10.json")).unwrap();
    folder.edit("data/census.csv", "greedy", "hasty");
    let output = folder.run("report --check", 1);
    let expected =
        ["traces/five-02.json", "traces/four-03.json", "traces/four-10.json", "data/census.csv"];
    assert_eq!(named(&output), expected, "{output}");
}

#[test]
fn a_missing_or_unusable_manifest_is_bad_input() {
    assert!(Folder::with_report().run("report --check --out none", 2).contains("no report"));
    for (old, new, cause) in [
        ("\"version\": 1", "\"version\": 2", "version 1"),
        ("\"sample\": 50", "\"sample\": 0", "out of range"),
        ("\"data/census.csv\"", "\"../notes.txt\"", "outside its folder"),
        ("{", "", "not the manifest"),
    ] {
        let folder = Folder::with_report();
        folder.edit("manifest.json", old, new);
        for line in ["report", "report --check"] {
            assert!(folder.run(line, 2).contains(cause), "{line}: {cause}");
        }
    }
}
