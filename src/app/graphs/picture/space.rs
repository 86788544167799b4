//! A model's whole state graph.

use super::Style;
use super::moves::{Prospect, deeds, has_gone_round, in_turn, run_alone, trying_again};
use super::rewind::{Arrival, Rewinder};
use super::states::{self, CycleFault, state_of};
use crate::app::graphs::draw::graph::{Kind, Move, State, StateGraph};
use petgraph::graph::{EdgeIndex, NodeIndex};
use riffle_base::Result;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::results::{Check, Effect, Event, Trace, Verdict};
use riffle_model::Explorer;
use riffle_model::Model;
use riffle_model::internals::graph::{self as explored, StateSpace, Transition};
use riffle_model::internals::{Machine, replay_until};
use rustc_hash::FxHashMap;

/// Names a transition.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TransitionId {
    pub state: usize,
    /// Among the transitions of that state.
    pub index: usize,
}

/// The transitions of a counterexample.
#[derive(Default)]
struct Path {
    transitions: Vec<TransitionId>,
    cycle_start: Option<usize>,
}

/// What the explorer found, ready to be drawn.
pub(crate) struct Survey {
    pub(super) model: Model,
    pub(super) space: StateSpace,
    /// Why no run of this model can end, if its game can tell.
    pub why_endless: Option<Phrase>,
    /// What else the reader is to be told.
    pub notes: Vec<Phrase>,
    violated: Vec<Check>,
    /// The first counterexample that lies within the states found.
    path: Path,
    /// For the states on the cycle of any counterexample.
    pub(super) cycle_faults: FxHashMap<usize, CycleFault>,
    end_kind: Kind,
    rewinder: Rewinder,
}

impl Survey {
    pub fn new(model: &Model, explorer: &Explorer) -> Result<Self> {
        let (space, findings) = explorer.state_space(model)?;
        let mut violated = findings.checks;
        violated.retain(|check| check.verdict == Verdict::Violated);
        let mut first_path = None;
        let mut cycle_faults = FxHashMap::default();
        for trace in violated.iter().filter_map(|check| check.counterexample.as_ref()) {
            let Some(path) = follow(&space, model, trace)? else { continue };
            if let Some(start) = path.cycle_start
                && let Some(fault) = CycleFault::of(trace)
            {
                for transition in &path.transitions[start..] {
                    cycle_faults.entry(transition.state).or_insert_with(|| fault.clone());
                }
            }
            first_path.get_or_insert(path);
        }
        Ok(Self {
            model: model.clone(),
            space,
            why_endless: None,
            notes: Vec::new(),
            violated,
            path: first_path.unwrap_or_default(),
            cycle_faults,
            end_kind: states::end_kind(&model.instance()),
            rewinder: Rewinder::new(model),
        })
    }

    /// Why the search ended before it had seen every state.
    pub fn stopped(&self) -> Option<&str> {
        self.space.stopped.as_deref()
    }

    /// Whether it ended early only because it had a violation to show. No limit changes that.
    pub fn is_stopped_by_violation(&self) -> bool {
        self.space.is_stopped_by_violation
    }

    pub fn has_violation(&self) -> bool {
        !self.violated.is_empty()
    }

    pub fn state_count(&self) -> usize {
        self.space.states.len()
    }

    /// A node for every state, or for as many as the style allows.
    pub fn whole(&self, style: Style) -> Result<StateGraph> {
        let language = style.language;
        let mut notes = Vec::new();
        if !self.path.transitions.is_empty() {
            notes.push(phrase!("The run that is marked is a counterexample."));
        }
        let mut drawn = self.blank(style, notes);
        for (origin, state) in self.space.states.iter().enumerate() {
            let kind = self.kind(origin);
            drawn.graph.add_node(State { kind, cut: state.is_cut, origin, ..State::default() });
        }
        let transitions: Vec<TransitionId> = self.transitions().collect();
        for (origin, &id) in transitions.iter().enumerate() {
            let &Transition { to, process, spurious, .. } = self.transition(id);
            let step =
                Move { actor: Some(process), spurious, origin: Some(origin), ..Move::default() };
            drawn.graph.add_edge(NodeIndex::new(id.state), NodeIndex::new(to), step);
        }
        let edge_of = |id| EdgeIndex::new(transitions.partition_point(|other| other < id));
        drawn.set_path(self.path.transitions.iter().map(edge_of).collect(), self.path.cycle_start);

        // To tell a state or a move is to run the code up to it, so only those that stay are told.
        let mut drawn = drawn.cut(style.limit);
        for state in drawn.graph.node_weights_mut() {
            let told = state_of(&self.machine_at(state.origin)?, language)?;
            *state = State { cut: state.cut, origin: state.origin, ..told };
            if let Some(fault) = self.cycle_faults.get(&state.origin) {
                fault.mark(state, language);
            }
        }
        for step in drawn.graph.edge_weights_mut() {
            let Some(origin) = step.origin else { continue };
            let id = transitions[origin];
            let who = &drawn.actors[self.transition(id).process];
            step.text = format!("{who} {}", language.say(&self.tell(id)?));
        }
        Ok(drawn)
    }

