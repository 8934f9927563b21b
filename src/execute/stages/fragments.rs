//! Runs a rectangle of pixels. A group of lanes is a tile, and threads take a band of tiles at a time.

use std::ops::Range;

use super::group::Group;
use super::launch::Launch;
use super::queue::{Halt, Ticket};
use super::tile::{QUAD_SIDE, Tile};
use crate::execute::abi::{TILE_SWEEP, mask_word, row};
use crate::execute::kernel::SWEPT_TILES;

/// A job with fewer pixels than this is done before another thread would have started.
const FEWEST_SHARED_PIXELS: usize = 1024;

/// A sweep in which a pixel loops more than this goes on tile by tile, so that an endless loop can be named.
const SWEEP_BUDGET: u64 = 1 << 14;

const X: usize = 0;
const Y: usize = 1;

/// The part of a picture that is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Region {
    pub origin: [u32; 2],
    pub size: [u32; 2],
}

struct Drawing<'a> {
    launch: &'a Launch<'a>,
    tile: Tile,
    /// Of the whole picture.
    size: [u32; 2],
    drawn: [Range<u32>; 2],
    /// The last pixel that is run, if only as a helper.
    last: [u32; 2],
    pixel_bytes: usize,
}

/// Some whole rows of the region.
struct Band<'o> {
    rows: Range<u32>,
    bytes: &'o mut [u8],
}

/// `out` takes the same number of bytes for each pixel of the region, row by row.
pub(crate) fn run(launch: &Launch, size: [u32; 2], region: Region, out: &mut [u8]) -> Result<(), Halt> {
    let ([left, top], [width, height]) = (region.origin, region.size);
    let (end, pixels) = ([left + width, top + height], width as usize * height as usize);
    let (mut first, mut last) = (region.origin, end.map(|end| end - 1));
    let subgroup_lanes = launch.lifted.needs.subgroups.lanes();
    if launch.lifted.needs.neighbours {
        let subgroup = Tile::size_of(subgroup_lanes);
        // Quads and subgroups keep their places in the whole picture, so that a region has the same bits.
        for axis in [X, Y] {
            first[axis] -= first[axis] % subgroup[axis];
            last[axis] = end[axis].next_multiple_of(subgroup[axis]).min(size[axis].next_multiple_of(QUAD_SIDE)) - 1;
        }
    }
    let (tile, pixel_bytes) = (Tile::new(launch.executable.lanes(), subgroup_lanes), out.len() / pixels);
    let tile_height = tile.size[Y];
    let drawing = Drawing { launch, tile, size, drawn: [left..end[X], top..end[Y]], last, pixel_bytes };

    let all_rows = (last[Y] - first[Y] + 1).next_multiple_of(tile_height);
    let band_rows = if pixels >= FEWEST_SHARED_PIXELS { tile_height } else { all_rows };
    let mut rest = out;
    let bands = (first[Y]..last[Y] + 1).step_by(band_rows as usize).map(|y| {
        let rows = y.max(top)..(y + band_rows).min(end[Y]);
        let bytes = rest.split_off_mut(..rows.len() * width as usize * pixel_bytes).unwrap_or_default();
        (y, Band { rows, bytes })
    });
    launch.spread(bands, |queue| {
        let crossing_words = launch.crossing_words();
        let mut group = launch.numbered_group(&crossing_words);
        queue.drain(|(band_top, mut band), ticket| {
            for y in (band_top..(band_top + band_rows).min(last[Y] + 1)).step_by(tile_height as usize) {
                drawing.row_of_tiles(&mut group, ticket, [first[X], y], &mut band)?;
            }
            Ok(())
        });
    })
}

