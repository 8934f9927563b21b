//! Samples and gathers: reads the texels around a place, compares them if asked, and blends them.

use super::address::{Axis, SNAPPED_SIDE, Span, Tap, split, unnormalize};
use super::cube::{self, Projection};
use super::level::{Level, Side};
use super::lod::{nearest_level, padded};
use super::{Lookup, Texture};
use crate::execute::kernel::{Builder, Float, Half, Op, Word};
use crate::resource::{Channel, Compare, Dim, Filter, Numeric, Sampler};

/// Unpacked components, or the outcome of a comparison.
type Texel<'b> = [Word<'b>; 4];

/// Which texels of a 2x2 block a gather returns, in order.
const GATHERED: [usize; 4] = [2, 3, 1, 0];

impl Texture<'_> {
    pub fn sample<'b>(&self, sampler: &Sampler, lookup: &Lookup<'b>) -> [Word<'b>; 4] {
        let seeks_centres = self.is_picture() && lookup.reference.is_none();
        let sampling = Sampling { seeks_centres, ..Sampling::new(self, sampler, lookup) };
        let magnify = self.effective(sampler.filter);
        let minify = self.effective(sampler.min_filter.unwrap_or(sampler.filter));
        let blend = if magnify == minify {
            sampling.between_levels(self.clamped_lod(sampler, lookup, self.last_level()), minify)
        } else {
            let lod = self.clamped_lod(sampler, lookup, f32::MAX);
            let (minified, zero) = (lod.gt(0.0), sampling.builder.word(0));
            let larger = if_any(!minified, [zero; 4], || sampling.within_level(zero, magnify));
            if_any(minified, larger, || {
                select(minified, sampling.between_levels(lod.min(self.last_level()), minify), larger)
            })
        };
        match (lookup.reference, magnify, minify) {
            (Some(_), ..) => blend,
            (None, Filter::Nearest, Filter::Nearest) => self.normalize(blend),
            (None, ..) => self.normalize_blend(blend),
        }
    }

    /// Reads level 0, whatever `lookup.lod` is. `offsets` are the four of `ConstOffsets`.
    pub fn gather<'b>(
        &self,
        sampler: &Sampler,
        lookup: &Lookup<'b>,
        component: Word<'b>,
        offsets: Option<[[Word<'b>; 2]; 4]>,
    ) -> [Word<'b>; 4] {
        let sampling = Sampling::new(self, sampler, lookup);
        let level = self.level(sampling.builder.word(0));
        let around = |offset: &[Word<'b>]| sampling.footprint(&level, Filter::Linear, offset).texels;
        let texels = match offsets {
            Some(offsets) => offsets.map(|offset| around(&offset)[0]),
            None => {
                let block = around(lookup.offset.as_deref().unwrap_or_default());
                GATHERED.map(|at| block[at % block.len()])
            }
        };
        texels.map(|texel| {
            if lookup.reference.is_some() {
                return texel[0];
            }
            let texel = self.normalize(texel);
            (0..3).fold(texel[3], |other, at| component.eq(at).select(texel[at as usize], other))
        })
    }

    /// Whether the image is of the kind that is often drawn texel for pixel, and needs no finer weights than 8 bits.
    fn is_picture(&self) -> bool {
        let is_byte = |channel: Channel| channel.bits <= 8 && matches!(channel.numeric, Numeric::Unorm | Numeric::Srgb);
        self.ty.dim == Dim::D2
            && self.levels() == 1
            && self.layout.size(0).iter().all(|&side| side <= SNAPPED_SIDE)
            && self.layout.format().channels().into_iter().flatten().all(is_byte)
    }

    /// Integers cannot be blended.
    pub(super) fn effective(&self, filter: Filter) -> Filter {
        if self.layout.format().is_integer() { Filter::Nearest } else { filter }
    }
}

/// What all the levels and filters of one lookup share.
struct Sampling<'a, 'b> {
    builder: &'b Builder,
    texture: &'a Texture<'a>,
    sampler: &'a Sampler,
    lookup: &'a Lookup<'b>,
    /// One for each axis of a plane.
    coords: Vec<Float<'b>>,
    /// The first of the layer.
    plane: Word<'b>,
    face: Option<Word<'b>>,
    /// Reads one texel instead of four where every lane is at a texel's centre.
    seeks_centres: bool,
}

/// The texels that a filter reads, with x running fastest.
struct Footprint<'b> {
    texels: Vec<Texel<'b>>,
    /// That of the second texel along each axis; none for the nearest filter.
    weights: Vec<Float<'b>>,
}

