//! All that a set of states can lead to, by saturation (Ciardo, Lüttgen and Siminiceanu, 2001).
//!
//! A node is *saturated* if no event that begins at its level or below adds a state to it. Nodes
//! are saturated from the bottom up, and each node that an event makes is saturated before it is
//! used. So the half-finished sets of a breadth-first search, which are far more irregular than
//! the whole, are never built.
//!
//! A search can be kept `within` a set, which is walked down beside it (Zhao and Ciardo, 2009).

use super::algebra::Operator;
use super::nodes::{Branch, Node};
use super::{Events, Forest, Level, Relation, Rewrite, Set};
use riffle_base::Result;

/// In a key of the cache these stand where a relation's number does, which is neither.
const SATURATE: u32 = 0;
const STEP: u32 = u32::MAX;

/// A node in the making. The recursion only goes down, so each level needs one.
pub(super) struct Row {
    /// By value.
    children: Vec<Node>,
    /// The values that have a child.
    values: Vec<u32>,
    /// The values whose child has grown since events were last fired from it. The latest is taken
    /// first, which makes fewer nodes that are soon outgrown.
    grown: Vec<u32>,
    has_grown: Vec<bool>,
}

impl Row {
    pub fn new(values: usize) -> Self {
        Self {
            children: vec![Node::EMPTY; values],
            values: Vec::new(),
            grown: Vec::new(),
            has_grown: vec![false; values],
        }
    }

    pub fn children(&self) -> impl Iterator<Item = Node> {
        self.values.iter().map(|&value| self.children[value as usize])
    }

    #[inline]
    fn grow(&mut self, value: u32, child: Node) {
        if std::mem::replace(&mut self.children[value as usize], child) == Node::EMPTY {
            self.values.push(value);
        }
        if !std::mem::replace(&mut self.has_grown[value as usize], true) {
            self.grown.push(value);
        }
    }

    #[inline]
    fn next_grown(&mut self) -> Option<Branch> {
        let value = self.grown.pop()?;
        self.has_grown[value as usize] = false;
        Some(Branch { value, child: self.children[value as usize] })
    }

    fn drain_into(&mut self, branches: &mut Vec<Branch>) {
        self.grown.clear();
        self.values.sort_unstable();
        for value in self.values.drain(..) {
            self.has_grown[value as usize] = false;
            let child = std::mem::replace(&mut self.children[value as usize], Node::EMPTY);
            branches.push(Branch { value, child });
        }
    }
}

/// Where in the diagrams an operation is.
#[derive(Clone, Copy)]
struct Cursor {
    level: Level,
    node: Node,
    /// The part of the constraint that the result must lie in.
    within: Node,
}

impl Cursor {
    fn at_root(set: &Set, within: Option<&Set>) -> Self {
        Self { level: 0, node: set.root(), within: within.map_or(Node::ANY, Set::root) }
    }

    fn is_empty(self) -> bool {
        self.node == Node::EMPTY || self.within == Node::EMPTY
    }
}

