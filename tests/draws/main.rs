//! Draws and passes, against values that follow from the Vulkan specification.

#[path = "../assembly/mod.rs"]
mod assembly;
#[path = "../backends/mod.rs"]
mod backends;
mod blending;
mod command_line;
mod depth;
#[path = "../desk/mod.rs"]
mod desk;
mod errors;
mod harness;
#[path = "../installed/mod.rs"]
mod installed;
mod interpolation;
mod passes;
mod primitives;
mod properties;
mod samples;
#[path = "../seeded/mod.rs"]
mod seeded;
mod sources;
mod vertices;
