//! The end of a fragment kernel in a draw: the samples that it keeps, and its outputs as the words of texels.

use super::Lift;
use super::blend::Colours;
use super::fragment::Fragment;
use super::ports::Output;
use crate::execute::abi::draw::row;
use crate::execute::kernel::{Word, texture};
use crate::listing::{BuiltIn, PortKey, Scalar};

impl<'b> Lift<'_, 'b> {
    pub(super) fn write_attachments(&self, fragment: &Fragment<'_, 'b>, outputs: &[Output<'b>], discarded: Word<'b>) {
        let shading = fragment.shading;
        let built_in = |wanted| outputs.iter().find(|it| it.key == PortKey::BuiltIn(wanted)).map(|it| it.values[0]);
        // The driver counts on a kernel to have the rows that come before this one.
        if shading.drops_samples(self.listing) || shading.attachments.is_empty() {
            let mut kept = built_in(BuiltIn::SampleMask).unwrap_or(self.b.word(u32::MAX)).and_not(discarded);
            if shading.alpha_to_coverage {
                let alpha = self.colour(outputs, 0, 0, false)[3].float().clamp(0.0, 1.0);
                kept = kept & ((self.b.word(1) << alpha.mul_add(shading.samples as f32, 0.5).to_int()) - 1);
            }
            self.put_rows([(row::KEPT, kept)]);
        }
        self.put_rows(built_in(BuiltIn::FragDepth).map(|depth| (row::NEW_DEPTH, depth)));
        self.put_rows(built_in(BuiltIn::FragStencilRefEXT).map(|reference| (row::STENCIL_REFERENCE, reference)));

        for ((attachment, first_row), destinations) in shading.rows().zip(&fragment.destinations) {
            let format = attachment.format;
            let source = self.colour(outputs, attachment.location, 0, format.is_integer());
            let Some(blend) = attachment.blend else {
                self.put_rows((first_row..).zip(texture::encode(format, source)));
                continue;
            };
            let blended = |words: &[Word<'b>]| {
                let colours = Colours {
                    source: source.map(Word::float),
                    second_source: self.colour(outputs, attachment.location, 1, false).map(Word::float),
                    destination: texture::decode(format, words, shading.srgb_table).map(Word::float),
                    constant: shading.blend_constant.map(|channel| self.b.float(channel)),
                };
                texture::encode(format, colours.within_range_of(format).blended(blend))
            };
            self.put_rows((first_row..).zip(destinations.chunks(format.texel_words()).flat_map(blended)));
        }
    }

    /// Components that the shader lacks are 0, and 1 for alpha.
    fn colour(&self, outputs: &[Output<'b>], location: u32, index: u32, is_integer: bool) -> [Word<'b>; 4] {
        let mut channels = [0, 0, 0, if is_integer { 1 } else { 1f32.to_bits() }].map(|bits| self.b.word(bits));
        for Output { key, scalar, values } in outputs {
            let PortKey::Location { component, .. } = *key else { continue };
            if *key == (PortKey::Location { location, index, component }) {
                let spare_bits = if let Scalar::Int(bits) = *scalar { u32::from(32 - bits) } else { 0 };
                for (channel, &value) in channels[component as usize..].iter_mut().zip(values) {
                    *channel = (value << spare_bits).sar(spare_bits);
                }
            }
        }
        channels
    }
}
