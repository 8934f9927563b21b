//! Writes OpenEXR files of 32-bit RGBA: with the feature `exr` compressed, and otherwise plain.

use std::path::Path;

use super::file::write_atomically;
use crate::error::{Result, ensure};

/// Saves four floats a pixel, row by row from the top left.
pub(crate) fn write_exr(path: &Path, width: u32, height: u32, rgba: &[f32]) -> Result<()> {
    let pixels = rgba.as_chunks().0;
    let count = pixels.len();
    ensure!(count == width as usize * height as usize, "{count} pixels don't make a picture of {width}x{height}");
    write_exr_with(path, [width, height], &|at| pixels[at])
}

/// Gives the pixel with this index, counted row by row.
type Pixels<'a> = &'a (dyn Fn(usize) -> [f32; 4] + Sync);

pub(super) fn write_exr_with(path: &Path, size: [u32; 2], pixels: Pixels) -> Result<()> {
    #[cfg(feature = "exr")]
    use compressed::encode;
    #[cfg(not(feature = "exr"))]
    use plain::encode;

    // The bits of a NaN differ between machines, and the file must not.
    let pixels = |at| pixels(at).map(|value| if value.is_nan() { f32::NAN } else { value });
    write_atomically(path, |out| encode(out, size, &pixels))
}

#[cfg(feature = "exr")]
mod compressed {
    use std::io::{self, Cursor, Seek, Write};

    use exr::prelude::{Blocks, Compression, Encoding, Image, LineOrder, SpecificChannels, Vec2, WritableImage};

    use super::Pixels;

    pub fn encode(out: &mut (impl Write + Seek), [width, height]: [u32; 2], pixels: Pixels) -> io::Result<()> {
        let size = Vec2(width as usize, height as usize);
        if out.stream_position().is_ok() {
            return encode_seeking(out, size, pixels);
        }
        // The encoder goes back to fill in a table of offsets, which a pipe doesn't allow.
        let mut whole = Cursor::new(Vec::new());
        encode_seeking(&mut whole, size, pixels)?;
        out.write_all(whole.get_ref())
    }

    trait Seekable: Write + Seek {}

    impl<T: Write + Seek> Seekable for T {}

    fn encode_seeking(out: &mut dyn Seekable, size: Vec2<usize>, pixels: Pixels) -> io::Result<()> {
        let channels = SpecificChannels::rgba(|Vec2(x, y): Vec2<usize>| {
            <(f32, f32, f32, f32)>::from(pixels(y * size.width() + x))
        });
        let encoding =
            Encoding { compression: Compression::RLE, blocks: Blocks::ScanLines, line_order: LineOrder::Increasing };
        let image = Image::from_encoded_channels(size, encoding, channels);
        image.write().non_parallel().to_buffered(out).map_err(io::Error::other)
    }
}

#[cfg(any(test, not(feature = "exr")))]
mod plain {
    use std::io::{self, Write};

    use super::Pixels;

    const MAGIC_AND_VERSION: [u8; 8] = [0x76, 0x2f, 0x31, 0x01, 2, 0, 0, 0];
    /// A file has its channels in the order of their names. The number is the channel's place in a pixel.
    const CHANNELS: [(u8, usize); 4] = [(b'A', 3), (b'B', 2), (b'G', 1), (b'R', 0)];
    const FLOAT_CHANNEL: u32 = 2;
    const NO_COMPRESSION: u8 = 0;
    const INCREASING_Y: u8 = 0;

    /// The header, the offset of each row, and then the rows: each its number, its length and a channel after another.
    pub fn encode(out: &mut impl Write, size @ [width, height]: [u32; 2], pixels: Pixels) -> io::Result<()> {
        let row_bytes = u32::try_from(16 * u64::from(width)).map_err(io::Error::other)?;
        let header = header(size);
        out.write_all(&header)?;
        let first_row = header.len() as u64 + 8 * u64::from(height);
        for y in 0..u64::from(height) {
            out.write_all(&(first_row + y * (8 + u64::from(row_bytes))).to_le_bytes())?;
        }
        for y in 0..height {
            out.write_all(&bytes_of(&[y, row_bytes]))?;
            let row: Vec<[f32; 4]> = (0..width as usize).map(|x| pixels(y as usize * width as usize + x)).collect();
            for (_, channel) in CHANNELS {
                for pixel in &row {
                    out.write_all(&pixel[channel].to_le_bytes())?;
                }
            }
        }
        Ok(())
    }

    fn header([width, height]: [u32; 2]) -> Vec<u8> {
        let mut channels = Vec::new();
        for (name, _) in CHANNELS {
            let (is_linear, sampling) = (0, 1);
            channels.extend([name, 0]);
            channels.extend(bytes_of(&[FLOAT_CHANNEL, is_linear, sampling, sampling]));
        }
        channels.push(0);
        let window = bytes_of(&[0, 0, width - 1, height - 1]);
        let attributes: [(&str, &str, &[u8]); 8] = [
            ("channels", "chlist", &channels),
            ("compression", "compression", &[NO_COMPRESSION]),
            ("dataWindow", "box2i", &window),
            ("displayWindow", "box2i", &window),
            ("lineOrder", "lineOrder", &[INCREASING_Y]),
            ("pixelAspectRatio", "float", &1f32.to_le_bytes()),
            ("screenWindowCenter", "v2f", &[0; 8]),
            ("screenWindowWidth", "float", &1f32.to_le_bytes()),
        ];
        let mut header = MAGIC_AND_VERSION.to_vec();
        for (name, ty, value) in attributes {
            header.extend(format!("{name}\0{ty}\0").bytes());
            header.extend((value.len() as u32).to_le_bytes());
            header.extend(value);
        }
        header.push(0);
        header
    }

    fn bytes_of(words: &[u32]) -> Vec<u8> {
        words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    #[test]
    fn a_file_is_its_header_and_rows() {
        let mut file = Vec::new();
        encode(&mut file, [3, 2], &|_| [0.0; 4]).unwrap();
        assert_eq!(file.len(), header([3, 2]).len() + 2 * (8 + 8 + 3 * 16));
    }

    #[cfg(feature = "exr")]
    #[test]
    fn a_strict_reader_gets_the_pixels_back() {
        use exr::prelude::{ReadChannels, ReadLayers};

        let pixel = |at: usize| [at as f32, -0.1, 1e9, f32::INFINITY];
        let mut file = Vec::new();
        encode(&mut file, [3, 2], &pixel).unwrap();
        let push = |all: &mut Vec<[f32; 4]>, _, pixel: (f32, f32, f32, f32)| all.push(pixel.into());
        let channels =
            exr::prelude::read().no_deep_data().largest_resolution_level().rgba_channels(|_, _| Vec::new(), push);
        let reader = channels.first_valid_layer().all_attributes().pedantic().non_parallel();
        let layer = reader.from_buffered(io::Cursor::new(file)).unwrap().layer_data;
        assert_eq!((layer.size.0, layer.size.1), (3, 2));
        assert_eq!(layer.channel_data.pixels, Vec::from_iter((0..6).map(pixel)));
    }
}
