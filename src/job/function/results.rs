//! What a function gave for each row.

use std::fmt;
use std::path::Path;

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::key_of;
use super::rows::Layout;
use super::types::ShaderType;
use crate::error::{Error, Result};
use crate::job::data::value::Value;
use crate::job::output::{Items, Output};
use crate::listing::{Cell, Number};
use crate::translate::call::RESULTS;

/// What a [`Function`](super::Function) gave for each row. `Display` has a line for each.
///
/// It serializes as `{"results": [...]}`. With `out` parameters, each is an object of those and of `return`.
#[derive(Debug)]
pub struct Results {
    pub(super) output: Output,
    pub(super) layout: Layout,
    pub(super) count: usize,
}

impl Results {
    /// One for each row.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.rows().map(|row| Value::read(&self.layout.shape, row))
    }

    /// The messages, findings, coverage and buffers of the run. Row N, from 0, is the invocation (N, 0, 0).
    pub fn output(&self) -> &Output {
        &self.output
    }

    /// Writes them as a `.npy` array, or under any other extension as packed bytes.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.output.save(&key_of(RESULTS), path)
    }

    fn rows(&self) -> impl Iterator<Item = &[u8]> {
        self.output.bytes(&key_of(RESULTS)).unwrap_or_default().chunks(self.layout.stride).take(self.count)
    }

    pub(super) fn typed<R: ShaderType>(&self) -> Result<Vec<R>> {
        let misfit = || {
            Error::invalid(format!(
                "the function gives {}, which is no `{}`",
                self.layout.shape,
                std::any::type_name::<R>()
            ))
        };
        let read = |row: &[u8]| {
            let mut numbers = self.layout.cells.iter().map(|cell| number_in(row, cell));
            R::read(&mut numbers).filter(|_| numbers.next().is_none()).ok_or_else(misfit)
        };
        self.rows().map(read).collect()
    }
}

fn number_in(row: &[u8], Cell { scalar, byte_offset }: &Cell) -> Number {
    let bytes = &row[*byte_offset as usize..][..scalar.bytes() as usize];
    scalar.decode(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.values().try_for_each(|value| writeln!(f, "{}", value.text(&self.layout.shape)))
    }
}

impl Serialize for Results {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("results", &Items(|| self.values()))?;
        self.output.serialize_notes(&mut map)?;
        map.end()
    }
}
