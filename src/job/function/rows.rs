//! The bytes of a table of arguments or results.

use crate::error::{Error, Result, ensure};
use crate::job::data::from_array;
use crate::limits;
use crate::listing::{Binding, Cell, DataShape, Form, Listing, Member, Number};
use crate::resource::npy::{Array, Entry};

/// That of one row.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    /// Of the whole buffer.
    block: DataShape,
    pub shape: DataShape,
    pub stride: usize,
    /// One for each number.
    pub cells: Vec<Cell>,
}

impl Layout {
    pub fn of(listing: &Listing, binding: Binding) -> Self {
        let block = listing.resources.iter().find(|it| it.binding == Some(binding)).and_then(|it| it.shape());
        let rows = block.and_then(|block| Some((block, block.part(0)?.shape.form())));
        let Some((block, Form::Array { element, stride, .. })) = rows else {
            unreachable!("a call's listing has both tables")
        };
        Self { block: block.clone(), shape: element.clone(), stride: *stride as usize, cells: cells_of(element) }
    }

    pub fn parameters(&self) -> &[Member] {
        if let Form::Struct(members) = self.shape.form() { members } else { &[] }
    }

    /// Such as `(n: float3, roughness: float)`.
    pub fn signature(&self) -> String {
        format!("({})", self.parameters().iter().map(Member::to_string).collect::<Vec<_>>().join(", "))
    }

    pub fn check_width(&self, given: usize) -> Result<()> {
        let wanted = self.cells.len();
        ensure!(given == wanted, "the function takes {wanted} numbers, {}, but the row has {given}", self.signature());
        Ok(())
    }
}

pub(super) fn cells_of(shape: &DataShape) -> Vec<Cell> {
    let mut slot = 0;
    std::iter::from_fn(|| shape.cell(slot).inspect(|cell| slot += cell.scalar.slots())).collect()
}

pub(super) fn check_count(count: usize, layout: &Layout) -> Result<()> {
    let most = limits::ROWS.min(limits::RESOURCE_BYTES as usize / layout.stride);
    if count > most { Err(Error::limit(format!("the table is past the limit of {most} rows"))) } else { Ok(()) }
}

pub(super) struct Rows<'a> {
    layout: &'a Layout,
    pub bytes: Vec<u8>,
}

impl<'a> Rows<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        Self { layout, bytes: Vec::new() }
    }

    /// Adds a row of zeros.
    pub fn push(&mut self) -> Result<&mut [u8]> {
        let start = self.bytes.len();
        check_count(start / self.layout.stride + 1, self.layout)?;
        self.bytes.resize(start + self.layout.stride, 0);
        Ok(&mut self.bytes[start..])
    }

    pub fn push_numbers(&mut self, numbers: &[Number]) -> Result<()> {
        let layout = self.layout;
        layout.check_width(numbers.len())?;
        write_numbers(numbers, &layout.cells, self.push()?)
    }
}

pub(super) fn write_numbers(numbers: &[Number], cells: &[Cell], bytes: &mut [u8]) -> Result<()> {
    for (&number, Cell { scalar, byte_offset }) in numbers.iter().zip(cells) {
        let size = scalar.bytes() as usize;
        bytes[*byte_offset as usize..][..size].copy_from_slice(&scalar.encode(number)?.to_le_bytes()[..size]);
    }
    Ok(())
}

pub(super) fn of_npy(file: Vec<u8>, layout: &Layout) -> Result<Vec<u8>> {
    let array = Array::decode(file)?;
    let count = array.item.axes.first().copied().unwrap_or(1);
    match &array.item.entry {
        Entry::Record { fields, .. } => {
            let is_given = |name: &String| fields.iter().any(|field| field.name == *name);
            let lacking = layout.parameters().iter().find(|it| !is_given(&it.name));
            lacking.map_or(Ok(()), |it| Err(Error::invalid(format!("the records have no field `{}`", it.name))))?;
        }
        Entry::Number(_) => layout.check_width(array.item.axes.iter().skip(1).product())?,
    }
    check_count(count, layout)?;
    let mut bytes = from_array::lay_out(&array, &layout.block)?;
    bytes.resize(bytes.len().next_multiple_of(layout.stride), 0);
    Ok(bytes)
}
