//! Makes a sequence of a job that names its shaders.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Sequence;
use super::step::{Step, label_of};
use crate::error::{Result, bail};
use crate::job::builder::Job;
use crate::job::provenance::Provenance;
use crate::job::run::shader::Shader;
use crate::source::language::ShaderStage;
use crate::source::module::Module;
use crate::source::settings::Settings;

impl<'a> Sequence<'a> {
    /// Reads a job file and its shaders. Any job will do, also one of a single shader.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::of_job(Job::load(path)?, |path, settings| Ok(Shader::new(Module::load(path)?.translate(settings)?)))
    }

    /// As [`Sequence::load`], with a function that makes each shader. Passes that want the same one share it.
    pub fn of_job(job: Job<'a>, mut make: impl FnMut(&Path, &Settings) -> Result<Shader>) -> Result<Self> {
        let (whole, passes) = job.into_passes()?;
        let mut made: FxHashMap<(PathBuf, String), Arc<Shader>> = FxHashMap::default();
        let mut shader = |path: &Path, settings: Settings| -> Result<Arc<Shader>> {
            let key = (path.to_owned(), settings.key());
            if !made.contains_key(&key) {
                made.insert(key.clone(), Arc::new(make(path, &settings)?));
            }
            Ok(made[&key].clone())
        };
        let (is_alone, mut steps) = (passes.len() == 1, Vec::new());
        for (number, job) in (1..).zip(passes) {
            let label = label_of(number, job.name.as_deref(), job.shader().or(job.vertex_shader()));
            let step = step_of(job, &mut shader).map_err(|error| error.in_pass(Some(&*label).filter(|_| !is_alone)));
            steps.push(step.map_err(|error| whole.provenance.blame(error))?);
        }
        Ok(Self { whole, steps })
    }
}

fn step_of<'a>(job: Job<'a>, make: &mut impl FnMut(&Path, Settings) -> Result<Arc<Shader>>) -> Result<Step<'a>> {
    let in_draw = |stage| Settings { in_draw: Some(stage), ..job.settings.clone() };
    match (job.vertex_shader(), job.shader()) {
        (None, None) => bail!("there is no `shader`"),
        (None, Some(_)) if job.provenance.vertex_entry.is_some() => {
            bail!("there is a `vertex_entry`, but no `vertex_shader`")
        }
        (None, Some(path)) => Ok(Step::of_shader(make(path, job.settings.clone())?, job)),
        (Some(vertex), fragment) => {
            let mut settings = Settings { entry: job.provenance.vertex_entry.clone(), ..in_draw(ShaderStage::Vertex) };
            // A job's `stage` is that of its `shader`, so a file that needs one to be told needs the other too.
            settings.compiling.stage = settings.compiling.stage.map(|_| ShaderStage::Vertex);
            let vertex = make(vertex, settings)?;
            let fragment = fragment.map(|path| make(path, in_draw(ShaderStage::Fragment))).transpose()?;
            let step = Step::of_draw(vertex, fragment, job);
            step.check_stages().map(|()| step)
        }
    }
}

impl<'a> Job<'a> {
    /// What is for the whole, and the passes.
    fn into_passes(mut self) -> Result<(Self, Vec<Self>)> {
        if self.passes.is_empty() {
            let provenance = Provenance {
                path: self.provenance.path.clone(),
                files: self.provenance.files.clone(),
                ..Default::default()
            };
            let mut whole = Job { provenance, control: std::mem::take(&mut self.control), ..Job::new() };
            whole.data.buffers = std::mem::take(&mut self.data.buffers);
            whole.data.images = std::mem::take(&mut self.data.images);
            return Ok((whole, vec![self]));
        }
        let mut passes = std::mem::take(&mut self.passes);
        for pass in &mut passes {
            pass.inherit(&self);
        }
        self.check_as_whole().map_err(|error| self.provenance.blame(error))?;
        Ok((self, passes))
    }

    /// Takes the settings that it leaves open from the whole job.
    fn inherit(&mut self, whole: &Job) {
        let (own, shared) = (&mut self.settings, &whole.settings);
        own.unoptimized = shared.unoptimized;
        for (name, text) in &shared.compiling.defines {
            own.compiling.defines.entry(name.clone()).or_insert_with(|| text.clone());
        }
        own.compiling.include_paths.extend(shared.compiling.include_paths.iter().cloned());
        own.compiling.compiler = own.compiling.compiler.or(shared.compiling.compiler);
    }
}
