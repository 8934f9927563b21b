//! Runs that show a person what a shader did.

pub(crate) mod dump;
mod slot_types;
pub(crate) mod trace;
