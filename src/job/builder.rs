//! The public face of a job, which fills in its parts.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::bind::resolved::Resolved;
use super::control::Control;
use super::data::filled::{FilledBuffer, Length};
use super::data::value::Value;
use super::data::{Bytes, Data, Given, Input, NamedBuffer, Part, PushConstants, Texels};
use super::extent::Dimensions;
use super::provenance::{Origin, Provenance, Subject};
use crate::error::Result;
use crate::execute::stages::Region;
use crate::resource::{Image, Sampler};
use crate::source::settings::Settings;

/// The size of a run, and its inputs, uniforms and resources. Whatever it leaves out is zero.
///
/// A resource's key is its name in the shader or `"SET:BINDING"`; add `[2]` for an element of an array of them.
/// Names are looked up when the job first runs on a shader, and not again while it stays with that shader.
///
/// ```
/// let job = spv2rp::Job::new().size(640, 360).set("time", 1.5).set("resolution", [640, 360]);
/// assert_eq!(job.pixels(), [640, 360]);
/// ```
#[derive(Default)]
pub struct Job<'a> {
    pub(super) provenance: Provenance,
    pub(super) settings: Settings,
    pub(crate) dimensions: Dimensions,
    pub(super) data: Data<'a>,
    pub(super) control: Control,
    pub(super) resolved: Resolved,
    /// Those of a job file. A sequence takes them out.
    pub(super) passes: Vec<Job<'a>>,
    /// Of a pass.
    pub(super) name: Option<String>,
    pub(super) repeat: Option<u32>,
}

/// Leaves out the contents of values, buffers and images.
impl fmt::Debug for Job<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job")
            .field("path", &self.provenance.path)
            .field("settings", &self.settings)
            .field("dimensions", &self.dimensions)
            .field("inputs", &self.data.inputs.keys())
            .field("values", &self.data.values.keys())
            .field("resources", &self.data.resources.keys())
            .field("buffers", &self.data.buffers.keys())
            .field("images", &self.data.images.keys())
            .field("passes", &self.passes)
            .field("max_iterations", &self.control.max_iterations)
            .finish_non_exhaustive()
    }
}

impl<'a> Job<'a> {
    /// One pixel, vertex or workgroup, with everything zero.
    pub fn new() -> Self {
        Self::default()
    }

    /// The shader that the job's file names.
    pub fn shader(&self) -> Option<&Path> {
        self.provenance.shader.as_deref()
    }

    /// Every file that the job's file names: its shader, buffers and images.
    pub fn files(&self) -> &[PathBuf] {
        &self.provenance.files
    }

    /// The entry point and specialization constants to translate the shader with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The width and height of the whole picture.
    pub fn pixels(&self) -> [u32; 2] {
        self.dimensions.picture
    }

    /// Replaces [`Job::settings`]. A run checks them against those that its listing was made with.
    #[must_use]
    pub fn with_settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// The pixels of a fragment shader.
    #[must_use]
    pub fn size(mut self, width: u32, height: u32) -> Self {
        self.dimensions.picture = [width, height];
        self.asking(Subject::Size)
    }

    /// Runs only this part of the picture, which gets the same bits as in the whole.
    #[must_use]
    pub fn region(mut self, origin: [u32; 2], size: [u32; 2]) -> Self {
        self.dimensions.region = Some(Region { origin, size });
        self.asking(Subject::Region)
    }

    /// The number of vertices of a vertex shader.
    #[must_use]
    pub fn vertices(mut self, vertices: u32) -> Self {
        self.dimensions.vertices = vertices;
        self.asking(Subject::Vertices)
    }

    /// The workgroups of a compute shader in x, y and z.
    #[must_use]
    pub fn workgroups(mut self, workgroups: [u32; 3]) -> Self {
        self.dimensions.workgroups = workgroups;
        self.asking(Subject::Workgroups)
    }

    /// The invocations in a subgroup: 4, 8, 16, 32 or 64. By default there are 8.
    #[must_use]
    pub fn subgroup_size(mut self, size: u32) -> Self {
        self.dimensions.subgroup_size = Some(size);
        self
    }

    /// Sets a uniform, a member of a buffer or an input: `time`, `lights[1].range`, `location:0`.
    ///
    /// A matrix goes column by column. A later value for the same name replaces the earlier.
    #[must_use]
    pub fn set(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.data.values.shift_remove(name);
        self.data.values.insert(name.to_owned(), value.into());
        self.asking(Subject::Value(name.to_owned()))
    }

    /// Makes an input `origin + x * per_x + y * per_y`, for the pixel's column and row or the vertex's index.
    #[must_use]
    pub fn gradient(
        mut self,
        name: &str,
        origin: impl Into<Value>,
        per_x: impl Into<Value>,
        per_y: impl Into<Value>,
    ) -> Self {
        let input = Input::Linear { origin: origin.into(), per_x: per_x.into(), per_y: per_y.into() };
        self.data.inputs.insert(name.to_owned(), input);
        self.asking(Subject::Input(name.to_owned()))
    }

    /// Gives an input of a vertex shader one value for each vertex.
    #[must_use]
    pub fn per_vertex(mut self, name: &str, values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        self.data.inputs.insert(name.to_owned(), Input::PerVertex(values.into_iter().map(Into::into).collect()));
        self.asking(Subject::Input(name.to_owned()))
    }

    /// The bytes of the push constants.
    #[must_use]
    pub fn push_constants(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.data.push_constants = PushConstants::Bytes(bytes.into());
        self.asking(Subject::PushConstants)
    }

