//! Fits a job's data to a listing: the memory behind each resource, and what the kernel must be specialised to.
//!
//! Keys are [`resolved`] by the rules in [`names`]. What they give is gathered for each [`element`] of a binding, which
//! then gets its [`store`].

mod built_ins;
mod element;
mod inputs;
pub(super) mod names;
pub(super) mod resolved;
pub(super) mod store;

use std::borrow::Cow;

use super::control::Access;
use super::data::{Data, Input};
use super::extent::Dimensions;
use super::provenance::{Origin, Provenance, Subject};
use crate::error::{Error, Result, ensure};
use crate::execute::abi::{Bound, BuiltInFeed, FIRST_LENGTH, Feed, PARAMETERS};
use crate::execute::kernel::MemoryId;
use crate::limits;
use crate::listing::{BufferKind, Count, Dialect, Listing, Resource, ResourceKind};
use crate::resource::{Image, ImageType};
use element::{Element, Elements, Least, Patch, Source};
use inputs::Feeder;
use names::{Field, Owner, owner};
use resolved::{Destination, Resolver};
use store::{Store, Stores};

pub(super) struct Bindings<'a> {
    pub stores: Stores<'a>,
    /// For each resource, each of its elements.
    pub bound: Vec<Vec<Bound>>,
    /// For each input port.
    pub feeds: Vec<Feed>,
    pub built_ins: Vec<BuiltInFeed>,
}

pub(super) fn bind<'a>(
    mut names: Resolver,
    data: &'a mut Data,
    provenance: &Provenance,
    dimensions: Dimensions,
    access: Access,
) -> Result<Bindings<'a>> {
    let listing = names.listing;
    let mut elements = Elements::new();
    elements.entry((Owner::PushConstants, 0)).or_default().bytes =
        Some(Source::of_push_constants(listing, &data.push_constants));
    let mut filled_bytes = 0;
    for (key, given) in &mut data.resources {
        let Some(place) = names.resource(key)? else { continue };
        let element = elements.entry((owner(listing, place.resource), place.element)).or_default();
        // The caller's bytes replace a typed value that the job's file gives under another key.
        if !element.patches.is_empty() && provenance.origins.get(&Subject::Buffer(key.clone())) == Some(&Origin::Caller)
        {
            element.patches.clear();
        }
        let accepted = element.accept(listing, place.resource, key, given, access, &mut filled_bytes);
        accepted.map_err(|error| error.within(format!("binding {key}")))?;
    }
    let mut inputs: Vec<_> = data.inputs.iter().map(|(key, input)| (key, Cow::Borrowed(input))).collect();
    for (name, value) in &data.values {
        match names.value(name, &data.values)?.clone() {
            Destination::Field(Field { buffer, shape, byte_offset }) => {
                let element = elements.entry((owner(listing, buffer.resource), buffer.element)).or_default();
                element.patches.push(Patch { name, value, shape, byte_offset });
            }
            Destination::Input => inputs.push((name, Cow::Owned(Input::Constant(value.clone())))),
            Destination::Nowhere => {}
        }
    }
    let (mut stores, bound) = allocate(listing, elements)?;

    let mut parameters = dimensions.workgroups.to_vec();
    parameters.resize(FIRST_LENGTH as usize, 0);
    parameters.extend(stores.all.iter().map(|store| store.len() as u32));
    let feeds = vec![Feed::Zero; listing.inputs.len()];
    let mut feeder = Feeder { listing, vertices: dimensions.vertices, parameters, feeds, built_ins: Vec::new() };
    for (key, input) in inputs {
        let fed = names.input(key).and_then(|inlet| feeder.feed(key, &input, inlet));
        fed.map_err(|error| error.within(format!("input `{key}`")))?;
    }
    stores.all[usize::from(PARAMETERS.index)] = Store::of_words(feeder.parameters);
    Ok(Bindings { stores, bound, feeds: feeder.feeds, built_ins: feeder.built_ins })
}

/// Gives every element of every resource its memory.
fn allocate<'a>(listing: &Listing, mut elements: Elements<'a>) -> Result<(Stores<'a>, Vec<Vec<Bound>>)> {
    let mut allocator = Allocator { listing, stores: Stores::new(immutable_words(listing)), buffer_bytes: 0 };
    let mut bound = Vec::new();
    for (index, resource) in listing.resources.iter().enumerate() {
        bound.push(allocator.resource(index, &mut elements).map_err(|error| within_binding(error, resource))?);
    }
    // With no other clone left, the texels of a single-use job are moved.
    drop(elements);
    let mut stores = allocator.stores;
    for written in bound.iter().flatten().filter(|it| !it.memory.constant) {
        stores.all[usize::from(written.memory.index)].own_texels();
    }
    Ok((stores, bound))
}

