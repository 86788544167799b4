//! A graph as one HTML page that needs no network: the SVG, the JSON and a script.
//!
//! A small graph is shown whole. A large one would be unreadable that way, and slow, so the page
//! gets each state's box by itself and shows the current state among its neighbours.

use super::graph::{Pick, StateGraph};
use super::graph_svg::Diagram;
use super::layout::Point;
use super::move_svg::Line;
use super::state_svg::StateBox;
use super::svg::{Canvas, MARGIN, colour_of};
use super::{json, legend};
use minijinja::{Environment, context};
use riffle_base::phrase::{Phrase, phrase};
use serde::Serialize;
use std::collections::BTreeMap;

/// A graph is shown whole up to this many states, and this many pixels across.
const MOST_STATES_SHOWN_WHOLE: usize = 300;
const MOST_WIDTH_SHOWN_WHOLE: f64 = 4000.0;

/// Each script uses only those before it.
const SCRIPT: &str = concat!(
    include_str!("page/data.js"),
    include_str!("page/camera.js"),
    include_str!("page/picture.js"),
    include_str!("page/walk.js"),
    include_str!("page/bookmark.js"),
    include_str!("page/panel.js"),
);

/// What the script needs beyond the graph's JSON.
#[derive(Serialize)]
struct Looks<'a> {
    is_whole: bool,
    /// The step of the run at which the page opens.
    opening_step: usize,
    /// Each actor's.
    colours: Vec<&'static str>,
    states: Vec<StateLook>,
    moves: Vec<MoveLook<'a>>,
}

#[derive(Serialize)]
struct StateLook {
    captions: Vec<String>,
    /// The name of its kind.
    kind: Option<String>,
    turns: bool,
    width: f64,
    height: f64,
}

#[derive(Serialize)]
struct MoveLook<'a> {
    line: Line,
    picks: &'a [Pick],
}

pub(super) fn render(drawn: &StateGraph) -> String {
    let whole = whole_picture(drawn);
    let looks = looks(drawn, whole.is_some());
    let looks = serde_json::to_string(&looks).expect("the looks have only text keys");
    let values = context! {
        language => drawn.language.code(),
        words => words(drawn),
        title => drawn.heading.title,
        subtitle => drawn.heading.subtitle,
        verdict => drawn.heading.verdict,
        notes => drawn.heading.notes,
        cut => drawn.cut_notice(),
        legend => legend::entries(drawn),
        is_whole => whole.is_some(),
        picture => whole.unwrap_or_else(|| loose_boxes(drawn)),
        graph => for_script_element(&json::render(drawn)),
        looks => for_script_element(&looks),
        style => include_str!("page/page.css"),
        script => SCRIPT,
    };
    Environment::new()
        .render_named_str("page.html", include_str!("page/page.html"), values)
        .expect("the page's template is valid")
}

/// With no `<` in it, JSON cannot end its script element.
fn for_script_element(json: &str) -> String {
    json.replace('<', "\\u003c")
}

fn whole_picture(drawn: &StateGraph) -> Option<String> {
    if drawn.graph.node_count() > MOST_STATES_SHOWN_WHOLE {
        return None;
    }
    let diagram = Diagram::new(drawn);
    let size = diagram.size();
    if size.width > MOST_WIDTH_SHOWN_WHOLE {
        return None;
    }
    let mut canvas = Canvas::default();
    diagram.draw(&mut canvas, Point { x: MARGIN, y: MARGIN });
    Some(
        canvas
            .finish(&drawn.heading.title, (size.width + 2.0 * MARGIN, size.height + 2.0 * MARGIN)),
    )
}

/// Every state's box, around the origin, for the script to copy.
fn loose_boxes(drawn: &StateGraph) -> String {
    let mut canvas = Canvas::default();
    for node in drawn.graph.node_indices() {
        StateBox::of(drawn, node).draw_numbered(&mut canvas, Point::default(), node.index());
    }
    canvas.finish(&drawn.heading.title, (1.0, 1.0))
}

fn looks(drawn: &StateGraph, is_whole: bool) -> Looks<'_> {
    let states = drawn.graph.node_indices().map(|node| {
        let shown = StateBox::of(drawn, node);
        let size = shown.size();
        StateLook {
            kind: shown.state.kind.caption().map(|caption| drawn.language.say(&caption)),
            turns: shown.state.turns,
            captions: shown.captions,
            width: size.width.ceil(),
            height: size.height.ceil(),
        }
    });
    let moves = drawn.graph.edge_weights();
    let moves = moves.map(|step| MoveLook { line: step.line(), picks: &step.picks });
    Looks {
        is_whole,
        opening_step: if is_whole { 0 } else { step_of_failure(drawn).unwrap_or(0) },
        colours: (0..drawn.actors.len()).map(|actor| colour_of(Some(actor))).collect(),
        states: states.collect(),
        moves: moves.collect(),
    }
}

/// Where the run goes wrong, which a picture of the start's neighbours would not show.
fn step_of_failure(drawn: &StateGraph) -> Option<usize> {
    let last = drawn.target(*drawn.path.last()?);
    drawn.graph[last].kind.is_bad().then(|| drawn.cycle_start.unwrap_or(drawn.path.len()))
}

/// The page's own words, by the names that its template uses.
fn words(drawn: &StateGraph) -> BTreeMap<&'static str, String> {
    let cycle = match drawn.cycle_start {
        Some(start) => phrase!(
            "The cycle starts at step {start}, and repeats for ever.",
            start = Phrase::number(start)
        ),
        None => Phrase::default(),
    };
    let words = [
        ("zoom_in", phrase!("Zoom in")),
        ("zoom_out", phrase!("Zoom out")),
        ("fit", phrase!("Fit")),
        ("previous", phrase!("Previous")),
        ("next", phrase!("Next")),
        ("step", phrase!("Step")),
        ("cycle", cycle),
        ("off_run", phrase!("This is off the run. Next returns to it.")),
        ("state", phrase!("State")),
        ("order", phrase!("From the left:")),
        ("who_moves", phrase!("Who moves next?")),
        ("stuck", phrase!("Nobody can move.")),
        ("more", phrase!("The graph is cut here: some moves are not shown.")),
        ("unfollowed", phrase!("This branch was not followed any further.")),
        ("undo", phrase!("Undo")),
        ("restart", phrase!("Back to the start")),
        ("about", phrase!("About this graph")),
        (
            "neighbours",
            phrase!(
                "It is too large to show whole. The picture has the current state, with the \
                 states before it on its left and those after it on its right."
            ),
        ),
        (
            "hint",
            phrase!(
                "Drag to pan, scroll or pinch to zoom, and click a state to see it. The left and \
                 right arrows step, 1 to 9 pick a move, + and - zoom, and Shift with an arrow pans."
            ),
        ),
    ];
    words.iter().map(|(name, phrase)| (*name, drawn.language.say(phrase))).collect()
}
