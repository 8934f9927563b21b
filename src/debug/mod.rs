//! Runs that show a person what a shader did.

mod slot_types;
pub(crate) mod trace;
