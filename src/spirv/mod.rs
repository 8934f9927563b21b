//! The front end: from SPIR-V to the [`crate::ir`].
//!
//! [`read`] makes a list of instructions and [`module`] an index of it. [`graph`] checks the calls and the dominance of
//! values, [`support`] refuses what we can't do, [`structure`] finds each function's constructs, and [`translate`] walks those, inlining calls as it goes.
//! Nothing in a module is trusted: each id and type is checked where it is used.

mod graph;
mod instruction;
mod module;
pub(crate) mod read;
mod structure;
mod support;
mod translate;
mod types;

pub(crate) use module::{EntryPoint, entry_points};
pub(crate) use translate::translate;
