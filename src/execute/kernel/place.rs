//! Which words of a memory a read or a store reaches, and what is known of how they lie.

use super::code::{VECTOR_LANES, Vector};
use crate::listing::QUAD_LANES;

const QUAD: usize = QUAD_LANES as usize;

/// In words.
pub(crate) const LONGEST_MEMORY: u32 = (crate::limits::RESOURCE_BYTES / 4) as u32;

/// An index that is past the end of every memory, whatever offset is added to it.
pub(crate) const NOWHERE: u32 = 1 << 31;

/// How the indices of one vector lie. Only [`Spread::Quad`] changes what an access does; the others make it faster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Spread {
    #[default]
    Any,
    /// A guess, which is tested at run time: they count up from the first lane's, or for a read at least stay near it.
    Near,
    /// A promise that they are equal.
    Same,
    /// A promise that they count up by one.
    Run,
    /// A quad's lanes take neighbouring words, from the index and under the mask of this one of them. Only the first so
    /// many store.
    Quad { lane: u8, words: u8 },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub spread: Spread,
    /// It is added to every index, and may wrap it. Zero with [`Spread::Any`] and [`Spread::Near`], and always less than
    /// [`LONGEST_MEMORY`].
    pub offset: u32,
}

impl Place {
    pub const ANY: Self = Self { spread: Spread::Any, offset: 0 };

    /// The word that a lane reaches.
    #[inline(always)]
    pub fn word(self, indices: &Vector, lane: usize) -> u32 {
        let further = if let Spread::Quad { .. } = self.spread { lane % QUAD } else { 0 };
        indices[self.leader(lane)].wrapping_add(self.offset + further as u32)
    }

    /// Whether a lane stores.
    #[inline(always)]
    pub fn is_on(self, mask: &Vector, lane: usize) -> bool {
        let is_spare = matches!(self.spread, Spread::Quad { words, .. } if lane % QUAD >= usize::from(words));
        mask[self.leader(lane)].cast_signed() < 0 && !is_spare
    }

    #[inline(always)]
    fn leader(self, lane: usize) -> usize {
        match self.spread {
            Spread::Quad { lane: in_quad, .. } => (lane - lane % QUAD + usize::from(in_quad) % QUAD) % VECTOR_LANES,
            Spread::Any | Spread::Near | Spread::Same | Spread::Run => lane,
        }
    }

    pub(super) fn is_well_formed(self) -> bool {
        match self.spread {
            _ if self.offset >= LONGEST_MEMORY => false,
            Spread::Any | Spread::Near => self.offset == 0,
            Spread::Same | Spread::Run => true,
            Spread::Quad { lane, words } => usize::from(lane) < QUAD && (2..=QUAD).contains(&usize::from(words)),
        }
    }
}
