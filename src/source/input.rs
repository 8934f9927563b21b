//! Reads files and streams, up to the limits on their size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::error::{Error, Result};
use crate::limits;

/// What an input holds, which decides how large it may be.
///
/// ```
/// use spv2rp::{InputKind, Module};
///
/// let bytes = InputKind::Shader.read_file("spirv-fixtures/tint.spvasm")?;
/// assert_eq!(Module::from_bytes(&bytes)?.entries(), ["main"]);
/// # Ok::<(), spv2rp::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputKind {
    /// A module, a listing or source code.
    Shader,
    /// A job file.
    Job,
    /// An AmberScript file.
    Script,
    /// A buffer or an image.
    Resource,
}

impl InputKind {
    fn limit(self) -> u64 {
        match self {
            InputKind::Shader | InputKind::Job | InputKind::Script => limits::FILE_BYTES,
            InputKind::Resource => limits::RESOURCE_BYTES,
        }
    }

    /// Reads a file, pipe or device. A file that is too large is refused unread.
    pub fn read_file(self, path: impl AsRef<Path>) -> Result<Vec<u8>> {
        read_file(path.as_ref(), self.limit())
    }

    /// Reads a stream to its end, or until it passes the limit. Errors call it `name`.
    pub fn read_stream(self, stream: impl Read, name: impl AsRef<Path>) -> Result<Vec<u8>> {
        read_at_most(stream, name.as_ref(), self.limit(), 0)
    }
}

fn read_file(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(|cause| Error::io("read", path, cause))?;
    // Pipes and devices report no length, so the read is bounded as well.
    let length = file.metadata().map_or(0, |metadata| metadata.len());
    if length > limit {
        return Err(too_large(limit).in_file(path));
    }
    read_at_most(file, path, limit, length as usize)
}

fn read_at_most(stream: impl Read, name: &Path, limit: u64, expected: usize) -> Result<Vec<u8>> {
    let failed = |cause: io::Error| Error::io("read", name, cause);
    let mut bytes = Vec::new();
    // Left to grow, the vector could reserve twice the file.
    bytes.try_reserve_exact(expected).map_err(|cause| failed(cause.into()))?;
    stream.take(limit + 1).read_to_end(&mut bytes).map_err(failed)?;
    if bytes.len() as u64 > limit {
        return Err(too_large(limit).in_file(name));
    }
    Ok(bytes)
}

fn too_large(limit: u64) -> Error {
    Error::limit(format!("the input is larger than the limit of {} MiB", limit >> 20))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::ErrorKind;

    #[test]
    fn reading_stops_at_the_limit() {
        let name = Path::new("pipe");
        assert_eq!(read_at_most(&b"abcd"[..], name, 4, 0).unwrap(), b"abcd");
        let error = read_at_most(io::repeat(0), name, 1 << 20, 0).unwrap_err();
        assert_eq!(error.to_string(), "the input is larger than the limit of 1 MiB\n  --> pipe");
    }

    #[test]
    fn files_are_read_or_named_in_the_error() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.spv");
        assert!(read_file(&path, 4).unwrap_err().message().contains("a.spv"));
        std::fs::write(&path, "abcd").unwrap();
        assert_eq!(read_file(&path, 4).unwrap(), b"abcd");
        assert_eq!(read_file(&path, 3).unwrap_err().kind(), ErrorKind::Limit);
        assert_eq!(read_file(folder.path(), 1 << 20).unwrap_err().kind(), ErrorKind::Io);
    }
}
