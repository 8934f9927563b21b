//! AmberScript, in which Khronos writes shader tests. `docs/scripts.md` says what is supported.
//!
//! A [`Script`] has shaders, buffers, pipelines, and commands that run those and expect something of the buffers.
//! Running it gives an [`Outcome`].

// The way through: `tokens` are `parse`d into a `model`, whose `buffer`s have a `layout` and get their sizes in
// `resolve`. Then `run` makes passes of the commands, keeps the `memory` between them, and asks `expect`.

mod buffer;
mod expect;
mod layout;
mod memory;
mod model;
mod number;
mod outcome;
mod parse;
mod resolve;
mod run;
mod tokens;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::error::{Error, Result};
use crate::execute::backend::Backend;
use crate::job::builder::Job;
use crate::job::run::shader::Shader;
use crate::listing::Listing;
use crate::source::input::InputKind;
use crate::source::settings::Settings;
use crate::source::{self, SCRIPT_MARK};
use crate::{float_mode, limits};
use model::Model;
pub use outcome::{Failure, Outcome, Remark};

/// An AmberScript file that has been read and checked. Its shaders are compiled when it runs.
///
/// ```
/// use spv2rp::Script;
///
/// let text = "#!amber
/// BUFFER counts DATA_TYPE uint32 SIZE 4 SERIES_FROM 1 INC_BY 2
/// EXPECT counts IDX 8 EQ 5 8";
/// let outcome = Script::parse("counts.amber", text.as_bytes())?.run()?;
/// assert_eq!(outcome.bytes("counts")?[12], 7);
/// let failure = outcome.failures().next().expect("the last number is not 8");
/// assert_eq!((failure.line, &*failure.expected, &*failure.got), (3, "8", "7"));
/// # Ok::<(), spv2rp::Error>(())
/// ```
#[derive(Clone)]
pub struct Script {
    model: Arc<Model>,
    options: Options,
}

/// How the passes run.
#[derive(Clone, Debug, Default)]
struct Options {
    settings: Settings,
    backend: Backend,
    threads: Option<usize>,
    subgroup_size: Option<u32>,
    max_iterations: Option<u64>,
    diagnose: bool,
    cancel: Option<Arc<AtomicBool>>,
}

impl Options {
    fn shader(&self, listing: Listing) -> Shader {
        let shader = Shader::new(listing).backend(self.backend).optimize(!self.settings.unoptimized);
        self.threads.into_iter().fold(shader, Shader::threads)
    }

    /// That of a whole sequence.
    fn job<'a>(&self) -> Job<'a> {
        let job = Job::new().diagnose(self.diagnose).single_use();
        let job = self.subgroup_size.into_iter().fold(job, Job::subgroup_size);
        let job = self.max_iterations.into_iter().fold(job, Job::max_iterations);
        self.cancel.clone().into_iter().fold(job, Job::cancel_with)
    }
}

/// Leaves the statements out.
impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Script").field("path", &self.model.path).field("options", &self.options).finish_non_exhaustive()
    }
}

impl Script {
    /// Reads a script, and the files that it names.
    ///
    /// # Errors
    ///
    /// If it is malformed or past the limits, and with [`ErrorKind::Unsupported`](crate::ErrorKind::Unsupported) if it
    /// needs what spv2rp lacks. The error names the line.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(&path, &InputKind::Script.read_file(&path)?)
    }

    /// As [`Script::load`], for bytes that are at hand. Errors name `path`, and other files are found beside it.
    pub fn parse(path: impl AsRef<Path>, bytes: &[u8]) -> Result<Self> {
        let path = path.as_ref();
        let model = float_mode::standard(|| read(path, bytes)).map_err(|error| error.in_file(path))?;
        Ok(Self { model: Arc::new(model), options: Options::default() })
    }

    /// Whether a file that starts with these bytes is a script. The first 64 are enough.
    pub fn is_marked(start: &[u8]) -> bool {
        source::lossy_text(start).trim_start().starts_with(SCRIPT_MARK)
    }

    /// The data and shader files that it names.
    pub fn files(&self) -> &[PathBuf] {
        &self.model.files
    }

    /// Whether a shader is GLSL or HLSL, so that macros, include paths and the compiler matter.
    pub fn has_source_code(&self) -> bool {
        self.model.shaders.values().any(|shader| matches!(shader.code, model::Code::Source(..)))
    }

    /// How its shaders are compiled and optimised. Entry points, stages and constants are the script's own.
    #[must_use]
    pub fn with_settings(mut self, settings: Settings) -> Self {
        self.options.settings = settings;
        self
    }

    /// As [`Shader::backend`].
    #[must_use]
    pub fn backend(mut self, backend: Backend) -> Self {
        self.options.backend = backend;
        self
    }

    /// As [`Shader::threads`].
    #[must_use]
    pub fn threads(mut self, threads: usize) -> Self {
        self.options.threads = Some(threads);
        self
    }

    /// As [`Job::subgroup_size`], for the pipelines that have no `REQUIRED_SIZE`.
    #[must_use]
    pub fn subgroup_size(mut self, size: u32) -> Self {
        self.options.subgroup_size = Some(size);
        self
    }

    /// As [`Job::max_iterations`].
    #[must_use]
    pub fn max_iterations(mut self, max_iterations: u64) -> Self {
        self.options.max_iterations = Some(max_iterations);
        self
    }

    /// As [`Job::diagnose`].
    #[must_use]
    pub fn diagnose(mut self, diagnose: bool) -> Self {
        self.options.diagnose = diagnose;
        self
    }

    /// As [`Job::cancel_with`].
    #[must_use]
    pub fn cancel_with(mut self, flag: Arc<AtomicBool>) -> Self {
        self.options.cancel = Some(flag);
        self
    }

    /// Runs all its commands on fresh buffers. An expectation that fails is in the outcome: see [`Outcome::verify`].
    ///
    /// # Errors
    ///
    /// If a shader doesn't compile, is unsupported, doesn't fit its pipeline or runs out of loop budget.
    pub fn run(&self) -> Result<Outcome> {
        float_mode::standard(|| run::run(&self.model, &self.options)).map_err(|error| error.in_file(&self.model.path))
    }
}

fn read(path: &Path, bytes: &[u8]) -> Result<Model> {
    if bytes.len() as u64 > limits::FILE_BYTES {
        return Err(Error::limit(format!("the script is larger than the limit of {} bytes", limits::FILE_BYTES)));
    }
    // A stray byte is harmless in a comment, as it is in a shader's own file.
    let text = source::lossy_text(bytes);
    if !text.trim_start().starts_with(SCRIPT_MARK) {
        let error = Error::invalid(format!("the file doesn't start with `{SCRIPT_MARK}`")).at_line(1);
        return Err(error.with_help("only AmberScript is read, and not VkScript"));
    }
    let mut model = parse::parse(&text, path)?;
    resolve::resolve(&mut model)?;
    Ok(model)
}
