//! NumPy's `.npy` files: a [`header`] that gives an [`Item`], and then its numbers with no padding.

mod dtype;
#[cfg(feature = "npy")]
mod header;
pub(super) mod image;

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use super::write_atomically;
use crate::error::{Result, ensure};
pub(crate) use dtype::{Dtype, Kind, bfloat_bits, half_bits};

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";

#[cfg(not(feature = "npy"))]
mod header {
    use super::Item;
    use crate::error::Result;
    use crate::resource::needs_feature;

    pub fn parse(_: &[u8]) -> Result<super::Header> {
        Err(needs_feature("a .npy file", "npy"))
    }

    pub fn encode(_: &Item) -> Result<Vec<u8>> {
        Err(needs_feature("a .npy file", "npy"))
    }
}

/// The type of a whole array, or of a field of its records.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    /// The last one varies fastest. A single number or record has none.
    pub axes: Vec<usize>,
    pub entry: Entry,
}

#[derive(Clone, Debug)]
pub(crate) enum Entry {
    Number(Dtype),
    Record { fields: Vec<Field>, bytes: usize },
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: String,
    pub offset: usize,
    pub item: Item,
}

impl Item {
    pub fn numbers(axes: Vec<usize>, dtype: Dtype) -> Self {
        Self { axes, entry: Entry::Number(dtype) }
    }

    pub fn count(&self) -> usize {
        self.axes.iter().fold(1, |count, &axis| count.saturating_mul(axis))
    }

    pub fn bytes(&self) -> usize {
        self.count().saturating_mul(self.entry.bytes())
    }
}

impl Entry {
    pub fn bytes(&self) -> usize {
        match self {
            Entry::Number(dtype) => dtype.bytes,
            Entry::Record { bytes, .. } => *bytes,
        }
    }
}

/// Reads like "float64 of shape (10, 3)".
impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.entry {
            Entry::Number(dtype) => write!(f, "{dtype}")?,
            Entry::Record { fields, .. } => {
                let names: Vec<&str> = fields.iter().map(|field| field.name.as_str()).collect();
                write!(f, "records {{{}}}", names.join(", "))?;
            }
        }
        let axes: Vec<String> = self.axes.iter().map(usize::to_string).collect();
        write!(f, " of shape ({}{})", axes.join(", "), if axes.len() == 1 { "," } else { "" })
    }
}

struct Header {
    item: Item,
    is_fortran_order: bool,
    /// Where the numbers start.
    len: usize,
}

/// The contents of a file, in C order.
pub(crate) struct Array {
    pub item: Item,
    pub bytes: Vec<u8>,
}

impl Array {
    /// Keeps the file's memory, unless it is in Fortran order.
    pub fn decode(mut file: Vec<u8>) -> Result<Self> {
        let Header { item, is_fortran_order, len } = header::parse(&file)?;
        let (needed, found) = (item.bytes(), file.len() - len);
        ensure!(found >= needed, "the .npy file is cut off: {item} takes {needed} bytes, but it has {found}");
        ensure!(found == needed, "the .npy file has {} bytes after its {item}", found - needed);
        file.drain(..len);
        let bytes = if is_fortran_order && needed > 0 { to_c_order(&item, &file) } else { file };
        Ok(Self { item, bytes })
    }
}

fn to_c_order(item: &Item, fortran: &[u8]) -> Vec<u8> {
    let size = item.entry.bytes();
    let mut bytes = Vec::with_capacity(fortran.len());
    for index in 0..item.count() {
        // The same digits, with the first axis as the least significant.
        let (mut rest, mut source) = (index, 0);
        for &axis in item.axes.iter().rev() {
            source = source * axis + rest % axis;
            rest /= axis;
        }
        bytes.extend_from_slice(&fortran[source * size..][..size]);
    }
    bytes
}

/// A file that is known to be writable: its header is made, and its numbers are still to come.
pub(crate) struct Writer {
    header: Vec<u8>,
}

impl Writer {
    pub fn new(item: &Item) -> Result<Self> {
        header::encode(item).map(|header| Self { header })
    }

    /// `numbers` writes them little-endian and in C order.
    pub fn save(&self, path: &Path, numbers: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        write_atomically(path, |out| {
            out.write_all(&self.header)?;
            numbers(out)
        })
    }
}
