//! Buffers and images that are given by size. They are made when they are bound, as their types are known only then.

use super::elements::{Elements, numbers_in, unwrapped, within_limit};
use super::value::Value;
use crate::error::{Error, Result, bail, ensure};
use crate::limits;
use crate::listing::DataShape;
use crate::resource::{Format, Image, ImageType, Shape};

pub(crate) struct FilledBuffer {
    pub length: Length,
    pub fill: Value,
}

#[derive(Clone, Copy)]
pub(crate) enum Length {
    Bytes(u64),
    /// Of the run-time array.
    Elements(u64),
}

impl FilledBuffer {
    /// Its size, if it is zeros and so needs no type.
    pub fn zero_bytes(&self) -> Option<u64> {
        let is_zero = self.fill.numbers().iter().all(|number| number.as_f64().to_bits() == 0);
        if let (Length::Bytes(bytes), true) = (self.length, is_zero) { Some(bytes) } else { None }
    }

    pub fn bytes(&self, block: &DataShape) -> Result<Vec<u8>> {
        let elements = Elements::of(block, 0);
        let len = match self.length {
            Length::Bytes(bytes) => within_limit(bytes)?,
            Length::Elements(_) if elements.length.is_some() => {
                let message = format!("a `count` of elements needs a run-time array, but the buffer is {block}");
                return Err(Error::invalid(message).with_help("give its `size` in bytes, or neither"));
            }
            Length::Elements(count) => elements.end(count.try_into().unwrap_or(usize::MAX))?,
        };
        // Zeros take no memory until they are written.
        let mut bytes = vec![0; len.max(block.fixed_bytes() as usize)];
        if self.fill.numbers().is_empty() {
            return Ok(bytes);
        }
        let count = elements.count_in(bytes.len());
        let pattern = self.pattern(&elements)?;
        let is_zero = pattern.iter().all(|&byte| byte == 0);
        ensure!(count > 0 || is_zero, "the buffer has no room for an element to fill; give a larger `size` or `count`");
        if !is_zero {
            for piece in bytes[elements.start..elements.end(count)?].chunks_mut(pattern.len()) {
                piece.copy_from_slice(&pattern[..piece.len()]);
            }
        }
        Ok(bytes)
    }

    /// The bytes of the elements after which the fill repeats.
    fn pattern(&self, elements: &Elements) -> Result<Vec<u8>> {
        let is_struct = |value: &Value| matches!(value, Value::Struct(_));
        let structs = match &self.fill {
            Value::Struct(_) => std::slice::from_ref(&self.fill),
            Value::List(items) if items.iter().any(is_struct) => items,
            Value::List(_) | Value::Number(_) | Value::Address(_) => return self.pattern_of_numbers(elements),
        };
        let mut pattern = vec![0; within_limit(structs.len() as u64 * elements.stride as u64)?];
        for (index, value) in structs.iter().enumerate() {
            value.write(elements.shape, index * elements.stride, &mut pattern, true)?;
        }
        Ok(pattern)
    }

    fn pattern_of_numbers(&self, elements: &Elements) -> Result<Vec<u8>> {
        let (numbers, in_element) = (self.fill.numbers(), numbers_in(elements.shape).max(1));
        if !in_element.is_multiple_of(numbers.len()) && !numbers.len().is_multiple_of(in_element) {
            let (element, _) = unwrapped(elements.shape, 0);
            bail!("a fill of {} numbers doesn't repeat evenly over elements of {element}", numbers.len());
        }
        let count = numbers.len().div_ceil(in_element);
        let mut pattern = vec![0; within_limit(count as u64 * elements.stride as u64)?];
        let mut numbers = numbers.into_iter().cycle();
        for element in pattern.chunks_mut(elements.stride) {
            let mut slot = 0;
            while let Some(cell) = elements.shape.cell(slot)
                && let Some(number) = numbers.next()
            {
                let size = cell.scalar.bytes() as usize;
                let bits = cell.scalar.encode(number)?.to_le_bytes();
                element[cell.byte_offset as usize..][..size].copy_from_slice(&bits[..size]);
                slot += cell.scalar.slots();
            }
        }
        Ok(pattern)
    }
}

pub(crate) struct FilledImage {
    /// None for that of the shader.
    pub format: Option<Format>,
    pub shape: Shape,
    pub layers: u32,
    pub samples: Option<u32>,
    pub mipmaps: bool,
    pub colour: Vec<f64>,
}

impl FilledImage {
    /// `total` counts the bytes of the job's images that were made so.
    pub fn image(&self, ty: &ImageType, total: &mut u64) -> Result<Image> {
        let format = self.format.unwrap_or(ty.default_format());
        let planes = self.layers.saturating_mul(self.samples.unwrap_or(1).max(1));
        let image = Image::filled(format, self.shape, planes, &self.colour)?.finished(self.mipmaps, self.samples)?;
        *total += size_of_val(image.words()) as u64;
        if *total > limits::FILLED_IMAGE_BYTES {
            let limit = limits::FILLED_IMAGE_BYTES;
            return Err(Error::limit(format!("the job's images without files are past the limit of {limit} bytes")));
        }
        Ok(image)
    }
}

impl Image {
    /// Applies the keys that an image has with a file or without.
    pub(crate) fn finished(mut self, mipmaps: bool, samples: Option<u32>) -> Result<Self> {
        if mipmaps {
            self = self.with_mipmaps()?;
        }
        match samples {
            Some(samples) => self.with_samples(samples),
            None => Ok(self),
        }
    }
}
