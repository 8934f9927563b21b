//! Makes the shader and the job that the options ask for.

use std::path::Path;

use spv2rp::{Error, ErrorKind, Image, InputKind, Job, Module, Result, Shader};

use crate::ignored;
use crate::options::{self, Running, is_stdin, read};

/// What the options of a run make.
pub struct Prepared {
    pub module: Module,
    pub shader: Shader,
    pub job: Job<'static>,
}

impl Running {
    /// Warns of what will have no effect. `picture_size` is the size if neither a job nor an option gives one.
    pub fn prepare(&self, picture_size: [u32; 2]) -> Result<Prepared> {
        let mut job = match &self.job {
            Some(path) if is_stdin(path) => Job::from_json(&read(path, InputKind::Job)?, Path::new(""))?,
            Some(path) => Job::load(path)?,
            None => Job::new(),
        };
        let Some(path) = self.file.as_deref().or(job.shader()) else {
            return Err(Error::new(ErrorKind::Invalid, "the job has no `shader`, and the command line names none"));
        };
        let settings = self.translation.over(job.settings().clone());
        let module = options::module(path)?;
        let listing = module.translate(&settings)?;
        job = job.with_settings(settings);
        if self.job.is_none() && listing.stage_name() == "fragment" {
            let [width, height] = picture_size;
            job = job.size(width, height);
        }
        job = self.with_data(self.with_counts(job))?;
        ignored::warn_of_run(self, &module, &job, &listing);
        let mut shader =
            Shader::new(listing).backend(self.backend.unwrap_or_default()).optimize(self.translation.optimizes());
        if let Some(threads) = self.threads {
            shader = shader.threads(threads as usize);
        }
        Ok(Prepared { module, shader, job })
    }

    fn with_counts(&self, mut job: Job<'static>) -> Job<'static> {
        if let Some([width, height]) = self.size {
            job = job.size(width, height);
        }
        if let Some([x, y, width, height]) = self.region {
            job = job.region([x, y], [width, height]);
        }
        if let Some(vertices) = self.vertices {
            job = job.vertices(vertices);
        }
        if let Some(workgroups) = self.workgroups {
            job = job.workgroups(workgroups);
        }
        if let Some(rounds) = self.max_iterations {
            job = job.max_iterations(rounds);
        }
        job
    }

    fn with_data(&self, mut job: Job<'static>) -> Result<Job<'static>> {
        for (name, value) in &self.set {
            job = job.set(name, value.clone());
        }
        for (name, path) in &self.texture {
            let image = Image::load(path).and_then(|image| if self.mipmaps { image.with_mipmaps() } else { Ok(image) });
            job = job.image(name, image.map_err(|error| error.within(format!("binding {name}")))?);
        }
        for (name, path) in &self.buffer {
            // The job's own bytes are freed before those that replace them are read.
            job = job.buffer(name, Vec::new());
            job = job.buffer(name, read(path, InputKind::Resource)?);
        }
        Ok(job)
    }
}
