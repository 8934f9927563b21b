//! What a kernel and its driver agree on: what it is specialised to, the rows and words they share, and its requests.

use crate::execute::kernel::{MemoryId, Sweep};
use crate::listing::{BuiltIn, Combine, ImageOp, Key, LaneOp, Listing, MemoryOp, Op, PortKey, Stage, Type};
use crate::resource::{ImageLayout, Sampler};

/// Everything of a job that a kernel is built for. It holds no value of a uniform, input or texel.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Setup {
    /// For each resource, each of its elements.
    pub bound: Vec<Vec<Bound>>,
    /// For each input port.
    pub inputs: Vec<Feed>,
    pub target: Target,
    pub watch: Watch,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Bound {
    pub memory: MemoryId,
    pub layout: Option<ImageLayout>,
    pub sampler: Sampler,
}

/// How an input gets its value, and the word of [`PARAMETERS`] where its numbers start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Feed {
    Zero,
    Constant(u32),
    /// The origin, then the step in x, then that in y.
    Linear(u32),
    PerVertex(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// A row that is true where the invocation was discarded, then one for each slot of each output.
    Values,
    /// One row of 8-bit RGBA.
    Pixels,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Watch {
    Nothing,
    Faults,
    Steps,
}

/// The number of workgroups in x, y and z; then the bytes of each memory; then the inputs.
pub(crate) const PARAMETERS: MemoryId = MemoryId { index: 0, constant: true };
pub(crate) const FIRST_LENGTH: u32 = 3;
/// The listing's immutable slots.
pub(crate) const IMMUTABLES: MemoryId = MemoryId { index: 1, constant: true };

/// The rows of the exchange area.
pub(crate) mod row {
    /// The lanes that a request is for, or with [`super::Request::Fuel`] the loop rounds that each has begun.
    pub const MASK: u32 = 0;
    /// The pixel, the vertex or the workgroup.
    pub const X: u32 = 1;
    pub const Y: u32 = 2;
    pub const Z: u32 = 3;
    /// The invocation's index in its workgroup.
    pub const INDEX: u32 = 4;
    /// Which of the workgroups that share a group of lanes this is.
    pub const SHARER: u32 = 5;
    pub const IN_USE: u32 = 6;
    /// The lanes outside the picture.
    pub const HELPER: u32 = 7;
    /// The lanes outside the part of the picture that is drawn. They have no effects, but don't know it.
    pub const MUTED: u32 = 8;
    /// From here on: the values of a request, and at the end the outputs.
    pub const VALUES: u32 = 9;
}

/// Fragments have no other use for the last two rows.
pub(crate) const SWEEP: Sweep = Sweep { moving: row::X, fixed: row::Y, step: row::Z, tiles: row::INDEX };

/// What a kernel asks of its driver. The numbers are indices of instructions.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Request {
    /// The loop from one instruction to the other has burnt its fuel.
    Fuel(usize, usize),
    Barrier,
    /// Values: the operand's two words, the index, and the two words of what is expected. The answer is the old value.
    Atomic {
        memory: MemoryId,
        combine: Combine,
        ty: Type,
        compares: bool,
    },
    /// Values: the bits, the index, and which bits of the word to change.
    StoreBits(MemoryId),
    Printf(usize),
    Fault(usize, Fault),
    /// Values: the three masks, then what the op wrote.
    Step(usize),
}

/// What [`Job::diagnose`](crate::Job::diagnose) looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fault {
    /// An op made a NaN from operands that had none.
    Nan,
    /// An op made an infinity from finite operands.
    Infinity,
    /// An index was past the end of its array, vector, matrix or buffer.
    IndexOutOfRange,
    /// An integer was divided by zero.
    DivisionByZero,
}

/// The most slots that a step of a trace shows.
pub(crate) const TRACED_SLOTS: u32 = 64;

/// What a kernel needs of the lanes that it is given.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Needs {
    /// It looks at other lanes, so quads and subgroups must be whole and in their places.
    pub neighbours: bool,
    /// It reads [`row::IN_USE`], [`row::HELPER`] and [`row::MUTED`]. Otherwise spare lanes must repeat the work of
    /// real ones, which saves masking them.
    pub exact_lanes: bool,
}

impl Needs {
    pub fn of(listing: &Listing, setup: &Setup) -> Self {
        let has_input = |wanted: fn(BuiltIn) -> bool| {
            listing.inputs.iter().any(|it| matches!(it.key, PortKey::BuiltIn(it) if wanted(it)))
        };
        let neighbours = has_input(|it| it >= BuiltIn::NumSubgroups && it <= BuiltIn::SubgroupLtMask)
            || listing.uses(|it| match it.op() {
                Op::Image(ImageOp::Sample) => it.option(Key::Lod).or(it.option(Key::Dx)).is_none(),
                op => matches!(op, Op::Lanes(_) | Op::Image(ImageOp::QueryLod)),
            });
        let sees_lanes = listing.uses(|it| match it.op() {
            Op::Lanes(op) => !op.is_derivative() && op != LaneOp::QuadFill,
            Op::Memory(op) => !matches!(op, MemoryOp::Load | MemoryOp::Length),
            op => matches!(op, Op::Image(ImageOp::Write | ImageOp::Atomic) | Op::Printf),
        });
        let is_plain = listing.stage == Stage::Fragment && setup.watch == Watch::Nothing;
        Self { neighbours, exact_lanes: sees_lanes || !is_plain || has_input(|it| it == BuiltIn::HelperInvocation) }
    }
}
