//! Fits a job's data to a listing: the memory behind each resource, and what the kernel must be specialised to.
//!
//! Keys are [`resolved`] by the rules in [`names`]. What they give is gathered for each [`element`] of a binding, which
//! [`allocate`] then gives its [`store`]. The job's [`named`] buffers come first, since bindings may share them.

mod allocate;
mod built_ins;
mod element;
mod inputs;
mod named;
pub(super) mod names;
pub(super) mod resolved;
pub(super) mod store;

use std::borrow::Cow;

use super::control::Access;
use super::data::{Data, Input};
use super::extent::Dimensions;
use super::provenance::{Origin, Provenance, Subject};
use crate::error::Result;
use crate::execute::abi::{BuiltInFeed, Choices, FIRST_LENGTH, Feed, PARAMETERS, Subgroups};
use crate::execute::kernel::VECTOR_LANES;
use crate::listing::{Listing, Stage};
use allocate::Allocator;
use element::{Elements, Patch, Source};
use inputs::Feeder;
use names::{Field, Owner, owner};
use resolved::{Destination, Resolver};
use store::{Store, Stores};

pub(super) struct Bindings<'a> {
    pub stores: Stores<'a>,
    /// For each resource.
    pub bound: Vec<Choices>,
    /// For each input port.
    pub feeds: Vec<Feed>,
    pub built_ins: Vec<BuiltInFeed>,
    pub subgroups: Subgroups,
}

pub(super) fn bind<'a>(
    mut names: Resolver,
    data: &'a mut Data,
    provenance: &Provenance,
    dimensions: Dimensions,
    access: Access,
) -> Result<Bindings<'a>> {
    let listing = names.listing;
    data.resolve_addresses()?;
    let mut elements = Elements::new();
    elements.entry((Owner::PushConstants, 0)).or_default().bytes =
        Some(Source::of_push_constants(listing, &data.push_constants));
    for (index, resource) in listing.resources.iter().enumerate().filter(|(_, it)| !it.initial.is_empty()) {
        elements.entry((owner(listing, index), 0)).or_default().bytes = Some(Source::of_initial_values(resource));
    }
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
    let mut allocator = Allocator::new(listing);
    allocator.name_buffers(&mut data.buffers, &mut elements, access)?;
    let (mut stores, bound) = allocator.finish(elements)?;
    let subgroups = subgroups(listing, dimensions.subgroup_size, &mut stores)?;

    let is_picture = listing.stage == Stage::Fragment;
    let mut parameters = if is_picture { dimensions.picture.to_vec() } else { dimensions.workgroups.to_vec() };
    parameters.resize(FIRST_LENGTH as usize, 0);
    parameters.extend(stores.all.iter().map(|store| store.len() as u32));
    let feeds = vec![Feed::Zero; listing.inputs.len()];
    let mut feeder = Feeder { listing, vertices: dimensions.vertices, parameters, feeds, built_ins: Vec::new() };
    for (key, input) in inputs {
        let fed = names.input(key).and_then(|inlet| feeder.feed(key, &input, inlet));
        fed.map_err(|error| error.within(format!("input `{key}`")))?;
    }
    stores.all[usize::from(PARAMETERS.index)] = Store::of_words(feeder.parameters);
    Ok(Bindings { stores, bound, feeds: feeder.feeds, built_ins: feeder.built_ins, subgroups })
}

fn subgroups(listing: &Listing, wanted_size: Option<u32>, stores: &mut Stores) -> Result<Subgroups> {
    let size = listing.subgroup_size(wanted_size)?;
    // A workgroup may count on a subgroup running in step, with no op that shows it.
    if !matches!(listing.stage, Stage::Compute { .. }) && !listing.sees_subgroups() {
        return Ok(Subgroups::default());
    }
    // The drivers replace this store.
    let crossing =
        (size as usize > VECTOR_LANES).then(|| stores.add(Store::Borrowed(&[0]), false, true)).transpose()?;
    Ok(Subgroups { size, crossing })
}
