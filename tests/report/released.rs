//! Folders of earlier releases. Never make those in `stored/` again: each is what its release wrote
//! for `riffle report --lang en --sample 50`, the second with `--max-players 4`.

use super::*;

fn released() -> Folder {
    unpacked("first-release.tar.xz")
}

fn unpacked(archive: &str) -> Folder {
    let folder = Folder::empty();
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/report/stored");
    let mut tar = Command::new("tar");
    tar.arg("-xf").arg(stored.join(archive)).current_dir(&folder.0);
    ended(tar.output().unwrap(), 0);
    folder
}

#[test]
#[ignore = "slow"]
fn its_evidence_is_checked_and_its_wording_is_not() {
    let output = ended(released().inside("report --check"), 0);
    assert!(
        output.contains("matches the code: 44 files compared, 20 matches replayed"),
        "{output}"
    );
    assert!(output.contains("the wording is another release's"), "{output}");
}

#[test]
#[ignore = "slow: works out a report of its own"]
fn changed_evidence_is_named_even_where_the_manifest_no_longer_lists_it() {
    let folder = released();
    folder.edit("data/evidence.json", "\"unfinished\": 0", "\"unfinished\": 1");
    folder.edit("data/census.csv", "146320123950", "146320123951");
    folder.edit("report.en.md", "cannot deadlock", "may deadlock");
    let mut manifest: Value = serde_json::from_str(&folder.read("manifest.json")).unwrap();
    manifest["files"].as_object_mut().unwrap().retain(|path, _| !path.starts_with("data/"));
    fs::write(folder.path("manifest.json"), manifest.to_string()).unwrap();

    let output = folder.run("report --check", 1);
    assert_eq!(named(&output), ["data/census.csv", "data/evidence.json", "report.en.md"]);
    assert!(output.contains("comparison[0].unfinished is 1, and the code gives 0"), "{output}");
    assert!(output.contains("does not match the code"), "{output}");
}

#[test]
fn its_text_can_be_edited_and_rendered() {
    let folder = released();
    folder.edit("report.en.md", "## Summary", "## In short");
    folder.run("report --render reports/report.en.md", 0);
    let page = folder.read("report.en.html");
    assert!(page.contains("In short</h2>"));
    assert_eq!(page.matches("<svg").count(), 14);
    assert!(!folder.read("manifest.json").contains("wording"));
}

#[test]
#[ignore = "slow: works out a report of its own"]
fn a_folder_of_the_second_release_still_matches() {
    let output = ended(unpacked("second-release.tar.xz").inside("report --check"), 0);
    assert!(output.contains("matches the code") && output.contains("another release"), "{output}");
}
