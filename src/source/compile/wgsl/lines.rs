//! Gives the SPIR-V its line numbers.
//!
//! naga counts the line breaks from the start of the source for every statement, which takes many seconds on 20,000
//! lines. So it gets one short line of blanks, in which each column stands for a line of the source.

use indexmap::IndexSet;
use naga::{Block, Module, Span, Statement};
use rspirv::dr::Operand;
use spirv::Op;

use super::inner_blocks;
use crate::translate::spirv::read::Stream;

pub(super) struct Lines<'a> {
    text: &'a str,
    /// The offset of each line's first byte.
    starts: Vec<usize>,
    /// The line that each column stands for; 0 for what naga added itself.
    numbers: IndexSet<u32>,
}

impl<'a> Lines<'a> {
    /// Afterwards the statements' spans are places in [`Lines::blanks`].
    pub fn take_from(module: &mut Module, text: &'a str) -> Self {
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let mut lines = Self { text, starts, numbers: IndexSet::new() };
        let entries = module.entry_points.iter_mut().map(|entry| &mut entry.function);
        for function in module.functions.iter_mut().map(|(_, function)| function).chain(entries) {
            let nothing = Statement::Emit(function.expressions.range_from(function.expressions.len()));
            lines.take_from_block(&mut function.body, &nothing);
        }
        lines
    }

    /// naga gives a jump no line, so a statement that does `nothing` goes before each.
    fn take_from_block(&mut self, block: &mut Block, nothing: &Statement) {
        for (mut statement, span) in std::mem::take(block).span_into_iter() {
            let line = span.to_range().map_or(0, |it| self.starts.partition_point(|&start| start <= it.start));
            let (column, _) = self.numbers.insert_full(line as u32);
            let span = Span::from(column..column + 1);
            if matches!(statement, Statement::Return { .. } | Statement::Break | Statement::Continue | Statement::Kill)
            {
                block.push(nothing.clone(), span);
            }
            inner_blocks(&mut statement).into_iter().for_each(|inner| self.take_from_block(inner, nothing));
            block.push(statement, span);
        }
    }

    /// The source that naga is shown.
    pub fn blanks(&self) -> String {
        " ".repeat(self.numbers.len() + 1)
    }

    /// Trades the columns for their lines, and the blanks for the text.
    pub fn put_into(&self, stream: &mut Stream) {
        for instruction in &mut stream.instructions {
            match (instruction.class.opcode, &mut instruction.operands[..]) {
                (Op::Line, [_, Operand::LiteralBit32(line), Operand::LiteralBit32(column)]) => {
                    (*line, *column) = (self.numbers[*column as usize - 1], 0);
                }
                (Op::Source, [.., Operand::LiteralString(text)]) => self.text.clone_into(text),
                _ => {}
            }
        }
        stream.instructions.retain(|it| match it.class.opcode {
            Op::Line => it.operands[1] != Operand::LiteralBit32(0),
            op => op != Op::SourceContinued,
        });
    }
}
