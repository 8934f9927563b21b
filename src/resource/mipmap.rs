//! Makes a mip level from the one before it: each texel is the mean of the area that it covers.

use half::f16;

use super::{Channel, Format, ImageLayout, Numeric, srgb};

pub(super) fn fill_level(layout: &ImageLayout, level: u32, words: &mut [u32]) {
    let (format, stride) = (layout.format, layout.format.texel_words());
    let (before, after) = words.split_at_mut(layout.level_start(level));
    let (from, to) = (layout.size(level - 1), layout.size(level));
    let plane_words = |size: [u32; 3]| size.iter().product::<u32>() as usize * stride;
    let sources = before[layout.level_start(level - 1)..].chunks_exact(plane_words(from));
    for (source, target) in sources.zip(after.chunks_exact_mut(plane_words(to))) {
        if format == Format::Rgba8Unorm && from == [2 * to[0], 2 * to[1], 1] {
            halve_rgba8(source, target, to[0] as usize);
        } else {
            shrink(format, source, from, target, to);
        }
    }
}

/// Gives what [`shrink`] would, for the images that most PNGs become.
fn halve_rgba8(source: &[u32], target: &mut [u32], width: usize) {
    const EVEN_BYTES: u32 = 0x00FF_00FF;
    for (rows, row) in source.chunks_exact(4 * width).zip(target.chunks_exact_mut(width)) {
        let (upper, lower) = rows.as_chunks::<2>().0.split_at(width);
        for ((&[a, b], &[c, d]), texel) in upper.iter().zip(lower).zip(row) {
            let sum = |shift: u32| [a, b, c, d].iter().map(|word| word >> shift & EVEN_BYTES).sum::<u32>();
            let mean = |shift: u32| ((sum(shift) + 0x0002_0002) >> 2 & EVEN_BYTES) << shift;
            *texel = mean(0) | mean(8);
        }
    }
}

fn shrink(format: Format, source: &[u32], from: [u32; 3], target: &mut [u32], to: [u32; 3]) {
    let (channels, stride) = (format.channels(), format.texel_words());
    for (index, texel) in (0..).zip(target.chunks_exact_mut(stride)) {
        let (mut sums, mut area) = ([0.0; 4], 0.0);
        for (z, depth) in covered(index / to[0] / to[1], from[2]) {
            for (y, height) in covered(index / to[0] % to[1], from[1]) {
                for (x, width) in covered(index % to[0], from[0]) {
                    let words = &source[((z * from[1] + y) * from[0] + x) as usize * stride..];
                    area += width * height * depth;
                    for (sum, channel) in sums.iter_mut().zip(channels) {
                        *sum += channel.map_or(0.0, |channel| read(channel, words)) * width * height * depth;
                    }
                }
            }
        }
        write(channels, sums.map(|sum| sum / area), texel);
    }
}

/// The texels along a side that one texel of the next level covers, each with its weight.
fn covered(at: u32, side: u32) -> impl Iterator<Item = (u32, f64)> {
    let weights = match side {
        1 => [1, 0, 0],
        _ if side.is_multiple_of(2) => [1, 1, 0],
        _ => [side / 2 - at, side / 2, at + 1],
    };
    (2 * at..).zip(weights.map(f64::from)).filter(|&(_, weight)| weight > 0.0)
}

/// Normalized channels stay unscaled, which changes no mean.
pub(super) fn read(channel: Channel, words: &[u32]) -> f64 {
    let bits = words[channel.word] >> channel.shift & channel.mask();
    let signed = (bits << (32 - channel.bits)) as i32 >> (32 - channel.bits);
    match (channel.numeric, channel.bits) {
        (Numeric::Unorm | Numeric::Uint, _) => bits.into(),
        (Numeric::Sint, _) => signed.into(),
        (Numeric::Snorm, _) => signed.max(-((channel.mask() / 2) as i32)).into(),
        (Numeric::Srgb, _) => f32::from_bits(srgb::LINEAR[bits as usize]).into(),
        (Numeric::Float, 32) => f32::from_bits(bits).into(),
        (Numeric::Float, width) => f16::from_bits((bits << 15u32.saturating_sub(width)) as u16).into(),
        (Numeric::SharedExponent, _) => (u64::from(bits) << (words[0] >> 27)) as f64,
    }
}

/// The reverse of [`read`], for all channels, into words of zeros.
pub(super) fn write(channels: [Option<Channel>; 4], means: [f64; 4], words: &mut [u32]) {
    let largest = means.into_iter().fold(0.0, f64::max);
    let scale = |exponent: u32| f64::from(1u32 << exponent);
    for (channel, mean) in channels.into_iter().zip(means) {
        let Some(channel) = channel else { continue };
        let single = if mean.is_nan() { f32::NAN } else { mean as f32 };
        let bits = match (channel.numeric, channel.bits) {
            (Numeric::Unorm | Numeric::Uint | Numeric::Snorm | Numeric::Sint, _) => mean.round() as i64 as u32,
            (Numeric::Srgb, _) => srgb::encode(mean),
            (Numeric::Float, 32) => single.to_bits(),
            (Numeric::Float, width) => {
                let dropped = 15u32.saturating_sub(width);
                (u32::from(f16::from_f32(single).to_bits()) + (1 << dropped >> 1)) >> dropped
            }
            (Numeric::SharedExponent, _) => {
                let exponent = (0..31).find(|&exponent| largest / scale(exponent) < 511.5).unwrap_or(31);
                words[0] |= exponent << 27;
                (mean / scale(exponent)).round() as u32
            }
        };
        words[channel.word] |= (bits & channel.mask()) << channel.shift;
    }
}
