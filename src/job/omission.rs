//! Finds what a shader reads and a job never gives.

use std::fmt;

use rustc_hash::FxHashSet;

use super::bind::names::{Inlet, Owner, owner};
use super::builder::Job;
use super::provenance::Subject;
use super::warning::used_resources;
use crate::error::printable;
use crate::listing::{BufferKind, Listing, Port, Resource, ResourceKind};

const POINTERS: &str = "through pointers to";

/// A texture or block that a shader reads, and gets only zeros from. `Display` gives one line, free of control
/// characters.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Omission {
    /// Its name in the shader, or for a block that has none, that of its first member.
    pub name: String,
    /// `SET:BINDING`. None for push constants, loose uniforms and inputs.
    pub binding: Option<String>,
    /// What it is, up to its name.
    title: &'static str,
    /// In a job of several passes, the one that leaves it out.
    pub pass: Option<String>,
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(pass) = &self.pass {
            write!(f, "{}: ", printable(pass))?;
        }
        write!(f, "the shader reads {} `{}`", self.title, printable(&self.name))?;
        if let Some(binding) = &self.binding {
            write!(f, " at {binding}")?;
        }
        match self.title {
            POINTERS => f.write_str(", but the job names no `buffers` for an `address_of` to lead into"),
            _ => f.write_str(", which is not given and reads as zero"),
        }
    }
}

impl Job<'_> {
    /// The textures, uniform blocks, push constants and read-only storage that this listing reads, and of which the
    /// job gives no part. What the shader can write may well be meant to start as zero, and is left out.
    ///
    /// ```
    /// use spv2rp::{Job, Module, Settings};
    ///
    /// let listing = Module::load("spirv-fixtures/tint.spvasm")?.translate(&Settings::default())?;
    /// assert_eq!(Job::new().omissions(&listing)[0].name, "tint");
    /// assert_eq!(Job::new().set("tint", [1; 4]).omissions(&listing), []);
    /// # Ok::<(), spv2rp::Error>(())
    /// ```
    pub fn omissions(&self, listing: &Listing) -> Vec<Omission> {
        self.omissions_in(self, listing, false)
    }

    /// For a pass of the `whole` job. A draw's vertex inputs count too.
    pub(super) fn omissions_in(&self, whole: &Job, listing: &Listing, is_draw: bool) -> Vec<Omission> {
        let used: FxHashSet<usize> = used_resources(listing).collect();
        let written = (0..listing.resources.len()).filter(|&index| listing.resources[index].is_writable());
        let mut settled = self.given_owners(whole, listing);
        settled.extend(written.map(|index| owner(listing, index)));
        let mut omissions = Vec::new();
        for (index, resource) in listing.resources.iter().enumerate() {
            if let Some(title) = title(resource)
                && used.contains(&index)
                && settled.insert(owner(listing, index))
            {
                let name = resource.root_names().first().copied().unwrap_or_default().to_owned();
                omissions.push(Omission {
                    name,
                    binding: resource.binding.map(|it| it.to_string()),
                    title,
                    pass: None,
                });
            }
        }
        let is_physical = |it: &&Resource| matches!(it.buffer(), Some((BufferKind::PhysicalView, _)));
        if let Some(view) = listing.resources.iter().find(is_physical).filter(|_| whole.data.buffers.is_empty()) {
            omissions.push(Omission { name: view.name.clone(), binding: None, title: POINTERS, pass: None });
        }
        if is_draw && self.data.mesh.is_none() {
            omissions.extend(self.unfed_inputs(whole, listing));
        }
        omissions
    }

    fn unfed_inputs(&self, whole: &Job, listing: &Listing) -> Vec<Omission> {
        let keys = self
            .data
            .inputs
            .keys()
            .chain(self.data.attributes.keys())
            .chain(self.data.values.keys())
            .chain(whole.data.values.keys());
        let ports = |key: &String| {
            if let Ok(Some(Inlet::Ports(ports))) = listing.inlet_named(key) { ports } else { Vec::new() }
        };
        let fed: FxHashSet<usize> = keys.flat_map(ports).map(|fed| fed.port).collect();
        let unfed = listing.located_inputs().filter(|input| !fed.contains(&input.index) && listing.reads(input.port));
        let omission = |port: &Port| Omission {
            name: listing.slots_text(port.slots),
            binding: None,
            title: "the input",
            pass: None,
        };
        unfed.map(|input| omission(input.port)).collect()
    }

    fn given_owners(&self, whole: &Job, listing: &Listing) -> FxHashSet<Owner> {
        let with_data = self.data.resources.iter().filter(|(_, given)| given.bytes.is_some() || given.image.is_some());
        let bound = with_data.filter_map(|(key, _)| Resource::find(listing.resources.iter(), key).ok().flatten());
        let set = self
            .data
            .values
            .keys()
            .chain(whole.data.values.keys())
            .flat_map(|key| listing.fields_named(key))
            .map(|field| field.buffer);
        let pushed = self.provenance.origins.contains_key(&Subject::PushConstants).then_some(Owner::PushConstants);
        bound.chain(set).map(|place| owner(listing, place.resource)).chain(pushed).collect()
    }
}

/// None for what needs no data.
fn title(resource: &Resource) -> Option<&'static str> {
    let is_named = !resource.name.is_empty();
    Some(match resource.kind {
        _ if !resource.initial.is_empty() => return None,
        ResourceKind::Image { .. } => "the image",
        ResourceKind::Buffer(BufferKind::Uniform, _) if is_named => "the uniform",
        ResourceKind::Buffer(BufferKind::Uniform, _) => "the uniform block of",
        ResourceKind::Buffer(BufferKind::PushConstant, _) if is_named => "the push constant block",
        ResourceKind::Buffer(BufferKind::PushConstant, _) => "the push constant block of",
        ResourceKind::Buffer(BufferKind::ReadOnly, _) if is_named => "the buffer",
        ResourceKind::Buffer(BufferKind::ReadOnly, _) => "the buffer of",
        ResourceKind::Buffer(BufferKind::Storage | BufferKind::Workgroup, _) | ResourceKind::Sampler => return None,
        ResourceKind::Buffer(BufferKind::PhysicalView | BufferKind::LogicalView, _) => return None,
    })
}
