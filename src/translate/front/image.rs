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
use crate::resource::{Dim, Format, ImageType, Texel};
use crate::translate::ir::{Apply, Expr};
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::types;

fn image_op_of(op: Op) -> Option<ImageOp> {
    use Op::*;
    Some(match op {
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
        _ => return None,
    })
}

/// The instruction that gives the same texel as a sparse one.
fn without_residency(op: Op) -> Option<Op> {
    use Op::*;
    Some(match op {
        ImageSparseSampleImplicitLod => ImageSampleImplicitLod,
        ImageSparseSampleExplicitLod => ImageSampleExplicitLod,
        ImageSparseSampleDrefImplicitLod => ImageSampleDrefImplicitLod,
        ImageSparseSampleDrefExplicitLod => ImageSampleDrefExplicitLod,
        ImageSparseGather => ImageGather,
        ImageSparseDrefGather => ImageDrefGather,
        ImageSparseFetch => ImageFetch,
        ImageSparseRead => ImageRead,
        _ => return None,
    })
}

/// The first components of a 64-bit texel, whose one channel an op gives as its first two slots.
fn wide_texel(op: ImageOp, apply: Apply, components: u32) -> Result<Expr> {
    if op == ImageOp::Gather {
        return Err(Error::unsupported("gathering from a 64-bit image (SPV_EXT_shader_image_int64) is not supported"));
    }
    let others = [Expr::integers(Type::Ulong, 0, 2), Expr::integers(Type::Ulong, 1, 1)];
    Ok(Expr::concat([apply.done().part(0, 2)].into_iter().chain(others)).part(0, 2 * components))
}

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
            Op::Undef if self.types.shape(inst.result_type()).is_err() => Meaning::Handle(Handle::UNDEFINED),
            Op::SampledImage => Meaning::Handle(match (self.handle_at(inst.id(0)?)?, self.handle_at(inst.id(1)?)?) {
                (image, sampler) if image.is_undefined() || sampler.is_undefined() => Handle::UNDEFINED,
                (Handle { image, .. }, Handle { sampler, .. }) => Handle { image, sampler },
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

    pub(super) fn image(&mut self, mut inst: Inst) -> Result<Option<Expr>> {
        // Every texel is resident, and the code that says so is 0.
        if inst.op == Op::ImageSparseTexelsResident {
            return Ok(Some(Expr::word(u32::MAX)));
        }
        let resident = without_residency(inst.op);
        inst.op = resident.unwrap_or(inst.op);
        let Some(op) = image_op_of(inst.op) else { return Ok(None) };
        let handle = self.handle_at(inst.id(0)?)?;
        if handle.is_undefined() {
            let slots = if op == ImageOp::Write { 0 } else { self.result_shape(inst)?.slots() };
            return Ok(Some(Expr::splat(0, slots)));
        }
        let ty = handle.image_type()?;
        let texel = if ty.texel == Texel::Float { Class::Float } else { Class::Unsigned };
        let (apply, class) = match op {
            ImageOp::Sample | ImageOp::Gather => (self.sample(op, inst, &handle)?, texel),
            ImageOp::Fetch | ImageOp::Write => (self.texel_access(op, inst, &handle, texel)?, texel),
            ImageOp::QueryLod => {
                self.only_with_quads()?;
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
        let mut shape = self.result_shape(inst)?;
        if resident.is_some() {
            shape = shape
                .part(1)
                .map(|texel| texel.shape.clone())
                .ok_or_else(|| Error::invalid("the result has no texel"))?;
        }
        let Some(result) = shape.numbers().filter(|it| class.holds(it.scalar) && it.count() <= apply.len) else {
            bail!("{shape} is not what this gives");
        };
        let is_texel = matches!(op, ImageOp::Sample | ImageOp::Gather | ImageOp::Fetch);
        let value = match class {
            Class::Float => narrowed(apply.done().part(0, result.count()), result.scalar),
            _ if is_texel && ty.format.is_some_and(Format::is_64_bit) => wide_texel(op, apply, result.count())?,
            _ => resized(apply.done().part(0, result.count()), Type::Uint, result.scalar),
        };
        Ok(Some(if resident.is_some() { Expr::concat([Expr::word(0), value]) } else { value }))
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
        if name.contains("Implicit") && self.is_call {
            // A row has no neighbours, so it sees the first level.
            apply.values.retain(|(key, _)| *key != Some(Key::Bias));
            apply.values.push((Some(Key::Lod), Expr::word(0)));
        } else if name.contains("Implicit") {
            self.only_with_quads()?;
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
            let Typed { expr, numbers, .. } = self.typed(inst.id(2)?, class)?;
            let is_wide = ty.format.is_some_and(Format::is_64_bit);
            ensure!(
                numbers.columns == 1 && (numbers.scalar.bits() == 64) == is_wide,
                "the texel doesn't fit the image"
            );
            let texel = if is_wide { expr.part(0, 2) } else { expr };
            let padding = Expr::splat(0, 4 - texel.len());
            apply = apply.value(Expr::concat([texel, padding]));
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
