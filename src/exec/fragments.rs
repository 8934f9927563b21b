//! Runs a rectangle of pixels. A group of lanes is a tile, and threads take a band of tiles at a time.

use super::launch::{Group, Halt, Launch};
use crate::kernel::VECTOR_LANES;
use crate::kernel::lift::row;

/// A job with fewer pixels than this is done before another thread would have started.
const FEWEST_SHARED_PIXELS: usize = 1024;

/// The part of a picture that is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Region {
    pub origin: [u32; 2],
    pub size: [u32; 2],
}

/// Where the lanes of a group lie: each vector is two quads side by side.
struct Tile {
    size: [u32; 2],
    offsets: [Vec<u32>; 2],
}

impl Tile {
    fn new(lanes: usize) -> Self {
        let vectors = (lanes / VECTOR_LANES) as u32;
        let across = 1 << (vectors.ilog2() / 2);
        let x = |lane: u32| lane / 8 % across * 4 + lane % 8 / 4 * 2 + lane % 2;
        let y = |lane: u32| lane / 8 / across * 2 + lane % 4 / 2;
        let all = 0..lanes as u32;
        Self { size: [4 * across, 2 * vectors / across], offsets: [all.clone().map(x).collect(), all.map(y).collect()] }
    }
}

/// `out` takes the same number of bytes for each pixel of the region, row by row.
pub(crate) fn run(launch: &Launch, size: [u32; 2], region: Region, out: &mut [u8]) -> Result<(), Halt> {
    let (tile, needs) = (Tile::new(launch.executable.lanes()), launch.lifted.needs);
    let ([left, top], [width, height]) = (region.origin, region.size);
    let end = [left + width, top + height];
    let pixel_bytes = out.len() / (width as usize * height as usize);
    let row_bytes = pixel_bytes * width as usize;
    // Quads and subgroups keep their places in the whole picture, so that a region has the same bits.
    let (first, last) = match needs.neighbours {
        true => ([left & !3, top & !1], [0, 1].map(|axis| ((end[axis] - 1) | [3, 1][axis]).min((size[axis] - 1) | 1))),
        false => (region.origin, end.map(|end| end - 1)),
    };
    let band_rows = if width as usize * height as usize >= FEWEST_SHARED_PIXELS {
        tile.size[1]
    } else {
        (last[1] - first[1] + 1).next_multiple_of(tile.size[1])
    };
    let mut rest = out;
    let bands = (first[1]..last[1] + 1).step_by(band_rows as usize).map(|y| {
        let rows = (y + band_rows).min(end[1]).saturating_sub(y.max(top));
        (y, rest.split_off_mut(..rows as usize * row_bytes).unwrap_or_default())
    });
    launch.spread(bands, |queue| {
        let mut group = launch.group(launch.memories.clone());
        queue.drain(|(band_top, band), ticket| {
            for y in (band_top..(band_top + band_rows).min(last[1] + 1)).step_by(tile.size[1] as usize) {
                for x in (first[0]..=last[0]).step_by(tile.size[0] as usize) {
                    let place = |lane: usize| [x + tile.offsets[0][lane], y + tile.offsets[1][lane]];
                    let is_drawn = |[x, y]: [u32; 2]| (left..end[0]).contains(&x) && (top..end[1]).contains(&y);
                    group.fill(row::X, |lane| place(lane)[0].min(last[0]));
                    group.fill(row::Y, |lane| place(lane)[1].min(last[1]));
                    if needs.exact_lanes {
                        group.fill(row::IN_USE, |lane| {
                            u32::from(place(lane)[0] <= last[0] && place(lane)[1] <= last[1]).wrapping_neg()
                        });
                        group.fill(row::HELPER, |lane| u32::from(!is_drawn(place(lane))).wrapping_neg());
                    }
                    let invocation = |lane: usize| {
                        let [x, y] = place(lane);
                        // A helper past the edge goes by its neighbour's number in a message, and is never traced.
                        let number = u64::from(y.min(size[1] - 1)) * u64::from(size[0]) + u64::from(x.min(size[0] - 1));
                        if launch.traced.is_some() && !is_drawn([x, y]) { u64::MAX } else { number }
                    };
                    launch.start(&mut group, ticket, &invocation)?;
                    let at = |[x, y]: [u32; 2]| {
                        (y - band_top.max(top)) as usize * row_bytes + (x - left) as usize * pixel_bytes
                    };
                    let lanes = tile.offsets[0].len();
                    if pixel_bytes == 4 && is_drawn([x, y]) && is_drawn(place(lanes - 1)) {
                        copy_tile(&mut group, &tile, &mut band[at([x, y])..], row_bytes);
                    } else {
                        for lane in (0..lanes).filter(|&lane| is_drawn(place(lane))) {
                            group.copy_values(lane, &mut band[at(place(lane))..][..pixel_bytes]);
                        }
                    }
                }
            }
            Ok(())
        });
    })
}

/// Copies a whole tile of one-word pixels, four at a time.
fn copy_tile(group: &mut Group, tile: &Tile, to: &mut [u8], row_bytes: usize) {
    let lanes = tile.offsets[0].len();
    let Some(words) = group.machine.rows().get(row::VALUES as usize * lanes..) else { return };
    for (vector, first) in words.as_chunks::<VECTOR_LANES>().0.iter().zip((0..lanes).step_by(VECTOR_LANES)) {
        let at = tile.offsets[1][first] as usize * row_bytes + tile.offsets[0][first] as usize * 4;
        for (row, order) in [[0, 1, 4, 5], [2, 3, 6, 7]].into_iter().enumerate() {
            to[at + row * row_bytes..][..16]
                .copy_from_slice(order.map(|lane| vector[lane].to_le_bytes()).as_flattened());
        }
    }
}
