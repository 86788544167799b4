//! Sets of states as multi-valued decision diagrams (Kam and others, 1998).
//!
//! A state is a list of numbers, one for each *level*. A diagram is a layered graph in which each
//! path from the root spells one state. Equal subgraphs are stored once, so parts of a system that
//! have little to do with each other add to its size where they would multiply its states. No path
//! skips a level, and so two sets are equal exactly if their roots are.
//!
//! This module knows nothing of processes or primitives.

mod algebra;
mod cache;
mod counting;
mod index;
mod nodes;
mod projection;
mod relation;
mod saturation;
mod tags;

pub(super) use projection::Pair;
pub(super) use relation::{Events, Relation, Relations, Rewrite};

use cache::Cache;
use nodes::{Branch, Node, Nodes};
use riffle_base::{Error, Result};
use saturation::Row;
use std::rc::Rc;
use tags::Tags;

/// A variable's place in the diagrams. Level 0 is at the root.
pub(super) type Level = usize;

/// A few milliseconds.
const WORK_BETWEEN_REPORTS: u64 = 1 << 16;
/// A dead node is often wanted again, so none is freed before this many branches are stored.
const BRANCHES_BEFORE_COLLECTING: usize = 1 << 26;

/// A set of states. Its nodes stay in the [`Forest`] for as long as it lives.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Set(Rc<Node>);

impl Set {
    pub fn is_empty(&self) -> bool {
        self.root() == Node::EMPTY
    }

    fn root(&self) -> Node {
        *self.0
    }
}

/// What a forest tells its owner from time to time.
pub(super) struct Usage {
    /// The branches visited since the last report. It measures time, and is the same in every run.
    pub work: u64,
    pub nodes: usize,
    /// What the forest may allocate at one stroke.
    pub growth_bytes: usize,
}

/// The nodes of all sets over one list of variables.
pub(super) struct Forest<'a> {
    nodes: Nodes,
    /// Every set that was handed out. One that is held only here is dead.
    sets: Vec<Set>,
    /// For each level, the node that saturation is working on.
    rows: Vec<Row>,
    /// The branches of the nodes that other operations are making, the deepest last.
    pending: Vec<Branch>,
    combinations: Cache<3>,
    firings: Cache<4>,
    tags: Tags,
    last_witnesses: Option<(Set, projection::Witnesses)>,
    collect_at_branches: usize,
    /// The next collection waits until there are this many times the branches that survived one.
    growth_between_collections: usize,
    unreported_work: u64,
    report: &'a dyn Fn(Usage) -> Result<()>,
    /// The error that `report` gave. From then on the recursions return at once with any node, and
    /// every operation fails, so that no such node is ever seen.
    halt: Option<Error>,
    /// The children of the highest row, as they were at the halt.
    under_way: Vec<Node>,
}

impl<'a> Forest<'a> {
    /// The values of each level are below its entry in `domains`.
    pub fn new(domains: &[usize], report: &'a dyn Fn(Usage) -> Result<()>) -> Self {
        Self {
            nodes: Nodes::new(),
            sets: Vec::new(),
            rows: domains.iter().map(|&values| Row::new(values)).collect(),
            pending: Vec::new(),
            combinations: Cache::new(),
            firings: Cache::new(),
            tags: Tags::default(),
            last_witnesses: None,
            collect_at_branches: BRANCHES_BEFORE_COLLECTING,
            growth_between_collections: 2,
            unreported_work: 0,
            report,
            halt: None,
            under_way: Vec::new(),
        }
    }

    pub fn empty(&self) -> Set {
        Set(Rc::new(Node::EMPTY))
    }

    /// The set of one state.
    pub fn singleton(&mut self, state: &[u32]) -> Result<Set> {
        let mut child = Node::END;
        for &value in state.iter().rev() {
            child = self.nodes.intern(&[Branch { value, child }]);
        }
        self.hand_out(child)
    }

