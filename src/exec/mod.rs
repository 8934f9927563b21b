//! Runs kernels: the back ends, and a driver for each stage that spreads a job over them.

#[cfg(test)]
mod agreement;
mod atomics;
mod backend;
mod budget;
pub(crate) mod fragments;
mod launch;
mod machine;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod native;
mod portable;
mod scout;
mod threads;
mod tile;
pub(crate) mod vertices;
pub(crate) mod workgroups;

pub use backend::Backend;
pub(crate) use fragments::Region;
pub(crate) use launch::{Event, Events, Halt, Launch, MOST_MESSAGES, Progress};
pub(crate) use machine::{Executable, Memory};
pub(crate) use threads::cores;
