//! Finds the resources, members and inputs that a job's keys name.

use indexmap::IndexMap;

use super::built_ins::BuiltInPart;
use crate::error::{Error, Result};
use crate::job::data::path;
use crate::job::data::value::Value;
use crate::listing::{
    Binding, BufferKind, Count, DataShape, Dialect, Listing, Port, PortKey, Resource, ResourceKind, without_subscript,
};

/// Variables that share a binding share its memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Owner {
    Binding(Binding),
    PushConstants,
    Itself(usize),
}

pub(crate) fn owner(listing: &Listing, index: usize) -> Owner {
    match &listing.resources[index] {
        Resource { binding: Some(binding), .. } => Owner::Binding(*binding),
        Resource { kind: ResourceKind::Buffer(BufferKind::PushConstant, _), .. } => Owner::PushConstants,
        _ => Owner::Itself(index),
    }
}

/// One element of an array of resources. A resource that is no array has only element 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    /// An index into the resources that were searched.
    pub resource: usize,
    pub element: u32,
}

/// A part of a buffer.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Field {
    pub buffer: Place,
    pub shape: DataShape,
    pub byte_offset: usize,
}

/// An input that gets some of a value's numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FedPort {
    /// An index into [`Listing::inputs`].
    pub port: usize,
    pub first_number: usize,
}

/// Where the value of a stage input goes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Inlet {
    /// Empty for a location that the shader doesn't use.
    Ports(Vec<FedPort>),
    BuiltIn(BuiltInPart),
}

/// An input that is no built-in.
pub(crate) struct LocatedInput<'a> {
    pub index: usize,
    pub port: &'a Port,
    pub location: u32,
    pub component: u32,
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

/// How a key starts: with the name of its block, where that has one; without it; or with that of the block's type.
#[derive(Clone, Copy)]
enum Naming {
    InFull,
    WithoutBlock,
    ByType,
}

impl Resource {
    /// The resource and element that a key names. None for a binding that none of them has.
    pub(crate) fn find<'r>(all: impl Iterator<Item = &'r Resource> + Clone, key: &str) -> Result<Option<Place>> {
        let (name, element, rest) = split_element(key);
        let binding = name
            .split_once(':')
            .and_then(|(set, binding)| Some(Binding { set: set.parse().ok()?, binding: binding.parse().ok()? }));
        let is_named = |it: &Resource| {
            binding
                .map_or_else(|| !it.is_view() && it.root_names().contains(&name), |binding| it.binding == Some(binding))
        };
        let by_type = || all.clone().position(|it| it.type_name.as_deref() == Some(name));
        match all.clone().position(is_named).or_else(by_type) {
            Some(resource) if rest.is_empty() => Ok(Some(Place { resource, element: element.unwrap_or(0) })),
            None if binding.is_some() && rest.is_empty() => Ok(None),
            _ => Err(Error::invalid(format!("`{key}` is neither SET:BINDING nor a resource of the shader"))
                .suggesting(name, all.filter(|it| !it.is_view()).flat_map(Resource::root_names))),
        }
    }

    /// The parts of buffers that a name may mean. Those that it names in full hide the others.
    pub(crate) fn fields_named<'r>(all: impl Iterator<Item = &'r Resource> + Clone, key: &str) -> Vec<Field> {
        let named = |naming| -> Vec<Field> {
            all.clone().enumerate().filter_map(|(index, resource)| resource.field(index, key, naming)).collect()
        };
        let mut by_each = [Naming::InFull, Naming::WithoutBlock, Naming::ByType].into_iter().map(named);
        by_each.find(|fields| !fields.is_empty()).unwrap_or_default()
    }

    fn field(&self, index: usize, key: &str, naming: Naming) -> Option<Field> {
        let shape = self.shape().filter(|_| self.is_set_by_jobs())?;
        let (name, element, after_element) = split_element(key);
        let is_member = name.is_empty() || shape.member(name).is_some();
        let (element, path) = match (naming, self.count) {
            (Naming::InFull, Count::Single) if self.name.is_empty() && is_member => (0, key),
            (Naming::ByType, _) if self.type_name.as_deref() == Some(name) => (0, &key[name.len()..]),
            (Naming::InFull, Count::Single) if self.name == name => (0, &key[name.len()..]),
            (Naming::InFull, Count::Array(_) | Count::Unbounded) if self.name == name => (element?, after_element),
            (Naming::WithoutBlock, Count::Single) if !self.name.is_empty() => (0, key),
            _ => return None,
        };
        let (shape, byte_offset) = path::follow(shape, path)?;
        Some(Field { buffer: Place { resource: index, element }, shape, byte_offset })
    }
}

