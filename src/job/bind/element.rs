//! Gathers what a job gives each element of each binding, under whatever names, and makes a buffer of it.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::names::{Owner, owner};
use super::store::{Owned, Store, Words};
use crate::error::{Error, Result, ensure};
use crate::execute::kernel::MemoryId;
use crate::job::control::Access;
use crate::job::data::filled::FilledBuffer;
use crate::job::data::value::Value;
use crate::job::data::{Bytes, Given, Part, PushConstants, Texels, elements, from_array};
use crate::limits;
use crate::listing::{Cell, Count, DataShape, Listing, Resource};
use crate::resource::npy::Array;
use crate::resource::{Format, Image, ImageLayout, ImageType, Sampler};

pub(super) type Elements<'a> = IndexMap<(Owner, u32), Element<'a>>;

/// All that is known of one element of one binding.
#[derive(Default)]
pub(super) struct Element<'a> {
    pub bytes: Option<Source<'a>>,
    /// The job's named buffer that is its memory.
    pub named: Option<&'a Part>,
    /// Likewise its named image, and the first of its levels.
    pub named_image: Option<(&'a str, u32)>,
    /// Likewise the named buffer that holds its texels.
    pub named_texels: Option<(&'a str, Format)>,
    pub shared_image: Option<(ImageLayout, MemoryId)>,
    /// They are written over the bytes, in order.
    pub patches: Vec<Patch<'a>>,
    image: Option<Image>,
    pub sampler: Option<Sampler>,
    pub buffer_memory: Option<MemoryId>,
    /// More than one only where variables share the binding and no image fits them all.
    pub image_memories: Vec<(ImageLayout, MemoryId)>,
}

pub(super) enum Source<'a> {
    Read(Cow<'a, [u8]>),
    InPlace(&'a mut [u8]),
    /// These two get their bytes from the block, one buffer at a time and within the job's limit.
    Filled(&'a FilledBuffer, DataShape),
    Array(&'a Array, DataShape),
}

impl<'a> Source<'a> {
    pub fn of_push_constants(listing: &Listing, given: &'a PushConstants) -> Self {
        match (given, listing.sharers(Owner::PushConstants).find_map(Resource::shape)) {
            (PushConstants::Bytes(bytes), _) => Source::Read(Cow::Borrowed(bytes)),
            (PushConstants::Array(array), Some(block)) => Source::Array(array, block.clone()),
            (PushConstants::Array(_), None) => Source::Read(Cow::Borrowed(&[])),
        }
    }

    pub fn of_initial_values(uniform: &Resource) -> Self {
        let mut bytes = vec![0; uniform.shape().map_or(0, DataShape::fixed_bytes) as usize];
        let mut slot = 0;
        while let Some(Cell { scalar, byte_offset }) = uniform.shape().and_then(|shape| shape.cell(slot)) {
            let (bits, size) = (scalar.bits_in(&uniform.initial[slot as usize..]), scalar.bytes() as usize);
            bytes[byte_offset as usize..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
            slot += scalar.slots();
        }
        Source::Read(Cow::Owned(bytes))
    }

    fn of_array(array: &'a mut Array, block: &DataShape, may_take: bool) -> Self {
        match from_array::is_laid_out(array, block) {
            true if may_take => Source::Read(Cow::Owned(std::mem::take(&mut array.bytes))),
            true => Source::Read(Cow::Borrowed(&array.bytes)),
            false => Source::Array(array, block.clone()),
        }
    }
}

impl Listing {
    /// The format that a job's image for this key gets if it has a size but no format. None if the key is no image's.
    ///
    /// It is that which a storage image declares, or else four channels of 32 bits.
    pub fn image_format(&self, key: &str) -> Option<Format> {
        let place = Resource::find(self.resources.iter(), key).ok()??;
        image_type(self, place.resource).map(ImageType::default_format)
    }
}

/// Of the variables at a resource's binding, a storage image asks the most of an image.
pub(super) fn image_type(listing: &Listing, index: usize) -> Option<&ImageType> {
    let types = || listing.sharers(owner(listing, index)).filter_map(Resource::image);
    let own = listing.resources[index].image();
    own.filter(|ty| ty.storage).or_else(|| types().find(|ty| ty.storage)).or(own).or_else(|| types().next())
}

/// A value for a part of a buffer.
pub(in crate::job) struct Patch<'a> {
    pub name: &'a str,
    pub value: &'a Value,
    pub shape: DataShape,
    pub byte_offset: usize,
}

/// The bytes that a buffer is extended to.
#[derive(Clone, Copy)]
pub(super) struct Least {
    /// As run-time arrays count it.
    len: usize,
    /// In memory, which holds the fixed part of every block at the binding.
    room: usize,
    /// The start and stride of the run-time array.
    array: Option<(usize, usize)>,
}

impl Least {
    /// Each element of a bindless array is meant for one of the blocks, so the others must not make it longer.
    pub fn of(sharers: &[&Resource], element: u32, is_given: bool) -> Self {
        let blocks = || sharers.iter().filter_map(|it| Some((it.count, it.shape()?.fixed_bytes() as usize)));
        let room = blocks().map(|(_, fixed)| fixed).max().unwrap_or(0);
        let smallest = blocks().map(|(_, fixed)| fixed).min().unwrap_or(0);
        let surely_used = blocks().filter(|(count, _)| *count == Count::Single && element == 0);
        let len = surely_used.map(|(_, fixed)| fixed).max().unwrap_or(smallest);
        let arrays = sharers.iter().filter_map(|it| it.shape()).map(|block| elements::Elements::of(block, 0));
        let finest = arrays.filter(|array| array.length.is_none()).min_by_key(|array| array.stride);
        let array = finest.map(|array| (array.start, array.stride));
        Self { len: if is_given { len } else { room }, room, array }
    }

    pub fn with_room_for(self, bytes: usize) -> Self {
        Self { room: self.room.max(bytes), ..self }
    }

    /// An element of a run-time array counts only if all of it is there.
    fn with_whole_elements(self, len: usize) -> usize {
        match self.array {
            Some((start, stride)) if len > start => start + (len - start).next_multiple_of(stride),
            _ => len,
        }
    }
}

impl<'a> Element<'a> {
    /// With [`Access::Take`], the job is left without its bytes and its image.
    ///
    /// `filled_bytes` counts the bytes of the images that were made from a size so far.
    pub fn accept(
        &mut self,
        listing: &Listing,
        index: usize,
        key: &'a str,
        given: &'a mut Given,
        access: Access,
        filled_bytes: &mut u64,
    ) -> Result<()> {
        let resource = &listing.resources[index];
        let sharers = || listing.sharers(owner(listing, index));
        let kind = || resource.kind_name().replace('_', " ");
        let block = resource.shape().or_else(|| sharers().find_map(Resource::shape));
        let has_image = sharers().any(|it| it.image().is_some());
        let has_sampler = sharers().any(Resource::has_sampler);
        ensure!(
            given.bytes.is_none() || block.is_some(),
            "the job gives a buffer, but the shader declares: {}",
            kind()
        );
        ensure!(given.image.is_none() || has_image, "the job gives an image, but the shader declares: {}", kind());
        ensure!(
            given.sampler.is_none() || block.is_none() || has_sampler,
            "the job gives a sampler, but the shader declares: {}",
            kind()
        );
        let Given { bytes, image: texels, sampler } = given;
        let made = match (texels.as_ref(), image_type(listing, index)) {
            (Some(Texels::Made(image)), Some(ty)) => Some((image.clone(), ty)),
            (Some(Texels::Filled(filled)), Some(ty)) => Some((filled.image(ty, filled_bytes)?, ty)),
            _ => None,
        };
        if let Some((image, ty)) = made {
            if access == Access::Take {
                *texels = None;
            }
            // An element of a bindless array need fit only one of the variables.
            let fits_one = || sharers().filter_map(Resource::image).any(|other| image.check(other).is_ok());
            self.image =
                Some(if resource.count != Count::Single && fits_one() { image } else { image.adapted_to(ty)? });
            (self.named_image, self.named_texels) = (None, None);
        } else if let Some(Texels::Named { name, first_level }) = texels {
            self.named_image = Some((name.as_str(), *first_level));
        } else if let Some(Texels::InBuffer { name, format }) = texels {
            self.named_texels = Some((name.as_str(), *format));
        }
        self.sampler = sampler.or(self.sampler);
        if let (Some(bytes), Some(block)) = (bytes, block) {
            self.accept_bytes(key, bytes, block, access);
        }
        Ok(())
    }

    pub fn accept_bytes(&mut self, key: &'a str, bytes: &'a mut Bytes, block: &DataShape, access: Access) {
        let may_take = access == Access::Take;
        let source = match bytes {
            Bytes::Read(Cow::Owned(bytes)) if may_take => Source::Read(Cow::Owned(std::mem::take(bytes))),
            Bytes::Read(bytes) => Source::Read(Cow::Borrowed(bytes)),
            Bytes::InPlace(bytes) => Source::InPlace(bytes),
            Bytes::Filled(filled) => Source::Filled(filled, block.clone()),
            Bytes::Array(array) => Source::of_array(array, block, may_take),
            Bytes::Typed(value) => {
                self.patches.push(Patch { name: key, value, shape: block.clone(), byte_offset: 0 });
                return;
            }
            Bytes::Named(part) => {
                (self.bytes, self.named) = (None, Some(&*part));
                return;
            }
        };
        (self.bytes, self.named) = (Some(source), None);
    }

    /// None if the job gives none, or if this element of a bindless array is meant for another of the variables.
    pub fn image_for(&self, ty: &ImageType, count: Count, sharers: &[&Resource]) -> Result<Option<Image>> {
        let Some(image) = &self.image else { return Ok(None) };
        Ok(is_meant_for(image.layout(), ty, count, sharers)?.then(|| image.clone()))
    }

    /// Likewise.
    pub fn shared_image_for(
        &self,
        ty: &ImageType,
        count: Count,
        sharers: &[&Resource],
    ) -> Result<Option<(ImageLayout, MemoryId)>> {
        let Some(shared) = &self.shared_image else { return Ok(None) };
        Ok(is_meant_for(&shared.0, ty, count, sharers)?.then(|| shared.clone()))
    }

    /// `total` counts the bytes of zeros and copies so far.
    pub fn buffer(&mut self, least: Least, constant: bool, is_exact: bool, total: &mut u64) -> Result<Store<'a>> {
        let fits = |bytes: &[u8]| {
            let is_words = bytemuck::try_cast_slice::<u8, u32>(bytes).is_ok();
            self.patches.is_empty() && bytes.len() >= least.room.max(4) && is_words
        };
        let source = self.bytes.take().unwrap_or(Source::Read(Cow::Borrowed(&[])));
        let len = match &source {
            Source::Read(bytes) => bytes.len(),
            Source::InPlace(bytes) => bytes.len(),
            Source::Filled(..) | Source::Array(..) => 0,
        };
        let too_large =
            || Error::limit(format!("the job's buffers are past the limit of {} bytes", limits::RESOURCE_BYTES));
        let (mut bytes, origin) = match source {
            _ if len as u64 > limits::RESOURCE_BYTES => return Err(too_large()),
            Source::Read(Cow::Borrowed(bytes)) if constant && fits(bytes) => {
                return Ok(Store::Borrowed(bytemuck::cast_slice(bytes)));
            }
            Source::Read(Cow::Owned(bytes)) if constant && fits(&bytes) => {
                let words = Words::new(Cow::Owned(bytes), len);
                return Ok(Store::Owned(Owned { words, len, room: len, origin: None }));
            }
            Source::InPlace(bytes) if fits(bytes) => return Ok(Store::InPlace(bytemuck::cast_slice_mut(bytes))),
            Source::Read(bytes) => (bytes, None),
            Source::InPlace(bytes) => (bytes.to_vec().into(), Some(bytes)),
            Source::Filled(filled, block) => (filled.bytes(&block)?.into(), None),
            Source::Array(array, block) => (from_array::lay_out(array, &block)?.into(), None),
        };
        let given_len = bytes.len();
        for Patch { name, value, shape, byte_offset } in &self.patches {
            value
                .write(shape, *byte_offset, bytes.to_mut(), is_exact)
                .map_err(|error| error.within(format!("`{name}`")))?;
        }
        let patched_len = if bytes.len() > given_len { least.with_whole_elements(bytes.len()) } else { given_len };
        let (len, room) = (patched_len.max(least.len), patched_len.max(least.room));
        *total += room as u64;
        if *total > limits::RESOURCE_BYTES {
            return Err(too_large());
        }
        Ok(Store::Owned(Owned { words: Words::new(bytes, room), len, room, origin }))
    }
}

fn is_meant_for(layout: &ImageLayout, ty: &ImageType, count: Count, sharers: &[&Resource]) -> Result<bool> {
    let fits_another = || sharers.iter().filter_map(|it| it.image()).any(|other| other.check(layout).is_ok());
    match ty.check(layout) {
        Ok(()) => Ok(true),
        Err(_) if count != Count::Single && fits_another() => Ok(false),
        Err(mismatch) => Err(mismatch),
    }
}
