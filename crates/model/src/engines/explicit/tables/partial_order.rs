//! The partial-order reduction: from some states, only one process is followed.
//!
//! An operation on an atomic that can never change again is independent of all that others will
//! do, and a fair run must make it some time. If no check sees it, it can be moved to the front of
//! any run, so it is an ample set (Peled, 1993). It must also be on no cycle, so that nobody is put
//! off for ever, and so that fairness is judged only on states that were expanded in full.

use super::{Knowledge, Plan, ProcessTable, Tables};
use crate::learn::automata::{Automata, Pending};
use crate::learn::classes;
use crate::learn::routes::Route;
use crate::learn::rows::UNKNOWN;
use crate::runtime::Id;
use std::ops::Range;

pub(super) struct PartialOrder {
    /// See [`classes::settled_values`].
    settled: Vec<Vec<bool>>,
    /// For each process, the strongly connected component of each location.
    components: Vec<Vec<u32>>,
}

impl PartialOrder {
    /// `None` if the reduction is not sound here, or would never apply.
    pub(super) fn new(automata: &Automata, plan: &Plan, tables: &[ProcessTable]) -> Option<Self> {
        if plan.knowledge != Knowledge::Whole || !plan.options.is_fair() {
            return None;
        }
        let settled = classes::settled_values(automata);
        if !settled.iter().flatten().any(|&is_settled| is_settled) {
            return None;
        }
        let mut components = Vec::new();
        for (process, table) in tables.iter().enumerate() {
            components.push(classes::components(automata, process, &table.classes));
        }
        Some(Self { settled, components })
    }
}

impl Tables {
    /// Whether `routes`, which are all that `process` can do in `state`, may be followed alone.
    pub(super) fn goes_first(
        &self,
        plan: &Plan,
        process: Id,
        state: &[u64],
        routes: &[Route],
    ) -> bool {
        let Some(order) = &self.partial_order else { return false };
        let table = &self.processes[process];
        let from = table.location(state);
        let Pending::Atomic(atomic) = from.pending else { return false };
        let components = &order.components[process];
        let is_harmless = |route: &Route| {
            let class = table.class(route.to) as usize;
            let to = &table.locations[class];
            let is_on_cycle = components[class] == components[table.field.of(state) as usize];
            let is_seen = plan.local_is_read[process] && to.local != from.local;
            !is_on_cycle && !is_seen && !to.pending.is_failed()
        };
        order.settled[atomic][from.operand.of(state) as usize] && routes.iter().all(is_harmless)
    }

    /// The processes that are followed from `state`. `None` if an entry is missing.
    #[inline(always)]
    pub(super) fn movers(&self, state: &[u64]) -> Option<Range<Id>> {
        if self.partial_order.is_some() {
            for (process, table) in self.processes.iter().enumerate() {
                let location = table.location(state);
                if !matches!(location.pending, Pending::Atomic(_)) {
                    continue;
                }
                let entry = self.entry(location, state);
                if entry == UNKNOWN {
                    return None;
                }
                if self.transitions[entry as usize].goes_first {
                    return Some(process..process + 1);
                }
            }
        }
        Some(0..self.processes.len())
    }
}
