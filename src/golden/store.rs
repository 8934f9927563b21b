//! The golden folder: compares with its files and, when blessing, changes them.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::fixture::{Content, Golden, LISTING, PICTURE, RESULT};
use super::folder::{self, File};
use super::{Case, Check, Status, diff, pixels};
use crate::error::{Error, Result, ensure, printable};
use crate::resource::write_atomically;
use crate::{Picture, limits, source};

pub(super) struct Store {
    /// As the user wrote it, for messages.
    root: PathBuf,
    real_root: PathBuf,
    real_diff_dir: PathBuf,
    /// The files of the golden kinds, by name. No other file is ever read or removed.
    files: IndexMap<String, File>,
    bless: bool,
}

/// A golden file beside what it should hold. Nothing has been written yet.
pub(super) struct Comparison {
    pub name: String,
    /// Only a mismatch keeps its content, so a passing check holds one picture a thread.
    mismatch: Option<Mismatch>,
}

struct Mismatch {
    actual: Content,
    /// The file's bytes, if there is a file.
    stored: Option<Vec<u8>>,
}

impl Store {
    pub fn open(check: &Check) -> Result<Self> {
        let (root, real_root) = (check.golden.clone(), folder::resolve(&check.golden)?);
        let real_fixtures = folder::resolve(&check.fixtures)?;
        let mut beside = real_root.clone().into_os_string();
        beside.push("-diffs");
        let real_diff_dir = folder::resolve(check.diff_dir.as_deref().unwrap_or(beside.as_ref()))?;

        // Otherwise the fixtures' textures and the diff images would pass for orphaned pictures.
        let golden = root.display();
        ensure!(!real_fixtures.starts_with(&real_root), "the fixtures must be outside the golden folder {golden}");
        ensure!(!real_diff_dir.starts_with(&real_root), "the diff folder must be outside the golden folder {golden}");

        let files = if root.exists() { folder::walk(&root, None)? } else { Vec::new() };
        let is_golden = |file: &File| [LISTING, RESULT, PICTURE].iter().any(|ending| file.name.ends_with(ending));
        let files = files.into_iter().filter(is_golden).map(|file| (file.name.clone(), file)).collect();
        Ok(Self { root, real_root, real_diff_dir, files, bless: check.bless })
    }

    /// The golden folder, which may lie among the fixtures but holds none.
    pub fn real_root(&self) -> &Path {
        &self.real_root
    }

    /// The files that are orphans unless a fixture gives them.
    pub fn removable(&self) -> impl Iterator<Item = &str> {
        self.files.values().filter(|file| !file.behind_link).map(|file| file.name.as_str())
    }

    pub fn compare(&self, Golden { name, content: actual }: Golden) -> Result<Comparison> {
        let stored = self.files.get(&name).map(|file| source::read_file(&file.path, limits::RESOURCE_BYTES));
        let stored = stored.transpose()?;
        let same = stored.as_ref().is_some_and(|stored| match &actual {
            Content::Text(text) => checked_out_text(stored).is_ok_and(|stored| stored == *text),
            Content::Picture(picture) => Picture::decode_png(stored).is_ok_and(|stored| stored == *picture),
        });
        Ok(Comparison { name, mismatch: (!same).then_some(Mismatch { actual, stored }) })
    }

    /// Explains a mismatch or, when blessing, ends it.
    pub fn settle(&self, Comparison { name, mismatch }: Comparison) -> Case {
        self.remove_stale_images(&name);
        let Some(Mismatch { actual, stored }) = mismatch else {
            return Case::new(&name, Status::Passed, String::new());
        };
        let settled = match (self.bless, stored) {
            (true, Some(_)) => self.write(&name, &actual).map(|()| (Status::Updated, String::new())),
            (true, None) => self.write(&name, &actual).map(|()| (Status::Added, String::new())),
            (false, Some(stored)) => Ok((Status::Differs, self.explain(&name, &stored, &actual))),
            (false, None) => Ok((Status::Missing, String::new())),
        };
        settled.map_or_else(|error| Case::failed(&name, &error), |(status, details)| Case::new(&name, status, details))
    }

    /// Reports an orphan or, when blessing, removes it.
    pub fn disown(&self, name: &str) -> Case {
        if !self.bless {
            return Case::new(name, Status::Orphaned, String::new());
        }
        let path = &self.files[name].path;
        if let Err(cause) = fs::remove_file(path) {
            return Case::failed(name, &Error::io("remove", path, &cause));
        }
        // Removal stops at the first folder that isn't empty.
        let _ = path.ancestors().skip(1).take(name.matches('/').count()).try_for_each(fs::remove_dir);
        Case::new(name, Status::Removed, String::new())
    }

    fn write(&self, name: &str, content: &Content) -> Result<()> {
        let path = self.root.join(name);
        ensure!(path.is_file() || !path.exists(), "{} is not a regular file", path.display());
        folder::make_parent(&path)?;
        match content {
            Content::Text(text) => write_atomically(&path, |out| out.write_all(text.as_bytes())),
            Content::Picture(picture) => picture.save(&path),
        }
    }

    fn explain(&self, name: &str, stored: &[u8], actual: &Content) -> String {
        let explained = match actual {
            Content::Text(text) => checked_out_text(stored).map(|stored| diff::unified(&stored, text)),
            Content::Picture(picture) => Picture::decode_png(stored).map(|old| self.show_pixels(name, &old, picture)),
        };
        explained.unwrap_or_else(|error| format!("the golden file is damaged: {error}\n"))
    }

    fn show_pixels(&self, name: &str, stored: &Picture, actual: &Picture) -> String {
        let (mut text, marked) = pixels::compare(stored, actual);
        for (path, picture) in self.image_paths(name).into_iter().zip([Some(actual), marked.as_ref()]) {
            let Some(picture) = picture else { continue };
            text += &match folder::make_parent(&path).and_then(|()| picture.save(&path)) {
                Ok(()) => format!("wrote {}\n", printable(&path.to_string_lossy())),
                Err(error) => format!("{error}\n"),
            };
        }
        text
    }

    /// Where the actual picture and the one with marked pixels go.
    fn image_paths(&self, name: &str) -> Vec<PathBuf> {
        let paths = |stem| ["actual", "diff"].map(|role| self.real_diff_dir.join(format!("{stem}.{role}{PICTURE}")));
        name.strip_suffix(PICTURE).into_iter().flat_map(paths).collect()
    }

    /// Images from an earlier check would show a difference that is gone.
    fn remove_stale_images(&self, name: &str) {
        for path in self.image_paths(name) {
            let _ = fs::remove_file(path);
        }
    }
}

/// The text as it was committed, before git or an editor added a byte-order mark or carriage returns.
fn checked_out_text(bytes: &[u8]) -> Result<String> {
    Ok(source::text(bytes)?.replace("\r\n", "\n"))
}
