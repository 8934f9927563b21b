//! The mask ops.

use std::ops::Range;

use super::Lift;
use super::operands::{operands, slots, target};
use super::state::cell::{self, CONDITION, LOOP, RETURN};
use crate::execute::abi::row;
use crate::execute::kernel::Word;
use crate::listing::{Instruction, MaskOp, Stage};

/// Each lane of a quad's neighbour in its row, and in its column.
pub(super) const IN_ROW: [u8; 4] = [1, 0, 3, 2];
pub(super) const IN_COLUMN: [u8; 4] = [2, 3, 0, 1];

pub(super) fn changed_cells(op: MaskOp) -> Range<usize> {
    match op {
        MaskOp::Init => cell::MASKS,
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

    pub(super) fn on_but_for(&self, ignored: usize) -> Word<'b> {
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
        self.set_all_masks();
        if let Some(fragment) = self.fragment.as_ref().filter(|_| self.needs.exact_lanes) {
            self.first_helpers = fragment.samples.eq(0);
            self.muted = self.first_helpers | self.get_row(row::MUTED);
        } else if self.needs.exact_lanes && self.needs.neighbours && self.listing.stage == Stage::Fragment {
            (self.first_helpers, self.muted) = (self.get_row(row::HELPER), self.get_row(row::MUTED));
        }
    }

    fn set_all_masks(&mut self) {
        self.set_all(cell::MASKS, std::iter::repeat(self.b.word(u32::MAX)));
    }

    fn mask_off(&mut self, mask: usize) {
        self.set(mask, self.get(mask).and_not(self.on_but_for(mask)));
    }

    pub(super) fn mask_op(&mut self, op: MaskOp, instruction: &Instruction) {
        let only_operand = || {
            let [operand] = operands(instruction);
            self.word(operand)
        };
        match op {
            MaskOp::Init => self.set_all_masks(),
            MaskOp::Store(mask) => self.write(target(instruction), [self.get(mask as usize)]),
            MaskOp::Load(mask) => self.set(mask as usize, only_operand()),
            MaskOp::MaskOff(mask) => self.mask_off(mask as usize),
            MaskOp::MergeCondition => {
                let [outer, test] = operands(instruction);
                self.set(CONDITION, self.word(outer) & self.word(test));
            }
            MaskOp::MergeInverseCondition => {
                let [outer, test] = operands(instruction);
                self.set(CONDITION, self.word(outer).and_not(self.word(test)));
            }
            MaskOp::MergeLoop => self.set(LOOP, self.get(LOOP) & only_operand()),
            MaskOp::ReenableLoop => self.set(LOOP, self.get(LOOP) | only_operand()),
            MaskOp::Continue => {
                self.write(target(instruction), [only_operand() | self.on()]);
                self.mask_off(LOOP);
            }
            MaskOp::Case => {
                let [selector, case, unmatched] = operands(instruction);
                let (matches, was_unmatched) = (self.word(selector).eq(self.word(case)), self.word(unmatched));
                self.set(LOOP, self.get(LOOP) | matches);
                self.write(slots(unmatched), [was_unmatched.and_not(matches)]);
            }
            MaskOp::Demote if self.needs.neighbours => {
                self.set(cell::DEMOTED, self.get(cell::DEMOTED) | self.on());
                // A quad of helpers alone has nobody left to help, and could loop for ever.
                let idle = self.helpers() | !self.get(cell::ALIVE);
                let pairs = idle & idle.quad(IN_ROW);
                self.set(cell::ALIVE, self.get(cell::ALIVE).and_not(pairs & pairs.quad(IN_COLUMN)));
            }
            MaskOp::Discard | MaskOp::Demote => self.mask_off(cell::ALIVE),
        }
    }
}
