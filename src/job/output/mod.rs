//! The result of a run.

pub(crate) mod component;
pub(crate) mod coverage;
mod export;
pub(crate) mod finding;
pub(crate) mod findings;
pub(crate) mod members;
pub(crate) mod message;
pub(super) mod notes;
pub(crate) mod site;
pub(super) mod table;
pub(super) mod view;
pub(crate) mod written;

use std::ops::ControlFlow;
use std::sync::Arc;

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::builder::Job;
use super::data::path;
use super::data::value::Value;
use super::extent::{Extent, Invocation};
use crate::error::{Error, Result};
use crate::listing::{Count, DataShape, Number, Resource};
use crate::resource::{Image, Picture};
use component::{Component, Word};
use coverage::Coverage;
pub(crate) use export::save::{converts_images, prepare_image_save};
use message::Message;
use notes::Notes;
use table::Table;
use written::{Contents, Shown, Written};

/// What a shader gave: its outputs for each pixel or vertex, and its buffers and images as it left them.
///
/// It serializes to the result format of `docs/jobs.md`.
#[derive(Debug)]
pub struct Output {
    extent: Extent,
    table: Table,
    written: Vec<Written>,
    notes: Notes,
    /// The image that the last pass's lowest location went to.
    pub(super) target: Option<String>,
    /// What a draw left in 8-bit RGBA, if that is not just its values, rounded.
    pub(super) pixels: Option<Picture>,
    is_typed: bool,
}

impl Job<'_> {
    /// Makes its [`Output`] serialize, and its golden result show, each buffer as typed members and not as hex.
    #[must_use]
    pub fn typed(mut self, typed: bool) -> Self {
        self.control.is_typed = typed;
        self
    }
}

impl Output {
    pub(super) fn new(extent: Extent, table: Table, written: Vec<Written>, notes: Notes, is_typed: bool) -> Self {
        Self { extent, table, written, notes, target: None, pixels: None, is_typed }
    }

    pub(super) fn extent(&self) -> Extent {
        self.extent
    }

    pub(super) fn table(&self) -> &Table {
        &self.table
    }

    pub(crate) fn written(&self) -> &[Written] {
        &self.written
    }

    pub(crate) fn is_typed(&self) -> bool {
        self.is_typed
    }

