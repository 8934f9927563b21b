//! Reads a script's statements into its model, with a file for each topic.

mod bindings;
mod buffers;
mod commands;
mod expect;
mod pipelines;
mod requirements;
mod samplers;
mod shaders;
mod state;
mod types;

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::model::{Model, Name};
use super::tokens::{Tokens, shortened, unknown};
use crate::error::{Error, Result, ensure};
use crate::limits;
use crate::resource::Sampler;
use crate::source::folder_of;
use crate::source::input::InputKind;

/// Beside those of [`commands`].
const DECLARATIONS: [&str; 14] = [
    "BUFFER",
    "DERIVE_PIPELINE",
    "DEVICE_EXTENSION",
    "DEVICE_FEATURE",
    "DEVICE_PROPERTY",
    "IMAGE",
    "INSTANCE_EXTENSION",
    "PIPELINE",
    "REPEAT",
    "SAMPLER",
    "SET",
    "SHADER",
    "STRUCT",
    "VIRTUAL_FILE",
];

struct Parser<'t> {
    tokens: Tokens<'t>,
    model: Model,
    samplers: IndexMap<Name, Sampler>,
    structs: IndexMap<Name, types::Struct>,
    /// Of the buffers so far.
    held_bytes: usize,
    /// Of the files and virtual files that have been used so far, each time counted.
    file_bytes: usize,
    /// The commands so far, with each round of a `REPEAT` counted.
    steps: usize,
}

pub(super) fn parse(text: &str, path: &Path) -> Result<Model> {
    let mut parser = Parser {
        tokens: Tokens::new(text),
        model: Model { path: path.to_owned(), ..Model::default() },
        samplers: IndexMap::new(),
        structs: IndexMap::new(),
        held_bytes: 0,
        file_bytes: 0,
        steps: 0,
    };
    while let Some(keyword) = parser.tokens.next_anywhere() {
        let read = parser.statement(keyword).and_then(|()| parser.tokens.end_statement());
        read.map_err(|error| error.at_line(parser.tokens.line))?;
    }
    Ok(parser.model)
}

impl Parser<'_> {
    fn statement(&mut self, keyword: &str) -> Result<()> {
        match keyword {
            "DEVICE_FEATURE" | "DEVICE_PROPERTY" => requirements::feature(self.tokens.word("a name")?),
            "DEVICE_EXTENSION" | "INSTANCE_EXTENSION" => requirements::extension(self.tokens.word("a name")?),
            "SET" => self.engine_data(),
            "VIRTUAL_FILE" => self.virtual_file(),
            "SHADER" => self.shader(),
            "STRUCT" => self.structure(),
            "BUFFER" | "IMAGE" => self.buffer(),
            "SAMPLER" => self.sampler(),
            "PIPELINE" => self.pipeline(),
            "DERIVE_PIPELINE" => self.derived_pipeline(),
            "REPEAT" => self.repeat(),
            "ACCELERATION_STRUCTURE" => Err(no_rays()),
            "DEBUG" => Err(Error::unsupported("`DEBUG` is not supported").with_help("`RUN` runs the pipeline")),
            _ if commands::KEYWORDS.contains(&keyword) => self.single_command(keyword),
            _ => Err(unknown("command", keyword, DECLARATIONS.into_iter().chain(commands::KEYWORDS))),
        }
    }

    /// Its one variable is how long to wait for a GPU. Here the loop budget ends a run.
    fn engine_data(&mut self) -> Result<()> {
        self.tokens.expect("ENGINE_DATA")?;
        self.tokens.unsigned_after("fence_timeout_ms").map(drop)
    }

    fn remark(&mut self, message: String) {
        self.model.remarks.add(self.tokens.line, message);
    }

    fn buffer_name(&mut self) -> Result<Name> {
        declared(&mut self.tokens, &self.model.buffers, "buffer")
    }

    /// Counts bytes against the limit, before they are allocated.
    fn hold(&mut self, bytes: usize) -> Result<()> {
        self.held_bytes = self.held_bytes.saturating_add(bytes);
        check_bytes(self.held_bytes)
    }

    fn count_file(&mut self, bytes: usize) -> Result<()> {
        self.file_bytes = self.file_bytes.saturating_add(bytes);
        check_count(self.file_bytes, limits::SCRIPT_BYTES, "bytes in the files that a script uses")
    }

    /// Reads the file whose name comes next.
    fn file(&mut self, kind: InputKind) -> Result<(PathBuf, Vec<u8>)> {
        let path = folder_of(&self.model.path).join(self.tokens.word("the name of a file")?);
        let metadata = path.metadata().map_err(|cause| Error::io("read", &path, cause))?;
        // Reading a pipe could wait for ever.
        ensure!(metadata.is_file(), "{} is not a regular file", path.display());
        self.count_file(metadata.len().try_into().unwrap_or(usize::MAX))?;
        let bytes = kind.read_file(&path).map_err(|error| self.blame_file(error, &path))?;
        self.model.files.push(path.clone());
        Ok((path, bytes))
    }

    /// For an error in a file that this statement names.
    fn blame_file(&self, error: Error, file: &Path) -> Error {
        error.in_file(file).cited_at(&self.model.path, self.tokens.line)
    }
}

pub(super) fn check_bytes(total: usize) -> Result<()> {
    if total > limits::SCRIPT_BYTES {
        return Err(Error::limit(format!("the script's buffers are past the limit of {} bytes", limits::SCRIPT_BYTES)));
    }
    Ok(())
}

/// The next word, which must name one of these.
fn declared<T>(tokens: &mut Tokens, all: &IndexMap<Name, T>, what: &str) -> Result<Name> {
    let word = tokens.word(&format!("the name of a {what}"))?;
    let found = all.get_key_value(word).map(|(name, _)| name.clone());
    found.ok_or_else(|| unknown(what, word, all.keys().map(|name| &**name)))
}

/// The next word, as the name of one more of these.
fn new_name<T>(tokens: &mut Tokens, all: &IndexMap<Name, T>, what: &str) -> Result<Name> {
    let word = tokens.word(&format!("a name for the {what}"))?;
    if word.len() > limits::SCRIPT_NAME_BYTES {
        let most = limits::SCRIPT_NAME_BYTES;
        return Err(Error::limit(format!("the name `{}...` is past the limit of {most} bytes", shortened(word))));
    }
    ensure!(!all.contains_key(word), "there is already a {what} called `{word}`");
    check_count(all.len() + 1, limits::SCRIPT_NAMES, &format!("{what}s"))?;
    Ok(word.into())
}

fn check_count(count: usize, most: usize, what: &str) -> Result<()> {
    if count > most { Err(Error::limit(format!("this is past the limit of {most} {what}"))) } else { Ok(()) }
}

fn no_rays() -> Error {
    Error::unsupported("ray tracing is not supported")
}

fn no_opencl() -> Error {
    Error::unsupported("OpenCL is not supported")
}
