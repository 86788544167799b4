//! Union, intersection and difference: one walk down two diagrams together.

use super::nodes::Node;
use super::{Forest, Set};
use riffle_base::Result;
use std::cmp::Ordering;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Union,
    Intersection,
    Difference,
}

impl Operator {
    /// The result, if it can be told without looking inside the nodes.
    #[inline(always)]
    fn at_once(self, left: Node, right: Node) -> Option<Node> {
        match self {
            Operator::Union if left == Node::EMPTY => Some(right),
            Operator::Union if right == Node::EMPTY || left == right => Some(left),
            Operator::Intersection if left == Node::EMPTY || right == Node::EMPTY => {
                Some(Node::EMPTY)
            }
            Operator::Intersection if left == right || right == Node::ANY => Some(left),
            Operator::Difference if left == Node::EMPTY || left == right => Some(Node::EMPTY),
            Operator::Difference if right == Node::EMPTY => Some(left),
            _ => None,
        }
    }
}

impl Forest<'_> {
    pub fn union(&mut self, left: &Set, right: &Set) -> Result<Set> {
        let root = self.combine(Operator::Union, left.root(), right.root());
        self.hand_out(root)
    }

    pub fn intersection(&mut self, left: &Set, right: &Set) -> Result<Set> {
        let root = self.combine(Operator::Intersection, left.root(), right.root());
        self.hand_out(root)
    }

    pub fn difference(&mut self, left: &Set, right: &Set) -> Result<Set> {
        let root = self.combine(Operator::Difference, left.root(), right.root());
        self.hand_out(root)
    }

    #[inline(always)]
    pub(super) fn combine(&mut self, operator: Operator, left: Node, right: Node) -> Node {
        if let Some(result) = operator.at_once(left, right) {
            return result;
        }
        let key = match operator {
            Operator::Difference => [left.0, right.0, operator as u32],
            _ => [left.min(right).0, left.max(right).0, operator as u32],
        };
        self.combinations.get(key).unwrap_or_else(|| {
            let result = self.combine_branches(operator, left, right);
            self.combinations.insert(key, result);
            result
        })
    }

    fn combine_branches(&mut self, operator: Operator, left: Node, right: Node) -> Node {
        let left_width = self.nodes.width(left);
        let right_width = self.nodes.width(right);
        if !self.spend(left_width + right_width) {
            return Node::EMPTY;
        }
        let keeps_left = operator != Operator::Intersection;
        let keeps_right = operator == Operator::Union;
        let start = self.pending.len();
        let mut left_index = 0;
        let mut right_index = 0;
        while left_index < left_width && right_index < right_width {
            let of_left = self.nodes.branch(left, left_index);
            let of_right = self.nodes.branch(right, right_index);
            match of_left.value.cmp(&of_right.value) {
                Ordering::Less if keeps_left => self.pending.push(of_left),
                Ordering::Greater if keeps_right => self.pending.push(of_right),
                Ordering::Equal => {
                    let child = self.combine(operator, of_left.child, of_right.child);
                    self.push_pending(of_left.value, child);
                }
                _ => {}
            }
            left_index += usize::from(of_left.value <= of_right.value);
            right_index += usize::from(of_right.value <= of_left.value);
        }
        if keeps_left {
            self.pending.extend_from_slice(&self.nodes.branches(left)[left_index..]);
        }
        if keeps_right {
            self.pending.extend_from_slice(&self.nodes.branches(right)[right_index..]);
        }
        // The result is often one of the two, and then the table of nodes need not be asked.
        for operand in [left, right] {
            if self.pending[start..] == *self.nodes.branches(operand) {
                self.pending.truncate(start);
                return operand;
            }
        }
        self.intern_pending(start)
    }
}
