//! The start of a fragment kernel in a draw: what the rasteriser tells it, and the inputs that follow from that.

use super::Lift;
use super::operands::{operands, unverified};
use super::ports::narrowed;
use crate::execute::abi::Feed;
use crate::execute::abi::draw::{SUBPIXELS, Shading, row, sample_positions};
use crate::execute::kernel::math::integer;
use crate::execute::kernel::{Builder, Float, Op, Word};
use crate::listing::{Arg, BuiltIn, Instruction, Key, Point, Port, QUAD_LANES, Weighing};

/// From the centre of a pixel.
type Offset<'b> = [Float<'b>; 2];

/// All rows are read at the start, since requests put their payloads in them.
pub(super) struct Fragment<'a, 'b> {
    pub shading: &'a Shading,
    /// A bit for each that the lane is for. A helper has none.
    pub samples: Word<'b>,
    /// For each attachment that blends, the words of its texels.
    pub destinations: Vec<Vec<Word<'b>>>,
    /// Its x and y.
    pub pixel: [Word<'b>; 2],
    coverage: Word<'b>,
    corners: Word<'b>,
    perspective: [Float<'b>; 3],
    linear: [Float<'b>; 2],
    depth: Float<'b>,
    is_front: Word<'b>,
    primitive: Word<'b>,
    sample: Word<'b>,
}

impl<'a, 'b> Fragment<'a, 'b> {
    pub fn read(b: &'b Builder, shading: &'a Shading) -> Self {
        let get = |row| b.emit(Op::Get(row), &[]);
        let word = |row, lane: u8| get(row).quad([lane; 4]);
        let halves = |both: Word<'b>| [both & 0xFFFF, both >> 16];
        let pixel = word(row::QUAD, 0) + b.pattern(std::array::from_fn(|lane| [0, 1, 1 << 16, 1 << 16 | 1][lane % 4]));
        let [across, down] = halves(pixel - word(row::CORNERS, 3)).map(Word::int_to_float);
        let plane = |row| [0, 1, 2].map(|lane| word(row, lane).float());
        let fused = |[start, in_x, in_y]: [Float<'b>; 3]| down.mul_add(in_y, across.mul_add(in_x, start));
        // It is rounded as the depth test rounds it.
        let unfused = |[start, in_x, in_y]: [Float<'b>; 3]| start + across * in_x + down * in_y;
        let coverage = word(row::QUAD, 1);
        let own = coverage >> (b.lane() & (QUAD_LANES - 1));
        let bit = |sample: u32| own >> ((QUAD_LANES - 1) * sample) & (1 << sample);
        let destinations = shading.rows().map(|(attachment, first)| {
            let words = shading.texels_of(attachment) * attachment.format.texel_words() as u32;
            (first..first + words).filter(|_| attachment.blend.is_some()).map(get).collect()
        });
        Self {
            shading,
            samples: (0..shading.samples).fold(b.word(0), |bits, sample| bits | bit(sample)),
            destinations: destinations.collect(),
            pixel: halves(pixel),
            coverage,
            corners: get(row::CORNERS),
            perspective: row::PERSPECTIVE.map(plane).map(fused),
            linear: row::LINEAR.map(plane).map(fused),
            depth: unfused(plane(row::DEPTH)) + word(row::DEPTH, 3).float(),
            primitive: word(row::PRIMITIVE, 0),
            is_front: word(row::PRIMITIVE, 1),
            sample: if shading.is_per_sample { integer::find_lsb(coverage) >> 2 & 7 } else { b.word(0) },
        }
    }

    pub fn lanes_to_run(&self, with_helpers: bool) -> Word<'b> {
        if with_helpers { self.coverage.ne(0) } else { self.samples.ne(0) }
    }

    /// Where the invocation is, unless at the centre.
    pub fn own_offset(&self) -> Option<Offset<'b>> {
        self.offset_of(self.sample).filter(|_| self.shading.is_per_sample)
    }

    /// None if a pixel has just one sample.
    fn offset_of(&self, sample: Word<'b>) -> Option<Offset<'b>> {
        let positions = sample_positions(self.shading.samples).filter(|positions| positions.len() > 1)?;
        let along = |axis: usize| {
            let offset = |lane: usize| positions[lane % positions.len()][axis] as f32 / SUBPIXELS as f32 - 0.5;
            sample.builder.pattern(std::array::from_fn(|lane| offset(lane).to_bits())).shuffle(sample).float()
        };
        Some([along(0), along(1)])
    }

    /// The centre if all samples are covered or none is, and otherwise the first that is.
    fn centroid(&self) -> Option<Offset<'b>> {
        let is_whole = self.samples.eq((1 << self.shading.samples) - 1) | self.samples.eq(0);
        let of_first = self.offset_of(integer::find_lsb(self.samples))?;
        self.own_offset().or(Some(of_first.map(|offset| is_whole.pick(0.0, offset))))
    }

    /// The components from the first that the rasteriser decides.
    pub fn built_in(&self, built_in: BuiltIn) -> Option<(usize, Vec<Word<'b>>)> {
        let here = |value| moved(value, self.own_offset()).canonical().bits();
        Some(match built_in {
            BuiltIn::FragCoord => (2, vec![here(self.depth), here(self.perspective[0])]),
            BuiltIn::PointCoord => (0, self.linear.map(here).to_vec()),
            BuiltIn::SamplePosition => (0, self.own_offset()?.map(|offset| (offset + 0.5).bits()).to_vec()),
            BuiltIn::FrontFacing => (0, vec![self.is_front]),
            BuiltIn::PrimitiveId => (0, vec![self.primitive]),
            BuiltIn::SampleId => (0, vec![self.sample]),
            BuiltIn::SampleMask => (0, vec![self.samples]),
            _ => return None,
        })
    }

    /// Of the second and the third vertex. None for a flat input.
    fn weights(&self, weighing: Weighing, offset: Option<Offset<'b>>) -> Option<[Float<'b>; 2]> {
        match weighing {
            Weighing::Flat => None,
            Weighing::NoPerspective => Some(self.linear.map(|weight| moved(weight, offset))),
            Weighing::Perspective => {
                let [inverse_w, second, third] = self.perspective.map(|value| moved(value, offset));
                let w = inverse_w.builder().float(1.0) / inverse_w;
                Some([second * w, third * w])
            }
        }
    }

    /// A quad reads four words of a vertex at once, and then all its lanes take the one that is wanted.
    fn interpolated(&self, word: u32, weights: Option<[Float<'b>; 2]>) -> Word<'b> {
        let of_corner = |corner| self.corners.read_by_quads(self.shading.varyings, corner, word & !3);
        let wanted = |words: Word<'b>| words.quad([word as u8 % 4; 4]);
        let first = of_corner(0);
        let Some([second, third]) = weights else { return wanted(first) };
        let step = |corner| wanted((of_corner(corner).float() - first.float()).bits()).float();
        third.mul_add(step(2), second.mul_add(step(1), wanted(first).float())).canonical().bits()
    }
}

/// For a value that is linear in the picture.
fn moved<'b>(value: Float<'b>, offset: Option<Offset<'b>>) -> Float<'b> {
    let Some([across, down]) = offset else { return value };
    let of_lanes = |lanes| value.bits().quad(lanes).float();
    let (in_x, in_y) =
        (of_lanes([1, 1, 3, 3]) - of_lanes([0, 0, 2, 2]), of_lanes([2, 3, 2, 3]) - of_lanes([0, 1, 0, 1]));
    in_y.mul_add(down, in_x.mul_add(across, value))
}

impl<'b> Lift<'_, 'b> {
    /// At `offset`, or else where the input's declaration says.
    pub(super) fn varying(&self, port: &Port, first_word: u32, offset: Option<Offset<'b>>) -> Vec<Word<'b>> {
        let fragment = self.fragment.as_ref().expect("only a draw has varyings");
        let offset = offset.or_else(|| match port.interpolation.point {
            Point::Centre => None,
            Point::Centroid => fragment.centroid(),
            Point::Sample => fragment.own_offset(),
        });
        let (weights, scalar) =
            (fragment.weights(self.listing.weighing_of(port), offset), self.listing.scalar_of(port.slots));
        (first_word..first_word + port.slots.len)
            .map(|word| narrowed(fragment.interpolated(word, weights), scalar))
            .collect()
    }

    pub(super) fn interpolate(&self, instruction: &Instruction) -> Vec<Word<'b>> {
        let &[_, Arg::Number(location), Arg::Number(component)] = operands(instruction) else {
            unverified(instruction)
        };
        let input = self.listing.input_at(location, component).unwrap_or_else(|| unverified(instruction));
        let (port, feed) = (&self.listing.inputs[input], self.setup.inputs[input]);
        let given = self.option(instruction, Key::Offset).map(|offset| {
            let down = offset[1].float();
            [offset[0].float(), if self.listing.modes.counts_from_bottom { -down } else { down }]
        });
        let offset = given.or_else(|| match self.word_option(instruction, Key::Sample) {
            Some(sample) => self.fragment.as_ref()?.offset_of(sample),
            None => self.fragment.as_ref()?.centroid(),
        });
        if let Feed::Varying(first_word) = feed {
            return self.varying(port, first_word, offset);
        }
        let scalar = self.listing.scalar_of(port.slots);
        let mut values = self.fed(feed, scalar, port.slots.len);
        values.resize(port.slots.len as usize, self.b.word(0));
        if offset.is_none() || self.listing.weighing_of(port) == Weighing::Flat {
            return values;
        }
        values.into_iter().map(|value| narrowed(moved(value.float(), offset).canonical().bits(), scalar)).collect()
    }
}
