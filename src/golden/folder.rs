//! Lists the files under a folder, and tells where folders really are.

use std::fs;
use std::io::ErrorKind::NotFound;
use std::path::{Component, Path, PathBuf};

use crate::error::{Error, Result, ensure};
use crate::source::input::InputKind;

pub(super) struct File {
    /// The path from the folder that was walked, with `/` between folders on every system.
    pub name: String,
    pub path: PathBuf,
    /// Whether a link to a folder led here, so that the file may be somebody else's.
    pub behind_link: bool,
}

#[derive(Default)]
pub(super) struct Tree {
    /// Sorted by name.
    pub files: Vec<File>,
    /// With the root, and without those that a link led to.
    pub folders: Vec<PathBuf>,
}

/// What lies under `root`, without what is hidden or under the [`resolve`]d folder `skipped`.
pub(super) fn walk(root: &Path, skipped: Option<&Path>) -> Result<Tree> {
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    let root = File { name: String::new(), path: root.to_owned(), behind_link: false };
    // Each folder comes with the real paths of those above it, which a link may lead back to.
    let mut pending = vec![(root, Vec::new())];
    while let Some((folder, mut above)) = pending.pop() {
        let failed = |cause| Error::io("read the folder", &folder.path, cause);
        let (real, entries) = match folder.path.canonicalize().and_then(|real| Ok((real, fs::read_dir(&folder.path)?)))
        {
            // Another bless has removed it since it was listed.
            Err(cause) if cause.kind() == NotFound && !folder.name.is_empty() => continue,
            opened => opened.map_err(failed)?,
        };
        if above.contains(&real) || skipped == Some(&real) {
            continue;
        }
        above.push(real);
        if !folder.behind_link {
            folders.push(folder.path.clone());
        }
        for entry in entries {
            let entry = entry.map_err(failed)?;
            let own_name = entry.file_name().to_string_lossy().into_owned();
            if own_name.starts_with('.') {
                continue;
            }
            let (name, path) = (folder.name.clone() + &own_name, entry.path());
            match fs::metadata(&path) {
                Ok(metadata) if metadata.is_dir() => {
                    let behind_link = folder.behind_link || path.is_symlink();
                    pending.push((File { name: name + "/", path, behind_link }, above.clone()));
                }
                // Reading a pipe could wait for ever.
                Ok(metadata) if !metadata.is_file() => {}
                // A broken link stays in, so that reading it fails where people see it.
                _ => files.push(File { name, path, behind_link: folder.behind_link }),
            }
        }
    }
    files.sort_by(|a, b| (&a.name, &a.path).cmp(&(&b.name, &b.path)));
    Ok(Tree { files, folders })
}

/// The bytes of a regular file. Another bless may remove one at any time.
pub(super) fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    let Ok(metadata) = fs::metadata(path) else { return Ok(None) };
    ensure!(metadata.is_file(), "{} is not a regular file", path.display());
    match InputKind::Resource.read_file(path) {
        Err(_) if !path.exists() => Ok(None),
        read => read.map(Some),
    }
}

/// The absolute path without links or `..`, also of a folder that doesn't exist yet.
pub(super) fn resolve(path: &Path) -> Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(path).map_err(|cause| Error::io("find", path, cause))?.components() {
        match component {
            Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(component),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    Ok(resolved)
}

/// Makes the folder that the file at `path` goes into.
pub(super) fn make_parent(path: &Path) -> Result<()> {
    let Some(parent) = path.parent() else { return Ok(()) };
    fs::create_dir_all(parent).map_err(|cause| Error::io("make the folder", parent, cause))
}
