//! Makes a table or a picture of the targets that a job doesn't name.

use super::draw::BoundDraw;
use crate::execute::stages::Region;
use crate::job::bind::shared::Named;
use crate::job::output::table::{Table, words_of};
use crate::listing::{PortKey, Scalar};
use crate::resource::Picture;

impl BoundDraw<'_> {
    /// For each row of the region, the numbers of its pixels in the whole picture.
    fn rows(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let (Region { origin: [x, top], size: [width, height] }, whole_width) =
            (self.region, self.targets.size[0] as usize);
        (top..top + height)
            .map(move |y| y as usize * whole_width + x as usize)
            .map(move |first| first..first + width as usize)
    }

    /// None unless a target is there for it.
    pub fn picture(&self, named: &Named) -> Option<Picture> {
        let target = self.targets.colours.last().filter(|_| self.targets.shown.has_pixels)?;
        let (words, mut rgba) = (target.resolved().words_in(named), Vec::new());
        self.rows().for_each(|row| rgba.extend_from_slice(bytemuck::cast_slice(&words[row])));
        Some(Picture::new(self.region.size[0], self.region.size[1], rgba))
    }

    /// It has no outputs if the job names the targets.
    pub fn table(&self, named: &Named) -> Table {
        let (listing, targets) = (self.fragments.shader.listing(), &self.targets);
        let target_of = |key| match key {
            PortKey::Location { location, index: 0, component } if targets.shown.has_values => {
                Some((targets.attachments.iter().position(|it| it.location == location)?, component as usize))
            }
            _ => None,
        };
        // For each slot of a row: the texels that it is from, its channel, and its bits.
        let mut cells = Vec::new();
        for (key, scalar, slots) in listing.results() {
            let Some((target, first)) = target_of(key) else { continue };
            let bits = if let Scalar::Int(bits) = scalar { u32::MAX >> (32 - bits) } else { u32::MAX };
            let texels = targets.colours[target].resolved().words_in(named);
            cells.extend((first..first + words_of(slots) as usize).map(|channel| (texels, channel, bits)));
        }
        let pixels = targets.size[0] as usize * targets.size[1] as usize;
        let drawn = targets.drawn.as_ref().map(|drawn| drawn.layer.words_in(named));
        let mut bytes = Vec::new();
        for pixel in self.rows().flatten().filter(|_| !cells.is_empty()) {
            let is_blank = drawn.is_some_and(|drawn| drawn[pixel..].iter().step_by(pixels).all(|&sample| sample == 0));
            let slots = cells.iter().map(|(texels, channel, bits)| texels[4 * pixel + channel] & bits);
            bytes.extend([u32::from(is_blank)].into_iter().chain(slots).flat_map(u32::to_le_bytes));
        }
        Table::of_some(listing, |key| target_of(key).is_some(), bytes)
    }
}
