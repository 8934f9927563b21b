//! `SHADER` and `VIRTUAL_FILE`.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Parser, check_count, new_name, no_opencl};
use crate::error::{Error, Result, bail, ensure};
use crate::limits;
use crate::script::model::{Code, Shader, VirtualFile};
use crate::script::tokens::{shortened, unknown};
use crate::source::input::InputKind;
use crate::source::language::{Language, ShaderStage};
use crate::source::{self, folder_of, without_dots};

const STAGES: [(&str, Option<ShaderStage>); 4] = [
    ("vertex", Some(ShaderStage::Vertex)),
    ("fragment", Some(ShaderStage::Fragment)),
    ("compute", Some(ShaderStage::Compute)),
    ("multi", None),
];

const REFUSED_STAGES: &str = "geometry tessellation_control tessellation_evaluation task mesh ray_generation \
                              any_hit closest_hit miss intersection callable";

#[derive(Clone, Copy)]
enum Form {
    Source(Language),
    Assembly,
    Hex,
    Binary,
    Passthrough,
    OpenCl,
}

const FORMS: [(&str, Form); 7] = [
    ("GLSL", Form::Source(Language::Glsl)),
    ("HLSL", Form::Source(Language::Hlsl)),
    ("SPIRV-ASM", Form::Assembly),
    ("SPIRV-HEX", Form::Hex),
    ("SPIRV-BIN", Form::Binary),
    ("PASSTHROUGH", Form::Passthrough),
    ("OPENCL-C", Form::OpenCl),
];

impl Parser<'_> {
    pub(super) fn virtual_file(&mut self) -> Result<()> {
        let path = self.virtual_path()?;
        ensure!(!self.model.virtual_files.contains_key(&path), "there is already a virtual file of this name");
        check_count(self.model.virtual_files.len() + 1, limits::SCRIPT_NAMES, "virtual files")?;
        let (text, first_line) = self.tokens.text_block()?;
        self.model.virtual_files.insert(path, VirtualFile { text: text.into(), first_line });
        Ok(())
    }

    fn virtual_path(&mut self) -> Result<PathBuf> {
        let name = self.tokens.word("the name of a virtual file")?.replace('\\', "/");
        Ok(without_dots(&folder_of(&self.model.path).join(name)))
    }

    /// None is `multi`.
    pub(super) fn stage(&mut self) -> Result<Option<ShaderStage>> {
        match self.tokens.peek().filter(|word| REFUSED_STAGES.split(' ').any(|stage| stage == *word)) {
            Some(stage) => Err(Error::refused_stage(&stage.replace('_', " "))),
            None => self.tokens.choice("type of shader", &STAGES),
        }
    }

    pub(super) fn shader(&mut self) -> Result<()> {
        let (line, stage) = (self.tokens.line, self.stage()?);
        let name = new_name(&mut self.tokens, &self.model.shaders, "shader")?;
        let form = self.tokens.choice("shader format", &FORMS)?;
        let mut path = self.model.path.clone().into_os_string();
        path.push(format!("#{}", name.replace(['/', '\\'], "_")));
        let mut shader = Shader { line, stage, code: Code::Passthrough, path: path.into(), first_line: None };
        match (form, stage) {
            (Form::OpenCl, _) => return Err(no_opencl()),
            (Form::Passthrough, Some(ShaderStage::Vertex)) => {}
            (Form::Passthrough, _) => bail!("only a vertex shader can be `PASSTHROUGH`"),
            (Form::Source(Language::Glsl), None) => bail!("a `multi` shader cannot be GLSL, which has one entry point"),
            _ => self.shader_code(form, &mut shader)?,
        }
        self.model.shaders.insert(name, shader);
        Ok(())
    }

    fn shader_code(&mut self, form: Form, shader: &mut Shader) -> Result<()> {
        if self.tokens.accept("TARGET_ENV") {
            check_target(self.tokens.word("a target environment")?)?;
        }
        let text: Arc<str> = if self.tokens.accept("FILE") {
            let (path, bytes) = self.file(InputKind::Shader)?;
            shader.path = path;
            if let Form::Binary = form {
                shader.code = Code::Binary(bytes);
                return Ok(());
            }
            source::lossy_text(&bytes).into()
        } else if self.tokens.accept("VIRTUAL_FILE") {
            shader.path = self.virtual_path()?;
            let Some(file) = self.model.virtual_files.get(&shader.path) else {
                bail!("no `VIRTUAL_FILE` before this line has that name")
            };
            shader.first_line = Some(file.first_line);
            let text = file.text.clone();
            self.count_file(text.len())?;
            text
        } else {
            let (text, first_line) = self.tokens.text_block()?;
            shader.first_line = Some(first_line);
            text.into()
        };
        shader.code = code_of(form, text).map_err(|error| error.at_line(shader.line))?;
        Ok(())
    }
}

fn code_of(form: Form, text: Arc<str>) -> Result<Code> {
    ensure!(!text.trim().is_empty(), "the shader is empty");
    Ok(match form {
        Form::Source(language) => Code::Source(language, text),
        Form::Assembly => Code::Assembly(text),
        Form::Hex => Code::Binary(text.split_whitespace().map(hex_byte).collect::<Result<_>>()?),
        Form::Binary | Form::Passthrough | Form::OpenCl => bail!("a shader of this format must come from a `FILE`"),
    })
}

fn hex_byte(word: &str) -> Result<u8> {
    u8::from_str_radix(word.strip_prefix("0x").unwrap_or(word), 16)
        .map_err(|_| Error::invalid(format!("`SPIRV-HEX` takes bytes such as `0x03`, not `{}`", shortened(word))))
}

/// A target changes no result: each version of SPIR-V is read, and source code gets the one that it needs.
fn check_target(name: &str) -> Result<()> {
    const TARGETS: &str = "spv1.0 spv1.1 spv1.2 spv1.3 spv1.4 spv1.5 spv1.6 \
                           vulkan1.0 vulkan1.1 vulkan1.1spv1.4 vulkan1.2 vulkan1.3 vulkan1.4";
    match name {
        _ if TARGETS.split(' ').any(|target| target == name) => Ok(()),
        _ if name.starts_with("opencl") => Err(no_opencl()),
        _ => Err(unknown("target environment", name, TARGETS.split(' '))),
    }
}
