//! The files that fixtures read, which a check must neither remove nor replace.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::fixture::Fixture;
use super::selection::Selection;
use crate::error::{Error, Result};

pub(super) struct Inputs<'a> {
    /// By the real path of each file, a fixture that reads it.
    readers: FxHashMap<PathBuf, &'a str>,
    /// A job so broken that it may name any file.
    pub unreadable_job: Option<&'a str>,
}

impl<'a> Inputs<'a> {
    /// Those of every fixture, whether it runs or not.
    pub fn of(selection: &'a Selection) -> Self {
        let real_paths = |fixture: &'a Fixture| {
            let paths = fixture.named.iter().flatten().map(PathBuf::as_path).chain([fixture.path()]);
            paths.filter_map(|path| Some((path.canonicalize().ok()?, fixture.name())))
        };
        let all: Vec<&Fixture> = selection.fixtures().chain(&selection.excluded).collect();
        let readers: Vec<_> = all.into_par_iter().flat_map_iter(real_paths).collect();
        let unreadable_job = selection.fixtures().filter(|fixture| fixture.named.is_none()).map(Fixture::name).max();
        Self { readers: readers.into_iter().collect(), unreadable_job }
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
