//! A buffer or image as a script declares it.

use super::layout::{Cell, Layout};
use crate::error::{Error, Result, bail};
use crate::listing::{Number, Scalar};
use crate::resource::{Format, Shape};

/// Its bytes are its elements in order. With a stencil, a byte for each element follows those, as in Amber.
pub(super) struct Buffer {
    pub line: u32,
    /// The script's name for its type or format.
    pub type_name: String,
    pub layout: Layout,
    /// Zero until a pipeline or a `COPY` gives a size to one that has none.
    pub elements: usize,
    /// None for a plain list of elements.
    pub shape: Option<Shape>,
    pub levels: u32,
    pub samples: u32,
    pub initial: Initial,
}

pub(super) enum Initial {
    /// Zeros follow them.
    Bytes(Vec<u8>),
    /// The bytes of each element.
    Fill(Vec<u8>),
    Series {
        first: Number,
        step: Number,
    },
}

impl Buffer {
    pub fn new(line: u32, type_name: &str, layout: Layout) -> Self {
        let (type_name, initial) = (type_name.to_owned(), Initial::Bytes(Vec::new()));
        Self { line, type_name, layout, elements: 0, shape: None, levels: 1, samples: 1, initial }
    }

    pub fn set_shape(&mut self, shape: Shape) {
        self.elements = shape.size().into_iter().fold(1, |product: usize, side| product.saturating_mul(side as usize));
        self.shape = Some(shape);
    }

    /// A plain list is one row.
    pub fn image_shape(&self) -> Shape {
        self.shape.unwrap_or(Shape::D2([self.elements as u32, 1]))
    }

    pub fn format(&self) -> Result<Format> {
        self.layout.format.ok_or_else(|| match self.type_name.contains(char::is_lowercase) {
            true => Error::invalid(format!("no image format has texels of type `{}`", self.type_name)),
            false => Error::unsupported(format!("the format {} is not supported", self.type_name)),
        })
    }

    pub fn has_stencil(&self) -> bool {
        self.layout.format.is_some_and(|format| format.stencil().is_some())
    }

    /// The bytes of its elements, after which any stencil starts.
    pub fn element_bytes(&self) -> usize {
        self.elements.saturating_mul(self.layout.stride)
    }

    pub fn len(&self) -> usize {
        self.element_bytes().saturating_add(if self.has_stencil() { self.elements } else { 0 })
    }

    /// What it counts as against the limit: with each sample, and twice if it has mip levels.
    pub fn weight(&self) -> usize {
        self.len().saturating_mul(self.samples as usize * self.levels.min(2) as usize)
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.cells_after(0)
    }

    /// Those from the one that starts at this byte.
    pub fn cells_from(&self, offset: usize) -> Result<impl Iterator<Item = Cell>> {
        let Layout { cells, stride, .. } = &self.layout;
        let index = match offset.checked_sub(self.element_bytes()) {
            _ if offset >= self.len() => bail!("byte {offset} is past the buffer's {} bytes", self.len()),
            Some(in_stencil) => self.elements + in_stencil,
            None => match cells.binary_search_by_key(&(offset % stride), |cell| cell.offset) {
                Ok(in_element) => offset / stride * cells.len() + in_element,
                Err(_) => bail!("no number starts at byte {offset}; `IDX` counts bytes, and an element has {stride}"),
            },
        };
        Ok(self.cells_after(index))
    }

    fn cells_after(&self, skipped: usize) -> impl Iterator<Item = Cell> {
        let numbers = self.elements * self.layout.cells.len();
        let stencil = self.element_bytes() + skipped.saturating_sub(numbers)..self.len();
        let stencil = stencil.map(|offset| Cell { offset, scalar: Scalar::Uint(8) });
        (skipped..numbers).map(|index| self.layout.cell(index)).chain(stencil)
    }

    pub fn initial_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.len()];
        match self.initial {
            Initial::Bytes(ref given) => {
                let len = given.len().min(bytes.len());
                bytes[..len].copy_from_slice(&given[..len]);
            }
            Initial::Fill(ref element) => {
                bytes[..self.element_bytes()].chunks_mut(element.len()).for_each(|each| each.copy_from_slice(element));
            }
            Initial::Series { first, step } => {
                let series = std::iter::successors(Some(first), |&number| Some(sum(number, step)));
                self.cells().zip(series).take(self.elements).try_for_each(|(cell, it)| cell.write(&mut bytes, it))?;
            }
        }
        Ok(bytes)
    }
}

fn sum(a: Number, b: Number) -> Number {
    match (a, b) {
        (Number::Int(a), Number::Int(b)) => Number::Int(a.wrapping_add(b)),
        _ => Number::Double(a.as_f64() + b.as_f64()),
    }
}
