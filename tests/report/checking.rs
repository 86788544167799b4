//! What `report --check` notices, and what it lets pass.

use super::*;
use riffle::{Threads, Trace, models::quadra};

#[test]
#[ignore = "slow"]
fn a_report_matches_from_inside_its_folder_on_other_cores_and_with_other_line_ends() {
    let folder = Folder::with_report();
    for (path, text) in &*WRITTEN {
        fs::write(folder.0.path().join(path), text.replace('\n', "\r\n")).unwrap();
    }
    let mut check = folder.command();
    check.current_dir(folder.path("")).args(["report", "--check"]).env("RAYON_NUM_THREADS", "5");
    let output = ended(check.output().unwrap(), 0);
    assert!(!output.contains("another release"), "{output}");
    assert!(output.contains("20 matches replayed, 12 census shards"), "{output}");
}

#[test]
#[ignore = "slow"]
fn edited_files_and_a_failed_claim_are_named() {
    let folder = Folder::with_report();
    folder.edit("report.pt.md", "Índice", "Sumário");
    fs::remove_file(folder.path("figures/en/wins.svg")).unwrap();
    folder.edit("data/scaling.csv", "explore,2,", "explore,2,1");
    // A true trace of the right deal, of a match that was stopped before anybody won.
    let path = folder.path("traces/five-01.json");
    let model = quadra::recipe().model(Trace::load(&path).unwrap().flags()).unwrap();
    Threads::new().max_progress(1).run(&model).unwrap().trace().unwrap().save(&path).unwrap();

    let output = folder.run("report --check", 1);
    let expected = [
        "data/evidence.json",
        "data/matches.csv",
        "data/scaling.csv",
        "figures/en/wins.svg",
        "report.en.html",
        "report.en.md",
        "report.pt-BR.html",
        "report.pt-BR.md",
        "report.pt.html",
        "report.pt.md",
        "traces/five-01.json",
    ];
    assert_eq!(named(&output), expected, "{output}");
    assert!(output.contains(r###"has "## Sumário", and the code gives "## Índice""###), "{output}");
    assert!(output.contains("data/scaling.csv: line 2 has"), "{output}");
    assert!(output.contains("failed: matches-end") && output.contains("**FAILED**"), "{output}");
}

#[test]
#[ignore = "slow"]
fn a_trace_that_was_edited_swapped_or_lost_is_named() {
    let folder = Folder::with_report();
    folder.edit("traces/five-02.json", "\"nanos\": ", "\"nanos\": 1");
    fs::copy(folder.path("traces/four-01.json"), folder.path("traces/four-03.json")).unwrap();
    fs::remove_file(folder.path("traces/four-10.json")).unwrap();
    folder.edit("data/scaling.csv", "explore,3,", "explore,9,");
    folder.edit("data/census.csv", "greedy", "hasty");
    let output = folder.run("report --check", 1);
    let expected = [
        "traces/five-02.json",
        "traces/four-03.json",
        "traces/four-10.json",
        "data/scaling.csv",
        "data/census.csv",
    ];
    assert_eq!(named(&output), expected, "{output}");
}

#[test]
#[ignore = "slow"]
fn a_missing_or_unusable_manifest_is_bad_input() {
    assert!(Folder::with_report().run("report --check --out none", 2).contains("no report"));
    for (old, new, cause) in [
        ("\"version\": 1", "\"version\": 2", "version 1"),
        ("\"sample\": 50", "\"sample\": 0", "out of range"),
        ("\"max_players\": 4", "\"max_players\": 99", "max_players is out of range"),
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
