//! The addresses of a job's named buffers.

use serde::Serialize;

use super::value::Value;
use super::{Bytes, Data, Input};
use crate::error::{Error, Result};

/// A place in one of a job's [named buffers](crate::Job::named_buffer). [`Value::address_of`] makes one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Address {
    #[serde(rename = "address_of")]
    pub(super) buffer: String,
    pub(super) offset: u32,
    /// The high word. It is 0, which is no buffer's, until the job is bound.
    #[serde(skip)]
    number: u32,
}

impl Address {
    /// The name of the buffer that it leads into.
    pub fn buffer(&self) -> &str {
        &self.buffer
    }

    pub(crate) fn bits(&self) -> u64 {
        u64::from(self.number) << 32 | u64::from(self.offset)
    }
}

/// The high word of the addresses in the named buffer that has this place in its job.
pub(crate) fn physical_number(place: usize) -> u32 {
    place as u32 + 1
}

pub(crate) fn unknown_buffer<'n>(name: &str, known: impl Iterator<Item = &'n String>) -> Error {
    Error::invalid(format!("the job has no buffer called `{name}`"))
        .with_help("name it under `buffers`")
        .suggesting(name, known)
}

impl Value {
    /// The address of the byte at `offset` in a [named buffer](crate::Job::named_buffer).
    ///
    /// It fits a physical pointer, a 64-bit integer, or a vector of two 32-bit ones.
    pub fn address_of(buffer: &str, offset: u32) -> Self {
        Value::Address(Address { buffer: buffer.to_owned(), offset, number: 0 })
    }

    fn resolve_addresses(&mut self, buffers: &indexmap::IndexSet<String>) -> Result<()> {
        match self {
            Value::Number(_) => Ok(()),
            Value::Address(Address { buffer, number, .. }) => {
                let place = buffers.get_index_of(buffer).ok_or_else(|| unknown_buffer(buffer, buffers.iter()))?;
                *number = physical_number(place);
                Ok(())
            }
            Value::List(items) => items.iter_mut().try_for_each(|item| item.resolve_addresses(buffers)),
            Value::Struct(members) => members.iter_mut().try_for_each(|(_, it)| it.resolve_addresses(buffers)),
        }
    }
}

impl Data<'_> {
    /// Gives each address in a value the number of its buffer.
    pub(crate) fn resolve_addresses(&mut self, names: &indexmap::IndexSet<String>) -> Result<()> {
        let resolve = |key: &str, value: &mut Value| {
            value.resolve_addresses(names).map_err(|error| error.within(format!("`{key}`")))
        };
        self.values.iter_mut().try_for_each(|(key, value)| resolve(key, value))?;
        for (key, input) in &mut self.inputs {
            match input {
                Input::Constant(value) => resolve(key, value)?,
                Input::Linear { origin, per_x, per_y } => {
                    [origin, per_x, per_y].into_iter().try_for_each(|value| resolve(key, value))?
                }
                Input::PerVertex(values) | Input::PerInstance(values) => {
                    values.iter_mut().try_for_each(|value| resolve(key, value))?
                }
            }
        }
        let bound = self.resources.iter_mut().filter_map(|(key, given)| Some((key, given.bytes.as_mut()?)));
        for (key, bytes) in bound.chain(self.buffers.iter_mut().map(|(name, buffer)| (name, &mut buffer.bytes))) {
            match bytes {
                Bytes::Typed(value) => resolve(key, value)?,
                Bytes::Filled(filled) => resolve(key, &mut filled.fill)?,
                Bytes::Read(_) | Bytes::InPlace(_) | Bytes::Array(_) | Bytes::Named(_) => {}
            }
        }
        Ok(())
    }
}
