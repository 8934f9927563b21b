//! Typed values, and their bytes in a buffer.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer};
use serde::{Serialize, Serializer};

use super::address::Address;
use crate::error::{Error, Result, bail, ensure};
use crate::limits;
use crate::listing::{DataShape, Form, Number, Part, Scalar, WRAPPER};

/// A number, or a list or struct of values. Numbers, arrays and vectors convert with `into`.
///
/// In JSON it is a number, a boolean, `"NaN"`, `"Infinity"`, `"-Infinity"`, a list or an object. An address is
/// `{"address_of": "nodes", "offset": 16}`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A scalar.
    Number(Number),
    /// A vector, matrix or array. As an input it may be flat or nested.
    List(Vec<Value>),
    /// Members by name.
    Struct(Vec<(String, Value)>),
    /// A pointer into one of the job's buffers.
    Address(Address),
}

impl<T: Into<Number>> From<T> for Value {
    fn from(number: T) -> Self {
        Value::Number(number.into())
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(items: [T; N]) -> Self {
        Value::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Value::List(items.into_iter().map(Into::into).collect())
    }
}

impl Value {
    /// Every number in it, in order.
    pub fn numbers(&self) -> Vec<Number> {
        match self {
            Value::Number(number) => vec![*number],
            Value::Address(address) => vec![address.bits().into()],
            Value::List(items) => items.iter().flat_map(Value::numbers).collect(),
            Value::Struct(members) => members.iter().flat_map(|(_, value)| value.numbers()).collect(),
        }
    }

    /// Writes it into a buffer, which grows if it must. `is_exact` is false for Skia's uniforms, whose size is a guess.
    pub(crate) fn write(&self, shape: &DataShape, offset: usize, bytes: &mut Vec<u8>, is_exact: bool) -> Result<()> {
        let into = |part: Part, value: &Value, bytes: &mut Vec<u8>| {
            value.write(part.shape, offset + part.byte_offset as usize, bytes, is_exact)
        };
        if let Some(inner) = self.unmentioned_wrapper(shape) {
            return into(inner, self, bytes);
        }
        match (self, shape.form()) {
            (Value::Struct(members), Form::Struct(known)) => {
                for (name, value) in members {
                    match shape.member(name) {
                        Some(part) => into(part, value, bytes)?,
                        None if !is_exact => {}
                        None => {
                            let error = Error::invalid(format!("there is no member `{name}`"));
                            return Err(error.suggesting(name, known.iter().map(|it| &it.name)));
                        }
                    }
                }
            }
            (Value::Struct(_), _) => bail!("a struct is given for {shape}"),
            (Value::Address(address), _) => {
                ensure!(holds_an_address(shape), "an address is given for {shape}, but takes 64 bits of integers");
                grow(bytes, offset + 8)?;
                bytes[offset..][..8].copy_from_slice(&address.bits().to_le_bytes());
            }
            (Value::List(items), Form::Array { .. } | Form::Struct(_))
                if items.iter().any(|it| !matches!(it, Value::Number(_))) =>
            {
                ensure!(
                    !is_exact || items.len() <= shape.part_count() as usize,
                    "{} values are too many for {shape}",
                    items.len()
                );
                for (item, part) in items.iter().zip((0..).map_while(|index| shape.part(index))) {
                    into(part, item, bytes)?;
                }
            }
            (Value::List(_) | Value::Number(_), _) => self.write_flat(shape, offset, bytes, is_exact)?,
        }
        // The last element of a run-time array counts only if its padding is there too.
        if let Form::Array { length: None, stride, .. } = shape.form() {
            grow(bytes, offset + bytes.len().saturating_sub(offset).next_multiple_of(*stride as usize))?;
        }
        Ok(())
    }

