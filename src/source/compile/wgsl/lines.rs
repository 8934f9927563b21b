//! Gives the SPIR-V its line numbers.
//!
//! naga counts the line breaks from the start of the source for every statement, which takes many seconds on 20,000
//! lines. So it gets one short line of blanks, in which each column stands for a line of the source.

use indexmap::IndexSet;
use naga::{Block, Module, Span};
use rspirv::dr::Operand;
use spirv::Op;

use super::inner_blocks;
use crate::translate::spirv::read::Stream;

pub(super) struct Lines<'a> {
    text: &'a str,
    /// The offset of each line's first byte.
    starts: Vec<usize>,
    /// The line that each column stands for.
    numbers: IndexSet<u32>,
}

impl<'a> Lines<'a> {
    /// Afterwards the statements' spans are places in [`Lines::blanks`].
    pub fn take_from(module: &mut Module, text: &'a str) -> Self {
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let mut lines = Self { text, starts, numbers: IndexSet::new() };
        let entries = module.entry_points.iter_mut().map(|entry| &mut entry.function);
        for function in module.functions.iter_mut().map(|(_, function)| function).chain(entries) {
            lines.take_from_block(&mut function.body);
        }
        lines
    }

    fn take_from_block(&mut self, block: &mut Block) {
        for (statement, span) in block.span_iter_mut() {
            if let Some(span) = span {
                let offset = span.to_range().unwrap_or_default().start;
                let (column, _) =
                    self.numbers.insert_full(self.starts.partition_point(|&start| start <= offset) as u32);
                *span = Span::from(column..column + 1);
            }
            inner_blocks(statement).into_iter().for_each(|inner| self.take_from_block(inner));
        }
    }

    /// The source that naga is shown.
    pub fn blanks(&self) -> String {
        " ".repeat(self.numbers.len() + 1)
    }

    /// Trades the columns for their lines, and the blanks for the text.
    pub fn put_into(&self, stream: &mut Stream) {
        stream.instructions.retain(|instruction| instruction.class.opcode != Op::SourceContinued);
        for instruction in &mut stream.instructions {
            match (instruction.class.opcode, &mut instruction.operands[..]) {
                (Op::Line, [_, Operand::LiteralBit32(line), Operand::LiteralBit32(column)]) => {
                    (*line, *column) = (self.numbers[*column as usize - 1], 0);
                }
                (Op::Source, [.., Operand::LiteralString(text)]) => self.text.clone_into(text),
                _ => {}
            }
        }
    }
}
