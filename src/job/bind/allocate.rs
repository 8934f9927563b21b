//! Gives every element of every resource its memory, and every view the memories that it may lead to.

use super::element::{Element, Elements, Least};
use super::names::{Owner, owner};
use super::store::{Store, Stores};
use crate::error::{Error, Result, ensure};
use crate::execute::abi::{Bound, Choices, PARAMETERS};
use crate::execute::kernel::MemoryId;
use crate::job::data::address::physical_number;
use crate::limits;
use crate::listing::{BufferKind, Count, Dialect, Listing, MemoryOp, Op, Resource, ResourceKind};
use crate::resource::{Image, ImageType};

/// In a writable array of up to this many, each element that the job leaves out has zeros of its own.
const LONGEST_FULL_ARRAY: u32 = 4_096;

pub(super) struct Allocator<'l, 'a> {
    pub listing: &'l Listing,
    pub stores: Stores<'a>,
    /// Of the zeros and copies so far.
    pub buffer_bytes: u64,
    /// The named buffers, in the order that gives their addresses.
    pub addressed: Vec<MemoryId>,
}

impl<'l, 'a> Allocator<'l, 'a> {
    pub fn new(listing: &'l Listing) -> Self {
        Self { listing, stores: Stores::new(), buffer_bytes: 0, addressed: Vec::new() }
    }

    pub fn finish(mut self, mut elements: Elements<'a>) -> Result<(Stores<'a>, Vec<Choices>)> {
        let (listing, mut bound) = (self.listing, Vec::new());
        for (index, resource) in listing.resources.iter().enumerate() {
            let choices = if resource.is_view() { Ok(Choices::default()) } else { self.resource(index, &mut elements) };
            bound.push(choices.map_err(|error| within_binding(error, resource))?);
        }
        // With no other clone left, the texels of a single-use job are moved.
        drop(elements);
        for written in bound.iter().flat_map(Choices::all).filter(|it| !it.memory.constant) {
            self.stores.all[usize::from(written.memory.index)].own_texels();
        }
        if listing.resources.iter().any(Resource::is_view) {
            self.bind_views(&mut bound);
        }
        Ok((self.stores, bound))
    }

    fn bind_views(&self, bound: &mut [Choices]) {
        let named = self.addressed.iter().enumerate();
        let physical: Vec<_> = named.map(|(place, memory)| (physical_number(place), Bound::to(*memory))).collect();
        let taking = self.listing.instructions.iter().filter(|it| it.op() == Op::Memory(MemoryOp::AddressOf));
        let taken: indexmap::IndexSet<usize> = taking.filter_map(|it| it.buffer()).collect();
        let memories = taken.into_iter().flat_map(|resource| bound[resource].all());
        let mut logical: Vec<_> = memories.map(|bound| (bound.logical_number(), bound.clone())).collect();
        logical.sort_by_key(|(number, _)| *number);
        logical.dedup_by_key(|(number, _)| *number);
        for (resource, choices) in self.listing.resources.iter().zip(bound) {
            match resource.buffer() {
                Some((BufferKind::PhysicalView, _)) => choices.listed = physical.clone(),
                Some((BufferKind::LogicalView, _)) => choices.listed = logical.clone(),
                _ => {}
            }
        }
    }

    fn resource(&mut self, index: usize, elements: &mut Elements<'a>) -> Result<Choices> {
        let (resource, owner) = (&self.listing.resources[index], owner(self.listing, index));
        let sharers: Vec<&Resource> = self.listing.sharers(owner).collect();
        let mut numbers = numbers_of(owner, elements);
        let given = numbers.last().map_or(1, |last| last.saturating_add(1));
        let count = match resource.count {
            Count::Single => 1,
            Count::Array(count) => count,
            // Any sampler that is left out is the default one.
            Count::Unbounded if resource.kind == ResourceKind::Sampler => limits::RESOURCE_ELEMENTS,
            Count::Unbounded => given.min(limits::RESOURCE_ELEMENTS),
        };
        ensure!(given <= count || sharers.len() > 1, "the job gives {given} elements, but there is room for {count}");
        let constant = !sharers.iter().any(|it| it.is_writable());
        if count == 1 || !constant && count <= LONGEST_FULL_ARRAY {
            numbers = (0..count).collect();
        }

        let mut choices = Choices { count, ..Choices::default() };
        for number in numbers.into_iter().take_while(|&number| number < count) {
            let element = elements.entry((owner, number)).or_default();
            choices.listed.push((number, self.element(resource, element, number, &sharers, constant)?));
        }
        if choices.listed.len() < count as usize {
            choices.others = Some(self.element(resource, &mut Element::default(), count, &sharers, true)?);
        }
        Ok(choices)
    }

    fn element(
        &mut self,
        resource: &Resource,
        element: &mut Element<'a>,
        number: u32,
        sharers: &[&Resource],
        constant: bool,
    ) -> Result<Bound> {
        let bound = match &resource.kind {
            ResourceKind::Buffer(BufferKind::Workgroup, shape) => {
                let store = Store::Workgroup(shape.fixed_bytes().div_ceil(4) as usize);
                Bound {
                    workgroup_bytes: Some(shape.fixed_bytes()),
                    ..Bound::to(self.stores.add(store, constant, true)?)
                }
            }
            ResourceKind::Buffer(..) => Bound::to(self.buffer(element, number, sharers, constant)?),
            ResourceKind::Image { ty, .. } => match element.shared_image_for(ty, resource.count, sharers)? {
                Some((layout, memory)) => Bound { layout: Some(layout), ..Bound::to(memory) },
                None => {
                    let given = element.image_for(ty, resource.count, sharers)?;
                    let is_given = given.is_some();
                    let image = given.unwrap_or_else(|| shared_blank(ty, sharers));
                    let memory = self.image(element, &image, constant, is_given)?;
                    Bound { layout: Some(image.layout().clone()), ..Bound::to(memory) }
                }
            },
            // It has no memory, so any will do.
            ResourceKind::Sampler => Bound::to(PARAMETERS),
        };
        let fills_memory = self.stores.all[usize::from(bound.memory.index)].fills_its_words();
        Ok(Bound { sampler: element.sampler.unwrap_or_default(), fills_memory, ..bound })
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

/// Of the elements that a binding has so far, in ascending order.
fn numbers_of(owner: Owner, elements: &Elements) -> Vec<u32> {
    let mut numbers: Vec<u32> = elements.keys().filter(|(key, _)| *key == owner).map(|(_, number)| *number).collect();
    numbers.sort_unstable();
    numbers
}

pub(super) fn within_binding(error: Error, resource: &Resource) -> Error {
    let binding = resource.binding.map(|it| format!("{it}, ")).unwrap_or_default();
    error.within(format!("binding {binding}`{}`", resource.root_names().join("`, `")))
}

/// The stand-in for a missing image. Where it can, it has the format that is written at the binding.
fn shared_blank(ty: &ImageType, sharers: &[&Resource]) -> Image {
    let is_written = sharers.iter().any(|it| it.is_writable());
    let formatted = sharers.iter().filter_map(|it| it.image()).filter(|it| it.storage && it.format.is_some());
    let mut blanks = formatted.filter(|_| is_written).map(Image::blank);
    blanks.find(|blank| blank.check(ty).is_ok()).unwrap_or_else(|| Image::blank(ty))
}
