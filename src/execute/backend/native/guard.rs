//! Makes every index safe. Memory safety rests on this file, and the machine IR's verifier proves it again.

use rustc_hash::FxHashMap;

use super::mir::{Checked, Fixed, MachineOp, Pooled, Program, Shift, Temp};
use crate::execute::kernel::{NOWHERE, Prim};

/// Appends guards to a program, and shares the limits that they compare with.
#[derive(Default)]
pub(super) struct Guards {
    limits: FxHashMap<Pooled, Temp>,
}

impl Guards {
    fn pooled<S: Copy>(&mut self, program: &mut Program<S>, pooled: Pooled) -> Temp {
        *self.limits.entry(pooled).or_insert_with(|| program.add_to_pool(pooled))
    }

    fn clamp<S: Copy>(&mut self, program: &mut Program<S>, index: Temp, limit: Pooled) -> Temp {
        let limit = self.pooled(program, limit);
        program.prim(Prim::UMin, &[index, limit])
    }

    /// The index of an array's first word.
    pub fn first_word<S: Copy>(&mut self, program: &mut Program<S>) -> Temp {
        self.pooled(program, Pooled::Word(0))
    }

    /// An index past the end reads the last word.
    pub fn load<S: Copy>(&mut self, program: &mut Program<S>, memory: u16, index: Temp) -> Temp {
        self.clamp(program, index, Pooled::LastIndex(memory))
    }

    pub fn load_pair<S: Copy>(&mut self, program: &mut Program<S>, memory: u16, index: Temp) -> Temp {
        self.clamp(program, index, Pooled::LastPairIndex(memory))
    }

    /// Adds the limits that the access compares with to its operands.
    pub fn checked<S: Copy>(
        &mut self,
        program: &mut Program<S>,
        access: Checked,
        memory: u16,
        operands: &[Temp],
    ) -> Vec<Temp> {
        let limits =
            access.limits(memory, program.dimensions.lanes).into_iter().map(|limit| self.pooled(program, limit));
        operands.iter().copied().chain(limits).collect()
    }

    /// An index that reaches nothing in the lanes that are off.
    pub fn only_where<S: Copy>(&mut self, program: &mut Program<S>, mask: Temp, index: Temp) -> Temp {
        let nowhere = self.pooled(program, Pooled::Word(NOWHERE));
        program.prim(Prim::Select, &[mask, index, nowhere])
    }

    /// The index of the first word of one of `count` rows.
    pub fn row<S: Copy>(&mut self, program: &mut Program<S>, row: Temp, count: u32) -> Temp {
        let row = self.clamp(program, row, Pooled::Word(count.saturating_sub(1)));
        let row_words = program.dimensions.group_lanes();
        program.compute(MachineOp::ShiftBy(Shift::Left, row_words.ilog2() as u8), &[row])
    }

    /// Each word of the lanes' own memory is a row. Returns where each lane of a vector finds its word.
    pub fn local<S: Copy>(&mut self, program: &mut Program<S>, word: Temp, vector: usize) -> Temp {
        let row_start = self.row(program, word, program.dimensions.local_rows as u32);
        let lanes = self.pooled(program, Pooled::CountingFrom((vector * program.dimensions.lanes) as u32));
        program.prim(Prim::IAdd, &[row_start, lanes])
    }
}

/// Like [`Guards::local`], for a word that is known when compiling.
pub(super) fn fixed_local<S>(program: &Program<S>, word: u32, vector: usize) -> Fixed {
    let row = (word as usize).min(program.dimensions.local_rows - 1);
    Fixed::Local((row * program.dimensions.vectors + vector) as u32)
}
