//! What bundles need of a Unix system.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

/// Waits until a file, or a folder's list of names, would outlast a loss of power.
pub fn flush_to_disk(path: &Path) -> io::Result<()> {
    let Err(error) = File::open(path)?.sync_all() else {
        return Ok(());
    };
    match error.kind() {
        // Some file systems cannot be asked, and there is nothing better to do on them.
        ErrorKind::InvalidInput | ErrorKind::Unsupported => Ok(()),
        _ => Err(error),
    }
}
