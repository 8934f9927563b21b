//! A buffer's type seen as a run of like elements, which is what a fill or an array is laid over.

use crate::error::{Error, Result};
use crate::limits;
use crate::listing::{DataShape, Form, Scalar};
use crate::resource::npy::{Dtype, Kind};

pub(crate) struct Elements<'s> {
    pub shape: &'s DataShape,
    /// The byte offset of the first.
    pub start: usize,
    pub stride: usize,
    /// None for a run-time array.
    pub length: Option<usize>,
}

impl<'s> Elements<'s> {
    /// Those of the run-time array in `whole`, or of the array that is all of it. Anything else is one element.
    pub fn of(whole: &'s DataShape, offset: usize) -> Self {
        let (whole, start) = unwrapped(whole, offset);
        match whole.form() {
            Form::Array { element, length, stride } => {
                let stride = (*stride).max(element.fixed_bytes()).max(1) as usize;
                Self { shape: element, start, stride, length: length.map(|it| it as usize) }
            }
            Form::Struct(members) => match members.iter().find(|member| member.shape.has_unsized_array()) {
                Some(member) => Self::of(&member.shape, start + member.offset as usize),
                None => Self::single(whole, start),
            },
            Form::Numbers(_) => Self::single(whole, start),
        }
    }

    fn single(shape: &'s DataShape, start: usize) -> Self {
        Self { shape, start, stride: shape.fixed_bytes().max(1) as usize, length: Some(1) }
    }

    pub fn offset(&self, index: usize) -> usize {
        self.start + index * self.stride
    }

    /// How many there are in a buffer of `len` bytes.
    pub fn count_in(&self, len: usize) -> usize {
        self.length.unwrap_or(len.saturating_sub(self.start) / self.stride)
    }

    /// The bytes of a buffer that ends with this many. The last of a run-time array counts only with its padding.
    pub fn end(&self, count: usize) -> Result<usize> {
        let last_bytes = if self.length.is_some() { self.shape.fixed_bytes() as usize } else { self.stride };
        let bytes =
            count.checked_sub(1).map_or(0, |others| others.saturating_mul(self.stride).saturating_add(last_bytes));
        within_limit(bytes.saturating_add(self.start) as u64)
    }

    /// Their type of number, if they have only one, in order and with no padding.
    pub fn packed_type(&self) -> Option<Dtype> {
        let dtype = dtype_of(self.shape.cell(0)?.scalar);
        let mut next = 0;
        let in_order = visit_numbers(self.shape, 0, &mut |own, offset| {
            let is_next = own == dtype && offset == next;
            next += own.bytes;
            if is_next { Ok(()) } else { Err(()) }
        });
        (in_order.is_ok() && next == self.stride).then_some(dtype)
    }
}

pub(super) fn within_limit(bytes: u64) -> Result<usize> {
    if bytes > limits::RESOURCE_BYTES {
        return Err(Error::limit(format!("the buffer would be past the limit of {} bytes", limits::RESOURCE_BYTES)));
    }
    Ok(bytes as usize)
}

/// What is inside any structs of a single member, and its offset.
pub(super) fn unwrapped(shape: &DataShape, offset: usize) -> (&DataShape, usize) {
    match shape.form() {
        Form::Struct(members) if members.len() == 1 => {
            unwrapped(&members[0].shape, offset + members[0].offset as usize)
        }
        _ => (shape, offset),
    }
}

/// The count of numbers in it, without those of a run-time array.
pub(crate) fn numbers_in(shape: &DataShape) -> usize {
    match shape.form() {
        Form::Numbers(numbers) => numbers.count() as usize,
        Form::Array { element, length, .. } => length.unwrap_or(0) as usize * numbers_in(element),
        Form::Struct(members) => members.iter().map(|member| numbers_in(&member.shape)).sum(),
    }
}

/// Gives the type and offset of each of those numbers, in order; a matrix goes column by column.
pub(super) fn visit_numbers<E>(
    shape: &DataShape,
    offset: usize,
    visit: &mut impl FnMut(Dtype, usize) -> Result<(), E>,
) -> Result<(), E> {
    match shape.form() {
        Form::Numbers(numbers) => (0..numbers.count())
            .try_for_each(|at| visit(dtype_of(numbers.scalar), offset + numbers.byte_offset(at) as usize)),
        Form::Array { element, length, stride } => {
            (0..length.unwrap_or(0)).try_for_each(|at| visit_numbers(element, offset + (at * stride) as usize, visit))
        }
        Form::Struct(members) => {
            members.iter().try_for_each(|member| visit_numbers(&member.shape, offset + member.offset as usize, visit))
        }
    }
}

pub(crate) fn dtype_of(scalar: Scalar) -> Dtype {
    let kind = match scalar {
        Scalar::Int(_) => Kind::Int,
        Scalar::Bool | Scalar::Uint(_) | Scalar::Address => Kind::Uint,
        Scalar::Float(_) => Kind::Float,
        Scalar::BFloat => Kind::BFloat,
    };
    Dtype::new(kind, scalar.bytes() as usize)
}
