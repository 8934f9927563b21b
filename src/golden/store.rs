//! The golden folder: compares with its files and, when blessing, changes them.

use std::fs;
use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::case::{Case, Status};
use super::content::{Agreement, Content, Kind};
use super::diff_images::DiffImages;
use super::folder::{self, File, Tree};
use super::gallery::Gallery;
use super::inputs::Inputs;
use super::origin::{self, Origin};
use super::{Check, diff, pixels};
use crate::error::{Error, Result};
use crate::listing::Listing;
use crate::remedy::{Remedy, Wording};
use crate::resource;

const NOT_GOLDEN: &str = "it doesn't look like a golden file";
const MAKE_ROOM: &str = "move it away or delete it, and then bless";

pub(super) struct Store<'a> {
    /// As the user wrote it, for messages.
    root: &'a Path,
    /// The files whose names end as those of golden files do.
    pub files: IndexMap<String, File>,
    folders: Vec<PathBuf>,
    inputs: &'a Inputs<'a>,
    diff_images: DiffImages<'a>,
    pub gallery: Gallery,
    bless: bool,
    wording: Wording,
}

/// A golden file beside what it should hold. Nothing has been written yet.
pub(super) struct Comparison {
    pub name: String,
    pub agreement: Agreement,
    /// Only kept unless the agreement is exact, so a passing check holds one picture a thread.
    actual: Option<Content>,
    /// The file's bytes, if there is a file and it doesn't agree.
    stored: Option<Vec<u8>>,
}

impl Comparison {
    /// What the file should hold, if there is no file.
    pub fn missing(&self) -> Option<&Content> {
        self.actual.as_ref().filter(|_| self.agreement == Agreement::None && self.stored.is_none())
    }
}

impl<'a> Store<'a> {
    pub fn open(check: &'a Check, diff_folder: PathBuf, inputs: &'a Inputs<'a>) -> Result<Self> {
        let root = &check.golden;
        let Tree { files, folders } = if root.exists() { folder::walk(root, None)? } else { Tree::default() };
        let files = files.into_iter().filter(|file| Kind::of_name(&file.name).is_some());
        let files = files.map(|file| (file.name.clone(), file)).collect();
        let diff_images = DiffImages { folder: diff_folder, inputs };
        Ok(Self {
            root,
            files,
            folders,
            inputs,
            diff_images,
            gallery: Gallery::default(),
            bless: check.bless,
            wording: check.wording,
        })
    }

    pub fn compare(&self, name: String, actual: Content) -> Result<Comparison> {
        let stored = match self.files.get(&name) {
            Some(file) => folder::read_if_present(&file.path)?,
            None => None,
        };
        let golden = stored.as_ref().and_then(|bytes| Content::decode(actual.kind(), bytes).ok());
        let agreement = golden.map_or(Agreement::None, |golden| actual.agreement_with(&golden));
        let (actual, stored) = match agreement {
            Agreement::Exact => (None, None),
            Agreement::Partial => (self.bless.then_some(actual), None),
            Agreement::None => (Some(actual), stored),
        };
        Ok(Comparison { name, agreement, actual, stored })
    }

    /// Explains a mismatch or, when blessing, ends it.
    pub fn settle(&self, Comparison { name, agreement, actual, stored }: Comparison) -> Case {
        self.diff_images.remove_stale(&name);
        let case = |status| Case::new(&name, status, String::new());
        let Some(actual) = actual else { return case(Status::Passed) };
        if !self.bless {
            return match stored {
                Some(stored) => Case::new(&name, Status::Differs, self.explain(&name, &stored, &actual)),
                None => {
                    if let Content::Picture { picture, .. } = &actual {
                        self.gallery.add(&name, None, picture, None);
                    }
                    case(Status::Missing)
                }
            };
        }
        let is_partial = agreement == Agreement::Partial;
        if is_partial && self.inputs.reader_of(&self.root.join(&name)).is_some() {
            return case(Status::Passed);
        }
        match self.write(&name, &actual) {
            Ok(()) if is_partial || stored.is_some() => case(Status::Updated),
            Ok(()) => case(Status::Added),
            Err(error) => Case::failed(&name, &error),
        }
    }

