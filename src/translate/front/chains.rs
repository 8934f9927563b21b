//! Access chains: from a pointer to one at a part of what it points at, or at a neighbour.

use spirv::Op;

use super::pointer::{Pointer, Root};
use super::{Meaning, Translator};
use crate::error::{Result, bail};
use crate::listing::{self, Arg, Count, DataShape, Form, Math, MemoryOp, OUTSIDE, Type};
use crate::translate::ir::{Apply, Expr};
use crate::translate::spirv::instruction::{Id, Inst};

impl Translator<'_, '_> {
    /// Returns whether the instruction is of this family.
    pub(super) fn chain(&mut self, inst: Inst) -> Result<bool> {
        let (is_untyped, has_element) = match inst.op {
            Op::AccessChain | Op::InBoundsAccessChain => (false, false),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => (false, true),
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => (true, false),
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => (true, true),
            _ => return Ok(false),
        };
        let mut operands = inst.skip(usize::from(is_untyped));
        let base = operands.id(0)?;
        let mut pointer = if is_untyped { self.reinterpreted(base, inst.id(0)?)? } else { self.pointer(base)? };
        if has_element {
            pointer = self.neighbour(pointer, self.type_of(base), operands.id(1)?)?;
            operands = operands.skip(1);
        }
        let pointer = operands.skip(1).ids().try_fold(pointer, |pointer, index| self.step(pointer, index))?;
        self.frame.values.insert(inst.result(), Meaning::Pointer(pointer));
        Ok(true)
    }

    /// Follows one index of an access chain.
    fn step(&mut self, mut pointer: Pointer, id: Id) -> Result<Pointer> {
        let mut index = self.words(id, 1)?;
        if self.clamps_indices
            && let Some(last) = self.last_index(&pointer)?
        {
            index = self.kept(index.binary(Math::Min, Type::Int, last).with_word(Math::Max, Type::Int, 0));
        }
        self.extend_trail(&mut pointer, &index);
        if let Root::Resource { index: resource, element: element @ None } = &mut pointer.root
            && self.program.resources[*resource as usize].count != Count::Single
        {
            *element = Some(self.kept(index));
            return Ok(pointer);
        }
        let shape = pointer.shape()?.clone();
        let constant = index.as_splat();
        let (element, count, bytes) = match shape.form() {
            Form::Struct(_) => {
                let Some(member) = constant.and_then(|index| shape.part(index)) else {
                    bail!("{} is not the number of a member of {shape}", self.module.stream.id_name(id));
                };
                pointer.way.bytes = pointer.way.bytes.saturating_add(member.byte_offset);
                pointer.way.last_stride = None;
                return Ok(Pointer {
                    shape: Some(member.shape.clone()),
                    first_slot: pointer.first_slot + member.first_slot,
                    ..pointer
                });
            }
            Form::Array { element, stride, .. } => (element.clone(), shape.part_count(), *stride),
            Form::Numbers(matrix) if matrix.columns > 1 => {
                pointer.row_stride = Some(matrix.strides().1);
                (DataShape::vector(matrix.scalar, matrix.rows), matrix.columns, matrix.strides().0)
            }
            Form::Numbers(vector) if vector.rows > 1 => {
                (DataShape::vector(vector.scalar, 1), vector.rows, pointer.row_stride.unwrap_or(vector.scalar.bytes()))
            }
            Form::Numbers(_) => bail!("there are more indices than the type has levels"),
        };
        pointer.way.last_stride = Some(bytes);
        if let Some(index) = constant.filter(|&index| index < count) {
            pointer.first_slot += index * element.slots();
            pointer.way.bytes = pointer.way.bytes.saturating_add(index.saturating_mul(bytes));
        } else if pointer.variable().is_some() {
            let mut slots = scaled_index(Math::ClampIndex, index, count, element.slots());
            if let Some(outer) = pointer.offset.take() {
                slots = outer.binary(Math::Add, Type::Int, slots);
            }
            pointer.offset = Some(self.kept(slots));
        } else {
            pointer.way.indices.push((index.clone(), bytes));
            let count = count.min(OUTSIDE / bytes.max(1)).max(1);
            let mut offset = scaled_index(Math::CheckIndex, index, count, bytes);
            if let Some(outer) = pointer.offset.take() {
                offset = outer.binary(Math::Add, Type::Int, offset).with_word(Math::Min, Type::Uint, OUTSIDE);
            }
            pointer.offset = Some(self.kept(offset));
        }
        Ok(Pointer { shape: Some(element), ..pointer })
    }

    /// That of the last element of what it points at. None for a struct, and for an array of no known length.
    fn last_index(&mut self, pointer: &Pointer) -> Result<Option<Expr>> {
        if let Root::Resource { index, element: None } = pointer.root {
            match self.program.resources[index as usize].count {
                Count::Single => {}
                Count::Array(count) => return Ok(Some(Expr::word(count - 1))),
                Count::Unbounded => return Ok(None),
            }
        }
        let count = match pointer.shape()?.form() {
            Form::Array { length: Some(length), .. } => *length,
            Form::Array { length: None, .. } if matches!(pointer.root, Root::Resource { .. }) => {
                let length = self.access(MemoryOp::Length, 1, &Pointer { offset: None, ..pointer.clone() }, 1)?.done();
                return Ok(Some(length.with_word(Math::Sub, Type::Int, 1)));
            }
            Form::Numbers(matrix) if matrix.columns > 1 => matrix.columns,
            Form::Numbers(vector) => vector.rows,
            Form::Array { length: None, .. } | Form::Struct(_) => return Ok(None),
        };
        Ok(Some(Expr::word(count - 1)))
    }
}

/// `op` is [`Math::ClampIndex`] or [`Math::CheckIndex`].
pub(super) fn scaled_index(op: Math, index: Expr, count: u32, stride: u32) -> Expr {
    Apply::new(listing::Op::Math(op), 1).value(index).arg(Arg::Number(count)).arg(Arg::Number(stride)).done()
}
