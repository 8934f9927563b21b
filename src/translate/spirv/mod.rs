//! SPIR-V as it is given.
//!
//! [`read`] makes a list of instructions, [`module`] an index of it, and [`types`] the shapes of its types. [`support`]
//! refuses what we can't do. Nothing in a module is trusted: each id and type is checked where it is used.

pub(crate) mod instruction;
pub(super) mod module;
pub(super) mod reach;
pub(crate) mod read;
pub(super) mod support;
pub(super) mod types;

pub(crate) use module::{EntryPoint, entry_points};
