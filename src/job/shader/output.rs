//! The result of a run.

use std::ops::ControlFlow;
use std::path::Path;

use indexmap::IndexMap;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::written::{self, Contents, Written};
use super::{Extent, Finding, Invocation, Message, Ran};
use crate::error::{Error, Result, ensure};
use crate::execute::stages::Region;
use crate::float_mode;
use crate::job::{Value, visit_vectors};
use crate::listing::{Count, DataShape, Listing, Number, PortKey, Resource, Scalar};
use crate::resource::{Level, Picture};

/// What a shader gave: its outputs for each pixel or vertex, and its buffers and images as it left them.
///
/// It serializes to the result format of `docs/jobs.md`.
#[derive(Debug)]
pub struct Output {
    extent: Extent,
    /// For each invocation, whether it was discarded and then its output slots.
    bytes: Vec<u8>,
    stride: usize,
    columns: IndexMap<String, Column>,
    written: Vec<Written>,
    messages: Vec<Message>,
    findings: Option<Vec<Finding>>,
}

/// One output location or built-in.
#[derive(Debug, Default)]
struct Column {
    names: Vec<String>,
    /// The type and first word of each component, or None for one that the shader skips.
    components: Vec<Option<(Scalar, usize)>>,
}

pub(super) fn words_per_invocation(listing: &Listing) -> usize {
    1 + listing.results().map(|(.., slots)| slots.map_or(4, |slots| slots.len as usize)).sum::<usize>()
}

impl Output {
    pub(super) fn new(listing: &Listing, Ran { extent, bytes, bindings, mut events, is_diagnosed, .. }: Ran) -> Self {
        let (mut columns, mut word): (IndexMap<String, Column>, usize) = (IndexMap::new(), 1);
        for (key, scalar, slots) in listing.results() {
            let first = if let PortKey::Location { component, .. } = key { component } else { 0 };
            let column = columns.entry(key.job_key()).or_default();
            column.names.extend(slots.map(|slots| listing.slots_text(slots)));
            for component in (0..slots.map_or(4, |slots| slots.len)).step_by(scalar.slots() as usize) {
                let at = ((first + component) / scalar.slots()) as usize;
                column.components.resize(column.components.len().max(at + 1), None);
                column.components[at] = Some((scalar, word));
                word += scalar.slots() as usize;
            }
        }
        let written = Written::all(listing, bindings);
        events.messages.sort_by_key(|event| event.invocation);
        events.faults.sort_by_key(|(_, event)| event.invocation);
        let messages = events.messages.into_iter().map(|event| Message::new(listing, extent, event)).collect();
        let findings = is_diagnosed
            .then(|| events.faults.iter().map(|(fault, event)| Finding::new(listing, extent, *fault, event)).collect());
        Self { extent, bytes, stride: 4 * word, columns, written, messages, findings }
    }

