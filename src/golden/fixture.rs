//! What counts as a fixture, what it reads, and the names of its golden files.

use std::path::{Path, PathBuf};

use super::content::Kind;
use super::folder::File;
use crate::job::builder::Job;
use crate::script::Script;
use crate::source::language::Language;
use crate::source::module::Module;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Module,
    Source,
    Job,
    Script,
}

pub(super) struct Fixture {
    pub file: File,
    pub form: Form,
    /// What its golden files' names begin with. A source keeps its ending there, which tells its stage.
    pub stem: String,
    /// The file that it translates.
    pub shader: Option<PathBuf>,
    /// The files that it names. None for a job so broken that it may name any.
    pub named: Option<Vec<PathBuf>>,
}

impl Fixture {
    pub fn recognize(file: File) -> Option<Self> {
        let endings =
            [(".spv", Form::Module), (".spvasm", Form::Module), (".job.json", Form::Job), (".amber", Form::Script)];
        let ended = endings.iter().find_map(|&(ending, form)| Some((file.name.strip_suffix(ending)?, form)));
        let (stem, form) = ended.or_else(|| Language::of_name(&file.path).map(|_| (&*file.name, Form::Source)))?;
        let (shader, named) = match form {
            Form::Module | Form::Source => (Some(file.path.clone()), Some(Vec::new())),
            Form::Job => Job::paths_in(&file.path).map_or((None, None), |(shader, files)| (shader, Some(files))),
            Form::Script => (None, Some(Script::load(&file.path).map_or(Vec::new(), |it| it.files().to_vec()))),
        };
        Some(Self { stem: stem.to_owned(), form, shader, named, file })
    }

    pub fn name(&self) -> &str {
        &self.file.name
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn is_header(&self) -> bool {
        self.form == Form::Source && Module::load(self.path()).is_ok_and(|module| module.is_header())
    }

    /// The golden file of a module with one entry point, or of a small job. A script has none.
    pub fn usual_golden(&self) -> Option<String> {
        match self.form {
            Form::Module | Form::Source => Some(self.golden_of_only_entry()),
            Form::Job => Some(self.stem.clone() + Kind::Result.ending()),
            Form::Script => None,
        }
    }

    pub fn golden_of_only_entry(&self) -> String {
        self.stem.clone() + Kind::Listing.ending()
    }

    /// That of one of several entry points, whose name must neither leave the folder nor upset a file system.
    pub fn golden_of_entry(&self, entry: &str) -> String {
        const LONGEST: usize = 100;
        let is_safe = |c: char| c.is_ascii_alphanumeric() || c == '-';
        let part: String = entry.chars().take(LONGEST).map(|c| if is_safe(c) { c } else { '_' }).collect();
        format!("{}.{part}{}", self.stem, Kind::Listing.ending())
    }

    /// Whether the golden file could be this fixture's, as far as names tell.
    pub fn might_give(&self, golden: &str) -> bool {
        golden.strip_prefix(&self.stem).is_some_and(|rest| match self.form {
            Form::Job => rest == Kind::Result.ending() || rest == Kind::Picture.ending(),
            Form::Script => false,
            Form::Module | Form::Source => {
                rest.starts_with('.') && rest.ends_with(Kind::Listing.ending()) && !rest.contains('/')
            }
        })
    }
}
