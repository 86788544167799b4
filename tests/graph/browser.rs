//! The page and the pictures in a real browser.

use crate::chromium::{Browser, Screen};
use crate::list;
use serde_json::{Value, json};

const SPIN: &str = "quadra --players 2 --fault spin --counterexample";

fn current(browser: &mut Browser) -> Value {
    browser.run("currentState()")
}

fn width_of_current(browser: &mut Browser) -> f64 {
    browser.number("boxOf('.current').width")
}

#[test]
#[ignore = "needs Chromium"]
fn the_mouse_pans_zooms_and_picks() {
    let mut browser = Browser::start();
    let graph = browser.open_graph("quadra --players 2 --fold", Screen::Desktop);
    let width = width_of_current(&mut browser);
    let start = browser.middle(".current");
    browser.scroll(start, -200.0);
    assert!(width_of_current(&mut browser) > 1.2 * width);
    browser.click("#fit");
    assert!((width_of_current(&mut browser) - width).abs() < 1.0);

    let other = browser.middle("[data-state='2']");
    browser.drag(other, other.moved(40.0, 0.0));
    assert!((browser.middle(".current").x - start.x - 40.0).abs() < 1.0);
    assert_eq!(current(&mut browser), 0, "the end of a drag is no click");
    browser.click("[data-state='2']");
    let table = browser.text("#table");
    assert_eq!(json!(table.lines().collect::<Vec<_>>()), graph["nodes"][2]["details"]);
    browser.click("#undo");
    assert_eq!(current(&mut browser), 0);

    assert_eq!(browser.run("performance.getEntriesByType('resource').length"), 0);
    let page = std::fs::read_to_string(browser.desk.path("page.html")).unwrap();
    assert!(!page.replace("http://www.w3.org/2000/svg", "").contains("http"));
}

#[test]
#[ignore = "needs Chromium"]
fn the_keyboard_follows_a_run_leaves_it_and_comes_back() {
    let mut browser = Browser::start();
    let graph = browser.open_graph(SPIN, Screen::Desktop);
    let path = list(&graph, "path");
    let edge = |step: usize| &graph["edges"][path[step].as_u64().unwrap() as usize];
    let cycle_start = graph["cycle_start"].as_u64().unwrap() as usize;
    assert!(browser.text("#verdict").contains("no-starvation is violated. "));
    assert!(browser.text("#cycle").contains(&format!("starts at step {cycle_start},")));
    assert!(browser.text("#legend").contains("repeats for ever"));
    for step in (0..path.len()).chain([cycle_start]) {
        let captions = browser.text("#captions");
        assert_eq!(
            captions.contains("the cycle starts here"),
            edge(step)["from"] == edge(cycle_start)["from"]
        );
        assert_eq!(captions.contains("starvation"), edge(step)["role"] == "cycle");
        browser.press("ArrowRight");
        assert_eq!(current(&mut browser), edge(step)["to"]);
    }
    assert!(browser.text("#table").contains(" starve"));
    browser.press("ArrowLeft");
    assert_eq!(current(&mut browser), edge(cycle_start)["from"]);

    browser.open_graph("quadra --seed 42 --run", Screen::Desktop);
    for (key, state) in [("ArrowLeft", 1), ("ArrowRight", 2)] {
        browser.click("#restart");
        browser.press("ArrowRight 3");
        assert!(browser.text("#off-run").contains("off the run"));
        browser.press(key);
        assert_eq!(current(&mut browser), state, "{key} works off the run");
    }

    // Enter keeps the focus among the moves, and on a button that has nothing more to do.
    browser.run("find('#slider').focus()");
    browser.press("ArrowLeft Tab Enter Enter");
    assert_eq!(current(&mut browser), 3);
    assert_eq!(browser.run("document.activeElement.className"), "on-run");
    browser.run("find('#previous').focus()");
    browser.press("Enter Enter Enter Enter");
    assert_eq!(current(&mut browser), 0);
    assert_eq!(browser.run("document.activeElement.id"), "previous");

    let start = browser.middle(".current");
    browser.press("Shift+ArrowUp");
    assert!(browser.middle(".current").y > start.y + 50.0);
    let width = width_of_current(&mut browser);
    browser.press("+");
    assert!(width_of_current(&mut browser) > 1.2 * width);
}

#[test]
#[ignore = "needs Chromium"]
fn the_buttons_of_a_folded_ring_name_the_player_the_result_and_the_order() {
    let mut browser = Browser::start();
    browser.open_graph("quadra --fold", Screen::Desktop);
    let moves = browser.text("#moves");
    for name in ["Ana", "Beto", "Carla", "Daniel"] {
        assert!(moves.contains(&format!("{name} takes")), "{moves}");
        assert!(moves.contains(&format!("{name} claims and wins")), "{moves}");
    }
    browser.press("2");
    assert_eq!(browser.text("#arrival"), "→ Ana takes");
    assert!(browser.text("#table").starts_with("hands 5 4 4 4\npiles 2 2 2 1"));
    let moves = browser.text("#moves");
    let turned = "2. Beto takes\nFrom the left: Beto, Carla, Daniel, Ana\nhands 5 4 4 5\n";
    assert!(moves.contains(turned) && !moves.contains("seat"), "{moves}");
    browser.press("2");
    assert_eq!(browser.text("#arrival"), "→ Beto takes");
    assert_eq!(browser.text("#names"), "Beto, Carla, Daniel, Ana");
    let moves = browser.text("#moves");
    assert!(!moves.contains("Ana takes") && !moves.contains("Beto takes"), "{moves}");
}

