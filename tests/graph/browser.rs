//! The page and the pictures in a real browser. Only local files are opened.

use crate::{Desk, errors, find_program};
use std::process::Command;

const OFFLINE: [&str; 7] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

/// Runs a function of `browser.js` in `page`, and fails with what it throws.
fn check(desk: &Desk, page: &str, function: &str) {
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let Some(browser) = find_program(&names) else { return };
    let script =
        format!("<script>{{{}\nreport({function});}}</script>", include_str!("browser.js"));
    std::fs::write(desk.path("test.html"), format!("{page}{script}")).unwrap();
    let mut command = Command::new(browser);
    command.args(OFFLINE).arg(format!("--user-data-dir={}", desk.path("profile").display()));
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&desk.path("test.html").metadata().unwrap()) == 0 {
        // Chromium refuses to start as root with its sandbox.
        command.arg("--no-sandbox");
    }
    command.args(["--window-size=1300,900", "--dump-dom"]).arg(desk.path("test.html"));
    let output = command.output().unwrap();
    let dom = String::from_utf8_lossy(&output.stdout);
    let result = dom.split("data-result=\"").nth(1).and_then(|rest| rest.split('"').next());
    assert_eq!(result.unwrap_or_else(|| panic!("{}", errors(&output))), "passed");
}

#[test]
fn a_reader_can_pan_zoom_click_step_and_choose() {
    let desk = Desk::new();
    let page = desk.draw("quadra --players 2 --fault spin --counterexample", "page.html");
    assert!(!page.replace("http://www.w3.org/2000/svg", "").contains("http"));
    check(&desk, &page, "usePage");
}

#[test]
fn no_label_overlaps_another_or_leaves_its_picture() {
    let desk = Desk::new();
    let pictures = [
        "quadra --fold",
        "quadra --players 2 --fault spin --spurious --max-nodes 60",
        "quadra --seed 42 --run --max-nodes 20",
        "quadra --fault no-wake --counterexample",
        "quadra --seed 42 --timeline",
        "quadra --seed 42 --timeline --no-reduce --max-nodes 40",
    ];
    let pictures = pictures.map(|flags| desk.draw(flags, "picture.svg")).concat();
    check(&desk, &format!("<!doctype html><meta charset=utf-8>{pictures}"), "measureLabels");
}
