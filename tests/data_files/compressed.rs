//! KTX2 files with blocks or supercompression. The values are worked out from the Khronos Data Format specification.

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use spv2rp::{ErrorKind, Format, Image};

use crate::shaders::{assert_damage_is_survived, bytes_of, texels, texels_at};

const R8: u32 = 9;
const BC1_RGB: u32 = 131;
const BC1_RGBA: u32 = 133;
const BC2: u32 = 135;
const BC3: u32 = 137;
const BC4: u32 = 139;
const BC5: u32 = 141;
const BC6H: u32 = 143;
const BC7: u32 = 145;
/// Vulkan numbers a format's sRGB or signed twin next.
const TWIN: u32 = 1;
const ZSTANDARD: u32 = 2;

/// `sizes` are width, height, depth, layers and faces.
fn ktx(format: u32, sizes: [u32; 5], scheme: u32, levels: &[Vec<u8>]) -> Vec<u8> {
    let header = [&[format, 1][..], &sizes, &[levels.len() as u32, scheme], &[0; 8]].concat();
    let mut file = [&b"\xabKTX 20\xbb\r\n\x1a\n"[..], &bytes_of(&header)].concat();
    let mut offset = 80 + 24 * levels.len() as u64;
    for length in levels.iter().map(|level| level.len() as u64) {
        file.extend(bytes_of(&[offset, length, 0]));
        offset += length;
    }
    [file, levels.concat()].concat()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    compress_to_vec(bytes, CompressionLevel::Fastest)
}

/// Packs fields of so many bits, from the lowest bit up.
fn block(bytes: usize, fields: &[(u128, u32)]) -> Vec<u8> {
    fields.iter().rev().fold(0, |all: u128, &(value, bits)| all << bits | value).to_le_bytes()[..bytes].to_vec()
}

/// Its first row has the indices 0 to 3.
fn colours(first: u128, second: u128) -> Vec<u8> {
    block(8, &[(first, 16), (second, 16), (0b11_10_01_00, 32)])
}

/// Its first row has the indices 0, 1, 2 and 7.
fn channel(first: u8, second: u8) -> Vec<u8> {
    block(8, &[(first.into(), 8), (second.into(), 8), (0o7210, 48)])
}

#[track_caller]
fn assert_row(format: u32, block: Vec<u8>, expected: [[f32; 4]; 4], tolerance: f32) {
    let row = texels(&Image::decode(&ktx(format, [4, 1, 0, 0, 1], 0, &[block])).unwrap());
    let is_near = |(got, wanted): (&f32, &f32)| (got - wanted).abs() <= tolerance;
    assert!(row.as_flattened().iter().zip(expected.as_flattened()).all(is_near), "{row:?}");
}

#[test]
fn bc1_to_bc3_interpolate_colours() {
    const RED: u128 = 0xF800;
    let ramp = |reds: [f32; 4], alphas: [f32; 4]| std::array::from_fn(|at| [reds[at], 0.0, 0.0, alphas[at]]);
    let (thirds, linear_thirds) = ([1.0, 0.0, 2.0 / 3.0, 1.0 / 3.0], [1.0, 0.0, 0.402, 0.091]);
    for (twin, reds) in [(0, thirds), (TWIN, linear_thirds)] {
        assert_row(BC1_RGB + twin, colours(RED, 0), ramp(reds, [1.0; 4]), 0.001);
        assert_row(BC1_RGBA + twin, colours(RED, 0), ramp(reds, [1.0; 4]), 0.001);
        let explicit = [block(8, &[(0xA50F, 16)]), colours(RED, 0)].concat();
        assert_row(BC2 + twin, explicit, ramp(reds, [1.0, 0.0, 1.0 / 3.0, 2.0 / 3.0]), 0.001);
        let smooth = [channel(255, 0), colours(RED, 0)].concat();
        assert_row(BC3 + twin, smooth, ramp(reds, [1.0, 0.0, 6.0 / 7.0, 1.0 / 7.0]), 0.003);
    }
    // With the ends swapped the last colour is black, and transparent only if the format has alpha.
    assert_row(BC1_RGB, colours(0, RED), ramp([0.0, 1.0, 0.5, 0.0], [1.0; 4]), 0.002);
    assert_row(BC1_RGBA, colours(0, RED), ramp([0.0, 1.0, 0.5, 0.0], [1.0, 1.0, 1.0, 0.0]), 0.002);
}

#[test]
fn bc4_and_bc5_keep_more_than_8_bits() {
    let pairs = |reds: [f32; 4], greens: [f32; 4]| std::array::from_fn(|at| [reds[at], greens[at], 0.0, 1.0]);
    let (sevenths, fifths) = ([1.0, 0.0, 6.0 / 7.0, 1.0 / 7.0], [0.0, 1.0, 0.2, 1.0]);
    let (signed_sevenths, signed_fifths) = ([1.0, -1.0, 5.0 / 7.0, -5.0 / 7.0], [-1.0, 1.0, -0.6, 1.0]);
    assert_row(BC4, channel(255, 0), pairs(sevenths, [0.0; 4]), 2e-5);
    assert_row(BC4 + TWIN, channel(127, 0x80), pairs(signed_sevenths, [0.0; 4]), 2e-5);
    assert_row(BC5, [channel(255, 0), channel(0, 255)].concat(), pairs(sevenths, fifths), 2e-5);
    let signed = [channel(127, 0x81), channel(0x81, 127)].concat();
    assert_row(BC5 + TWIN, signed, pairs(signed_sevenths, signed_fifths), 2e-5);
}

