//! Finds the type that a named buffer is filled and shown by.

use indexmap::IndexSet;

use crate::error::{Error, Result};
use crate::job::data::elements::{dtype_of, numbers_in};
use crate::job::data::{Bytes, NamedBuffer};
use crate::listing::{BufferKind, DataShape, Form, Listing, Resource, Scalar};
use crate::resource::npy::Entry;

/// `block` is that of a binding that has all of it.
pub(super) fn type_of(buffer: &NamedBuffer, listings: &[&Listing], block: Option<&DataShape>) -> Result<DataShape> {
    match (&buffer.ty, block) {
        (Some(name), _) => shape_named(name, listings),
        (None, Some(block)) => Ok(block.clone()),
        (None, None) => own_shape(&buffer.bytes),
    }
}

/// The type of a buffer whose `type` is a scalar, a vector, or what a pointer of a shader leads to.
fn shape_named(name: &str, listings: &[&Listing]) -> Result<DataShape> {
    let views = || {
        listings
            .iter()
            .flat_map(|it| &it.resources)
            .filter(|it| matches!(it.buffer(), Some((BufferKind::PhysicalView, _))))
    };
    let vectors = || Scalar::NAMES.iter().flat_map(|(scalar, _)| (1..=4).map(|rows| DataShape::vector(*scalar, rows)));
    // Slang adds the layout to a struct's name.
    let has_layout = |view: &&Resource| {
        view.name.strip_prefix(name).is_some_and(|rest| matches!(rest, "_natural" | "_std430" | "_std140"))
    };
    let view = views().find(|view| view.name == name).or_else(|| views().find(has_layout));
    let of_view = view.and_then(|view| view.shape().cloned());
    let Some(shape) = of_view.or_else(|| vectors().find(|vector| vector.to_string() == name)) else {
        let choices: IndexSet<String> = views().map(|view| format!(", `{}`", view.name)).collect();
        return Err(Error::invalid(format!("`{name}` is neither a type of numbers nor one that a pointer leads to"))
            .with_help(format!("a `type` is such as `float`, `float4`{}", String::from_iter(choices))));
    };
    if shape.has_unsized_array() || numbers_in(&shape) == 0 { Ok(shape) } else { array_of(shape) }
}

/// The type of a buffer that neither the job nor a binding gives one.
fn own_shape(bytes: &Bytes) -> Result<DataShape> {
    let of_length = |len: usize| Scalar::Uint(if len.is_multiple_of(4) { 32 } else { 8 });
    let scalar = match bytes {
        Bytes::Read(bytes) => Some(of_length(bytes.len())),
        Bytes::InPlace(bytes) => Some(of_length(bytes.len())),
        Bytes::Filled(filled) => filled.zero_bytes().map(|len| of_length(len as usize)),
        Bytes::Array(array) => match array.item.entry {
            Entry::Number(own) => {
                let mut numbers = Scalar::NAMES.iter().map(|(scalar, _)| *scalar).filter(|&it| it != Scalar::Bool);
                numbers.find(|&it| (dtype_of(it).kind, dtype_of(it).bytes) == (own.kind, own.bytes))
            }
            Entry::Record { .. } => None,
        },
        Bytes::Typed(_) | Bytes::Named(_) => None,
    };
    let untyped = || {
        Error::invalid("the buffer needs a `type` for its numbers, since no binding gives it one")
            .with_help(r#"give its size in bytes, or in a job's `buffers` add such as `"type": "float"`"#)
    };
    array_of(DataShape::vector(scalar.ok_or_else(untyped)?, 1))
}

/// As many as the buffer holds, each rounded up to a multiple of its widest number.
pub(super) fn array_of(element: DataShape) -> Result<DataShape> {
    let stride = element.fixed_bytes().next_multiple_of(widest_number(&element));
    DataShape::new(Form::Array { element, length: None, stride })
}

fn widest_number(shape: &DataShape) -> u32 {
    match shape.form() {
        Form::Numbers(numbers) => numbers.scalar.bytes(),
        Form::Array { element, .. } => widest_number(element),
        Form::Struct(members) => members.iter().map(|member| widest_number(&member.shape)).max().unwrap_or(1),
    }
}
