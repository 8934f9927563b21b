//! The second half: from a [`Listing`](crate::Listing) to results.
//!
//! [`lift`] turns a listing into a [`kernel`], a [`backend`] compiles that for a group of lanes, and the driver of each
//! of the [`stages`] spreads a job over groups and threads. [`abi`] names what a kernel and its driver exchange,
//! and [`pipeline`] what a draw does around its shaders.

pub(crate) mod abi;
pub(crate) mod backend;
pub(crate) mod kernel;
pub(crate) mod lift;
pub mod pipeline;
pub(crate) mod stages;
