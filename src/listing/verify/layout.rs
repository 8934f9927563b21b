//! Questions about where a shape's slots lie.

use crate::listing::{DataShape, Form, Scalar};

/// What one slot is a part of.
#[derive(Clone, Copy)]
pub(super) struct Word {
    pub scalar: Scalar,
    /// It is the second slot of a 64-bit number.
    pub is_high: bool,
    pub is_in_unsized_array: bool,
}

pub(super) fn word(mut shape: &DataShape, mut slot: u32) -> Option<Word> {
    let mut is_in_unsized_array = false;
    while let Some(part) = shape.part_at(slot) {
        is_in_unsized_array |= matches!(shape.form(), Form::Array { length: None, .. });
        (shape, slot) = (part.shape, slot - part.first_slot);
    }
    let scalar = shape.numbers().filter(|_| slot < shape.slots())?.scalar;
    Some(Word { scalar, is_high: !slot.is_multiple_of(scalar.slots()), is_in_unsized_array })
}

/// Whether the form of the shape, or of any part of it, is as wanted.
pub(super) fn contains(shape: &DataShape, wanted: &impl Fn(&Form) -> bool) -> bool {
    wanted(shape.form())
        || match shape.form() {
            Form::Numbers(_) => false,
            Form::Array { element, .. } => contains(element, wanted),
            Form::Struct(members) => members.iter().any(|member| contains(&member.shape, wanted)),
        }
}

/// The first slot from which all the rest are 32-bit words, each right after the one before.
pub(super) fn consecutive_from(shape: &DataShape) -> u32 {
    let offset = |slot| shape.cell(slot).map(|cell| u64::from(cell.byte_offset));
    let follows_on = |slot: u32| offset(slot - 1).map(|before| before + 4) == offset(slot);
    match shape.form() {
        _ if shape.slots() == 0 => 0,
        Form::Numbers(numbers) if numbers.scalar == Scalar::Bool || numbers.scalar.bits() < 32 => shape.slots(),
        Form::Numbers(numbers) if numbers.columns == 1 => 0,
        Form::Numbers(_) => (1..shape.slots()).rfind(|&slot| !follows_on(slot)).unwrap_or(0),
        Form::Array { element, .. } => match (consecutive_from(element), shape.slots() - element.slots()) {
            (0, last) if last > 0 && follows_on(last) => 0,
            (within, last) => last + within,
        },
        Form::Struct(_) => {
            let parts = (0..shape.part_count()).rev().filter_map(|index| shape.part(index));
            let mut breaks = parts.filter(|part| part.shape.slots() > 0).filter_map(|part| {
                let from = part.first_slot + consecutive_from(part.shape);
                (from > part.first_slot || from > 0 && !follows_on(from)).then_some(from)
            });
            breaks.next().unwrap_or(0)
        }
    }
}
