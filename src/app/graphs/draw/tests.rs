//! What the command line cannot reach: arbitrary graphs, awkward text and charts.

use super::chart::{Chart, Series, Value};
use super::graph::{Format, Kind, Move, Pick, Role, State, StateGraph};
use super::layout::{self, Size};
use petgraph::graph::{EdgeIndex, NodeIndex};
use riffle_base::Random;

/// A run through `states` states in a row.
fn chain(states: usize) -> StateGraph {
    let mut drawn = StateGraph::default();
    for number in 0..states {
        drawn.graph.add_node(State { label: vec![number.to_string()], ..State::default() });
    }
    let path = (1..states).map(|to| add_move(&mut drawn, to - 1, to)).collect();
    drawn.set_path(path, None);
    drawn
}

fn add_move(drawn: &mut StateGraph, from: usize, to: usize) -> EdgeIndex {
    let step = Move { text: "moves".to_owned(), ..Move::default() };
    drawn.graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), step)
}

#[test]
fn no_two_boxes_of_a_random_graph_overlap() {
    for seed in 0..60 {
        let mut random = Random::new(seed);
        let mut below = |bound: usize| random.below(bound as u32) as usize;
        let count = 1 + below(25);
        let mut nodes = Vec::new();
        for _ in 0..count {
            let size = Size { width: 36.0 + below(90) as f64, height: 25.0 + below(40) as f64 };
            nodes.push(layout::Node { depth: below(6), size });
        }
        let has_labels = seed % 3 > 0;
        let mut edges = Vec::new();
        for _ in 0..below(60) {
            let label = has_labels.then(|| Size { width: 1.0 + below(90) as f64, height: 16.0 });
            edges.push(layout::Edge { from: below(count), to: below(count), label, weight: 1.0 });
        }
        let placed = layout::arrange(&nodes, &edges);
        let states = placed.centres.iter().zip(&nodes).map(|(&at, node)| (at, node.size));
        let routes = placed.routes.iter().zip(&edges);
        let labels = routes.filter_map(|(route, edge)| Some((route.label, edge.label?)));
        let boxes: Vec<_> = states.chain(labels).collect();
        for (index, (at, size)) in boxes.iter().enumerate() {
            assert!(at.x - size.width / 2.0 > -0.01, "seed {seed}");
            assert!(at.x + size.width / 2.0 < placed.size.width + 0.01, "seed {seed}");
            for (other, other_size) in &boxes[..index] {
                let beside = 2.0 * (at.x - other.x).abs() >= size.width + other_size.width;
                let above = 2.0 * (at.y - other.y).abs() >= size.height + other_size.height;
                assert!(beside || above, "seed {seed}");
            }
        }
    }
}

#[test]
fn long_arrows_end_in_connectors_so_that_the_picture_grows_with_its_states() {
    let picture = |states: usize| {
        let mut drawn = chain(states);
        for from in 1..states {
            add_move(&mut drawn, from, 0);
        }
        drawn.render(Format::Svg)
    };
    let small = picture(40);
    assert_eq!(small.matches(r#"class="connector" data-state="0""#).count(), 39 - 16);
    assert_eq!(small.matches(">state 0<").count(), 1);
    assert!(picture(400).len() < 11 * small.len());
}

#[test]
fn a_long_run_loses_its_middle_and_stays_connected() {
    for limit in 2..12 {
        let cut = chain(50).cut(limit);
        assert_eq!((cut.graph.node_count(), cut.left_out), (limit, 50 - limit));
        let end = cut.path.iter().fold(NodeIndex::new(0), |at, &edge| {
            assert_eq!(cut.source(edge), at);
            cut.target(edge)
        });
        assert_eq!(cut.graph[end].label, ["49"]);
        let skip = cut.graph.edge_weights().find(|step| step.role == Role::Skipped).unwrap();
        assert_eq!(skip.text, format!("… {} steps not shown", 49 - (limit - 2)));
    }
}

#[test]
fn a_cut_cycle_still_closes_at_its_start() {
    for (start, limit) in
        [0, 1, 20, 48, 49].into_iter().flat_map(|it| (2..9).map(move |limit| (it, limit)))
    {
        let mut drawn = chain(50);
        let back = add_move(&mut drawn, 49, start);
        drawn.set_path([&drawn.path[..], &[back]].concat(), Some(start));
        let cut = drawn.cut(limit);
        let cycle = &cut.path[cut.cycle_start.unwrap()..];
        let first = cut.source(cycle[0]);
        let last = cut.target(cycle[cycle.len() - 1]);
        assert_eq!((first, cut.graph.node_count()), (last, limit));
        assert_eq!(cut.graph[first].label, [start.to_string()]);
    }
}

#[test]
fn a_cut_keeps_the_way_to_a_distant_deadlock() {
    let mut drawn = chain(8);
    drawn.path.clear();
    drawn.graph[NodeIndex::new(7)].kind = Kind::Deadlock;
    for _ in 0..30 {
        let near = drawn.graph.add_node(State::default());
        drawn.graph.add_edge(NodeIndex::new(0), near, Move::default());
    }
    let cut = drawn.cut(10);
    assert!(cut.graph.node_weights().any(|state| state.kind == Kind::Deadlock));
    let marked: Vec<_> = cut.graph.node_indices().filter(|&node| cut.graph[node].cut).collect();
    assert_eq!(marked, [NodeIndex::new(0)]);
    for format in [Format::Dot, Format::Svg, Format::Html] {
        assert!(cut.render(format).contains("Cut: 10 of the 38 states"));
    }
}

#[test]
fn text_stays_text_in_every_format() {
    let text = "</script><b>\"&lt;\\N{{ 1 }}\u{1}";
    let mut drawn = chain(2);
    drawn.heading.title = text.to_owned();
    drawn.graph[NodeIndex::new(1)].label = vec![text.to_owned()];
    drawn.heading.verdict = Some(text.to_owned());
    drawn.actors = vec![text.to_owned()];
    drawn.graph[drawn.path[0]].picks =
        vec![Pick { mover: 0, verb: text.to_owned(), next_first: 0 }];
    drawn.graph[drawn.path[0]].text = text.to_owned();
    for format in [Format::Svg, Format::Html] {
        let markup = drawn.render(format);
        assert!(!markup.contains("<b>"));
        assert!(markup.contains("&lt;/script&gt;&lt;b&gt;&quot;&amp;lt;\\N{{ 1 }} "));
    }
    assert!(drawn.render(Format::Dot).contains(r#"label="</script><b>\"&amp;lt;\\N{{ 1 }} ""#));
    let json: serde_json::Value = serde_json::from_str(&drawn.render(Format::Json)).unwrap();
    assert_eq!(json["edges"][0]["text"], text);
}

#[test]
fn charts_of_odd_values_have_only_finite_coordinates() {
    let cases: [&[f64]; 6] =
        [&[], &[0.0], &[5.0, 5.0], &[-3.0, 2.0], &[f64::NAN, 1.0], &[1e-9, 1e12]];
    for (heights, logarithmic) in cases.into_iter().flat_map(|case| [(case, false), (case, true)]) {
        let value =
            |(x, &y): (usize, &f64)| Value { x: x as f64, y, interval: Some((y - 1.0, y + 1.0)) };
        let values = heights.iter().enumerate().map(value).collect();
        let series = vec![Series { name: "a".to_owned(), values }];
        let chart = Chart { series, logarithmic, ..Chart::default() };
        for svg in [chart.bars(&["a".into(), "b".into()]), chart.lines(), chart.histogram()] {
            assert!(!svg.contains("NaN") && !svg.contains("inf"), "{heights:?}: {svg}");
        }
    }
}
