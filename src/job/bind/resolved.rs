//! What a job's names mean in one listing, kept from run to run.

use std::sync::{Arc, Weak};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::names::{Field, Inlet, Place, unknown_name};
use crate::error::{Error, Result};
use crate::job::data::value::Value;
use crate::listing::{Listing, Resource};

/// A name's meaning doesn't depend on its value, so a job can change between runs and keep these.
#[derive(Default)]
pub(crate) struct Resolved {
    /// Only its address counts, which no other listing can get while this is held.
    listing: Weak<Listing>,
    resources: FxHashMap<String, Option<Place>>,
    values: FxHashMap<String, Destination>,
    inputs: FxHashMap<String, Inlet>,
}

/// Where a value goes.
#[derive(Clone)]
pub(super) enum Destination {
    /// More than one only in a draw, whose stages may each have their own.
    Fields(Vec<Field>),
    Input,
    /// It is for a uniform that Skia's listing doesn't read.
    Nowhere,
}

/// Resolves each name the first time that it is asked for.
pub(crate) struct Resolver<'a> {
    pub listing: &'a Listing,
    known: &'a mut Resolved,
    /// The resources from this one on are a second stage's.
    pub second_stage: usize,
}

impl Resolved {
    /// Forgets what it knew of any other listing.
    pub fn against<'a>(&'a mut self, listing: &'a Arc<Listing>) -> Resolver<'a> {
        if self.listing.as_ptr() != Arc::as_ptr(listing) {
            *self = Self { listing: Arc::downgrade(listing), ..Self::default() };
        }
        Resolver { listing, known: self, second_stage: listing.resources.len() }
    }
}

impl Resolver<'_> {
    /// None for a binding that the shader doesn't have.
    pub(super) fn resource(&mut self, key: &str) -> Result<Option<Place>> {
        remember(&mut self.known.resources, key, || Resource::find(self.listing.resources.iter(), key)).copied()
    }

    /// `all` are the job's values, which only ever grow in number.
    pub(super) fn value(&mut self, key: &str, all: &IndexMap<String, Value>) -> Result<&Destination> {
        let (listing, second_stage) = (self.listing, self.second_stage);
        remember(&mut self.known.values, key, || {
            let mut fields = Vec::new();
            for stage in [0..second_stage, second_stage..listing.resources.len()] {
                let resources = &listing.resources[stage.clone()];
                match &Resource::fields_named(resources.iter(), key)[..] {
                    [] => {}
                    [only] => fields.push(Field {
                        buffer: Place { resource: stage.start + only.buffer.resource, ..only.buffer },
                        ..only.clone()
                    }),
                    several => return Err(Field::ambiguity(several, key, |index| &resources[index])),
                }
            }
            match fields[..] {
                [] if listing.inlet_named(key)?.is_some() => Ok(Destination::Input),
                [] => unknown_name(listing, key, all).map(|()| Destination::Nowhere),
                _ => Ok(Destination::Fields(fields)),
            }
        })
    }

    /// Each field with its value. The stages of a draw may each declare a part of a block, so that goes by member.
    pub(super) fn spread<'v>(
        &mut self,
        key: &str,
        fields: Vec<Field>,
        value: &'v Value,
        all: &IndexMap<String, Value>,
    ) -> Result<Vec<(Field, &'v Value)>> {
        let (Value::Struct(members), [_, _]) = (value, &fields[..]) else {
            return Ok(fields.into_iter().map(|field| (field, value)).collect());
        };
        let mut parts = Vec::new();
        for (member, value) in members {
            if let Destination::Fields(fields) = self.value(&format!("{key}.{member}"), all)? {
                parts.extend(fields.iter().map(|field| (field.clone(), value)));
            }
        }
        Ok(parts)
    }

    pub(super) fn input(&mut self, key: &str) -> Result<&Inlet> {
        let listing = self.listing;
        let unknown =
            || Error::invalid(format!("the shader has no input `{key}`")).suggesting(key, listing.input_names());
        remember(&mut self.known.inputs, key, || listing.inlet_named(key)?.ok_or_else(unknown))
    }
}

fn remember<'m, T>(known: &'m mut FxHashMap<String, T>, key: &str, find: impl FnOnce() -> Result<T>) -> Result<&'m T> {
    if !known.contains_key(key) {
        known.insert(key.to_owned(), find()?);
    }
    Ok(&known[key])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing() -> Arc<Listing> {
        Arc::new(include_str!("../../../golden/tint.skrp").parse().unwrap())
    }

    #[test]
    fn a_name_is_resolved_once_for_each_listing() {
        let (first, second) = (listing(), listing());
        let mut resolved = Resolved::default();
        let is_field = |resolved: &mut Resolved, listing| {
            matches!(resolved.against(listing).value("tint", &IndexMap::new()), Ok(Destination::Fields(_)))
        };
        assert!(is_field(&mut resolved, &first));
        // A second lookup would mend this.
        resolved.values.insert("tint".into(), Destination::Nowhere);
        assert!(!is_field(&mut resolved, &first));
        assert!(is_field(&mut resolved, &second));
    }
}
