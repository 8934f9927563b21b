//! What a job gives a shader, under the names that it was given by. Nothing here knows a listing's resources.

pub(super) mod path;
pub(crate) mod value;

use std::borrow::Cow;

use indexmap::IndexMap;

use super::provenance::Subject;
use crate::resource::{Image, Sampler};
use value::Value;

#[derive(Default)]
pub(super) struct Data<'a> {
    pub inputs: IndexMap<String, Input>,
    /// Uniforms, members of buffers and constant inputs, in the order that they are written.
    pub values: IndexMap<String, Value>,
    pub resources: IndexMap<String, Given<'a>>,
    pub push_constants: Vec<u8>,
}

/// How a stage input gets its value.
#[derive(Clone, Debug)]
pub(super) enum Input {
    Constant(Value),
    Linear { origin: Value, per_x: Value, per_y: Value },
    PerVertex(Vec<Value>),
}

/// What a job has for one resource.
#[derive(Default)]
pub(super) struct Given<'a> {
    pub bytes: Option<Bytes<'a>>,
    pub image: Option<Image>,
    pub sampler: Option<Sampler>,
}

pub(super) enum Bytes<'a> {
    Read(Cow<'a, [u8]>),
    InPlace(&'a mut [u8]),
    Typed(Value),
}

impl Given<'_> {
    pub fn subjects(&self, key: &str) -> impl Iterator<Item = Subject> {
        let buffer = self.bytes.as_ref().map(|_| Subject::Buffer(key.to_owned()));
        let image = self.image.as_ref().map(|_| Subject::Image(key.to_owned()));
        let sampler = self.sampler.map(|_| Subject::Sampler(key.to_owned()));
        [buffer, image, sampler].into_iter().flatten()
    }
}
