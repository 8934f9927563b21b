//! A job: how to run a shader, from a program or from a JSON file.

mod bind;
mod file;
mod inputs;
mod json;
mod names;
mod path;
pub(crate) mod shader;
mod store;
mod value;
mod warning;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub(crate) use bind::Bindings;
use indexmap::IndexMap;
pub(crate) use path::visit_vectors;
use rustc_hash::FxHashMap;
pub(crate) use store::{Owned, Store, Words};
pub use value::Value;
use warning::Origin;
pub use warning::{Subject, Warning};

use crate::execute::stages::{Progress, Region};
use crate::resource::{Image, Sampler};
use crate::source::module::Settings;

/// The loop rounds that each pixel, vertex or compute invocation may begin, unless the job says otherwise.
pub const DEFAULT_MAX_ITERATIONS: u64 = 1 << 24;

/// The size of a run, and its inputs, uniforms and resources. Whatever it leaves out is zero.
///
/// A resource's key is its name in the shader or `"SET:BINDING"`; add `[2]` for an element of an array of them.
/// Names are checked when the job is run.
///
/// ```
/// let job = spv2rp::Job::new().size(640, 360).set("time", 1.5).set("resolution", [640, 360]);
/// assert_eq!(job.pixels(), [640, 360]);
/// ```
pub struct Job<'a> {
    shader: Option<PathBuf>,
    files: Vec<PathBuf>,
    /// The file that it was read from, for messages.
    pub(crate) path: Option<PathBuf>,
    pub(crate) settings: Settings,
    pub(crate) size: [u32; 2],
    pub(crate) region: Option<Region>,
    pub(crate) vertices: u32,
    pub(crate) workgroups: [u32; 3],
    inputs: IndexMap<String, inputs::Input>,
    values: IndexMap<String, Value>,
    resources: IndexMap<String, Given<'a>>,
    push_constants: Vec<u8>,
    pub(crate) max_iterations: u64,
    pub(crate) diagnose: bool,
    pub(crate) cancel: Option<Arc<AtomicBool>>,
    pub(crate) progress: Option<Arc<Progress>>,
    runs: Runs,
    /// What was asked for and not left at its default, and by whom.
    origins: FxHashMap<Subject, Origin>,
    /// The paths of the keys that its file has more than once.
    repeated_keys: Vec<String>,
}

/// How often a job can still be run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Runs {
    Many,
    One,
    Spent,
}

/// What a job has for one resource.
#[derive(Default)]
struct Given<'a> {
    bytes: Option<Bytes<'a>>,
    image: Option<Image>,
    sampler: Option<Sampler>,
}

enum Bytes<'a> {
    Read(Cow<'a, [u8]>),
    InPlace(&'a mut [u8]),
    Typed(Value),
}

impl Default for Job<'_> {
    fn default() -> Self {
        Self {
            shader: None,
            files: Vec::new(),
            path: None,
            settings: Settings::default(),
            size: [1; 2],
            region: None,
            vertices: 1,
            workgroups: [1; 3],
            inputs: IndexMap::new(),
            values: IndexMap::new(),
            resources: IndexMap::new(),
            push_constants: Vec::new(),
            max_iterations: DEFAULT_MAX_ITERATIONS,
            diagnose: false,
            cancel: None,
            progress: None,
            runs: Runs::Many,
            origins: FxHashMap::default(),
            repeated_keys: Vec::new(),
        }
    }
}

impl<'a> Job<'a> {
    /// One pixel, vertex or workgroup, with everything zero.
    pub fn new() -> Self {
        Self::default()
    }

    /// The shader that the job's file names.
    pub fn shader(&self) -> Option<&Path> {
        self.shader.as_deref()
    }

    /// Every file that the job's file names: its shader, buffers and images.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The entry point and specialization constants to translate the shader with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The width and height of the whole picture.
    pub fn pixels(&self) -> [u32; 2] {
        self.size
    }

