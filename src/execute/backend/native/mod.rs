//! The native back end: a kernel becomes machine code.
//!
//! 1. [`widen`] makes the machine IR, [`mir`], for a group of several vectors. [`guard`] makes each index safe on the
//!    way, and the [`target`] selects its own instructions for what it cannot do in one.
//! 2. [`frame`] lays out the memory that the code works in.
//! 3. [`allocate`] gives each temporary its [`location`]s.
//! 4. [`emit`] orders the code, which the target encodes.
//! 5. [`run`] calls it.
//!
//! Only [`x64`] knows an instruction set.
//!
//! The code is memory-safe for any kernel. It touches its frame at offsets that are fixed when it is compiled, and
//! anything else through an index that a guard has clamped, or that the op tests against its memory's limit.
//! Debug builds check both, with [`mir::verify`] and [`allocate::check`].

mod allocate;
mod emit;
mod frame;
mod guard;
mod location;
mod mir;
mod pages;
#[allow(unsafe_code)]
mod run;
mod target;
#[cfg(test)]
mod tests;
mod widen;
mod x64;

use allocate::allocation::Allocation;
use allocate::liveness::Liveness;
use frame::Frame;
use mir::{MOST_VECTORS, Program};
use run::Native;
use target::{Encodable, Encoder, MachineCode, Target};
use x64::Avx2 as Host;

use crate::execute::kernel::{Kernel, Op};

pub(super) const MOST_LANES: u32 = (MOST_VECTORS * Host::LANES) as u32;

pub(super) fn is_available() -> bool {
    Host::is_available()
}

/// `wanted_lanes` is the most that the job can use in one group.
///
/// Gives None if the CPU lacks the instructions, the kernel is too large, or the system denies executable memory.
pub(crate) fn compile(kernel: &Kernel, wanted_lanes: usize) -> Option<Native> {
    compile_for_vectors(kernel, best_vectors(kernel, wanted_lanes))
}

/// `vectors` is 1, 2 or 4.
pub(super) fn compile_for_vectors(kernel: &Kernel, vectors: usize) -> Option<Native> {
    let (code, frame) = generate(kernel, vectors, false)?;
    Native::new(&code, frame)
}

/// The code that [`compile`] makes, as assembly. Gives None where that does.
pub(crate) fn dump(kernel: &Kernel, wanted_lanes: usize) -> Option<String> {
    let (code, frame) = generate(kernel, best_vectors(kernel, wanted_lanes), true)?;
    let title = format!("; {}, {} lanes, {} bytes\n", Host::NAME, frame.dimensions.group_lanes(), code.bytes.len());
    // Where executable memory is denied, this code is not what runs.
    Native::new(&code, frame)?;
    Some(code.lines.iter().fold(title, |text, line| text + line + "\n"))
}

/// More vectors hide more latency. But they make the code longer, and it is rarer that all their lanes skip a region.
fn best_vectors(kernel: &Kernel, wanted_lanes: usize) -> usize {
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
    let best = match kernel.body().count() {
        LONG.. => 1,
        ..=SHORT if works_on_memory => MOST_VECTORS,
        len if len > SHORT || len < regions * PER_REGION => 2,
        _ => MOST_VECTORS,
    };
    let useful = wanted_lanes.div_ceil(Host::LANES).next_power_of_two();
    best.min(useful).max(widen::vectors_per_subgroup::<Host>())
}

fn generate(kernel: &Kernel, vectors: usize, with_text: bool) -> Option<(MachineCode, Frame)> {
    if !Host::is_available() {
        return None;
    }
    let program = widen::widen::<Host>(kernel, vectors);
    let (allocation, frame) = lay_out::<Host>(&program)?;
    let code = emit::emit::<Host>(&program, &allocation, &frame, Encoder::new(&frame, with_text))?;
    Some((code, frame))
}

/// Decides where everything is. Gives None if the frame would be too large to address.
fn lay_out<T: Target>(program: &Program<T::Special>) -> Option<(Allocation, Frame)> {
    let liveness = Liveness::new(program);
    let frame = Frame::new(program, T::REGISTERS, |temp| liveness.weight(temp))?;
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
