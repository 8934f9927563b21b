//! The ops that are functions of their operands alone.

use super::Lift;
use super::formulas::{RealResult, component_with_any_nan, real_operands, with_canonical_nans};
use super::operands::{operands, target, unverified};
use super::real::{self, Real};
use crate::execute::abi::Fault;
use crate::execute::kernel::math::double::Double;
use crate::execute::kernel::{Float, Word};
use crate::listing::{Arg, Dialect, Instruction, Math, OUTSIDE, Rounding, Space, Type};

impl<'b> Lift<'_, 'b> {
    pub(super) fn math(&mut self, op: Math, instruction: &Instruction) {
        let (ty, target) = (instruction.ty, target(instruction));
        let mut inputs: Vec<_> = instruction.args[1..].iter().map(|arg| self.values(arg, instruction.width)).collect();
        if let RealResult::Computed(_) = RealResult::of(op, ty) {
            let count = real_operands(op, inputs.len());
            for words in &mut inputs[..count] {
                *words = with_any_nans(ty, words);
            }
        }
        let results = match op {
            Math::ClampIndex => {
                let [index, count, stride] = self.checked_index(&inputs);
                vec![index.umin(count - 1) * stride]
            }
            Math::CheckIndex => {
                let [index, count, stride] = self.checked_index(&inputs);
                let clamped = index.umin(count);
                let offset = clamped * stride;
                let ends_outside = (count * stride).constant() == Some(OUTSIDE);
                vec![if ends_outside { offset } else { clamped.eq(count).select(OUTSIDE, offset) }]
            }
            _ if ty == Type::Double => self.results::<Double>(op, instruction, &inputs),
            _ => self.results::<Float>(op, instruction, &inputs),
        };
        let results = with_canonical_nans(op, ty, results);
        if self.setup.watch.finds_faults() {
            self.check_divisors(op, ty, &inputs);
            self.follow_origins(op, instruction, &inputs, &results);
        }
        self.write(target, results);

        // Fusion follows from the listing's text alone, so that no later pass or back end can change a result.
        let may_fuse = instruction.row.rounding == Rounding::Fused && self.listing.dialect == Dialect::Declared;
        if may_fuse
            && (op, ty, target.space) == (Math::Mul, Type::Float, Space::Stack)
            && let [left, right] = &inputs[..]
        {
            let factors = left.iter().zip(right).map(|(a, b)| (a.float(), b.float()));
            self.products.extend(self.layout.cells(target).zip(factors));
        }
    }

    /// The index, the count and the stride.
    fn checked_index(&mut self, inputs: &[Vec<Word<'b>>]) -> [Word<'b>; 3] {
        let operands @ [index, count, _] = std::array::from_fn(|operand| inputs[operand][0]);
        self.check(Fault::IndexOutOfRange, |_| !index.ult(count));
        operands
    }

    /// `R` is the type for the ops on whole vectors and matrices. All others go component by component.
    fn results<R: Real<'b>>(&self, op: Math, instruction: &Instruction, inputs: &[Vec<Word<'b>>]) -> Vec<Word<'b>> {
        let (width, rounding) = (instruction.width as usize, instruction.row.rounding);
        let numbers = match (op, inputs) {
            (Math::Dot, [left, right]) => vec![rounding.dot(&R::all(left), &R::all(right))],
            (Math::MatrixMultiply, [left, right]) => rounding.matrix_product(&R::all(left), &R::all(right), width),
            (Math::Inverse, [matrix]) => real::inverse(&R::all(matrix), width),
            (Math::Refract, [incident, normal, ratio]) => {
                rounding.refract(&R::all(incident), &R::all(normal), R::read(ratio))
            }
            (Math::Dot | Math::MatrixMultiply | Math::Inverse | Math::Refract, _) => unverified(instruction),
            _ => return (0..width).flat_map(|index| self.component(op, instruction, inputs, index)).collect(),
        };
        numbers.into_iter().flat_map(R::words).collect()
    }

    fn component(&self, op: Math, instruction: &Instruction, inputs: &[Vec<Word<'b>>], index: usize) -> Vec<Word<'b>> {
        let mut parts = Vec::with_capacity(inputs.len());
        for words in inputs {
            let slots_each = words.len() / instruction.width as usize;
            parts.push(&words[index * slots_each..][..slots_each]);
        }
        match self.fused(op, instruction, index, &parts) {
            Some(sum) => sum.words(),
            None => component_with_any_nan(op, instruction.ty, instruction.row.rounding, &parts),
        }
    }

    /// One component of a sum or difference, if it takes in a product that is still on the stack.
    fn fused(&self, op: Math, instruction: &Instruction, component: usize, parts: &[&[Word<'b>]]) -> Option<Float<'b>> {
        if !matches!(op, Math::Add | Math::Sub)
            || instruction.ty != Type::Float
            || instruction.row.rounding != Rounding::Fused
        {
            return None;
        }
        let factors = |arg: &Arg| {
            let Arg::Slots(slots) = arg else { return None };
            self.products.get(&(self.layout.cells(*slots).start + component)).copied()
        };
        let [_, left, right] = operands(instruction);
        let (first, second) = (Float::read(parts[0]), Float::read(parts[1]));
        match (op, factors(left), factors(right)) {
            (Math::Add, _, Some((a, b))) => Some(a.mul_add(b, first)),
            (Math::Add, Some((a, b)), None) => Some(a.mul_add(b, second)),
            (Math::Sub, Some((a, b)), None) => Some(a.mul_sub(b, second)),
            (Math::Sub, None, Some((a, b))) => Some(a.neg_mul_add(b, first)),
            // Two equal products must cancel, as in the cross product of parallel vectors.
            (Math::Sub, Some(_), Some(_)) => None,
            _ => None,
        }
    }
}

fn with_any_nans<'b>(ty: Type, words: &[Word<'b>]) -> Vec<Word<'b>> {
    if ty == Type::Double {
        return Double::all(words).into_iter().flat_map(|it| it.with_any_nan().words()).collect();
    }
    words.iter().map(|word| word.float().with_any_nan().bits()).collect()
}
