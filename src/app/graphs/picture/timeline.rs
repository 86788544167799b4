//! A recording's timeline.

use super::states::{CycleFault, state_of};
use super::{Recording, Style};
use crate::app::graphs::draw::graph::State;
use crate::app::graphs::draw::timeline::{Activity, Lane, Mark, Span, Timeline};
use crate::app::language::Language;
use riffle_base::Result;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::results::{Effect, Wait};
use riffle_model::internals::Id;
use riffle_model::internals::Machine;

impl Recording {
    pub fn timeline(&self, style: Style) -> Result<Timeline> {
        let language = style.language;
        let waits_in = |machine: &Machine| {
            (0..machine.processes.len()).map(|process| machine.awaited(process)).collect()
        };
        let mut machine = Machine::new(&self.model, false)?;
        let mut waits = vec![waits_in(&machine)];
        for index in 0..self.steps.len() {
            self.make_step(&mut machine, index)?;
            waits.push(waits_in(&machine));
        }
        let names = style.actors(&self.model).into_iter().enumerate();
        let lanes = names.map(|(process, name)| Lane {
            name,
            spans: self.spans(process, &waits, language),
            finishes: machine.is_done(process),
        });
        Ok(Timeline {
            heading: self.heading(style),
            language,
            is_bare: style.is_bare,
            lanes: lanes.collect(),
            marks: self.marks(language),
            violation: self.violation(&machine, language)?,
        })
    }

    fn marks(&self, language: Language) -> Vec<Mark> {
        let mark = |after, text: Phrase| Mark { after, text: language.say(&text) };
        let end = self.steps.len();
        match (self.cycle_start(), self.trace.violates()) {
            (Some(start), _) => vec![
                mark(start, phrase!("the cycle starts")),
                mark(end, phrase!("and again, for ever")),
            ],
            (None, Some(property)) => vec![mark(end, phrase!("{property} is violated", property))],
            (None, None) if self.is_cut_from_endless() => {
                vec![mark(end, phrase!("and so on, for ever"))]
            }
            (None, None) => Vec::new(),
        }
    }

    fn violation(&self, last: &Machine, language: Language) -> Result<Option<State>> {
        if self.trace.violates().is_none() {
            return Ok(None);
        }
        let mut state = state_of(last, language)?;
        if let Some(fault) = CycleFault::of(&self.trace) {
            fault.mark(&mut state, language);
        }
        Ok(Some(state))
    }

    /// `waits` has what each process waits for, before each step and at the end.
    fn spans(&self, process: Id, waits: &[Vec<Option<Wait>>], language: Language) -> Vec<Span> {
        // A run that is stuck gets one more column, to show what everybody waits for.
        let is_stuck = self.trace.violates().is_some() && self.cycle_start().is_none();
        let mut spans: Vec<Span> = Vec::new();
        let columns = self.steps.len() + usize::from(is_stuck);
        for (column, waits) in waits.iter().enumerate().take(columns) {
            let own_step = self.steps.get(column).filter(|step| step.process == process);
            let (activity, text) = match (own_step, &waits[process]) {
                (Some(step), _) => match self.effect(step) {
                    Some(Effect::Waits { condvar, .. }) => (Activity::Waiting, condvar.clone()),
                    _ => (Activity::Moving, self.deed(step)),
                },
                (None, Some(wait)) => (Activity::Waiting, wait.phrase()),
                (None, None) => continue,
            };
            let text = language.say(&text);
            let goes_on = |last: &&mut Span| last.steps.end == column && last.text == text;
            match spans.last_mut().filter(goes_on) {
                Some(last) if activity == Activity::Waiting => last.steps.end += 1,
                _ => spans.push(Span { steps: column..column + 1, activity, text }),
            }
        }
        spans
    }
}
