//! Reads an image's file a piece at a time, so that the file and the texels are never both in memory.

use std::io::{self, BufRead, Seek, SeekFrom};
use std::ops::Range;

use crate::error::{Error, Result};

pub(crate) trait Seekable: BufRead + Seek {}

impl<T: BufRead + Seek> Seekable for T {}

/// A file, or its bytes, from the start.
pub(crate) struct ImageReader<'a> {
    pub source: &'a mut dyn Seekable,
    pub len: u64,
}

impl ImageReader<'_> {
    /// None if the file ends sooner.
    pub(super) fn range(&self, offset: u64, length: u64) -> Option<Range<u64>> {
        offset.checked_add(length).filter(|&end| end <= self.len).map(|end| offset..end)
    }

    pub(super) fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        let read = self.source.seek(SeekFrom::Start(range.start)).and_then(|_| self.source.read_exact(&mut bytes));
        read.map_err(|cause| Error::from(io::Error::other(format!("cannot read the image: {cause}"))))?;
        Ok(bytes)
    }
}