    /// Replaces [`Job::settings`]. A run checks them against those that its listing was made with.
    #[must_use]
    pub fn with_settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// The pixels of a fragment shader.
    #[must_use]
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: [width, height], ..self }.asking(Subject::Size)
    }

    /// Runs only this part of the picture, which gets the same bits as in the whole.
    #[must_use]
    pub fn region(self, origin: [u32; 2], size: [u32; 2]) -> Self {
        Self { region: Some(Region { origin, size }), ..self }.asking(Subject::Region)
    }

    /// The number of vertices of a vertex shader.
    #[must_use]
    pub fn vertices(self, vertices: u32) -> Self {
        Self { vertices, ..self }.asking(Subject::Vertices)
    }

    /// The workgroups of a compute shader in x, y and z.
    #[must_use]
    pub fn workgroups(self, workgroups: [u32; 3]) -> Self {
        Self { workgroups, ..self }.asking(Subject::Workgroups)
    }

    /// Sets a uniform, a member of a buffer or an input: `time`, `lights[1].range`, `location:0`.
    ///
    /// A matrix goes column by column. A later value for the same name replaces the earlier.
    #[must_use]
    pub fn set(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.values.shift_remove(name);
        self.values.insert(name.to_owned(), value.into());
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
        self.inputs.insert(name.to_owned(), inputs::Input::Linear([origin.into(), per_x.into(), per_y.into()]));
        self.asking(Subject::Input(name.to_owned()))
    }

    /// Gives an input of a vertex shader one value for each vertex.
    #[must_use]
    pub fn per_vertex(mut self, name: &str, values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        self.inputs.insert(name.to_owned(), inputs::Input::PerVertex(values.into_iter().map(Into::into).collect()));
        self.asking(Subject::Input(name.to_owned()))
    }

    /// The bytes of the push constants.
    #[must_use]
    pub fn push_constants(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { push_constants: bytes.into(), ..self }.asking(Subject::PushConstants)
    }

    fn asking(mut self, subject: Subject) -> Self {
        self.origins.insert(subject, Origin::Caller);
        self
    }

    fn resource(mut self, key: &str, change: impl FnOnce(&mut Given<'a>)) -> Self {
        change(self.resources.entry(key.to_owned()).or_default());
        self
    }

    /// The bytes that a buffer starts each run with. What the shader writes is in the [`crate::Output`].
    #[must_use]
    pub fn buffer(self, key: &str, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        self.resource(key, |given| given.bytes = Some(Bytes::Read(bytes.into())))
            .asking(Subject::Buffer(key.to_owned()))
    }

    /// Runs in place on the caller's bytes, which are then not in the [`crate::Output`].
    ///
    /// Nothing is copied if they are whole, aligned words. A run that fails may have written some.
    #[must_use]
    pub fn buffer_mut(self, key: &str, bytes: &'a mut [u8]) -> Self {
        self.resource(key, |given| given.bytes = Some(Bytes::InPlace(bytes))).asking(Subject::Buffer(key.to_owned()))
    }

    /// The image of a binding.
    #[must_use]
    pub fn image(self, key: &str, image: Image) -> Self {
        self.resource(key, |given| given.image = Some(image)).asking(Subject::Image(key.to_owned()))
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
    pub fn single_use(self) -> Self {
        Self { runs: if self.runs == Runs::Spent { Runs::Spent } else { Runs::One }, ..self }
    }

    /// Replaces [`DEFAULT_MAX_ITERATIONS`].
    #[must_use]
    pub fn max_iterations(self, max_iterations: u64) -> Self {
        Self { max_iterations, ..self }
    }

    /// Makes [`crate::Shader::run`] look for each kind of [`crate::Fault`].
    #[must_use]
    pub fn diagnose(self, diagnose: bool) -> Self {
        Self { diagnose, ..self }
    }

    /// Ends the run with [`crate::ErrorKind::Cancelled`] soon after another thread sets the flag.
    #[must_use]
    pub fn cancel_with(self, flag: Arc<AtomicBool>) -> Self {
        Self { cancel: Some(flag), ..self }
    }

    /// Calls `report`, from any thread, with the number of tasks begun and their total.
    #[must_use]
    pub fn on_progress(self, report: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(report)), ..self }
    }
}