fn within_binding(error: Error, resource: &Resource) -> Error {
    let binding = resource.binding.map(|it| format!("{it}, ")).unwrap_or_default();
    error.within(format!("binding {binding}`{}`", resource.root_names().join("`, `")))
}

fn immutable_words(listing: &Listing) -> Vec<u32> {
    let mut words = Vec::new();
    for (&slot, &bits) in &listing.immutables {
        words.resize(slot as usize, 0);
        words.push(bits);
    }
    words
}

struct Allocator<'l, 'a> {
    listing: &'l Listing,
    stores: Stores<'a>,
    /// Of the zeros and copies so far.
    buffer_bytes: u64,
}

impl<'a> Allocator<'_, 'a> {
    fn resource(&mut self, index: usize, elements: &mut Elements<'a>) -> Result<Vec<Bound>> {
        let resource = &self.listing.resources[index];
        let owner = owner(self.listing, index);
        let sharers: Vec<&Resource> = self.listing.sharers(owner).collect();
        let given = elements.keys().filter(|(key, _)| *key == owner);
        let given = given.map(|(_, element)| element.saturating_add(1)).max().unwrap_or(1);
        let count = match resource.count {
            Count::Single => 1,
            Count::Array(count) => count,
            Count::Unbounded => given.min(limits::RESOURCES),
        };
        ensure!(given <= count || sharers.len() > 1, "the job gives {given} elements, but there is room for {count}");
        let constant = !sharers.iter().any(|it| it.is_writable());

        let mut blank = None;
        let mut bound = Vec::new();
        for number in 0..count {
            let element = elements.entry((owner, number)).or_default();
            let mut layout = None;
            let memory = match &resource.kind {
                ResourceKind::Buffer(BufferKind::Workgroup, shape) => {
                    self.stores.add(Store::Workgroup(shape.fixed_bytes().div_ceil(4) as usize), constant, true)?
                }
                ResourceKind::Buffer(..) => self.buffer(element, number, &sharers, constant)?,
                ResourceKind::Image { ty, .. } => {
                    let given = element.image_for(ty, resource.count, &sharers)?;
                    let image = match &given {
                        Some(image) => image,
                        None => blank.get_or_insert_with(|| shared_blank(ty, &sharers)),
                    };
                    layout = Some(image.layout().clone());
                    self.image(element, image, constant, given.is_some())?
                }
                // It has no memory, so any will do.
                ResourceKind::Sampler => PARAMETERS,
            };
            let fills_memory = self.stores.all[usize::from(memory.index)].fills_its_words();
            bound.push(Bound { memory, layout, sampler: element.sampler.unwrap_or_default(), fills_memory });
        }
        Ok(bound)
    }

    fn buffer(
        &mut self,
        element: &mut Element<'a>,
        number: u32,
        sharers: &[&Resource],
        constant: bool,
    ) -> Result<MemoryId> {
        if let Some(memory) = element.buffer_memory {
            return Ok(memory);
        }
        let is_given = element.bytes.is_some() || !element.patches.is_empty();
        let is_exact = self.listing.dialect == Dialect::Declared;
        let store = element.buffer(Least::of(sharers, number, is_given), constant, is_exact, &mut self.buffer_bytes)?;
        let memory = self.stores.add(store, constant, is_given)?;
        element.buffer_memory = Some(memory);
        Ok(memory)
    }

    fn image(&mut self, element: &mut Element, image: &Image, constant: bool, is_given: bool) -> Result<MemoryId> {
        if let Some(&(_, memory)) = element.image_memories.iter().find(|(known, _)| known == image.layout()) {
            return Ok(memory);
        }
        let memory = self.stores.add(Store::Image(image.clone()), constant, is_given)?;
        element.image_memories.push((image.layout().clone(), memory));
        Ok(memory)
    }
}

/// The stand-in for a missing image. Where it can, it has the format that is written at the binding.
fn shared_blank(ty: &ImageType, sharers: &[&Resource]) -> Image {
    let is_written = sharers.iter().any(|it| it.is_writable());
    let formatted = sharers.iter().filter_map(|it| it.image()).filter(|it| it.storage && it.format.is_some());
    let mut blanks = formatted.filter(|_| is_written).map(Image::blank);
    blanks.find(|blank| blank.check(ty).is_ok()).unwrap_or_else(|| Image::blank(ty))
}
