//! Reads job files.

mod binding;
mod expect;
mod image;
mod json;

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::builder::Job;
use super::data::Input;
use super::data::value::Value;
use super::provenance::{Origin, Provenance, Subject};
use crate::error::{Error, Result, bail, ensure};
use crate::source::folder_of;
use crate::source::input::InputKind;
use crate::source::language::{Compiler, ShaderStage};
use crate::source::options::{MacroText, Options};
use crate::{float_mode, source};
use binding::{BindingFile, BytesFile, Elements};
use expect::ExpectFile;
use json::{Object, Whole};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a job, which is an object")]
struct JobFile {
    shader: Option<PathBuf>,
    entry: Option<String>,
    #[serde(default)]
    defines: Object<MacroText>,
    #[serde(default)]
    include_paths: Vec<PathBuf>,
    compiler: Option<Compiler>,
    stage: Option<ShaderStage>,
    size: Option<[Whole<u32>; 2]>,
    vertices: Option<Whole<u32>>,
    workgroups: Option<[Whole<u32>; 3]>,
    subgroup_size: Option<Whole<u32>>,
    #[serde(default)]
    inputs: Object<Value>,
    #[serde(default)]
    uniforms: Object<Value>,
    #[serde(default)]
    bindings: Object<Elements>,
    #[serde(default)]
    buffers: Object<BytesFile>,
    push_constants: Option<BytesFile>,
    #[serde(default)]
    spec_constants: Object<Value>,
    max_iterations: Option<Whole<u64>>,
    #[serde(default)]
    typed: bool,
    #[serde(default, deserialize_with = "json::present")]
    expect: Option<ExpectFile>,
}

impl JobFile {
    fn parse(bytes: &[u8]) -> Result<Self> {
        let text = source::text(bytes)?;
        ensure!(!text.trim_start().is_empty(), "the job is empty");
        ensure!(!text.trim_start().starts_with('['), "a job is a JSON object, but this is a list");
        float_mode::standard(|| json::parse(&text))
    }

    /// The paths of the keys that are there more than once.
    fn repeated_keys(&self) -> Vec<String> {
        let mut paths = Vec::new();
        let sections =
            [("inputs", &self.inputs), ("uniforms", &self.uniforms), ("spec_constants", &self.spec_constants)];
        for (section, object) in sections {
            paths.extend(object.repeated.iter().map(|key| format!("{section}.{key}")));
            for (key, value) in &object.entries {
                paths.extend(json::repeated_members(value).iter().map(|path| format!("{section}.{key}{path}")));
            }
        }
        paths.extend(self.defines.repeated.iter().map(|key| format!("defines.{key}")));
        paths.extend(self.buffers.repeated.iter().map(|key| format!("buffers.{key}")));
        paths.extend(self.bindings.repeated.iter().map(|key| format!("bindings.{key}")));
        for (key, Elements(elements)) in &self.bindings.entries {
            let values = elements.iter().flatten().filter_map(BindingFile::value);
            paths.extend(
                values.flat_map(json::repeated_members).map(|path| format!("bindings.{key}.buffer.value{path}")),
            );
        }
        paths
    }

    /// What it asks for, apart from its bindings.
    fn subjects(&self) -> impl Iterator<Item = Subject> {
        let plain = [
            self.size.map(|_| Subject::Size),
            self.vertices.map(|_| Subject::Vertices),
            self.workgroups.map(|_| Subject::Workgroups),
            self.push_constants.as_ref().map(|_| Subject::PushConstants),
        ];
        let inputs = self.inputs.entries.keys().cloned().map(Subject::Input);
        let values = self.uniforms.entries.keys().cloned().map(Subject::Value);
        let constants = self.spec_constants.entries.keys().cloned().map(Subject::Constant);
        plain.into_iter().flatten().chain(inputs).chain(values).chain(constants)
    }

    fn provenance(&self, folder: &Path) -> Provenance {
        Provenance {
            path: None,
            shader: self.shader.as_ref().map(|shader| folder.join(shader)),
            files: self.files(folder),
            repeated_keys: self.repeated_keys(),
            origins: self.subjects().map(|subject| (subject, Origin::File)).collect(),
        }
    }

    /// The shader, buffers and images that it names.
    fn files(&self, folder: &Path) -> Vec<PathBuf> {
        let elements = self.bindings.entries.values().flat_map(|elements| &elements.0);
        let bindings = elements.flatten().flat_map(BindingFile::files);
        let buffers = self.push_constants.iter().chain(self.buffers.entries.values()).filter_map(BytesFile::file);
        let expected = self.expect.iter().flat_map(ExpectFile::files);
        let files = self.shader.as_deref().into_iter().chain(bindings).chain(buffers).chain(expected);
        files.map(|file| folder.join(file)).collect()
    }
}

