//! What is fixed when a shader is translated.

use std::path::PathBuf;

use super::language::{Compiler, ShaderStage};
use super::options::Options;
use crate::error::{Error, Result};
use crate::listing::{Listing, Number, SpecConstant};

/// What is fixed when a shader is translated: its entry point, its constants, and how source code is compiled.
///
/// These win over each `spv2rp.toml` in a source's folder and above.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub(crate) entry: Option<String>,
    pub(crate) constants: Vec<(String, Number)>,
    pub(crate) unoptimized: bool,
    /// A script can ask that an index out of range reads and writes the nearest element.
    pub(crate) clamps_indices: bool,
    pub(crate) compiling: Options,
    /// For all the sources of a golden check, whatever their language.
    pub(crate) compiling_defaults: Options,
    /// Each `spv2rp.toml` from here up counts too, after those of the source.
    pub(crate) job_folder: Option<PathBuf>,
    /// It is this stage of a draw. That picks among entry points, and the constants are for the other stage too.
    pub(crate) in_draw: Option<ShaderStage>,
    /// The function that is called for each row of a table, in place of the entry point.
    pub(crate) function: Option<String>,
}

impl Settings {
    /// Equal for settings that give the same listing.
    pub(crate) fn key(&self) -> String {
        format!("{self:?}")
    }

    /// Picks one of [`Module::entries`](crate::Module::entries). A module with just one needs none.
    #[must_use]
    pub fn entry(self, name: impl Into<String>) -> Self {
        Self { entry: Some(name.into()), ..self }
    }

    /// Sets a specialization constant or a WGSL `override`, by its id or its name.
    #[must_use]
    pub fn constant(mut self, key: impl ToString, value: impl Into<Number>) -> Self {
        self.constants.push((key.to_string(), value.into()));
        self
    }

    /// Whether to shorten the listing, which is the default. A listing that is read from a file stays as it is.
    ///
    /// Results have the same bits either way. So without it constants and copies are still propagated, and needless
    /// exits, dead stores and short loops that only count are still dropped.
    #[must_use]
    pub fn optimize(self, optimize: bool) -> Self {
        Self { unoptimized: !optimize, ..self }
    }

    /// Defines a macro for GLSL, HLSL or Slang. A later value for the same name replaces the earlier.
    #[must_use]
    pub fn define(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.compiling.defines.insert(name.into(), value.to_string());
        self
    }

    /// Adds a folder in which `#include` and `import` look, after the source's own and before those that were added earlier.
    #[must_use]
    pub fn include_path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.compiling.include_paths.insert(0, folder.into());
        self
    }

    /// Picks the program that compiles source code, in place of the language's usual one.
    #[must_use]
    pub fn compiler(mut self, compiler: Compiler) -> Self {
        self.compiling.compiler = Some(compiler);
        self
    }

    /// Says what stage source code is for, whatever its name says. Of several entry points, it picks that stage's.
    #[must_use]
    pub fn stage(mut self, stage: ShaderStage) -> Self {
        self.compiling.stage = Some(stage);
        self
    }
}

impl Listing {
    /// Refuses settings other than those that the listing was made with.
    pub(crate) fn check_settings(&self, settings: &Settings) -> Result<()> {
        let again = "translate the SPIR-V again with that value";
        if let Some(wanted) = &settings.entry
            && wanted.strip_prefix(&self.entry).is_none_or(|rest| !rest.is_empty() && !rest.starts_with([':', '#']))
        {
            return Err(Error::invalid(format!("the listing is of the entry point `{}`, not `{wanted}`", self.entry)));
        }
        for constant @ SpecConstant { id, name, scalar, bits } in &self.constants {
            if let Some(other) = constant.given(&settings.constants)?.filter(|given| given != bits) {
                let (made, given) = (scalar.decode(*bits), scalar.decode(other));
                let message =
                    format!("the listing was made with specialization constant {id} (`{name}`) = {made}, not {given}");
                return Err(Error::invalid(message).with_help(again));
            }
        }
        if settings.in_draw.is_some() { Ok(()) } else { SpecConstant::check_keys(&self.constants, &settings.constants) }
    }
}
