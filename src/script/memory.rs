//! What a buffer holds between commands, and its way into the images that passes take.

use super::buffer::Buffer;
use super::number::{load, store};
use crate::error::Result;
use crate::resource::{Channel, Format, Image, Shape};

#[derive(Clone)]
pub(super) struct Memory {
    /// What expectations and buffer bindings see: of an image, the first sample of its first level.
    pub bytes: Vec<u8>,
    /// With all levels and samples, as the last pass left it. None if the bytes are newer.
    image: Option<Image>,
}

impl Memory {
    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        Self { bytes, image: None }
    }

    /// `texels` are those of the image's first level, with no padding.
    pub fn of_image(buffer: &Buffer, image: Image, texels: &[u8]) -> Self {
        let (format, stride) = (image.format(), buffer.layout.stride);
        let mut bytes = vec![0; buffer.len()];
        let (elements, stencils) = bytes.split_at_mut(buffer.element_bytes());
        let each = texels.chunks(format.texel_bytes());
        match depth_and_stencil(format) {
            Some([depth, stencil]) => {
                for ((texel, element), stencil_byte) in each.zip(elements.chunks_mut(stride)).zip(stencils) {
                    store(element, load(texel) >> shift_of(depth) & u64::from(depth.mask()));
                    *stencil_byte = (load(texel) >> shift_of(stencil)) as u8;
                }
            }
            None if stride == format.texel_bytes() => elements.copy_from_slice(&texels[..elements.len()]),
            None => each.zip(elements.chunks_mut(stride)).for_each(|(from, to)| to[..from.len()].copy_from_slice(from)),
        }
        Self { bytes, image: Some(image) }
    }

    /// For a buffer that may be of another type than this one.
    pub fn copy(&self, from: &Buffer, to: &Buffer) -> Self {
        let kind = |it: &Buffer| (it.layout.format, it.shape, it.levels, it.samples);
        if kind(from) == kind(to) { self.clone() } else { Self::of_bytes(self.bytes.clone()) }
    }

    /// Levels after the first start as zeros, and all samples of a texel start alike.
    pub fn image(&self, buffer: &Buffer) -> Result<Image> {
        if let Some(image) = &self.image {
            return Ok(image.clone());
        }
        let (format, shape) = (buffer.format()?, buffer.image_shape());
        let mut levels = vec![self.texels(buffer, format).repeat(buffer.samples as usize)];
        for level in 1..buffer.levels {
            let texels: usize = shape.size().iter().map(|side| (side >> level).max(1) as usize).product();
            levels.push(vec![0; texels * format.texel_bytes()]);
        }
        let levels: Vec<&[u8]> = levels.iter().map(Vec::as_slice).collect();
        let image = Image::from_levels(format, shape, buffer.samples, &levels)?;
        if buffer.samples > 1 { image.with_samples(buffer.samples) } else { Ok(image) }
    }

    fn texels(&self, buffer: &Buffer, format: Format) -> Vec<u8> {
        let (size, stride) = (format.texel_bytes(), buffer.layout.stride);
        let (elements, stencils) = self.bytes.split_at(buffer.element_bytes());
        match depth_and_stencil(format) {
            Some([depth, stencil]) => {
                let mut texels = vec![0; buffer.elements * size];
                for ((texel, element), &byte) in texels.chunks_mut(size).zip(elements.chunks(stride)).zip(stencils) {
                    let depth_bits = (load(element) & u64::from(depth.mask())) << shift_of(depth);
                    store(texel, depth_bits | u64::from(byte) << shift_of(stencil));
                }
                texels
            }
            None if stride == size => elements.to_vec(),
            None => elements.chunks(stride).flat_map(|element| &element[..size]).copied().collect(),
        }
    }

    /// As on a device, its texels follow one another even where the buffer's elements have padding.
    pub fn texel_buffer(&self, buffer: &Buffer) -> Result<Image> {
        let format = buffer.format()?;
        let texels = self.bytes.len() / format.texel_bytes();
        Image::from_levels(format, Shape::D1(texels as u32), 1, &[&self.bytes[..texels * format.texel_bytes()]])
    }

    /// Takes what a pass left in a buffer or texel buffer, which may be longer or shorter than its own bytes.
    pub fn overwrite(&mut self, bytes: &[u8]) {
        let len = bytes.len().min(self.bytes.len());
        if self.bytes[..len] != bytes[..len] {
            self.bytes[..len].copy_from_slice(&bytes[..len]);
            self.image = None;
        }
    }
}

fn depth_and_stencil(format: Format) -> Option<[Channel; 2]> {
    Some([format.channels()[0]?, format.stencil()?])
}

/// Within the whole texel.
fn shift_of(channel: Channel) -> u32 {
    32 * channel.word as u32 + channel.shift
}
