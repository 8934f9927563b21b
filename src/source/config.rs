//! `spv2rp.toml`, which says how the sources in its folder and below are compiled, and which a check leaves out.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::input::InputKind;
use super::language::Compiler;
use super::options::{MacroText, Options};
use crate::error::{Error, Result};

const FILE_NAME: &str = "spv2rp.toml";

pub(crate) struct Config {
    pub path: PathBuf,
    pub options: Options,
    /// Patterns of paths from the file's folder.
    pub exclude: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ConfigFile {
    defines: BTreeMap<String, MacroText>,
    include_paths: Vec<PathBuf>,
    compiler: Option<Compiler>,
    #[serde(alias = "excludes")]
    exclude: Vec<String>,
}

impl Config {
    /// Those of the folder and of the folders above it, the nearest first.
    pub fn all_from(folder: &Path) -> Result<Vec<Self>> {
        let Ok(real) = Path::new(".").join(folder).canonicalize() else { return Ok(Vec::new()) };
        let found = real.ancestors().map(|folder| folder.join(FILE_NAME)).filter(|path| path.is_file());
        found.map(|path| super::from_here(&path)).map(|path| Self::load(&path).map_err(|it| it.in_file(path))).collect()
    }

    fn load(path: &Path) -> Result<Self> {
        let file = parse(&super::text(&InputKind::Job.read_file(path)?)?)?;
        let options = Options {
            defines: file.defines.into_iter().map(|(name, MacroText(value))| (name, value)).collect(),
            include_paths: file.include_paths.iter().map(|include| super::folder_of(path).join(include)).collect(),
            compiler: file.compiler,
            stage: None,
            ..Options::default()
        };
        options.check_defines()?;
        Ok(Self { path: path.to_owned(), options, exclude: file.exclude })
    }
}

#[cfg(feature = "config")]
fn parse(text: &str) -> Result<ConfigFile> {
    toml::from_str(text).map_err(|cause: toml::de::Error| {
        let mut error = Error::of_serde(cause.message());
        // By its spelling, the nearest key would be `exclude`.
        if cause.message().starts_with("unknown field `include") {
            error = error.with_help("did you mean `include_paths`?");
        }
        match cause.span().and_then(|span| text.get(..span.start)) {
            Some(before) => error.at_line(before.split('\n').count() as u32),
            None => error,
        }
    })
}

#[cfg(not(feature = "config"))]
fn parse(_: &str) -> Result<ConfigFile> {
    Err(Error::unsupported(format!("{FILE_NAME} cannot be read without spv2rp's feature `config`")))
}