impl Job<'_> {
    /// Reads a job file, and the buffers and images that it names.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = InputKind::Job.read_file(path)?;
        let mut job = Self::from_json(&bytes, folder_of(path)).map_err(|error| error.in_file(path))?;
        job.provenance.path = Some(path.to_owned());
        Ok(job)
    }

    /// What [`Job::shader`] and [`Job::files`] would give for a job file, whether or not those files can be loaded.
    pub(crate) fn paths_in(path: &Path) -> Result<(Option<PathBuf>, Vec<PathBuf>)> {
        let (file, folder) = (JobFile::parse(&InputKind::Job.read_file(path)?)?, folder_of(path));
        Ok((file.shader.as_ref().map(|shader| folder.join(shader)), file.files(folder)))
    }

    /// Reads the bytes of a job file: JSON that may have comments and trailing commas. Paths are relative to `folder`.
    pub fn from_json(bytes: &[u8], folder: &Path) -> Result<Self> {
        let file = JobFile::parse(bytes)?;
        let mut job = Job { provenance: file.provenance(folder), ..Job::new() };
        job.settings.entry = file.entry;
        job.settings.job_folder = Some(folder.to_owned());
        job.settings.compiling = Options {
            defines: file.defines.entries.into_iter().map(|(name, MacroText(text))| (name, text)).collect(),
            include_paths: file.include_paths.iter().map(|path| folder.join(path)).collect(),
            compiler: file.compiler,
            stage: file.stage,
        };
        job.settings.compiling.check_defines()?;
        for (key, value) in file.spec_constants.entries {
            let Value::Number(number) = value else {
                bail!("the specialization constant `{key}` must be a number or a boolean")
            };
            job.settings.constants.push((key, number));
        }
        if let Some(sides) = file.size {
            job.dimensions.picture = sides.map(Whole::get);
        }
        if let Some(count) = file.vertices {
            job.dimensions.vertices = count.get();
        }
        if let Some(sides) = file.workgroups {
            job.dimensions.workgroups = sides.map(Whole::get);
        }
        job.dimensions.subgroup_size = file.subgroup_size.map(Whole::get);
        if let Some(rounds) = file.max_iterations {
            job.control.max_iterations = rounds.get();
        }
        job.control.is_typed = file.typed;
        if let Some(expect) = file.expect {
            job.control.expectations = expect.load(folder).map_err(|error| error.within("expect"))?;
        }
        job.data.values = file.uniforms.entries;
        for (key, value) in file.inputs.entries {
            let input = input(value).map_err(|error| error.within(format!("input `{key}`")))?;
            job.data.inputs.insert(key, input);
        }
        if let Some(push_constants) = file.push_constants {
            job.data.push_constants =
                push_constants.load_constants(folder).map_err(|error| error.within("push_constants"))?;
        }
        for (name, buffer) in file.buffers.entries {
            let buffer = buffer.load_named(folder).map_err(|error| error.within(format!("buffers.{name}")))?;
            job.data.buffers.insert(name, buffer);
        }
        for (key, Elements(elements)) in file.bindings.entries {
            for (index, element) in elements.into_iter().enumerate() {
                let Some(element) = element else { continue };
                let key = if index == 0 { key.clone() } else { format!("{key}[{index}]") };
                let given = element.load(folder).map_err(|error| error.within(format!("binding {key}")))?;
                job.provenance.origins.extend(given.subjects(&key).map(|subject| (subject, Origin::File)));
                job.data.resources.insert(key, given);
            }
        }
        Ok(job)
    }
}

fn input(value: Value) -> Result<Input> {
    const KEYS: [&str; 4] = ["origin", "per_x", "per_y", "values"];
    let Value::Struct(members) = value else { return Ok(Input::Constant(value)) };
    let has_one_key = members.len() == 1;
    let [mut origin, mut per_x, mut per_y] = [const { Value::List(Vec::new()) }; 3];
    for (key, value) in members {
        match (key.as_str(), value) {
            ("origin", value) => origin = value,
            ("per_x", value) => per_x = value,
            ("per_y", value) => per_y = value,
            ("values", Value::List(values)) if has_one_key => return Ok(Input::PerVertex(values)),
            ("values", _) => bail!("`values` takes a list with a value for each vertex, and no other key beside it"),
            _ => return Err(Error::invalid(format!("unknown key `{key}`")).suggesting(&key, KEYS)),
        }
    }
    Ok(Input::Linear { origin, per_x, per_y })
}
