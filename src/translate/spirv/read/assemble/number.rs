//! Turns number literals into bits. Where the text leaves a choice, this makes the one that `spirv-as` makes, so that a
//! module means the same whichever assembled it.

use super::quoted;
use crate::error::{Error, Result, ensure};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum NumberType {
    Integer {
        bits: u32,
        signed: bool,
    },
    Float {
        bits: u32,
    },
    BFloat,
    /// Any other float that is not IEEE 754.
    EncodedFloat,
}

impl NumberType {
    pub const U32: Self = Self::Integer { bits: 32, signed: false };
    pub const F32: Self = Self::Float { bits: 32 };

    pub fn takes_two_words(self) -> bool {
        matches!(self, Self::Integer { bits: 64, .. } | Self::Float { bits: 64 })
    }

    /// The bits of the literal; those of a signed integer are sign-extended.
    pub fn parse(self, text: &str) -> Result<u64> {
        match self {
            Self::Integer { bits: bits @ (8 | 16 | 32 | 64), signed } => integer(text, bits, signed),
            Self::Float { bits: 16 } => Format { exponent_bits: 5, fraction_bits: 10 }.parse(text),
            Self::BFloat => Format { exponent_bits: 8, fraction_bits: 7 }.parse(text),
            Self::Float { bits: 32 } => Format { exponent_bits: 8, fraction_bits: 23 }.parse(text),
            Self::Float { bits: 64 } => Format { exponent_bits: 11, fraction_bits: 52 }.parse(text),
            Self::Integer { bits, .. } | Self::Float { bits } => {
                Err(Error::unsupported(format!("numbers of {bits} bits are not supported")))
            }
            Self::EncodedFloat => {
                Err(Error::unsupported("floats that are neither IEEE 754 nor bfloat16 are not supported"))
            }
        }
    }
}

fn split_sign(text: &str) -> (bool, &str) {
    match text.strip_prefix('-') {
        Some(magnitude) => (true, magnitude),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

fn hex_digits(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))
}

fn integer(text: &str, bits: u32, signed: bool) -> Result<u64> {
    let (negative, magnitude) = split_sign(text);
    let (radix, digits) = match hex_digits(magnitude) {
        Some(digits) => (16, digits),
        None if magnitude.starts_with('0') => (8, magnitude),
        None => (10, magnitude),
    };
    let well_formed = !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix));
    ensure!(well_formed, "expected an integer, found {}", quoted(text));
    let largest = match (signed, negative) {
        (false, true) => 0,
        (true, true) => 1 << (bits - 1),
        // Hex gives the bit pattern, so it may set the sign bit.
        (true, false) if radix != 16 => (1 << (bits - 1)) - 1,
        (_, false) => u64::MAX >> (64 - bits),
    };
    let value = u64::from_str_radix(digits, radix).ok().filter(|&value| value <= largest).ok_or_else(|| {
        let sign = if signed { "a signed" } else { "an unsigned" };
        Error::invalid(format!("{} does not fit in {sign} {bits}-bit integer", quoted(text)))
    })?;
    let value = if negative { value.wrapping_neg() } else { value };
    Ok(if signed { ((value << (64 - bits)) as i64 >> (64 - bits)) as u64 } else { value })
}

/// An IEEE 754 binary format.
#[derive(Clone, Copy)]
struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

