//! The native back end: a kernel becomes machine code.
//!
//! 1. [`widen`] makes the machine IR, [`mir`], for a group of several vectors. [`guard`] makes each index safe on the
//!    way, and [`select`] and the [`target`] pick instructions for what the CPU cannot do in one.
//! 2. [`frame`] lays out the memory that the code works in.
//! 3. [`allocate`] gives each temporary its [`location`]s.
//! 4. [`emit`] orders the code, which the target encodes.
//! 5. [`run`] calls it.
//!
//! Only [`x64`] and [`aarch64`] know an instruction set. Both are compiled on every CPU, so that their tests run there.
//!
//! The code is memory-safe for any kernel. It touches its frame at offsets that are fixed when it is compiled, and
//! anything else through an index that a guard has clamped, or that the op tests against its memory's limit.
//! Debug builds check both, with [`mir::verify`] and [`allocate::check`].

mod aarch64;
mod allocate;
mod emit;
mod frame;
mod guard;
mod location;
mod mir;
#[allow(unsafe_code)]
mod pages;
#[allow(unsafe_code)]
mod run;
mod select;
mod target;
#[cfg(test)]
mod tests;
mod widen;
mod x64;

use std::ops::RangeInclusive;

use aarch64::Neon;
use allocate::allocation::Allocation;
use allocate::liveness::Liveness;
use frame::Frame;
use mir::Program;
use run::Native;
use target::{Encodable, MachineCode, Target};
use x64::{Avx2, Avx512};

use crate::execute::kernel::{Kernel, Op, Place, Spread, VECTOR_LANES};

/// The most vectors that a group gains by. Only a subgroup that is wider makes it take more.
const MOST_VECTORS: usize = 4;

/// The targets, for choosing one at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum InstructionSet {
    Avx2,
    Avx512,
    Neon,
}

impl InstructionSet {
    #[cfg(test)]
    const ALL: &[Self] = &[Self::Avx2, Self::Avx512, Self::Neon];

    pub fn best() -> Option<Self> {
        [Self::Avx512, Self::Avx2, Self::Neon].into_iter().find(|set| set.is_available())
    }

    pub fn is_available(self) -> bool {
        match self {
            Self::Avx2 => Avx2::is_available(),
            Self::Avx512 => Avx512::is_available(),
            Self::Neon => Neon::is_available(),
        }
    }

    /// The CPUs that have it.
    pub fn cpus(self) -> &'static str {
        match self {
            Self::Avx2 => "x86-64 with AVX2 and FMA",
            Self::Avx512 => "x86-64 with AVX-512 F, DQ and VL",
            Self::Neon => "AArch64 with NEON",
        }
    }

    fn register_lanes(self) -> usize {
        match self {
            Self::Avx2 => Avx2::LANES,
            Self::Avx512 => Avx512::LANES,
            Self::Neon => Neon::LANES,
        }
    }

    /// The sizes that a group has by choice, which are the powers of two in this range.
    pub fn group_lanes(self) -> RangeInclusive<usize> {
        self.register_lanes().max(VECTOR_LANES)..=self.register_lanes() * MOST_VECTORS
    }

    /// `wanted_lanes` is the most that the job can use in one group.
    ///
    /// Gives None if the CPU lacks the instructions, the kernel is too large, or the system denies executable memory.
    pub fn compile(self, kernel: &Kernel, wanted_lanes: usize) -> Option<Native> {
        self.compile_for_lanes(kernel, self.best_lanes(kernel, wanted_lanes))
    }

    /// `lanes` is one of [`Self::group_lanes`], or a larger power of two.
    pub fn compile_for_lanes(self, kernel: &Kernel, lanes: usize) -> Option<Native> {
        let (code, frame) = self.generate(kernel, lanes, false)?;
        Native::new(&code, frame)
    }

    /// The code that [`Self::compile`] makes, as assembly. Gives None where that does.
    pub fn dump(self, kernel: &Kernel, wanted_lanes: usize) -> Option<String> {
        let lanes = self.best_lanes(kernel, wanted_lanes);
        let (code, frame) = self.generate(kernel, lanes, true)?;
        let title = format!("; {}, {lanes} lanes, {} bytes\n", self.cpus(), code.bytes.len());
        // Where executable memory is denied, this code is not what runs.
        Native::new(&code, frame)?;
        Some(code.lines.iter().fold(title, |text, line| text + line + "\n"))
    }

    fn best_lanes(self, kernel: &Kernel, wanted_lanes: usize) -> usize {
        let best = (best_vectors(kernel) * self.register_lanes()).min(most_lanes(kernel));
        best.min(wanted_lanes.next_power_of_two()).max(*self.group_lanes().start()).max(kernel.fewest_lanes)
    }

    fn generate(self, kernel: &Kernel, lanes: usize, with_text: bool) -> Option<(MachineCode, Frame)> {
        let vectors = lanes / self.register_lanes();
        // The tests are constant for another CPU's targets, which so stay out of the executable.
        match self {
            Self::Avx2 if Avx2::is_available() => generate::<Avx2>(kernel, vectors, with_text),
            Self::Avx512 if Avx512::is_available() => generate::<Avx512>(kernel, vectors, with_text),
            Self::Neon if Neon::is_available() => generate::<Neon>(kernel, vectors, with_text),
            _ => None,
        }
    }
}

