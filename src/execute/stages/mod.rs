//! A driver for each stage, which spreads a job over groups of lanes and threads.

mod atomics;
mod budget;
pub(crate) mod fragments;
mod launch;
mod scout;
mod threads;
mod tile;
pub(crate) mod vertices;
pub(crate) mod workgroups;

pub(crate) use fragments::Region;
pub(crate) use launch::{Event, Events, Halt, Launch, MOST_MESSAGES, Progress};
pub(crate) use threads::cores;
