//! The types of ports and buffers, with their layout.

use std::fmt;

use crate::listing::{self, DataShape, Form, Numbers};

/// A number or truth value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the numbers are named as in Rust")]
pub enum Scalar {
    /// In a buffer it takes four bytes.
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
    /// A pointer, of 64 bits.
    Address,
    /// The upper 16 bits of an `F32`.
    BF16,
}

impl Scalar {
    pub(super) fn of(scalar: listing::Scalar) -> Self {
        let by_width = |bits: u8, narrowest_first: &[Self]| {
            let bytes = u32::from(bits) / 8;
            *narrowest_first.iter().find(|it| it.size() == bytes).expect("a listing has no other widths")
        };
        match scalar {
            listing::Scalar::Bool => Self::Bool,
            listing::Scalar::BFloat => Self::BF16,
            listing::Scalar::Address => Self::Address,
            listing::Scalar::Int(bits) => by_width(bits, &[Self::I8, Self::I16, Self::I32, Self::I64]),
            listing::Scalar::Uint(bits) => by_width(bits, &[Self::U8, Self::U16, Self::U32, Self::U64]),
            listing::Scalar::Float(bits) => by_width(bits, &[Self::F16, Self::F32, Self::F64]),
        }
    }

    /// Its bytes in a buffer.
    pub fn size(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::BF16 => 2,
            Self::Bool | Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 | Self::Address => 8,
        }
    }
}

/// The type of a port, a buffer or a part of one. Sizes, offsets and strides are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type<'a> {
    /// One number.
    Scalar(Scalar),
    /// Numbers with no gaps between them.
    #[non_exhaustive]
    Vector {
        /// The type of each.
        scalar: Scalar,
        /// How many there are.
        len: u32,
    },
    /// Vectors at a stride.
    #[non_exhaustive]
    Matrix {
        /// The type of each number.
        scalar: Scalar,
        /// How many columns there are.
        columns: u32,
        /// How many numbers a column has.
        rows: u32,
        /// From one column to the next, or from one row if `row_major`.
        stride: u32,
        /// Whether the numbers of a row lie together, and not those of a column.
        row_major: bool,
    },
    /// Elements at a stride.
    Array(Array<'a>),
    /// Members at offsets.
    Struct(Struct<'a>),
}

impl<'a> Type<'a> {
    pub(super) fn of(shape: &'a DataShape) -> Self {
        let size = shape.fixed_bytes();
        match shape.form() {
            Form::Numbers(numbers) => Self::of_numbers(*numbers),
            Form::Array { element, length, stride } => {
                Type::Array(Array { element, length: *length, stride: *stride, size })
            }
            Form::Struct(members) => Type::Struct(Struct { members, size }),
        }
    }

    pub(super) fn of_numbers(Numbers { scalar, rows, columns, stride, row_major }: Numbers) -> Self {
        let scalar = Scalar::of(scalar);
        match (columns, rows) {
            (1, 1) => Type::Scalar(scalar),
            (1, len) => Type::Vector { scalar, len },
            _ => Type::Matrix { scalar, columns, rows, stride, row_major },
        }
    }

    /// Up to the end of its last number, so without padding after that. An array with no length counts as empty.
    pub fn size(self) -> u32 {
        match self {
            Type::Scalar(scalar) => scalar.size(),
            Type::Vector { scalar, len } => len * scalar.size(),
            Type::Matrix { scalar, columns, rows, stride, row_major } => {
                let (vectors, len) = if row_major { (rows, columns) } else { (columns, rows) };
                (vectors - 1) * stride + len * scalar.size()
            }
            Type::Array(Array { size, .. }) | Type::Struct(Struct { size, .. }) => size,
        }
    }
}

/// An array in a buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Array<'a> {
    element: &'a DataShape,
    length: Option<u32>,
    stride: u32,
    size: u32,
}

impl<'a> Array<'a> {
    /// The type of each element.
    pub fn element(self) -> Type<'a> {
        Type::of(self.element)
    }

    /// None if it has as many elements as the buffer holds.
    pub fn length(self) -> Option<u32> {
        self.length
    }

    /// The bytes from one element to the next.
    pub fn stride(self) -> u32 {
        self.stride
    }
}

impl fmt::Debug for Array<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Array")
            .field("element", &self.element())
            .field("length", &self.length)
            .field("stride", &self.stride)
            .finish()
    }
}

/// A block, or a struct in one. A listing doesn't keep the names of types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Struct<'a> {
    members: &'a [listing::Member],
    size: u32,
}

impl<'a> Struct<'a> {
    /// In the order that they are declared, which need not be that of their offsets.
    pub fn members(self) -> impl ExactSizeIterator<Item = Member<'a>> {
        self.members.iter().map(|it| Member { name: &it.name, offset: it.offset, ty: Type::of(&it.shape) })
    }
}

impl fmt::Debug for Struct<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.members()).finish()
    }
}

/// A member of a [`Struct`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member<'a> {
    /// As in the listing, which makes one up if the module has none.
    pub name: &'a str,
    /// The bytes from the start of the struct.
    pub offset: u32,
    /// Its type.
    pub ty: Type<'a>,
}
