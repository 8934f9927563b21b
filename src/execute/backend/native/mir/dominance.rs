//! Checks the shape of the control flow, and finds which instructions dominate which.

use super::{Control, Program};
use crate::execute::kernel::verify::dominators::{Block, Dominators};

/// The dominator tree, with a node for each instruction.
pub(super) struct Dominance {
    tree: Dominators,
    nodes: Vec<Block>,
}

impl Dominance {
    /// Whether every path to `later` has been through `earlier`.
    pub fn strictly_dominates(&self, earlier: usize, later: usize) -> bool {
        earlier != later && self.tree.dominates(self.nodes[earlier], self.nodes[later])
    }

    /// An error has the index of the instruction at fault.
    ///
    /// One pass is enough, since loops are entered at their heads alone and every other edge goes forward.
    pub fn new<S: Copy>(program: &Program<S>) -> Result<Self, (usize, &'static str)> {
        let mut tree = Dominators::new();
        let mut nodes: Vec<Block> = Vec::with_capacity(program.insts.len());
        let mut sources = vec![Vec::new(); program.params.len()];
        let mut label_positions = vec![None; program.params.len()];
        let mut open_loops: Vec<usize> = Vec::new();
        let mut is_reachable = true;
        for (at, inst) in program.insts.iter().enumerate() {
            let require = |condition: bool, flaw| if condition { Ok(()) } else { Err((at, flaw)) };
            let mut parent = nodes.last().copied().unwrap_or(Dominators::ENTRY);
            match inst.control() {
                Some(control @ (Control::Label(label) | Control::Loop(label))) => {
                    let sources: Vec<usize> = std::mem::take(&mut sources[label.0 as usize]);
                    require(!is_reachable, "the code before runs into a label")?;
                    require(label_positions[label.0 as usize].replace(at).is_none(), "the label is placed twice")?;
                    require(!sources.is_empty(), "no edge reaches the label")?;
                    require(open_loops.last() <= sources.first(), "an edge enters a loop past its head")?;
                    if control == Control::Loop(label) {
                        require(sources == [at - 1], "a loop must be entered by the jump before it alone")?;
                        open_loops.push(at);
                    }
                    parent =
                        sources.iter().map(|&source| nodes[source]).reduce(|a, b| tree.common(a, b)).unwrap_or(parent);
                    is_reachable = true;
                }
                Some(Control::EndLoop) => require(open_loops.pop().is_some() && !is_reachable, "no loop ends here")?,
                Some(control @ (Control::Jump(edge) | Control::BranchIfNone(edge))) => {
                    require(is_reachable, "nothing reaches the instruction")?;
                    let target = program.edge(edge).target.0 as usize;
                    is_reachable = control != Control::Jump(edge);
                    match label_positions[target] {
                        None => sources[target].push(at),
                        Some(head) => require(
                            !is_reachable && open_loops.binary_search(&head).is_ok(),
                            "only a jump to the head of an open loop may go back",
                        )?,
                    }
                }
                Some(Control::Yield(_) | Control::Tick(_)) | None => {
                    require(is_reachable, "nothing reaches the instruction")?;
                }
            }
            nodes.push(tree.add_child(parent));
        }
        match (sources.iter().flatten().next(), open_loops.last()) {
            (Some(&branch), _) => Err((branch, "the label is never placed")),
            (None, Some(&head)) => Err((head, "the loop is never closed")),
            (None, None) => Ok(Self { tree, nodes }),
        }
    }
}
