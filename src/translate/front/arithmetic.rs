//! Arithmetic, comparisons and logic, component by component.

use spirv::Op;

use super::Translator;
use super::operands::{Class, Typed, narrowed};
use crate::error::{Result, ensure};
use crate::listing::{Math, Type};
use crate::translate::ir::Expr;
use crate::translate::spirv::instruction::Inst;

/// How a comparison is made from one of the four that the listing has.
#[derive(Clone, Copy)]
enum Via {
    Same,
    Swapped,
    Opposite,
    SwappedOpposite,
}

fn binary(op: Op) -> Option<(Math, Class)> {
    use Class::*;
    Some(match op {
        Op::FAdd => (Math::Add, Float),
        Op::FSub => (Math::Sub, Float),
        Op::FMul => (Math::Mul, Float),
        Op::FDiv => (Math::Div, Float),
        Op::FMod => (Math::Mod, Float),
        Op::FRem => (Math::Rem, Float),
        Op::IAdd => (Math::Add, Unsigned),
        Op::ISub => (Math::Sub, Unsigned),
        Op::IMul => (Math::Mul, Unsigned),
        Op::UDiv => (Math::Div, Unsigned),
        Op::UMod => (Math::Mod, Unsigned),
        Op::SDiv => (Math::Div, Signed),
        Op::SMod => (Math::Mod, Signed),
        Op::SRem => (Math::Rem, Signed),
        Op::BitwiseAnd => (Math::And, Unsigned),
        Op::BitwiseOr => (Math::Or, Unsigned),
        Op::BitwiseXor => (Math::Xor, Unsigned),
        Op::LogicalAnd => (Math::And, Bool),
        Op::LogicalOr => (Math::Or, Bool),
        Op::LogicalEqual => (Math::Equal, Bool),
        Op::LogicalNotEqual => (Math::Xor, Bool),
        _ => return None,
    })
}

fn comparison(op: Op) -> Option<(Math, Class, Via)> {
    use {Class::*, Math::*, Via::*};
    Some(match op {
        Op::IEqual => (Equal, Unsigned, Same),
        Op::INotEqual => (NotEqual, Unsigned, Same),
        Op::ULessThan => (Less, Unsigned, Same),
        Op::ULessThanEqual => (LessEqual, Unsigned, Same),
        Op::UGreaterThan => (Less, Unsigned, Swapped),
        Op::UGreaterThanEqual => (LessEqual, Unsigned, Swapped),
        Op::SLessThan => (Less, Signed, Same),
        Op::SLessThanEqual => (LessEqual, Signed, Same),
        Op::SGreaterThan => (Less, Signed, Swapped),
        Op::SGreaterThanEqual => (LessEqual, Signed, Swapped),
        Op::FOrdEqual => (Equal, Float, Same),
        Op::FUnordNotEqual => (NotEqual, Float, Same),
        Op::FOrdLessThan => (Less, Float, Same),
        Op::FOrdLessThanEqual => (LessEqual, Float, Same),
        Op::FOrdGreaterThan => (Less, Float, Swapped),
        Op::FOrdGreaterThanEqual => (LessEqual, Float, Swapped),
        Op::FUnordLessThan => (LessEqual, Float, SwappedOpposite),
        Op::FUnordLessThanEqual => (Less, Float, SwappedOpposite),
        Op::FUnordGreaterThan => (LessEqual, Float, Opposite),
        Op::FUnordGreaterThanEqual => (Less, Float, Opposite),
        _ => return None,
    })
}

/// Flips or clears the sign bits of floats or doubles.
pub(super) fn negated(value: Expr, ty: Type) -> Expr {
    let signs = Expr::reals(ty, -0.0, value.len() / ty.slots());
    value.binary(Math::Xor, Type::Int, signs)
}

pub(super) fn magnitude(value: Expr, ty: Type) -> Expr {
    let others = Expr::reals(ty, -0.0, value.len() / ty.slots()).complement();
    value.binary(Math::And, Type::Int, others)
}