    /// The keys of the outputs, such as `location:0` and `builtin:Position`.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.columns.keys().map(String::as_str)
    }

    /// The output's components for each pixel, row by row, or each vertex; None where it was discarded.
    ///
    /// `key` is one of [`Output::keys`] or the output's name in the shader.
    pub fn values(&self, key: &str) -> Result<impl ExactSizeIterator<Item = Option<Vec<Number>>>> {
        let found =
            self.columns.get(key).or_else(|| self.columns.values().find(|it| it.names.iter().any(|name| name == key)));
        let known = self.columns.iter().flat_map(|(key, column)| column.names.iter().chain([key]));
        let column =
            found.ok_or_else(|| Error::invalid(format!("the shader has no output `{key}`")).suggesting(key, known))?;
        Ok(self.items(column))
    }

    fn items(&self, column: &Column) -> impl ExactSizeIterator<Item = Option<Vec<Number>>> {
        self.bytes.chunks(self.stride).map(|bytes| {
            let word = |at: usize| bytes.as_chunks().0.get(at).map_or(0, |bytes| u32::from_le_bytes(*bytes));
            let zero = column.components.iter().flatten().next().map_or(Number::Int(0), |(scalar, _)| scalar.decode(0));
            let read =
                |(scalar, at): (Scalar, usize)| scalar.read_slots(&[word(at), word(at + 1)][..scalar.slots() as usize]);
            (word(0) == 0).then(|| column.components.iter().map(|component| component.map_or(zero, read)).collect())
        })
    }

    /// The names of the buffers and images that the shader can write, or `SET:BINDING` for those that have none.
    pub fn resources(&self) -> impl Iterator<Item = String> {
        self.written.iter().flat_map(|Written { resource, elements }| {
            let name = if resource.name.is_empty() { written::key_of(resource) } else { resource.name.clone() };
            (0..elements.len())
                .map(move |at| if resource.count == Count::Single { name.clone() } else { format!("{name}[{at}]") })
        })
    }

    fn resource(&self, key: &str) -> Result<(&Resource, &Contents)> {
        let found = Resource::find(self.written.iter().map(|it| &it.resource), key).ok().flatten();
        let found = found.and_then(|(at, element)| {
            let Written { resource, elements } = &self.written[at];
            Some((resource, &**elements.get(element as usize)?))
        });
        found.ok_or_else(|| {
            Error::invalid(format!("`{key}` is not a buffer or image that the shader can write"))
                .suggesting(key, self.resources())
        })
    }

    /// The final bytes of a storage buffer, or of level 0 of a storage image, by name or `SET:BINDING`.
    pub fn bytes(&self, key: &str) -> Result<&[u8]> {
        self.resource(key).map(|(_, contents)| contents.bytes())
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
        self.typed(key).map(|(shape, bytes)| visit_vectors(shape, bytes, &mut String::new(), &mut visit))
    }

    /// Whether the key names a storage image or texel buffer that the shader can write.
    pub fn is_image(&self, key: &str) -> bool {
        self.level(key).is_ok()
    }

    fn level(&self, key: &str) -> Result<Level<'_>> {
        let (_, contents) = self.resource(key)?;
        let layout =
            contents.layout.as_ref().ok_or_else(|| Error::invalid(format!("`{key}` is a buffer, not an image")))?;
        Ok(Level { layout, bytes: contents.bytes() })
    }

    /// Writes a storage image as an 8-bit RGBA PNG, with its slices, faces and layers one below another.
    ///
    /// Floats are clamped to [0, 1] and integers to [0, 255]. Channels that it lacks are 0, and opaque for alpha.
    pub fn save_image_png(&self, key: &str, path: impl AsRef<Path>) -> Result<()> {
        float_mode::standard(|| self.level(key)?.save_png(path.as_ref()))
    }

    /// As [`Output::save_image_png`], but as an OpenEXR file of 32-bit floats that are not clamped.
    pub fn save_image_exr(&self, key: &str, path: impl AsRef<Path>) -> Result<()> {
        float_mode::standard(|| self.level(key)?.save_exr(path.as_ref()))
    }

    /// The pixel or vertex that an item of [`Output::values`] is for.
    pub fn invocation(&self, index: usize) -> Invocation {
        match self.extent {
            Extent::Pixels(_, Region { origin: [x, y], size: [width, _] }) => {
                Invocation::Pixel([x + index as u32 % width, y + index as u32 / width])
            }
            _ => Invocation::Vertex(index as u32),
        }
    }

    /// What `debugPrintfEXT` printed, in the order of the invocations.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// With [`crate::Job::diagnose`], the first fault of each kind.
    pub fn findings(&self) -> &[Finding] {
        self.findings.as_deref().unwrap_or(&[])
    }

    /// The lowest output location as RGBA. Components that it lacks are 0, and 1 for alpha.
    fn colours(&self) -> Result<impl Iterator<Item = f32>> {
        let lowest = self
            .columns
            .iter()
            .filter_map(|(key, it)| Some((key.strip_prefix("location:")?.parse::<u32>().ok()?, it)))
            .min_by_key(|it| it.0);
        ensure!(matches!(self.extent, Extent::Pixels(..)), "only a fragment shader makes a picture");
        let (_, column) =
            lowest.ok_or_else(|| Error::invalid("the shader has no output at a location, so it makes no picture"))?;
        Ok(self.items(column).flat_map(|item| {
            let channel = |at: usize| {
                item.as_ref().map_or(0.0, |it| it.get(at).map_or(f32::from(at == 3), |it| it.as_f64() as f32))
            };
            [0, 1, 2, 3].map(channel)
        }))
    }

    /// The picture that [`crate::Shader::draw`] would give.
    pub fn picture(&self) -> Result<Picture> {
        let ([width, height], byte) =
            (self.extent.picture_size(), |it: f32| it.clamp(0.0, 1.0).mul_add(255.0, 0.5) as u8);
        float_mode::standard(|| Ok(Picture::new(width, height, self.colours()?.map(byte).collect())))
    }

    /// Writes the lowest output location as an OpenEXR file of 32-bit floats.
    pub fn save_exr(&self, path: impl AsRef<Path>) -> Result<()> {
        let [width, height] = self.extent.picture_size();
        let colours: Vec<f32> = float_mode::standard(|| self.colours().map(Iterator::collect))?;
        crate::resource::write_exr(path.as_ref(), width, height, &colours)
    }
}

/// Serializes as a list or a map of what a closure yields, so that a large result is never held twice.
struct Items<F>(F);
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
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry(
            "outputs",
            &Entries(|| self.columns.iter().map(|(key, column)| (key, Items(|| self.items(column))))),
        )?;
        map.serialize_entry("bindings", &written::by_binding(&self.written))?;
        if !self.messages.is_empty() {
            map.serialize_entry("messages", &self.messages)?;
        }
        self.findings.iter().try_for_each(|findings| map.serialize_entry("findings", findings))?;
        map.end()
    }
}
