//! Languages, and pictures for a document.

use crate::{Desk, words};

/// At the width and height that an A4 page leaves for a figure, 12 pixels are then 7 points.
const MOST_WIDTH: u32 = 845;
const MOST_HEIGHT: u32 = 1045;

#[test]
fn each_pile_stands_under_its_hand_in_every_language() {
    for (language, hands, piles) in [
        ("en", "hands 4 4", "piles 2 2"),
        ("pt", "mãos   4 4", "montes 2 2"),
        ("pt-BR", "mãos   4 4", "pilhas 2 2"),
    ] {
        let svg =
            Desk::new().draw(&format!("quadra --players 2 --fold --lang {language}"), "g.svg");
        assert!(words(&svg).contains(&format!("{hands} {piles}")), "{}", words(&svg));
    }
}

#[test]
#[ignore = "slow"]
fn no_english_is_left_in_a_portuguese_picture() {
    let desk = Desk::new();
    let english = [
        "the", "and", "waits", "holds", "takes", "discards", "pile", "player", "card", "cards",
        "start", "violated", "state", "states", "seat", "prize", "locks", "Next", "step",
    ];
    for flags in [
        "quadra --players 2 --fault no-wake --fold",
        "quadra --players 2 --fault spin --max-nodes 40",
        "quadra --players 2 --fault hold-both --counterexample",
        "quadra --seed 42 --timeline",
        "bingo --seed 6 --fault hasty-caller --counterexample",
    ] {
        for language in ["pt", "pt-BR"] {
            let text = words(&desk.draw(&format!("{flags} --lang {language}"), "g.svg"));
            let left = text.split([' ', ',', '.', ':']).find(|word| english.contains(word));
            assert_eq!(left, None, "{flags}: {text}");
        }
    }
    let flags = "quadra --players 2 --fold";
    let page = desk.draw(&format!("{flags} --lang pt-BR"), "g.html");
    assert!(page.contains(r#"<html lang="pt-BR">"#) && page.contains("Quem joga a seguir?"));
    assert_eq!(desk.draw(&format!("{flags} --lang pt"), "g.json"), desk.draw(flags, "g.json"));
}

#[test]
fn the_real_table_is_legible_on_a_page() {
    let svg = Desk::new().draw("quadra --fold --bare --lang pt", "g.svg");
    let size = svg.split("viewBox=\"0 0 ").nth(1).unwrap().split('"').next().unwrap();
    let size: Vec<u32> = size.split(' ').map(|number| number.parse().unwrap()).collect();
    assert!(size[0] <= MOST_WIDTH && size[1] <= MOST_HEIGHT, "{size:?}");
    assert_eq!(svg.matches("class=\"state\"").count(), 45);
    assert_eq!(words(&svg).matches("descarta").count(), 1, "only the legend names the moves");
}

#[test]
#[ignore = "slow"]
fn a_bare_figure_shows_its_fault_and_no_source_line() {
    let desk = Desk::new();
    for (flags, shown) in [
        (
            "quadra --players 2 --fault hold-both",
            ["Ana holds the lock on pile 1", "pile 0, held by Beto"],
        ),
        ("quadra --players 2 --fault wait-once", ["! violation", " is violated"]),
        ("bingo --seed 6 --fault hasty-caller", ["first-finisher is violated", "but player"]),
    ] {
        for kind in ["--timeline", "--no-branches"] {
            let svg = desk.draw(&format!("{flags} --counterexample {kind} --bare"), "g.svg");
            assert!(shown.iter().all(|it| words(&svg).contains(it)), "{flags}: {}", words(&svg));
            assert!(!svg.contains(".rs:") && !svg.contains("<title>"), "{flags}");
        }
    }
}
