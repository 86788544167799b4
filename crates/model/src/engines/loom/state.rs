//! What outlives one of loom's executions, and how an execution is left early.

use crate::results::Move;
use crate::runtime::{Id, Value};
use indexmap::{IndexMap, IndexSet};
use riffle_base::limits::stopped;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::{Error, unpoisoned};
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

/// loom's own limit does not count a `choose`, so this one is enforced too.
pub(super) const MAX_MOVES: usize = 10_000;

pub(super) fn too_long() -> Error {
    stopped(phrase!(
        "a run did not end in {most} steps, and loom cannot see a cycle",
        most = MAX_MOVES
    ))
}

/// One call of `choose`, named so that it is the same under every schedule.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ChoicePoint {
    pub process: Id,
    /// How many choices the process has made before this one.
    pub earlier_choices: u32,
    pub options: u32,
}

/// The answer to each `choose`, in the order in which they were first met.
pub(super) type Answers = IndexMap<ChoicePoint, u32>;

/// Why an execution was left.
pub enum Halt {
    Violated(&'static str),
    /// The [`Usage`] has grown, so the search must start again.
    Restart,
    /// loom tripped over one of its own assertions.
    LoomFailed,
    Error(Error),
}

/// How the model uses its primitives, as far as that decides which of loom's stand for them.
#[derive(Clone, Default)]
pub(super) struct Usage {
    /// The model joins, so every process must signal its end.
    pub joins: bool,
    pub try_locked: BTreeSet<Id>,
    /// Some atomic is accessed with an ordering weaker than `SeqCst`.
    pub is_weak: bool,
}

/// What the model did that loom follows only in part. The verdict names each.
#[derive(Default)]
pub(super) struct Caveats {
    pub times_out: bool,
    pub spins: bool,
    /// Some invariant reads more than one primitive or process.
    pub relates: bool,
    /// The properties that may have missed a local state, with the reason.
    pub missed_states: IndexMap<&'static str, Phrase>,
}

#[derive(Default)]
pub(super) struct SearchState {
    pub executions: u64,
    pub halt: Option<Halt>,
    /// A choice that is not here yet is added, with the answer 0.
    pub answers: Answers,
    pub outcomes: IndexSet<Value>,
    /// The moves of the latest execution, in the order in which loom made them.
    pub moves: Vec<Move>,
    pub usage: Usage,
    pub caveats: Caveats,
}

/// loom wants a closure that is `Send` and `'static`, though it runs it on the caller's thread.
#[derive(Clone, Default)]
pub(super) struct SharedState(Arc<Mutex<SearchState>>);

impl SharedState {
    /// `access` must not call loom, which could switch to a thread that wants the state too.
    pub fn with<T>(&self, access: impl FnOnce(&mut SearchState) -> T) -> T {
        let mut state = unpoisoned(self.0.lock());
        access(&mut state)
    }

    /// Unwinding is the only way out of loom's search.
    pub fn halt(&self, halt: Halt) -> ! {
        self.with(|state| state.halt = Some(halt));
        std::panic::resume_unwind(Box::new("the execution was left"))
    }

    pub fn or_halt<T>(&self, result: Result<T, Error>) -> T {
        result.unwrap_or_else(|error| self.halt(Halt::Error(error)))
    }

    /// Notes a use of a primitive, and starts the search again if `record` says that it is new.
    pub fn note_usage(&self, record: impl FnOnce(&mut Usage) -> bool) {
        if self.with(|state| record(&mut state.usage)) {
            self.halt(Halt::Restart);
        }
    }
}
