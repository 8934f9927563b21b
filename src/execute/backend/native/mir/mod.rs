//! The machine IR: a kernel in SSA form in which each temporary fits one register.
//!
//! Its control flow is the kernel's. It is generic over `S`, the instructions that only one target has.

mod bounds;
mod checked;
mod classes;
mod dominance;
mod print;
pub(super) mod verify;

use rustc_hash::FxHashMap;

pub(super) use checked::Checked;
pub(super) use classes::{Class, MaskForm};

use crate::execute::kernel::{EdgeId, Half, LabelId, Prim, ValueId};

/// The most operands of an instruction.
pub(super) const MOST_OPERANDS: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Temp(pub u32);

impl Temp {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A vector that is put in the frame before a run, and that the code never writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Pooled {
    Job {
        value: ValueId,
        first_lane: u8,
    },
    /// A job value that is the same in all lanes.
    Uniform(ValueId),
    /// Its sign, as a mask.
    Sign(ValueId),
    Word(u32),
    /// These words in each quad.
    Quad([u32; 4]),
    /// This number plus the lane's place in its vector.
    CountingFrom(u32),
    LastIndex(u16),
    /// The last index that another follows.
    LastPairIndex(u16),
    /// At how many indices of a memory so many words can be read.
    RoomToRead {
        memory: u16,
        words: u8,
    },
    /// Or stored, which in constant memory is at none.
    RoomToStore {
        memory: u16,
        words: u8,
    },
}

impl Pooled {
    /// The memory that it is a limit of.
    pub fn memory(self) -> Option<u16> {
        match self {
            Pooled::LastIndex(memory) | Pooled::LastPairIndex(memory) => Some(memory),
            Pooled::RoomToRead { memory, .. } | Pooled::RoomToStore { memory, .. } => Some(memory),
            Pooled::Job { .. } | Pooled::Uniform(_) | Pooled::Sign(_) => None,
            Pooled::Word(_) | Pooled::Quad(_) | Pooled::CountingFrom(_) => None,
        }
    }

    pub fn is_same_in_all_lanes(self) -> bool {
        !matches!(self, Pooled::Job { .. } | Pooled::Quad(_) | Pooled::CountingFrom(_))
    }

    pub fn class(self) -> Class {
        if let Pooled::Sign(_) = self { Class::Mask } else { Class::Vector }
    }
}

/// A vector of the frame whose place is known when compiling. A frame too large for these numbers is refused.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fixed {
    Exchange(u32),
    Local(u32),
}

