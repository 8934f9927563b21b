//! The portable back end: an interpreter whose every step works on up to a few hundred lanes.
//!
//! [`homes`] gives each value a place in a frame, [`plan`] makes the [`code`], and [`run`] steps through it, with the
//! help of `avx2` where the CPU has that.

mod access;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2_access;
mod chunks;
mod code;
mod homes;
mod plan;
mod print;
mod run;

pub(crate) use plan::Plan;

/// A wider group would make workgroups of the usual 256 share it, which costs more than it saves.
pub(super) const COMPUTE_LANES: u32 = 256;
