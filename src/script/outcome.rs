//! What a script's run found, and what it left in its buffers.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::expect::{self, Difference};
use super::memory::Memory;
use super::model::{Action, Model, Name};
use super::tokens::unknown;
use crate::error::{Error, ErrorKind, Result, printable};
use crate::execute::backend::Backend;
use crate::execute::stages::MOST_MESSAGES;
use crate::float_mode;
use crate::job::output::finding::Finding;
use crate::job::output::findings::Findings;
use crate::job::output::message::Message;
use crate::job::output::{Output, converts_images, prepare_image_save};
use crate::job::run::launch::too_many_messages;
use crate::listing::{Number, Scalar};
use crate::resource::{self, Image, Level, Picture};

const MOST_SHOWN_FAILURES: usize = 20;
const MOST_REMARKS: usize = 100;

/// An `EXPECT` that doesn't hold, at the first place and in the first round of a `REPEAT` where it doesn't.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// The script's line, counted from 1.
    pub line: u32,
    /// The buffer's name.
    pub buffer: String,
    /// Such as `byte 8` or `pixel (3, 0)`. None for a measure of the whole buffer.
    pub place: Option<String>,
    /// What should be there.
    pub expected: String,
    /// What is there.
    pub got: String,
    /// How much differs, such as `3 of 16 pixels`.
    pub extent: Option<String>,
}

/// One line, without the file and line.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", printable(&self.buffer))?;
        if let Some(place) = &self.place {
            write!(f, " at {place}")?;
        }
        write!(f, ": expected {}, got {}", printable(&self.expected), self.got)?;
        self.extent.iter().try_for_each(|extent| write!(f, " (in {extent})"))
    }
}

/// Something in a script that is allowed, but may not do what its author meant.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Remark {
    /// The script's line, counted from 1.
    pub line: u32,
    /// One line, free of control characters.
    pub message: String,
}

#[derive(Clone, Default)]
pub(super) struct Remarks(Vec<Remark>);

impl Remarks {
    pub fn add(&mut self, line: u32, message: String) {
        let remark = Remark { line, message: printable(&message).into_owned() };
        if self.0.len() < MOST_REMARKS && !self.0.contains(&remark) {
            self.0.push(remark);
        }
    }

    pub fn add_wrapped(&mut self, line: u32, scalar: Scalar, number: Number) {
        self.add(line, format!("{number} doesn't fit in {} bits, and wraps around", scalar.bits()));
    }
}

/// What became of a script that ran to its end. It serializes to the format of `docs/scripts.md`.
pub struct Outcome {
    model: Arc<Model>,
    files: Vec<PathBuf>,
    /// By line.
    failures: IndexMap<u32, Failure>,
    messages: Vec<Message>,
    findings: Findings,
    pub(super) memory: IndexMap<Name, Memory>,
    pub(super) remarks: Remarks,
    pub(super) framebuffer: Option<Name>,
    pub(super) backend_in_use: Option<Backend>,
}

/// Leaves the buffers out.
impl fmt::Debug for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Outcome")
            .field("path", &self.model.path)
            .field("failures", &self.failures)
            .finish_non_exhaustive()
    }
}

impl Outcome {
    pub(super) fn at_start(model: Arc<Model>, included: &[PathBuf]) -> Result<Self> {
        let mut memory = IndexMap::new();
        for (name, buffer) in &model.buffers {
            let bytes = buffer.initial_bytes().map_err(|error| error.at_line(buffer.line))?;
            memory.insert(name.clone(), Memory::of_bytes(bytes));
        }
        Ok(Self {
            files: [&model.files, included].concat(),
            failures: IndexMap::new(),
            messages: Vec::new(),
            findings: Findings::default(),
            memory,
            remarks: model.remarks.clone(),
            framebuffer: None,
            backend_in_use: None,
            model,
        })
    }

    pub(super) fn add_failure(
        &mut self,
        line: u32,
        buffer: &str,
        Difference { place, expected, got, extent }: Difference,
    ) {
        self.failures.entry(line).or_insert(Failure { line, buffer: buffer.to_owned(), place, expected, got, extent });
    }

    pub(super) fn add_notes(&mut self, line: u32, output: &Output) -> Result<()> {
        let pass = Some(format!("line {line}"));
        self.messages.extend(output.messages().iter().map(|it| Message { pass: pass.clone(), ..it.clone() }));
        for finding in output.findings() {
            self.findings.add(finding.clone().in_pass(pass.clone()));
        }
        if self.messages.len() > MOST_MESSAGES { Err(too_many_messages()) } else { Ok(()) }
    }

