//! A state graph as its reader sees it, and the formats that it can be written in.

use super::heading::Heading;
use super::{dot, graph_svg, json, page};
use crate::app::language::Language;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use riffle_base::phrase::{Phrase, phrase, plural};
use serde::Serialize;

/// What makes a state stand out. Later kinds are graver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    #[default]
    Plain,
    End,
    Win,
    Endless,
    Starving,
    Deadlock,
    Violation,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    /// The lines in the state's box.
    pub label: Vec<String>,
    /// What is wrong here, such as who starves. It stands under the label.
    pub findings: Vec<String>,
    /// The lines shown on a click, where there is more to say than the label.
    pub details: Vec<String>,
    pub kind: Kind,
    /// Some of the moves from here are left out.
    pub cut: bool,
    /// It stands for every turn of the ring of processes, so any of them may be the first in it.
    pub turns: bool,
    /// For the builder to recognise the state by after a cut.
    pub origin: usize,
}

/// A move's part in the story.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Role {
    #[default]
    Plain,
    Run,
    Cycle,
    NotTaken,
    /// Stands for a stretch of the run that was cut out.
    Skipped,
    /// One of many moves to the same state. A picture shows it as a badge where it starts.
    Implied,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Move {
    /// An index into [`StateGraph::actors`].
    pub actor: Option<usize>,
    /// The whole sentence, such as "Ana takes 3C".
    pub text: String,
    pub label: Label,
    /// In a folded graph, each process that can make the move.
    pub picks: Vec<Pick>,
    pub role: Role,
    /// A wake-up that nobody asked for.
    pub spurious: bool,
    /// Picks the colour of a move that has no single actor.
    pub tint: Option<usize>,
    /// For the builder to recognise the move by after a cut.
    pub origin: Option<usize>,
}

/// One process's way to make a move of a folded graph.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Pick {
    /// Counted round the ring from the process that the state shows first.
    pub mover: usize,
    pub verb: String,
    /// The process that the next state shows first, counted in the same way.
    pub next_first: usize,
}

/// What a picture writes on the line of a move.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Label {
    /// Its text.
    #[default]
    Text,
    Short(String),
    /// Nothing: the legend gives this name to the colour and the dashes of its tint.
    InLegend(String),
}

/// The first state added is the start. All text is in `language` already.
#[derive(Clone, Debug, Default)]
pub(crate) struct StateGraph {
    pub heading: Heading,
    pub language: Language,
    /// For a document that has its own caption: an SVG then has no heading and no tooltips.
    pub is_bare: bool,
    pub actors: Vec<String>,
    pub graph: DiGraph<State, Move>,
    /// The run, as consecutive moves from the start. It may be empty.
    pub path: Vec<EdgeIndex>,
    /// The position in `path` from which it repeats for ever.
    pub cycle_start: Option<usize>,
    /// How many states were found but are not in `graph`.
    pub left_out: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Dot,
    Svg,
    Json,
    Html,
}

impl Format {
    /// The most states that stay usable in this format.
    pub fn state_limit(self) -> usize {
        match self {
            Format::Svg => 300,
            Format::Dot => 500,
            Format::Html => 1000,
            Format::Json => 50_000,
        }
    }
}

impl Kind {
    /// Whether a property is violated in such a state, or on its cycle.
    pub fn is_bad(self) -> bool {
        self > Kind::Win
    }

    pub(super) fn caption(self) -> Option<Phrase> {
        match self {
            Kind::Plain => None,
            Kind::End => Some(phrase!("■ end")),
            Kind::Win => Some(phrase!("★ win")),
            Kind::Endless => Some(phrase!("∞ never ends")),
            Kind::Starving => Some(phrase!("∞ starvation")),
            Kind::Deadlock => Some(phrase!("× deadlock")),
            Kind::Violation => Some(phrase!("! violation")),
        }
    }
}

impl Role {
    pub(super) fn is_taken(self) -> bool {
        matches!(self, Role::Run | Role::Cycle | Role::Skipped)
    }
}

impl StateGraph {
    /// Writes all of the graph, so [`cut`](Self::cut) a large one first.
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Dot => dot::render(self),
            Format::Svg => graph_svg::render(self),
            Format::Json => json::render(self) + "\n",
            Format::Html => page::render(self),
        }
    }

    /// Sets the run, and marks its moves.
    pub fn set_path(&mut self, path: Vec<EdgeIndex>, cycle_start: Option<usize>) {
        for (position, &edge) in path.iter().enumerate() {
            let repeats = cycle_start.is_some_and(|start| position >= start);
            self.graph[edge].role = if repeats { Role::Cycle } else { Role::Run };
        }
        self.path = path;
        self.cycle_start = cycle_start;
    }

    pub fn is_cut(&self) -> bool {
        self.left_out > 0 || self.graph.node_weights().any(|state| state.cut)
    }

    /// The sentence that says what is missing, if anything is.
    pub(super) fn cut_notice(&self) -> Option<String> {
        let marked = self.graph.node_weights().filter(|state| state.cut).count();
        let notice = if self.left_out > 0 {
            let shown = Phrase::number(self.graph.node_count());
            let found = Phrase::number(self.graph.node_count() + self.left_out);
            phrase!("Cut: {shown} of the {found} states found are shown.", shown, found)
        } else if marked > 0 {
            plural!(
                marked,
                "{count} state has more moves than are drawn.",
                "{count} states have more moves than are drawn."
            )
        } else {
            return None;
        };
        Some(self.language.say(&notice))
    }

    pub(super) fn source(&self, edge: EdgeIndex) -> NodeIndex {
        self.graph.raw_edges()[edge.index()].source()
    }

    pub(super) fn target(&self, edge: EdgeIndex) -> NodeIndex {
        self.graph.raw_edges()[edge.index()].target()
    }

    /// The words above a state's label, so that it stands out without colour.
    pub(super) fn captions(&self, node: NodeIndex) -> Vec<String> {
        let state = &self.graph[node];
        let cycle_start = self.cycle_start.map(|position| self.source(self.path[position]));
        let captions = [
            (node.index() == 0).then(|| phrase!("▶ start")),
            state.kind.caption(),
            (cycle_start == Some(node)).then(|| phrase!("↻ the cycle starts here")),
            state.cut.then(|| phrase!("… cut here")),
        ];
        captions.iter().flatten().map(|caption| self.language.say(caption)).collect()
    }
}
