//! Runs that show a person what a shader did.

pub(crate) mod dump;
mod follow;
mod slot_types;
pub(crate) mod statements;
pub(crate) mod trace;