    /// Writes its numbers to those of the shape, in order, however either is nested.
    fn write_flat(&self, shape: &DataShape, offset: usize, bytes: &mut Vec<u8>, is_exact: bool) -> Result<()> {
        let numbers = self.numbers();
        let mut slot = 0;
        for &number in &numbers {
            let Some(cell) = shape.cell(slot) else {
                ensure!(!is_exact, "{} numbers are too many for {shape}", numbers.len());
                break;
            };
            let start = offset + cell.byte_offset as usize;
            let size = cell.scalar.bytes() as usize;
            grow(bytes, start + size)?;
            bytes[start..][..size].copy_from_slice(&cell.scalar.encode(number)?.to_le_bytes()[..size]);
            slot += cell.scalar.slots();
        }
        Ok(())
    }

    /// The only member of `shape`, if this is a value for that member and not for the struct around it.
    fn unmentioned_wrapper<'s>(&self, shape: &'s DataShape) -> Option<Part<'s>> {
        match self {
            Value::Struct(members) if members.iter().any(|(name, _)| shape.member(name).is_some()) => None,
            Value::Struct(_) | Value::Number(_) | Value::Address(_) => wrapped(shape),
            Value::List(items) => {
                // A list of one list may be the struct, with the whole array as its member.
                let is_struct = |array: &Part| match &items[..] {
                    [Value::List(elements)] => elements.len() <= array.shape.part_count() as usize,
                    _ => false,
                };
                wrapped(shape).or(wrapped_array(shape).filter(|array| !is_struct(array)))
            }
        }
    }

    /// Reads the value at the start of `bytes`. What is missing is zero.
    pub(crate) fn read(shape: &DataShape, bytes: &[u8]) -> Self {
        let from = |offset: u32| bytes.get(offset as usize..).unwrap_or(&[]);
        let parts = |count: u32| {
            (0..count).filter_map(|index| shape.part(index)).map(|part| Value::read(part.shape, from(part.byte_offset)))
        };
        // Programs rely on getting the other wrappers as structs.
        if let Some(inner) = wrapped(shape).filter(|_| shape.member(WRAPPER).or(shape.member("inner")).is_some()) {
            return Value::read(inner.shape, from(inner.byte_offset));
        }
        match shape.form() {
            Form::Struct(members) => {
                Value::Struct(members.iter().map(|it| it.name.clone()).zip(parts(shape.part_count())).collect())
            }
            Form::Array { .. } => Value::List(parts(parts_in(shape, bytes)).collect()),
            Form::Numbers(numbers) => {
                let number = |component: u32| {
                    let own = from(numbers.byte_offset(component)).iter().take(numbers.scalar.bytes() as usize);
                    Value::Number(numbers.scalar.decode(own.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))))
                };
                let column = |column: u32| {
                    Value::List((0..numbers.rows).map(|row| number(column * numbers.rows + row)).collect())
                };
                match (numbers.columns, numbers.rows) {
                    (1, 1) => number(0),
                    (1, _) => column(0),
                    _ => Value::List((0..numbers.columns).map(column).collect()),
                }
            }
        }
    }
}

/// Shaders that do without 64-bit integers take an address as a `uvec2`.
fn holds_an_address(shape: &DataShape) -> bool {
    let is_whole = |scalar: Scalar| scalar.is_integer() || scalar == Scalar::Address;
    shape.numbers().is_some_and(|it| is_whole(it.scalar) && it.scalar.bits() >= 32 && shape.fixed_bytes() == 8)
}

/// The members or elements that a value of this shape has in these bytes.
pub(crate) fn parts_in(shape: &DataShape, bytes: &[u8]) -> u32 {
    match shape.form() {
        Form::Array { length: None, stride, .. } => bytes.len() as u32 / stride.max(&1),
        _ => shape.part_count(),
    }
}

/// What Tint, naga, Slang and glslang's HLSL call the only member of the struct that they put around a buffer.
const WRAPPER_NAMES: [&str; 5] = [WRAPPER, "inner", "_0", "__member0", "_data"];

