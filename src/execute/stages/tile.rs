//! Where the lanes of a group lie in the picture, and how their pixels get back in order.

use crate::execute::kernel::{VECTOR_LANES, Vector};
use crate::listing::QUAD_LANES;

/// The pixels across and down of one vector, which is two quads side by side.
const VECTOR_SIZE: [u32; 2] = [2 * QUAD_SIDE, QUAD_SIDE];
pub(super) const QUAD_SIDE: u32 = QUAD_LANES.isqrt();
const WIDTH: usize = VECTOR_SIZE[0] as usize;
const VECTOR: u32 = VECTOR_LANES as u32;

const _: () = assert!(VECTOR == 2 * QUAD_LANES, "a vector is laid out as two quads");

/// The pixels of one group of lanes: rows of vectors.
pub(super) struct Tile {
    pub size: [u32; 2],
    /// Each lane's x, and each lane's y.
    pub offsets: [Vec<u32>; 2],
}

impl Tile {
    /// The pixels across and down of so many lanes: as square as can be, so that they tend to branch alike.
    pub fn size_of(lanes: u32) -> [u32; 2] {
        let (vectors, [width, height]) = (lanes / VECTOR, VECTOR_SIZE);
        let across = 1 << (vectors.ilog2() / 2);
        [width * across, height * vectors / across]
    }

    /// Subgroups of several vectors lie in one column, so that each has the same pixels in a group of any size.
    pub fn new(lanes: usize, subgroup_lanes: u32) -> Self {
        let (lanes, [width, height]) = (lanes as u32, VECTOR_SIZE);
        let across = Self::size_of(if subgroup_lanes > VECTOR { subgroup_lanes } else { lanes })[0] / width;
        let pixel = |lane: u32| {
            let (vector, quad, in_quad) = (lane / VECTOR, lane % VECTOR / QUAD_LANES, lane % QUAD_LANES);
            let x = vector % across * width + quad * QUAD_SIDE + in_quad % QUAD_SIDE;
            let y = vector / across * height + in_quad / QUAD_SIDE;
            (x, y)
        };
        let (xs, ys) = (0..lanes).map(pixel).unzip();
        Self { size: [width * across, height * lanes / VECTOR / across], offsets: [xs, ys] }
    }

    pub fn lanes(&self) -> usize {
        self.offsets[0].len()
    }

    /// Fills `line` with the pixels from `[x, y]` to the right. `words` has one for each lane of a row of tiles.
    #[inline]
    pub fn copy_line(&self, words: &[u32], [x, y]: [u32; 2], line: &mut [[u8; 4]]) {
        let (vectors, across) = (words.as_chunks::<VECTOR_LANES>().0, self.size[0] as usize / WIDTH);
        let (first_in_tile, per_tile) = ((y / QUAD_SIDE) as usize * across, self.lanes() / VECTOR_LANES);
        // `across` is a power of two, which spares a division.
        let tile_shift = across.ilog2();
        let vector_at = |x: usize| {
            let (tile, column) = ((x / WIDTH) >> tile_shift, (x / WIDTH) & (across - 1));
            tile * per_tile + first_in_tile + column
        };
        let (x, is_lower) = (x as usize, y % QUAD_SIDE == 1);
        let (before, rest) = line.split_at_mut((x.next_multiple_of(WIDTH) - x).min(line.len()));
        let (whole, after) = rest.as_chunks_mut::<WIDTH>();
        let whole_x = x + before.len();
        for (cut, x) in [(before, x), (after, whole_x + whole.len() * WIDTH)] {
            for (pixel, x) in cut.iter_mut().zip(x..) {
                *pixel = line_of(&vectors[vector_at(x)], is_lower)[x % WIDTH];
            }
        }
        // The same column of each tile in turn, so that both sides move by fixed steps.
        for column in 0..across {
            let (mut to, mut from) = (column, vector_at(whole_x + column * WIDTH));
            while let Some(pixels) = whole.get_mut(to) {
                *pixels = line_of(&vectors[from], is_lower);
                (to, from) = (to + across, from + per_tile);
            }
        }
    }
}

/// The upper or the lower pixels of two quads.
#[inline(always)]
fn line_of(vector: &Vector, is_lower: bool) -> [[u8; 4]; WIDTH] {
    let left = &vector[QUAD_SIDE as usize * usize::from(is_lower)..];
    let right = &left[QUAD_LANES as usize..];
    [left[0].to_le_bytes(), left[1].to_le_bytes(), right[0].to_le_bytes(), right[1].to_le_bytes()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_come_out_in_order_from_any_column() {
        for tile in [(8, 8), (16, 8), (32, 8), (128, 8), (32, 16), (256, 64)]
            .map(|(lanes, subgroup)| Tile::new(lanes, subgroup))
        {
            let ([width, height], [xs, ys]) = (tile.size, &tile.offsets);
            let words_of = |number: u32| xs.iter().zip(ys).map(move |(x, y)| number * width + x + 1000 * y);
            let words: Vec<u32> = (0..3).flat_map(words_of).collect();
            for (x, y, len) in [(0, 0, 3 * width), (1, 1, 2), (3, height - 1, 2 * width)] {
                let mut line = vec![[0; 4]; len as usize];
                tile.copy_line(&words, [x, y], &mut line);
                assert!(line.into_iter().map(u32::from_le_bytes).eq((x..x + len).map(|x| x + 1000 * y)));
            }
        }
    }
}
