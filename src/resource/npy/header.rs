//! The header of a `.npy` file, which `npyz` reads and writes.

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr, WriteOptions, WriterBuilder};

use super::{Dtype, Entry, Field, Header, Item, Kind};
use crate::error::{Error, Result};
use crate::limits::{NPY_HEADER_BYTES, NPY_HEADER_NESTING, RESOURCE_BYTES};

pub(super) fn parse(file: &[u8]) -> Result<Header> {
    check_limits(text_of(file)?)?;
    let mut rest = file;
    let header = NpyHeader::from_reader(&mut rest).map_err(|cause| {
        // The parser's own message goes on to draw the text and list its grammar.
        let cause = cause.to_string();
        Error::invalid(format!("the .npy header is damaged: {}", cause.split(':').next().unwrap_or(&cause)))
    })?;
    let item = item_of(header.shape().iter().map(|&axis| axis as usize).collect(), &header.dtype())?;
    Ok(Header { item, is_fortran_order: header.order() == Order::Fortran, len: file.len() - rest.len() })
}

pub(super) fn encode(item: &Item) -> Result<Vec<u8>> {
    let dtype = descriptor_of(&item.entry);
    // `npyz` panics on a very long one.
    check_limits(dtype.descr().as_bytes())?;
    let shape: Vec<u64> = item.axes.iter().map(|&axis| axis as u64).collect();
    let mut header = Vec::new();
    WriteOptions::new_header_only().dtype(dtype).shape(&shape).writer(&mut header).write_header_only()?;
    check_limits(text_of(&header)?)?;
    Ok(header)
}

/// The Python dictionary, after the magic, the version and its length.
fn text_of(file: &[u8]) -> Result<&[u8]> {
    let text = match file[super::MAGIC.len()..] {
        [1, _, a, b, ref rest @ ..] => rest.get(..u16::from_le_bytes([a, b]).into()),
        [_, _, a, b, c, d, ref rest @ ..] => rest.get(..u32::from_le_bytes([a, b, c, d]) as usize),
        _ => None,
    };
    text.ok_or_else(|| Error::invalid("the .npy file is cut off in its header"))
}

/// `npyz` takes time exponential in the nesting, and multiplies the axes unchecked.
fn check_limits(text: &[u8]) -> Result<()> {
    if text.len() > NPY_HEADER_BYTES || nesting(text) > NPY_HEADER_NESTING {
        let limits = format!("{NPY_HEADER_BYTES} bytes and {NPY_HEADER_NESTING} levels of brackets");
        return Err(Error::limit(format!("the .npy header is past the limits of {limits}")));
    }
    let text = String::from_utf8_lossy(text);
    let mut shapes = text.split("shape").skip(1).filter_map(|rest| rest.split(')').next());
    if shapes.any(|shape| product(shape) > RESOURCE_BYTES) {
        return Err(Error::limit(format!("the .npy array is past the limit of {RESOURCE_BYTES} bytes")));
    }
    Ok(())
}

/// Of the numbers in the text, other than zeros.
fn product(text: &str) -> u64 {
    let numbers = text.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse::<u64>().ok());
    numbers.fold(1, |product, number| product.saturating_mul(number.max(1)))
}

fn nesting(text: &[u8]) -> usize {
    let (mut depth, mut deepest, mut quote) = (0usize, 0, None);
    let mut bytes = text.iter();
    while let Some(&byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => _ = bytes.next(),
            (b'\'' | b'"', None) => quote = Some(byte),
            (b'(' | b'[' | b'{', _) => depth += 1,
            (b')' | b']' | b'}', None) => depth = depth.saturating_sub(1),
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

fn item_of(mut axes: Vec<usize>, dtype: &DType) -> Result<Item> {
    match dtype {
        DType::Plain(name) => Ok(Item::numbers(axes, dtype_of(name)?)),
        DType::Array(length, element) => {
            axes.push(*length as usize);
            item_of(axes, element)
        }
        DType::Record(all) => {
            let (mut fields, mut offset) = (Vec::new(), 0usize);
            for npyz::Field { name, dtype } in all {
                // NumPy writes the padding of an aligned record as fields without names.
                if !name.is_empty() {
                    fields.push(Field { name: name.clone(), offset, item: item_of(Vec::new(), dtype)? });
                }
                offset = offset.saturating_add(dtype.num_bytes().unwrap_or(usize::MAX));
            }
            Ok(Item { axes, entry: Entry::Record { fields, bytes: offset } })
        }
    }
}

fn dtype_of(name: &TypeStr) -> Result<Dtype> {
    let kind = match (name.type_char(), name.size_field()) {
        (TypeChar::Int, 1 | 2 | 4 | 8) => Kind::Int,
        (TypeChar::Uint, 1 | 2 | 4 | 8) | (TypeChar::Bool, 1) => Kind::Uint,
        (TypeChar::Float, 2 | 4 | 8) => Kind::Float,
        (other, _) => {
            return Err(Error::unsupported(format!("the .npy file has the unsupported dtype `{name}` ({other:?})"))
                .with_help("save booleans, integers, floats of up to 64 bits, or records of those"));
        }
    };
    Ok(Dtype { kind, bytes: name.size_field() as usize, is_big_endian: name.endianness() == Endianness::Big })
}

fn descriptor_of(entry: &Entry) -> DType {
    match entry {
        Entry::Number(Dtype { kind, bytes, .. }) => {
            let order = if *bytes == 1 { '|' } else { '<' };
            let letter = match kind {
                Kind::Int => 'i',
                Kind::Uint => 'u',
                Kind::Float | Kind::BFloat => 'f',
            };
            DType::Plain(format!("{order}{letter}{bytes}").parse().expect("NumPy has every `Dtype`"))
        }
        Entry::Record { fields, .. } => {
            let field = |Field { name, item, .. }: &Field| {
                let wrap = |element, &length: &usize| DType::Array(length as u64, Box::new(element));
                npyz::Field { name: name.clone(), dtype: item.axes.iter().rev().fold(descriptor_of(&item.entry), wrap) }
            };
            DType::Record(fields.iter().map(field).collect())
        }
    }
}
