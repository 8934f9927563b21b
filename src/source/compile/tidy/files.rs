//! The source files that a module's debug lines name.

use std::path::{Path, PathBuf};

use rspirv::dr::Operand;
use rustc_hash::FxHashSet;
use spirv::{Op, SourceLanguage};

use super::{all, debug_instruction};
use crate::source::{self, input::InputKind};
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::read::Stream;

/// The strings that lines refer to. Others may be the formats of `printf`.
fn files_with_lines(stream: &Stream) -> impl Iterator<Item = Inst<'_>> {
    let with_lines: FxHashSet<Id> = all(stream, Op::Line).filter_map(|line| line.id(0).ok()).collect();
    all(stream, Op::String).filter(move |string| with_lines.contains(&string.result()))
}

pub(crate) fn rename(stream: &mut Stream, original: impl Fn(&Path) -> PathBuf) {
    let renamed = files_with_lines(stream).map(|file| (file.index, original(Path::new(file.string(0)))));
    for (index, name) in renamed.collect::<Vec<_>>() {
        stream.instructions[index].operands[0] = name.to_string_lossy().into_owned().into();
    }
}

/// Adds each file's text, which slangc leaves out.
pub(crate) fn quote_sources(stream: &mut Stream) {
    let quote = |file: Inst| {
        let path = Some(Path::new(file.string(0))).filter(|path| path.is_file())?;
        let text = source::lossy_text(&InputKind::Shader.read_file(path).ok()?).into_owned();
        let operands = vec![SourceLanguage::Slang.into(), 1u32.into(), Operand::IdRef(file.result()), text.into()];
        Some(debug_instruction(Op::Source, operands))
    };
    let quotes: Vec<_> = files_with_lines(stream).filter_map(quote).collect();
    stream.instructions.splice(..0, quotes);
}

/// slangc names every file that it read, by its absolute path.
pub(crate) fn read_by_slangc(stream: &Stream) -> impl Iterator<Item = &Path> {
    all(stream, Op::String)
        .map(|string| Path::new(string.string(0)))
        .filter(|path| path.is_absolute() && path.is_file())
}
