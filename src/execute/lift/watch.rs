//! What a kernel reports: printed messages, and when asked for, faults and steps.

use super::Lift;
use super::masks::{IN_COLUMN, IN_ROW};
use super::state::cell;
use crate::execute::abi::{Fault, Request, TRACED_SLOTS, row};
use crate::execute::kernel::Word;
use crate::listing::{ImageOp, Instruction, Key, Math, Op, Type};

impl<'b> Lift<'_, 'b> {
    pub(super) fn printf(&mut self, instruction: &Instruction) {
        let values = self.option(instruction, Key::Values).unwrap_or_default();
        self.tell(Request::Printf { instruction: self.at }, self.acting(), (row::printf::SLOTS..).zip(values));
    }

    /// Reports the lanes that `faulty` gives. Unless faults are watched for, it isn't even called.
    pub(super) fn check(&mut self, fault: Fault, faulty: impl FnOnce(&Self) -> Word<'b>) {
        if self.setup.watch.finds_faults() {
            self.tell(Request::Fault { instruction: self.at, fault }, faulty(self) & self.acting(), []);
        }
    }

    pub(super) fn check_divisors(&mut self, op: Math, ty: Type, operands: &[Vec<Word<'b>>]) {
        if !ty.is_float() && matches!(op, Math::Div | Math::Mod | Math::Rem) {
            let divisors = operands[1].chunks(ty.slots() as usize);
            let is_zero = |words: &[Word<'b>]| (words[0] | words[words.len() - 1]).eq(0);
            self.check(Fault::DivisionByZero, |this| this.any(divisors.map(is_zero)));
        }
    }

    /// A neighbour that was discarded doesn't count: most languages mean it to stay as a helper.
    pub(super) fn check_neighbours(&mut self, instruction: &Instruction) {
        let takes_derivative = match instruction.op() {
            Op::Lanes(op) => op.is_derivative(),
            Op::Image(ImageOp::Sample) => instruction.option(Key::Lod).or(instruction.option(Key::Dx)).is_none(),
            op => op == Op::Image(ImageOp::QueryLod),
        };
        if takes_derivative {
            self.check(Fault::DivergentDerivative, |this| {
                let absent = this.get(cell::ALIVE).and_not(this.on_but_for(cell::ALIVE));
                let in_row = absent | absent.quad(IN_ROW);
                in_row | in_row.quad(IN_COLUMN)
            });
        }
    }

    pub(super) fn any(&self, masks: impl Iterator<Item = Word<'b>>) -> Word<'b> {
        masks.fold(self.b.word(0), |any, mask| any | mask)
    }

    /// A step is shown to the lanes that were on before it or are on after it.
    pub(super) fn report_step(&mut self, was_on: Word<'b>, instruction: &Instruction) {
        let masks = row::step::MASKS.into_iter().zip(self.get_all(cell::MASKS));
        let shown = instruction.shown().map(|slots| self.read(slots.part(0, slots.len.min(TRACED_SLOTS))));
        let payload = masks.chain((row::step::SLOTS..).zip(shown.unwrap_or_default()));
        self.tell(Request::Step { instruction: self.at }, was_on | self.on(), payload);
    }
}
