//! A buffer as the NumPy array that its block declares, without the padding.

use std::io::{self, Write};

use super::elements::{Elements, dtype_of, unwrapped, visit_numbers};
use crate::listing::{DataShape, Form};
use crate::resource::npy::{Entry, Field, Item};

/// The type of a buffer of `len` bytes.
pub(crate) fn item_of(shape: &DataShape, len: usize) -> Item {
    let (shape, offset) = unwrapped(shape, 0);
    let len = len.saturating_sub(offset);
    match shape.form() {
        Form::Numbers(numbers) => {
            let axes = [numbers.columns as usize, numbers.rows as usize].into_iter().filter(|&axis| axis > 1);
            Item::numbers(axes.collect(), dtype_of(numbers.scalar).in_files())
        }
        Form::Array { element, .. } => {
            let mut item = item_of(element, 0);
            item.axes.insert(0, Elements::of(shape, 0).count_in(len));
            item
        }
        Form::Struct(members) => {
            let (mut fields, mut bytes) = (Vec::new(), 0);
            for member in members {
                let item = item_of(&member.shape, len.saturating_sub(member.offset as usize));
                let offset = bytes;
                bytes += item.bytes();
                fields.push(Field { name: member.name.clone(), offset, item });
            }
            Item { axes: Vec::new(), entry: Entry::Record { fields, bytes } }
        }
    }
}

/// Writes the numbers of [`item_of`]. `bytes` hold at least the fixed part of the shape.
pub(crate) fn write_numbers(shape: &DataShape, bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
    match shape.form() {
        Form::Numbers(_) => visit_numbers(shape, 0, &mut |dtype, offset| {
            // A bfloat is written as the float that it is the upper half of.
            out.write_all(&[0; 2][..dtype.in_files().bytes - dtype.bytes])?;
            out.write_all(&bytes[offset..][..dtype.bytes])
        }),
        Form::Array { element, .. } => {
            let elements = Elements::of(shape, 0);
            let count = elements.count_in(bytes.len());
            if elements.packed_type().is_some_and(|dtype| dtype == dtype.in_files()) {
                return out.write_all(&bytes[..count * elements.stride]);
            }
            (0..count).try_for_each(|index| write_numbers(element, &bytes[elements.offset(index)..], out))
        }
        Form::Struct(members) => members.iter().try_for_each(|member| {
            write_numbers(&member.shape, bytes.get(member.offset as usize..).unwrap_or(&[]), out)
        }),
    }
}
