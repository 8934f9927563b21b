//! What a kernel reports: printed messages, and when asked for, faults and steps.

use super::Lift;
use super::real::Real;
use crate::execute::abi::{Fault, Request, TRACED_SLOTS, Watch};
use crate::execute::kernel::math::double::Double;
use crate::execute::kernel::{Float, Word};
use crate::listing::{Instruction, Key, Math, Type};

impl<'b> Lift<'_, 'b> {
    pub(super) fn printf(&mut self, instruction: &Instruction) {
        let values = self.option(instruction, Key::Values).unwrap_or_default();
        self.ask(Request::Printf(self.at), self.acting(), &values, 0);
    }

    /// Reports the lanes that `faulty` gives. Unless faults are watched for, it isn't even called.
    pub(super) fn check(&mut self, fault: Fault, faulty: impl FnOnce(&Self) -> Word<'b>) {
        if self.setup.watch == Watch::Faults {
            self.ask(Request::Fault(self.at, fault), faulty(self) & self.acting(), &[], 0);
        }
    }

    pub(super) fn check_arithmetic(&mut self, op: Math, ty: Type, operands: &[Vec<Word<'b>>], results: &[Word<'b>]) {
        use Math::*;
        let gives_no_float =
            matches!(op, Less | LessEqual | Equal | NotEqual | ToInt | ToUint | ToLong | PackHalf | Exponent);
        if !ty.is_float() && matches!(op, Div | Mod | Rem) {
            self.check(Fault::DivisionByZero, |this| {
                let is_zero = |words: &[Word<'b>]| (words[0] | words[words.len() - 1]).eq(0);
                this.any(operands[1].chunks(ty.slots() as usize).map(is_zero))
            });
        } else if ty.is_float() && !gives_no_float {
            let result_ty = match op {
                ToFloat => Type::Float,
                ToDouble => Type::Double,
                _ => ty,
            };
            let inputs = &operands[..if op == Ldexp { 1 } else { operands.len() }];
            let given = |this: &Self, fault| this.any(inputs.iter().map(|words| this.holds(fault, ty, words)));
            self.check(Fault::Nan, |this| this.holds(Fault::Nan, result_ty, results).and_not(given(this, Fault::Nan)));
            self.check(Fault::Infinity, |this| {
                this.holds(Fault::Infinity, result_ty, results).and_not(given(this, Fault::Infinity))
            });
        }
    }

    fn any(&self, masks: impl Iterator<Item = Word<'b>>) -> Word<'b> {
        masks.fold(self.b.word(0), |any, mask| any | mask)
    }

    /// The lanes in which one of the numbers is a NaN, or an infinity.
    fn holds(&self, fault: Fault, ty: Type, words: &[Word<'b>]) -> Word<'b> {
        fn test<'b, R: Real<'b>>(fault: Fault, words: &[Word<'b>]) -> Word<'b> {
            let number = R::read(words);
            match fault {
                Fault::Nan => number.compare(Math::NotEqual, number),
                _ => number.unary(Math::Abs).compare(Math::Equal, number.like(f32::INFINITY)),
            }
        }
        let test = if ty == Type::Double { test::<Double> } else { test::<Float> };
        self.any(words.chunks(ty.slots() as usize).map(|number| test(fault, number)))
    }

    /// A step is shown to the lanes that were on before it or are on after it.
    pub(super) fn report_step(&mut self, was_on: Word<'b>, instruction: &Instruction) {
        let mut values: Vec<Word> = (0..3).map(|mask| self.get(mask)).collect();
        values.extend(
            instruction.shown().into_iter().flat_map(|slots| self.read(slots.part(0, slots.len.min(TRACED_SLOTS)))),
        );
        self.ask(Request::Step(self.at), was_on | self.on(), &values, 0);
    }
}
