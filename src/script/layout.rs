//! Where the numbers of a buffer's elements lie, by the rules of std140 and std430.

use std::ops::Range;

use super::number;
use super::tokens::unknown;
use crate::error::{Error, Result, ensure};
use crate::limits;
use crate::listing::{Number, Scalar};
use crate::resource::{Format, Numeric};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Packing {
    Std140,
    Std430,
}

impl Packing {
    /// That of an array, a matrix or a struct whose parts have this one.
    fn outer_alignment(self, inner: usize) -> usize {
        match self {
            Packing::Std140 => inner.max(16),
            Packing::Std430 => inner,
        }
    }
}

/// The place of one number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Cell {
    pub offset: usize,
    pub scalar: Scalar,
}

impl Cell {
    pub fn bytes(self) -> Range<usize> {
        self.offset..self.offset + self.scalar.bytes() as usize
    }

    pub fn moved_by(self, bytes: usize) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }

    pub fn read(self, buffer: &[u8]) -> Number {
        self.scalar.decode(number::load(&buffer[self.bytes()]))
    }

    pub fn write(self, buffer: &mut [u8], number: Number) -> Result<()> {
        number::store(&mut buffer[self.bytes()], number::bits_of(self.scalar, number)?);
        Ok(())
    }
}

/// One element of a buffer.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Layout {
    /// In ascending order, and never empty.
    pub cells: Vec<Cell>,
    /// The bytes from one element to the next.
    pub stride: usize,
    /// The bytes that it takes as a member. A scalar can follow a `vec3` within the latter's stride.
    size: usize,
    alignment: usize,
    /// What it is as a texel or as a vertex's attribute.
    pub format: Option<Format>,
}

impl Layout {
    /// The cell of a buffer's number at this index.
    pub fn cell(&self, index: usize) -> Cell {
        self.cells[index % self.cells.len()].moved_by(index / self.cells.len() * self.stride)
    }

    /// That of a Vulkan format. A packed texel is one integer, and of depth and stencil only the depth is here.
    pub fn of_format(name: &str) -> Result<Self> {
        if name.ends_with("_BLOCK") {
            return Err(Error::unsupported("a script's buffer cannot have a compressed format"));
        }
        let format = Format::from_vulkan_name(name);
        let numbers = match name.split_once("_PACK") {
            Some((_, bits)) => bits.parse().ok().filter(|bits| matches!(bits, 8 | 16 | 32)).map(Numbers::unsigned),
            None if name == "D24_UNORM_S8_UINT" => Some(Numbers::unsigned(32)),
            None if name == "S8_UINT" => Some(Numbers::unsigned(8)),
            None => Numbers::of_channels(name.strip_suffix("_S8_UINT").unwrap_or(name)),
        };
        let is_real = format.is_some() || name == "S8_UINT" || name.contains("SCALED") || name.starts_with("R64");
        match numbers.filter(|_| is_real) {
            Some(numbers) => Ok(Self { format, ..numbers.layout(Packing::Std430) }),
            None => Err(unknown("format", name, Format::ALL.iter().map(|format| format.vulkan_name()))),
        }
    }
}

pub(super) const SCALARS: [(&str, Scalar); 11] = [
    ("int8", Scalar::Int(8)),
    ("int16", Scalar::Int(16)),
    ("int32", Scalar::Int(32)),
    ("int64", Scalar::Int(64)),
    ("uint8", Scalar::Uint(8)),
    ("uint16", Scalar::Uint(16)),
    ("uint32", Scalar::Uint(32)),
    ("uint64", Scalar::Uint(64)),
    ("float16", Scalar::Float(16)),
    ("float", Scalar::Float(32)),
    ("double", Scalar::Float(64)),
];

/// A scalar, a vector or a matrix, or an array of one of those.
#[derive(Clone, Copy)]
pub(super) struct Numbers {
    scalar: Scalar,
    rows: usize,
    pub columns: usize,
    pub is_array: bool,
    /// In place of what the packing gives.
    pub matrix_stride: Option<usize>,
    pub array_stride: Option<usize>,
}

impl Numbers {
    fn vector(scalar: Scalar, rows: usize) -> Self {
        Self { scalar, rows, columns: 1, is_array: false, matrix_stride: None, array_stride: None }
    }

    fn unsigned(bits: u8) -> Self {
        Self::vector(Scalar::Uint(bits), 1)
    }

