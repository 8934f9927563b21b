//! The types of variables and buffers: which slot has which name, and which bytes.

use std::fmt;
use std::sync::Arc;

use super::WRAPPER;
use crate::error::{Error, Result};
use crate::limits;

pub(super) const LONGEST_VECTOR: u32 = 16;

/// A number or truth value, with its width in bits.
///
/// In slots, a narrow integer is zero-extended, a half or bfloat is held as the float of the same value, and a 64-bit number
/// takes two, the low word first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scalar {
    Bool,
    Int(u8),
    Uint(u8),
    Float(u8),
    /// The upper 16 bits of a float.
    BFloat,
    /// A pointer: an offset in bytes, and in the high word the number of a memory.
    Address,
}

impl Scalar {
    pub const NAMES: [(Scalar, &str); 14] = [
        (Scalar::Bool, "bool"),
        (Scalar::Int(8), "sbyte"),
        (Scalar::Uint(8), "ubyte"),
        (Scalar::Int(16), "short"),
        (Scalar::Uint(16), "ushort"),
        (Scalar::Int(32), "int"),
        (Scalar::Uint(32), "uint"),
        (Scalar::Int(64), "long"),
        (Scalar::Uint(64), "ulong"),
        (Scalar::Float(16), "half"),
        (Scalar::Float(32), "float"),
        (Scalar::Float(64), "double"),
        (Scalar::BFloat, "bfloat"),
        (Scalar::Address, "address"),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(scalar, _)| *scalar == self).map_or("?", |(_, name)| name)
    }

    pub fn bits(self) -> u32 {
        match self {
            Scalar::Bool => 32,
            Scalar::BFloat => 16,
            Scalar::Address => 64,
            Scalar::Int(bits) | Scalar::Uint(bits) | Scalar::Float(bits) => bits.into(),
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits() / 8
    }

    pub fn slots(self) -> u32 {
        self.bits().div_ceil(32)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::Float(_) | Scalar::BFloat)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Scalar::Int(_) | Scalar::Uint(_))
    }
}

/// A scalar, a vector (one column) or a matrix. Its slots go column by column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Numbers {
    pub scalar: Scalar,
    pub rows: u32,
    pub columns: u32,
    /// For a matrix in a buffer: the bytes from one column to the next, or from one row if `row_major`.
    pub stride: u32,
    pub row_major: bool,
}

impl Numbers {
    pub fn vector(scalar: Scalar, rows: u32) -> Self {
        Self { scalar, rows, columns: 1, stride: 0, row_major: false }
    }

    pub fn count(self) -> u32 {
        self.rows * self.columns
    }

    /// The bytes from one column to the next, and from one row to the next.
    pub fn strides(self) -> (u32, u32) {
        if self.row_major { (self.scalar.bytes(), self.stride) } else { (self.stride, self.scalar.bytes()) }
    }

    pub fn byte_offset(self, component: u32) -> u32 {
        let (per_column, per_row) = self.strides();
        component / self.rows * per_column + component % self.rows * per_row
    }
}

