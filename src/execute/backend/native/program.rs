//! A kernel as machine instructions, still in SSA form: each temporary is one vector.

use super::MOST_VECTORS;
use super::opcode::{Opcode, Shift};
use crate::execute::kernel::{EdgeId, LabelId, ValueId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Temp(pub u32);

impl Temp {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A vector that is put in the frame before a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Pooled {
    Job(ValueId),
    Word(u32),
    /// This number plus the lane's place in its vector.
    CountingFrom(u32),
    LastIndex(u16),
    /// The last index that another follows.
    LastPairIndex(u16),
    /// The length of a memory, or zero if it is constant.
    WritableLength(u16),
}

/// A vector of the frame whose place is known when compiling.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fixed {
    Exchange(usize),
    Local(usize),
}

/// Words that are indexed at run time. The index must be in range by then.
#[derive(Clone, Copy, Debug)]
pub(super) enum Array {
    Bound(u16),
    /// The frame, from this vector on.
    Frame(Fixed),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    Unary(Opcode),
    /// `swapped` does the same with the operands in the other order.
    Binary {
        opcode: Opcode,
        swapped: Option<Opcode>,
    },
    Shift(Shift, u8),
    /// The 132 form of `(factor, factor, term)`.
    MultiplyAdd(Opcode),
    /// `(mask, yes, no)`
    Blend,
    Ballot,
    Read(Fixed),
    Write(Fixed),
    /// `(index)`: the word at the first lane's index, in every lane.
    Broadcast(Array),
    /// `(index)`: eight words, from the first lane's index on.
    ReadRun(Array),
    /// `(index, value)`
    WriteRun(Array),
    /// `(index)`
    Gather(Array),
    /// `(index)`: the two words at each of four lanes' indices. These are lanes 0, 1, 4 and 5, plus this number.
    GatherPairs(Array, u8),
    /// `(index, value, mask)`
    Scatter(Array),
    Yield(u32),
    /// Takes the value of each vector.
    Tick(u32),
    Label(LabelId),
    Loop(LabelId),
    EndLoop,
    Jump(EdgeId),
    BranchIfNone(EdgeId),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub action: Action,
    pub result: Option<Temp>,
    arity: u8,
    args: [Temp; MOST_VECTORS],
}

impl Step {
    pub fn new(action: Action, result: Option<Temp>, operands: &[Temp]) -> Self {
        let args = std::array::from_fn(|at| operands.get(at).copied().unwrap_or_default());
        Self { action, result, arity: operands.len() as u8, args }
    }

    pub fn operands(&self) -> &[Temp] {
        &self.args[..usize::from(self.arity)]
    }
}

pub(super) struct Edge {
    pub target: LabelId,
    pub args: Vec<Temp>,
}

#[derive(Default)]
pub(super) struct Program {
    pub steps: Vec<Step>,
    pub edges: Vec<Edge>,
    /// The parameters of each label.
    pub params: Vec<Vec<Temp>>,
    pub pool: Vec<(Temp, Pooled)>,
    pub temps: usize,
}

impl Program {
    pub fn new_temp(&mut self) -> Temp {
        self.temps += 1;
        Temp(self.temps as u32 - 1)
    }

    pub fn compute(&mut self, action: Action, operands: &[Temp]) -> Temp {
        let result = self.new_temp();
        self.steps.push(Step::new(action, Some(result), operands));
        result
    }

    pub fn perform(&mut self, action: Action, operands: &[Temp]) {
        self.steps.push(Step::new(action, None, operands));
    }

    pub fn edge(&self, edge: EdgeId) -> &Edge {
        &self.edges[edge.0 as usize]
    }

    pub fn params(&self, label: LabelId) -> &[Temp] {
        &self.params[label.0 as usize]
    }
}
