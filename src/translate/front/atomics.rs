//! Atomics on buffers and texels.

use spirv::Op;

use super::Translator;
use super::operands::Class;
use super::pointer::Root;
use crate::error::{Error, Result};
use crate::listing::{Arg, Combine, ImageOp, Key, Math, MemoryOp};
use crate::translate::ir::Expr;
use crate::translate::spirv::instruction::Inst;
use crate::translate::spirv::types::same_numbers;

impl Translator<'_, '_> {
    pub(super) fn atomic(&mut self, inst: Inst) -> Result<()> {
        // The pointer, a scope and memory semantics come first. A compare-exchange has a second semantics.
        const VALUE: usize = 3;
        const EXCHANGED_VALUE: usize = 4;
        const COMPARATOR: usize = 5;
        let is_store = inst.op == Op::AtomicStore;
        let ty = if is_store { self.type_of(inst.id(VALUE)?) } else { inst.result_type() };
        let pointer = self.pointer_to(inst.id(0)?, ty)?;
        if is_store && pointer.shape.as_ref().is_some_and(|shape| shape.slots() == 1) {
            let value = self.data(inst.id(VALUE)?)?;
            return self.store(&pointer, value);
        }
        let shape = self.types.shape(ty)?;
        let fits = pointer.shape.as_ref().map_or(shape.slots() == 1, |pointee| same_numbers(pointee, &shape));
        let numbers =
            shape.numbers().filter(|it| fits && it.count() == 1 && it.scalar.is_integer() && it.scalar.bits() >= 32);
        let numbers = numbers.ok_or_else(|| {
            Error::unsupported("atomics are supported on 32 and 64-bit integers of the pointer's type")
        })?;
        let class = if matches!(inst.op, Op::AtomicSMin | Op::AtomicSMax) { Class::Signed } else { Class::Unsigned };
        let ty = class.ty(numbers.scalar);
        let constant = |bits: i64| Expr::integers(ty, bits as u64, 1);
        let mut operand = |at: usize| self.like(inst.id(at)?, class, numbers);
        let (combine, value) = match inst.op {
            Op::Load | Op::AtomicLoad => (Combine::Or, constant(0)),
            Op::AtomicIIncrement => (Combine::Add, constant(1)),
            Op::AtomicIDecrement => (Combine::Add, constant(-1)),
            Op::AtomicIAdd => (Combine::Add, operand(VALUE)?),
            Op::AtomicISub => (Combine::Add, constant(0).binary(Math::Sub, ty, operand(VALUE)?)),
            Op::AtomicSMin | Op::AtomicUMin => (Combine::Min, operand(VALUE)?),
            Op::AtomicSMax | Op::AtomicUMax => (Combine::Max, operand(VALUE)?),
            Op::AtomicAnd => (Combine::And, operand(VALUE)?),
            Op::AtomicOr => (Combine::Or, operand(VALUE)?),
            Op::AtomicXor => (Combine::Xor, operand(VALUE)?),
            Op::AtomicCompareExchange => (Combine::Exchange, operand(EXCHANGED_VALUE)?),
            Op::AtomicStore | Op::AtomicExchange => (Combine::Exchange, operand(VALUE)?),
            _ => return Err(self.module.unsupported(inst)),
        };
        let expected = (inst.op == Op::AtomicCompareExchange).then(|| operand(COMPARATOR)).transpose()?;
        let mut apply = match &pointer.root {
            Root::Texel { image, coordinates, sample } => {
                self.image_op(ImageOp::Atomic, 1, image)?.value(coordinates.clone()).option(Key::Sample, sample.clone())
            }
            _ => self.access(MemoryOp::Atomic, ty.slots(), &pointer, ty.slots())?,
        };
        apply.fixed.insert(0, (None, Arg::Combine(combine)));
        self.define(inst, apply.typed(ty, 1).value(value).option(Key::Expected, expected).done())
    }
}
