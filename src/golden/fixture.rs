//! What counts as a fixture, and the golden files that each one gives.

use super::folder::File;
use super::result_text;
use crate::error::{Error, Result, ensure};
use crate::{Job, Module, Picture, Settings, Shader};

/// Past this many pixels, nobody reads a diff of the values.
const MOST_PIXELS_AS_TEXT: u64 = 1024;

pub(super) const LISTING: &str = ".skrp";
pub(super) const RESULT: &str = ".result.json";
pub(super) const PICTURE: &str = ".png";

/// What a golden file should hold.
pub(super) struct Golden {
    /// The path from the golden folder.
    pub name: String,
    pub content: Content,
}

pub(super) enum Content {
    Text(String),
    Picture(Picture),
}

#[derive(Clone, Copy)]
enum Kind {
    Module,
    Job,
}

pub(super) struct Fixture {
    file: File,
    kind: Kind,
    /// The file's name without its ending.
    stem: String,
}

impl Fixture {
    pub fn recognize(file: File) -> Option<Self> {
        let endings = [(".spv", Kind::Module), (".spvasm", Kind::Module), (".job.json", Kind::Job)];
        let (stem, kind) = endings.iter().find_map(|&(ending, kind)| Some((file.name.strip_suffix(ending)?, kind)))?;
        Some(Self { stem: stem.to_owned(), kind, file })
    }

    pub fn name(&self) -> &str {
        &self.file.name
    }

    /// The golden file of a module with one entry point, or of a small job.
    pub fn usual_golden(&self) -> String {
        match self.kind {
            Kind::Module => self.stem.clone() + LISTING,
            Kind::Job => self.stem.clone() + RESULT,
        }
    }

    /// Whether the golden file could be this fixture's, as far as names tell.
    pub fn might_give(&self, golden: &str) -> bool {
        golden.strip_prefix(&self.stem).is_some_and(|rest| match self.kind {
            Kind::Module => rest.starts_with('.') && rest.ends_with(LISTING) && !rest.contains('/'),
            Kind::Job => rest == RESULT || rest == PICTURE,
        })
    }

    /// Translates or runs the fixture, and hands each golden file to `take` as soon as it is made.
    pub fn produce<T>(&self, take: impl Fn(Golden) -> Result<T>) -> Result<Vec<T>> {
        let taken = match self.kind {
            Kind::Module => self.listings(take),
            Kind::Job => self.answer().and_then(take).map(|taken| vec![taken]),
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
                _ => format!("{}.{}{LISTING}", self.stem, file_name_part(entry)),
            };
            take(Golden { name, content: Content::Text(listing.to_string()) })
        };
        entries.iter().map(translate).collect()
    }

    fn answer(&self) -> Result<Golden> {
        let mut job = Job::load(&self.file.path)?;
        let path = job.shader().ok_or_else(|| Error::invalid("the job has no `shader`"))?;
        let listing = Module::load(path)?.translate(job.settings())?;
        let [width, height] = job.pixels().map(u64::from);
        let is_picture = listing.makes_picture() && width * height > MOST_PIXELS_AS_TEXT;
        // The fixtures already keep the cores busy, and on one thread even a shader with a race has one answer.
        let shader = Shader::new(listing).threads(1);
        Ok(if is_picture {
            Golden { name: self.stem.clone() + PICTURE, content: Content::Picture(shader.draw(&mut job)?) }
        } else {
            Golden { name: self.usual_golden(), content: Content::Text(result_text::write(&shader.run(&mut job)?)?) }
        })
    }
}

/// An entry point's name is any text, and must neither leave the folder nor upset a file system.
fn file_name_part(entry: &str) -> String {
    const LONGEST: usize = 100;
    entry.chars().take(LONGEST).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
}
