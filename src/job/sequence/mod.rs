//! Jobs that one shader cannot run: draws, and several passes over the same buffers and images.
//!
//! A [`Sequence`] is a list of [`step`]s, which [`load`] takes from a job file, and [`check`] and [`review`] look over.
//! The [`binder`] makes [`Frames`] of them, which [`lend`] the named memory to one pass after another. A [`draw`] needs
//! its stages to [`join`] and [`link`], and its [`targets`] found, each a [`layer`] of an image. What it leaves in those
//! that the job doesn't name becomes the [`outputs`].

mod binder;
mod check;
mod draw;
mod frames;
mod join;
mod layer;
mod lend;
mod link;
mod load;
mod outputs;
mod review;
mod step;
mod targets;

use std::fmt;
use std::sync::Arc;

use super::builder::Job;
use super::data::value::Value;
use super::extent::Invocation;
use super::output::Output;
use super::run::shader::{Goal, Shader};
use crate::error::{Error, Result};
use crate::listing::Stage;
use crate::resource::Picture;
pub use frames::Frames;
use step::Step;
pub(super) use step::label_of;

/// Draws, rectangles and dispatches, in order, over buffers and images that last from one to the next.
///
/// Each pass has its shaders and a [`Job`]. One more job is for the whole: it has the named buffers and images, the
/// values that passes share, the loop budget and what is expected.
///
/// ```
/// use spv2rp::{Format, Image, Job, Module, Sequence, Settings, Shader, Shape};
///
/// let shader = |path| Ok::<_, spv2rp::Error>(Shader::new(Module::load(path)?.translate(&Settings::default())?));
/// let scene = Image::filled(Format::Rgba16Float, Shape::D2([4, 4]), 1, &[])?;
/// let paint = Job::new().set("tint", [9, 9, 9, 1]).set("color", [1; 4]).target(0, "scene");
/// let mut sequence = Sequence::new(Job::new().named_image("scene", scene)).pass(shader("spirv-fixtures/tint.spvasm")?, paint);
/// let three_as_a_half = 0x4200_u16.to_le_bytes();
/// assert_eq!(sequence.run()?.bytes("scene")?[..2], three_as_a_half);
/// # Ok::<(), spv2rp::Error>(())
/// ```
pub struct Sequence<'a> {
    whole: Job<'a>,
    steps: Vec<Step<'a>>,
}

impl fmt::Debug for Sequence<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let passes: Vec<&Job> = self.steps.iter().map(|step| &step.job).collect();
        f.debug_struct("Sequence").field("job", &self.whole).field("passes", &passes).finish_non_exhaustive()
    }
}

impl<'a> Sequence<'a> {
    /// With no passes yet.
    pub fn new(whole: Job<'a>) -> Self {
        Self { whole, steps: Vec::new() }
    }

    /// Adds a pass of one shader: a dispatch, a list of vertices, or a rectangle of pixels that may have targets.
    #[must_use]
    pub fn pass(mut self, shader: impl Into<Arc<Shader>>, job: Job<'a>) -> Self {
        self.steps.push(Step::of_shader(shader.into(), job));
        self
    }

    /// Adds a draw. Both shaders see the job's bindings, and its inputs are the vertex shader's.
    #[must_use]
    pub fn draw(mut self, vertex: impl Into<Arc<Shader>>, fragment: impl Into<Arc<Shader>>, job: Job<'a>) -> Self {
        self.steps.push(Step::of_draw(vertex.into(), Some(fragment.into()), job));
        self
    }

    /// Adds a draw without a fragment shader, such as that of a shadow map.
    #[must_use]
    pub fn draw_depth(mut self, vertex: impl Into<Arc<Shader>>, job: Job<'a>) -> Self {
        self.steps.push(Step::of_draw(vertex.into(), None, job));
        self
    }

