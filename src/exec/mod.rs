//! Runs kernels: the back ends, and the driver that spreads a job over them.

mod machine;
mod portable;
