//! Reads glTF accessors: packed or interleaved, normalized, and sparse.

use std::ops::RangeInclusive;

use gltf::json::accessor::sparse::Sparse;
use gltf::json::accessor::{ComponentType, GenericComponentType, IndexComponentType, Type};
use gltf::json::buffer::View;
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index};

use super::buffers::Buffers;
use super::document::{Document, item};
use crate::error::{Error, Result, bail, ensure};
use crate::limits;

/// What an accessor's numbers are wanted as.
#[derive(Clone, Copy)]
pub(super) enum Wanted {
    Floats,
    Integers,
}

/// The elements of an accessor, as packed words.
pub(super) struct Elements {
    pub components: usize,
    pub words: Vec<u32>,
}

impl Elements {
    pub(super) fn len(&self) -> usize {
        self.words.len() / self.components
    }

    pub(super) fn get(&self, index: usize) -> &[u32] {
        &self.words[index * self.components..][..self.components]
    }
}

pub(super) struct Accessors<'g> {
    document: &'g Document,
    buffers: &'g Buffers<'g>,
    numbers_read: u64,
}

/// Turns the bytes of one number into its word.
type Decode = fn(&[u8]) -> u32;

/// How an element is stored.
#[derive(Clone, Copy)]
struct Layout {
    components: usize,
    component_bytes: usize,
    decode: Decode,
}

impl<'g> Accessors<'g> {
    pub(super) fn new(document: &'g Document, buffers: &'g Buffers<'g>) -> Self {
        Self { document, buffers, numbers_read: 0 }
    }

    /// Counts work against the limit. Through its nodes, a small file can ask for the same numbers without end.
    pub(super) fn spend(&mut self, numbers: u64) -> Result<()> {
        self.numbers_read = self.numbers_read.saturating_add(numbers);
        if self.numbers_read > limits::GLTF_NUMBERS {
            return Err(Error::limit(format!(
                "the scene uses more than the limit of {} numbers",
                limits::GLTF_NUMBERS
            )));
        }
        Ok(())
    }

    /// Gives at least one element. `role` is what the accessor is for.
    pub(super) fn read(
        &mut self,
        index: Index<Accessor>,
        role: &str,
        components: RangeInclusive<usize>,
        wanted: Wanted,
    ) -> Result<Elements> {
        let accessor = item(&self.document.accessors, index, "accessors")?;
        self.elements(accessor, components, wanted)
            .map_err(|error| error.within(format!("accessors[{index}], as {role}")))
    }

    fn elements(&mut self, accessor: &Accessor, allowed: RangeInclusive<usize>, wanted: Wanted) -> Result<Elements> {
        let components = match accessor.type_ {
            Valid(shape @ (Type::Scalar | Type::Vec2 | Type::Vec3 | Type::Vec4)) => shape.multiplicity(),
            _ => bail!("the `type` is not a scalar or a vector"),
        };
        ensure!(allowed.contains(&components), "the `type` has {components} components, not {}", allowed.end());
        let Valid(GenericComponentType(number)) = accessor.component_type else { bail!("unknown `componentType`") };
        let layout = Layout::new(components, number, accessor.normalized, wanted)?;

        ensure!(accessor.count.0 > 0, "the `count` is 0");
        self.spend(accessor.count.0.saturating_mul(components as u64))?;
        let count = accessor.count.0 as usize;
        let mut words = match accessor.buffer_view {
            Some(view) => self.words(view, accessor.byte_offset.map_or(0, |offset| offset.0), count, layout)?,
            None => vec![0; count * components],
        };
        if let Some(sparse) = &accessor.sparse {
            self.substitute(sparse, layout, &mut words)?;
        }
        Ok(Elements { components, words })
    }

