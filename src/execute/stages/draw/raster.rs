//! Finds the samples that a triangle covers, with exact edge functions, and how values change across it.

use wide::{f32x4, i32x4};

use super::{Area, BAND_ROWS};
use crate::execute::abi::draw::SUBPIXELS;

/// Across so few pixels of a band, an edge function changes by less than [`FAR`].
pub(super) const BLOCK_COLUMNS: i32 = 32;
pub(super) const BLOCK_QUADS: usize = (BLOCK_COLUMNS * BAND_ROWS / 4) as usize;
const FAR: i64 = 1 << 30;

/// The column and the row of each pixel of a quad.
const COLUMNS: i32x4 = i32x4::from_array([0, 1, 0, 1]);
const ROWS: i32x4 = i32x4::from_array([0, 0, 1, 1]);

/// The places in [`Vertex::values`]. The kernel has a row for the plane of each.
pub(super) mod value {
    pub const DEPTH: usize = 0;
    pub const PERSPECTIVE: [usize; 3] = [1, 2, 3];
    pub const LINEAR: [usize; 2] = [4, 5];
    pub const COUNT: usize = 6;
}

#[derive(Clone, Copy)]
pub(super) struct Vertex {
    /// In subpixels.
    pub place: [i32; 2],
    pub values: [f32; value::COUNT],
}

impl Vertex {
    pub fn depth(&self) -> f32 {
        self.values[value::DEPTH]
    }

    pub fn moved(self, [across, down]: [i32; 2]) -> Self {
        Self { place: [self.place[0] + across, self.place[1] + down], ..self }
    }

    pub fn with_linear(mut self, linear: [f32; 2]) -> Self {
        [self.values[value::LINEAR[0]], self.values[value::LINEAR[1]]] = linear;
        self
    }
}

/// It is positive if they go round with the clock.
#[inline(always)]
pub(super) fn twice_area([a, b, c]: &[Vertex; 3]) -> i64 {
    let from_first = |other: &Vertex, axis: usize| i64::from(other.place[axis] - a.place[axis]);
    from_first(b, 0) * from_first(c, 1) - from_first(c, 0) * from_first(b, 1)
}

pub(super) struct Triangle {
    pub vertices: [Vertex; 3],
    /// Not zero.
    pub twice_area: i64,
    /// No pixel outside is covered.
    pub bounds: Area,
    pub is_front: bool,
    pub depth_bias: f32,
}

/// A pixel, with its y in the upper half of the word. They are in order row by row.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(super) struct Place(pub u32);

impl Place {
    #[inline(always)]
    pub fn of([x, y]: [i32; 2]) -> Self {
        Self((y << 16 | x) as u32)
    }

    #[inline(always)]
    pub fn along(self) -> [u32; 2] {
        [self.0 & 0xFFFF, self.0 >> 16]
    }
}

/// Two by two pixels.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Quad {
    /// Its top left pixel.
    pub place: Place,
    /// Four bits for each sample.
    pub coverage: u32,
}

impl Quad {
    /// The x and the y of its pixels, counted from one that is neither to the right of them nor below.
    #[inline(always)]
    pub fn pixels_from(self, origin: Place) -> [i32x4; 2] {
        let both = i32x4::splat((self.place.0 - origin.0) as i32) + (ROWS << 16 | COLUMNS);
        [both & i32x4::splat(0xFFFF), both >> 16]
    }

    /// All ones for each pixel in which the sample is covered.
    #[inline(always)]
    pub fn mask(self, sample: usize) -> i32x4 {
        const BITS: i32x4 = i32x4::from_array([1, 2, 4, 8]);
        (i32x4::splat((self.coverage >> (4 * sample)) as i32) & BITS).simd_eq(BITS)
    }
}

/// Four bits that are there for each sample.
#[inline(always)]
pub(super) fn in_all_samples(pixels: u32) -> u32 {
    pixels * 0x1111_1111
}

