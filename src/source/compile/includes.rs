//! Copies a source and what it includes into the plain form that glslang takes.
//!
//! glslang reads only UTF-8, stops at a byte-order mark in a header, lacks `#pragma once`, and fills the memory when a
//! file includes itself. Each `#include` that can be found is pointed at a copy, and every line keeps its number. The
//! others stay as they are, since an `#if` may leave them out.

use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;

use super::outline::without_comments;
use super::scratch::Scratch;
use crate::error::{Error, Result};
use crate::limits;
use crate::source::input::InputKind;
use crate::source::language::Language;
use crate::source::options::Options;
use crate::source::{self, folder_of, without_dots};

pub(super) struct Copied {
    /// The copy to compile.
    pub main: PathBuf,
    pub included: Vec<PathBuf>,
}

pub(super) fn copy(path: &Path, text: &str, options: &Options, scratch: &mut Scratch) -> Result<Copied> {
    let mut copier = Copier { options, scratch, files: IndexMap::new(), bytes: 0, depth: 0 };
    let main = copier.copy(path, text)?;
    Ok(Copied { main, included: copier.files.into_values().skip(1).map(|file| file.original).collect() })
}

struct Copier<'a> {
    options: &'a Options,
    scratch: &'a mut Scratch,
    /// By their real paths.
    files: IndexMap<PathBuf, File>,
    bytes: u64,
    depth: usize,
}

struct File {
    original: PathBuf,
    copy: PathBuf,
    has_pragma_once: bool,
    /// Whether its includes are still being followed.
    is_open: bool,
}

enum Directive<'a> {
    Include { name: &'a str, is_quoted: bool },
    PragmaOnce,
}

impl<'a> Directive<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let directive = line.trim_start().strip_prefix('#')?.trim();
        if directive.split_whitespace().eq(["pragma", "once"]) {
            return Some(Directive::PragmaOnce);
        }
        let operand = directive.strip_prefix("include")?.trim_start();
        let between = |open, close| operand.strip_prefix(open)?.strip_suffix(close);
        let quoted = between('"', '"');
        Some(Directive::Include { name: quoted.or(between('<', '>'))?, is_quoted: quoted.is_some() })
    }
}

impl Copier<'_> {
    fn copy(&mut self, path: &Path, text: &str) -> Result<PathBuf> {
        let code = without_comments(text, Language::Glsl);
        let has_pragma_once = code.lines().any(|line| matches!(Directive::of(line), Some(Directive::PragmaOnce)));
        let copy = self.scratch.stand_in_for(path, "h");
        let file = File { original: path.to_owned(), copy: copy.clone(), has_pragma_once, is_open: true };
        let (index, _) = self.files.insert_full(real(path), file);

        let mut copied = String::with_capacity(text.len());
        for ((line, code), number) in text.lines().zip(code.lines()).zip(1..) {
            // Only the directive is replaced, since a comment may begin or end on its line.
            copied += &match Directive::of(code) {
                Some(Directive::Include { name, is_quoted }) => {
                    let stand_in = self.follow(name, is_quoted, path, number);
                    match stand_in.map_err(|error| error.in_file(path).at_line(number))? {
                        Some(stand_in) if is_quoted => line.replacen(&format!("\"{name}\""), &quoted(&stand_in), 1),
                        Some(stand_in) => line.replacen(&format!("<{name}>"), &quoted(&stand_in), 1),
                        None => line.to_owned(),
                    }
                }
                Some(Directive::PragmaOnce) | None => line.to_owned(),
            };
            copied.push('\n');
        }
        self.scratch.write(&copy, &copied)?;
        self.files[index].is_open = false;
        Ok(copy)
    }

    /// The file to include in place of `name`, if there is a file of that name.
    fn follow(&mut self, name: &str, is_quoted: bool, includer: &Path, line: u32) -> Result<Option<PathBuf>> {
        let Some(path) = self.find(&name.replace('\\', "/"), is_quoted, includer) else { return Ok(None) };
        let key = real(&path);
        if !self.files.contains_key(&key) {
            let bytes = match self.options.virtual_files.get(&path) {
                Some(text) => text.as_bytes().to_vec(),
                None => InputKind::Shader.read_file(&path)?,
            };
            self.bytes += bytes.len() as u64;
            self.depth += 1;
            self.check_limits()?;
            self.copy(&path, &source::lossy_text(&bytes))?;
            self.depth -= 1;
        }
        let (index, _, file) = self.files.get_full(&key).expect("it has been copied");
        let include = format!("#include {}", quoted(&file.copy));
        let guarded = if file.has_pragma_once {
            format!("#ifndef SPV2RP_HAD_{index}\n#define SPV2RP_HAD_{index}\n{include}\n#endif\n")
        } else if file.is_open {
            // A cycle of files with include guards ends before it comes to the same directive again.
            let here = format!("SPV2RP_AT_{}_{line}", self.files.get_index_of(&real(includer)).unwrap_or(0));
            let refusal = format!("#line {line}\n#error the file includes itself without end");
            format!("#ifdef {here}\n{refusal}\n#else\n#define {here}\n{include}\n#undef {here}\n#endif\n")
        } else {
            return Ok(Some(file.copy.clone()));
        };
        let wrapper = self.scratch.stand_in_for(includer, "h");
        self.scratch.write(&wrapper, &guarded)?;
        Ok(Some(wrapper))
    }

    /// As glslang does, this also looks beside the files that led to the includer.
    fn find(&self, name: &str, is_quoted: bool, includer: &Path) -> Option<PathBuf> {
        let open = self.files.values().rev().filter(|file| file.is_open).map(|file| &*file.original);
        let beside = [includer].into_iter().chain(open).map(folder_of).filter(|_| is_quoted);
        let folders = beside.chain(self.options.include_paths.iter().map(PathBuf::as_path));
        let mut paths = folders.map(|folder| folder.join(name));
        let found_virtual =
            paths.clone().map(|path| without_dots(&path)).find(|it| self.options.virtual_files.contains_key(it));
        let found = found_virtual.or_else(|| paths.find(|path| path.is_file()))?;
        Some(found.components().filter(|component| *component != Component::CurDir).collect())
    }

    fn check_limits(&self) -> Result<()> {
        let (files, depth, bytes) = (limits::INCLUDED_FILES, limits::INCLUDE_DEPTH, limits::FILE_BYTES);
        if self.files.len() > files || self.depth > depth || self.bytes > bytes {
            let limits = format!("{files} files, {depth} levels and {} MiB", bytes >> 20);
            return Err(Error::limit(format!("the includes are past the limits of {limits}")));
        }
        Ok(())
    }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// All copies are in one folder.
fn quoted(copy: &Path) -> String {
    format!("\"{}\"", copy.file_name().unwrap_or_default().display())
}
