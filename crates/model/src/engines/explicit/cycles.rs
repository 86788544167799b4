//! Decides starvation, termination and `not_forever`, once every state is known.
//!
//! Each is violated by a fair cycle of some kind, and every cycle lies in one strongly connected
//! component. Edges are computed again as they are needed. Only the components that have a cycle
//! are stored, one at a time.

use super::budget::Stage;
use super::fair::{Component, Edge, FairCycles};
use super::search::Search;
use super::store::{Address, Numbering};
use crate::learn::automata::Pending;
use crate::learn::components::{NodeSet, cyclic_components};
use crate::runtime::{Id, Rule};
use indexmap::IndexMap;
use riffle_base::Result;
use riffle_base::property::{ENDS, NO_STARVATION};
use std::cell::Cell;

const STATES_BETWEEN_CHECKS: u32 = 1024;

/// A fair cycle that violates a property.
pub(super) struct Lasso {
    pub entry: Address,
    pub cycle: Vec<LassoEdge>,
}

pub(super) struct LassoEdge {
    pub process: Id,
    pub to: Address,
    pub progress: bool,
    pub retakes: bool,
}

pub(super) type Lassos = IndexMap<&'static str, Lasso>;

/// A kind of cycle that is sought.
struct Goal {
    property: &'static str,
    /// The condition that must stay true, if the property is a `not_forever`.
    condition: Option<usize>,
}

/// Room for the successors of one state.
#[derive(Default)]
struct Scratch {
    targets: Vec<u64>,
    /// The indices of the targets that a spurious wake-up leads to.
    spurious: Vec<usize>,
}

struct CycleSearch<'a> {
    search: &'a Search<'a>,
    numbering: Numbering,
    goals: Vec<Goal>,
    states_visited: Cell<u32>,
}

/// Adds to `lassos` a nearest one for each property that has any. They stay if a limit stops it.
pub(super) fn find_lassos(search: &Search<'_>, lassos: &mut Lassos) -> Result<()> {
    let mut goals = open_goals(search);
    if search.plan.options.reduces && !goals.is_empty() {
        drop_hopeless(search, &mut goals);
    }
    if goals.is_empty() {
        return Ok(());
    }
    let count = search.store.len();
    search.budget.check(count, Stage::SeekingCycles)?;
    search.budget.limits.reserve(count * size_of::<u32>())?;
    let numbering = search.store.numbering();
    let finder = CycleSearch { search, numbering, goals, states_visited: Cell::new(0) };
    let mut members = NodeSet::among(count);
    let mut scratch = Scratch::default();
    let successors = |node, out: &mut Vec<u32>| {
        match search.tables.words {
            1 => finder.successors(node, 1, &mut scratch, out),
            words => finder.successors(node, words, &mut scratch, out),
        }
        finder.check_budget()
    };
    cyclic_components(count, successors, |nodes| {
        members.set(nodes.to_vec());
        finder.examine(&members, lassos)
    })
}

/// The goals of the properties that are asked for, and that no single state has violated.
fn open_goals(search: &Search<'_>) -> Vec<Goal> {
    let mut goals = vec![
        Goal { property: NO_STARVATION, condition: None },
        Goal { property: ENDS, condition: None },
    ];
    for (index, condition) in search.automata.instance.conditions.iter().enumerate() {
        if condition.rule == Rule::NotForever {
            goals.push(Goal { property: condition.property, condition: Some(index) });
        }
    }
    goals.retain(|goal| search.properties.contains(&goal.property));
    goals.retain(|goal| !search.violations.contains_key(goal.property));
    goals
}

/// Drops the goals that the tables alone show to have no cycle.
fn drop_hopeless(search: &Search<'_>, goals: &mut Vec<Goal>) {
    let candidates = search.tables.cycle_candidates();
    let processes = 0..search.tables.process_count();
    goals.retain(|goal| match goal.property {
        NO_STARVATION => processes.clone().any(|victim| candidates.may_starve(victim)),
        _ => !candidates.is_empty(),
    });
}

