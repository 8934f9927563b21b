//! The options for source code that `check` shares with the other subcommands.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use spv2rp::{Compiler, Settings};

#[derive(clap::Args)]
pub struct Compiling {
    /// Defines a macro for GLSL, HLSL or Slang; without a value, as 1
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]", value_parser = define, help_heading = HEADING)]
    pub defines: Vec<(String, String)>,
    /// Adds a folder in which #include and import look
    #[arg(short = 'I', long = "include-path", value_name = "DIR", help_heading = HEADING)]
    pub include_paths: Vec<PathBuf>,
    /// The program that compiles [default: none for WGSL, glslang for GLSL and HLSL, slangc for Slang]
    #[arg(long, value_parser = compiler_names(), help_heading = HEADING)]
    pub compiler: Option<Compiler>,
}

pub const HEADING: &str = "Source code";

fn define(text: &str) -> Result<(String, String), std::convert::Infallible> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    Ok((name.to_owned(), value.to_owned()))
}

fn compiler_names() -> impl TypedValueParser<Value = Compiler> {
    PossibleValuesParser::new(["tint", "naga", "glslang", "glslc", "slangc"]).try_map(|name| name.parse::<Compiler>())
}

impl Compiling {
    pub fn over(&self, mut settings: Settings) -> Settings {
        for (name, value) in &self.defines {
            settings = settings.define(name, value);
        }
        for folder in self.include_paths.iter().rev() {
            settings = settings.include_path(folder);
        }
        match self.compiler {
            Some(compiler) => settings.compiler(compiler),
            None => settings,
        }
    }
}
