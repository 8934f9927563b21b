//! Reads the largest level of the first part of an OpenEXR file, a block at a time.

use exr::block::UncompressedBlock;
use exr::block::lines::LineRef;
use exr::block::reader::ChunksReader;
use exr::meta::attribute::SampleType;
use exr::meta::header::Header;
use exr::prelude::{Compression, Vec2, f16};
use rustc_hash::FxHashSet;

use super::texel::{Codec, MISSING};
use super::{Format, Image, ImageLayout, ImageReader, Shape};
use crate::error::{Error, Result, ensure};
use crate::limits::RESOURCE_BYTES;

pub(super) fn decode(file: &mut ImageReader) -> Result<Image> {
    file.source.rewind()?;
    let reader = exr::block::read(&mut *file.source, false).map_err(refusal)?;
    let header = reader.headers().first().ok_or_else(|| Error::invalid("the EXR file has no parts"))?.clone();
    let mut canvas = Canvas::new(&header)?;
    let chunks = reader.filter_chunks(false, |_, _, block| block.layer == 0 && block.level == Vec2(0, 0));
    let chunks = chunks.map_err(refusal)?;

    let (expected, mut seen) = (chunks.expected_chunk_count(), FxHashSet::default());
    for block in chunks.sequential_decompressor(false) {
        let block = block.map_err(refusal)?;
        if block.index.layer == 0 && block.index.level == Vec2(0, 0) {
            seen.insert(block.index.pixel_position);
            canvas.draw(&block)?;
        }
    }
    ensure!(seen.len() == expected, "the EXR file is damaged: it has {} of its {expected} blocks", seen.len());
    Ok(Image::from_words(canvas.layout, canvas.words).adaptable())
}

fn refusal(cause: exr::error::Error) -> Error {
    match cause {
        exr::error::Error::NotSupported(what) => Error::unsupported(format!("the EXR file is unsupported: {what}")),
        _ => Error::invalid(format!("the EXR file is damaged or cut off: {cause}")),
    }
}

/// The display window, in RGBA.
struct Canvas<'h> {
    header: &'h Header,
    /// For each of the file's channels, those of a texel that get its samples.
    targets: Vec<&'static [usize]>,
    layout: ImageLayout,
    words: Vec<u32>,
}

impl<'h> Canvas<'h> {
    fn new(header: &'h Header) -> Result<Self> {
        if header.deep {
            return Err(Error::unsupported("the EXR file has deep data"));
        }
        // Its decoder calls the platform's `pow` and `cos`, so the texels would differ between machines.
        if matches!(header.compression, Compression::DWAA(_) | Compression::DWAB(_)) {
            return Err(Error::unsupported("the EXR file has DWA compression").with_help("write it with ZIP or PIZ"));
        }
        let targets = targets_of(header)?;
        let format = format_of(header, &targets)?;
        let layout_of = |Vec2(width, height): Vec2<usize>| {
            ImageLayout::new(format, Shape::D2([width, height].map(|side| side.try_into().unwrap_or(u32::MAX))), 1, 1)
        };
        layout_of(header.layer_size)?;
        let layout = layout_of(header.shared_attributes.display_window.size)?;
        // Channels that are not read are decompressed too.
        let Vec2(width, height) = header.max_block_pixel_size();
        if width.saturating_mul(height).saturating_mul(header.channels.bytes_per_pixel) as u64 > RESOURCE_BYTES {
            return Err(Error::limit(format!("a block of the EXR file is past the limit of {RESOURCE_BYTES} bytes")));
        }
        let has_alpha = targets.iter().any(|channels| channels.contains(&3));
        let background = Codec::new(format).write(if has_alpha { [0.0; 4] } else { MISSING })?;
        let words = layout.filled_words(background);
        Ok(Self { header, targets, layout, words })
    }

    fn draw(&mut self, block: &UncompressedBlock) -> Result<()> {
        for line in block.lines(&self.header.channels) {
            let targets = self.targets[line.location.channel];
            if targets.is_empty() {
                continue;
            }
            let samples = self.bits_of(&line).map_err(refusal)?;
            let Vec2(start, y) = line.location.position;
            let sample_bytes = self.layout.format.texel_bytes() / 4;
            for (x, bits) in (start..).zip(samples) {
                let Some(texel) = self.texel_at(x, y) else { continue };
                let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.words);
                for channel in targets {
                    let out = &mut bytes[(4 * texel + channel) * sample_bytes..][..sample_bytes];
                    out.copy_from_slice(&bits.to_le_bytes()[..sample_bytes]);
                }
            }
        }
        Ok(())
    }

    fn bits_of(&self, line: &LineRef) -> exr::error::Result<Vec<u32>> {
        match (self.header.channels.list[line.location.channel].sample_type, self.layout.format) {
            (SampleType::F16, Format::Rgba16Float) => line.read_samples::<u16>().map(|it| it.map(u32::from)).collect(),
            (SampleType::F16, _) => {
                line.read_samples::<f16>().map(|it| it.map(|half| half.to_f32_const().to_bits())).collect()
            }
            (SampleType::F32 | SampleType::U32, _) => line.read_samples::<u32>().collect(),
        }
    }

    /// The index of the texel at a place in the data window, unless that is outside the display window.
    fn texel_at(&self, x: usize, y: usize) -> Option<usize> {
        let (data, display) = (self.header.own_attributes.layer_position, self.header.shared_attributes.display_window);
        let moved = |at: usize, from: i32, to: i32, side: usize| {
            usize::try_from(at as i64 + i64::from(from) - i64::from(to)).ok().filter(|&at| at < side)
        };
        let column = moved(x, data.x(), display.position.x(), display.size.width())?;
        let row = moved(y, data.y(), display.position.y(), display.size.height())?;
        Some(row * display.size.width() + column)
    }
}

fn targets_of(header: &Header) -> Result<Vec<&'static [usize]>> {
    let names: Vec<String> = header.channels.list.iter().map(|channel| channel.name.to_string()).collect();
    let has_any = |wanted: &[&str]| names.iter().any(|name| wanted.contains(&name.as_str()));
    let has_colour = has_any(&["R", "G", "B"]);
    let is_grey = !has_colour && has_any(&["Y"]) && !has_any(&["RY", "BY"]);
    if !has_colour && !is_grey && names.len() != 1 {
        return Err(Error::unsupported(format!("the EXR file has the channels {:.200}", names.join(", ")))
            .with_help("write R, G, B and A, or Y, or a single channel"));
    }
    let targets = |name: &String| -> &'static [usize] {
        match name.as_str() {
            "R" => &[0],
            "G" => &[1],
            "B" => &[2],
            "A" => &[3],
            "Y" if is_grey => &[0, 1, 2],
            _ if names.len() == 1 => &[0],
            _ => &[],
        }
    };
    Ok(names.iter().map(targets).collect())
}

fn format_of(header: &Header, targets: &[&[usize]]) -> Result<Format> {
    let read = header.channels.list.iter().zip(targets).filter(|(_, targets)| !targets.is_empty());
    let has = |wanted: SampleType| read.clone().any(|(channel, _)| channel.sample_type == wanted);
    match (has(SampleType::F16), has(SampleType::F32), has(SampleType::U32)) {
        (_, false, false) => Ok(Format::Rgba16Float),
        (_, true, false) => Ok(Format::Rgba32Float),
        (false, false, true) => Ok(Format::Rgba32Uint),
        (_, _, true) => Err(Error::unsupported("the EXR file has both integers and floats in its colour channels")),
    }
}
