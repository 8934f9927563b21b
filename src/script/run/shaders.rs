//! Compiles and translates the shaders of a script's pipelines, and leads their errors back to its lines.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;

use crate::error::{Error, Result, ensure};
use crate::execute::backend::Backend;
use crate::job::run::shader::Shader;
use crate::listing::{Listing, Number, Scalar, SpecConstant};
use crate::script::Options;
use crate::script::model::{self, Attached, Code, Model, Name};
use crate::source::folder_of;
use crate::source::language::ShaderStage;
use crate::source::module::Module;
use crate::source::settings::Settings;

const PASSTHROUGH: &str = include_str!("passthrough.spvasm");

/// What tells one translation from another.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    shader: Name,
    stage: ShaderStage,
    entry: Name,
    /// As text, since floats have no equality to hash by.
    constants: String,
    clamps_indices: bool,
}

fn key_of(stage: ShaderStage, attached: &Attached) -> Key {
    let Attached { shader, entry, constants, clamps_indices, .. } = attached.clone();
    Key { shader, stage, entry, constants: format!("{constants:?}"), clamps_indices }
}

pub(super) struct Shaders {
    translated: IndexMap<Key, Arc<Shader>>,
    /// The files that they include.
    pub included: Vec<PathBuf>,
}

impl Shaders {
    /// Those of all pipelines, so that one that is wrong or unsupported is found before anything runs.
    pub fn of(model: &Model, options: &Options) -> Result<Self> {
        let stages = model.pipelines.values().flat_map(|pipeline| &pipeline.stages);
        let wanted: IndexMap<Key, &Attached> = stages.map(|(stage, it)| (key_of(*stage, it), it)).collect();
        let mut modules = IndexMap::new();
        for Attached { shader: name, .. } in wanted.values() {
            if !modules.contains_key(name) {
                let shader = &model.shaders[name];
                modules.insert(name, module_of(shader).map_err(|error| locate(model, error, shader.line))?);
            }
        }
        let settings = settings_of(model, options);
        let translate = |(key, attached): &(&Key, &&Attached)| {
            let shader = translate(&modules[&attached.shader], key.stage, attached, &settings, options);
            Ok(((*key).clone(), Arc::new(shader.map_err(|error| blame(model, error, attached))?)))
        };
        // All are waited for, so that the error is always that of the first.
        let translated: Vec<Result<_>> = Vec::from_iter(&wanted).par_iter().map(translate).collect();
        let translated = translated.into_iter().collect::<Result<_>>()?;
        Ok(Self { translated, included: modules.values().flat_map(Module::included_files).collect() })
    }

    pub fn get(&self, pipeline: &model::Pipeline, stage: ShaderStage) -> Option<Arc<Shader>> {
        self.translated.get(&key_of(stage, pipeline.stages.get(&stage)?)).cloned()
    }

    /// The portable one if any shader needed it.
    pub fn backend_in_use(&self) -> Option<Backend> {
        let in_use = self.translated.values().filter_map(|shader| shader.backend_in_use());
        in_use.min_by_key(|backend| *backend != Backend::Portable)
    }
}

/// For a draw of no vertices, which only clears.
pub(super) fn passthrough(options: &Options) -> Result<Arc<Shader>> {
    Ok(Arc::new(options.shader(Module::from_assembly(PASSTHROUGH)?.translate(&Settings::default())?)))
}

fn module_of(model::Shader { code, path, .. }: &model::Shader) -> Result<Module> {
    let module = match code {
        Code::Source(language, text) => Module::from_source(text, *language),
        Code::Assembly(text) => Module::from_assembly(text),
        Code::Binary(bytes) => Module::from_binary(bytes),
        Code::Passthrough => Module::from_assembly(PASSTHROUGH),
    };
    Ok(module.map_err(|error| error.in_file(path))?.named(path))
}

fn settings_of(model: &Model, options: &Options) -> Settings {
    let mut settings = Settings { entry: None, constants: Vec::new(), ..options.settings.clone() };
    let files = model.virtual_files.iter().map(|(path, file)| (path.clone(), file.text.clone()));
    settings.compiling.virtual_files = Arc::new(files.collect());
    settings.include_path(folder_of(&model.path))
}

fn translate(
    module: &Module,
    stage: ShaderStage,
    attached: &Attached,
    settings: &Settings,
    options: &Options,
) -> Result<Shader> {
    let Attached { entry, constants, .. } = attached;
    let of_stage = format!("{entry}:{stage}");
    let mut settings = Settings { clamps_indices: attached.clamps_indices, ..settings.clone() }.stage(stage);
    settings = settings.entry(if module.entries().contains(&of_stage) { &of_stage } else { &**entry });
    let with = |constants: &IndexMap<u32, Number>| {
        module
            .translate(&constants.iter().fold(settings.clone(), |settings, (id, value)| settings.constant(id, *value)))
    };
    let mut listing = with(constants)?;
    let as_declared = reinterpreted(constants, &listing);
    if !as_declared.is_empty() {
        listing = with(&constants.clone().into_iter().chain(as_declared).collect())?;
    }
    ensure!(
        listing.stage_name() == stage.name(),
        "`{entry}` is a {} shader, not a {stage} shader",
        listing.stage_name()
    );
    // A script binds by number, as Vulkan does.
    Ok(options.shader(Listing { declarations: Arc::default(), ..listing }))
}

/// Vulkan takes a constant's bits. These are the ones for which it matters, as the types that the shader declares.
fn reinterpreted(given: &IndexMap<u32, Number>, listing: &Listing) -> Vec<(u32, Number)> {
    let of_constant = |constant: &SpecConstant| {
        let bits = match (*given.get(&constant.id)?, constant.scalar) {
            (Number::Int(whole), Scalar::Float(32)) => whole as u32,
            (Number::Float(float), Scalar::Int(32) | Scalar::Uint(32)) => float.to_bits(),
            _ => return None,
        };
        Some((constant.id, constant.scalar.decode(bits.into())))
    };
    listing.constants.iter().filter_map(of_constant).collect()
}

/// An error that has no line is at the `ATTACH` if that may be its cause, and else at the `SHADER`.
fn blame(model: &Model, error: Error, attached: &Attached) -> Error {
    let has_options = &*attached.entry != "main" || !attached.constants.is_empty();
    let is_of_attach = has_options && error.line().is_none();
    locate(model, error, if is_of_attach { attached.line } else { model.shaders[&attached.shader].line })
}

/// Moves an error to the script's line that holds its shader's line, or else to the line that is given.
pub(super) fn locate(model: &Model, error: Error, otherwise: u32) -> Error {
    let first_line = |file: &Path| {
        let of_shader = model.shaders.values().find(|shader| shader.path == file).map(|shader| shader.first_line);
        of_shader.unwrap_or_else(|| model.virtual_files.get(file).map(|file| file.first_line))
    };
    match (error.file().and_then(first_line), error.line()) {
        (Some(first_line), Some(line)) => {
            error.moved_to(&model.path, first_line.saturating_add(line.saturating_sub(1)))
        }
        (Some(_), None) => error.moved_to(&model.path, otherwise),
        (None, _) => error.cited_at(&model.path, otherwise),
    }
}
