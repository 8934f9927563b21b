//! Turns the words of a texel into four components, in two steps so that filtering can go between them.
//!
//! *Unpacked*, a normalized channel is a float that still has the scale of its place in the word. That saves a shift
//! and a multiplication for each texel that is blended. Every other kind of channel has its final value.

use super::Texture;
use crate::execute::kernel::math::float::half_to_float;
use crate::execute::kernel::{Builder, Word};
use crate::resource::{Border, Channel, Numeric, Pick};

impl Texture<'_> {
    pub(super) fn load<'b>(&self, index: Word<'b>) -> Vec<Word<'b>> {
        (0..self.layout.format().texel_words() as u32).map(|word| (index + word).load_from(self.memory)).collect()
    }

    pub(super) fn unpack<'b>(&self, words: &[Word<'b>]) -> [Word<'b>; 4] {
        let channels = self.layout.format().channels();
        std::array::from_fn(|component| match channels[component] {
            Some(channel) => self.unpack_channel(channel, words[channel.word]),
            None => words[0].builder.word(self.absent(component)),
        })
    }

    fn unpack_channel<'b>(&self, channel: Channel, word: Word<'b>) -> Word<'b> {
        let unsigned = || (word >> channel.shift) & channel.mask();
        let signed = || (word << (32 - channel.shift - channel.bits)).sar(32 - channel.bits);
        match (channel.numeric, channel.bits) {
            (Numeric::Uint, _) | (Numeric::Float, 32) => unsigned(),
            (Numeric::Sint, _) => signed(),
            (Numeric::Unorm, _) if stays_in_place(channel) => {
                (word & channel.mask() << channel.shift).int_to_float().bits()
            }
            (Numeric::Unorm, _) => unsigned().int_to_float().bits(),
            (Numeric::Snorm, _) => signed().int_to_float().max(-unit(channel)).bits(),
            (Numeric::Srgb, _) => unsigned().load_from(self.memory),
            (Numeric::Float, 16) => half_to_float(word >> channel.shift).bits(),
            (Numeric::Float, bits) => half_to_float(unsigned() << (15 - bits)).bits(),
            (Numeric::SharedExponent, _) => {
                let scale = ((word >> 27) + (127 - 24)) << 23;
                (unsigned().int_to_float() * scale.float()).bits()
            }
        }
    }

    /// The unpacked border. Like a texel, it has only the channels of the format.
    pub(super) fn border<'b>(&self, builder: &'b Builder, border: Border) -> [Word<'b>; 4] {
        let format = self.layout.format();
        let ones = match border {
            Border::TransparentBlack => [false; 4],
            Border::OpaqueBlack => [false, false, false, true],
            Border::OpaqueWhite => [true; 4],
        };
        std::array::from_fn(|component| {
            builder.word(match format.channels()[component] {
                None => self.absent(component),
                Some(_) if !ones[component] => 0,
                Some(_) if format.is_integer() => 1,
                Some(channel) => unit(channel).to_bits(),
            })
        })
    }

    fn absent(&self, component: usize) -> u32 {
        match component {
            3 if self.layout.format().is_integer() => 1,
            3 => 1.0f32.to_bits(),
            _ => 0,
        }
    }

    /// Scales unpacked components as a division would, by a reciprocal in two parts, and swizzles them.
    pub(super) fn normalize<'b>(&self, unpacked: [Word<'b>; 4]) -> [Word<'b>; 4] {
        self.scale(unpacked, |_| false)
    }

    /// Saves an op for each component, and may be one place off. Zero and one stay exact.
    pub(super) fn normalize_blend<'b>(&self, unpacked: [Word<'b>; 4]) -> [Word<'b>; 4] {
        self.scale(unpacked, |unit| unit * unit.recip() == 1.0)
    }

    fn scale<'b>(&self, unpacked: [Word<'b>; 4], one_part_will_do: fn(f32) -> bool) -> [Word<'b>; 4] {
        let units = self.layout.format().channels().map(|channel| channel.map_or(1.0, unit));
        self.layout.swizzle().0.map(|pick| {
            let component = match pick {
                Pick::Component(component) => component,
                Pick::Zero => return unpacked[0].builder.word(0),
                Pick::One => return unpacked[0].builder.word(self.absent(3)),
            };
            let (value, unit) = (unpacked[component].float(), units[component]);
            // Integers and floats must keep their bits, which a product with one does not if they look like a NaN.
            if unit == 1.0 {
                return value.bits();
            }
            let rest = (f64::from(unit).recip() - f64::from(unit.recip())) as f32;
            if rest == 0.0 || one_part_will_do(unit) {
                (value * unit.recip()).bits()
            } else {
                value.mul_add(unit.recip(), value * rest).bits()
            }
        })
    }
}

/// The conversion to float is signed, so a channel that has the top bit must move down.
fn stays_in_place(channel: Channel) -> bool {
    channel.shift + channel.bits < 32
}

/// The unpacked value that stands for one.
fn unit(channel: Channel) -> f32 {
    match channel.numeric {
        Numeric::Unorm if stays_in_place(channel) => (channel.mask() << channel.shift) as f32,
        Numeric::Unorm => channel.mask() as f32,
        Numeric::Snorm => (channel.mask() / 2) as f32,
        Numeric::Uint | Numeric::Sint | Numeric::Float | Numeric::Srgb | Numeric::SharedExponent => 1.0,
    }
}