/// A bit for each pixel of the quad that is inside the area.
#[inline(always)]
pub(super) fn pixels_inside(Area { first, end }: Area, quad: Quad) -> u32 {
    let [x, y] = quad.pixels_from(Place(0));
    let outside = |at: i32x4, axis: usize| (at - i32x4::splat(first[axis])) | (i32x4::splat(end[axis] - 1) - at);
    (outside(x, 0) | outside(y, 1)).to_bitmask() ^ 0xF
}

/// `steps · place + constant` is negative for each place outside, in subpixels. The default has none outside.
#[derive(Clone, Copy, Default)]
pub(super) struct Edge {
    steps: [i32; 2],
    constant: i64,
}

impl Edge {
    /// The inside is to the right of the way. A sample on the edge is inside only if that is a top or a left one.
    #[inline(always)]
    fn between([x, y]: [i32; 2], to: [i32; 2]) -> Self {
        let steps @ [in_x, in_y] = [y - to[1], to[0] - x];
        let is_top_or_left = (in_x > 0) | (in_x == 0) & (in_y > 0);
        let through_start = -(i64::from(in_x) * i64::from(x) + i64::from(in_y) * i64::from(y));
        Self { steps, constant: through_start - i64::from(!is_top_or_left) }
    }

    /// For a quad, in units in which the steps are from pixel to pixel. All of its block gets the right signs.
    #[inline(always)]
    fn at(self, pixel: [i32; 2], sample: [i32; 2]) -> i32x4 {
        let term = |axis: usize| i64::from(self.steps[axis]) * i64::from(pixel[axis] * SUBPIXELS + sample[axis]);
        let value = ((term(0) + term(1) + self.constant) >> SUBPIXELS.ilog2()).clamp(-FAR, FAR) as i32;
        let [in_x, in_y] = self.steps;
        i32x4::from_array([value, value + in_x, value + in_y, value + in_x + in_y])
    }
}

/// Puts the quads of a block that have any coverage at the start of `quads`, and returns how many there are.
///
/// The block lies within one band and [`BLOCK_COLUMNS`]. A quad that it cuts through is covered as a whole.
#[inline(always)]
pub(super) fn cover(edges: &[Edge; 3], block: Area, samples: &[[i32; 2]], quads: &mut [Quad; BLOCK_QUADS]) -> usize {
    let corner = block.first.map(|at| at & !1);
    let [columns, rows] = [0, 1].map(|axis| (block.end[axis] - corner[axis] + 1) / 2);
    let steps = |axis: usize| edges.map(|edge| i32x4::splat(2 * edge.steps[axis]));
    let (across, down) = (steps(0), steps(1));
    let step =
        |values: [i32x4; 3], steps: [i32x4; 3]| [values[0] + steps[0], values[1] + steps[1], values[2] + steps[2]];
    let mut count = 0;
    for (number, &sample) in samples.iter().enumerate() {
        let is_last = number + 1 == samples.len();
        let (mut row_start, mut at) = ([0, 1, 2].map(|edge| edges[edge].at(corner, sample)), 0);
        for row in 0..rows {
            let mut values = row_start;
            let first = Place::of([corner[0], corner[1] + 2 * row]);
            for column in 0..columns as u32 {
                let covered = (values[0] | values[1] | values[2]).to_bitmask() ^ 0xF;
                let coverage = if number == 0 { covered } else { quads[at].coverage | covered << (4 * number) };
                let quad = Quad { place: Place(first.0 + 2 * column), coverage };
                // Each is written, and one that is empty is written over: a branch could not be predicted.
                quads[if is_last { count } else { at } % BLOCK_QUADS] = quad;
                count += usize::from(is_last & (quad.coverage != 0));
                (values, at) = (step(values, across), at + 1);
            }
            row_start = step(row_start, down);
        }
    }
    count
}