/// Offsets and strides are in bytes, and are zero outside buffers.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Numbers(Numbers),
    /// Without a length, it has as many elements as the buffer holds.
    Array {
        element: DataShape,
        length: Option<u32>,
        stride: u32,
    },
    Struct(Vec<Member>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Member {
    pub name: String,
    pub shape: DataShape,
    pub offset: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DataShape(Arc<Node>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Node {
    form: Form,
    slots: u32,
    fixed_bytes: u32,
    depth: u32,
    members: u32,
    /// The first slot of each member of a struct.
    starts: Vec<u32>,
}

/// A member or element of a shape.
#[derive(Clone, Copy)]
pub(crate) struct Part<'a> {
    pub index: u32,
    pub shape: &'a DataShape,
    pub first_slot: u32,
    pub byte_offset: u32,
}

/// What one slot of a shape holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell {
    pub scalar: Scalar,
    /// Of this slot's own bytes, so of the high word for the second slot of a 64-bit number.
    pub byte_offset: u32,
}

impl DataShape {
    /// Refuses a shape whose slots or bytes could not be counted safely.
    pub fn new(form: Form) -> Result<Self> {
        let mut starts = Vec::new();
        let (mut slots, mut fixed_bytes, mut depth, mut members) = (0, 0, 0, 1u32);
        match &form {
            Form::Numbers(numbers) => {
                let (per_column, per_row) = numbers.strides();
                let last_offset = u64::from(numbers.columns - 1) * u64::from(per_column)
                    + u64::from(numbers.rows - 1) * u64::from(per_row);
                slots = u64::from(numbers.count() * numbers.scalar.slots());
                fixed_bytes = last_offset + u64::from(numbers.scalar.bytes());
            }
            Form::Array { element, length, stride } => {
                let count = u64::from(length.unwrap_or_else(|| element.most_elements(*stride)));
                slots = count * u64::from(element.slots());
                if length.is_some() {
                    fixed_bytes = count.saturating_sub(1) * u64::from(*stride) + element.wide_bytes();
                }
                depth = element.0.depth + 1;
                members += element.0.members;
            }
            Form::Struct(fields) => {
                depth = 1;
                for Member { shape, offset, .. } in fields {
                    starts.push(slots as u32);
                    slots += u64::from(shape.slots());
                    fixed_bytes = fixed_bytes.max(u64::from(*offset) + shape.wide_bytes());
                    depth = depth.max(shape.0.depth + 1);
                    members = members.saturating_add(shape.0.members);
                }
            }
        }
        if slots >= 2 * limits::RESOURCE_BYTES || fixed_bytes > limits::RESOURCE_BYTES {
            return Err(Error::limit(format!("a type is larger than the limit of {} bytes", limits::RESOURCE_BYTES)));
        }
        if depth > limits::TYPE_NESTING || members > limits::TYPE_MEMBERS {
            let (deep, many) = (limits::TYPE_NESTING, limits::TYPE_MEMBERS);
            return Err(Error::limit(format!("a type is past the limits of {deep} levels and {many} members in all")));
        }
        Ok(Self(Arc::new(Node { form, slots: slots as u32, fixed_bytes: fixed_bytes as u32, depth, members, starts })))
    }

    /// A scalar or vector, of any length that a listing has slots for.
    pub fn vector(scalar: Scalar, rows: u32) -> Self {
        let (form, slots) = (Form::Numbers(Numbers::vector(scalar, rows)), rows * scalar.slots());
        Self(Arc::new(Node {
            form,
            slots,
            fixed_bytes: rows * scalar.bytes(),
            depth: 0,
            members: 1,
            starts: Vec::new(),
        }))
    }

    /// That many slots of no special type, in a form that a listing can declare.
    pub fn words(len: u32) -> Self {
        let word = Scalar::Uint(32);
        if len <= LONGEST_VECTOR {
            return Self::vector(word, len);
        }
        let form = Form::Array { element: Self::vector(word, 1), length: Some(len), stride: 0 };
        Self(Arc::new(Node { form, slots: len, fixed_bytes: word.bytes(), depth: 1, members: 2, starts: Vec::new() }))
    }

    pub fn form(&self) -> &Form {
        &self.0.form
    }

    pub fn numbers(&self) -> Option<Numbers> {
        if let Form::Numbers(numbers) = self.0.form { Some(numbers) } else { None }
    }

    /// An array without a length counts as the longest that a buffer could hold.
    pub fn slots(&self) -> u32 {
        self.0.slots
    }

    /// The bytes that it takes in a buffer, without any array that has no length.
    pub fn fixed_bytes(&self) -> u32 {
        self.0.fixed_bytes
    }

    fn wide_bytes(&self) -> u64 {
        self.0.fixed_bytes.into()
    }

    fn most_elements(&self, stride: u32) -> u32 {
        limits::RESOURCE_BYTES as u32 / stride.max(self.slots()).max(1)
    }

    /// The number of members or elements.
    pub fn part_count(&self) -> u32 {
        match self.form() {
            Form::Numbers(_) => 0,
            Form::Array { element, length, stride } => length.unwrap_or_else(|| element.most_elements(*stride)),
            Form::Struct(members) => members.len() as u32,
        }
    }

    pub fn part(&self, index: u32) -> Option<Part<'_>> {
        match self.form() {
            _ if index >= self.part_count() => None,
            Form::Numbers(_) => None,
            Form::Array { element, stride, .. } => {
                Some(Part { index, shape: element, first_slot: index * element.slots(), byte_offset: index * stride })
            }
            Form::Struct(members) => {
                let Member { shape, offset, .. } = &members[index as usize];
                Some(Part { index, shape, first_slot: self.0.starts[index as usize], byte_offset: *offset })
            }
        }
    }

    pub fn wrapped(&self) -> Option<Part<'_>> {
        self.member(WRAPPER).filter(|_| self.part_count() == 1)
    }

    pub fn member(&self, name: &str) -> Option<Part<'_>> {
        let Form::Struct(members) = self.form() else { return None };
        self.part(members.iter().position(|member| member.name == name)? as u32)
    }

    /// The member or element that holds a slot.
    pub fn part_at(&self, slot: u32) -> Option<Part<'_>> {
        match self.form() {
            _ if slot >= self.slots() => None,
            Form::Numbers(_) => None,
            Form::Array { element, .. } => self.part(slot / element.slots()),
            Form::Struct(_) => self.part(self.0.starts.partition_point(|&start| start <= slot) as u32 - 1),
        }
    }

    pub fn cell(&self, mut slot: u32) -> Option<Cell> {
        let (mut shape, mut offset) = (self, 0u32);
        while let Some(part) = shape.part_at(slot) {
            (shape, slot, offset) = (part.shape, slot - part.first_slot, offset.saturating_add(part.byte_offset));
        }
        let numbers = shape.numbers().filter(|_| slot < shape.slots())?;
        let (scalar, per_number) = (numbers.scalar, numbers.scalar.slots());
        let within = numbers.byte_offset(slot / per_number) + slot % per_number * 4;
        Some(Cell { scalar, byte_offset: offset.saturating_add(within) })
    }

    pub fn has_unsized_array(&self) -> bool {
        match self.form() {
            Form::Numbers(_) => false,
            Form::Array { element, length, .. } => length.is_none() || element.has_unsized_array(),
            Form::Struct(members) => members.iter().any(|member| member.shape.has_unsized_array()),
        }
    }

    /// Whether every number lies at a multiple of its size, or of 4 for the wide ones.
    pub fn is_aligned(&self) -> bool {
        self.alignment().is_some()
    }

    fn alignment(&self) -> Option<u32> {
        let placed = |alignment: u32, offset: u32| offset.is_multiple_of(alignment).then_some(alignment);
        match self.form() {
            Form::Numbers(numbers) => placed(numbers.scalar.bytes().min(4), numbers.stride),
            Form::Array { element, stride, .. } => placed(element.alignment()?, *stride),
            Form::Struct(members) => members
                .iter()
                .try_fold(1, |widest, member| Some(placed(member.shape.alignment()?, member.offset)?.max(widest))),
        }
    }
}