    fn substitute(&self, sparse: &Sparse, layout: Layout, words: &mut [u32]) -> Result<()> {
        let Sparse { count, indices, values, .. } = sparse;
        let elements = words.len() / layout.components;
        ensure!((1..=elements as u64).contains(&count.0), "the sparse `count` is {}, not 1 to {elements}", count.0);
        let Valid(IndexComponentType(number)) = indices.component_type else { bail!("unknown sparse `componentType`") };
        let index_layout = Layout::new(1, number, false, Wanted::Integers)?;
        let indices = self.words(indices.buffer_view, indices.byte_offset.0, count.0 as usize, index_layout)?;
        let values = self.words(values.buffer_view, values.byte_offset.0, count.0 as usize, layout)?;
        for (index, value) in indices.into_iter().zip(values.chunks(layout.components)) {
            ensure!((index as usize) < elements, "the sparse index {index} is past the {elements} elements");
            words[index as usize * layout.components..][..layout.components].copy_from_slice(value);
        }
        Ok(())
    }

    /// `count` is not 0.
    fn words(&self, index: Index<View>, offset: u64, count: usize, layout: Layout) -> Result<Vec<u32>> {
        let view = item(&self.document.buffer_views, index, "bufferViews")?;
        item(&self.document.buffers, view.buffer, "buffers")?;
        let buffer = &self.buffers.bytes[view.buffer.value()];
        let Some(bytes) = slice(buffer, view.byte_offset.map_or(0, |offset| offset.0), view.byte_length.0) else {
            bail!("bufferViews[{index}] goes past the end of its buffer");
        };

        let size = layout.components * layout.component_bytes;
        // Old exporters write a stride of 0 for packed elements.
        let stride = view.byte_stride.map(|stride| stride.0).filter(|&stride| stride != 0).unwrap_or(size);
        ensure!(stride >= size, "bufferViews[{index}] has a stride of {stride}, but an element has {size} bytes");
        let length = (stride as u64).saturating_mul(count as u64 - 1).saturating_add(size as u64);
        let Some(bytes) = slice(bytes, offset, length) else {
            bail!("{count} elements go past the end of bufferViews[{index}]");
        };

        let mut words = Vec::with_capacity(count * layout.components);
        for element in bytes.chunks(stride) {
            words.extend(element[..size].chunks(layout.component_bytes).map(layout.decode));
        }
        Ok(words)
    }
}

fn slice(bytes: &[u8], offset: u64, length: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(length).ok()?)
}

impl Layout {
    fn new(components: usize, number: ComponentType, normalized: bool, wanted: Wanted) -> Result<Self> {
        use ComponentType::{F32, I8, I16, U8, U16, U32};
        fn short(bytes: &[u8]) -> u16 {
            u16::from_le_bytes([bytes[0], bytes[1]])
        }
        let decode: Decode = match (wanted, number, normalized) {
            (Wanted::Integers, U8, false) => |bytes| bytes[0].into(),
            (Wanted::Integers, U16, false) => |bytes| short(bytes).into(),
            (Wanted::Integers, U32, false) | (Wanted::Floats, F32, _) => {
                |bytes| u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])
            }
            (Wanted::Integers, ..) => bail!("the numbers must be unsigned integers, and not normalized"),
            (Wanted::Floats, U8, false) => |bytes| f32::from(bytes[0]).to_bits(),
            (Wanted::Floats, I8, false) => |bytes| f32::from(bytes[0] as i8).to_bits(),
            (Wanted::Floats, U16, false) => |bytes| f32::from(short(bytes)).to_bits(),
            (Wanted::Floats, I16, false) => |bytes| f32::from(short(bytes) as i16).to_bits(),
            (Wanted::Floats, U8, true) => |bytes| (f32::from(bytes[0]) / 255.0).to_bits(),
            (Wanted::Floats, I8, true) => |bytes| (f32::from(bytes[0] as i8) / 127.0).max(-1.0).to_bits(),
            (Wanted::Floats, U16, true) => |bytes| (f32::from(short(bytes)) / 65535.0).to_bits(),
            (Wanted::Floats, I16, true) => |bytes| (f32::from(short(bytes) as i16) / 32767.0).max(-1.0).to_bits(),
            (Wanted::Floats, U32, _) => bail!("integers of 32 bits are only for indices"),
        };
        Ok(Self { components, component_bytes: number.size(), decode })
    }
}