/// Words that are indexed at run time. The index must be in range by then.
#[derive(Clone, Copy, Debug)]
pub(super) enum Array {
    Bound(u16),
    /// The frame, from this vector on.
    Frame(Fixed),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Shift {
    Left,
    Right,
    Arithmetic,
}

/// What is done through an index, which is the first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    /// The word at the first lane's index, in every lane.
    Broadcast,
    /// A vector of words, from the first lane's index on.
    ReadRun,
    /// `(index, value)`
    WriteRun,
    Gather,
    /// In each quad, the two words at the indices of its low or high two lanes.
    GatherPairs(Half),
    /// `(index, value, mask)`, in lane order.
    Scatter,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum MachineOp<S> {
    Prim(Prim),
    /// A logic primitive or a selection, with nothing but masks.
    OnMasks(Prim),
    /// `(mask, old)`, and then the primitive's operands. The lanes that are off keep `old`, which is also the term of a
    /// multiply-add.
    Masked(Prim),
    /// `(mask, a, b)`: false in the lanes that are off.
    MaskedComparison(Prim),
    /// Any function of three bits. Bit `4a + 2b + c` of the table is its result.
    Logic(u8),
    /// The count is from 1 to 31.
    ShiftBy(Shift, u8),
    Quad(u8),
    /// Takes the registers of a kernel's vector, and then the lanes to pick.
    Shuffle,
    /// Takes the masks of a subgroup.
    Ballot,
    /// In each quad, the low or high words of the first operand's two pairs, and then of the second's.
    Unzip(Half),
    /// The sign bits of a vector.
    ToMask,
    /// All ones or zero.
    FromMask,
    Special(S),
    Read(Fixed),
    Write(Fixed),
    Indexed(Access, Array),
    Checked(Checked, u16),
    /// Other threads see the accesses before it no later than those after it.
    Fence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Control {
    Yield(u32),
    /// Takes the value of each vector.
    Tick(u32),
    Label(LabelId),
    Loop(LabelId),
    EndLoop,
    Jump(EdgeId),
    /// `(mask)`
    BranchIfNone(EdgeId),
}

#[derive(Clone, Copy)]
pub(super) enum Action<S> {
    Op(MachineOp<S>),
    Control(Control),
}

#[derive(Clone, Copy)]
pub(super) struct MachineInst<S> {
    pub action: Action<S>,
    pub result: Option<Temp>,
    arity: u8,
    args: [Temp; MOST_OPERANDS],
}

impl<S> MachineInst<S> {
    pub fn new(action: Action<S>, result: Option<Temp>, operands: &[Temp]) -> Self {
        let args = std::array::from_fn(|at| operands.get(at).copied().unwrap_or_default());
        Self { action, result, arity: operands.len() as u8, args }
    }

    pub fn operands(&self) -> &[Temp] {
        &self.args[..usize::from(self.arity)]
    }

    pub fn control(&self) -> Option<Control> {
        match self.action {
            Action::Op(_) => None,
            Action::Control(control) => Some(control),
        }
    }
}

pub(super) struct Edge {
    pub target: LabelId,
    pub args: Vec<Temp>,
}

/// The sizes that a program was made for.
#[derive(Clone, Copy)]
pub(super) struct Dimensions {
    /// Of one vector.
    pub lanes: usize,
    /// Of a group.
    pub vectors: usize,
    /// A row has a word for each lane of the group.
    pub exchange_rows: usize,
    pub local_rows: usize,
}

impl Dimensions {
    pub fn group_lanes(self) -> usize {
        self.lanes * self.vectors
    }
}

pub(super) struct Program<S> {
    pub dimensions: Dimensions,
    pub mask_form: MaskForm,
    pub insts: Vec<MachineInst<S>>,
    pub edges: Vec<Edge>,
    /// The parameters of each label.
    pub params: Vec<Vec<Temp>>,
    pub pool: Vec<(Temp, Pooled)>,
    /// The class of each temporary.
    pub classes: Vec<Class>,
    shared: FxHashMap<Pooled, Temp>,
    /// What temporaries have been converted to since the last label.
    conversions: FxHashMap<Temp, Temp>,
}

impl<S: Copy> Program<S> {
    pub fn new(dimensions: Dimensions, mask_form: MaskForm) -> Self {
        let (insts, edges, params, pool, classes, shared, conversions) = Default::default();
        Self { dimensions, mask_form, insts, edges, params, pool, classes, shared, conversions }
    }

    pub fn new_temp(&mut self, class: Class) -> Temp {
        self.classes.push(class);
        Temp(self.classes.len() as u32 - 1)
    }

    pub fn add_to_pool(&mut self, pooled: Pooled) -> Temp {
        let temp = self.new_temp(pooled.class());
        self.pool.push((temp, pooled));
        temp
    }

    /// Adds it to the pool only once.
    pub fn pooled(&mut self, pooled: Pooled) -> Temp {
        if let Some(&temp) = self.shared.get(&pooled) {
            return temp;
        }
        let temp = self.add_to_pool(pooled);
        self.shared.insert(pooled, temp);
        temp
    }

    pub fn word(&mut self, word: u32) -> Temp {
        self.pooled(Pooled::Word(word))
    }

    pub fn class(&self, temp: Temp) -> Class {
        self.classes[temp.index()]
    }

    pub fn edge(&self, edge: EdgeId) -> &Edge {
        &self.edges[edge.0 as usize]
    }

    pub fn params(&self, label: LabelId) -> &[Temp] {
        &self.params[label.0 as usize]
    }

    pub fn prim(&mut self, prim: Prim, operands: &[Temp]) -> Temp {
        let is_on_masks = (prim.is_logic() || prim == Prim::Select) && operands.iter().all(|&it| self.is_mask(it));
        self.compute(if is_on_masks { MachineOp::OnMasks(prim) } else { MachineOp::Prim(prim) }, operands)
    }

    pub fn special(&mut self, special: impl Into<S>, operands: &[Temp]) -> Temp {
        self.compute(MachineOp::Special(special.into()), operands)
    }

    pub fn compute(&mut self, op: MachineOp<S>, operands: &[Temp]) -> Temp {
        let (mut inst, class) = self.with_converted_operands(Action::Op(op), operands);
        let result = self.new_temp(class);
        inst.result = Some(result);
        self.insts.push(inst);
        result
    }

    /// Appends an instruction that has no result.
    pub fn perform(&mut self, action: Action<S>, operands: &[Temp]) {
        if let Action::Control(Control::Label(_)) = action {
            self.conversions.clear();
        }
        let (inst, _) = self.with_converted_operands(action, operands);
        self.insts.push(inst);
    }
}
