//! Starts the search again whenever what has been learnt allows, or demands, other tables.

use super::budget::Budget;
use super::search::Search;
use super::tables::{Knowledge, Plan, Tables};
use super::turns::Turns;
use super::{Explorer, LARGE_STATES};
use crate::learn::automata::Automata;
use crate::learn::learner::{Learner, supervise};
use crate::learn::{classes, compatible};
use crate::model::Model;
use riffle_base::limits;
use riffle_base::property;
use riffle_base::{Error, ErrorKind, Result};

/// A number of states that no search passes.
const NEVER: u64 = u64::MAX;
/// A drawing may first be searched for with this many times its limit of states, as merging will
/// take most of them away.
const STATES_PER_DRAWN_STATE: u64 = 64;

/// Why a search left off.
pub(super) enum Interruption {
    /// Something learnt has outdated the tables. The automata stay good.
    Outdated,
    /// The model is large enough to be worth better tables.
    Large,
    /// Automata with fewer positions are ready.
    Forgotten,
    Error(Error),
}

impl From<Error> for Interruption {
    fn from(error: Error) -> Self {
        Interruption::Error(error)
    }
}

/// What a search is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Verdicts,
    /// Local states are kept apart, since a picture shows them. Other positions are merged however
    /// small the model is, since even a small graph is too large to read without that.
    Drawing,
}

/// Takes the last search, with the reason why it stopped early.
pub(super) type Finish<T> = fn(Search<'_>, &Model, Option<Error>) -> Result<T>;

struct Rounds<T> {
    explorer: Explorer,
    model: Model,
    purpose: Purpose,
    limits: limits::Budget,
    finish: Finish<T>,
}

impl Explorer {
    /// Code may crash or corrupt memory on a value that no schedule gives it, so somebody must
    /// have said that it does not.
    fn may_learn_ahead(&self, model: &Model) -> bool {
        let is_vouched_for = match self.learn_ahead_after {
            Some(states) => states != NEVER,
            None => model.is_safe_on_any_value,
        };
        is_vouched_for && self.options.reduces
    }

    pub(super) fn search<T: Send + 'static>(
        &self,
        model: &Model,
        purpose: Purpose,
        finish: Finish<T>,
    ) -> Result<T> {
        let options = &self.options;
        let limits = limits::Budget::new(&options.limits);
        let rounds =
            Rounds { explorer: self.clone(), model: model.clone(), purpose, limits, finish };
        supervise(model, options, self.may_learn_ahead(model), move |learner| rounds.run(learner))
    }
}

impl<T> Rounds<T> {
    fn run(&self, learner: &Learner) -> Result<T> {
        let options = &self.explorer.options;
        let mut automata = learner.start(options.rules(), &self.limits)?;
        let properties = property::select(automata.instance.properties(), options.only.as_deref())?;
        let is_drawing = self.purpose == Purpose::Drawing;
        let mut plan = Plan {
            options: options.clone(),
            knowledge: Knowledge::Growing,
            has_spare_bits: true,
            local_is_read: vec![is_drawing; automata.processes.len()],
        };
        let mut large_at = self.explorer.learn_ahead_after.unwrap_or(LARGE_STATES);
        if is_drawing {
            large_at = NEVER;
            if options.reduces {
                self.merge_for_drawing(learner, &mut automata, &mut plan, &properties)?;
            }
        }
        let budget = Budget::new(&self.explorer, &self.limits);
        let forget_after = (options.reduces && !is_drawing).then_some(self.explorer.forget_after);
        let mut turns = Turns::new(&self.model, options, &budget, forget_after);
        loop {
            let mut search = Search::new(
                &mut automata,
                &mut plan,
                &budget,
                &properties,
                self.explorer.job_count(),
            );
            match search.run(large_at, Some(&mut turns)) {
                Ok(()) => return (self.finish)(search, &self.model, None),
                Err(Interruption::Error(stop)) if stop.kind() == ErrorKind::Stopped => {
                    return (self.finish)(search, &self.model, Some(stop));
                }
                Err(Interruption::Error(error)) => return Err(error),
                Err(Interruption::Outdated) => {
                    plan.has_spare_bits = plan.knowledge == Knowledge::Growing;
                }
                Err(Interruption::Large) => {
                    let words = search.tables.words;
                    self.improve(learner, &mut automata, &mut plan, words);
                    large_at = NEVER;
                    if plan.knowledge == Knowledge::Whole {
                        turns.give_up();
                    }
                }
                Err(Interruption::Forgotten) => {
                    let forgotten = turns.forgotten.take().expect("it has said so");
                    automata = forgotten.automata;
                    plan.knowledge = Knowledge::Met(forgotten.classes);
                    plan.has_spare_bits = false;
                    large_at = NEVER;
                }
            }
        }
    }

