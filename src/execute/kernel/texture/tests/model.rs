//! The formulas of the specification, for one lane and in doubles.

use crate::resource::{AddressMode, Border, Channel, Filter, Image, Numeric, Sampler, Shape};

pub type Color = [f64; 4];

pub fn channel_value(channel: Channel, words: &[u32]) -> f64 {
    let raw = words[channel.word] >> channel.shift & channel.mask();
    let (value, count) = (f64::from(raw), f64::from(channel.mask()) + 1.0);
    let signed = if value >= count / 2.0 { value - count } else { value };
    match (channel.numeric, channel.bits) {
        (Numeric::Uint, _) => value,
        (Numeric::Sint, _) => signed,
        (Numeric::Unorm, _) => value / (count - 1.0),
        (Numeric::Snorm, _) => (signed / (count / 2.0 - 1.0)).max(-1.0),
        (Numeric::Srgb, _) if value / 255.0 <= 0.04045 => value / 255.0 / 12.92,
        (Numeric::Srgb, _) => ((value / 255.0 + 0.055) / 1.055).powf(2.4),
        (Numeric::SharedExponent, _) => value * 2f64.powi((words[0] >> 27) as i32 - 24),
        (Numeric::Float, 32) => f32::from_bits(raw).into(),
        (Numeric::Float, 16) => half::f16::from_bits(raw as u16).into(),
        (Numeric::Float, bits) => match (raw >> (bits - 5), (value / (count / 32.0)).fract()) {
            (0, fraction) => fraction * 2f64.powi(-14),
            (31, 0.0) => f64::INFINITY,
            (31, _) => f64::NAN,
            (exponent, fraction) => (1.0 + fraction) * 2f64.powi(exponent as i32 - 15),
        },
    }
}

pub fn texel(image: &Image, level: u32, plane: i64, [x, y, z]: [i64; 3]) -> Color {
    let ([width, height, depth], format) = (image.layout().size(level).map(i64::from), image.format());
    let index = (((plane * depth + z) * height + y) * width + x) as usize;
    let words = &image.words()[image.layout().level_start(level) + index * format.texel_words()..];
    with_defaults(image, |_, channel| channel_value(channel, words))
}

fn with_defaults(image: &Image, value: impl Fn(usize, Channel) -> f64) -> Color {
    std::array::from_fn(|at| image.format().channels()[at].map_or(f64::from(at == 3), |channel| value(at, channel)))
}

/// `None` is the border.
fn wrap(at: i64, size: i64, mode: AddressMode) -> Option<i64> {
    let mirror = |n: i64| if n >= 0 { n } else { -(1 + n) };
    match mode {
        AddressMode::Repeat => Some(at.rem_euclid(size)),
        AddressMode::MirroredRepeat => Some(size - 1 - mirror(at.rem_euclid(2 * size) - size)),
        AddressMode::ClampToEdge => Some(at.clamp(0, size - 1)),
        AddressMode::ClampToBorder => (0..size).contains(&at).then_some(at),
        AddressMode::MirrorClampToEdge => Some(mirror(at).min(size - 1)),
    }
}

/// The face, and the place on it from 0 to 1.
pub fn project([x, y, z]: [f64; 3]) -> (i64, [f64; 2]) {
    let faces = [[-z, -y, x], [z, -y, -x], [x, z, y], [x, -z, -y], [x, -y, z], [-x, -y, -z]];
    let (face, [s, t, major]) = (0..).zip(faces).max_by(|a, b| a.1[2].total_cmp(&b.1[2])).unwrap();
    (face, [0.5 * s / major + 0.5, 0.5 * t / major + 0.5])
}

