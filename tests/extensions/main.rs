//! Each extension, against values that follow from its text.

mod addresses;
mod atomics;
#[path = "../backends/mod.rs"]
mod backends;
mod bindless;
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
