//! A driver for each stage, which spreads a job over groups of lanes and threads.

mod atomics;
mod budget;
pub(crate) mod diagnosis;
pub(crate) mod draw;
mod events;
mod exchange;
pub(crate) mod fragments;
mod group;
mod launch;
mod queue;
mod reports;
mod scout;
mod threads;
mod tile;
pub(crate) mod vertices;
pub(crate) mod workgroups;

pub(crate) use events::{Event, Events, MOST_MESSAGES};
pub(crate) use fragments::Region;
pub(crate) use launch::Launch;
pub(crate) use queue::{Halt, Progress};
pub(crate) use threads::cores;
