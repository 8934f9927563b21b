//! Runs a listing on a job: the [`shader`] binds it, finds its kernel among its [`kernels`], and [`launch`]es that.

pub(crate) mod kernels;
mod launch;
pub(crate) mod shader;
