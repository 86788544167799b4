//! Spares the walk below a node on which a relation cannot fire.
//!
//! A value may have a *tag*, which is one bit. Each node knows the tags that occur in it or below, and
//! each relation some tags of which it needs one. Without this, a change that ties two far levels is
//! tried on all nodes between them, however rare the states in which it is possible.

use super::nodes::{Branch, Live, Node};
use super::{Forest, Level, Relation};

/// Every node has this one, so it also marks what has been worked out.
const ALWAYS: u64 = 1 << 63;
const UNKNOWN: u64 = 0;

#[derive(Default)]
pub(super) struct Tags {
    /// By level and value.
    of_values: Vec<Vec<u64>>,
    of_nodes: Vec<u64>,
    of_relations: Vec<u64>,
}

#[inline(always)]
fn known(all: &[u64], index: u32) -> Option<u64> {
    all.get(index as usize).copied().filter(|&tags| tags != UNKNOWN)
}

fn remember(all: &mut Vec<u64>, index: u32, tags: u64) -> u64 {
    all.resize(all.len().max(index as usize + 1), UNKNOWN);
    all[index as usize] = tags;
    tags
}

impl Tags {
    fn of_value(&self, level: Level, value: u32) -> u64 {
        self.of_values.get(level).and_then(|it| known(it, value)).unwrap_or(ALWAYS)
    }

    /// Each state that the relation changes has one of these.
    #[inline]
    fn needed_by(&mut self, relation: &Relation) -> u64 {
        known(&self.of_relations, relation.id()).unwrap_or_else(|| self.find_needs(relation))
    }

    fn find_needs(&mut self, relation: &Relation) -> u64 {
        let (mut here, mut below) = (0, 0);
        for rewrite in relation.rewrites() {
            here |= self.of_value(relation.level(), rewrite.from);
            below |= rewrite.then.as_ref().map_or(ALWAYS, |it| self.needed_by(it));
        }
        let breadth = |tags: &u64| (tags & ALWAYS, tags.count_ones());
        let own = std::cmp::min_by_key(here, below, breadth);
        let others = relation.passing(relation.level()).map_or(0, |it| self.needed_by(it));
        remember(&mut self.of_relations, relation.id(), own | others)
    }

    /// Forgets the dead nodes, whose numbers will be given to others.
    pub fn retain(&mut self, live: &Live) {
        for (node, tags) in (0..).map(Node).zip(&mut self.of_nodes) {
            if !live.has(node) {
                *tags = UNKNOWN;
            }
        }
    }
}

impl Forest<'_> {
    /// Gives a value the tag with this number, before the forest is used. Tags change only the speed.
    pub fn tag(&mut self, level: Level, value: u32, number: usize) {
        self.tags.of_values.resize(self.rows.len(), Vec::new());
        remember(&mut self.tags.of_values[level], value, 1 << (number % 63));
    }

    /// False if `relation` changes no state of `node`.
    #[inline(always)]
    pub(super) fn may_fire(&mut self, level: Level, node: Node, relation: &Relation) -> bool {
        let needed = self.tags.needed_by(relation);
        needed & ALWAYS != 0 || needed & self.tags_in(level, node) != 0
    }

    #[inline(always)]
    fn tags_in(&mut self, level: Level, node: Node) -> u64 {
        known(&self.tags.of_nodes, node.0).unwrap_or_else(|| self.find_tags(level, node))
    }

    fn find_tags(&mut self, level: Level, node: Node) -> u64 {
        let mut tags = ALWAYS;
        for index in 0..self.nodes.width(node) {
            let Branch { value, child } = self.nodes.branch(node, index);
            tags |= self.tags.of_value(level, value) | self.tags_in(level + 1, child);
        }
        remember(&mut self.tags.of_nodes, node.0, tags)
    }
}
