//! Cube maps: from a direction to a place on a face, and from beyond a face's edge onto its neighbour.

use super::confine;
use super::level::{Level, look_up};
use crate::execute::kernel::{Float, Word};

/// A direction, seen on the face that it points at.
pub(super) struct Projection<'b> {
    on_y: Word<'b>,
    on_z: Word<'b>,
    /// The sign bit, where the face is on the negative side.
    sign: Word<'b>,
    /// Across and down the face, from -1 to 1.
    place: [Float<'b>; 2],
    distance: Float<'b>,
}

impl<'b> Projection<'b> {
    /// On a tie, z wins over y and y over x.
    pub fn new(direction @ [x, y, z]: [Float<'b>; 3]) -> Self {
        let on_z = z.abs().ge(x.abs().max(y.abs()));
        let on_y = y.abs().ge(x.abs()).and_not(on_z);
        let sign = on_z.pick(z, on_y.pick(y, x)).lt(0.0) & 0x8000_0000;
        let unplaced = Self { on_y, on_z, sign, place: [x, y], distance: z };
        let [across, down, distance] = unplaced.turned(direction);
        Self { place: [across, down].map(|along| along / distance), distance, ..unplaced }
    }

    /// A vector in the axes of the face: across, down and out.
    fn turned(&self, [x, y, z]: [Float<'b>; 3]) -> [Float<'b>; 3] {
        let (on_y, on_z) = (self.on_y, self.on_z);
        let signed = |value: Float<'b>| (value.bits() ^ self.sign).float();
        [on_y.pick(x, signed(on_z.pick(x, -z))), on_y.pick(signed(z), -y), signed(on_z.pick(z, on_y.pick(y, x)))]
    }

    pub fn face(&self) -> Word<'b> {
        (self.on_z & 4) | (self.on_y & 2) | self.sign >> 31
    }

    /// From 0 to 1.
    pub fn coords(&self) -> [Float<'b>; 2] {
        self.place.map(|place| place.mul_add(0.5, 0.5).clamp(0.0, 1.0))
    }

    /// The derivative of [`Self::coords`], given that of the direction.
    pub fn gradient(&self, of_direction: [Float<'b>; 3]) -> Vec<Float<'b>> {
        let [across, down, out] = self.turned(of_direction);
        let scale = out.builder().float(0.5) / self.distance;
        [across, down].into_iter().zip(self.place).map(|(along, place)| place.neg_mul_add(out, along) * scale).collect()
    }
}

/// Four texels, in the order (0, 0), (1, 0), (0, 1), (1, 1).
pub(super) struct Block<'b> {
    pub indices: Vec<Word<'b>>,
    /// Where a texel lies beyond a corner of the cube. Its index is then that of one of the three at the corner.
    pub beyond_corner: Vec<Word<'b>>,
}

/// The 2x2 texels from `first`, which may start one before the face and end one after it.
pub(super) fn block<'b>(level: &Level<'b>, first_plane: Word<'b>, face: Word<'b>, first: [Word<'b>; 2]) -> Block<'b> {
    let side = level.sides[0].texels;
    let texels = [[0, 0], [1, 0], [0, 1], [1, 1]].map(|[right, down]: [u32; 2]| [first[0] + right, first[1] + down]);
    let on_face = |texel: [Word<'b>; 2]| texel.map(|at| confine(at, side).1);
    let plain = texels.map(|texel| level.index(first_plane + face, &texel));
    let none = face.builder.word(0);

    let ([left, top], [right, bottom]) = (on_face(texels[0]), on_face(texels[3]));
    let mut indices = face.builder.if_any(!(left & top & right & bottom), &[plain, [none; 4]].concat(), || {
        let crossings = look_up(&CROSSINGS, face);
        let crossed = texels.iter().zip(plain).map(|(&texel, plain)| {
            let [x_fits, y_fits] = on_face(texel);
            let (face, texel) = cross(crossings, texel, x_fits, side - 1);
            (x_fits & y_fits).select(plain, level.index(first_plane + face, &texel))
        });
        crossed.chain(texels.map(on_face).map(|[x_fits, y_fits]| !(x_fits | y_fits))).collect()
    });
    let beyond_corner = indices.split_off(4);
    Block { indices, beyond_corner }
}

/// The face and texel that lie just over an edge: the left or right one, unless `x_fits`.
fn cross<'b>(
    crossings: Word<'b>,
    [x, y]: [Word<'b>; 2],
    x_fits: Word<'b>,
    last: Word<'b>,
) -> (Word<'b>, [Word<'b>; 2]) {
    let edge_shift = x_fits.select(y.select(16, 24), x.select(0, 8));
    let crossing = crossings >> edge_shift;
    let has = |flag: u32| crossing << flag.leading_zeros();
    let along = x_fits.select(x, y).smax(0).umin(last);
    let along = has(REVERSED).select(last - along, along);
    let across = has(FAR_EDGE).select(last, 0);
    (crossing & 7, [has(UPRIGHT_EDGE).select(across, along), has(UPRIGHT_EDGE).select(along, across)])
}

/// The neighbour counts texels along the edge the other way.
const REVERSED: u32 = 8;
/// The edge is the neighbour's right or bottom one.
const FAR_EDGE: u32 = 16;
/// The edge is the neighbour's left or right one.
const UPRIGHT_EDGE: u32 = 32;

/// For each face, the faces that its `across` and `down` point at. Opposite faces differ in the lowest bit.
const FACE_AXES: [[u32; 2]; 6] = [[5, 3], [4, 3], [0, 4], [0, 5], [0, 3], [1, 3]];

/// For each face, a byte for its left, right, top and bottom edge: the neighbour there, and the three flags.
const CROSSINGS: [u32; 6] = {
    let mut crossings = [0; 6];
    let mut at = 0;
    while at < 24 {
        let (face, edge) = (at / 4, at % 4);
        let neighbour = FACE_AXES[face][edge / 2] ^ (edge % 2 == 0) as u32;
        let [across, down] = FACE_AXES[neighbour as usize];
        let upright = across / 2 == face as u32 / 2;
        let (toward_edge, along_edge) = if upright { (across, down) } else { (down, across) };
        let flags = REVERSED * (along_edge != FACE_AXES[face][1 - edge / 2]) as u32
            + FAR_EDGE * (toward_edge == face as u32) as u32
            + UPRIGHT_EDGE * upright as u32;
        crossings[face] |= (neighbour | flags) << (8 * edge);
        at += 1;
    }
    crossings
};

/// Replaces a texel beyond a corner by the mean of the block's three others, which meet there.
pub(super) fn fill_corners<'b>(texels: &[[Word<'b>; 4]], beyond_corner: &[Word<'b>]) -> Vec<[Word<'b>; 4]> {
    let any = beyond_corner[1..].iter().fold(beyond_corner[0], |any, &mask| any | mask);
    let filled = any.builder.if_any(any, texels.as_flattened(), || {
        let component = |at: usize| {
            let (texel, component) = (at / 4, at % 4);
            let [own, a, b, c] = [0, 1, 2, 3].map(|step| texels[texel ^ step][component].float());
            if own.bits().constant().is_some() {
                return own.bits();
            }
            // In this form, three equal texels give just their value.
            beyond_corner[texel].pick(((b - a) + (c - a)).mul_add(1.0 / 3.0, a).canonical(), own).bits()
        };
        (0..16).map(component).collect()
    });
    filled.as_chunks().0.to_vec()
}
