//! The targets of a draw, and the part of them that is one band's.

use std::ops::Range;

use wide::{i32x4, i64x2};

use super::raster::{Place, Quad};
use super::{Area, BAND_ROWS};
use crate::resource::Format;

/// One layer of an image, with a plane for each sample.
pub(crate) struct Canvas<'t> {
    pub words: &'t mut [u32],
    pub format: Format,
    pub size: [u32; 2],
    /// What it gets before anything is drawn.
    pub clear: Option<Fill>,
    /// For each word of a texel, the bits that fragments may change.
    pub writable: [u32; 4],
}

/// Some bits of a texel's words.
#[derive(Clone, Copy, Default)]
pub(crate) struct Fill {
    pub words: [u32; 4],
    pub changed: [u32; 4],
}

#[derive(Default)]
pub(crate) struct Framebuffer<'t> {
    /// For each attachment.
    pub colours: Vec<Canvas<'t>>,
    pub depth: Option<Canvas<'t>>,
    /// It gets all ones in each sample that a fragment is written to.
    pub drawn: Option<Canvas<'t>>,
}

/// The rows of one plane that are in a band.
pub(super) struct Surface<'t> {
    words: &'t mut [u32],
    top: usize,
    row_words: usize,
    pub texel_words: usize,
    clear: Option<Fill>,
    pub writable: [u32; 4],
}

/// Each list has a surface for each sample; `colours` has those of one attachment after another's.
#[derive(Default)]
pub(super) struct Band<'t> {
    pub number: usize,
    pub colours: Vec<Surface<'t>>,
    pub depth: Vec<Surface<'t>>,
    pub drawn: Vec<Surface<'t>>,
}

impl Framebuffer<'_> {
    pub(super) fn depth_format(&self) -> Option<Format> {
        self.depth.as_ref().map(|canvas| canvas.format)
    }

    pub(super) fn bands(&mut self, numbers: Range<usize>) -> Vec<Band<'_>> {
        let mut bands: Vec<Band> = numbers.map(|number| Band { number, ..Band::default() }).collect();
        self.colours.iter_mut().for_each(|canvas| canvas.deal(&mut bands, |band| &mut band.colours));
        self.depth.iter_mut().for_each(|canvas| canvas.deal(&mut bands, |band| &mut band.depth));
        self.drawn.iter_mut().for_each(|canvas| canvas.deal(&mut bands, |band| &mut band.drawn));
        bands
    }
}

impl Canvas<'_> {
    fn deal<'b>(&'b mut self, bands: &mut [Band<'b>], list: for<'l> fn(&'l mut Band<'b>) -> &'l mut Vec<Surface<'b>>) {
        let Self { format, size: [width, height], clear, writable, .. } = *self;
        let (texel_words, first) = (format.texel_words(), bands.first().map_or(0, |band| band.number));
        let row_words = width as usize * texel_words;
        for plane in self.words.chunks_mut(height as usize * row_words) {
            for (band, words) in bands.iter_mut().zip(plane.chunks_mut(BAND_ROWS as usize * row_words).skip(first)) {
                let top = band.number * BAND_ROWS as usize;
                list(band).push(Surface { words, top, row_words, texel_words, clear, writable });
            }
        }
    }
}

impl Band<'_> {
    pub fn area(&self) -> Area {
        let top = self.number as i32 * BAND_ROWS;
        Area { first: [0, top], end: [i32::MAX, top + BAND_ROWS] }
    }

    pub fn clear(&mut self, area: Area) {
        let area = area.within(self.area());
        self.colours.iter_mut().chain(&mut self.depth).chain(&mut self.drawn).for_each(|surface| surface.clear(area));
    }
}

