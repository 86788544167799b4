//! The arrows of a folded graph. Each stands for all the moves between two nodes.

use crate::app::graphs::draw::graph::{Label, Move, StateGraph};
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
const MOST_TURNS_TOLD: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Ends {
    from: usize,
    to: usize,
}

/// Who makes a move, as far as the node that it leaves can tell.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mover {
    Process(Id),
    /// A place in a view that turns the ring of processes, counted from 0.
    Seat(usize),
}

/// One of the moves that a mover can make along an arrow.
#[derive(Clone, Copy)]
struct Example {
    transition: TransitionId,
    /// The seat that the view puts first after the move. It is 0 if the ring does not turn.
    new_first_seat: usize,
}

type Examples = BTreeMap<Mover, Example>;

impl Survey {
    /// Adds the arrows to a graph that has a node `node_of[state]` for each state, and cuts it.
    pub(super) fn with_arrows(
        &self,
        mut drawn: StateGraph,
        node_of: &[usize],
        style: Style,
    ) -> Result<StateGraph> {
        let mut arrows: IndexMap<Ends, Examples> = IndexMap::new();
        for id in self.transitions() {
            let ends = Ends { from: node_of[id.state], to: node_of[self.transition(id).to] };
            if ends.from == ends.to {
                continue;
            }
            let (mover, example) = self.example(id, drawn.actors.len());
            let known = arrows.entry(ends).or_default().entry(mover).or_insert(example);
            // A table that looks the same when it is turned need not be.
            if example.new_first_seat < known.new_first_seat {
                *known = example;
            }
        }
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

    fn example(&self, id: TransitionId, processes: usize) -> (Mover, Example) {
        let transition = self.transition(id);
        let Some(first) = self.space.states[id.state].first_in_view else {
            return (
                Mover::Process(transition.process),
                Example { transition: id, new_first_seat: 0 },
            );
        };
        let seat_of = |process: Id| (process + processes - first) % processes;
        let new_first_seat = self.space.states[transition.to].first_in_view.map_or(0, seat_of);
        (Mover::Seat(seat_of(transition.process)), Example { transition: id, new_first_seat })
    }

    fn summary(&self, examples: &Examples, actors: &[String], language: Language) -> Result<Move> {
        let movers_by_verb = self.movers_by_verb(examples, language)?;
        let sentences = movers_by_verb
            .iter()
            .map(|(verb, movers)| format!("{} {verb}", language.say(&named(movers, actors))));
        let text = sentences.collect::<Vec<_>>().join("; ");
        let actor = match examples.keys().collect::<Vec<_>>()[..] {
            [&Mover::Process(process)] => Some(process),
            _ => None,
        };
        let label = match actor {
            Some(_) => Label::Text,
            None => Label::Short(language.say(&any_of(movers_by_verb.keys().map(Phrase::from)))),
        };
        let remark = turn_of_ring(examples).map(|remark| language.say(&remark));
        Ok(Move { actor, text, label, remark, ..Move::default() })
    }

    /// Only verbs are told, since the rest may differ between the moves that were folded.
    fn movers_by_verb(
        &self,
        examples: &Examples,
        language: Language,
    ) -> Result<IndexMap<String, Vec<Mover>>> {
        let mut moves = Vec::new();
        for example in examples.values() {
            moves.push(self.make(example.transition)?.0);
        }
        // Where the model has words for any of the moves, bare operations are left out.
        let is_noted = |event: &Event| !event.says.is_empty();
        if moves.iter().flatten().any(is_noted) {
            for events in &mut moves {
                events.retain(is_noted);
            }
        }
        let instance = self.model.instance();
        let mut movers_by_verb: IndexMap<String, Vec<Mover>> = IndexMap::new();
        for (&mover, events) in examples.keys().zip(&moves) {
            let verb = |deed: &Phrase| {
                language.say(&in_general(deed)).trim_end_matches([' ', '…', ':']).to_owned()
            };
            let verbs: Vec<String> = deeds(events, &instance).iter().map(verb).collect();
            if !verbs.is_empty() {
                movers_by_verb.entry(verbs.join(", ")).or_default().push(mover);
            }
        }
        Ok(movers_by_verb)
    }
}

fn named(movers: &[Mover], actors: &[String]) -> Phrase {
    if movers.len() > MOST_NAMES {
        return plural!(movers.len(), "one of {count} process", "one of {count} processes");
    }
    let names = any_of(movers.iter().map(|&mover| match mover {
        Mover::Process(process) => Phrase::from(&actors[process]),
        Mover::Seat(seat) => Phrase::from(seat + 1),
    }));
    match movers {
        [Mover::Seat(_), ..] => phrase!("seat {numbers}", numbers = names),
        _ => names,
    }
}

fn turn_of_ring(examples: &Examples) -> Option<Phrase> {
    let mut sentences = Vec::new();
    for (&mover, example) in examples {
        let Mover::Seat(seat) = mover else { continue };
        let number = example.new_first_seat + 1;
        match example.new_first_seat {
            0 => {}
            _ if examples.len() == 1 => {
                sentences.push(phrase!("The ring turns: seat {number} becomes seat 1.", number));
            }
            _ => sentences.push(phrase!(
                "If it is seat {mover}, the ring turns: seat {number} becomes seat 1.",
                mover = seat + 1,
                number
            )),
        }
    }
    if sentences.len() > MOST_TURNS_TOLD {
        return Some(phrase!("The ring turns as needed: the result looks the same whoever moves."));
    }
    (!sentences.is_empty()).then(|| Phrase::joined(sentences, " "))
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
