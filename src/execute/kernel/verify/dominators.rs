//! A dominator tree that grows by leaves and answers in logarithmic time, by Myers's skew-binary jump pointers.

/// Straight-line code: a node of the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Block(u32);

#[derive(Clone, Copy)]
struct Node {
    parent: Block,
    /// An ancestor, whose depth follows from this node's depth alone.
    jump: Block,
    depth: u32,
}

pub(crate) struct Dominators(Vec<Node>);

impl Dominators {
    pub const ENTRY: Block = Block(0);

    pub fn new() -> Self {
        Self(vec![Node { parent: Self::ENTRY, jump: Self::ENTRY, depth: 0 }])
    }

    fn node(&self, block: Block) -> Node {
        self.0[block.0 as usize]
    }

    pub fn add_child(&mut self, parent: Block) -> Block {
        let near = self.node(parent);
        let middle = self.node(near.jump);
        let far = self.node(middle.jump);
        // Two jumps of one length make one of twice that.
        let jump = if near.depth - middle.depth == middle.depth - far.depth { middle.jump } else { parent };
        self.0.push(Node { parent, jump, depth: near.depth + 1 });
        Block(self.0.len() as u32 - 1)
    }

    /// The deepest ancestor that is no deeper than `other`.
    fn level_with(&self, mut block: Block, other: Block) -> Block {
        let depth = self.node(other).depth;
        while self.node(block).depth > depth {
            let Node { parent, jump, .. } = self.node(block);
            block = if self.node(jump).depth >= depth { jump } else { parent };
        }
        block
    }

    pub fn dominates(&self, earlier: Block, later: Block) -> bool {
        earlier == later || self.level_with(later, earlier) == earlier
    }

    /// The deepest block that dominates both.
    pub fn common(&self, a: Block, b: Block) -> Block {
        let (mut a, mut b) = (self.level_with(a, b), self.level_with(b, a));
        while a != b {
            let (left, right) = (self.node(a), self.node(b));
            (a, b) = if left.jump == right.jump { (left.parent, right.parent) } else { (left.jump, right.jump) };
        }
        a
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jumps_find_what_a_walk_over_parents_finds() {
        let (mut tree, mut paths) = (Dominators::new(), vec![vec![Dominators::ENTRY]]);
        for number in 1..120_usize {
            let parent = if number % 17 == 0 { number / 2 } else { number - 1 };
            let block = tree.add_child(Block(parent as u32));
            paths.push([&paths[parent][..], &[block]].concat());
        }
        for (left, right) in paths.iter().flat_map(|left| paths.iter().map(move |right| (left, right))) {
            let (a, b) = (left[left.len() - 1], right[right.len() - 1]);
            let shared = left.iter().zip(right).take_while(|(a, b)| a == b).count();
            assert_eq!((tree.common(a, b), tree.dominates(a, b)), (left[shared - 1], right.contains(&a)));
        }
    }
}
