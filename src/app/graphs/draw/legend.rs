//! The key to the kinds of line that a graph has.

use super::graph::{Label, Move, Role, StateGraph};
use super::layout::Point;
use super::move_svg::{Line, draw_badge};
use super::svg::{Canvas, INK, SAMPLE_WIDTH};
use petgraph::visit::EdgeRef;
use riffle_base::phrase::{Phrase, phrase};
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Entry {
    pub name: String,
    /// `None` for the badge of an implied move.
    pub line: Option<Line>,
}

pub(super) fn entries(drawn: &StateGraph) -> Vec<Entry> {
    let moves = || drawn.graph.edge_weights();
    let in_ink = |sample: Move, name: Phrase| Entry {
        name: drawn.language.say(&name),
        line: Some(Line { colour: INK, ..sample.line() }),
    };
    let mut entries = Vec::new();
    let roles = [
        (Role::Run, phrase!("the run")),
        (Role::Cycle, phrase!("∞ repeats for ever")),
        (Role::NotTaken, phrase!("not taken")),
    ];
    for (role, name) in roles {
        if moves().any(|step| step.role == role) {
            entries.push(in_ink(Move { role, ..Move::default() }, name));
        }
    }
    if moves().any(|step| step.spurious) {
        let sample = Move { spurious: true, ..Move::default() };
        entries.push(in_ink(sample, phrase!("spurious wake-up")));
    }
    for step in moves().filter(|step| step.role != Role::Implied) {
        if let Label::InLegend(name) = &step.label
            && entries.iter().all(|entry| entry.name != *name)
        {
            entries.push(Entry { name: name.clone(), line: Some(step.line()) });
        }
    }
    let implied = drawn.graph.edge_references().find(|edge| edge.weight().role == Role::Implied);
    if let Some(edge) = implied {
        let state = drawn.graph[edge.target()].label.join(" ");
        let name = drawn.language.say(&phrase!("also leads to “{state}”", state));
        entries.push(Entry { name, line: None });
    }
    entries
}

/// Returns the height below it.
pub(super) fn draw(canvas: &mut Canvas, drawn: &StateGraph, top: f64, width: f64) -> f64 {
    let entries = entries(drawn);
    let names: Vec<&str> = entries.iter().map(|entry| entry.name.as_str()).collect();
    canvas.legend(&names, (top, width), |canvas, index, (x, y)| match entries[index].line {
        Some(line) => canvas.line(&[(x, y), (x + SAMPLE_WIDTH, y)], &line.style()),
        None => draw_badge(canvas, Point { x: x + SAMPLE_WIDTH * 0.75, y }),
    })
}