/// That member, which people need not mention.
pub(crate) fn wrapped(shape: &DataShape) -> Option<Part<'_>> {
    WRAPPER_NAMES.iter().filter(|_| shape.part_count() == 1).find_map(|name| shape.member(name))
}

/// The array that is all of a struct. Slang wraps arrays and matrices so, and HLSL's compilers structured buffers.
pub(crate) fn wrapped_array(shape: &DataShape) -> Option<Part<'_>> {
    let is_wrapper = matches!(shape.form(), Form::Struct(members) if members.len() == 1);
    shape.part(0).filter(|member| is_wrapper && matches!(member.shape.form(), Form::Array { .. }))
}

fn grow(bytes: &mut Vec<u8>, len: usize) -> Result<()> {
    const MOST_SPARE_BYTES: usize = 16 << 20;
    if len as u64 > limits::RESOURCE_BYTES {
        return Err(Error::limit(format!("the buffer would be past the limit of {} bytes", limits::RESOURCE_BYTES)));
    }
    if len > bytes.capacity() {
        // Left alone, a large buffer would double.
        bytes.reserve_exact(len - bytes.len() + bytes.len().min(MOST_SPARE_BYTES));
    }
    bytes.resize(len.max(bytes.len()), 0);
    Ok(())
}

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let real = self.as_f64();
        match *self {
            _ if real.is_nan() => serializer.serialize_str("NaN"),
            _ if real.is_infinite() => serializer.serialize_str(if real > 0.0 { "Infinity" } else { "-Infinity" }),
            Number::Bool(truth) => serializer.serialize_bool(truth),
            Number::Int(integer) if integer < 0 => serializer.serialize_i64(integer as i64),
            Number::Int(integer) => serializer.serialize_u64(integer as u64),
            Number::Float(float) => serializer.serialize_f32(float),
            Number::Double(double) => serializer.serialize_f64(double),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Number(number) => number.serialize(serializer),
            Value::Address(address) => address.serialize(serializer),
            Value::List(items) => serializer.collect_seq(items),
            Value::Struct(members) => serializer.collect_map(members.iter().map(|(name, value)| (name, value))),
        }
    }
}

struct ValueVisitor;

impl<'de> de::Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number, a boolean, or a list or object of those")
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value, E> {
        Ok(truth.into())
    }

    fn visit_i64<E>(self, integer: i64) -> Result<Value, E> {
        Ok(integer.into())
    }

    fn visit_u64<E>(self, integer: u64) -> Result<Value, E> {
        Ok(integer.into())
    }

    fn visit_f64<E>(self, real: f64) -> Result<Value, E> {
        Ok(real.into())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        let special = text.parse::<f64>().ok().filter(|_| matches!(text, "NaN" | "Infinity" | "-Infinity"));
        special.map(Value::from).ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut members: A) -> Result<Value, A::Error> {
        let (mut values, mut buffer) = (Vec::new(), None);
        while let Some(key) = members.next_key::<String>()? {
            match key.as_str() {
                "address_of" => buffer = Some(members.next_value::<String>()?),
                _ => values.push((key, members.next_value()?)),
            }
        }
        match buffer {
            Some(buffer) => {
                offset_in(&values).map(|offset| Value::address_of(&buffer, offset)).map_err(de::Error::custom)
            }
            None => Ok(Value::Struct(values)),
        }
    }
}

/// From the other keys of an object that has `address_of`.
fn offset_in(others: &[(String, Value)]) -> Result<u32, String> {
    let offset = match others {
        [] => return Ok(0),
        [(key, Value::Number(offset))] if key == "offset" => offset.as_f64(),
        _ => return Err("an address has `address_of` and perhaps an `offset`, which is a number".into()),
    };
    if offset.fract() != 0.0 || !(0.0..=limits::RESOURCE_BYTES as f64).contains(&offset) {
        return Err(format!("an address's `offset` is a whole number from 0 to {}", limits::RESOURCE_BYTES));
    }
    Ok(offset as u32)
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}
