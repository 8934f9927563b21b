//! Buffers and images by size, and the files that go in and come out.
#![cfg(feature = "cli")]

#[path = "../assembly/mod.rs"]
mod assembly;
#[path = "../desk/mod.rs"]
mod desk;

mod arrays;
mod compressed;
mod filled;
mod pictures;
mod saved;
mod shaders;
