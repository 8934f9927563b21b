//! The patterns that leave files out of a check, whether the caller or an `spv2rp.toml` gives them.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::folder::{self, File};
use crate::error::{Error, Result};
use crate::source::config::Config;
use crate::source::folder_of;

pub(super) struct Exclusions<'a> {
    /// The caller's, each with whether it has matched anything.
    given: Vec<(&'a str, Pattern, bool)>,
    /// For each folder, the patterns of the configuration files there and above, with the way from each to it.
    configured: FxHashMap<PathBuf, Vec<(PathBuf, Pattern)>>,
}

impl<'a> Exclusions<'a> {
    pub fn new(patterns: &'a [String]) -> Result<Self> {
        let given = patterns.iter().map(|text| Ok((text.as_str(), Pattern::new(text)?, false)));
        Ok(Self { given: given.collect::<Result<_>>()?, configured: FxHashMap::default() })
    }

    pub fn cover(&mut self, file: &File) -> Result<bool> {
        let mut is_covered = false;
        for (_, pattern, has_matched) in &mut self.given {
            if pattern.covers(Path::new(&file.name)) {
                (is_covered, *has_matched) = (true, true);
            }
        }
        let folder = folder_of(&file.path);
        if !self.configured.contains_key(folder) {
            self.configured.insert(folder.to_owned(), configured_for(folder)?);
        }
        let own_name = file.path.file_name().unwrap_or_default();
        Ok(is_covered || self.configured[folder].iter().any(|(way, pattern)| pattern.covers(&way.join(own_name))))
    }

    /// The caller's patterns that have matched nothing.
    pub fn idle(&self) -> Vec<&'a str> {
        self.given.iter().filter(|(.., has_matched)| !has_matched).map(|&(text, ..)| text).collect()
    }
}

fn configured_for(folder: &Path) -> Result<Vec<(PathBuf, Pattern)>> {
    let mut patterns = Vec::new();
    for config in Config::all_from(folder)? {
        let (real, real_config) =
            (folder::resolve(folder)?, folder::resolve(&Path::new(".").join(folder_of(&config.path)))?);
        let way = real.strip_prefix(real_config).unwrap_or(&real);
        for text in &config.exclude {
            patterns.push((way.to_owned(), Pattern::new(text).map_err(|error| error.in_file(&config.path))?));
        }
    }
    Ok(patterns)
}

/// As in `.gitignore`, one with no `/` before its end matches at any depth, and a folder takes its files along.
struct Pattern(Box<dyn Fn(&Path) -> bool>);

impl Pattern {
    fn new(text: &str) -> Result<Self> {
        if text.starts_with('!') {
            return Err(Error::unsupported(format!("`{text}`: a pattern cannot take back what another excludes")));
        }
        let glob = text.replace('\\', "/");
        let glob = glob.trim_end_matches('/');
        let from_root = match glob.contains('/') {
            true => glob.trim_start_matches("./").trim_start_matches('/').to_owned(),
            false => format!("**/{glob}"),
        };
        Self::compile(&from_root).map_err(|error| error.within(format!("the pattern `{text}`")))
    }

    #[cfg(feature = "config")]
    fn compile(glob: &str) -> Result<Self> {
        let glob = globset::GlobBuilder::new(glob).literal_separator(true).build();
        let set =
            glob.and_then(|glob| globset::GlobSet::new([glob])).map_err(|it| Error::invalid(it.kind().to_string()))?;
        Ok(Self(Box::new(move |path| set.is_match(path))))
    }

    #[cfg(not(feature = "config"))]
    fn compile(_: &str) -> Result<Self> {
        Err(Error::unsupported("patterns need spv2rp's feature `config`"))
    }

    fn covers(&self, path: &Path) -> bool {
        path.ancestors().filter(|part| !part.as_os_str().is_empty()).any(&self.0)
    }
}
