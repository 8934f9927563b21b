//! The values that a probe reported, in the types that the source gives them.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::error::printable;
use crate::job::data::value::Value;
use crate::listing::probe::SHOWN_SLOTS;
use crate::listing::{DataShape, Form};

/// A variable, a part of one or a parameter, with the value that it got.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Variable {
    /// Such as `hit.normal` or `weights[3]`.
    pub name: String,
    #[serde(rename = "type", serialize_with = "as_text")]
    shape: DataShape,
    /// Up to its first 64 numbers of 32 bits.
    pub value: Value,
}

fn as_text<S: Serializer>(shape: &DataShape, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(shape)
}

impl Variable {
    /// Takes its slots from the front of `words`.
    pub(super) fn take(name: String, shape: &DataShape, words: &mut &[u32]) -> Self {
        let mut own = words.split_off(..shape.slots().min(SHOWN_SLOTS) as usize).unwrap_or_default();
        Self { name, shape: shape.clone(), value: read(shape, &mut own).unwrap_or(Value::List(Vec::new())) }
    }

    /// Its value alone.
    pub(super) fn value_text(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            write!(f, "{}", self.value.text(&self.shape))?;
            f.write_str(if self.shape.slots() > SHOWN_SLOTS { " and more" } else { "" })
        })
    }
}

/// Such as `normal = (0.0, 1.0, 0.0)`.
impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {}", printable(&self.name), self.value_text())
    }
}

/// As much of it as there are words for. None if that is nothing.
fn read(shape: &DataShape, words: &mut &[u32]) -> Option<Value> {
    words.first()?;
    Some(match shape.form() {
        Form::Struct(members) => {
            Value::Struct(members.iter().map_while(|it| Some((it.name.clone(), read(&it.shape, words)?))).collect())
        }
        Form::Array { element, .. } => {
            Value::List((0..shape.part_count().min(SHOWN_SLOTS)).map_while(|_| read(element, words)).collect())
        }
        Form::Numbers(numbers) if numbers.columns > 1 => {
            let column = DataShape::vector(numbers.scalar, numbers.rows);
            Value::List((0..numbers.columns).map_while(|_| read(&column, words)).collect())
        }
        Form::Numbers(numbers) => {
            let mut number =
                || Some(Value::Number(numbers.scalar.read_slots(words.split_off(..numbers.scalar.slots() as usize)?)));
            if numbers.rows == 1 { number()? } else { Value::List((0..numbers.rows).map_while(|_| number()).collect()) }
        }
    })
}
