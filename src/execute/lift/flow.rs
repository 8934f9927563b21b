//! The listing's labels and loops, and how far the walk through them has got.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::state::State;
use crate::error::{Error, Result};
use crate::execute::kernel::{EdgeId, LabelId};
use crate::limits;
use crate::listing::{Instruction, Listing, Op};

/// Attempts to unroll may lift this many ops, and the listing's length once more.
const UNROLLING_EFFORT: usize = 50_000;

/// An edge that waits for its instruction, and the values that it brings.
#[derive(Clone)]
pub(super) struct Arrival {
    pub edge: EdgeId,
    pub state: State,
}

/// A loop that stays one in the kernel.
pub(super) struct RolledLoop {
    pub head: LabelId,
    /// The cells that are its parameters.
    pub cells: Vec<usize>,
}

pub(super) struct Flow {
    labels: FxHashMap<u32, usize>,
    /// The last instruction of the loop that starts at each label.
    pub loops: FxHashMap<usize, usize>,
    /// The open ones, by their first instruction.
    pub rolled: FxHashMap<usize, RolledLoop>,
    pub reachable: bool,
    pub rolled_count: usize,
    /// The targets of the branches that a constant has decided.
    pub decided: Vec<usize>,
    /// Ops that may still be lifted in attempts to unroll, which keeps the time linear.
    pub effort: usize,
    /// Values that edges carry. They can grow with the square of a listing's length.
    carried: usize,
}

impl Flow {
    pub fn new(listing: &Listing) -> Result<Self> {
        let (labels, effort) = (listing.labels(), UNROLLING_EFFORT + listing.instructions.len());
        let loops = find_loops(listing, &labels)?;
        Ok(Self {
            labels,
            loops,
            rolled: FxHashMap::default(),
            reachable: true,
            rolled_count: 0,
            decided: Vec::new(),
            effort,
            carried: 0,
        })
    }

    pub fn loop_count(&self) -> usize {
        self.loops.len()
    }

    /// Counts values that edges are to carry, and returns whether they may.
    pub fn carry(&mut self, count: usize) -> bool {
        self.carried = self.carried.saturating_add(count);
        self.carried <= limits::CARRIED_SLOTS
    }

    pub fn check_size(&self) -> Result<()> {
        if self.carried > limits::CARRIED_SLOTS {
            let limit = limits::CARRIED_SLOTS;
            return Err(Error::limit(format!(
                "the shader's branches carry more than the limit of {limit} slots in all"
            )));
        }
        Ok(())
    }

    /// The instruction that this one may go to, if it is a branch.
    pub fn target(&self, instruction: &Instruction) -> Option<usize> {
        let Op::Branch(_) = instruction.op() else { return None };
        self.labels.get(&instruction.label()?).copied()
    }
}

/// A loop with all that is in it.
struct Nest {
    head: usize,
    last: usize,
    depth: usize,
}

/// A loop runs from a label to the last branch back to it, or further if it must to hold a loop that starts inside it.
fn find_loops(listing: &Listing, labels: &FxHashMap<u32, usize>) -> Result<FxHashMap<usize, usize>> {
    let mut last_branch_back = BTreeMap::new();
    for (at, instruction) in listing.instructions.iter().enumerate() {
        if let Some(&head) = instruction.label().and_then(|label| labels.get(&label))
            && head < at
        {
            last_branch_back.insert(head, at);
        }
    }
    // The outermost loops so far, from the last to the first.
    let mut outermost: Vec<Nest> = Vec::new();
    let mut loops = FxHashMap::default();
    for (head, last) in last_branch_back.into_iter().rev() {
        let mut nest = Nest { head, last, depth: 1 };
        while let Some(inner) = outermost.pop_if(|inner| inner.head <= nest.last) {
            nest.last = nest.last.max(inner.last);
            nest.depth = nest.depth.max(inner.depth + 1);
        }
        if nest.depth > limits::NESTING {
            return Err(Error::limit(format!("loops are nested deeper than the limit of {}", limits::NESTING)));
        }
        loops.insert(head, nest.last);
        outermost.push(nest);
    }
    Ok(loops)
}