    /// Reads such as `float`, `vec3<int8>[]` and `mat2x4<double>`.
    pub fn of_name(name: &str) -> Option<Self> {
        let (name, is_array) = name.strip_suffix("[]").map_or((name, false), |element| (element, true));
        let (shape, scalar) = name.strip_suffix('>').and_then(|open| open.split_once('<')).unwrap_or(("", name));
        let (columns, rows) = match *shape.as_bytes() {
            [] if !name.contains('<') => (1, 1),
            [b'v', b'e', b'c', rows @ b'2'..=b'4'] => (1, rows - b'0'),
            [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => (columns - b'0', rows - b'0'),
            _ => return None,
        };
        let &(_, scalar) = SCALARS.iter().find(|(known, _)| *known == scalar)?;
        Some(Self { columns: columns.into(), is_array, ..Self::vector(scalar, rows.into()) })
    }

    /// Reads such as `R16G16_SNORM`. Normalized channels are written as the integers that they are stored as.
    fn of_channels(name: &str) -> Option<Self> {
        let (channels, meaning) = name.split_once('_')?;
        let widths: Vec<&str> = channels.split(['R', 'G', 'B', 'A', 'D']).skip(1).collect();
        let bits: u8 = widths.first()?.parse().ok()?;
        let scalar = match (meaning, bits) {
            ("SFLOAT", 16 | 32 | 64) => Scalar::Float(bits),
            ("SINT" | "SNORM" | "SSCALED", 8 | 16 | 32 | 64) => Scalar::Int(bits),
            ("UINT" | "UNORM" | "USCALED" | "SRGB", 8 | 16 | 32 | 64) => Scalar::Uint(bits),
            _ => return None,
        };
        let is_vector = widths.len() <= 4 && widths.iter().all(|width| *width == widths[0]);
        is_vector.then(|| Self::vector(scalar, widths.len()))
    }

    /// Refuses strides under which numbers would overlap.
    pub fn check_strides(self) -> Result<()> {
        let column = self.rows * self.scalar.bytes() as usize;
        ensure!(
            self.matrix_stride.is_none_or(|it| it >= column),
            "`MATRIX_STRIDE` is less than a column's {column} bytes"
        );
        let element = Self { is_array: false, ..self }.layout(Packing::Std430).size;
        ensure!(
            self.array_stride.is_none_or(|it| it >= element),
            "`ARRAY_STRIDE` is less than an element's {element} bytes"
        );
        Ok(())
    }

    pub fn layout(self, packing: Packing) -> Layout {
        let Self { scalar, rows, columns, is_array, .. } = self;
        let scalar_bytes = scalar.bytes() as usize;
        let mut alignment = rows.next_power_of_two() * scalar_bytes;
        if is_array || columns > 1 {
            alignment = packing.outer_alignment(alignment);
        }
        let column_stride = self.matrix_stride.unwrap_or(alignment);
        let cell = |index| Cell { offset: index / rows * column_stride + index % rows * scalar_bytes, scalar };
        let stride = self.array_stride.filter(|_| is_array).unwrap_or(columns * column_stride);
        let size = if is_array || columns > 1 { stride } else { rows * scalar_bytes };
        Layout { cells: (0..columns * rows).map(cell).collect(), stride, size, alignment, format: self.format() }
    }

    fn format(self) -> Option<Format> {
        let numeric = match (self.scalar, self.columns, self.rows) {
            (_, 2.., _) => return None,
            (Scalar::Uint(64), _, 1) => return Some(Format::R64Uint),
            (Scalar::Int(64), _, 1) => return Some(Format::R64Sint),
            (Scalar::Uint(_), ..) => Numeric::Uint,
            (Scalar::Int(_), ..) => Numeric::Sint,
            _ => Numeric::Float,
        };
        Format::plain(numeric, self.scalar.bits(), self.rows)
    }
}

/// A struct, as far as its members have been added.
pub(super) struct StructLayout {
    packing: Packing,
    so_far: Layout,
}

impl StructLayout {
    pub fn new(packing: Packing) -> Self {
        let alignment = packing.outer_alignment(1);
        Self { packing, so_far: Layout { cells: Vec::new(), stride: 0, size: 0, alignment, format: None } }
    }

    pub fn packing(&self) -> Packing {
        self.packing
    }

    pub fn add(&mut self, member: &Layout, offset: Option<usize>) -> Result<()> {
        let Layout { cells, size, alignment, .. } = &mut self.so_far;
        let (start, taken) = (offset.unwrap_or(size.next_multiple_of(member.alignment)), end_of(cells));
        ensure!(start >= taken, "`OFFSET` is {start}, but the members before reach to byte {taken}");
        let (most_cells, most_bytes) = (limits::STRUCT_NUMBERS, limits::SCRIPT_BYTES);
        if cells.len() + member.cells.len() > most_cells || start + member.size > most_bytes {
            let limits = format!("{most_cells} numbers and {most_bytes} bytes");
            return Err(Error::limit(format!("the struct is past the limits of {limits}")));
        }
        cells.extend(member.cells.iter().map(|cell| cell.moved_by(start)));
        *size = start + member.size;
        *alignment = member.alignment.max(*alignment);
        Ok(())
    }

    pub fn finish(self, stride: Option<usize>) -> Result<Layout> {
        let Layout { ref cells, size, alignment, .. } = self.so_far;
        ensure!(!cells.is_empty(), "the struct has no members");
        let (stride, taken) = (stride.unwrap_or(size.next_multiple_of(alignment)), end_of(cells));
        ensure!(stride >= taken, "`STRIDE` is {stride}, but the members reach to byte {taken}");
        Ok(Layout { stride, size: stride, ..self.so_far })
    }
}

fn end_of(cells: &[Cell]) -> usize {
    cells.last().map_or(0, |cell| cell.bytes().end)
}
