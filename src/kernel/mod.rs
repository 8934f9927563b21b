//! The kernel: what a listing becomes before a back end runs it.
//!
//! It is three-address SSA over a few dozen [primitives](Prim), and its control flow is scalar: a branch asks only
//! whether a mask is empty. The code is one list in which loops are nested ranges, entered at their head alone, and
//! every other branch goes forward.

mod builder;
pub(crate) mod math;
mod prim;
mod simplify;
pub(crate) mod texture;
mod values;

pub(crate) use builder::Builder;
pub(crate) use prim::{DoubleOp, Half, Prim};
pub(crate) use values::{Float, Word};

/// Lanes in one vector, which is also one subgroup and two quads.
pub(crate) const VECTOR_LANES: usize = 8;
pub(crate) type Vector = [u32; VECTOR_LANES];

/// An instruction's index, and the value that it makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Value(pub u32);

/// An array of words that a run binds: a buffer, an image, a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MemoryId {
    pub index: u16,
    /// Nothing stores to it during a run, so its loads are pure.
    pub constant: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LabelId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EdgeId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Const(u32),
    /// One of [`Code::patterns`], repeated in every vector.
    Pattern(u32),
    Prim(Prim),
    /// Each lane takes the lane of its quad that two bits of the immediate name, the lowest two for lane 0.
    Quad(u8),
    /// `(value, lane)`: each lane takes the lane of its vector that the low three bits name.
    Shuffle,
    /// The eight sign bits of the lane's vector.
    Ballot,
    /// `(index)`: a word of the memory. An index past the end reads the last word.
    Load(MemoryId),
    /// `(index, value, mask)`, in lane order. An index past the end stores nothing.
    Store(MemoryId),
    /// `(index)`: a word of the lane's own memory, clamped likewise.
    LoadLocal,
    /// `(index, value, mask)`; the index is clamped.
    StoreLocal,
    /// Reads a row of the exchange area, through which a kernel and its driver talk.
    Get(u32),
    /// `(value)`: writes such a row.
    Put(u32),
    /// Suspends the kernel and hands this request to the driver.
    Yield(u32),
    /// `(mask)`: burns one unit of fuel. If none is left, puts the mask in row 0 and yields this request.
    Tick(u32),
    /// A place that forward branches reach. Its parameters follow it.
    Label(LabelId),
    /// The head of a loop, reached by the jump just before it and by jumps from inside. Its parameters follow it.
    Loop(LabelId),
    EndLoop,
    /// A value that each edge to the label before it gives.
    Param,
    Jump(EdgeId),
    /// `(mask)`: takes the edge if no lane has its sign bit set.
    BranchIfNone(EdgeId),
}

impl Op {
    pub fn arity(self) -> usize {
        match self {
            Op::Prim(prim) => prim.arity(),
            Op::Store(_) | Op::StoreLocal => 3,
            Op::Shuffle => 2,
            Op::Quad(_) | Op::Ballot | Op::Load(_) | Op::LoadLocal => 1,
            Op::Put(_) | Op::Tick(_) | Op::BranchIfNone(_) => 1,
            Op::Const(_) | Op::Pattern(_) | Op::Get(_) | Op::Yield(_) => 0,
            Op::Label(_) | Op::Loop(_) | Op::EndLoop | Op::Param | Op::Jump(_) => 0,
        }
    }

    /// Whether the result depends on the operands alone, so that the op may be shared or moved.
    pub fn is_pure(self) -> bool {
        match self {
            Op::Const(_) | Op::Pattern(_) | Op::Prim(_) | Op::Quad(_) | Op::Shuffle | Op::Ballot => true,
            Op::Load(memory) => memory.constant,
            _ => false,
        }
    }

    pub fn has_result(self) -> bool {
        self.is_pure() || matches!(self, Op::Load(_) | Op::LoadLocal | Op::Get(_) | Op::Param)
    }

    pub fn edge(self) -> Option<EdgeId> {
        match self {
            Op::Jump(edge) | Op::BranchIfNone(edge) => Some(edge),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Inst {
    pub op: Op,
    /// The first [`Op::arity`] count; the others are the default.
    pub args: [Value; 4],
}

impl Inst {
    pub fn new(op: Op, operands: &[Value]) -> Self {
        let mut args = [Value::default(); 4];
        args[..operands.len()].copy_from_slice(operands);
        Self { op, args }
    }

    pub fn operands(&self) -> &[Value] {
        &self.args[..self.op.arity()]
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub target: LabelId,
    /// One for each parameter of the target.
    pub args: Vec<Value>,
}

/// SSA code as a [`Builder`] leaves it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Code {
    pub insts: Vec<Inst>,
    pub edges: Vec<Edge>,
    /// The parameters of each label.
    pub params: Vec<Vec<Value>>,
    pub patterns: Vec<Vector>,
}

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl std::ops::Index<Value> for Code {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

impl std::ops::Index<EdgeId> for Code {
    type Output = Edge;

    fn index(&self, edge: EdgeId) -> &Edge {
        &self.edges[edge.0 as usize]
    }
}

impl std::ops::Index<LabelId> for Code {
    type Output = [Value];

    fn index(&self, label: LabelId) -> &[Value] {
        &self.params[label.0 as usize]
    }
}
