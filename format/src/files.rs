//! Writing files that appear whole or not at all, so that a crash leaves no half of one.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use tempfile::NamedTempFile;

/// The ending of a file that is still being written. Its name starts with the writer's process id.
pub(crate) const PARTIAL: &str = ".partial";

/// Writes `bytes` to `path`, making its folder if need be.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_atomically_with(path, |file| file.write_all(bytes))
}

/// Has `fill` write a file, which then takes the name `path`. Nothing is left if that fails.
pub fn write_atomically_with<E: From<io::Error>>(
    path: &Path,
    fill: impl FnOnce(&mut File) -> Result<(), E>,
) -> Result<(), E> {
    let folder = path.parent().unwrap_or(Path::new(""));
    // Most writes go to a folder that exists, so it is made only when it turns out to be missing.
    let mut partial = match create_partial(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            fs::create_dir_all(folder)?;
            create_partial(folder)?
        }
        created => created?,
    };
    fill(partial.as_file_mut())?;
    partial.persist(path).map_err(io::Error::from)?;
    Ok(())
}

/// Makes a temporary file with the permissions of an ordinary one, since it is going to become one.
fn create_partial(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new()
        .prefix(&format!("{}-", std::process::id()))
        .suffix(PARTIAL)
        .make_in(folder, |path| File::create_new(path))
}
