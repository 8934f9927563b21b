//! Turns a SPIR-V binary, or assembly text, into a flat list of rspirv's instructions.
//!
//! Text goes through [`assemble`] to words, and all words go through [`binary`], so both forms get the same checks.
//! What comes out is well formed by the grammar; what it means is not looked at here.

mod assemble;
mod binary;
#[cfg(test)]
mod tests;

use std::ops::Range;

use rspirv::binary::Disassemble;
use rspirv::dr::Instruction;

use super::support::extensions;
use crate::error::{Error, Result};

/// The instructions of one module, and where in the user's file each came from.
///
/// Each instruction has the operands that its grammar demands, those of GLSL.std.450 included. No id is defined twice.
#[derive(Debug)]
pub(crate) struct Stream {
    /// Every instruction in file order, flat: debug instructions between blocks included.
    pub instructions: Vec<Instruction>,
    /// The id bound: every id, defined or used, is nonzero and below it, and it is at most `limits::ID_BOUND`.
    pub bound: u32,
    source: Option<SourceMap>,
}

/// Ties an assembled module to its text.
#[derive(Debug)]
struct SourceMap {
    text: String,
    /// One for each instruction.
    places: Vec<Position>,
    /// Where in `text` each id is first written, from id 1 on.
    names: Vec<Range<usize>>,
}

#[derive(Debug)]
struct Position {
    line: u32,
    span: Range<usize>,
}

/// Reads a binary module whose words are in native order.
pub(crate) fn from_words(words: &[u32]) -> Result<Stream> {
    binary::parse(words, None).map_err(|error| extensions::blame(error, binary::extensions(words)))
}

/// Reads assembly text, and gives one stream for each module in it: at least one.
pub(crate) fn from_assembly(text: &str) -> Result<Vec<Stream>> {
    let parse = |module: assemble::AssembledModule| binary::parse(&module.words, Some(module.source));
    let streams = assemble::modules(text).and_then(|modules| modules.into_iter().map(parse).collect());
    streams.map_err(|error| extensions::blame(error, assemble::extensions(text)))
}

impl Stream {
    /// The names that its `OpExtension`s give.
    pub fn extensions(&self) -> impl Iterator<Item = &str> {
        self.instructions.iter().filter_map(|it| match (it.class.opcode, &it.operands[..]) {
            (spirv::Op::Extension, [rspirv::dr::Operand::LiteralString(name)]) => Some(name.as_str()),
            _ => None,
        })
    }

    /// Adds the place of instruction `index` to the error.
    pub fn locate(&self, error: Error, index: usize) -> Error {
        match (&self.source, self.instructions.get(index)) {
            (Some(source), _) => source.locate(error, index),
            (None, Some(instruction)) => in_binary(error, index, &instruction.disassemble()),
            (None, None) => error,
        }
    }

    /// The line of instruction `index` in the assembly text, if it came from text.
    pub fn line(&self, index: usize) -> Option<u32> {
        Some(self.source.as_ref()?.places.get(index)?.line)
    }

    /// "%main" or "%12", as the user's file has it. For messages only.
    pub fn id_name(&self, id: u32) -> String {
        let written = self.source.as_ref().and_then(|source| source.name(id));
        written.map_or_else(|| format!("%{id}"), abridged)
    }
}

impl SourceMap {
    fn locate(&self, error: Error, index: usize) -> Error {
        match self.places.get(index) {
            Some(place) => error.at_line(place.line).within(abridged(&self.text[place.span.clone()])),
            None => error,
        }
    }

    fn name(&self, id: u32) -> Option<&str> {
        let span = self.names.get(id.checked_sub(1)? as usize)?;
        Some(&self.text[span.clone()])
    }
}

fn in_binary(error: Error, index: usize, instruction: &str) -> Error {
    error.within(format!("instruction {}: {}", index + 1, abridged(instruction)))
}

/// Text from the user's file, on one line and short enough for a message.
fn abridged(text: &str) -> String {
    const CHARACTERS: usize = 100;
    let mut characters = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let mut short: String = characters.by_ref().take(CHARACTERS).collect();
    if characters.next().is_some() {
        short.push_str("...");
    }
    short
}
