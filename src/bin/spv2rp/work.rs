//! What a command runs: one shader with its job, or a sequence of passes.

use spv2rp::{Backend, Coverage, Job, Listing, Omission, Output, Picture, Result, Sequence, Shader, Warning};

pub enum Work {
    Shader(Box<Shader>, Job<'static>),
    Sequence(Sequence<'static>),
}

impl Work {
    /// For a sequence, that of the whole.
    pub fn job(&self) -> &Job<'static> {
        match self {
            Work::Shader(_, job) => job,
            Work::Sequence(sequence) => sequence.job(),
        }
    }

    pub fn with_job(self, change: impl FnOnce(Job<'static>) -> Job<'static>) -> Self {
        match self {
            Work::Shader(shader, job) => Work::Shader(shader, change(job)),
            Work::Sequence(sequence) => Work::Sequence(sequence.with_job(change)),
        }
    }

    fn shaders(&self) -> Vec<&Shader> {
        match self {
            Work::Shader(shader, _) => vec![shader],
            Work::Sequence(sequence) => sequence.shaders().collect(),
        }
    }

    pub fn listings(&self) -> Vec<&Listing> {
        self.shaders().into_iter().map(Shader::listing).collect()
    }

    /// The portable one if any shader needed it. Only a shader that has run knows.
    pub fn backend_in_use(&self) -> Option<Backend> {
        let in_use = self.shaders().into_iter().filter_map(Shader::backend_in_use);
        in_use.min_by_key(|backend| *backend != Backend::Portable)
    }

    pub fn makes_picture(&self) -> bool {
        match self {
            Work::Shader(shader, _) => shader.listing().makes_picture(),
            Work::Sequence(sequence) => sequence.makes_picture(),
        }
    }

    pub fn warnings(&self) -> Vec<Warning> {
        match self {
            Work::Shader(shader, job) => job.warnings(shader.listing()),
            Work::Sequence(sequence) => sequence.warnings(),
        }
    }

    pub fn omissions(&self) -> Vec<Omission> {
        match self {
            Work::Shader(shader, job) => job.omissions(shader.listing()),
            Work::Sequence(sequence) => sequence.omissions(),
        }
    }

    pub fn run(&mut self) -> Result<Output> {
        match self {
            Work::Shader(shader, job) => shader.run(job),
            Work::Sequence(sequence) => sequence.run(),
        }
    }

    pub fn picture(&mut self) -> Result<Picture> {
        match self {
            Work::Shader(shader, job) => shader.draw(job),
            Work::Sequence(sequence) => sequence.picture(),
        }
    }

    pub fn picture_and_coverage(&mut self) -> Result<(Picture, Option<Coverage>)> {
        match self {
            Work::Shader(shader, job) => {
                let mut pass = shader.bind_picture(job)?;
                let coverage = pass.run().map(|()| pass.coverage())?;
                Ok((pass.finish(), coverage))
            }
            Work::Sequence(sequence) => {
                let mut frames = sequence.bind_picture()?;
                let coverage = frames.run().map(|()| frames.coverage())?;
                Ok((frames.finish()?, coverage))
            }
        }
    }
}
