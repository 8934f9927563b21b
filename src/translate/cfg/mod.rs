//! A module's control flow: [`graph`] checks its calls and the dominance of its values, and [`structure`] finds each
//! function's constructs.

pub(super) mod graph;
pub(super) mod structure;
