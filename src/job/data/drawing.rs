//! What a job says of a draw: where its vertices come from, and where its fragments go.

use std::borrow::Cow;
use std::fmt;

use indexmap::IndexMap;
use serde::Deserialize;

use crate::execute::pipeline::{Blend, Channels, Pipeline};
use crate::resource::Format;
use crate::resource::npy::Array;

#[derive(Default)]
pub(in crate::job) struct Drawing<'a> {
    pub pipeline: Option<Pipeline>,
    /// By location.
    pub targets: IndexMap<u32, RenderTarget>,
    pub depth_target: Option<RenderTarget>,
    pub indices: Option<Indices<'a>>,
    pub instances: Option<u32>,
    pub base_vertex: Option<i32>,
    pub base_instance: Option<u32>,
}

impl Drawing<'_> {
    /// The first key that only a draw with vertices takes.
    pub fn vertex_key(&self) -> Option<&'static str> {
        let keys = [
            ("indices", self.indices.is_some()),
            ("instances", self.instances.is_some()),
            ("base_vertex", self.base_vertex.is_some()),
            ("base_instance", self.base_instance.is_some()),
        ];
        keys.into_iter().find(|(_, is_given)| *is_given).map(|(key, _)| key)
    }

    pub fn has_targets(&self) -> bool {
        !self.targets.is_empty() || self.depth_target.is_some()
    }

    /// Whether fragments go through tests and blending into targets.
    pub fn is_given(&self) -> bool {
        self.pipeline.is_some() || self.has_targets() || self.vertex_key().is_some()
    }
}

/// Where vertices or indices are.
pub(in crate::job) enum Source<'a> {
    Bytes(Cow<'a, [u8]>),
    Array(Array),
    /// One of the job's buffers.
    Named(String),
    /// An attribute of the job's mesh.
    Mesh(String),
}

/// Leaves the bytes out.
impl fmt::Debug for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Source::Bytes(bytes) => write!(f, "{} bytes", bytes.len()),
            Source::Array(array) => write!(f, "{}", array.item),
            Source::Named(name) => write!(f, "the buffer `{name}`"),
            Source::Mesh(name) => write!(f, "the mesh's `{name}`"),
        }
    }
}

/// An input of a vertex shader that lies in a buffer. By default it has the input's own components, 32 bits each, packed.
///
/// ```
/// use spv2rp::{Attribute, Format, Job};
///
/// let colours = Attribute::new(vec![255, 0, 0, 255, 0, 255, 0, 255]).format(Format::Rgba8Unorm).per_instance();
/// let job = Job::new().attribute("colour", colours).instances(2);
/// ```
#[derive(Debug)]
pub struct Attribute<'a> {
    pub(in crate::job) source: Source<'a>,
    pub(in crate::job) format: Option<Format>,
    pub(in crate::job) offset: u32,
    pub(in crate::job) stride: Option<u32>,
    pub(in crate::job) is_per_instance: bool,
}

impl<'a> Attribute<'a> {
    pub(in crate::job) fn of(source: Source<'a>) -> Self {
        Self { source, format: None, offset: 0, stride: None, is_per_instance: false }
    }

    /// In these bytes.
    pub fn new(bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self::of(Source::Bytes(bytes.into()))
    }

    /// In a [named buffer](crate::Job::named_buffer), which an earlier pass may have written.
    pub fn in_buffer(name: &str) -> Self {
        Self::of(Source::Named(name.to_owned()))
    }

    /// In the job's [mesh](crate::Job::mesh), such as its `normal`.
    pub fn in_mesh(name: &str) -> Self {
        Self::of(Source::Mesh(name.to_owned()))
    }

    /// What one location is stored as. Components that it lacks are 0, and 1 for the fourth.
    #[must_use]
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// The bytes before the first vertex's.
    #[must_use]
    pub fn offset(self, offset: u32) -> Self {
        Self { offset, ..self }
    }

    /// The bytes from one vertex to the next.
    #[must_use]
    pub fn stride(self, stride: u32) -> Self {
        Self { stride: Some(stride), ..self }
    }

    /// Gives it a value for each instance, and not for each vertex.
    #[must_use]
    pub fn per_instance(self) -> Self {
        Self { is_per_instance: true, ..self }
    }
}

/// The order in which a draw takes its vertices.
#[derive(Debug)]
pub struct Indices<'a> {
    pub(in crate::job) source: Source<'a>,
    pub(in crate::job) bits: u32,
    pub(in crate::job) first: u32,
    pub(in crate::job) count: Option<u32>,
}

impl<'a> Indices<'a> {
    pub(in crate::job) fn of(source: Source<'a>, bits: u32) -> Self {
        Self { source, bits, first: 0, count: None }
    }

    /// These.
    pub fn new(indices: &[u32]) -> Self {
        Self::from_bytes(bytemuck::cast_slice(indices).to_vec(), 32)
    }

    /// Of 8, 16 or 32 bits each.
    pub fn from_bytes(bytes: impl Into<Cow<'a, [u8]>>, bits: u32) -> Self {
        Self::of(Source::Bytes(bytes.into()), bits)
    }

    /// Likewise, in a [named buffer](crate::Job::named_buffer).
    pub fn in_buffer(name: &str, bits: u32) -> Self {
        Self::of(Source::Named(name.to_owned()), bits)
    }

    /// Skips so many.
    #[must_use]
    pub fn first(self, first: u32) -> Self {
        Self { first, ..self }
    }

    /// Takes so many, and not all the rest.
    #[must_use]
    pub fn count(self, count: u32) -> Self {
        Self { count: Some(count), ..self }
    }
}

/// One layer and level of a [named image](crate::Job::named_image), to draw into. The fields are the keys in a job file.
///
/// ```
/// use spv2rp::{Job, RenderTarget};
///
/// let mut smaller = RenderTarget::from("bloom");
/// smaller.level = 1;
/// let job = Job::new().target(0, smaller);
/// ```
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `image`")]
#[non_exhaustive]
pub struct RenderTarget {
    /// Its name.
    pub image: String,
    /// The mip level.
    #[serde(default)]
    pub level: u32,
    /// The layer, face or slice.
    #[serde(default)]
    pub layer: u32,
    /// The image that gets the mean of this one's samples after the draw.
    pub resolve: Option<String>,
    /// In place of the pipeline's.
    pub clear: Option<[f64; 4]>,
    /// Likewise.
    pub blend: Option<Blend>,
    /// Likewise.
    pub write_mask: Option<Channels>,
}

impl From<&str> for RenderTarget {
    fn from(image: &str) -> Self {
        Self { image: image.to_owned(), level: 0, layer: 0, resolve: None, clear: None, blend: None, write_mask: None }
    }
}
