//! A graph as SVG: decides what is drawn as what, has it laid out, and draws it.

use super::graph::{Role, State, StateGraph};
use super::layout::{self, Layout, Point, Size};
use super::legend;
use super::move_svg::{draw_badge, draw_move};
use super::state_svg::StateBox;
use super::svg::{Canvas, MARGIN, Px};
use petgraph::graph::{EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;
use riffle_base::phrase::phrase;
use std::collections::BTreeSet;

/// The widths at which a move's text is broken. Narrow labels suit a broad graph.
const WIDE_LABEL: f64 = 260.0;
const NARROW_LABEL: f64 = 72.0;
/// A graph that is no wider than this, or than its own height, keeps its wide labels.
const BROAD: f64 = 1000.0;
const LEAST_WIDTH: f64 = 520.0;
/// A longer arrow could not be followed by eye, and would cost a slot in every row on its way. So
/// it ends at once, in a connector that names its target. The run is always drawn in full.
const MOST_DEPTHS_SPANNED: usize = 16;
/// How much straighter the run is kept than the other moves.
const RUN_WEIGHT: f64 = 400.0;

/// A graph with a place for everything.
pub(super) struct Diagram<'a> {
    drawn: &'a StateGraph,
    boxes: Vec<StateBox<'a>>,
    /// The layout's nodes are the boxes, and then these.
    connectors: Vec<Connector>,
    /// The moves that are drawn as lines, in order. They are the layout's edges.
    arrows: Vec<Arrow>,
    layout: Layout,
}

/// A small box that stands for a state far away.
struct Connector {
    stand_in: State,
    target: NodeIndex,
    depth: usize,
}

struct Arrow {
    edge: EdgeIndex,
    /// The layout's node at which it ends.
    to: usize,
    label: Vec<String>,
}

pub(super) fn render(drawn: &StateGraph) -> String {
    let diagram = Diagram::new(drawn);
    let size = diagram.size();
    let width = (size.width + 2.0 * MARGIN).max(LEAST_WIDTH);
    let mut canvas =
        if drawn.is_bare { Canvas::without_tooltips() } else { Canvas::standing_alone() };
    let heading = &drawn.heading;
    let top = canvas.heading(&heading.title, &heading.lines(), drawn.cut_notice(), width);
    let top = legend::draw(&mut canvas, drawn, top, width) + MARGIN / 2.0;
    diagram.draw(&mut canvas, Point { x: (width - size.width) / 2.0, y: top });
    canvas.finish(&heading.title, (width, top + size.height + MARGIN))
}

impl Connector {
    fn as_box(&self) -> StateBox<'_> {
        StateBox { state: &self.stand_in, captions: Vec::new(), is_start: false }
    }
}

impl<'a> Diagram<'a> {
    pub fn new(drawn: &'a StateGraph) -> Self {
        let wide = Self::with_labels_of(drawn, WIDE_LABEL);
        let Size { width, height } = wide.size();
        if width > height.max(BROAD) { Self::with_labels_of(drawn, NARROW_LABEL) } else { wide }
    }

    fn with_labels_of(drawn: &'a StateGraph, label_width: f64) -> Self {
        let depths = depths(drawn);
        let mut connectors = Vec::new();
        let mut arrows = Vec::new();
        for edge in drawn.graph.edge_references() {
            let step = edge.weight();
            if step.role == Role::Implied {
                continue;
            }
            let depth = depths[edge.source().index()];
            let mut to = edge.target().index();
            if depth.abs_diff(depths[to]) > MOST_DEPTHS_SPANNED && !step.role.is_taken() {
                let label = vec![drawn.language.say(&phrase!("to state {number}", number = to))];
                let stand_in = State { label, ..State::default() };
                to = depths.len() + connectors.len();
                connectors.push(Connector { stand_in, target: edge.target(), depth: depth + 1 });
            }
            arrows.push(Arrow { edge: edge.id(), to, label: step.label_lines(label_width) });
        }

        let mut boxes: Vec<StateBox<'a>> =
            drawn.graph.node_indices().map(|node| StateBox::of(drawn, node)).collect();
        let named: BTreeSet<usize> = connectors.iter().map(|it| it.target.index()).collect();
        for number in named {
            boxes[number].captions.push(drawn.language.say(&phrase!("state {number}", number)));
        }

        let mut nodes = Vec::new();
        for (state, &depth) in boxes.iter().zip(&depths) {
            nodes.push(layout::Node { depth, size: state.size() });
        }
        for connector in &connectors {
            nodes.push(layout::Node { depth: connector.depth, size: connector.as_box().size() });
        }
        let edges: Vec<layout::Edge> = arrows.iter().map(|arrow| arrow.to_lay_out(drawn)).collect();
        Self { drawn, boxes, connectors, arrows, layout: layout::arrange(&nodes, &edges) }
    }

    pub fn size(&self) -> Size {
        self.layout.size
    }

    pub fn draw(&self, canvas: &mut Canvas, corner: Point) {
        canvas.add(format!(r#"<g transform="translate({} {})">"#, Px(corner.x), Px(corner.y)));
        let (state_centres, connector_centres) = self.layout.centres.split_at(self.boxes.len());
        for (number, (state, &centre)) in self.boxes.iter().zip(state_centres).enumerate() {
            state.draw_numbered(canvas, centre, number);
        }
        for (connector, &centre) in self.connectors.iter().zip(connector_centres) {
            let target = connector.target.index();
            canvas.add(format!(r#"<g class="connector" data-state="{target}">"#));
            connector.as_box().draw(canvas, centre);
            canvas.close();
        }
        let mut arrows = self.arrows.iter().zip(&self.layout.routes).peekable();
        for edge in self.drawn.graph.edge_references() {
            let attributes = format!(r#"class="move" data-move="{}""#, edge.id().index());
            canvas.open(&attributes, &edge.weight().text);
            match arrows.next_if(|(arrow, _)| arrow.edge == edge.id()) {
                Some((arrow, route)) => draw_move(canvas, edge.weight(), route, &arrow.label),
                None => draw_badge(canvas, self.top_right_corner(edge.source())),
            }
            canvas.close();
        }
        canvas.close();
    }

    fn top_right_corner(&self, node: NodeIndex) -> Point {
        let centre = self.layout.centres[node.index()];
        let size = self.boxes[node.index()].size();
        Point { x: centre.x + size.width / 2.0, y: centre.y - size.height / 2.0 }
    }
}

impl Arrow {
    fn to_lay_out(&self, drawn: &StateGraph) -> layout::Edge {
        let step = &drawn.graph[self.edge];
        layout::Edge {
            from: drawn.source(self.edge).index(),
            to: self.to,
            label: (!self.label.is_empty()).then(|| step.label_size(&self.label)),
            weight: if step.role.is_taken() { RUN_WEIGHT } else { 1.0 },
        }
    }
}

/// The run descends one row a step, and every other state hangs below its nearest parent.
fn depths(drawn: &StateGraph) -> Vec<usize> {
    let found = drawn.spread();
    let mut depths = vec![0; drawn.graph.node_count()];
    for (position, reached) in found.iter().enumerate() {
        depths[reached.node.index()] = match reached.parent {
            Some(parent) => depths[found[parent].node.index()] + 1,
            None => position,
        };
    }
    depths
}
