//! The kernel: what a listing becomes before a back end runs it.
//!
//! It is three-address SSA over a few dozen [primitives](Prim), and its control flow is scalar: a branch asks only
//! whether a mask is empty. The code is one list in which loops are nested ranges, entered at their head alone, and
//! every other branch goes forward.

mod builder;
pub(crate) mod math;
mod passes;
mod prim;
mod simplify;
pub(crate) mod texture;
mod values;

use rustc_hash::FxHashMap;

pub(crate) use builder::{Branch, Builder};
pub(crate) use passes::{SWEPT_TILES, Sweep, replace_nans_where_seen};
pub(crate) use prim::{COMPUTED_DOUBLE_NAN, COMPUTED_NAN, DoubleOp, Half, Prim};
pub(crate) use values::{Float, Word};

/// Lanes in one vector, which is also one subgroup and two quads.
pub(crate) const VECTOR_LANES: usize = 8;
pub(crate) type Vector = [u32; VECTOR_LANES];

/// An instruction's index, and the value that it makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ValueId(pub u32);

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
    /// `(index)`: that word or the next, of a memory of two or more. If there is no next, the result is any of its
    /// words and must go unused. A back end can fetch both halves at once, if the high one directly follows the low.
    LoadPair(MemoryId, Half),
    /// `(index, value, mask)`, in lane order. An index past the end stores nothing.
    Store(MemoryId),
    /// `(index)`: a word of the lane's own memory, clamped likewise.
    LoadLocal,
    /// `(index, value, mask)`; the index is clamped.
    StoreLocal,
    /// Reads a row of the exchange area, through which a kernel and its driver talk.
    Get(u32),
    /// The first word of such a row, in every lane.
    GetFirst(u32),
    /// `(value)`: writes such a row.
    Put(u32),
    /// `(value, index)`: writes one of `count` rows, which the first lane picks. The index is clamped.
    PutAt {
        first: u32,
        count: u16,
    },
    /// Suspends the kernel and hands this request to the driver.
    Yield(u32),
    /// `(value)`: burns one unit of fuel. If none is left, puts the value in row 0 and yields this request.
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
            Op::Shuffle | Op::PutAt { .. } => 2,
            Op::Quad(_) | Op::Ballot | Op::Load(_) | Op::LoadPair(..) | Op::LoadLocal => 1,
            Op::Put(_) | Op::Tick(_) | Op::BranchIfNone(_) => 1,
            Op::Const(_) | Op::Pattern(_) | Op::Get(_) | Op::GetFirst(_) | Op::Yield(_) => 0,
            Op::Label(_) | Op::Loop(_) | Op::EndLoop | Op::Param | Op::Jump(_) => 0,
        }
    }

    /// Whether the result depends on the operands alone, so that the op may be shared or moved.
    pub fn is_pure(self) -> bool {
        match self {
            Op::Const(_) | Op::Pattern(_) | Op::Prim(_) | Op::Quad(_) | Op::Shuffle | Op::Ballot => true,
            Op::Load(memory) | Op::LoadPair(memory, _) => memory.constant,
            _ => false,
        }
    }

    pub fn has_result(self) -> bool {
        self.is_pure()
            || matches!(self, Op::Load(_) | Op::LoadPair(..) | Op::LoadLocal | Op::Get(_) | Op::GetFirst(_) | Op::Param)
    }

    /// One lane of [`Op::Quad`], [`Op::Shuffle`] or [`Op::Ballot`].
    #[inline(always)]
    pub fn across_lanes(self, a: &Vector, b: &Vector, lane: usize) -> u32 {
        match self {
            Op::Quad(from) => a[lane & 4 | usize::from(from >> (lane % 4 * 2) & 3)],
            Op::Shuffle => a[b[lane] as usize % VECTOR_LANES],
            _ => (0..VECTOR_LANES).fold(0, |bits, lane| bits | a[lane] >> 31 << lane),
        }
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
    pub args: [ValueId; 4],
}

impl Inst {
    pub fn new(op: Op, operands: &[ValueId]) -> Self {
        let mut args = [ValueId::default(); 4];
        args[..operands.len()].copy_from_slice(operands);
        Self { op, args }
    }

    pub fn operands(&self) -> &[ValueId] {
        &self.args[..self.op.arity()]
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub target: LabelId,
    /// One for each parameter of the target.
    pub args: Vec<ValueId>,
}

/// SSA code as a [`Builder`] leaves it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Code {
    pub insts: Vec<Inst>,
    pub edges: Vec<Edge>,
    /// The parameters of each label.
    pub params: Vec<Vec<ValueId>>,
    pub patterns: Vec<Vector>,
}

