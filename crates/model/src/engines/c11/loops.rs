//! Notices when a process has gone round a loop and is back where it was.
//!
//! A model says so exactly: `retry` and its like have rounds without memory, and a step that keeps
//! its local state, changes nothing and makes no progress will do the same again.
//!
//! A round that only reads can be cut out of any execution, which stays consistent and ends alike.
//! So the process is stopped after one such round, and the executions in which it gets out are
//! found when its reads are given other stores (Kokologiannakis, Ren and Vafeiadis, FMCAD 2021).
//! A round that locks or writes can be noticed by others, so stopping it is a bound.

use super::record::Rest;
use crate::runtime::{Runner, Value};

/// How many fruitless rounds are followed of a loop that locks or writes.
pub(super) const WRITING_ROUNDS: u32 = 2;

/// A place to which the process may come back.
#[derive(Clone, Copy, Default)]
struct Mark {
    /// The moves that it had made.
    moves: usize,
    /// How many of those were more than reads.
    writes: usize,
    /// How many of those changed a value, or waited.
    changes: usize,
    /// How often it has come back.
    rounds: u32,
}

pub(super) struct Loops {
    /// The mark before each operation of this step, by the runner's depth.
    in_step: Vec<Mark>,
    step_start: Mark,
    /// The local state and the progress at `step_start`, if that is before an operation.
    start_state: Option<(Value, u64)>,
    steps: u64,
    writes: usize,
    changes: usize,
}

impl Loops {
    pub fn new(runner: &Runner, local: Value) -> Self {
        Self {
            in_step: vec![Mark::default()],
            step_start: Mark::default(),
            start_state: Some((local, runner.progress())),
            steps: runner.steps(),
            writes: 0,
            changes: 0,
        }
    }

    /// Notes a move that is more than a read.
    pub fn count_write(&mut self, is_a_change: bool) {
        self.writes += 1;
        self.changes += usize::from(is_a_change);
    }

    /// Is called at each operation after the first, with the `moves` made so far. Gives `Some` if
    /// the process must stop. A loop around a wait ends by itself, so it `may_spin` only elsewhere.
    pub fn arrive(
        &mut self,
        runner: &Runner,
        moves: usize,
        may_spin: bool,
        local: impl FnOnce() -> Value,
    ) -> Option<Rest> {
        let mut now = Mark { moves, writes: self.writes, changes: self.changes, rounds: 0 };
        let depth = runner.depth() as usize;
        let mut came_back_to = None;
        if std::mem::replace(&mut self.steps, runner.steps()) != runner.steps() {
            let state = Some((local(), runner.progress()));
            if state == self.start_state && self.changes == self.step_start.changes {
                came_back_to = Some(self.step_start);
            }
            self.start_state = state;
            self.step_start = Mark { rounds: came_back_to.map_or(0, |it| it.rounds + 1), ..now };
        } else if runner.looped() && may_spin {
            came_back_to = Some(self.in_step[depth]);
            now.rounds = self.in_step[depth].rounds + 1;
        }
        self.in_step.truncate(depth);
        self.in_step.push(now);

        let start = came_back_to?;
        let only_reads = start.writes == self.writes;
        let must_stop = only_reads || start.rounds + 1 >= WRITING_ROUNDS;
        must_stop.then_some(Rest::Spinning { round_start: start.moves, only_reads })
    }
}