    /// Reports an orphan or, when blessing, removes it. `is_needed` says which folders must stay even if empty.
    pub fn disown(&self, name: &str, is_needed: impl Fn(&str) -> bool) -> Case {
        if !self.bless {
            return Case::new(name, Status::Orphaned, String::new());
        }
        if let Some(job) = self.inputs.unreadable_job {
            let error = Error::invalid(format!("it is not removed while {job} is broken, since that job may name it"));
            return Case::new(name, Status::Orphaned, format!("{error}\n"));
        }
        let path = &self.files[name].path;
        match fs::remove_file(path) {
            // Another bless may have been first.
            Err(cause) if cause.kind() != NotFound => return Case::failed(name, &Error::io("remove", path, cause)),
            _ => {}
        }
        for (end, _) in name.rmatch_indices('/') {
            if is_needed(&name[..=end]) || fs::remove_dir(self.root.join(&name[..end])).is_err() {
                break;
            }
        }
        Case::new(name, Status::Removed, String::new())
    }

    /// Removes the temporary files of blesses that were killed.
    pub fn clear_leftovers(&self) {
        self.folders.iter().for_each(|folder| resource::clear_leftovers(folder));
    }

    fn write(&self, name: &str, content: &Content) -> Result<()> {
        let path = self.root.join(name);
        // Read anew, and by path: where the file system ignores case, a file of another name may be in the way.
        if let Some(old) = folder::read_if_present(&path)? {
            self.inputs.refuse_to_replace(&path)?;
            if is_in_the_way(&old, content) {
                let message = format!("{} is not replaced, because {NOT_GOLDEN}", path.display());
                return Err(Error::invalid(message).with_help(MAKE_ROOM));
            }
        }
        folder::make_parent(&path)?;
        content.save(&path)
    }

    fn explain(&self, name: &str, stored: &[u8], actual: &Content) -> String {
        let mut text = match (Content::decode(actual.kind(), stored), actual) {
            (Ok(Content::Listing(old)), Content::Listing(new)) => diff::unified(&old, new),
            (Ok(Content::Result(old)), Content::Result(new)) => diff::unified(&old, new),
            (Ok(Content::Picture { picture: old, digests: old_digests }), Content::Picture { picture, digests }) => {
                let parts = if old_digests.is_empty() { String::new() } else { digests.changes_since(&old_digests) };
                if old == *picture {
                    let help = Remedy::ShowValues.worded(self.wording);
                    format!("the picture looks the same, but the result differs\n{parts}help: {help}\n")
                } else {
                    let (count, marked) = pixels::compare(&old, picture);
                    self.gallery.add(name, Some(("golden", &old)), picture, marked.as_ref());
                    count + &parts + &self.diff_images.save(name, picture, marked.as_ref())
                }
            }
            (Err(error), _) => format!("the golden file is damaged: {error}\n"),
            (Ok(_), _) => unreachable!("a file is decoded as the kind that it is compared with"),
        };
        if is_in_the_way(stored, actual) {
            text += &format!("help: blessing won't replace this, because {NOT_GOLDEN}; {MAKE_ROOM}\n");
        }
        text
    }
}

/// Whether the bytes at a golden file's name are somebody's own listing, JSON or picture, and no damaged golden file.
fn is_in_the_way(bytes: &[u8], content: &Content) -> bool {
    let is_something_else = match (Content::decode(content.kind(), bytes), content) {
        (Ok(Content::Listing(text)), _) => text.parse::<Listing>().is_ok_and(|it| !it.instructions.is_empty()),
        (Ok(Content::Result(text)), _) => {
            serde_json::from_str::<serde_json::Value>(&text).is_ok_and(|json| json.get("outputs").is_none())
        }
        // An editor or optimizer drops the digests, but keeps the size.
        (Ok(Content::Picture { picture: old, .. }), Content::Picture { picture, .. }) => {
            (old.width(), old.height()) != (picture.width(), picture.height())
        }
        _ => false,
    };
    is_something_else && origin::of(content.kind(), bytes) == Origin::Foreign
}