impl Code {
    pub fn values(&self) -> impl DoubleEndedIterator<Item = ValueId> + use<> {
        (0..self.insts.len() as u32).map(ValueId)
    }

    /// The values that edges bring to each parameter.
    fn incoming(&self) -> FxHashMap<ValueId, Vec<ValueId>> {
        let mut incoming: FxHashMap<ValueId, Vec<ValueId>> = FxHashMap::default();
        for edge in self.insts.iter().filter_map(|inst| Some(&self[inst.op.edge()?])) {
            self[edge.target]
                .iter()
                .zip(&edge.args)
                .for_each(|(&param, &arg)| incoming.entry(param).or_default().push(arg));
        }
        incoming
    }
}

/// Code that is ready for a back end. It ends by running past its last instruction.
///
/// Every label follows a jump or an `EndLoop`, and only jumps go to the head of a loop.
pub(crate) struct Kernel {
    pub code: Code,
    /// The first so many instructions are the same for a whole job, and [`Self::job_values`] computes them.
    pub job_len: usize,
    pub same_in_all_lanes: Vec<bool>,
    /// The size of each lane's own memory.
    pub local_words: u32,
}

impl Kernel {
    pub fn new(code: Code, local_words: u32) -> Self {
        passes::finish(code, local_words)
    }

    /// Just the part that decides how often loops turn. It stores nothing, and yields only for fuel.
    pub fn loops_alone(&self) -> Self {
        passes::loops_alone(self)
    }

    /// The instructions that each group of lanes runs.
    pub fn body(&self) -> impl DoubleEndedIterator<Item = ValueId> + use<> {
        (self.job_len as u32..self.code.insts.len() as u32).map(ValueId)
    }

    /// The rows of the exchange area.
    pub fn rows(&self) -> usize {
        let rows = self.code.insts.iter().map(|inst| match inst.op {
            Op::Get(row) | Op::GetFirst(row) | Op::Put(row) => row as usize,
            Op::PutAt { first, count } => first as usize + usize::from(count.saturating_sub(1)),
            _ => 0,
        });
        rows.max().unwrap_or(0) + 1
    }

    /// `load` reads a word of constant memory, and clamps its index.
    pub fn job_values(&self, load: impl Fn(MemoryId, u32) -> u32) -> Vec<Vector> {
        let mut values: Vec<Vector> = Vec::with_capacity(self.job_len);
        for (inst, &is_same) in self.code.insts[..self.job_len].iter().zip(&self.same_in_all_lanes) {
            let operand = |at: usize| values.get(inst.args[at].index()).copied().unwrap_or_default();
            let operands = [0, 1, 2, 3].map(operand);
            let lane = |lane: usize| match inst.op {
                Op::Const(bits) => bits,
                Op::Pattern(index) => self.code.patterns[index as usize][lane],
                Op::Prim(prim) => prim.eval(operands.map(|operand| operand[lane])),
                Op::Load(memory) => load(memory, operands[0][lane]),
                Op::LoadPair(memory, half) => load(memory, operands[0][lane].wrapping_add(half as u32)),
                across => across.across_lanes(&operands[0], &operands[1], lane),
            };
            values.push(if is_same { [lane(0); VECTOR_LANES] } else { std::array::from_fn(lane) });
        }
        values
    }

    /// The index of the last instruction that needs each value. A loop needs what comes from outside it to its end.
    ///
    /// An edge needs its arguments at its branch, and writes the parameters only if it is taken. So a parameter needs
    /// no room before its label, nor after its last use.
    pub fn last_uses(&self) -> Vec<u32> {
        let code = &self.code;
        let mut last: Vec<u32> = code.values().map(|value| value.0).collect();
        // The head of each open loop, and the values from before it that it uses.
        let mut loops: Vec<(ValueId, Vec<ValueId>)> = Vec::new();
        for user in self.body() {
            let args = code[user].op.edge().map_or(&[][..], |edge| &code[edge].args);
            for &used in code[user].operands().iter().chain(args) {
                last[used.index()] = user.0;
                let outermost_newer = loops.partition_point(|&(head, _)| head < used);
                loops.get_mut(outermost_newer).into_iter().for_each(|(_, older)| older.push(used));
            }
            match code[user].op {
                Op::Loop(_) => loops.push((user, Vec::new())),
                Op::EndLoop => loops.pop().into_iter().flat_map(|it| it.1).for_each(|it| last[it.index()] = user.0),
                _ => {}
            }
        }
        last
    }
}

impl ValueId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl std::ops::Index<ValueId> for Code {
    type Output = Inst;

    fn index(&self, value: ValueId) -> &Inst {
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
    type Output = [ValueId];

    fn index(&self, label: LabelId) -> &[ValueId] {
        &self.params[label.0 as usize]
    }
}
