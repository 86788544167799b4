//! Keeps each process suspended where its last edge ended.
//!
//! The next edge that a search asks for mostly starts there. Going on then saves running the step
//! again, and above all unwinding it, which takes many times as long as a small step does.

use super::{Automaton, Pending, PositionId};
use crate::runtime::{Id, Runner};
use std::cell::Cell;

struct Suspended {
    runner: Runner,
    /// `None` until the edge has been given its end.
    position: Option<PositionId>,
}

pub(super) struct SuspendedSteps {
    processes: Vec<Option<Suspended>>,
    /// The process that ran last, if nothing has happened since.
    latest: Cell<Option<Id>>,
}

impl SuspendedSteps {
    pub fn new(processes: usize) -> Self {
        Self { processes: (0..processes).map(|_| None).collect(), latest: Cell::new(None) }
    }

    /// Keeps the runner that has just made an edge.
    pub fn keep(&mut self, process: Id, runner: Runner) {
        self.processes[process] = Some(Suspended { runner, position: None });
        self.latest.set(Some(process));
    }

    /// Says where the edge leads that `process` has just made.
    pub fn arrive(&mut self, process: Id, automaton: &Automaton, to: PositionId) {
        // A loop around a bare wait is folded only here, and its runner is really deeper.
        if self.latest.get() == Some(process)
            && let Some(step) = &mut self.processes[process]
            && step.runner.depth() == automaton.position(to).depth
        {
            step.position = Some(to);
        }
    }

    /// Says that the instance has been given other values, or that an edge came from a trial.
    pub fn interrupt(&self) {
        self.latest.set(None);
    }

    /// The runner of `process`, if it stands at `from`. Any other is dropped.
    pub fn take(&mut self, process: Id, automaton: &Automaton, from: PositionId) -> Option<Runner> {
        let has_data = self.latest.take() == Some(process);
        let Suspended { runner, position } = self.processes[process].take()?;
        // A step that is about to release a mutex has left its value in the instance.
        let needs_data = matches!(automaton.position(from).pending, Pending::Release(_));
        (position == Some(from) && (has_data || !needs_data)).then_some(runner)
    }
}