    /// The keys of the outputs, such as `location:0` and `builtin:Position`.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.table.columns.keys().map(String::as_str)
    }

    /// The output's components for each pixel, row by row, or each vertex; None where it was discarded.
    ///
    /// `key` is one of [`Output::keys`] or the output's name in the shader.
    pub fn values(&self, key: &str) -> Result<impl ExactSizeIterator<Item = Option<Vec<Number>>>> {
        Ok(self.table.numbers(self.table.column(key)?))
    }

    /// As [`Output::values`], but as arrays of a Rust type, and with no allocation.
    ///
    /// ```
    /// use spv2rp::{Job, Module, Settings, Shader};
    ///
    /// let shader = Shader::new(Module::load("spirv-fixtures/tint.spvasm")?.translate(&Settings::default())?);
    /// let output = shader.run(&mut Job::new().set("tint", [1.0, 0.25, 0.0, 1.0]).set("color", [1; 4]))?;
    /// let pixels: Vec<Option<[f32; 4]>> = output.vectors("result")?.collect();
    /// assert_eq!(pixels, [Some([1.0, 0.5, 0.0, 1.0])]);
    /// # Ok::<(), spv2rp::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no such output, or it doesn't have `N` components that `T` reads.
    pub fn vectors<T: Component, const N: usize>(
        &self,
        key: &str,
    ) -> Result<impl ExactSizeIterator<Item = Option<[T; N]>> + use<'_, T, N>> {
        self.table.vectors(key)
    }

    /// The names of the buffers and images that the shader can write, or `SET:BINDING` for those that have none; and
    /// then those of the job's other named buffers and images.
    pub fn resources(&self) -> impl Iterator<Item = String> {
        self.written.iter().enumerate().flat_map(move |(at, Written { resource, elements })| {
            let shown =
                elements.iter().filter(move |(number, contents)| !self.is_shown_elsewhere(at, **number, contents));
            shown.map(move |(number, contents)| {
                let is_own = self.named(&resource.name).is_none_or(|named| Arc::ptr_eq(&named.elements[&0], contents));
                let name = Some(resource.name.clone()).filter(|name| !name.is_empty() && is_own);
                let name = name.unwrap_or_else(|| written::key_of(resource));
                if resource.count == Count::Single { name } else { format!("{name}[{number}]") }
            })
        })
    }

    /// Whether it only stands in for what the job gave another variable, or is an earlier one under the same name.
    fn is_shown_elsewhere(&self, at: usize, number: u32, contents: &Arc<Contents>) -> bool {
        let resource = &self.written[at].resource;
        let is_the_same = |other: &Written| {
            other.resource.name == resource.name
                && other.elements.get(&number).is_some_and(|it| Arc::ptr_eq(it, contents))
        };
        let is_replaced = contents.is_stand_in && written::given_at(&self.written, resource, number).is_some();
        is_replaced || resource.binding.is_none() && self.written[..at].iter().any(is_the_same)
    }

    /// One of the job's own buffers and images, which hides a resource of the shader that has its name.
    fn named(&self, name: &str) -> Option<&Written> {
        self.written.iter().find(|it| it.resource.binding.is_none() && it.resource.name == name)
    }

    pub(super) fn resource(&self, key: &str) -> Result<(&Resource, &Contents)> {
        let element = || {
            let place = Resource::find(self.written.iter().map(|it| &it.resource), key).ok()??;
            let own = &self.written[place.resource];
            let given = written::given_at(&self.written, &own.resource, place.element).filter(|_| key.contains(':'));
            let Written { resource, elements } = given.unwrap_or(own);
            Some((resource, elements.get(&place.element)?))
        };
        let found = match (element(), self.named(key)) {
            (Some((resource, contents)), Some(named)) if Arc::ptr_eq(contents, &named.elements[&0]) => {
                Some((resource, contents))
            }
            (_, Some(named)) => Some((&named.resource, &named.elements[&0])),
            (found, None) => found,
        };
        found.map(|(resource, contents)| (resource, &**contents)).ok_or_else(|| {
            Error::invalid(format!("`{key}` is not a buffer or image that the shader can write"))
                .suggesting(key, self.resources())
        })
    }

    /// The final bytes of a storage buffer, or of level 0 of a storage image, by name or `SET:BINDING`.
    pub fn bytes(&self, key: &str) -> Result<&[u8]> {
        self.resource(key).map(|(_, contents)| contents.bytes())
    }

    /// [`Output::bytes`] as `f32`, `i32` or `u32`, whatever the shader declares there. Nothing is copied.
    ///
    /// # Errors
    ///
    /// As for [`Output::bytes`], and if they are not a whole number of words.
    pub fn slice<T: Word>(&self, key: &str) -> Result<&[T]> {
        let bytes = self.bytes(key)?;
        bytemuck::try_cast_slice(bytes)
            .map_err(|_| Error::invalid(format!("the {} bytes of `{key}` are not whole words", bytes.len())))
    }

    /// A named image or a storage image as the run left it, with all its levels. Its texels are copied.
    pub fn image(&self, key: &str) -> Result<Image> {
        self.resource(key)?.1.image().ok_or_else(|| Error::invalid(format!("`{key}` is a buffer, not an image")))
    }

    fn typed(&self, key: &str) -> Result<(&DataShape, &[u8])> {
        let (resource, contents) = self.resource(key)?;
        let shape = resource.shape().ok_or_else(|| Error::invalid(format!("`{key}` is an image, not a buffer")))?;
        Ok((shape, contents.bytes()))
    }

    /// A storage buffer as typed values, by member name. They take many times its bytes: see [`Output::visit_buffer`].
    pub fn buffer(&self, key: &str) -> Result<Value> {
        self.typed(key).map(|(shape, bytes)| Value::read(shape, bytes))
    }

    /// Goes through a storage buffer of any size, up to four numbers at a time, until `visit` breaks.
    ///
    /// `visit` gets the path from the buffer, such as `.lights[1].colour`, and the scalar, vector or short array there.
    pub fn visit_buffer<B>(
        &self,
        key: &str,
        mut visit: impl FnMut(&str, &[Number]) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B>> {
        let (shape, bytes) = self.typed(key)?;
        // A block without a name has only its members' to go by.
        let walk = if self.resource(key)?.0.name.is_empty() { path::visit_parts } else { path::visit_vectors };
        Ok(walk(shape, bytes, &mut String::new(), &mut visit))
    }

    /// The pixel or vertex that an item of [`Output::values`] is for.
    pub fn invocation(&self, index: usize) -> Invocation {
        self.extent.result_at(index as u32)
    }

    /// What `debugPrintfEXT` printed, in the order of the invocations.
    pub fn messages(&self) -> &[Message] {
        &self.notes.messages
    }

    /// With [`crate::Job::coverage`], how often each line and branch ran.
    pub fn coverage(&self) -> Option<&Coverage> {
        self.notes.coverage.as_ref()
    }
}

/// Serializes as a list or a map of what a closure yields, so that a large result is never held twice.
pub(super) struct Items<F>(pub F);
struct Entries<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Items<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

impl<F: Fn() -> I, I: Iterator<Item = (K, V)>, K: Serialize, V: Serialize> Serialize for Entries<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0())
    }
}

impl Serialize for Output {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bindings = written::by_binding(&self.written);
        let types = if self.is_typed { &self.written[..] } else { &[] };
        let shown = Entries(|| bindings.iter().map(|(key, written)| (key, Shown { written, types })));
        self.serialize_with(&shown, serializer)
    }
}

impl Output {
    /// With these in place of its own `bindings`.
    pub(crate) fn serialize_with<S: Serializer>(
        &self,
        bindings: &impl Serialize,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        let columns = || self.table.columns.iter().map(|(key, column)| (key, Items(|| self.table.numbers(column))));
        map.serialize_entry("outputs", &Entries(columns))?;
        map.serialize_entry("bindings", bindings)?;
        self.serialize_notes(&mut map)?;
        map.end()
    }

    pub(super) fn serialize_notes<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        if !self.notes.messages.is_empty() {
            map.serialize_entry("messages", &self.notes.messages)?;
        }
        let Some(findings) = &self.notes.findings else { return Ok(()) };
        map.serialize_entry("findings", &findings.all)?;
        map.serialize_entry("remarks", &findings.remarks)?;
        map.serialize_entry("harmless", &findings.harmless)?;
        if findings.has_gaps { map.serialize_entry("has_gaps", &true) } else { Ok(()) }
    }
}