/// `float3`, `array<{a: int, m: float2x2}, 4>`. The alternate form adds offsets and strides.
impl fmt::Display for DataShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.form() {
            Form::Numbers(Numbers { scalar, rows: 1, columns: 1, .. }) => f.write_str(scalar.name()),
            Form::Numbers(Numbers { scalar, rows, columns: 1, .. }) => write!(f, "{}{rows}", scalar.name()),
            Form::Numbers(Numbers { scalar, rows, columns, stride, row_major }) => {
                write!(f, "{}{columns}x{rows}", scalar.name())?;
                if f.alternate() {
                    write!(f, "<stride {stride}{}>", if *row_major { ", row_major" } else { "" })?;
                }
                Ok(())
            }
            Form::Array { element, length, stride } => {
                f.write_str("array<")?;
                element.fmt(f)?;
                if let Some(length) = length {
                    write!(f, ", {length}")?;
                }
                if f.alternate() {
                    write!(f, ", stride {stride}")?;
                }
                f.write_str(">")
            }
            Form::Struct(members) => {
                f.write_str("{")?;
                for (index, member) in members.iter().enumerate() {
                    f.write_str(if index == 0 { "" } else { ", " })?;
                    member.fmt(f)?;
                }
                f.write_str("}")
            }
        }
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.name)?;
        self.shape.fmt(f)?;
        if f.alternate() { write!(f, " at {}", self.offset) } else { Ok(()) }
    }
}
