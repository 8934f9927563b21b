//! What a kernel reports: printed messages, and when asked for, faults and steps.

use super::Lift;
use super::formulas::{RealResult, real_operands};
use super::real::Real;
use super::state::cell;
use crate::execute::abi::{Fault, Request, TRACED_SLOTS, Watch, row};
use crate::execute::kernel::math::double::Double;
use crate::execute::kernel::{Float, Word};
use crate::listing::{Instruction, Key, Math, Type};

impl<'b> Lift<'_, 'b> {
    pub(super) fn printf(&mut self, instruction: &Instruction) {
        let values = self.option(instruction, Key::Values).unwrap_or_default();
        self.tell(Request::Printf { instruction: self.at }, self.acting(), (row::printf::SLOTS..).zip(values));
    }

    /// Reports the lanes that `faulty` gives. Unless faults are watched for, it isn't even called.
    pub(super) fn check(&mut self, fault: Fault, faulty: impl FnOnce(&Self) -> Word<'b>) {
        if self.setup.watch == Watch::Faults {
            self.tell(Request::Fault { instruction: self.at, fault }, faulty(self) & self.acting(), []);
        }
    }

    pub(super) fn check_arithmetic(&mut self, op: Math, ty: Type, operands: &[Vec<Word<'b>>], results: &[Word<'b>]) {
        if !ty.is_float() && matches!(op, Math::Div | Math::Mod | Math::Rem) {
            let divisors = operands[1].chunks(ty.slots() as usize);
            let is_zero = |words: &[Word<'b>]| (words[0] | words[words.len() - 1]).eq(0);
            return self.check(Fault::DivisionByZero, |this| this.any(divisors.map(is_zero)));
        }
        let result_ty = match RealResult::of(op, ty) {
            RealResult::Computed(result_ty) => result_ty,
            RealResult::Picked => ty,
            RealResult::Other => return,
        };
        let inputs = &operands[..real_operands(op, operands.len())];
        for (fault, special) in [(Fault::Nan, Special::Nan), (Fault::Infinity, Special::Infinity)] {
            self.check(fault, |this| {
                let in_result = this.holds(special, result_ty, results);
                in_result.and_not(this.any(inputs.iter().map(|words| this.holds(special, ty, words))))
            });
        }
    }

    pub(super) fn any(&self, masks: impl Iterator<Item = Word<'b>>) -> Word<'b> {
        masks.fold(self.b.word(0), |any, mask| any | mask)
    }

    /// The lanes in which one of the numbers is of that kind.
    fn holds(&self, special: Special, ty: Type, words: &[Word<'b>]) -> Word<'b> {
        let test = if ty == Type::Double { Special::test::<Double> } else { Special::test::<Float> };
        self.any(words.chunks(ty.slots() as usize).map(|number| test(special, number)))
    }

    /// A step is shown to the lanes that were on before it or are on after it.
    pub(super) fn report_step(&mut self, was_on: Word<'b>, instruction: &Instruction) {
        let masks = row::step::MASKS.into_iter().zip(self.get_all(cell::MASKS));
        let shown = instruction.shown().map(|slots| self.read(slots.part(0, slots.len.min(TRACED_SLOTS))));
        let payload = masks.chain((row::step::SLOTS..).zip(shown.unwrap_or_default()));
        self.tell(Request::Step { instruction: self.at }, was_on | self.on(), payload);
    }
}

#[derive(Clone, Copy)]
enum Special {
    Nan,
    Infinity,
}

impl Special {
    fn test<'b, R: Real<'b>>(self, words: &[Word<'b>]) -> Word<'b> {
        let number = R::read(words);
        match self {
            Special::Nan => number.ne(number),
            Special::Infinity => number.abs().eq(number.like(f32::INFINITY)),
        }
    }
}
