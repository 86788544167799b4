//! One run, told as the steps that a reader cares about.

use super::Style;
use super::branches::Brancher;
use super::moves::{in_turn, operation};
use super::states::{CycleFault, state_of, verdict};
use super::steps::{self, Detail, Step};
use crate::app::graphs::draw::graph::{self, Kind, State, StateGraph};
use crate::app::graphs::draw::heading::Heading;
use petgraph::graph::NodeIndex;
use riffle_base::Result;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::results::{Effect, Event, Trace};
use riffle_model::Model;
use riffle_model::internals::Instance;
use riffle_model::internals::Move;
use riffle_model::internals::{Machine, replay_until};
use std::sync::Arc;

/// A trace that has been checked against its model, ready to be drawn.
pub(crate) struct Recording {
    pub(super) model: Model,
    pub(super) trace: Trace,
    pub(super) schedule: Vec<Move>,
    pub(super) steps: Vec<Step>,
    pub(super) detail: Detail,
    /// Why no run of this model can end, if its game can tell.
    pub why_endless: Option<Phrase>,
    instance: Arc<Instance>,
}

impl Recording {
    /// In a run without notes, every operation is a step whatever the `detail`.
    pub fn new(model: &Model, trace: &Trace, detail: Detail) -> Result<Self> {
        let model = &model.as_recorded_in(trace);
        let schedule = replay_until(trace, model, trace.events.len())?.schedule;
        let trace = trace.replay(model)?.trace()?;
        let has_notes = trace.events.iter().any(|event| !event.says.is_empty());
        let detail = if has_notes { detail } else { Detail::Operations };
        let steps = steps::choose(model, &trace, &schedule, detail)?;
        let instance = model.instance();
        Ok(Self {
            model: model.clone(),
            trace,
            schedule,
            steps,
            detail,
            why_endless: None,
            instance,
        })
    }

    /// The first step of the cycle, if the run goes on for ever.
    pub fn cycle_start(&self) -> Option<usize> {
        let first = self.trace.cycle_start()?;
        self.steps.iter().position(|step| step.event >= first)
    }

    /// Whether the run was stopped, and would otherwise have gone on for ever.
    pub(super) fn is_cut_from_endless(&self) -> bool {
        self.why_endless.is_some() && self.trace.violates().is_none()
    }

    /// Who does what in each step.
    pub fn deeds(&self) -> impl Iterator<Item = (Phrase, Phrase)> {
        let who = |step: &Step| self.instance.processes[step.process].title();
        self.steps.iter().map(move |step| (who(step), self.deed(step)))
    }

    pub(super) fn effect(&self, step: &Step) -> Option<&Effect> {
        self.trace.events[step.event].effect()
    }

    /// What is done in a step, without the name of who does it.
    pub(super) fn deed(&self, step: &Step) -> Phrase {
        self.deed_in(&self.trace.events[step.event])
    }

    pub(super) fn deed_in(&self, event: &Event) -> Phrase {
        let mut parts = event.notes();
        if self.detail == Detail::Operations || parts.is_empty() || event.is_pause() {
            parts.insert(0, operation(event, &self.instance));
        }
        in_turn(parts)
    }

    /// How many operations are done before step `index`, which may be one past the last.
    pub(super) fn operations_before(&self, index: usize) -> usize {
        match index.checked_sub(1) {
            Some(previous) => self.steps[previous].end,
            None => 0,
        }
    }

    /// Makes the moves of step `index`, with the untold ones that come before its picture.
    pub(super) fn make_step(&self, machine: &mut Machine, index: usize) -> Result<()> {
        machine.follow(&self.schedule[self.operations_before(index)..self.steps[index].end])?;
        Ok(())
    }

    pub(super) fn heading(&self, style: Style) -> Heading {
        let language = style.language;
        let ending = &self.trace.ending;
        let reasons = if ending.finished || ending.violates.is_some() {
            ending.explanation_phrases().iter().map(|reason| language.say(reason) + ".").collect()
        } else {
            vec![language.say(&phrase!("The run was stopped before its end."))]
        };
        let notes = Vec::from_iter((!reasons.is_empty()).then(|| reasons.join(" ")));
        let mut sentences = Vec::from_iter(self.why_endless.iter().map(|why| language.say(why)));
        sentences.extend(verdict(&self.trace, language));
        let seed = self.trace.seed.as_deref().or(self.model.flags.get("seed"));
        style.heading(&self.model, seed, &sentences, notes)
    }

    pub fn graph(&self, with_branches: bool, style: Style) -> Result<StateGraph> {
        let mut drawn = StateGraph {
            heading: self.heading(style),
            language: style.language,
            is_bare: style.is_bare,
            actors: style.actors(&self.model),
            ..StateGraph::default()
        };
        let cycle_start = self.cycle_start();
        // The state in which a cycle closes is there only once.
        let state_count = self.steps.len() + usize::from(cycle_start.is_none());
        for origin in 0..state_count {
            drawn.graph.add_node(State { origin, ..State::default() });
        }
        let mut path = Vec::new();
        for (index, step) in self.steps.iter().enumerate() {
            let to = match cycle_start {
                Some(start) if index + 1 == state_count => start,
                _ => index + 1,
            };
            let deed = style.language.say(&self.deed(step));
            let taken = graph::Move {
                actor: Some(step.process),
                text: format!("{} {deed}", drawn.actors[step.process]),
                spurious: self.effect(step) == Some(&Effect::WakesSpuriously),
                ..graph::Move::default()
            };
            path.push(drawn.graph.add_edge(NodeIndex::new(index), NodeIndex::new(to), taken));
        }
        drawn.set_path(path, cycle_start);
        let mut drawn = drawn.cut(style.limit);
        self.tell_states(&mut drawn)?;
        // A run that had to be cut has no room for branches.
        if with_branches && drawn.left_out == 0 {
            Brancher::new(self, &mut drawn).add_branches()?;
        }
        Ok(drawn.cut(style.limit))
    }

    /// Each state of `drawn` is the one before step `origin`, and they come in the run's order.
    fn tell_states(&self, drawn: &mut StateGraph) -> Result<()> {
        let cycle_start = self.cycle_start();
        let fault = CycleFault::of(&self.trace);
        let mut machine = Machine::new(&self.model, false)?;
        let mut steps_made = 0;
        for state in drawn.graph.node_weights_mut() {
            for index in steps_made..state.origin {
                self.make_step(&mut machine, index)?;
            }
            steps_made = state.origin;
            *state = State { cut: state.cut, ..state_of(&machine, drawn.language)? };
            if let Some(fault) = &fault
                && cycle_start.is_some_and(|start| steps_made >= start)
            {
                fault.mark(state, drawn.language);
            }
            if steps_made == self.steps.len() && self.is_cut_from_endless() {
                state.kind = Kind::Endless;
            }
        }
        Ok(())
    }
}
