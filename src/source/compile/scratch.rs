//! The temporary folder that a compiler works in, and the way back from its files' names to the user's.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::error::{Error, Result};
use crate::source;

pub(super) struct Scratch {
    _removes_folder: TempDir,
    /// Without links, since some compilers print a path as they got it and some resolve it.
    folder: PathBuf,
    /// Each file in the folder that stands for one of the user's, and the name of that.
    copies: Vec<(PathBuf, PathBuf)>,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let failed = |cause| Error::io("make a folder in", &std::env::temp_dir(), cause);
        let made = tempfile::tempdir().map_err(failed)?;
        // On Windows that would be a `\\?\` path, in which compilers cannot join names.
        let folder = if cfg!(windows) { made.path().to_owned() } else { made.path().canonicalize().map_err(failed)? };
        Ok(Self { _removes_folder: made, folder, copies: Vec::new() })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Names a file that messages and debug lines will call `original`.
    pub fn stand_in_for(&mut self, original: &Path, extension: &str) -> PathBuf {
        let copy = self.path(&format!("copy-{}-.{extension}", self.copies.len()));
        self.copies.push((copy.clone(), original.to_owned()));
        copy
    }

    pub fn write(&self, copy: &Path, text: &str) -> Result<()> {
        std::fs::write(copy, text).map_err(|cause| Error::io("write", copy, cause))
    }

    /// What the user calls a file that a compiler names.
    pub fn original(&self, named: &Path) -> PathBuf {
        match self.copies.iter().find(|(copy, _)| copy.file_name() == named.file_name()) {
            Some((_, original)) => original.clone(),
            None => source::from_here(named),
        }
    }

    /// A compiler's message, with the user's names for the files.
    pub fn with_originals(&self, message: &str) -> String {
        let rename = |message: String, (copy, original): &(PathBuf, PathBuf)| {
            message.replace(&*copy.to_string_lossy(), &original.to_string_lossy())
        };
        self.copies.iter().fold(message.to_owned(), rename)
    }
}