    pub fn contains(&self, set: &Set, state: &[u32]) -> bool {
        state.iter().fold(set.root(), |node, &value| self.nodes.child(node, value)) == Node::END
    }

    /// The first state of a set that is not empty.
    pub fn first(&self, set: &Set) -> Vec<u32> {
        self.first_from(set.root()).collect()
    }

    fn first_from(&self, node: Node) -> impl Iterator<Item = u32> {
        let first_of = |node| self.nodes.branches(node).first();
        let branches = std::iter::successors(first_of(node), move |branch| first_of(branch.child));
        branches.map(|branch| branch.value)
    }

    /// Ends an operation.
    fn hand_out(&mut self, root: Node) -> Result<Set> {
        self.unless_halted(())?;
        if self.sets.len() == self.sets.capacity() {
            self.forget_dropped_sets();
            self.sets.reserve(self.sets.len());
        }
        let set = Set(Rc::new(root));
        self.sets.push(set.clone());
        self.collect_if_due();
        Ok(set)
    }

    fn unless_halted<T>(&self, result: T) -> Result<T> {
        self.halt.clone().map_or(Ok(result), Err)
    }

    /// Counts the work of visiting `node`. False if the operation must be given up.
    #[inline]
    fn visit(&mut self, node: Node) -> bool {
        self.spend(self.nodes.width(node) + 1)
    }

    /// Counts `work`. False if the search must stop, and then the next operation fails.
    #[inline]
    pub fn spend(&mut self, work: usize) -> bool {
        self.unreported_work += work as u64;
        if self.unreported_work >= WORK_BETWEEN_REPORTS {
            self.report_usage();
        }
        self.halt.is_none()
    }

    #[cold]
    fn report_usage(&mut self) {
        let growth_bytes = self.combinations.growth_bytes() + self.firings.growth_bytes();
        let work = std::mem::take(&mut self.unreported_work);
        let usage = Usage { work, nodes: self.nodes.len(), growth_bytes };
        if self.halt.is_none() {
            self.halt = self.nodes.check_room().and_then(|()| (self.report)(usage)).err();
            if self.halt.is_some() {
                let highest = self.rows.iter().find(|row| row.children().next().is_some());
                self.under_way = highest.into_iter().flat_map(Row::children).collect();
            }
        }
    }

    /// Makes a node of the pending branches from `start` on.
    fn intern_pending(&mut self, start: usize) -> Node {
        let node = self.nodes.intern(&self.pending[start..]);
        self.pending.truncate(start);
        node
    }

    fn push_pending(&mut self, value: u32, child: Node) {
        if child != Node::EMPTY {
            self.pending.push(Branch { value, child });
        }
    }

    fn forget_dropped_sets(&mut self) {
        self.sets.retain(|set| Rc::strong_count(&set.0) > 1);
    }

    /// May be called only where every node still needed hangs from a [`Set`] or a [`Row`].
    #[inline]
    fn collect_if_due(&mut self) {
        if self.nodes.branch_count() >= self.collect_at_branches && self.halt.is_none() {
            self.collect();
        }
    }

    #[cold]
    fn collect(&mut self) {
        self.forget_dropped_sets();
        let in_rows = self.rows.iter().flat_map(Row::children);
        let mut live = self.nodes.nothing_live();
        self.nodes.mark(&mut live, self.sets.iter().map(Set::root).chain(in_rows));
        // Saturation asks the same of a live node again and again, and each answer is dear.
        let answers: Vec<Node> = self.firings.answers_about(&live).collect();
        self.nodes.mark(&mut live, answers.into_iter());
        self.nodes.sweep(&live);
        self.combinations.retain(&live);
        self.firings.retain(&live);
        self.tags.retain(&live);
        let grown = self.growth_between_collections * self.nodes.branch_count();
        self.collect_at_branches = self.collect_at_branches.max(grown);
    }
}

#[cfg(test)]
mod tests;