#[test]
fn bc6h_and_bc7_give_their_end_points() {
    // Two ends of three 10-bit channels, and then the indices 0, 15, 0, 0, the first of which has three bits.
    let ends = |red, blue| block(16, &[(3, 5), (red, 10), (0, 40), (blue, 10), (0, 3), (15, 4)]);
    let row = |first: [f32; 4], second| [first, second, first, first];
    assert_row(BC6H, ends(1023, 495), row([65_504.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]), 0.0);
    assert_row(BC6H + TWIN, ends(511, 513), row([65_504.0, 0.0, 0.0, 1.0], [0.0, 0.0, -65_504.0, 1.0]), 0.0);
    // Mode 6: both ends of each channel in 7 bits, and then a lowest bit for each end.
    let mode_6 = block(
        16,
        &[
            (1 << 6, 7),
            (0, 7),
            (127, 7),
            (0, 7),
            (127, 7),
            (0, 7),
            (25, 7),
            (0, 7),
            (127, 7),
            (0b10, 2),
            (0, 3),
            (15, 4),
        ],
    );
    assert_row(BC7, mode_6.clone(), row([0.0; 4], [1.0, 1.0, 0.2, 1.0]), 1e-6);
    assert_row(BC7 + TWIN, mode_6, row([0.0; 4], [1.0, 1.0, 0.0331, 1.0]), 1e-4);
}

#[test]
fn blocks_are_cut_to_the_size_of_each_level_face_and_layer() {
    // Block `n` of the file is all `n / 255`. A face has 2x2 blocks at level 0, and one at the other two.
    let flat = |numbers: std::ops::Range<u8>| numbers.flat_map(|n| [n, n, 0, 0, 0, 0, 0, 0]).collect::<Vec<u8>>();
    let levels = [flat(0..48), flat(48..60), flat(60..72)];
    for (scheme, levels) in [(0, levels.clone()), (ZSTANDARD, levels.map(|level| zstd(&level)))] {
        let image = Image::decode(&ktx(BC4, [5, 5, 0, 2, 6], scheme, &levels)).unwrap();
        let blocks = |plane, level| {
            Vec::from_iter(texels_at(&image, plane, level).iter().map(|it| (it[0] * 255.0).round() as u8))
        };
        assert_eq!((image.format(), image.layers(), image.levels()), (Format::R16Unorm, 2, 3));
        assert_eq!(blocks(7, 0), [[28, 28, 28, 28, 29].repeat(4), vec![30, 30, 30, 30, 31]].concat());
        assert_eq!((blocks(7, 1), blocks(11, 2)), (vec![55; 4], vec![71]));
    }
}

#[test]
fn zstandard_may_have_several_frames_and_is_checked() {
    let decode = |level: Vec<u8>| Image::decode(&ktx(R8, [2, 1, 0, 0, 1], ZSTANDARD, &[level]));
    let skippable = bytes_of(&[0x184D_2A50u32, 4, 0]);
    let image = decode([zstd(&[255]), skippable, zstd(&[0])].concat()).unwrap();
    assert_eq!(texels(&image), [[1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 0.0, 1.0]]);

    assert!(decode(zstd(&[1])).unwrap_err().message().contains("takes 2 bytes, not 1"));
    assert_eq!(decode(zstd(&vec![0; 1 << 20])).unwrap_err().kind(), ErrorKind::Limit);
    let mut changed = zstd(&[1, 2]);
    *changed.last_mut().unwrap() ^= 1;
    assert!(decode(changed).unwrap_err().message().contains("checksum"));
    let huge = ktx(BC7, [32_768, 32_768, 0, 0, 1], ZSTANDARD, &[zstd(&[0])]);
    assert_eq!(Image::decode(&huge).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn other_compression_is_refused_by_name() {
    for (format, scheme, name) in [(147, 0, "ETC2"), (157, 0, "ASTC_4x4"), (0, 1, "BasisLZ"), (R8, 3, "ZLIB")] {
        let error = Image::decode(&ktx(format, [4, 4, 0, 0, 1], scheme, &[vec![0; 16]])).unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.message().contains(name), "{name}: {error}");
    }
}

#[test]
fn damaged_blocks_and_frames_are_survived() {
    let blocks: Vec<u8> = (0..64u8).map(|at| at.wrapping_mul(at) % 7).collect();
    for format in [BC6H, BC6H + TWIN, BC7] {
        assert_damage_is_survived(&ktx(format, [5, 5, 0, 0, 1], 0, std::slice::from_ref(&blocks)));
    }
    assert_damage_is_survived(&ktx(BC3, [5, 5, 0, 0, 1], ZSTANDARD, &[zstd(&blocks)]));
}