impl Drawing<'_> {
    fn row_of_tiles(
        &self,
        group: &mut Group,
        ticket: Ticket,
        [mut x, y]: [u32; 2],
        band: &mut Band,
    ) -> Result<(), Halt> {
        let (width, mut most_tiles) = (self.tile.size[X], if self.launch.lifted.sweeps { SWEPT_TILES } else { 1 });
        self.place(group, Y, y);
        while x <= self.last[X] {
            // A tile that crosses the edge goes alone, since a sweep doesn't keep its lanes inside.
            let tiles = ((self.last[X] + 1 - x) / width).clamp(1, most_tiles);
            match self.shade(group, ticket, [x, y], tiles) {
                // A kernel that sweeps has no effects, so it can try again one by one.
                Err(Halt::Budget { .. }) if tiles > 1 => most_tiles = 1,
                outcome => {
                    outcome?;
                    self.keep(group, [x, y], tiles * width, band);
                    x += tiles * width;
                }
            }
        }
        Ok(())
    }

    fn pixel_of(&self, [x, y]: [u32; 2], lane: usize) -> [u32; 2] {
        [x + self.tile.offsets[X][lane], y + self.tile.offsets[Y][lane]]
    }

    fn is_drawn(&self, [x, y]: [u32; 2]) -> bool {
        self.drawn[X].contains(&x) && self.drawn[Y].contains(&y)
    }

    /// Tells the lanes where they are along one axis. Those past the edge repeat the work of the last pixel.
    #[inline]
    fn place(&self, group: &mut Group, axis: usize, corner: u32) {
        let (offsets, last) = (&self.tile.offsets[axis], self.last[axis]);
        let words = group.exchange().row([row::X, row::Y][axis]);
        if corner + self.tile.size[axis] - 1 <= last {
            words.iter_mut().zip(offsets).for_each(|(word, offset)| *word = corner + offset);
        } else {
            words.iter_mut().zip(offsets).for_each(|(word, offset)| *word = (corner + offset).min(last));
        }
    }

    /// Runs some tiles from a corner to the right: just one, unless the kernel sweeps.
    fn shade(&self, group: &mut Group, ticket: Ticket, corner: [u32; 2], tiles: u32) -> Result<(), Halt> {
        let (Self { launch, size, last, .. }, pixel) = (self, |lane| self.pixel_of(corner, lane));
        self.place(group, X, corner[X]);
        if launch.lifted.sweeps {
            group.fill(TILE_SWEEP.step, |_| self.tile.size[X]);
            group.fill(TILE_SWEEP.tiles, |_| tiles);
        }
        if launch.lifted.needs.exact_lanes {
            group.fill(row::IN_USE, |lane| mask_word(pixel(lane)[X] <= last[X] && pixel(lane)[Y] <= last[Y]));
            group.fill(row::HELPER, |lane| mask_word(pixel(lane)[X] >= size[X] || pixel(lane)[Y] >= size[Y]));
            group.fill(row::MUTED, |lane| mask_word(!self.is_drawn(pixel(lane))));
        }
        let invocation = |lane: usize| {
            let [x, y] = pixel(lane);
            // A helper past the edge goes by its neighbour's number in a message, and is never traced.
            let number = u64::from(y.min(size[Y] - 1)) * u64::from(size[X]) + u64::from(x.min(size[X] - 1));
            if launch.traced.is_some() && !self.is_drawn([x, y]) { u64::MAX } else { number }
        };
        group.meter.budget = if tiles > 1 { launch.budget.min(SWEEP_BUDGET) } else { launch.budget };
        launch.start(group, ticket, &invocation).map(drop)
    }

    /// Copies what has been shaded from a corner on, `width` pixels across, as far as it is in the band.
    fn keep(&self, group: &mut Group, corner @ [x, y]: [u32; 2], width: u32, band: &mut Band) {
        let (columns, lanes) = (&self.drawn[X], self.tile.lanes());
        let place_in_band =
            |[x, y]: [u32; 2]| (y - band.rows.start) as usize * columns.len() + (x - columns.start) as usize;
        if self.pixel_bytes != size_of::<u32>() {
            for lane in (0..lanes).filter(|&lane| self.is_drawn(self.pixel_of(corner, lane))) {
                let start = place_in_band(self.pixel_of(corner, lane)) * self.pixel_bytes;
                group.copy_values(lane, &mut band.bytes[start..][..self.pixel_bytes]);
            }
            return;
        }
        // A shader that never ends has no outputs.
        let words @ [_, ..] = group.exchange().rows_from(row::output::PIXEL) else { return };
        let kept = x.max(columns.start)..(x + width).min(columns.end);
        let rows = y.max(band.rows.start)..(y + self.tile.size[Y]).min(band.rows.end);
        for row in rows.filter(|_| !kept.is_empty()) {
            let line = &mut band.bytes.as_chunks_mut().0[place_in_band([kept.start, row])..][..kept.len()];
            self.tile.copy_line(words, [kept.start - x, row - y], line);
        }
    }
}
