//! What a job gives a shader, under the names that it was given by. Nothing here knows a listing's resources.

pub(crate) mod address;
pub(crate) mod drawing;
pub(super) mod elements;
pub(super) mod filled;
pub(super) mod from_array;
pub(super) mod path;
mod text;
pub(super) mod to_array;
pub(crate) mod value;

use std::borrow::Cow;

use indexmap::IndexMap;

use super::mesh::Mesh;
use super::provenance::Subject;
use crate::error::Result;
use crate::resource::npy::{self, Array};
use crate::resource::{Format, Image, Sampler};
use drawing::{Attribute, Drawing};
use filled::{FilledBuffer, FilledImage};
use value::Value;

#[derive(Default)]
pub(super) struct Data<'a> {
    pub inputs: IndexMap<String, Input>,
    /// Uniforms, members of buffers and constant inputs, in the order that they are written.
    pub values: IndexMap<String, Value>,
    pub resources: IndexMap<String, Given<'a>>,
    pub push_constants: PushConstants,
    /// Their order gives their addresses.
    pub buffers: IndexMap<String, NamedBuffer<'a>>,
    pub images: IndexMap<String, Texels>,
    /// The inputs of a vertex shader that lie in buffers.
    pub attributes: IndexMap<String, Attribute<'a>>,
    pub mesh: Option<Mesh>,
    pub drawing: Drawing<'a>,
}

/// Some or all of a named buffer.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Part {
    pub name: String,
    pub offset: u64,
    /// None for all the rest.
    pub len: Option<u64>,
}

impl Part {
    pub fn all_of(name: &str) -> Self {
        Self { name: name.to_owned(), offset: 0, len: None }
    }

    pub fn is_all(&self) -> bool {
        self.offset == 0 && self.len.is_none()
    }
}

/// A buffer that belongs to the job, and that addresses and bindings refer to by name.
pub(super) struct NamedBuffer<'a> {
    pub bytes: Bytes<'a>,
    /// The name of the type that its value or fill is laid out by.
    pub ty: Option<String>,
}

/// How a stage input gets its value.
#[derive(Clone, Debug)]
pub(super) enum Input {
    Constant(Value),
    Linear { origin: Value, per_x: Value, per_y: Value },
    PerVertex(Vec<Value>),
    PerInstance(Vec<Value>),
}

/// What a job has for one resource.
#[derive(Default)]
pub(super) struct Given<'a> {
    pub bytes: Option<Bytes<'a>>,
    pub image: Option<Texels>,
    pub sampler: Option<Sampler>,
}

pub(super) enum Bytes<'a> {
    Read(Cow<'a, [u8]>),
    InPlace(&'a mut [u8]),
    Typed(Value),
    Filled(FilledBuffer),
    Array(Array),
    /// Those of one of the job's named buffers.
    Named(Part),
}

impl Bytes<'_> {
    /// The array of a `.npy` file, or any other file as it is.
    pub fn decode(file: Vec<u8>) -> Result<Self> {
        if file.starts_with(npy::MAGIC) { Array::decode(file).map(Bytes::Array) } else { Ok(Bytes::Read(file.into())) }
    }
}

pub(super) enum Texels {
    Made(Image),
    Filled(FilledImage),
    /// Those of one of the job's named images, from a level on.
    Named {
        name: String,
        first_level: u32,
    },
    /// The bytes of one of the job's named buffers, as one row.
    InBuffer {
        name: String,
        format: Format,
    },
}

pub(super) enum PushConstants {
    Bytes(Vec<u8>),
    Array(Array),
}

impl Default for PushConstants {
    fn default() -> Self {
        PushConstants::Bytes(Vec::new())
    }
}

impl PushConstants {
    pub fn is_empty(&self) -> bool {
        matches!(self, PushConstants::Bytes(bytes) if bytes.is_empty())
    }
}

impl Given<'_> {
    pub fn subjects(&self, key: &str) -> impl Iterator<Item = Subject> {
        let buffer = self.bytes.as_ref().map(|_| Subject::Buffer(key.to_owned()));
        let image = self.image.as_ref().map(|_| Subject::Image(key.to_owned()));
        let sampler = self.sampler.map(|_| Subject::Sampler(key.to_owned()));
        [buffer, image, sampler].into_iter().flatten()
    }
}
