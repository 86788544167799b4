//! Finds out which answers the steps ignore, giving them only values that some schedule gives.
//!
//! A position remembers every answer of its step, so threads that only count multiply each other's
//! positions. Here the positions are put into classes by a `guess`, and a `survey` visits the states
//! that are made of classes. With each it keeps, for each process, the set of positions that the
//! process can really be at. All of those must do what their class does. So the work is a sum over
//! the processes, where the states of a plain search are a product.
//!
//! A transition on which a set disagrees is not followed, and the next round has a better guess.
//! Hence every position in a set is there in some real state, and is given only what it would get
//! there. A round without disagreement has met every edge that any run takes, which is all that
//! [`compatible`] needs.

mod guess;
mod sets;
mod survey;

use super::automata::Automata;
use super::classes::ClassId;
use super::compatible;
use super::routes::Rules;
use guess::Guess;
use riffle_base::limits::Budget;
use riffle_base::{ErrorKind, Result};
use survey::Survey;

/// In the units of [`Automata::work`].
const WORK_OF_A_UNION: u64 = 10;
/// A guess is not replaced before its survey has done this much work.
const WORK_OF_A_SHORT_ROUND: u64 = 200_000;
const STATES_BETWEEN_CHECKS: usize = 256;

/// Automata that have every edge which some run takes, and the classes of their positions.
pub(crate) struct Forgotten {
    pub automata: Automata,
    pub classes: Vec<Vec<ClassId>>,
}

/// The attempt, which can be made a little at a time.
pub(crate) struct Forgetting {
    automata: Automata,
    rules: Rules,
    survey: Survey,
    work_of_earlier_rounds: u64,
}

pub(crate) enum Attempt {
    UnderWay(Box<Forgetting>),
    Done(Box<Forgotten>),
    GivenUp,
}

impl Forgetting {
    /// `automata` must be its own.
    pub fn new(automata: Automata, rules: Rules) -> Self {
        let guesses = automata.processes.iter().map(|it| Guess::new(it).0).collect();
        let survey = Survey::new(&automata, guesses);
        Self { automata, rules, survey, work_of_earlier_rounds: 0 }
    }

    pub fn work(&self) -> u64 {
        self.work_of_earlier_rounds + self.survey.work + self.automata.work()
    }

    /// About how many plain states one of classes stands for, as a power of two.
    pub fn bits_gained(&self) -> u32 {
        self.survey.bits_gained()
    }

    /// Goes on for a moment. It gives up beyond `most_states`, and fails only at a limit of `budget`.
    pub fn advance(mut self: Box<Self>, most_states: u64, budget: &Budget) -> Result<Attempt> {
        budget.check()?;
        for _ in 0..STATES_BETWEEN_CHECKS {
            match self.survey.visit_next(&mut self.automata, self.rules) {
                Ok(true) => {}
                Ok(false) if self.survey.is_flawless(&self.automata) => return Ok(self.finish()),
                Ok(false) => self.guess_again(),
                Err(stop) if stop.kind() == ErrorKind::Stopped && budget.check().is_err() => {
                    return Err(stop);
                }
                // The search will come to the same, and say what it had found by then.
                Err(_) => return Ok(Attempt::GivenUp),
            }
            // A condvar's second mutex outdates known edges.
            if self.automata.revision > 0 || self.survey.states() as u64 > most_states {
                return Ok(Attempt::GivenUp);
            }
        }
        let is_overdue = self.survey.work > WORK_OF_A_SHORT_ROUND + self.work_of_earlier_rounds;
        if is_overdue
            && (!self.survey.is_flawless(&self.automata) || self.survey.has_outgrown_its_guess())
        {
            self.guess_again();
        }
        Ok(Attempt::UnderWay(self))
    }

    fn guess_again(&mut self) {
        self.work_of_earlier_rounds += self.survey.work;
        let mut guesses = Vec::new();
        for automaton in &self.automata.processes {
            let (guess, unions) = Guess::new(automaton);
            self.work_of_earlier_rounds +=
                WORK_OF_A_UNION * (unions + automaton.edges.len()) as u64;
            guesses.push(guess);
        }
        self.survey = Survey::new(&self.automata, guesses);
    }

    fn finish(self) -> Attempt {
        let mut automata = self.automata;
        let processes = automata.processes.iter_mut();
        let classes = processes
            .map(|it| {
                let looks = guess::looks(it);
                compatible::merge(it, looks)
            })
            .collect();
        Attempt::Done(Box::new(Forgotten { automata, classes }))
    }
}
