//! One texel as the numbers that a shader reads, and back.

use super::{Channel, Format, Numeric, mipmap};
use crate::error::{Result, ensure};

/// What a shader reads for the channels that a format lacks.
pub(super) const MISSING: [f64; 4] = [0.0, 0.0, 0.0, 1.0];

pub(crate) fn words_of(texel: &[u8]) -> [u32; 4] {
    let mut words = [0u32; 4];
    bytemuck::cast_slice_mut(&mut words)[..texel.len()].copy_from_slice(texel);
    words
}

pub(crate) struct Codec {
    format: Format,
    channels: [Option<Channel>; 4],
}

impl Codec {
    pub fn new(format: Format) -> Self {
        Self { format, channels: format.channels() }
    }

    /// Not for the 64-bit formats, whose numbers an `f64` doesn't hold.
    pub fn read(&self, words: &[u32]) -> [f64; 4] {
        std::array::from_fn(|at| self.channels[at].map_or(MISSING[at], |channel| read(channel, words)))
    }

    /// Rounds to the nearest texel, but refuses a number that is out of its channel's range.
    pub fn write(&self, colour: [f64; 4]) -> Result<[u32; 4]> {
        if self.format.is_64_bit() {
            return self.write_64_bit(colour[0]);
        }
        let mut unscaled = [0.0; 4];
        for (at, number) in colour.into_iter().enumerate() {
            let Some(channel) = self.channels[at] else { continue };
            ensure!(holds(channel, number), "{number} is not a value of a channel of {}", self.format.name());
            unscaled[at] = number * scale(channel);
        }
        let mut words = [0; 4];
        mipmap::write(self.channels, unscaled, &mut words);
        Ok(words)
    }

    /// As [`Self::write`], but a normalized channel takes the nearest value that it has.
    pub fn write_clamped(&self, mut colour: [f64; 4]) -> Result<[u32; 4]> {
        for (number, channel) in colour.iter_mut().zip(self.channels) {
            match channel.map(|it| it.numeric) {
                Some(Numeric::Unorm | Numeric::Srgb) => *number = number.clamp(0.0, 1.0),
                Some(Numeric::Snorm) => *number = number.clamp(-1.0, 1.0),
                _ => {}
            }
        }
        self.write(colour)
    }

    fn write_64_bit(&self, number: f64) -> Result<[u32; 4]> {
        const EXACT_BELOW: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        let (least, most): (i128, i128) =
            if self.format == Format::R64Uint { (0, u64::MAX.into()) } else { (i64::MIN.into(), i64::MAX.into()) };
        let is_exact = number.fract() == 0.0 && number.abs() < EXACT_BELOW && number >= least as f64;
        ensure!(
            is_exact || number == least as f64 || number == most as f64,
            "{} takes a whole number of up to 53 bits, or an end of its range, not {number}",
            self.format.name()
        );
        let bits = (number as i128).min(most) as u64;
        Ok([bits as u32, (bits >> 32) as u32, 0, 0])
    }
}

pub(crate) fn read(channel: Channel, words: &[u32]) -> f64 {
    mipmap::read(channel, words) / scale(channel)
}

/// What [`mipmap::read`] gives for 1.
fn scale(channel: Channel) -> f64 {
    f64::from(match channel.numeric {
        Numeric::Unorm => channel.mask(),
        Numeric::Snorm => channel.mask() / 2,
        Numeric::SharedExponent => 1 << 24,
        Numeric::Uint | Numeric::Sint | Numeric::Float | Numeric::Srgb => 1,
    })
}

fn holds(channel: Channel, number: f64) -> bool {
    let within = |least: f64, most: f64| (least..=most).contains(&number);
    let (is_whole, signed_most) = (number.fract() == 0.0, f64::from(channel.mask() / 2));
    match (channel.numeric, channel.bits) {
        (Numeric::Unorm | Numeric::Srgb, _) => within(0.0, 1.0),
        (Numeric::Snorm, _) => within(-1.0, 1.0),
        (Numeric::Uint, _) => is_whole && within(0.0, channel.mask().into()),
        (Numeric::Sint, _) => is_whole && within(-signed_most - 1.0, signed_most),
        (Numeric::SharedExponent, _) => within(0.0, 65_408.0),
        (Numeric::Float, _) if number.is_nan() || number == f64::INFINITY => true,
        (Numeric::Float, 32) => number.is_infinite() || (number as f32).is_finite(),
        (Numeric::Float, 16) => number.is_infinite() || within(-65_504.0, 65_504.0),
        (Numeric::Float, 11) => within(0.0, 65_024.0),
        (Numeric::Float, _) => within(0.0, 64_512.0),
    }
}
