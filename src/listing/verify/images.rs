//! Checks that an image op fits its image.

use super::Checked;
use super::ops::OpCheck;
use crate::listing::*;
use crate::resource::{Dim, ImageType, Texel};

impl OpCheck<'_> {
    pub(super) fn image(&self, op: ImageOp) -> Checked {
        let image = self.instruction.row.operands.iter().position(|&operand| operand == Operand::Image).unwrap_or(0);
        let resource = self.resource(image);
        let Some((resource, ty)) = resource.zip(resource.and_then(Resource::image)) else {
            return self.require(false, image, "this is not an image");
        };
        self.require_element(Some(resource), Key::Element)?;
        let coordinates = image + 1;
        match op {
            ImageOp::Sample | ImageOp::Gather | ImageOp::QueryLod => self.sampling(op, resource, ty),
            ImageOp::Fetch => self.require_len(0, 4).and(self.require_len(coordinates, texel_coordinates(ty))),
            ImageOp::Write | ImageOp::Atomic => {
                self.require(resource.is_writable() && ty.dim != Dim::Subpass, image, "this image is read-only")?;
                self.require_len(coordinates, texel_coordinates(ty))?;
                if op == ImageOp::Atomic {
                    let is_wide = ty.format.is_some_and(|format| format.is_64_bit());
                    let own = self.instruction.ty;
                    let fits = own.is_float() == (ty.texel == Texel::Float) && (own.slots() == 2) == is_wide;
                    self.require(fits, image, "an atomic needs an image of the kind and size that its name says")?;
                    self.atomic()?;
                }
                Ok(())
            }
            ImageOp::Size => self.require_len(0, size_components(ty)),
            ImageOp::Levels | ImageOp::Samples => Ok(()),
        }
    }

    fn resource(&self, operand: usize) -> Option<&Resource> {
        let Arg::Resource(index) = self.arg(operand) else { return None };
        self.listing.resources.get(*index as usize)
    }

    fn sampling(&self, op: ImageOp, image: &Resource, ty: &ImageType) -> Checked {
        let has_levels = !ty.storage && !ty.multisampled && !matches!(ty.dim, Dim::Buffer | Dim::Subpass);
        self.require(has_levels, 1, "a buffer, attachment, multisampled or storage image cannot be sampled")?;
        let sampler = self.option(Key::Sampler).and_then(|operand| self.resource(operand));
        let has_sampler = sampler.unwrap_or(image).has_sampler();
        self.require(
            has_sampler,
            self.option(Key::Sampler).unwrap_or(1),
            "the op needs a `sampler`, and this is none",
        )?;
        self.require_element(sampler, Key::SamplerElement)?;

        let has = |key| self.option(key).is_some();
        let spatial = spatial_coordinates(ty);
        self.require_len(2, spatial + u32::from(ty.arrayed && op != ImageOp::QueryLod))?;
        [Key::Dx, Key::Dy, Key::Offset].into_iter().try_for_each(|key| self.require_len(self.option(key), spatial))?;
        self.require_len(self.option(Key::Offsets), 8)?;
        self.require(has(Key::Dx) == has(Key::Dy), None, "`dx` and `dy` come together")?;
        let levels = [Key::Dx, Key::Lod, Key::Bias].into_iter().filter(|&key| has(key)).count();
        self.require(levels <= 1, None, "only one of `bias`, `lod` and `dx` with `dy` can be given")?;
        self.require(!has(Key::Offset) || !has(Key::Offsets), None, "only one of `offset` and `offsets` can be given")?;
        if op == ImageOp::Gather {
            self.require(matches!(ty.dim, Dim::D2 | Dim::Cube), 1, "only a 2d or cube image can be gathered from")?;
        } else if !has(Key::Lod) && !has(Key::Dx) {
            self.require_quads()?;
        }
        let results = match op {
            ImageOp::QueryLod => 2,
            ImageOp::Sample if has(Key::Reference) => 1,
            _ => 4,
        };
        self.require_len(0, results)
    }
}
