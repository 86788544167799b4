//! Which values occur in a set, alone or two together.

use super::algebra::Operator;
use super::nodes::{Branch, Node};
use super::{Forest, Level, Set};
use riffle_base::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// Two levels, or a value at each of them. The two may be the same level.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pair<T> {
    pub upper: T,
    pub lower: T,
}

/// For each node, the values at one level below it. They are kept as a node of the last level, so
/// that their unions are remembered.
type ValuesBelow = FxHashMap<Node, Node>;

/// For each level, and each value that a set has there, one of its states.
pub(super) type Witnesses = Vec<BTreeMap<u32, Vec<u32>>>;

struct WitnessSearch {
    /// The values on the way from the root.
    above: Vec<u32>,
    visited: FxHashSet<Node>,
    levels: RangeInclusive<Level>,
    found: Witnesses,
}

impl Forest<'_> {
    /// A state of `set` for each value that its states have at `level`.
    pub fn witnesses(&mut self, set: &Set, level: Level) -> Result<Vec<Vec<u32>>> {
        // Many checks may each ask about one level of the same large set, so the second asks for all.
        let levels = match &self.last_witnesses {
            Some((known, found)) if known == set && !found[level].is_empty() => {
                return Ok(found[level].values().cloned().collect());
            }
            Some((known, _)) if known == set => 0..=self.rows.len() - 1,
            _ => level..=level,
        };
        let found = vec![BTreeMap::new(); self.rows.len()];
        let mut search =
            WitnessSearch { above: Vec::new(), visited: FxHashSet::default(), levels, found };
        self.find_witnesses(set.root(), &mut search);
        let witnesses = self.unless_halted(search.found[level].values().cloned().collect())?;
        self.last_witnesses = Some((set.clone(), search.found));
        Ok(witnesses)
    }

    fn find_witnesses(&mut self, node: Node, search: &mut WitnessSearch) {
        if !search.visited.insert(node) || !self.visit(node) {
            return;
        }
        let level = search.above.len();
        for index in 0..self.nodes.width(node) {
            let Branch { value, child } = self.nodes.branch(node, index);
            search.above.push(value);
            if search.levels.contains(&level) {
                let whole = || search.above.iter().copied().chain(self.first_from(child)).collect();
                search.found[level].entry(value).or_insert_with(whole);
            }
            if level < *search.levels.end() {
                self.find_witnesses(child, search);
            }
            search.above.pop();
        }
    }

    /// For each pair of levels, calls `each` with its index and every pair of values that some
    /// state of `set` has there.
    pub fn for_each_pair(
        &mut self,
        set: &Set,
        levels: &[Pair<Level>],
        mut each: impl FnMut(usize, Pair<u32>),
    ) -> Result<()> {
        let layers = self.layers(set)?;
        let mut by_lower: Vec<usize> = (0..levels.len()).collect();
        by_lower.sort_by_key(|&index| levels[index].lower);
        for sharing in by_lower.chunk_by(|&one, &other| levels[one].lower == levels[other].lower) {
            let mut known = ValuesBelow::default();
            for &index in sharing {
                let layer = &layers[levels[index].upper];
                for (upper, lowers) in self.partners(layer, levels[index], &mut known) {
                    if !self.visit(lowers) {
                        break;
                    }
                    for lower in self.nodes.branches(lowers) {
                        each(index, Pair { upper, lower: lower.value });
                    }
                }
            }
        }
        self.unless_halted(())
    }

    /// For each value in `layer`, which is at the upper level, its values at the lower one.
    fn partners(
        &mut self,
        layer: &[Node],
        levels: Pair<Level>,
        known: &mut ValuesBelow,
    ) -> BTreeMap<u32, Node> {
        let mut partners = BTreeMap::new();
        for &node in layer {
            self.visit(node);
            for index in 0..self.nodes.width(node) {
                let Branch { value, child } = self.nodes.branch(node, index);
                let more = match levels.lower - levels.upper {
                    0 => self.nodes.intern(&[Branch { value, child: Node::END }]),
                    distance => self.values_below(child, distance - 1, known),
                };
                let all = partners.entry(value).or_insert(Node::EMPTY);
                *all = self.combine(Operator::Union, *all, more);
            }
        }
        partners
    }

    /// The values that lie `distance` levels below `node`.
    fn values_below(&mut self, node: Node, distance: usize, known: &mut ValuesBelow) -> Node {
        if let Some(&values) = known.get(&node) {
            return values;
        }
        if !self.visit(node) {
            return Node::EMPTY;
        }
        let mut values = Node::EMPTY;
        if distance == 0 {
            let start = self.pending.len();
            let branches = self.nodes.branches(node).iter();
            self.pending.extend(branches.map(|&branch| Branch { child: Node::END, ..branch }));
            values = self.intern_pending(start);
        } else {
            for index in 0..self.nodes.width(node) {
                let child = self.nodes.branch(node, index).child;
                let more = self.values_below(child, distance - 1, known);
                values = self.combine(Operator::Union, values, more);
            }
        }
        known.insert(node, values);
        values
    }
}
