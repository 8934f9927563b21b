//! Shows the code that a shader is compiled to for a job.

use crate::error::Result;
use crate::float_mode;
use crate::job::builder::Job;
use crate::job::run::shader::{Goal, Shader};

/// A form of a compiled shader. Its text is for people to read, and may change in any version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dump {
    /// The kernel, which is the same for every back end.
    Kernel,
    /// The back end's code: assembly, or the interpreter's steps.
    Assembly,
}

impl Shader {
    /// The code that [`Shader::run`] would use for the job. Nothing runs.
    ///
    /// ```
    /// use spv2rp::{Dump, Job, Module, Settings, Shader};
    ///
    /// let shader = Shader::new(Module::load("spirv-fixtures/tint.spvasm")?.translate(&Settings::default())?);
    /// let kernel = shader.dump_run(&mut Job::new().set("color", 1), Dump::Kernel)?;
    /// assert!(kernel.contains("sqrt"));
    /// # Ok::<(), spv2rp::Error>(())
    /// ```
    pub fn dump_run(&self, job: &mut Job, form: Dump) -> Result<String> {
        self.dump(job, Goal::values(job), form)
    }

    /// The code that [`Shader::draw`] would use for the job. Nothing runs.
    pub fn dump_draw(&self, job: &mut Job, form: Dump) -> Result<String> {
        self.require_picture()?;
        self.dump(job, Goal::picture(job), form)
    }

    fn dump(&self, job: &mut Job, goal: Goal, form: Dump) -> Result<String> {
        let compiled = self.kernel_for(job, goal)?;
        let kernel = &compiled.lifted.kernel;
        Ok(float_mode::standard(|| match form {
            Dump::Kernel => kernel.to_string(),
            Dump::Assembly => compiled.backend.dump(kernel, compiled.lanes),
        }))
    }
}
