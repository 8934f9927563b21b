//! The diff folder, with an actual and a marked picture for each golden one that differs.

use std::path::{Path, PathBuf};

use super::content::Kind;
use super::folder;
use super::inputs::Inputs;
use super::origin::{self, Origin};
use crate::error::{Result, ensure, printable};
use crate::resource::{self, Picture};

pub(super) struct DiffImages<'a> {
    pub folder: PathBuf,
    pub inputs: &'a Inputs<'a>,
}

impl DiffImages<'_> {
    /// Saves the images for the golden file `name`, and gives a line about each.
    pub fn save(&self, name: &str, actual: &Picture, marked: Option<&Picture>) -> String {
        let mut text = String::new();
        for (path, picture) in self.paths(name).into_iter().zip([Some(actual), marked]) {
            let Some(picture) = picture else { continue };
            text += &match self.save_one(&path, picture) {
                Ok(()) => format!("wrote {}\n", printable(&path.to_string_lossy())),
                Err(error) => format!("{error}\n"),
            };
        }
        text
    }

    /// Images from an earlier check would show a difference that is gone.
    pub fn remove_stale(&self, name: &str) {
        for path in self.paths(name) {
            if !path.is_symlink() && self.check_replaceable(&path).is_ok() {
                let _ = std::fs::remove_file(path);
            }
        }
    }

    fn save_one(&self, path: &Path, picture: &Picture) -> Result<()> {
        self.check_replaceable(path)?;
        folder::make_parent(path)?;
        resource::clear_leftovers_beside(path);
        picture.save(path)
    }

    fn check_replaceable(&self, path: &Path) -> Result<()> {
        let Some(bytes) = folder::read_if_present(path)? else { return Ok(()) };
        self.inputs.refuse_to_replace(path)?;
        let is_ours = origin::of(Kind::Picture, &bytes) == Origin::PlainPicture;
        ensure!(is_ours, "{} is not replaced, because it is not a diff image", path.display());
        Ok(())
    }

    /// None unless the golden file is a picture.
    fn paths(&self, name: &str) -> Vec<PathBuf> {
        let Some(stem) = name.strip_suffix(Kind::Picture.ending()) else { return Vec::new() };
        ["actual", "diff"].map(|role| self.folder.join(format!("{stem}.{role}.png"))).into()
    }
}