    /// Puts whole automata in place of `automata`, if they may and can be learnt.
    fn learn_ahead(&self, learner: &Learner, automata: &mut Automata, plan: &mut Plan) -> bool {
        let Some(whole) = learner.learn_ahead(automata, &self.limits) else { return false };
        *automata = whole;
        plan.knowledge = Knowledge::Whole;
        plan.has_spare_bits = false;
        true
    }

    /// Prepares better tables than the present ones, whose states have so many `words`.
    fn improve(&self, learner: &Learner, automata: &mut Automata, plan: &mut Plan, words: usize) {
        if self.learn_ahead(learner, automata, plan) {
            return;
        }
        // Most values have been seen by now, so tight fields will probably do. If one overflows
        // the search must start again, and that risk is worth taking only for a shorter state.
        plan.has_spare_bits = false;
        let is_shorter = Tables::new(automata, plan).words < words;
        plan.has_spare_bits = !is_shorter;
    }

    /// Merges positions by learning ahead, or else by what a first search meets. If that search
    /// cannot finish, nothing is known of what the positions would do, and they stay apart.
    fn merge_for_drawing(
        &self,
        learner: &Learner,
        automata: &mut Automata,
        plan: &mut Plan,
        properties: &[&'static str],
    ) -> Result<()> {
        if self.learn_ahead(learner, automata, plan) {
            return Ok(());
        }
        let budget = Budget::new(&self.explorer, &self.limits).widened(STATES_PER_DRAWN_STATE);
        loop {
            match Search::new(automata, plan, &budget, properties, self.explorer.job_count())
                .run(NEVER, None)
            {
                Ok(()) => break,
                Err(Interruption::Outdated | Interruption::Large | Interruption::Forgotten) => {}
                Err(Interruption::Error(stop)) if stop.kind() == ErrorKind::Stopped => {
                    return Ok(());
                }
                Err(Interruption::Error(error)) => return Err(error),
            }
        }
        let mut classes = Vec::new();
        for (automaton, &local_is_read) in automata.processes.iter_mut().zip(&plan.local_is_read) {
            let appearances = classes::appearances(automaton, local_is_read);
            classes.push(compatible::merge(automaton, appearances));
        }
        plan.knowledge = Knowledge::Met(classes);
        plan.has_spare_bits = false;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engines::explicit::conclude::conclude;
    use crate::model::System;
    use crate::sync::{AtomicU8, Ordering::SeqCst};

    /// The reader has no use for what it reads, and must never see the count fall.
    fn rising_count() -> Model {
        Model::new("rising", || {
            let mut system = System::new(AtomicU8::new(0));
            system.thread("writer", |count| (1..=3).for_each(|next| count.store(next, SeqCst)));
            system.thread("reader", |count| {
                let seen = [(); 3].map(|()| count.load(SeqCst));
                if !seen.is_sorted() {
                    std::process::abort();
                }
            });
            system
        })
    }

    #[test]
    fn a_drawing_merges_positions_without_running_code_on_unmet_values() {
        let states = |explorer: Explorer, purpose| {
            let findings = explorer.search(&rising_count(), purpose, conclude).unwrap();
            findings.assert_holds();
            findings.checks[0].states.unwrap()
        };
        // Each process is before one of its three operations, or has ended.
        let merged = 4 * 4;
        assert!(states(Explorer::new(), Purpose::Verdicts) > merged);
        assert_eq!(states(Explorer::new(), Purpose::Drawing), merged);
        assert_eq!(states(Explorer::new().max_states(merged), Purpose::Drawing), merged);
    }
}
