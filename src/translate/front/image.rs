//! Images and samplers: which resource a value stands for, and the instructions that read and write it.

use rspirv::dr::Operand;
use spirv::{ImageOperands, Op};

use super::convert::resized;
use super::operands::{Class, Typed, narrowed};
use super::pointer::{Descriptor, Handle, Pointer, Root};
use super::{Meaning, Translator};
use crate::error::{Error, Result, bail, ensure};
use crate::listing::{
    self, Arg, Count, ImageOp, Key, Math, ResourceKind, Type, size_components, spatial_coordinates, texel_coordinates,
};
use crate::resource::{Dim, ImageType, Texel};
use crate::translate::ir::{Apply, Expr};
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::types;

impl Translator<'_, '_> {
    pub(super) fn handle_of(&self, index: u32, element: Option<Expr>) -> Result<Handle> {
        let resource = &self.program.resources[index as usize];
        ensure!(element.is_none() || resource.count != Count::Single, "this is not an array of images or samplers");
        if element.is_none() && resource.count != Count::Single {
            bail!("an array of images or samplers needs an index");
        }
        let descriptor = Descriptor { resource: index, element };
        let sampler = resource.has_sampler().then(|| descriptor.clone());
        Ok(Handle { image: resource.image().map(|ty| (descriptor, *ty)), sampler })
    }

    fn handle_at(&mut self, id: Id) -> Result<Handle> {
        match self.value(id)? {
            Meaning::Handle(handle) => Ok(handle),
            _ => bail!("{} is not an image or sampler", self.module.stream.id_name(id)),
        }
    }

    /// The instructions whose result is an image, a sampler or a pointer. Returns whether this is one.
    pub(super) fn handle(&mut self, inst: Inst) -> Result<bool> {
        let value = match inst.op {
            Op::CopyObject => match self.value(inst.id(0)?)? {
                Meaning::Data(_) => return Ok(false),
                other => other,
            },
            // The value of a whole array is as good as a pointer to it, since neither can change.
            Op::Load if matches!(self.types.get(inst.result_type())?, types::Type::Handles) => {
                Meaning::Pointer(self.pointer(inst.id(0)?)?)
            }
            Op::CompositeExtract => {
                let Meaning::Pointer(array) = self.value(inst.id(0)?)? else { return Ok(false) };
                let Some((index, None)) = array.resource() else { return Ok(false) };
                Meaning::Handle(self.handle_of(index, Some(Expr::word(inst.literal(1)?)))?)
            }
            Op::SampledImage => Meaning::Handle(Handle {
                image: self.handle_at(inst.id(0)?)?.image,
                sampler: self.handle_at(inst.id(1)?)?.sampler,
            }),
            Op::Image => Meaning::Handle(Handle { sampler: None, ..self.handle_at(inst.id(0)?)? }),
            Op::ImageTexelPointer => {
                let Some((index, element)) = self.pointer(inst.id(0)?)?.resource() else {
                    bail!("the pointer must point at an image")
                };
                let image = self.handle_of(index, element)?;
                let ty = image.image_type()?;
                let coordinates = self.words(inst.id(1)?, texel_coordinates(&ty))?;
                let sample = ty.multisampled.then(|| self.words(inst.id(2)?, 1)).transpose()?;
                Meaning::Pointer(Pointer::to(Root::Texel { image, coordinates, sample }, None))
            }
            _ => return Ok(false),
        };
        self.frame.values.insert(inst.result(), value);
        Ok(true)
    }

    /// An op on the image, and on its sampler if it needs one.
    pub(super) fn image_op(&self, op: ImageOp, len: u32, handle: &Handle) -> Result<Apply> {
        let (image, ty) = handle.image()?;
        let is_writable =
            matches!(self.program.resources[image.resource as usize].kind, ResourceKind::Image { writable: true, .. });
        ensure!(is_writable || !matches!(op, ImageOp::Write | ImageOp::Atomic), "this image is read-only");
        if ty.dim == Dim::Subpass {
            self.only_in_fragments()?;
        }
        let mut apply = Apply::new(listing::Op::Image(op), len)
            .arg(Arg::Resource(image.resource))
            .option(Key::Element, image.element.clone());
        if matches!(op, ImageOp::Sample | ImageOp::Gather | ImageOp::QueryLod) {
            let can_sample = !ty.storage && !ty.multisampled && !matches!(ty.dim, Dim::Buffer | Dim::Subpass);
            let Some(sampler) = handle.sampler.clone().filter(|_| can_sample) else {
                bail!("this image cannot be sampled")
            };
            if sampler != *image {
                apply.fixed.push((Some(Key::Sampler), Arg::Resource(sampler.resource)));
                apply = apply.option(Key::SamplerElement, sampler.element);
            }
        }
        Ok(apply)
    }

