//! The files that fixtures read, which a check must neither remove nor replace.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::fixture::Fixture;
use crate::error::{Error, Result};

pub(super) struct Inputs<'a> {
    /// By the real path of each file, a fixture that reads it.
    readers: FxHashMap<PathBuf, &'a str>,
    /// A job so broken that it may name any file.
    pub unreadable_job: Option<&'a str>,
}

impl<'a> Inputs<'a> {
    /// `fixtures` are all of them, whatever the filter chooses.
    pub fn of(fixtures: &'a [Fixture]) -> Self {
        let real_paths = |fixture: &Fixture| -> Result<Vec<PathBuf>> {
            Ok(fixture.inputs()?.iter().filter_map(|path| path.canonicalize().ok()).collect())
        };
        let listed: Vec<_> = fixtures.par_iter().map(real_paths).collect();
        let mut inputs = Self { readers: FxHashMap::default(), unreadable_job: None };
        for (fixture, paths) in fixtures.iter().zip(listed) {
            match paths {
                Ok(paths) => inputs.readers.extend(paths.into_iter().map(|path| (path, fixture.name()))),
                Err(_) => inputs.unreadable_job = Some(fixture.name()),
            }
        }
        inputs
    }

    /// The name of a fixture that reads the file, by whatever path.
    pub fn reader_of(&self, path: &Path) -> Option<&'a str> {
        self.readers.get(&path.canonicalize().ok()?).copied()
    }

    pub fn refuse_to_replace(&self, path: &Path) -> Result<()> {
        let Some(reader) = self.reader_of(path) else { return Ok(()) };
        Err(Error::invalid(format!("{} is not replaced, because {reader} reads it", path.display()))
            .with_help("give that fixture a copy of its own, under another name"))
    }
}
