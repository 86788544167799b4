//! Stores each node once, and frees those that nothing leads to.

use super::index::Index;
use riffle_base::Result;
use riffle_base::limits::stopped;
use riffle_base::phrase::phrase;
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash, Hasher};

/// Branches are numbered in 32 bits. Half of that leaves room between two checks.
const MOST_BRANCHES: usize = 1 << 31;

/// The ends of states: those parts of them that lie at the node's level and below.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Node(pub u32);

impl Node {
    /// No state, at any level. No branch leads here.
    pub const EMPTY: Self = Self(0);
    /// What lies below the last level.
    pub const END: Self = Self(1);
    /// Every state, at any level. It stands only for the absence of a constraint.
    pub const ANY: Self = Self(2);
    const RESERVED: usize = 3;

    fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Branch {
    pub value: u32,
    pub child: Node,
}

impl Hash for Branch {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(u64::from(self.value) << u32::BITS | u64::from(self.child.0));
    }
}

/// Where a node's branches are. They are sorted by value.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    length: u32,
}

impl Span {
    fn of(self, branches: &[Branch]) -> &[Branch] {
        &branches[self.start as usize..][..self.length as usize]
    }
}

/// Which nodes survive a collection.
pub(super) struct Live(Vec<bool>);

impl Live {
    pub fn has(&self, node: Node) -> bool {
        self.0[node.index()]
    }
}

pub(super) struct Nodes {
    spans: Vec<Span>,
    branches: Vec<Branch>,
    known: Index,
    free: Vec<Node>,
}

impl Nodes {
    pub fn new() -> Self {
        Self {
            spans: vec![Span::default(); Node::RESERVED],
            branches: Vec::new(),
            known: Index::with_room(0),
            free: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.known.count
    }

    pub fn branch_count(&self) -> usize {
        self.branches.len()
    }

    pub fn check_room(&self) -> Result<()> {
        if self.branches.len() > MOST_BRANCHES {
            return Err(stopped(phrase!("the decision diagrams have grown too large")));
        }
        Ok(())
    }

    #[inline]
    pub fn branches(&self, node: Node) -> &[Branch] {
        self.spans[node.index()].of(&self.branches)
    }

    #[inline]
    pub fn width(&self, node: Node) -> usize {
        self.spans[node.index()].length as usize
    }

    /// For loops that make nodes as they go, and so cannot borrow [`branches`](Self::branches).
    #[inline]
    pub fn branch(&self, node: Node, index: usize) -> Branch {
        self.branches[self.spans[node.index()].start as usize + index]
    }

    #[inline]
    pub fn child(&self, node: Node, value: u32) -> Node {
        if node == Node::ANY {
            return Node::ANY;
        }
        let branches = self.branches(node);
        let found = branches.binary_search_by_key(&value, |branch| branch.value);
        found.map_or(Node::EMPTY, |index| branches[index].child)
    }

    /// The one node that has these branches.
    pub fn intern(&mut self, branches: &[Branch]) -> Node {
        if branches.is_empty() {
            return Node::EMPTY;
        }
        let hash = FxBuildHasher.hash_one(branches) as u32;
        let place = match self.known.find(hash, |known| self.branches(known) == branches) {
            Ok(known) => return known,
            Err(vacant) => vacant,
        };
        let node = self.free.pop().unwrap_or_else(|| {
            self.spans.push(Span::default());
            Node(self.spans.len() as u32 - 1)
        });
        self.spans[node.index()] =
            Span { start: self.branches.len() as u32, length: branches.len() as u32 };
        self.branches.extend_from_slice(branches);
        self.known.put(place, node, hash);
        if self.known.is_crowded() {
            self.known.rebuild(|_| true);
        }
        node
    }

    pub fn nothing_live(&self) -> Live {
        Live((0..self.spans.len()).map(|index| index < Node::RESERVED).collect())
    }

    /// Adds to `live` all that `roots` lead to.
    pub fn mark(&self, live: &mut Live, roots: impl Iterator<Item = Node>) {
        let mut to_visit: Vec<Node> = roots.collect();
        while let Some(node) = to_visit.pop() {
            if !std::mem::replace(&mut live.0[node.index()], true) {
                to_visit.extend(self.branches(node).iter().map(|branch| branch.child));
            }
        }
    }

    /// Frees every node that is not `live`. The others keep their numbers.
    pub fn sweep(&mut self, live: &Live) {
        self.known.rebuild(|node| live.has(node));
        let all = (0..self.spans.len() as u32).rev().map(Node);
        let (mut kept, free): (Vec<Node>, Vec<Node>) = all.partition(|&node| live.has(node));
        self.free = free;
        // In this order no branch is overwritten before it has been moved.
        kept.sort_unstable_by_key(|node| self.spans[node.index()].start);
        let mut end = 0;
        for node in kept {
            let span = &mut self.spans[node.index()];
            let start = span.start as usize;
            self.branches.copy_within(start..start + span.length as usize, end as usize);
            span.start = end;
            end += span.length;
        }
        self.branches.truncate(end as usize);
    }
}
