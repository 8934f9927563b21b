//! Paths into a buffer, such as `lights[1].range`: what one names, and the path of everything that a buffer holds.

use std::fmt::Write;
use std::ops::ControlFlow;

use super::value::{Value, parts_in, wrapped, wrapped_array};
use crate::listing::{DataShape, Form, Number, Numbers, without_subscript};

enum Selector<'p> {
    Index(u32),
    Name(&'p str),
}

/// The first step of a path, and the rest.
fn split_step(path: &str) -> Option<(Selector<'_>, &str)> {
    if let Some(rest) = path.strip_prefix('[') {
        let (index, rest) = rest.split_once(']')?;
        return Some((Selector::Index(index.trim().parse().ok()?), rest));
    }
    let path = path.strip_prefix('.').unwrap_or(path);
    let (name, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
    Some((Selector::Name(name), rest))
}

/// Follows a path such as `lights[1].range` or `.x`, and returns what it names and that part's byte offset.
pub(crate) fn follow(shape: &DataShape, path: &str) -> Option<(DataShape, usize)> {
    if path.is_empty() {
        return Some((shape.clone(), 0));
    }
    let (step, rest) = split_step(path)?;
    let (part, rest) = match (shape.form(), step) {
        (Form::Numbers(numbers), _) => return follow_numbers(*numbers, path),
        (Form::Array { .. }, Selector::Index(index)) => (shape.part(index)?, rest),
        (Form::Array { .. }, Selector::Name(_)) => return None,
        (Form::Struct(_), Selector::Index(_)) => (wrapped(shape).or(wrapped_array(shape))?, path),
        (Form::Struct(_), Selector::Name(name)) => match shape.member(name) {
            Some(member) => (member, rest),
            None => (wrapped(shape)?, path),
        },
    };
    follow(part.shape, rest).map(|(found, further)| (found, part.byte_offset as usize + further))
}

/// The index that a path starts with, as `[2]` or `.z`, if it is below `count`; and the rest of the path.
pub(crate) fn split_component(path: &str, count: u32) -> Option<(u32, &str)> {
    let (step, rest) = split_step(path)?;
    let index = match step {
        Selector::Index(index) => index,
        Selector::Name(name) => ["x", "y", "z", "w"].iter().position(|it| *it == name)? as u32,
    };
    (index < count).then_some((index, rest))
}

/// Follows a path that isn't empty into a vector or a matrix.
fn follow_numbers(numbers: Numbers, path: &str) -> Option<(DataShape, usize)> {
    let (column, rest) = if numbers.columns > 1 { split_component(path, numbers.columns)? } else { (0, path) };
    let first = column * numbers.rows;
    if rest.is_empty() {
        // The numbers of a column lie apart in a row-major matrix.
        let column = DataShape::new(Form::Numbers(Numbers { columns: 1, ..numbers })).ok()?;
        return Some((column, numbers.byte_offset(first) as usize));
    }
    let (row, rest) = split_component(rest, numbers.rows)?;
    let (scalar, _) = follow(&DataShape::vector(numbers.scalar, 1), rest)?;
    Some((scalar, numbers.byte_offset(first + row) as usize))
}

/// The names that a path into the shape may start with.
pub(crate) fn member_names(shape: &DataShape) -> Vec<String> {
    match (wrapped(shape), shape.form()) {
        (Some(inner), _) => member_names(inner.shape),
        (_, Form::Struct(members)) => members.iter().map(|member| without_subscript(&member.name).to_owned()).collect(),
        _ => Vec::new(),
    }
}

/// Longer lists of numbers are visited one by one.
const LONGEST_VECTOR: usize = 4;

type Visit<'v, B> = dyn FnMut(&str, &[Number]) -> ControlFlow<B> + 'v;

/// Visits each scalar, vector or short array in `bytes`, with its path appended to `path`.
pub(crate) fn visit_vectors<B>(
    shape: &DataShape,
    bytes: &[u8],
    path: &mut String,
    visit: &mut Visit<B>,
) -> ControlFlow<B> {
    match wrapped(shape) {
        Some(inner) => visit_vectors(inner.shape, bytes.get(inner.byte_offset as usize..).unwrap_or(&[]), path, visit),
        None => visit_parts(shape, bytes, path, visit),
    }
}

/// The same, but with the name of its only member even if that looks like a wrapper.
pub(crate) fn visit_parts<B>(
    shape: &DataShape,
    bytes: &[u8],
    path: &mut String,
    visit: &mut Visit<B>,
) -> ControlFlow<B> {
    let from = |offset: u32| bytes.get(offset as usize..).unwrap_or(&[]);
    let count = parts_in(shape, bytes);
    let is_small = match shape.form() {
        Form::Numbers(_) => true,
        Form::Array { element, .. } => count == 0 || count as usize <= LONGEST_VECTOR && is_scalar(element),
        Form::Struct(_) => false,
    };
    if is_small {
        return visit_small(&Value::read(shape, bytes), path, visit);
    }
    let start = path.len();
    for part in (0..count).filter_map(|index| shape.part(index)) {
        let _ = match shape.form() {
            Form::Struct(members) => write!(path, ".{}", members[part.index as usize].name),
            _ => write!(path, "[{}]", part.index),
        };
        visit_vectors(part.shape, from(part.byte_offset), path, visit)?;
        path.truncate(start);
    }
    ControlFlow::Continue(())
}

fn is_scalar(shape: &DataShape) -> bool {
    match wrapped(shape) {
        Some(inner) => is_scalar(inner.shape),
        None => shape.numbers().is_some_and(|numbers| numbers.count() == 1),
    }
}

fn visit_small<B>(value: &Value, path: &mut String, visit: &mut Visit<B>) -> ControlFlow<B> {
    match value {
        Value::Number(number) => visit(path, &[*number]),
        Value::List(items) if items.len() > LONGEST_VECTOR || matches!(items.first(), Some(Value::List(_))) => {
            let start = path.len();
            for (index, item) in items.iter().enumerate() {
                let _ = write!(path, "[{index}]");
                visit_small(item, path, visit)?;
                path.truncate(start);
            }
            ControlFlow::Continue(())
        }
        vector => visit(path, &vector.numbers()),
    }
}
