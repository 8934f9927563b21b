//! What a kernel and its driver agree on: what it is specialised to, the rows and words they share, and its requests.

pub(crate) mod draw;
pub(crate) mod watch;

use crate::execute::kernel::{self, MemoryId, Sweep, VECTOR_LANES};
use crate::listing::{
    BuiltIn, Combine, DEFAULT_SUBGROUP_SIZE, ImageOp, Key, Listing, MemoryOp, Op, Quads, Scalar, Stage,
};
use crate::resource::{ImageLayout, Sampler};
pub use watch::Fault;
pub(crate) use watch::Watch;
use watch::{Access, Sink};

/// Everything of a job that a kernel is built for. It holds no value of a uniform, input or texel.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Setup {
    /// For each resource.
    pub bound: Vec<Choices>,
    /// For each input port.
    pub inputs: Vec<Feed>,
    /// The components of built-ins that the job sets.
    pub built_ins: Vec<BuiltInFeed>,
    pub target: Target,
    pub watch: Watch,
    /// Without this the kernel does each op just as the listing says it, and gives the same bits more slowly.
    pub optimizes: bool,
    /// Of a compute shader.
    pub seating: Option<Seating>,
    pub subgroups: Subgroups,
    /// None if the shader runs by itself.
    pub role: Option<draw::Role>,
}

impl Setup {
    /// Of a fragment shader in a draw.
    pub fn shading(&self) -> Option<&draw::Shading> {
        if let Some(draw::Role::Fragments(shading)) = &self.role { Some(shading) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Subgroups {
    pub size: u32,
    /// A subgroup of several vectors hands values from one to another through this, which has a word for each lane of
    /// the group. Each thread makes its own.
    pub crossing: Option<MemoryId>,
}

impl Default for Subgroups {
    fn default() -> Self {
        Self { size: DEFAULT_SUBGROUP_SIZE, crossing: None }
    }
}

impl Subgroups {
    /// Those of the whole vectors that a subgroup takes or shares.
    pub fn lanes(self) -> u32 {
        self.size.max(VECTOR_LANES as u32)
    }
}

/// What a lane may pick from: the elements of an array of resources, or the memories that a view's address may name.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Choices {
    /// By ascending numbers. A resource that is no array has only number 0.
    pub listed: Vec<(u32, Bound)>,
    /// The length of an array.
    pub count: u32,
    /// A constant stand-in for all the elements that are not listed.
    pub others: Option<Bound>,
}

impl Choices {
    pub fn all(&self) -> impl Iterator<Item = &Bound> {
        self.listed.iter().map(|(_, bound)| bound).chain(&self.others)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Bound {
    pub memory: MemoryId,
    /// The size of a workgroup variable. Each workgroup in a group of lanes has that much of the memory.
    pub workgroup_bytes: Option<u32>,
    pub layout: Option<ImageLayout>,
    pub sampler: Sampler,
    /// A buffer ends where its memory does, so reads and stores of whole words need no test of their own.
    pub fills_memory: bool,
}

impl Bound {
    pub fn to(memory: MemoryId) -> Self {
        Self { memory, workgroup_bytes: None, layout: None, sampler: Sampler::default(), fills_memory: false }
    }

    /// The high word of its logical addresses.
    pub fn logical_number(&self) -> u32 {
        self.memory.index.into()
    }
}

/// How workgroups are put into groups of lanes. A workgroup has as many *parts* as it takes groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Seating {
    pub size: [u32; 3],
    /// The lanes from one workgroup to the next.
    pub stride: u32,
    /// A group must have no more lanes than this, which is a power of two.
    pub most_lanes: u32,
    /// Every lane of every group has an invocation.
    pub is_full: bool,
    /// Each four lanes have two by two local ids, and not four consecutive indices.
    pub is_in_squares: bool,
}

impl Seating {
    pub fn new(listing: &Listing, size: [u32; 3], invocations: u64, most_lanes: u32, subgroups: Subgroups) -> Self {
        let (count, most_lanes): (u32, _) = (size.iter().product(), most_lanes.max(subgroups.size));
        let stride = if looks_at_neighbours(listing) { count.next_multiple_of(subgroups.lanes()) } else { count };
        let share_evenly = most_lanes.is_multiple_of(count) && invocations.is_multiple_of(most_lanes.into());
        Self {
            size,
            stride,
            most_lanes,
            is_full: stride == count && (count.is_multiple_of(most_lanes) || share_evenly),
            is_in_squares: listing.modes.quads == Some(Quads::Squares),
        }
    }

    /// The local index of the invocation in this one of a workgroup's lanes.
    pub fn index_in(self, seat: u32) -> u32 {
        if !self.is_in_squares {
            return seat;
        }
        let (quad, width) = (seat / 4, self.size[0]);
        let (x, y) = (quad % (width / 2) * 2 + seat % 2, quad / (width / 2) * 2 + seat / 2 % 2);
        y * width + x
    }

    /// Of one workgroup.
    pub fn invocations(self) -> u32 {
        self.size.iter().product()
    }

    /// Whether a group may hold several workgroups.
    pub fn is_shared(self) -> bool {
        2 * self.stride <= self.most_lanes
    }
}

/// How an input gets its value, and the word of [`PARAMETERS`] where its numbers start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Feed {
    Zero,
    Constant(u32),
    /// The origin, then the step in x, then that in y.
    Linear(u32),
    PerVertex(u32),
    Attribute(draw::Fetch),
    /// From this word of each vertex's record in [`draw::Shading::varyings`].
    Varying(u32),
}

/// The shader need not have the built-in, since some decide what others are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BuiltInFeed {
    pub built_in: BuiltIn,
    pub component: u32,
    /// It takes one slot.
    pub scalar: Scalar,
    pub feed: Feed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// [`row::output::DISCARDED`] and [`row::output::SLOTS`].
    Values,
    /// [`row::output::PIXEL`].
    Pixels,
}

/// The number of workgroups in x, y and z, or of pixels in x and y; then the bytes of each memory; then the inputs.
pub(crate) const PARAMETERS: MemoryId = MemoryId { index: 0, constant: true };
pub(crate) const FIRST_LENGTH: u32 = 3;
/// The listing's immutable slots.
pub(crate) const IMMUTABLES: MemoryId = MemoryId { index: 1, constant: true };

/// The rows of the exchange area.
pub(crate) mod row {
    /// The lanes that a request is for.
    pub const MASK: u32 = 0;
    /// With [`super::Request::Fuel`], the loop rounds that each lane has begun. A tick can write no other row.
    pub const ROUNDS: u32 = 0;
    /// The pixel, the vertex or the workgroup. A workgroup that shares no group is in the first word alone.
    pub const X: u32 = 1;
    pub const Y: u32 = 2;
    pub const Z: u32 = 3;
    /// The invocation's index in its part of the workgroup.
    pub const INDEX: u32 = 4;
    /// Which of the workgroups that share a group of lanes this is.
    pub const SHARER: u32 = 5;
    /// The lanes that have a pixel or a vertex, or belong to a workgroup that shares a group.
    pub const IN_USE: u32 = 6;
    /// The lanes outside the picture.
    pub const HELPER: u32 = 7;
    /// The lanes outside the part of the picture that is drawn. They have no effects, but don't know it.
    pub const MUTED: u32 = 8;
    /// In its first word: the invocations from the start of workgroup [`X`] to that of the part.
    pub const PART: u32 = HELPER;
    /// Outside compute shaders, the lane's place in its group.
    pub const LANE: u32 = SHARER;
    /// From here on: the values of a request, and at the end the outputs.
    pub const VALUES: u32 = 9;