    pub(super) fn image(&mut self, inst: Inst) -> Result<Option<Expr>> {
        use Op::*;
        let op = match inst.op {
            ImageSampleImplicitLod
            | ImageSampleExplicitLod
            | ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjImplicitLod
            | ImageSampleProjExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod => ImageOp::Sample,
            ImageGather | ImageDrefGather => ImageOp::Gather,
            ImageFetch | ImageRead => ImageOp::Fetch,
            ImageWrite => ImageOp::Write,
            ImageQueryLod => ImageOp::QueryLod,
            ImageQuerySize | ImageQuerySizeLod => ImageOp::Size,
            ImageQueryLevels => ImageOp::Levels,
            ImageQuerySamples => ImageOp::Samples,
            _ => return Ok(None),
        };
        let handle = self.handle_at(inst.id(0)?)?;
        let ty = handle.image_type()?;
        let texel = if ty.texel == Texel::Float { Class::Float } else { Class::Unsigned };
        let (apply, class) = match op {
            ImageOp::Sample | ImageOp::Gather => (self.sample(op, inst, &handle)?, texel),
            ImageOp::Fetch | ImageOp::Write => (self.texel_access(op, inst, &handle, texel)?, texel),
            ImageOp::QueryLod => {
                self.only_in_fragments()?;
                (
                    self.image_op(op, 2, &handle)?.value(self.floats(inst.id(1)?, spatial_coordinates(&ty))?),
                    Class::Float,
                )
            }
            ImageOp::Size => {
                let level = inst.id(1).ok().map(|id| self.words(id, 1)).transpose()?;
                (self.image_op(op, size_components(&ty), &handle)?.option(Key::Lod, level), Class::Unsigned)
            }
            ImageOp::Levels | ImageOp::Samples => (self.image_op(op, 1, &handle)?, Class::Unsigned),
            ImageOp::Atomic => return Ok(None),
        };
        if op == ImageOp::Write {
            return Ok(Some(apply.done()));
        }
        let result = self.result_numbers(inst, class)?;
        ensure!(result.count() <= apply.len, "the result has more components than this gives");
        let value = apply.done().part(0, result.count());
        Ok(Some(if class == Class::Float {
            narrowed(value, result.scalar)
        } else {
            resized(value, Type::Uint, result.scalar)
        }))
    }

    fn sample(&mut self, op: ImageOp, inst: Inst, handle: &Handle) -> Result<Apply> {
        let ty = handle.image_type()?;
        let name = format!("{:?}", inst.op);
        let compares = name.contains("Dref");
        let projects = name.contains("Proj");
        ensure!(
            op != ImageOp::Gather || matches!(ty.dim, Dim::D2 | Dim::Cube),
            "only 2D and cube images can be gathered from"
        );
        ensure!(!projects || !ty.arrayed && ty.dim != Dim::Cube, "an array or cube cannot be projected");
        ensure!(!compares || ty.texel == Texel::Float, "only an image of floats can be compared with");
        let count = spatial_coordinates(&ty) + u32::from(ty.arrayed);
        let given = self.floats(inst.id(1)?, count + u32::from(projects))?;
        let projected = |value: Expr| match projects {
            true => value.clone().binary(Math::Div, Type::Float, given.clone().part(count, 1).repeated(value.len())),
            false => value,
        };
        let reference = compares.then(|| self.floats(inst.id(2)?, 1)).transpose()?.map(projected);
        let component = (inst.op == Op::ImageGather).then(|| self.words(inst.id(2)?, 1)).transpose()?;
        let mut apply = self.image_op(op, if compares && op == ImageOp::Sample { 1 } else { 4 }, handle)?;
        apply = apply
            .value(projected(given.clone().part(0, count)))
            .option(Key::Reference, reference)
            .option(Key::Component, component);
        apply.values.extend(self.image_operands(op, inst, &ty)?.into_iter().map(|(key, value)| (Some(key), value)));
        let has = |wanted: Key| apply.values.iter().any(|(key, _)| *key == Some(wanted));
        let levels = [Key::Bias, Key::Lod, Key::Dx].into_iter().filter(|&key| has(key)).count();
        ensure!(
            levels <= 1 && name.contains("Explicit") == (has(Key::Lod) || has(Key::Dx)),
            "the level of detail is given in the wrong way"
        );
        ensure!(!has(Key::Offset) || !has(Key::Offsets), "there are two kinds of offset");
        if name.contains("Implicit") {
            self.only_in_fragments()?;
        }
        Ok(apply)
    }