impl Field {
    /// The error for a key that names several. `resource` gives those that were searched.
    pub fn ambiguity<'r>(several: &[Field], key: &str, resource: impl Fn(usize) -> &'r Resource) -> Error {
        let full_name = |field: &Field| format!("`{}.{key}`", resource(field.buffer.resource).name);
        Error::invalid(format!("`{key}` could be {}", several.iter().map(full_name).collect::<Vec<_>>().join(" or ")))
    }
}

impl Listing {
    /// Whether two keys of a [`crate::Job`], such as a name and a `SET:BINDING`, mean the same buffer or image.
    pub fn is_same_resource(&self, key: &str, other: &str) -> bool {
        self.element_named(key).is_some_and(|element| self.element_named(other) == Some(element))
    }

    fn element_named(&self, key: &str) -> Option<(Owner, u32)> {
        let place = Resource::find(self.resources.iter(), key).ok()??;
        Some((owner(self, place.resource), place.element))
    }

    /// The variables that have this owner.
    pub(crate) fn sharers(&self, wanted: Owner) -> impl Iterator<Item = &Resource> {
        let indices = (0..self.resources.len()).filter(move |&index| owner(self, index) == wanted);
        indices.map(|index| &self.resources[index])
    }

    pub(crate) fn fields_named(&self, key: &str) -> Vec<Field> {
        Resource::fields_named(self.resources.iter(), key)
    }

    pub(crate) fn located_inputs(&self) -> impl Iterator<Item = LocatedInput<'_>> {
        self.inputs.iter().enumerate().filter_map(|(index, port)| match port.key {
            PortKey::Location { location, component, .. } => Some(LocatedInput { index, port, location, component }),
            PortKey::BuiltIn(_) => None,
        })
    }

    /// None for an unknown name.
    pub(crate) fn inlet_named(&self, key: &str) -> Result<Option<Inlet>> {
        match self.ports_named(key) {
            Some(ports) => Ok(Some(Inlet::Ports(ports))),
            None => Ok(self.built_in_named(key)?.map(Inlet::BuiltIn)),
        }
    }

    fn ports_named(&self, key: &str) -> Option<Vec<FedPort>> {
        let slots_in_a_number = |port: &Port| self.scalar_of(port.slots).slots();
        if let Some(wanted) = key.strip_prefix("location:").and_then(|number| number.parse::<u32>().ok()) {
            let fed = |input: LocatedInput| FedPort {
                port: input.index,
                first_number: (input.component / slots_in_a_number(input.port)) as usize,
            };
            return Some(self.located_inputs().filter(|input| input.location == wanted).map(fed).collect());
        }
        let is_named = |input: &LocatedInput| {
            let name = self.slots_text(input.port.slots);
            let rest = name.strip_prefix(key).or_else(|| name.split_once('.')?.1.strip_prefix(key));
            rest.is_some_and(|rest| without_subscript(rest).is_empty() || rest.starts_with(['.', '[', '(']))
        };
        let mut found = Vec::new();
        let mut first_number = 0;
        for input in self.located_inputs().filter(is_named) {
            found.push(FedPort { port: input.index, first_number });
            first_number += (input.port.slots.len / slots_in_a_number(input.port)) as usize;
        }
        (!found.is_empty()).then_some(found)
    }

    pub(super) fn input_names(&self) -> impl Iterator<Item = String> {
        let located = self.located_inputs().filter_map(|input| self.variable_at(input.port.slots.start));
        located.map(|variable| variable.name.clone()).chain(self.built_in_names())
    }

    pub(crate) fn settable_names(&self) -> Vec<String> {
        let buffers = self.resources.iter().filter(|it| !it.is_view()).filter_map(|it| Some((it, it.shape()?)));
        let names = buffers.flat_map(|(it, shape)| {
            path::member_names(shape).into_iter().chain([without_subscript(&it.name).to_owned()])
        });
        names.filter(|name| !name.is_empty()).chain(self.input_names()).collect()
    }
}

/// Skia's text shows only the uniforms that a shader reads, so there only a near miss of one that isn't set is wrong.
pub(super) fn unknown_name(listing: &Listing, key: &str, given: &IndexMap<String, Value>) -> Result<()> {
    let names = listing.settable_names();
    let (root, ..) = split_element(key);
    let is_near_miss = |name: &String| strsim::osa_distance(name, root) == 1 && !given.contains_key(name);
    if listing.dialect == Dialect::Skia && !names.iter().any(is_near_miss) {
        return Ok(());
    }
    Err(Error::invalid(format!("the shader has no uniform, buffer member or input `{key}`")).suggesting(root, names))
}