/// Keeps the coverage that `remaining` gives each quad, drops those that have none, and returns the rest.
#[inline(always)]
pub(super) fn thinned_out(quads: &mut [Quad], mut remaining: impl FnMut(Quad) -> u32) -> &mut [Quad] {
    let mut count = 0;
    for at in 0..quads.len() {
        let quad = Quad { coverage: remaining(quads[at]), ..quads[at] };
        quads[count] = quad;
        count += usize::from(quad.coverage != 0);
    }
    &mut quads[..count]
}

/// How each of a vertex's values changes across the picture.
#[derive(Clone, Copy)]
pub(super) struct Planes {
    /// It is near all the pixels that are asked for, which keeps them precise.
    pub origin: Place,
    /// For each value: what it is at the centre of that pixel, and its change for each pixel across and down.
    ///
    /// The depth also has its bias, which is added last so that rounding cannot lose it.
    pub values: [f32x4; value::COUNT],
}

impl Planes {
    pub fn level(values: [f32; value::COUNT]) -> Self {
        Self { origin: Place(0), values: values.map(|value| f32x4::from_array([value, 0.0, 0.0, 0.0])) }
    }

    #[inline(always)]
    pub fn depth_per_pixel(&self) -> [f32; 2] {
        let [_, in_x, in_y, _] = self.values[value::DEPTH].to_array();
        [in_x, in_y]
    }

    #[inline(always)]
    pub fn depths(&self, quad: Quad) -> f32x4 {
        let ([start, in_x, in_y, bias], [across, down]) =
            (self.values[value::DEPTH].to_array(), quad.pixels_from(self.origin));
        f32x4::splat(start) + across.round_float() * in_x + down.round_float() * in_y + bias
    }
}

impl Triangle {
    #[inline(always)]
    pub fn edges(&self) -> [Edge; 3] {
        let [a, b, c] = self.vertices.each_ref().map(|vertex| vertex.place);
        let (b, c) = if self.twice_area > 0 { (b, c) } else { (c, b) };
        [Edge::between(a, b), Edge::between(b, c), Edge::between(c, a)]
    }

    /// From the top left of the quad that has this pixel.
    #[inline(always)]
    pub fn planes(&self, pixel: [i32; 2]) -> Planes {
        let mut planes = planes(&self.vertices, self.twice_area, pixel.map(|along| along & !1));
        planes.values[value::DEPTH] += f32x4::from_array([0.0, 0.0, 0.0, self.depth_bias]);
        planes
    }

    /// The greater change of depth from one pixel to the next.
    pub fn depth_slope(vertices: &[Vertex; 3]) -> f32 {
        let twice_area = twice_area(vertices);
        let [in_x, in_y] = planes(vertices, twice_area, [0; 2]).depth_per_pixel().map(f32::abs);
        if twice_area == 0 { 0.0 } else { in_x.max(in_y) }
    }
}

#[inline(always)]
fn planes([a, b, c]: &[Vertex; 3], twice_area: i64, origin: [i32; 2]) -> Planes {
    let from_first = |place: [i32; 2]| [0, 1].map(|axis| f64::from(place[axis] - a.place[axis]));
    let ([bx, by], [cx, cy]) = (from_first(b.place), from_first(c.place));
    let [x, y] = from_first(origin.map(|pixel| pixel * SUBPIXELS + SUBPIXELS / 2));
    let (inverse_area, pixel) = (1.0 / twice_area as f64, f64::from(SUBPIXELS));
    let plane = |numbers: [f64; 4]| f32x4::from_array(numbers.map(|it| (it * inverse_area) as f32));
    // Those of the weights of the second and the third vertex.
    let second = plane([x * cy - y * cx, cy * pixel, -cx * pixel, 0.0]);
    let third = plane([y * bx - x * by, -by * pixel, bx * pixel, 0.0]);
    let of_value = |at: usize| {
        let first = f32x4::from_array([a.values[at], 0.0, 0.0, 0.0]);
        second * (b.values[at] - a.values[at]) + third * (c.values[at] - a.values[at]) + first
    };
    Planes { origin: Place::of(origin), values: std::array::from_fn(of_value) }
}
