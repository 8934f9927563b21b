//! Arrays as images, and images as arrays.

use std::io::{self, Write};

use super::{Array, Dtype, Entry, Item, Kind};
use crate::error::{Error, Result, bail};
use crate::resource::{Format, Image, ImageLayout, Level, Numeric, Shape, texel};

pub(crate) fn decode(file: Vec<u8>) -> Result<Image> {
    let Array { item, bytes } = Array::decode(file)?;
    let Entry::Number(dtype) = item.entry else { bail!("an image is an array of numbers, but this is {item}") };
    let side = |axis: usize| u32::try_from(axis).unwrap_or(u32::MAX);
    let (shape, layers, channels) = match item.axes[..] {
        [width] => (Shape::D1(side(width)), 1, 1),
        [height, width] => (Shape::D2([side(width), side(height)]), 1, 1),
        [height, width, channels @ 1..=4] => (Shape::D2([side(width), side(height)]), 1, channels),
        [layers, height, width, channels @ 1..=4] => (Shape::D2([side(width), side(height)]), side(layers), channels),
        _ => {
            let help = "give (w,), (h, w), (h, w, c) or (layers, h, w, c), with 1 to 4 channels c";
            return Err(Error::invalid(format!("{item} is not an image")).with_help(help));
        }
    };
    let stored = stored_type(dtype, channels, &bytes);
    let format = format_of(stored, channels);
    ImageLayout::new(format, shape, layers, 1)?;
    let bytes = if stored == dtype { bytes } else { converted(&bytes, dtype, stored)? };
    Ok(Image::from_levels(format, shape, layers, &[&bytes])?.adaptable())
}

/// 64 bits are NumPy's default, and in images only for integers that need them.
fn stored_type(dtype: Dtype, channels: usize, bytes: &[u8]) -> Dtype {
    let narrow = Dtype::new(dtype.kind, dtype.bytes.min(4));
    if dtype.bytes < 8 || dtype.kind == Kind::Float {
        return narrow;
    }
    let holds = |target: &Dtype| bytes.chunks(8).all(|number| dtype.convert(number, *target, &mut [0; 4]).is_ok());
    let otherwise = if channels == 1 { Dtype::new(dtype.kind, 8) } else { narrow };
    [narrow, Dtype::new(Kind::Uint, 4)].into_iter().find(holds).unwrap_or(otherwise)
}

fn format_of(Dtype { kind, bytes, .. }: Dtype, channels: usize) -> Format {
    let numeric = match (kind, bytes) {
        (Kind::Uint, 8) => return Format::R64Uint,
        (Kind::Int, 8) => return Format::R64Sint,
        (Kind::Uint, 4) => Numeric::Uint,
        (Kind::Int, 4) => Numeric::Sint,
        (Kind::Uint, _) => Numeric::Unorm,
        (Kind::Int, _) => Numeric::Snorm,
        (Kind::Float | Kind::BFloat, _) => Numeric::Float,
    };
    Format::plain(numeric, 8 * bytes as u32, channels).expect("each of these has formats of 1 to 4 channels")
}

fn converted(bytes: &[u8], from: Dtype, to: Dtype) -> Result<Vec<u8>> {
    let mut converted = vec![0; bytes.len() / from.bytes * to.bytes];
    for (source, out) in bytes.chunks(from.bytes).zip(converted.chunks_mut(to.bytes)) {
        from.convert(source, to, out)?;
    }
    Ok(converted)
}

/// The dtype whose numbers are the format's channels as they are stored, if there is one.
fn own_type(format: Format) -> Option<Dtype> {
    let (kind, bytes) = match format.numeric() {
        Numeric::Unorm | Numeric::Uint => (Kind::Uint, format.texel_bytes() / format.channel_count()),
        Numeric::Snorm | Numeric::Sint => (Kind::Int, format.texel_bytes() / format.channel_count()),
        Numeric::Float => (Kind::Float, format.texel_bytes() / format.channel_count()),
        Numeric::Srgb | Numeric::SharedExponent => return None,
    };
    let is_plain = Format::plain(format.numeric(), 8 * bytes as u32, format.channel_count()) == Some(format);
    (is_plain || format.is_64_bit()).then_some(Dtype::new(kind, bytes))
}

/// The dtype of what a shader reads.
fn read_type(format: Format) -> Dtype {
    match format.numeric() {
        Numeric::Uint => Dtype::new(Kind::Uint, 4),
        Numeric::Sint => Dtype::new(Kind::Int, 4),
        _ => Dtype::new(Kind::Float, 4),
    }
}

impl Level<'_> {
    pub(crate) fn npy_item(&self) -> Item {
        let format = self.layout.format();
        let [width, height, depth] = self.layout.size(0).map(|side| side as usize);
        let axes = match (depth * self.layout.planes() as usize, format.channel_count()) {
            (1, 1) => vec![height, width],
            (1, channels) => vec![height, width, channels],
            (layers, channels) => vec![layers, height, width, channels],
        };
        Item::numbers(axes, own_type(format).unwrap_or(read_type(format)))
    }

    /// Writes the numbers of [`Level::npy_item`].
    pub(crate) fn write_numbers(&self, out: &mut dyn Write) -> io::Result<()> {
        let format = self.layout.format();
        if own_type(format).is_some() {
            return out.write_all(self.bytes);
        }
        let codec = texel::Codec::new(format);
        for texel in self.bytes.chunks(format.texel_bytes()) {
            for &number in &codec.read(&texel::words_of(texel))[..format.channel_count()] {
                let bits = if format.is_integer() { number as i64 as u32 } else { (number as f32).to_bits() };
                out.write_all(&bits.to_le_bytes())?;
            }
        }
        Ok(())
    }
}
