//! Formats, limits and bad usage.

use crate::{Desk, errors, find_program, list};
use serde_json::Value;
use std::process::Command;

#[test]
#[ignore = "slow"]
fn every_model_is_drawn_in_every_way() {
    let desk = Desk::new();
    let models: Value = serde_json::from_slice(&desk.riffle("models --json").stdout).unwrap();
    for model in list(&models, "models") {
        let name = model["name"].as_str().unwrap();
        for what in ["--max-states 2000", "--max-states 2000 --fold", "--run", "--timeline"] {
            let output = desk.riffle(&format!("graph {name} {what} --max-nodes 30 --out g.svg"));
            assert!(
                matches!(output.status.code(), Some(0 | 3)),
                "{name} {what}: {}",
                errors(&output)
            );
            let svg = std::fs::read_to_string(desk.path("g.svg")).unwrap();
            assert!(
                svg.contains(&format!("aria-label=\"{name}")) && !svg.contains("NaN"),
                "{name} {what}"
            );
            std::fs::remove_file(desk.path("g.svg")).unwrap();
        }
    }
}

#[test]
#[ignore = "slow"]
fn the_same_input_gives_the_same_bytes() {
    let desk = Desk::new();
    for flags in
        ["quadra --players 3 --max-nodes 60", "quadra --players 3 --fold", "quadra --seed 7 --run"]
    {
        for name in ["g.svg", "g.dot", "g.json", "g.html"] {
            assert!(desk.draw(flags, name) == desk.draw(flags, name), "{flags} {name}");
        }
    }
}

#[test]
#[ignore = "needs Graphviz"]
fn graphviz_reads_the_same_graph() {
    let dot = find_program(&["dot"]);
    let desk = Desk::new();
    for flags in ["quadra --players 2 --fold", "quadra --players 2 --fault spin --max-nodes 30"] {
        let graph: Value = serde_json::from_str(&desk.draw(flags, "g.json")).unwrap();
        desk.draw(flags, "g.dot");
        let output = Command::new(&dot).arg("-Tplain").arg(desk.path("g.dot")).output().unwrap();
        assert!(output.status.success(), "{}", errors(&output));
        let plain = String::from_utf8(output.stdout).unwrap();
        let count = |word| plain.lines().filter(|line| line.starts_with(word)).count();
        assert_eq!(
            [count("node "), count("edge ")],
            ["nodes", "edges"].map(|key| list(&graph, key).len())
        );
    }
}

#[test]
fn a_cut_is_marked_in_the_file_and_warned_about() {
    let desk = Desk::new();
    for (what, mark) in [
        ("", "Cut: 10 of the"),
        ("--seed 1 --run", "steps not shown"),
        ("--seed 1 --timeline", "Cut: 10 of"),
    ] {
        let output = desk.riffle(&format!(
            "graph quadra --players 3 --copies 3 {what} --max-nodes 10 --out g.svg"
        ));
        assert!(
            output.status.success() && errors(&output).contains("raise --max-nodes"),
            "{what}: {}",
            errors(&output)
        );
        assert!(std::fs::read_to_string(desk.path("g.svg")).unwrap().contains(mark), "{what}");
    }
}

#[test]
fn options_that_are_left_out_are_not_called_a_cut_of_states() {
    let svg = Desk::new().draw("bingo --fault double-prize --counterexample", "g.svg");
    assert!(svg.contains(" more moves than are drawn") && !svg.contains("Cut:"));
}

#[test]
fn a_stopped_search_is_incomplete_and_the_picture_says_so() {
    let desk = Desk::new();
    let output = desk.riffle("graph quadra --fold --max-states 50 --out g.svg");
    assert_eq!(output.status.code(), Some(3));
    let svg = std::fs::read_to_string(desk.path("g.svg")).unwrap();
    assert!(svg.contains("The search was stopped") && svg.contains("cut here"));
}

#[test]
fn bad_usage_names_its_cause_and_loses_nothing() {
    let desk = Desk::new();
    desk.riffle("verify quadra --players 2 --fault no-wake --trace t.json");
    let trace = std::fs::read(desk.path("t.json")).unwrap();
    let cases = [
        ("quadra", "--out"),
        ("quadra --out g.png", ".svg, .html, .dot or .json"),
        ("--out g.svg", "name a model"),
        ("poker --out g.svg", "unknown model"),
        ("--fold quadra --run --out g.svg", "--fold and --run"),
        ("quadra --timeline --out g.dot", "SVG"),
        ("quadra --bare --out g.html", "--bare is for SVG"),
        ("quadra --lang fr --out g.svg", "pt-BR"),
        ("quadra --run --seed x --out g.svg", "--seed"),
        ("quadra --max-nodes 1 --out g.svg", "--max-nodes"),
        ("quadra --players 2 --only no-deadlock --counterexample --out g.svg", "no counterexample"),
        ("--trace missing.json --out g.svg", "missing.json"),
        ("quadra --players 3 --trace t.json --out g.svg", "--players"),
        ("--trace t.json --out ./t.json", "would be lost"),
    ];
    for (flags, cause) in cases {
        let output = desk.riffle(&format!("graph {flags}"));
        assert_eq!(output.status.code(), Some(2), "{flags}");
        assert!(errors(&output).contains(cause), "{flags}: {}", errors(&output));
    }
    assert_eq!(std::fs::read_dir(desk.path("")).unwrap().count(), 1);
    assert_eq!(std::fs::read(desk.path("t.json")).unwrap(), trace);
}

#[test]
fn the_pictures_in_the_manual_are_what_the_command_draws() {
    let pictures = [
        ("quadra --fold", include_str!("../../docs/images/quadra-folded.svg")),
        (
            "quadra --players 2 --fault no-wake --fold",
            include_str!("../../docs/images/no-wake.svg"),
        ),
    ];
    for (flags, stored) in pictures {
        let is_current = Desk::new().draw(flags, "g.svg") == stored.replace("\r\n", "\n");
        assert!(is_current, "draw it again into docs/images with: riffle graph {flags}");
    }
}
