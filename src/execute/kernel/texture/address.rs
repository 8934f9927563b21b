//! From a normalized coordinate to the texels around it along one axis: the address modes.

use super::confine;
use super::level::Side;
use crate::execute::kernel::math::integer::smod;
use crate::execute::kernel::{Float, Word};
use crate::resource::{AddressMode, Filter};

/// Up to this many texels, every half of a texel is a float, so that bounds on floats hold for indices too.
const EXACT_SIDE: u32 = 1 << 22;
/// Beyond every image, and far from overflow.
const FAR: f32 = (1 << 30) as f32;
/// The last place of this float is 1/256, and stays so with up to [`SNAPPED_SIDE`] added.
const SNAPPER: f32 = 49_152.0;
pub(super) const SNAPPED_SIDE: u32 = 16_384;

/// One texel along an axis.
#[derive(Clone, Copy)]
pub(super) struct Tap<'b> {
    /// Always inside the image.
    pub at: Word<'b>,
    /// Clear in the lanes that read the border instead.
    pub inside: Word<'b>,
}

/// The two texels around a coordinate. For the nearest filter, only the first counts.
pub(super) struct Span<'b> {
    pub taps: [Tap<'b>; 2],
    /// Of the second; between 0 and 1.
    pub weight: Float<'b>,
}

pub(super) struct Axis<'b> {
    pub side: Side<'b>,
    pub mode: AddressMode,
    pub filter: Filter,
    pub offset: Option<Word<'b>>,
    /// Rounds positions to 1/256 of a texel, so that one meant for a texel's centre is just there. Linear filter only.
    pub snaps: bool,
}

/// The coordinate in texels, so that its floor is the first texel that the filter reads.
pub(super) fn unnormalize<'b>(coord: Float<'b>, side: Side<'b>, filter: Filter) -> Float<'b> {
    match filter {
        Filter::Linear => coord.mul_sub(side.texels.int_to_float(), 0.5),
        Filter::Nearest => coord * side.texels.int_to_float(),
    }
}

pub(super) fn split(position: Float<'_>) -> (Word<'_>, Float<'_>) {
    (position.floor().to_int(), position - position.floor())
}

impl<'b> Axis<'b> {
    pub fn span(&self, coord: Float<'b>) -> Span<'b> {
        let (last, all) = (self.side.texels - 1, coord.builder().word(u32::MAX));
        let inside = |(pair, weight): ([Word<'b>; 2], _)| Span { taps: pair.map(|at| Tap { at, inside: all }), weight };
        match self.mode {
            AddressMode::Repeat => inside(self.periodic(coord, 1)),
            AddressMode::MirroredRepeat => {
                let (pair, weight) = self.periodic(coord, 2);
                inside((pair.map(|at| at.umin(last + self.side.texels - at)), weight))
            }
            // With the position bounded, each texel can leave the image at one end only.
            AddressMode::ClampToEdge if self.is_plain() => {
                let low = if self.filter == Filter::Linear { -1.0 } else { 0.0 };
                let (first, weight) = split(self.position(coord).clamp(low, last.int_to_float()));
                let clamped = if self.filter == Filter::Linear { first.smax(0) } else { first };
                inside(([clamped, (first + 1).umin(last)], weight))
            }
            AddressMode::ClampToEdge => {
                let (pair, weight) = self.unbounded(coord);
                inside((pair.map(|at| at.smax(0).umin(last)), weight))
            }
            AddressMode::MirrorClampToEdge => {
                let (pair, weight) = self.unbounded(coord);
                inside((pair.map(|at| (at ^ at.sar(31)).umin(last)), weight))
            }
            AddressMode::ClampToBorder => {
                let (pair, weight) = self.unbounded(coord);
                let taps = pair.map(|at| confine(at, self.side.texels)).map(|(at, inside)| Tap { at, inside });
                Span { taps, weight }
            }
        }
    }

    fn is_plain(&self) -> bool {
        self.offset.is_none() && self.side.largest <= EXACT_SIDE
    }

    fn position(&self, coord: Float<'b>) -> Float<'b> {
        if self.snaps {
            return coord.mul_add(self.side.texels.int_to_float(), SNAPPER - 0.5) - SNAPPER;
        }
        unnormalize(coord, self.side, self.filter)
    }

    fn pair_from(&self, first: Word<'b>) -> [Word<'b>; 2] {
        let first = self.offset.map_or(first, |offset| first + offset);
        [first, first + 1]
    }

    fn unbounded(&self, coord: Float<'b>) -> ([Word<'b>; 2], Float<'b>) {
        let (first, weight) = split(self.position(coord).clamp(-FAR, FAR));
        (self.pair_from(first), weight)
    }

    /// The texels modulo `sides` times the side.
    fn periodic(&self, coord: Float<'b>, sides: u32) -> ([Word<'b>; 2], Float<'b>) {
        let period = self.side.texels * sides;
        if self.side.largest.is_power_of_two() {
            let (first, weight) = split(self.position(coord));
            return (self.pair_from(first).map(|at| at & (period - 1)), weight.max(0.0));
        }
        let within_period = (coord / sides as f32).floor().neg_mul_add(sides as f32, coord).max(0.0);
        let (first, weight) = split(self.position(within_period));
        if !self.is_plain() {
            return (self.pair_from(first.smin(period - 1)).map(|at| smod(at, period)), weight);
        }
        // Read as unsigned, -1 is above the last texel, and so is anything below the period less the period.
        ([first.umin(period - 1), (first + 1).umin(first + 1 - period)], weight)
    }
}
