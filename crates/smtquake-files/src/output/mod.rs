//! Writing among a user's files: whole or not at all, no more readable than before, and never over their work.

mod checksummed;
mod readers;

use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

pub use checksummed::ChecksummedFile;
pub use readers::Readers;

/// How the name of a file that is still being written starts.
pub const PART_PREFIX: &str = ".part-";

/// Gives `path` these contents in one step. A file that is replaced keeps its owner and mode, as far as
/// `readers` allows. A link is replaced, not followed.
pub fn replace(path: &Path, contents: &[u8], readers: Readers) -> Result<()> {
    let write = || {
        let persisted = prepare(path, contents, readers)?.persist(path).map(drop);
        persisted.map_err(|error| error.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// As `replace`, and when this returns the file outlasts a power cut.
pub fn replace_durably(path: &Path, contents: &[u8], readers: Readers) -> Result<()> {
    let write = || -> io::Result<()> {
        let file = prepare(path, contents, readers)?;
        file.as_file().sync_data()?;
        file.persist(path).map_err(|error| error.error)?;
        sync_folder(folder_of(path));
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

fn prepare(path: &Path, contents: &[u8], readers: Readers) -> io::Result<NamedTempFile> {
    let replaced = fs::symlink_metadata(path).ok().filter(Metadata::is_file);
    let mut file = readers.create_in(folder_of(path), replaced.as_ref())?;
    file.write_all(contents)?;
    Ok(file)
}

/// Makes its names last. Some file systems cannot, and need not.
pub fn sync_folder(folder: &Path) {
    let _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// For finding out before the work, and not after it.
pub fn ensure_folder_exists(file: &Path) -> Result<()> {
    ensure!(
        folder_of(file).is_dir(),
        "cannot write {}: its folder does not exist",
        file.display()
    );
    Ok(())
}

/// What replacing `path` would lose. We write only regular files, so anything else is refused.
pub fn present_contents(path: &Path) -> Result<Option<Vec<u8>>> {
    let cannot_write = || format!("cannot write {}", path.display());
    let metadata = match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        metadata => metadata.with_context(cannot_write)?,
    };
    ensure!(!metadata.is_symlink(), "{}: it is a link", cannot_write());
    ensure!(
        metadata.is_file(),
        "{}: it is not a regular file",
        cannot_write()
    );
    fs::read(path).map(Some).with_context(cannot_write)
}

/// The same for all names of one file.
pub fn file_id(path: &Path) -> Option<(u64, u64)> {
    fs::metadata(path)
        .ok()
        .map(|metadata| (metadata.dev(), metadata.ino()))
}