impl<'a, 'b> Sampling<'a, 'b> {
    fn new(texture: &'a Texture<'a>, sampler: &'a Sampler, lookup: &'a Lookup<'b>) -> Self {
        let (builder, spatial) = (lookup.coords[0].builder(), padded(&lookup.coords));
        let (coords, face, layer) = if texture.ty.dim == Dim::Cube {
            let projection = Projection::new(spatial);
            (projection.coords().to_vec(), Some(projection.face()), lookup.coords.get(3))
        } else {
            (spatial[..texture.axes()].to_vec(), None, lookup.coords.get(texture.axes()))
        };
        let layer = match layer {
            Some(layer) if texture.layers() > 1 => {
                layer.clamp(0.0, (texture.layers() - 1) as f32).round_even().to_int()
            }
            _ => builder.word(0),
        };
        Self {
            builder,
            texture,
            sampler,
            lookup,
            coords,
            plane: layer * texture.planes_in_layer(),
            face,
            seeks_centres: false,
        }
    }

    /// `level` lies between zero and the last one.
    fn between_levels(&self, level: Float<'b>, filter: Filter) -> Texel<'b> {
        if self.texture.effective(self.sampler.mipmap) == Filter::Nearest {
            return self.within_level(nearest_level(level).to_int(), filter);
        }
        let (first, weight) = split(level);
        let (finer, between) = (self.within_level(first, filter), weight.gt(0.0));
        if_any(between, finer, || {
            let coarser = self.within_level((first + 1).umin(self.texture.levels() - 1), filter);
            let blend = self.mix(finer, coarser, weight);
            // A weight of zero doesn't hide an infinity, nor keep the sign of a zero.
            let is_signed = matches!(self.texture.layout.format().numeric(), Numeric::Float | Numeric::Snorm);
            if is_signed { select(between, blend, finer) } else { blend }
        })
    }

    fn within_level(&self, level: Word<'b>, filter: Filter) -> Texel<'b> {
        let (level, offset) = (self.texture.level(level), self.lookup.offset.as_deref().unwrap_or_default());
        let blend = || {
            let Footprint { mut texels, weights } = self.footprint(&level, filter, offset);
            for weight in weights {
                texels = texels.chunks(2).map(|pair| self.mix(pair[0], pair[1], weight)).collect();
            }
            texels[0]
        };
        if !self.seeks_centres || filter == Filter::Nearest {
            return blend();
        }
        let spans = self.spans(&level, filter, offset);
        let is_between = (spans[0].weight + spans[1].weight).gt(0.0);
        let centre = || self.corner(&level, &spans, 0).to_vec();
        let texel = self.builder.if_any_else(is_between, || blend().to_vec(), centre);
        std::array::from_fn(|at| texel[at])
    }

    fn footprint(&self, level: &Level<'b>, filter: Filter, offset: &[Word<'b>]) -> Footprint<'b> {
        let mut footprint = match self.face {
            Some(face) => self.cube_footprint(level, filter, face),
            None => self.flat_footprint(level, filter, offset),
        };
        if let Some(reference) = self.lookup.reference {
            for texel in &mut footprint.texels {
                *texel = self.compare(reference, *texel);
            }
        }
        footprint
    }

