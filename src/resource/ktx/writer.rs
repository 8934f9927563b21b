//! Writes KTX2 files of one uncompressed level.

use std::io::{self, Write};
use std::path::Path;

use ktx2::dfd::{Basic, Block};
use ktx2::{Header, Index, LevelIndex};

use crate::error::{Error, Result};
use crate::resource::{Format, ImageLayout, Shape, write_atomically};

/// It has no version, so that the same texels always give the same file.
const WRITER: &[u8] = b"KTXwriter\0spv2rp\0";

/// A file that is known to be writable: all is made but its texels.
pub(crate) struct Writer {
    head: Vec<u8>,
}

impl Writer {
    pub fn of_picture(format: Format, size: [u32; 2]) -> Result<Self> {
        Self::new(&ImageLayout::new(format, Shape::D2(size), 1, 1)?)
    }

    /// For level 0. The samples of a multisampled image become layers.
    pub fn new(layout: &ImageLayout) -> Result<Self> {
        let format = layout.format;
        let (basic, type_size) = Basic::from_format(format.vulkan())
            .map_err(|cause| Error::unsupported(format!("cannot write {} as KTX2: {cause}", format.name())))?;
        let block = Block::Basic(basic).to_vec();
        let descriptor = [&(4 + block.len() as u32).to_le_bytes()[..], &block].concat();
        let mut metadata = [&(WRITER.len() as u32).to_le_bytes()[..], WRITER].concat();
        metadata.resize(metadata.len().next_multiple_of(4), 0);

        let descriptor_offset = Header::LENGTH + LevelIndex::LENGTH;
        let metadata_offset = descriptor_offset + descriptor.len();
        // A level starts at a multiple of both 4 and the size of a texel.
        let mut level_offset = (metadata_offset + metadata.len()).next_multiple_of(format.texel_bytes());
        while !level_offset.is_multiple_of(4) {
            level_offset += format.texel_bytes();
        }
        let index = Index {
            dfd_byte_offset: descriptor_offset as u32,
            dfd_byte_length: descriptor.len() as u32,
            kvd_byte_offset: metadata_offset as u32,
            kvd_byte_length: metadata.len() as u32,
            sgd_byte_offset: 0,
            sgd_byte_length: 0,
        };
        let length = (layout.texels(0) * format.texel_bytes()) as u64;
        let level =
            LevelIndex { byte_offset: level_offset as u64, byte_length: length, uncompressed_byte_length: length };
        let header = header_of(layout, type_size, index);
        let mut head = [&header.as_bytes()[..], &level.as_bytes(), &descriptor, &metadata].concat();
        head.resize(level_offset, 0);
        Ok(Self { head })
    }

    pub fn save(&self, path: &Path, texels: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        write_atomically(path, |out| {
            out.write_all(&self.head)?;
            texels(out)
        })
    }
}

fn header_of(layout: &ImageLayout, type_size: u32, index: Index) -> Header {
    // An axis that the image lacks is 0, and so is the count of layers if it is no array.
    let ([pixel_width, pixel_height, pixel_depth], face_count) = match layout.shape {
        Shape::D1(width) => ([width, 0, 0], 1),
        Shape::D2([width, height]) => ([width, height, 0], 1),
        Shape::D3(size) => (size, 1),
        Shape::Cube(side) => ([side, side, 0], 6),
    };
    let layers = layout.planes / face_count;
    Header {
        format: Some(layout.format.vulkan()),
        type_size,
        pixel_width,
        pixel_height,
        pixel_depth,
        layer_count: if layers == 1 { 0 } else { layers },
        face_count,
        level_count: 1,
        supercompression_scheme: None,
        index,
    }
}
