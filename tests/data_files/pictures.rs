//! JPEG and EXR files as images.

use std::io::Cursor;

use exr::prelude::{AnyChannel, AnyChannels, Compression, Encoding, FlatSamples, IntegerBounds, WritableImage, f16};
use spv2rp::{ErrorKind, Format, Image};

use crate::shaders::{assert_damage_is_survived, texels};

/// A baseline JPEG of flat blocks. Each step of -127 to -64 or 64 to 127 is from its component's block before, or 128.
fn jpeg([width, height]: [u16; 2], components: u8, steps: &[i8]) -> Vec<u8> {
    let segment = |marker: u8, body: &[u8]| [&[0xFF, marker, 0, body.len() as u8 + 2], body].concat();
    // The only DC code is `0`, for a step of 7 bits. The only AC code is eight zeros, for the end of the block.
    let table = |class: u8, length: usize, symbol: u8| {
        let mut body = [0; 18];
        (body[0], body[length], body[17]) = (class, 1, symbol);
        segment(0xC4, &body)
    };
    let mut frame = [&[8][..], &height.to_be_bytes(), &width.to_be_bytes(), &[components]].concat();
    frame.extend((1..=components).flat_map(|id| [id, 0x11, 0]));
    let mut scan = vec![components];
    scan.extend((1..=components).flat_map(|id| [id, 0]).chain([0, 63, 0]));
    let blocks = steps.iter().flat_map(|&step| [if step < 0 { step + 127 } else { step } as u8, 0]).collect();
    let quantization = segment(0xDB, &[&[0][..], &[8; 64]].concat());
    let tables = [quantization, table(0, 1, 7), table(0x10, 8, 0)].concat();
    [vec![0xFF, 0xD8], tables, segment(0xC0, &frame), segment(0xDA, &scan), blocks, vec![0xFF, 0xD9]].concat()
}

fn codes(file: &[u8]) -> Vec<[u8; 4]> {
    texels(&Image::decode(file).unwrap()).iter().map(|texel| texel.map(|it| (it * 255.0).round() as u8)).collect()
}

#[test]
fn a_jpeg_is_rgba() {
    assert_eq!(
        codes(&jpeg([9, 1], 1, &[72, -100])),
        [vec![[200, 200, 200, 255]; 8], vec![[100, 100, 100, 255]]].concat()
    );
    // By JFIF's formulas, from Y = 64, Cb = 192 and Cr = 192.
    assert_eq!(codes(&jpeg([1, 2], 3, &[-64, 64, 64])), [[154, 0, 177, 255]; 2]);
}

#[test]
fn a_jpeg_that_lacks_blocks_is_not_filled_with_grey() {
    assert_eq!(Image::decode(&jpeg([64, 64], 1, &[72, -100])).unwrap_err().kind(), ErrorKind::Invalid);
    assert_eq!(Image::decode(&jpeg([30_000, 30_000], 1, &[72])).unwrap_err().kind(), ErrorKind::Limit);
    assert_damage_is_survived(&jpeg([9, 1], 1, &[72, -100]));
}

/// Two pixels in a row, at the origin, with a display window of this position and size.
fn exr(channels: Vec<(&str, FlatSamples)>, compression: Compression, display: ((i32, i32), (usize, usize))) -> Vec<u8> {
    let channels =
        AnyChannels::sort(channels.into_iter().map(|(name, samples)| AnyChannel::new(name, samples)).collect());
    let encoding = Encoding { compression, ..Encoding::UNCOMPRESSED };
    let mut image = exr::prelude::Image::from_encoded_channels((2, 1), encoding, channels);
    image.attributes.display_window = IntegerBounds::new(display.0, display.1);
    let mut file = Cursor::new(Vec::new());
    image.write().non_parallel().to_buffered(&mut file).unwrap();
    file.into_inner()
}

const WHOLE: ((i32, i32), (usize, usize)) = ((0, 0), (2, 1));

fn floats() -> FlatSamples {
    FlatSamples::F32(vec![0.1, -1e9])
}

fn halves() -> FlatSamples {
    FlatSamples::F16(vec![f16::from_f32(0.5), f16::from_f32(8.0)])
}

#[test]
fn an_exr_keeps_its_numbers() {
    let read = |channels, display| {
        let image = Image::decode(&exr(channels, Compression::ZIP16, display)).unwrap();
        (image.format(), texels(&image))
    };
    let mixed = vec![("R", floats()), ("A", halves()), ("Z", floats())];
    assert_eq!(read(mixed, WHOLE), (Format::Rgba32Float, vec![[0.1, 0.0, 0.0, 0.5], [-1e9, 0.0, 0.0, 8.0]]));
    assert_eq!(
        read(vec![("Y", halves())], WHOLE),
        (Format::Rgba16Float, vec![[0.5, 0.5, 0.5, 1.0], [8.0, 8.0, 8.0, 1.0]])
    );
    assert_eq!(read(vec![("Z", floats())], ((1, 0), (2, 1))).1, [[-1e9, 0.0, 0.0, 1.0], [0.0, 0.0, 0.0, 1.0]]);
}

#[test]
fn an_exr_that_cannot_be_read_says_why() {
    let refusal = |channels, compression, display| Image::decode(&exr(channels, compression, display)).unwrap_err();
    assert!(
        refusal(vec![("U", floats()), ("V", floats())], Compression::RLE, WHOLE).message().contains("channels U, V")
    );
    assert!(refusal(vec![("R", halves())], Compression::DWAA(None), WHOLE).message().contains("DWA compression"));
    assert_eq!(refusal(vec![("R", floats())], Compression::RLE, ((0, 0), (30_000, 30_000))).kind(), ErrorKind::Limit);
    assert_damage_is_survived(&exr(vec![("R", floats()), ("G", halves())], Compression::RLE, WHOLE));
}
