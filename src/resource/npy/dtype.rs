//! NumPy's types of number, and the conversions between them that keep a number's meaning.

use std::fmt;

use half::{bf16, f16};

use crate::error::{Result, bail, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Int,
    /// Also NumPy's `bool`, which is a byte of 0 or 1.
    Uint,
    Float,
    /// NumPy lacks it, so no file has it.
    BFloat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dtype {
    pub kind: Kind,
    /// 1, 2, 4 or 8; not 1 for a float.
    pub bytes: usize,
    pub is_big_endian: bool,
}

impl Dtype {
    pub const fn new(kind: Kind, bytes: usize) -> Self {
        Self { kind, bytes, is_big_endian: false }
    }

    /// The narrowest type that a file can have for these numbers.
    pub fn in_files(self) -> Self {
        if self.kind == Kind::BFloat { Self::new(Kind::Float, 4) } else { self }
    }

    /// Writes the number at the start of `source` as a little-endian `target` at the start of `out`.
    ///
    /// A float is rounded to a narrower one. Any other change of value is an error, and so is any float for an
    /// integer, since its bits could be meant as well as its value.
    pub fn convert(self, source: &[u8], target: Dtype, out: &mut [u8]) -> Result<()> {
        let bits = self.bits(source);
        let converted = match (self.kind, target.kind) {
            _ if (self.kind, self.bytes) == (target.kind, target.bytes) => bits,
            (Kind::Float | Kind::BFloat, Kind::Float | Kind::BFloat) => {
                let real = self.real(bits);
                let rounded = target.round(real);
                let overflows = real.is_finite() && target.real(rounded).is_infinite();
                ensure!(!overflows, "the {self} {real:e} is too large for {target}");
                rounded
            }
            (Kind::Float | Kind::BFloat, Kind::Int | Kind::Uint) => bail!("{self} is not converted to {target}"),
            (Kind::Int | Kind::Uint, Kind::Float | Kind::BFloat) => {
                let integer = self.integer(bits);
                let rounded = target.round(integer as f64);
                ensure!(target.real(rounded) as i128 == integer, "the {self} {integer} is not exact as {target}");
                rounded
            }
            (Kind::Int | Kind::Uint, Kind::Int | Kind::Uint) => {
                let integer = self.integer(bits);
                ensure!(target.integer(integer as u64) == integer, "the {self} {integer} is not a value of {target}");
                integer as u64
            }
        };
        out[..target.bytes].copy_from_slice(&converted.to_le_bytes()[..target.bytes]);
        Ok(())
    }

    fn bits(self, source: &[u8]) -> u64 {
        let mut bytes = [0; 8];
        bytes[..self.bytes].copy_from_slice(&source[..self.bytes]);
        if self.is_big_endian {
            bytes[..self.bytes].reverse();
        }
        u64::from_le_bytes(bytes)
    }

    fn integer(self, bits: u64) -> i128 {
        let unused = 64 - 8 * self.bytes;
        if self.kind == Kind::Int {
            ((bits << unused) as i64 >> unused).into()
        } else {
            (bits << unused >> unused).into()
        }
    }

    fn real(self, bits: u64) -> f64 {
        match self.bytes {
            2 if self.kind == Kind::BFloat => bf16::from_bits(bits as u16).to_f64(),
            2 => f16::from_bits(bits as u16).to_f64(),
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// CPUs differ in what they make of a NaN, and in how they round to a half, so neither is left to them.
    fn round(self, real: f64) -> u64 {
        match (self.bytes, real.is_nan()) {
            (2, true) if self.kind == Kind::BFloat => 0x7FC0,
            (2, false) if self.kind == Kind::BFloat => bfloat_bits(real).into(),
            (2, true) => 0x7E00,
            (2, false) => half_bits(real).into(),
            (4, true) => 0x7FC0_0000,
            (4, false) => (real as f32).to_bits().into(),
            (_, true) => 0x7FF8 << 48,
            (_, false) => real.to_bits(),
        }
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Int => "int",
            Kind::Uint => "uint",
            Kind::Float => "float",
            Kind::BFloat => "bfloat",
        };
        write!(f, "{kind}{}", 8 * self.bytes)
    }
}

/// The nearest `bfloat`.
pub(crate) fn bfloat_bits(real: f64) -> u16 {
    bf16::from_f64_const(with_sticky_bit(real)).to_bits()
}

/// The nearest half.
pub(crate) fn half_bits(real: f64) -> u16 {
    f16::from_f64_const(with_sticky_bit(real)).to_bits()
}

/// The `half` crate drops the low word first, and would take what is just above a tie for one.
fn with_sticky_bit(real: f64) -> f64 {
    let has_low_bits = real.to_bits() as u32 != 0;
    f64::from_bits(real.to_bits() | u64::from(has_low_bits) << 32)
}
