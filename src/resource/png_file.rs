//! Reads and writes PNG files.

use std::cell::RefCell;
use std::io::{self, Cursor, Write};

use super::{Format, ImageLayout, ImageReader, Shape};
use crate::error::{Error, Result, ensure};

pub(super) const MAGIC: &[u8] = b"\x89PNG\r\n\x1a\n";

/// Deflate cannot make more bytes than this out of one.
const MOST_INFLATION: u64 = 1032;
const CHUNK_BYTES: usize = 32 << 10;

/// RGBA with 8 or 16 bits a channel, little-endian.
pub(super) struct Pixels {
    pub format: Format,
    pub size: [u32; 2],
    pub words: Vec<u32>,
}

pub(super) fn decode(file: &[u8]) -> Result<Pixels> {
    ensure!(file.starts_with(MAGIC), "this is not a PNG file");
    read(&mut ImageReader { source: &mut Cursor::new(file), len: file.len() as u64 })
}

pub(super) fn read(file: &mut ImageReader) -> Result<Pixels> {
    file.source.rewind()?;
    let damaged = |cause: png::DecodingError| Error::invalid(format!("the PNG file is damaged: {cause}"));
    let mut decoder = png::Decoder::new(&mut *file.source);
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);

    let header = decoder.read_header_info().map_err(damaged)?;
    let size @ [width, height] = [header.width, header.height];
    let format = if header.bit_depth == png::BitDepth::Sixteen { Format::Rgba16Unorm } else { Format::Rgba8Unorm };
    ImageLayout::new(format, Shape::D2(size), 1, 1)?;
    let packed_bytes = u64::from(width) * u64::from(height) * header.bits_per_pixel() as u64 / 8;
    ensure!(
        packed_bytes / MOST_INFLATION <= file.len,
        "the PNG file is damaged: {} bytes cannot hold {width}x{height} pixels",
        file.len
    );

    let mut reader = decoder.read_info().map_err(damaged)?;
    let mut words = vec![0u32; width as usize * height as usize * format.texel_words()];
    let bytes = bytemuck::cast_slice_mut(&mut words);
    let frame = reader.next_frame(bytes).map_err(damaged)?;
    ensure!([frame.width, frame.height] == size, "the PNG file is damaged: its first frame doesn't fill it");
    match (format, frame.color_type.samples()) {
        (Format::Rgba8Unorm, 4) => {}
        (Format::Rgba8Unorm, channels) => to_rgba::<1>(bytes, channels),
        (_, channels) => to_rgba::<2>(bytes, channels),
    }
    Ok(Pixels { format, size, words })
}

/// Spreads grey, adds alpha, and turns big-endian samples round: in place, and so from the last pixel to the first.
pub(super) fn to_rgba<const BYTES: usize>(bytes: &mut [u8], channels: usize) {
    let (opaque, samples) = ([u8::MAX; BYTES], bytes.as_chunks_mut::<BYTES>().0);
    for at in (0..samples.len() / 4).rev() {
        let pixel = &samples[at * channels..][..channels];
        let mut rgba = match *pixel {
            [grey] => [grey, grey, grey, opaque],
            [grey, alpha] => [grey, grey, grey, alpha],
            [red, green, blue] => [red, green, blue, opaque],
            _ => [pixel[0], pixel[1], pixel[2], pixel[3]],
        };
        rgba.iter_mut().for_each(|sample| sample.reverse());
        samples[4 * at..][..4].copy_from_slice(&rgba);
    }
}

/// The text of the chunk with this keyword, if one stands before the pixels.
pub(crate) fn text(file: &[u8], keyword: &str) -> Option<String> {
    let reader = png::Decoder::new(Cursor::new(file)).read_info().ok()?;
    let chunk = reader.info().uncompressed_latin1_text.iter().find(|chunk| chunk.keyword == keyword)?;
    Some(chunk.text.clone())
}

/// Writes 8-bit RGBA a row at a time, after a chunk for each keyword and its text.
///
/// Golden pictures without text are known by these very bytes, so the settings must stay.
pub(super) fn encode(
    out: &mut dyn Write,
    [width, height]: [u32; 2],
    rgba: &[u8],
    texts: &[(&str, &str)],
) -> io::Result<()> {
    encode_pieces(out, [width, height], rgba.chunks(4 * width as usize), texts)
}

pub(super) fn encode_pieces(
    out: &mut dyn Write,
    [width, height]: [u32; 2],
    pieces: impl Iterator<Item: AsRef<[u8]>>,
    texts: &[(&str, &str)],
) -> io::Result<()> {
    let failure = RefCell::new(None);
    let mut encoder = png::Encoder::new(KeepsFailure { out, failure: &failure }, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_deflate_compression(png::DeflateCompression::FdeflateUltraFast);
    encoder.set_filter(png::Filter::Up);
    for &(keyword, text) in texts {
        encoder.add_text_chunk(keyword.into(), text.into())?;
    }
    let mut writer = encoder.write_header()?;
    let mut stream = writer.stream_writer_with_size(CHUNK_BYTES)?;
    for piece in pieces {
        stream.write_all(piece.as_ref())?;
        if let Some(cause) = &*failure.borrow() {
            return Err(io::Error::new(cause.kind(), cause.to_string()));
        }
    }
    stream.finish()?;
    writer.finish()?;
    failure.into_inner().map_or(Ok(()), Err)
}

/// Hides errors from the encoder, which drops some of them and panics on others.
struct KeepsFailure<'a> {
    out: &'a mut dyn Write,
    failure: &'a RefCell<Option<io::Error>>,
}

impl KeepsFailure<'_> {
    fn attempt(&mut self, action: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        let mut failure = self.failure.borrow_mut();
        if failure.is_none() {
            *failure = action(self.out).err();
        }
    }
}

impl Write for KeepsFailure<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|out| out.write_all(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|out| out.flush());
        Ok(())
    }
}
