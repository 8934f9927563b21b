//! Fits a job to a listing: the memory behind each resource, and what the kernel must be specialised to.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::inputs::{self, Input};
use super::names::{Owner, owner, unknown_name};
use super::{Bytes, Given, Job, Origin, Owned, Runs, Store, Subject, Value, Words};
use crate::error::{Error, Result, bail, ensure};
use crate::execute::abi::{Bound, FIRST_LENGTH, Feed, PARAMETERS};
use crate::execute::kernel::MemoryId;
use crate::limits;
use crate::listing::{BufferKind, Count, DataShape, Dialect, Listing, Resource, ResourceKind};
use crate::resource::{Image, ImageLayout, ImageType, Sampler};

pub(crate) struct Bindings<'a> {
    pub stores: Vec<Store<'a>>,
    pub bound: Vec<Vec<Bound>>,
    pub feeds: Vec<Feed>,
    /// The stores that hold zeros in place of something that the job doesn't give.
    pub stand_ins: Vec<MemoryId>,
}

/// All that is known of one element of one binding.
#[derive(Default)]
struct Element<'a> {
    bytes: Option<Source<'a>>,
    /// Each with its name, shape and byte offset.
    values: Vec<(&'a str, &'a Value, DataShape, usize)>,
    image: Option<Image>,
    sampler: Option<Sampler>,
    buffer_memory: Option<MemoryId>,
    /// More than one only where variables share the binding and no image fits them all.
    image_memories: Vec<(ImageLayout, MemoryId)>,
}