/// A texel beyond an edge is the one that the direction through its centre meets.
fn cube_texel(image: &Image, level: u32, layer: i64, face: i64, [x, y]: [i64; 2]) -> Color {
    let side = i64::from(image.layout().size(level)[0]);
    let (near_x, near_y) = (x.clamp(0, side - 1), y.clamp(0, side - 1));
    if x != near_x && y != near_y {
        let three = [[near_x, y], [x, near_y], [near_x, near_y]].map(|at| cube_texel(image, level, layer, face, at));
        return std::array::from_fn(|at| three.iter().map(|color| color[at]).sum::<f64>() / 3.0);
    }
    let [s, t] = [x, y].map(|at| ((2 * at + 1) as f64 / side as f64 - 1.0).clamp(-1.001, 1.001));
    let directions = [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]];
    let (face, place) = project(directions[face as usize]);
    let [x, y] = place.map(|at| (at * side as f64) as i64);
    texel(image, level, 6 * layer + face, [x, y, 0])
}

pub struct Request<'a> {
    pub image: &'a Image,
    pub sampler: Sampler,
    /// The layer is the fourth.
    pub coords: [f64; 4],
    pub offset: [i64; 3],
}

impl Request<'_> {
    /// The texels that a filter reads, x running fastest, with their weights.
    pub fn footprint(&self, level: u32, filter: Filter) -> Vec<(Color, f64)> {
        let (image, [u, v, w, layer]) = (self.image, self.coords);
        let layer = (layer.round_ties_even() as i64).clamp(0, i64::from(image.layers()) - 1);
        let (face, place) = project([u, v, w]);
        let coords = match image.shape() {
            Shape::D1(_) => vec![u],
            Shape::D2(_) => vec![u, v],
            Shape::D3(_) => vec![u, v, w],
            Shape::Cube(_) => place.to_vec(),
        };
        let (size, linear) = (image.layout().size(level).map(i64::from), filter == Filter::Linear);
        let tap = |corner: i64| {
            let (mut at, mut weight) = ([0; 3], 1.0);
            for (axis, coord) in coords.iter().enumerate() {
                let position = coord * size[axis] as f64 - if linear { 0.5 } else { 0.0 };
                let whole = position.floor() as i64 + (corner >> axis & 1);
                weight *= if linear { 1.0 - (position - whole as f64).abs() } else { 1.0 };
                at[axis] = whole + self.offset[axis];
            }
            if let Shape::Cube(_) = image.shape() {
                let at = [at[0], at[1]].map(|at| if linear { at } else { at.min(size[0] - 1) });
                return (cube_texel(image, level, layer, face, at), weight);
            }
            match [0, 1, 2].map(|axis| wrap(at[axis], size[axis], self.sampler.address[axis])) {
                [Some(x), Some(y), Some(z)] => (texel(image, level, layer, [x, y, z]), weight),
                _ => (self.border(), weight),
            }
        };
        (0..if linear { 1 << coords.len() } else { 1 }).map(tap).collect()
    }

    fn border(&self) -> Color {
        with_defaults(self.image, |at, _| match self.sampler.border {
            Border::TransparentBlack => 0.0,
            Border::OpaqueBlack => f64::from(at == 3),
            Border::OpaqueWhite => 1.0,
        })
    }

    pub fn sample(&self, lod: f64) -> Color {
        let sampler = &self.sampler;
        let lod = (lod + f64::from(sampler.lod_bias)).clamp(sampler.min_lod.into(), sampler.max_lod.into());
        let filter = if lod <= 0.0 { sampler.filter } else { sampler.min_filter.unwrap_or(sampler.filter) };
        let level = lod.clamp(0.0, f64::from(self.image.levels() - 1));
        let level = if sampler.mipmap == Filter::Nearest { (level + 0.5).ceil() - 1.0 } else { level };
        let mut sum = [0.0; 4];
        for (level, share) in [(level.floor(), 1.0 - level.fract()), (level.ceil(), level.fract())] {
            for (color, weight) in self.footprint(level as u32, filter) {
                sum = std::array::from_fn(|at| sum[at] + color[at] * weight * share);
            }
        }
        sum
    }
}