impl Translator<'_, '_> {
    pub(super) fn arithmetic(&mut self, inst: Inst) -> Result<Option<Expr>> {
        if let Some((op, class)) = binary(inst.op) {
            let result = self.result_numbers(inst, class)?;
            let ty = class.ty(result.scalar);
            let value = Expr::math(op, ty, self.all_like::<2>(inst, class, result)?);
            let stays_narrow = matches!(op, Math::And | Math::Or | Math::Xor);
            return Ok(Some(if stays_narrow { value } else { narrowed(value, result.scalar) }));
        }
        if let Some((op, class, via)) = comparison(inst.op) {
            let ([a, b], ty) = self.compared(inst, class)?;
            return Ok(Some(match via {
                Via::Same => a.binary(op, ty, b),
                Via::Swapped => b.binary(op, ty, a),
                Via::Opposite => a.binary(op, ty, b).complement(),
                Via::SwappedOpposite => b.binary(op, ty, a).complement(),
            }));
        }
        Ok(Some(match inst.op {
            Op::FOrdNotEqual | Op::FUnordEqual => {
                let ([a, b], ty) = self.compared(inst, Class::Float)?;
                let below = a.clone().binary(Math::Less, ty, b.clone());
                let differ = below.binary(Math::Or, Type::Int, b.binary(Math::Less, ty, a));
                if inst.op == Op::FOrdNotEqual { differ } else { differ.complement() }
            }
            Op::IsNan | Op::IsInf => {
                let ([value], ty) = self.compared(inst, Class::Float)?;
                let infinity = Expr::reals(ty, f64::INFINITY, value.len() / ty.slots());
                if inst.op == Op::IsNan {
                    value.clone().binary(Math::NotEqual, ty, value)
                } else {
                    magnitude(value, ty).binary(Math::Equal, ty, infinity)
                }
            }
            Op::FmaKHR => self.fused_multiply_add(inst)?,
            Op::FNegate => {
                let result = self.result_numbers(inst, Class::Float)?;
                negated(self.like(inst.id(0)?, Class::Float, result)?, Class::Float.ty(result.scalar))
            }
            Op::SNegate | Op::Not => {
                let result = self.result_numbers(inst, Class::Unsigned)?;
                let value = self.like(inst.id(0)?, Class::Unsigned, result)?;
                let ty = Class::Signed.ty(result.scalar);
                let zero = Expr::splat(0, value.len());
                narrowed(
                    if inst.op == Op::Not { value.complement() } else { zero.binary(Math::Sub, ty, value) },
                    result.scalar,
                )
            }
            Op::LogicalNot => {
                self.like(inst.id(0)?, Class::Bool, self.result_numbers(inst, Class::Bool)?)?.complement()
            }
            _ => return Ok(None),
        }))
    }

    fn fused_multiply_add(&mut self, inst: Inst) -> Result<Expr> {
        let result = self.result_numbers(inst, Class::Float)?;
        let operands = self.all_like::<3>(inst, Class::Float, result)?;
        if result.scalar.bits() > 16 {
            return Ok(Expr::math(Math::Fma, Class::Float.ty(result.scalar), operands));
        }
        // Rounding to a float and then to a half would be rounding twice. A double loses nothing that a half can tell.
        let [a, b, c] = operands.map(|it| it.unary(Math::ToDouble, Type::Float));
        let sum = a.binary(Math::Mul, Type::Double, b).binary(Math::Add, Type::Double, c);
        Ok(narrowed(self.rounded_to_odd(sum), result.scalar))
    }

    fn compared<const N: usize>(&mut self, inst: Inst, class: Class) -> Result<([Expr; N], Type)> {
        let Typed { numbers, ty, .. } = self.typed(inst.id(0)?, class)?;
        ensure!(
            self.result_numbers(inst, Class::Bool)?.count() == numbers.count(),
            "the result needs a boolean for each component"
        );
        Ok((self.all_like(inst, class, numbers)?, ty))
    }
}
