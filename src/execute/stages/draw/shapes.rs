//! Makes triangles in the picture of each primitive, after the rasterization chapter of the Vulkan specification.
//!
//! A point is a square and a line a rectangle. Their corners carry weights of the primitive's own vertices, as do those
//! that clipping makes, so no output is ever copied.

use super::assembly::Primitive;
use super::clip::{self, ClipVertex};
use super::raster::{Triangle, Vertex, twice_area};
use super::vertices::{Record, Shaded};
use super::view::{Projected, View, planes};
use super::{Area, Draw};
use crate::execute::abi::draw::{SUBPIXELS, sample_positions};
use crate::execute::pipeline::{Cull, DepthBias, Pipeline, PolygonMode, Topology, Winding};
use crate::limits;
use crate::resource::{Format, Numeric};

/// Of a primitive's first, second and third vertex: the weights of the second and the third.
const OWN_WEIGHTS: [[f32; 2]; 3] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]];

pub(super) struct Shaper<'a> {
    pipeline: &'a Pipeline,
    view: &'a View,
    pub record: &'a Record,
    shaded: &'a Shaded,
    /// A trace shows the triangles that are culled, and culls them itself.
    cull: Cull,
    /// Only where there is a bias to work out.
    biased_format: Option<Format>,
    /// The pixels that may be covered.
    area: Area,
    /// The least and the greatest place of a sample in its pixel, along either axis.
    sample_reach: [i32; 2],
}

/// What the triangles of one primitive have in common.
#[derive(Clone, Copy)]
struct Face {
    is_front: bool,
    depth_bias: f32,
}

const FRONT: Face = Face { is_front: true, depth_bias: 0.0 };

impl<'a> Shaper<'a> {
    pub fn new(draw: &'a Draw, view: &'a View, record: &'a Record, shaded: &'a Shaded, depth: Option<Format>) -> Self {
        let pipeline = draw.pipeline;
        let places = || sample_positions(draw.shading.samples).into_iter().flatten().flatten().copied();
        Self {
            pipeline,
            view,
            record,
            shaded,
            cull: if draw.fragments.traced.is_some() { Cull::None } else { pipeline.cull },
            biased_format: (pipeline.depth_bias != DepthBias::default()).then(|| depth.unwrap_or(Format::D32Float)),
            area: draw.area_to_cover(),
            sample_reach: [places().min().unwrap_or(0), places().max().unwrap_or(0)],
        }
    }

    /// Visits those that may cover a sample.
    #[inline(always)]
    pub fn for_each_triangle(&self, primitive: &Primitive, mut visit: impl FnMut(&Triangle)) {
        let [first, second, third] = primitive.corners;
        let corner = |number: u32| &self.shaded.corners[number as usize];
        let (first, second, third) = (corner(first), corner(second), corner(third));
        let outside_any = first.outside | second.outside | third.outside;
        if first.outside & second.outside & third.outside != 0 || outside_any & planes::INVALID != 0 {
            return;
        }
        if outside_any & planes::CUTTING & !planes::SIDES != 0 || !self.pipeline.fills_triangles() {
            return self.rare_triangles(primitive, outside_any & planes::CUTTING, &mut visit);
        }
        let own = |projected, corner: usize| vertex(projected, OWN_WEIGHTS[corner], OWN_WEIGHTS[corner]);
        let vertices = [own(first.projected, 0), own(second.projected, 1), own(third.projected, 2)];
        if let Some(face) = self.face(twice_area(&vertices), &vertices) {
            self.triangle(vertices, face, &mut visit);
        }
    }

