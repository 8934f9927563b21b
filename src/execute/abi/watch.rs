//! What a kernel can be asked to report, and how it does.

use crate::execute::kernel::MemoryId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Watch {
    Nothing,
    Faults,
    Coverage,
    FaultsAndCoverage,
    /// Each op of one invocation.
    Steps,
    /// Each probe of one.
    Statements,
}

impl Watch {
    pub fn of(faults: bool, coverage: bool) -> Self {
        match (faults, coverage) {
            (false, false) => Watch::Nothing,
            (true, false) => Watch::Faults,
            (false, true) => Watch::Coverage,
            (true, true) => Watch::FaultsAndCoverage,
        }
    }

    pub fn finds_faults(self) -> bool {
        matches!(self, Watch::Faults | Watch::FaultsAndCoverage)
    }

    pub fn counts(self) -> bool {
        matches!(self, Watch::Coverage | Watch::FaultsAndCoverage)
    }

    pub fn follows_one(self) -> bool {
        matches!(self, Watch::Steps | Watch::Statements)
    }

    /// Whether it is best served by the translation for debugging.
    pub fn wants_probes(self) -> bool {
        !matches!(self, Watch::Nothing | Watch::Steps)
    }
}

/// What [`Job::diagnose`](crate::Job::diagnose) looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fault {
    /// A NaN reached an output, a storage buffer or an image.
    Nan,
    /// An infinity did.
    Infinity,
    /// An index was past the end of its array, vector, matrix or buffer.
    IndexOutOfRange,
    /// An integer was divided by zero.
    DivisionByZero,
    /// A pointer was followed that was null, misaligned, or led outside its buffer.
    WildPointer,
    /// Two invocations used the same bytes with nothing to order them, and one of them wrote.
    Race,
    /// A variable or workgroup memory was read before anything was written to it, and the value was used.
    Unwritten,
    /// Only some invocations of a workgroup came to a barrier.
    DivergentBarrier,
    /// A derivative or an implicit level of detail was taken where a neighbour in the quad had gone another way.
    DivergentDerivative,
}

/// Where a NaN or an infinity comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    pub instruction: usize,
    /// The op only read it: from an input, a buffer, an image or a constant.
    pub is_brought: bool,
}

impl Origin {
    /// Never zero.
    pub fn word(self) -> u32 {
        (self.instruction as u32 + 1) << 1 | u32::from(self.is_brought)
    }

    pub fn of_word(word: u32) -> Option<Self> {
        Some(Self { instruction: (word >> 1).checked_sub(1)? as usize, is_brought: word & 1 == 1 })
    }
}

/// A word that has an [`Origin`] above one bit, which is set for a NaN and clear for an infinity.
pub(crate) struct Arrival(pub u32);

impl Arrival {
    pub fn parts(self) -> Option<(Fault, Origin)> {
        Some((if self.0 & 1 == 1 { Fault::Nan } else { Fault::Infinity }, Origin::of_word(self.0 >> 1)?))
    }
}

/// Where a value starts to matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sink {
    /// This one of the listing's results.
    Output(usize),
    /// The instruction stores it, branches on it or indexes with it.
    Op(usize),
}

/// To one word of a memory that invocations share. [`row`] has its payload.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Access {
    pub instruction: usize,
    pub memory: MemoryId,
    pub writes: bool,
    pub is_atomic: bool,
    /// It is an atomic that makes its new value of the old one.
    pub combines: bool,
    pub is_of_workgroup: bool,
    /// Whether what no invocation has written counts as written.
    pub starts_written: bool,
}

/// The payload of an [`Access`].
pub(crate) mod row {
    use crate::execute::abi::row::VALUES;

    /// What a store leaves in the shadows of the word, and what a load gets for an answer.
    pub const SHADOWS: [u32; 2] = [VALUES, VALUES + 1];
    pub const WORD: u32 = VALUES + 2;
    /// A bit for each byte of it that is touched.
    pub const BYTES: u32 = VALUES + 3;
    /// The barriers that the lane has come to, and those with the barriers of its subgroup.
    pub const BARRIERS: [u32; 2] = [VALUES + 4, VALUES + 5];
    pub const STORED: u32 = VALUES + 6;
}
