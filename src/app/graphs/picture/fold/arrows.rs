//! The arrows of a folded graph. Each stands for all the moves between two nodes.

use crate::app::graphs::draw::graph::{Label, Move, Pick, StateGraph};
use crate::app::graphs::picture::moves::{deeds, in_general};
use crate::app::graphs::picture::space::TransitionId;
use crate::app::graphs::picture::{Style, Survey};
use crate::app::language::Language;
use indexmap::{IndexMap, IndexSet};
use petgraph::graph::NodeIndex;
use riffle_base::Result;
use riffle_base::phrase::{Phrase, phrase, plural};
use riffle_base::results::Event;
use riffle_model::internals::Id;
use std::collections::BTreeMap;

/// More movers than this are counted, not named.
const MOST_NAMES: usize = 4;
/// So many of a mover's moves along one arrow are tried, for one that the model has words for.
const MOST_EXAMPLES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Ends {
    from: usize,
    to: usize,
}

/// The moves that one mover can make along an arrow.
struct Examples {
    transitions: Vec<TransitionId>,
    next_first: usize,
}

/// By the mover. Like `next_first`, it is counted from the process that the view shows first.
type Arrow = BTreeMap<Id, Examples>;

impl Survey {
    /// Adds the arrows to a graph that has a node `node_of[state]` for each state, and cuts it.
    pub(super) fn with_arrows(
        &self,
        mut drawn: StateGraph,
        node_of: &[usize],
        style: Style,
    ) -> Result<StateGraph> {
        let arrows = self.arrows(node_of, drawn.actors.len());
        for (origin, ends) in arrows.keys().enumerate() {
            let step = Move { origin: Some(origin), ..Move::default() };
            drawn.graph.add_edge(NodeIndex::new(ends.from), NodeIndex::new(ends.to), step);
        }
        let mut drawn = drawn.cut(style.limit);
        for step in drawn.graph.edge_weights_mut() {
            if let Some(origin) = step.origin {
                *step = self.summary(&arrows[origin], &drawn.actors, style.language)?;
            }
        }
        if drawn.graph.edge_weights().all(|step| step.actor.is_none()) {
            tint_by_label(&mut drawn);
        }
        Ok(drawn)
    }

    fn arrows(&self, node_of: &[usize], processes: usize) -> IndexMap<Ends, Arrow> {
        let mut arrows: IndexMap<Ends, Arrow> = IndexMap::new();
        for id in self.transitions() {
            let transition = self.transition(id);
            let ends = Ends { from: node_of[id.state], to: node_of[transition.to] };
            if ends.from == ends.to {
                continue;
            }
            let first = self.space.states[id.state].first_in_view.unwrap_or(0);
            let from_first = |process: Id| (process + processes - first) % processes;
            let next_first = self.space.states[transition.to].first_in_view.map_or(0, from_first);
            let mover = arrows.entry(ends).or_default().entry(from_first(transition.process));
            let examples = mover.or_insert(Examples { transitions: Vec::new(), next_first });
            // A table that looks the same when it is turned need not be.
            examples.next_first = examples.next_first.min(next_first);
            if examples.transitions.len() < MOST_EXAMPLES {
                examples.transitions.push(id);
            }
        }
        arrows
    }

    fn summary(&self, arrow: &Arrow, actors: &[String], language: Language) -> Result<Move> {
        let moves = self.most_telling_moves(arrow)?;
        let has_notes = moves.iter().flatten().any(is_noted);
        let mut picks = Vec::new();
        let mut movers_by_verb: IndexMap<String, Vec<&String>> = IndexMap::new();
        let mut verbs_in_label = IndexSet::new();
        for ((&mover, examples), events) in arrow.iter().zip(&moves) {
            let verb = self.verb(events, language);
            if !has_notes || events.iter().any(is_noted) {
                verbs_in_label.insert(Phrase::from(&verb));
            }
            movers_by_verb.entry(verb.clone()).or_default().push(&actors[mover]);
            picks.push(Pick { mover, verb, next_first: examples.next_first });
        }
        let sentences = movers_by_verb
            .iter()
            .map(|(verb, movers)| format!("{} {verb}", language.say(&named(movers))));
        let text = sentences.collect::<Vec<_>>().join("; ");
        let turns = |examples: &Examples| {
            self.space.states[examples.transitions[0].state].first_in_view.is_some()
        };
        let (actor, label) = match &picks[..] {
            [only] if !arrow.values().any(turns) => (Some(only.mover), Label::Text),
            _ => (None, Label::Short(language.say(&any_of(verbs_in_label.into_iter())))),
        };
        Ok(Move { actor, text, label, picks, ..Move::default() })
    }

    /// A move of each mover. Where the model has words for any of them, such moves are preferred.
    fn most_telling_moves(&self, arrow: &Arrow) -> Result<Vec<Vec<Event>>> {
        let mut moves = Vec::new();
        for examples in arrow.values() {
            moves.push(self.make(examples.transitions[0])?.0);
        }
        if !moves.iter().flatten().any(is_noted) {
            return Ok(moves);
        }
        for (examples, events) in arrow.values().zip(&mut moves) {
            for &transition in &examples.transitions {
                let (mut noted, _) = self.make(transition)?;
                noted.retain(is_noted);
                if !noted.is_empty() {
                    *events = noted;
                    break;
                }
            }
        }
        Ok(moves)
    }

    /// Only verbs are told, since the rest may differ between the moves that were folded.
    fn verb(&self, events: &[Event], language: Language) -> String {
        let verb = |deed: &Phrase| {
            language.say(&in_general(deed)).trim_end_matches([' ', '…', ':']).to_owned()
        };
        deeds(events, &self.model.instance()).iter().map(verb).collect::<Vec<_>>().join(", ")
    }
}

fn is_noted(event: &Event) -> bool {
    !event.says.is_empty()
}

fn named(movers: &[&String]) -> Phrase {
    if movers.len() > MOST_NAMES {
        return plural!(movers.len(), "one of {count} process", "one of {count} processes");
    }
    any_of(movers.iter().map(|&name| Phrase::from(name)))
}

/// `a, b or c`.
fn any_of(items: impl Iterator<Item = Phrase>) -> Phrase {
    let mut items: Vec<Phrase> = items.collect();
    match items.pop() {
        Some(last) if !items.is_empty() => {
            phrase!("{others} or {last}", others = Phrase::joined(items, ", "), last)
        }
        only => only.unwrap_or_default(),
    }
}

/// Where no arrow is one process's, colour is free to tell the verbs apart.
fn tint_by_label(drawn: &mut StateGraph) {
    let mut labels = IndexSet::new();
    for step in drawn.graph.edge_weights_mut() {
        if let Label::Short(label) = &step.label {
            step.tint = Some(labels.insert_full(label.clone()).0);
        }
    }
}
