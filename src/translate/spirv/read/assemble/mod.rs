//! Assembles the text that `spirv-dis` and Tint print into words.
//!
//! This file finds the modules in a text. [`tokens`] splits it, and [`encode`] walks rspirv's grammar for each
//! instruction, with [`names`] and [`number`] for the operands.

mod encode;
mod names;
mod number;
mod tokens;

use spirv::Op;

use super::{SourceMap, abridged, binary};
use crate::error::{Error, Result};
use crate::limits;
use encode::Encoder;
use tokens::Tokens;

pub(super) struct AssembledModule {
    pub words: Vec<u32>,
    pub source: SourceMap,
}

/// Assembles each module in the text. There is at least one.
pub(super) fn modules(text: &str) -> Result<Vec<AssembledModule>> {
    let mut tokens = Tokens::new(text);
    skip_preamble(&mut tokens, |_| true);
    if tokens.peek().text == "blob:" {
        // What a page of Gitiles has above a file.
        tokens.skip_to(text[tokens.peek().start..].find('\n').map_or(text.len(), |end| tokens.peek().start + end));
    }
    if tokens.at_end() {
        return Err(Error::invalid("the assembly has no instructions")
            .with_help("`;` starts a comment that runs to the end of the line: were the line breaks lost?"));
    }
    let mut modules = Vec::new();
    let mut budget = limits::MODULE_INSTRUCTIONS;
    while !tokens.at_end() {
        modules.push(module(&mut tokens, &mut budget)?);
    }
    Ok(modules)
}

/// What the `OpExtension`s of a text that could not be assembled name.
pub(super) fn extensions(text: &str) -> impl Iterator<Item = &str> {
    let code = text.lines().filter(|line| !line.trim_start().starts_with(';'));
    code.flat_map(|line| line.split("OpExtension").skip(1))
        .filter_map(|rest| rest.trim_start().strip_prefix('"')?.split('"').next())
}

fn module(tokens: &mut Tokens, budget: &mut usize) -> Result<AssembledModule> {
    let version = version(tokens)?;
    let mut encoder = Encoder::new(tokens, version);
    let mut has_function = false;
    loop {
        *budget = budget.checked_sub(1).ok_or_else(binary::too_many_instructions)?;
        let op = encoder.instruction()?;
        let tokens = encoder.tokens();
        if op == Op::FunctionEnd {
            has_function = true;
            skip_preamble(tokens, |preamble| preamble.contains("warning:"));
        }
        let starts_another =
            tokens.peek().text == "OpCapability" && (has_function || tokens.gap().lines().any(is_header));
        if starts_another || tokens.at_end() {
            return encoder.finish();
        }
    }
}

fn is_header(line: &str) -> bool {
    line.trim() == "; SPIR-V"
}

/// Skips what stands before a module's header and is not assembly, such as a compiler's warnings. It is left for the
/// encoder to refuse if no header follows, or if any of it may be an instruction.
fn skip_preamble(tokens: &mut Tokens, is_expected: impl Fn(&str) -> bool) {
    if !tokens.at_operand() || tokens.gap().lines().any(is_header) {
        return;
    }
    let text = tokens.text();
    let start = tokens.peek().start;
    let mut end = start;
    for line in text[start..].split_inclusive('\n') {
        if is_header(line) && is_expected(&text[start..end]) {
            return tokens.skip_to(end);
        }
        if Tokens::new(line).at_instruction() {
            return;
        }
        end += line.len();
    }
}

/// The version word, from the header comment if there is one.
fn version(tokens: &Tokens) -> Result<u32> {
    const STATEMENT: &str = "; Version: ";
    let gap = tokens.gap();
    let stated = gap.find("; SPIR-V").and_then(|header| {
        let at = header + gap[header..].find(STATEMENT)? + STATEMENT.len();
        let (major, minor) = gap[at..].split_whitespace().next()?.split_once('.')?;
        Some((at, major.parse().ok()?, minor.parse().ok()?))
    });
    let (at, major, minor) = stated.unwrap_or((0, 1, 6));
    binary::check_version(major, minor).map_err(|error| tokens.locate(error, tokens.taken_to() + at))?;
    Ok(u32::from_be_bytes([0, major, minor, 0]))
}

/// A token, as a message shows it.
fn quoted(token: &str) -> String {
    format!("`{}`", abridged(token))
}
