//! Reads and writes single texels by their integer coordinates.

use super::encode::encode;
use super::{TexelAt, Texture, WordWrite, confine};
use crate::error::{Error, Result};
use crate::execute::kernel::Word;
use crate::resource::Dim;

impl Texture<'_> {
    /// A texel outside the image reads as zero, with an alpha of one if the format has none.
    ///
    /// A 64-bit texel has its low word in component 0 and its high word in component 1.
    pub fn fetch<'b>(&self, at: &TexelAt<'b>) -> [Word<'b>; 4] {
        let (index, inside) = self.locate(at);
        // Unlike filtering, this often goes along a row, which reads can make use of.
        let words = 0..self.layout.format().texel_words() as u32;
        let words: Vec<Word> = words.map(|word| (index + word).read_from(self.memory) & inside).collect();
        self.normalize(self.unpack(&words))
    }

    /// A 64-bit texel is given as [`Self::fetch`] returns it.
    pub fn write<'b>(&self, at: &TexelAt<'b>, texel: [Word<'b>; 4]) -> Vec<WordWrite<'b>> {
        let (index, inside) = self.locate(at);

        let words = (0u32..).zip(encode(self.layout.format(), texel));
        words.map(|(word, bits)| WordWrite { index: index + word, bits, inside }).collect()
    }

    /// The first word that an atomic works on, and the mask of the lanes where it is inside the image.
    pub fn texel_word<'b>(&self, at: &TexelAt<'b>) -> Result<(Word<'b>, Word<'b>)> {
        let format = self.layout.format();
        match format.channels()[0] {
            Some(channel) if channel.bits == 32 && format.texel_words() == 1 || format.is_64_bit() => {
                Ok(self.locate(at))
            }
            _ => Err(Error::unsupported(format!(
                "atomics need an image of one channel of 32 or 64 bits, not {}",
                format.name()
            ))),
        }
    }

    /// The first word of the texel, or of one inside the image, and the mask of the lanes where it is the former.
    fn locate<'b>(&self, at: &TexelAt<'b>) -> (Word<'b>, Word<'b>) {
        let builder = at.coords[0].builder;
        let mut inside = builder.word(u32::MAX);
        let mut confined = |index: Option<Word<'b>>, count: Word<'b>| {
            let (index, fits) = confine(index.unwrap_or(builder.word(0)), count);
            inside = inside & fits;
            index
        };
        let level = self.level(confined(at.level, builder.word(self.levels())));
        let mut coords = at.coords.iter().copied();
        let texel: Vec<Word> = level.sides.iter().map(|side| confined(coords.next(), side.texels)).collect();
        let plane = if self.ty.dim == Dim::Cube {
            confined(coords.next(), builder.word(self.layout.planes()))
        } else {
            let layer = confined(coords.next().filter(|_| self.ty.arrayed), builder.word(self.layers()));
            layer * self.samples() + confined(at.sample, builder.word(self.samples()))
        };
        (level.index(plane, &texel), inside)
    }
}
