//! Picks the back end that runs a kernel.

#[cfg(test)]
mod agreement;
pub(crate) mod machine;
mod moves;
#[cfg(target_arch = "x86_64")]
mod native;
mod portable;

use machine::Executable;

use crate::execute::kernel::{Kernel, VECTOR_LANES};

/// How a shader is run. Both ways give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// Machine code for x86-64 with AVX2 and FMA. On other CPUs, or where executable memory is denied,
    /// [`Backend::Portable`] takes over.
    #[default]
    Native,
    /// A SIMD interpreter.
    Portable,
}

impl Backend {
    /// The most lanes that a group of a compute shader gets.
    pub(crate) fn compute_lanes(self) -> u32 {
        #[cfg(target_arch = "x86_64")]
        if self.makes_machine_code() {
            return native::MOST_LANES;
        }
        portable::COMPUTE_LANES
    }

    /// The lanes to want for a short run. Machine code takes as long to make again for each vector of a group.
    pub(crate) fn lanes_in_haste(self, kernel: &Kernel) -> usize {
        match self.makes_machine_code() {
            true if kernel.has_loops() => 2 * VECTOR_LANES,
            true => VECTOR_LANES,
            false => usize::MAX,
        }
    }

    fn makes_machine_code(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        if self == Backend::Native {
            return native::is_available();
        }
        false
    }

    /// Returns the code and the back end that made it. `wanted_lanes` is the most that one group can use.
    pub(crate) fn compile(self, kernel: &Kernel, wanted_lanes: usize) -> (Box<dyn Executable>, Backend) {
        #[cfg(target_arch = "x86_64")]
        if self == Backend::Native
            && let Some(native) = native::compile(kernel, wanted_lanes)
        {
            return (Box::new(native), Backend::Native);
        }
        (Box::new(portable::Plan::new(kernel, wanted_lanes)), Backend::Portable)
    }

    /// The code that [`Self::compile`] makes, as text: assembly, or the interpreter's steps.
    pub(crate) fn dump(self, kernel: &Kernel, wanted_lanes: usize) -> String {
        #[cfg(target_arch = "x86_64")]
        if self == Backend::Native
            && let Some(assembly) = native::dump(kernel, wanted_lanes)
        {
            return assembly;
        }
        portable::Plan::new(kernel, wanted_lanes).to_string()
    }
}