    fn flat_footprint(&self, level: &Level<'b>, filter: Filter, offset: &[Word<'b>]) -> Footprint<'b> {
        let spans = self.spans(level, filter, offset);
        let weights: Vec<Float> = spans.iter().filter(|_| filter == Filter::Linear).map(|span| span.weight).collect();
        let corners = 0..1 << weights.len();
        let layout = self.texture.layout;
        if filter == Filter::Nearest || layout.format().texel_words() > 1 || layout.size(0)[0] == 1 {
            return Footprint { texels: corners.map(|at| self.corner(level, &spans, at)).collect(), weights };
        }
        let words = self.load_neighbours(level, &spans).into_iter().zip(corners);
        let texels = words.map(|(word, at)| self.or_border(&spans, at, self.texture.unpack(&[word]))).collect();
        Footprint { texels, weights }
    }

    /// The word of each corner. Away from the edges, two that are side by side cost no more to load than one.
    fn load_neighbours(&self, level: &Level<'b>, spans: &[Span<'b>]) -> Vec<Word<'b>> {
        let (corners, memory) = (0..1 << spans.len(), self.texture.memory);
        let [left, right] = spans[0].taps.map(|tap| tap.at);
        let singly = || corners.clone().map(|at| self.index(level, spans, at).load_from(memory)).collect();
        let in_pairs = || {
            let load = |index: Word<'b>| {
                [Half::Low, Half::High].map(|half| self.builder.emit(Op::LoadPair(memory, half), &[index.value]))
            };
            corners.clone().step_by(2).flat_map(|at| load(self.index(level, spans, at))).collect()
        };
        self.builder.if_any_else(right.ne(left + 1), singly, in_pairs)
    }

    fn spans(&self, level: &Level<'b>, filter: Filter, offset: &[Word<'b>]) -> Vec<Span<'b>> {
        let snaps = self.seeks_centres && filter == Filter::Linear;
        let span = |axis: usize| {
            let (side, mode) = (level.sides[axis], self.sampler.address[axis]);
            let offset = offset.get(axis).copied().filter(|offset| offset.constant() != Some(0));
            Axis { side, mode, filter, offset, snaps }.span(self.normalized(self.coords[axis], side, filter))
        };
        (0..self.coords.len()).map(span).collect()
    }

    fn normalized(&self, coord: Float<'b>, side: Side<'b>, filter: Filter) -> Float<'b> {
        match (self.sampler.unnormalized, filter) {
            (false, _) => coord,
            // From a texel's edge, rounding could lead into its neighbour.
            (true, Filter::Nearest) => (coord.floor() + 0.5) / side.texels.int_to_float(),
            (true, Filter::Linear) => coord / side.texels.int_to_float(),
        }
    }

    /// The texel or border at the taps that the bits of `corner` pick, the lowest for x.
    fn corner(&self, level: &Level<'b>, spans: &[Span<'b>], corner: usize) -> Texel<'b> {
        self.or_border(spans, corner, self.read(self.index(level, spans, corner)))
    }

    fn index(&self, level: &Level<'b>, spans: &[Span<'b>], corner: usize) -> Word<'b> {
        level.index(self.plane, &taps(spans, corner).map(|tap| tap.at).collect::<Vec<_>>())
    }

    fn or_border(&self, spans: &[Span<'b>], corner: usize, texel: Texel<'b>) -> Texel<'b> {
        let inside = taps(spans, corner).fold(self.builder.word(u32::MAX), |inside, tap| inside & tap.inside);
        select(inside, texel, self.texture.border(self.builder, self.sampler.border))
    }

    fn cube_footprint(&self, level: &Level<'b>, filter: Filter, face: Word<'b>) -> Footprint<'b> {
        let side = level.sides[0];
        let [(x, across), (y, down)] = [0, 1].map(|axis| split(unnormalize(self.coords[axis], side, filter)));
        if filter == Filter::Nearest {
            let index = level.index(self.plane + face, &[x, y].map(|at| at.umin(side.texels - 1)));
            return Footprint { texels: vec![self.read(index)], weights: Vec::new() };
        }
        let block = cube::block(level, self.plane, face, [x, y]);
        let mut texels: Vec<Texel> = block.indices.iter().map(|&index| self.read(index)).collect();
        if !self.texture.layout.format().is_integer() {
            texels = cube::fill_corners(&texels, &block.beyond_corner);
        }
        Footprint { texels, weights: vec![across, down] }
    }

    /// Gives `a` exactly at a weight of zero, and wherever the two are equal.
    fn mix(&self, a: Texel<'b>, b: Texel<'b>, weight: Float<'b>) -> Texel<'b> {
        let may_be_nan = self.texture.layout.format().numeric() == Numeric::Float;
        std::array::from_fn(|at| {
            let (from, to) = (a[at].float(), b[at].float());
            if a[at].is_same_as(b[at]) {
                return a[at];
            }
            let blend = (to - from).mul_add(weight, from);
            if may_be_nan { blend.canonical() } else { blend }.bits()
        })
    }

    fn read(&self, index: Word<'b>) -> Texel<'b> {
        self.texture.unpack(&self.texture.load(index))
    }

    fn compare(&self, reference: Float<'b>, texel: Texel<'b>) -> Texel<'b> {
        let is_unorm = self.texture.layout.format().numeric() == Numeric::Unorm;
        let reference = if is_unorm { reference.clamp(0.0, 1.0) } else { reference };
        let depth = self.texture.normalize(texel)[0].float();
        let (zero, one) = (self.builder.word(0), self.builder.float(1.0).bits());
        let passes = match self.sampler.compare {
            Compare::LessOrEqual => reference.le(depth),
            Compare::Less => reference.lt(depth),
            Compare::Equal => reference.eq(depth),
            Compare::NotEqual => reference.ne(depth),
            Compare::Greater => reference.gt(depth),
            Compare::GreaterOrEqual => reference.ge(depth),
            Compare::Never => zero,
            Compare::Always => !zero,
        };
        [passes & one, zero, zero, one]
    }
}

fn taps<'b>(spans: &[Span<'b>], corner: usize) -> impl Iterator<Item = Tap<'b>> {
    spans.iter().enumerate().map(move |(axis, span)| span.taps[corner >> axis & 1])
}

fn select<'b>(mask: Word<'b>, yes: Texel<'b>, no: Texel<'b>) -> Texel<'b> {
    std::array::from_fn(|at| mask.select(yes[at], no[at]))
}

fn if_any<'b>(mask: Word<'b>, otherwise: Texel<'b>, body: impl FnOnce() -> Texel<'b>) -> Texel<'b> {
    let merged = mask.builder.if_any(mask, &otherwise, || body().to_vec());
    std::array::from_fn(|at| merged[at])
}
