//! Writing into a folder that has a report, and printing.

use super::*;

#[test]
#[ignore = "slow"]
fn writing_again_keeps_the_settings_and_the_files_of_others() {
    let folder = Folder::with_report();
    fs::write(folder.path("data/notes.txt"), "mine").unwrap();
    // A file of the user's is also kept when it stands behind a link of ours.
    #[cfg(unix)]
    {
        fs::remove_file(folder.path("report.pt.md")).unwrap();
        std::os::unix::fs::symlink("data/notes.txt", folder.path("report.pt.md")).unwrap();
    }
    folder.run("report --lang pt", 0);

    assert_eq!(folder.read("data/notes.txt"), "mine");
    #[cfg(unix)]
    assert_eq!(folder.read("report.pt.md.edited-1"), "mine");
    assert_eq!(folder.read("data/comparison.csv"), written("comparison.csv"));
    for name in ["report.en.md", "report.pt.md"] {
        assert_eq!(folder.read(name).split("<nav>").next(), written(name).split("<nav>").next());
    }
    assert_ne!(folder.read("traces/five-01.json"), written("five-01.json"));
}

#[test]
#[ignore = "slow: works out a report of its own"]
fn the_report_on_each_game_stands_alone() {
    let folder = Folder::empty();
    folder.run("report bingo --lang pt --sample 50", 0);
    assert!(folder.run("report --check", 0).contains("bingo matches the code"));
    folder.run("report quadra --lang pt-BR --sample 50 --max-players 4", 0);

    for (game, other) in [("quadra", "bingo"), ("bingo", "quadra")] {
        for path in files_in(&folder.path(game)) {
            let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).to_lowercase();
            assert!(!text.contains(other), "{path:?} speaks of {other}");
        }
        for task in ["", " --check"] {
            let refusal = folder.run(&format!("report {other} --out reports/{game}{task}"), 2);
            assert!(refusal.contains(&format!("has the report on {game}")), "{refusal}");
        }
    }
    assert!(folder.read("quadra/report.pt-BR.md").contains("\n## Referências\n\n1. "));
    assert!(folder.run("report --check", 2).contains("each have a report; name one"));
}

#[test]
fn bad_options_are_refused_before_anything_is_written() {
    let folder = Folder::empty();
    let printing = |variable, value| {
        ended(folder.command().args(["report", "--pdf"]).env(variable, value).output().unwrap(), 2)
    };
    // Elsewhere a browser is found without the PATH.
    if cfg!(target_os = "linux") {
        assert!(printing("PATH", "").contains("--pdf needs Chromium or Chrome"));
    }
    assert!(
        printing("CHROME_PATH", "nowhere").contains("CHROME_PATH is nowhere, which is no file")
    );
    assert!(folder.run("report poker", 2).contains("quadra, bingo"));
    assert!(folder.run("report --figure wins --lang en,pt", 2).contains("one language"));
    assert!(folder.run("report --lang fr", 2).contains("en, pt"));
    assert!(folder.run("report --sample 49", 2).contains("50..=100000"));
    assert!(folder.run(&format!("report --title {}", "x".repeat(301)), 2).contains("300"));
    assert!(files_in(folder.0.path()).is_empty());
    fs::write(folder.0.path().join("reports"), "").unwrap();
    assert!(folder.run("report", 2).contains("not a folder"));
}

#[test]
#[ignore = "slow"]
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