    /// A graph with its heading and no states.
    pub(super) fn blank(&self, style: Style, mut notes: Vec<Phrase>) -> StateGraph {
        let language = style.language;
        let verdict = self.violated.iter().flat_map(|check| match &check.counterexample {
            Some(trace) if trace.violates() == Some(&check.property) => {
                states::verdict(trace, language)
            }
            _ => vec![states::violated(&check.property, language)],
        });
        if self.stopped().is_some() {
            let note =
                phrase!("The search was stopped, so there may be more states and violations.");
            notes.insert(0, note);
        }
        let notes = notes.iter().chain(&self.notes).map(|note| language.say(note)).collect();
        let verdict = self.why_endless.iter().map(|why| language.say(why)).chain(verdict);
        let seed = self.model.flags.get("seed");
        StateGraph {
            heading: style.heading(&self.model, seed, &verdict.collect::<Vec<_>>(), notes),
            language,
            is_bare: style.is_bare,
            actors: style.actors(&self.model),
            ..StateGraph::default()
        }
    }

    pub(super) fn kind(&self, state: usize) -> Kind {
        match &self.space.states[state] {
            explored::State { is_deadlock: true, .. } => Kind::Deadlock,
            explored::State { violates: Some(_), .. } => Kind::Violation,
            explored::State { is_finished: true, .. } => self.end_kind,
            _ => self.cycle_faults.get(&state).map_or(Kind::Plain, |fault| fault.kind),
        }
    }

    /// In ascending order.
    pub(super) fn transitions(&self) -> impl Iterator<Item = TransitionId> {
        self.space.states.iter().enumerate().flat_map(|(state, explored)| {
            (0..explored.transitions.len()).map(move |index| TransitionId { state, index })
        })
    }

    pub(super) fn transition(&self, id: TransitionId) -> &Transition {
        &self.space.states[id.state].transitions[id.index]
    }

    pub(super) fn machine_at(&self, state: usize) -> Result<Machine> {
        self.rewinder.machine_at(state, |state| {
            let parent = self.space.states[state].parent?;
            let id = TransitionId { state: parent.state, index: parent.transition };
            Some(Arrival { from: parent.state, moves: &self.transition(id).moves })
        })
    }

    /// What happens in a transition, and the machine after it.
    pub(super) fn make(&self, id: TransitionId) -> Result<(Vec<Event>, Machine)> {
        let mut machine = self.machine_at(id.state)?;
        let moves = self.transition(id).moves.iter();
        let events = moves.map(|&step| machine.apply_and_tell(step)).collect::<Result<_>>()?;
        Ok((events, machine))
    }

    /// A bare choice or read means little to a reader, so it is told with what it leads to.
    fn tell(&self, id: TransitionId) -> Result<Phrase> {
        let (events, mut machine) = self.make(id)?;
        let process = self.transition(id).process;
        let deed = in_turn(deeds(&events, &machine.instance));
        if has_gone_round(&machine, process, &events) {
            return Ok(trying_again(&deed));
        }
        let is_choice = |event: &Event| matches!(event.effect(), Some(Effect::Chooses { .. }));
        let only_looks = |event: &Event| {
            let is_read = matches!(event.effect(), Some(Effect::Reads { .. }));
            event.says.is_empty() && (is_choice(event) || is_read)
        };
        if !events.iter().all(only_looks) {
            return Ok(deed);
        }
        Ok(match run_alone(&mut machine, process, |_| 0)? {
            Some(Prospect::Does(next)) if events.first().is_some_and(is_choice) => {
                phrase!("chooses (next: {next})", next)
            }
            Some(Prospect::Does(next)) => phrase!("{deed} (next: {next})", deed, next),
            _ => deed,
        })
    }
}

/// `None` unless every transition of the counterexample was explored.
fn follow(space: &StateSpace, model: &Model, trace: &Trace) -> Result<Option<Path>> {
    let schedule = replay_until(trace, model, trace.events.len())?.schedule;
    let mut path = Path::default();
    let mut state = 0;
    let mut done = 0;
    while done < schedule.len() {
        if trace.cycle_start() == Some(done) {
            path.cycle_start = Some(path.transitions.len());
        }
        let transitions = &space.states[state].transitions;
        let comes_next = |transition: &Transition| schedule[done..].starts_with(&transition.moves);
        let Some(index) = transitions.iter().position(comes_next) else { return Ok(None) };
        path.transitions.push(TransitionId { state, index });
        state = transitions[index].to;
        done += transitions[index].moves.len();
    }
    Ok(Some(path))
}
