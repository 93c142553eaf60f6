//! The temporary folder that a worker is lent. The parent owns it, so that it is deleted even if
//! the worker crashes.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// The name of the file that takes what the worker prints.
const OUTPUT: &str = "output";
/// How many bytes are kept of what a kernel or a driver prints in one run.
const MAX_OUTPUT_BYTES: u64 = 64 << 10;

/// A folder in which a worker lays out headers, with a file that takes all that it prints.
pub(super) struct Workspace {
    /// The worker's standard output and standard error.
    output: File,
    /// The folder's path without links, which is how a compiler that runs there sees it.
    path: PathBuf,
    _folder: TempDir,
}

impl Workspace {
    pub(super) fn new() -> io::Result<Workspace> {
        let folder = tempfile::Builder::new().prefix("clreplay-").tempdir()?;
        let path = folder.path().canonicalize()?;
        // The worker appends, so that it goes on at the start once the file has been emptied.
        let output = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path.join(OUTPUT))?;
        Ok(Workspace {
            output,
            path,
            _folder: folder,
        })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn output_file(&self) -> &File {
        &self.output
    }

    /// Returns what the worker has printed, and empties the file.
    pub(super) fn take_output(&mut self) -> String {
        read_and_empty(&self.output)
    }
}

/// Does what [`Workspace::take_output`] does, in the worker that was lent `folder`.
pub(super) fn take_output_in(folder: &Path) -> String {
    let output = File::options()
        .read(true)
        .write(true)
        .open(folder.join(OUTPUT));
    output.as_ref().map(read_and_empty).unwrap_or_default()
}

fn read_and_empty(mut output: &File) -> String {
    let has_output = output.metadata().is_ok_and(|file| file.len() > 0);
    if !has_output {
        return String::new();
    }
    // The output is never compared, so failing to read it is no reason to fail a launch.
    let mut bytes = Vec::new();
    if output.rewind().is_ok() {
        let _ = output.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes);
    }
    let _ = output.set_len(0);
    String::from_utf8_lossy(&bytes).into()
}