    /// The number of `EXPECT` commands. One in a `REPEAT` counts once.
    pub fn expectations(&self) -> usize {
        self.model.commands().filter(|command| matches!(command.action, Action::Expect { .. })).count()
    }

    /// Those that don't hold, in the order in which they first failed.
    pub fn failures(&self) -> impl ExactSizeIterator<Item = &Failure> {
        self.failures.values()
    }

    /// Whether all expectations hold.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Unexpected`] at the line of the first that doesn't. It lists up to 20 of them.
    pub fn verify(&self) -> Result<()> {
        let Some(first) = self.failures().next() else { return Ok(()) };
        let (path, failed) = (&self.model.path, self.failures.len());
        let shown = self.failures().take(MOST_SHOWN_FAILURES);
        let mut lines: Vec<String> = shown.map(|it| format!("{}:{}: {it}", path.display(), it.line)).collect();
        if failed > lines.len() {
            lines.push(format!("and {} more", failed - lines.len()));
        }
        let error =
            Error::new(ErrorKind::Unexpected, format!("{failed} of {} expectations failed", self.expectations()));
        Err(error.in_file(path).at_line(first.line).with_lines(lines))
    }

    /// The first 100 things that may not do what the script's author meant.
    pub fn remarks(&self) -> &[Remark] {
        &self.remarks.0
    }

    /// What `debugPrintfEXT` printed. Each one's `pass` is the line of its `RUN`.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// With [`Script::diagnose`](super::Script::diagnose), the faults of each `RUN`.
    pub fn findings(&self) -> &[Finding] {
        &self.findings.all
    }

    /// The portable back end if any shader needed it. None if no shader ran.
    pub fn backend_in_use(&self) -> Option<Backend> {
        self.backend_in_use
    }

    /// [`Script::files`](super::Script::files), and those that the shaders included.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The names of the buffers and images.
    pub fn buffers(&self) -> impl Iterator<Item = &str> {
        self.memory.keys().map(|name| &**name)
    }

    /// The name of the colour attachment at the lowest location of the last draw or clear, or of its resolve target.
    pub fn framebuffer(&self) -> Option<&str> {
        self.framebuffer.as_deref()
    }

    /// The final bytes of a buffer, as `EXPECT ... IDX` counts them.
    pub fn bytes(&self, name: &str) -> Result<&[u8]> {
        self.memory_of(name).map(|memory| &memory.bytes[..])
    }

    /// A buffer as an image, with all its levels and samples. One that has no width is a single row.
    pub fn image(&self, name: &str) -> Result<Image> {
        let (memory, buffer) = (self.memory_of(name)?, &self.model.buffers[name]);
        if buffer.elements == 0 { Err(expect::no_size(name)) } else { memory.image(buffer) }
    }

    /// The first level of [`Outcome::image`] in 8-bit RGBA.
    pub fn picture(&self, name: &str) -> Result<Picture> {
        self.with_first_level(name, |level| Ok(level.picture()))
    }

    /// Writes a buffer, whole or not at all: as an image to `.png`, `.exr`, `.ktx2` or `.npy`, and else as raw bytes.
    pub fn save(&self, name: &str, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        match converts_images(path) {
            true => self.with_first_level(name, |level| prepare_image_save(level, path)?(path)),
            false => resource::save(path, self.bytes(name)?),
        }
    }

    /// Gives the error that [`Outcome::save`] would give for the name or the format, and writes nothing.
    pub fn check_save(&self, name: &str, path: impl AsRef<Path>) -> Result<()> {
        match converts_images(path.as_ref()) {
            true => self.with_first_level(name, |level| prepare_image_save(level, path.as_ref()).map(drop)),
            false => self.bytes(name).map(drop),
        }
    }

    fn memory_of(&self, name: &str) -> Result<&Memory> {
        self.memory.get(name).ok_or_else(|| unknown("buffer", name, self.buffers()).in_file(&self.model.path))
    }

    fn with_first_level<T>(&self, name: &str, work: impl FnOnce(Level) -> Result<T>) -> Result<T> {
        let image = self.image(name)?;
        let layout = image.layout().clone();
        let mut words = image.into_words();
        let bytes = layout.pack_first_level(&mut words);
        float_mode::standard(|| work(Level { layout: &layout, bytes: &bytemuck::cast_slice(&words)[bytes] }))
    }
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("passed", &self.failures.is_empty())?;
        map.serialize_entry("expectations", &self.expectations())?;
        map.serialize_entry("failures", &Vec::from_iter(self.failures()))?;
        map.serialize_entry("remarks", self.remarks())?;
        map.serialize_entry("messages", &self.messages)?;
        map.serialize_entry("findings", &self.findings.all)?;
        map.end()
    }
}
