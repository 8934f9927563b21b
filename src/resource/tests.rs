//! Images, pictures and samplers from bytes that the tests make.

use std::io::Write;

use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::MapDeserializer;

use super::*;
use crate::error::ErrorKind;

const PLANE: ImageType =
    ImageType { dim: Dim::D2, arrayed: false, multisampled: false, storage: false, texel: Texel::Float, format: None };

/// `sizes` are width, height, depth, layers and faces.
fn ktx2_file(vulkan: u32, sizes: [u32; 5], levels: &[&[u8]]) -> Vec<u8> {
    let mut file = ktx2::MAGIC.to_vec();
    file.extend([vulkan, 1].into_iter().chain(sizes).chain([levels.len() as u32]).flat_map(u32::to_le_bytes));
    file.resize(80, 0);
    let mut offset = 80 + 24 * levels.len() as u64;
    for length in levels.iter().map(|level| level.len() as u64) {
        file.extend([offset, length, length].into_iter().flat_map(u64::to_le_bytes));
        offset += length;
    }
    [file, levels.concat()].concat()
}

fn png_bytes(size: [u32; 2], color: png::ColorType, depth: png::BitDepth, data: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size[0], size[1]);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if color == png::ColorType::Indexed {
        encoder.set_palette(&[1, 2, 3, 4, 5, 6][..]);
        encoder.set_trns(&[7][..]);
    }
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(data).or_else(|_| writer.write_chunk(png::chunk::IDAT, data)).unwrap();
    drop(writer);
    file
}

fn first_level(image: &Image) -> Vec<u8> {
    let mut words = image.words().to_vec();
    let level = image.layout().pack_first_level(&mut words);
    bytemuck::cast_slice(&words)[level].to_vec()
}

fn last_texel(image: Image) -> u32 {
    *image.with_mipmaps().unwrap().words().last().unwrap()
}

fn noise(length: usize) -> Vec<u8> {
    (1..=length as u32).map(|at| (at.wrapping_mul(at).wrapping_mul(0x9E37_79B9) >> 24) as u8).collect()
}

#[test]
fn every_format_keeps_its_name_and_bytes() {
    for &format in Format::ALL {
        assert_eq!(Format::from_name(format.name()), Some(format));
        assert!(format.channels().iter().flatten().all(|channel| channel.shift + channel.bits <= 32));
        let bytes = noise(6 * format.texel_bytes());
        assert_eq!(first_level(&Image::new(format, [3, 2], &bytes).unwrap()), bytes, "{format:?}");
    }
}

#[test]
fn ktx2_gives_shape_layers_and_levels() {
    let image = Image::decode(&ktx2_file(9, [2, 2, 0, 2, 6], &[&noise(48), &[1; 12]])).unwrap();
    assert_eq!((image.format(), image.shape()), (Format::R8Unorm, Shape::Cube(2)));
    assert_eq!((image.layers(), image.levels(), first_level(&image)), (2, 2, noise(48)));
    let long = Image::decode(&ktx2_file(9, [40_000, 0, 0, 0, 1], &[&[0; 40_000]])).unwrap();
    assert_eq!(long.shape(), Shape::D1(40_000));
}

#[test]
fn bad_ktx2_files_say_what_is_wrong() {
    let refusal = |vulkan, sizes| Image::decode(&ktx2_file(vulkan, sizes, &[&[0; 16]])).unwrap_err();
    assert!(refusal(147, [4, 4, 0, 0, 1]).message().contains("compressed format ETC2"));
    assert!(refusal(37, [4, 4, 0, 0, 1]).message().contains("takes 64 bytes, not 16"));
    assert!(refusal(37, [4, 2, 0, 0, 6]).message().contains("damaged"));
    for sizes in [[32_768, 32_768, 32_768, 0, 1], [u32::MAX, 0, 0, 0, 1], [1, 40_000, 0, 0, 1], [1, 1, 0, !0, 6]] {
        assert_eq!(refusal(109, sizes).kind(), ErrorKind::Limit);
    }
    let mut file = ktx2_file(37, [1, 1, 0, 0, 1], &[&[0; 4]]);
    file[44] = 3;
    assert!(Image::decode(&file).unwrap_err().message().contains("supercompressed"));
}

