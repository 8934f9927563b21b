//! Reads a vertex shader's inputs from buffers.

use super::Lift;
use super::ports::narrowed;
use crate::execute::abi::draw::Fetch;
use crate::execute::abi::row;
use crate::execute::kernel::{LONGEST_MEMORY, Word, texture};
use crate::listing::Scalar;

impl<'b> Lift<'_, 'b> {
    /// What lies past the end of the buffer is zero.
    pub(super) fn attribute(&self, fetch: Fetch, scalar: Scalar, len: u32) -> Vec<Word<'b>> {
        let words = self.attribute_words(fetch, fetch.format.map_or(len, |format| format.texel_words() as u32));
        let slots = match fetch.format {
            Some(format) => {
                texture::decode(format, &words, fetch.srgb_table)[fetch.first_component as usize..].to_vec()
            }
            None => words,
        };
        slots.into_iter().take(len as usize).map(|slot| narrowed(slot, scalar)).collect()
    }

    fn attribute_words(
        &self,
        Fetch { memory, offset, stride, is_per_instance, .. }: Fetch,
        count: u32,
    ) -> Vec<Word<'b>> {
        let number = match (is_per_instance, &self.setup.role) {
            (false, _) => self.get_row(row::X),
            (true, Some(_)) => self.get_row(row::Y),
            (true, None) => self.b.word(0),
        };
        // An index is held to where the product is past every buffer, and has not wrapped.
        let number = number.umin((4 * LONGEST_MEMORY).div_ceil(stride.max(1)));
        if stride.is_multiple_of(4) && offset.is_multiple_of(4) {
            return (0..count).map(|word| (number * (stride / 4) + (offset / 4 + word)).read_from(memory)).collect();
        }
        let byte = number * stride + offset;
        let (first, shift) = (byte >> 2, (byte & 3) << 3);
        let straddled: Vec<Word> = (0..=count).map(|word| (first + word).read_from(memory)).collect();
        straddled.windows(2).map(|pair| pair[0] >> shift | pair[1] << (self.b.word(32) - shift)).collect()
    }
}
