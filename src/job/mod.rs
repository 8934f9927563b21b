//! Jobs, and the way from one to its results.
//!
//! A [`Job`](builder::Job) joins what a caller or a [`file`] says: its [`extent`], its [`data`] by name, and the
//! [`control`] of its runs. [`bind`] resolves the names to a listing's resources and gives each its memory, [`run`]
//! compiles and launches the kernel, and [`output`] holds what comes out, to be held against what the job may
//! [`expect`]. A [`sequence`] does the same for draws, and for several passes.

mod bind;
pub(crate) mod builder;
pub(crate) mod control;
pub(crate) mod data;
mod drawing;
pub(crate) mod expect;
pub(crate) mod extent;
mod file;
pub(crate) mod function;
pub(crate) mod mesh;
pub(crate) mod omission;
pub(crate) mod output;
pub(crate) mod provenance;
pub(crate) mod run;
pub(crate) mod sequence;
pub(crate) mod warning;
