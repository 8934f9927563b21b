//! Keeps a command from writing over what it reads, or writing one file twice.

use std::path::{Path, PathBuf};

use same_file::Handle;
use spv2rp::{Error, ErrorKind, Module, Result};

/// Linux gives up after as many.
const MOST_LINKS: usize = 40;

/// A file that a command reads. `-` is standard input.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub path: &'a Path,
    pub role: Role<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role<'a> {
    Shader,
    Included,
    Job,
    NamedByJob,
    Script,
    NamedByScript,
    Mesh,
    Rows,
    Texture(&'a str),
    Buffer(&'a str),
}

/// A file that a command will write.
pub struct Destination<'a> {
    pub path: &'a Path,
    /// The option that names it, as it was given.
    pub option: String,
    /// The keys of `--buffer` whose final bytes it gets, and whose file it may therefore update.
    pub updates: Vec<&'a str>,
}

impl<'a> Destination<'a> {
    pub fn of(option: &str, path: &'a Path) -> Self {
        Self { path, option: format!("{option} {}", path.display()), updates: Vec::new() }
    }
}

/// What a module includes is known once it has been translated.
pub fn refuse(modules: &[Module], inputs: &[Input], destinations: &[Destination]) -> Result<()> {
    let included: Vec<PathBuf> = modules.iter().flat_map(Module::included_files).collect();
    let included = included.iter().map(|path| Input { path, role: Role::Included });
    let inputs: Vec<Input> = inputs.iter().copied().chain(included).collect();
    let mut taken: Vec<(Identity, &str)> = Vec::new();
    for destination @ Destination { path, option, .. } in destinations {
        let Some(identity) = Identity::of(path) else { continue };
        if let Identity::Existing(file) = &identity
            && let Some(input) = replaced_input(destination, file, &inputs)
        {
            return fail(format!("`{option}` would replace {}; write to another file", input.described()));
        }
        if let Some((_, other)) = taken.iter().find(|(known, other)| *known == identity && other != option) {
            return fail(format!("`{other}` and `{option}` name the same file; give each its own"));
        }
        taken.push((identity, option));
    }
    Ok(())
}

fn replaced_input<'i>(destination: &Destination, file: &Handle, inputs: &'i [Input]) -> Option<&'i Input<'i>> {
    let readers: Vec<&Input> = inputs.iter().filter(|input| input.open().as_ref() == Some(file)).collect();
    let is_update = readers.iter().any(|it| matches!(it.role, Role::Buffer(key) if destination.updates.contains(&key)));
    // The file that is updated on purpose may fill other buffers too.
    readers.into_iter().find(|it| !(is_update && matches!(it.role, Role::Buffer(_) | Role::NamedByJob)))
}

fn fail(message: String) -> Result<()> {
    Err(Error::new(ErrorKind::Invalid, message))
}

impl Input<'_> {
    fn open(&self) -> Option<Handle> {
        let is_stdin = self.path == Path::new("-") && matches!(self.role, Role::Shader | Role::Job | Role::Buffer(_));
        if is_stdin { Handle::stdin().ok() } else { open_regular(self.path) }
    }

    fn described(&self) -> String {
        let path = self.path.display();
        match self.role {
            Role::Shader => format!("the shader, {path}"),
            Role::Included => format!("a file that the shader includes, {path}"),
            Role::Job => format!("the job, {path}"),
            Role::NamedByJob => format!("a file that the job names, {path}"),
            Role::Script => format!("the script, {path}"),
            Role::NamedByScript => format!("a file that the script reads, {path}"),
            Role::Rows => format!("the rows of arguments, {path}"),
            Role::Mesh => format!("the mesh, {path}"),
            Role::Texture(key) => format!("the input of `--texture {key}={path}`"),
            Role::Buffer(key) => format!("the input of `--buffer {key}={path}`"),
        }
    }
}

/// Pipes and devices are written in place, so nothing is lost there; and opening a pipe could block.
fn open_regular(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok()).flatten()
}

#[derive(PartialEq)]
enum Identity {
    Existing(Handle),
    /// Where the file will be, free of links and `..`.
    New(PathBuf),
}

impl Identity {
    fn of(path: &Path) -> Option<Self> {
        if path.exists() {
            return open_regular(path).map(Identity::Existing);
        }
        let mut path = std::path::absolute(path).ok()?;
        for _ in 0..MOST_LINKS {
            let Ok(target) = path.read_link() else { break };
            path = path.parent()?.join(target);
        }
        Some(Identity::New(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
    }
}
