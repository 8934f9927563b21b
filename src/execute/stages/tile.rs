//! Where the lanes of a group lie in the picture, and how their pixels get back in order.

use crate::execute::kernel::{VECTOR_LANES, Vector};
use crate::listing::QUAD_LANES;

/// Each vector is two quads side by side.
pub(super) struct Tile {
    pub size: [u32; 2],
    /// Each lane's x, and each lane's y.
    pub offsets: [Vec<u32>; 2],
}

impl Tile {
    /// As square as it can be, so that its lanes tend to branch alike.
    pub fn new(lanes: usize) -> Self {
        let vectors = (lanes / VECTOR_LANES) as u32;
        let across = 1 << (vectors.ilog2() / 2);
        let x = |lane: u32| lane / 8 % across * 4 + lane % 8 / QUAD_LANES * 2 + lane % 2;
        let y = |lane: u32| lane / 8 / across * 2 + lane % QUAD_LANES / 2;
        let all = 0..lanes as u32;
        Self { size: [4 * across, 2 * vectors / across], offsets: [all.clone().map(x).collect(), all.map(y).collect()] }
    }

    pub fn lanes(&self) -> usize {
        self.offsets[0].len()
    }

    /// Fills `line` with the pixels from `[x, y]` to the right. `words` has one for each lane of a row of tiles.
    #[inline]
    pub fn copy_line(&self, words: &[u32], [x, y]: [u32; 2], line: &mut [[u8; 4]]) {
        let (vectors, across) = (words.as_chunks::<VECTOR_LANES>().0, self.size[0] as usize / 4);
        let (first, per_tile, tile_shift) = (y as usize / 2 * across, self.lanes() / VECTOR_LANES, across.ilog2());
        let vector_at = |x: usize| &vectors[(x >> 2 >> tile_shift) * per_tile + first + (x >> 2 & (across - 1))];
        let (mut x, mut line, is_lower) = (x as usize, line, y % 2 == 1);
        while !line.is_empty() {
            if x % 4 == 0 && line.len() >= 4 {
                let (fours, rest) = line.as_chunks_mut::<4>();
                for four in fours {
                    *four = line_of(vector_at(x), is_lower);
                    x += 4;
                }
                line = rest;
            } else {
                line[0] = line_of(vector_at(x), is_lower)[x % 4];
                (x, line) = (x + 1, &mut line[1..]);
            }
        }
    }
}

/// The upper or the lower four pixels of two quads.
#[inline(always)]
fn line_of(vector: &Vector, is_lower: bool) -> [[u8; 4]; 4] {
    let words = &vector[2 * usize::from(is_lower)..];
    [words[0].to_le_bytes(), words[1].to_le_bytes(), words[4].to_le_bytes(), words[5].to_le_bytes()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_come_out_in_order_from_any_column() {
        for tile in [8, 16, 32, 128].map(Tile::new) {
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
