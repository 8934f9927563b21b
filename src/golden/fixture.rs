//! What counts as a fixture, and the golden files that each one gives.

use std::path::PathBuf;

use super::answer;
use super::content::{Content, Kind};
use super::folder::File;
use crate::error::{Error, Result, ensure};
use crate::job::builder::Job;
use crate::job::run::shader::Shader;
use crate::source::module::{Module, Settings};

/// What a golden file should hold.
pub(super) struct Golden {
    /// The path from the golden folder.
    pub name: String,
    pub content: Content,
}

#[derive(Clone, Copy)]
enum Source {
    Module,
    Job,
}

pub(super) struct Fixture {
    file: File,
    source: Source,
    /// The file's name without its ending.
    stem: String,
}

impl Fixture {
    pub fn recognize(file: File) -> Option<Self> {
        let endings = [(".spv", Source::Module), (".spvasm", Source::Module), (".job.json", Source::Job)];
        let (stem, source) =
            endings.iter().find_map(|&(ending, source)| Some((file.name.strip_suffix(ending)?, source)))?;
        Some(Self { stem: stem.to_owned(), source, file })
    }

    pub fn name(&self) -> &str {
        &self.file.name
    }

    pub fn stem(&self) -> &str {
        &self.stem
    }

    /// The fixture's own file, and those that it names. It fails only for a job that isn't well formed.
    pub fn inputs(&self) -> Result<Vec<PathBuf>> {
        let mut files = match self.source {
            Source::Module => Vec::new(),
            Source::Job => Job::files_named_in(&self.file.path)?,
        };
        files.push(self.file.path.clone());
        Ok(files)
    }

    /// The golden file of a module with one entry point, or of a small job.
    pub fn usual_golden(&self) -> String {
        match self.source {
            Source::Module => self.stem.clone() + Kind::Listing.ending(),
            Source::Job => self.stem.clone() + Kind::Result.ending(),
        }
    }

    /// Whether the golden file could be this fixture's, as far as names tell.
    pub fn might_give(&self, golden: &str) -> bool {
        golden.strip_prefix(&self.stem).is_some_and(|rest| match self.source {
            Source::Module => rest.starts_with('.') && rest.ends_with(Kind::Listing.ending()) && !rest.contains('/'),
            Source::Job => rest == Kind::Result.ending() || rest == Kind::Picture.ending(),
        })
    }

    /// Translates or runs the fixture, and hands each golden file to `take` as soon as it is made.
    pub fn produce<T>(&self, take: impl Fn(Golden) -> Result<T>) -> Result<Vec<T>> {
        let taken = match self.source {
            Source::Module => self.listings(take),
            Source::Job => self.answer().and_then(take).map(|taken| vec![taken]),
        };
        taken.map_err(|error| error.in_file(&self.file.path))
    }

    fn listings<T>(&self, take: impl Fn(Golden) -> Result<T>) -> Result<Vec<T>> {
        let module = Module::load(&self.file.path)?;
        let entries = module.entries();
        ensure!(!entries.is_empty(), "the module has no entry point");
        let translate = |entry: &String| {
            let listing = module.translate(&Settings::default().entry(entry))?;
            let name = match entries.len() {
                1 => self.usual_golden(),
                _ => format!("{}.{}{}", self.stem, file_name_part(entry), Kind::Listing.ending()),
            };
            take(Golden { name, content: Content::Listing(listing.to_string()) })
        };
        entries.iter().map(translate).collect()
    }

    fn answer(&self) -> Result<Golden> {
        let job = Job::load(&self.file.path)?;
        let path = job.shader().ok_or_else(|| Error::invalid("the job has no `shader`"))?;
        let listing = Module::load(path)?.translate(job.settings())?;
        // The fixtures already keep the cores busy, and on one thread even a shader with a race has one answer.
        let shader = Shader::new(listing).threads(1);
        let content = answer::answer(&shader, job)?;
        Ok(Golden { name: self.stem.clone() + content.kind().ending(), content })
    }
}

/// An entry point's name is any text, and must neither leave the folder nor upset a file system.
fn file_name_part(entry: &str) -> String {
    const LONGEST: usize = 100;
    entry.chars().take(LONGEST).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
}
