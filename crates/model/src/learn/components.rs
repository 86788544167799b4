//! Strongly connected components of a graph that is never stored (Tarjan, 1972, without recursion).
//!
//! A node is *open* from its first visit until its component is known. Open nodes lie on a stack,
//! and a node's height on it serves as Tarjan's index.

use crate::arrays::{Zeroed, prefetch};
use riffle_base::Result;

const UNVISITED: u32 = 0;
/// Above every height, so that an edge to a closed node lowers nothing.
const CLOSED: u32 = u32::MAX;

/// A node whose edges are being followed.
struct Frame {
    /// Counted from 1.
    height: u32,
    lowest_reached: u32,
    /// Where its edges start on the stack of edges that are still to follow.
    edges_start: usize,
    has_loop: bool,
}

/// Calls `each` with every component of the nodes `0..count` that has a cycle.
/// `successors` appends the targets of a node's edges, and is called once for each node.
pub(crate) fn cyclic_components(
    count: usize,
    mut successors: impl FnMut(u32, &mut Vec<u32>) -> Result<()>,
    mut each: impl FnMut(&[u32]) -> Result<()>,
) -> Result<()> {
    let mut heights = Zeroed::new(count);
    let heights = heights.get_mut();
    let mut open = Vec::new();
    let mut edges = Vec::new();
    let mut frames = Vec::<Frame>::new();
    for root in 0..count as u32 {
        let mut entering = (heights[root as usize] == UNVISITED).then_some(root);
        loop {
            if let Some(node) = entering.take() {
                open.push(node);
                let height = open.len() as u32;
                heights[node as usize] = height;
                let edges_start = edges.len();
                successors(node, &mut edges)?;
                for &target in &edges[edges_start..] {
                    prefetch(heights, target as usize);
                }
                frames.push(Frame { height, lowest_reached: height, edges_start, has_loop: false });
            }
            let Some(frame) = frames.last_mut() else { break };
            if edges.len() > frame.edges_start {
                let target = edges.pop().expect("the frame has edges left");
                match heights[target as usize] {
                    UNVISITED => entering = Some(target),
                    height => {
                        frame.lowest_reached = frame.lowest_reached.min(height);
                        frame.has_loop |= height == frame.height;
                    }
                }
                continue;
            }
            let Frame { height, lowest_reached, has_loop, .. } = *frame;
            frames.pop();
            if lowest_reached == height {
                // Nothing above this node leads below it, so they make up a component.
                let start = height as usize - 1;
                let component = &open[start..];
                if component.len() > 1 || has_loop {
                    each(component)?;
                }
                for node in open.drain(start..) {
                    heights[node as usize] = CLOSED;
                }
            } else if let Some(parent) = frames.last_mut() {
                parent.lowest_reached = parent.lowest_reached.min(lowest_reached);
            }
        }
    }
    Ok(())
}

/// Numbers the nodes of a stored graph so that two have the same number exactly if each can reach
/// the other. `targets` lists the successors of each node.
pub(crate) fn component_numbers(targets: &[Vec<u32>]) -> Vec<u32> {
    let mut numbers: Vec<u32> = (0..targets.len() as u32).collect();
    let successors = |node: u32, out: &mut Vec<u32>| {
        out.extend(&targets[node as usize]);
        Ok(())
    };
    let unite = |component: &[u32]| {
        for &node in component {
            numbers[node as usize] = component[0];
        }
        Ok(())
    };
    cyclic_components(targets.len(), successors, unite).expect("neither closure fails");
    numbers
}

/// A list of nodes that can say where in it a node is: a sparse set (Briggs and Torczon, 1993).
/// Its array of indices is reused without clearing.
pub(crate) struct NodeSet {
    pub nodes: Vec<u32>,
    indices: Vec<u32>,
}

impl NodeSet {
    /// An empty set of the nodes `0..count`.
    pub fn among(count: usize) -> Self {
        Self { nodes: Vec::new(), indices: vec![0; count] }
    }

    pub fn set(&mut self, nodes: Vec<u32>) {
        for (index, &node) in nodes.iter().enumerate() {
            self.indices[node as usize] = index as u32;
        }
        self.nodes = nodes;
    }

    #[inline]
    pub fn index_of(&self, node: u32) -> Option<u32> {
        let index = self.indices[node as usize];
        (self.nodes.get(index as usize) == Some(&node)).then_some(index)
    }
}
