//! Gives a search its automata, and guards it against code that hangs.
//!
//! A search normally learns an edge when a state needs it. To *learn ahead* is to give every
//! position every value of its primitive, even one that it never meets there, until nothing new
//! turns up. The automata are then *whole*, and positions that behave alike can be merged.

use super::automata::{Automata, PositionId, Unfolding};
use super::options::SearchOptions;
use super::routes::Rules;
use crate::model::Model;
use riffle_base::limits::{Budget, Limits};
use riffle_base::watchdog::{self, Heartbeat};
use riffle_base::{ErrorKind, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Values that no schedule gives can breed more without end. Learning ahead gives up at these.
const MOST_EDGES: usize = 30_000;
const MOST_VALUES: usize = 200;
/// A value may be this many times as large as any that the search has met, and this much more.
const MOST_GROWTH: usize = 4;
const SPARE_BYTES: usize = 4096;

/// The source of automata for one attempt at a search.
pub(crate) struct Learner {
    model: Model,
    heartbeat: Arc<Heartbeat>,
    unfolding: Unfolding,
    may_learn_ahead: bool,
    is_learning_ahead: Arc<AtomicBool>,
}

/// Runs `search` on a thread of its own, and fails if the model's code hangs.
///
/// A hang while learning ahead may be due to a value that the code never really meets. The search
/// is then made again without learning ahead. It is also made again if it shows that a loop around
/// a bare wait must be followed further.
pub(crate) fn supervise<T: Send + 'static>(
    model: &Model,
    options: &SearchOptions,
    wants_to_learn_ahead: bool,
    search: impl Fn(&Learner) -> Result<T> + Send + Sync + 'static,
) -> Result<T> {
    // The search looks after its memory, and may stop at that limit with much to report.
    let budget = Budget::new(&Limits { max_memory: Some(u64::MAX), ..options.limits.clone() });
    let search = Arc::new(search);
    let is_learning_ahead = Arc::new(AtomicBool::new(false));
    let unfolding = Unfolding::default();
    let attempt = |may_learn_ahead: bool| {
        let search = search.clone();
        let model = model.clone();
        let unfolding = unfolding.clone();
        let is_learning_ahead = is_learning_ahead.clone();
        watchdog::supervise(&budget, options.step_patience, model.stack_bytes, move |heartbeat| {
            search(&Learner { model, heartbeat, unfolding, may_learn_ahead, is_learning_ahead })
        })
    };
    let mut may_learn_ahead = wants_to_learn_ahead;
    loop {
        match attempt(may_learn_ahead) {
            Err(hang)
                if hang.kind() != ErrorKind::Stopped && is_learning_ahead.swap(false, Relaxed) =>
            {
                may_learn_ahead = false;
            }
            Ok(Ok(_)) if unfolding.take_growth() => {}
            result => return result?,
        }
    }
}

impl Learner {
    /// Automata that know only where each process starts.
    pub fn start(&self, rules: Rules, budget: &Budget) -> Result<Automata> {
        Automata::new(&self.model, rules, self.unfolding.clone(), self.heartbeat.clone(), budget)
    }

    /// Whole automata, if they may and can be learnt. `met` is what the search has learnt so far.
    pub fn learn_ahead(&self, met: &Automata, budget: &Budget) -> Option<Automata> {
        if !self.may_learn_ahead {
            return None;
        }
        // An attempt that fails leaves its automata cluttered, so it gets its own.
        let mut automata = met.afresh(&self.model).ok()?;
        let most_bytes = met.largest_value_bytes * MOST_GROWTH + SPARE_BYTES;
        self.is_learning_ahead.store(true, Relaxed);
        // An error here may be one that no schedule leads to. If one does, the search will meet it.
        let is_whole = learn_whole(&mut automata, most_bytes, budget).unwrap_or(false);
        self.is_learning_ahead.store(false, Relaxed);
        is_whole.then_some(automata)
    }
}

/// Tries to learn every edge. False if there seems to be no end to them.
fn learn_whole(automata: &mut Automata, most_bytes: usize, budget: &Budget) -> Result<bool> {
    // For each position of each process, how many inputs it has been given.
    let mut inputs_given = vec![Vec::<u32>::new(); automata.processes.len()];
    loop {
        let edges_before = automata.edge_count();
        for (process, given) in inputs_given.iter_mut().enumerate() {
            given.resize(automata.processes[process].positions.len(), 0);
            for (position, given) in given.iter_mut().enumerate() {
                let position = position as PositionId;
                let inputs = automata.inputs(automata.position(process, position).pending);
                for input in *given..inputs {
                    let edge = automata.edge(process, position, input)?;
                    let has_many_values = edge.writes.is_some_and(|it| it as usize >= MOST_VALUES);
                    let has_large_value = automata.largest_value_bytes > most_bytes;
                    if has_many_values || has_large_value || automata.edge_count() > MOST_EDGES {
                        return Ok(false);
                    }
                    budget.check()?;
                }
                *given = inputs;
            }
        }
        if automata.edge_count() == edges_before {
            return Ok(true);
        }
    }
}
