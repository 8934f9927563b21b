//! Reads job files.

mod binding;
mod expect;
mod image;
mod input;
pub(super) mod json;

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::builder::Job;
use super::data::drawing::RenderTarget;
use super::data::value::Value;
use super::mesh::Mesh;
use super::provenance::{Origin, Provenance, Subject};
use super::sequence::label_of;
use crate::error::{Error, Result, bail, ensure};
use crate::execute::pipeline::Pipeline;
use crate::source::folder_of;
use crate::source::input::InputKind;
use crate::source::language::{Compiler, ShaderStage};
use crate::source::options::{MacroText, Options};
use crate::{float_mode, source};
use binding::{BindingFile, BytesFile, Elements, ImageFile};
use expect::ExpectFile;
use input::{IndicesFile, InputFile};
use json::{Object, ObjectOr, Whole};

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
    inputs: Object<InputFile>,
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

    vertex_shader: Option<PathBuf>,
    vertex_entry: Option<String>,
    mesh: Option<PathBuf>,
    indices: Option<IndicesFile>,
    instances: Option<Whole<u32>>,
    base_vertex: Option<i32>,
    base_instance: Option<Whole<u32>>,
    pipeline: Option<Pipeline>,
    #[serde(default)]
    targets: Object<ObjectOr<RenderTarget, String>>,

    #[serde(default)]
    images: Object<ImageFile>,
    passes: Option<Vec<JobFile>>,
    name: Option<String>,
    repeat: Option<Whole<u32>>,
}

impl JobFile {
    fn parse(bytes: &[u8]) -> Result<Self> {
        let text = source::text(bytes)?;
        ensure!(!text.trim_start().is_empty(), "the job is empty");
        ensure!(!text.trim_start().starts_with('['), "a job is a JSON object, but this is a list");
        float_mode::standard(|| json::parse(&text, "job"))
    }

    /// The paths of the keys that are there more than once.
    fn repeated_keys(&self) -> Vec<String> {
        let mut paths = Vec::new();
        paths.extend(self.inputs.repeated.iter().map(|key| format!("inputs.{key}")));
        for (key, input) in &self.inputs.entries {
            paths.extend(input.repeated_keys().iter().map(|path| format!("inputs.{key}{path}")));
        }
        for (section, object) in [("uniforms", &self.uniforms), ("spec_constants", &self.spec_constants)] {
            paths.extend(object.repeated.iter().map(|key| format!("{section}.{key}")));
            for (key, value) in &object.entries {
                paths.extend(json::repeated_members(value).iter().map(|path| format!("{section}.{key}{path}")));
            }
        }
        let sections = [
            ("defines", &self.defines.repeated),
            ("buffers", &self.buffers.repeated),
            ("images", &self.images.repeated),
            ("targets", &self.targets.repeated),
            ("bindings", &self.bindings.repeated),
        ];
        for (section, keys) in sections {
            paths.extend(keys.iter().map(|key| format!("{section}.{key}")));
        }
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
            vertex_shader: self.vertex_shader.as_ref().map(|shader| folder.join(shader)),
            vertex_entry: self.vertex_entry.clone(),
            files: self.files(folder),
            repeated_keys: self.repeated_keys(),
            origins: self.subjects().map(|subject| (subject, Origin::File)).collect(),
        }
    }

    /// The shaders, buffers, images and meshes that it and its passes name.
    fn files(&self, folder: &Path) -> Vec<PathBuf> {
        let elements = self.bindings.entries.values().flat_map(|elements| &elements.0);
        let bindings = elements.flatten().flat_map(BindingFile::files);
        let buffers = self.push_constants.iter().chain(self.buffers.entries.values()).filter_map(BytesFile::file);
        let expected = self.expect.iter().flat_map(ExpectFile::files);
        let images = self.images.entries.values().filter_map(ImageFile::file);
        let inputs = self.inputs.entries.values().filter_map(InputFile::file);
        let single = [self.shader.as_deref(), self.vertex_shader.as_deref(), self.mesh.as_deref()];
        let indices = self.indices.as_ref().and_then(IndicesFile::file);
        let files = single
            .into_iter()
            .flatten()
            .chain(bindings)
            .chain(buffers)
            .chain(expected)
            .chain(images)
            .chain(inputs)
            .chain(indices);
        let of_passes = self.passes.iter().flatten().flat_map(|pass| pass.files(folder));
        files.map(|file| folder.join(file)).chain(of_passes).collect()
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
        Self::of_file(JobFile::parse(bytes)?, folder)
    }

    fn of_file(file: JobFile, folder: &Path) -> Result<Self> {
        let mut job = Job { provenance: file.provenance(folder), ..Job::new() };
        job.settings.entry = file.entry;
        job.settings.job_folder = Some(folder.to_owned());
        job.settings.compiling = Options {
            defines: file.defines.entries.into_iter().map(|(name, MacroText(text))| (name, text)).collect(),
            include_paths: file.include_paths.iter().map(|path| folder.join(path)).collect(),
            compiler: file.compiler,
            stage: file.stage,
            ..Options::default()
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
        for (key, input) in file.inputs.entries {
            let context = format!("input `{key}`");
            input.load_into(&mut job.data, key, folder).map_err(|error| error.within(context))?;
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
        for (name, image) in file.images.entries {
            let image = image.load(folder).map_err(|error| error.within(format!("images.{name}")))?;
            job.data.images.insert(name, image);
        }

        let drawing = &mut job.data.drawing;
        drawing.indices =
            file.indices.map(|it| it.load(folder)).transpose().map_err(|error| error.within("indices"))?;
        (drawing.instances, drawing.base_instance) =
            (file.instances.map(Whole::get), file.base_instance.map(Whole::get));
        (drawing.base_vertex, drawing.pipeline) = (file.base_vertex, file.pipeline);
        for (key, target) in file.targets.entries {
            job = job.with_target(&key, target)?;
        }
        if let Some(path) = file.mesh {
            job = job.mesh(Mesh::load(folder.join(path))?);
        }
        (job.name, job.repeat) = (file.name, file.repeat.map(Whole::get));
        file.passes.into_iter().try_fold(job, |job, passes| job.with_passes(passes, folder))
    }

    fn with_target(self, key: &str, target: ObjectOr<RenderTarget, String>) -> Result<Self> {
        let target = match target {
            ObjectOr::Object(target) => target,
            ObjectOr::Other(image) => image.as_str().into(),
        };
        match key.strip_prefix("location:").and_then(|number| number.parse().ok()) {
            Some(location) => Ok(self.target(location, target)),
            None if key == "depth" => Ok(self.depth_target(target)),
            None => Err(Error::invalid(format!("a target is `location:N` or `depth`, not `{key}`")).within("targets")),
        }
    }

    fn with_passes(mut self, passes: Vec<JobFile>, folder: &Path) -> Result<Self> {
        ensure!(!passes.is_empty(), "`passes` is empty");
        for (number, pass) in (1..).zip(passes) {
            let label =
                label_of(number, pass.name.as_deref(), pass.shader.as_deref().or(pass.vertex_shader.as_deref()));
            let pass = Self::of_file(pass, folder).map_err(|error| error.in_pass(Some(&label)))?;
            // Only a mesh that has been read tells its other files.
            self.provenance.files.extend(pass.data.mesh.iter().flat_map(Mesh::files).cloned());
            self.passes.push(pass);
        }
        Ok(self)
    }
}