#[cfg(not(any(feature = "compressed", feature = "exr", feature = "npy")))]
#[test]
fn a_format_without_its_feature_names_it() {
    let mut zstandard = ktx2_file(37, [1, 1, 0, 0, 1], &[&[0; 4]]);
    zstandard[44] = 2;
    let files: [(&[u8], &str); 5] = [
        (&zstandard, "`compressed`"),
        (&ktx2_file(131, [4, 4, 0, 0, 1], &[&[0; 8]]), "`compressed`"),
        (&[0xFF, 0xD8, 0xFF], "`compressed`"),
        (&[0x76, 0x2F, 0x31, 0x01], "`exr`"),
        (npy::MAGIC, "`npy`"),
    ];
    for (file, feature) in files {
        let error = Image::decode(file).unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.message().contains(feature), "{error:?}");
    }
}

#[test]
fn damaged_files_never_panic() {
    let png = png_bytes([2, 2], png::ColorType::Rgb, png::BitDepth::Eight, &noise(12));
    for file in [ktx2_file(37, [2, 2, 0, 0, 1], &[&[0; 16], &[0; 4]]), png] {
        for at in 0..file.len() {
            assert!(Image::decode(&file[..at]).is_err() || file.starts_with(png_file::MAGIC));
            for byte in [0, 6, 0x80, 0xFF] {
                let mut damaged = file.clone();
                damaged[at] = byte;
                drop(Image::decode(&damaged));
            }
        }
    }
}

#[test]
fn png_of_any_colour_type_becomes_rgba() {
    use png::{BitDepth::*, ColorType::*};
    let read = |color, depth, data: &[u8]| first_level(&Image::decode(&png_bytes([1, 1], color, depth, data)).unwrap());
    assert_eq!(read(Grayscale, Two, &[0x40]), [85, 85, 85, 255]);
    assert_eq!(read(GrayscaleAlpha, Eight, &[9, 3]), [9, 9, 9, 3]);
    assert_eq!(read(Indexed, One, &[0]), [1, 2, 3, 7]);
    assert_eq!(read(Rgb, Sixteen, &[1, 2, 3, 4, 5, 6]), [2, 1, 4, 3, 6, 5, 255, 255]);
    let deep = png_bytes([1, 1], Rgba, Sixteen, &[0, 128, 0, 129, 127, 255, 255, 255]);
    assert_eq!(Picture::decode_png(&deep).unwrap().pixel(0, 0), Some([0, 1, 127, 255]));
}

#[test]
fn a_png_that_claims_a_huge_size_is_refused_from_its_header() {
    let claim = |side| Image::decode(&png_bytes([side; 2], png::ColorType::Rgba, png::BitDepth::Eight, &[0; 8]));
    assert_eq!(claim(30_000).unwrap_err().kind(), ErrorKind::Limit);
    assert!(claim(16_000).unwrap_err().message().contains("cannot hold"));
}

#[test]
fn mip_levels_are_means() {
    assert_eq!(last_texel(Image::new(Format::R8Unorm, [3, 1], &[0, 30, 90]).unwrap()), 40);
    assert_eq!(last_texel(Image::new(Format::R8Sint, [1, 2], &[-10i8 as u8, 2]).unwrap()), 0xFC);
    assert_eq!(last_texel(Image::new(Format::R8Srgb, [2, 1], &[0, 255]).unwrap()), 188);
    assert_eq!(last_texel(Image::new(Format::R16Float, [2, 1], &[0, 0x3C, 0, 0x42]).unwrap()), 0x4000);
    let volume = Image::from_levels(Format::R8Uint, Shape::D3([1, 2, 2]), 1, &[&[1, 2, 3, 10]]).unwrap();
    assert_eq!(last_texel(volume), 4);

    let levels = |format| Image::new(format, [12, 8], &noise(384)).unwrap().with_mipmaps().unwrap();
    assert_eq!(levels(Format::Rgba8Unorm).words(), levels(Format::Bgra8Unorm).words());
}

#[test]
fn a_flat_image_stays_flat_in_every_format() {
    for &format in Format::ALL.iter().filter(|format| !format.is_64_bit()) {
        let image = Image::new(format, [5, 3], &vec![0x35; 15 * format.texel_bytes()]).unwrap();
        let (image, stride) = (image.with_mipmaps().unwrap(), format.texel_words());
        let [first, last] = [0, 2].map(|level| &image.words()[image.layout().level_start(level)..][..stride]);
        for channel in format.channels().into_iter().flatten() {
            let difference = (first[channel.word] ^ last[channel.word]) >> channel.shift & channel.mask();
            assert_eq!(difference, 0, "{format:?}");
        }
    }
}

