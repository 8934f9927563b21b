//! Compares an output or a storage image with an image file, in the codes of that file's format.

use std::fmt;

use super::tally::{Pixels, Tally, vector};
use super::tolerance::Tolerance;
use crate::error::{Error, Result, bail, ensure};
use crate::execute::stages::Region;
use crate::job::extent::Extent;
use crate::job::output::Output;
use crate::job::output::table::Components;
use crate::resource::{Channel, Format, Image, ImageLayout, Level, Numeric, Picture, texel};

const ALPHA: usize = 3;

pub(crate) struct ExpectedPicture {
    /// As the job names it.
    pub file: String,
    pub image: Image,
    /// Of the image's format.
    pub channels: [Option<Channel>; 4],
    /// By how many codes a channel may be off, on top of the tolerance.
    pub steps: u32,
    pub outliers: Outliers,
    pub compares_alpha: bool,
    /// What a discarded pixel shows.
    pub clear: [f64; 4],
}

/// The pixels that may be any way off.
#[derive(Clone, Copy)]
pub(crate) enum Outliers {
    Count(u64),
    Percent(f64),
}

/// In 8 bits, for a report to show.
pub(crate) struct UnmetPicture {
    pub expected: Picture,
    pub actual: Picture,
}

/// The part of a result that a picture is compared with.
enum Actual<'a> {
    Output(Components<'a>),
    /// What a draw left in 8-bit RGBA.
    Pixels(&'a Picture),
    Image(Level<'a>, [Option<Channel>; 4]),
}

impl ExpectedPicture {
    pub(super) fn compare(&self, output: &Output, name: &str, tolerance: Tolerance, tally: &mut Tally) -> Result<()> {
        let (actual, [width, height], region) = Actual::named(output, name, self.image.format())?;
        let [file_width, file_height] = stacked_size(self.image.layout());
        ensure!(
            [file_width, file_height] == [width, height],
            "the picture is {file_width}x{file_height}, but the result is {width}x{height}"
        );
        let channels = self.compared_channels(&actual, tolerance)?;
        let Region { origin, size } = region;
        let mut pixels = tally.pixels.take().unwrap_or(Pixels { origin, width: size[0], rgba: Vec::new() });
        let name = if name.is_empty() { "the picture" } else { name };
        for (index, [x, y]) in (0..).zip(positions(region)) {
            let texel = self.texel(x, y);
            let got = actual.codes(index, &channels, self.clear);
            let expected = channels.iter().map(|compared| compared.channel.code_in(texel));
            let codes = channels.iter().zip(expected.clone()).zip(got);
            let off = codes.filter(|((compared, expected), got)| !compared.tolerance.admits(*expected, *got));
            match off.map(|((compared, _), _)| compared.index).next() {
                None => tally.agree(),
                Some(first) => {
                    tally.differing_in_alpha += u64::from(first == ALPHA);
                    let place = fmt::from_fn(|f| write!(f, "{name} at pixel ({x}, {y})"));
                    tally.differ(place, shown(&channels, expected), shown(&channels, got.into_iter()));
                }
            }
            // Channels that are not compared look as they do in the file.
            let mut rgba = self.rgba(texel);
            for (compared, code) in channels.iter().zip(got) {
                rgba[compared.index] = byte(compared.channel, code);
            }
            pixels.rgba.extend(rgba);
        }
        tally.pixels = Some(pixels);
        Ok(())
    }

    /// Those that both have. What a GPU leaves in the others is undefined.
    fn compared_channels(&self, actual: &Actual, tolerance: Tolerance) -> Result<Vec<Compared>> {
        let format = self.image.format();
        require_narrow(format)?;
        let mut compared = Vec::new();
        for (index, channel) in self.channels.into_iter().enumerate() {
            let is_wanted = actual.has_channel(index) && (index != ALPHA || self.compares_alpha);
            let Some(channel) = channel.filter(|_| is_wanted) else { continue };
            let has_steps = format.is_integer() || channel.steps().is_some();
            ensure!(has_steps || self.steps == 0, "a picture of floats has no `steps`; give it a `tolerance`");
            let absolute = tolerance.absolute * channel.steps().unwrap_or(1.0) + f64::from(self.steps);
            compared.push(Compared { index, channel, tolerance: Tolerance { absolute, ..tolerance } });
        }
        ensure!(!compared.is_empty(), "the picture and the result have no channel in common");
        if compared.iter().all(|it| it.channel.steps().is_some_and(|steps| it.tolerance.absolute >= steps)) {
            let error = Error::invalid("this can never fail: the tolerance spans every colour");
            return Err(error.with_help("`absolute` counts colours from 0 to 1, and `steps` in the file's codes"));
        }
        Ok(compared)
    }

    fn texel(&self, x: u32, y: u32) -> &[u32] {
        let layout = self.image.layout();
        let (index, words) = (y as usize * layout.size(0)[0] as usize + x as usize, layout.format().texel_words());
        &self.image.words()[layout.level_start(0) + index * words..][..words]
    }

    fn rgba(&self, texel: &[u32]) -> [u8; 4] {
        let mut rgba = [0, 0, 0, 255];
        for (own, channel) in rgba.iter_mut().zip(self.channels) {
            *own = channel.map_or(*own, |channel| byte(channel, channel.code_in(texel)));
        }
        rgba
    }

    /// A share is of the whole picture, so that a region passes if the whole does.
    pub(super) fn allowed_outliers(&self) -> u64 {
        let [width, height] = stacked_size(self.image.layout()).map(f64::from);
        match self.outliers {
            Outliers::Count(count) => count,
            Outliers::Percent(percent) => (width * height * percent / 100.0) as u64,
        }
    }

    pub(super) fn verdict(&self, name: &str, tally: &Tally) -> String {
        let Tally { differing, compared, differing_in_alpha, .. } = tally;
        let (file, allowed) = (&self.file, self.allowed_outliers());
        let of = if name.is_empty() { String::new() } else { format!(" of {name}") };
        let mut line = format!("{differing} of {compared} pixels{of} differ from {file}, and {allowed} may");
        if differing - differing_in_alpha <= allowed {
            line += r#"; it would pass with "alpha": false"#;
        }
        line
    }

    pub(super) fn side_by_side(&self, Pixels { origin, width, rgba }: Pixels) -> UnmetPicture {
        let height = (rgba.len() / 4 / width as usize) as u32;
        let texels = positions(Region { origin, size: [width, height] }).map(|[x, y]| self.texel(x, y));
        let expected = Picture::new(width, height, texels.flat_map(|texel| self.rgba(texel)).collect());
        UnmetPicture { expected, actual: Picture::new(width, height, rgba) }
    }
}

/// One channel of the file.
struct Compared {
    index: usize,
    channel: Channel,
    /// In codes.
    tolerance: Tolerance,
}

impl<'a> Actual<'a> {
    /// With the size of the whole, and the part of it that the result holds.
    fn named(output: &'a Output, name: &str, of_file: Format) -> Result<(Self, [u32; 2], Region)> {
        let table = output.table();
        let name = if name.is_empty() { output.lowest_location().unwrap_or(name) } else { name };
        if let Some(components) = table.components(name) {
            let Extent::Pixels { picture, region } = output.extent() else {
                bail!("only a fragment shader's outputs make a picture")
            };
            let has_bytes = of_file.channels().into_iter().flatten().all(|it| it.steps() == Some(255.0));
            let is_lowest = output.lowest_location().is_ok_and(|lowest| table.is_same_column(lowest, name));
            let pixels =
                output.pixels.as_ref().filter(|_| is_lowest && has_bytes && of_file.numeric() == Numeric::Unorm);
            return Ok((pixels.map_or(Actual::Output(components), Actual::Pixels), picture, region));
        }
        let contents = output.resource(name).ok().map(|(_, contents)| contents);
        let Some((layout, bytes)) = contents.and_then(|it| Some((it.layout.as_ref()?, it.bytes()))) else {
            let message = match name {
                "" => "the shader draws no picture, so this needs the `name` of a storage image".to_owned(),
                _ => format!("`{name}` is neither an output nor an image that the shader can write"),
            };
            let images = output.resources().filter(|key| output.is_image(key));
            return Err(Error::invalid(message).suggesting(name, table.names().cloned().chain(images)));
        };
        require_narrow(layout.format())?;
        let size = stacked_size(layout);
        Ok((Actual::Image(Level { layout, bytes }, layout.format().channels()), size, Region { origin: [0; 2], size }))
    }

    fn has_channel(&self, index: usize) -> bool {
        match self {
            Actual::Output(components) => components.has(index),
            Actual::Pixels(_) => true,
            Actual::Image(_, channels) => channels[index].is_some(),
        }
    }

    /// What the file's format would store for one pixel, for each of the channels in turn.
    fn codes(&self, pixel: u32, channels: &[Compared], clear: [f64; 4]) -> [f64; 4] {
        let mut codes = [0.0; 4];
        match self {
            Actual::Output(components) => {
                let mut colour = clear;
                for (value, (_, number)) in colour.iter_mut().zip(components.at(pixel).into_iter().flatten()) {
                    *value = number.as_f64();
                }
                for (code, compared) in codes.iter_mut().zip(channels) {
                    *code = compared.channel.code_of(colour[compared.index]);
                }
            }
            Actual::Pixels(picture) => {
                for (code, compared) in codes.iter_mut().zip(channels) {
                    *code = picture.rgba()[4 * pixel as usize + compared.index].into();
                }
            }
            Actual::Image(level, own_channels) => {
                let size = level.layout.format().texel_bytes();
                let mut texel = [0u32; 4];
                bytemuck::cast_slice_mut(&mut texel)[..size]
                    .copy_from_slice(&level.bytes[pixel as usize * size..][..size]);
                for (code, compared) in codes.iter_mut().zip(channels) {
                    *code = own_channels[compared.index].map_or(0.0, |own| recode(own, &texel, compared.channel));
                }
            }
        }
        codes
    }
}

/// As when a storage image is saved as a PNG, integers and sRGB keep their codes in a file of plain colours.
fn recode(own: Channel, texel: &[u32], file: Channel) -> f64 {
    match (own.numeric, file.numeric) {
        (Numeric::Uint | Numeric::Sint, Numeric::Unorm) => own.code_in(texel).clamp(0.0, file.mask().into()),
        (Numeric::Srgb, Numeric::Unorm) => file.code_of(own.code_in(texel) / 255.0),
        _ => file.code_of(texel::read(own, texel)),
    }
}

fn require_narrow(format: Format) -> Result<()> {
    if format.is_64_bit() {
        return Err(Error::unsupported("an image of 64-bit integers cannot be compared as a picture"));
    }
    Ok(())
}

/// Of level 0, with its slices, faces and layers one below another.
fn stacked_size(layout: &ImageLayout) -> [u32; 2] {
    let [width, height, depth] = layout.size(0);
    [width, height * depth * layout.planes()]
}

fn positions(Region { origin: [left, top], size: [width, height] }: Region) -> impl Iterator<Item = [u32; 2]> {
    (top..top + height).flat_map(move |y| (left..left + width).map(move |x| [x, y]))
}

/// A code as it looks in an 8-bit picture.
fn byte(channel: Channel, code: f64) -> u8 {
    match channel.numeric {
        Numeric::Uint | Numeric::Sint => code as u8,
        _ => (code / channel.steps().unwrap_or(1.0) * 255.0).round() as u8,
    }
}

/// Floats have the digits of their own precision.
fn shown(channels: &[Compared], codes: impl Iterator<Item = f64> + Clone) -> impl fmt::Display {
    vector(channels.iter().zip(codes).map(|(compared, code)| match compared.channel.numeric {
        Numeric::Float | Numeric::SharedExponent => format!("{:?}", code as f32),
        _ => code.to_string(),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::builder::Job;
    use crate::job::run::shader::Shader;

    /// Whether a pixel of (0.1, -0.5, 3, 0.5) passes as this texel.
    fn passes(format: Format, texel: &[u8], steps: u32, absolute: f64) -> Result<bool> {
        let shader = Shader::new(include_str!("../../../golden/tint.skrp").parse()?);
        let output = shader.run(&mut Job::new().set("color", [0.1, -0.5, 3.0, 0.5]))?;
        let picture = ExpectedPicture {
            file: String::new(),
            image: Image::new(format, [1, 1], texel)?,
            channels: format.channels(),
            steps,
            outliers: Outliers::Count(0),
            compares_alpha: true,
            clear: [0.0; 4],
        };
        let mut tally = Tally::default();
        picture.compare(&output, "", Tolerance { absolute, relative: 0.0 }, &mut tally)?;
        Ok(tally.differing == 0)
    }

    #[test]
    fn a_result_is_rounded_to_the_format_of_the_file() {
        let texels: [(Format, &[u8]); 5] = [
            (Format::Rgba32Float, bytemuck::cast_slice(&[0.1f32, -0.5, 3.0, 0.5])),
            (Format::Rgba16Float, bytemuck::cast_slice(&[0x2e66u16, 0xb800, 0x4200, 0x3800])),
            (Format::Rgba8Srgb, &[89, 0, 255, 128]),
            (Format::Bgra8Unorm, &[255, 0, 26, 128]),
            (Format::Rg8Snorm, &[13, 192]),
        ];
        for (format, texel) in texels {
            assert!(passes(format, texel, 0, 0.0).unwrap(), "{format:?}");
            let off = [&[texel[0] ^ 1], &texel[1..]].concat();
            assert!(!passes(format, &off, 0, 0.0).unwrap(), "{format:?}");
            assert!(passes(format, &off, 0, 0.01).unwrap(), "{format:?}");
        }
    }

    #[test]
    fn floats_have_no_steps() {
        assert!(passes(Format::R32Float, &[0; 4], 1, 0.0).unwrap_err().message().contains("has no `steps`"));
    }
}
