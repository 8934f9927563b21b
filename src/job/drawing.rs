//! The methods of a job that only a [`Sequence`](crate::Sequence) heeds: draws, named images and passes.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::builder::Job;
use super::data::drawing::{Attribute, Indices, RenderTarget, Source};
use super::data::value::Value;
use super::data::{Bytes, Input, Part, Texels};
use super::mesh::Mesh;
use super::provenance::Subject;
use crate::execute::pipeline::Pipeline;
use crate::resource::{Format, Image};

impl<'a> Job<'a> {
    /// Whether it takes a [`Sequence`](crate::Sequence) to run: it has passes, named images, or anything of a draw.
    pub fn is_sequence(&self) -> bool {
        let data = &self.data;
        let mut given = data.resources.values();
        let has_views = given.any(|it| {
            matches!(&it.bytes, Some(Bytes::Named(part)) if !part.is_all())
                || matches!(it.image, Some(Texels::Named { .. } | Texels::InBuffer { .. }))
        });
        !self.passes.is_empty()
            || self.repeat.is_some()
            || self.provenance.vertex_shader.is_some()
            || !data.images.is_empty()
            || data.drawing.is_given()
            || data.mesh.is_some()
            || data.attributes.values().any(|it| matches!(it.source, Source::Named(_)))
            || has_views
    }

    /// Those of its named buffers and images.
    pub(crate) fn own_names(&self) -> impl Iterator<Item = &String> {
        self.data.buffers.keys().chain(self.data.images.keys())
    }

    /// The vertex shader of a draw, if the job names one. [`Job::shader`] is then the fragment shader.
    pub fn vertex_shader(&self) -> Option<&Path> {
        self.provenance.vertex_shader.as_deref()
    }

    /// Replaces [`Job::shader`].
    #[must_use]
    pub fn with_shader(mut self, path: impl Into<PathBuf>) -> Self {
        self.provenance.shader = Some(path.into());
        self
    }

    /// Replaces [`Job::vertex_shader`].
    #[must_use]
    pub fn with_vertex_shader(mut self, path: impl Into<PathBuf>) -> Self {
        self.provenance.vertex_shader = Some(path.into());
        self
    }

    /// Adds an image that lasts through all passes. From then on, [`Job::image`] takes the name as a key.
    #[must_use]
    pub fn named_image(mut self, name: &str, image: Image) -> Self {
        self.data.images.insert(name.to_owned(), Texels::Made(image));
        self
    }

    /// Makes a [named image](Job::named_image), from one of its mip levels on, that of a binding.
    #[must_use]
    pub fn bind_named_image(self, key: &str, name: &str, first_level: u32) -> Self {
        let texels = Some(Texels::Named { name: name.to_owned(), first_level });
        self.resource(key, |given| given.image = texels).asking(Subject::Image(key.to_owned()))
    }

    /// Makes a [named buffer](Job::named_buffer) the memory of a texel buffer, which other bindings may share.
    ///
    /// The format has texels of 4, 8, 12 or 16 bytes, and is not sRGB.
    #[must_use]
    pub fn bind_named_texels(self, key: &str, name: &str, format: Format) -> Self {
        let texels = Some(Texels::InBuffer { name: name.to_owned(), format });
        self.resource(key, |given| given.image = texels).asking(Subject::Image(key.to_owned()))
    }

    /// As [`Job::bind_named`], with only these bytes of the buffer. They start at a multiple of 4.
    #[must_use]
    pub fn bind_named_part(self, key: &str, name: &str, bytes: Range<u64>) -> Self {
        let part =
            Part { name: name.to_owned(), offset: bytes.start, len: Some(bytes.end.saturating_sub(bytes.start)) };
        self.resource(key, |given| given.bytes = Some(Bytes::Named(part))).asking(Subject::Buffer(key.to_owned()))
    }

    /// What errors and findings call the pass.
    #[must_use]
    pub fn name(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// Runs the pass so many times in a row.
    #[must_use]
    pub fn repeat(self, times: u32) -> Self {
        Self { repeat: Some(times), ..self }
    }

    /// How primitives are rasterised, tested and blended.
    #[must_use]
    pub fn pipeline(mut self, pipeline: Pipeline) -> Self {
        self.data.drawing.pipeline = Some(pipeline);
        self
    }

    /// Sends the output at a location to a [named image](Job::named_image). Outputs without a target are then dropped.
    #[must_use]
    pub fn target(mut self, location: u32, target: impl Into<RenderTarget>) -> Self {
        self.data.drawing.targets.insert(location, target.into());
        self
    }

    /// The named image that holds depth and stencil. Without one, the pass has its own.
    #[must_use]
    pub fn depth_target(mut self, target: impl Into<RenderTarget>) -> Self {
        self.data.drawing.depth_target = Some(target.into());
        self
    }

    /// Reads an input of the vertex shader from a buffer.
    #[must_use]
    pub fn attribute(mut self, name: &str, attribute: Attribute<'a>) -> Self {
        self.data.inputs.shift_remove(name);
        self.data.attributes.insert(name.to_owned(), attribute);
        self.asking(Subject::Input(name.to_owned()))
    }

    /// Gives an input of the vertex shader one value for each instance.
    #[must_use]
    pub fn per_instance(mut self, name: &str, values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        self.data.inputs.insert(name.to_owned(), Input::PerInstance(values.into_iter().map(Into::into).collect()));
        self.asking(Subject::Input(name.to_owned()))
    }

    /// Draws the mesh's triangles. Its attributes go to the inputs that get nothing else, by their names.
    ///
    /// Unless the [pipeline](Job::pipeline) has another depth test, the nearest triangle is the one that is seen.
    #[must_use]
    pub fn mesh(mut self, mesh: Mesh) -> Self {
        self.provenance.files.extend_from_slice(mesh.files());
        self.data.mesh = Some(mesh);
        self
    }

    /// Takes the vertices in this order. [`Job::vertices`] then has no effect.
    #[must_use]
    pub fn indices(mut self, indices: Indices<'a>) -> Self {
        self.data.drawing.indices = Some(indices);
        self
    }

    /// Draws all primitives so many times.
    #[must_use]
    pub fn instances(mut self, instances: u32) -> Self {
        self.data.drawing.instances = Some(instances);
        self
    }

    /// It is added to the index of each vertex.
    #[must_use]
    pub fn base_vertex(mut self, base: i32) -> Self {
        self.data.drawing.base_vertex = Some(base);
        self
    }

    /// The index of the first instance.
    #[must_use]
    pub fn base_instance(mut self, base: u32) -> Self {
        self.data.drawing.base_instance = Some(base);
        self
    }
}
