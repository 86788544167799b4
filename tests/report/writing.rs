//! Writing into a folder that has a report, and printing.

use super::*;

#[test]
fn writing_again_keeps_the_settings_and_the_files_of_others() {
    let folder = Folder::with_report();
    fs::write(folder.path("data/notes.txt"), "mine").unwrap();
    let has_browser = Command::new("chromium").arg("--version").output().is_ok();
    folder.run(if has_browser { "report --lang pt --pdf" } else { "report --lang pt" }, 0);

    assert_eq!(fs::read_to_string(folder.path("data/notes.txt")).unwrap(), "mine");
    let read = |name| fs::read_to_string(folder.path(name)).unwrap();
    assert_eq!(read("data/comparison.csv"), written("comparison.csv"));
    assert_eq!(read("report.en.md").lines().next(), written("report.en.md").lines().next());
    assert_ne!(read("traces/five-01.json"), written("five-01.json"));
    for name in ["report.en.pdf", "report.pt.pdf"].into_iter().filter(|_| has_browser) {
        let pdf = String::from_utf8_lossy(&fs::read(folder.path(name)).unwrap()).into_owned();
        assert!(pdf.starts_with("%PDF") && pdf.matches("/Type /Page\n").count() > 10, "{name}");
    }
}

#[test]
fn bad_options_are_refused_before_anything_is_written() {
    let folder = Folder(TempDir::new().unwrap());
    let output = folder.command().args(["report", "--pdf"]).env("PATH", "").output().unwrap();
    assert!(ended(output, 2).contains("--pdf needs Chromium or Chrome"));
    assert!(folder.run("report --lang fr", 2).contains("en, pt"));
    assert!(folder.run("report --sample 49", 2).contains("50..=100000"));
    assert!(folder.run(&format!("report --title {}", "x".repeat(301)), 2).contains("300"));
    assert!(files_in(folder.0.path()).is_empty());
    fs::write(folder.0.path().join("reports"), "").unwrap();
    assert!(folder.run("report", 2).contains("not a folder"));
}

#[test]
fn a_write_that_fails_leaves_the_earlier_report_as_it_was() {
    let folder = Folder::with_report();
    // A file where a folder is needed fails late, as a full disk would.
    fs::remove_dir_all(folder.path("traces")).unwrap();
    fs::write(folder.path("traces"), "").unwrap();
    let contents = || {
        let paths = files_in(folder.0.path()).into_iter();
        paths
            .map(|path| (fs::read(&path).unwrap(), path))
            .collect::<std::collections::BTreeSet<_>>()
    };
    let before = contents();
    assert!(folder.run("report --seed 9", 2).contains("is not a folder"));
    assert!(contents() == before);
}

#[cfg(unix)]
#[test]
fn a_file_of_the_user_behind_a_link_is_kept() {
    let folder = Folder::with_report();
    let (own, link) = (folder.0.path().join("mine.md"), folder.path("report.en.md"));
    fs::write(&own, "mine").unwrap();
    fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink(&own, &link).unwrap();
    folder.run("report", 0);
    assert!(fs::read_to_string(own).unwrap() == "mine");
    assert_eq!(fs::read_to_string(folder.path("report.en.md.edited-1")).unwrap(), "mine");
    assert!(fs::read_to_string(link).unwrap().contains("## Summary"));
}
