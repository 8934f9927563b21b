//! Decoding and encoding, in every format.

use super::*;
use crate::resource::Numeric;

fn fetcher(image: &Image) -> Program<'_> {
    Program::new(image, |texture, inputs| texture.fetch(&texel_at(&inputs[..1])).to_vec())
}

/// Gives the words of the texel.
fn encoder(image: &Image) -> Program<'_> {
    Program::new(image, |texture, inputs| {
        let writes = texture.write(&texel_at(&inputs[4..5]), [0, 1, 2, 3].map(|at| inputs[at]));
        writes.iter().map(|write| write.bits).collect()
    })
}

fn same(a: f64, b: f64) -> bool {
    a == b || a.is_nan() && b.is_nan()
}

#[test]
fn every_format_decodes_to_the_nearest_float_and_encodes_back() {
    for &format in Format::ALL {
        let image = Random(1).image(format, Shape::D1(64), 1, 1);
        let (fetcher, encoder) = (fetcher(&image), encoder(&image));
        for first in (0..64).step_by(VECTOR_LANES) {
            let texels = fetcher.run(&(first..first + 8).map(|x| vec![x]).collect::<Vec<_>>());
            for ((x, texel), words) in (first..).zip(&texels).zip(encoder.run(&texels)) {
                for (at, expected) in model::texel(&image, 0, 0, [x.into(), 0, 0]).into_iter().enumerate() {
                    let (got, rounded) = match format.numeric() {
                        Numeric::Uint => (texel[at].into(), expected),
                        Numeric::Sint => ((texel[at] as i32).into(), expected),
                        _ => (f32::from_bits(texel[at]).into(), f64::from(expected as f32)),
                    };
                    assert!(same(got, rounded), "{format:?} reads {got} for {expected}");
                    let written = format.channels()[at].map_or(expected, |it| model::channel_value(it, &words));
                    assert!(same(written, expected), "{format:?} writes {written} for {expected}");
                }
            }
        }
    }
}

#[test]
fn channels_lie_where_the_name_of_the_format_says() {
    let read = |format: Format, word: u32| {
        let image = Image::from_levels(format, Shape::D1(1), 1, &[&word.to_le_bytes()[..format.texel_bytes()]]);
        fetcher(&image.unwrap()).run_floats(&[vec![]]).remove(0)
    };
    assert_eq!(read(Format::Bgra8Unorm, 0x3300_00FF), [0.0, 0.0, 1.0, 0.2]);
    assert_eq!(read(Format::R5G6B5Unorm, 0xF800), [1.0, 0.0, 0.0, 1.0]);
    assert_eq!(read(Format::A1R5G5B5Unorm, 0x001F), [0.0, 0.0, 1.0, 0.0]);
    assert_eq!(read(Format::A2B10G10R10Unorm, 0xC000_03FF), [1.0, 0.0, 0.0, 1.0]);
    assert_eq!(read(Format::B10G11R11Ufloat, 15 << 27 | 16 << 6), [2.0, 0.0, 1.0, 1.0]);
    assert_eq!(read(Format::D24UnormS8Uint, 0xFFFF_FF00), [1.0, 0.0, 0.0, 1.0]);
    assert_eq!(read(Format::X8D24Unorm, 0x00FF_FFFF), [1.0, 0.0, 0.0, 1.0]);
    assert_eq!(read(Format::Rgba8Srgb, 0x3300_00FF), [1.0, 0.0, 0.0, 0.2]);
}

#[test]
fn writes_round_and_clamp() {
    let write =
        |format, texel: [u32; 4]| encoder(&Random(0).image(format, Shape::D1(1), 1, 1)).run(&[texel.into()])[0][0];
    let floats = |texel: [f32; 4]| texel.map(f32::to_bits);
    assert_eq!(write(Format::Rgba8Unorm, floats([-1.0, 0.499, 7.0, f32::NAN])), 0x00FF_7F00);
    assert_eq!(write(Format::Rgba8Snorm, floats([-2.0, 0.25, 7.0, f32::NAN])), 0x007F_2081);
    assert_eq!(write(Format::Rgba8Srgb, floats([0.5, 0.001, f32::NAN, 0.2])), 0x3300_03BC);
    assert_eq!(write(Format::Rgba8Uint, [300, u32::MAX, 7, 0]), 0x0007_FFFF);
    assert_eq!(write(Format::Rgba8Sint, [300, -300i32 as u32, u32::MAX, 0]), 0x00FF_807F);
    assert_eq!(write(Format::Rg16Float, floats([-f32::NAN, 1e9, 0.0, 0.0])), 0x7C00_7E00);
    assert_eq!(write(Format::B10G11R11Ufloat, floats([1e9, -1.0, f32::INFINITY, 0.0])), 31 << 27 | 0x7BF);
    assert_eq!(write(Format::E5B9G9R9Ufloat, floats([0.9999, f32::NAN, -1.0, 0.0])), 16 << 27 | 256);
}
