//! Finds the resources and members that a job's keys name.

use indexmap::IndexMap;

use super::{Value, inputs, path};
use crate::error::{Error, Result};
use crate::listing::{
    Binding, BufferKind, Count, DataShape, Dialect, Listing, Resource, ResourceKind, without_subscript,
};

/// Variables that share a binding share its memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Owner {
    Binding(Binding),
    PushConstants,
    Itself(usize),
}

pub(super) fn owner(listing: &Listing, index: usize) -> Owner {
    match &listing.resources[index] {
        Resource { binding: Some(binding), .. } => Owner::Binding(*binding),
        Resource { kind: ResourceKind::Buffer(BufferKind::PushConstant, _), .. } => Owner::PushConstants,
        _ => Owner::Itself(index),
    }
}

/// `("lights", 2, ".range")` for `lights[2].range`.
fn split_element(key: &str) -> (&str, Option<u32>, &str) {
    let (name, rest) = key.split_at(key.find(['.', '[']).unwrap_or(key.len()));
    let indexed = rest
        .strip_prefix('[')
        .and_then(|rest| rest.split_once(']'))
        .and_then(|(index, rest)| Some((index.parse().ok()?, rest)));
    indexed.map_or((name, None, rest), |(index, rest)| (name, Some(index), rest))
}

impl Resource {
    /// The resource and element that a key names. None for a binding that none of them has.
    pub(crate) fn find<'r>(all: impl Iterator<Item = &'r Resource> + Clone, key: &str) -> Result<Option<(usize, u32)>> {
        let (name, element, rest) = split_element(key);
        let binding = name
            .split_once(':')
            .and_then(|(set, binding)| Some(Binding { set: set.parse().ok()?, binding: binding.parse().ok()? }));
        let is_named = |it: &Resource| {
            binding.map_or_else(|| it.root_names().contains(&name), |binding| it.binding == Some(binding))
        };
        match all.clone().position(is_named) {
            Some(index) if rest.is_empty() => Ok(Some((index, element.unwrap_or(0)))),
            None if binding.is_some() && rest.is_empty() => Ok(None),
            _ => Err(Error::invalid(format!("`{key}` is neither SET:BINDING nor a resource of the shader"))
                .suggesting(name, all.flat_map(Resource::root_names))),
        }
    }
}

impl Listing {
    /// Whether two keys of a [`crate::Job`], such as a name and a `SET:BINDING`, mean the same buffer or image.
    pub fn is_same_resource(&self, key: &str, other: &str) -> bool {
        self.element_named(key).is_some_and(|element| self.element_named(other) == Some(element))
    }

    pub(super) fn element_named(&self, key: &str) -> Option<(Owner, u32)> {
        let (index, element) = Resource::find(self.resources.iter(), key).ok()??;
        Some((owner(self, index), element))
    }

    /// The variables that have this owner, each with its index.
    pub(super) fn sharers(&self, wanted: Owner) -> impl Iterator<Item = (usize, &Resource)> {
        self.resources.iter().enumerate().filter(move |(index, _)| owner(self, *index) == wanted)
    }

    /// The resources, elements and parts that a name may mean. Those that it names in full hide the others.
    pub(super) fn fields_named(&self, key: &str) -> Vec<(usize, u32, DataShape, usize)> {
        let buffers = self.resources.iter().enumerate().filter_map(|(index, it)| Some((index, it, it.buffer()?)));
        let buffers = buffers.filter(|(.., (kind, _))| *kind != BufferKind::Workgroup);
        let (name, element, after_element) = split_element(key);
        let found = |in_full: bool| -> Vec<_> {
            let field = |(index, resource, (_, shape)): (usize, &Resource, (BufferKind, &DataShape))| {
                let (element, path) = match resource.count {
                    Count::Single if in_full == resource.name.is_empty() => (0, key),
                    _ if !in_full || resource.name != name => return None,
                    Count::Single => (0, &key[name.len()..]),
                    _ => (element?, after_element),
                };
                path::follow(shape, path).map(|(shape, offset)| (index, element, shape, offset))
            };
            buffers.clone().filter_map(field).collect()
        };
        Some(found(true)).filter(|found| !found.is_empty()).unwrap_or_else(|| found(false))
    }

    fn settable_names(&self) -> Vec<String> {
        let buffers = self.resources.iter().filter_map(|it| Some((it, it.shape()?)));
        let names = buffers.flat_map(|(it, shape)| {
            path::member_names(shape).into_iter().chain([without_subscript(&it.name).to_owned()])
        });
        names.filter(|name| !name.is_empty()).chain(inputs::names(self)).collect()
    }
}

/// Skia's text shows only the uniforms that a shader reads, so there only a near miss of one that isn't set is wrong.
pub(super) fn unknown_name(listing: &Listing, key: &str, given: &IndexMap<String, Value>) -> Result<()> {
    let (names, (root, ..)) = (listing.settable_names(), split_element(key));
    let is_near_miss = |name: &String| strsim::osa_distance(name, root) == 1 && !given.contains_key(name);
    if listing.dialect == Dialect::Skia && !names.iter().any(is_near_miss) {
        return Ok(());
    }
    Err(Error::invalid(format!("the shader has no uniform, buffer member or input `{key}`")).suggesting(root, names))
}