#[test]
fn a_mismatch_says_what_was_expected() {
    let image = Image::new(Format::Rgba8Unorm, [2, 1], &[0; 8]).unwrap();
    assert_eq!(
        image.check(&ImageType { dim: Dim::Cube, ..PLANE }).unwrap_err().message(),
        "the shader expects a cube map, but this is a 2D image of 2x1 texels in rgba8_unorm"
    );
    let declared = ImageType { format: Some(Format::R32Float), ..PLANE };
    for ty in [PLANE, ImageType { dim: Dim::D1, ..PLANE }, ImageType { arrayed: true, ..PLANE }, declared] {
        image.check(&ty).unwrap();
    }
    let multisampled = ImageType { multisampled: true, ..PLANE };
    for ty in [multisampled, ImageType { texel: Texel::Uint, ..PLANE }, ImageType { storage: true, ..declared }] {
        image.check(&ty).unwrap_err();
    }
    let layers = Image::from_levels(Format::R8Unorm, Shape::D2([1, 1]), 4, &[&[0; 4]]).unwrap();
    layers.check(&PLANE).unwrap_err();
    layers.clone().with_samples(3).unwrap_err();
    layers.with_samples(4).unwrap().check(&multisampled).unwrap();
}

#[test]
fn a_blank_image_fits_its_type() {
    for dim in [Dim::D1, Dim::D2, Dim::D3, Dim::Cube, Dim::Buffer, Dim::Subpass] {
        let ty = ImageType { dim, texel: Texel::Int, multisampled: dim == Dim::D2, ..PLANE };
        Image::blank(&ty).check(&ty).unwrap();
    }
}

#[test]
fn samplers_take_the_keys_of_a_job() {
    fn parse(key: &str, value: impl IntoDeserializer<'static>) -> Result<Sampler, String> {
        Sampler::deserialize(MapDeserializer::new([(key, value)].into_iter())).map_err(|error| error.to_string())
    }
    assert_eq!(parse("max_lod", 2), Ok(Sampler { max_lod: 2.0, ..Sampler::default() }));
    assert_eq!(parse("address", "clamp_to_edge").unwrap().address, [AddressMode::ClampToEdge; 3]);
    let three = parse("address", vec!["repeat", "mirror_clamp_to_edge", "repeat"]).unwrap();
    assert_eq!(three.address[1], AddressMode::MirrorClampToEdge);
    assert!(parse("address", "clamp").unwrap_err().contains("`clamp_to_edge`"));
    assert!(parse("address", vec!["repeat"]).unwrap_err().contains("three"));
    assert!(parse("anisotropy", 2).unwrap_err().contains("unknown field"));
}

#[test]
fn a_picture_survives_png_and_reports_every_failure_to_write() {
    let picture = Picture::new(5, 3, noise(60));
    let mut file = Vec::new();
    picture.write_png(&mut file).unwrap();
    assert_eq!(Picture::decode_png(&file).unwrap(), picture);
    assert_eq!(picture.pixel(5, 0), None);
    for room in 0..file.len() {
        assert_eq!(picture.write_png(&mut file[..room]).unwrap_err().kind(), ErrorKind::Io);
    }
    Picture::new(200, 200, noise(160_000)).write_png(&mut [0; 100][..]).unwrap_err();
}

#[cfg(feature = "exr")]
#[test]
fn exr_keeps_floats() {
    let folder = tempfile::tempdir().unwrap();
    let (path, rgba) = (folder.path().join("out.exr"), [0.1, -2.0, 1e9, 1.0, 5.0, 6.0, 7.0, 8.0]);
    write_exr(&path, 1, 2, &rgba).unwrap();
    let push = |all: &mut Vec<f32>, _, pixel: (f32, f32, f32, f32)| all.extend(<[f32; 4]>::from(pixel));
    let read = exr::prelude::read_first_rgba_layer_from_file(&path, |_, _| Vec::new(), push).unwrap();
    assert_eq!(read.layer_data.channel_data.pixels, rgba);
}

#[test]
fn a_failed_write_leaves_the_old_file_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    write_atomically(&path, |out| out.write_all(b"old")).unwrap();
    write_atomically(&path, |out| out.write_all(b"new").and(Err(std::io::ErrorKind::Other.into()))).unwrap_err();
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_permissions_are_ordinary() {
    let folder = tempfile::tempdir().unwrap();
    let [link, target, plain] = ["link", "target", "plain"].map(|name| folder.path().join(name));
    std::os::unix::fs::symlink("target", &link).unwrap();
    write_atomically(&link, |out| out.write_all(b"text")).unwrap();
    std::fs::write(&plain, b"text").unwrap();
    assert!(link.is_symlink());
    assert_eq!(target.metadata().unwrap().permissions(), plain.metadata().unwrap().permissions());
}
