//! `--dump`, which shows a form of the shader other than its listing.

use spv2rp::reflect::PortKind;
use spv2rp::{Dump, Error, ErrorKind, Job, Listing, Module, Result, Shader};

use crate::work::Work;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Form {
    Ir,
    Kernel,
    Asm,
}

impl Form {
    pub fn of_work(self, modules: &[Module], work: &mut Work, draws: bool) -> Result<String> {
        match (modules, work) {
            ([module], Work::Shader(shader, job)) => self.text(module, shader, job, draws),
            _ => Err(Error::new(ErrorKind::Unsupported, "`--dump` shows one shader, and not a draw or passes")
                .with_help("`spv2rp translate FILE --dump FORM` shows each")),
        }
    }

    /// A kernel that `draws` packs 8-bit pixels, where any other gives exact values.
    pub fn text(self, module: &Module, shader: &Shader, job: &mut Job, draws: bool) -> Result<String> {
        let dump = match self {
            Form::Ir => return module.dump_ir(job.settings()),
            Form::Kernel => Dump::Kernel,
            Form::Asm => Dump::Assembly,
        };
        if draws { shader.dump_draw(job, dump) } else { shader.dump_run(job, dump) }
    }
}

/// A job in which every input at a location may differ between invocations, so that no code folds away.
pub fn job_with_varying_inputs(listing: &Listing) -> Job<'static> {
    let mut job = Job::new();
    for input in listing.interface().inputs() {
        if let PortKind::Location { .. } = input.kind {
            job = match listing.stage_name() {
                "vertex" => job.per_vertex(&input.key, [0]),
                _ => job.gradient(&input.key, 0, 0, 0),
            };
        }
    }
    job
}