    /// Of [`super::Request::WideAtomic`]. A pair is a low and a high word; a 32-bit type uses the former.
    pub mod atomic {
        use super::VALUES;

        pub const OPERAND: [u32; 2] = [VALUES, VALUES + 1];
        /// Of the first word in the memory, or for a half of the 16 bits.
        pub const INDEX: u32 = VALUES + 2;
        /// Given only if the atomic compares.
        pub const EXPECTED: [u32; 2] = [VALUES + 3, VALUES + 4];
        /// The answer.
        pub const OLD: [u32; 2] = OPERAND;
    }

    /// Of [`super::Request::Printf`].
    pub mod printf {
        /// The first of the slots that are printed.
        pub const SLOTS: u32 = super::VALUES;
    }

    /// Of [`super::Request::Step`].
    pub mod step {
        use super::VALUES;

        /// By [`crate::listing::Mask`].
        pub const MASKS: [u32; 3] = [VALUES, VALUES + 1, VALUES + 2];
        /// The first of the slots that the op shows, of which there are at most [`super::super::TRACED_SLOTS`].
        pub const SLOTS: u32 = VALUES + 3;
    }

    /// What a kernel leaves when it ends, as its [`super::Target`] says.
    pub mod output {
        use super::VALUES;

        pub const DISCARDED: u32 = VALUES;
        /// The first of the slots of all outputs.
        pub const SLOTS: u32 = VALUES + 1;
        /// 8-bit RGBA. In a sweep, each tile's row follows that of the one before.
        pub const PIXEL: u32 = VALUES;
    }
}

/// Each stage counts in two rows that it has no other use for.
pub(crate) const TILE_SWEEP: Sweep = Sweep { moving: kernel::Op::Get(row::X), step: row::Z, tiles: row::INDEX };
pub(crate) const PART_SWEEP: Sweep =
    Sweep { moving: kernel::Op::GetFirst(row::PART), step: row::SHARER, tiles: row::IN_USE };

/// What a kernel asks of its driver. Instructions go by their index in the listing, and [`row`] names the payloads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Request {
    /// The loop from one instruction to the other has burnt its fuel.
    Fuel {
        head: usize,
        last: usize,
    },
    Barrier,
    /// An atomic on 64 bits or on floats, or any other that kernels have no op for.
    WideAtomic(WideAtomic),
    Printf {
        instruction: usize,
    },
    Fault {
        instruction: usize,
        fault: Fault,
    },
    Step {
        instruction: usize,
    },
    /// For a trace of statements, with the probe's values.
    Probe {
        instruction: usize,
    },
    /// At the end, with each of so many counters.
    Counts(u32),
    /// The op has made a NaN or an infinity. The payload is the [`watch::Origin`] of an infinity that it took, or zero.
    Made {
        instruction: usize,
    },
    /// A finite number is too large for its texel of 16-bit floats. The payload is the [`watch::Origin`] that gave it.
    Overflow,
    /// The payload has so many [`watch::Arrival`]s, or zeros.
    Reached(Sink, u32),
    /// The payload is one more than the instruction that read what was never written.
    Unwritten(Sink),
    Access(Access),
    /// The payload is the number of barriers that the lane has come to before this one.
    Arrived {
        instruction: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct WideAtomic {
    pub memory: MemoryId,
    pub combine: Combine,
    pub scalar: Scalar,
    /// It changes only a value that is [`row::atomic::EXPECTED`].
    pub compares: bool,
}

/// One lane's payload of a [`Request::Step`].
pub(crate) struct StepValues<'v> {
    /// By [`crate::listing::Mask`].
    pub masks: [bool; 3],
    pub slots: &'v [u32],
}

impl<'v> StepValues<'v> {
    /// `values` are the lane's words from [`row::VALUES`] on.
    pub fn new(values: &'v [u32]) -> Self {
        let from = |row: u32| &values[(row - row::VALUES) as usize..];
        Self { masks: row::step::MASKS.map(|row| is_set(from(row)[0])), slots: from(row::step::SLOTS) }
    }
}

/// Reads one lane of a mask.
pub(crate) fn is_set(word: u32) -> bool {
    word >> 31 == 1
}

/// One lane of a mask.
pub(crate) fn mask_word(is_set: bool) -> u32 {
    if is_set { u32::MAX } else { 0 }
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
    /// It has effects, or can tell which lanes are on.
    pub sees_lanes: bool,
    pub subgroups: Subgroups,
}

impl Needs {
    pub fn of(listing: &Listing, setup: &Setup) -> Self {
        let sees_lanes = listing.uses(|it| match it.op() {
            Op::Lanes(op) => !op.is_of_quads(),
            Op::Memory(op) => {
                !matches!(op, MemoryOp::Load | MemoryOp::Length | MemoryOp::AddressOf | MemoryOp::MemoryBarrier)
            }
            op => matches!(op, Op::Image(ImageOp::Write | ImageOp::Atomic) | Op::Printf),
        });
        let sees_lanes = sees_lanes || setup.watch != Watch::Nothing || listing.has_input(BuiltIn::HelperInvocation);
        // In a draw spare lanes have stale inputs, and could loop for ever.
        let may_loop = || setup.role.is_some() && listing.loops();
        Self {
            neighbours: looks_at_neighbours(listing),
            exact_lanes: sees_lanes || listing.stage != Stage::Fragment || may_loop(),
            sees_lanes,
            subgroups: setup.subgroups,
        }
    }
}

fn looks_at_neighbours(listing: &Listing) -> bool {
    listing.sees_subgroups()
        || listing.uses(|it| match it.op() {
            Op::Image(ImageOp::Sample) => it.option(Key::Lod).or(it.option(Key::Dx)).is_none(),
            op => matches!(op, Op::Lanes(_) | Op::Image(ImageOp::QueryLod)),
        })
}
