//! The image ops. [`crate::execute::kernel::texture`] has their formulas.

use super::Lift;
use super::atomics::Target;
use super::operands::{operands, unverified};
use crate::error::{Error, Result};
use crate::execute::abi::Bound;
use crate::execute::kernel::texture::{Lod, Lookup, TexelAt, Texture};
use crate::execute::kernel::{Float, Word};
use crate::listing::{Arg, ImageOp, Instruction, Key};
use crate::resource::{Dim, Sampler};

fn floats(words: Vec<Word>) -> Vec<Float> {
    words.into_iter().map(Word::float).collect()
}

impl<'a, 'b> Lift<'a, 'b> {
    pub(super) fn image(&mut self, op: ImageOp, instruction: &Instruction) -> Result<()> {
        // The coordinates, if there are any, follow the image.
        let mut from_image = instruction.args.iter().skip_while(|arg| !matches!(arg, Arg::Resource(_)));
        let Some(&Arg::Resource(resource)) = from_image.next() else { unverified(instruction) };
        let coords = from_image.next().map(|arg| self.words(arg)).unwrap_or_default();
        let (target, element) = (instruction.written().next(), self.word_option(instruction, Key::Element));
        let ty = self.listing.resources[resource as usize].image();
        let results = self.for_element(resource, element, result_slots(instruction), &mut |this, bound, chosen| {
            let (Some(ty), Some(layout)) = (ty, &bound.layout) else {
                return Err(Error::invalid("this resource is not an image"));
            };
            let texture = Texture { ty: *ty, layout, memory: bound.memory };
            this.on_texture(op, instruction, &texture, bound, &coords, chosen)
        })?;
        if let Some(target) = target {
            self.write(target, results);
        }
        Ok(())
    }

    fn on_texture(
        &mut self,
        op: ImageOp,
        instruction: &Instruction,
        texture: &Texture,
        bound: &Bound,
        coords: &[Word<'b>],
        chosen: Word<'b>,
    ) -> Result<Vec<Word<'b>>> {
        Ok(match op {
            ImageOp::Sample => self.with_sampler(instruction, bound, |this, sampler| {
                texture.sample(sampler, &this.lookup(instruction, coords)).to_vec()
            })?,
            ImageOp::QueryLod => self.with_sampler(instruction, bound, |_, sampler| {
                texture.query_lod(sampler, &floats(coords.to_vec())).map(Float::bits).to_vec()
            })?,
            ImageOp::Gather => self.with_sampler(instruction, bound, |this, sampler| {
                let lookup = this.lookup(instruction, coords);
                let offsets = this.option(instruction, Key::Offsets);
                let offsets = offsets.map(|all| std::array::from_fn(|texel| [all[2 * texel], all[2 * texel + 1]]));
                let component = this.word_option(instruction, Key::Component).unwrap_or(this.b.word(0));
                texture.gather(sampler, &lookup, component, offsets).to_vec()
            })?,
            ImageOp::Size => texture.size(self.word_option(instruction, Key::Lod).unwrap_or(self.b.word(0))),
            ImageOp::Levels => vec![self.b.word(texture.levels())],
            ImageOp::Samples => vec![self.b.word(texture.samples())],
            ImageOp::Fetch => texture.fetch(&self.texel_at(instruction, texture, coords)).to_vec(),
            ImageOp::Write | ImageOp::Atomic if texture.memory.constant => {
                vec![self.b.word(0); result_slots(instruction) as usize]
            }
            ImageOp::Write => {
                let [_, _, texel] = operands(instruction);
                let (place, texel) = (self.texel_at(instruction, texture, coords), self.words(texel));
                for write in texture.write(&place, std::array::from_fn(|component| texel[component])) {
                    let lanes = self.acting() & chosen & write.inside;
                    write.index.store_to(texture.memory, write.bits, lanes);
                }
                Vec::new()
            }
            ImageOp::Atomic => {
                let (word, inside) = texture.texel_word(&self.texel_at(instruction, texture, coords))?;
                let target = Target { memory: texture.memory, word, half_at: None, is_contended: true };
                self.atomic(instruction, target, inside & chosen)
            }
        })
    }

    /// Runs `work` with the sampler that each lane picks, or with the image's own if the instruction names none.
    fn with_sampler(
        &mut self,
        instruction: &Instruction,
        image: &Bound,
        work: impl Fn(&Self, &Sampler) -> Vec<Word<'b>>,
    ) -> Result<Vec<Word<'b>>> {
        let Some(&Arg::Resource(sampler)) = instruction.option(Key::Sampler) else {
            return Ok(work(self, &image.sampler));
        };
        let element = self.word_option(instruction, Key::SamplerElement);
        self.for_element(sampler, element, result_slots(instruction), &mut |this, bound, _| {
            Ok(work(this, &bound.sampler))
        })
    }

    fn lookup(&self, instruction: &Instruction, coords: &[Word<'b>]) -> Lookup<'b> {
        let option = |key| self.option(instruction, key);
        let number = |key| self.word_option(instruction, key).map(Word::float);
        let lod = match (number(Key::Lod), option(Key::Dx).zip(option(Key::Dy))) {
            (Some(level), _) => Lod::Explicit(level),
            (None, Some((dx, dy))) => Lod::Gradients(floats(dx), floats(dy)),
            (None, None) => Lod::Implicit { bias: number(Key::Bias) },
        };
        let (coords, offset) = (floats(coords.to_vec()), option(Key::Offset));
        Lookup { coords, lod, min_lod: number(Key::MinLod), offset, reference: number(Key::Reference) }
    }

    fn texel_at(&self, instruction: &Instruction, texture: &Texture, coords: &[Word<'b>]) -> TexelAt<'b> {
        let mut coords = coords.to_vec();
        if texture.ty.dim == Dim::Subpass {
            for (coordinate, own) in coords.iter_mut().zip(self.place()) {
                *coordinate = *coordinate + own;
            }
        }
        let (level, sample) = (self.word_option(instruction, Key::Lod), self.word_option(instruction, Key::Sample));
        TexelAt { coords, level, sample }
    }
}

fn result_slots(instruction: &Instruction) -> u32 {
    instruction.written().next().map_or(0, |target| target.len)
}
