//! Turns four components into the words of a texel.
//!
//! A value outside a channel's range is clamped to it, and a NaN becomes zero where the channel has none.

use crate::execute::kernel::math::exponential::pow;
use crate::execute::kernel::math::float::float_to_half;
use crate::execute::kernel::{Float, Word};
use crate::resource::{Channel, Format, Numeric};

const HALF_NAN: u32 = 0x7E00;
/// `511 * 2^(31 - 24)`
const LARGEST_SHARED: f32 = 65_408.0;

pub(crate) fn encode(format: Format, texel: [Word<'_>; 4]) -> Vec<Word<'_>> {
    let mut words = vec![texel[0].builder.word(0); format.texel_words()];
    let shared = (format.numeric() == Numeric::SharedExponent).then(|| shared_exponent(texel));
    if let Some(exponent) = shared {
        words[0] = exponent << 27;
    }
    for (channel, value) in format.channels().into_iter().zip(texel) {
        let Some(channel) = channel else { continue };
        let bits = shared.map_or_else(|| channel_bits(channel, value), |exponent| mantissa(value.float(), exponent));
        words[channel.word] = words[channel.word] | (bits & channel.mask()) << channel.shift;
    }
    words
}

fn channel_bits(channel: Channel, value: Word<'_>) -> Word<'_> {
    let (x, largest, largest_signed) = (value.float(), channel.mask(), channel.mask() / 2);
    match (channel.numeric, channel.bits) {
        (_, 32) => value,
        (Numeric::Uint, _) => value.umin(largest),
        (Numeric::Sint, _) => value.smin(largest_signed).smax(!largest_signed),
        (Numeric::Snorm, _) => quantize(x.clamp(-1.0, 1.0), largest_signed) & x.eq(x),
        (Numeric::Srgb, _) => quantize(to_srgb(x.clamp(0.0, 1.0)), largest),
        (Numeric::Float, 16) => x.eq(x).select(float_to_half(x), HALF_NAN),
        (Numeric::Float, bits) => small_float(x, bits - 5),
        (Numeric::Unorm | Numeric::SharedExponent, _) => quantize(x.clamp(0.0, 1.0), largest),
    }
}

fn quantize(x: Float<'_>, steps: u32) -> Word<'_> {
    (x * steps as f32).round_even().to_int()
}

fn to_srgb(linear: Float<'_>) -> Float<'_> {
    let curve = pow(linear, linear.builder().float(1.0 / 2.4)).mul_sub(1.055, 0.055);
    linear.le(0.003_130_8).pick(linear * 12.92, curve)
}

/// An unsigned float with five bits of exponent, rounded toward zero.
fn small_float(x: Float<'_>, mantissa_bits: u32) -> Word<'_> {
    const LEAST_NORMAL: f32 = 1.0 / 16_384.0;
    let infinity = 31 << mantissa_bits;
    let normal = ((x.bits() - ((127 - 15) << 23)) >> (23 - mantissa_bits)).umin(infinity - 1);
    let denormal = (x.max(0.0) * ((1 << mantissa_bits) as f32 / LEAST_NORMAL)).to_int();
    let finite = x.lt(LEAST_NORMAL).select(denormal, normal);
    let special = x.eq(x).select(infinity, HALF_NAN >> (10 - mantissa_bits));
    x.lt(f32::INFINITY).select(finite, special)
}

/// The least exponent at which the largest component fits nine bits.
fn shared_exponent([red, green, blue, _]: [Word<'_>; 4]) -> Word<'_> {
    let [red, green, blue] = [red, green, blue].map(|value| value.float().clamp(0.0, LARGEST_SHARED));
    let largest = red.max(green).max(blue);
    let exponent = ((largest.bits() >> 23) - (127 - 16)).smax(0);
    exponent + (mantissa(largest, exponent) >> 9)
}

fn mantissa<'b>(x: Float<'b>, exponent: Word<'b>) -> Word<'b> {
    let scale = (x.builder().word(127 + 24) - exponent) << 23;
    x.clamp(0.0, LARGEST_SHARED).mul_add(scale.float(), 0.5).to_int()
}
