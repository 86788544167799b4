//! Fills in the tables, as states turn out to need them.

use super::{BLOCKED, Knowledge, Location, Plan, Tables, Transition, content_count};
use crate::engines::explicit::layout::Field;
use crate::engines::explicit::rounds::Interruption;
use crate::learn::automata::{Automata, Pending, PositionId};
use crate::learn::cycle_test::Step;
use crate::learn::routes::{Route, Router};
use crate::learn::rows::UNKNOWN;
use crate::runtime::Id;
use riffle_base::Result;

impl Tables {
    /// Fills in all that [`expand`](Self::expand) needs for `state`.
    pub fn learn(
        &mut self,
        automata: &mut Automata,
        plan: &Plan,
        state: &[u64],
    ) -> Result<(), Interruption> {
        for process in 0..self.processes.len() {
            let location = self.processes[process].location(state);
            if self.entry(location, state) != UNKNOWN {
                continue;
            }
            let routes = self.routes(automata, plan, process, state)?;
            if plan.knowledge == Knowledge::Growing {
                self.add_locations(automata, process);
                let table = &self.processes[process];
                if !table.field.fits(table.locations.len()) {
                    return Err(Interruption::Outdated);
                }
            }
            self.add_entry(plan, process, state, routes);
        }
        // No successor has been made from the new entries yet, so it is not too late to notice.
        if self.contents_fit(automata) && self.merged_sections.are_still_valid(automata) {
            Ok(())
        } else {
            Err(Interruption::Outdated)
        }
    }

    fn contents_fit(&self, automata: &Automata) -> bool {
        let mut fields = self.contents.iter().enumerate();
        fields.all(|(object, field)| field.fits(content_count(automata, object)))
    }

    fn routes(
        &self,
        automata: &mut Automata,
        plan: &Plan,
        process: Id,
        state: &[u64],
    ) -> Result<Vec<Route>> {
        let location = self.processes[process].location(state);
        if let Pending::Join(other) = location.pending
            && self.processes[other].location(state).pending != Pending::Done
        {
            return Ok(Vec::new());
        }
        let rules = plan.options.rules();
        let local_is_read = plan.local_is_read[process];
        let mut router = Router { automata, process, rules, local_is_read };
        router.routes(location.position, location.operand.of(state))
    }

    /// Makes `routes` the entry of `process` in `state`.
    fn add_entry(&mut self, plan: &Plan, process: Id, state: &[u64], routes: Vec<Route>) {
        let goes_first = self.goes_first(plan, process, state, &routes);
        let table = &self.processes[process];
        let location = table.location(state);
        let content = location.operand.of(state);
        let entry = if routes.is_empty() { BLOCKED } else { self.transitions.len() as u32 };
        self.entries.set(location.row, content, entry);

        let from = table.field.of(state);
        let object = location.pending.object();
        let count = routes.len();
        for (index, route) in routes.into_iter().enumerate() {
            self.merged_sections.record(&route);
            let to = table.class(route.to);
            self.steps.push(Step::of(&route, process, from, to, object, content));
            let notifies = route.operations.iter().any(|it| it.notified().is_some());
            self.transitions.push(Transition {
                own_change: from ^ to,
                operand_change: content ^ route.content,
                is_last: index + 1 == count,
                is_plain: count == 1 && !notifies && !route.spurious,
                notifies,
                goes_first,
                progress: route.progress,
                spurious: route.spurious,
                section: route.section.map(|mutex| mutex as u32),
                retakes: route.retakes.map(|mutex| mutex as u32),
                operations: route.operations.into(),
            });
        }
    }

    /// Gives a location to each class of `process` that has none yet.
    pub(super) fn add_locations(&mut self, automata: &Automata, process: Id) {
        // Classes are numbered in order of appearance, so no earlier position is of a new one.
        let first = self.processes[process].locations.len();
        for position in first..automata.processes[process].positions.len() {
            let position = position as PositionId;
            let table = &self.processes[process];
            if table.class(position) as usize == table.locations.len() {
                self.add_location(automata, process, position);
            }
        }
    }

    fn add_location(&mut self, automata: &Automata, process: Id, position: PositionId) {
        let found = automata.position(process, position);
        let pending = found.pending;
        let operand = match (pending, pending.object()) {
            (_, Some(object)) => self.contents[object],
            (Pending::Join(other), None) => self.processes[other].field,
            _ => Field::default(),
        };
        let mut woken = 0;
        if let Pending::Parked { condvar, .. } = pending {
            woken = self.processes[process].class(automata.woken(process, position));
            let waiters = &mut self.possible_waiters[condvar];
            if let Err(index) = waiters.binary_search(&process) {
                waiters.insert(index, process);
            }
        }
        self.can_fail |= pending.is_failed();
        let row = self.entries.add();
        let location = Location { operand, row, woken, position, local: found.local, pending };
        self.processes[process].locations.push(location);
    }
}
