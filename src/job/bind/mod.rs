//! Fits a job's data to a listing: the memory behind each resource, and what the kernel must be specialised to.
//!
//! Keys are [`resolved`] by the rules in [`names`]. What they give is gathered for each [`element`] of a binding, which
//! [`allocate`] then gives its [`store`]. The job's [`named`] buffers come first, since bindings may share them; in a
//! sequence they are [`shared`] with other passes.

mod allocate;
mod attributes;
mod buffer_types;
mod built_ins;
pub(super) mod element;
mod inputs;
mod named;
pub(super) mod names;
pub(super) mod resolved;
pub(super) mod shared;
pub(super) mod store;

use std::borrow::Cow;

use indexmap::IndexSet;

use super::control::Access;
use super::data::value::Value;
use super::data::{Data, Input};
use super::extent::Dimensions;
use super::provenance::{Origin, Provenance, Subject};
use crate::error::Result;
use crate::execute::abi::{BuiltInFeed, Choices, FIRST_LENGTH, Feed, PARAMETERS, Subgroups};
use crate::execute::kernel::VECTOR_LANES;
use crate::listing::{Listing, Stage};
use allocate::Allocator;
pub(super) use attributes::Vertices;
use element::{Elements, Patch, Source};
use inputs::Feeder;
use names::{Field, Owner, owner};
use resolved::{Destination, Resolver};
use shared::{Named, Update};
use store::{Store, Stores};

pub(super) struct Bindings<'a> {
    pub stores: Stores<'a>,
    /// For each resource.
    pub bound: Vec<Choices>,
    /// For each input port.
    pub feeds: Vec<Feed>,
    pub built_ins: Vec<BuiltInFeed>,
    /// Of a draw.
    pub vertices: Option<Vertices>,
    /// Of a sequence: the values for its named buffers, and the slots that the shaders can write.
    pub updates: Vec<Update<'a>>,
    pub written: IndexSet<usize>,
}

/// What a pass gets from its sequence.
pub(super) struct Surroundings<'n, 'a> {
    pub named: &'n Named<'n>,
    /// Those of the whole job's that its shaders have a use for, and whether each wins over those of a job file.
    pub values: Vec<(&'a String, &'a Value, Origin)>,
    pub draws_vertices: bool,
}

pub(super) fn bind<'a>(
    mut names: Resolver,
    data: &'a mut Data,
    provenance: &Provenance,
    dimensions: Dimensions,
    access: Access,
    surroundings: Option<Surroundings<'_, 'a>>,
) -> Result<Bindings<'a>> {
    let listing = names.listing;
    let buffer_names = match &surroundings {
        Some(surroundings) => surroundings.named.buffer_names().cloned().collect(),
        None => data.buffers.keys().cloned().collect(),
    };
    data.resolve_addresses(&buffer_names)?;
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
    for (name, value) in values_in_order(&data.values, provenance, surroundings.as_ref()) {
        match names.value(name, &data.values)?.clone() {
            Destination::Fields(fields) => {
                for (Field { buffer, shape, byte_offset }, value) in names.spread(name, fields, value, &data.values)? {
                    let element = elements.entry((owner(listing, buffer.resource), buffer.element)).or_default();
                    element.patches.push(Patch { name, value, shape, byte_offset });
                }
            }
            Destination::Input => inputs.push((name, Cow::Owned(Input::Constant(value.clone())))),
            Destination::Nowhere => {}
        }
    }
    let mut allocator = Allocator::new(listing);
    let (sharing, updates) = match &surroundings {
        Some(surroundings) => {
            allocator.share(surroundings.named, &mut elements).map(|(it, updates)| (Some(it), updates))?
        }
        None => allocator.add_named_buffers(&mut data.buffers, &mut elements, access).map(|()| (None, Vec::new()))?,
    };
    let (stores, bound) = allocator.finish(elements)?;

    let is_grid = matches!(listing.stage, Stage::Compute { .. });
    let mut parameters = if is_grid { dimensions.workgroups.to_vec() } else { dimensions.picture.to_vec() };
    parameters.resize(FIRST_LENGTH as usize, 0);
    parameters.extend(stores.all.iter().map(|store| store.len() as u32));
    let draws_vertices = surroundings.is_some_and(|it| it.draws_vertices);
    let mut feeder = Feeder {
        listing,
        vertices: Some(dimensions.vertices).filter(|_| !draws_vertices || provenance.asks_for(&Subject::Vertices)),
        draws_vertices,
        parameters,
        feeds: vec![Feed::Zero; listing.inputs.len()],
        built_ins: Vec::new(),
        stores,
        sharing,
        held: [None; 2],
    };
    let blame = |key: &str| {
        let context = format!("input `{key}`");
        move |error: crate::error::Error| error.within(context)
    };
    for (key, attribute) in &mut data.attributes {
        names
            .input(key)
            .and_then(|inlet| feeder.feed_attribute(attribute, data.mesh.as_ref(), inlet, access))
            .map_err(blame(key))?;
    }
    for (key, input) in inputs {
        names.input(key).and_then(|inlet| feeder.feed(key, &input, inlet)).map_err(blame(key))?;
    }
    let vertices =
        draws_vertices.then(|| feeder.vertices_of(&mut data.drawing, data.mesh.as_ref(), access)).transpose()?;
    let Feeder { mut stores, parameters, feeds, built_ins, sharing, .. } = feeder;
    stores.all[usize::from(PARAMETERS.index)] = Store::of_words(parameters);
    let written = sharing.map(|sharing| sharing.written).unwrap_or_default();
    Ok(Bindings { stores, bound, feeds, built_ins, vertices, updates, written })
}

/// The later win: what a caller gives over what a file does, and else a pass's own over the whole job's.
fn values_in_order<'a>(
    own: &'a indexmap::IndexMap<String, Value>,
    provenance: &Provenance,
    surroundings: Option<&Surroundings<'_, 'a>>,
) -> Vec<(&'a String, &'a Value)> {
    let Some(Surroundings { values: shared, .. }) = surroundings else { return own.iter().collect() };
    let origin =
        |name: &String| provenance.origins.get(&Subject::Value(name.clone())).copied().unwrap_or(Origin::Caller);
    let mut all: Vec<_> =
        shared.iter().copied().chain(own.iter().map(|(name, value)| (name, value, origin(name)))).collect();
    all.sort_by_key(|(.., origin)| *origin == Origin::Caller);
    all.into_iter().map(|(name, value, _)| (name, value)).collect()
}

pub(super) fn subgroups(listing: &Listing, wanted_size: Option<u32>, stores: &mut Stores) -> Result<Subgroups> {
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
