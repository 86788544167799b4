//! A state graph folded by the model's view: one node for all the states that look alike.

mod arrows;

use super::lines::{lines, without_row_names};
use super::states::{held_locks, shortened};
use super::{Style, Survey};
use crate::app::graphs::draw::graph::{Kind, Label, Role, State, StateGraph};
use indexmap::IndexMap;
use petgraph::graph::EdgeIndex;
use petgraph::visit::EdgeRef;
use riffle_base::Result;
use riffle_base::phrase::{Phrase, phrase};

/// With more arrows than this into one state, they would hide the rest of the picture.
const MOST_ARROWS_IN: usize = 12;
/// On a page, a larger graph is legible only without the words that it repeats.
const MOST_STATES_WITH_ALL_WORDS: usize = 20;
const MOST_NAMES_IN_LEGEND: usize = 5;

/// What the states of one node share.
#[derive(PartialEq, Eq, Hash)]
struct Look {
    view: Phrase,
    /// A deadlock or an end never shares a node with a state that goes on.
    stop: Kind,
}

/// The states of one node.
#[derive(Default)]
struct Fold {
    count: usize,
    /// The first of its states of the gravest kind.
    gravest: usize,
    is_cut: bool,
}

impl Survey {
    /// A model with no view is folded by its descriptions, which hide where in its code each
    /// process is.
    pub fn folded(&self, style: Style) -> Result<StateGraph> {
        let mut folds: IndexMap<Look, Fold> = IndexMap::new();
        let mut node_of = Vec::new();
        for (number, state) in self.space.states.iter().enumerate() {
            let entry = folds.entry(self.look(number)?);
            node_of.push(entry.index());
            let fold = entry.or_insert(Fold { gravest: number, ..Fold::default() });
            fold.count += 1;
            fold.is_cut |= state.is_cut;
            if self.kind(number) > self.kind(fold.gravest) {
                fold.gravest = number;
            }
        }
        let states = Phrase::number(node_of.len());
        let nodes = Phrase::number(folds.len());
        let mut notes = vec![phrase!(
            "{states} states, folded into {nodes} that look different.",
            states,
            nodes
        )];
        notes.extend(self.model.instance().view_note.clone());
        let mut drawn = self.blank(style, notes);
        let is_terse = style.is_bare && folds.len() > MOST_STATES_WITH_ALL_WORDS;
        for (index, (look, fold)) in folds.iter().enumerate() {
            // The start keeps the names of the rows for all the others.
            let view = if is_terse && index > 0 {
                without_row_names(&look.view)
            } else {
                look.view.clone()
            };
            drawn.graph.add_node(self.node(&view, fold, style));
        }
        let mut drawn = self.with_arrows(drawn, &node_of, style)?;
        imply_commonest_move(&mut drawn);
        if is_terse {
            move_labels_to_legend(&mut drawn);
        }
        Ok(drawn)
    }

    fn look(&self, number: usize) -> Result<Look> {
        let state = &self.space.states[number];
        let stops = state.transitions.iter().all(|transition| transition.spurious);
        let stop = if stops { self.kind(number) } else { Kind::Plain };
        if let Some(view) = state.view {
            return Ok(Look { view: self.space.views[view].clone(), stop });
        }
        let machine = self.machine_at(number)?;
        let mut view = machine.instance.describe()?;
        if machine.instance.show.is_none()
            && let Phrase::Joined { parts, .. } = &mut view
        {
            parts.extend(held_locks(&machine));
            if parts.is_empty() {
                parts.push(phrase!("no lock is held"));
            }
        }
        Ok(Look { view, stop })
    }

    fn node(&self, view: &Phrase, fold: &Fold, style: Style) -> State {
        let language = style.language;
        let details = lines(view, language);
        let mut node = State {
            label: shortened(&details),
            details,
            kind: self.kind(fold.gravest),
            cut: fold.is_cut,
            turns: self.space.states[fold.gravest].first_in_view.is_some(),
            ..State::default()
        };
        let count = Phrase::number(fold.count);
        node.details.push(language.say(&phrase!("states folded here: {count}", count)));
        if let Some(fault) = self.cycle_faults.get(&fold.gravest) {
            fault.mark(&mut node, language);
        }
        if node.kind == Kind::Violation
            && let Some(property) = self.space.states[fold.gravest].violates
        {
            let finding = language.say(&phrase!("{property} is violated", property));
            node.findings.push(finding.clone());
            node.details.push(finding);
        }
        node
    }
}

/// Where very many states lead to the same one, draws one arrow, and a badge for the others.
fn imply_commonest_move(drawn: &mut StateGraph) {
    let arrows_into = |node| -> Vec<EdgeIndex> {
        drawn.graph.edges_directed(node, petgraph::Incoming).map(|edge| edge.id()).collect()
    };
    let most = drawn.graph.node_indices().map(arrows_into).max_by_key(Vec::len);
    let Some(mut arrows) = most.filter(|arrows| arrows.len() > MOST_ARROWS_IN) else { return };
    arrows.sort();
    for &edge in &arrows[1..] {
        drawn.graph[edge].role = Role::Implied;
    }
}

/// This is done only where the tints are few enough to be told apart.
fn move_labels_to_legend(drawn: &mut StateGraph) {
    let mut lines = drawn.graph.edge_weights().filter(|step| step.role != Role::Implied);
    if !lines.all(|step| step.tint.is_some_and(|tint| tint < MOST_NAMES_IN_LEGEND)) {
        return;
    }
    for step in drawn.graph.edge_weights_mut() {
        if let Label::Short(name) = &step.label {
            step.label = Label::InLegend(name.clone());
        }
    }
}
