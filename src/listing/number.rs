//! Numbers as people give and read them, and their bits in memory and in slots.

use std::fmt;

use half::f16;

use super::Scalar;
use crate::error::{Result, bail};
use crate::float_mode;
use crate::resource::npy::{bfloat_bits, half_bits};

/// A number or truth value that goes into a shader or comes out of one.
///
/// The shader's declaration decides its type: `1` does for a float, and `1.0` for an integer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Number {
    /// A truth value.
    Bool(bool),
    /// A signed or unsigned integer of up to 64 bits.
    Int(i128),
    /// A float of 16 or 32 bits.
    Float(f32),
    /// A float of 64 bits.
    Double(f64),
}

macro_rules! conversions {
    ($($variant:ident: $($from:ty),*;)*) => {$($(
        impl From<$from> for Number {
            fn from(value: $from) -> Self {
                Number::$variant(value.into())
            }
        }
    )*)*};
}

conversions!(Bool: bool; Int: i32, u32, i64, u64; Float: f32; Double: f64;);

impl Number {
    /// The nearest `f64`; true is 1.
    pub fn as_f64(self) -> f64 {
        float_mode::standard(|| match self {
            Number::Bool(truth) => u8::from(truth).into(),
            Number::Int(integer) => integer as f64,
            Number::Float(float) => float.into(),
            Number::Double(double) => double,
        })
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        float_mode::standard(|| match self {
            Number::Bool(truth) => truth.fmt(f),
            Number::Int(integer) => integer.fmt(f),
            Number::Float(float) => write!(f, "{float:?}"),
            Number::Double(double) => write!(f, "{double:?}"),
        })
    }
}

impl Scalar {
    /// The bits of the number in memory, zero-extended. An integer may be given as signed or as unsigned.
    pub fn encode(self, number: Number) -> Result<u64> {
        float_mode::standard(|| self.bits_of(number))
    }

    fn bits_of(self, number: Number) -> Result<u64> {
        let real = number.as_f64();
        let integer = match number {
            Number::Int(integer) => Some(integer),
            _ => (real.fract() == 0.0).then_some(real as i128),
        };
        Ok(match (self, integer) {
            (Scalar::Float(16), _) => half_bits(real).into(),
            (Scalar::BFloat, _) => bfloat_bits(real).into(),
            (Scalar::Float(32), _) => (real as f32).to_bits().into(),
            (Scalar::Float(_), _) => real.to_bits(),
            (Scalar::Bool, Some(truth @ (0 | 1))) => truth as u64,
            (Scalar::Address, Some(address @ 0..0x1_0000_0000_0000_0000)) => address as u64,
            (Scalar::Int(bits) | Scalar::Uint(bits), Some(integer))
                if (-1 << (bits - 1)..1 << bits).contains(&integer) =>
            {
                integer as u64 & u64::MAX >> (64 - bits)
            }
            _ => bail!("{number} is not a value of type {}", self.name()),
        })
    }

    /// The number that has these bits in memory.
    pub fn decode(self, bits: u64) -> Number {
        let unused = 64 - self.bits();
        match self {
            Scalar::Bool => Number::Bool(bits != 0),
            Scalar::Int(_) => Number::Int(((bits << unused) as i64 >> unused).into()),
            Scalar::Uint(_) | Scalar::Address => Number::Int((bits << unused >> unused).into()),
            Scalar::Float(16) => Number::Float(f16::from_bits(bits as u16).to_f32()),
            Scalar::BFloat => Number::Float(f32::from_bits((bits as u32) << 16)),
            Scalar::Float(32) => Number::Float(f32::from_bits(bits as u32)),
            Scalar::Float(_) => Number::Double(f64::from_bits(bits)),
        }
    }

    /// What slots hold for these bits in memory.
    pub fn slot_words(self, bits: u64) -> impl Iterator<Item = u32> {
        let low = match self {
            Scalar::Bool => u32::from(bits != 0).wrapping_neg(),
            Scalar::Float(16) => f16::from_bits(bits as u16).to_f32().to_bits(),
            Scalar::BFloat => (bits as u32) << 16,
            _ => bits as u32 & u32::MAX >> (32 - self.bits().min(32)),
        };
        [low, (bits >> 32) as u32].into_iter().take(self.slots() as usize)
    }

    /// The bits in memory of the number that these slots hold.
    pub fn bits_in(self, words: &[u32]) -> u64 {
        match self {
            Scalar::Bool => (words[0] & 1).into(),
            Scalar::Float(16) => f16::from_f32(f32::from_bits(words[0])).to_bits().into(),
            Scalar::BFloat => (words[0] >> 16).into(),
            _ => words.iter().take(self.slots() as usize).rev().fold(0, |bits, &word| bits << 32 | u64::from(word)),
        }
    }

    /// The number that these slots hold.
    pub fn read_slots(self, words: &[u32]) -> Number {
        let bits = words.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
        if self.is_float() && self.bits() == 16 { Scalar::Float(32) } else { self }.decode(bits)
    }
}