impl Forest<'_> {
    /// The states that any number of `events` lead to from `set`, without ever being outside
    /// `within`.
    pub fn closure(&mut self, set: &Set, events: &Events, within: Option<&Set>) -> Result<Set> {
        let root = self.saturate(Cursor::at_root(set, within), events);
        self.hand_out(root)
    }

    /// The states of `within` that exactly one of `events` leads to from `set`.
    pub fn image(&mut self, set: &Set, events: &Events, within: Option<&Set>) -> Result<Set> {
        let root = self.step(Cursor::at_root(set, within), events);
        self.hand_out(root)
    }

    /// The cursor for `node`, whose result will hang from `value`.
    #[inline(always)]
    fn below(&self, at: Cursor, value: u32, node: Node) -> Cursor {
        Cursor { level: at.level + 1, node, within: self.nodes.child(at.within, value) }
    }

    /// The node that `fill` leaves in the row of `at`, unless the cache has it.
    #[inline(always)]
    fn remembered(
        &mut self,
        at: Cursor,
        operation: u32,
        events: &Events,
        fill: impl FnOnce(&mut Self),
    ) -> Node {
        let key = [at.node.0, at.within.0, operation, events.id_from(at.level)];
        if let Some(known) = self.firings.get(key) {
            return known;
        }
        if !self.visit(at.node) {
            return Node::EMPTY;
        }
        fill(self);
        let start = self.pending.len();
        self.rows[at.level].drain_into(&mut self.pending);
        let result = self.intern_pending(start);
        self.firings.insert(key, result);
        result
    }

    fn saturate(&mut self, at: Cursor, events: &Events) -> Node {
        if at.is_empty() || !events.has_any_from(at.level) {
            return self.combine(Operator::Intersection, at.node, at.within);
        }
        self.remembered(at, SATURATE, events, |forest| {
            for index in 0..forest.nodes.width(at.node) {
                let Branch { value, child } = forest.nodes.branch(at.node, index);
                let child = forest.saturate(forest.below(at, value, child), events);
                forest.add_to_row(at.level, value, child);
            }
            forest.saturate_row(at, events);
        })
    }

    /// Applies `relation` once to a node that is saturated, and saturates the result.
    #[inline(always)]
    fn fire(&mut self, at: Cursor, relation: Option<&Relation>, events: &Events) -> Node {
        match relation {
            _ if at.is_empty() => Node::EMPTY,
            Some(relation) if !self.may_fire(at.level, at.node, relation) => Node::EMPTY,
            Some(relation) => self.remembered(at, relation.id(), events, |forest| {
                forest.fire_into_row(at, relation, events);
                forest.saturate_row(at, events);
            }),
            None if at.within == Node::ANY => at.node,
            // The node was saturated within another part of the constraint.
            None => self.saturate(at, events),
        }
    }

    #[inline(never)]
    fn fire_into_row(&mut self, at: Cursor, relation: &Relation, events: &Events) {
        let passing = relation.passing(at.level);
        let branches = self.nodes.branches(at.node).iter().copied();
        self.expect_firings(at, branches, relation, passing, events);
        for index in 0..self.nodes.width(at.node) {
            let Branch { value, child } = self.nodes.branch(at.node, index);
            if passing.is_some() {
                let fired = self.fire(self.below(at, value, child), passing, events);
                self.add_to_row(at.level, value, fired);
            }
            for Rewrite { to, then, .. } in relation.rewrites_of(at.level, value) {
                let fired = self.fire(self.below(at, *to, child), then.as_ref(), events);
                self.add_to_row(at.level, *to, fired);
            }
        }
    }

    /// Most of the time goes to waiting for the cache, so its buckets are all sent for at once.
    #[inline(always)]
    fn expect_firings(
        &self,
        at: Cursor,
        branches: impl Iterator<Item = Branch>,
        relation: &Relation,
        passing: Option<&Relation>,
        events: &Events,
    ) {
        if !self.firings.is_large() || at.within != Node::ANY {
            return;
        }
        let below = events.id_from(at.level + 1);
        for Branch { value, child } in branches {
            let rewrites = relation.rewrites_of(at.level, value).iter();
            for next in rewrites.filter_map(|it| it.then.as_ref()).chain(passing) {
                self.firings.expect([child.0, Node::ANY.0, next.id(), below]);
            }
        }
    }

    /// Fires the events that begin at the row's level until they add nothing. Its children stay
    /// saturated, because a union of saturated nodes is.
    #[inline(never)]
    fn saturate_row(&mut self, at: Cursor, events: &Events) {
        let Some(relation) = events.at(at.level) else { return };
        let row = &self.rows[at.level];
        let grown =
            row.grown.iter().map(|&value| Branch { value, child: row.children[value as usize] });
        self.expect_firings(at, grown, relation, None, events);
        while let Some(Branch { value, .. }) = self.rows[at.level].next_grown() {
            // Each caller above works on a child of a set or of its own row, and keeps its results
            // in that row. So nothing that they need can be freed.
            self.collect_if_due();
            for rewrite in relation.rewrites_of(at.level, value) {
                if !self.spend(1) {
                    return;
                }
                let source = self.rows[at.level].children[value as usize];
                let below = self.below(at, rewrite.to, source);
                let child = self.fire(below, rewrite.then.as_ref(), events);
                self.add_to_row(at.level, rewrite.to, child);
            }
        }
    }

    #[inline(always)]
    fn add_to_row(&mut self, level: Level, value: u32, child: Node) {
        let before = self.rows[level].children[value as usize];
        let after = self.combine(Operator::Union, before, child);
        // Once halted, a union may come back empty.
        if after != before && after != Node::EMPTY {
            self.rows[level].grow(value, after);
        }
    }

    fn step(&mut self, at: Cursor, events: &Events) -> Node {
        if at.is_empty() || !events.has_any_from(at.level) {
            return Node::EMPTY;
        }
        self.remembered(at, STEP, events, |forest| {
            for index in 0..forest.nodes.width(at.node) {
                let Branch { value, child } = forest.nodes.branch(at.node, index);
                let child = forest.step(forest.below(at, value, child), events);
                forest.add_to_row(at.level, value, child);
            }
            if let Some(relation) = events.at(at.level) {
                forest.fire_into_row(at, relation, &Events::default());
            }
        })
    }
}