    #[inline(never)]
    fn rare_triangles(&self, primitive: &Primitive, cutting: u32, mut visit: &mut dyn FnMut(&Triangle)) {
        let corners = [0, 1, 2].map(|corner| self.clip_vertex(primitive, corner));
        let in_picture = |clipped: &ClipVertex| self.in_picture(clipped, &corners);
        match self.pipeline.topology {
            Topology::PointList => {
                return self.point(in_picture(&corners[0]), self.point_size(primitive, 0), FRONT, visit);
            }
            Topology::LineList | Topology::LineStrip => {
                if let Some(ends) = clip::line(self.view, cutting, [corners[0], corners[1]]) {
                    self.line(ends.each_ref().map(in_picture), FRONT, visit);
                }
                return;
            }
            Topology::TriangleList | Topology::TriangleStrip | Topology::TriangleFan => {}
        }
        let is_filled = self.pipeline.polygon_mode == PolygonMode::Fill;
        let clipped =
            clip::polygon(self.view, if is_filled { cutting & !planes::SIDES } else { cutting }, corners.to_vec());
        let polygon: Vec<Vertex> = clipped.iter().map(in_picture).collect();
        let fan = || polygon.windows(2).skip(1).map(|pair| [polygon[0], pair[0], pair[1]]);
        let Some(largest) = fan().max_by_key(|triangle| twice_area(triangle).abs()) else { return };
        let Some(face) = self.face(twice_area(&largest), &largest) else { return };
        match self.pipeline.polygon_mode {
            PolygonMode::Fill => fan().for_each(|triangle| self.triangle(triangle, face, &mut visit)),
            PolygonMode::Line => {
                for (start, end) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
                    self.line([*start, *end], face, visit);
                }
            }
            PolygonMode::Point => {
                for (vertex, clipped) in polygon.iter().zip(&clipped) {
                    if let Some(corner) = clipped.weights.iter().position(|&weight| weight == 1.0) {
                        self.point(*vertex, self.point_size(primitive, corner), face, visit);
                    }
                }
            }
        }
    }

    fn words_of(&self, primitive: &Primitive, corner: usize) -> &[u32] {
        &self.shaded.records[primitive.corners[corner] as usize * self.record.words()..][..self.record.words()]
    }

    fn point_size(&self, primitive: &Primitive, corner: usize) -> f32 {
        let size = self.record.point_size.map_or(1.0, |word| f32::from_bits(self.words_of(primitive, corner)[word]));
        if size >= 1.0 { size.min(limits::POINT_SIZE) } else { 1.0 }
    }

    fn clip_vertex(&self, primitive: &Primitive, corner: usize) -> ClipVertex {
        let words = self.words_of(primitive, corner);
        let distances = &words[self.record.clip_distances.clone()];
        let finite = |bits: &u32| f32::from_bits(*bits).clamp(f32::MIN, f32::MAX).into();
        ClipVertex {
            position: self.record.position_in(words),
            weights: std::array::from_fn(|other| f64::from(other == corner)),
            clip_distances: std::array::from_fn(|plane| distances.get(plane).map_or(0.0, finite)),
        }
    }

    fn in_picture(&self, ClipVertex { position, weights, .. }: &ClipVertex, corners: &[ClipVertex; 3]) -> Vertex {
        let linear = [1, 2].map(|corner| (weights[corner] * corners[corner].position[3] / position[3]) as f32);
        vertex(self.view.project(*position), [weights[1] as f32, weights[2] as f32], linear)
    }

    /// None if it is culled.
    #[inline(always)]
    fn face(&self, twice_area: i64, vertices: &[Vertex; 3]) -> Option<Face> {
        let is_front = if self.pipeline.front_face == Winding::Clockwise { twice_area > 0 } else { twice_area < 0 };
        let is_culled = self.cull.drops(is_front);
        (!is_culled)
            .then(|| Face { is_front, depth_bias: self.biased_format.map_or(0.0, |it| self.depth_bias(*vertices, it)) })
    }

    fn depth_bias(&self, vertices: [Vertex; 3], format: Format) -> f32 {
        let DepthBias { constant, slope, clamp } = self.pipeline.depth_bias;
        let least_step = match format.channels()[0] {
            // One step can vanish in rounding, and Vulkan allows two.
            Some(channel) if channel.numeric == Numeric::Unorm => 2.0 / (channel.mask() + 1) as f32,
            _ => {
                const EXPONENT: u32 = 0x7F80_0000;
                let greatest = vertices.iter().map(|it| it.depth().abs()).fold(0.0, f32::max);
                f32::from_bits(greatest.to_bits() & EXPONENT) * f32::EPSILON
            }
        };
        let bias = Triangle::depth_slope(&vertices) * slope + least_step * constant;
        match clamp {
            0.0 => bias,
            ..0.0 => bias.max(clamp),
            _ => bias.min(clamp),
        }
    }

    fn point(&self, centre: Vertex, size: f32, face: Face, visit: &mut dyn FnMut(&Triangle)) {
        let half = (size * (SUBPIXELS / 2) as f32).round() as i32;
        let corner = |[right, low]: [u8; 2]| {
            let corner = centre.moved([right, low].map(|is_far| half * (2 * i32::from(is_far) - 1)));
            let is_alone = self.pipeline.topology == Topology::PointList;
            if is_alone { corner.with_linear([right, low].map(f32::from)) } else { corner }
        };
        self.parallelogram([[0, 0], [1, 0], [1, 1], [0, 1]].map(corner), face, visit);
    }

    fn line(&self, [start, end]: [Vertex; 2], face: Face, visit: &mut dyn FnMut(&Triangle)) {
        let [across, down] = [0, 1].map(|axis| f64::from(end.place[axis] - start.place[axis]));
        let half =
            f64::from(self.pipeline.line_width) * f64::from(SUBPIXELS / 2) / (across * across + down * down).sqrt();
        let aside = [-down, across].map(|along| (along * half).round() as i32);
        let back = aside.map(|along| -along);
        self.parallelogram([start.moved(aside), end.moved(aside), end.moved(back), start.moved(back)], face, visit);
    }

    fn parallelogram(&self, [a, b, c, d]: [Vertex; 4], face: Face, mut visit: &mut dyn FnMut(&Triangle)) {
        self.triangle([a, b, c], face, &mut visit);
        self.triangle([a, c, d], face, &mut visit);
    }

    #[inline(always)]
    fn triangle(&self, vertices: [Vertex; 3], Face { is_front, depth_bias }: Face, visit: &mut impl FnMut(&Triangle)) {
        let ([a, b, c], [earliest, latest]) = (vertices.each_ref().map(|it| it.place), self.sample_reach);
        let pixel = |place: i32| place >> SUBPIXELS.ilog2();
        let bounds = Area {
            first: [0, 1].map(|axis| pixel(a[axis].min(b[axis]).min(c[axis]) - latest + SUBPIXELS - 1)),
            end: [0, 1].map(|axis| pixel(a[axis].max(b[axis]).max(c[axis]) - earliest) + 1),
        };
        let (bounds, twice_area) = (bounds.within(self.area), twice_area(&vertices));
        if !bounds.is_empty() && twice_area != 0 {
            visit(&Triangle { vertices, twice_area, bounds, is_front, depth_bias });
        }
    }
}

#[inline(always)]
fn vertex(Projected { place, depth, inverse_w }: Projected, [second, third]: [f32; 2], linear: [f32; 2]) -> Vertex {
    Vertex { place, values: [depth, inverse_w, second * inverse_w, third * inverse_w, linear[0], linear[1]] }
}
