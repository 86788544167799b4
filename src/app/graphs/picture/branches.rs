//! What else could have happened at each step of a run.

use super::Recording;
use super::moves::{Prospect, can_move, release_locks, run_alone};
use super::rewind::{Arrival, Rewinder};
use super::states::state_of;
use super::steps::{Detail, Step};
use crate::app::graphs::draw::graph::{Move, Role, State, StateGraph};
use petgraph::graph::NodeIndex;
use riffle_base::Result;
use riffle_base::phrase::{Phrase, phrase};
use riffle_model::internals::Id;
use riffle_model::internals::Machine;
use std::collections::VecDeque;

/// Of a choice with more options, the first are drawn and the state is marked as cut.
const MOST_OPTIONS: u32 = 4;

/// Adds branches to the graph of a run, in which state `n` is the one before step `n`.
pub(super) struct Brancher<'a> {
    run: &'a Recording,
    drawn: &'a mut StateGraph,
    rewinder: Rewinder,
    /// For each process, its steps that are still to come.
    to_come: Vec<VecDeque<&'a Step>>,
}

impl<'a> Brancher<'a> {
    pub fn new(run: &'a Recording, drawn: &'a mut StateGraph) -> Self {
        let mut to_come = vec![VecDeque::new(); drawn.actors.len()];
        for step in &run.steps {
            to_come[step.process].push_back(step);
        }
        Self { run, drawn, rewinder: Rewinder::new(&run.model), to_come }
    }

    pub fn add_branches(mut self) -> Result<()> {
        for (index, step) in self.run.steps.iter().enumerate() {
            let machine = self.machine_before(index)?;
            for process in (0..self.to_come.len()).filter(|&process| can_move(&machine, process)) {
                self.add_branches_of(process, index)?;
            }
            self.to_come[step.process].pop_front();
        }
        Ok(())
    }

    fn machine_before(&self, index: usize) -> Result<Machine> {
        let schedule = &self.run.schedule;
        self.rewinder.machine_at(self.run.operations_before(index), |done| {
            let from = done.checked_sub(1)?;
            Some(Arrival { from, moves: &schedule[from..done] })
        })
    }

    /// One for each different thing that `process` could have done in place of step `index`.
    fn add_branches_of(&mut self, process: Id, index: usize) -> Result<()> {
        let from = NodeIndex::new(index);
        let step = &self.run.steps[index];
        let is_on_run = process == step.process;
        let mut told = Vec::from_iter(is_on_run.then(|| self.run.deed(step)));
        // How many options there are shows only once the process has come to its choice.
        let mut options = 1;
        let mut option = 0;
        while option < options.min(MOST_OPTIONS) {
            let mut machine = self.machine_before(index)?;
            let prospect = self.prospect(&mut machine, process, index, |count| {
                options = options.max(count);
                option.min(count - 1)
            })?;
            if is_on_run && options == 1 {
                break;
            }
            if let Some(deed) = self.deed(prospect, from, machine.title(process))
                && !told.contains(&deed)
            {
                self.add_branch(from, process, &deed, &machine)?;
                told.push(deed);
            }
            option += 1;
        }
        self.drawn.graph[from].cut |= options > MOST_OPTIONS;
        Ok(())
    }

    /// Makes the next step of `process`, where `pick(n)` takes one of `n` options.
    fn prospect(
        &self,
        machine: &mut Machine,
        process: Id,
        index: usize,
        pick: impl FnMut(u32) -> u32,
    ) -> Result<Option<Prospect>> {
        if self.run.detail == Detail::Operations {
            let event = machine.apply_and_tell(machine.pick_move(process, pick))?;
            return Ok(Some(Prospect::Does(self.run.deed_in(&event))));
        }
        match self.to_come[process].front() {
            // It is in the middle of a step, which the run tells later.
            Some(step) if step.event < self.run.operations_before(index) => {
                release_locks(machine, process)?;
                Ok(Some(Prospect::Does(self.run.deed(step))))
            }
            _ => run_alone(machine, process, pick),
        }
    }

    /// The words of a branch. A process that would only wait gets a line in the state's details.
    fn deed(&mut self, prospect: Option<Prospect>, from: NodeIndex, who: Phrase) -> Option<Phrase> {
        match prospect? {
            Prospect::Does(deed) | Prospect::Operates(deed) => Some(deed),
            Prospect::Waits(what) => {
                let line = phrase!("{who} is about to wait for {what}", who, what);
                let line = self.drawn.language.say(&line);
                let details = &mut self.drawn.graph[from].details;
                if !details.contains(&line) {
                    details.push(line);
                }
                None
            }
        }
    }

    fn add_branch(
        &mut self,
        from: NodeIndex,
        process: Id,
        deed: &Phrase,
        after: &Machine,
    ) -> Result<()> {
        let drawn = &mut *self.drawn;
        let state = state_of(after, drawn.language)?;
        let stub = State { label: vec!["…".to_owned()], findings: Vec::new(), ..state };
        let to = drawn.graph.add_node(stub);
        let branch = Move {
            actor: Some(process),
            text: format!("{} {}", drawn.actors[process], drawn.language.say(deed)),
            role: Role::NotTaken,
            ..Move::default()
        };
        drawn.graph.add_edge(from, to, branch);
        Ok(())
    }
}
