//! Calls loom until it has seen every execution, or one of them fails.
//!
//! loom returns from a search that was cut short just as from a whole one, so the limits are
//! enforced here. It has no choice of data, so each combination of `choose` is a search of its own.

use super::execution::execute;
use super::retell::retell;
use super::state::{Answers, ChoicePoint, Halt, MAX_MOVES, SearchState, SharedState, too_long};
use super::{Loom, MAX_THREADS};
use crate::learn::trials::refuse_hidden_state;
use crate::model::Model;
use riffle_base::limits::{Budget, check_executions};
use riffle_base::panics;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::property::NO_DEADLOCK;
use riffle_base::results::Trace;
use riffle_base::watchdog::{Heartbeat, STEP_PATIENCE, supervise};
use riffle_base::{Error, ErrorKind, Result};
use std::ops::Range;
use std::sync::Arc;

/// How the search ended.
pub(super) enum Ending {
    /// loom has no more executions, and none failed.
    Exhausted,
    Violated {
        property: &'static str,
        trace: Box<Trace>,
    },
    /// loom came to something that may be a fault of its own, so it shows nothing.
    Doubtful(Phrase),
    Stopped(Phrase),
}

pub(super) struct Searched {
    pub ending: Ending,
    pub state: SearchState,
}

#[derive(Clone)]
struct Search {
    options: Loom,
    model: Model,
    properties: Vec<&'static str>,
    state: SharedState,
    budget: Arc<Budget>,
    heartbeat: Arc<Heartbeat>,
}

pub(super) fn search(
    options: &Loom,
    model: &Model,
    properties: &[&'static str],
) -> Result<Searched> {
    let state = SharedState::default();
    let budget = Arc::new(Budget::new(&options.limits));
    let work = {
        let options = options.clone();
        let model = model.clone();
        let properties = properties.to_vec();
        let state = state.clone();
        let budget = budget.clone();
        move |heartbeat| {
            Search { options, model, properties, state, budget, heartbeat }.try_all_answers()
        }
    };
    let ending = match supervise(&budget, STEP_PATIENCE, model.stack_bytes, work).flatten() {
        Ok(ending) => ending,
        Err(limit) if limit.kind() == ErrorKind::Stopped => Ending::Stopped(limit.phrase()),
        Err(error) => return Err(error),
    };
    Ok(Searched { ending, state: state.with(std::mem::take) })
}

impl Search {
    fn try_all_answers(&self) -> Result<Ending> {
        refuse_hidden_state(&self.model, &self.heartbeat, &self.budget)?;
        let mut untried = Untried::default();
        let mut next = Some(Answers::new());
        while let Some(fixed) = &next {
            self.state.with(|state| state.answers = fixed.clone());
            match self.call_loom() {
                None => {
                    self.state.with(|state| untried.add(&state.answers, fixed));
                    next = untried.take();
                }
                Some(Halt::Restart) => {}
                Some(Halt::Violated(property)) => return Ok(self.violation(property)),
                Some(Halt::LoomFailed) => {
                    return Ok(Ending::Doubtful(phrase!("loom failed to order two stores")));
                }
                Some(Halt::Error(error)) => return Err(error),
            }
        }
        Ok(Ending::Exhausted)
    }

    /// A run that the machine repeats is real under any memory model. Any other may not be: loom
    /// lets a read-modify-write miss a store, and reports deadlocks around `try_lock`.
    fn violation(&self, property: &'static str) -> Ending {
        let moves = self.state.with(|state| std::mem::take(&mut state.moves));
        match self.heartbeat.during("a process", || retell(&self.model, property, &moves)) {
            Some(trace) => Ending::Violated { property, trace: Box::new(trace) },
            None => Ending::Doubtful(phrase!(
                "loom sees {property} fail in a run that does not replay in any one order, and \
                 some of those are forbidden by the memory model",
                property
            )),
        }
    }

    /// One whole search of loom's. `None` if it came to its end.
    fn call_loom(&self) -> Option<Halt> {
        let search = self.clone();
        let checked = panics::quietly(|| self.builder().check(move || search.execute_once()));
        let halt = self.state.with(|state| state.halt.take());
        halt.or_else(|| checked.err().map(|panic| meaning_of(&panic)))
    }

    /// The builder reads `LOOM_*` from the environment, so everything in it is set again.
    fn builder(&self) -> loom::model::Builder {
        let mut builder = loom::model::Builder::new();
        builder.max_threads = MAX_THREADS;
        builder.max_branches = MAX_MOVES;
        builder.max_permutations = None;
        builder.max_duration = None;
        builder.checkpoint_file = None;
        builder.checkpoint_interval = usize::MAX;
        builder.log = false;
        builder.location = false;
        builder.preemption_bound = self.options.preemptions;
        builder
    }

    fn execute_once(&self) {
        self.state.or_halt(self.check_limits());
        self.state.with(|state| {
            state.executions += 1;
            state.moves.clear();
        });
        execute(&self.model, &self.properties, &self.state, &self.heartbeat);
    }

    fn check_limits(&self) -> Result<()> {
        let executions = self.state.with(|state| state.executions);
        check_executions(executions, self.options.limits.max_executions)?;
        self.budget.check()
    }
}

/// loom reports only by panicking.
fn meaning_of(panic: &str) -> Halt {
    if panic.starts_with("deadlock") {
        Halt::Violated(NO_DEADLOCK)
    } else if panic.contains("maximum number of branches") {
        Halt::Error(too_long())
    } else if panic.starts_with("assertion `left != right` failed") {
        // loom 0.7 asserts that no two stores to an atomic have the same place in their order.
        Halt::LoomFailed
    } else {
        Halt::Error(Error::new(ErrorKind::Misuse, format!("loom failed: {panic}")))
    }
}

/// The combinations of answers that are left, as a stack. One `choose` can have billions.
#[derive(Default)]
struct Untried(Vec<OpenChoice>);

struct OpenChoice {
    point: ChoicePoint,
    /// How many choices were met before it.
    place: usize,
    /// Holds the answers to those, and is shared with the choices that were met with it.
    met: Arc<Answers>,
    answers_left: Range<u32>,
}

impl Untried {
    /// Each choice that was `met` beyond the `fixed` ones got the answer 0. Adds its other answers,
    /// each with the choices before it fixed, so that every combination is tried once.
    fn add(&mut self, met: &Answers, fixed: &Answers) {
        let met = Arc::new(met.clone());
        for (place, &point) in met.keys().enumerate().skip(fixed.len()) {
            let answers_left = 1..point.options;
            self.0.push(OpenChoice { point, place, met: met.clone(), answers_left });
        }
    }

    fn take(&mut self) -> Option<Answers> {
        loop {
            let open = self.0.last_mut()?;
            if let Some(answer) = open.answers_left.next_back() {
                let mut answers = Answers::clone(&open.met);
                answers.truncate(open.place);
                answers.insert(open.point, answer);
                return Some(answers);
            }
            self.0.pop();
        }
    }
}
