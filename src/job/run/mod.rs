//! Runs a listing on a job: the [`shader`] binds it and finds its kernel among its [`kernels`], which makes a [`pass`]
//! to [`launch`].

pub(crate) mod kernels;
pub(crate) mod launch;
pub(crate) mod pass;
pub(crate) mod shader;