    fn texel_access(&mut self, op: ImageOp, inst: Inst, handle: &Handle, class: Class) -> Result<Apply> {
        let ty = handle.image_type()?;
        let mut coordinates = self.words(inst.id(1)?, texel_coordinates(&ty))?;
        let mut options = self.image_operands(op, inst, &ty)?;
        while let Some(at) = options.iter().position(|(key, _)| *key == Key::Offset) {
            let offset = options.remove(at).1;
            let padding = Expr::splat(0, coordinates.len() - offset.len());
            coordinates = coordinates.binary(Math::Add, Type::Int, Expr::concat([offset, padding]));
        }
        let mut apply = self.image_op(op, if op == ImageOp::Write { 0 } else { 4 }, handle)?.value(coordinates);
        if op == ImageOp::Write {
            let class = if class == Class::Unsigned && ty.texel == Texel::Int { Class::Signed } else { class };
            let Typed { expr, numbers, ty } = self.typed(inst.id(2)?, class)?;
            ensure!(numbers.columns == 1 && ty.slots() == 1, "a texel is a vector of up to 32-bit numbers");
            apply = apply.value(Expr::concat([expr, Expr::splat(0, 4 - numbers.rows)]));
        }
        apply.values.extend(options.into_iter().map(|(key, value)| (Some(key), value)));
        Ok(apply)
    }

    fn image_operands(&mut self, op: ImageOp, inst: Inst, ty: &ImageType) -> Result<Vec<(Key, Expr)>> {
        let found = inst
            .operands
            .iter()
            .enumerate()
            .find_map(|(at, it)| if let Operand::ImageOperands(mask) = it { Some((at, *mask)) } else { None });
        let Some((at, mask)) = found else { return Ok(Vec::new()) };
        let spatial = spatial_coordinates(ty);
        let mut options = Vec::new();
        let mut ids = inst.skip(at).ids();
        let mut next = || ids.next().ok_or_else(|| Error::invalid("an image operand is missing"));
        let is_texel = matches!(op, ImageOp::Fetch | ImageOp::Write);
        for flag in mask.iter() {
            match (flag, op) {
                (ImageOperands::BIAS, ImageOp::Sample) => options.push((Key::Bias, self.floats(next()?, 1)?)),
                (ImageOperands::LOD, ImageOp::Sample) => options.push((Key::Lod, self.floats(next()?, 1)?)),
                (ImageOperands::LOD, _) if is_texel => options.push((Key::Lod, self.words(next()?, 1)?)),
                (ImageOperands::GRAD, ImageOp::Sample) => {
                    options
                        .extend([(Key::Dx, self.floats(next()?, spatial)?), (Key::Dy, self.floats(next()?, spatial)?)]);
                }
                (ImageOperands::CONST_OFFSET | ImageOperands::OFFSET, _) => {
                    ensure!(options.iter().all(|(key, _)| *key != Key::Offset), "there are two offsets");
                    options.push((Key::Offset, self.words(next()?, spatial)?));
                }
                (ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS, ImageOp::Gather) => {
                    let offsets = self.data(next()?)?.expr;
                    ensure!(
                        offsets.len() == 8 && options.is_empty(),
                        "a gather takes four offsets of two integers, once"
                    );
                    options.push((Key::Offsets, offsets));
                }
                (ImageOperands::SAMPLE, _) if is_texel => options.push((Key::Sample, self.words(next()?, 1)?)),
                (ImageOperands::MIN_LOD, ImageOp::Sample) => options.push((Key::MinLod, self.floats(next()?, 1)?)),
                (ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE, _) => {
                    // Its scope changes nothing.
                    next()?;
                }
                (ImageOperands::NON_PRIVATE_TEXEL | ImageOperands::VOLATILE_TEXEL | ImageOperands::NONTEMPORAL, _) => {}
                (ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND, _) => {}
                _ => {
                    return Err(Error::unsupported(format!(
                        "the image operand {flag:?} is not supported on this instruction"
                    )));
                }
            }
        }
        Ok(options)
    }
}
