//! The languages, compilers and stages of source code, and the names that they go by.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::de::{self, Deserialize, Deserializer};

use crate::error::{Error, Result};

/// A language that is compiled to SPIR-V first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// The OpenGL Shading Language.
    Glsl,
    /// The WebGPU Shading Language.
    Wgsl,
    /// The High-Level Shader Language.
    Hlsl,
    /// Slang.
    Slang,
}

impl Language {
    /// What a file's extension says. HLSL is often kept in files that are named for their stage, as GLSL is.
    pub(crate) fn of_name(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?.to_lowercase();
        match extension.as_str() {
            "glsl" => Some(Language::Glsl),
            "wgsl" => Some(Language::Wgsl),
            "hlsl" => Some(Language::Hlsl),
            "slang" => Some(Language::Slang),
            _ => ShaderStage::of_extension(&extension).map(|_| Language::Glsl),
        }
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Language::Glsl => "GLSL",
            Language::Wgsl => "WGSL",
            Language::Hlsl => "HLSL",
            Language::Slang => "Slang",
        })
    }
}

/// A program on the PATH that compiles source code. `Display` and `FromStr` use its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compiler {
    /// Dawn's compiler of WGSL.
    Tint,
    /// wgpu's compiler of WGSL, in place of the copy that is built in.
    Naga,
    /// Khronos's compiler of GLSL and HLSL, also as `glslangValidator`.
    Glslang,
    /// Shaderc's compiler of GLSL and HLSL.
    Glslc,
    /// The compiler of Slang, which also reads HLSL.
    Slangc,
}

impl Compiler {
    const ALL: [Self; 5] = [Self::Tint, Self::Naga, Self::Glslang, Self::Glslc, Self::Slangc];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Compiler::Tint => "tint",
            Compiler::Naga => "naga",
            Compiler::Glslang => "glslang",
            Compiler::Glslc => "glslc",
            Compiler::Slangc => "slangc",
        }
    }

    pub(crate) fn reads(self, language: Language) -> bool {
        match self {
            Compiler::Tint | Compiler::Naga => language == Language::Wgsl,
            Compiler::Glslang | Compiler::Glslc => matches!(language, Language::Glsl | Language::Hlsl),
            Compiler::Slangc => matches!(language, Language::Slang | Language::Hlsl),
        }
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Compiler {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let unknown =
            || Error::invalid(format!("unknown compiler `{name}`")).suggesting(name, Self::ALL.map(Self::name));
        Self::ALL.into_iter().find(|compiler| compiler.name() == name).ok_or_else(unknown)
    }
}

impl<'de> Deserialize<'de> for Compiler {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        name.parse().map_err(|_| de::Error::unknown_variant(&name, &["tint", "naga", "glslang", "glslc", "slangc"]))
    }
}

/// The stage that source code is written for. `FromStr` takes the usual names, such as `fragment`, `frag` and `ps`.
///
/// Only the first three run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ShaderStage {
    /// Once for each vertex.
    Vertex,
    /// Once for each pixel.
    Fragment,
    /// In workgroups.
    Compute,
    /// Once for each primitive.
    Geometry,
    /// Control or evaluation; hull or domain.
    Tessellation,
    /// Mesh or task.
    Mesh,
    /// Any stage of a ray-tracing pipeline.
    Ray,
}

/// Each stage's name, the extensions of its files, and what else languages and people call it.
#[rustfmt::skip]
const STAGES: [(ShaderStage, &str, &[&str], &[&str]); 7] = [
    (ShaderStage::Vertex, "vertex", &["vert", "vs", "vsh"], &[]),
    (ShaderStage::Fragment, "fragment", &["frag", "fs", "fsh"], &["pixel", "ps"]),
    (ShaderStage::Compute, "compute", &["comp"], &["cs"]),
    (ShaderStage::Geometry, "geometry", &["geom"], &["gs"]),
    (ShaderStage::Tessellation, "tessellation", &["tesc", "tese"], &["hull", "domain", "hs", "ds"]),
    (ShaderStage::Mesh, "mesh", &["mesh", "task"], &["amplification", "ms"]),
    (ShaderStage::Ray, "ray", &["rgen", "rint", "rahit", "rchit", "rmiss", "rcall"], &[
        "raygeneration", "ray_generation", "intersection", "anyhit", "any_hit", "closesthit", "closest_hit", "miss",
        "callable",
    ]),
];

impl ShaderStage {
    /// By any of its names, in any case.
    pub(crate) fn of_word(word: &str) -> Option<Self> {
        let is_word = |name: &&str| name.eq_ignore_ascii_case(word);
        let row = STAGES.iter().find(|(_, name, extensions, others)| {
            is_word(name) || extensions.iter().any(is_word) || others.iter().any(is_word)
        });
        row.map(|&(stage, ..)| stage)
    }

    fn of_extension(extension: &str) -> Option<Self> {
        STAGES.iter().find(|(_, _, extensions, _)| extensions.contains(&extension)).map(|&(stage, ..)| stage)
    }

    /// As in `blur.frag` or `blur.ps.hlsl`.
    pub(crate) fn of_name(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy();
        let (_, endings) = name.split_once('.')?;
        endings.rsplit('.').find_map(Self::of_word)
    }

    pub(crate) fn runs(self) -> bool {
        matches!(self, ShaderStage::Vertex | ShaderStage::Fragment | ShaderStage::Compute)
    }

    pub(crate) fn name(self) -> &'static str {
        STAGES.iter().find(|(stage, ..)| *stage == self).map_or("", |&(_, name, ..)| name)
    }
}

impl fmt::Display for ShaderStage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

const RUNNING_STAGES: [&str; 3] = ["vertex", "fragment", "compute"];

impl FromStr for ShaderStage {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let unknown = || Error::invalid(format!("unknown stage `{name}`")).suggesting(name, RUNNING_STAGES);
        Self::of_word(name).ok_or_else(unknown)
    }
}

impl<'de> Deserialize<'de> for ShaderStage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::of_word(&name).ok_or_else(|| de::Error::unknown_variant(&name, &RUNNING_STAGES))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_ending_that_is_a_stage_counts() {
        let cases = [
            ("a.frag", Some(ShaderStage::Fragment)),
            ("a.VS", Some(ShaderStage::Vertex)),
            ("a.mesh.fs.glsl", Some(ShaderStage::Fragment)),
            ("a.cs.hlsl", Some(ShaderStage::Compute)),
            ("a.tese", Some(ShaderStage::Tessellation)),
            ("a.vert/mesh.glsl", None),
        ];
        for (name, stage) in cases {
            assert_eq!(ShaderStage::of_name(Path::new(name)), stage, "{name}");
        }
    }

    #[test]
    fn extensions_of_other_languages_are_not_shaders() {
        for name in ["Program.cs", "Main.hs", "figure.ps", "a.frag.spv"] {
            assert_eq!(Language::of_name(Path::new(name)), None, "{name}");
        }
    }
}
