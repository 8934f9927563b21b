//! Where the parts of a job came from, for messages.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use crate::error::Error;

#[derive(Default)]
pub(super) struct Provenance {
    /// The file that the job was read from.
    pub path: Option<PathBuf>,
    /// The shader that the file names.
    pub shader: Option<PathBuf>,
    pub vertex_shader: Option<PathBuf>,
    pub vertex_entry: Option<String>,
    /// Every file that it names.
    pub files: Vec<PathBuf>,
    /// The paths of the keys that it has more than once.
    pub repeated_keys: Vec<String>,
    /// What was asked for and not left at its default, and by whom.
    pub origins: FxHashMap<Subject, Origin>,
}

impl Provenance {
    pub fn asks_for(&self, subject: &Subject) -> bool {
        self.origins.contains_key(subject)
    }

    /// Names the job's file in the error, if it has one.
    pub fn blame(&self, error: Error) -> Error {
        match &self.path {
            Some(path) => error.in_file(path),
            None => error,
        }
    }
}

/// A part of a job. Each string is the key or name as it was given.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Subject {
    /// [`Job::size`](crate::Job::size)
    Size,
    /// [`Job::region`](crate::Job::region)
    Region,
    /// [`Job::vertices`](crate::Job::vertices)
    Vertices,
    /// [`Job::workgroups`](crate::Job::workgroups)
    Workgroups,
    /// [`Job::push_constants`](crate::Job::push_constants)
    PushConstants,
    /// [`crate::Settings::constant`]
    Constant(String),
    /// [`crate::Settings::define`]
    Defines,
    /// [`crate::Settings::include_path`]
    IncludePaths,
    /// [`crate::Settings::compiler`]
    Compiler,
    /// [`crate::Settings::stage`]
    Stage,
    /// [`Job::set`](crate::Job::set), or a file's `uniforms`.
    Value(String),
    /// [`Job::gradient`](crate::Job::gradient), [`Job::per_vertex`](crate::Job::per_vertex), or a file's `inputs`.
    Input(String),
    /// [`Job::buffer`](crate::Job::buffer), [`Job::buffer_mut`](crate::Job::buffer_mut)
    Buffer(String),
    /// [`Job::image`](crate::Job::image)
    Image(String),
    /// [`Job::sampler`](crate::Job::sampler)
    Sampler(String),
    /// All but the last use of a key in a job's file, by its path.
    RepeatedKey(String),
    /// All of a pass.
    Pass,
}

/// Who asked for something. One file may serve several shaders, so it may hold more than one of them uses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    File,
    Caller,
}
