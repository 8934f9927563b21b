//! Writes files so that a reader, or a run that fails, never leaves half of one.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// Writes a file whole or not at all, as every other function here that saves one does.
pub fn save(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    write_atomically(path.as_ref(), |out| out.write_all(bytes))
}

/// Linux gives up after as many.
const MOST_LINKS: usize = 40;
/// A temporary file's name is this, and then as many random letters and digits.
const TEMPORARY_PREFIX: &str = ".spv2rp-";
const RANDOM_CHARACTERS: usize = 6;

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
    written.map_err(|cause| Error::io("write", path, cause))
}

/// The regular or missing file that `path` leads to, if that is what it leads to.
pub(crate) fn replaceable(path: &Path) -> Option<PathBuf> {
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
    let mut names = tempfile::Builder::new();
    // Opened by us, the file gets ordinary permissions, and errors don't name the temporary path.
    let temporary =
        names.prefix(TEMPORARY_PREFIX).rand_bytes(RANDOM_CHARACTERS).make_in(folder_of(target), create_locked)?;
    if let Ok(old) = fs::metadata(target) {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    fill(temporary.as_file())?;
    temporary.persist(target).map(drop).map_err(|failure| failure.error)
}

/// The lock shows that the writer is alive: the system lifts it when the process ends, in whatever way.
fn create_locked(path: &Path) -> io::Result<File> {
    let file = File::create_new(path)?;
    // Where files cannot be locked, `clear_leftovers` gets no lock either, and removes nothing.
    let _ = file.lock();
    // It may have been cleared before the lock was taken. This error makes the builder try another name.
    if path.exists() { Ok(file) } else { Err(io::ErrorKind::AlreadyExists.into()) }
}

/// Removes the folder's temporary files whose writers were killed. One that cannot be removed does no harm.
pub(crate) fn clear_leftovers(folder: &Path) {
    let Ok(entries) = fs::read_dir(folder) else { return };
    for entry in entries.flatten() {
        if entry.file_name().to_str().is_some_and(is_temporary_name)
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::open(entry.path())
            && file.try_lock_shared().is_ok()
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Does [`clear_leftovers`] in the folder of a file.
pub(crate) fn clear_leftovers_beside(path: &Path) {
    clear_leftovers(folder_of(path));
}

fn is_temporary_name(name: &str) -> bool {
    let Some(random) = name.strip_prefix(TEMPORARY_PREFIX) else { return false };
    random.len() == RANDOM_CHARACTERS && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clearing_leftovers_spares_a_write_that_is_under_way() {
        let folder = tempfile::tempdir().unwrap();
        let (leftover, target) = (folder.path().join(".spv2rp-Ab12Cd"), folder.path().join("a.txt"));
        fs::write(&leftover, "half").unwrap();
        let write = |out: &mut BufWriter<&File>| {
            clear_leftovers(folder.path());
            out.write_all(b"whole")
        };
        write_atomically(&target, write).unwrap();
        assert_eq!(fs::read_to_string(target).unwrap(), "whole");
        assert!(!leftover.exists());
    }
}
