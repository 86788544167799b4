//! The short edition, and a report on the student's own strategy.

use super::*;

const SHORT: &str = "report --short --sample 50 --lang en --out reports";

fn evidence_in(folder: &Folder) -> Value {
    serde_json::from_str(&folder.read("data/evidence.json")).unwrap()
}

#[test]
#[ignore = "slow"]
fn it_has_the_four_topics_and_keeps_the_words_of_its_author() {
    let folder = Folder::empty();
    assert!(folder.run(SHORT, 0).contains("put your own words"));
    let text = folder.read("report.en.md");
    let headings: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix("## ")).collect();
    let topics = [
        "1. Analysis of the problem",
        "2. Ways to solve it",
        "3. Implementation decisions",
        "4. The program's runs",
        "References",
    ];
    assert_eq!(headings, topics);
    let prompts: Vec<&str> = text.lines().filter(|line| line.starts_with('✎')).collect();
    assert_eq!(prompts.len(), 4);
    assert!(text.contains("With `patient`, every match also comes to an end."));

    folder.edit("report.en.md", prompts[0], "We feared a deadlock most.");
    let warning = folder.run("report --render reports/report.en.md", 0);
    assert!(warning.contains("solutions, decisions, runs") && !warning.contains("analysis"));
    folder.run("report --check", 0);

    assert!(folder.run(&format!("{SHORT} --strategy greedy"), 0).contains("does not end on every"));
    let page = folder.read("report.en.html");
    assert!(page.contains("<p>We feared a deadlock most.</p>"));
    assert!(
        page.contains("circle for ever, and nobody wins") && !page.contains("comes to an end.")
    );
    assert!(!folder.path("report.en.md.edited-1").exists());
}

#[test]
#[ignore = "slow: works out a report of its own"]
fn other_authors_get_other_matches() {
    let first_deal = |author| {
        let folder = Folder::empty();
        folder.run(&format!("{SHORT} --author {author}"), 0);
        evidence_in(&folder)["series"][0]["simulated"][0]["deal"].as_str().unwrap().to_owned()
    };
    assert_ne!(first_deal("Ana"), first_deal("Rui"));
}

#[cfg(unix)]
#[test]
#[ignore = "slow"]
fn the_runs_and_claims_are_those_of_a_strategys_program() {
    let folder = Folder::empty();
    // It passes on the card held longest, so it gathers nothing.
    let program = "while read question; do echo 0 0; done";
    fs::write(folder.0.path().join("oldest.sh"), program).unwrap();
    let with_program = |line: &str, code| {
        let mut command = folder.command();
        command.args(line.split(' ')).args(["--strategy-command", "sh oldest.sh"]);
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    with_program(SHORT, 0);
    let evidence = evidence_in(&folder);
    assert_eq!(evidence["strategy"]["ending"], "refuted");
    for discard in evidence["strategy"]["first_discards"].as_array().unwrap() {
        assert_eq!(discard["card"], discard["hand"][0]);
    }
    let played = with_program("play quadra --seed 42 --variant five --json", 1);
    let played: Value = serde_json::from_str(&played).unwrap();
    assert_eq!(played["matches"], evidence["series"][0]["simulated"]);
    let text = folder.read("report.en.md");
    assert!(text.contains("With our strategy, not every match ends") && !text.contains("FAILED"));

    assert!(folder.run("report --check", 2).contains("runs none that only a file names"));
    with_program("report --check", 0);
}

#[test]
#[ignore = "needs Chromium"]
fn it_prints_on_about_six_pages_in_every_language() {
    let folder = Folder::empty();
    folder.run("report --short --sample 50 --out reports --pdf", 0);
    for language in ["en", "pt", "pt-BR"] {
        let pdf = fs::read(folder.path(&format!("report.{language}.pdf"))).unwrap();
        let pages = String::from_utf8_lossy(&pdf).matches("/Type /Page\n").count();
        assert!((5..=7).contains(&pages), "{language}: {pages}");
    }
}
