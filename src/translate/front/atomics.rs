//! Atomics on buffers and texels.

use spirv::Op;

use super::Translator;
use super::operands::Class;
use super::pointer::Root;
use crate::error::{Error, Result, ensure};
use crate::listing::probe::Probe;
use crate::listing::{Arg, Combine, ImageOp, Key, Math, MemoryOp, Scalar};
use crate::translate::ir::Expr;
use crate::translate::spirv::instruction::Inst;
use crate::translate::spirv::types::same_numbers;

/// In every width.
const A_NAN: u64 = u64::MAX;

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
            self.probe(Probe::Atomically, []);
            return self.store(&pointer, value);
        }
        let shape = self.types.shape(ty)?;
        let fits = pointer.shape.as_ref().is_none_or(|pointee| same_numbers(pointee, &shape));
        ensure!(fits, "the pointer doesn't point at {shape}");
        let Some(numbers) = shape.numbers().filter(|it| it.count() == 1 && is_atomic(it.scalar, &pointer.root)) else {
            return Err(Error::unsupported(format!("an atomic on {shape} is not supported here")));
        };
        let class = match inst.op {
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => Class::Float,
            Op::Load | Op::AtomicLoad | Op::AtomicStore | Op::AtomicExchange if numbers.scalar.is_float() => {
                Class::Float
            }
            Op::AtomicSMin | Op::AtomicSMax => Class::Signed,
            _ => Class::Unsigned,
        };
        ensure!(class.holds(numbers.scalar), "this atomic doesn't take {shape}");
        let ty = class.ty(numbers.scalar);
        let constant = |bits: i64| Expr::integers(ty, bits as u64, 1);
        let mut operand = |at: usize| self.like(inst.id(at)?, class, numbers);
        let (combine, value) = match inst.op {
            // A plain load comes here through a texel pointer. The least of a float and a NaN is that float, to the bit.
            Op::Load | Op::AtomicLoad if class == Class::Float => (Combine::Min, Expr::integers(ty, A_NAN, 1)),
            Op::Load | Op::AtomicLoad => (Combine::Or, constant(0)),
            Op::AtomicIIncrement => (Combine::Add, constant(1)),
            Op::AtomicIDecrement => (Combine::Add, constant(-1)),
            Op::AtomicIAdd | Op::AtomicFAddEXT => (Combine::Add, operand(VALUE)?),
            Op::AtomicISub => (Combine::Add, constant(0).binary(Math::Sub, ty, operand(VALUE)?)),
            Op::AtomicSMin | Op::AtomicUMin | Op::AtomicFMinEXT => (Combine::Min, operand(VALUE)?),
            Op::AtomicSMax | Op::AtomicUMax | Op::AtomicFMaxEXT => (Combine::Max, operand(VALUE)?),
            Op::AtomicAnd => (Combine::And, operand(VALUE)?),
            Op::AtomicOr => (Combine::Or, operand(VALUE)?),
            Op::AtomicXor => (Combine::Xor, operand(VALUE)?),
            Op::AtomicCompareExchange => (Combine::Exchange, operand(EXCHANGED_VALUE)?),
            Op::AtomicStore | Op::AtomicExchange => (Combine::Exchange, operand(VALUE)?),
            _ => return Err(self.module.unsupported(inst)),
        };
        let expected = (inst.op == Op::AtomicCompareExchange).then(|| operand(COMPARATOR)).transpose()?;
        let mut apply = match &pointer.root {
            Root::Texel { image, coordinates, sample } => self
                .image_op(ImageOp::Atomic, ty.slots(), image)?
                .value(coordinates.clone())
                .option(Key::Sample, sample.clone()),
            _ => self.access(MemoryOp::Atomic, ty.slots(), &pointer, ty.slots())?,
        };
        apply.fixed.insert(0, (None, Arg::Combine(combine)));
        self.define(inst, apply.typed(ty, 1).value(value).option(Key::Expected, expected).done())
    }
}

fn is_atomic(scalar: Scalar, root: &Root) -> bool {
    match scalar {
        Scalar::Int(bits) | Scalar::Uint(bits) => bits >= 32,
        Scalar::Float(bits) => bits == 32 || !matches!(root, Root::Texel { .. }),
        Scalar::Bool | Scalar::BFloat | Scalar::Address => false,
    }
}
