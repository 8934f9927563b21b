//! Writes files so that a reader, or a run that fails, never leaves half of one.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// Writes a file whole or not at all, as every other function here that saves one does.
pub fn save(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    write_atomically(path.as_ref(), |out| std::io::Write::write_all(out, bytes))
}

/// Linux gives up after as many.
const MOST_LINKS: usize = 40;

/// Writes a temporary file beside `path` and renames it. A device or pipe is written in place.
pub(crate) fn write_atomically(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(64 << 10, file);
        write(&mut out)?;
        out.flush()
    };
    let written = match replaceable(path) {
        Some(target) => replace(&target, fill),
        None => File::create(path).and_then(|file| fill(&file)),
    };
    written.map_err(|cause| Error::io("write", path, &cause))
}

/// The regular or missing file that `path` leads to, if that is what it leads to.
fn replaceable(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_path_buf();
    for _ in 0..MOST_LINKS {
        let Ok(metadata) = fs::symlink_metadata(&path) else {
            return Some(path);
        };
        if !metadata.is_symlink() {
            return metadata.is_file().then_some(path);
        }
        // A link in /proc, where /dev/stdout leads, means a file that is open and not the name it shows.
        let folder = folder_of(&path).canonicalize().ok().filter(|folder| !folder.starts_with("/proc"))?;
        path = folder.join(fs::read_link(&path).ok()?);
    }
    None
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn replace(target: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    // Opened here, the file gets ordinary permissions, and errors don't name the temporary path.
    let create = |path: &Path| File::create_new(path);
    let temporary = tempfile::Builder::new().prefix(".spv2rp-").make_in(folder_of(target), create)?;
    if let Ok(old) = fs::metadata(target) {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    fill(temporary.as_file())?;
    temporary.persist(target).map(drop).map_err(|failure| failure.error)
}
