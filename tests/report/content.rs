//! What the report says, against what the commands beside it print.

use super::*;

fn json_of(folder: &Folder, command: &Value) -> Value {
    let line = command.as_str().unwrap().trim_start_matches("riffle ").replace(" --json", "");
    let output = folder.command().args(line.split(' ')).arg("--json").output().unwrap();
    serde_json::from_slice(&output.stdout).expect(&line)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

#[test]
#[ignore = "slow"]
fn the_commands_give_the_matches_and_comparisons() {
    let (folder, evidence) = (Folder::with_report(), evidence());
    for series in items(&evidence["series"]) {
        assert_eq!(json_of(&folder, &series["command"])["matches"], series["simulated"]);
        let recorded = &series["threads"][9];
        let line = format!("replay reports/{} --json", recorded["trace"].as_str().unwrap());
        let replayed: Value = serde_json::from_str(&folder.run(&line, 0)).unwrap();
        for key in ["winner", "seconds", "moves", "deal"] {
            assert_eq!(replayed["matches"][0][key], recorded[key], "{replayed}");
        }
    }
    for group in items(&evidence["comparison"]) {
        let summary = folder.run(&group["command"].as_str().unwrap()["riffle ".len()..], 0);
        let wins = items(&group["seats"]).iter();
        let wins = wins.map(|seat| format!("{} {}", seat["name"].as_str().unwrap(), seat["wins"]));
        let mean = |key: &str| group[key]["value"].as_f64().unwrap();
        let moves = mean("winner_moves");
        let averages = format!("on average {moves:.1} moves and {:.3} ms", mean("micros") / 1e3);
        for part in [wins.collect::<Vec<_>>().join(", "), averages] {
            assert!(summary.contains(&part), "{summary} has no {part}");
        }
    }
}

#[test]
#[ignore = "slow"]
fn the_commands_give_the_verdicts_and_counterexamples() {
    let (folder, evidence) = (Folder::with_report(), evidence());
    let checks = json_of(&folder, &evidence["proof"]["command"])["checks"].clone();
    for check in items(&checks) {
        let mut searches = items(&evidence["proof"]["searches"]).iter();
        let search = searches.find(|search| search["scope"] == check["scope"]).unwrap();
        assert_eq!(search["verdicts"][check["property"].as_str().unwrap()], check["verdict"]);
        assert_eq!(search["states"], check["states"]);
        assert_eq!(search["executions"], check["executions"]);
    }
    for fault in ["proof", "bingo_proof"].iter().flat_map(|it| items(&evidence[it]["faults"])) {
        let found = json_of(&folder, &fault["command"]);
        let violated = items(&found["checks"]).iter().filter(|it| it["verdict"] == "violated");
        let violated: Vec<_> = violated.map(|check| check["property"].clone()).collect();
        assert_eq!(violated, items(&fault["violated"]));
        let trace = riffle::Trace::load(folder.0.path().join(found["trace"].as_str().unwrap()));
        assert_eq!(fault["story"]["operations"], trace.unwrap().events().len());
    }
}

#[test]
#[ignore = "slow"]
fn the_commands_give_the_bingo_figures() {
    let (folder, bingo) = (Folder::with_report(), evidence()["bingo"].clone());
    let tournament = json_of(&folder, &bingo["tournament"]["command"]);
    assert_eq!(tournament["gains"], bingo["tournament"]["gains"]);
    let games = json_of(&folder, &bingo["shuffles"][1]["command"])["games"].clone();
    let draws: f64 = items(&games).iter().map(|game| game["decided_at"][2].as_f64().unwrap()).sum();
    let mean = draws / items(&games).len() as f64;
    let reported = bingo["prizes"][2]["mean_draw_with_swaps"]["value"].as_f64().unwrap();
    assert!((reported - mean).abs() < 1e-9, "{reported} is not {mean}");
}

#[test]
#[ignore = "slow: draws every figure again"]
fn the_command_under_each_figure_draws_that_very_figure() {
    let folder = Folder::with_report();
    let mut figures = 0;
    for after_image in written("report.pt-BR.md").split("\n![").skip(1) {
        let path = after_image.split_once("](").unwrap().1.split_once(')').unwrap().0;
        let name = path.rsplit('/').next().unwrap();
        let caption = after_image.split("\n\n").nth(1).unwrap();
        let line = caption.split('`').rev().nth(1).unwrap().strip_prefix("riffle ").unwrap();
        let drawn = match line.strip_suffix(&format!(" > {name}")) {
            Some(line) => ended(folder.inside(line), 0),
            None => {
                ended(folder.inside(line), 0);
                folder.read(name)
            }
        };
        assert!(drawn == written(path), "{line} does not draw {path}");
        figures += 1;
    }
    assert_eq!(figures, 18);
}

#[test]
#[ignore = "slow"]
fn figures_and_tables_are_numbered_in_order() {
    let editions =
        [("en", "Figure", "Table"), ("pt", "Figura", "Tabela"), ("pt-BR", "Figura", "Tabela")];
    for (language, figure, table) in editions {
        let text = written(&format!("report.{language}.md"));
        for kind in [figure, table] {
            let opening = format!("\n> **{kind} ");
            let captions = text.split(&opening).skip(1);
            let numbers: Vec<usize> =
                captions.map(|it| it.split('.').next().unwrap().parse().unwrap()).collect();
            assert_eq!(numbers, Vec::from_iter(1..=numbers.len().max(1)), "{language} {kind}");
            assert!(!text.contains(&format!("{kind} {}", numbers.len() + 1)), "{language} {kind}");
        }
    }
}

#[test]
#[ignore = "slow"]
fn the_contents_link_to_every_section() {
    let page = written("report.en.html");
    let (contents, body) = page.split_once("<nav>").unwrap().1.split_once("</nav>").unwrap();
    let after = |text: &'static str, mark| -> Vec<&str> {
        text.split(mark).skip(1).map(|rest| rest.split('"').next().unwrap()).collect()
    };
    assert_eq!(after(contents, "href=\"#"), after(body, " id=\""));
    assert!(contents.contains("Larger tables") && contents.contains("References"));
}