impl Surface<'_> {
    fn clear(&mut self, Area { first, end }: Area) {
        let Some(Fill { words, changed }) = self.clear else { return };
        let texel_words = self.texel_words;
        for y in first[1]..end[1] {
            let row = self.start(Place::of([0, y]));
            let row = &mut self.words[row + first[0] as usize * texel_words..row + end[0] as usize * texel_words];
            if texel_words == 1 && changed[0] == u32::MAX {
                row.fill(words[0]);
                continue;
            }
            for texel in row.chunks_exact_mut(texel_words) {
                for (at, word) in texel.iter_mut().enumerate() {
                    *word = *word & !changed[at] | words[at] & changed[at];
                }
            }
        }
    }

    #[inline(always)]
    fn start(&self, place: Place) -> usize {
        let [x, y] = place.along().map(|along| along as usize);
        (y - self.top) * self.row_words + x * self.texel_words
    }

    #[inline(always)]
    fn places(&self, quad: Place, word: usize) -> [usize; 4] {
        [0, self.texel_words, self.row_words, self.row_words + self.texel_words].map(|at| self.start(quad) + word + at)
    }

    /// One word of each texel of a quad. What a pixel outside the image gets means nothing.
    pub fn load(&self, quad: Place, word: usize) -> i32x4 {
        bytemuck::cast(self.places(quad, word).map(|at| self.words.get(at).copied().unwrap_or(0)))
    }

    /// Changes those bits of what [`Self::load`] gives. A pixel outside the image must have none.
    pub fn store(&mut self, quad: Place, word: usize, new: i32x4, changed: i32x4) {
        let words: [u32; 4] = bytemuck::cast(merged(self.load(quad, word), new, changed));
        // In an image that is one pixel wide, a pixel outside is the next row's. That is written after it.
        for (at, new) in self.places(quad, word).into_iter().zip(words) {
            if let Some(word) = self.words.get_mut(at) {
                *word = new;
            }
        }
    }

    /// None unless a texel is one word.
    #[inline(always)]
    pub fn pairs(&mut self) -> Option<Pairs<'_>> {
        let (top, row_words) = (self.top as u32, self.row_words as u32);
        (self.texel_words == 1).then_some(Pairs { words: self.words, top, row_words })
    }

    /// [`Self::load`] for each quad.
    #[inline]
    pub fn load_all(&mut self, quads: &[Quad], word: usize, to: &mut [[u32; 4]]) {
        let each = to.iter_mut().zip(quads);
        match self.pairs() {
            Some(pairs) => each.for_each(|(lanes, quad)| *lanes = bytemuck::cast(pairs.load(quad.place))),
            None => each.for_each(|(lanes, quad)| *lanes = bytemuck::cast(self.load(quad.place, word))),
        }
    }

    /// Stores the writable bits of one word, where each quad covers the sample.
    #[inline]
    pub fn store_all(&mut self, quads: &[Quad], sample: usize, word: usize, from: &[[u32; 4]]) {
        let writable = i32x4::splat(self.writable[word] as i32);
        let each = quads
            .iter()
            .zip(from)
            .map(|(quad, lanes)| (quad.place, bytemuck::cast(*lanes), quad.mask(sample) & writable));
        match self.pairs() {
            Some(mut pairs) => {
                each.for_each(|(place, new, changed)| pairs.update(place, |old| merged(old, new, changed)))
            }
            None => each.for_each(|(place, new, changed)| self.store(place, word, new, changed)),
        }
    }
}

#[inline(always)]
fn merged(old: i32x4, new: i32x4, changed: i32x4) -> i32x4 {
    old & !changed | new & changed
}

/// A surface whose texels are one word, so that a quad is two pairs of words.
pub(super) struct Pairs<'s> {
    words: &'s mut [u32],
    top: u32,
    row_words: u32,
}

impl Pairs<'_> {
    /// Where the upper pair and the lower one start.
    #[inline(always)]
    fn starts(&self, quad: Place) -> [usize; 2] {
        let [x, y] = quad.along();
        let upper = ((y - self.top) * self.row_words + x) as usize;
        [upper, upper + self.row_words as usize]
    }

    #[inline(always)]
    fn load(&self, quad: Place) -> i32x4 {
        let starts @ [_, lower] = self.starts(quad);
        if lower + 2 > self.words.len() {
            return bytemuck::cast(load_at_the_end(self.words, starts));
        }
        let pair = |start: usize| bytemuck::cast([self.words[start], self.words[start + 1]]);
        bytemuck::cast(i64x2::from_array(starts.map(pair)))
    }

    /// A pixel outside the image must stay as it is.
    #[inline(always)]
    pub fn update(&mut self, quad: Place, change: impl FnOnce(i32x4) -> i32x4) {
        let starts @ [upper, lower] = self.starts(quad);
        let new: [[u32; 2]; 2] = bytemuck::cast(change(self.load(quad)));
        if lower + 2 > self.words.len() {
            return store_at_the_end(self.words, starts, new);
        }
        self.words[upper..upper + 2].copy_from_slice(&new[0]);
        self.words[lower..lower + 2].copy_from_slice(&new[1]);
    }
}

#[cold]
fn load_at_the_end(words: &[u32], starts: [usize; 2]) -> [[u32; 2]; 2] {
    starts.map(|start| [start, start + 1].map(|at| words.get(at).copied().unwrap_or(0)))
}

#[cold]
fn store_at_the_end(words: &mut [u32], starts: [usize; 2], pairs: [[u32; 2]; 2]) {
    for (start, pair) in starts.into_iter().zip(pairs) {
        words.iter_mut().skip(start).zip(pair).for_each(|(word, new)| *word = new);
    }
}