enum Source<'a> {
    Read(Cow<'a, [u8]>),
    InPlace(&'a mut [u8]),
}

type Elements<'a> = IndexMap<(Owner, u32), Element<'a>>;

/// The bytes that a buffer is extended to.
#[derive(Clone, Copy)]
struct Least {
    /// As run-time arrays count it.
    len: usize,
    /// In memory, which holds the fixed part of every block at the binding.
    room: usize,
}

impl<'a> Bindings<'a> {
    pub fn new(listing: &Listing, job: &'a mut Job) -> Result<Self> {
        ensure!(job.runs != Runs::Spent, "the job is for a single use, and has been run");
        let may_take = job.runs == Runs::One;
        if may_take {
            job.runs = Runs::Spent;
        }
        let mut elements = Elements::new();
        elements.entry((Owner::PushConstants, 0)).or_default().bytes =
            Some(Source::Read(Cow::Borrowed(&job.push_constants)));
        for (key, given) in &mut job.resources {
            if let Some((index, element)) = Resource::find(listing.resources.iter(), key)? {
                let entry = elements.entry((owner(listing, index), element)).or_default();
                // The caller's bytes replace a typed value that the job's file gives under another key.
                if !entry.values.is_empty() && job.origins.get(&Subject::Buffer(key.clone())) == Some(&Origin::Caller) {
                    entry.values.clear();
                }
                entry
                    .accept(listing, index, key, given, may_take)
                    .map_err(|error| error.within(format!("binding {key}")))?;
            }
        }
        let mut stage_inputs: Vec<(&str, Cow<Input>)> =
            job.inputs.iter().map(|(key, it)| (&**key, Cow::Borrowed(it))).collect();
        for (key, value) in &job.values {
            match &listing.fields_named(key)[..] {
                [(index, element, shape, offset)] => {
                    elements.entry((owner(listing, *index), *element)).or_default().values.push((
                        key,
                        value,
                        shape.clone(),
                        *offset,
                    ));
                }
                [] if inputs::ports_named(listing, key).is_some() => {
                    stage_inputs.push((key, Cow::Owned(Input::Constant(value.clone()))))
                }
                [] => unknown_name(listing, key, &job.values)?,
                several => {
                    let names: Vec<_> = several
                        .iter()
                        .map(|(index, ..)| format!("`{}.{key}`", listing.resources[*index].name))
                        .collect();
                    bail!("`{key}` could be {}", names.join(" or "));
                }
            }
        }

        let immutables = listing.immutables.iter().fold(Vec::new(), |mut words, (&slot, &bits)| {
            words.resize(slot as usize, 0);
            words.push(bits);
            words
        });
        let mut bindings = Self {
            stores: vec![Store::of_words(Vec::new()), Store::of_words(immutables)],
            bound: Vec::new(),
            feeds: vec![Feed::Zero; listing.inputs.len()],
            stand_ins: Vec::new(),
        };
        let mut total = 0;
        for (index, resource) in listing.resources.iter().enumerate() {
            let described = || {
                format!(
                    "binding {}`{}`",
                    resource.binding.map(|it| format!("{it}, ")).unwrap_or_default(),
                    resource.root_names().join("`, `")
                )
            };
            let bound =
                bindings.bind(listing, index, &mut elements, &mut total).map_err(|error| error.within(described()))?;
            bindings.bound.push(bound);
        }
        // With no other clone left, the texels of a single-use job are moved.
        drop(elements);
        bindings.own_written_images();
        let mut parameters = job.workgroups.to_vec();
        parameters.resize(FIRST_LENGTH as usize, 0);
        parameters.extend(bindings.stores.iter().map(|store| store.len() as u32));
        for (key, input) in stage_inputs {
            let fed = inputs::feed(listing, key, &input, job.vertices, &mut parameters, &mut bindings.feeds);
            fed.map_err(|error| error.within(format!("input `{key}`")))?;
        }
        bindings.stores[0] = Store::of_words(parameters);
        Ok(bindings)
    }

    /// `total` counts the bytes of zeros and copies so far.
    fn bind(
        &mut self,
        listing: &Listing,
        index: usize,
        elements: &mut Elements<'a>,
        total: &mut u64,
    ) -> Result<Vec<Bound>> {
        let (resource, owner) = (&listing.resources[index], owner(listing, index));
        let sharers: Vec<&Resource> = listing.sharers(owner).map(|(_, it)| it).collect();
        let given = elements.keys().filter(|(key, _)| *key == owner);
        let given = given.map(|(_, element)| element.saturating_add(1)).max().unwrap_or(1);
        let count = match resource.count {
            Count::Single => 1,
            Count::Array(count) => count,
            Count::Unbounded => given.min(limits::RESOURCES),
        };
        ensure!(given <= count || sharers.len() > 1, "the job gives {given} elements, but there is room for {count}");
        let constant = !sharers.iter().any(|it| it.is_writable());
        let blank = resource.image().map(|ty| shared_blank(ty, &sharers));

        let mut bound = Vec::new();
        for number in 0..count {
            let element = elements.entry((owner, number)).or_default();
            let mut layout = None;
            let memory = match (&resource.kind, &blank) {
                (ResourceKind::Buffer(BufferKind::Workgroup, shape), _) => {
                    self.add(Store::Workgroup(shape.fixed_bytes().div_ceil(4) as usize), constant, true)?
                }
                (ResourceKind::Buffer(..), _) => match element.buffer_memory {
                    Some(memory) => memory,
                    None => {
                        let is_given = element.bytes.is_some() || !element.values.is_empty();
                        let least = Least::of(&sharers, number, is_given);
                        let store = element.buffer(least, constant, listing.dialect == Dialect::Declared, total)?;
                        *element.buffer_memory.insert(self.add(store, constant, is_given)?)
                    }
                },
                (ResourceKind::Image { ty, .. }, Some(blank)) => {
                    let given = element.image_for(ty, resource.count, &sharers)?;
                    let image = given.as_ref().unwrap_or(blank);
                    layout = Some(image.layout().clone());
                    match element.image_memories.iter().find(|(known, _)| known == image.layout()) {
                        Some(&(_, memory)) => memory,
                        None => {
                            let memory = self.add(Store::Image(image.clone()), constant, given.is_some())?;
                            element.image_memories.push((image.layout().clone(), memory));
                            memory
                        }
                    }
                }
                _ => PARAMETERS,
            };
            bound.push(Bound { memory, layout, sampler: element.sampler.unwrap_or_default() });
        }
        Ok(bound)
    }

    fn add(&mut self, store: Store<'a>, constant: bool, is_given: bool) -> Result<MemoryId> {
        let index = u16::try_from(self.stores.len())
            .map_err(|_| Error::limit(format!("the job is past the limit of {} buffers and images", u16::MAX)))?;
        self.stores.push(store);
        let memory = MemoryId { index, constant };
        if !is_given {
            self.stand_ins.push(memory);
        }
        Ok(memory)
    }

    fn own_written_images(&mut self) {
        for bound in self.bound.iter().flatten().filter(|it| !it.memory.constant) {
            let store = &mut self.stores[usize::from(bound.memory.index)];
            *store = match std::mem::replace(store, Store::Workgroup(0)) {
                Store::Image(image) => Store::of_words(image.into_words()),
                other => other,
            };
        }
    }
}

/// The stand-in for a missing image. Where it can, it has the format that is written at the binding.
fn shared_blank(ty: &ImageType, sharers: &[&Resource]) -> Image {
    let is_written = sharers.iter().any(|it| it.is_writable());
    let formatted = sharers.iter().filter_map(|it| it.image()).filter(|it| it.storage && it.format.is_some());
    let mut blanks = formatted.filter(|_| is_written).map(Image::blank);
    blanks.find(|blank| blank.check(ty).is_ok()).unwrap_or_else(|| Image::blank(ty))
}

impl Least {
    /// Each element of a bindless array is meant for one of the blocks, so the others must not make it longer.
    fn of(sharers: &[&Resource], element: u32, is_given: bool) -> Self {
        let blocks = || sharers.iter().filter_map(|it| Some((it.count, it.shape()?.fixed_bytes() as usize)));
        let room = blocks().map(|(_, fixed)| fixed).max().unwrap_or(0);
        let smallest = blocks().map(|(_, fixed)| fixed).min().unwrap_or(0);
        let surely_used = blocks().filter(|(count, _)| *count == Count::Single && element == 0);
        let len = surely_used.map(|(_, fixed)| fixed).max().unwrap_or(smallest);
        Self { len: if is_given { len } else { room }, room }
    }
}

impl<'a> Element<'a> {
    /// With `may_take`, the job is left without its bytes and its image.
    fn accept(
        &mut self,
        listing: &Listing,
        index: usize,
        key: &'a str,
        given: &'a mut Given,
        may_take: bool,
    ) -> Result<()> {
        let resource = &listing.resources[index];
        let sharers = || listing.sharers(owner(listing, index)).map(|(_, it)| it);
        let kind = resource.kind_name().replace('_', " ");
        let block = resource.shape().or_else(|| sharers().find_map(Resource::shape));
        let has_image = sharers().any(|it| it.image().is_some());
        let has_sampler = sharers().any(Resource::has_sampler);
        ensure!(given.bytes.is_none() || block.is_some(), "the job gives a buffer, but the shader declares: {kind}");
        ensure!(given.image.is_none() || has_image, "the job gives an image, but the shader declares: {kind}");
        ensure!(
            given.sampler.is_none() || block.is_none() || has_sampler,
            "the job gives a sampler, but the shader declares: {kind}"
        );
        let image = if may_take { given.image.take() } else { given.image.clone() };
        self.image = image.or(self.image.take());
        self.sampler = given.sampler.or(self.sampler);
        self.bytes = Some(match &mut given.bytes {
            Some(Bytes::Read(Cow::Owned(bytes))) if may_take => Source::Read(Cow::Owned(std::mem::take(bytes))),
            Some(Bytes::Read(bytes)) => Source::Read(Cow::Borrowed(bytes)),
            Some(Bytes::InPlace(bytes)) => Source::InPlace(bytes),
            Some(Bytes::Typed(value)) => {
                self.values.extend(block.map(|shape| (key, &*value, shape.clone(), 0)));
                return Ok(());
            }
            None => return Ok(()),
        });
        Ok(())
    }

    /// None if the job gives none, or if this element of a bindless array is meant for another of the variables.
    fn image_for(&self, ty: &ImageType, count: Count, sharers: &[&Resource]) -> Result<Option<Image>> {
        let Some(image) = &self.image else { return Ok(None) };
        let fits_another = || sharers.iter().filter_map(|it| it.image()).any(|other| image.check(other).is_ok());
        match image.check(ty) {
            Ok(()) => Ok(Some(image.clone())),
            Err(_) if count != Count::Single && fits_another() => Ok(None),
            Err(mismatch) => Err(mismatch),
        }
    }

    fn buffer(&mut self, least: Least, constant: bool, is_exact: bool, total: &mut u64) -> Result<Store<'a>> {
        let fits = |bytes: &[u8]| {
            let is_words = bytemuck::try_cast_slice::<u8, u32>(bytes).is_ok();
            self.values.is_empty() && bytes.len() >= least.room.max(4) && is_words
        };
        let source = self.bytes.take().unwrap_or(Source::Read(Cow::Borrowed(&[])));
        let len = match &source {
            Source::Read(bytes) => bytes.len(),
            Source::InPlace(bytes) => bytes.len(),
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
        };
        for (name, value, shape, offset) in &self.values {
            value.write(shape, *offset, bytes.to_mut(), is_exact).map_err(|error| error.within(format!("`{name}`")))?;
        }
        let (len, room) = (bytes.len().max(least.len), bytes.len().max(least.room));
        *total += room as u64;
        if *total > limits::RESOURCE_BYTES {
            return Err(too_large());
        }
        Ok(Store::Owned(Owned { words: Words::new(bytes, room), len, room, origin }))
    }
}