#[test]
#[ignore = "slow"]
fn the_brazilian_edition_uses_the_words_of_the_exercise() {
    let page = written("report.pt-BR.html");
    for word in [
        "pilha",
        "FIFO",
        "jogadas",
        "ganhador",
        "reivindicar a vitória",
        "mão de cinco",
        "deadlock",
        "starvation",
        "While",
        "Rust",
    ] {
        assert!(page.contains(word), "{word}");
    }
    for european in ["monte", "trinco", "vencedor", "impasse", "inanição", "prémio"] {
        assert!(!page.contains(european), "{european}");
    }
}

#[test]
#[ignore = "slow"]
fn the_title_page_stays_text() {
    let escaped = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    for page in ["report.en.html", "report.pt.html"].map(written) {
        assert!(page.contains(&format!("<h1>{}</h1>", escaped(TITLE))));
        assert!(page.contains(&format!("<strong>{}</strong>", escaped(AUTHOR))));
        assert!(page.contains(&format!("<p>{}</p>\n<p>{DATE}</p>", escaped(COURSE))));
        for outside in ["<script", "<img", "<link", "href=\"c", "src="] {
            assert!(!page.contains(outside), "{outside}");
        }
        assert_eq!(page.matches("<svg").count(), written("report.en.md").matches("\n![").count());
    }
}

#[test]
#[ignore = "slow"]
fn no_source_line_reaches_what_is_compared() {
    for (path, text) in WRITTEN.iter().filter(|(path, _)| !path.starts_with("reports/traces")) {
        assert!(!text.contains(".rs:"), "{path:?}");
    }
}

#[test]
#[ignore = "slow"]
fn the_portuguese_editions_have_the_same_exhibits_and_no_english_prose() {
    let english = written("report.en.md");
    for language in ["pt", "pt-BR"] {
        let portuguese = written(&format!("report.{language}.md"));
        for mark in ["\n#", "\n|", "\n![", "\n> `riffle", "\\["] {
            assert_eq!(english.matches(mark).count(), portuguese.matches(mark).count(), "{mark}");
        }
        // The sources keep their own titles.
        let (body, _) = portuguese.split_once("\n# Referências").unwrap();
        let prose = body.split('`').step_by(2).collect::<Vec<_>>().join(" ");
        let folder = Path::new("reports/figures").join(language);
        let figures = WRITTEN.iter().filter(|(path, _)| path.starts_with(&folder));
        let tags = figures.flat_map(|(_, svg)| svg.split('<'));
        for text in tags.filter_map(|tag| Some(tag.split_once('>')?.1)).chain([&*prose]) {
            let mut words = text.split([' ', '\u{a0}', ',', '.', '\n']);
            let english =
                ["the", "and", "of", "is", "to", "that", "with", "pile", "waits", "player"];
            assert_eq!(words.find(|word| english.contains(word)), None, "{language}: {text:.200}");
        }
    }
}

/// Runs the command under each table whose name is `wanted`, and gives how many there were.
fn compare_tables(wanted: impl Fn(&str) -> bool) -> usize {
    let folder = Folder::with_report();
    let words = |row: &str| {
        let row = row.replace("&nbsp;", " ").replace(['|', '`', '*', '\\'], " ");
        // A cell's closing mark may stand before a comma.
        row.split_whitespace().collect::<Vec<_>>().join(" ").replace(" ,", ",")
    };
    let blocks: Vec<&str> = written("report.pt.md").split("\n\n").map(str::trim).collect();
    let mut compared = 0;
    for [table, caption] in blocks.array_windows() {
        let Some((_, line)) = caption.split_once("`riffle report --table ") else { continue };
        if !wanted(line.split(' ').next().unwrap()) {
            continue;
        }
        let printed =
            ended(folder.inside(&format!("report --table {}", line.trim_matches('`'))), 0);
        let rows = table.lines().filter(|row| !row.contains("--|") && !row.contains("-:|"));
        assert_eq!(Vec::from_iter(printed.lines().map(words)), Vec::from_iter(rows.map(words)));
        compared += 1;
    }
    compared
}

#[test]
#[ignore = "slow"]
fn the_command_under_the_table_of_checks_prints_it() {
    assert_eq!(compare_tables(|name| name == "checks"), 1);
}

#[test]
#[ignore = "slow: works the report out again for each table"]
fn the_command_under_each_table_prints_that_very_table() {
    assert_eq!(compare_tables(|_| true), 18);
}
