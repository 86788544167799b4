//! Sums over all the paths of a diagram, with one visit to each node.

use super::nodes::{Branch, Node};
use super::{Events, Forest, Level, Relation, Set};
use num_bigint::BigUint;
use riffle_base::Result;
use rustc_hash::FxHashMap;

/// Counts that stop at `u64::MAX`.
struct Tally {
    states: FxHashMap<Node, u64>,
    /// By node and relation.
    firings: FxHashMap<(Node, u32), u64>,
}

impl Forest<'_> {
    /// The nodes of `set` at each level.
    pub(super) fn layers(&mut self, set: &Set) -> Result<Vec<Vec<Node>>> {
        let mut layers = Vec::with_capacity(self.rows.len());
        let mut layer = vec![set.root()];
        for _ in 0..self.rows.len() {
            let branches = layer.iter().flat_map(|&node| self.nodes.branches(node));
            let mut next: Vec<Node> = branches.map(|branch| branch.child).collect();
            self.spend(next.len());
            next.sort_unstable();
            next.dedup();
            layers.push(std::mem::replace(&mut layer, next));
        }
        self.unless_halted(layers)
    }

    /// A figure for each node of `set`, worked out from those of its children.
    fn fold<T>(
        &mut self,
        set: &Set,
        at_end: T,
        of_node: impl Fn(Level, &[Branch], &FxHashMap<Node, T>) -> T,
    ) -> Result<FxHashMap<Node, T>> {
        let mut figures = FxHashMap::from_iter([(Node::END, at_end)]);
        for (level, layer) in self.layers(set)?.into_iter().enumerate().rev() {
            for node in layer {
                let figure = of_node(level, self.nodes.branches(node), &figures);
                figures.insert(node, figure);
            }
        }
        Ok(figures)
    }

    pub fn count(&self, set: &Set) -> BigUint {
        self.count_all(&[set.root()])
    }

    /// After a [`closure`](Self::closure) was halted: at least how many states it had reached.
    pub fn count_under_way(&self) -> BigUint {
        self.count_all(&self.under_way)
    }

    fn count_all(&self, nodes: &[Node]) -> BigUint {
        let mut counts = FxHashMap::from_iter([(Node::END, BigUint::from(1u8))]);
        nodes.iter().map(|&node| self.count_from(node, &mut counts)).sum()
    }

    fn count_from(&self, node: Node, counts: &mut FxHashMap<Node, BigUint>) -> BigUint {
        if let Some(known) = counts.get(&node) {
            return known.clone();
        }
        let branches = self.nodes.branches(node).iter();
        let count: BigUint = branches.map(|branch| self.count_from(branch.child, counts)).sum();
        counts.insert(node, count.clone());
        count
    }

    /// The state of `set`, which is not empty, whose values have the least sum of costs.
    pub fn cheapest(&mut self, set: &Set, cost: impl Fn(Level, u32) -> u64) -> Result<Vec<u32>> {
        let through = |level, branch: &Branch, least: &FxHashMap<Node, u64>| {
            cost(level, branch.value) + least[&branch.child]
        };
        let least = self.fold(set, 0, |level, branches, least| {
            branches.iter().map(|branch| through(level, branch, least)).min().unwrap_or(0)
        })?;
        let mut state = Vec::new();
        let mut node = set.root();
        for level in 0..self.rows.len() {
            let branches = self.nodes.branches(node).iter();
            let best = branches.min_by_key(|branch| through(level, branch, &least));
            let best = best.expect("the set is not empty");
            state.push(best.value);
            node = best.child;
        }
        Ok(state)
    }

    /// In how many ways `events` apply to states of `set`, if that fits 64 bits.
    pub fn count_firings(&mut self, set: &Set, events: &Events) -> Result<Option<u64>> {
        let sum_of_children = |branches: &[Branch], counts: &FxHashMap<Node, u64>| {
            branches.iter().map(|branch| counts[&branch.child]).fold(0, u64::saturating_add)
        };
        let states = self.fold(set, 1, |_, branches, counts| sum_of_children(branches, counts))?;
        let mut tally = Tally { states, firings: FxHashMap::default() };
        // Of the events that begin at a node's level or below.
        let mut totals = FxHashMap::from_iter([(Node::END, 0)]);
        for (level, layer) in self.layers(set)?.into_iter().enumerate().rev() {
            for node in layer {
                let below = sum_of_children(self.nodes.branches(node), &totals);
                let here = match events.at(level) {
                    Some(relation) => self.firings_of(level, node, relation, &mut tally),
                    None => 0,
                };
                totals.insert(node, below.saturating_add(here));
            }
        }
        self.unless_halted(Some(totals[&set.root()]).filter(|&total| total < u64::MAX))
    }

    fn firings_of(
        &mut self,
        level: Level,
        node: Node,
        relation: &Relation,
        tally: &mut Tally,
    ) -> u64 {
        if let Some(&known) = tally.firings.get(&(node, relation.id())) {
            return known;
        }
        if !self.visit(node) {
            return 0;
        }
        let mut total: u64 = 0;
        for index in 0..self.nodes.width(node) {
            let Branch { value, child } = self.nodes.branch(node, index);
            if let Some(passing) = relation.passing(level) {
                total = total.saturating_add(self.firings_of(level + 1, child, passing, tally));
            }
            for rewrite in relation.rewrites_of(level, value) {
                total = total.saturating_add(match &rewrite.then {
                    Some(then) => self.firings_of(level + 1, child, then, tally),
                    None => tally.states[&child],
                });
            }
        }
        tally.firings.insert((node, relation.id()), total);
        total
    }
}
