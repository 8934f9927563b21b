//! The numbers of a script, and their bytes in a buffer.

use half::f16;

use crate::error::{Result, bail};
use crate::listing::{Number, Scalar};

/// Hexadecimal digits are a value, and not the bits of a float.
pub(super) fn parse(word: &str) -> Option<Number> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(Number::from),
        None => word.parse().map(Number::Int).or_else(|_| word.parse().map(Number::Double)).ok(),
    }
}

pub(super) fn parse_whole<T: TryFrom<i128>>(word: &str) -> Option<T> {
    match parse(word)? {
        Number::Int(whole) => whole.try_into().ok(),
        _ => None,
    }
}

/// As in Amber, an integer that is too large wraps around, and a half is rounded toward zero.
pub(super) fn bits_of(scalar: Scalar, number: Number) -> Result<u64> {
    let whole = match number {
        _ if scalar == Scalar::Float(16) => return Ok(truncated_half(number.as_f64() as f32).into()),
        _ if scalar.is_float() => return scalar.encode(number),
        Number::Int(whole) => whole,
        _ if number.as_f64().fract() == 0.0 => number.as_f64() as i128,
        _ => bail!("{number} is not a whole number, but the buffer holds integers here"),
    };
    Ok(whole as u64 & u64::MAX >> (64 - scalar.bits()))
}

/// Whether it is out of range both as a signed and as an unsigned integer.
pub(super) fn wraps(scalar: Scalar, number: Number) -> bool {
    scalar.encode(number).is_err()
}

fn truncated_half(float: f32) -> u16 {
    let nearest = f16::from_f32(float);
    nearest.to_bits() - u16::from(nearest.to_f32().abs() > float.abs())
}

/// An integer of up to 8 bytes.
pub(super) fn load(bytes: &[u8]) -> u64 {
    let mut all = [0; 8];
    all[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(all)
}

pub(super) fn store(bytes: &mut [u8], bits: u64) {
    bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
}