/// More vectors hide more latency. But they make the code longer, and it is rarer that all their lanes skip a region.
fn best_vectors(kernel: &Kernel) -> usize {
    /// Four copies of this many instructions fill a CPU's cache of decoded ones.
    const SHORT: usize = 1_000;
    const LONG: usize = 8_000;
    /// With fewer instructions than this for each region that may be skipped, a kernel is mostly branches.
    const PER_REGION: usize = 100;
    let count = |is_wanted: fn(Op) -> bool| kernel.body().filter(|&value| is_wanted(kernel.code[value].op)).count();
    // One label follows each loop.
    let regions = count(|op| matches!(op, Op::Label(_))).saturating_sub(count(|op| op == Op::EndLoop));
    // Each group pays for being started, and for being suspended at every barrier.
    let works_on_memory = count(|op| matches!(op, Op::Read(..)) || op.written_memory().is_some()) > 0;
    match kernel.body().count() {
        LONG.. => 1,
        ..=SHORT if works_on_memory => MOST_VECTORS,
        len if len > SHORT || len < regions * PER_REGION => 2,
        _ => MOST_VECTORS,
    }
}

/// A record takes a store for each lane. Kernels that store records take a third longer with 64 lanes than with 32.
fn most_lanes(kernel: &Kernel) -> usize {
    const WITH_RECORDS: usize = 32;
    let stores_record = |op: Op| matches!(op, Op::Store(_, Place { spread: Spread::Quad { .. }, .. }));
    if kernel.body().any(|value| stores_record(kernel.code[value].op)) { WITH_RECORDS } else { usize::MAX }
}

fn generate<T: Encodable>(kernel: &Kernel, vectors: usize, with_text: bool) -> Option<(MachineCode, Frame)> {
    let program = widen::widen::<T>(kernel, vectors);
    let (allocation, frame) = lay_out::<T>(&program)?;
    Some((emit::emit::<T>(&program, &allocation, &frame, with_text)?, frame))
}

/// Decides where everything is. Gives None if the frame would be too large to address.
fn lay_out<T: Target>(program: &Program<T::Special>) -> Option<(Allocation, Frame)> {
    let liveness = Liveness::new(program);
    let frame = Frame::new::<T>(program, |temp| liveness.weight(temp))?;
    if cfg!(debug_assertions) {
        mir::verify::verify(program).unwrap_or_else(|flaw| panic!("{flaw}, in\n{program}"));
    }
    let allocation = allocate::allocate::<T>(program, liveness, &frame);
    let frame = frame.with_spills(allocation.spill_slots)?;
    if cfg!(debug_assertions) {
        allocate::check::check::<T>(program, &allocation, &frame)
            .unwrap_or_else(|flaw| panic!("{flaw}, in\n{}", allocation.text(program)));
    }
    Some((allocation, frame))
}
