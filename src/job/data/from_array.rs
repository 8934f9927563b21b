//! Lays a NumPy array out as a buffer: numbers in order and records by name, each converted to the type declared there.

use super::elements::{Elements, numbers_in, unwrapped, visit_numbers};
use super::to_array::item_of;
use crate::error::{Error, Result, ensure};
use crate::listing::{DataShape, Form};
use crate::resource::npy::{Array, Dtype, Entry, Field, Item};

const HOW_TO_CONVERT: &str = "convert it with `astype`, keep its bits with `view`, or use records to mix types";

/// Whether the array's bytes are already those of the buffer.
pub(crate) fn is_laid_out(array: &Array, block: &DataShape) -> bool {
    let Entry::Number(dtype) = array.item.entry else { return false };
    let elements = Elements::of(block, 0);
    elements.start == 0 && elements.packed_type() == Some(dtype) && count_of(&array.item, &elements).is_ok()
}

pub(crate) fn lay_out(array: &Array, block: &DataShape) -> Result<Vec<u8>> {
    let mut buffer = Buffer(Vec::new());
    buffer.put(&array.item, &array.bytes, block, 0)?;
    Ok(buffer.0)
}

struct Buffer(Vec<u8>);

impl Buffer {
    fn put(&mut self, item: &Item, source: &[u8], shape: &DataShape, offset: usize) -> Result<()> {
        match &item.entry {
            Entry::Number(dtype) => self.put_numbers(item, *dtype, source, shape, offset),
            Entry::Record { fields, bytes } => match struct_for(fields, shape, offset) {
                Some((shape, offset)) if item.count() == 1 => self.put_fields(fields, source, shape, offset),
                _ => self.put_records(item, fields, *bytes, source, Elements::of(shape, offset)),
            },
        }
    }

    fn put_numbers(
        &mut self,
        item: &Item,
        dtype: Dtype,
        source: &[u8],
        shape: &DataShape,
        offset: usize,
    ) -> Result<()> {
        let misfit = |reason: Error| {
            Error::invalid(format!("{item} doesn't fit {}: {}", unwrapped(shape, 0).0, reason.message()))
        };
        let elements = Elements::of(shape, offset);
        let count = count_of(item, &elements).map_err(misfit)?;
        self.grow(elements.end(count)?);
        let mut next = 0;
        for index in 0..count {
            visit_numbers(elements.shape, elements.offset(index), &mut |target, offset| {
                let number = &source[next..];
                next += dtype.bytes;
                dtype.convert(number, target, &mut self.0[offset..])
            })
            .map_err(|reason| misfit(reason).with_help(HOW_TO_CONVERT))?;
        }
        Ok(())
    }

    fn put_records(
        &mut self,
        item: &Item,
        fields: &[Field],
        bytes: usize,
        source: &[u8],
        elements: Elements,
    ) -> Result<()> {
        // An array of arrays of structs takes an axis at a time.
        let is_nested = matches!(unwrapped(elements.shape, 0).0.form(), Form::Array { .. });
        let (count, inner_axes) = match &item.axes[..] {
            [count, inner @ ..] if is_nested && !inner.is_empty() => (*count, inner.to_vec()),
            _ => (item.count(), Vec::new()),
        };
        let inner = Item { axes: inner_axes, entry: item.entry.clone() };
        let members = struct_for(fields, elements.shape, 0).filter(|_| inner.axes.is_empty());
        let misfit =
            |reason: &str| Error::invalid(format!("{item} don't fit elements of {}: {reason}", elements.shape));
        if members.is_none() && inner.axes.is_empty() {
            return Err(misfit("their fields are not its members"));
        }
        if let Some(length) = elements.length.filter(|&length| count > length) {
            return Err(misfit(&format!("there is room for {length}")));
        }
        self.grow(elements.end(count)?);
        for index in 0..count {
            let (source, offset) = (&source[index * inner.count() * bytes..], elements.offset(index));
            match members {
                Some((shape, within)) => self.put_fields(fields, source, shape, offset + within)?,
                None => self.put(&inner, source, elements.shape, offset)?,
            }
        }
        Ok(())
    }

    fn put_fields(&mut self, fields: &[Field], source: &[u8], shape: &DataShape, offset: usize) -> Result<()> {
        for Field { name, offset: from, item } in fields {
            let member = shape.member(name);
            let member = member.ok_or_else(|| Error::invalid(format!("the field `{name}` is no member of {shape}")))?;
            self.put(item, &source[*from..], member.shape, offset + member.byte_offset as usize)?;
        }
        Ok(())
    }

    fn grow(&mut self, len: usize) {
        if len > self.0.len() {
            self.0.reserve_exact(len - self.0.len());
            self.0.resize(len, 0);
        }
    }
}

/// The struct that has one of the fields as a member, inside any wrappers, and its offset.
fn struct_for<'s>(fields: &[Field], shape: &'s DataShape, offset: usize) -> Option<(&'s DataShape, usize)> {
    match shape.form() {
        _ if fields.iter().any(|field| shape.member(&field.name).is_some()) => Some((shape, offset)),
        Form::Struct(members) if members.len() == 1 => {
            struct_for(fields, &members[0].shape, offset + members[0].offset as usize)
        }
        _ => None,
    }
}

/// The number of elements that an array of numbers is for.
fn count_of(item: &Item, elements: &Elements) -> Result<usize> {
    let (in_element, element) = (numbers_in(elements.shape).max(1), item_of(elements.shape, 0));
    let is_numbers = matches!(element.entry, Entry::Number(_));
    let fits = match item.axes[..] {
        _ if in_element == 1 => true,
        [.., last] if last == in_element => true,
        // Where elements are padded, a flat array might hold the padding too.
        [flat] => flat.is_multiple_of(in_element) && elements.packed_type().is_some(),
        _ => is_numbers && item.axes.ends_with(&element.axes),
    };
    ensure!(fits || !is_numbers, "its shape must end in that of an element, which is {element}");
    ensure!(fits, "its last axis must have the {in_element} numbers of an element");
    let (count, room) = (item.count() / in_element, elements.length.unwrap_or(usize::MAX));
    ensure!(count <= room, "there is room for only {} of its numbers", room * in_element);
    Ok(count)
}
