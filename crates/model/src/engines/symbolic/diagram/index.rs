//! Finds a node by the hash of its branches. Unlike a general table, it takes one visit to memory for
//! that, and has huge pages.

use super::nodes::Node;
use crate::arrays::Zeroed;

pub(super) struct Index {
    /// Pairs of a node and its hash, by linear probing. A vacant one has the empty node.
    words: Zeroed,
    pub count: usize,
}

impl Index {
    pub fn with_room(count: usize) -> Self {
        Self { words: Zeroed::new(2 * (2 * count).next_power_of_two().max(64)), count: 0 }
    }

    /// The node with this hash that `is_wanted`, or else the vacant place for it.
    #[inline]
    pub fn find(&self, hash: u32, is_wanted: impl Fn(Node) -> bool) -> Result<Node, usize> {
        let (pairs, _) = self.words.get().as_chunks();
        let mut place = hash as usize;
        loop {
            place &= pairs.len() - 1;
            match pairs[place] {
                [node, _] if Node(node) == Node::EMPTY => return Err(place),
                [node, its_hash] if its_hash == hash && is_wanted(Node(node)) => {
                    return Ok(Node(node));
                }
                _ => place += 1,
            }
        }
    }

    #[inline]
    pub fn put(&mut self, place: usize, node: Node, hash: u32) {
        self.words.get_mut()[2 * place..][..2].copy_from_slice(&[node.0, hash]);
        self.count += 1;
    }

    pub fn is_crowded(&self) -> bool {
        3 * self.count > self.words.get().len()
    }

    /// Makes it anew, with room to spare and only the nodes that `are_kept`.
    #[cold]
    pub fn rebuild(&mut self, are_kept: impl Fn(Node) -> bool) {
        let old = std::mem::replace(self, Self::with_room(self.count));
        for &[node, hash] in old.words.get().as_chunks().0 {
            if Node(node) != Node::EMPTY
                && are_kept(Node(node))
                && let Err(place) = self.find(hash, |_| false)
            {
                self.put(place, Node(node), hash);
            }
        }
    }
}
