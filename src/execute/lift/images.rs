//! The image ops. [`crate::execute::kernel::texture`] has their formulas.

use super::{Lift, slots};
use crate::error::{Error, Result};
use crate::execute::abi::{Bound, row};
use crate::execute::kernel::texture::{Lod, Lookup, TexelAt, Texture};
use crate::execute::kernel::{Float, Op as KernelOp, Word};
use crate::listing::{Arg, ImageOp, Instruction, Key, Slots};
use crate::resource::{Dim, Sampler};

fn floats(words: Vec<Word>) -> Vec<Float> {
    words.into_iter().map(Word::float).collect()
}

impl<'a, 'b> Lift<'a, 'b> {
    pub(super) fn image(&mut self, op: ImageOp, instruction: &Instruction) -> Result<()> {
        let named = instruction
            .args
            .iter()
            .enumerate()
            .find_map(|(at, arg)| if let Arg::Resource(it) = arg { Some((at, *it)) } else { None });
        let Some((at, resource)) = named else { return Ok(()) };
        let (target, ty) = (
            instruction.written().next().unwrap_or(Slots::stack(0, 0)),
            self.listing.resources[resource as usize].image(),
        );
        let coordinates =
            instruction.args.get(at + 1).map(|_| self.read(slots(instruction, at + 1))).unwrap_or_default();
        let element = self.word_option(instruction, Key::Element);
        let results = self.for_element(resource, element, target.len, |this, bound: &'a Bound, chosen| {
            let (ty, layout) =
                ty.zip(bound.layout.as_ref()).ok_or_else(|| Error::invalid("this resource is not an image"))?;
            let texture = Texture { ty: *ty, layout, memory: bound.memory };
            match (op, instruction.option(Key::Sampler)) {
                (ImageOp::Sample | ImageOp::Gather | ImageOp::QueryLod, Some(&Arg::Resource(sampler))) => {
                    let element = this.word_option(instruction, Key::SamplerElement);
                    this.for_element(sampler, element, target.len, |this, it, _| {
                        Ok(this.sample(op, instruction, &texture, &it.sampler, &coordinates))
                    })
                }
                (ImageOp::Sample | ImageOp::Gather | ImageOp::QueryLod, _) => {
                    Ok(this.sample(op, instruction, &texture, &bound.sampler, &coordinates))
                }
                _ => this.access(op, instruction, &texture, coordinates.clone(), chosen),
            }
        })?;
        self.write(target, results);
        Ok(())
    }

    fn sample(
        &self,
        op: ImageOp,
        instruction: &Instruction,
        texture: &Texture,
        sampler: &Sampler,
        coordinates: &[Word<'b>],
    ) -> Vec<Word<'b>> {
        let (option, number) =
            (|key| self.option(instruction, key), |key| self.word_option(instruction, key).map(Word::float));
        let lod = match (number(Key::Lod), option(Key::Dx).zip(option(Key::Dy))) {
            (Some(level), _) => Lod::Explicit(level),
            (_, Some((dx, dy))) => Lod::Gradients(floats(dx), floats(dy)),
            _ => Lod::Implicit { bias: number(Key::Bias) },
        };
        let (coords, offset) = (floats(coordinates.to_vec()), option(Key::Offset));
        let lookup = Lookup { coords, lod, min_lod: number(Key::MinLod), offset, reference: number(Key::Reference) };
        match op {
            ImageOp::QueryLod => texture.query_lod(sampler, &lookup.coords).map(Float::bits).to_vec(),
            ImageOp::Gather => {
                let offsets = option(Key::Offsets).map(|all| [0, 2, 4, 6].map(|at| [all[at], all[at + 1]]));
                let component = self.word_option(instruction, Key::Component).unwrap_or(self.b.word(0));
                texture.gather(sampler, &lookup, component, offsets).to_vec()
            }
            _ => texture.sample(sampler, &lookup).to_vec(),
        }
    }

    /// The ops that need no sampler.
    fn access(
        &mut self,
        op: ImageOp,
        instruction: &Instruction,
        texture: &Texture,
        mut coords: Vec<Word<'b>>,
        chosen: Word<'b>,
    ) -> Result<Vec<Word<'b>>> {
        if texture.ty.dim == Dim::Subpass {
            coords
                .iter_mut()
                .zip([row::X, row::Y])
                .for_each(|(coordinate, row)| *coordinate = *coordinate + self.get_row(row));
        }
        let (level, sample) = (self.word_option(instruction, Key::Lod), self.word_option(instruction, Key::Sample));
        let at = TexelAt { coords, level, sample };
        Ok(match op {
            ImageOp::Size => texture.size(level.unwrap_or(self.b.word(0))),
            ImageOp::Levels => vec![self.b.word(texture.levels())],
            ImageOp::Samples => vec![self.b.word(texture.samples())],
            ImageOp::Write => {
                let texel = self.operand(instruction, 2);
                for write in texture.write(&at, [0, 1, 2, 3].map(|at| texel[at])) {
                    let lanes = self.acting() & chosen & write.inside;
                    self.b.emit(KernelOp::Store(texture.memory), &[write.index.value, write.bits.value, lanes.value]);
                }
                Vec::new()
            }
            ImageOp::Atomic => {
                let (word, inside) = texture.texel_word(&at)?;
                self.atomic(instruction, texture.memory, word, inside & chosen)
            }
            _ => texture.fetch(&at).to_vec(),
        })
    }
}
