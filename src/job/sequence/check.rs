//! Refuses what is in the wrong place: a pass's keys in the whole job, and the other way round.

use indexmap::IndexSet;

use super::Sequence;
use super::step::Step;
use crate::error::{Error, Result, bail, ensure};
use crate::job::builder::Job;
use crate::job::control::DEFAULT_MAX_ITERATIONS;
use crate::job::provenance::{Origin, Subject};
use crate::limits;
use crate::listing::{SpecConstant, Stage};

impl Sequence<'_> {
    pub(super) fn check(&self) -> Result<()> {
        self.check_whole().map_err(|error| self.whole.provenance.blame(error))?;
        let mut steps = self.steps.iter().enumerate();
        steps.try_for_each(|(index, step)| step.check().map_err(|error| self.blame(index, error)))
    }

    fn check_whole(&self) -> Result<()> {
        ensure!(!self.steps.is_empty(), "the sequence has no passes");
        if self.steps.len() > limits::PASSES {
            return Err(Error::limit(format!("the job is past the limit of {} passes", limits::PASSES)));
        }
        self.whole.check_repeat()?;
        self.whole.check_as_whole()?;
        let is_unknown = |name: &&String| !self.steps.iter().any(|step| step.has_name(name));
        let Some(name) = self.whole.data.values.keys().find(is_unknown) else { return Ok(()) };
        let known: IndexSet<String> = self.steps.iter().flat_map(|step| step.names.settable_names()).collect();
        Err(Error::invalid(format!("no pass has a uniform, buffer member or input `{name}`")).suggesting(name, known))
    }
}

impl Step<'_> {
    /// Refuses what no pass of this kind can have.
    fn check(&self) -> Result<()> {
        let (Job { data, control, settings, .. }, stage) = (&self.job, self.shader.listing().stage);
        let of_the_whole = [
            ("passes", !self.job.passes.is_empty()),
            ("buffers", !data.buffers.is_empty()),
            ("images", !data.images.is_empty()),
            ("expect", self.job.has_expectations()),
            ("typed", control.is_typed),
            ("max_iterations", control.max_iterations != DEFAULT_MAX_ITERATIONS),
        ];
        if let Some((key, _)) = of_the_whole.iter().find(|(_, is_given)| *is_given) {
            bail!("`{key}` is for the whole job, and not for one pass");
        }
        self.job.check_repeat()?;
        if self.vertex.is_none() {
            if let Some(key) = data.drawing.vertex_key().or(data.mesh.as_ref().map(|_| "mesh")) {
                bail!("`{key}` is for a draw, which needs a `vertex_shader`");
            }
            let fits = stage == Stage::Fragment || !data.drawing.is_given();
            ensure!(fits, "`pipeline` and `targets` are for a fragment shader, and this is a {} shader", stage.name());
            return self.shader.listing().check_settings(settings);
        }
        self.check_stages()?;
        SpecConstant::check_keys(&self.names.constants, &settings.constants)
    }

    pub(super) fn check_stages(&self) -> Result<()> {
        let Some(vertex) = &self.vertex else { return Ok(()) };
        let (first, second) = (vertex.listing().stage, self.shader.listing().stage);
        ensure!(
            first == Stage::Vertex,
            "a draw's first shader is a vertex shader, and this is a {} shader",
            first.name()
        );
        let is_one_file = self.job.shader().is_some() && self.job.shader() == self.job.vertex_shader();
        ensure!(
            second == Stage::Fragment || !is_one_file,
            "the draw needs a fragment shader too, which this file has not"
        );
        ensure!(
            second == Stage::Fragment,
            "a draw's second shader is a fragment shader, and this is a {} shader",
            second.name()
        );
        Ok(())
    }
}

impl Job<'_> {
    fn check_repeat(&self) -> Result<()> {
        let most = limits::REPEATS;
        ensure!(self.repeat.is_none_or(|times| (1..=most).contains(&times)), "`repeat` is from 1 to {most}");
        Ok(())
    }

    /// Refuses what only a pass can have.
    pub(super) fn check_as_whole(&self) -> Result<()> {
        let Self { provenance, settings, data, .. } = self;
        if let Some(key) = data.resources.keys().next() {
            let is_from_file = provenance.origins.iter().any(|(it, origin)| {
                *origin == Origin::File && matches!(it, Subject::Buffer(_) | Subject::Image(_) | Subject::Sampler(_))
            });
            if !is_from_file {
                let known = self.own_names();
                return Err(
                    Error::invalid(format!("the job has no buffer or image called `{key}`")).suggesting(key, known)
                );
            }
        }
        if let Some((key, _)) = settings.constants.first() {
            let error =
                Error::invalid(format!("the constant `{key}` is for one pass, and not for a job that has passes"));
            return Err(error.with_help("give it in the `spec_constants` of that pass"));
        }
        let of_a_pass = [
            ("shader", provenance.shader.is_some()),
            ("vertex_shader", provenance.vertex_shader.is_some() || provenance.vertex_entry.is_some()),
            ("entry", settings.entry.is_some()),
            ("stage", settings.compiling.stage.is_some()),
            ("vertices", provenance.asks_for(&Subject::Vertices)),
            ("workgroups", provenance.asks_for(&Subject::Workgroups)),
            ("push_constants", provenance.asks_for(&Subject::PushConstants)),
            ("inputs", !data.inputs.is_empty() || !data.attributes.is_empty()),
            ("bindings", !data.resources.is_empty()),
            ("mesh", data.mesh.is_some()),
            ("pipeline", data.drawing.pipeline.is_some()),
            ("targets", data.drawing.has_targets()),
            ("name", self.name.is_some()),
        ];
        let key = of_a_pass.iter().find(|(_, is_given)| *is_given).map(|(key, _)| *key).or(data.drawing.vertex_key());
        key.map_or(Ok(()), |key| bail!("`{key}` is for one pass, and not for a job that has passes"))
    }
}