impl Format {
    fn parse(self, text: &str) -> Result<u64> {
        let bits = 1 + self.exponent_bits + self.fraction_bits;
        let malformed = || {
            Error::invalid(format!("expected a float, found {}", quoted(text)))
                .with_help("floats look like 1.5, -2e-3 or 0x1.8p+1; 32-bit infinity is 0x1p+128, and NaN 0x1.8p+128")
        };
        let (negative, magnitude) = split_sign(text);
        let infinity = ((1 << self.exponent_bits) - 1) << self.fraction_bits;
        let value = if let Some(digits) = hex_digits(magnitude) {
            let (significand, exponent) = hex_float(digits).ok_or_else(malformed)?;
            self.truncate(significand, exponent)
        } else if !magnitude.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            return Err(malformed());
        } else if bits == 64 {
            Some(magnitude.parse::<f64>().map_err(|_| malformed())?.to_bits()).filter(|&value| value < infinity)
        } else {
            let single = magnitude.parse::<f32>().map_err(|_| malformed())?;
            // A narrower float is rounded to a single first, and then toward zero.
            let (biased, fraction) = (i64::from(single.to_bits() >> 23), u64::from(single.to_bits() & 0x7F_FFFF));
            let narrow = || self.truncate(fraction | u64::from(biased > 0) << 23, biased.max(1) - 150);
            if bits == 32 { Some(single.to_bits().into()) } else { narrow() }.filter(|&value| value < infinity)
        };
        let value =
            value.ok_or_else(|| Error::invalid(format!("{} does not fit in a {bits}-bit float", quoted(text))))?;
        Ok(u64::from(negative) << (bits - 1) | value)
    }

    /// Encodes `significand * 2^exponent`, rounding toward zero. The exponent just past the finite numbers is taken as
    /// any other, which is how assembly spells infinity and NaN.
    fn truncate(self, significand: u64, exponent: i64) -> Option<u64> {
        let Some(top_bit) = significand.checked_ilog2() else { return Some(0) };
        let bias = (1 << (self.exponent_bits - 1)) - 1;
        let biased = exponent + i64::from(top_bit) + bias;
        if biased >= 1 << self.exponent_bits {
            return None;
        }
        let subnormal_shift = (1 - biased).clamp(0, 64) as u32;
        let aligned = significand << (63 - top_bit);
        let kept = aligned.checked_shr(63 - self.fraction_bits + subnormal_shift).unwrap_or(0);
        // The leading one of a normal number carries into the exponent field.
        Some(((biased.max(1) as u64 - 1) << self.fraction_bits) + kept)
    }
}

/// Reads `1.8p+3` as a significand and a power of two.
fn hex_float(text: &str) -> Option<(u64, i64)> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut significand = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = digit.to_digit(16)?;
        if significand >> 60 == 0 {
            significand = significand << 4 | u64::from(digit);
        } else {
            exponent += 4;
        }
    }
    (whole.len() + fraction.len() > 0).then_some((significand, exponent))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_fit_their_type_or_are_refused() {
        let cases = [
            ("4294967295", 32, false, Some(0xffff_ffff)),
            ("4294967296", 32, false, None),
            ("-1", 32, false, None),
            ("-128", 8, true, Some(-128i64 as u64)),
            ("-129", 8, true, None),
            ("128", 8, true, None),
            ("0xFFFE", 16, true, Some(-2i64 as u64)),
            ("0xFFFE", 16, false, Some(0xfffe)),
            ("-9223372036854775808", 64, true, Some(1 << 63)),
            ("18446744073709551616", 64, false, None),
            ("010", 32, false, Some(8)),
            ("1.0", 32, true, None),
            ("-+1", 32, true, None),
            ("0x", 32, true, None),
        ];
        for (text, bits, signed, expected) in cases {
            assert_eq!(NumberType::Integer { bits, signed }.parse(text).ok(), expected, "{text}");
        }
    }

    #[test]
    fn floats_have_the_right_bits() {
        let cases = [
            ("0.1", 32, Some(0x3dcc_cccd)),
            ("-0", 32, Some(0x8000_0000)),
            ("3.40282347e+38", 32, Some(0x7f7f_ffff)),
            ("0x1.8p+1", 32, Some(0x4040_0000)),
            ("0x1p-149", 32, Some(1)),
            ("0x1p-150", 32, Some(0)),
            ("-0x1p+128", 32, Some(0xff80_0000)),
            ("0x1.0002p+128", 32, Some(0x7f80_0100)),
            ("0x1p+129", 32, None),
            ("1e39", 32, None),
            ("inf", 32, None),
            ("0x3f800000", 32, None),
            ("1.5f", 32, None),
            ("65504", 16, Some(0x7bff)),
            ("65536", 16, None),
            ("0.3", 16, Some(0x34cc)),
            ("0x1.8p+16", 16, Some(0x7e00)),
            ("0x1.ff8p-15", 16, Some(0x03ff)),
            ("0.1", 64, Some(0.1f64.to_bits())),
            ("0x1.fffffffffffffffffffp+1023", 64, Some(f64::MAX.to_bits())),
            ("0x1p-1074", 64, Some(1)),
        ];
        for (text, bits, expected) in cases {
            assert_eq!(NumberType::Float { bits }.parse(text).ok(), expected, "{text}");
        }
    }
}