    pub(super) fn asking(mut self, subject: Subject) -> Self {
        self.provenance.origins.insert(subject, Origin::Caller);
        self
    }

    pub(super) fn resource(mut self, key: &str, change: impl FnOnce(&mut Given<'a>)) -> Self {
        change(self.data.resources.entry(key.to_owned()).or_default());
        self
    }

    /// The bytes that a buffer starts each run with. What the shader writes is in the [`crate::Output`].
    #[must_use]
    pub fn buffer(self, key: &str, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        self.with_bytes(key, Bytes::Read(bytes.into()))
    }

    /// A buffer from the contents of a file: as [`Job::buffer`], unless it is a `.npy` file.
    ///
    /// An array's numbers are converted to the types and places that the shader declares, when the job runs.
    ///
    /// # Errors
    ///
    /// If it is a `.npy` file that is damaged, past the limits, or not of numbers.
    pub fn decode_buffer(self, key: &str, file: Vec<u8>) -> Result<Self> {
        Ok(self.with_bytes(key, Bytes::decode(file)?))
    }

    /// A buffer of this many bytes, with `fill` repeated over its elements in their own types.
    ///
    /// The elements are those of its run-time array, or else all of it. `fill` is a number, a list of numbers, or
    /// structs.
    #[must_use]
    pub fn buffer_of_size(self, key: &str, bytes: u64, fill: impl Into<Value>) -> Self {
        self.with_bytes(key, Bytes::Filled(FilledBuffer { length: Length::Bytes(bytes), fill: fill.into() }))
    }

    /// As [`Job::buffer_of_size`], with room for this many elements of its run-time array.
    #[must_use]
    pub fn buffer_of_count(self, key: &str, count: u64, fill: impl Into<Value>) -> Self {
        self.with_bytes(key, Bytes::Filled(FilledBuffer { length: Length::Elements(count), fill: fill.into() }))
    }

    fn with_bytes(mut self, key: &str, bytes: Bytes<'a>) -> Self {
        match self.data.buffers.get_mut(key) {
            Some(named) => named.bytes = bytes,
            None => self = self.resource(key, |given| given.bytes = Some(bytes)),
        }
        self.asking(Subject::Buffer(key.to_owned()))
    }

    /// Adds a buffer of the job's own, which [`Value::address_of`] can point into. The [`crate::Output`] has it too.
    ///
    /// From then on, [`Job::buffer`] and its kin take the name as a key, and replace these bytes.
    ///
    /// ```
    /// use spv2rp::{Job, Value};
    ///
    /// let job = Job::new().named_buffer("sums", vec![0; 16]).set("target", Value::address_of("sums", 0));
    /// ```
    #[must_use]
    pub fn named_buffer(mut self, name: &str, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        let empty = || NamedBuffer { bytes: Bytes::Read(Cow::Borrowed(&[])), ty: None };
        self.data.buffers.entry(name.to_owned()).or_insert_with(empty);
        self.buffer(name, bytes)
    }

    /// Makes a [named buffer](Job::named_buffer) the memory of a binding, which others may share.
    #[must_use]
    pub fn bind_named(self, key: &str, name: &str) -> Self {
        let bytes = Some(Bytes::Named(Part::all_of(name)));
        self.resource(key, |given| given.bytes = bytes).asking(Subject::Buffer(key.to_owned()))
    }

    /// Runs in place on the caller's bytes, which are then not in the [`crate::Output`].
    ///
    /// Nothing is copied if they are whole, aligned words. A run that fails may have written some.
    #[must_use]
    pub fn buffer_mut(self, key: &str, bytes: &'a mut [u8]) -> Self {
        self.with_bytes(key, Bytes::InPlace(bytes))
    }

    /// The image of a binding.
    #[must_use]
    pub fn image(self, key: &str, image: Image) -> Self {
        if self.data.images.contains_key(key) {
            return self.named_image(key, image);
        }
        self.resource(key, |given| given.image = Some(Texels::Made(image))).asking(Subject::Image(key.to_owned()))
    }

    /// The sampler of a binding.
    #[must_use]
    pub fn sampler(self, key: &str, sampler: Sampler) -> Self {
        self.resource(key, |given| given.sampler = Some(sampler)).asking(Subject::Sampler(key.to_owned()))
    }

    /// Lets the next run take the buffers and images that the job owns, where it would otherwise copy them.
    ///
    /// A second run is an error.
    #[must_use]
    pub fn single_use(mut self) -> Self {
        self.control.allow_one_run();
        self
    }

    /// Replaces [`crate::DEFAULT_MAX_ITERATIONS`].
    #[must_use]
    pub fn max_iterations(mut self, max_iterations: u64) -> Self {
        self.control.max_iterations = max_iterations;
        self
    }

    /// Makes [`crate::Shader::run`] look for each kind of [`crate::Fault`].
    #[must_use]
    pub fn diagnose(mut self, diagnose: bool) -> Self {
        self.control.diagnose = diagnose;
        self
    }

    /// Makes [`crate::Shader::run`] count lines and branches, for [`crate::Output::coverage`].
    #[must_use]
    pub fn coverage(mut self, coverage: bool) -> Self {
        self.control.coverage = coverage;
        self
    }

    /// Ends the run with [`crate::ErrorKind::Cancelled`] soon after another thread sets the flag.
    #[must_use]
    pub fn cancel_with(mut self, flag: Arc<AtomicBool>) -> Self {
        self.control.cancel = Some(flag);
        self
    }

    /// Calls `report`, from any thread, with the number of tasks begun and their total.
    #[must_use]
    pub fn on_progress(mut self, report: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        self.control.progress = Some(Arc::new(report));
        self
    }
}
