//! The parts of named images that a draw writes.

use std::ops::Range;

use crate::error::Result;
use crate::execute::abi::draw::Attachment;
use crate::execute::stages::Region;
use crate::execute::stages::draw::{Canvas, Fill};
use crate::job::bind::shared::Named;
use crate::resource::{self, Format};

pub(super) const ALL_BITS: [u32; 4] = [u32::MAX; 4];

/// One layer of one level of an image, with its samples.
#[derive(Clone)]
pub(super) struct Layer {
    pub slot: usize,
    pub words: Range<usize>,
    pub format: Format,
    pub size: [u32; 2],
    pub samples: u32,
}

impl Layer {
    pub fn of(named: &Named, name: &str, level: u32, layer: u32) -> Result<Self> {
        let (slot, layout) = named.image(name)?;
        let layout = layout.starting_at(level)?;
        let ([width, height, _], words) = (layout.size(0), layout.words_of_layer(layer)?);
        Ok(Self { slot, words, format: layout.format(), size: [width, height], samples: layout.samples() })
    }

    pub fn words_in<'n>(&self, named: &'n Named) -> &'n [u32] {
        &named.all[self.slot].store.words()[self.words.clone()]
    }

    pub fn name_in<'n>(&self, named: &'n Named) -> &'n str {
        named.all.get_index(self.slot).map_or("", |(name, _)| name)
    }

    /// Gives `words`, which are its own, the mean of the samples.
    pub fn resolve(
        &self,
        from: &Canvas,
        words: &mut [u32],
        Region { origin: [x, top], size: [width, height] }: Region,
    ) {
        let texel_words = self.format.texel_words();
        let row_of = |y: u32, row_width: u32| {
            let start = (y as usize * row_width as usize + x as usize) * texel_words;
            start..start + width as usize * texel_words
        };
        let planes = || from.words.chunks(from.size[0] as usize * from.size[1] as usize * texel_words);
        for y in top..top + height {
            let samples: Vec<&[u32]> = planes().map(|plane| &plane[row_of(y, from.size[0])]).collect();
            resource::resolve(self.format, &samples, &mut words[row_of(y, self.size[0])]);
        }
    }
}

pub(super) struct Target {
    pub layer: Layer,
    pub clear: Option<Fill>,
    pub writable: [u32; 4],
    pub resolve: Option<Layer>,
}

impl Target {
    /// The layer with a single sample.
    pub fn resolved(&self) -> &Layer {
        self.resolve.as_ref().unwrap_or(&self.layer)
    }
}

pub(super) struct Targets {
    pub size: [u32; 2],
    pub samples: u32,
    pub attachments: Vec<Attachment>,
    /// For each attachment.
    pub colours: Vec<Target>,
    pub depth: Option<Target>,
    /// Tells the pixels that have values from those that nothing was drawn to.
    pub drawn: Option<Target>,
    pub shown: Shown,
}

/// Where the result of a run finds what was drawn.
#[derive(Default)]
pub(super) struct Shown {
    /// The named image that the lowest location goes to.
    pub image: Option<String>,
    /// The first colours have all locations, with 32 bits a channel.
    pub has_values: bool,
    /// The last colour has the lowest location in 8-bit RGBA.
    pub has_pixels: bool,
}

impl Targets {
    pub fn all(&self) -> impl Iterator<Item = &Target> {
        self.colours.iter().chain(&self.depth).chain(&self.drawn)
    }

    /// Each target's, and after it the one that it is resolved into.
    pub fn layers(&self) -> impl Iterator<Item = &Layer> {
        self.all().flat_map(|target| [Some(&target.layer), target.resolve.as_ref()]).flatten()
    }
}
