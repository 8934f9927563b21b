//! Each extension, against values that follow from its text.

mod addresses;
#[path = "../assembly/mod.rs"]
#[cfg(feature = "cli")]
mod assembly;
mod atomics;
#[path = "../backends/mod.rs"]
mod backends;
mod bindless;
#[cfg(feature = "cli")]
mod command_line;
#[cfg(feature = "cli")]
#[path = "../desk/mod.rs"]
mod desk;
mod exact;
mod float_controls;
mod harness;
#[path = "../installed/mod.rs"]
mod installed;
mod opengl;
mod pointers;
mod refusals;
#[path = "../seeded/mod.rs"]
mod seeded;
mod smaller;
mod subgroups;
