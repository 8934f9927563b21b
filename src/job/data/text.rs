//! A value as text for people.

use std::fmt;

use super::value::Value;
use crate::error::printable;
use crate::listing::DataShape;

impl Value {
    pub(crate) fn text(&self, shape: &DataShape) -> impl fmt::Display {
        fmt::from_fn(move |f| write_value(f, self, shape))
    }
}

/// Vectors and columns are in parentheses, arrays in brackets, and structs in braces.
fn write_value(f: &mut fmt::Formatter<'_>, value: &Value, shape: &DataShape) -> fmt::Result {
    let (ends, parts): (_, Vec<(Option<&String>, &Value)>) = match value {
        Value::Number(number) => return write!(f, "{number}"),
        Value::Address(address) => return write!(f, "{}", address.bits()),
        Value::Struct(members) => (["{", "}"], members.iter().map(|(name, it)| (Some(name), it)).collect()),
        Value::List(items) => (
            if shape.numbers().is_some() { ["(", ")"] } else { ["[", "]"] },
            items.iter().map(|it| (None, it)).collect(),
        ),
    };
    f.write_str(ends[0])?;
    for (index, (name, part)) in (0..).zip(parts) {
        f.write_str(if index == 0 { "" } else { ", " })?;
        name.iter().try_for_each(|name| write!(f, "{}: ", printable(name)))?;
        write_value(f, part, shape.part(index).map_or(shape, |it| it.shape))?;
    }
    f.write_str(ends[1])
}
