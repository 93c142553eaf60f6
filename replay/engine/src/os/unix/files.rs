//! Executable files.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The mode of a file that its owner alone may read, write and execute.
const OWNER_ONLY: u32 = 0o700;

/// Writes a script that this user can run as a command.
pub(crate) fn write_script(path: &Path, text: &str) -> io::Result<()> {
    fs::write(path, text)?;
    fs::set_permissions(path, Permissions::from_mode(OWNER_ONLY))
}
