//! Runs kernels: the back ends, and the driver that spreads a job over them.

#[cfg(test)]
mod agreement;
mod machine;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod native;
mod portable;