impl CycleSearch<'_> {
    /// Call this for each state that is visited.
    #[inline]
    fn check_budget(&self) -> Result<()> {
        let visited = self.states_visited.get().wrapping_add(1);
        self.states_visited.set(visited);
        if visited.is_multiple_of(STATES_BETWEEN_CHECKS) {
            self.search.budget.check(self.search.store.len(), Stage::SeekingCycles)?;
        }
        Ok(())
    }

    fn state(&self, node: u32) -> &[u64] {
        self.search.store.state(self.numbering.address(node))
    }

    #[inline(always)]
    fn node(&self, found: Option<Address>) -> u32 {
        self.numbering.number(found.expect("the search was complete"))
    }

    /// Appends the successors of `node`, without those by spurious wake-ups.
    #[inline(always)]
    fn successors(&self, node: u32, words: usize, scratch: &mut Scratch, out: &mut Vec<u32>) {
        let Scratch { targets, spurious } = scratch;
        targets.clear();
        let mut count = 0;
        self.search.tables.expand(&self.state(node)[..words], targets, |_, transition, _| {
            if transition.spurious {
                spurious.push(count);
            }
            count += 1;
        });
        // The last target takes the place of each that is dropped.
        while let Some(index) = spurious.pop() {
            count -= 1;
            targets.copy_within(count * words..(count + 1) * words, index * words);
        }
        let targets = &targets[..count * words];
        self.search.store.find_all(targets, words, |found| out.push(self.node(found)));
    }

    /// The edges among `members`, which are numbered by their index in that set.
    fn store_component(&self, members: &NodeSet) -> Result<Component> {
        let Search { tables, store, .. } = self.search;
        let mut component = Component::new(tables.process_count());
        let mut targets = Vec::new();
        // For each target, the edge to it, unless it is a spurious wake-up.
        let mut leaving: Vec<Option<Edge>> = Vec::new();
        for &node in &members.nodes {
            self.check_budget()?;
            let state = self.state(node);
            let mut enabled = 0;
            targets.clear();
            tables.expand(state, &mut targets, |process, transition, _| {
                if transition.spurious {
                    leaving.push(None);
                    return;
                }
                enabled |= 1 << process;
                let wanting =
                    |mutex| tables.processes_at(state, |it| it == Pending::Acquire(mutex as Id));
                leaving.push(Some(Edge {
                    to: 0,
                    process: process as u8,
                    progress: transition.progress,
                    blocks: transition.section.map_or(0, wanting),
                    owes: transition.retakes.map_or(0, wanting),
                }));
            });
            let mut leaving = leaving.drain(..);
            store.find_all(&targets, tables.words, |found| {
                if let Some(Some(edge)) = leaving.next()
                    && let Some(to) = members.index_of(self.node(found))
                {
                    component.add_edge(Edge { to, ..edge });
                }
            });
            component.close_node(enabled);
        }
        Ok(component)
    }

    /// Looks in one component for lassos that are nearer to the start than those in `lassos`.
    fn examine(&self, members: &NodeSet, lassos: &mut Lassos) -> Result<()> {
        let store = &self.search.store;
        let levels = members.nodes.iter().map(|&node| store.level_of(self.numbering.address(node)));
        let nearest = levels.min().unwrap_or(0);
        let mut component = None;
        for goal in &self.goals {
            for starving in self.victims(goal, members) {
                let known = lassos.get(goal.property);
                let level_to_beat = known.map_or(usize::MAX, |lasso| store.level_of(lasso.entry));
                if level_to_beat <= nearest {
                    break;
                }
                let component = match &mut component {
                    Some(component) => &*component,
                    none => none.insert(self.store_component(members)?),
                };
                let fairness = self.search.plan.options.fairness;
                let cycles = FairCycles { component, fairness, starving };
                if let Some(lasso) = self.nearest_lasso(&cycles, goal, members, level_to_beat)? {
                    lassos.insert(goal.property, lasso);
                }
            }
        }
        Ok(())
    }

    /// Each process that could starve in a component, or just `None` if that is not the goal.
    fn victims(&self, goal: &Goal, members: &NodeSet) -> Vec<Option<Id>> {
        if goal.property != NO_STARVATION {
            return vec![None];
        }
        // No process comes back from its end, so any state of the component tells who has ended.
        let tables = &self.search.tables;
        let unfinished =
            tables.processes_at(self.state(members.nodes[0]), |it| it != Pending::Done);
        let processes = 0..tables.process_count();
        processes.filter(|process| unfinished >> process & 1 == 1).map(Some).collect()
    }

    fn nearest_lasso(
        &self,
        cycles: &FairCycles<'_>,
        goal: &Goal,
        members: &NodeSet,
        level_to_beat: usize,
    ) -> Result<Option<Lasso>> {
        let store = &self.search.store;
        let address = |index: u32| self.numbering.address(members.nodes[index as usize]);
        let mut allowed: Vec<u32> = (0..members.nodes.len() as u32).collect();
        if let Some(condition) = goal.condition {
            let value = |index| self.search.condition_value(condition, store.state(address(index)));
            allowed.retain(|&index| value(index) == Some(true));
        }
        let parts = cycles.fair_parts(allowed, || self.check_budget())?;

        let level = |index: u32| store.level_of(address(index));
        let candidates = parts.iter().flat_map(|part| &part.nodes).copied();
        let entry = candidates.min_by_key(|&index| (level(index), index));
        let Some(entry) = entry.filter(|&entry| level(entry) < level_to_beat) else {
            return Ok(None);
        };
        let part =
            parts.into_iter().find(|part| part.nodes.contains(&entry)).expect("it is in one");
        let mut cycle = Vec::new();
        for edge in cycles.cycle(part, entry) {
            let process = edge.process as Id;
            cycle.push(LassoEdge {
                process,
                to: address(edge.to),
                progress: edge.progress,
                retakes: edge.owes != 0,
            });
        }
        Ok(Some(Lasso { entry: address(entry), cycle }))
    }
}
