//! A typed part of a buffer, read where it lies. Unlike a [`Value`](crate::Value), it takes no memory.

use std::fmt::Write;
use std::ops::Range;

use serde::{Serialize, Serializer};

use crate::error::Result;
use crate::job::data::value::{parts_in, wrapped};
use crate::listing::{DataShape, Form, Number, Numbers, Part, Scalar};

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub shape: &'a DataShape,
    /// Of the whole buffer. What lies past them is zero.
    pub bytes: &'a [u8],
    pub offset: usize,
}

/// A scalar, a vector, or a column of a matrix.
#[derive(Clone, Copy)]
pub(crate) struct Vector<'a> {
    numbers: Numbers,
    bytes: &'a [u8],
    pub offset: usize,
}

impl<'a> View<'a> {
    pub fn part(self, part: Part<'a>) -> Self {
        Self { shape: part.shape, bytes: self.bytes, offset: self.offset + part.byte_offset as usize }
    }

    /// Its members, or the whole elements that the buffer holds.
    pub fn part_count(self) -> u32 {
        match self.shape.form() {
            // Any number of empty structs fit in a buffer.
            Form::Array { .. } if self.shape.slots() == 0 => 0,
            _ => parts_in(self.shape, self.bytes.get(self.offset..).unwrap_or(&[])),
        }
    }

    pub fn parts(self) -> impl Iterator<Item = Self> {
        (0..self.part_count()).map_while(|index| self.shape.part(index)).map(move |part| self.part(part))
    }

    fn column(self, numbers: Numbers, column: u32) -> Vector<'a> {
        let offset = self.offset + numbers.byte_offset(column * numbers.rows) as usize;
        Vector { numbers, bytes: self.bytes, offset }
    }

    /// Visits each of its vectors, with the vector's path appended to `path`.
    pub fn visit_vectors(self, path: &mut String, visit: &mut dyn FnMut(&str, Vector) -> Result<()>) -> Result<()> {
        // A block without a name has only its member's to go by.
        if let Some(inner) = wrapped(self.shape).filter(|_| !path.is_empty()) {
            return self.part(inner).visit_vectors(path, visit);
        }
        let start = path.len();
        if let Some(numbers) = self.shape.numbers() {
            for column in 0..numbers.columns {
                if numbers.columns > 1 {
                    let _ = write!(path, "[{column}]");
                }
                visit(path, self.column(numbers, column))?;
                path.truncate(start);
            }
        }
        for (index, part) in self.parts().enumerate() {
            let _ = match self.shape.form() {
                Form::Struct(members) if start == 0 => path.write_str(&members[index].name),
                Form::Struct(members) => write!(path, ".{}", members[index].name),
                Form::Array { .. } | Form::Numbers(_) => write!(path, "[{index}]"),
            };
            part.visit_vectors(path, visit)?;
            path.truncate(start);
        }
        Ok(())
    }
}

impl Vector<'_> {
    /// The same type at a place in other bytes.
    pub fn moved_to(self, bytes: &[u8], offset: usize) -> Vector<'_> {
        Vector { numbers: self.numbers, bytes, offset }
    }

    pub fn scalar(self) -> Scalar {
        self.numbers.scalar
    }

    /// For each component, which of the buffer's bytes it has, and its bits.
    pub fn components(self) -> impl Iterator<Item = (Range<usize>, u64)> + Clone {
        (0..self.numbers.rows).map(move |row| {
            let start = self.offset + self.numbers.byte_offset(row) as usize;
            let end = start + self.scalar().bytes() as usize;
            let range = start.min(self.bytes.len())..end.min(self.bytes.len());
            let bits = self.bytes[range.clone()].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            (range, bits)
        })
    }

    pub fn numbers(self) -> impl Iterator<Item = (Scalar, Number)> + Clone {
        let scalar = self.scalar();
        self.components().map(move |(_, bits)| (scalar, scalar.decode(bits)))
    }
}

/// As a job's `value` for the buffer.
impl Serialize for View<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(inner) = wrapped(self.shape) {
            return self.part(inner).serialize(serializer);
        }
        match self.shape.form() {
            Form::Struct(members) => serializer.collect_map(members.iter().map(|it| &it.name).zip(self.parts())),
            Form::Array { .. } => serializer.collect_seq(self.parts()),
            Form::Numbers(numbers) if numbers.columns == 1 => self.column(*numbers, 0).serialize(serializer),
            Form::Numbers(numbers) => serializer.collect_seq((0..numbers.columns).map(|at| self.column(*numbers, at))),
        }
    }
}

impl Serialize for Vector<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut numbers = self.numbers().map(|(_, number)| number);
        if self.numbers.rows == 1 { numbers.next().serialize(serializer) } else { serializer.collect_seq(numbers) }
    }
}
