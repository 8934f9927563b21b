//! The mask ops.

use std::ops::Range;

use super::state::cell;
use super::{Lift, slots};
use crate::execute::abi::row;
use crate::execute::kernel::Word;
use crate::listing::{Instruction, Mask, MaskOp};

const CONDITION: usize = Mask::Condition as usize;
const LOOP: usize = Mask::Loop as usize;
const RETURN: usize = Mask::Return as usize;

pub(super) fn changed_cells(op: MaskOp) -> Range<usize> {
    match op {
        MaskOp::Init => 0..cell::ALIVE,
        MaskOp::Store(mask) | MaskOp::Load(mask) | MaskOp::MaskOff(mask) => mask as usize..mask as usize + 1,
        MaskOp::MergeCondition | MaskOp::MergeInverseCondition => CONDITION..CONDITION + 1,
        MaskOp::MergeLoop | MaskOp::ReenableLoop | MaskOp::Continue | MaskOp::Case => LOOP..LOOP + 1,
        MaskOp::Discard | MaskOp::Demote => cell::ALIVE..cell::DEMOTED + 1,
    }
}

impl<'b> Lift<'_, 'b> {
    /// The lanes that are on. The masks that change least often come first, so that their `and` is shared.
    pub(super) fn on(&self) -> Word<'b> {
        self.on_but_for(CONDITION) & self.get(CONDITION)
    }

    fn on_but_for(&self, ignored: usize) -> Word<'b> {
        let cells = [cell::ALIVE, RETURN, LOOP, CONDITION].into_iter().filter(|&cell| cell != ignored);
        cells.fold(self.b.word(u32::MAX), |on, cell| on & self.get(cell))
    }

    pub(super) fn helpers(&self) -> Word<'b> {
        self.get(cell::DEMOTED) | self.first_helpers
    }

    /// The lanes that may have effects.
    pub(super) fn acting(&self) -> Word<'b> {
        self.on().and_not(self.get(cell::DEMOTED) | self.muted)
    }

    pub(super) fn start_masks(&mut self) {
        // Lanes that are not in use are not alive, which no mask op can change.
        self.set(cell::ALIVE, self.in_use);
        (0..cell::ALIVE).for_each(|mask| self.set(mask, self.b.word(u32::MAX)));
        if self.needs.exact_lanes && self.needs.neighbours && self.listing.stage == crate::listing::Stage::Fragment {
            (self.first_helpers, self.muted) = (self.get_row(row::HELPER), self.get_row(row::MUTED));
        }
    }

    fn mask_off(&mut self, mask: usize) {
        self.set(mask, self.get(mask).and_not(self.on_but_for(mask)));
    }

    pub(super) fn mask_op(&mut self, op: MaskOp, instruction: &Instruction) {
        let operand = |at: usize| self.operand(instruction, at)[0];
        match op {
            MaskOp::Init => (0..cell::ALIVE).for_each(|mask| self.set(mask, self.b.word(u32::MAX))),
            MaskOp::Store(mask) => self.write(slots(instruction, 0), [self.get(mask as usize)]),
            MaskOp::Load(mask) => self.set(mask as usize, operand(0)),
            MaskOp::MaskOff(mask) => self.mask_off(mask as usize),
            MaskOp::MergeCondition => self.set(CONDITION, operand(0) & operand(1)),
            MaskOp::MergeInverseCondition => self.set(CONDITION, operand(0).and_not(operand(1))),
            MaskOp::MergeLoop => self.set(LOOP, self.get(LOOP) & operand(0)),
            MaskOp::ReenableLoop => self.set(LOOP, self.get(LOOP) | operand(0)),
            MaskOp::Continue => {
                self.write(slots(instruction, 0), [operand(0) | self.on()]);
                self.mask_off(LOOP);
            }
            MaskOp::Case => {
                let (matches, unmatched) = (operand(0).eq(operand(1)), operand(2));
                self.set(LOOP, self.get(LOOP) | matches);
                self.write(slots(instruction, 2), [unmatched.and_not(matches)]);
            }
            MaskOp::Demote if self.needs.neighbours => {
                self.set(cell::DEMOTED, self.get(cell::DEMOTED) | self.on());
                // A quad of helpers alone has nobody left to help, and could loop for ever.
                let idle = self.helpers() | !self.get(cell::ALIVE);
                let pairs = idle & idle.quad([1, 0, 3, 2]);
                self.set(cell::ALIVE, self.get(cell::ALIVE).and_not(pairs & pairs.quad([2, 3, 0, 1])));
            }
            MaskOp::Discard | MaskOp::Demote => self.mask_off(cell::ALIVE),
        }
    }
}