#[test]
#[ignore = "needs Chromium"]
fn a_phone_shows_next_with_the_waits_and_obeys_fingers() {
    let mut browser = Browser::start();
    let flags = "quadra --fault hold-both --counterexample --lang pt-BR";
    let graph = browser.open_graph(flags, Screen::Phone);
    for _ in list(&graph, "path") {
        browser.tap("#next");
    }
    assert_eq!(browser.text("#table").matches(" aguarda ").count(), 4);
    for shown in ["#verdict", "#next", "#table"] {
        assert_eq!(browser.run(&format!("isInSight({shown:?}, 'aside')")), true, "{shown}");
    }
    assert_eq!(
        browser.run("[innerWidth, document.documentElement.scrollWidth]"),
        json!([390, 390])
    );

    // The taps come first, since the browser takes one after a swipe for stopping it.
    browser.tap("#fit");
    browser.tap("[data-state='1']");
    assert_eq!(current(&mut browser), 1);
    let width = width_of_current(&mut browser);
    let middle = browser.middle("main");
    let apart = |distance: f64| [middle.moved(-distance, 0.0), middle.moved(distance, 0.0)];
    browser.touch(&apart(40.0), &apart(80.0));
    assert!((width_of_current(&mut browser) / width - 2.0).abs() < 0.05, "a pinch zooms");
    let before = browser.middle(".current");
    browser.touch(&[middle], &[middle.moved(0.0, 50.0)]);
    assert!((browser.middle(".current").y - before.y - 50.0).abs() < 1.0, "a finger pans");
    assert_eq!(current(&mut browser), 1, "neither of them picks a state");
}

#[test]
#[ignore = "needs Chromium"]
fn a_large_graph_shows_the_current_state_among_its_neighbours() {
    let mut browser = Browser::start();
    let graph = browser.open_graph("quadra --players 3 --max-nodes 400", Screen::Desktop);
    assert!(browser.text("#cut").starts_with("Cut: 400 of the "));
    for _ in 0..4 {
        let here = current(&mut browser);
        let leaving = list(&graph, "edges").iter().filter(|edge| edge["from"] == here);
        let targets: Vec<&Value> = leaving.map(|edge| &edge["to"]).collect();
        for target in &targets {
            let is_in_sight = format!("isInSight(\"[data-state='{target}']\", 'main')");
            assert_eq!(browser.run(&is_in_sight), true, "{target} from {here}");
        }
        assert!(browser.number("document.querySelectorAll('.state').length") < 15.0);
        assert_eq!(browser.run("misplacedLabels()"), json!([]));
        browser.click(&format!("[data-state='{}']", targets[0]));
        assert_eq!(current(&mut browser), *targets[0]);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn no_label_overlaps_another_or_leaves_its_picture() {
    let mut browser = Browser::start();
    let pictures = [
        "quadra --players 3 --fold --lang pt-BR",
        "quadra --players 3 --variant four --fold --bare",
        "quadra --players 2 --fault spin --spurious --max-nodes 60",
        "quadra --seed 42 --run --max-nodes 20",
        "quadra --players 2 --fault no-wake --counterexample --lang pt",
        "quadra --players 2 --fault hold-both --counterexample --timeline --bare --lang pt",
        "bingo --seed 7 --run",
        "quadra --seed 42 --timeline",
        "quadra --seed 42 --timeline --no-reduce --max-nodes 40",
    ];
    let pictures = pictures.map(|flags| browser.desk.draw(flags, "picture.svg")).concat();
    let page = format!("<!doctype html><meta charset=utf-8>{pictures}");
    std::fs::write(browser.desk.path("all.html"), page).unwrap();
    browser.open("all.html", Screen::Desktop);
    assert_eq!(browser.run("misplacedLabels()"), json!([]));
}

#[test]
#[ignore = "needs Chromium"]
fn a_page_opens_on_a_state_and_a_large_one_on_its_failure() {
    let mut browser = Browser::start();
    for flags in ["quadra --fold", "quadra --seed 42 --run", SPIN, "quadra --fault hold-both"] {
        browser.desk.draw(flags, "page.html");
        for screen in [Screen::Desktop, Screen::Phone] {
            browser.open("page.html", screen);
            assert_eq!(browser.run("isInSight('.current', 'main')"), true, "{flags}");
            assert!(browser.number("smallestText()") >= 9.9, "{flags}");
        }
    }
    assert!(browser.text("#captions").contains("deadlock"));
}

#[test]
#[ignore = "needs Chromium"]
fn a_reload_keeps_the_state_the_way_there_and_the_zoom() {
    let mut browser = Browser::start();
    browser.open_graph("quadra --seed 42 --run", Screen::Desktop);
    assert!(browser.text("h1").contains("seed 42"));
    browser.press("ArrowRight ArrowRight + ArrowRight");
    let width = width_of_current(&mut browser);
    browser.reload();
    assert_eq!(current(&mut browser), 3);
    assert!((width_of_current(&mut browser) - width).abs() < 1.0);
    assert_eq!(browser.run("isInSight('.current', 'main')"), true);
    browser.click("#undo");
    assert_eq!(current(&mut browser), 2);

    browser.run("history.replaceState(null, '', '#state=9999&step=x')");
    browser.reload();
    assert_eq!(current(&mut browser), 0, "a place that the graph lacks is the start");
}

#[test]
#[ignore = "needs Chromium"]
fn a_phone_does_not_shrink_the_text_of_a_picture_or_a_report() {
    let mut browser = Browser::start();
    browser.desk.draw("quadra --fold", "fold.svg");
    browser.desk.draw("quadra --seed 42 --timeline", "timeline.svg");
    assert!(browser.desk.riffle("report --short --sample 50 --lang en --out .").status.success());
    for file in ["fold.svg", "timeline.svg", "report.en.html"] {
        browser.open(file, Screen::Phone);
        let size = browser.number("smallestText()");
        assert!(size >= 10.9, "{file}: {size}");
    }
}
