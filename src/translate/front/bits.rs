//! Shifts, bit fields, carries and integer dot products.

use rspirv::dr::Operand;
use spirv::Op;

use super::Translator;
use super::convert::{resized, split_words};
use super::operands::{Class, Typed, low_words, narrowed, sign_extended};
use crate::error::{Error, Result, ensure};
use crate::listing::{Math, Numbers, Scalar, Type};
use crate::translate::ir::Expr;
use crate::translate::spirv::instruction::Inst;

impl Translator<'_, '_> {
    pub(super) fn bit_operation(&mut self, inst: Inst) -> Result<Option<Expr>> {
        Ok(Some(match inst.op {
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                let class = if inst.op == Op::ShiftRightArithmetic { Class::Signed } else { Class::Unsigned };
                let result = self.result_numbers(inst, class)?;
                let value = self.like(inst.id(0)?, class, result)?;
                let counts = self.typed(inst.id(1)?, Class::Unsigned)?;
                ensure!(counts.numbers.count() == result.count(), "the shift needs a count for each component");
                let counts = if counts.ty == Type::Ulong { low_words(counts.expr) } else { counts.expr };
                // The op itself takes the count modulo 32 or 64.
                let count_mask = if result.scalar.bits() < 32 { result.scalar.bits() - 1 } else { u32::MAX };
                let counts = counts.with_word(Math::And, Type::Int, count_mask);
                let op = if inst.op == Op::ShiftLeftLogical { Math::Shl } else { Math::Shr };
                narrowed(value.binary(op, class.ty(result.scalar), counts), result.scalar)
            }
            Op::BitCount => {
                let result = self.result_numbers(inst, Class::Unsigned)?;
                let Typed { expr, ty, .. } = self.typed(inst.id(0)?, Class::Unsigned)?;
                let mut counts = expr.unary(Math::BitCount, Type::Int);
                if ty == Type::Ulong {
                    let both = self.kept(counts);
                    let of_high_words = low_words(both.clone().part(1, both.len() - 1));
                    counts = low_words(both).binary(Math::Add, Type::Int, of_high_words);
                }
                resized(counts, Type::Uint, result.scalar)
            }
            Op::BitReverse => {
                let result = self.result_numbers(inst, Class::Unsigned)?;
                let words = self.like(inst.id(0)?, Class::Unsigned, result)?.unary(Math::BitReverse, Type::Int);
                let swapped = (0..words.len()).map(|slot| slot ^ (result.scalar.slots() - 1)).collect();
                words.pick(swapped).with_word(Math::Shr, Type::Uint, 32u32.saturating_sub(result.scalar.bits()))
            }
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => self.bit_field(inst)?,
            Op::IAddCarry => self.extended_arithmetic(inst, Math::Add, Class::Unsigned)?,
            Op::ISubBorrow => self.extended_arithmetic(inst, Math::Sub, Class::Unsigned)?,
            Op::UMulExtended => self.extended_arithmetic(inst, Math::Mul, Class::Unsigned)?,
            Op::SMulExtended => self.extended_arithmetic(inst, Math::Mul, Class::Signed)?,
            Op::SDot | Op::SDotAccSat => self.integer_dot(inst, [Class::Signed, Class::Signed])?,
            Op::UDot | Op::UDotAccSat => self.integer_dot(inst, [Class::Unsigned, Class::Unsigned])?,
            Op::SUDot | Op::SUDotAccSat => self.integer_dot(inst, [Class::Signed, Class::Unsigned])?,
            _ => return Ok(None),
        }))
    }

    fn bit_field(&mut self, inst: Inst) -> Result<Expr> {
        let result = self.result_numbers(inst, Class::Unsigned)?;
        let ty = Class::Unsigned.ty(result.scalar);
        let rows = result.count();
        let offset_and_count = inst.skip(if inst.op == Op::BitFieldInsert { 2 } else { 1 });
        let base = self.like(inst.id(0)?, Class::Unsigned, result)?;
        let offset = self.words(offset_and_count.id(0)?, 1)?;
        let count = self.words(offset_and_count.id(1)?, 1)?;
        let is_empty = count.clone().with_word(Math::Equal, Type::Int, 0);
        let zero = Expr::splat(0, base.len());
        let unused = self.kept(Expr::word(32 * ty.slots()).binary(Math::Sub, Type::Int, count));
        let value = if inst.op == Op::BitFieldInsert {
            let ones =
                Expr::integers(ty, u64::MAX, 1).binary(Math::Shr, ty, unused).binary(Math::Shl, ty, offset.clone());
            let field = is_empty.select(Expr::integers(ty, 0, 1), ones).repeated(rows);
            let inserted =
                self.like(inst.id(1)?, Class::Unsigned, result)?.binary(Math::Shl, ty, offset.repeated(rows));
            let changes = inserted.binary(Math::Xor, ty, base.clone()).binary(Math::And, ty, field);
            base.binary(Math::Xor, ty, changes)
        } else {
            let at_top = base.binary(Math::Shl, ty, unused.clone().binary(Math::Sub, Type::Int, offset).repeated(rows));
            let class = if inst.op == Op::BitFieldSExtract { Class::Signed } else { Class::Unsigned };
            is_empty.select(zero, at_top.binary(Math::Shr, class.ty(result.scalar), unused.repeated(rows)))
        };
        Ok(narrowed(value, result.scalar))
    }

    /// The ops that give a struct of a low and a high part.
    fn extended_arithmetic(&mut self, inst: Inst, op: Math, class: Class) -> Result<Expr> {
        let Typed { numbers, ty, .. } = self.typed(inst.id(0)?, class)?;
        let [a, b] = self.all_like(inst, class, numbers)?;
        let scalar = numbers.scalar;
        let full = self.kept(a.clone().binary(op, ty, b.clone()));
        let low = narrowed(full.clone(), scalar);
        let flag = |is_set: Expr| is_set.select(Expr::integers(ty, 1, numbers.count()), Expr::splat(0, low.len()));
        let high = match (op, scalar.bits()) {
            (Math::Add, _) => flag(low.clone().binary(Math::Less, ty, a)),
            (Math::Sub, _) => flag(a.binary(Math::Less, ty, b)),
            (Math::Mul, bits @ ..32) => narrowed(full.with_word(Math::Shr, ty, bits), scalar),
            (Math::Mul, 32) => a.binary(Math::MulHigh, ty, b),
            (Math::Mul, _) => self.long_product_high(a, b, class),
            _ => return Err(self.module.unsupported(inst)),
        };
        Ok(Expr::concat([low, high]))
    }

    /// The upper half of a 128-bit product, from four products of halves.
    fn long_product_high(&mut self, a: Expr, b: Expr, class: Class) -> Expr {
        let ty = Type::Ulong;
        let count = a.len() / 2;
        let low = |value: &Expr| value.clone().binary(Math::And, ty, Expr::integers(ty, u32::MAX.into(), count));
        let high = |value: &Expr| value.clone().binary(Math::Shr, ty, Expr::splat(32, count));
        let mul_add = |a: Expr, b: Expr, carry: Expr| a.binary(Math::Mul, ty, b).binary(Math::Add, ty, carry);
        let first = self.kept(mul_add(high(&a), low(&b), high(&low(&a).binary(Math::Mul, ty, low(&b)))));
        let second = mul_add(low(&a), high(&b), low(&first));
        let unsigned = mul_add(high(&a), high(&b), high(&first)).binary(Math::Add, ty, high(&second));
        let excess = |sign: &Expr, other: &Expr| {
            sign.clone().binary(Math::Shr, Type::Long, Expr::splat(63, count)).binary(Math::And, ty, other.clone())
        };
        match class {
            Class::Signed => unsigned.binary(Math::Sub, ty, excess(&a, &b)).binary(Math::Sub, ty, excess(&b, &a)),
            _ => unsigned,
        }
    }

    /// `classes` are those of the two vectors. The first is also the result's.
    fn integer_dot(&mut self, inst: Inst, classes: [Class; 2]) -> Result<Expr> {
        let result = self.result_numbers(inst, classes[0])?;
        let ty = classes[0].ty(result.scalar);
        let is_packed = matches!(inst.operands.last(), Some(Operand::PackedVectorFormat(_)));
        let wide = Scalar::Uint(32 * ty.slots() as u8);
        let mut factor = |at: usize| -> Result<Expr> {
            let Typed { mut expr, ty: from, numbers } = self.typed(inst.id(at)?, classes[at])?;
            if is_packed {
                ensure!(numbers.count() == 1 && numbers.scalar.bits() == 32, "a packed vector is one 32-bit integer");
                expr = split_words(expr, 8);
                expr = if classes[at] == Class::Signed { sign_extended(expr, Scalar::Int(8)) } else { expr };
            }
            Ok(resized(expr, from, wide))
        };
        let a = factor(0)?;
        let b = factor(1)?;
        ensure!(a.len() == b.len() && result.count() == 1, "the two vectors must be alike, and the result a scalar");
        let products = self.kept(a.binary(Math::Mul, ty, b));
        let terms =
            (0..products.len()).step_by(ty.slots() as usize).map(|first| products.clone().part(first, ty.slots()));
        let sum =
            terms.reduce(|sum, term| sum.binary(Math::Add, ty, term)).ok_or_else(|| Error::invalid("no components"))?;
        if matches!(inst.op, Op::SDot | Op::UDot | Op::SUDot) {
            return Ok(narrowed(sum, result.scalar));
        }
        // The sum is clamped to the room that the accumulator leaves on each side.
        let total = self.like(inst.id(2)?, classes[0], Numbers::vector(result.scalar, 1))?;
        let most = u64::MAX >> (64 - result.scalar.bits() + u32::from(ty.is_signed()));
        let room = |bound: u64, side: Math| {
            Expr::integers(ty, bound, 1).binary(Math::Sub, ty, total.clone().binary(side, ty, Expr::integers(ty, 0, 1)))
        };
        let sum = sum.binary(Math::Min, ty, room(most, Math::Max));
        let sum = if ty.is_signed() { sum.binary(Math::Max, ty, room(!most, Math::Min)) } else { sum };
        Ok(narrowed(sum.binary(Math::Add, ty, total), result.scalar))
    }
}
