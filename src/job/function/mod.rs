//! Runs one function of a shader over a table: [`rows`] of arguments in, and [`results`] out.

mod csv_rows;
mod json_rows;
mod results;
mod rows;
mod types;

use std::fmt;
use std::path::Path;

use super::builder::Job;
use super::omission::Omission;
use super::provenance::Subject;
use super::run::shader::Shader;
use super::warning::Warning;
use crate::error::{Error, Result, ensure};
use crate::listing::{Binding, Listing, Resource};
use crate::source::input::InputKind;
use crate::source::module::Module;
use crate::source::settings::Settings;
use crate::translate::call::{ARGUMENTS, RESULTS, WORKGROUP};
use crate::{float_mode, source};
pub use results::Results;
use rows::{Layout, Rows};
pub use types::ShaderType;

impl Module {
    /// One of its functions, ready to be called. Source code needs no entry point, and GLSL no `#version`.
    ///
    /// Overloads are `name#1`, `name#2` and so on.
    pub fn function(&self, name: &str, settings: &Settings) -> Result<Function> {
        let listing = self.translate_call(name, settings)?;
        let [arguments, results] = [ARGUMENTS, RESULTS].map(|binding| Layout::of(&listing, binding));
        Ok(Function { shader: Shader::new(listing), job: Job::new(), warnings: Vec::new(), arguments, results })
    }
}

/// A function of a shader, which runs on as many rows of arguments at once as a compute shader would.
///
/// A row has a value for each parameter but those that are only `out`. A result is what the function returns, and then
/// each `out` and `inout` parameter.
///
/// ```
/// use spv2rp::{Module, Settings};
///
/// let source = b"fn lambert(n: vec3f, l: vec3f) -> f32 { return max(dot(n, l), 0.0); }";
/// # if cfg!(feature = "wgsl") {
/// let mut lambert = Module::from_named_bytes("brdf.wgsl", source)?.function("lambert", &Settings::default())?;
/// let lit: f32 = lambert.call(([0.0, 0.0, 1.0], [0.0, 0.6, 0.8]))?;
/// assert_eq!(lit, 0.8);
/// # }
/// # Ok::<(), spv2rp::Error>(())
/// ```
pub struct Function {
    shader: Shader,
    job: Job<'static>,
    warnings: Vec<Warning>,
    arguments: Layout,
    results: Layout,
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Function").field("shader", &self.shader).field("job", &self.job).finish_non_exhaustive()
    }
}

fn key_of(Binding { set, binding }: Binding) -> String {
    format!("{set}:{binding}")
}

impl Function {
    /// Takes the uniforms, buffers, images and loop budget of a job, and whether it diagnoses and counts.
    #[must_use]
    pub fn with_job(self, mut job: Job<'static>) -> Self {
        let (listing, mut unused) = (self.shader.listing(), Vec::new());
        job.data.values.retain(|name, _| {
            let is_used = !listing.fields_named(name).is_empty();
            unused.extend((!is_used).then(|| Subject::Value(name.clone())));
            is_used
        });
        job.data.resources.retain(|key, given| {
            let is_known = Resource::find(listing.resources.iter(), key).is_ok();
            let subject = if given.image.is_some() { Subject::Image } else { Subject::Buffer };
            unused.extend((!is_known).then(|| subject(key.clone())));
            is_known
        });
        job.data.inputs.clear();
        let warning =
            |subject| Warning { subject, reason: "the function uses nothing of that name".into(), pass: None };
        Self {
            job: job.with_settings(Settings::default()),
            warnings: unused.into_iter().map(warning).collect(),
            ..self
        }
    }

    /// Changes the shader that runs it, as by [`Shader::threads`].
    #[must_use]
    pub fn with_shader(self, change: impl FnOnce(Shader) -> Shader) -> Self {
        Self { shader: change(self.shader), ..self }
    }

    /// The listing that calls it once for each row.
    pub fn listing(&self) -> &Listing {
        self.shader.listing()
    }

    /// What the job gives in vain.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// What the function reads and the job doesn't give.
    pub fn omissions(&self) -> Vec<Omission> {
        let all = self.job.omissions(self.shader.listing());
        all.into_iter().filter(|it| it.binding != Some(key_of(ARGUMENTS))).collect()
    }

    /// Calls it once. Several arguments are a tuple, and so are a result and `out` parameters.
    pub fn call<R: ShaderType>(&mut self, arguments: impl ShaderType) -> Result<R> {
        Ok(self.call_each([arguments])?.remove(0))
    }

    /// Calls it on each row.
    pub fn call_each<R: ShaderType>(&mut self, rows: impl IntoIterator<Item = impl ShaderType>) -> Result<Vec<R>> {
        let (mut table, mut numbers) = (Rows::new(&self.arguments), Vec::new());
        for (number, row) in (1_u64..).zip(rows) {
            numbers.clear();
            row.write(&mut numbers);
            table.push_numbers(&numbers).map_err(|error| error.within(format!("row {number}")))?;
        }
        self.run(table.bytes)?.typed()
    }

    /// Calls it on each row of a JSON list. A row is a list of values, or an object by parameter.
    pub fn call_json(&mut self, rows: &str) -> Result<Results> {
        self.run(float_mode::standard(|| json_rows::read(rows, &self.arguments))?)
    }

    /// Calls it on each row of a `.json`, `.csv`, `.tsv` or `.npy` file.
    pub fn call_file(&mut self, path: impl AsRef<Path>) -> Result<Results> {
        let path = path.as_ref();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let text_file = || InputKind::Job.read_file(path);
        let read = || match extension.to_str() {
            Some("json") => json_rows::read(&source::text(&text_file()?)?, &self.arguments),
            Some("csv") => csv_rows::read(&source::text(&text_file()?)?, b',', &self.arguments),
            Some("tsv") => csv_rows::read(&source::text(&text_file()?)?, b'\t', &self.arguments),
            Some("npy") => rows::of_npy(InputKind::Resource.read_file(path)?, &self.arguments),
            _ => Err(Error::invalid("the rows are neither a JSON list nor a .json, .csv, .tsv or .npy file")),
        };
        self.run(float_mode::standard(read).map_err(|error| error.in_file(path))?)
    }

    fn run(&mut self, arguments: Vec<u8>) -> Result<Results> {
        ensure!(!self.job.is_sequence(), "the job has passes, named images or a draw, which a call cannot use");
        let count = arguments.len() / self.arguments.stride;
        rows::check_count(count, &self.results)?;
        self.job = std::mem::take(&mut self.job)
            .workgroups([count.div_ceil(WORKGROUP[0] as usize) as u32, 1, 1])
            .buffer(&key_of(ARGUMENTS), arguments)
            .buffer(&key_of(RESULTS), vec![0; count * self.results.stride]);
        let output = self.shader.run(&mut self.job)?;
        Ok(Results { output, layout: self.results.clone(), count })
    }
}
