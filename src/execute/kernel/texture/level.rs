//! The sizes of a mip level that each lane picks, and where its texels lie in memory.

use super::Texture;
use crate::execute::kernel::{VECTOR_LANES, Word};

/// The extent of a level along one axis.
#[derive(Clone, Copy)]
pub(super) struct Side<'b> {
    pub texels: Word<'b>,
    /// The texels of level 0. If that is a power of two, so is `texels`.
    pub largest: u32,
    /// The words from one texel to the next.
    stride: Word<'b>,
}

pub(super) struct Level<'b> {
    pub sides: Vec<Side<'b>>,
    start: Word<'b>,
    plane_words: Word<'b>,
}

impl Texture<'_> {
    /// `level` must exist in every lane.
    pub(super) fn level<'b>(&self, level: Word<'b>) -> Level<'b> {
        let builder = level.builder;
        let level = if self.levels() == 1 { builder.word(0) } else { level };
        let mut stride = builder.word(self.layout.format().texel_words() as u32);
        let mut sides = Vec::new();
        for &largest in &self.layout.size(0)[..self.axes()] {
            let texels = builder.word(largest) >> level;
            let texels = if largest >> (self.levels() - 1) == 0 { texels.umax(1) } else { texels };
            sides.push(Side { texels, largest, stride });
            stride = stride * texels;
        }
        let starts: Vec<u32> = (0..self.levels()).map(|level| self.layout.level_start(level) as u32).collect();
        Level { sides, start: look_up(&starts, level), plane_words: stride }
    }
}

impl<'b> Level<'b> {
    /// The first word of the texel. The sum runs from the outside in, so that neighbours share most of it.
    pub fn index(&self, plane: Word<'b>, texel: &[Word<'b>]) -> Word<'b> {
        let steps = self.sides.iter().zip(texel).rev();
        steps.fold(plane * self.plane_words + self.start, |index, (side, &at)| at * side.stride + index)
    }
}

/// `table[index]` by shuffles, which cost far less than a load in each lane.
pub(super) fn look_up<'b>(table: &[u32], index: Word<'b>) -> Word<'b> {
    let builder = index.builder;
    if let Some(&entry) = index.constant().and_then(|index| table.get(index as usize)) {
        return builder.word(entry);
    }
    let from = |first: usize| {
        let entries = std::array::from_fn(|lane| table.get(first + lane).copied().unwrap_or(0));
        builder.pattern(entries).shuffle(index)
    };
    let later = (VECTOR_LANES..table.len()).step_by(VECTOR_LANES);
    later.fold(from(0), |earlier, first| index.slt(first as u32).select(earlier, from(first)))
}
