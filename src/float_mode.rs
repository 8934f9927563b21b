//! Runs our arithmetic in the standard floating-point mode, whatever mode the host has set.
//!
//! Game engines and audio code flush denormals to zero, and so does any library that was linked with `-ffast-math`.
//! Threads that we start get the mode of the thread that starts them, or the standard one.

use std::hint::black_box;

/// Does the work with denormals, rounding to nearest and no traps, and then puts the host's mode back.
pub(crate) fn standard<T>(work: impl FnOnce() -> T) -> T {
    let host = register::read();
    let _restore = (host & register::CONTROLS != register::STANDARD).then(|| {
        register::write(register::STANDARD);
        Restore(host)
    });
    // The compiler doesn't know that arithmetic depends on the mode, and must not move any out of here.
    black_box(black_box(work)())
}

struct Restore(register::Bits);

impl Drop for Restore {
    fn drop(&mut self) {
        register::write(self.0);
    }
}

/// MXCSR
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod register {
    use std::arch::asm;

    pub type Bits = u32;
    /// The six bits below these only record exceptions.
    pub const CONTROLS: Bits = 0xFFC0;
    pub const STANDARD: Bits = 0x1F80;

    pub fn read() -> Bits {
        let mut bits = 0;
        // SAFETY: it writes four bytes, to `bits`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)) };
        bits
    }

    pub fn write(bits: Bits) {
        // SAFETY: the bits are the mode that Rust assumes, or the one that the host had when it called us.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const bits, options(nostack)) };
    }
}

/// FPCR
#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code)]
mod register {
    use std::arch::asm;

    pub type Bits = u64;
    pub const CONTROLS: Bits = Bits::MAX;
    pub const STANDARD: Bits = 0;

    pub fn read() -> Bits {
        let bits;
        // SAFETY: any program may read this register.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack, preserves_flags)) };
        bits
    }

    pub fn write(bits: Bits) {
        // SAFETY: the bits are the mode that Rust assumes, or the one that the host had when it called us.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack, preserves_flags)) };
    }
}

/// WebAssembly has no other mode. On the remaining CPUs the host must leave it alone.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub type Bits = u32;
    pub const CONTROLS: Bits = 1;
    pub const STANDARD: Bits = 0;

    pub fn read() -> Bits {
        STANDARD
    }

    pub fn write(_: Bits) {}
}
