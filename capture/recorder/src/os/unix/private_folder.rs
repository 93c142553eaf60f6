//! A temporary folder from which the application can safely load code.
//!
//! The capture library is unpacked there. Whoever could swap it, or any folder above it, could run
//! code as the user.

use rustix::fs::StatVfsMountFlags;
use std::fs::Permissions;
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

const ROOT_USER: u32 = 0;
/// The mode of a folder that only its owner can enter.
const OWNER_ONLY: u32 = 0o700;
/// The bits of a mode that let the group, or everyone, write.
const WRITABLE_BY_OTHERS: u32 = 0o022;
/// The bit of a folder's mode that keeps users from renaming each other's entries, as in `/tmp`.
const STICKY: u32 = 0o1000;
/// The characters that the dynamic linker acts on in a list of paths. They cannot be escaped.
const SPECIAL_IN_PATH_LISTS: [char; 4] = [':', ';', ' ', '$'];

/// Makes a new folder from which code can be loaded, and in which no other user can put or swap a
/// file. It is deleted when the result is dropped.
pub fn private_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("clreplay-");
    builder.permissions(Permissions::from_mode(OWNER_ONLY));
    for candidate in candidates() {
        if let Ok(parent) = candidate.canonicalize()
            && is_suitable(&parent)
            && let Ok(folder) = builder.tempdir_in(parent)
        {
            return Ok(folder);
        }
    }
    Err(io::Error::other(
        "no temporary folder is both private and able to hold programs; set TMPDIR",
    ))
}

/// Returns the places where the folder might go, best first.
fn candidates() -> Vec<PathBuf> {
    let mut candidates = vec![std::env::temp_dir(), "/tmp".into()];
    for variable in ["XDG_RUNTIME_DIR", "HOME"] {
        if let Some(folder) = std::env::var_os(variable) {
            candidates.push(folder.into());
        }
    }
    candidates.push("/dev/shm".into());
    candidates
}

/// Returns whether a library under this folder, whose path holds no link, is loadable and safe.
fn is_suitable(folder: &Path) -> bool {
    let fits_in_path_list = !folder.to_string_lossy().contains(SPECIAL_IN_PATH_LISTS);
    fits_in_path_list && can_hold_programs(folder) && folder.ancestors().all(protects_entries)
}

/// Returns whether the folder's file system lets code be run from it.
fn can_hold_programs(folder: &Path) -> bool {
    rustix::fs::statvfs(folder).is_ok_and(|disk| !disk.f_flag.contains(StatVfsMountFlags::NOEXEC))
}

/// Returns whether only we and root can rename or replace what we put in the folder.
fn protects_entries(folder: &Path) -> bool {
    let Ok(metadata) = folder.metadata() else {
        return false;
    };
    let user = rustix::process::geteuid().as_raw();
    let has_trusted_owner = [ROOT_USER, user].contains(&metadata.uid());
    let is_shared = metadata.mode() & WRITABLE_BY_OTHERS != 0;
    let is_sticky = metadata.mode() & STICKY != 0;
    has_trusted_owner && (!is_shared || is_sticky)
}