    /// The job of the whole.
    pub fn job(&self) -> &Job<'a> {
        &self.whole
    }

    /// Changes that job. A value that it [sets](Job::set) goes to each pass that has the name.
    #[must_use]
    pub fn with_job(self, change: impl FnOnce(Job<'a>) -> Job<'a>) -> Self {
        Self { whole: change(self.whole), ..self }
    }

    /// Sets a value for each pass that has the name.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.whole = std::mem::take(&mut self.whole).set(name, value);
    }

    /// Those of all passes, in order.
    pub fn shaders(&self) -> impl Iterator<Item = &Shader> {
        self.steps.iter().flat_map(|step| step.vertex.as_deref().into_iter().chain([&*step.shader]))
    }

    /// Whether the last pass has an output at a location, which [`Sequence::picture`] then gives.
    pub fn makes_picture(&self) -> bool {
        self.steps.last().is_some_and(|step| step.shader.listing().makes_picture())
    }

    /// Gives the outputs of the last pass, and the final bytes of all named buffers and images.
    pub fn run(&mut self) -> Result<Output> {
        let mut frames: Frames = Frames::new(self, Goal::values(&self.whole).once(&self.whole), None)?;
        frames.run()?;
        Ok(frames.finish())
    }

    /// Gives the last pass's lowest location. Unless that has a target, it is drawn and blended in 8-bit RGBA.
    pub fn picture(&mut self) -> Result<Picture> {
        let mut frames = self.frames_of_pictures(Goal::picture(&self.whole).once(&self.whole))?;
        frames.run()?;
        frames.finish()
    }

    /// Does all that [`Sequence::run`] does before the first pass, so that it can run many times on the same memory.
    pub fn bind(&mut self) -> Result<Frames<'_>> {
        Frames::new(self, Goal::values(&self.whole), None)
    }

    /// Is to [`Sequence::picture`] what [`Sequence::bind`] is to [`Sequence::run`].
    pub fn bind_picture(&mut self) -> Result<Frames<'_, Picture>> {
        self.frames_of_pictures(Goal::picture(&self.whole))
    }

    fn frames_of_pictures(&mut self, goal: Goal) -> Result<Frames<'_, Picture>> {
        if let Some(last) = self.steps.last() {
            last.shader.require_picture().map_err(|error| self.blame(self.steps.len() - 1, error))?;
        }
        Frames::new(self, goal, None)
    }

    /// The index of the pass of that name or number, or else of the last that has such an invocation; and its shader.
    pub(crate) fn shader_with(&self, pass: Option<&str>, invocation: Invocation) -> Result<(usize, &Shader)> {
        let of_step = |index: usize| {
            let step = &self.steps[index];
            let has_it = |shader: &&Arc<Shader>| match invocation {
                Invocation::Pixel(_) => shader.listing().stage == Stage::Fragment,
                Invocation::Vertex(_) => shader.listing().stage == Stage::Vertex,
                Invocation::Global(_) => matches!(shader.listing().stage, Stage::Compute { .. }),
            };
            step.vertex.iter().chain([&step.shader]).find(has_it).map(|shader| (index, &**shader))
        };
        let Some(pass) = pass else {
            return (0..self.steps.len())
                .rev()
                .find_map(of_step)
                .ok_or_else(|| Error::invalid(format!("no pass has a shader for {invocation}")));
        };
        let names = || self.steps.iter().map(|step| step.job.name.as_deref());
        let numbered =
            pass.parse::<usize>().ok().and_then(|number| number.checked_sub(1)).filter(|&it| it < self.steps.len());
        let Some(index) = names().position(|name| name == Some(pass)).or(numbered) else {
            let error =
                Error::invalid(format!("there is no pass `{pass}`; they are numbered from 1 to {}", self.steps.len()));
            return Err(error.suggesting(pass, names().flatten()));
        };
        of_step(index).ok_or_else(|| self.blame(index, Error::invalid(format!("there is no shader for {invocation}"))))
    }

    /// Whether what the last pass draws may be read in a later round, so that a region of it is not enough.
    fn feeds_back(&self) -> bool {
        let repeats = |job: &Job| job.repeat.is_some_and(|times| times > 1);
        self.steps
            .last()
            .is_some_and(|last| last.job.data.drawing.has_targets() && (repeats(&self.whole) || repeats(&last.job)))
    }

    /// None if it is the only pass.
    fn label(&self, index: usize) -> Option<String> {
        (self.steps.len() > 1).then(|| self.steps[index].label(index))
    }

    fn blame(&self, index: usize, error: Error) -> Error {
        self.whole.provenance.blame(error.in_pass(self.label(index).as_deref()))
    }
}
