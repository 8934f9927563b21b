//! The portable back end: an interpreter whose every step works on up to a few hundred lanes.
//!
//! [`plan`] gives each value a place in a frame, and [`run`] steps through the result, with the help of
//! `avx2` where the CPU has that.

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2;
mod plan;
mod run;

pub(crate) use plan::Plan;

/// A step works on whole chunks, which are long enough to pay for the loop around them. Only a group of a single
/// vector has that as its one chunk.
const CHUNK_LANES: usize = 32;

#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Chunk<const LANES: usize>([u32; LANES]);

/// Where a value is in the frame, in chunks. One that is the same in every vector has one chunk, and a stride of 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Home {
    first: u32,
    stride: u32,
}

#[derive(Clone, Copy)]
struct Step {
    action: Action,
    result: Home,
    operands: [Home; 4],
}

#[derive(Clone, Copy)]
enum Action {
    Op(crate::execute::kernel::Op),
    Copy,
    Goto(u32),
    GotoIfNone(u32),
}
